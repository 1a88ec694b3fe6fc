"""The parts of a picture whose x axis is the time since the launch, in microseconds."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from npusim.analysis.activity import Activity
from npusim.analysis.stretching import is_stretched
from npusim.dtypes import Array
from npusim.timing.costs import PS_PER_US
from npusim.views import style

FIGURE_INCHES = 11.0
BAR_HEIGHT = 0.66
WORK_COLOUR = "#463E7A"
"""For work that belongs to no one tile."""
_HATCH: dict[str, Any] = {
    "facecolor": "none",
    "edgecolor": "#B8B8B8",
    "hatch": "//",
    "linewidth": 0,
    "alpha": 0.45,
}
Legend: TypeAlias = dict[str, Artist | tuple[Artist, ...]]


class Window(NamedTuple):
    start_ps: float
    end_ps: float

    @property
    def length_ps(self) -> float:
        return self.end_ps - self.start_ps

    @property
    def limits_us(self) -> tuple[float, float]:
        return self.start_ps / PS_PER_US, self.end_ps / PS_PER_US

    def edges(self, bins: int, until_ps: float = np.inf) -> Array:
        """Equal bins, which stop at `until_ps` if that lies in the window."""
        end_ps = until_ps if self.start_ps < until_ps < self.end_ps else self.end_ps
        return np.linspace(self.start_ps, end_ps, bins + 1)

    def overlaps(self, start: Array, end: Array) -> Array:
        return (end > self.start_ps) & (start < self.end_ps)


class Panel(NamedTuple):
    """`draw` fills an axes, and returns the entries that it needs in the legend."""

    inches: float
    draw: Callable[[Axes], Legend]


def share_bins(activity: Activity, core: int, window: Window, fine_up_to: int) -> int:
    """Bins for busy shares: far finer than an operation or far coarser, so as not to beat against them."""
    lanes = activity.cores[core]
    most = max(int(np.count_nonzero(lane.is_work & window.overlaps(lane.start, lane.end))) for lane in lanes)
    return (
        1200
        if most <= fine_up_to and not is_stretched(activity.timing, *window)
        else min(max(most // 12, 24), 240)
    )


def tint(colour: str, strength: float = 0.35) -> tuple[float, float, float]:
    """A colour mixed with white. Unlike transparency, it looks the same where shapes overlap."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return red, green, blue


def lane_rows(activity: Activity, core: int) -> dict[int, int]:
    """The row of each pipe that a core has, from the top. A cube core's MTE3 needs one only if it is used."""
    kind, lanes = activity.kinds[core], activity.cores[core]
    own = {row.label for row in kind.pipes} - ({"mte3"} if kind.name == "cube" else set())
    shown = [pipe for pipe, name in enumerate(activity.pipes) if name in own or lanes[pipe].start.size]
    return {pipe: row for row, pipe in enumerate(shown)}


def mark_times(axes: Axes, activity: Activity, window: Window) -> Legend:
    """Hatching where time was skipped, and a dashed line where the launch ends."""
    legend: Legend = {}
    for _, start, end, _ in activity.timing.skips:
        if start < window.end_ps and window.start_ps < end:
            axes.axvspan(start / PS_PER_US, end / PS_PER_US, zorder=2.5, **_HATCH)
            legend["skipped: steady"] = Patch(**_HATCH)
    if window.start_ps < activity.timing.duration_ps < window.end_ps:
        axes.axvline(activity.timing.duration_ps / PS_PER_US, color=style.INK, linewidth=0.9, linestyle="--")
        legend["launch ends"] = Line2D([], [], color=style.INK, linewidth=0.9, linestyle="--")
    return legend
