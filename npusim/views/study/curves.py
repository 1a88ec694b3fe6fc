"""Crossover curves: the time of each kernel along the axis, with the band and the vendor's line.

The kernel whose line is lower wins. A dashed line outside the grey band is a threshold too low or too high.
"""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from npusim.records.thresholds import (
    Threshold,
)
from npusim.records.validation import Verdicts
from npusim.views import style
from npusim.views.study import phrases
from npusim.views.study.axes import axis_label, band_ends, kernel_colours, panels, plain_log_ticks


def plot_curves(found: Verdicts, platform: str, path: style.PathLikeOrNone = None) -> Figure:
    """A panel for each dtype and L2 state."""
    figure, placed = panels(found, platform, "time of each kernel", 2.7)
    for axes, row in placed:
        _draw(axes, row, kernel_colours(found))
        axes.set_xlabel(axis_label(row))
        axes.set_ylabel("Duration (µs)")
    entries = {
        label: handle
        for axes, _ in placed
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    columns = len(entries) if figure.get_figwidth() > 8 else 3
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
    return style.save(figure, path)


def _draw(axes: Axes, row: Threshold, colours: Mapping[str, str]) -> None:
    for (kernel, times), marker in zip(row.times_us.items(), "so", strict=True):
        axes.loglog(
            row.steps, times, color=colours[kernel], marker=marker, markersize=3, label=style.literal(kernel)
        )
    if ends := band_ends(row):
        axes.axvspan(*ends, color=style.MUTED, alpha=0.18, linewidth=0, label="band")
    if row.crossover_step:
        axes.axvline(row.crossover_step, color=style.INK, linewidth=1, label="crossover")
    unused = row.verdict == "not applicable"
    label = "vendor's threshold" + " (not in force)" * unused
    axes.axvline(row.vendor_step, color=style.RED, linestyle="--", alpha=0.5 if unused else 1, label=label)
    if row.rule and row.rule.step:
        axes.axvline(row.rule.step, color=style.SKY, linestyle="-.", label="your threshold")
    style.tidy(axes, grid="y").set_xlim(row.steps[0], max(row.steps[-1], 1.1 * row.vendor_step))
    for axis in (axes.xaxis, axes.yaxis):
        plain_log_ticks(axis)
    axes.set_title(
        style.literal(f"{axes.get_title('left')}, {phrases.count(row.elements)} elements")
        + "\n"
        + style.literal(f"{row.vendor_step} against {phrases.crossover(row)}: {row.verdict}"),
        loc="left",
        fontsize=9,
    )
