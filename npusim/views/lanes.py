"""One core: a lane for each pipe, and below them one for each UB buffer.

A colour and a number mark each tile, so two colours at one time mean that buffers overlap their work. The
pale end of a bar is time lost to memory. A thin grey bar is a stall, and the arrow at its end comes from the
pipe that released it. The line under the bars is the critical path. A lane with too many bars to tell apart
shows its busy share as a height instead.
"""

from collections import defaultdict
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from npusim.analysis.activity import PIPES, Activity, Operation
from npusim.analysis.critical_path import walk_back
from npusim.analysis.intervals import busy_shares, gaps, memory_shares
from npusim.analysis.tiles import NO_TILE, Residence, follow_tiles
from npusim.dtypes import Array
from npusim.program.instructions import PIPE_NAMES, Copy, ScalarAccess, accesses
from npusim.program.memory import Buffer, PhasedSpan
from npusim.timing.costs import PS_PER_US
from npusim.views import style
from npusim.views.bars import Bar, draw_bars
from npusim.views.panels import PIPE_LABELS, Legend, Panel, Window, mark_end, share_bins, tint
from npusim.views.text import size

TILE_COLOURS = style.PALETTE[:4]
_OTHER, _STALL = "#463E7A", "#DCDCDC"
_LANE_INCHES, _BAR_HEIGHT, _BUFFER_PITCH = 0.5, 0.66, 0.46
_MAX_BARS, _MAX_BUFFERS = 300, 16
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
            starts[isinstance(operation.instruction, Copy), _statement(operation)].append(each)
    repeats = [(is_copy, np.concatenate(parts)) for (is_copy, _), parts in starts.items()]
    if not repeats:
        return None
    _, times = max(repeats, key=lambda repeat: (repeat[0] and repeat[1].size > 1, repeat[1].size))
    if times.size <= _WHOLE_ROUNDS:
        return None
    first = (times.size - _ZOOMED_ROUNDS) // 2
    return Window(*np.sort(times)[[first, first + _ZOOMED_ROUNDS]].tolist())


def overview_panel(activity: Activity, core: int, whole: Window, zoom: Window) -> Panel:
    """The whole run in thin lanes, with the zoomed part framed."""

    def draw(axes: Axes) -> Legend:
        legend: Legend = {}
        for pipe in range(PIPES):
            legend |= _draw_shares(axes, activity, core, pipe, whole, 0.84)
        axes.set_yticks(range(PIPES), PIPE_NAMES)
        axes.tick_params(axis="y", length=0, labelsize=8)
        axes.set_ylim(PIPES - 0.4, -0.6)
        axes.axvspan(*zoom.limits_us, facecolor="none", edgecolor=style.RED, linewidth=1.4, zorder=3)
        shown = Patch(facecolor="none", edgecolor=style.RED, linewidth=1.4)
        return legend | {"shown below": shown} | mark_end(axes, activity, whole)

    return Panel(0.8, draw)


def lanes_panel(activity: Activity, core: int, window: Window) -> Panel:
    lanes = activity.cores[core]
    shown = [window.overlaps(lane.start, lane.end) for lane in lanes]
    crowded = [
        int(np.count_nonzero(rows & lane.is_work)) > _MAX_BARS
        for rows, lane in zip(shown, lanes, strict=True)
    ]
    if sum(np.count_nonzero(rows) for rows in shown) > 20 * _MAX_BARS or any(crowded[2:]):
        crowded = [bool(lane.start.size) for lane in lanes]
        tiles, stays = [np.full(lane.start.size, NO_TILE) for lane in lanes], list[Residence]()
    else:
        tiles, stays = follow_tiles(activity, core, window)
    used = sorted({stay.buffer for stay in stays}, key=lambda buffer: (-buffer.bytes, buffer.address))
    buffers = sorted(used[:_MAX_BUFFERS], key=lambda buffer: (buffer.address, str(buffer)))
    places = [PIPES + row * _BUFFER_PITCH for row in range(len(buffers))]
    bottom = places[-1] + _BUFFER_PITCH if buffers else PIPES - 0.4

    def draw(axes: Axes) -> Legend:
        legend: Legend = {}
        for pipe in range(PIPES):
            if crowded[pipe]:
                legend |= _draw_shares(axes, activity, core, pipe, window, _BAR_HEIGHT)
            else:
                legend |= _draw_lane(axes, activity, core, pipe, window, tiles[pipe])
        if not all(busy or not lane.start.size for busy, lane in zip(crowded, lanes, strict=True)):
            legend |= _draw_arrows(axes, activity, core, window) | _draw_path(axes, activity, core, window)
        for buffer, place in zip(buffers, places, strict=True):
            _draw_buffer(axes, window, [stay for stay in stays if stay.buffer == buffer], place)
        _draw_launch(axes, activity, core, window)
        if buffers:
            axes.axhline(PIPES - 0.38, color=style.MUTED, linewidth=0.5)
        if len(used) > len(buffers):
            note = f"and {len(used) - len(buffers)} smaller UB buffers"
            axes.text(
                1, 0, note, transform=axes.transAxes, ha="right", va="bottom", size=7, color=style.MUTED
            )
        axes.set_yticks([*range(PIPES), *places], [*PIPE_LABELS, *map(_buffer_label, buffers)])
        axes.tick_params(axis="y", length=0)
        for label in axes.get_yticklabels()[PIPES:]:
            label.set(size=7.5, color=style.MUTED)
        axes.set_ylim(bottom, -0.55)
        return legend | mark_end(axes, activity, window)

    return Panel((bottom + 0.55) * _LANE_INCHES, draw)


