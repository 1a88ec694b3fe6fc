"""The kinds of core, and the pipes and memories of each, as tables.

Timing, execution and hazards read these rows from the Program, so a new pipe or memory is a new row here. A
row's `section` names the part of the platform that holds its numbers.
"""

from collections.abc import Iterator
from enum import EnumMeta, IntEnum
from itertools import islice
from operator import attrgetter
from typing import Any

from msgspec import Struct

GM = "GM"
"""The memory that all cores share. Every other memory is local to a core."""


class _VectorPipesFirst(EnumMeta):
    def __iter__(cls) -> Iterator[Any]:
        """Kernels write `S, V, MTE2, MTE3 = Pipe`, so iteration stops there. `__members__` has them all."""
        return islice(super().__iter__(), 4)


class Pipe(IntEnum, metaclass=_VectorPipesFirst):
    """The pipes of every kind of core. S, the scalar unit, dispatches to the others."""

    S = 0
    V = 1
    MTE2 = 2
    MTE3 = 3
    MTE1 = 4
    M = 5
    FIX = 6


class PipeRow(Struct, frozen=True):
    """`label` is the pipe's name in results."""

    pipe: Pipe
    label: str
    section: str

    def spec(self, hardware: object) -> Any:
        return attrgetter(self.section)(hardware)


class MemoryRow(Struct, frozen=True):
    """Its `section` may be the key of the size itself."""

    space: str
    section: str

    def size_bytes(self, hardware: object) -> int:
        spec = attrgetter(self.section)(hardware)
        return int(getattr(spec, "physical_bytes", spec))


class CoreKind(Struct, frozen=True, cache_hash=True):
    """The scalar unit is the first of `pipes`."""

    name: str
    pipes: tuple[PipeRow, ...]
    memories: tuple[MemoryRow, ...]


VECTOR_CORE = CoreKind(
    "vector",
    (
        PipeRow(Pipe.S, "scalar", "scalar"),
        PipeRow(Pipe.V, "vector", "vector"),
        PipeRow(Pipe.MTE2, "mte2", "mte2"),
        PipeRow(Pipe.MTE3, "mte3", "mte3"),
    ),
    (MemoryRow("UB", "ub"),),
)
PIPE_NAMES = tuple(row.label for row in VECTOR_CORE.pipes)
