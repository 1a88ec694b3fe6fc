"""`validate` and what it returns."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

import msgspec

from npusim.analysis.uncertainty import COVER
from npusim.errors import InputError
from npusim.files.atomic import as_path, require_writable, write_text
from npusim.formats.cases import read_cases
from npusim.formats.cases.case import CaseList
from npusim.launch.operators import OperatorLike, load_operator, resolve_attributes
from npusim.launch.shapes import ShapeLike
from npusim.platforms import PlatformLike, load_platform
from npusim.progress import Progress
from npusim.records.rule import RecommendedRule
from npusim.records.thresholds import CandidateFinding, ClauseFinding, Recommendation, Workload
from npusim.studies.pool import check_jobs
from npusim.studies.thresholds.inquiry import Inquiry
from npusim.studies.thresholds.measurement import run_file
from npusim.studies.thresholds.request import read_request
from npusim.studies.thresholds.rules import RuleLike
from npusim.version import __version__
from npusim.views.study.details import details
from npusim.views.study.header import header
from npusim.views.study.markup import markdown
from npusim.views.study.summary import summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT_VERSION = 1


_COLUMNS = (
    *("platform", "dtype", "l2", "elements", "vendor_step", "crossover_step", "low_step", "high_step"),
    *("verdict", "mean_regret", "worst_regret", "worst_shape", "confidence"),
)


class Validation:
    """The findings, all simulated. `str()` gives their summary as Markdown; docs/validate.md has the fields.

    `thresholds` and `table` are ready at once. The rule is searched for when something first needs it.
    """

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._found = inquiry, inquiry.verdicts
        self.operator, self.thresholds = self._found.operator, self._found.thresholds
        self.overrides, self.notes = self._found.overrides, self._found.notes

    @property
    def recommended_rule(self) -> RecommendedRule:
        """Where each platform should depart from the vendor's choice, the gain, and the worst case."""
        return self._inquiry.rule

    @property
    def recommendations(self) -> Sequence[Recommendation]:
        """For each platform and dtype, how far the threshold alone can safely move."""
        return self._inquiry.recommendations

    @property
    def clauses(self) -> Sequence[ClauseFinding]:
        """What each clause beside the threshold costs or saves."""
        return self._inquiry.clauses

    @property
    def candidates(self) -> Sequence[CandidateFinding]:
        """Where each candidate kernel would win."""
        return self._inquiry.candidates

    @property
    def workloads(self) -> Sequence[Workload]:
        """The regret of each rule on the user's cases."""
        return self._inquiry.workloads

    @property
    def worst_regret(self) -> float:
        """That of the user's rule, or else the operator's: on the user's cases, or else on the grid."""
        return self._inquiry.worst_regret

    def choose(
        self, *, platform: PlatformLike | None = None, shape: ShapeLike, dtype: object, **attrs: object
    ) -> str:
        """The name of the kernel that the recommended rule picks for a call, as the saved header does.

        `platform` is one of those studied, and may be left out if there is only one. Other keywords are the
        operator's attributes.

        >>> study = npusim.validate("fill_diagonal_v2", platform="950", dtype="float32")
        >>> study.choose(shape=(50_000, 400), dtype="float32", wrap=True)
        'sparse'
        """
        if platform is None and len(self._found.platforms) > 1:
            raise InputError(f"name the platform; choose from {', '.join(self._found.platforms)}")
        return self._inquiry.choose(self._platform(platform), dtype, shape, attrs)

    def _platform(self, platform: PlatformLike | None) -> str:
        """A platform of the study, by its name or as it was given."""
        if platform is None or str(platform).lower() in map(str.lower, self._found.platforms):
            return self._found.platform(None if platform is None else str(platform))
        return self._found.platform(load_platform(platform).name)

    @property
    def table(self) -> "DataFrame":
        """A row for each platform, dtype and L2 state."""
        from pandas import DataFrame

        frame = DataFrame({name: [getattr(row, name) for row in self.thresholds] for name in _COLUMNS})
        return frame.astype(dict.fromkeys(("crossover_step", "low_step", "high_step"), "Int64"))

    def plot(self, path: str | PathLike[str] | None = None, *, platform: str | None = None) -> "Figure":
        """One platform's crossover curves; without `platform`, if there are several, all their bands."""
        from npusim.views.study.bands import plot_bands
        from npusim.views.study.curves import plot_curves

        if platform is None and len(self._found.platforms) > 1:
            return plot_bands(self._found, path)
        return plot_curves(self._found, self._platform(platform), path)

    def plot_map(self, path: str | PathLike[str] | None = None, *, platform: str | None = None) -> "Figure":
        """The winner and the regret at each step and size, on one platform: by default the first."""
        from npusim.views.study.regret_map import plot_map

        return plot_map(self._found, self._platform(platform), path)

    def save_header(self, path: str | PathLike[str]) -> None:
        """Write the recommended rule as a self-contained C++ header, for all the platforms studied."""
        require_writable(as_path(path))
        write_text(as_path(path), header(self._found, self.recommended_rule))

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from npusim.views.study.page import Pair, report_page, telling_steps

        require_writable(as_path(path))
        found, inquiry = self._found, self._inquiry
        pairs = {
            name: [Pair(row, step, inquiry.runs(row, step)) for row, step in telling_steps(found, name)]
            for name in found.platforms
        }
        run_files = {name: run_file(inquiry.structure, found.measurements(name)) for name in found.platforms}
        write_text(as_path(path), report_page(found, inquiry.rule, inquiry.advice, pairs, run_files))

    def save_runs(self, path: str | PathLike[str]) -> None:
        """Write a run file with a measurement for each platform and each parameter that drives its bands."""
        measurements = [each for name in self._found.platforms for each in self._found.measurements(name)]
        if not measurements:
            raise InputError("no uncertain parameter moves a crossover, so there is nothing to measure")
        write_text(as_path(path), run_file(self._inquiry.structure, measurements))

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim validate --json` prints."""
        names = (
            *("operator", "worst_regret", "thresholds", "clauses", "recommendations", "candidates"),
            *("workloads", "notes", "overrides", "recommended_rule"),
        )
        fields = msgspec.to_builtins(
            {name: getattr(self, name) for name in names}, enc_hook=str, str_keys=True
        )
        return {
            "format_version": FORMAT_VERSION,
            "npusim_version": __version__,
            **fields,
            "band_cover": COVER,
        }

    def details(self) -> str:
        """The summary and all that it leaves out, as Markdown."""
        return f"{self}\n\n{markdown(details(self._found, self.recommended_rule, self._inquiry.advice))}"

    def __str__(self) -> str:
        return markdown(summary(self._found, self.recommended_rule, self.workloads))

    def _repr_markdown_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return (
            f"<{self.operator} validated on {', '.join(self._found.platforms)}: "
            f"{len(self.thresholds)} thresholds, worst regret {self.worst_regret:.2f}, simulated>"
        )


def validate(
    operator: OperatorLike,
    *,
    platform: PlatformLike | Sequence[PlatformLike] | None = None,
    dtype: object = None,
    l2: str | Sequence[str] | None = None,
    elements: int | None = None,
    shape: str | Sequence[str] | None = None,
    overrides: Mapping[str, object] | None = None,
    rule: RuleLike | None = None,
    cases: str | PathLike[str] | None = None,
    file_encoding: str | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
    **attrs: object,
) -> Validation:
    """Test an operator's choice among its kernels against simulation, and recommend a rule.

    `platform`, `dtype` and `l2` each take one value or several. By default they are those that the operator's
    study names, cold and warm. `elements` holds the size fixed. `shape` has ranges, such as `8:512x16:8192`,
    and `cases` is a file of calls, in `encoding` or `file_encoding`. The recommended rule is optimised for
    either, and an operator with no study needs one of them. `overrides` changes platform keys. `rule` is
    tested beside the operator's own: a threshold, a threshold for each dtype, or a function from a call to a
    kernel's name. `jobs` is the number of processes, and `progress(done, total)` follows the verdicts. Other
    keywords, `attrs`, are the operator's attributes.

    >>> study = npusim.validate("fill_diagonal_v2", platform="950", dtype="float32", l2="cold")
    >>> study.thresholds[0].verdict
    'not applicable'
    """
    found = load_operator(operator)
    check_jobs(jobs)
    if "encoding" in attrs and "encoding" not in found.attributes:
        file_encoding = cast(str | None, attrs.pop("encoding"))
    if shape is not None and "shape" in found.attributes:
        attrs["shape"], shape = shape, None
    resolve_attributes(found, attrs)
    request = read_request(
        operator,
        platform=platform,
        dtype=dtype,
        l2=l2,
        elements=elements,
        shapes=[] if shape is None else [shape] if isinstance(shape, str) else shape,
        cases=CaseList([], []) if cases is None else read_cases(cases, found, file_encoding),
        overrides=overrides,
        attrs=attrs,
    )
    return Validation(Inquiry(request, rule, overrides or {}, jobs, progress))
