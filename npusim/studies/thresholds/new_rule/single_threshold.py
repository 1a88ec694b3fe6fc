"""A recommended rule as one threshold for a dtype, and how both do on shapes that did not choose them."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from npusim.frontends.study import Study
from npusim.records.rule import RecommendedRule
from npusim.records.thresholds import ClauseFinding, Recommendation, Sample
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.new_rule.whole import choice
from npusim.studies.thresholds.regret import regret_of
from npusim.studies.thresholds.rules import Rule, pick, vendor_rule
from npusim.studies.thresholds.search import first_where


def recommendation(
    study: Study,
    axis: Axis,
    sizes: Sequence[int],
    samples: Sequence[Sample],
    rule: RecommendedRule,
    own: Rule | None,
    clauses: Sequence[ClauseFinding],
) -> Recommendation | None:
    """`own` is the user's rule. None where the threshold has nothing to decide."""
    # Rounding a shape to whole rows may take it just out of the sizes that were studied.
    at_any_size = replace(
        rule, scope=tuple(each for each in rule.scope if each.fact not in ("bytes", "elements"))
    )
    recommended, step = partial(choice, rule), _safe_step(axis, sizes, partial(choice, at_any_size))
    if not (samples and step):
        return None
    texts = {each.clause for each in clauses if each.finding == "costs time"}
    costly = [index for index, clause in enumerate(study.clauses) if clause.text in texts]
    return Recommendation(
        axis.bench.platform.name,
        axis.dtype,
        axis.vendor_step,
        step,
        regret_of(vendor_rule, samples),
        regret_of(recommended, samples),
        regret_of(lambda point: pick(study, point, step, without=costly), samples) if costly else None,
        regret_of(own, samples) if own else None,
    )


def _safe_step(axis: Axis, sizes: Sequence[int], rule: Rule) -> int | None:
    """The least move of the threshold that the rule makes at any size where no clause overrules it."""
    vendor, moves = axis.vendor_step, []
    for size in sizes:
        if (point := axis.at(vendor, size)) and not point.failed_clauses:
            moves.append(_move(axis, size, rule))
    if not moves:
        return None
    return vendor + (min(moves) if min(moves) > 0 else min(max(moves), 0))


def _move(axis: Axis, size: int, rule: Rule) -> int:
    def reach(kernel: str, steps: range) -> int:
        end = first_where(steps, lambda step: not ((point := axis.at(step, size)) and rule(point) == kernel))
        return end - steps.start

    upward = range(axis.vendor_step, axis.steps.stop + 1)
    downward = range(axis.vendor_step - 1, axis.steps.start - 2, -1)
    return reach(axis.below, upward) or reach(axis.above, downward)
