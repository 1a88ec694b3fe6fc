"""Leaving each kernel out of the fit in turn, and the intervals that follow from the errors on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from npusim.analysis.uncertainty import COVER, KINDS, kind_of
from npusim.platforms.left_out import LeftOut
from npusim.studies.calibration.fitting import RUNS_PER_KERNEL, Problem
from npusim.studies.calibration.runs import Run

_POOLED_RUNS = 6
"""The errors of all kinds count for this many runs of each, so that a few lucky ones cannot narrow it."""


class Unseen(NamedTuple):
    """A run as the fit without its kernel predicts it. Errors and shifts are logarithms."""

    run: Run
    kind: str
    error: float
    shifts: dict[str, float]


def counted(problem: Problem, without: str | None = None) -> list[bool]:
    return [each.run.use == "calibrate" and each.run.kernel != without for each in problem.targets]


def leave_out(problem: Problem) -> list[Unseen]:
    """From a solved problem, by its slopes. Each shift is measured from the linear fit to all kernels."""
    everything, values = (
        problem.linear_step(problem.weights(counted(problem))),
        problem.values(problem.positions),
    )
    shifts = {
        kernel: problem.slopes @ (problem.linear_step(problem.weights(counted(problem, kernel))) - everything)
        for kernel in {target.run.kernel for target in problem.targets}
    }
    unseen = []
    for row, target in enumerate(problem.targets):
        rows = problem.owners == row
        shift, kind = shifts[target.run.kernel][rows], target.surrogate.bottleneck(target.hardware(values))
        by_name = dict(zip(target.names, shift.tolist(), strict=True))
        unseen.append(
            Unseen(
                target.run,
                kind_of(kind, target.surrogate.model.program),
                float(problem.errors[rows][0] + shift[0]),
                by_name,
            )
        )
    return unseen


def summarise(unseen: Sequence[Unseen]) -> LeftOut:
    """Each run's own spread comes from the other kernels alone, so that the cover is a real test."""
    return LeftOut(
        {kind: _spread(unseen, kind) for kind in KINDS},
        _same_kernel_spread(unseen),
        {
            str(each.run.id): {name: round(float(np.exp(shift)), 4) for name, shift in each.shifts.items()}
            for each in unseen
        },
        {
            str(each.run.id): _spread([o for o in unseen if o.run.kernel != each.run.kernel], each.kind)
            for each in unseen
        },
    )


def _by_kernel(errors: Iterable[tuple[str, float]]) -> list[tuple[float, float]]:
    """The size and weight of each error. As in the fit, a kernel counts for only a few runs."""
    listed = list(errors)
    runs = Counter(kernel for kernel, _ in listed)
    return [(abs(error), min(RUNS_PER_KERNEL / runs[kernel], 1)) for kernel, error in listed]


def _quantile(weighted: Sequence[tuple[float, float]]) -> float:
    sizes, weights = np.array(sorted(weighted)).T
    return round(float(sizes[np.searchsorted(np.cumsum(weights), COVER * weights.sum())]), 3)


def _spread(unseen: Sequence[Unseen], kind: str) -> float:
    own = _by_kernel((each.run.kernel, each.error) for each in unseen if each.kind == kind)
    pooled = _by_kernel((each.run.kernel, each.error) for each in unseen)
    share = _POOLED_RUNS / sum(weight for _, weight in pooled)
    return _quantile([*own, *((size, weight * share) for size, weight in pooled)])


def _same_kernel_spread(unseen: Sequence[Unseen]) -> float:
    """From pairs of runs that differ only in a setting, and have one kind of bottleneck."""
    groups: defaultdict[tuple[str, ...], list[float]] = defaultdict(list)
    for run, kind, error, _ in unseen:
        call = (run.kernel, run.soc, run.params.get("shape"), run.params.get("dtype"), kind)
        if "shape" in run.params and run.use != "stress":
            groups[tuple(map(str, call))].append(error)
    pairs = [(call[0], a - b) for call, errors in groups.items() for a, b in combinations(errors, 2)]
    return _quantile(_by_kernel(pairs))
