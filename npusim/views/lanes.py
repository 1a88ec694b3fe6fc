"""One core: a lane for each pipe, and below them one for each local buffer.

A colour and a number mark each tile, so two colours at one time mean that buffers overlap their work. The
pale end of a bar is time lost to memory. A thin grey bar is a stall, and the arrow at its end comes from the
pipe that released it. The line under the bars is the critical path. A lane with too many bars to tell apart
shows its busy share as a height instead.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from npusim.analysis.activity import Activity, Operation
from npusim.analysis.intervals import gaps
from npusim.analysis.stretching import is_stretched
from npusim.analysis.tiles import NO_TILE, Residence, follow_tiles
from npusim.dtypes import Array
from npusim.program.instructions import Copy, Cube, ScalarAccess
from npusim.program.memory import Buffer, PhasedSpan
from npusim.views import style
from npusim.views.bars import Bar, draw_bars
from npusim.views.overlays import draw_arrows, draw_path
from npusim.views.overview import draw_shares
from npusim.views.panels import BAR_HEIGHT, WORK_COLOUR, Legend, Panel, Window, lane_rows, mark_times, tint
from npusim.views.text import size

TILE_COLOURS = style.PALETTE[:4]
_PIPE_LABELS = {
    "mte2": "mte2\n(copy in)",
    "mte3": "mte3\n(copy out)",
    "mte1": "mte1\n(L1 to L0)",
    "mac": "mac\n(mmad)",
    "fix": "fix\n(from L0C)",
}
_SPACES = {space: place for place, space in enumerate(("L1", "L0A", "L0A_MX", "L0B", "L0B_MX", "L0C"), 1)}
_STALL = "#DCDCDC"
_LANE_INCHES, _BUFFER_PITCH = 0.5, 0.46
_MAX_BARS, _MAX_BUFFERS = 300, 16


def lanes_panel(activity: Activity, core: int, window: Window) -> Panel:
    lanes, own = activity.cores[core], lane_rows(activity, core)
    pipes = len(own)
    shown = [window.overlaps(lane.start, lane.end) for lane in lanes]
    crowded = [
        int(np.count_nonzero(rows & lane.is_work)) > _MAX_BARS
        for rows, lane in zip(shown, lanes, strict=True)
    ]
    too_many = sum(np.count_nonzero(rows) for rows in shown) > 20 * _MAX_BARS or any(crowded[2:])
    if too_many or is_stretched(activity.timing, *window):
        crowded = [bool(lane.start.size) for lane in lanes]
        tiles, stays = [np.full(lane.start.size, NO_TILE) for lane in lanes], list[Residence]()
    else:
        tiles, stays = follow_tiles(activity, core, window)
    used = sorted({stay.buffer for stay in stays}, key=lambda buffer: (-buffer.bytes, buffer.address))
    buffers = sorted(used[:_MAX_BUFFERS], key=lambda b: (_SPACES.get(b.space, 0), b.space, b.address, str(b)))
    places = [pipes + row * _BUFFER_PITCH for row in range(len(buffers))]
    bottom = places[-1] + _BUFFER_PITCH if buffers else pipes - 0.4

    def draw(axes: Axes) -> Legend:
        legend: Legend = {}
        for pipe in own:
            if crowded[pipe]:
                legend |= draw_shares(axes, activity, core, pipe, window, BAR_HEIGHT)
            else:
                legend |= _draw_lane(axes, activity, core, pipe, window, tiles[pipe])
        if not all(busy or not lane.start.size for busy, lane in zip(crowded, lanes, strict=True)):
            legend |= draw_arrows(axes, activity, core, window) | draw_path(axes, activity, core, window)
        for buffer, place in zip(buffers, places, strict=True):
            _draw_buffer(axes, window, [stay for stay in stays if stay.buffer == buffer], place)
        _draw_launch(axes, activity, core, window)
        if buffers:
            axes.axhline(pipes - 0.38, color=style.MUTED, linewidth=0.5)
        if len(used) > len(buffers):
            note = f"and {len(used) - len(buffers)} smaller buffers"
            axes.text(
                1, 0, note, transform=axes.transAxes, ha="right", va="bottom", size=7, color=style.MUTED
            )
        labels = [_PIPE_LABELS.get(activity.pipes[pipe], activity.pipes[pipe]) for pipe in own]
        axes.set_yticks([*range(pipes), *places], [*labels, *map(_buffer_label, buffers)])
        axes.tick_params(axis="y", length=0)
        for label in axes.get_yticklabels()[pipes:]:
            label.set(size=7.5, color=style.MUTED)
        axes.set_ylim(bottom, -0.55)
        return legend | mark_times(axes, activity, window)

    return Panel((bottom + 0.55) * _LANE_INCHES, draw)


def _draw_launch(axes: Axes, activity: Activity, core: int, window: Window) -> None:
    start, pipes = activity.timing.cores[core].start_ps, len(lane_rows(activity, core))
    draw_bars(
        axes, window, [Bar(0, start, start, "#F1F1F1", ["launch"])], (pipes - 1) / 2, pipes - 1 + BAR_HEIGHT
    )


def _buffer_label(buffer: Buffer) -> str:
    name = "" if buffer.name == buffer.space else f" {style.literal(buffer, 18)}"
    return f"{buffer.space}{name}, {size(buffer.bytes)}"


def _colour(tile: int) -> str:
    return WORK_COLOUR if tile == NO_TILE else TILE_COLOURS[tile % len(TILE_COLOURS)]


def _work_labels(operation: Operation, tile: int) -> list[str]:
    name, instruction, _ = operation
    if tile != NO_TILE:
        name = name.removeprefix("asc_copy_") if isinstance(instruction, Cube) else name
        return [str(tile)] if isinstance(instruction, Copy) else [f"{name} {tile}", str(tile)]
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
        work = sorted(work + [Bar(start, end, end, WORK_COLOUR, ["dispatch"]) for start, end in pairs])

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
    if len(stalls) > 3:  # a mix of long and short labels would suggest different causes
        stalls = [bar._replace(labels=bar.labels[1:]) for bar in stalls]
    place = lane_rows(activity, core)[pipe]
    draw_bars(axes, window, stalls, place, 0.3)
    draw_bars(axes, window, work, place, BAR_HEIGHT)

    colours = {bar.colour for bar in work}
    legend: Legend = {}
    if colours - {WORK_COLOUR}:
        legend["tiles, in turn"] = tuple(Patch(facecolor=colour) for colour in TILE_COLOURS)
    if WORK_COLOUR in colours:
        legend["other work"] = Patch(facecolor=WORK_COLOUR)
    if waiting := {bar.colour for bar in work if bar.end_ps - bar.solid_ps > window.length_ps / 1000}:
        legend["pale: waiting for memory"] = Patch(facecolor=tint(min(waiting)))
    return legend | (
        {"stall": Line2D([], [], color=_STALL, linewidth=5, solid_capstyle="butt")} if stalls else {}
    )


def _draw_buffer(axes: Axes, window: Window, stays: list[Residence], place: float) -> None:
    bars = [
        Bar(start, end, end, _colour(tile), [f"tile {tile}", str(tile)] if tile != NO_TILE else [])
        for _, tile, start, end in stays
    ]
    draw_bars(axes, window, sorted(bars), place, _BUFFER_PITCH - 0.14)
