"""What each clause beside the threshold does: where it alone decides the kernel, and at what price."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from npusim.dtypes import parse_dtype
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
from npusim.studies.thresholds.bench import identity
from npusim.studies.thresholds.regret import summarise
from npusim.studies.thresholds.rules import check_statement, pick

_MAX_PRICED = 20


class ClauseTrial(Struct, frozen=True):
    """The calls of one dtype that were tried, and for each clause the samples that it decides."""

    points: list[Point]
    decided: list[list[Sample]]


def try_clauses(study: Study, axis: Axis, states: Sequence[str], crossover: int | None) -> ClauseTrial:
    """A clause that decides nothing today is tried with the threshold at the crossover, and then alone."""
    thresholds = [axis.vendor_step, *([crossover] if crossover else [])]
    steps = [max(axis.vendor_step // 4, axis.steps[0]), *axis.grid_steps(), thresholds[-1] - 1]
    width = parse_dtype(axis.dtype).itemsize
    sizes = sorted({size // width for size in (study.size_bytes, *study.grid_bytes)})
    found = []
    for size in sorted({*sizes, *_edges(axis, sizes)}):
        found += [*axis.along(steps, size), *axis.off_axis(steps, size)]
    points = list({identity(point): point for point in found}.values())
    check_statement(axis.bench.operator.name, study, points)
    decided = []
    for index in range(len(study.clauses)):
        rest = [n for n, clause in enumerate(study.clauses) if n != index and not clause.correctness]
        by_setting = (
            [
                p
                for p in points
                if pick(study, p, step, without=[index, *gone]) != pick(study, p, step, without=gone)
            ]
            for step, gone in ((thresholds[0], []), (thresholds[-1], []), (thresholds[-1], rest))
        )
        own = next(filter(None, by_setting), list[Point]())
        count = min(len(own), _MAX_PRICED)
        spread = [own[n * (len(own) - 1) // max(count - 1, 1)] for n in range(count)]
        decided.append([s for s in axis.bench.samples(spread, states) if len(s.times_us) > 1])
    return ClauseTrial(points, decided)


def _edges(axis: Axis, sizes: Sequence[int]) -> Iterator[int]:
    """The sizes at which a clause is about to start or stop failing, as its price is greatest there."""

    def failed(size: int) -> tuple[int, ...]:
        points = axis.along(axis.grid_steps()[:1], size)
        return points[0].failed_clauses if points else ()

    for low, high in pairwise(sizes):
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
        tried = [point for point in points if clause.correctness or not point.required]
        if not any(index in point.failed_clauses for point in tried):
            continue
        samples = [sample for trial in trials for sample in trial.decided[index]]
        ratios = [_price(sample, clause.otherwise) for sample in samples]
        price = summarise(samples, ratios) if samples else None
        finding = _finding(price, clause.correctness)
        findings.append(ClauseFinding(platform, clause.text, finding, len(tried), price, clause.note))
    return findings


def _price(sample: Sample, kernel: str) -> float:
    return sample.times_us[kernel] / next(time for other, time in sample.times_us.items() if other != kernel)


def _finding(price: Regret | None, correctness: bool) -> Finding:
    if price is None:
        return "redundant"
    if correctness:
        return "correctness"
    if price.mean < 1:
        return "saves time"
    return "costs time" if price.worst > TIE else "harmless"
