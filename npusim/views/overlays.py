"""What depends on what, drawn over the lanes of a core: flags as arrows, and the critical path as a line."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from npusim.analysis.activity import Activity
from npusim.analysis.critical_path import walk_back
from npusim.timing.costs import PS_PER_US
from npusim.views import style
from npusim.views.panels import BAR_HEIGHT, Legend, Window, lane_rows


def draw_arrows(axes: Axes, activity: Activity, core: int, window: Window) -> Legend:
    """From the set to the end of each wait that is long enough to see. A run of waits gets one arrow."""
    arrows, pipes, place = [], len(activity.pipes), lane_rows(activity, core)
    for pipe, lane in enumerate(activity.cores[core]):
        goes_on = np.append((lane.start[1:] == lane.end[:-1]) & (lane.source[1:] == lane.source[:-1]), False)
        lasts = np.flatnonzero(~goes_on[: lane.start.size])
        firsts = np.append(0, lasts + 1)[:-1]
        rows = lasts[lane.end[lasts] - lane.start[firsts] > window.length_ps / 80]
        here = (lane.source[rows] // pipes == core) & (lane.source[rows] % pipes != pipe)
        for row in rows[here & window.overlaps(lane.handover[rows], lane.end[rows])]:
            if not activity.operations[lane.operation[row]].name.endswith("queue full"):
                arrows.append(
                    (lane.handover[row], place[lane.source[row] % pipes], lane.end[row], place[pipe])
                )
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


def draw_path(axes: Axes, activity: Activity, core: int, window: Window) -> Legend:
    steps, place = [], lane_rows(activity, core)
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
                (place[step.pipe] + BAR_HEIGHT / 2 + 0.07, step.start_ps / PS_PER_US, step.end_ps / PS_PER_US)
            )
    if not steps:
        return {}
    axes.hlines(*np.array(steps).T, color=style.RED, linewidth=2.2, capstyle="butt")
    return {"critical path": Line2D([], [], color=style.RED, linewidth=2.2)}
