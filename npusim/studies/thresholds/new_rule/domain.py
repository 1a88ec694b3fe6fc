"""Where a new rule may depart from the vendor's, and the workload that it is to serve there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import gcd

from npusim.launch.operators import resolve_attributes
from npusim.records.rule import Condition, Fact
from npusim.records.thresholds import Point
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.request import Request
from npusim.studies.thresholds.space import Family, ShapeFamily, StatedFamily, Where
from npusim.studies.thresholds.statement import attribute_facts

_AROUND_FIXED_SIZE = 1.25
_MOST_OTHERS = 4


@dataclass(frozen=True)
class Domain:
    """The families are attacked, and those with a share make up the workload. `scope` bounds them."""

    families: list[Family]
    scope: tuple[Condition, ...]
    facts: list[Fact]

    def holds(self, point: Point) -> bool:
        return all(each.holds(point.facts) for each in self.scope)

    def workload(self, bench: Bench, dtypes: Sequence[str], count: int, skip: int) -> list[Point]:
        """Evenly spread calls, less those that cannot run. Another `skip` gives other calls."""
        shares = [family.share for family in self.families]
        shares = shares if any(shares) else [1] * len(shares)
        found = [
            family.at(bench, dtypes[int(kind * len(dtypes))], tuple(where))
            for family, share in zip(self.families, shares, strict=True)
            for *where, kind in even_places(len(family.ends) + 1, round(count * share / sum(shares)), skip)
        ]
        return [point for point in found if point and self.holds(point) and not point.required]


def even_places(axes: int, count: int, skip: int) -> Iterator[Where]:
    """Roberts's additive sequence, which fills a cube more evenly than random places do."""
    root = 2.0
    for _ in range(30):
        root = (1 + root) ** (1 / (axes + 1))
    return (
        tuple((0.5 + n / root**axis) % 1 for axis in range(1, axes + 1)) for n in range(skip, skip + count)
    )


def find_domain(request: Request, cases: Sequence[Point]) -> Domain:
    """A study's domain is widened to hold the user's shapes and cases."""
    subject = next(iter(request.subjects.values()))
    bench, study = subject.bench, subject.bench.study
    if not study:
        facts = bench.vocabulary.facts(bench.operator)
        return Domain([*request.families], tuple(_shape_scope(bench, request.families)), facts)
    corners = (
        family.at(bench, dtype, where)
        for family in request.families
        for dtype in subject.dtypes
        for where in product((0.0, 1.0), repeat=len(family.axes))
    )
    own = [*cases, *filter(None, corners)]

    def widened(ends: tuple[int, int], fact: str) -> tuple[int, int]:
        values = [*ends, *(max(point.facts[fact], 1) for point in own)]
        return min(values), max(values)

    if fixed := request.elements:
        size, ends = "elements", (int(fixed / _AROUND_FIXED_SIZE) or 1, int(fixed * _AROUND_FIXED_SIZE))
    else:
        stated = (64_000, study.size_bytes, *study.grid_bytes)
        size, ends = "bytes", study.workload_bytes or (min(stated), max(stated[1:]))
    sizes, steps = widened(ends, size), widened(study.workload_steps_bytes or study.steps_bytes, "step_bytes")
    mix = [
        (0 if request.families else share, attrs, None) for share, attrs in study.mix or [(1, study.attrs)]
    ]
    others = [(0, study.attrs, other) for other in range(_MOST_OTHERS if study.others else 0)]
    families: list[Family] = [
        StatedFamily(sizes, steps, attrs, share, other, bool(fixed))
        for share, attrs, other in (*mix, *others)
    ]
    families += request.families
    facts = bench.vocabulary.facts(
        bench.operator, subject.axes[0].along([subject.axes[0].vendor_step])[0].facts
    )
    seen = [
        p
        for f in families
        for where in even_places(len(f.ends), 32, 0)
        for d in subject.dtypes
        if (p := f.at(bench, d, where))
    ]
    scope = [*_within(size, *sizes), *_within("step_bytes", *steps)]
    for fact in facts:  # a flag that no call of the study turns is no ground for advice
        if fact.is_flag and len(values := {point.facts[fact.name] for point in (*seen, *own)}) == 1:
            scope.append(Condition(fact.name, ">=" if values.pop() else "<", 1))
    return Domain(families, tuple(scope), facts)


def _within(fact: str, low: int, high: int) -> list[Condition]:
    return [Condition(fact, ">=", low), Condition(fact, "<", high + 1)]


def _shape_scope(bench: Bench, families: Sequence[ShapeFamily]) -> Iterator[Condition]:
    """The ends of each extent and attribute, and what all values of an extent are a multiple of."""
    vocabulary = bench.vocabulary
    picks = [f.shapes([values[n] for values in f.axes]) for f in families for n in (0, 1, -1)]
    extents = [padded for shapes in picks if (padded := vocabulary.padded(shapes))]
    for name, values in zip(vocabulary.extents, zip(*extents, strict=True), strict=True):
        yield from _within(name, min(values), max(values))
        if min(values) < max(values) and (common := gcd(*values)) > 1:
            yield Condition(name, "%", common)
    for name, attr in attribute_facts(bench.operator).items():
        given = [resolve_attributes(bench.operator, {**bench.attrs, **f.attrs})[attr] for f in families]
        if not isinstance(given[0], bool):
            yield from _within(name, min(given), max(given))
        elif len(set(given)) == 1:
            yield Condition(name, ">=" if given[0] else "<", 1)
