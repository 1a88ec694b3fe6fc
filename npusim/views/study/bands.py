"""All the bands at a glance: a panel for each threshold, and a line for each platform and L2 state."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from npusim.records.thresholds import Threshold
from npusim.records.validation import Verdicts
from npusim.views import style
from npusim.views.study.axes import axis_label, band_ends, plain_log_ticks, require_rows

_MAX_COLUMNS = 4


def plot_bands(found: Verdicts, path: style.PathLikeOrNone = None) -> Figure:
    rows = require_rows([row for platform in found.platforms for row in found.rows(platform)])
    panels: dict[tuple[str, str, str, str], list[Threshold]] = {}
    for row in rows:
        panels.setdefault((row.dtype, row.axis, row.below, row.above), []).append(row)
    lines = list(dict.fromkeys(f"{row.platform}, {found.state(row)}" for row in rows))
    columns = min(len(panels), _MAX_COLUMNS)
    tiers = -(-len(panels) // columns)
    figure = style.new_figure(max(2.9 * columns + 1.2, 7), tiers * (0.3 * len(lines) + 0.9) + 0.9)
    for number, own in enumerate(panels.values()):
        axes = figure.add_subplot(tiers, columns, number + 1)
        for row in own:
            line = lines.index(f"{row.platform}, {found.state(row)}")
            if ends := band_ends(row):
                axes.plot(
                    ends, (line, line), color=style.MUTED, linewidth=6, alpha=0.35, solid_capstyle="butt"
                )
            beyond = (row.steps[-1], ">") if row.always == row.below else (row.steps[0], "<")
            step, marker = (row.crossover_step, "o") if row.crossover_step else beyond
            axes.plot(step, line, marker, color=style.INK, markersize=5)
            axes.vlines(row.vendor_step, line - 0.5, line + 0.5, color=style.RED)
            axes.text(
                1,
                line - 0.15,
                row.verdict,
                transform=axes.get_yaxis_transform(),
                ha="right",
                size=7,
                color=style.MUTED,
            )
        axes.set(xscale="log", xlabel=axis_label(own[0]), ylim=(len(lines) - 0.5, -0.7))
        axes.set_title(
            style.literal(f"{own[0].dtype}: {own[0].below} to {own[0].above}"), loc="left", fontsize=9
        )
        plain_log_ticks(style.tidy(axes, grid="x").xaxis)
        axes.set_yticks(range(len(lines)), [style.literal(line) * (number % columns == 0) for line in lines])
    keys = [
        Line2D([], [], color=style.RED, label="vendor's threshold"),
        Line2D([], [], color=style.INK, marker="o", linestyle="", label="crossover"),
        Line2D([], [], color=style.MUTED, linewidth=6, alpha=0.35, label="band"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False, fontsize=9)
    title = f"{found.operator}: simulated crossovers with their bands, and the verdict on the vendor"
    figure.suptitle(style.literal(title), x=0.01, ha="left", fontsize=11, color=style.INK, wrap=True)
    return style.save(figure, path)
