"""`validate` and what it returns."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from npusim.errors import InputError
from npusim.files.atomic import write_text
from npusim.launch.operators import OperatorLike
from npusim.platforms import PlatformLike
from npusim.progress import Progress
from npusim.records.validation import StudyFindings
from npusim.studies.thresholds.measurement import run_file
from npusim.studies.thresholds.rules import RuleLike
from npusim.studies.thresholds.run import run_study
from npusim.studies.thresholds.tasks import Subject
from npusim.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT_VERSION = 1


_COLUMNS = (
    *("platform", "dtype", "l2", "elements", "vendor_step", "crossover_step", "low_step", "high_step"),
    *("verdict", "mean_regret", "worst_regret", "worst_shape", "confidence"),
)


class Validation:
    """The findings, all simulated. `str()` gives them as Markdown; docs/validate.md describes the fields."""

    def __init__(self, found: StudyFindings, subjects: Mapping[str, Subject]) -> None:
        self._found, self._subjects = found, subjects
        self.operator, self.overrides, self.notes = found.operator, found.overrides, found.notes
        self.thresholds, self.clauses, self.candidates = found.thresholds, found.clauses, found.candidates
        self.recommendations, self.workloads = found.recommendations, found.workloads

    @property
    def worst_regret(self) -> float:
        """That of the user's rule, or else the operator's: on the user's cases, or else on the grid."""
        return self._found.worst_regret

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

        if platform is None and len(self._found.featured) > 1:
            return plot_bands(self._found, path)
        return plot_curves(self._found, self._found.platform(platform), path)

    def plot_map(self, path: str | PathLike[str] | None = None, *, platform: str | None = None) -> "Figure":
        """The winner and the regret at each step and size, on one platform: by default the first."""
        from npusim.views.study.regret_map import plot_map

        return plot_map(self._found, self._found.platform(platform), path)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from npusim.views.study.page import report_page

        found = self._found
        runs = {
            name: each.runs_at_threshold(found.featured_row(name).l2) for name, each in self._subjects.items()
        }
        files = {name: run_file(found.structure, found.measurements(name)) for name in runs}
        write_text(Path(path), report_page(found, runs, files))

    def save_runs(self, path: str | PathLike[str]) -> None:
        """Write a run file with a measurement for each platform and each parameter that drives its bands."""
        structure = (
            str(Path(self._found.structure).resolve())
            if self._found.structure != self.operator
            else self.operator
        )
        measurements = [each for name in self._found.featured for each in self._found.measurements(name)]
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

        return markdown(findings(self._found))

    def _repr_markdown_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return (
            f"<{self.operator} validated on {', '.join(self._found.featured)}: "
            f"{len(self.thresholds)} thresholds, worst regret {self.worst_regret:.2f}, simulated>"
        )


def validate(
    operator: OperatorLike,
    *,
    platform: PlatformLike | Sequence[PlatformLike] | None = None,
    dtype: object = None,
    l2: str | Sequence[str] | None = None,
    elements: int | None = None,
    overrides: Mapping[str, object] | None = None,
    rule: RuleLike | None = None,
    cases: str | PathLike[str] | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
    **attrs: object,
) -> Validation:
    """Test an operator's choice between two kernels against simulation.

    `platform`, `dtype` and `l2` each take one value or several. By default they are those that the operator's
    study names, cold and warm. `elements` holds the size fixed. `rule` is tested beside the operator's own: a
    threshold, a threshold for each dtype, or a function from a call to a kernel's name. `cases` is a file of
    calls on which each rule is scored too. Other keywords are the operator's attributes.
    """
    return Validation(
        *run_study(operator, platform, dtype, l2, elements, overrides, rule, cases, jobs, progress, attrs)
    )
