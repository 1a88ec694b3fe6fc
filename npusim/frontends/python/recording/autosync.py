"""The syncs that the vendor's compiler adds around UB accesses.

It orders the scalar unit against each other pipe, and dependent vector instructions against each other.
It never orders V, MTE2 and MTE3 among themselves: that is the job of queues and flags.
"""

from typing import TypeAlias

from npusim.program.instructions import Vector
from npusim.program.memory import Buffer, Region, Span
from npusim.program.units import Pipe

_Access: TypeAlias = tuple[Pipe, bool, int, int, int]
"""A pipe, whether it wrote, the address range, and a bit for each pipe that has read the result since."""


class AutoSync:
    """The accesses to each UB buffer that a later one may depend on."""

    def __init__(self, vector_barriers: bool) -> None:
        self._vector_barriers = vector_barriers
        self._open: dict[Buffer, tuple[_Access, ...]] = {}
        self._vector_reads: frozenset[Buffer] = frozenset()  # since the last barrier
        self._vector_writes: frozenset[Buffer] = frozenset()

    def access(self, pipe: Pipe, region: Region, write: bool) -> list[Pipe]:
        """Note an access, and return the pipes that it must first wait for."""
        buffer = region.buffer
        if type(region) is Span and pipe is not Pipe.S:
            low, high = region.start, region.stop
        else:
            low, high = buffer.address, buffer.address + buffer.bytes
        start, stop = low, high
        waits: list[Pipe] = []
        kept: list[_Access] = []
        for other, wrote, first, last, readers in self._open.get(buffer, ()):
            overlaps = first < stop and start < last
            if overlaps and (wrote or write):
                # A write that follows a read is ordered after it, and so after the write that it read.
                ordered = readers if write else readers & 1 << pipe
                if not ordered and other not in waits and other is not pipe and Pipe.S in (other, pipe):
                    waits.append(other)
                readers |= 1 << pipe
            # A scalar access stands for its whole buffer, so a write to a part may not have met it.
            met = overlaps and (other is not Pipe.S or (start <= first and last <= stop))
            if (write and met) or (other is pipe and wrote == write and not readers):
                low, high = min(low, first), max(high, last)
            else:
                kept.append((other, wrote, first, last, readers if wrote else 0))
        self._open[buffer] = (*kept, (pipe, write, low, high, 0))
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

    def state(self) -> object:
        return self._open.copy(), self._vector_reads, self._vector_writes
