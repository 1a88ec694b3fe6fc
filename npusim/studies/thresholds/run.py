"""Running a threshold study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, TypeVar

import msgspec

from npusim.dtypes import parse_dtype
from npusim.formats.cases import Case, read_cases
from npusim.frontends.study import Study
from npusim.launch.operators import OperatorLike, load_operator, resolve_attributes
from npusim.platforms import PlatformLike
from npusim.progress import Progress
from npusim.records.thresholds import (
    ClauseFinding,
    OwnRule,
    Threshold,
)
from npusim.records.validation import Featured, StudyFindings
from npusim.studies.pool import check_jobs, map_in_processes
from npusim.studies.thresholds.band import Band
from npusim.studies.thresholds.bench import study_of
from npusim.studies.thresholds.clauses import clause_findings
from npusim.studies.thresholds.recommendation import recommendation
from npusim.studies.thresholds.regret import regret_of
from npusim.studies.thresholds.request import Request, read_request
from npusim.studies.thresholds.rules import Rule, RuleLike, Thresholds, parse_rule, vendor_rule
from npusim.studies.thresholds.tasks import Evidence, Subject, screen_subject, study_subject
from npusim.studies.thresholds.workload import Outcome, require_some, run_cases, score_cases

Value = TypeVar("Value")

_CASES_IN_A_TASK = 25


def run_study(
    operator: OperatorLike,
    platform: PlatformLike | Sequence[PlatformLike] | None,
    dtype: object,
    l2: str | Sequence[str] | None,
    elements: int | None,
    overrides: Mapping[str, object] | None,
    rule: RuleLike | None,
    cases: str | PathLike[str] | None,
    jobs: int,
    progress: Progress | None,
    attrs: Mapping[str, object],
) -> tuple[StudyFindings, dict[str, Subject]]:
    found = load_operator(operator)
    study = study_of(found)
    check_jobs(jobs)
    resolve_attributes(found, attrs)
    own = None if rule is None else parse_rule(study, rule)
    request = read_request(operator, study, platform, dtype, l2, elements, overrides, attrs)
    if own:
        own(request.subjects[0].axis().at_threshold)  # a faulty rule fails before the work
    listed = read_cases(cases, found) if cases is not None else None
    batches = _batches(listed.cases if listed else [], request)
    featured = _featured(study, request)

    screenings = len({_pilot_key(study, subject) for subject in request.subjects})
    runner = _Runner(jobs, progress, len(batches) * len(featured) + screenings + len(request.subjects))
    outcomes: dict[str, list[Outcome]] = {}
    for name, subject in featured.items() if batches else ():
        tasks = [
            partial(run_cases, operator, subject.platform, attrs, each, request.states) for each in batches
        ]
        outcomes[name] = require_some([outcome for batch in runner.run(tasks) for outcome in batch], name)
    evidence = _gather(study, request, featured, own, runner)

    clauses: list[ClauseFinding] = []
    for name in featured:
        clauses += clause_findings(
            name, study, [e.clauses for e in evidence if e.rows[0][0].platform == name]
        )
    recommended = [each for item in evidence if (each := recommendation(study, item, clauses, own))]
    workloads = []
    for name, ran in outcomes.items():
        rules: dict[str, Rule] = {"vendor": vendor_rule}
        if steps := {each.dtype: each.step for each in recommended if each.platform == name}:
            rules["recommended"] = Thresholds(study, steps)
        rules |= {"rule": own} if own else {}
        workloads += [score_cases(study, name, state, ran, rules) for state in request.states]

    return StudyFindings(
        operator=found.name,
        thresholds=[_with_rule(study, row, band, item, own) for item in evidence for row, band in item.rows],
        clauses=clauses,
        recommendations=recommended,
        candidates=[finding for item in evidence for finding in item.candidates],
        workloads=workloads,
        notes=[*(f"Skipped {line}" for line in request.skipped), *(listed.notes if listed else [])],
        overrides=dict(overrides or {}),
        definition=found,
        structure=str(operator) if str(operator).lower().endswith(".py") else found.name,
        featured={name: Featured(each.platform, each.dtype) for name, each in featured.items()},
        study=study,
        grid=[sample for item in evidence for sample in item.grid],
        rule=own,
    ), featured


class _Runner:
    """Runs lists of tasks under one count of progress."""

    def __init__(self, jobs: int, progress: Progress | None, total: int) -> None:
        self._jobs, self._progress, self._total, self._done = jobs, progress, total, 0
        self._report(0, 0)

    def run(self, tasks: Sequence[Callable[[], Value]]) -> list[Value]:
        # Only a task's number is sent, so that an operator defined in a notebook reaches a forked worker.
        values: list[Value] = map_in_processes(
            partial(_run_task, tasks), range(len(tasks)), self._jobs, self._report
        )
        self._done += len(tasks)
        return values

    def _report(self, done: int, _: int) -> None:
        if self._progress:
            self._progress(self._done + done, self._total)


def _run_task(tasks: Sequence[Callable[[], Any]], index: int) -> Any:
    return tasks[index]()


def _gather(
    study: Study, request: Request, featured: Mapping[str, Subject], own: Rule | None, runner: _Runner
) -> list[Evidence]:
    """Screen the parameters, then study each subject."""
    screenings = {
        (name, dtype): partial(screen_subject, replace(subject, dtype=dtype), request.states)
        for subject in request.subjects
        for name, dtype in [_pilot_key(study, subject)]
    }
    screened = dict(zip(screenings, runner.run(list(screenings.values())), strict=True))
    tasks = []
    for subject in request.subjects:
        effects, known = screened[_pilot_key(study, subject)]
        step = own.step(subject.dtype, subject.axis().vendor_step) if isinstance(own, Thresholds) else None
        tasks.append(partial(study_subject, subject, effects, known, step, subject in featured.values()))
    return runner.run(tasks)


def _pilot_key(study: Study, subject: Subject) -> tuple[str, str]:
    """The platform and dtype whose screening a subject uses. Dtypes at one size in bytes share one."""
    return subject.platform.name, subject.dtype if subject.elements else parse_dtype(study.dtypes[0]).name


def _featured(study: Study, request: Request) -> dict[str, Subject]:
    """For each platform, the subject of its candidates, timelines and run file."""
    preferred, featured = parse_dtype(study.dtypes[0]).name, {}
    for subject in request.subjects:
        if subject.platform.name not in featured or subject.dtype == preferred:
            featured[subject.platform.name] = subject
    return featured


def _batches(cases: Sequence[Case], request: Request) -> list[list[Case]]:
    """A case without a dtype runs in each of those studied."""
    dtypes = list(dict.fromkeys(subject.dtype for subject in request.subjects))
    typed = [replace(case, dtype=name) for case in cases for name in ([case.dtype] if case.dtype else dtypes)]
    return [typed[first : first + _CASES_IN_A_TASK] for first in range(0, len(typed), _CASES_IN_A_TASK)]


def _with_rule(study: Study, row: Threshold, band: Band, evidence: Evidence, own: Rule | None) -> Threshold:
    if own is None:
        return row
    regret = regret_of(study, own, [s for s in (*evidence.grid, *evidence.edges) if s.l2 == row.l2])
    if not isinstance(own, Thresholds):
        return msgspec.structs.replace(row, rule=OwnRule(None, None, regret))
    step = own.step(row.dtype, row.vendor_step)
    verdict = row.verdict if row.verdict == "not applicable" else band.verdict(step)
    return msgspec.structs.replace(row, rule=OwnRule(step, verdict, regret))
