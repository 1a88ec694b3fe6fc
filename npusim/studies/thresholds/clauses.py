"""What each clause beside the threshold does: where it alone decides the kernel, and at what price."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from npusim.frontends.study import Study
from npusim.records.thresholds import (
    TIE,
    ClauseFinding,
    Finding,
    Point,
    Regret,
    Sample,
)
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.regret import summarise
from npusim.studies.thresholds.rules import check_statement, pick, required_kernel

_MAX_PRICED = 20


class ClauseTrial(Struct, frozen=True):
    """The calls of one dtype that were tried, and for each clause the samples that it decides."""

    points: list[Point]
    decided: list[list[Sample]]


def try_clauses(axis: Axis, states: Sequence[str]) -> ClauseTrial:
    bench, study = axis.bench, axis.bench.study
    found, steps = [], [max(axis.vendor_step // 4, axis.first), *axis.grid_steps]
    for size in sorted({*axis.study_sizes, *_edges(axis)}):
        found += bench.along(axis.dtype, steps, size)
        found += bench.off_axis(axis.dtype, steps, size)
    points = list({(point.shape, repr(point.attrs)): point for point in found}.values())
    check_statement(bench.operator.name, study, points)
    decided = []
    for index in range(len(study.clauses)):
        own = [p for p in points if pick(study, p, p.vendor_step, without=[index]) != p.vendor_kernel]
        count = min(len(own), _MAX_PRICED)
        spread = [own[n * (len(own) - 1) // max(count - 1, 1)] for n in range(count)]
        decided.append(bench.samples(spread, states))
    return ClauseTrial(points, decided)


def _edges(axis: Axis) -> Iterator[int]:
    """The sizes at which a clause is about to start or stop failing, as its price is greatest there."""

    def failed(size: int) -> tuple[int, ...]:
        points = axis.bench.along(axis.dtype, axis.grid_steps[:1], size)
        return points[0].failed_clauses if points else ()

    for low, high in pairwise(axis.study_sizes):
        below, above = failed(low), failed(high)
        if below == above:
            continue
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if failed(middle) == below else (low, middle)
        yield low if len(below) > len(above) else high


def clause_findings(platform: str, study: Study, trials: Sequence[ClauseTrial]) -> list[ClauseFinding]:
    """A clause that holds on every shape tried has no finding, and neither has one that a ban makes moot."""
    points = [point for trial in trials for point in trial.points]
    findings = []
    for index, clause in enumerate(study.clauses):
        tried = [point for point in points if clause.correctness or not required_kernel(study, point)]
        if not any(index in point.failed_clauses for point in tried):
            continue
        samples = [sample for trial in trials for sample in trial.decided[index]]
        ratios = [s.times_us[s.point.vendor_kernel] / _other_us(s) for s in samples]
        price = summarise(samples, ratios) if samples else None
        finding = _finding(price, clause.correctness)
        findings.append(ClauseFinding(platform, clause.text, finding, len(tried), price, clause.note))
    return findings


def _other_us(sample: Sample) -> float:
    return next(time for kernel, time in sample.times_us.items() if kernel != sample.point.vendor_kernel)


def _finding(price: Regret | None, correctness: bool) -> Finding:
    if price is None:
        return "redundant"
    if correctness:
        return "correctness"
    if price.mean < 1:
        return "saves time"
    return "costs time" if price.worst > TIE else "harmless"
