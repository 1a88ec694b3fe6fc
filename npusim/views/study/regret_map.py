"""A map over step and size. A cell's colour is the kernel that wins, and its depth is by how much.

A cell has a number where the rule picks a loser: the regret, or the price of a ban on the winner.
"""

from collections.abc import Mapping, Sequence
from math import inf, log2

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from npusim.records.thresholds import Sample, Threshold
from npusim.records.validation import Verdicts
from npusim.views import style
from npusim.views.study import phrases
from npusim.views.study.axes import axis_label, kernel_colours, panels

_DOUBLINGS = 3
_SHOWN_REGRET = 1.05


def plot_map(found: Verdicts, platform: str, path: style.PathLikeOrNone = None) -> Figure:
    cost = "your regret" if found.has_own_rule else "the vendor's regret"
    if all(row.verdict == "not applicable" for row in found.rows(platform)):
        cost = "the ban's price"
    figure, placed = panels(found, platform, f"the winner in colour, {cost} in figures", 2.3)
    colours = kernel_colours(found)
    for axes, row in placed:
        _draw(axes, row, found.grids[found.thresholds.index(row)], colours)
    keys = [Patch(color=colour, label=style.literal(f"{kernel} wins")) for kernel, colour in colours.items()]
    title = f"Pale is a tie, and full colour a lead of {2**_DOUBLINGS} times.\n"
    title += "The dashed line is the vendor's threshold."
    figure.legend(
        handles=keys,
        loc="outside lower center",
        ncols=4,
        frameon=False,
        fontsize=9,
        title=title,
        title_fontsize=9,
    )
    return style.save(figure, path)


def _draw(axes: Axes, row: Threshold, grid: Sequence[Sample], colours: Mapping[str, str]) -> None:
    cells = np.zeros((len(row.grid_elements), len(row.grid_steps), 4))
    for sample in grid:
        line, column = row.grid_elements.index(sample.size), row.grid_steps.index(sample.point.step)
        best, second, *_ = (*sorted(sample.times_us.values()), inf)
        depth = 0.08 + 0.92 * min(log2(second / best) / _DOUBLINGS, 1)
        cells[line, column] = to_rgba(colours[min(sample.times_us, key=sample.times_us.__getitem__)], depth)
        if (regret := sample.times_us.get(sample.chosen, inf) / best) >= _SHOWN_REGRET:
            text, ink = f"{regret:.{int(regret < 9.95)}f}", "white" if depth > 0.55 else style.INK
            axes.text(column, line, text, ha="center", va="center", fontsize=8, color=ink)
    axes.imshow(cells, origin="lower", aspect="auto", interpolation="none")
    axes.axvline(row.grid_steps.index(row.vendor_step) - 0.5, color=style.RED, linestyle="--")
    style.tidy(axes).set_xticks(range(len(row.grid_steps)), map(str, row.grid_steps), rotation=45)
    axes.set_yticks(range(len(row.grid_elements)), map(phrases.count, row.grid_elements))
    axes.set(xlabel=axis_label(row), ylabel="Size (elements)")
