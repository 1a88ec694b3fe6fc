"""The parameter that drives a band, and what would have to be true for the vendor to be right."""

from collections.abc import Sequence
from math import log

import numpy as np

from npusim.errors import InputError
from npusim.records.thresholds import (
    MAX_TOGETHER,
    TIE,
    Driver,
)
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.band import Band
from npusim.studies.thresholds.effects import Effect, lead_with
from npusim.studies.thresholds.search import on_axis

_RANGE_VALUES = 6


def find_driver(axis: Axis, l2: str, effects: Sequence[Effect], band: Band) -> Driver:
    effect, bench = effects[0], axis.bench
    parameter = bench.platform.parameters[effect.key]

    def swing(kernel: str) -> float:
        low, high = (
            bench.time_us(axis.at_threshold, kernel, l2, ((effect.key, end),)) for end in effect.range
        )
        return abs(log(high / low))

    right = _vendor_right(axis, l2, effect)
    return Driver(
        effect.key,
        parameter.value,
        effect.range,
        parameter.basis + (", borrowed" if parameter.borrowed else ""),
        parameter.source,
        max(effect.kernels, key=swing),
        [round(end) if on_axis(end) else None for end in band.driven],
        right,
        None if right else _together(axis, l2, effects),
    )


def _vendor_right(axis: Axis, l2: str, effect: Effect) -> tuple[float, float] | None:
    bench, (low, high) = axis.bench, effect.range
    nominal = bench.platform.parameters[effect.key].value
    leads = {
        value: lead_with(bench, axis.at_threshold, l2, (effect, value)) for value in (low, nominal, high)
    }
    if min(leads.values()) > log(TIE) or max(leads.values()) < -log(TIE):
        return None
    spaced = np.geomspace if low > 0 else np.linspace
    for inner in spaced(low, high, _RANGE_VALUES)[1:-1]:
        value = round(inner) if isinstance(nominal, int) else float(inner)
        try:
            leads[value] = lead_with(bench, axis.at_threshold, l2, (effect, value))
        except InputError:  # a value that the key cannot take, such as a line size that is no power of two
            continue
    values, fine = sorted(leads), spaced(low, high, 1000)
    tied = fine[np.abs(np.interp(fine, values, [leads[value] for value in values])) <= log(TIE)]
    return (float(f"{tied[0]:.3g}"), float(f"{tied[-1]:.3g}")) if tied.size else None


def _together(axis: Axis, l2: str, effects: Sequence[Effect]) -> dict[str, float] | None:
    """Add parameters at the ends that favour the vendor, the strongest first, until that is enough."""
    sign = 1 if axis.bench.lead(axis.at_threshold, l2) > 0 else -1
    pulls = sorted(
        (
            (sign * lead, effect, end)
            for effect in effects
            for lead, end in zip(effect.leads, effect.range, strict=True)
        ),
        key=lambda pull: pull[0],
    )
    chosen: dict[str, tuple[Effect, float]] = {}
    for pull, effect, end in pulls:
        if pull >= 0 or len(chosen) == MAX_TOGETHER:
            break
        chosen.setdefault(effect.key, (effect, end))
        if sign * lead_with(axis.bench, axis.at_threshold, l2, *chosen.values()) <= log(TIE):
            return {key: value for key, (_, value) in chosen.items()}
    return None
