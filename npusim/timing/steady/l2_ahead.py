"""How far L2 would go on hitting, missing and evicting as it has, and what it would then hold.

Time goes in beats. The coming accesses are tried on a copy of L2, many beats at once, and count only if they
miss and evict at the rates that were measured, and leave each kind of stream with as much to miss next.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import ceil
from operator import itemgetter, sub
from typing import NamedTuple

from npusim.timing.l2 import L2Cache
from npusim.timing.streams import Stream, Stretch

_TOLERANCE = 0.004  # of the misses
_DIRTY_DRIFT = 0.01  # of L2's lines
_NEXT_MISSES = 0.03  # of the units that like streams touch in a cycle
_SHARE = 0.55
"""A trial fills at most this much of L2, so two of them replace all that it held."""
_WIDEST_UNITS = 2**22
"""A stream moves no further in one trial, which bounds the size of its mask."""
_MANY_BEATS = 200
"""Beside so many, it does not matter if the one after them misses what it should have hit."""


class Flow(NamedTuple):
    """The streams of one loop, and how many cycles it has made after some beats."""

    kept: Sequence[Stream]
    bypassing: Sequence[Stream]
    cycles: Callable[[int], int]
    missed: float  # units in each cycle
    evicted: float
    meets: bool  # other cores, in each lap


class Ahead(NamedTuple):
    """So many beats are like those measured."""

    beats: int
    cache: L2Cache  # after them
    more_evicted: float = 0  # dirty units beyond the measured rate, as a window can miss the few


def follow(cache: L2Cache, flows: Sequence[Flow], beats: int, least: int) -> Ahead:
    """Up to `beats`. Under `least` are not sought."""
    while beats >= least and _bypass_may_hit(cache, flows, beats):
        beats //= 2
    if beats < least or not any(flow.kept for flow in flows):
        return Ahead(beats, cache)
    missed_a_beat = _measured(flows, beats)[0] / beats
    fastest = max(abs(stream.step) * flow.cycles(beats) / beats for flow in flows for stream in flow.kept)
    if missed_a_beat > _SHARE * cache.capacity:  # too much for a trial, but the window has renewed L2
        repeats = not fastest or (beats >= _MANY_BEATS and _in_formation(flows, beats))
        return Ahead(beats * repeats, cache)
    size = int(
        min(beats, _WIDEST_UNITS / max(fastest, 1e-9), _SHARE * cache.capacity / max(missed_a_beat, 1e-9))
    )
    writes, dirty_share = any(s.write for flow in flows for s in flow.kept), cache.dirty_share
    fills_up = writes and cache.room > missed_a_beat > 0
    if fills_up and cache.room < missed_a_beat * beats:
        beats = int(cache.room / missed_a_beat)  # write-backs will begin there
    done = missed = evicted = doubtful = 0
    next_misses = _next_misses(cache, flows, 0)
    while (step := min(size, beats - done)) > 0:
        trial = cache.copy()
        swept = trial.sweep(_stretch(flows, done, done + step))
        usual = _measured(flows, done + step)
        errors = (
            missed + swept.missed - usual[0],
            evicted + swept.evicted - usual[1],
            doubtful + swept.doubtful,
        )
        if (
            max(map(abs, errors)) > _TOLERANCE * (missed + swept.missed)
            or abs(trial.dirty_share - dirty_share) * writes > _DIRTY_DRIFT
            or max(map(abs, map(sub, _next_misses(trial, flows, done + step), next_misses)), default=0)
            > _NEXT_MISSES
        ):
            size = step // 2 * (step > least)
            continue
        cache, done = trial, done + step
        missed, evicted, doubtful = missed + swept.missed, evicted + swept.evicted, errors[2]
        renewal = ceil(1.05 * cache.capacity / max(missed_a_beat, 1e-9))
        if missed >= cache.capacity and beats - done > renewal and _in_formation(flows, beats):
            more = _renew(cache, flows, range(beats - renewal, beats, size)) * (beats - done) / renewal
            return Ahead(beats, cache, errors[1] + more)
    return Ahead(done, cache, evicted - _measured(flows, done)[1])


def _renew(cache: L2Cache, flows: Sequence[Flow], firsts: range) -> float:
    """Sweep the last beats. Returns the dirty evictions beyond those measured, unless they are rounding."""
    evicted = sum(cache.sweep(_stretch(flows, *ends)).evicted for ends in pairwise((*firsts, firsts.stop)))
    more = evicted - _measured(flows, firsts.stop)[1] + _measured(flows, firsts.start)[1]
    rounding = sum(s.lap[1].bit_count() for flow in flows for s in flow.kept if s.write and s.step)
    return more * (abs(more) > rounding)


def _measured(flows: Sequence[Flow], beats: int) -> tuple[float, float]:
    """The units that some beats miss and evict at the measured rates."""
    pairs = [(flow, flow.cycles(beats)) for flow in flows]
    return sum(flow.missed * n for flow, n in pairs), sum(flow.evicted * n for flow, n in pairs)


def _next_misses(cache: L2Cache, flows: Sequence[Flow], beat: int) -> list[float]:
    """For each kind of moving stream, the share of its next cycle that L2 lacks.

    The totals hide a small stream beside a large one, and a stream that begins to hit as another stops.
    """
    kinds, units = defaultdict(list), defaultdict[object, int](int)
    for flow in flows:
        cycle = flow.cycles(beat)
        for accesses, (unit, mask), step, write in flow.kept:
            if step:
                kinds[kind := (len(accesses), step, write)].append((unit + cycle * step, mask))
                units[kind] += mask.bit_count()
    return [cache.lacks(runs) / units[kind] for kind, runs in kinds.items()]


def _stretch(flows: Sequence[Flow], first: int, stop: int) -> Stretch:
    """In the order of their fills: cores that meet all run one instruction before any runs the next."""
    laps = [range(flow.cycles(first), flow.cycles(stop)) for flow in flows]
    ranked = (
        (place * flow.meets, stream, own)
        for flow, own in zip(flows, laps, strict=True)
        for place, stream in enumerate(flow.kept)
    )
    return [(stream, own) for _, stream, own in sorted(ranked, key=itemgetter(0)) if own]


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
