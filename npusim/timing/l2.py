"""What L2 holds: first in, first out, by fills."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from npusim.timing.streams import Fills, Run, Stretch, in_pages


class Swept(NamedTuple):
    """What a stretch did, in units."""

    missed: int
    evicted: int  # dirty ones
    doubtful: int  # counted as hits, though the stretch evicted them, perhaps before it came to them


class L2Cache:
    """A bit for each fill-sized unit, in pages. The fills of one access to one page are evicted together."""

    def __init__(self, capacity_units: int, page_units: int) -> None:
        self.capacity = self.room = capacity_units
        self._page_units = page_units
        self._page_mask = (1 << page_units) - 1
        self._present: dict[int, int] = {}
        self._dirty: dict[int, int] = {}
        self._fills: deque[tuple[int, Any, int]] = deque()  # page, mask and count; or 0, `Fills` and 0
        self._dirty_units = 0
        self._unit_share = 0.0  # of the cache, once it is full

    @property
    def dirty_share(self) -> float:
        """The chance that a fill displaces a dirty unit. A hash spreads addresses over the chip's sets."""
        return self._dirty_units * self._unit_share

    def access(self, first_unit: int, mask: int, write: bool, allocate: bool) -> tuple[int, int]:
        """Touch the units of `mask`. Returns how many missed, and how many dirty ones were evicted."""
        present, size = self._present, self._page_units
        page = first_unit // size
        mask <<= first_unit % size
        missed = 0
        while mask:
            rest = mask >> size
            if part := mask & self._page_mask if rest else mask:
                held = present.get(page, 0)
                if (hit := part & held) != part:
                    new = part ^ hit
                    count = new.bit_count()
                    missed += count
                    if allocate:
                        present[page] = held | new
                        self._fills.append((page, new, count))
                if write and allocate and (again := part & (stale := self._dirty.get(page, 0))) != part:
                    self._dirty_units += (part ^ again).bit_count()
                    self._dirty[page] = stale | part
            mask = rest
            page += 1
        if not (missed and allocate):
            return missed, 0
        self.room -= missed
        return missed, self._evict() if self.room < 0 else 0

    def sweep(self, stretch: Stretch) -> Swept:
        """Touch all that a stretch does, at once. It must not fill more than the whole cache."""
        present, dirty = self._present, self._dirty
        covers = [(stream.cover(laps), stream.write) for stream, laps in stretch]
        hits, new = {}, {}
        for page, part in in_pages((run for run, _ in covers), self._page_units).items():
            held = present.get(page, 0)
            hits[page], new[page], present[page] = part & held, part & ~held, part | held
        for page, part in in_pages((run for run, write in covers if write), self._page_units).items():
            stale = dirty.get(page, 0)
            self._dirty_units += (part & ~stale).bit_count()
            dirty[page] = stale | part
        fills = Fills(stretch, new, self._page_units)
        if not (missed := fills.units):
            return Swept(0, 0, 0)
        self._fills.append((0, fills, 0))
        self.room -= missed
        evicted = self._evict()
        doubtful = sum((part & ~present.get(page, 0)).bit_count() for page, part in hits.items() if part)
        return Swept(missed, evicted, doubtful)

    def _evict(self) -> int:
        present, dirty, fills = self._present, self._dirty, self._fills
        room, written = self.room, 0
        if room < 0:
            self._unit_share = 1 / max(self.capacity, 1)
        while room < 0:
            page, old, count = fills.popleft()
            if not count:
                oldest = old.take(-room)
                if old.units:
                    fills.appendleft((0, old, 0))
                fills.extendleft(reversed(oldest))
                continue
            room += count
            if stale := dirty.get(page, 0) & old:
                written += stale.bit_count()
                dirty[page] ^= stale
            if left := present[page] ^ old:
                present[page] = left
            else:
                del present[page]
                dirty.pop(page, 0)
        self.room = room
        self._dirty_units -= written
        return written

    def lacks(self, runs: Iterable[Run]) -> int:
        """How many of some units it does not hold."""
        pages = in_pages(runs, self._page_units).items()
        return sum((part & ~self._present.get(page, 0)).bit_count() for page, part in pages)

    def holds_any(self, units: range) -> bool:
        size = self._page_units
        return any(
            (held & (1 << min(units.stop - page * size, size)) - 1) >> max(units.start - page * size, 0)
            for page, held in self._present.items()
            if units.start // size <= page <= units.stop // size
        )

    def copy(self) -> "L2Cache":
        twin = L2Cache(self.capacity, self._page_units)
        twin.room, twin._present, twin._dirty = self.room, dict(self._present), dict(self._dirty)
        twin._fills = deque(fill if fill[2] else (0, fill[1].copy(), 0) for fill in self._fills)
        twin._dirty_units, twin._unit_share = self._dirty_units, self._unit_share
        return twin
