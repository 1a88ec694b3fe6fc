"""Where an operator's candidate kernels would beat the better of the two in its rule."""

from collections.abc import Sequence
from math import inf

from npusim.records.thresholds import (
    CandidateFinding,
    Trial,
)
from npusim.studies.thresholds.axis import GRID_RATIO, Axis
from npusim.studies.thresholds.regret import best_us, place_of
from npusim.studies.thresholds.space import nearest

_STEP_FACTORS = (1 / 16, 1, GRID_RATIO**3)


def try_candidates(axis: Axis, states: Sequence[str]) -> list[CandidateFinding]:
    """Each candidate at a small, the vendor's and a large step: on the axis at two sizes, and off it."""
    bench, findings = axis.bench, []
    names = [name for name, kernel in bench.operator.kernels.items() if kernel.candidate]
    steps = sorted({nearest(axis.steps, axis.vendor_step * factor) for factor in _STEP_FACTORS})
    sizes = sorted({axis.sizes[0], axis.elements}, reverse=True)
    points = [point for size in sizes for point in axis.along(steps, size)]
    points += axis.off_axis(steps[1:], axis.elements)
    samples = bench.samples(points, states) if names else []
    for name in names:
        trials: list[Trial] = []
        refused, best = None, None
        for sample in samples:
            if (time := bench.time_us(sample.point, name, sample.l2)) == inf:
                refused = bench.refusal(sample.point, name)
                continue
            vendor = sample.times_us[sample.point.vendor_kernel]
            trials.append(Trial(place_of(sample), time, best_us(sample) / time, vendor / time))
            if best is None or trials[-1].speedup > best[0]:
                best = (trials[-1].speedup, sample)
        if best is None:
            findings.append(CandidateFinding(bench.platform.name, name, [], refused=refused))
            continue
        result = bench.simulation(best[1].point, name)
        findings.append(
            CandidateFinding(
                bench.platform.name, name, trials, result.confidence, result.borrowed, result.warnings
            )
        )
    return findings
