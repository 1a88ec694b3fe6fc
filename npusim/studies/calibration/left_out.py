"""Leaving each kernel out of the fit in turn, and the intervals that follow from the errors on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from npusim.analysis.mix import KINDS
from npusim.analysis.uncertainty import COVER
from npusim.platforms.left_out import LeftOut
from npusim.studies.calibration.fitting import RUNS_PER_KERNEL, Problem
from npusim.studies.calibration.runs import Run

_POOLED_RUNS = 6
"""The errors of all kinds count for this many runs of each, so that a few lucky ones cannot narrow it."""


class Unseen(NamedTuple):
    """A run as the fit without its kernel predicts it. Errors and shifts are logarithms."""

    run: Run
    mix: dict[str, float]
    error: float
    shifts: dict[str, float]


def counted(problem: Problem, without: str | None = None) -> list[bool]:
    return [each.run.use == "calibrate" and each.run.kernel != without for each in problem.targets]


def leave_out(problem: Problem) -> list[Unseen]:
    """From a solved problem, by its slopes. Each shift is measured from the linear fit to all kernels."""
    everything = problem.linear_step(problem.weights(counted(problem)))
    shifts = {
        kernel: problem.slopes @ (problem.linear_step(problem.weights(counted(problem, kernel))) - everything)
        for kernel in {target.run.kernel for target in problem.targets}
    }
    unseen = []
    for row, target in enumerate(problem.targets):
        rows = problem.owners == row
        shift, mix = shifts[target.run.kernel][rows], target.surrogate.mix
        by_name = dict(zip(target.names, shift.tolist(), strict=True))
        unseen.append(Unseen(target.run, mix, float(problem.errors[rows][0] + shift[0]), by_name))
    return unseen


def summarise(unseen: Sequence[Unseen]) -> LeftOut:
    """Each run's own spread comes from the other kernels alone, so that the cover is a real test."""
    kernels = {each.run.kernel for each in unseen}
    without = {name: _spreads([each for each in unseen if each.run.kernel != name]) for name in kernels}
    return LeftOut(
        _spreads(unseen),
        _same_kernel_spread(unseen),
        {
            str(each.run.id): {name: round(float(np.exp(shift)), 4) for name, shift in each.shifts.items()}
            for each in unseen
        },
        {str(each.run.id): round(_mixed(without[each.run.kernel], each.mix), 3) for each in unseen},
    )


def _mixed(spreads: dict[str, float], mix: dict[str, float]) -> float:
    return sum(share * spreads[kind] for kind, share in mix.items())


def _by_kernel(errors: Iterable[tuple[str, float]]) -> list[tuple[float, float]]:
    """The size and weight of each error. As in the fit, a kernel counts for only a few runs."""
    listed = list(errors)
    runs = Counter(kernel for kernel, _ in listed)
    return [(abs(error), min(RUNS_PER_KERNEL / runs[kernel], 1)) for kernel, error in listed]


def _quantile(weighted: Sequence[tuple[float, float]], cover: float = COVER) -> float:
    sizes, weights = np.array(sorted(weighted)).T
    return float(sizes[np.searchsorted(np.cumsum(weights)[:-1], cover * weights.sum())])


def _spreads(unseen: Sequence[Unseen]) -> dict[str, float]:
    """Each kind's mean error, scaled so that the runs' intervals reach the cover on one more kernel.

    That is a conformal interval: of n kernels' errors, it holds (n + 1) / n times the cover.
    """
    sizes, weights = np.array(_by_kernel((each.run.kernel, each.error) for each in unseen)).T
    mixes = np.array([[each.mix[kind] for kind in KINDS] for each in unseen])
    pooled = _POOLED_RUNS * np.average(sizes, weights=weights)
    means = (weights * sizes @ mixes + pooled) / (weights @ mixes + _POOLED_RUNS)
    cover = COVER * (1 + 1 / len({each.run.kernel for each in unseen}))
    scale = _quantile(list(zip(sizes / (mixes @ means), weights, strict=True)), cover)
    return {kind: round(float(scale * mean), 3) for kind, mean in zip(KINDS, means, strict=True)}


def _same_kernel_spread(unseen: Sequence[Unseen]) -> float:
    """From pairs of runs that differ only in a setting, and have the same largest kind of time."""
    groups: defaultdict[tuple[str, ...], list[float]] = defaultdict(list)
    for run, mix, error, _ in unseen:
        kind = max(mix, key=mix.__getitem__)
        call = (run.kernel, run.soc, run.params.get("shape"), run.params.get("dtype"), kind)
        if "shape" in run.params and run.use != "stress":
            groups[tuple(map(str, call))].append(error)
    pairs = [(call[0], a - b) for call, errors in groups.items() for a, b in combinations(errors, 2)]
    return round(_quantile(_by_kernel(pairs)), 3)
