"""Regret: the time of the kernel that a rule picks, over that of the best kernel that it may pick."""

from collections.abc import Sequence
from math import inf
from statistics import fmean

from npusim.records.thresholds import (
    Place,
    Regret,
    Sample,
)
from npusim.studies.thresholds.rules import Rule


def place_of(sample: Sample) -> Place:
    point = sample.point
    return Place(point.shape, point.dtype, dict(point.attrs), sample.l2, point.step)


def summarise(samples: Sequence[Sample], ratios: Sequence[float]) -> Regret:
    worst = max(ratios)
    shapes = {(sample.point.shape, sample.point.dtype, repr(sample.point.attrs)) for sample in samples}
    mean = fmean(ratios, [sample.weight for sample in samples])
    return Regret(mean, worst, place_of(samples[ratios.index(worst)]), len(shapes))


def best_us(sample: Sample) -> float:
    return sample.times_us[sample.point.required] if sample.point.required else min(sample.times_us.values())


def chosen_us(rule: Rule, sample: Sample) -> float:
    """Infinity if the rule picks a kernel that cannot run the call."""
    return sample.times_us.get(sample.point.required or rule(sample.point), inf)


def regret_of(rule: Rule, samples: Sequence[Sample]) -> Regret:
    return summarise(samples, [chosen_us(rule, sample) / best_us(sample) for sample in samples])
