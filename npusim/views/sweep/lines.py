"""A panel of times as lines.

The lowest line is the winner, and the band about it is the interval meant to hold a measured time. A ring
marks the vendor's choice, in red where another kernel is faster. A cross marks a point that cannot run.
"""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from npusim.formats.sweep_table import INTERVAL
from npusim.views import style
from npusim.views.panels import Legend

_COLOURS = tuple(colour for colour in style.PALETTE if colour != style.RED)
_MOST_RINGS = 60  # in a panel; more would hide the lines
_MOST_TICKS = 9
_LOG_SPAN = 25


def draw_lines(axes: Axes, panel: pd.DataFrame, x: str, names: list[str], *, rings: bool) -> Legend:
    """A line for each value in the column `line`. `names` are those of all panels, which share colours."""
    is_number = pd.api.types.is_numeric_dtype(panel[x]) and not pd.api.types.is_bool_dtype(panel[x])
    places, labels = pd.factorize(panel[x].astype(str))
    panel = panel.assign(x=panel[x].astype(float) if is_number else places).sort_values("x", kind="stable")
    timed = panel[panel["duration_us"].notna()]
    legend: Legend = {}
    for number, name in enumerate(names):
        rows, colour = timed[timed["line"] == name], _COLOURS[number % len(_COLOURS)]
        joined = is_number and rows["x"].is_unique
        marker = "" if joined and len(rows) > _MOST_RINGS else "." if is_number else "o"
        if not rows.empty:
            axes.plot(
                rows["x"], rows["duration_us"], color=colour, marker=marker, linestyle="-" if joined else ""
            )
        legend[style.literal(name, 44)] = Line2D([], [], color=colour, marker=".")
    legend |= _draw_interval(axes, timed, as_band=is_number)
    if rings:
        legend |= _draw_rings(axes, timed)
    if failed := sorted(set(panel["x"][panel["duration_us"].isna()])):
        cross: dict[str, Any] = {"color": style.MUTED, "marker": "x", "markersize": 4, "linestyle": ""}
        axes.plot(failed, [0.025] * len(failed), transform=axes.get_xaxis_transform(), **cross)
        legend["cannot run"] = Line2D([], [], **cross)
    if is_number:
        _scale_x(axes, panel["x"].drop_duplicates())
    else:
        axes.set_xticks(range(len(labels)), [style.literal(label, 22) for label in labels])
        axes.set_xlim(-0.5, len(labels) - 0.5)
    _scale_y(axes, timed["duration_us"])
    style.tidy(axes, grid="both")
    return legend


def _draw_interval(axes: Axes, timed: pd.DataFrame, *, as_band: bool) -> Legend:
    """Only about the fastest time, as a band for each line would hide them all."""
    if not all(name in timed and timed[name].notna().any() for name in INTERVAL):
        return {}
    best = timed.loc[timed.groupby("x")["duration_us"].idxmin()]
    low, high = (best[name] for name in INTERVAL)
    if as_band and len(best) > 1:
        axes.fill_between(best["x"], low, high, color=style.FAINT, linewidth=0, zorder=0)
    else:
        axes.vlines(best["x"], low, high, color=style.FAINT, linewidth=10, zorder=0)
    return {"90% interval of the fastest": Patch(facecolor=style.FAINT)}


def _draw_rings(axes: Axes, timed: pd.DataFrame) -> Legend:
    chosen = timed[timed["vendor_choice"].astype(bool)]
    chosen = chosen.iloc[:: -(-len(chosen) // _MOST_RINGS) or 1]
    edges = [style.INK if won else style.RED for won in chosen["winner"]]
    axes.scatter(chosen["x"], chosen["duration_us"], s=42, facecolors="none", edgecolors=edges, zorder=3)
    ring: dict[str, Any] = {"linestyle": "", "marker": "o", "markerfacecolor": "none"}
    return {
        "vendor's choice, fastest": Line2D([], [], color=style.INK, **ring),
        "vendor's choice, beaten": Line2D([], [], color=style.RED, **ring),
    }


def _scale_x(axes: Axes, values: "pd.Series[float]") -> None:
    evenly_spaced = values.diff().round(9).nunique() <= 1
    if not evenly_spaced and 0 < values.min() * _LOG_SPAN < values.max():
        axes.set_xscale("log")
    if values.min() >= 0 and values.max() < 100_000:
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if axes.get_xscale() == "log":
        if len(values) <= _MOST_TICKS and (values / values.shift()).min() >= 1.5:
            axes.set_xticks(values)
            axes.set_xticks([], minor=True)
    elif (values % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))


def _scale_y(axes: Axes, times: "pd.Series[float]") -> None:
    if 0 < times.min() * _LOG_SPAN < times.max():
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter("{x:,.10g}")
    else:
        axes.set_ylim(bottom=0)
