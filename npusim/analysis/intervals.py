"""Sums over stretches of time."""

import numpy as np

from npusim.analysis.activity import Activity
from npusim.dtypes import Array

Intervals = tuple[Array, Array]
"""Starts in rising order, and their ends."""


def disjoint(start: Array, end: Array) -> Intervals:
    """The same stretches, each without the part that an earlier one covers."""
    reach = np.maximum.accumulate(end)
    return np.maximum(start, np.concatenate([start[:1], reach[:-1]])), reach


def covered(start: Array, end: Array) -> int:
    """The length of the union."""
    start, end = disjoint(start, end)
    return int((end - start).sum())


def gaps(start: Array, end: Array, first: int, last: int) -> Intervals:
    """What disjoint stretches leave free between two times."""
    start, end = np.concatenate([[first], end]), np.concatenate([start, [last]])
    return start[end > start], end[end > start]


def accumulated(activity: Activity, start: Array, end: Array, amounts: Array, times: Array) -> Array:
    """The total up to each time, when each amount is spread over its own disjoint stretch.

    Where time was skipped, the total grows evenly.
    """
    if not start.size:
        return np.zeros(times.shape)
    total = np.cumsum(amounts)
    corners, totals = np.column_stack([start, end]).ravel(), np.column_stack([total - amounts, total]).ravel()
    found = np.asarray(np.interp(times, corners, totals))
    for first, _, last, _ in activity.timing.skips:
        inside = (times > first) & (times < last)
        found[inside] = np.interp(times[inside], (first, last), np.interp((first, last), corners, totals))
    return found


def _shares(activity: Activity, start: Array, end: Array, amounts: Array, edges: Array) -> Array:
    return np.asarray(np.diff(accumulated(activity, start, end, amounts, edges)) / np.diff(edges))


def busy(activity: Activity, core: int, pipe: int) -> Intervals:
    """When a pipe is at work. The scalar unit is, whenever it is not stalled."""
    lane, timing = activity.cores[core][pipe], activity.timing.cores[core]
    work = lane.is_work
    if pipe:
        return disjoint(lane.start[work], lane.end[work])
    return gaps(lane.start[~work], lane.end[~work], timing.start_ps, timing.end_ps)


def busy_shares(activity: Activity, core: int, pipe: int, edges: Array) -> Array:
    """The share of the time between each two edges for which a pipe is at work."""
    start, end = busy(activity, core, pipe)
    return _shares(activity, start, end, end - start, edges)


def memory_shares(activity: Activity, core: int, pipe: int, edges: Array) -> Array:
    """The part of the busy shares that is waiting for memory."""
    lane = activity.cores[core][pipe]
    start, end, memory = (column[lane.is_work] for column in (lane.start, lane.end, lane.memory))
    if not pipe:  # a scalar loop waits a little at every step
        return _shares(activity, start, end, memory, edges)
    start, end = disjoint(start, end - memory)
    return np.asarray(
        busy_shares(activity, core, pipe, edges) - _shares(activity, start, end, end - start, edges)
    )
