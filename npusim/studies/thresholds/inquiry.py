"""A study in progress. Its verdicts are found at once; all else waits until it is asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from math import log2
from os import PathLike
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from npusim.analysis.simulation import Simulation
from npusim.dtypes import parse_dtype
from npusim.errors import InputError
from npusim.launch.shapes import ShapeLike
from npusim.progress import Progress
from npusim.records.rule import Chip, ChipRule, RecommendedRule
from npusim.records.thresholds import (
    CandidateFinding,
    ClauseFinding,
    Point,
    Recommendation,
    Sample,
    Threshold,
    Workload,
)
from npusim.records.validation import Advice, Verdicts
from npusim.studies.pool import map_in_processes
from npusim.studies.thresholds.bench import Times, identity
from npusim.studies.thresholds.candidates import try_candidates
from npusim.studies.thresholds.clauses import clause_findings, try_clauses
from npusim.studies.thresholds.new_rule.domain import Domain, find_domain
from npusim.studies.thresholds.new_rule.evidence import Ground
from npusim.studies.thresholds.new_rule.search import Search, chip_of
from npusim.studies.thresholds.new_rule.single_threshold import recommendation
from npusim.studies.thresholds.new_rule.whole import choice, whole_rule
from npusim.studies.thresholds.regret import regret_of
from npusim.studies.thresholds.request import Request, Subject
from npusim.studies.thresholds.rules import Rule, RuleLike, parse_rule, vendor_rule
from npusim.studies.thresholds.space import StatedFamily, between
from npusim.studies.thresholds.thresholds import Judged, judge_axes
from npusim.studies.thresholds.workload import Outcome, run_cases, score_cases

Value = TypeVar("Value")


class Inquiry:
    """It pickles if its operator's source and the user's rule do."""

    def __init__(
        self,
        request: Request,
        rule: RuleLike | None,
        overrides: Mapping[str, object],
        jobs: int,
        progress: Progress | None,
    ) -> None:
        self._request, self._given_rule, self._jobs = request, rule, jobs
        self._subjects, self._states = request.subjects, request.states
        self._bench = bench = next(iter(self._subjects.values())).bench
        if own := self._own_rule:  # a faulty rule fails before the work
            for axis in next(iter(self._subjects.values())).axes[:1]:
                own(*axis.along([axis.vendor_step]))
        self._outcomes = self._on_each(self._run_cases) if request.cases else {}
        judged = self._on_each(self._judge, progress)
        self._judged = {name: rows for name, (rows, _) in judged.items()}
        study, rows = bench.study, [each for rows in self._judged.values() for each in rows]
        self.verdicts = Verdicts(
            operator=bench.operator.name,
            kernels=bench.kernels,
            clauses=[clause.text for clause in study.clauses] if study else [],
            usual_attrs={**bench.operator.attributes, **(study.attrs if study else {})},
            platforms={name: subject.bench.platform for name, subject in self._subjects.items()},
            featured_dtype=request.featured_dtype,
            thresholds=[each.row for each in rows],
            grids=[each.grid for each in rows],
            has_own_rule=rule is not None,
            notes=[*request.notes, *(note for _, notes in judged.values() for note in notes)],
            overrides=dict(overrides),
        )

    @property
    def structure(self) -> str:
        """The operator, as a run file names it."""
        source = self._bench.source
        is_path = isinstance(source, str | PathLike) and (
            str(source).lower().endswith(".py") or Path(source).is_dir()
        )
        return str(Path(str(source)).resolve()) if is_path else self.verdicts.operator

    @property
    def _own_rule(self) -> Rule | None:
        given = self._given_rule
        return None if given is None else parse_rule(self._bench.study, self._bench.kernels, given)

    @property
    def worst_regret(self) -> float:
        """That of the user's rule, or else the vendor's: on the user's cases, or else on the grid."""
        samples = [
            s
            for each in self._outcomes.values()
            for found, _ in each
            if not isinstance(found, str)
            for s in found
        ]
        if not samples and (rows := self.verdicts.thresholds):
            return max(row.rule.regret.worst if row.rule else row.worst_regret for row in rows)
        samples = samples or [sample for _, scored in self._searched.values() for sample in scored]
        return regret_of(self._own_rule or vendor_rule, samples).worst if samples else 1

    @cached_property
    def rule(self) -> RecommendedRule:
        dtypes = [dtype for name in self._subjects for dtype in self._dtypes(name)]
        workload = "cases" if self._outcomes else "shapes" if self._request.families else "study"
        chips = [self._searched[name][0] for name in self._subjects]
        return whole_rule(self._bench, chips, self._domain, dtypes, self._states, workload)

    def choose(self, platform: str, dtype: object, shape: ShapeLike, attrs: Mapping[str, object]) -> str:
        bench = self._subjects[platform].bench
        vendors = bench.plan(dtype, shape, attrs).selected  # a call that the operator refuses is an error
        try:
            point = bench.point(dtype, shape, attrs)
        except InputError:
            return vendors
        return choice(self.rule, point)

    @cached_property
    def clauses(self) -> list[ClauseFinding]:
        return [each for found in self._on_each(self._try_clauses).values() for each in found]

    @cached_property
    def candidates(self) -> list[CandidateFinding]:
        return [each for found in self._on_each(self._try_candidates).values() for each in found]

    @cached_property
    def recommendations(self) -> list[Recommendation]:
        study, family, found = self._bench.study, self._domain.families[0], []
        if not (study and isinstance(family, StatedFamily)):
            return []
        rungs = int(2 * log2(family.sizes[1] / family.sizes[0])) + 2
        for name, subject in self._subjects.items():
            clauses = [each for each in self.clauses if each.platform == name]
            for axis in subject.axes:
                width = 1 if family.in_elements else parse_dtype(axis.dtype).itemsize
                sizes = [round(between(*family.sizes, (rung + 0.5) / rungs) / width) for rung in range(rungs)]
                samples = [sample for sample in self._searched[name][1] if sample.point.dtype == axis.dtype]
                found.append(recommendation(study, axis, sizes, samples, self.rule, self._own_rule, clauses))
        return [each for each in found if each]

    @cached_property
    def workloads(self) -> list[Workload]:
        if not self._outcomes:
            return []
        rules: dict[str, Rule] = {"vendor": vendor_rule, "recommended": partial(choice, self.rule)}
        rules |= {"rule": own} if (own := self._own_rule) else {}
        return [
            score_cases(name, l2, ran, rules) for name, ran in self._outcomes.items() for l2 in self._states
        ]

    @property
    def advice(self) -> Advice:
        return Advice(self.clauses, self.recommendations, self.candidates, self.workloads)

    def runs(self, row: Threshold, step: int) -> list[Simulation]:
        """Both of a row's kernels at one of its steps."""
        (axis,) = (
            self._subjects[row.platform].axes[j.axis] for j in self._judged[row.platform] if j.row is row
        )
        (point,) = axis.along([step])
        return [axis.bench.simulation(point, kernel, row.l2) for kernel in axis.pair]

    def _run_cases(self, subject: Subject) -> list[Outcome]:
        return run_cases(subject.bench, self._request.cases, self._states)

    def _judge(self, subject: Subject) -> tuple[list[Judged], list[str]]:
        at_one_size = subject.bench.study and not self._request.elements
        return judge_axes(
            subject.axes, self._states, self._own_rule, self._request.featured_dtype if at_one_size else None
        )

    def _try_clauses(self, subject: Subject) -> list[ClauseFinding]:
        study, name, trials = subject.bench.study, subject.bench.platform.name, []
        if not (study and study.clauses):
            return []
        for number, axis in enumerate(subject.axes):
            crossover = max(j.row.crossover_step or 0 for j in self._judged[name] if j.axis == number)
            trials.append(try_clauses(study, axis, self._states, crossover))
        return clause_findings(name, study, trials)

    def _try_candidates(self, subject: Subject) -> list[CandidateFinding]:
        axes = [axis for axis in subject.axes if axis.dtype == self._request.featured_dtype] or subject.axes
        return try_candidates(axes[0], self._states) if axes else []

    def _cases(self, name: str) -> list[tuple[Point, float]]:
        counts: dict[object, tuple[Point, float]] = {}
        for found, count in self._outcomes.get(name, ()):
            if not isinstance(found, str):
                point = found[0].point
                counts[identity(point)] = point, count + counts.get(identity(point), (point, 0))[1]
        return list(counts.values())

    def _dtypes(self, name: str) -> list[str]:
        names = dict.fromkeys(
            [*self._subjects[name].dtypes, *(point.dtype for point, _ in self._cases(name))]
        )
        return sorted(names, key=lambda dtype: parse_dtype(dtype).itemsize)

    @cached_property
    def _domain(self) -> Domain:
        return find_domain(
            self._request, [point for name in self._subjects for point, _ in self._cases(name)]
        )

    @cached_property
    def _searched(self) -> dict[str, tuple[ChipRule, list[Sample]]]:
        """For each platform, its rule and the samples that scored it."""
        alike: dict[Chip, list[str]] = {}
        for name, subject in self._subjects.items():
            alike.setdefault(chip_of(subject.bench), []).append(name)
            subject.bench.jobs = self._jobs
        return {name: found for names in alike.values() for name, found in self._search(names).items()}

    def _simulated(self, name: str) -> Iterator[Point]:
        """The calls that a platform's verdicts simulated whole."""
        for row, grid, axis, _ in self._judged[name]:
            yield from (sample.point for sample in grid if not sample.rough)
            yield from self._subjects[name].axes[axis].along(row.steps)

    def _search(self, names: Sequence[str]) -> dict[str, tuple[ChipRule, list[Sample]]]:
        grounds = [
            Ground(
                self._subjects[name].bench,
                self._dtypes(name),
                [each.row for each in self._judged[name]],
                list(self._simulated(name)),
                self._cases(name),
                {each.rough for each in self._judged[name]} == {True},
            )
            for name in names
        ]
        search = Search(grounds, self._domain, self._states)
        return {
            rule.platform: (
                rule,
                [
                    replace(s, weight=t.weight)
                    for t in search.evidence.held_out[rule.platform]
                    for s in t.samples
                ],
            )
            for rule in search.run()
        }

    def _on_each(
        self, work: Callable[[Subject], Value], progress: Progress | None = None
    ) -> dict[str, Value]:
        """Work on each platform: in a process each, or for a single platform, with all processes."""
        subjects = list(self._subjects.values())
        for subject in subjects:
            subject.bench.jobs = self._jobs if len(subjects) == 1 else 1
        if progress:
            progress(0, len(subjects))
        jobs = min(self._jobs, len(subjects))
        found = map_in_processes(partial(_with_times, work, subjects), range(len(subjects)), jobs, progress)
        for subject, (_, times) in zip(subjects, found, strict=True):
            subject.bench.times |= times
        return {name: value for name, (value, _) in zip(self._subjects, found, strict=True)}


def _with_times(
    work: Callable[[Subject], Value], subjects: Sequence[Subject], index: int
) -> tuple[Value, Times]:
    """Only a subject's number is sent, so that an operator defined in a notebook reaches a forked worker."""
    return work(subjects[index]), subjects[index].bench.times
