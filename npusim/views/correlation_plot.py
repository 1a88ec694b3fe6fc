"""Predicted against measured on log axes, with each run's error beneath."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from npusim.records.correlation import Accuracy
from npusim.views import style

_USES = {
    "calibrate": (style.BLUE, "o"),
    "holdout": (style.ORANGE, "D"),
    "stress": (style.PURPLE, "^"),
    "sanity": (style.SKY, "v"),
    "unmarked": (style.GREEN, "s"),
}
_NAMED_ABOVE = 0.1
_MOST_NAMED = 8


def plot_correlation(correlation: Accuracy, path: style.PathLikeOrNone = None) -> Figure:
    figure = style.new_figure(7.5, 7.5)
    times, errors = (
        style.tidy(axes, grid="both") for axes in figure.subplots(2, sharex=True, height_ratios=(3, 2))
    )
    points = [
        (run, run.measured_us, run.predicted_us, run.error)
        for run in correlation.runs
        if run.measured_us and run.predicted_us and run.error is not None
    ]
    for use, summary in correlation.by_use.items():
        colour, marker = _USES[use]
        _, measured, predicted, error = zip(*(point for point in points if point[0].use == use), strict=True)
        label = f"{use}: {summary.count} runs, mean error {summary.mean_error:.1%}"
        for axes, heights in ((times, predicted), (errors, error)):
            axes.scatter(
                measured, heights, 30, colour, marker=marker, edgecolors="white", linewidths=0.5, label=label
            )
    for run, at, _, _ in points:
        if run.interval_us:
            ends_us = [end / at - 1 for end in run.interval_us]
            errors.plot([at, at], ends_us, color=_USES[run.use][0], alpha=0.25, linewidth=1, zorder=0.5)
    worst = sorted(points, key=lambda point: -abs(point[3]))[:_MOST_NAMED]
    for run, at, _, miss in worst:
        if abs(miss) > _NAMED_ABOVE:
            errors.annotate(
                style.literal(run.id, 40), (at, miss), (6, -2), textcoords="offset points", fontsize=7
            )

    ends = [time for point in points for time in point[1:3]] or [1.0]
    span = (min(ends) / 2, max(ends) * 2)
    times.plot(span, span, color=style.MUTED, linewidth=0.8, zorder=0, label="predicted = measured")
    times.set(xscale="log", yscale="log", xlim=span, ylim=span, ylabel="Predicted (µs)")
    times.set_title(
        f"npusim against silicon: {len(points)} of {len(correlation.runs)} runs modelled", loc="left"
    )
    times.legend(frameon=False, fontsize=9)
    errors.axhspan(-_NAMED_ABOVE, _NAMED_ABOVE, color=style.FAINT, alpha=0.6, zorder=0, linewidth=0)
    errors.axhline(0, color=style.MUTED, linewidth=0.8, zorder=0)
    errors.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    errors.set(xlabel="Measured (µs)", ylabel="Error and interval (±10% shaded)")
    return style.save(figure, path)
