"""The finding on one threshold: its crossover and band, a verdict, and its regret on the grid."""

from collections.abc import Mapping, Sequence
from math import log
from typing import NamedTuple

from msgspec.structs import replace

from npusim.errors import InputError
from npusim.records.thresholds import OwnRule, Regret, Sample, Threshold, Verdict
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.band import find_band
from npusim.studies.thresholds.driver import find_driver
from npusim.studies.thresholds.effects import Pilot
from npusim.studies.thresholds.measurement import propose
from npusim.studies.thresholds.regret import best_us, chosen_us, regret_of
from npusim.studies.thresholds.rules import Rule, Thresholds, check_statement, vendor_rule
from npusim.studies.thresholds.search import Curve, on_axis, two_digits

_LISTED_EFFECTS = 5


class Judged(NamedTuple):
    """A row and its grid. `axis` is the index of its axis among those of its platform.

    `rough` says whether sketches came near the true times there.
    """

    row: Threshold
    grid: list[Sample]
    axis: int
    rough: bool


def judge_axes(
    axes: Sequence[Axis], states: Sequence[str], own: Rule | None, pilot_dtype: str | None
) -> tuple[list[Judged], list[str]]:
    """The rows of one platform, and a note for each threshold that cannot be judged.

    The axis of `pilot_dtype` moves the parameters for all; without one, each axis does so for itself.
    """
    warm_first = sorted(states, reverse=True)
    curves = [{l2: axis.curve(l2) for l2 in warm_first} for axis in axes]
    pilots = [Pilot(*pair) for pair in zip(axes, curves, strict=True)]
    usable = [pilot for pilot in pilots if len(pilot.curves[states[0]].steps) > 1]
    shared = (
        next((p for p in usable if p.axis.dtype == pilot_dtype), usable[0])
        if pilot_dtype and usable
        else None
    )
    judged, notes = [], []
    for number, pilot in enumerate(pilots):
        axis = pilot.axis
        if pilot not in usable and axis.bench.study:
            raise InputError(f"both kernels must run at more than one {axis.name} for {axis.dtype}")
        if pilot not in usable:
            notes.append(
                f"On {axis.bench.platform.name}, {axis.dtype} changes from {axis.below} to {axis.above} at "
                f"{axis.name} = {axis.vendor_step}, and neither can run on the other side."
            )
            continue
        rows = {l2: _judge(axis, pilot.curves, l2, shared or pilot, own) for l2 in warm_first}
        judged += [Judged(*rows[l2], number, (shared or pilot).rough) for l2 in states]
    return judged, notes


def _judge(
    axis: Axis, curves: Mapping[str, Curve], l2: str, pilot: Pilot, own: Rule | None
) -> tuple[Threshold, list[Sample]]:
    bench, curve, study = axis.bench, curves[l2], axis.bench.study
    best = curve.threshold()
    crossover = curve.around(best)[1] if on_axis(best) else None
    grid_steps = axis.grid_steps(*(min(c.threshold(), c.steps[-1]) for c in curves.values()))
    grid = _on_grid(axis, grid_steps, l2, pilot.rough)
    for rule in filter(None, (vendor_rule, own)):
        _settle_worst(axis, grid, rule)
    if study:
        check_statement(bench.operator.name, study, (sample.point for sample in grid))
    scanned = bench.samples(axis.along(curve.steps), [l2])
    points = [sample.point for sample in scanned]
    overruling = [n for n in points[0].failed_clauses if all(n in p.failed_clauses for p in points)]
    band, driver = (
        find_band(pilot, l2, curve, axis.vendor_step),
        find_driver(pilot, l2, curve, axis.vendor_step),
    )

    def verdict(step: int) -> Verdict:
        if all(point.required for point in points):
            return "not applicable"
        return "too high" if axis.limit and step > axis.limit else band.verdict(step)

    def regret(rule: Rule, more: Sequence[Sample] = ()) -> Regret:
        """The mean is that of the grid. The worst is sought along the whole axis too."""
        return replace(regret_of(rule, [*grid, *more, *scanned]), mean=regret_of(rule, [*grid, *more]).mean)

    vendor, own_rule = regret(vendor_rule), None
    if isinstance(own, Thresholds):
        step = own.step(axis.dtype, axis.vendor_step)
        edges = [s for s in (step - 1, step) if s in axis.steps and s not in grid_steps]
        own_rule = OwnRule(step, verdict(step), regret(own, _on_grid(axis, edges, l2)))
    elif own:
        own_rule = OwnRule(None, None, regret(own))
    by_size = [best if size == axis.elements else _grid_crossover(axis, grid, size) for size in axis.sizes]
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
        verdict=verdict(axis.vendor_step),
        worst_regret=vendor.worst,
        mean_regret=vendor.mean,
        worst_shape=vendor.worst_at.shape if vendor.worst > 1 else None,
        confidence=pilot.confidence,
        always=None if crossover else axis.below if best else axis.above,
        crossings=curve.crossings(),
        overruled_by=study.clauses[overruling[0]].text if study and overruling else None,
        driver=driver,
        parameters=[effect.key for effect in pilot.effects(l2)[:_LISTED_EFFECTS]],
        measurement=propose(axis, l2, driver) if driver else None,
        grid_steps=grid_steps,
        grid_elements=axis.sizes,
        grid_crossovers=[two_digits(step) if on_axis(step) else None for step in by_size],
        steps=[point.step for point in points],
        times_us={kernel: [sample.times_us[kernel] for sample in scanned] for kernel in axis.pair},
        rule=own_rule,
        axis=axis.name,
        below=axis.below,
        above=axis.above,
        limit_step=axis.limit,
    )
    return row, [replace(s, chosen=s.point.required or (own or vendor_rule)(s.point)) for s in grid]


def _on_grid(axis: Axis, steps: Sequence[int], l2: str, rough: bool = False) -> list[Sample]:
    """If `rough`, sizes above that of the crossover are sketched; a sketch is best on a long launch."""
    return [
        sample
        for size in axis.sizes
        for sample in axis.bench.samples(axis.along(steps, size), [l2], size, rough and size > axis.elements)
    ]


def _settle_worst(axis: Axis, grid: list[Sample], rule: Rule) -> None:
    """Simulate sketched calls whole, until a rule's worst is not among them."""
    while grid:
        worst = max(grid, key=lambda sample: (chosen_us(rule, sample) / best_us(sample), not sample.rough))
        if not worst.rough:
            return
        at = grid.index(worst)
        grid[at : at + 1] = axis.bench.samples([worst.point], [worst.l2], worst.size)


def _grid_crossover(axis: Axis, grid: Sequence[Sample], size: int) -> float:
    both = [s for s in grid if s.size == size and set(axis.pair) <= s.times_us.keys()]
    return Curve(
        {s.point.step: log(s.times_us[axis.above] / s.times_us[axis.below]) for s in both}
    ).threshold()
