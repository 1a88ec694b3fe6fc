"""Labelled bars in a lane of a timeline."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.typing import ColorType

from npusim.timing.costs import PS_PER_US
from npusim.views import style
from npusim.views.panels import FIGURE_INCHES, Window, tint

_FONT_POINTS = 7.5
_AXIS_POINTS = (FIGURE_INCHES - 1.3) * 72
_MAX_LEVELS = 4


class Bar(NamedTuple):
    """It is pale from `solid_ps` on. The first of its labels that fits is shown."""

    start_ps: int
    solid_ps: int
    end_ps: int
    colour: str
    labels: Sequence[str] = ()


def _levels(bars: Sequence[Bar]) -> list[int]:
    """Bars that overlap go one above the other."""
    free: list[int] = []
    levels = []
    for bar in bars:
        level = next((level for level, end in enumerate(free) if end <= bar.start_ps), len(free))
        if level == _MAX_LEVELS:
            level = free.index(min(free))
        free[level : level + 1] = [bar.end_ps]
        levels.append(level)
    return levels


def draw_bars(axes: Axes, window: Window, bars: Sequence[Bar], middle: float, height: float) -> None:
    """Bars in order of their starts, in a lane of this height."""
    levels = _levels(bars)
    height, top = height / (max(levels, default=0) + 1), middle - height / 2
    points_per_ps = _AXIS_POINTS / window.length_ps
    shapes, colours, parts = [], [], []
    for bar, level in zip(bars, levels, strict=True):
        low, high = top + level * height, top + (level + 1) * height
        visible: list[tuple[float, float, ColorType]] = []
        for start, end, colour in (
            (bar.start_ps, bar.solid_ps, bar.colour),
            (bar.solid_ps, bar.end_ps, tint(bar.colour)),
        ):
            left, right = max(start, window.start_ps), min(end, window.end_ps)
            if right > left:
                visible.append((right - left, (left + right) / 2, colour))
                shapes.append(_box(left, right, low, high))
                colours.append(colour)
        if visible and (bar.end_ps - bar.start_ps) * points_per_ps > 3:
            parts.append(_box(max(bar.start_ps, window.start_ps), min(bar.end_ps, window.end_ps), low, high))
        if visible and height > 0.2:
            solid_enough = visible[0][0] > visible[-1][0] or all(
                _fits(label, visible[0][0] * points_per_ps) for label in bar.labels
            )
            length, centre, ground = visible[0 if solid_enough else -1]
            _label(axes, bar.labels, length * points_per_ps, (centre / PS_PER_US, (low + high) / 2), ground)
    axes.add_collection(PolyCollection(shapes, facecolors=colours, linewidths=0, snap=False), autolim=False)
    outlines = PolyCollection(parts, facecolors="none", edgecolors="white", linewidths=0.5, snap=False)
    axes.add_collection(outlines, autolim=False)


def _box(start_ps: float, end_ps: float, low: float, high: float) -> list[tuple[float, float]]:
    left, right = start_ps / PS_PER_US, end_ps / PS_PER_US
    return [(left, low), (right, low), (right, high), (left, high)]


def _fits(label: str, points: float) -> bool:
    return len(label) * 0.58 * _FONT_POINTS + 2 < points


def _label(
    axes: Axes, labels: Sequence[str], points: float, at: tuple[float, float], ground: ColorType
) -> None:
    label = next((label for label in labels if _fits(label, points)), None)
    if label:
        red, green, blue = to_rgb(ground)
        ink = "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.5 else style.INK
        text = axes.text(
            *at, style.literal(label), ha="center", va="center_baseline", size=_FONT_POINTS, color=ink
        )
        text.set_in_layout(False)
