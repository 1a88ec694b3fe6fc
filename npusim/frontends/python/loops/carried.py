"""What a kernel's local variables carry from one trip of a loop to the next.

Skipping trips is right only if it leaves them as running those trips would have.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from types import FunctionType, MethodType, ModuleType

import numpy as np

from npusim.frontends.python.portable.calls import Calls
from npusim.frontends.python.portable.queue import Queue
from npusim.frontends.python.recording.index import Frame, Index, Residue
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value

_PLAIN = (int, float, bool, str)
_MAX_ITEMS = 64
_MAX_DEPTH = 3
_STATELESS = (Calls, Queue, type, FunctionType, MethodType, ModuleType)  # or seen through the recorder


class Carried:
    """A snapshot of the variables at the start of a trip, a few levels into containers and objects."""

    def __init__(self, variables: Iterable[object]) -> None:
        self._plain: list[object] = []
        self._indices: list[tuple[Index, object]] = []
        for value in variables:
            self._add(value, _MAX_DEPTH)

    def _add(self, value: object, depth: int) -> None:
        if type(value) in _PLAIN:
            self._plain.append(value)
        elif isinstance(value, Tensor):
            self._add(value._start, 0)
            self._add(value._length, 0)
        elif isinstance(value, Index):
            self._indices.append((value, value.address()))
        elif isinstance(value, Residue):
            self._add(value.index, 0)
        elif value is None or isinstance(value, _STATELESS):
            pass
        elif isinstance(value, Value):
            self._add(value.data, 0)
        elif isinstance(value, np.ndarray | np.generic | bytearray):
            self._plain.append(bytes(value) if isinstance(value, bytearray) else value.tobytes())
        elif isinstance(value, Iterator):
            self._plain.append(object())  # its position is hidden, so it never repeats
        elif depth:
            self._add_parts(value, depth - 1)

    def _add_parts(self, value: object, depth: int) -> None:
        parts: Collection[object]
        if isinstance(value, list | tuple | set | deque | dict):
            parts = value.values() if isinstance(value, dict) else value
        elif hasattr(value, "__dict__"):
            parts = vars(value).values()
        else:
            parts = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ())]
        self._plain.append(len(parts))
        for part in islice(parts, _MAX_ITEMS):
            self._add(part, depth)

    def repeats(self, earlier: "Carried") -> bool:
        """Whether each number is as it was, and each index has kept pace with the loop or been left."""
        return (
            self._plain == earlier._plain
            and len(self._indices) == len(earlier._indices)
            and all(
                new is old or now == then
                for (new, now), (old, then) in zip(self._indices, earlier._indices, strict=True)
            )
        )

    def hold_back(self, earlier: "Carried", frame: Frame, skipped: int) -> None:
        """Keep the indices that no trip since `earlier` has set from moving with a skip."""
        pairs = zip(self._indices, earlier._indices, strict=True)
        for index in {id(new): new for (new, _), (old, _) in pairs if new is old}.values():
            index.base -= skipped * dict(index.terms).get(frame, 0)
