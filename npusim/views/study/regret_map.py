"""A map over step and size. A cell's colour is the kernel that wins, and its depth is by how much.

A cell has a number where the rule picks the loser: the regret, or the price of a ban on the winner.
"""

from math import log2

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from npusim.records.validation import StudyFindings
from npusim.views import style
from npusim.views.study import phrases
from npusim.views.study.axes import KERNEL_COLOURS, panels

_DOUBLINGS = 3
_SHOWN_REGRET = 1.05


def plot_map(validation: StudyFindings, platform: str, path: style.PathLikeOrNone = None) -> Figure:
    study, rule = validation.study, validation.rule
    cost = "your regret" if validation.rule else "the vendor's regret"
    if all(row.verdict == "not applicable" for row in validation.rows(platform)):
        cost = "the ban's price"
    figure, placed = panels(validation, platform, f"the winner in colour, {cost} in figures", 2.3)
    colours = LinearSegmentedColormap.from_list("winner", [KERNEL_COLOURS[0], "white", KERNEL_COLOURS[1]])
    for axes, row in placed:
        cells = np.full((len(row.grid_elements), len(row.grid_steps)), np.nan)
        for sample in validation.grid:
            point = sample.point
            if (point.platform, point.dtype, sample.l2) != (platform, row.dtype, row.l2):
                continue
            line, column = row.grid_elements.index(sample.size), row.grid_steps.index(point.step)
            cells[line, column] = ratio = log2(sample.times_us[study.below] / sample.times_us[study.above])
            chosen = rule(point) if rule and row.verdict != "not applicable" else point.vendor_kernel
            if (regret := sample.times_us[chosen] / min(sample.times_us.values())) >= _SHOWN_REGRET:
                text, ink = f"{regret:.{int(regret < 9.95)}f}", "white" if ratio < -2 else style.INK
                axes.text(column, line, text, ha="center", va="center", fontsize=8, color=ink)
        image = axes.imshow(
            cells,
            cmap=colours.with_extremes(bad=style.FAINT),
            norm=Normalize(-_DOUBLINGS, _DOUBLINGS),
            origin="lower",
            aspect="auto",
        )
        axes.axvline(row.grid_steps.index(row.vendor_step) - 0.5, color=style.RED, linestyle="--")
        style.tidy(axes).set_xticks(range(len(row.grid_steps)), map(str, row.grid_steps), rotation=45)
        axes.set_yticks(range(len(row.grid_elements)), map(phrases.count, row.grid_elements))
        axes.set(xlabel=style.literal(f"{study.axis.capitalize()} (elements)"), ylabel="Size (elements)")
    bar = figure.colorbar(
        image,
        ax=[axes for axes, _ in placed],
        location="bottom",
        shrink=min(4 / figure.get_figwidth(), 1),
        aspect=40,
        extend="both",
    )
    ticks = range(-_DOUBLINGS, _DOUBLINGS + 1)
    bar.set_ticks(ticks, labels=[f"{2 ** abs(tick)}" for tick in ticks], fontsize=9)
    label = f"← times faster with {study.below}  |  times faster with {study.above} →"
    bar.set_label(f"{style.literal(label)}\nThe dashed line is the vendor's threshold.", fontsize=9)
    return style.save(figure, path)
