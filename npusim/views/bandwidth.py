"""L2 and HBM bandwidth over time: reads with writes stacked on them, under the platform's read peak.

A level near the peak means that memory is the limit. Writes cost more than reads, so a mix saturates lower;
the line of the busy share, on the right axis, shows when.
"""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from npusim.analysis.activity import Activity
from npusim.analysis.bandwidth import rates, scalar_piece_ps
from npusim.timing.costs import PS_PER_US
from npusim.views import style
from npusim.views.panels import Legend, Panel, Window, mark_times

_HEADROOM = 1.14


def bandwidth_panels(activity: Activity, window: Window) -> list[Panel]:
    hardware = activity.hardware
    peaks = {"l2": hardware.l2.read_bandwidth_gb_s} if hardware.l2.bytes else {}
    peaks["hbm"] = hardware.hbm.bandwidth_gb_s
    return [Panel(1.7, partial(_draw, activity, resource, peak, window)) for resource, peak in peaks.items()]


def _bins(activity: Activity, window: Window) -> int:
    """Memory serves a whole copy at once: a bin must span a few of them."""
    shown = [
        np.count_nonzero(window.overlaps(served.start, served.end)) for served in activity.served.values()
    ]
    return int(np.clip(max(shown) // 48, 60, 200))


def _draw(activity: Activity, resource: str, peak_gb_s: float, window: Window, axes: Axes) -> Legend:
    edges = window.edges(_bins(activity, window), activity.timing.duration_ps)
    spread_ps = scalar_piece_ps(activity)
    read, written, busy_share = rates(activity, resource, edges, spread_ps)
    note = f"means over {(edges[1] - edges[0] + spread_ps) / PS_PER_US:,.3g} µs"
    axes.annotate(
        note, (0, 1), (4, -1), "axes fraction", "offset points", va="top", size=7.5, color=style.MUTED
    )
    axes.stairs(read + written, edges / PS_PER_US, fill=True, color=style.ORANGE, linewidth=0)
    axes.stairs(read, edges / PS_PER_US, fill=True, color=style.BLUE, linewidth=0)
    axes.axhline(peak_gb_s, color=style.MUTED, linewidth=1, linestyle=":")
    axes.set(
        ylabel=f"{resource.upper()} (GB/s)", ylim=(0, _HEADROOM * max(peak_gb_s, (read + written).max()))
    )
    axes.yaxis.set_major_formatter("{x:,g}")

    busy = style.tidy(axes.twinx())
    busy.stairs(
        100 * busy_share,
        edges / PS_PER_US,
        color=style.INK,
        linewidth=0.9,
        baseline=None,
    )
    busy.set(ylabel="busy (%)", ylim=(0, _HEADROOM * 100), yticks=[0, 50, 100])
    busy.spines["right"].set(visible=True, color=style.MUTED)
    return {
        "read": Patch(facecolor=style.BLUE),
        "written": Patch(facecolor=style.ORANGE),
        "read peak": Line2D([], [], color=style.MUTED, linewidth=1, linestyle=":"),
        "busy share (right axis)": Line2D([], [], color=style.INK, linewidth=0.9),
    } | mark_times(axes, activity, window)
