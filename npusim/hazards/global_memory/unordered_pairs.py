"""Finding the pairs of GM accesses that may touch the same bytes or lines, and that nothing orders.

The accesses of one instruction to one place form a series, in which clocks only grow. Series are joined by
address, and a binary search finds for each access the first of the other series that it does not wait for.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.global_memory.dirty_lines import NEVER

BATCH = 2**18
MAX_PAIRS = 500_000_000
_STRIDE = NEVER // 4  # a series number times this, plus a position, is a key that fits 64 bits

Pairs: TypeAlias = Iterator[tuple[Array, Array]]


class Series:
    """Some accesses, widened to whole units. `begins` holds, for any access, the row that has its clock."""

    def __init__(self, table: Accesses, accesses: Array, begins: Array, unit: int = 1) -> None:
        self.table, self.begins = table, begins
        keys = [column[accesses] for column in (table.high, table.low, table.start, table.number)]
        order = np.lexsort([table.position[accesses], *keys])
        self.accesses = accesses[order]
        is_first = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
        self.offset = np.flatnonzero(is_first)
        self.count = np.diff(self.offset, append=accesses.size)
        self.first = self.accesses[self.offset]
        self.keys = (np.cumsum(is_first) - 1) * _STRIDE + self._rank(table.done[self.accesses])

        self.low = table.low[self.first] // unit * unit
        self.high = -(-table.high[self.first] // unit) * unit
        length, self.period = table.lattice(self.first)
        start = table.start[self.first]
        in_step = self.period % unit == 0
        self.phase = np.where(in_step, start // unit * unit, start - unit + 1)
        self.width = (
            np.where(in_step, -(-(start + length) // unit) * unit, start + length + unit - 1) - self.phase
        )

    @staticmethod
    def _rank(positions: Array) -> Array:
        ranks: Array = np.minimum(positions, _STRIDE - 1)
        return ranks

    def first_after(self, series: Array, known: Array) -> Array:
        """In each series, the first access that is not complete at a position; -1 if all are."""
        index = np.searchsorted(self.keys, series * _STRIDE + self._rank(known), "right")
        inside = index < self.offset[series] + self.count[series]
        return np.where(inside, self.accesses[np.minimum(index, self.accesses.size - 1)], -1)


def overlapping(a: Series, b: Series) -> Pairs:
    """The pairs of series that may meet. Given one set twice, each pair comes once."""
    if not (a.first.size and b.first.size):
        return
    joins = [_join((a.low, a.high), (b.low, b.high))]
    if (period := np.gcd.reduce(np.append(a.period, b.period))) and _size(joins[0]) > BATCH:
        joins.append(_join(_columns(a, period), _columns(b, period)))
    join = min(joins, key=_size)
    if _size(join) > MAX_PAIRS:
        raise InputError(f"the check is limited to {MAX_PAIRS:,} pairs of interleaved accesses to a tensor")
    for swapped, (order, starts, counts) in enumerate(join):
        for outer, inner in _expand(starts, counts):
            i, j = (order[inner], outer) if swapped else (outer, order[inner])
            if a is b:
                i, j = i[i <= j], j[i <= j]
            period = np.gcd(a.period[i], b.period[j])
            shift = (b.phase[j] - a.phase[i]) % np.maximum(period, 1)
            meets = (shift < a.width[i]) | (shift + b.width[j] > period)
            meets &= (a.low[i] < b.high[j]) & (b.low[j] < a.high[i])
            yield i[meets], j[meets]


def unordered(a: Series, b: Series, matters: Callable[[Array, Array], Array] | None = None) -> Pairs:
    """Accesses from overlapping series, of which neither waits for the other.

    `matters` picks among series, by their first accesses.
    """
    for i, j in overlapping(a, b):
        if matters:
            wanted = matters(a.first[i], b.first[j])
            i, j = i[wanted], j[wanted]
        is_shorter = a.count[i] <= b.count[j]
        yield from _search_both_ways(a, i[is_shorter], b, j[is_shorter])
        yield from ((x, y) for y, x in _search_both_ways(b, j[~is_shorter], a, i[~is_shorter]))


def _search_both_ways(a: Series, i: Array, b: Series, j: Array) -> Pairs:
    """The shorter series, of `a`, tell which pairs race. Then each access of those in `b` gets its own look,
    since one may be harmless and the next not.
    """
    races = np.zeros(i.size, bool)
    for pair, x, y in _search(a, i, b, j):
        races[pair] = True
        yield x, y
    races &= b.count[j] > 1
    races &= np.cumsum(b.count[j] * races) <= MAX_PAIRS // 100
    yield from ((x, y) for _, y, x in _search(b, j[races], a, i[races]))


def _search(a: Series, i: Array, b: Series, j: Array) -> Iterator[tuple[Array, Array, Array]]:
    table = a.table
    for pair, index in _expand(a.offset[i], a.count[i]):
        x = a.accesses[index]
        y = b.first_after(j[pair], table.known(a.begins[x], b.first[j[pair]]))
        is_free = (y >= 0) & (y != x) & (table.known(b.begins[y], x) < table.done[x])
        if is_free.any():
            yield pair[is_free], x[is_free], y[is_free]


_Join: TypeAlias = list[tuple[Array, Array, Array]]


def _join(a: tuple[Array, Array], b: tuple[Array, Array]) -> _Join:
    """The intervals of `b` that start within each of `a`, and the reverse, as ranges of a sorted order."""
    halves = []
    for (low, high), (others, _), strict in ((a, b, 0), (b, a, 1)):
        order = np.argsort(others)
        starts = np.searchsorted(others[order], low + strict)
        halves.append((order, starts, np.searchsorted(others[order], high) - starts))
    return halves


def _size(join: _Join) -> int:
    return sum(int(counts.sum()) for _, _, counts in join)


def _columns(series: Series, period: int) -> tuple[Array, Array]:
    """The intervals modulo a period, which tell the columns of a matrix apart."""
    low = series.phase % period
    wraps = low + series.width > period
    return np.where(wraps, 0, low), np.where(wraps, period, low + series.width)


def _expand(starts: Array, counts: Array) -> Pairs:
    """Each range's number beside each of its members, in batches."""
    ends = np.cumsum(counts)
    for first in range(0, int(ends[-1]) if ends.size else 0, BATCH):
        flat = np.arange(first, min(first + BATCH, ends[-1]))
        owner = np.searchsorted(ends, flat, "right")
        yield owner, starts[owner] + flat - (ends[owner] - counts[owner])
