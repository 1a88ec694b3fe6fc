"""One core for all that are alike, where cores hardly feel each other.

They can do so in two ways. Memory may be too slow for all at once, which shows in what the stand-ins ask of
it. And cores may share data or addresses, which shows in a probe: all of them, with their loops cut short.
What the probe finds is taken to happen once, and must make little odds if it recurs.
"""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile
from typing import TypeVar

import numpy as np
from msgspec import structs

from npusim.dtypes import Array
from npusim.errors import NpusimError
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Buffer
from npusim.program.program import Loop, Program, ends, recorded
from npusim.timing.alike import first_alike
from npusim.timing.footprints import least_touched_bytes
from npusim.timing.memory import Service, Traffic, counts_of
from npusim.timing.outcome import CoreTiming, Timing
from npusim.timing.scale_model import with_share_of_memory, with_short_loops
from npusim.timing.steady.choice import Choice, period_bytes

LEAST_INSTRUCTIONS = 40_000
_FEWER = 4
"""The stand-ins, and the probe too, must be so many times less to step than all cores."""
_PROBE_SHARE, _PROBE_INSTRUCTIONS = 0.05, 40_000
"""The probe is no more than either, unless its loops cannot be cut so far."""
_LOAD = 0.75
"""The share of L2 and of HBM that all cores may take, in any time as long as from first start to last."""
_TIMES, _TOTALS = 0.005, 0.012
"""What is little odds: in the times between a core's start, marks and end, and in pipe times and bytes."""

_Number = TypeVar("_Number", int, float)
Run = Callable[[Program, Hardware, Sequence[int], list[Service] | None], Timing]
"""Times the launch of a Program whose cores start at the given times, and logs the services of memory."""


class _PeakLoad(list[Service]):
    """Takes the place of a log of services, and keeps the longest that L2 or HBM was busy in any window."""

    def __init__(self, window_ps: int) -> None:
        self.peak_ps, self._window_ps = 0, window_ps
        self._recent = {"l2": deque[Service](), "hbm": deque[Service]()}
        self._busy_ps = Counter[str]()

    def append(self, service: Service) -> None:
        resource, start_ps, end_ps, _, _ = service
        recent, busy_ps = self._recent[resource], self._busy_ps[resource] + end_ps - start_ps
        recent.append(service)
        while recent[0].end_ps < start_ps - self._window_ps:
            old = recent.popleft()
            busy_ps -= old.end_ps - old.start_ps
        self._busy_ps[resource], self.peak_ps = busy_ps, max(self.peak_ps, busy_ps)


