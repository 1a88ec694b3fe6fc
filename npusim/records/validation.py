"""What a threshold study found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from npusim.errors import unknown
from npusim.frontends.operator import Operator
from npusim.frontends.study import Study
from npusim.platforms import Platform
from npusim.records.thresholds import (
    CandidateFinding,
    ClauseFinding,
    Measurement,
    Point,
    Recommendation,
    Sample,
    Threshold,
    Workload,
)


@dataclass(frozen=True)
class Featured:
    """A platform, and the dtype that stands for it."""

    platform: Platform
    dtype: str


@dataclass(frozen=True, repr=False)
class StudyFindings:
    """The findings, all simulated."""

    operator: str
    thresholds: Sequence[Threshold]
    clauses: Sequence[ClauseFinding]
    recommendations: Sequence[Recommendation]
    candidates: Sequence[CandidateFinding]
    workloads: Sequence[Workload]
    notes: Sequence[str]
    overrides: Mapping[str, object]
    definition: Operator
    structure: str
    featured: Mapping[str, Featured]
    grid: Sequence[Sample]
    rule: Callable[[Point], str] | None
    study: Study

    @property
    def worst_regret(self) -> float:
        """That of the user's rule, or else the operator's: on the user's cases, or else on the grid."""
        if self.workloads:
            return max(each.scores["rule" if self.rule else "vendor"].regret.worst for each in self.workloads)
        return max(row.rule.regret.worst if row.rule else row.worst_regret for row in self.thresholds)

    def platform(self, name: str | None) -> str:
        names = {each.lower(): each for each in self.featured}
        wanted = next(iter(names)) if name is None else str(name).lower()
        if wanted not in names:
            raise unknown("platform in this study,", name, self.featured)
        return names[wanted]

    def rows(self, platform: str) -> list[Threshold]:
        """A platform's rows. Without L2, warm says nothing that cold does not."""
        rows = [row for row in self.thresholds if row.platform == platform]
        has_l2 = self.featured[platform].platform.hardware.l2.bytes
        return rows if has_l2 else [row for row in rows if row.l2 == rows[0].l2]

    def featured_row(self, platform: str) -> Threshold:
        return next(row for row in self.rows(platform) if row.dtype == self.featured[platform].dtype)

    def measurements(self, platform: str) -> list[Measurement]:
        """One for each parameter that drives a band of the featured dtype."""
        found: dict[str, Measurement] = {}
        for row in self.rows(platform):
            if row.measurement and row.dtype == self.featured[platform].dtype:
                found.setdefault(row.measurement.parameter, row.measurement)
        return list(found.values())
