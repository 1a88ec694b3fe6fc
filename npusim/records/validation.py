"""What a study of a tiling rule found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from npusim.errors import unknown
from npusim.platforms import Platform
from npusim.records.thresholds import (
    CandidateFinding,
    ClauseFinding,
    Measurement,
    Recommendation,
    Sample,
    Threshold,
    Workload,
)


@dataclass(frozen=True, repr=False)
class Verdicts:
    """`grids` has the samples behind each of `thresholds`. `usual_attrs` go without saying."""

    operator: str
    kernels: Sequence[str]
    clauses: Sequence[str]
    usual_attrs: Mapping[str, object]
    platforms: Mapping[str, Platform]
    featured_dtype: str
    thresholds: Sequence[Threshold]
    grids: Sequence[Sequence[Sample]]
    has_own_rule: bool
    notes: Sequence[str]
    overrides: Mapping[str, object]

    def platform(self, name: str | None) -> str:
        """A platform's name as the study spells it; by default, the first."""
        names = {
            spelling.lower(): own for own, each in self.platforms.items() for spelling in (each.soc, own)
        } | {own.lower(): own for own in self.platforms}
        if name is not None and str(name).lower() not in names:
            raise unknown("platform in this study,", name, self.platforms)
        return next(iter(self.platforms)) if name is None else names[str(name).lower()]

    def state(self, row: Threshold) -> str:
        """`cold L2`, `warm L2` or `no L2`."""
        return f"{row.l2 if self.platforms[row.platform].hardware.l2.bytes else 'no'} L2"

    def rows(self, platform: str) -> list[Threshold]:
        """A platform's rows. Without L2, warm says nothing that cold does not."""
        rows = [row for row in self.thresholds if row.platform == platform]
        has_l2 = self.platforms[platform].hardware.l2.bytes
        return rows if has_l2 else [row for row in rows if row.l2 == rows[0].l2]

    def featured(self, platform: str) -> list[Threshold]:
        """The rows of the dtype that stands for a platform."""
        rows = self.rows(platform)
        return [row for row in rows if row.dtype == self.featured_dtype] or [
            row for row in rows if row.dtype == rows[0].dtype
        ]

    def measurements(self, platform: str) -> list[Measurement]:
        """One for each parameter that drives a band of the featured dtype."""
        found: dict[str, Measurement] = {}
        for row in self.featured(platform):
            if row.measurement:
                found.setdefault(row.measurement.parameter, row.measurement)
        return list(found.values())


@dataclass(frozen=True, repr=False)
class Advice:
    """What only the details show."""

    clauses: Sequence[ClauseFinding]
    recommendations: Sequence[Recommendation]
    candidates: Sequence[CandidateFinding]
    workloads: Sequence[Workload]
