"""The regret of each rule on a user's own cases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from npusim.errors import InputError
from npusim.formats.cases import Case
from npusim.frontends.study import Study
from npusim.launch.operators import OperatorLike, load_operator
from npusim.platforms import Platform
from npusim.records.thresholds import (
    Sample,
    Score,
    Workload,
)
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.regret import best_us, chosen_us, regret_of
from npusim.studies.thresholds.rules import Rule

Outcome: TypeAlias = tuple[list[Sample] | str, int]
"""The samples of a case, or why it has none, and how often it is launched."""


def run_cases(
    operator: OperatorLike,
    platform: Platform,
    attrs: Mapping[str, object],
    cases: Sequence[Case],
    states: Sequence[str],
) -> list[Outcome]:
    bench = Bench(load_operator(operator), platform, attrs)

    def attempt(case: Case) -> list[Sample] | str:
        try:
            return bench.samples([bench.point(case.dtype, case.shapes, case.attrs)], states)
        except InputError as error:
            return str(error)

    return [(attempt(case), case.count) for case in cases]


def require_some(outcomes: list[Outcome], platform: str) -> list[Outcome]:
    if all(isinstance(found, str) for found, _ in outcomes):
        raise InputError(f"none of the cases can run on {platform}: {outcomes[0][0]}")
    return outcomes


def score_cases(
    study: Study, platform: str, l2: str, outcomes: Sequence[Outcome], rules: Mapping[str, Rule]
) -> Workload:
    skipped = Counter(found for found, _ in outcomes if isinstance(found, str))
    ran = [(s, count) for found, count in outcomes if not isinstance(found, str) for s in found if s.l2 == l2]
    least = sum(best_us(study, sample) * count for sample, count in ran)
    scores = {
        name: Score(
            regret_of(study, rule, [sample for sample, _ in ran]),
            sum(chosen_us(study, rule, sample) * count for sample, count in ran) / least,
        )
        for name, rule in rules.items()
    }
    return Workload(platform, l2, len(ran), dict(skipped), scores)