def time_by_stand_ins(
    program: Program, hardware: Hardware, starts_ps: Sequence[int], run: Run, most_stepped: int
) -> Timing | None:
    """None if all cores have to be stepped, or if a trace of them would be likely to step too much."""
    if program.instructions < LEAST_INSTRUCTIONS or not _may_stand_apart(program, hardware, [0]):
        return None
    firsts = first_alike(program, hardware, len(program.cores) // _FEWER)
    chosen = list(sizes := Counter(firsts))
    if not (chosen and _may_stand_apart(program, hardware, chosen)):
        return None
    share = min(_PROBE_SHARE, _PROBE_INSTRUCTIONS / program.instructions)
    probe = with_short_loops(program, share)
    if not _pays(probe, program, hardware, sizes, most_stepped) or _may_collide(program, hardware):
        return None

    def stood_in(whole: Program, chip: Hardware = hardware, log: _PeakLoad | None = None) -> Timing:
        few = structs.replace(whole, cores=tuple(whole.cores[core] for core in chosen))
        timing = run(few, chip, [starts_ps[core] for core in chosen], log)
        return _for_all(timing, [chosen.index(first) for first in firsts], starts_ps)

    def uncrowded(whole: Program) -> Timing | None:
        """Either the cores' starts spread their load thin, or it would do no harm if it all came at once."""
        window_ps = max(starts_ps) - min(starts_ps)
        timing = stood_in(whole, log=(load := _PeakLoad(window_ps)))
        if load.peak_ps * len(firsts) <= _LOAD * window_ps:
            return timing
        crowded = stood_in(whole, with_share_of_memory(hardware, 1, 1 / max(sizes.values())))
        return timing if _agree(timing, crowded) else None

    try:
        if not ((probe_alone := uncrowded(probe)) and (alone := uncrowded(program))):
            return None
        head = _before_loops(program)
        at_first = stood_in(head), run(head, hardware, starts_ps, None)
        probed = _corrected(probe_alone, *at_first), run(probe, hardware, starts_ps, None)
    except NpusimError:  # a wait may need a trip that the probe lacks, and a true error will come again
        return None
    alone = _corrected(alone, *at_first)
    estimate, recurring = _corrected(alone, *probed), _corrected(alone, *probed, 1 / share)
    if not _agree(estimate, recurring):
        return None
    # Cores may share what they reach only late in their loops. Then L2 takes in less than the stand-ins say.
    filled = estimate.traffic.filled_units
    unexplained = filled and filled - least_touched_bytes(program, hardware) / hardware.l2.unit_bytes
    return estimate if abs(unexplained) <= min(len(firsts), _TOTALS * filled + 1) else None


def _may_stand_apart(program: Program, hardware: Hardware, cores: Sequence[int]) -> bool:
    """Cube cores share their reads. Cores that overflow or bypass L2 hit by what the others have done."""
    if program.cube_cores:
        return False
    nodes = [node for core in cores for node, _ in recorded(program.cores[core].body)]
    tensors = {region.buffer for node in nodes for region in isa.gm_regions(node)}
    room = hardware.l2.bytes * hardware.l2.usable_fraction
    if sum(tensor.bytes for tensor in tensors) >= room:
        return False
    return not any(
        isinstance(node, isa.CrossCore) or isa.is_atomic(node) or not getattr(node, "allocate", True)
        for node in nodes
    )


def _pays(probe: Program, program: Program, hardware: Hardware, sizes: Counter[int], most: int) -> bool:
    """Whether a probe is short, beside the launch and beside what skipping would leave of that."""
    choice = Choice(period_bytes(hardware), len(program.cores))
    likely = sum(choice.choose(program.cores[first].body)[0] * size for first, size in sizes.items())
    longest = min(likely / _FEWER, 2 * _PROBE_SHARE * program.instructions)
    return probe.instructions <= longest and likely <= most


def _before_loops(program: Program) -> Program:
    """What cores feel here, as when they all fetch the tiling, is sure to happen only once."""
    heads = (takewhile(lambda node: not isinstance(node, Loop), core.body) for core in program.cores)
    cores = (structs.replace(core, body=tuple(head)) for core, head in zip(program.cores, heads, strict=True))
    return structs.replace(program, cores=tuple(cores))


def _may_collide(program: Program, hardware: Hardware) -> bool:
    """Whether the loops of over two cores may reach one address, and so queue there in some trips."""
    edges, size = list[tuple[int, int]](), hardware.l2.turn_bytes
    for core in program.cores:
        reach: dict[Buffer, tuple[int, int]] = {}
        for node, loops in recorded(core.body):
            for region in isa.gm_regions(node) if loops and all(loops) else ():
                low, high = ends(region, loops)
                first, stop = reach.get(region.buffer, (low.start, high.stop))
                reach[region.buffer] = min(first, low.start), max(stop, high.stop)
        for first, stop in reach.values():
            edges += (first // size, 1), (-(-stop // size), -1)
    return max(accumulate(change for _, change in sorted(edges)), default=0) > 2


def _for_all(timing: Timing, places: Sequence[int], starts_ps: Sequence[int]) -> Timing:
    """Each core as the stand-in at its place, but for its own start."""
    cores = []
    for place, start_ps in zip(places, starts_ps, strict=True):
        core = timing.cores[place]
        later_ps = start_ps - core.start_ps
        marks = {label: time_ps + later_ps for label, time_ps in core.marks.items()}
        cores.append(replace(core, start_ps=start_ps, end_ps=core.end_ps + later_ps, marks=marks))
    return replace(_with_cores(timing, cores), stand_ins=len(timing.cores))


def _with_cores(timing: Timing, cores: Sequence[CoreTiming]) -> Timing:
    later_ps = max(core.end_ps for core in cores) - max(core.end_ps for core in timing.cores)
    return replace(timing, duration_ps=timing.duration_ps + later_ps, cores=tuple(cores))


def _corrected(timing: Timing, alone: Timing, among_all: Timing, times: float = 1) -> Timing:
    """With what each core felt of the others in a shorter run: so many times, where it has more to do."""

    def figure(own: _Number, before: _Number, after: _Number) -> _Number:
        return own + type(own)((after - before) * (1 if own == before else times))

    def core(*each: CoreTiming) -> CoreTiming:
        marks = {label: figure(*(one.marks[label] for one in each)) for label in each[1].marks}
        return replace(
            each[0],
            end_ps=figure(*(one.end_ps for one in each)),
            busy_ps=tuple(map(figure, *(one.busy_ps for one in each))),
            marks=each[0].marks | marks,
            traffic=Traffic(*map(figure, *(counts_of(one.traffic) for one in each))),
        )

    return _with_cores(timing, list(map(core, timing.cores, alone.cores, among_all.cores)))


def _agree(one: Timing, other: Timing) -> bool:
    def times(timing: Timing) -> Array:
        return np.concatenate([np.diff((c.start_ps, *c.marks.values(), c.end_ps)) for c in timing.cores])

    def totals(timing: Timing) -> list[float]:
        traffic, busy_ps = timing.traffic, np.sum([core.busy_ps for core in timing.cores], axis=0)
        return [*busy_ps, traffic.l2_lines, traffic.l2_missed_lines, traffic.hbm_read_bytes]

    return np.allclose(times(one), times(other), _TIMES) and np.allclose(totals(one), totals(other), _TOTALS)
