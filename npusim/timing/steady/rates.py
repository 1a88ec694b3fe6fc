"""Whether the watched loops have been steady for a while, and what a lap of each then costs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.timing.memory import Traffic
from npusim.timing.steady.choice import window_laps
from npusim.timing.steady.watch import Watch

_BLOCKS = 4
"""A window is steady if its quarters agree."""

_PACE = 0.003
"""How far the pace of a quarter, or of one pipe, may differ from that of the window, over like cores."""
_OWN_PACE = 0.004
_POOLED_PACE = 0.02
"""How far one core's halves may differ: if it keeps its own pace, and if like cores differ only by chance."""
_BUSY = 0.01
_MOVED = 0.02
"""How far the halves may differ in a pipe's busy time, and in the bytes that memory reads or writes."""


class Rate(NamedTuple):
    """For each lap."""

    laps: int  # that were measured
    period_ps: float
    busy_ps: Array  # of each pipe of the loop
    traffic: Traffic
    unit: list[float]
    dcache: list[float]


def steady_rates(watches: Sequence[Watch], start_ps: int) -> list[Rate] | None:
    """From the laps since a time. None unless all of the loops were steady."""
    windows, least = [], window_laps(sum(watch.lap.size for watch in watches))
    for watch in watches:
        if not (edges := _edges(watch, start_ps, least)):
            return None
        windows.append(edges)
    alike = defaultdict(list)
    for place, watch in enumerate(watches):
        lap = watch.lap
        alike[lap.size, lap.round[0][5].line, *lap.pipes, *(t.shape.bytes for t in lap.tracks)].append(place)
    rates: dict[int, Rate] = {}
    for places in alike.values():
        found = _group_rates([watches[place] for place in places], [windows[place] for place in places])
        if not found:
            return None
        rates.update(zip(places, found, strict=True))
    # Memory that is asked for more than it can give has a growing queue, which the cores have yet to feel.
    load = max(
        sum(rate.traffic.hbm_busy_ps / rate.period_ps for rate in rates.values()),
        sum(rate.traffic.l2_busy_ps / rate.period_ps for rate in rates.values()),
        1,
    )
    if load > 1 + _PACE:
        return None
    return [rate._replace(period_ps=rate.period_ps * load) for _, rate in sorted(rates.items())]


def _edges(watch: Watch, start_ps: int, least: int) -> range | None:
    """The readings that divide a watch's window into blocks."""
    last = min(map(len, watch.readings.values())) - 1
    first = min(bisect_left(readings, (start_ps,)) for readings in watch.readings.values())
    laps = (last - first) // _BLOCKS
    laps -= laps % watch.lap.cycle * (laps > watch.lap.cycle)
    if laps * _BLOCKS < least:
        return None
    return range(last - _BLOCKS * laps, last + 1, laps)


def _group_rates(watches: Sequence[Watch], windows: Sequence[range]) -> list[Rate] | None:
    """For cores that run the same loop."""
    pairs = list(zip(watches, windows, strict=True))
    readings = np.array(
        [[[each[edge] for edge in edges] for each in watch.readings.values()] for watch, edges in pairs],
        float,
    )
    steps = np.array([edges.step for edges in windows])
    per_lap = np.diff(readings, axis=2) / steps[:, None, None, None]  # by core, pipe, block and figure
    paces, busy, counts = per_lap[..., 0], per_lap[..., 1], per_lap[..., 2:].sum(axis=1)
    mean = paces.mean()
    if not mean or max(abs(paces.mean(axis=others) / mean - 1).max() for others in ((0, 1), (0, 2))) > _PACE:
        return None
    early, late = (half.mean(axis=(0, 2)) for half in np.split(busy, 2, axis=2))
    if (abs(early - late) > _BUSY * late + 1e-4 * mean).any():
        return None
    first, last = (Traffic(*half.mean(axis=(0, 1))) for half in np.split(counts, 2, axis=1))
    moved = (first.hbm_read_bytes, last.hbm_read_bytes), (first.hbm_written_bytes, last.hbm_written_bytes)
    if any(abs(before - after) > _MOVED * after for before, after in moved):
        return None
    if not all(_keeps_its_course(watch.units[edges[0]], watch.units[edges[-1]]) for watch, edges in pairs):
        return None

    early, late = (half.mean(axis=(1, 2)) for half in np.split(paces, 2, axis=2))
    periods, busy = (early + late) / 2, busy.mean(axis=2)
    chance = np.sqrt(np.mean((early - late) ** 2)) / 2
    pooled = len(watches) > 1 and periods.std() <= max(chance, 1e-4 * mean)
    if (abs(early - late) > (_POOLED_PACE if pooled else _OWN_PACE) * periods).any():
        return None
    if pooled:
        periods[:], busy[:] = 1 / np.mean(1 / periods), busy.mean(axis=0)
    periods = np.maximum(periods, busy.max(axis=1))
    return [
        Rate(
            edges[-1] - edges[0],
            float(period_ps),
            busy_ps,
            Traffic(*count.mean(axis=0).tolist()),
            _growth(watch.units, edges),
            _growth(watch.dcaches, edges),
        )
        for (watch, edges), period_ps, busy_ps, count in zip(pairs, periods, busy, counts, strict=True)
    ]


def _keeps_its_course(before: Sequence[int], after: Sequence[int]) -> bool:
    """Whether a scalar unit can go on like this. Its numbers change their effect only where they cross 0."""
    return all(a == b or (b - a) * a > 0 for a, b in zip(before, after, strict=True))


def _growth(figures: Sequence[Sequence[int]], edges: range) -> list[float]:
    first, last = edges[0], edges[-1]
    return [(b - a) / (last - first) for a, b in zip(figures[first], figures[last], strict=True)]
