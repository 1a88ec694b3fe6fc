"""A launch as the columns that the page's script draws. Times are microseconds since the launch."""

from collections import defaultdict
from typing import Any

import numpy as np

from npusim.analysis.activity import Activity, last_core
from npusim.analysis.critical_path import walk_back
from npusim.analysis.intervals import gaps
from npusim.analysis.source_lines import Sources
from npusim.analysis.stretching import is_stretched
from npusim.analysis.tiles import NO_TILE, follow_tiles
from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.timing.costs import PS_PER_US
from npusim.views.panels import Window

MAX_ROWS = 1_000_000
"""Work and stalls in one page, which then has about 60 MB."""

Columns = dict[str, Any]


def launch_data(activity: Activity, first: int | None, window: Window, most_rows: int) -> Columns:
    """All of every core if that fits. Else as many cores as fit, and if one is too long, only the window."""
    shown = last_core(activity.timing) if first is None else first
    kept = Window(0, np.inf)
    if activity.cores and _count(activity, shown, kept) > most_rows:
        kept = window
    cores, rows, partner = list[int](), 0, activity.partner(shown)
    for core in sorted(range(len(activity.cores)), key=lambda core: (core != shown, core != partner)):
        rows += _count(activity, core, kept)
        if rows > most_rows:
            if not cores:
                raise InputError(
                    f"core {core} has {rows:,} operations, and a page holds {most_rows:,}; give a window"
                )
            break
        cores.append(core)
    lines = [operation.instruction.line for operation in activity.operations]
    sources, path = Sources(lines), _critical_path(activity, kept)
    operations = [
        (name, moved, f"{line}  {sources.code(str(line))}" if line.number else None)
        for (name, _, moved), line in zip(activity.operations, lines, strict=True)
    ]
    return {
        "pipes": activity.pipes,
        "launched": len(activity.cores),
        "first": [shown, *([partner] if first is None and partner in cores else [])],
        "absent": [
            [name not in {row.label for row in kind.pipes} for name in activity.pipes]
            for kind in activity.kinds
        ],
        "skipped": [
            (skip.measured_ps / PS_PER_US, skip.end_ps / PS_PER_US) for skip in activity.timing.skips
        ],
        "partial": kept is window,
        "operations": [*operations, ("dispatch", None, None)],
        "cores": {core: _lanes(activity, core, kept, path) for core in sorted(cores)},
    }


def _count(activity: Activity, core: int, window: Window) -> int:
    return sum(int(window.overlaps(lane.start, lane.end).sum()) for lane in activity.cores[core])


def _critical_path(activity: Activity, window: Window) -> dict[tuple[int, int], list[list[int]]]:
    """Its starts and ends in each lane, latest first, with steps that touch joined."""
    stretches = defaultdict[tuple[int, int], list[list[int]]](list)
    for core, pipe, name, start, end, *_ in walk_back(activity):
        if (
            core is None
            or pipe is None
            or name == "signal"
            or end <= window.start_ps
            or start >= window.end_ps
            or is_stretched(activity.timing, start, end)
        ):
            continue
        own = stretches[core, pipe]
        if own and own[-1][0] == end:
            own[-1][0] = start
        else:
            own.append([start, end])
    return stretches


def _lanes(
    activity: Activity, core: int, window: Window, path: dict[tuple[int, int], list[list[int]]]
) -> list[Columns]:
    tiles, _ = follow_tiles(activity, core, window if window.end_ps < np.inf else None)
    timing, lanes = activity.timing.cores[core], []
    for pipe, lane in enumerate(activity.cores[core]):
        columns = (
            lane.start,
            lane.end,
            lane.operation,
            tiles[pipe],
            lane.start - lane.dispatched,
            lane.memory,
        )
        work = np.column_stack(columns)[lane.is_work]
        if not pipe:  # between its rows, the scalar unit dispatches
            between = gaps(lane.start, lane.end, timing.start_ps, timing.end_ps)
            more = np.column_stack(np.broadcast_arrays(*between, len(activity.operations), NO_TILE, 0, 0))
            work = np.concatenate([work, more])
        stalls = np.column_stack((lane.stall_start, lane.end, lane.operation, lane.source, lane.handover))
        on_path = np.array(path.get((core, pipe), []), dtype=np.int64).reshape(-1, 2)
        lanes.append(
            {
                "work": _columns(activity, work, window, "operation", "tile", "queued_us", "memory_us"),
                "stalls": _columns(activity, stalls[~lane.is_work], window, "operation", "source", "sent_us"),
                "path": _columns(activity, on_path, window),
            }
        )
    return lanes


def _columns(activity: Activity, rows: Array, window: Window, *names: str) -> Columns:
    """Rows of a start, an end and the named columns, in order of their starts. None is stretched."""
    for first, _, last, _ in activity.timing.skips:
        rows = rows[(rows[:, 1] <= first) | (rows[:, 0] >= last)]
    start, end = rows[:, 0], rows[:, 1]
    order = np.argsort(start, kind="stable")
    rows = rows[order[((end > start) & window.overlaps(start, end))[order]]]
    return {
        name.removesuffix("_us"): (
            np.round(column / PS_PER_US, 4) if name.endswith("_us") else column
        ).tolist()
        for name, column in zip(("start_us", "end_us", *names), rows.T, strict=True)
    }
