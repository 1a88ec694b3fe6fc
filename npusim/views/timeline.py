"""A lane for each pipe of one core."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from npusim.launch.result import Result
from npusim.program.instructions import PIPE_NAMES
from npusim.views import style


def plot_timeline(result: Result, path: style.PathLikeOrNone = None, *, core: int | None = None) -> Figure:
    return plot_timelines([result], path, core=core)


def plot_timelines(
    results: Sequence[Result] | Mapping[str, Result],
    path: style.PathLikeOrNone = None,
    *,
    core: int | None = None,
    window_us: tuple[float, float] | None = None,
) -> Figure:
    """Draw one core of each result, one above the other on one time axis. A mapping's keys are titles."""
    named = list(results.items()) if isinstance(results, Mapping) else [(r.kernel, r) for r in results]
    figure = style.new_figure(11, 2.2 * len(named) + 0.5)
    panels = figure.subplots(len(named), sharex=True, squeeze=False)[:, 0]
    for axes, (title, result) in zip(panels, named, strict=True):
        rows = result.timeline.query(f"core == {core or 0} and kind == 'work'")
        for lane, pipe in enumerate(PIPE_NAMES):
            bars = rows[rows["pipe"] == pipe]
            colours = [style.MUTED if tile < 0 else style.PALETTE[tile % 4] for tile in bars.tile.fillna(-1)]
            spans = list(zip(bars.start_us, bars.end_us - bars.start_us, strict=True))
            axes.broken_barh(spans, (lane - 0.35, 0.7), facecolors=colours)
        style.tidy(axes, grid="x").set_yticks(range(4), PIPE_NAMES)
        axes.set(ylim=(3.5, -0.5), xlim=window_us)
        axes.set_title(style.literal(f"{title}: {result.duration_us:.2f} µs, simulated"), loc="left")
    panels[-1].set_xlabel("Time since launch (µs)")
    return style.save(figure, path)
