"""A sweep as a picture: a panel for each platform and dtype, with a line for each kernel.

The lowest line is the winner. A ring marks the vendor's choice, in red where another kernel is faster.
"""

from math import prod
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from npusim.errors import InputError, unknown
from npusim.formats.sweep_table import ATTRIBUTE
from npusim.launch.shapes import parse_shapes
from npusim.views import style

MOST_PANELS = 60
_NEEDED = ("operator", "platform", "dtype", "shape", "l2", "kernel", "duration_us", "vendor_choice", "winner")
_COLOURS = tuple(colour for colour in style.PALETTE if colour != style.RED)
_MOST_RINGS = 60  # in a panel; more would hide the lines
_LOG_SPAN = 25


def draw_sweep(table: pd.DataFrame, path: style.PathLikeOrNone, x: str | None) -> Figure:
    if path is not None:
        style.require_picture_path(path)
    for name in (*_NEEDED, "confidence"):
        if name not in getattr(table, "columns", ()):
            raise InputError(f"this is not the table of a sweep: it has no column {name}")
    timed = table[table["duration_us"].notna()].reset_index(drop=True)
    if timed.empty:
        raise InputError("the sweep has no simulated point to draw")
    timed["x"], label = _horizontal(timed, x)
    panels = list(timed.groupby(["platform", "dtype"], sort=False))
    if len(panels) > MOST_PANELS:
        raise InputError(
            f"{len(panels)} pairs of platform and dtype are over the limit of {MOST_PANELS} panels; "
            "load the table with npusim.load_sweep and draw some of its rows"
        )

    kernels = {name: _COLOURS[i % len(_COLOURS)] for i, name in enumerate(timed["kernel"].unique())}
    dtypes = timed["dtype"].nunique()
    columns = dtypes if 1 < dtypes <= 4 else min(len(panels), 3 if len(panels) <= 9 else 4)
    rows = -(-len(panels) // columns)
    figure = style.new_figure(max(4.2 * columns, 7), 3 * rows + 1)
    for place, (_, panel) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place)
        _draw_panel(axes, panel, kernels)
        axes.set(xlabel=style.literal(label, 60), ylabel="Simulated time (µs)")
        style.tidy(axes, grid="both")

    handles = [Line2D([], [], color=c, marker=".", label=style.literal(k, 30)) for k, c in kernels.items()]
    if len(kernels) > 1:
        ring: dict[str, Any] = {"linestyle": "", "marker": "o", "markerfacecolor": "none"}
        handles.append(Line2D([], [], color=style.INK, label="vendor's choice, fastest", **ring))
        handles.append(Line2D([], [], color=style.RED, label="vendor's choice, beaten", **ring))
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    title = f"{', '.join(timed['operator'].unique())}, {' and '.join(timed['l2'].unique())} L2"
    figure.suptitle(style.literal(title), fontsize=11, color=style.INK)
    return style.save(figure, path)


def _horizontal(timed: pd.DataFrame, x: str | None) -> tuple["pd.Series[float]", str]:
    """The named column, the one extent or attribute that varies, or else the number of elements."""
    numeric = [str(name) for name in timed.select_dtypes("number").columns]
    shape = timed["shape"].fillna(";")  # a lone scalar's shape is empty
    shapes = {text: parse_shapes(text) for text in shape.unique()}
    if x is None and len(shapes) == 1:
        x = next((n for n in numeric if n.startswith(ATTRIBUTE) and timed[n].nunique() > 1), None)
    if x is not None:
        if x not in numeric:
            raise unknown("numeric column", x, numeric)
        return timed[x].astype(float), x.removeprefix(ATTRIBUTE)
    if len({tuple(map(len, inputs)) for inputs in shapes.values()}) == 1:
        first = next(iter(shapes.values()))
        places = [(i, axis) for i, extents in enumerate(first) for axis in range(len(extents))]
        varying = [(i, axis) for i, axis in places if len({each[i][axis] for each in shapes.values()}) > 1]
        if len(varying) == 1:
            ((tensor, axis),) = varying
            pattern = [list(map(str, extents)) for extents in first]
            pattern[tensor][axis] = "N"
            values = {text: float(inputs[tensor][axis]) for text, inputs in shapes.items()}
            return shape.map(values), f"N in the shape {'; '.join(' x '.join(each) for each in pattern)}"
    return shape.map({text: float(max(map(prod, inputs))) for text, inputs in shapes.items()}), "elements"


def _draw_panel(axes: Axes, panel: pd.DataFrame, kernels: dict[str, str]) -> None:
    panel = panel.sort_values("x", kind="stable")
    for kernel, rows in panel.groupby("kernel", sort=False):
        joined = rows["x"].is_unique
        marker = "" if joined and len(rows) > _MOST_RINGS else "."
        colour = kernels[str(kernel)]
        axes.plot(
            rows["x"], rows["duration_us"], color=colour, marker=marker, linestyle="-" if joined else ""
        )
    if len(kernels) > 1:
        chosen = panel[panel["vendor_choice"].astype(bool)]
        chosen = chosen.iloc[:: -(-len(chosen) // _MOST_RINGS) or 1]
        edges = [style.INK if won else style.RED for won in chosen["winner"]]
        axes.scatter(chosen["x"], chosen["duration_us"], s=42, facecolors="none", edgecolors=edges, zorder=3)

    evenly_spaced = panel["x"].drop_duplicates().diff().nunique() <= 1
    if not evenly_spaced and 0 < panel["x"].min() * _LOG_SPAN < panel["x"].max():
        axes.set_xscale("log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if 0 < panel["duration_us"].min() * _LOG_SPAN < panel["duration_us"].max():
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter("{x:,.10g}")
    else:
        axes.set_ylim(bottom=0)
    first, levels = panel.iloc[0], ", ".join(panel["confidence"].dropna().unique())
    axes.set_title(
        style.literal(f"{first['platform']}, {first['dtype']} ({levels})", 56), fontsize=10, loc="left"
    )
