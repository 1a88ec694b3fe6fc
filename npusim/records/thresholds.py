"""The findings on a tiling rule's thresholds, clauses and candidate kernels."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from npusim.platforms import Confidence

Verdict = Literal["consistent", "too low", "too high", "undecided", "not applicable"]

TIE = 1.1
"""A threshold is right where neither kernel takes more than this times the other."""


class Point(Struct, frozen=True):
    """One call, with what tiling code can know about it. A user's rule receives this."""

    platform: str
    dtype: str
    itemsize: int
    shape: str
    attrs: Mapping[str, Any]
    elements: int
    step: int
    tiling: Mapping[str, Any]
    vendor_kernel: str
    vendor_step: int
    failed_clauses: tuple[int, ...]
    facts: Mapping[str, int] = {}
    required: str | None = None  # the only kernel that a correctness clause allows


class Sample(Struct, frozen=True):
    """The simulated time of each kernel that can run one call.

    In a grid, `size` names its row, and `chosen` is the pick of the user's rule, or else the vendor's.
    `rough` times come from a few of the cores. `weight` is the call's part in a mean.
    """

    point: Point
    l2: str
    times_us: Mapping[str, float]
    size: int = 0
    chosen: str = ""
    rough: bool = False
    weight: float = 1


class Place(Struct, frozen=True):
    """Enough to run a sample again."""

    shape: str
    dtype: str
    attrs: dict[str, Any]
    l2: str
    step: int


class Regret(Struct, frozen=True):
    """Ratios of two times over some shapes, each in one or both L2 states."""

    mean: float
    worst: float
    worst_at: Place
    shapes: int


MAX_TOGETHER = 4


class Driver(Struct, frozen=True):
    """`crossover_steps` go with the ends of `range`, and `kernel` is the one that feels the parameter most.

    `vendor_right` is the part of the range in which the kernels tie at the vendor's threshold. If there is
    none, `vendor_right_with` may name a few parameters whose ends together reach it.
    """

    key: str
    value: float
    range: tuple[float, float]
    basis: str
    source: str
    kernel: str
    crossover_steps: list[int | None]
    vendor_right: tuple[float, float] | None
    vendor_right_with: dict[str, float] | None


class Measurement(Struct, frozen=True):
    """One launch. `range_us` are its simulated times at the ends of the parameter's range."""

    soc: str
    parameter: str
    kernel: str
    forced: bool
    at: Place
    predicted_us: float
    range_us: tuple[float, float]


class OwnRule(Struct, frozen=True):
    """A user's rule. A function has no `step` and no `verdict`."""

    step: int | None
    verdict: Verdict | None
    regret: Regret


class Threshold(Struct, frozen=True):
    """One platform, dtype and L2 state. docs/validate.md describes each field."""

    platform: str
    dtype: str
    l2: str
    elements: int
    vendor_step: int
    crossover_step: int | None
    low_step: int | None
    high_step: int | None
    verdict: Verdict
    worst_regret: float
    mean_regret: float
    worst_shape: str | None
    confidence: Confidence
    always: str | None
    crossings: list[int]
    overruled_by: str | None
    driver: Driver | None
    parameters: list[str]
    measurement: Measurement | None
    grid_steps: list[int]
    grid_elements: list[int]
    grid_crossovers: list[int | None]
    steps: list[int]
    times_us: dict[str, list[float]]
    rule: OwnRule | None = None
    axis: str = "step"
    below: str = ""
    above: str = ""
    limit_step: int | None = None


Finding = Literal["redundant", "harmless", "saves time", "costs time", "correctness"]


class ClauseFinding(Struct, frozen=True):
    """`price` is the time with the clause over the time without it, on shapes where it alone decides."""

    platform: str
    clause: str
    finding: Finding
    shapes_tried: int
    price: Regret | None
    note: str


WIN = 1.05
"""A smaller gain is within the model's error."""


class Trial(Struct, frozen=True):
    """`speedup` is over the best kernel that the rule may pick; `over_vendor`, over its choice."""

    at: Place
    duration_us: float
    speedup: float
    over_vendor: float


class CandidateFinding(Struct, frozen=True):
    """A kernel that the chip cannot run has no trials, and says why in `refused`."""

    platform: str
    kernel: str
    trials: list[Trial]
    confidence: Confidence | None = None
    borrowed: list[str] = []
    warnings: list[str] = []
    refused: str | None = None


class Recommendation(Struct, frozen=True):
    """The regret of each rule on the same held-out shapes. `recommended` is that of the whole rule.

    `step` is as far as the threshold alone can move without leaving that rule at some size. `relaxed` is
    that threshold without the clauses that cost time, and `rule` is the user's.
    """

    platform: str
    dtype: str
    vendor_step: int
    step: int
    vendor: Regret
    recommended: Regret
    relaxed: Regret | None
    rule: Regret | None


class Score(Struct, frozen=True):
    """`total` is the time of all launches over the least that it could be."""

    regret: Regret
    total: float


class Workload(Struct, frozen=True):
    """One platform and L2 state. `scores` has `vendor`, and may have `recommended` and `rule`."""

    platform: str
    l2: str
    cases: int
    skipped: dict[str, int]
    scores: dict[str, Score]