def _draw_launch(axes: Axes, activity: Activity, core: int, window: Window) -> None:
    start = activity.timing.cores[core].start_ps
    draw_bars(
        axes, window, [Bar(0, start, start, "#F1F1F1", ["launch"])], (PIPES - 1) / 2, PIPES - 1 + _BAR_HEIGHT
    )


def _buffer_label(buffer: Buffer) -> str:
    return f"UB {style.literal(buffer, 18)}, {size(buffer.bytes)}"


def _colour(tile: int) -> str:
    return _OTHER if tile == NO_TILE else TILE_COLOURS[tile % len(TILE_COLOURS)]


def _work_labels(operation: Operation, tile: int) -> list[str]:
    name, instruction, _ = operation
    if tile != NO_TILE:
        return [f"{'tile' if isinstance(instruction, Copy) else name} {tile}", str(tile)]
    if isinstance(instruction, ScalarAccess) and not isinstance(instruction.region, PhasedSpan):
        count = instruction.region.at(()).bytes // instruction.dtype.itemsize
        if count > 1:
            return [f"{name}, {count:,} elements of {instruction.region.buffer.space}", name]
    return [name]


def _draw_lane(axes: Axes, activity: Activity, core: int, pipe: int, window: Window, tiles: Array) -> Legend:
    lane, timing = activity.cores[core][pipe], activity.timing.cores[core]
    work: list[Bar] = []
    previous = NO_TILE
    for row in np.flatnonzero(lane.is_work & window.overlaps(lane.start, lane.end)):
        start, end, tile = int(lane.start[row]), int(lane.end[row]), int(tiles[row])
        labels = _work_labels(activity.operations[lane.operation[row]], tile)
        bar = Bar(start, end - int(lane.memory[row]), end, _colour(tile), labels)
        if work and tile == previous and start < work[-1].end_ps:  # the copies of one tile make one bar
            last = work.pop()
            bar = last._replace(solid_ps=max(last.solid_ps, bar.solid_ps), end_ps=max(last.end_ps, end))
        work.append(bar)
        previous = tile
    if not pipe:
        starts, ends = gaps(lane.start, lane.end, timing.start_ps, timing.end_ps)
        rows = window.overlaps(starts, ends)
        pairs = zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
        work = sorted(work + [Bar(start, end, end, _OTHER, ["dispatch"]) for start, end in pairs])

    stalls: list[Bar] = []
    starts = lane.stall_start
    for row in np.flatnonzero(~lane.is_work & (lane.end > starts) & window.overlaps(starts, lane.end)):
        cause, start, end = (
            activity.operations[lane.operation[row]].name,
            int(starts[row]),
            int(lane.end[row]),
        )
        if stalls and start - stalls[-1].end_ps < window.length_ps / 1000 and stalls[-1].labels[0] == cause:
            start = stalls.pop().start_ps
        stalls.append(Bar(start, end, end, _STALL, [cause, cause.removeprefix("wait ")]))
    draw_bars(axes, window, stalls, pipe, 0.3)
    draw_bars(axes, window, work, pipe, _BAR_HEIGHT)

    colours = {bar.colour for bar in work}
    legend: Legend = {}
    if colours - {_OTHER}:
        legend["tiles, in turn"] = tuple(Patch(facecolor=colour) for colour in TILE_COLOURS)
    if _OTHER in colours:
        legend["other work"] = Patch(facecolor=_OTHER)
    if waiting := {bar.colour for bar in work if bar.end_ps - bar.solid_ps > window.length_ps / 1000}:
        legend["pale: waiting for memory"] = Patch(facecolor=tint(min(waiting)))
    return legend | (
        {"stall": Line2D([], [], color=_STALL, linewidth=5, solid_capstyle="butt")} if stalls else {}
    )


