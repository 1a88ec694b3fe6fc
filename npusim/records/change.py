"""What changed between two results or two sweeps. Every time is simulated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Pair(NamedTuple):
    before_us: float
    after_us: float


@dataclass(frozen=True)
class LineChange:
    """A line of the kernel, which may have moved. Its place is None on a side where it takes no time."""

    code: str
    before_line: str | None
    after_line: str | None
    path: Pair
    busy: Pair


@dataclass(frozen=True, kw_only=True)
class Change:
    """One launch, before and after. A time is None where it could not run, and `error` then says why.

    `ratio` is after over before, and `ratio_interval` is meant to hold a measured ratio nine times in ten.
    """

    name: str
    before_us: float | None
    after_us: float | None
    ratio: float | None
    ratio_interval: tuple[float, float] | None
    bottlenecks: tuple[str | None, str | None]
    pipes: Mapping[str, Pair]
    lines: tuple[LineChange, ...]
    error: str | None

    @property
    def exceeds_doubt(self) -> bool:
        """Whether the model is sure of the direction."""
        if self.ratio_interval is None:
            return self.before_us != self.after_us
        return not self.ratio_interval[0] <= 1 <= self.ratio_interval[1]

    def is_slower_than(self, percent: float) -> bool:
        """A launch that no longer runs is slower than any limit."""
        if self.before_us is None or self.after_us is None:
            return self.before_us is not None
        return self.after_us > self.before_us * (1 + percent / 100)


@dataclass(frozen=True, kw_only=True)
class Changes:
    """`changes` has each launch that both sides have. `settings` is what differs for all of them.

    `only_before` and `only_after` name the launches that one side lacks.
    """

    changes: tuple[Change, ...]
    settings: Mapping[str, tuple[object, object]]
    only_before: tuple[str, ...]
    only_after: tuple[str, ...]
    max_slowdown_percent: float | None

    @property
    def over_limit(self) -> list[Change]:
        limit = self.max_slowdown_percent
        return [] if limit is None else [change for change in self.changes if change.is_slower_than(limit)]

    @property
    def ok(self) -> bool:
        """No launch is slower than the limit allows."""
        return not self.over_limit
