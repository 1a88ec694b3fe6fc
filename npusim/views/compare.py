"""A comparison as a picture.

Each distinct launch is a point, with a whisker across its measured times and one up its predicted interval;
on the diagonal, the prediction is right. A lone launch with counters is drawn pipe by pipe, with a tick for
each measured core.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from npusim.records.comparison import Compared, Group, shown_figures, stand_ins
from npusim.views import style

BAND = 0.2
_MARKERS = "os^Dv"
_LABELLED_DIGITS = ((1.5, (1, 1.5, 2, 3, 4, 5, 7)), (3.5, (1, 2, 5)), (5, (1, 3)))  # up to so many decades


def draw_comparison(comparison: Compared, path: style.PathLikeOrNone) -> Figure:
    groups, origin = comparison.groups, comparison.origin
    by_pipe = len(groups) == 1 and groups[0].figures["measured_core_us"] is not None
    figure = style.new_figure(7, 4.2 if by_pipe else 6.4)
    axes = figure.add_subplot()
    if by_pipe:
        _draw_pipes(axes, groups[0])
    elif groups:
        _draw_launches(axes, groups)
    else:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No row of this profile could be compared.", ha="center", color=style.MUTED)
    levels = "".join(f", {level}" for level in dict.fromkeys(group.confidence for group in groups))
    title = (
        f"{style.literal(origin.path.name, 70)}\n"
        f"{style.literal(origin.chip.soc, 30)}, {origin.launch} launch, {origin.l2} L2{levels}"
    )
    axes.set_title(title, fontsize=10, loc="left", color=style.INK)
    if names := stand_ins(groups):
        note = " ".join(
            f"The vendor's built-in {a} is a different kernel from npusim's {b}." for a, b in names
        )
        figure.supxlabel(note, fontsize=8, color=style.MUTED)
    return style.save(figure, path)


def _draw_launches(axes: Axes, groups: list[Group]) -> None:
    names = ("measured_us", "measured_min_us", "measured_max_us", "predicted_us")
    times = np.array([[*map(group.figures.get, names), *group.figures["interval_us"]] for group in groups])
    ends = np.array([times.min() / 1.6, times.max() * 1.6])
    axes.plot(ends, ends, color=style.MUTED, linewidth=0.8)
    axes.fill_between(
        ends, ends * (1 - BAND), ends * (1 + BAND), color=style.FAINT, label=f"within {BAND:.0%}"
    )
    kinds = [(group.operator, group.figures["dtype"], group.confidence) for group in groups]
    for index, kind in enumerate(dict.fromkeys(kinds)):
        measured, least, most, predicted, low, high = times[[each == kind for each in kinds]].T
        colour = style.PALETTE[index % len(style.PALETTE)]
        axes.hlines(predicted, least, most, color=colour, linewidth=0.9)
        axes.vlines(measured, low, high, color=colour, linewidth=0.9)
        marker, label = _MARKERS[index % len(_MARKERS)], style.literal(", ".join(kind), 60)
        axes.plot(measured, predicted, marker, color=colour, markersize=5, alpha=0.85, label=label)
    for marker, label in (("|", "90% interval of the prediction"), ("_", "range of the measured times")):
        axes.plot([], [], marker, color=style.MUTED, markersize=10, label=label)
    axes.set(
        xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel="Measured (µs)", ylabel="Predicted (µs)"
    )
    decades = np.log10(ends[1] / ends[0])
    labelled = next((digits for most, digits in _LABELLED_DIGITS if decades <= most), (1,))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_locator=LogLocator(subs=labelled, numticks=100), minor_formatter=NullFormatter())
        axis.set_major_formatter("{x:,.10g}")
    axes.legend(loc="upper left", frameon=False, fontsize=9)
    style.tidy(axes, grid="both")


def _draw_pipes(axes: Axes, group: Group) -> None:
    figures, keys = group.figures, shown_figures(group.figures)
    bars = {"task": "us"} if group.has_duration else {}
    bars |= {"whole core" if key == "core" else key: f"{key}_us" for key in keys}
    places = np.arange(len(bars))
    for side, offset, colour in (("measured", -0.19, style.ORANGE), ("predicted", 0.19, style.BLUE)):
        times = np.array([figures[f"{side}_{suffix}"] for suffix in bars.values()], float)  # None is NaN
        axes.barh(places + offset, times, 0.36, color=colour, label=side)
    axes.hlines(0.19, *figures["interval_us"], color=style.INK, linewidth=1.2, label="90% interval")
    for index, key in enumerate(keys if group.cores else ()):
        values = [core[key] for core in group.cores if key in core]
        place = places[index - len(keys)] - 0.19
        label = None if index else "each measured core"
        axes.plot(
            values, np.full(len(values), place), "|", color=style.INK, markersize=6, alpha=0.6, label=label
        )
    launch = style.literal(f"{group.operator}, {figures['dtype']} {figures['shape']}", 70)
    axes.set_yticks(places, list(bars))
    axes.set(xlabel=f"Time (µs) of {launch}; a pipe's is the mean of the cores")
    axes.invert_yaxis()
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    style.tidy(axes, grid="x")
