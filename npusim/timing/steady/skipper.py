"""Skipping ahead, once every core that is at work is in a steady loop.

A skip moves no clock. It takes laps out of each loop, moves the loop's addresses and the caches' contents on,
and books the time and the work of those laps. The simulation carries on from the state that it was in, which
is the state that it would have come back to.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from math import inf
from typing import NamedTuple

import simpy

from npusim.platforms import Hardware
from npusim.timing.core import CoreModel
from npusim.timing.lines import line_mask
from npusim.timing.memory import SharedMemory
from npusim.timing.ops import Op
from npusim.timing.steady.choice import period_bytes, window_laps
from npusim.timing.steady.dcache_ahead import dcache_after
from npusim.timing.steady.l2_ahead import Ahead, Flow, follow
from npusim.timing.steady.lap import Lap
from npusim.timing.steady.pace import Pace, paces_of
from npusim.timing.steady.rates import Rate, steady_rates
from npusim.timing.steady.watch import Tally, Watch
from npusim.timing.trips import Repeated

_LONG_SKIP, _LONG_WINDOW = 2048, 16
"""A skip of so many laps needs a window of so many."""
_PATIENCE = 3_000_000
"""Loops that have stepped so many instructions are expected to skip no greater share than they have."""
_RUN_UP = 16
"""A skip ends so many beats before a time that is wanted in full, as the scalar unit runs ahead."""


class Skip(NamedTuple):
    """A stretch of a launch that was not stepped. It goes as the time from `measured_ps` to its start did."""

    measured_ps: int
    start_ps: int
    end_ps: int
    laps: Mapping[int, tuple[int, float]]  # by core: how many it left out, and the time of each


class Skipper:
    """`spend` is told of the instructions that a watched loop steps, and of those that it must yet step.

    Nothing is skipped between the two times of `in_full_ps`.
    """

    def __init__(
        self,
        hardware: Hardware,
        env: simpy.Environment,
        spend: Callable[[float, float], None],
        in_full_ps: tuple[float, float] | None,
    ) -> None:
        self._env, self._spend, self._in_full_ps = env, spend, in_full_ps or (inf, inf)
        self._unit_bytes, self._period_bytes = hardware.l2.unit_bytes, period_bytes(hardware)
        self._mask_of = cache(partial(line_mask, line_bytes=self._unit_bytes))
        self._watches: dict[int, Watch] = {}
        self._since_ps = self._laps = self._due = 0  # of the present phase
        self.tallies: dict[int, Tally] = {}  # by the id of a loop
        self.skips: list[Skip] = []
        self.skipped_ps = self.skipped_instructions = 0

    def attach(self, cores: Sequence[CoreModel], memory: SharedMemory) -> None:
        self._cores, self._memory = cores, memory

    def watched(self, core: int, loop: Repeated, instructions: int, tally: Tally) -> Iterator[Op]:
        """The operations of a loop that executes so many instructions, but for those that get skipped."""
        return chain.from_iterable(self._parts(core, loop, instructions, tally))

    def _parts(self, core: int, loop: Repeated, instructions: int, tally: Tally) -> Iterator[Iterable[Op]]:
        lap = Lap(loop, self._period_bytes, instructions)
        if not lap.is_balanced:
            self._spend(instructions, 0)
            yield Repeated([lap.round], loop.times)
            return
        watch = self._watches[core] = Watch(self._cores[core], lap, loop.times, tally)
        self._new_phase()
        yield from watch.parts(self._after_lap)
        self._foresee()
        del self._watches[core]
        self._new_phase()

    def _new_phase(self) -> None:
        self._since_ps, self._laps, self._due = int(self._env.now), 0, 0

    def _after_lap(self, watch: Watch) -> None:
        """The first third of a phase is taken for its transient, and the rest is the window."""
        count, lap = len(self._watches), watch.lap
        self._spend(lap.instructions, 0)
        self._laps += 1
        if self._laps < self._due or self._laps < count * window_laps(count * lap.size):
            return
        if self._in_full_ps[0] <= self._env.now + self.skipped_ps <= self._in_full_ps[1]:
            self._new_phase()
            return
        self._due = self._laps + max(self._laps // 8, count)
        watches = [each for _, each in sorted(self._watches.items())]
        start_ps = (2 * self._since_ps + int(self._env.now)) // 3
        if not (can_skip := self._all_else_rests(start_ps)):
            self._since_ps = int(self._env.now)
        can_skip &= min(each.left for each in watches) > 2
        if can_skip and (rates := steady_rates(watches, start_ps)) and self._skip(watches, rates, start_ps):
            self._new_phase()
        else:
            self._foresee()

    def _foresee(self) -> None:
        tallies = dict.fromkeys(watch.tally for watch in self._watches.values())
        if self._in_full_ps[0] == inf and sum(tally.stepped for tally in tallies) > _PATIENCE:
            self._spend(0, sum(tally.to_step for tally in tallies))

    def _all_else_rests(self, start_ps: int) -> bool:
        watches = self._watches
        return all(
            core.rests_since(start_ps, but=watches[core.index].readings if core.index in watches else ())
            for core in self._cores
        )

    def _skip(self, watches: Sequence[Watch], rates: Sequence[Rate], start_ps: int) -> bool:
        if not (paces := paces_of(watches, rates, self.skipped_ps)):
            return False
        beat_ps, now = max(pace.stride_ps for pace in paces), int(self._env.now) + self.skipped_ps
        measured_ps = now - round(max((self._env.now - start_ps) // beat_ps, 1) * beat_ps)
        beats = min(
            pace.most_beats(each.left - 1, beat_ps) for each, pace in zip(watches, paces, strict=True)
        )
        if measured_ps < self._in_full_ps[1]:
            beats = int(min(beats, (self._in_full_ps[0] - now) / beat_ps - _RUN_UP))
        least = max(int((now - measured_ps) / beat_ps / 2), 1)  # as a skip ends the window
        ahead = Ahead(beats, self._memory.cache)
        most = _LONG_SKIP if min(rate.laps for rate in rates) < _LONG_WINDOW else inf
        if beats > most and ahead.cache.dirty_share:  # L2 will not cut it short by filling up
            return False
        if ahead.cache.capacity and beats >= least:
            flows = [self._flow(*each, beat_ps) for each in zip(watches, rates, paces, strict=True)]
            ahead = follow(ahead.cache, flows, beats, least)
        beats, l2, more_evicted = ahead
        if not least <= beats <= most:
            return False
        counts, dcaches = [pace.laps(beat_ps, beats) for pace in paces], []
        for watch, rate, laps in zip(watches, rates, counts, strict=True):
            if not (dcache := dcache_after(watch.core.path.cache, watch.lap, laps, rate.dcache)):
                return False
            dcaches.append(dcache)

        self._memory.cache, length_ps, taken = l2, round(beats * beat_ps), {}
        for watch, rate, pace, laps, dcache in zip(watches, rates, paces, counts, dcaches, strict=True):
            watch.skip(laps, rate.busy_ps, rate.unit)
            watch.core.path.cache = dcache
            watch.core.skipped_ps += round(laps // pace.stride * pace.stride_ps)
            watch.core.skipped_traffic.add(rate.traffic, laps)
            self.skipped_instructions += round(laps * watch.lap.instructions)
            taken[watch.core.index] = laps, rate.period_ps
        watches[0].core.skipped_traffic.hbm_written_bytes += more_evicted * self._unit_bytes
        for core in self._cores:
            if core.index not in taken and core.end_ps is None:  # it waits for the others
                core.skipped_ps += length_ps
        self.skips.append(Skip(measured_ps, now, now + length_ps, taken))
        self.skipped_ps += length_ps
        return True

    def _flow(self, watch: Watch, rate: Rate, pace: Pace, beat_ps: float) -> Flow:
        streams = list(watch.lap.streams(self._unit_bytes, self._mask_of))
        return Flow(
            [stream for stream, kept in streams if kept],
            [stream for stream, kept in streams if not kept],
            lambda beats: pace.laps(beat_ps, beats) // watch.lap.cycle,
            rate.traffic.filled_units * watch.lap.cycle,
            rate.traffic.evicted_units * watch.lap.cycle,
            bool(watch.lap.meetings),
        )
