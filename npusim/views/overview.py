"""A run with too many operations to draw: busy shares over all of it, and a part worth zooming in on."""

from collections import defaultdict
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from npusim.analysis import stretching
from npusim.analysis.activity import Activity, Operation
from npusim.analysis.intervals import busy_shares, memory_shares
from npusim.dtypes import Array
from npusim.program.instructions import Copy, accesses
from npusim.timing.costs import PS_PER_US
from npusim.views import style
from npusim.views.panels import (
    WORK_COLOUR,
    Legend,
    Panel,
    Window,
    lane_rows,
    mark_times,
    share_bins,
    tint,
)

_WHOLE_ROUNDS, _ZOOMED_ROUNDS = 32, 10


def _statement(operation: Operation) -> object:
    """What stays the same from trip to trip while buffers take turns."""
    buffers = (region.buffer for _, region, _ in accesses(operation.instruction))
    names = tuple(buffer.name for buffer in buffers if buffer.space == "GM" or buffer.slot is not None)
    return operation.name, operation.instruction.line, names


def readable_window(activity: Activity, core: int) -> Window | None:
    """A few trips from the middle of the kernel's main loop, if it has too many to show them all."""
    starts: defaultdict[tuple[bool, object], list[Array]] = defaultdict(list)
    for lane in activity.cores[core]:
        work = lane.is_work
        numbers, times = lane.operation[work], lane.start[work]
        order = np.argsort(numbers, kind="stable")
        found, firsts = np.unique(numbers[order], return_index=True)
        for number, each in zip(found, np.split(times[order], firsts[1:]), strict=False):
            operation = activity.operations[number]
            is_copy = isinstance(operation.instruction, Copy) or operation.bytes is not None
            starts[is_copy, _statement(operation)].append(each)
    repeats = [(is_copy, np.concatenate(parts)) for (is_copy, _), parts in starts.items()]
    if not repeats:
        return None
    _, times = max(repeats, key=lambda repeat: (repeat[0] and repeat[1].size > 1, repeat[1].size))
    times = np.sort(times)
    counts = stretching.repeats(activity.timing, times)
    if counts.sum() <= _WHOLE_ROUNDS or times.size <= _ZOOMED_ROUNDS:
        return None
    before = np.cumsum(counts) - counts
    first = (before[-1] + 1 - _ZOOMED_ROUNDS) // 2
    return Window(*np.interp([first, first + _ZOOMED_ROUNDS], before, times).tolist())


def overview_panel(activity: Activity, core: int, whole: Window, zoom: Window) -> Panel:
    """The whole run in thin lanes, with the zoomed part framed."""
    rows = lane_rows(activity, core)

    def draw(axes: Axes) -> Legend:
        legend: Legend = {}
        for pipe in rows:
            legend |= draw_shares(axes, activity, core, pipe, whole, 0.84)
        axes.set_yticks(range(len(rows)), [activity.pipes[pipe] for pipe in rows])
        axes.tick_params(axis="y", length=0, labelsize=8)
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.axvspan(*zoom.limits_us, facecolor="none", edgecolor=style.RED, linewidth=1.4, zorder=3)
        shown = Patch(facecolor="none", edgecolor=style.RED, linewidth=1.4)
        return legend | {"shown below": shown} | mark_times(axes, activity, whole)

    return Panel(0.2 * len(rows), draw)


def draw_shares(
    axes: Axes, activity: Activity, core: int, pipe: int, window: Window, height: float
) -> Legend:
    edges, floor = (
        window.edges(share_bins(activity, core, window, fine_up_to=60), activity.timing.cores[core].end_ps),
        lane_rows(activity, core)[pipe] + height / 2,
    )
    busy = busy_shares(activity, core, pipe, edges)
    stairs = partial(axes.stairs, edges=edges / PS_PER_US, baseline=floor, fill=True, linewidth=0, snap=False)
    axes.axhspan(floor - height, floor, color="#F4F4F4", linewidth=0, zorder=0)
    stairs(floor - height * busy, color=tint(WORK_COLOUR))
    stairs(floor - height * (busy - memory_shares(activity, core, pipe, edges)), color=WORK_COLOUR)
    return {
        "height: busy share": Patch(facecolor=WORK_COLOUR),
        "pale: waiting for memory": Patch(facecolor=tint(WORK_COLOUR)),
    }
