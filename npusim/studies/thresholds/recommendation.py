"""A recommended threshold, and how it does on shapes that were not used to choose it."""

from collections.abc import Sequence

from npusim.frontends.study import Study
from npusim.records.thresholds import (
    ClauseFinding,
    Recommendation,
)
from npusim.studies.thresholds.regret import regret_of
from npusim.studies.thresholds.rules import Rule, pick, vendor_rule
from npusim.studies.thresholds.tasks import Evidence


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
