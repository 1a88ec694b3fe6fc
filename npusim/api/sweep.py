"""Sweeps."""

from os import PathLike
from typing import TYPE_CHECKING

from npusim.studies.sweeps.sweep import load_sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def plot_sweep(
    table: "DataFrame | str | PathLike[str]", path: str | PathLike[str] | None = None, *, x: str | None = None
) -> "Figure":
    """Draw each kernel's time from a sweep's table or file, and save it if given a path.

    `x` names a column for the horizontal axis; by default that is whatever the sweep varies.
    """
    from npusim.views.sweep import draw_sweep

    return draw_sweep(load_sweep(table) if isinstance(table, str | PathLike) else table, path, x)
