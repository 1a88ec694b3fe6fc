"""Accesses that repeat at a fixed distance, so that L2 can take many laps of them at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

Run: TypeAlias = tuple[int, int]
"""A unit's number, and a mask whose bit 0 is that unit."""

Pages: TypeAlias = dict[int, int]
"""A mask of units for each page."""


class Stream(NamedTuple):
    """What one instruction touches in lap 0, here a whole cycle. Each later one lies `step` units on."""

    accesses: Sequence[Run]
    lap: Run  # all of them together
    step: int
    write: bool

    def reach(self, laps: range) -> range:
        """The units from the lowest that some laps touch to the highest."""
        low, high = sorted((laps.start * self.step, (laps.stop - 1) * self.step))
        return range(self.lap[0] + low, self.lap[0] + high + self.lap[1].bit_length())

    def cover(self, laps: range) -> Run:
        mask, covered = self.lap[1], 1
        while self.step and covered < len(laps):
            more = min(covered, len(laps) - covered)
            mask |= mask << more * abs(self.step)
            covered += more
        return self.reach(laps).start, mask


Stretch: TypeAlias = Sequence[tuple[Stream, range]]
"""Streams that run side by side, each through its own laps in the same time."""


def joined(runs: Iterable[Run], gap: float = 0) -> Iterator[Run]:
    """In ascending order, with those that are at most `gap` units apart as one."""
    first = whole = 0
    for unit, mask in sorted(runs):
        if whole and unit <= first + whole.bit_length() + gap:
            whole |= mask << unit - first
            continue
        if whole:
            yield first, whole
        first, whole = unit, mask
    if whole:
        yield first, whole


def in_pages(runs: Iterable[Run], page_units: int) -> Pages:
    pages: Pages = {}
    size = page_units // 8
    for unit, mask in joined(runs):
        page, shift = divmod(unit, page_units)
        data = (mask << shift).to_bytes((mask.bit_length() + shift + 7) // 8, "little")
        for at in range(0, len(data), size):
            if part := int.from_bytes(data[at : at + size], "little"):
                pages[page] = pages.get(page, 0) | part
            page += 1
    return pages


class Fills:
    """The units that a stretch brought into L2. They leave in the order in which they came, beat by beat."""

    def __init__(self, stretch: Stretch, pages: Pages, page_units: int) -> None:
        self._stretch, self._pages, self._page_units = stretch, pages, page_units
        self.units = sum(mask.bit_count() for mask in pages.values())
        self._beat, self._beats = 0, max(len(laps) for _, laps in stretch)

    def copy(self) -> "Fills":
        twin = Fills(self._stretch, dict(self._pages), self._page_units)
        twin._beat = self._beat
        return twin

    def take(self, units: int) -> list[tuple[int, int, int]]:
        """The page, mask and count of about so many of the oldest units. One beat comes access by access."""
        if units >= self.units:
            return self._remove(list(self._pages.items()))
        beats = (self._beats - self._beat) * units // self.units
        stretch = self._advance(max(beats, 1))
        if beats:
            runs = (stream.cover(laps) for stream, laps in stretch)
            return self._remove(in_pages(runs, self._page_units).items())
        accesses = [
            (place / len(stream.accesses), order, unit + laps.start * stream.step, mask)
            for order, (stream, laps) in enumerate(stretch)
            for place, (unit, mask) in enumerate(stream.accesses)
        ]
        return self._remove(part for *_, unit, mask in sorted(accesses) for part in self._split(unit, mask))

    def _advance(self, beats: int) -> Stretch:
        first, self._beat = self._beat, self._beat + beats
        shares = (
            (stream, laps[len(laps) * first // self._beats : len(laps) * self._beat // self._beats])
            for stream, laps in self._stretch
        )
        return [(stream, laps) for stream, laps in shares if laps]

    def _split(self, unit: int, mask: int) -> Iterable[tuple[int, int]]:
        page, shift = divmod(unit, self._page_units)
        if shift + mask.bit_length() <= self._page_units:
            return [(page, mask << shift)]
        return in_pages([(unit, mask)], self._page_units).items()

    def _remove(self, parts: Iterable[tuple[int, int]]) -> list[tuple[int, int, int]]:
        taken, pages = [], self._pages
        for page, mask in parts:
            if own := pages.get(page, 0) & mask:
                pages[page] ^= own
                taken.append((page, own, own.bit_count()))
        self.units -= sum(count for _, _, count in taken)
        return taken
