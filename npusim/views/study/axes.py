"""What the study's pictures share."""

from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from npusim.errors import InputError
from npusim.records.thresholds import (
    Threshold,
)
from npusim.records.validation import Verdicts
from npusim.views import style

_KERNEL_COLOURS = ("#882255", "#2A8F80", "#8A7A00", "#663300", "#117733", "#555555")
"""Dark tones, which stay apart from the pipes' colours in a timeline."""
_MAX_COLUMNS = 4


def kernel_colours(found: Verdicts) -> dict[str, str]:
    """A kernel's colour in every picture."""
    return dict(zip(found.kernels, cycle(_KERNEL_COLOURS), strict=False))


def axis_label(row: Threshold) -> str:
    return style.literal(f"{row.axis.capitalize()} (elements)")


def require_rows(rows: list[Threshold]) -> list[Threshold]:
    if not rows:
        raise InputError("the tiling has no threshold in these shapes, so there is no crossover to draw")
    return rows


def plain_log_ticks(axis: Axis) -> None:
    """Plain numbers at the powers of ten, and between them where there is room."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if high < 15 * low else (1, 3) if high < 200 * low else (1,))
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def band_ends(row: Threshold) -> tuple[int, int] | None:
    """The band as it is drawn: an open end runs to the end of the axis. None if all of it lies beyond."""
    if row.crossover_step or row.low_step or row.high_step or row.verdict == "undecided":
        return row.low_step or row.steps[0], row.high_step or row.steps[-1]
    return None


def panels(
    found: Verdicts, platform: str, what: str, height: float
) -> tuple[Figure, list[tuple[Axes, Threshold]]]:
    """A titled panel for each of a platform's rows: dtypes across, and L2 states down."""
    rows = sorted(require_rows(found.rows(platform)), key=lambda row: row.l2)
    dtypes = sum(row.l2 == rows[0].l2 for row in rows)
    columns = min(dtypes if dtypes > 1 else len(rows), _MAX_COLUMNS)
    lines = -(-len(rows) // columns)
    figure = style.new_figure(max(3.1 * columns + 0.6, 5 + 2 * (columns > 1)), height * lines + 1)
    placed = [(figure.add_subplot(lines, columns, number), row) for number, row in enumerate(rows, 1)]
    for axes, row in placed:
        axes.set_title(f"{row.dtype}, {found.state(row)}", loc="left", fontsize=9)
    title = f"{found.operator} on {platform}: {what}, simulated"
    figure.suptitle(style.literal(title), x=0.01, ha="left", fontsize=11, color=style.INK, wrap=True)
    return figure, placed
