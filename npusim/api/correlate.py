"""`correlate` and what it returns."""

from os import PathLike
from typing import TYPE_CHECKING

from npusim.errors import InputError
from npusim.platforms import load_platform
from npusim.progress import Progress
from npusim.records.correlation import Accuracy
from npusim.studies.calibration.correlation import compare_run, with_left_out
from npusim.studies.calibration.runs import MATMUL_RUNS, read_runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Correlation(Accuracy):
    __doc__ = Accuracy.__doc__

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw predicted against measured on log axes, and save it if given a path."""
        from npusim.views.correlation_plot import plot_correlation

        return plot_correlation(self, path)


def correlate(
    runs: str | PathLike[str] | None = None,
    *,
    platform: str | PathLike[str] | None = None,
    cube: bool = False,
    exact: bool = False,
    progress: Progress | None = None,
) -> Correlation:
    """Predict each of the `runs` in a file; by default the bundled ones, which takes a few minutes.

    `cube` takes the bundled matmul runs in place of those of the vector cores.

    `platform`, such as a file that `calibrate` wrote, serves for the runs of its own family. `exact` turns
    the engine's shortcuts off, and `progress(done, total)` is called after each run.

    >>> correlate().left_out["all"].mean_error  # doctest: +SKIP
    """
    if cube and runs is not None:
        raise InputError("cube picks the bundled matmul runs; leave it out to use a file of runs")
    name = None if platform is None else str(platform)
    if name is not None:
        load_platform(name)
    listed, compared = read_runs(MATMUL_RUNS if cube else runs), []
    for run in listed:
        found = compare_run(run, name, exact)
        compared.append(with_left_out(found, run) if runs is None and name is None else found)
        if progress:
            progress(len(compared), len(listed))
    return Correlation(compared, [warning for run in listed for warning in run.warnings])
