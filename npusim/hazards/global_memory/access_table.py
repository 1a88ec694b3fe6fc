"""The GM accesses of all cores, as columns."""

from collections.abc import Sequence
from math import gcd

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.global_memory import dirty_lines
from npusim.hazards.global_memory.access_log import CLOCK, POSITION, SITE, START, Mode, Sites
from npusim.hazards.ordering.clocks import REMOTE
from npusim.hazards.report.findings import Site
from npusim.hazards.spans import extent
from npusim.program.memory import Buffer


class Accesses:
    """An access is a number. A cached one is split into stays, each a window from `low` to `high`.

    It starts after what its clock knows, and is complete at the position `done`. The clock of `row` is the
    instruction's own; that of `filled_by` belongs to the row that brought its lines into the DCache.
    """

    def __init__(
        self,
        logs: Sequence[Array],
        stays: Sequence[Array],
        sites: Sites,
        tensors: Sequence[Buffer],
        knowledge: Sequence[Array],
    ) -> None:
        self._sites, self._knowledge = sites, np.array(knowledge)
        self._rows = rows = np.concatenate(logs)
        shapes = np.array([_shape(site, mode, tensors) for site, mode in sites.entries], np.int64).reshape(
            -1, 8
        )
        self._core, self._pipe, self._mode, self._tensor, below, above, self._length, self._period = shapes.T

        cached = np.concatenate(stays)
        firsts = np.cumsum([0, *map(len, logs)])[:-1].repeat([len(table) for table in stays])
        plain = np.flatnonzero(self._mode[rows[:, SITE]] <= Mode.ATOMIC)
        number, start = rows[plain, SITE], rows[plain, START]
        self.row = np.append(plain, cached[:, dirty_lines.ROW] + firsts)
        self.filled_by = np.append(plain, cached[:, dirty_lines.FILLED_BY] + firsts)
        self.cleaned_by = np.append(np.full(plain.size, -1), cached[:, dirty_lines.CLEANED_BY])
        self.low = np.append(start + below[number], cached[:, dirty_lines.LOW])
        self.high = np.append(start + above[number], cached[:, dirty_lines.HIGH])
        self.done = np.append(rows[plain, POSITION], cached[:, dirty_lines.DONE])
        self.number, self.start, self.position = (
            rows[self.row, column] for column in (SITE, START, POSITION)
        )
        self.core, self.pipe, self.mode, self.tensor = (
            column[self.number].astype(np.int16)
            for column in (self._core, self._pipe, self._mode, self._tensor)
        )

    def select(self, tensor: int, *modes: Mode) -> Array:
        return np.flatnonzero((self.tensor == tensor) & np.isin(self.mode, modes))

    def lattice(self, accesses: Array) -> tuple[Array, Array]:
        """Every burst has this length, and starts a multiple of this period (or 0) from the first."""
        return self._length[self.number[accesses]], self._period[self.number[accesses]]

    def bytes(self, accesses: Array) -> Array:
        """The most that each touches."""
        sizes = np.array([site.span.bytes if site.span else 0 for site, _ in self._sites.entries], np.int64)
        return np.asarray(np.minimum(sizes[self.number[accesses]], self.high[accesses] - self.low[accesses]))

    def shared_at_most(self, x: int, y: int) -> int:
        sizes = [site.span.bytes for site in map(self.site_of, (x, y)) if site.span]
        return int(max(min(*sizes, min(self.high[x], self.high[y]) - max(self.low[x], self.low[y])), 0))

    def known(self, rows: Array, others: Array) -> Array:
        """How far the pipe of each of some accesses is known to be complete when each of some rows starts."""
        core, pipe = self.core[others], self.pipe[others]
        own = self._rows[rows, CLOCK.start + pipe]
        remote = self._knowledge[self._rows[rows, REMOTE], core, pipe]
        known: Array = np.where(self._core[self._rows[rows, SITE]] == core, own, remote)
        return known

    def site_of(self, access: int) -> Site:
        return self.site(self.row[access])

    def site(self, row: int) -> Site:
        return self._sites.site(self._rows[row, SITE], self._rows[row, START])


def _shape(site: Site, mode: Mode, tensors: Sequence[Buffer]) -> tuple[int, ...]:
    if site.span is None:
        return site.core, site.pipe, mode, -1, 0, 0, 0, 0
    span = site.span
    low, high = extent(span)
    period = gcd(*(pitch for count, pitch in span.dims if count > 1))
    tensor = tensors.index(span.buffer)
    return site.core, site.pipe, mode, tensor, low - span.start, high - span.start, span.length, period
