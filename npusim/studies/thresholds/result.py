"""What a threshold study found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from npusim.analysis.simulation import Simulation
from npusim.errors import unknown
from npusim.frontends.operator import Operator
from npusim.frontends.study import Study
from npusim.studies.thresholds.bench import Sample, study_of
from npusim.studies.thresholds.candidates import CandidateFinding
from npusim.studies.thresholds.clauses import ClauseFinding
from npusim.studies.thresholds.measurement import Measurement
from npusim.studies.thresholds.recommendation import Recommendation
from npusim.studies.thresholds.rules import Rule
from npusim.studies.thresholds.tasks import Subject
from npusim.studies.thresholds.thresholds import Threshold
from npusim.studies.thresholds.workload import Workload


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
    featured: Mapping[str, Subject]  # for each platform, the dtype that stands for it
    grid: Sequence[Sample]
    rule: Rule | None

    @property
    def worst_regret(self) -> float:
        """That of the user's rule, or else the operator's: on the user's cases, or else on the grid."""
        if self.workloads:
            return max(each.scores["rule" if self.rule else "vendor"].regret.worst for each in self.workloads)
        return max(row.rule.regret.worst if row.rule else row.worst_regret for row in self.thresholds)

    @property
    def study(self) -> Study:
        return study_of(self.definition)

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

    def runs_at_threshold(self, platform: str) -> list[Simulation]:
        axis, warm = self.featured[platform].axis(), self.featured_row(platform).l2 == "warm"
        launches = [axis.bench.launch(axis.at_threshold, kernel) for kernel in axis.bench.pair]
        return [Simulation(launch, launch.sound_program(), warm, False) for launch in launches]
