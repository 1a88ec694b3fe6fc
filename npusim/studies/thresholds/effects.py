"""What the uncertain parameters do to one kernel's lead over the other, alone and all together."""

from collections.abc import Mapping
from functools import cached_property
from math import log
from typing import NamedTuple, get_args

from npusim.analysis.uncertainty import plausible
from npusim.platforms import Confidence, Platform
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.search import Curve
from npusim.timing.parameters_used import parameters_used

DRAWS = 20
_NEAR_LEAD = log(1.5)
_SAME_PLACE = 1.3
_MINOR_LEAD, _MINOR_TOGETHER = 0.02, 0.05


class Effect(NamedTuple):
    """`leads` are what each end of a parameter's range adds to the lead, near the crossover."""

    key: str
    range: tuple[float, float]
    leads: tuple[float, float]


def draws(platform: Platform) -> list[dict[str, float]]:
    """Plausible values for all the uncertain parameters at once."""
    keys = [key for key, each in platform.parameters.items() if each.range]
    return [{key: each.parameters[key].value for key in keys} for each in plausible(platform, DRAWS)]


class Pilot:
    """The axis on which parameters are moved, on behalf of all dtypes that are studied at one size in bytes.

    They are moved at two steps: beside the vendor's threshold, and beside the crossover.
    """

    def __init__(self, axis: Axis, curves: Mapping[str, Curve]) -> None:
        self.axis, self.curves = axis, curves
        self.parameters = axis.bench.platform.parameters
        self.ranges = {key: each.range for key, each in self.parameters.items() if each.range}
        self._screened: dict[str, list[Effect]] = {}

    def threshold_step(self, l2: str) -> int:
        return self.curves[l2].nearest(self.axis.vendor_step)

    def crossover_step(self, l2: str) -> int:
        """Warm takes the step of cold if that is near enough, as a warm run yields the cold time too."""
        own, first = self.curves[l2], self.curves[min(self.curves)]
        shared = first.nearest(first.threshold())
        step = shared if abs(own.at(shared)) < _NEAR_LEAD else own.nearest(own.threshold())
        beside = self.threshold_step(l2)
        return beside if abs(log(step / beside)) < log(_SAME_PLACE) else step

    @cached_property
    def rough(self) -> bool:
        """Whether sketches may stand in for whole launches."""
        steps = {at(l2) for l2 in self.curves for at in (self.threshold_step, self.crossover_step)}
        return self.axis.bench.sketches_well(self.axis.along(sorted(steps)), self.axis.pair, [*self.curves])

    @cached_property
    def felt(self) -> dict[str, list[str]]:
        """For each kernel, the uncertain parameters that can change its time."""
        bench, (point,) = self.axis.bench, self.axis.along([self.threshold_step(min(self.curves))])
        hardware, keys = bench.platform.hardware, list(self.ranges)
        programs = {kernel: bench.launch(point, kernel).program for kernel in self.axis.pair}
        return {
            kernel: [
                key for l2 in self.curves for key in parameters_used(program, hardware, keys, l2 == "warm")
            ]
            for kernel, program in programs.items()
        }

    @cached_property
    def confidence(self) -> Confidence:
        """That of the less trusted kernel."""
        (point,) = self.axis.along([self.threshold_step(min(self.curves))])
        levels = [self.axis.bench.simulation(point, kernel).confidence for kernel in self.axis.pair]
        return max(levels, key=get_args(Confidence).index)

    def shift(self, step: int, l2: str, values: Mapping[str, float]) -> float:
        """What other values add to the lead. A kernel that feels none of them is not timed again."""
        moved = [(key, value) for key, value in values.items() if value != self.parameters[key].value]
        changes = {kernel: tuple(m for m in moved if m[0] in keys) for kernel, keys in self.felt.items()}
        changed, nominal = (self.axis.lead(step, l2, each, self.rough) for each in (changes, None))
        return 0 if changed is None or nominal is None else changed - nominal

    @cached_property
    def _draws(self) -> list[dict[str, float]]:
        return draws(self.axis.bench.platform)

    def together(self, step: int, l2: str) -> list[float]:
        """The shift under each plausible set of parameters."""
        return [self.shift(step, l2, values) for values in self._draws]

    def effects(self, l2: str) -> list[Effect]:
        """Each parameter alone at each end of its range. Greatest first."""
        if l2 not in self._screened:
            self._screened[l2] = self._screen(self.crossover_step(l2), l2)
        return self._screened[l2]

    def _screen(self, step: int, l2: str) -> list[Effect]:
        keys = [key for key in self.ranges if any(key in felt for felt in self.felt.values())]
        # Most parameters do next to nothing at their far end. One run then shows the same of their near ends.
        ends = {key: self._far_and_near(key) for key in keys}
        minor = {
            k: near for k, (far, near) in ends.items() if abs(self.shift(step, l2, {k: far})) < _MINOR_LEAD
        }
        if len(minor) == len(keys) or abs(self.shift(step, l2, minor)) > _MINOR_TOGETHER:
            minor = {}
        effects = []
        for key in keys:
            low, high = (
                0 if minor.get(key) == e else self.shift(step, l2, {key: e}) for e in self.ranges[key]
            )
            effects += [Effect(key, self.ranges[key], (low, high))] if low or high else []
        return sorted(effects, key=lambda effect: min(0, *effect.leads) - max(0, *effect.leads))

    def _far_and_near(self, key: str) -> tuple[float, float]:
        (low, high), value = self.ranges[key], self.parameters[key].value
        return (high, low) if high - value >= value - low else (low, high)
