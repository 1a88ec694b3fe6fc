"""What a search for the fastest setting found. Every time is simulated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from npusim.analysis.diagnosis import Diagnosis
from npusim.analysis.uncertainty import tied
from npusim.launch.check import Checked

RULE = "auto"
"""In place of a kernel's name, where each of several cases runs the kernel that the tiling rule picks."""


@dataclass(frozen=True)
class Trial:
    """A setting with its time, which over several cases is their weighted mean.

    `tiling`, `bottleneck` and `diagnosis` are then those of the case with the most of that time.
    """

    attrs: Mapping[str, Any]
    overrides: Mapping[str, Any]
    kernel: str
    duration_us: float
    interval_us: tuple[float, float]
    confidence: str
    bottleneck: str
    diagnosis: Diagnosis
    tiling: Mapping[str, Any]
    warnings: tuple[str, ...]
    output_bytes: int  # what it copies out, up to the size of its outputs, over all the cases

    def ties_with(self, other: "Trial") -> bool:
        """Whether the model cannot tell which is faster. Errors cancel only within one kernel."""
        return tied(self, other, same_kernel=self.kernel == other.kernel)


@dataclass(frozen=True, kw_only=True)
class Found:
    """`best` is None if no setting can run, and `default` if the operator's own cannot.

    `ties` are the other simulated settings that the model cannot tell from the best, fastest first.
    `bound_us` is the closed-form lower bound on the best's time, and `bound_by` the resource that sets it.
    """

    best: Trial | None
    default: Trial | None
    ties: tuple[Trial, ...]
    bound_us: float | None
    bound_by: str | None

    @property
    def gain(self) -> float | None:
        """The default's time over the best's."""
        if not (self.best and self.default):
            return None
        return self.default.duration_us / self.best.duration_us if self.best.duration_us else 1.0


@dataclass(frozen=True, kw_only=True)
class CaseFound(Found):
    """The best setting for one case on its own."""

    shape: str
    dtype: str
    name: str
    weight: float


@dataclass(frozen=True, kw_only=True)
class Tuned(Found):
    """`best` is the one setting that is fastest over all the cases, and `cases` has the fastest for each.

    `space` has the values that were searched. A point is a setting and a kernel on one case: of all `points`,
    `infeasible` cannot run, for the `reasons` counted, and `pruned` have a bound no better than the best.
    `simulated` counts the launches, the default's included. `checks` has a report for each winner, if asked.
    """

    operator: str
    platform: str
    l2: str
    launch: str
    space: Mapping[str, list[Any]]
    cases: tuple[CaseFound, ...]
    points: int
    simulated: int
    infeasible: int
    pruned: int
    reasons: Mapping[str, int]
    notes: tuple[str, ...]
    checks: Mapping[str, Checked] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        """No check found an error."""
        return all(report.ok for report in self.checks.values())
