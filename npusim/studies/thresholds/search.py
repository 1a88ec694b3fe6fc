"""Where one kernel's lead over the other changes sign, on a curve that may be jagged."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from math import exp, inf, log

import numpy as np

CLOSE_LEAD = log(1.25)
"""Between steps at which the kernels are this close, the curve may cross and come back."""
CLOSE_SPACING = 1.2
MAX_CLOSER_LOOKS = 12


def on_axis(step: float) -> bool:
    """Whether a threshold is a step, rather than 0 or infinity."""
    return 0 < step < inf


def two_digits(step: float) -> int:
    """A step that was interpolated, without false precision."""
    return round(float(f"{step:.2g}"))


class Curve:
    """The lead of the kernel for small steps, joined by straight lines over the logarithm of the step."""

    def __init__(self, leads: Mapping[int, float]) -> None:
        self.leads = dict(sorted(leads.items()))
        self.steps = list(self.leads)

    def at(self, step: float) -> float:
        return float(np.interp(log(step), np.log(self.steps), list(self.leads.values())))

    def crossings(self) -> list[int]:
        """Each step whose winner is not that of the step before it."""
        return [b for a, b in pairwise(self.steps) if (self.leads[a] > 0) != (self.leads[b] > 0)]

    def threshold(self, offset: float = 0) -> float:
        """The threshold that loses least time, were every lead `offset` greater.

        0 if the kernel for large steps is best used on the whole axis, and infinity if the other is.
        """
        best, most, gained = 0.0, 0.0, 0.0
        for a, b in pairwise(self.steps):
            left, right, width = self.leads[a] + offset, self.leads[b] + offset, log(b / a)
            if left > 0 >= right:
                reach = width * left / (left - right)
                if (peak := gained + left * reach / 2) > most:
                    best, most = min(a * exp(reach), b), peak
            gained += (left + right) * width / 2
        return inf if gained > most else best

    def around(self, step: float) -> tuple[int, int]:
        """The neighbours with left < step <= right, or the nearest pair at an end."""
        return next(((a, b) for a, b in pairwise(self.steps) if step <= b), (self.steps[-2], self.steps[-1]))


def search(lead: Callable[[int], float | None], scan: Iterable[int], *, spacing: float = 1) -> Curve:
    """Scan the axis, look closer wherever the kernels are close, and pin the best threshold down.

    The search ends when the steps around the threshold are adjacent, or within a factor of `spacing`.
    `lead` gives None for a step that cannot run.
    """
    tried = {step: lead(step) for step in scan}
    looks = MAX_CLOSER_LOOKS
    while True:
        curve = Curve({step: value for step, value in tried.items() if value is not None})
        wanted = [step for step in _close_calls(curve) if step not in tried][:looks]
        looks -= len(wanted)
        wanted = wanted or [step for step in _narrower(curve, spacing) if step not in tried]
        if not wanted:
            return curve
        tried |= {step: lead(step) for step in wanted}


def _close_calls(curve: Curve) -> list[int]:
    """The middle of each wide gap with one of several crossings, then of each with the kernels close."""
    crossings = curve.crossings()
    gaps = []
    for a, b in pairwise(curve.steps):
        if b > a * CLOSE_SPACING and [b] != crossings:
            lead = 0 if b in crossings else max(abs(curve.leads[a]), abs(curve.leads[b]))
            gaps.append((lead, round((a * b) ** 0.5)))
    return [middle for lead, middle in sorted(gaps) if lead < CLOSE_LEAD]


def _narrower(curve: Curve, spacing: float) -> Iterable[int]:
    if on_axis(guess := curve.threshold()):
        a, b = curve.around(guess)
        if b > max(a + 1, a * spacing):
            margin = max((b - a) // 64, 1)  # a guess that hugs one end would creep
            yield min(max(round(guess), a + margin), b - margin)
