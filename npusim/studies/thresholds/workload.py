"""The regret of each rule on a user's own cases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from npusim.errors import InputError
from npusim.formats.cases import Case
from npusim.records.thresholds import (
    Point,
    Sample,
    Score,
    Workload,
)
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.regret import best_us, chosen_us, regret_of
from npusim.studies.thresholds.rules import Rule

Outcome: TypeAlias = tuple[list[Sample] | str, int]
"""The samples of a case, or why it has none, and how often it is launched."""


def run_cases(bench: Bench, cases: Sequence[Case], states: Sequence[str]) -> list[Outcome]:
    def attempt(case: Case) -> Point | str:
        try:
            return bench.point(case.dtype, case.shapes, case.attrs)
        except InputError as error:
            return str(error)

    calls = list(map(attempt, cases))
    bench.samples([call for call in calls if isinstance(call, Point)], states)  # side by side
    found = [
        c if isinstance(c, str) else bench.samples([c], states) or "it is too long to simulate" for c in calls
    ]
    if all(isinstance(each, str) for each in found):
        raise InputError(f"none of the cases can run on {bench.platform.name}: {found[0]}")
    return [(each, case.count) for each, case in zip(found, cases, strict=True)]


def score_cases(platform: str, l2: str, outcomes: Sequence[Outcome], rules: Mapping[str, Rule]) -> Workload:
    skipped = Counter(found for found, _ in outcomes if isinstance(found, str))
    ran = [(s, count) for found, count in outcomes if not isinstance(found, str) for s in found if s.l2 == l2]
    least = sum(best_us(sample) * count for sample, count in ran)
    scores = {
        name: Score(
            regret_of(rule, [sample for sample, _ in ran]),
            sum(chosen_us(rule, sample) * count for sample, count in ran) / least,
        )
        for name, rule in rules.items()
    }
    return Workload(platform, l2, len(ran), dict(skipped), scores)
