"""How far the uncertain parameters could move a crossover, and what that leaves of a verdict."""

from math import ceil, floor, log
from typing import NamedTuple

import numpy as np

from npusim.analysis.uncertainty import COVER
from npusim.records.thresholds import TIE, Verdict
from npusim.studies.thresholds.effects import Pilot
from npusim.studies.thresholds.search import Curve, on_axis


class Band(NamedTuple):
    """The lead, and the curves between which it lies under most plausible sets of parameters."""

    curve: Curve
    lower: Curve
    upper: Curve

    def verdict(self, threshold: int) -> Verdict:
        """A threshold is judged by the most that it loses on the steps between it and the best one."""
        best, steps = self.curve.threshold(), self.curve.steps
        is_low = threshold <= best
        first, last = (threshold, best) if is_low else (best, threshold - 1)
        misplaced = [s for s in (first, *steps, last) if max(first, steps[0]) <= s <= min(last, steps[-1])]

        def loses(curve: Curve) -> bool:
            return any(curve.at(step) * (1 if is_low else -1) > log(TIE) for step in misplaced)

        if not loses(self.curve):
            return "consistent"
        if is_low:
            return "too low" if loses(self.lower) and threshold < self.lower.threshold() else "undecided"
        return "too high" if loses(self.upper) and threshold > self.upper.threshold() else "undecided"

    def steps(self) -> tuple[int | None, int | None]:
        """The crossovers of the two outer curves; None where one lies off the axis."""
        best = self.curve.threshold()
        crossover = self.curve.around(best)[1] if on_axis(best) else best
        if self.lower.leads == self.upper.leads:
            return (int(crossover), int(crossover)) if on_axis(best) else (None, None)
        low, high = min(self.lower.threshold(), crossover), max(self.upper.threshold(), crossover)
        return floor(low) if on_axis(low) else None, ceil(high) if on_axis(high) else None


def find_band(pilot: Pilot, l2: str, curve: Curve, vendor_step: int) -> Band:
    """The pilot's shifts at its threshold and at its crossover stand for those at this curve's own."""
    places = {
        curve.nearest(curve.threshold()): pilot.crossover_step(l2),
        curve.nearest(vendor_step): pilot.threshold_step(l2),
    }
    shares = ((1 - COVER) / 2, (1 + COVER) / 2)
    ends = {
        own: np.quantile(pilot.together(step, l2), shares, method="hazen") for own, step in places.items()
    }
    lower = Curve({step: min(float(low), 0) for step, (low, _) in ends.items()})
    upper = Curve({step: max(float(high), 0) for step, (_, high) in ends.items()})
    return Band(curve, curve.shifted(lower), curve.shifted(upper))
