"""Sweeps."""

from os import PathLike
from typing import TYPE_CHECKING

from npusim.studies.sweeps.sweep import load_sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def plot_sweep(
    table: "DataFrame | str | PathLike[str]",
    path: str | PathLike[str] | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
) -> "Figure":
    """Draw the times in a sweep's `table` or file over whatever it varies, and save them if given a `path`.

    `x` names a column, an attribute or a platform key for the horizontal axis, and `y` one for a heat map's
    rows. By default, the picture is a heat map where two things take many values, and lines otherwise.

    >>> from npusim import sweep
    >>> table = sweep("add", platform="a2", shape=65536, dtype="fp16", tile=[1024, 4096], buffers=[1, 2])
    >>> plot_sweep(table, x="tile", y="buffers").axes[0].get_ylabel()
    'buffers'
    """
    from npusim.views.sweep.figure import draw_sweep

    return draw_sweep(load_sweep(table) if isinstance(table, str | PathLike) else table, path, x, y)
