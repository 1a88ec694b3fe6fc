"""A recommended tiling rule: a few exceptions to the vendor's choice, and what they gain."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from npusim.records.thresholds import Place

Comparison = Literal["<", ">=", "%", "!%"]

MAX_SLOWDOWN = 1.1
"""No call that was tried takes more than this times as long as under the vendor's rule."""


class Condition(Struct, frozen=True):
    """A comparison of a fact. `%` asks for a multiple of the value, and `!%` for anything else."""

    fact: str
    op: Comparison
    value: int

    def holds(self, facts: Mapping[str, Any]) -> Any:
        """For numbers, or for arrays of them."""
        if (known := facts.get(self.fact)) is None:
            return False
        if self.op in ("%", "!%"):
            return (known % self.value == 0) == (self.op == "%")
        return (known < self.value) == (self.op == "<")


class Line(Struct, frozen=True):
    """Use `kernel` where all the conditions hold."""

    kernel: str
    conditions: tuple[Condition, ...]


def matching(lines: Sequence[Line], facts: Mapping[str, int]) -> Line | None:
    """The first line that applies."""
    return next((line for line in lines if all(each.holds(facts) for each in line.conditions)), None)


class Chip(Struct, frozen=True):
    """What tiling code can tell a chip by."""

    arch: int
    cores: int
    l2_bytes: int


class ChipRule(Struct, frozen=True):
    """The rule on one platform, and how it does there. docs/validate.md describes each field."""

    platform: str
    chip: Chip
    lines: tuple[Line, ...]
    speedup: float
    share: float | None
    share_of_decided: float | None
    scored: int
    worst: float
    worst_at: Place | None
    attacked: int
    undecided: list[str]
    banned: str | None


class Fact(Struct, frozen=True):
    """A number that tiling code knows. One with a `formula` follows from others."""

    name: str
    meaning: str
    is_flag: bool = False
    formula: str = ""
    is_aligned: bool = False  # whether what it is a multiple of may matter


class CodedClause(Struct, frozen=True):
    """A clause of the vendor's rule, with its condition in C++."""

    text: str
    code: str
    otherwise: str
    correctness: bool


class VendorRule(Struct, frozen=True):
    """All of the vendor's rule but its clauses. `steps` has its threshold for each element width."""

    below: str
    above: str
    steps: dict[int, int]


class RecommendedRule(Struct, frozen=True):
    """Outside `widths` and `scope`, on other chips, and where no line applies, the vendor's choice stands.

    `keys` has the tiling key of each kernel. `vendor` is None unless the study states all of that rule.
    """

    chips: list[ChipRule]
    workload: str
    states: list[str]
    facts: list[Fact]
    widths: list[int]
    scope: tuple[Condition, ...]
    keys: dict[str, int]
    clauses: list[CodedClause]
    vendor: VendorRule | None
