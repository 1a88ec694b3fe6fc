"""A table of what the cores do to GM and to their DCaches, a row for each executed instruction."""

from collections.abc import Collection, Hashable
from enum import IntEnum

import numpy as np
from msgspec.structs import replace

from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.hazards.ordering.clocks import Clock
from npusim.hazards.report.findings import Site
from npusim.program.memory import Buffer

MAX_ROWS = 10_000_000

SITE, START, POSITION, CLOCK = 0, 1, 2, slice(3, None)


class Mode(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2
    CACHED_READ = 3
    CACHED_WRITE = 4
    PRELOAD = 5
    CLEAN = 6
    DISCARD = 7
    DATA_BARRIER = 8


class Sites:
    """Numbers the sites of a launch. Accesses that differ only in their start share one."""

    def __init__(self, watched: Collection[Buffer], pipes: int) -> None:
        self.watched, self.columns = watched, CLOCK.start + pipes + 1
        self.entries: list[tuple[Site, Mode]] = []
        self.rows = 0
        self._numbers: dict[Hashable, int] = {}

    def number(self, site: Site, mode: Mode) -> int:
        span = site.span
        key = (site[:4], mode, (span.buffer, span.length, span.dims) if span else None)
        if key not in self._numbers:
            self._numbers[key] = len(self.entries)
            self.entries.append((site, mode))
        return self._numbers[key]

    def site(self, number: int, start: int) -> Site:
        site = self.entries[number][0]
        return site._replace(span=replace(site.span, start=int(start))) if site.span else site

    def spend(self, rows: int) -> None:
        self.rows += rows
        if self.rows > MAX_ROWS:
            raise InputError(
                f"the check is limited to {MAX_ROWS:,} accesses to tensors that are written; use a smaller "
                "shape or larger tiles"
            )


class Log:
    """The rows of one core. Tensors that nothing writes cannot race, and are left out."""

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._chunks: list[Array] = []
        self._rows: list[tuple[int, ...]] = []

    def add(self, site: Site, mode: Mode, position: int, clock: Clock) -> None:
        if site.span is None or site.span.buffer in self._sites.watched:
            start = site.span.start if site.span else 0
            self._rows.append((self._sites.number(site, mode), start, position, *clock))
            if len(self._rows) > 2**16:
                self.mark()

    def mark(self) -> int:
        """A place in the log, for `since`."""
        if self._rows:
            self._sites.spend(len(self._rows))
            self._chunks.append(np.array(self._rows, np.int64))
            self._rows.clear()
        return len(self._chunks)

    def since(self, mark: int) -> Array:
        self.mark()
        return np.concatenate([np.empty((0, self._sites.columns), np.int64), *self._chunks[mark:]])

    def continue_series(self, earlier: Array, later: Array, times: int) -> None:
        """Add further periods of a loop, each as far from the last as `later` is from `earlier`."""
        if later.size:
            self._sites.spend(times * len(later))
            steps = np.arange(1, times + 1)[:, None, None]
            self._chunks.append((later + steps * (later - earlier)).reshape(-1, self._sites.columns))
