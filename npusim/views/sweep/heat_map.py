"""A panel of times as a heat map. Bright is fast, a star marks the fastest, and a grey cell cannot run."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from npusim.formats.sweep_table import INTERVAL
from npusim.views import style
from npusim.views.panels import Legend
from npusim.views.sweep.layout import is_size

_MOST_TICKS = 8


def draw_heat_map(axes: Axes, panel: pd.DataFrame, x: str, y: str) -> Legend:
    """Each panel has a scale of its own, as the differences within it matter most."""
    times = panel.groupby([y, x])["duration_us"].min().unstack()
    cells = times.to_numpy(dtype=float, na_value=np.nan)
    low, high = max(float(np.nanmin(cells)), 1e-3), float(np.nanmax(cells))
    image = axes.imshow(
        np.maximum(cells, low),
        cmap=colormaps["viridis_r"].with_extremes(bad=style.FAINT),
        norm=LogNorm(low, max(high, 1.01 * low)),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    bar = axes.figure.colorbar(image, ax=axes, pad=0.02, format="{x:,.4g}")
    bar.set_ticks(
        [float(f"{time:.3g}") for time in np.geomspace(low * 1.005, max(high, 1.01 * low) / 1.005, 5)]
    )
    bar.minorticks_off()
    bar.ax.tick_params(labelsize=8)
    bar.set_label("Simulated time (µs)", size=9)
    for axis, values in ((axes.xaxis, times.columns), (axes.yaxis, times.index)):
        places = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axis.set_ticks(places, [style.literal(values[place], 14) for place in places])
    style.tidy(axes)

    # The smallest input is always the fastest, so where one axis is a size, each size has a star.
    within = None if is_size(x) == is_size(y) else int(is_size(y))
    known = np.where(np.isnan(cells), np.inf, cells)
    is_least = (known == known.min(axis=within, keepdims=True)) & (known < np.inf)
    rows, columns = np.nonzero(is_least & (is_least.cumsum(axis=within).reshape(cells.shape) == 1))
    axes.plot(
        columns, rows, color=style.RED, marker="*", markersize=10 if len(rows) < 30 else 4, linestyle=""
    )
    best = panel.iloc[int(panel["duration_us"].argmin())]
    note = f"fastest {best['duration_us']:,.2f} µs"
    if all(pd.notna(best.get(name)) for name in INTERVAL):
        note += ", 90% interval {:,.1f} to {:,.1f}".format(*best[list(INTERVAL)])
    axes.annotate(note, (0, 1), (0, 3), "axes fraction", "offset points", size=8, color=style.MUTED)
    legend: Legend = {"fastest": Line2D([], [], color=style.RED, marker="*", markersize=10, linestyle="")}
    return legend | (
        {"cannot run, or not swept": Patch(facecolor=style.FAINT)} if np.isnan(cells).any() else {}
    )
