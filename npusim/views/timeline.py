"""Pictures of launches over time: the panels of each, one above the other on one time axis."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend_handler import HandlerTuple

from npusim.analysis.activity import last_core
from npusim.analysis.simulation import Simulation
from npusim.analysis.timed import checked_window
from npusim.errors import InputError, unknown
from npusim.timing.costs import PS_PER_US
from npusim.views import style
from npusim.views.bandwidth import bandwidth_panels
from npusim.views.cores import core_panels
from npusim.views.explanation import EMPTY
from npusim.views.lanes import lanes_panel
from npusim.views.overview import overview_panel, readable_window
from npusim.views.panels import FIGURE_INCHES, Legend, Panel, Window

VIEWS = ("timeline", "cores", "bandwidth")
MAX_RESULTS = 12


class _Row(NamedTuple):
    title: str
    note: str
    panel: Panel
    window: Window


def plot_timelines(
    results: Sequence[Simulation] | Mapping[str, Simulation],
    path: style.PathLikeOrNone = None,
    *,
    view: str = "timeline",
    core: int | None = None,
    window_us: tuple[float, float] | None = None,
) -> Figure:
    """Draw results as `Result.plot` does. The keys of a mapping are their titles."""
    style.require_destination(path)
    runs = list(results.values() if isinstance(results, Mapping) else results)
    check_request(runs, view, core)
    heading, titles = run_titles(runs)
    whole, window = chosen_window(runs, None), chosen_window(runs, window_us)
    rows = []
    for run, title in zip(runs, results if isinstance(results, Mapping) else titles, strict=True):
        shown = last_core(run.timed.timing) if core is None else int(core)
        caption = f"{title}: {simulated_time(run)}"
        note = _core_name(run, shown) + (
            ", the last to end" if core is None and len(run.timed.timing.cores) > 1 else ""
        )
        if not run.timed.timing.cores:
            rows.append(_Row(f"{title}", "", Panel(0.6, _draw_empty), window))
            continue
        part, is_alone = window, len(runs) == 1 and view == "timeline"
        activity = run.timed.detailed(window) if window_us and not is_alone else run.timed.activity
        if is_alone and (zoom := readable_window(activity, shown) if window_us is None else window):
            rows.append(_Row(caption, note, overview_panel(activity, shown, whole, zoom), whole))
            activity, part, caption, note = run.timed.detailed(zoom), zoom, "", ""
        if view != "timeline":
            panels = (core_panels if view == "cores" else bandwidth_panels)(activity, part)
            rows += [_Row("" if index else caption, "", panel, part) for index, panel in enumerate(panels)]
            continue
        rows.append(_Row(caption, note, lanes_panel(activity, shown, part), part))
        if core is None and (other := activity.partner(shown)) is not None:
            rows.append(_Row(" ", _core_name(run, other), lanes_panel(activity, other, part), part))
    return style.save(_compose(heading, rows), path)


def _core_name(run: Simulation, core: int) -> str:
    cores = run.timed.program.cores
    kind = f", a {cores[core].kind.name} core" if run.timed.program.cube_cores else ""
    return f"core {core} of {len(cores)}{kind}"


def simulated_time(run: Simulation) -> str:
    low, high = run.interval_us
    return f"{run.duration_us:,.2f} µs simulated ({low:,.1f} to {high:,.1f}), {run.confidence}"


def check_request(runs: Sequence[object], view: str, core: object) -> None:
    if view not in VIEWS:
        raise unknown("view", view, VIEWS)
    if not 1 <= len(runs) <= MAX_RESULTS:
        raise InputError(f"a picture holds 1 to {MAX_RESULTS} results, not {len(runs)}")
    if core is not None and view != "timeline":
        raise InputError(f"the {view} view covers all cores; only the timeline view takes a core")
    for run in runs:
        if not isinstance(run, Simulation):
            raise InputError(f"beside takes results and names of kernels, not {type(run).__name__}")
        cores = len(run.timed.timing.cores)
        if core is not None and cores and not (isinstance(core, Integral) and 0 <= int(core) < cores):
            raise InputError(f"the {run.kernel} kernel runs on cores 0 to {cores - 1}, not on core {core!r}")


def chosen_window(runs: Sequence[Simulation], window_us: tuple[float, float] | None) -> Window:
    """By default, all of the longest run."""
    if window_us is None:
        return Window(0, 1.01 * max(run.timed.timing.duration_ps for run in runs) or PS_PER_US)
    duration_us = max(run.duration_us for run in runs)
    return Window(*checked_window(window_us, duration_us))


def run_titles(runs: Sequence[Simulation]) -> tuple[str, list[str]]:
    """What all the runs share, and what sets each apart."""
    facts = [
        [
            *(run.operator, f"on {run.platform}", run.dtype, run.shape),
            *(f"{name}={value}" for name, value in [*run.titled_attrs.items(), *run.overrides.items()]),
            *(f"{run.l2} L2", f"{run.launch} launch"),
        ]
        for run in runs
    ]
    shared = [fact for fact in facts[0] if all(fact in each for each in facts)]
    titles = [
        ", ".join([f"{run.kernel} kernel", *(fact for fact in each if fact not in shared)])
        for run, each in zip(runs, facts, strict=True)
    ]
    return ", ".join(shared).replace(", on ", " on ", 1), titles


def _draw_empty(axes: Axes) -> Legend:
    axes.text(0.5, 0.5, EMPTY, transform=axes.transAxes, ha="center", va="center", color=style.MUTED)
    axes.set_yticks([])
    axes.grid(False)
    return {}


def _compose(heading: str, rows: Sequence[_Row]) -> Figure:
    ends_axis = [row is rows[-1] or row.window != rows[index + 1].window for index, row in enumerate(rows)]
    inches = sum(row.panel.inches + (0.4 if row.title else 0.12) for row in rows) + 0.45 * sum(ends_axis)
    figure = style.new_figure(FIGURE_INCHES, inches + 0.6)
    grid = figure.add_gridspec(len(rows), height_ratios=[row.panel.inches for row in rows])
    legend: Legend = {}
    shared: dict[Window, Axes] = {}
    for index, (title, note, panel, window) in enumerate(rows):
        axes = style.tidy(figure.add_subplot(grid[index], sharex=shared.get(window)), grid="x")
        shared.setdefault(window, axes)
        legend = panel.draw(axes) | legend
        axes.set_xlim(window.limits_us)
        axes.xaxis.set_major_formatter("{x:,.12g}")
        axes.set_title(style.literal(title, 100), loc="left", size=10, color=style.INK)
        axes.set_title(note, loc="right", size=9, color=style.MUTED)
        axes.tick_params(labelbottom=ends_axis[index])
        if ends_axis[index]:
            axes.set_xlabel("Time since launch (µs)")
    figure.suptitle(style.literal(heading, 110), x=0.006, ha="left", size=11, weight="bold", color=style.INK)
    if legend:
        labels = sorted(legend, key=lambda label: not isinstance(legend[label], tuple))
        handles: list[Any] = [legend[label] for label in labels]
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=len(labels) if len(labels) < 10 else 5,
            frameon=False,
            labelcolor=style.INK,
            fontsize=8,
            columnspacing=1.3,
            handletextpad=0.5,
            handler_map={tuple: HandlerTuple(ndivide=None, pad=0)},
        )
    return figure
