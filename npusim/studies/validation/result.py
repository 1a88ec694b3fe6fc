"""What a threshold study tells its user."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from npusim.errors import InputError, unknown
from npusim.files.atomic import write_text
from npusim.lang import Operator, Study
from npusim.launch.result import Result
from npusim.studies.validation.bench import Sample, study_of
from npusim.studies.validation.candidates import CandidateFinding
from npusim.studies.validation.clauses import ClauseFinding
from npusim.studies.validation.measurement import Measurement, run_file
from npusim.studies.validation.recommendation import Recommendation
from npusim.studies.validation.rules import Rule
from npusim.studies.validation.tasks import Subject
from npusim.studies.validation.thresholds import Threshold
from npusim.studies.validation.workload import Workload
from npusim.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT_VERSION = 1
_COLUMNS = (
    *("platform", "dtype", "l2", "elements", "vendor_step", "crossover_step", "low_step", "high_step"),
    *("verdict", "mean_regret", "worst_regret", "worst_shape", "confidence"),
)


@dataclass(frozen=True, repr=False)
class Validation:
    """The findings, all simulated. `str()` gives them as Markdown; docs/validate.md describes the fields."""

    operator: str
    thresholds: Sequence[Threshold]
    clauses: Sequence[ClauseFinding]
    recommendations: Sequence[Recommendation]
    candidates: Sequence[CandidateFinding]
    workloads: Sequence[Workload]
    notes: Sequence[str]
    overrides: Mapping[str, object]
    _operator: Operator
    _structure: str
    _featured: Mapping[str, Subject]  # for each platform, the dtype that stands for it
    _grid: Sequence[Sample]
    _rule: Rule | None

    @property
    def worst_regret(self) -> float:
        """That of the user's rule, or else the operator's: on the user's cases, or else on the grid."""
        if self.workloads:
            return max(
                each.scores["rule" if self._rule else "vendor"].regret.worst for each in self.workloads
            )
        return max(row.rule.regret.worst if row.rule else row.worst_regret for row in self.thresholds)

    @property
    def table(self) -> "DataFrame":
        """A row for each platform, dtype and L2 state."""
        from pandas import DataFrame

        frame = DataFrame([{name: getattr(row, name) for name in _COLUMNS} for row in self.thresholds])
        return frame.astype(dict.fromkeys(("crossover_step", "low_step", "high_step"), "Int64"))

    def plot(self, path: str | PathLike[str] | None = None, *, platform: str | None = None) -> "Figure":
        """One platform's crossover curves; without `platform`, if there are several, all their bands."""
        from npusim.views.study.bands import plot_bands
        from npusim.views.study.curves import plot_curves

        if platform is None and len(self._featured) > 1:
            return plot_bands(self, path)
        return plot_curves(self, self._platform(platform), path)

    def plot_map(self, path: str | PathLike[str] | None = None, *, platform: str | None = None) -> "Figure":
        """The winner and the regret at each step and size, on one platform: by default the first."""
        from npusim.views.study.regret_map import plot_map

        return plot_map(self, self._platform(platform), path)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from npusim.views.study.page import report_page

        write_text(Path(path), report_page(self))

    def save_runs(self, path: str | PathLike[str]) -> None:
        """Write a run file with a measurement for each platform and each parameter that drives its bands."""
        structure = (
            str(Path(self._structure).resolve()) if self._structure != self.operator else self.operator
        )
        measurements = [each for name in self._featured for each in self._measurements(name)]
        if not measurements:
            raise InputError("no uncertain parameter moves a crossover, so there is nothing to measure")
        write_text(Path(path), run_file(structure, measurements))

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim validate --json` prints."""
        names = (
            *("operator", "worst_regret", "thresholds", "clauses", "recommendations", "candidates"),
            *("workloads", "notes", "overrides"),
        )
        fields = msgspec.to_builtins({name: getattr(self, name) for name in names}, enc_hook=str)
        return {"format_version": FORMAT_VERSION, "npusim_version": __version__, **fields}

    def __str__(self) -> str:
        from npusim.views.study.findings import findings
        from npusim.views.study.markup import markdown

        return markdown(findings(self))

    def _repr_markdown_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return (
            f"<{self.operator} validated on {', '.join(self._featured)}: {len(self.thresholds)} thresholds, "
            f"worst regret {self.worst_regret:.2f}, simulated>"
        )

    @property
    def _study(self) -> Study:
        return study_of(self._operator)

    def _platform(self, name: str | None) -> str:
        names = {each.lower(): each for each in self._featured}
        wanted = next(iter(names)) if name is None else str(name).lower()
        if wanted not in names:
            raise unknown("platform in this study,", name, self._featured)
        return names[wanted]

    def _rows(self, platform: str) -> list[Threshold]:
        """A platform's rows. Without L2, warm says nothing that cold does not."""
        rows = [row for row in self.thresholds if row.platform == platform]
        has_l2 = self._featured[platform].platform.hardware.l2.bytes
        return rows if has_l2 else [row for row in rows if row.l2 == rows[0].l2]

    def _featured_row(self, platform: str) -> Threshold:
        return next(row for row in self._rows(platform) if row.dtype == self._featured[platform].dtype)

    def _measurements(self, platform: str) -> list[Measurement]:
        """One for each parameter that drives a band of the featured dtype."""
        found: dict[str, Measurement] = {}
        for row in self._rows(platform):
            if row.measurement and row.dtype == self._featured[platform].dtype:
                found.setdefault(row.measurement.parameter, row.measurement)
        return list(found.values())

    def _runs_at_threshold(self, platform: str) -> list[Result]:
        axis, warm = self._featured[platform].axis(), self._featured_row(platform).l2 == "warm"
        launches = [axis.bench.launch(axis.at_threshold, kernel) for kernel in axis.bench.pair]
        return [Result(launch, launch.sound_program(), warm, False) for launch in launches]
