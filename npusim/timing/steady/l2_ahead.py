"""How far L2 would go on hitting, missing and evicting as it has, and what it would then hold.

Time goes in beats. The coming accesses are tried on a copy of L2, many beats at once, and count only if they
miss and evict at the rates that were measured.
"""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

from npusim.timing.l2 import L2Cache
from npusim.timing.streams import Stream, Stretch

_TOLERANCE = 0.004  # of the misses
_DIRTY_DRIFT = 0.01  # of L2's lines
_SHARE = 0.55
"""A trial fills at most this much of L2, so two of them replace all that it held."""
_WIDEST_UNITS = 2**22
"""A stream moves no further in one trial, which bounds the size of its mask."""


class Flow(NamedTuple):
    """The streams of one loop, and how many cycles it has made after some beats."""

    kept: Sequence[Stream]
    bypassing: Sequence[Stream]
    cycles: Callable[[int], int]
    missed: float  # units in each cycle
    evicted: float


def follow(cache: L2Cache, flows: Sequence[Flow], beats: int, least: int) -> tuple[int, L2Cache]:
    """How many of the beats are like those measured, and L2 after them. Under `least` are not sought."""
    while beats >= least and _bypass_may_hit(cache, flows, beats):
        beats //= 2
    if beats < least or not any(flow.kept for flow in flows):
        return beats, cache
    missed_a_beat = sum(flow.missed * flow.cycles(beats) for flow in flows) / beats
    fastest = max(abs(stream.step) * flow.cycles(beats) / beats for flow in flows for stream in flow.kept)
    size = int(
        min(beats, _WIDEST_UNITS / max(fastest, 1e-9), _SHARE * cache.capacity / max(missed_a_beat, 1e-9))
    )
    writes, dirty_share = any(s.write for flow in flows for s in flow.kept), cache.dirty_share
    fills_up = writes and cache.room > missed_a_beat > 0
    if fills_up and cache.room < missed_a_beat * beats:
        beats = int(cache.room / missed_a_beat)  # write-backs will begin there
    done = missed = evicted = doubtful = 0
    while (step := min(size, beats - done)) > 0:
        trial = cache.copy()
        swept = trial.sweep(_stretch(flows, done, done + step))
        laps = [flow.cycles(done + step) for flow in flows]
        errors = (
            missed + swept.missed - sum(flow.missed * n for flow, n in zip(flows, laps, strict=True)),
            evicted + swept.evicted - sum(flow.evicted * n for flow, n in zip(flows, laps, strict=True)),
            doubtful + swept.doubtful,
        )
        drift = abs(trial.dirty_share - dirty_share) * writes
        if max(map(abs, errors)) > _TOLERANCE * (missed + swept.missed) or drift > _DIRTY_DRIFT:
            size = step // 2 * (step > least)
            continue
        cache, done = trial, done + step
        missed, evicted, doubtful = missed + swept.missed, evicted + swept.evicted, errors[2]
        renewal = ceil(1.05 * cache.capacity / max(missed_a_beat, 1e-9))
        if missed >= cache.capacity and beats - done > renewal and _in_formation(flows, beats):
            for first in range(beats - renewal, beats, size):
                cache.sweep(_stretch(flows, first, min(first + size, beats)))
            return beats, cache
    return done, cache


def _stretch(flows: Sequence[Flow], first: int, stop: int) -> Stretch:
    laps = [range(flow.cycles(first), flow.cycles(stop)) for flow in flows]
    return [(stream, own) for flow, own in zip(flows, laps, strict=True) if own for stream in flow.kept]


def _in_formation(flows: Sequence[Flow], beats: int) -> bool:
    """Whether streams that cover the same ground keep their distance. L2 then only moves along with them."""
    stop = speed = None
    stretch = _stretch(flows, 0, beats)
    for reach, own in sorted(
        ((s.reach(laps), s.step * len(laps)) for s, laps in stretch), key=lambda x: x[0].start
    ):
        if stop is not None and reach.start < stop and own != speed:
            return False
        stop, speed = max(stop or 0, reach.stop), own
    return True


def _bypass_may_hit(cache: L2Cache, flows: Sequence[Flow], beats: int) -> bool:
    """An access that bypasses L2 still hits what others have brought there."""
    reaches = [s.reach(range(-1, flow.cycles(beats))) for flow in flows for s in flow.bypassing if s.step]
    reaches += [s.reach(range(1)) for flow in flows for s in flow.bypassing if not s.step]
    kept = [stream.reach(laps) for stream, laps in _stretch(flows, 0, beats)] if reaches else []
    return any(
        cache.holds_any(reach) or any(other.start < reach.stop and reach.start < other.stop for other in kept)
        for reach in reaches
    )
