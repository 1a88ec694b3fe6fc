"""Regret: the time of the kernel that a rule picks, over that of the best kernel that it may pick."""

from collections import defaultdict
from collections.abc import Sequence
from math import log
from statistics import fmean

from npusim.frontends.study import Study
from npusim.records.thresholds import (
    Place,
    Regret,
    Sample,
)
from npusim.studies.thresholds.rules import Rule, required_kernel
from npusim.studies.thresholds.search import Curve, on_axis, two_digits


def place_of(sample: Sample) -> Place:
    point = sample.point
    return Place(point.shape, point.dtype, dict(point.attrs), sample.l2, point.step)


def summarise(samples: Sequence[Sample], ratios: Sequence[float]) -> Regret:
    worst = max(ratios)
    shapes = {(sample.point.shape, sample.point.dtype, repr(sample.point.attrs)) for sample in samples}
    return Regret(fmean(ratios), worst, place_of(samples[ratios.index(worst)]), len(shapes))


def best_us(study: Study, sample: Sample) -> float:
    required = required_kernel(study, sample.point)
    return sample.times_us[required] if required else min(sample.times_us.values())


def chosen_us(study: Study, rule: Rule, sample: Sample) -> float:
    return sample.times_us[required_kernel(study, sample.point) or rule(sample.point)]


def regret_of(study: Study, rule: Rule, samples: Sequence[Sample]) -> Regret:
    return summarise(samples, [chosen_us(study, rule, sample) / best_us(study, sample) for sample in samples])


def mean_curve(study: Study, samples: Sequence[Sample]) -> Curve:
    """The mean lead at each step."""
    leads = defaultdict(list)
    for sample in samples:
        leads[sample.point.step].append(log(sample.times_us[study.above] / sample.times_us[study.below]))
    return Curve({step: fmean(values) for step, values in leads.items()})


def recommend(study: Study, grid: Sequence[Sample]) -> int | None:
    """The threshold with the least mean log regret where it decides, to two digits. None if it never does.

    Tiling code cannot see the state of L2, so one threshold serves all sizes and states.
    """
    curve = mean_curve(study, [sample for sample in grid if not sample.point.failed_clauses])
    if len(curve.steps) < 2:
        return None
    best = curve.threshold()
    if on_axis(best):
        return two_digits(best)
    return curve.steps[-1] + 1 if best else curve.steps[0]  # nothing beyond the grid was simulated
