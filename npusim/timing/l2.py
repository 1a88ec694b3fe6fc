"""What L2 holds: first in, first out, by fills."""

from collections import deque


class L2Cache:
    """A bit for each fill-sized unit, in pages. The fills of one access to one page are evicted together."""

    def __init__(self, capacity_units: int, page_units: int) -> None:
        self._room = capacity_units
        self._page_units = page_units
        self._page_mask = (1 << page_units) - 1
        self._present: dict[int, int] = {}
        self._dirty: dict[int, int] = {}
        self._fills: deque[tuple[int, int, int]] = deque()
        self._dirty_units = 0
        self._unit_share = 0.0  # of the cache, once it is full
        self._capacity = capacity_units

    @property
    def dirty_share(self) -> float:
        """The chance that a fill displaces a dirty unit. A hash spreads addresses over the chip's sets."""
        return self._dirty_units * self._unit_share

    def access(self, first_unit: int, mask: int, write: bool, allocate: bool) -> tuple[int, int]:
        """Touch the units of `mask`. Returns how many missed, and how many dirty ones were evicted."""
        present, dirty = self._present, self._dirty
        page, shift = divmod(first_unit, self._page_units)
        mask <<= shift
        missed = 0
        while mask:
            part = mask & self._page_mask
            if part:
                held = present.get(page, 0)
                new = part ^ (part & held)
                if new:
                    count = new.bit_count()
                    missed += count
                    if allocate:
                        present[page] = held | new
                        self._fills.append((page, new, count))
                if write and allocate:
                    stale = dirty.get(page, 0)
                    self._dirty_units += (part ^ (part & stale)).bit_count()
                    dirty[page] = stale | part
            mask >>= self._page_units
            page += 1
        if not (missed and allocate):
            return missed, 0
        room, written = self._room - missed, 0
        if room < 0:
            self._unit_share = 1 / max(self._capacity, 1)
        while room < 0:
            page, old, count = self._fills.popleft()
            room += count
            if left := present[page] ^ old:
                present[page] = left
            else:
                del present[page]
            if stale := dirty.get(page, 0) & old:
                written += stale.bit_count()
                dirty[page] ^= stale
        self._room = room
        self._dirty_units -= written
        return missed, written
