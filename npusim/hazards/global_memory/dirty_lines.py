"""How long each line stays in a core's DCache.

A cached access sees GM as it was when the line was filled, and a cached store reaches GM only with a clean
and the data barrier after it. Evictions are ignored: a correct kernel can count on none and must survive any.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.hazards.global_memory.access_log import CLOCK, POSITION, SITE, START, Mode, Sites
from npusim.hazards.report.findings import Findings, Site
from npusim.hazards.spans import extent, touches, units_of
from npusim.program.units import Pipe

NEVER = 2**40
MAX_LINES = 5_000_000
"""Lines that a core may touch where they have to be followed one by one."""

ROW, LOW, HIGH, FILLED_BY, CLEANED_BY, DONE = range(6)
"""A stay: the bytes from LOW to HIGH of a cached access, whose lines were all filled by one row and cleaned
by one row (or -1), and the position at which GM has any data stored."""


def stays(rows: Array, modes: Array, sites: Sites, line_bytes: int) -> Array:
    """The stays of one core's cached loads and stores."""
    in_cache = np.flatnonzero((modes >= Mode.CACHED_READ) & (modes <= Mode.DISCARD)).tolist()
    uncached_writes = any(
        sites.entries[number][0].pipe is Pipe.S
        for number in np.unique(rows[(modes == Mode.WRITE) | (modes == Mode.ATOMIC), SITE])
    )
    found: list[tuple[int, ...]] = []
    epoch: list[tuple[int, Site]] = []
    for row in [*in_cache, -1]:
        site = sites.site(rows[row, SITE], rows[row, START]) if row >= 0 else None
        if site and site.span:
            epoch.append((row, site))
            continue
        numbers = [number for number, _ in epoch]
        clocks = rows[numbers, CLOCK][:, 1:]
        alike = not uncached_writes and (clocks == clocks[:1]).all() and (modes[numbers] < Mode.CLEAN).all()
        if alike or (len(epoch) == 1 and modes[numbers[0]] < Mode.CLEAN):
            found += [(number, *extent(site.span), number, row) for number, site in epoch if site.span]
        else:
            found += _line_by_line(epoch, modes, row, line_bytes)
        epoch = []
    table = np.array([stay for stay in found if modes[stay[ROW]] != Mode.PRELOAD], np.int64).reshape(-1, 5)
    barriers = np.append(rows[modes == Mode.DATA_BARRIER, POSITION], NEVER)
    cleaned = np.where(table[:, CLEANED_BY] < 0, NEVER, rows[table[:, CLEANED_BY], POSITION])
    is_store = modes[table[:, ROW]] == Mode.CACHED_WRITE
    done = np.where(is_store, barriers[np.searchsorted(barriers, cleaned)], rows[table[:, ROW], POSITION])
    return np.column_stack([table, done])


def _line_by_line(
    epoch: list[tuple[int, Site]], modes: Array, end: int, line_bytes: int
) -> Iterator[tuple[int, ...]]:
    """The rows between two cleans of the whole cache, of which `end` is the second."""
    cached: dict[int, list[int]] = {}  # for each line, the rows that filled it and that will clean it
    visits, budget = [], MAX_LINES
    for row, site in epoch:
        assert site.span
        low, high = extent(site.span)
        estimate = min((high - low) // line_bytes, site.span.bursts * (site.span.length // line_bytes + 1))
        if modes[row] >= Mode.CLEAN and estimate > len(cached):
            present = np.array(list(cached), np.int64)
            lines = present[touches(site.span, present, line_bytes)].tolist()
        elif (budget := budget - estimate) < 0:
            raise InputError(
                f"the check follows at most {MAX_LINES:,} DCache lines a core; use a smaller shape"
            )
        else:
            lines = units_of(site.span, low, high, line_bytes).tolist()
        if modes[row] >= Mode.CLEAN:
            for line in lines:
                cached.pop(line, [0, 0])[1] = row
        else:
            visits.append((row, low, high, lines, [cached.setdefault(line, [row, end]) for line in lines]))
    for row, low, high, lines, fates in visits:
        for fate, run in groupby(zip(lines, fates, strict=True), lambda visit: visit[1]):
            alike = [line for line, _ in run]
            yield row, max(low, alike[0] * line_bytes), min(high, (alike[-1] + 1) * line_bytes), *fate


def report_lost_stores(rows: Array, modes: Array, table: Array, sites: Sites, findings: Findings) -> None:
    """Stores of one core that are never written back."""
    stores = table[modes[table[:, ROW]] == Mode.CACHED_WRITE]
    discards = np.append(np.flatnonzero(modes == Mode.DISCARD), -1)
    positions = np.append(rows[discards[:-1], POSITION], NEVER)
    next_discard = np.searchsorted(positions, rows[stores[:, ROW], POSITION])
    is_lost = (positions[next_discard] < stores[:, DONE]) | (stores[:, CLEANED_BY] < 0)
    seen = set()
    for stay, discard in zip(stores[is_lost].tolist(), discards[next_discard[is_lost]].tolist(), strict=True):
        if (key := (rows[stay[ROW], SITE], discard < 0)) in seen:
            continue
        seen.add(key)
        store, addresses = sites.site(*rows[stay[ROW], :POSITION]), (stay[LOW], stay[HIGH])
        if discard < 0:
            message = (
                f"{store} is still dirty in the DCache at exit, so a later kernel may read the old value; a "
                "barrier does not write it back"
            )
            fix = "call data_cache_clean_and_invalid after the last store"
            findings.add("error", "dirty_at_exit", message, fix, store, addresses=addresses)
            continue
        dropped = sites.site(*rows[discard, :POSITION])
        state = (
            "still dirty" if stay[CLEANED_BY] == discard else "cleaned, but not yet known to be written back"
        )
        message = f"the DCache is invalidated at {dropped.line} while the data of {store} is {state}"
        fix = "clean the lines and call data_sync_barrier first"
        findings.add("error", "dirty_discarded", message, fix, store, dropped, addresses)
