"""Predicted against measured."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from statistics import fmean
from typing import TYPE_CHECKING, Any

from npusim.errors import NpusimError
from npusim.platforms import load_platform
from npusim.progress import Progress
from npusim.silicon.replay import PIPE_FIGURES, Replay, platform_for
from npusim.silicon.runs import Run, read_runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT_VERSION = 1
MAJOR_PIPE_SHARE = 0.2


@dataclass(frozen=True)
class PipeComparison:
    measured_us: float
    predicted_us: float
    error: float
    major: bool  # busy for over a fifth of the run


@dataclass(frozen=True)
class RunComparison:
    """`error` is predicted over measured, less one. A run that is not modelled has a `reason` instead."""

    id: str
    soc: str
    structure: str
    use: str
    measured_us: float | None
    predicted_us: float | None = None
    error: float | None = None
    platform: str | None = None
    confidence: str | None = None
    reason: str | None = None
    pipes: dict[str, PipeComparison] = field(default_factory=dict)


@dataclass(frozen=True)
class Errors:
    """Absolute errors of a group, as fractions."""

    count: int
    mean_error: float
    worst_error: float
    worst: str


def _errors(named: Iterable[tuple[str, float]]) -> Errors:
    sizes = {name: abs(error) for name, error in named}
    worst = max(sizes, key=sizes.__getitem__)
    return Errors(len(sizes), fmean(sizes.values()), sizes[worst], worst)


@dataclass(frozen=True, repr=False)
class Correlation:
    """Each run of a file beside its prediction."""

    runs: Sequence[RunComparison]

    def _grouped(self, key: Callable[[RunComparison], str | None]) -> dict[str, Errors]:
        groups: dict[str, list[tuple[str, float]]] = {}
        for run in self.runs:
            if run.error is not None:
                groups.setdefault(str(key(run)), []).append((run.id, run.error))
        return {name: _errors(errors) for name, errors in sorted(groups.items())}

    @property
    def by_use(self) -> dict[str, Errors]:
        return self._grouped(lambda run: run.use)

    @property
    def by_platform(self) -> dict[str, Errors]:
        return self._grouped(lambda run: run.platform)

    @property
    def pipes(self) -> Errors | None:
        """Over each pipe that is busy for more than a fifth of its run, stress runs apart."""
        errors = [
            (f"{run.id} {name}", pipe.error)
            for run in self.runs
            for name, pipe in run.pipes.items()
            if pipe.major and run.use != "stress"
        ]
        return _errors(errors) if errors else None

    @property
    def table(self) -> "DataFrame":
        """A row for each run."""
        import pandas as pd

        return pd.DataFrame([asdict(run) for run in self.runs]).drop(columns="pipes")

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw predicted against measured on log axes, and save it if given a path."""
        from npusim.views.correlation_plot import plot_correlation

        return plot_correlation(self, path)

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim correlate --json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "runs": [asdict(run) for run in self.runs],
            "by_use": {name: asdict(errors) for name, errors in self.by_use.items()},
            "by_platform": {name: asdict(errors) for name, errors in self.by_platform.items()},
            "pipes": asdict(pipes) if (pipes := self.pipes) else None,
        }

    def __repr__(self) -> str:
        means = ", ".join(f"{use} {errors.mean_error:.1%}" for use, errors in self.by_use.items())
        return f"<{len(self.runs)} runs; mean error: {means or 'none is modelled'}>"


def compare_run(run: Run, platform: str | None = None, exact: bool = False) -> RunComparison:
    measured = run.measured_us[run.headline] if run.headline else None
    about = (str(run.id), str(run.soc), run.structure, run.use, measured)
    try:
        chip = platform_for(run, platform)
        replay = Replay(run, chip, exact)
        result = replay.result()
        figures = replay.figures(result._timing)
    except NpusimError as error:
        return RunComparison(*about, reason=str(error))
    assert run.headline and measured
    pipes = {
        pipe: PipeComparison(
            busy, figures[name], figures[name] / busy - 1, busy > MAJOR_PIPE_SHARE * measured
        )
        for name, pipe in PIPE_FIGURES.items()
        if (busy := run.measured_us.get(name))
    }
    predicted = figures[run.headline]
    return RunComparison(
        *about, predicted, predicted / measured - 1, chip.family, result.confidence, None, pipes
    )


def correlate(
    runs: str | PathLike[str] | None = None,
    *,
    platform: str | PathLike[str] | None = None,
    exact: bool = False,
    progress: Progress | None = None,
) -> Correlation:
    """Predict each run of a file, by default the bundled published ones.

    `platform`, such as a file that `calibrate` wrote, serves for the runs of its own family.
    """
    name = None if platform is None else str(platform)
    if name is not None:
        load_platform(name)
    listed, compared = read_runs(runs), []
    for run in listed:
        compared.append(compare_run(run, name, exact))
        if progress:
            progress(len(compared), len(listed))
    return Correlation(compared)
