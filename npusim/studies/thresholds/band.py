"""How far the uncertain parameters could move a crossover, and what that leaves of a verdict."""

from collections.abc import Sequence
from math import ceil, floor, hypot, inf, log
from typing import NamedTuple

from npusim.records.thresholds import (
    DECISIVE_WIDTH,
    TIE,
    Verdict,
)
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.effects import Effect, lead_with
from npusim.studies.thresholds.search import Curve, on_axis


class Band(NamedTuple):
    """`driven` are the crossovers at the ends of the driver's range. 0 and infinity lie off the axis."""

    curve: Curve
    low: float
    high: float
    driven: Sequence[float] = ()

    def verdict(self, threshold: int) -> Verdict:
        low, high = self.steps()
        if (low or self.low) <= threshold <= (high or self.high):
            return "consistent" if low and high and high <= low * DECISIVE_WIDTH else "undecided"
        if abs(self.curve.at(max(threshold, 1))) <= log(TIE):
            return "consistent"
        return "too low" if threshold < self.low else "too high"

    def steps(self) -> tuple[int | None, int | None]:
        return floor(self.low) if on_axis(self.low) else None, ceil(self.high) if on_axis(self.high) else None


def find_band(axis: Axis, l2: str, curve: Curve, crossover: float, effects: Sequence[Effect]) -> Band:
    """The effects add as a root sum of squares, on each side. The greatest is followed to its crossovers."""
    if not effects:
        return Band(curve, crossover, crossover)
    first, *others = effects
    ends = [_follow(axis, l2, curve, first, side) for side in (0, 1)]
    driven = [-curve.at(end) if on_axis(end) else lead for end, lead in zip(ends, first.leads, strict=True)]
    shifts = [driven, *(effect.leads for effect in others)]
    down, up = (hypot(*(side(0, *leads) for leads in shifts)) for side in (min, max))
    return Band(
        curve, min(curve.threshold(-down), crossover, *ends), max(curve.threshold(up), crossover, *ends), ends
    )


def _follow(axis: Axis, l2: str, curve: Curve, effect: Effect, side: int) -> float:
    """The crossover with a parameter at one end of its range: walk from a guess until the winner changes."""
    steps = [step for step in axis.scan_steps() if step in curve.leads and step != axis.vendor_step - 1]
    start = curve.threshold(effect.leads[side])
    index = next((n for n, step in enumerate(steps) if step >= start), len(steps) - 1)
    leads: dict[int, float] = {}
    while 0 <= index < len(steps) and steps[index] not in leads:
        point = axis.bench.on_axis(axis.dtype, steps[index], axis.elements)
        leads[steps[index]] = lead = lead_with(axis.bench, point, l2, (effect, effect.range[side]))
        index += 1 if lead > 0 else -1
    return 0 if index < 0 else inf if index == len(steps) else Curve(leads).threshold()
