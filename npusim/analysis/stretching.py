"""Putting the skipped time back into what was stepped.

The laps that a skip was measured on are stretched to cover it. Every order, and every sum of time by pipe,
cause or line, is then that of the whole launch. Only the length of one operation means nothing there.
"""

from dataclasses import replace

import numpy as np

from npusim.dtypes import Array
from npusim.timing.outcome import Timing
from npusim.timing.steady.skipper import Skip


class Stretching:
    """From the times of a trace to those of the launch, which `timing` has.

    `last_ps` is the trace's last time. If that is to come out as `true_last_ps`, the skips make up the small
    difference, or if there are none, all the time since the first core's start.
    """

    def __init__(self, timing: Timing, last_ps: int, finish_ps: int, true_last_ps: int | None) -> None:
        total = sum(skip.end_ps - skip.start_ps for skip in timing.skips)
        wanted = total if true_last_ps is None else true_last_ps - last_ps
        knots, added, skips, before = [0], [0], list[Skip](), 0
        for skip in timing.skips:
            knots += [skip.measured_ps - before, skip.start_ps - before]
            before += skip.end_ps - skip.start_ps
            added += [added[-1], before * wanted // total]
            measured, start, end = knots[-2] + added[-2], knots[-1] + added[-2], knots[-1] + added[-1]
            skips.append(Skip(measured, start, end, skip.laps))
        if wanted and not total:
            knots, added = [min(core.start_ps for core in timing.cores), last_ps], [0, wanted]
        self._knots, self._added = np.array(knots), np.array(added)
        cores = tuple(replace(core, end_ps=int(self(np.array(core.traced_end_ps)))) for core in timing.cores)
        self.timing = replace(
            timing, duration_ps=last_ps + wanted + finish_ps, cores=cores, skips=tuple(skips)
        )

    def __call__(self, times_ps: Array) -> Array:
        return np.asarray(times_ps + np.interp(times_ps, self._knots, self._added).astype(np.int64))


def repeats(timing: Timing, starts_ps: Array) -> Array:
    """How many operations are meant by one that starts at each of some times of the launch."""
    found = np.ones(len(starts_ps))
    for measured, start, end, _ in timing.skips:
        found[(starts_ps >= measured) & (starts_ps < end)] = (end - measured) / (start - measured)
    return found


def is_stretched(timing: Timing, start_ps: float, end_ps: float) -> bool:
    """Whether any time between two lies in a skip, or in the laps that stand for it."""
    return any(skip.measured_ps < end_ps and start_ps < skip.end_ps for skip in timing.skips)
