"""The finding on one threshold: its crossover and band, a verdict, and its regret on the grid."""

from collections.abc import Sequence
from typing import get_args

from npusim.analysis.simulation import Simulation
from npusim.platforms import Confidence
from npusim.records.thresholds import (
    Sample,
    Threshold,
)
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.band import Band, find_band
from npusim.studies.thresholds.driver import find_driver
from npusim.studies.thresholds.effects import Effect
from npusim.studies.thresholds.measurement import propose
from npusim.studies.thresholds.regret import mean_curve, regret_of
from npusim.studies.thresholds.rules import required_kernel, vendor_rule
from npusim.studies.thresholds.search import on_axis, two_digits

_LISTED_EFFECTS = 5


def judge(
    axis: Axis, l2: str, effects: Sequence[Effect], grid: Sequence[Sample], confidence: Confidence
) -> tuple[Threshold, Band]:
    bench, study = axis.bench, axis.bench.study
    curve = axis.curve(l2)
    best = curve.threshold()
    crossover = curve.around(best)[1] if on_axis(best) else None
    band = find_band(axis, l2, curve, crossover or best, effects)
    driver = find_driver(axis, l2, effects, band) if effects else None
    samples = [sample for sample in grid if sample.l2 == l2]
    regret = regret_of(study, vendor_rule, samples)
    by_size = [mean_curve(study, [s for s in samples if s.size == size]).threshold() for size in axis.sizes]
    by_size[axis.sizes.index(axis.elements)] = best
    points = bench.along(axis.dtype, curve.steps, axis.elements)
    overruling = [
        index for index in points[0].failed_clauses if all(index in p.failed_clauses for p in points)
    ]
    banned = all(required_kernel(study, point) for point in points)
    low, high = band.steps()
    row = Threshold(
        platform=bench.platform.name,
        dtype=axis.dtype,
        l2=l2,
        elements=axis.elements,
        vendor_step=axis.vendor_step,
        crossover_step=crossover,
        low_step=low,
        high_step=high,
        verdict="not applicable" if banned else band.verdict(axis.vendor_step),
        worst_regret=regret.worst,
        mean_regret=regret.mean,
        worst_shape=regret.worst_at.shape if regret.worst > 1 else None,
        confidence=confidence,
        always=None if crossover else study.below if best else study.above,
        crossings=curve.crossings(),
        overruled_by=study.clauses[overruling[0]].text if overruling else None,
        driver=driver,
        parameters=[effect.key for effect in effects[:_LISTED_EFFECTS]],
        measurement=propose(axis, l2, driver) if driver else None,
        grid_steps=axis.grid_steps,
        grid_elements=axis.sizes,
        grid_crossovers=[two_digits(step) if on_axis(step) else None for step in by_size],
        steps=curve.steps,
        times_us={kernel: [bench.time_us(point, kernel, l2) for point in points] for kernel in bench.pair},
    )
    return row, band


def confidence_of(axis: Axis) -> Confidence:
    """That of the less trusted kernel."""
    if axis.bench.platform.confidence != "calibrated":
        return axis.bench.platform.confidence
    launches = [axis.bench.launch(axis.at_threshold, kernel) for kernel in axis.bench.pair]
    levels = [Simulation(launch, launch.program, False, False).confidence for launch in launches]
    return max(levels, key=get_args(Confidence).index)
