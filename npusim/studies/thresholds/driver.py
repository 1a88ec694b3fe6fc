"""The parameter that drives a band, and what would have to be true for the vendor to be right."""

from math import inf, log

import numpy as np

from npusim.records.thresholds import MAX_TOGETHER, TIE, Driver
from npusim.studies.thresholds.effects import Effect, Pilot
from npusim.studies.thresholds.search import Curve, on_axis
from npusim.studies.thresholds.space import nearest

_RANGE_VALUES, _LANDINGS = 5, 3


def find_driver(pilot: Pilot, l2: str, curve: Curve, vendor_step: int) -> Driver | None:
    """None if no parameter moves the lead."""
    if not (effects := pilot.effects(l2)):
        return None
    effect, bench = effects[0], pilot.axis.bench
    parameter, (point,) = pilot.parameters[effect.key], pilot.axis.along([pilot.crossover_step(l2)])

    def swing(kernel: str) -> float:
        low, high = (
            bench.time_us(point, kernel, l2, ((effect.key, end),), pilot.rough) for end in effect.range
        )
        return abs(log(high / low)) if inf not in (low, high) else inf

    lead = curve.at(vendor_step)
    right = _vendor_right(pilot, l2, effect, lead)
    ends = [_crossover_with(pilot, l2, curve, effect, side) for side in (0, 1)]
    return Driver(
        effect.key,
        parameter.value,
        effect.range,
        parameter.basis + (", borrowed" if parameter.borrowed else ""),
        parameter.source,
        max((kernel for kernel, felt in pilot.felt.items() if effect.key in felt), key=swing),
        [round(end) if on_axis(end) else None for end in ends],
        right,
        None if right else _together(pilot, l2, lead),
    )


def _crossover_with(pilot: Pilot, l2: str, curve: Curve, effect: Effect, side: int) -> float:
    """The crossover with a parameter at one end of its range. The shift is taken again where it lands."""
    own, shift = pilot.curves[l2], effect.leads[side]
    for _ in range(_LANDINGS):
        if not on_axis(guess := own.shifted(Curve({1: shift})).threshold()):
            break
        before, shift = (
            shift,
            pilot.shift(nearest(pilot.axis.steps, guess), l2, {effect.key: effect.range[side]}),
        )
        if abs(shift - before) < log(TIE) / 2:
            break
    return curve.shifted(Curve({1: shift})).threshold()


def _vendor_right(pilot: Pilot, l2: str, effect: Effect, lead: float) -> tuple[float, float] | None:
    (low, high), nominal = effect.range, pilot.parameters[effect.key].value

    def lead_with(value: float) -> float:
        return lead + pilot.shift(pilot.threshold_step(l2), l2, {effect.key: value})

    leads = {value: lead_with(value) for value in (low, nominal, high)}
    if min(leads.values()) > log(TIE) or max(leads.values()) < -log(TIE):
        return None
    spaced = np.geomspace if low > 0 else np.linspace
    for inner in spaced(low, high, _RANGE_VALUES)[1:-1]:
        value = round(inner) if isinstance(nominal, int) else float(inner)
        # No shift at all means a value that the key cannot take, such as a size that is no power of two.
        leads |= {value: found} if (found := lead_with(value)) != lead else {}
    values, fine = sorted(leads), spaced(low, high, 1000)
    tied = fine[np.abs(np.interp(fine, values, [leads[value] for value in values])) <= log(TIE)]
    return (float(f"{tied[0]:.3g}"), float(f"{tied[-1]:.3g}")) if tied.size else None


def _together(pilot: Pilot, l2: str, lead: float) -> dict[str, float] | None:
    """Add parameters at the ends that favour the vendor, the strongest first, until that is enough."""
    sign = 1 if lead > 0 else -1
    pulls = sorted(
        (sign * pull, effect.key, end)
        for effect in pilot.effects(l2)
        for pull, end in zip(effect.leads, effect.range, strict=True)
    )
    chosen: dict[str, float] = {}
    for pull, key, end in pulls:
        if pull >= 0 or len(chosen) == MAX_TOGETHER:
            break
        chosen.setdefault(key, end)
        if sign * (lead + pilot.shift(pilot.threshold_step(l2), l2, chosen)) <= log(TIE):
            return chosen
    return None
