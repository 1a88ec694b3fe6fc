"""One core for all that run the same code, where cores hardly feel each other.

They can do so in two ways. Memory may be too slow for all at once, so the stand-ins are also tried with only
their share of it. And cores may share data or addresses, which shows in a probe: all of them, with their
loops cut short. What the probe finds is taken to happen once, and must make little odds if it recurs.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from math import isclose
from typing import TypeVar

import numpy as np
from msgspec import Struct, structs

from npusim.errors import NpusimError
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Buffer, MovingSpan, Region, Span
from npusim.program.program import Loop, Program, executions, recorded
from npusim.timing.footprints import least_touched_bytes
from npusim.timing.memory import Traffic, counts_of
from npusim.timing.outcome import CoreTiming, Timing
from npusim.timing.scale_model import with_share_of_memory, with_short_loops
from npusim.timing.steady.choice import Choice, period_bytes

LEAST_INSTRUCTIONS = 40_000
_FEWER = 4
"""The stand-ins, and the probe too, must be so many times less to step than all cores."""
_PROBE_SHARE, _PROBE_INSTRUCTIONS = 0.05, 40_000
"""The probe is no more than either, unless its loops cannot be cut so far."""
_TIMES, _TOTALS = 0.005, 0.012
"""What is little odds: in any core's times, as a share of the longest, and in pipe times and bytes."""

_Number = TypeVar("_Number", int, float)
Run = Callable[[Program, Hardware, Sequence[int]], Timing]
"""Times the launch of a Program whose cores start at the given times."""


def time_by_stand_ins(
    program: Program, hardware: Hardware, starts_ps: Sequence[int], run: Run
) -> Timing | None:
    """None if all cores have to be stepped."""
    if not (firsts := _firsts(program, hardware)):
        return None
    share = min(_PROBE_SHARE, _PROBE_INSTRUCTIONS / program.instructions)
    probe, sizes = with_short_loops(program, share), Counter(firsts)
    chosen = list(sizes)
    if not _pays(probe, program, hardware, sizes) or _share_copies(program):
        return None

    def stood_in(whole: Program, chip: Hardware) -> Timing:
        few = structs.replace(whole, cores=tuple(whole.cores[core] for core in chosen))
        timing = run(few, chip, [starts_ps[core] for core in chosen])
        return _for_all(timing, [chosen.index(first) for first in firsts], starts_ps)

    try:
        alone = stood_in(program, hardware)
        if alone.traffic.l2_busy_ps + alone.traffic.hbm_busy_ps > _TIMES * alone.duration_ps:
            crowded = stood_in(program, with_share_of_memory(hardware, 1, 1 / max(sizes.values())))
            if not _times_agree(alone, crowded):
                return None
        head = _before_loops(program)
        at_first = stood_in(head, hardware), run(head, hardware, starts_ps)
        probed = _corrected(stood_in(probe, hardware), *at_first), run(probe, hardware, starts_ps)
    except NpusimError:  # a wait may need a trip that the probe lacks, and a true error will come again
        return None
    estimate, recurring = (_corrected(_corrected(alone, *at_first), *probed, n) for n in (1, 1 / share))
    if not (_times_agree(estimate, recurring) and _totals_agree(estimate, recurring)):
        return None
    # Cores may share what they reach only late in their loops. Then L2 takes in less than the stand-ins say.
    filled = estimate.traffic.filled_units * hardware.l2.unit_bytes
    is_right = not filled or isclose(filled, least_touched_bytes(program, hardware), rel_tol=_TOTALS)
    return estimate if is_right else None


def _firsts(program: Program, hardware: Hardware) -> list[int] | None:
    """For each core, the first with the same code. None if the launch is not one for stand-ins.

    Cube cores share their reads. Cores that overflow or bypass L2 hit and miss by what the others have done.
    """
    if program.instructions < LEAST_INSTRUCTIONS or program.cube_cores:
        return None
    firsts, chosen, tensors = [], list[int](), set[Buffer]()
    for index, core in enumerate(program.cores):
        firsts.append(next((first for first in chosen if _is_alike(program.cores[first], core)), index))
        if firsts[-1] < index:
            continue
        chosen.append(index)
        for node, _ in recorded(core.body):
            if isinstance(node, isa.CrossCore) or not getattr(node, "allocate", True):
                return None
            tensors.update(region.buffer for region in isa.gm_regions(node))
        fits = sum(tensor.bytes for tensor in tensors) < hardware.l2.bytes * hardware.l2.usable_fraction
        if not fits or _FEWER * len(chosen) > len(program.cores):
            return None
    return firsts


def _pays(probe: Program, program: Program, hardware: Hardware, sizes: Counter[int]) -> bool:
    """Whether a probe is short, beside the launch and beside what skipping would leave of that."""
    choice = Choice(period_bytes(hardware), len(program.cores))
    likely = sum(choice.choose(program.cores[first].body)[0] * size for first, size in sizes.items())
    return probe.instructions <= min(likely / _FEWER, 2 * _PROBE_SHARE * program.instructions)


def _before_loops(program: Program) -> Program:
    """What cores feel here, as when they all fetch the tiling, is sure to happen only once."""
    heads = (takewhile(lambda node: not isinstance(node, Loop), core.body) for core in program.cores)
    cores = (structs.replace(core, body=tuple(head)) for core, head in zip(program.cores, heads, strict=True))
    return structs.replace(program, cores=tuple(cores))


def _share_copies(program: Program) -> bool:
    """Whether cores copy the same bytes in their loops. They collide whenever they have drifted into step."""
    copied = set[Region]()
    for core in program.cores:
        looped = (node for node, times in executions(core.body) if times > 1)
        if copied & (own := {node.gm for node in looped if isinstance(node, isa.Copy) and node.gm}):
            return True
        copied |= own
    return False


def _is_alike(one: object, other: object) -> bool:
    """Whether two parts of Programs are equal but for where in GM their accesses begin."""
    if one == other:
        return True
    if isinstance(one, Span | MovingSpan) and isinstance(other, Span | MovingSpan):
        shapes = {(r.buffer, r.length, r.dims, getattr(r.start, "slopes", ())) for r in (one, other)}
        return len(shapes) == 1 and not one.buffer.is_local
    if isinstance(one, Struct) and isinstance(other, Struct) and type(one) is type(other):
        one, other = structs.astuple(one), structs.astuple(other)
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_is_alike, one, other))
    return False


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


def _times_agree(one: Timing, other: Timing) -> bool:
    def times(timing: Timing) -> list[int]:
        return [time_ps for core in timing.cores for time_ps in (core.end_ps, *core.marks.values())]

    return np.allclose(times(one), times(other), rtol=0, atol=_TIMES * one.duration_ps)


def _totals_agree(one: Timing, other: Timing) -> bool:
    def totals(timing: Timing) -> list[int]:
        return [*np.sum([core.busy_ps for core in timing.cores], axis=0), timing.traffic.l2_lines]

    return np.allclose(totals(one), totals(other), rtol=_TOTALS)
