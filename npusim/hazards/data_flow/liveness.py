"""Whether bytes that a copy brings into a core matter: whether they or their results leave that memory."""

from collections.abc import Iterator

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.data_flow.cursor import Cursor, Step
from npusim.hazards.data_flow.dependence import MAX_OPERAND_BYTES, can_try, dependent
from npusim.hazards.spans import address_at, offset_of
from npusim.program import instructions as isa
from npusim.program.memory import Buffer, Span

MAX_STEPS = 20_000
"""Bytes that are still there after this many instructions count as used."""


class Liveness:
    """The uses in one core. A position is that of a read of GM, and addresses are among those it reads."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def are_used(self, position: int, addresses: Array) -> bool:
        landed = self._landed(position, addresses)
        return landed is None or self._are_read(
            position, landed[0].buffer.space, landed[1], through_vectors=True
        )

    def are_spare(self, position: int, addresses: Array) -> bool:
        """Whether some bytes go unused, while others that the same copy brings are read."""
        if (landed := self._landed(position, addresses)) is None:
            return False
        dst, some = landed
        return not self._are_read(position, dst.buffer.space, some, through_vectors=True) and self._are_read(
            position, dst.buffer.space, address_at(dst, np.arange(dst.bytes)), through_vectors=False
        )

    def _landed(self, position: int, addresses: Array) -> tuple[Span, Array] | None:
        """A copy's destination, and where in it some of its source's bytes go."""
        _, copy, trips = self._cursor.at(position)
        if not isinstance(copy, isa.Copy) or copy.is_outbound or copy.expands:
            return None
        src, dst = copy.src.at(trips), copy.dst.at(trips)
        if dst.bytes > MAX_OPERAND_BYTES:
            return None
        burst, offset = np.divmod(offset_of(src, addresses), src.bytes // dst.bursts)
        left = copy.padding.left_bytes if copy.padding else 0
        return dst, address_at(dst, burst * dst.length + offset + left)

    def _are_read(self, position: int, space: str, live: Array, *, through_vectors: bool) -> bool:
        """Whether some bytes of a local memory are read before they are overwritten."""
        steps = self._after(position, space, live)
        for _ in range(MAX_STEPS):
            if not live.size or (step := next(steps, None)) is None:
                return False
            position, instruction, trips = step
            found = [(region.at(trips), write) for _, region, write in isa.accesses(instruction)]
            found = [(span, write) for span, write in found if span.bytes]
            leaves = any(span.buffer.space != space for span, _ in found)
            found = [(span, write) for span, write in found if span.buffer.space == space]
            results: Array | None = live[:0]
            if any((offset_of(span, live) >= 0).any() for span, write in found if not write):
                follows = through_vectors and isinstance(instruction, isa.Vector) and not leaves
                results = _results(instruction, trips, live) if follows else None
            if results is None:
                return True
            for span in (span for span, write in found if write):
                live = live[offset_of(span, live) < 0]
            if results.size:
                live = np.append(live, results)
                steps = self._after(position, space, live)
        return True

    def _after(self, position: int, space: str, live: Array) -> Iterator[Step]:
        low = int(live.min())
        return self._cursor.beyond(position, 1, Buffer(space, "live", low, int(live.max()) + 1 - low))


def _results(vector: isa.Instruction, trips: tuple[int, ...], live: Array) -> Array | None:
    """The addresses of the results that depend on some bytes, or None if they cannot be told."""
    assert isinstance(vector, isa.Vector)
    if not (vector.dst and can_try(vector, trips)):
        return None
    marks: list[Array | None] = []
    elements: list[Array] = []
    for operand in vector.src:
        span = operand.region.at(trips)
        marks.append(marked := np.isin(address_at(span, np.arange(span.bytes)), live))
        elements.append(np.asarray(marked.reshape(-1, operand.dtype.itemsize).any(axis=1)))
    sizes = [operand.region.at(trips).bytes for operand in vector.src]
    addresses = []
    for operand, depends in zip(vector.dst, dependent(vector, trips, sizes, marks), strict=True):
        span, width = operand.region.at(trips), operand.dtype.itemsize
        if depends is None or depends.size != span.bytes:
            return None
        for source in elements:  # a trial can miss one, as where a select picks the other source
            if source.size * width == span.bytes:
                depends = depends | source.repeat(width)
        addresses.append(address_at(span, np.flatnonzero(depends)))
    return np.concatenate(addresses)
