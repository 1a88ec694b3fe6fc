"""All the bands at a glance: a panel for each dtype, and a line for each platform and L2 state."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from npusim.records.validation import StudyFindings
from npusim.views import style
from npusim.views.study.axes import band_ends, plain_log_ticks

_COLOURS = {
    "too low": style.BLUE,
    "too high": style.PURPLE,
    "consistent": style.GREEN,
    "undecided": style.ORANGE,
    "not applicable": style.MUTED,
}


def plot_bands(validation: StudyFindings, path: style.PathLikeOrNone = None) -> Figure:
    rows = [row for platform in validation.featured for row in validation.rows(platform)]
    dtypes = list(dict.fromkeys(row.dtype for row in rows))
    lines = list(dict.fromkeys((row.platform, row.l2) for row in rows))
    figure = style.new_figure(max(2.7 * len(dtypes) + 1.2, 7), 0.3 * len(lines) + 1.8)
    for axes, dtype in zip(
        figure.subplots(1, len(dtypes), sharey=True, squeeze=False)[0], dtypes, strict=True
    ):
        own = [row for row in rows if row.dtype == dtype]
        for row in own:
            line, colour = lines.index((row.platform, row.l2)), _COLOURS[row.verdict]
            if ends := band_ends(row):
                axes.plot(ends, (line, line), color=colour, linewidth=6, alpha=0.5, solid_capstyle="butt")
            beyond = (row.steps[-1], ">") if row.always == validation.study.below else (row.steps[0], "<")
            step, marker = (row.crossover_step, "o") if row.crossover_step else beyond
            axes.plot(step, line, marker, color=colour, markersize=6)
        axes.axvline(own[0].vendor_step, color=style.RED, linestyle="--")
        axes.set(xscale="log", xlabel=style.literal(f"{validation.study.axis.capitalize()} (elements)"))
        axes.set_title(f"{dtype}: the vendor has {own[0].vendor_step}", loc="left", fontsize=9)
        plain_log_ticks(style.tidy(axes, grid="x").xaxis)
    with_l2 = {name for name, subject in validation.featured.items() if subject.platform.hardware.l2.bytes}
    axes.set_yticks(
        range(len(lines)),
        [style.literal(f"{name}, {l2 if name in with_l2 else 'no L2'}") for name, l2 in lines],
    )
    axes.set_ylim(len(lines) - 0.5, -0.5)
    keys = [Line2D([], [], color=style.RED, linestyle="--", label="vendor's threshold")]
    keys += [
        Line2D([], [], color=_COLOURS[verdict], marker="o", linewidth=3, label=verdict)
        for verdict in dict.fromkeys(row.verdict for row in rows)
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False, fontsize=9)
    title = f"{validation.operator}: simulated crossovers with their bands, and the verdict on the vendor"
    figure.suptitle(style.literal(title), x=0.01, ha="left", fontsize=11, color=style.INK, wrap=True)
    return style.save(figure, path)
