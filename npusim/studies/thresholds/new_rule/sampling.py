"""A few calls that stand for a whole workload. Most are spent where there is a gain to find, and cheaply."""

from collections.abc import Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.records.rule import Fact
from npusim.records.thresholds import Point

_CHEAP_BYTES, _COST_POWER = 128_000_000, 0.6
_NEIGHBOURS = 3
_FAR = 4
"""How far apart, in logarithms, a flag or the vendor's choice sets two calls."""
_LEAST_INTEREST = 0.2


def stand_ins(
    calls: Sequence[Point], count: int, known: Sequence[tuple[Point, float]], facts: Sequence[Fact]
) -> list[tuple[Point, float]]:
    """About `count` of the calls. Each is weighted by one over its chance, so that sums are unbiased.

    `known` has the gain at calls that were simulated. The weights of the whole workload add up to `count`.
    """
    if not calls:
        return []
    interest = (
        np.minimum(_CHEAP_BYTES / np.array([max(call.facts["bytes"], 1) for call in calls]), 1) ** _COST_POWER
    )
    if known:
        places = _places([*calls, *(point for point, _ in known)], facts)
        own, others = places[: len(calls)], places[len(calls) :]
        distances = (others**2).sum(axis=1) - 2 * own @ others.T
        nearby = np.array([gain for _, gain in known])[np.argsort(distances, axis=1)[:, :_NEIGHBOURS]]
        interest *= _LEAST_INTEREST + np.sqrt(nearby.max(axis=1))
    chances = np.minimum(interest * count / interest.sum(), 1)
    order = np.lexsort(([call.facts["bytes"] for call in calls], np.round(np.log2(chances))))
    taken = order[np.diff(np.floor(0.5 + np.cumsum(chances[order])), prepend=0) > 0]
    return [(calls[index], float(count / len(calls) / chances[index])) for index in taken]


def _places(calls: Sequence[Point], facts: Sequence[Fact]) -> Array:
    kernels = sorted({call.vendor_kernel for call in calls})
    values = np.array([[call.facts[fact.name] for fact in facts] for call in calls], float)
    scaled = np.where([fact.is_flag for fact in facts], _FAR * values, np.log1p(np.abs(values)))
    return np.column_stack([scaled, [[_FAR * (call.vendor_kernel == k) for k in kernels] for call in calls]])
