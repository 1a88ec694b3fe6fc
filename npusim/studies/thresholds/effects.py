"""What each uncertain parameter does to one kernel's lead over the other."""

from math import log

from msgspec import Struct
from msgspec.structs import replace

from npusim.records.thresholds import (
    Point,
)
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.search import on_axis
from npusim.timing.parameters_used import parameters_used

_SEARCH_SPACING = 1.3
_NEAR_LEAD = log(1.5)
_MINOR_LEAD, _MINOR_TOGETHER = 0.02, 0.05


class Effect(Struct, frozen=True):
    """`leads` are what each end of the range adds to the lead. `kernels` are those that can feel it."""

    key: str
    range: tuple[float, float]
    kernels: tuple[str, ...]
    leads: tuple[float, float] = (0, 0)


def lead_with(bench: Bench, point: Point, l2: str, *values: tuple[Effect, float]) -> float:
    """The lead with other values for some parameters. A kernel that feels none is not timed again."""
    moved = [
        (effect, value) for effect, value in values if value != bench.platform.parameters[effect.key].value
    ]
    changes = {
        kernel: tuple((effect.key, value) for effect, value in moved if kernel in effect.kernels)
        for kernel in bench.pair
    }
    return bench.lead(point, l2, changes)


def screen(axis: Axis, l2: str) -> list[Effect]:
    """Move each uncertain parameter alone to each end of its range, near the crossover. Greatest first."""
    bench, point = axis.bench, _near_crossover(axis, l2)
    ranges = {key: each.range for key, each in bench.platform.parameters.items() if each.range}
    used = {
        kernel: parameters_used(bench.launch(point, kernel).program, bench.platform.hardware, list(ranges))
        for kernel in bench.pair
    }
    unmeasured = [
        Effect(key, ends, kernels)
        for key, ends in ranges.items()
        if (kernels := tuple(kernel for kernel in bench.pair if key in used[kernel]))
    ]

    def shift(*values: tuple[Effect, float]) -> float:
        return lead_with(bench, point, l2, *values) - bench.lead(point, l2)

    # Most parameters do next to nothing at their far end. One run then shows the same of their near ends.
    ends = {each.key: _far_and_near(each, bench.platform.parameters[each.key].value) for each in unmeasured}
    minor = [each for each in unmeasured if abs(shift((each, ends[each.key][0]))) < _MINOR_LEAD]
    skipped = [(each, ends[each.key][1]) for each in minor]
    if len(minor) == len(unmeasured) or abs(shift(*skipped)) > _MINOR_TOGETHER:
        skipped = []
    effects = []
    for each in unmeasured:
        low, high = (0 if (each, end) in skipped else shift((each, end)) for end in each.range)
        effects.append(replace(each, leads=(low, high)))
    felt = [effect for effect in effects if any(effect.leads)]
    return sorted(felt, key=lambda effect: min(0, *effect.leads) - max(0, *effect.leads))


def _far_and_near(effect: Effect, value: float) -> tuple[float, float]:
    low, high = effect.range
    return (high, low) if high - value >= value - low else (low, high)


def _near_crossover(axis: Axis, l2: str) -> Point:
    """Warm takes the call of cold if that is near enough, as a warm run yields the cold time too."""
    if l2 == "warm" and abs(axis.bench.lead(cold := _near_crossover(axis, "cold"), l2)) < _NEAR_LEAD:
        return cold
    curve = axis.curve(l2, _SEARCH_SPACING)
    near = curve.around(curve.threshold()) if on_axis(curve.threshold()) else curve.steps
    return axis.bench.on_axis(axis.dtype, min(near, key=lambda step: abs(curve.leads[step])), axis.elements)