def _draw_shares(
    axes: Axes, activity: Activity, core: int, pipe: int, window: Window, height: float
) -> Legend:
    edges, floor = (
        window.edges(share_bins(activity, core, window), activity.timing.cores[core].end_ps),
        pipe + height / 2,
    )
    busy = busy_shares(activity, core, pipe, edges)
    stairs = partial(axes.stairs, edges=edges / PS_PER_US, baseline=floor, fill=True, linewidth=0)
    axes.axhspan(floor - height, floor, color="#F4F4F4", linewidth=0, zorder=0)
    stairs(floor - height * busy, color=tint(_OTHER))
    stairs(floor - height * (busy - memory_shares(activity, core, pipe, edges)), color=_OTHER)
    return {
        "height: busy share": Patch(facecolor=_OTHER),
        "pale: waiting for memory": Patch(facecolor=tint(_OTHER)),
    }


def _draw_arrows(axes: Axes, activity: Activity, core: int, window: Window) -> Legend:
    """From the set to the end of each wait that is long enough to see. A run of waits gets one arrow."""
    arrows = []
    for pipe, lane in enumerate(activity.cores[core]):
        goes_on = np.append((lane.start[1:] == lane.end[:-1]) & (lane.source[1:] == lane.source[:-1]), False)
        lasts = np.flatnonzero(~goes_on[: lane.start.size])
        firsts = np.append(0, lasts + 1)[:-1]
        rows = lasts[lane.end[lasts] - lane.start[firsts] > window.length_ps / 80]
        here = (lane.source[rows] // PIPES == core) & (lane.source[rows] % PIPES != pipe)
        for row in rows[here & window.overlaps(lane.handover[rows], lane.end[rows])]:
            if not activity.operations[lane.operation[row]].name.endswith("queue full"):
                arrows.append((lane.handover[row], lane.source[row] % PIPES, lane.end[row], pipe))
    if not arrows:
        return {}
    sent, source, released, waiter = np.array(arrows, dtype=float).T
    down = np.sign(waiter - source)
    tail, head = source + 0.26 * down, waiter - 0.15 * down
    axes.quiver(
        *(sent / PS_PER_US, tail, (released - sent) / PS_PER_US, head - tail),
        angles="xy",
        scale_units="xy",
        scale=1,
        units="inches",
        width=0.008,
        headwidth=7,
        headlength=9,
        headaxislength=8,
        color=style.INK,
        zorder=2.5,
    )
    marker = Line2D(
        [], [], color=style.INK, marker=r"$\downarrow$", markersize=9, markeredgewidth=0, linestyle=""
    )
    return {"flag": marker}


def _draw_path(axes: Axes, activity: Activity, core: int, window: Window) -> Legend:
    steps = []
    for step in walk_back(activity):
        if step.end_ps <= window.start_ps:
            break
        if (
            step.core == core
            and step.pipe is not None
            and step.start_ps < window.end_ps
            and step.name != "signal"
        ):
            steps.append(
                (step.pipe + _BAR_HEIGHT / 2 + 0.07, step.start_ps / PS_PER_US, step.end_ps / PS_PER_US)
            )
    if not steps:
        return {}
    axes.hlines(*np.array(steps).T, color=style.RED, linewidth=2.2, capstyle="butt")
    return {"critical path": Line2D([], [], color=style.RED, linewidth=2.2)}


def _draw_buffer(axes: Axes, window: Window, stays: list[Residence], place: float) -> None:
    bars = [
        Bar(start, end, end, _colour(tile), [f"tile {tile}", str(tile)] if tile != NO_TILE else [])
        for _, tile, start, end in stays
    ]
    draw_bars(axes, window, sorted(bars), place, _BUFFER_PITCH - 0.14)
