"""Predicted against measured."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1


@dataclass(frozen=True)
class PipeComparison:
    measured_us: float
    predicted_us: float
    error: float
    major: bool  # busy for over a fifth of the run
    left_out_error: float | None = None


@dataclass(frozen=True)
class RunComparison:
    """`error` is predicted over measured, less one. A run that is not modelled has a `reason` instead.

    A bundled run also has the error of a fit without its kernel, and whether the interval of that fit, drawn
    from the other kernels' errors alone, holds the measured time.
    """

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
    interval_us: tuple[float, float] | None = None
    launch: str | None = None
    family: str | None = None
    left_out_error: float | None = None
    left_out_covered: bool | None = None


@dataclass(frozen=True)
class Errors:
    """Absolute errors of a group, as fractions."""

    count: int
    mean_error: float
    worst_error: float
    worst: str


@dataclass(frozen=True)
class Intervals:
    """`cover` is the share of measured times inside their interval, and a width is high over low."""

    cover: float
    median_width: float
    left_out_cover: float | None


def _errors(named: Iterable[tuple[str, float]]) -> Errors:
    sizes = {name: abs(error) for name, error in named}
    worst = max(sizes, key=sizes.__getitem__)
    return Errors(len(sizes), fmean(sizes.values()), sizes[worst], worst)


@dataclass(frozen=True, repr=False)
class Accuracy:
    """Each run of a file beside its prediction."""

    runs: Sequence[RunComparison]
    warnings: Sequence[str] = ()

    def _grouped(
        self, key: Callable[[RunComparison], str | None], left_out: bool = False
    ) -> dict[str, Errors]:
        groups: dict[str, list[tuple[str, float]]] = {}
        for run in self.runs:
            error = run.left_out_error if left_out else run.error
            if error is not None and (name := key(run)):
                groups.setdefault(name, []).append((run.id, error))
        return {name: _errors(errors) for name, errors in sorted(groups.items())}

    @property
    def by_use(self) -> dict[str, Errors]:
        return self._grouped(lambda run: run.use)

    @property
    def by_platform(self) -> dict[str, Errors]:
        return self._grouped(lambda run: run.platform)

    @property
    def by_family(self) -> dict[str, Errors]:
        return self._grouped(lambda run: run.family)

    @property
    def left_out(self) -> dict[str, Errors]:
        """For the bundled runs, the errors with each kernel left out of the fit: all, families, pipes."""
        groups = self._grouped(lambda run: "all", True) | self._grouped(lambda run: run.family, True)
        pipes = [
            (f"{run.id} {name}", pipe.left_out_error)
            for run in self.runs
            for name, pipe in run.pipes.items()
            if pipe.major and pipe.left_out_error is not None
        ]
        return groups | ({"pipes": _errors(pipes)} if pipes else {})

    @property
    def intervals(self) -> Intervals | None:
        spans = [
            (*run.interval_us, run.measured_us) for run in self.runs if run.interval_us and run.measured_us
        ]
        if not spans:
            return None
        covered = [run.left_out_covered for run in self.runs if run.left_out_covered is not None]
        return Intervals(
            fmean(low <= measured <= high for low, high, measured in spans),
            median(high / low for low, high, _ in spans),
            fmean(covered) if covered else None,
        )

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

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim correlate --json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "runs": [asdict(run) for run in self.runs],
            "by_use": {name: asdict(errors) for name, errors in self.by_use.items()},
            "by_platform": {name: asdict(errors) for name, errors in self.by_platform.items()},
            "pipes": asdict(pipes) if (pipes := self.pipes) else None,
            "by_family": {name: asdict(errors) for name, errors in self.by_family.items()},
            "left_out": {name: asdict(errors) for name, errors in self.left_out.items()},
            "intervals": asdict(intervals) if (intervals := self.intervals) else None,
            "warnings": list(self.warnings),
        }

    def __repr__(self) -> str:
        means = ", ".join(f"{use} {errors.mean_error:.1%}" for use, errors in self.by_use.items())
        return f"<{len(self.runs)} runs; mean error: {means or 'none is modelled'}>"
