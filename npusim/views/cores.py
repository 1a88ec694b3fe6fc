"""All cores at a glance: for each pipe a row for each core, dark where the pipe is busy.

Cores that do the same work look alike. A ragged right edge is load imbalance.
"""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from npusim.analysis.activity import Activity, last_core
from npusim.analysis.intervals import busy_shares
from npusim.timing.costs import PS_PER_US
from npusim.views import style
from npusim.views.panels import Legend, Panel, Window, mark_times, share_bins, tint


def core_panels(activity: Activity, window: Window) -> list[Panel]:
    """A panel for each pipe that does more than fetch the tiling."""
    fetches = [operation.name == "fetch_tiling" for operation in activity.operations]
    pipes = [
        pipe
        for pipe in range(len(activity.pipes))
        if not pipe
        or any(
            (lanes[pipe].is_work & ~np.take(fetches, lanes[pipe].operation)).any() for lanes in activity.cores
        )
    ]
    inches = min(max(0.035 * len(activity.cores) * (1.6 if len(pipes) < 3 else 1), 0.6), 2.6)
    return [Panel(inches, partial(_draw, activity, pipe, window)) for pipe in pipes]


def _draw(activity: Activity, pipe: int, window: Window, axes: Axes) -> Legend:
    cores = np.arange(len(activity.cores))
    edges = window.edges(
        share_bins(activity, last_core(activity.timing), window, fine_up_to=200), activity.timing.duration_ps
    )
    axes.imshow(
        [busy_shares(activity, int(core), pipe, edges) for core in cores],
        cmap=LinearSegmentedColormap.from_list("busy", ["white", style.BLUE]),
        extent=(edges[0] / PS_PER_US, edges[-1] / PS_PER_US, cores.size - 0.5, -0.5),
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
    )
    ends = [core.end_ps / PS_PER_US for core in activity.timing.cores]
    axes.vlines(ends, cores - 0.5, cores + 0.5, color=style.RED, linewidth=1.6)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1, steps=[1, 2, 4, 8, 10]))
    axes.set(ylabel=f"{activity.pipes[pipe]}\nof core", ylim=(cores.size - 0.5, -0.5))
    axes.grid(False)
    legend: Legend = {
        "busy 0 to 100% of the time": tuple(
            Patch(facecolor=tint(style.BLUE, share)) for share in (0.08, 0.4, 0.7, 1)
        ),
        "core ends": Line2D(
            [], [], color=style.RED, marker="|", markersize=9, markeredgewidth=1.6, linestyle=""
        ),
    }
    return legend | mark_times(axes, activity, window)
