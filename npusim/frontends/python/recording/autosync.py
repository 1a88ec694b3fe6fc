"""The syncs that the vendor's compiler adds around UB accesses.

It orders the scalar unit against each other pipe, and dependent vector instructions against each other.
It never orders V, MTE2 and MTE3 among themselves: that is the job of queues and flags.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from npusim.frontends.python.recording.index import Frame, Index, index_of
from npusim.program.instructions import Vector
from npusim.program.memory import Buffer, Region
from npusim.program.units import Pipe

_Range: TypeAlias = tuple[int, int] | None
"""Addresses from and up to, which may be loop indices; or None for somewhere in the buffer."""
_Access: TypeAlias = tuple[Pipe, bool, _Range, int]
"""A pipe, whether it wrote, where, and a bit for each pipe that has read the result since."""


class AutoSync:
    """The accesses to each UB buffer that a later one may depend on."""

    def __init__(self, vector_barriers: bool, frames: Sequence[Frame]) -> None:
        self._vector_barriers, self._frames = vector_barriers, frames
        self._open: dict[Buffer, tuple[_Access, ...]] = {}
        self._vector_reads: frozenset[Buffer] = frozenset()  # since the last barrier
        self._vector_writes: frozenset[Buffer] = frozenset()

    def access(self, pipe: Pipe, region: Region, write: bool) -> list[Pipe]:
        """Note an access, and return the pipes that it must first wait for."""
        buffer, place = region.buffer, None
        if pipe is not Pipe.S:  # an index guards the trips that are skipped with the comparisons below
            span, start = region.at(()), index_of(region.start, self._frames)
            place = start, start + (span.stop - span.start)
        whole = buffer.address, buffer.address + buffer.bytes
        noted, waits, kept = place, list[Pipe](), list[_Access]()
        for other, wrote, where, readers in self._open.get(buffer, ()):
            if other is pipe and wrote == write:
                noted = place if place and _contains(place, whole) else _union(noted, where)
                continue
            # Between other pipes than the scalar unit, the kernel must have ordered what certainly overlaps.
            if place and where:
                meets = where[0] < place[1] and place[0] < where[1]
            else:
                meets = not place or _contains(place, whole)
            if (wrote or write) and (meets or other is Pipe.S):
                # A write that follows a read is ordered after it, and so after the write that it read.
                ordered = readers if write else readers & 1 << pipe
                if not ordered and other not in waits and other is not pipe and Pipe.S in (other, pipe):
                    waits.append(other)
                readers |= 1 << pipe
            if write and meets:
                noted = _union(noted, where) if where else noted
            else:
                kept.append((other, wrote, where, readers if wrote else 0))
        self._open[buffer] = (*kept, (pipe, write, noted, 0))
        return waits

    def vector(self, vector: Vector) -> list[Pipe]:
        """The same for all operands of a vector instruction. PIPE_V in the result means a barrier."""
        reads = {operand.region.buffer for operand in vector.src}
        writes = {operand.region.buffer for operand in vector.dst}
        waits = [pipe for operand in vector.src for pipe in self.access(Pipe.V, operand.region, False)]
        waits += [pipe for operand in vector.dst for pipe in self.access(Pipe.V, operand.region, True)]
        if self._vector_barriers:
            if (reads | writes) & self._vector_writes or writes & self._vector_reads:
                waits.append(Pipe.V)
                self._vector_reads = self._vector_writes = frozenset()
            self._vector_reads |= reads
            self._vector_writes |= writes
        return list(dict.fromkeys(waits))

    def clear(self) -> None:
        self._open.clear()
        self._vector_reads = self._vector_writes = frozenset()

    def state(self) -> tuple[object, list[Index]]:
        """All but the ends of ranges that follow a loop, and those ends."""
        fixed: list[object] = [self._vector_reads, self._vector_writes]
        moving: list[Any] = []
        for buffer, accesses in self._open.items():
            for pipe, wrote, where, readers in accesses:
                ends = where or ()
                fixed += buffer, pipe, wrote, readers, [end if type(end) is int else None for end in ends]
                moving += [end for end in ends if type(end) is not int]
        return fixed, moving


def _contains(outer: tuple[int, int], inner: tuple[int, int]) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _union(first: _Range, second: _Range) -> _Range:
    """Ranges that differ are not joined, so that a loop over the parts of a buffer soon repeats its state."""
    if not (first and second):
        return None
    return first if _contains(first, second) else second if _contains(second, first) else None
