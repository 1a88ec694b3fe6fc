"""What each uncertain parameter does to one kernel's lead over the other."""

from msgspec import Struct
from msgspec.structs import replace

from npusim.studies.validation.axis import Axis
from npusim.studies.validation.bench import Bench, Point
from npusim.studies.validation.search import on_axis
from npusim.timing.reliance import parameters_used

_SEARCH_SPACING = 1.3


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
    bench, curve = axis.bench, axis.curve(l2, _SEARCH_SPACING)
    near = curve.around(curve.threshold()) if on_axis(curve.threshold()) else curve.steps
    point = bench.on_axis(axis.dtype, min(near, key=lambda step: abs(curve.leads[step])), axis.elements)
    ranges = {key: each.range for key, each in bench.platform.parameters.items() if each.range}
    used = {
        kernel: parameters_used(bench.launch(point, kernel).program, bench.platform.hardware, list(ranges))
        for kernel in bench.pair
    }
    effects = []
    for key, ends in ranges.items():
        effect = Effect(key, ends, tuple(kernel for kernel in bench.pair if key in used[kernel]))
        low, high = (lead_with(bench, point, l2, (effect, end)) - bench.lead(point, l2) for end in ends)
        if low or high:
            effects.append(replace(effect, leads=(low, high)))
    return sorted(effects, key=lambda effect: min(0, *effect.leads) - max(0, *effect.leads))
