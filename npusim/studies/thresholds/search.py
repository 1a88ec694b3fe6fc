"""Where one kernel's lead over the other changes sign, on a curve that may be jagged."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from math import exp, inf, log

import numpy as np

CLOSE_LEAD = log(1.25)
"""Between steps at which the kernels are this close, the curve may cross and come back."""
CLOSE_SPACING = 1.2
MAX_CLOSER_LOOKS = 12
_FREE_GUESSES = 6
_NOISE = log(1.02)
"""Each of two times may be 1% off, where the simulation skips ahead."""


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

    def shifted(self, by: "Curve") -> "Curve":
        return Curve({step: lead + by.at(step) for step, lead in self.leads.items()})

    def nearest(self, step: float) -> int:
        """The simulated step that is closest to any step, 0 and infinity among them."""
        return min(self.steps, key=lambda own: abs(log(own / min(max(step, 1), self.steps[-1]))))

    def crossings(self) -> list[int]:
        """Each step whose winner is not that of the step before it."""
        return [b for a, b in pairwise(self.steps) if (self.leads[a] > 0) != (self.leads[b] > 0)]

    def threshold(self) -> float:
        """The threshold that loses least time.

        0 if the kernel for large steps is best used on the whole axis, and infinity if the other is.
        """
        best, most, gained = 0.0, 0.0, 0.0
        is_level = all(abs(lead) < _NOISE for lead in self.leads.values())
        for a, b in pairwise(self.steps):
            left, right, width = self.leads[a], self.leads[b], log(b / a)
            if left > 0 >= right and not is_level:
                reach = width * left / (left - right)
                if (peak := gained + left * reach / 2) > most:
                    best, most = min(a * exp(reach), b), peak
            gained += (left + right) * width / 2
        return inf if gained > most else best

    def around(self, step: float) -> tuple[int, int]:
        """The neighbours with left < step <= right, or the nearest pair at an end."""
        return next(((a, b) for a, b in pairwise(self.steps) if step <= b), (self.steps[-2], self.steps[-1]))


def first_where(steps: range, holds: Callable[[int], bool]) -> int:
    """The first step at which something holds, given that it holds at the last."""
    return steps[bisect_left(steps[:-1], True, key=holds)]


def search(lead: Callable[[int], float | None], scan: Iterable[int], steps: range) -> Curve:
    """Scan the axis, look closer wherever the kernels are close, and pin the best threshold down.

    The search ends when those of `steps` around the threshold are adjacent. `lead` gives None for a step
    that cannot run.
    """
    tried = {step: lead(step) for step in scan}
    looks, gaps = MAX_CLOSER_LOOKS, list[int]()

    def untried(wanted: Iterable[int]) -> list[int]:
        allowed = (step - (step - steps.start) % steps.step for step in wanted)
        return [step for step in allowed if step not in tried and step in steps]

    while True:
        curve = Curve({step: value for step, value in tried.items() if value is not None})
        wanted = untried([*_beside_spikes(curve, steps.step), *_close_calls(curve)])[:looks]
        looks -= len(wanted)
        wanted = wanted or untried(_narrower(curve, steps.step, gaps))
        if not wanted:
            return curve
        tried |= {step: lead(step) for step in wanted}


def _beside_spikes(curve: Curve, stride: int) -> Iterator[int]:
    """The neighbours of each step that stands out, so that one odd stride does not stand for a whole gap."""
    for a, b, c in zip(curve.steps, curve.steps[1:], curve.steps[2:], strict=False):
        low, high = sorted((curve.leads[a], curve.leads[c]))
        if not low - CLOSE_LEAD < curve.leads[b] < high + CLOSE_LEAD:
            yield from (b - stride, b + stride)
    for a, b in pairwise(curve.steps):
        if b == a + stride and abs(curve.leads[a] - curve.leads[b]) > CLOSE_LEAD:
            yield from (a - stride, b + stride)


def _close_calls(curve: Curve) -> list[int]:
    """The middle of each wide gap with one of several crossings, then of each with the kernels close."""
    crossings = curve.crossings()
    gaps = []
    for a, b in pairwise(curve.steps):
        if b > a * CLOSE_SPACING and [b] != crossings:
            lead = 0 if b in crossings else max(abs(curve.leads[a]), abs(curve.leads[b]))
            gaps.append((lead, round((a * b) ** 0.5)))
    return [middle for lead, middle in sorted(gaps) if lead < CLOSE_LEAD]


def _narrower(curve: Curve, stride: int, gaps: list[int]) -> Iterable[int]:
    """The interpolated threshold. `gaps` collects the widths that it has lain in."""
    if on_axis(guess := curve.threshold()):
        a, b = curve.around(guess)
        if b > a + stride:
            gaps.append(b - a)
            # At a jump in the curve, guesses hug one end and creep. They may fall only so far behind halving.
            is_slow = gaps[-1] * 2 ** (len(gaps) - _FREE_GUESSES) > max(gaps)
            margin = max((b - a) // 2 if is_slow else (b - a) // 64, stride)
            yield min(max(round(guess), a + margin), b - margin)
