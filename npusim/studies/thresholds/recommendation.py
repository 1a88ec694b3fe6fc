"""A recommended threshold, and how it does on shapes that were not used to choose it."""

from collections.abc import Sequence

from msgspec import Struct

from npusim.frontends.study import Study
from npusim.studies.thresholds.clauses import ClauseFinding
from npusim.studies.thresholds.regret import Regret, regret_of
from npusim.studies.thresholds.rules import Rule, pick, vendor_rule
from npusim.studies.thresholds.tasks import Evidence


class Recommendation(Struct, frozen=True):
    """The regret of each rule on the same held-out shapes.

    `relaxed` is the recommended threshold without the clauses that cost time, and `rule` is the user's.
    """

    platform: str
    dtype: str
    vendor_step: int
    step: int
    vendor: Regret
    recommended: Regret
    relaxed: Regret | None
    rule: Regret | None


def recommendation(
    study: Study, evidence: Evidence, clauses: Sequence[ClauseFinding], own: Rule | None
) -> Recommendation | None:
    """None where the clauses leave the threshold nothing to decide."""
    samples, step, row = evidence.held_out, evidence.recommended_step, evidence.rows[0][0]
    if not (samples and step):
        return None
    texts = {
        each.clause for each in clauses if each.platform == row.platform and each.finding == "costs time"
    }
    costly = [index for index, clause in enumerate(study.clauses) if clause.text in texts]
    return Recommendation(
        row.platform,
        row.dtype,
        row.vendor_step,
        step,
        regret_of(study, vendor_rule, samples),
        regret_of(study, lambda point: pick(study, point, step), samples),
        regret_of(study, lambda point: pick(study, point, step, without=costly), samples) if costly else None,
        regret_of(study, own, samples) if own else None,
    )
