"""What a kernel's local variables carry from one trip of a loop to the next.

Skipping trips is right only if it leaves them as running those trips would have.
"""

from collections.abc import Iterable

from npusim.lang.index import Frame, Index, Residue
from npusim.lang.tensor import Tensor

_PLAIN = (int, float, bool, str)
_LOOKED_INTO = 16


class Carried:
    """A snapshot of the variables at the start of a trip. Of a long container it holds only the length."""

    def __init__(self, variables: Iterable[object]) -> None:
        self._plain: list[object] = []
        self._indices: list[tuple[Index, object]] = []
        for value in variables:
            self._add(value)
            if isinstance(value, list | tuple | dict | set):
                self._plain.append(len(value))
                if len(value) <= _LOOKED_INTO:
                    for item in value.values() if isinstance(value, dict) else value:
                        self._add(item)

    def _add(self, value: object) -> None:
        if type(value) in _PLAIN:
            self._plain.append(value)
        elif isinstance(value, Index):
            self._indices.append((value, value.address()))
        elif isinstance(value, Residue):
            self._add(value.index)
        elif isinstance(value, Tensor):
            self._add(value._start)
            self._add(value._length)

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
