"""Simulating a launch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add

from npusim.errors import InputError
from npusim.platforms import Hardware
from npusim.program.program import Program
from npusim.timing.core import CoreModel, Row, Scheduler
from npusim.timing.costs import Costs, ns
from npusim.timing.deadlock import deadlock_error
from npusim.timing.l2 import L2Cache
from npusim.timing.lowering import LoweredCore, Lowering
from npusim.timing.memory import Service, SharedMemory
from npusim.timing.outcome import CoreTiming, Timing
from npusim.timing.stand_ins import time_by_stand_ins
from npusim.timing.start import core_starts, on_cores, usual_launch
from npusim.timing.steady.choice import Choice, period_bytes
from npusim.timing.steady.skipper import Skipper
from npusim.timing.transfer import Transfer

MAX_INSTRUCTIONS = 50_000_000
"""How many a launch may step."""
SKIP_MIN_INSTRUCTIONS = 20_000
"""A shorter launch is stepped in full."""
_MIN_PAGE_UNITS = 1024


@dataclass(frozen=True)
class Trace:
    """Every operation, in order within each pipe, and every service of L2 and HBM.

    Its times leave out what was skipped.
    """

    rows: list[Row] | None = field(default_factory=list)
    services: list[Service] = field(default_factory=list)


def time_program(
    program: Program,
    hardware: Hardware,
    *,
    warm: bool = False,
    exact: bool = False,
    every_core: bool = False,
    in_full_ps: tuple[float, float] | None = None,
    launch: str | None = None,
    trace: Trace | None = None,
    starts_ps: Sequence[int] | None = None,
) -> Timing:
    """Simulate a launch. A warm one follows an identical launch, and finds L2 as that left it.

    `launch` is one of `LAUNCHES`, and by default follows `warm`. No steady state is skipped between the times
    of `in_full_ps`, and an `exact` launch takes no shortcut at all. A trace is always of `every_core`.
    """
    program = on_cores(program, hardware)
    may_stand_in = not (exact or every_core or in_full_ps or trace or starts_ps)
    if may_stand_in and (timing := _by_stand_ins(program, hardware, warm, launch)):
        return timing
    twice = warm and hardware.l2.bytes > 0
    launches = _Launches(program, hardware, exact, starts_ps, twice)
    if twice:
        launches.run(False)
    return launches.run(warm, launch, trace, in_full_ps)


def time_cold_and_warm(program: Program, hardware: Hardware) -> tuple[Timing, Timing]:
    """Both for the price of the warm one."""
    program = on_cores(program, hardware)
    cold, warm = (_by_stand_ins(program, hardware, each, None) for each in (False, True))
    if cold and warm:
        return cold, warm
    launches = _Launches(program, hardware, False, None, True)
    first = launches.run(False)
    return cold or first, warm or launches.run(True)


def _by_stand_ins(program: Program, hardware: Hardware, warm: bool, launch: str | None) -> Timing | None:
    def run(part: Program, chip: Hardware, starts_ps: Sequence[int], log: list[Service] | None) -> Timing:
        trace = None if log is None else Trace(None, log)
        return time_program(part, chip, warm=warm, launch=launch, trace=trace, starts_ps=starts_ps)

    starts_ps = core_starts(program, hardware, warm, launch)
    return time_by_stand_ins(program, hardware, starts_ps, run, MAX_INSTRUCTIONS)


def empty_l2(hardware: Hardware, extents: Sequence[tuple[int, int]]) -> L2Cache:
    """A cold L2, with pages in proportion to the accesses, so that each touches only a few."""
    l2 = hardware.l2
    unit = l2.unit_bytes
    mean = sum(extent * times for extent, times in extents) // max(sum(times for _, times in extents), 1)
    longest = max((extent for extent, _ in extents), default=0)
    page_units = max(_MIN_PAGE_UNITS, 1 << (max(mean, longest // 64) // unit).bit_length())
    return L2Cache(int(l2.bytes * l2.usable_fraction) // unit, page_units)


class _Launches:
    """Launches of one Program, whose blocks are already dealt to cores, one after another on one L2."""

    def __init__(
        self, program: Program, hardware: Hardware, exact: bool, starts_ps: Sequence[int] | None, twice: bool
    ) -> None:
        self._program, self._costs = program, Costs(hardware, program.pipes.values())
        self._exact, self._starts_ps = exact, starts_ps
        self._cache: L2Cache | None = None
        self._transfers: dict[object, Transfer] = {}
        self._instructions = self._unwatched = program.instructions
        self._choice, self._windows = None, 0
        self._again = twice and self._instructions < SKIP_MIN_INSTRUCTIONS
        self._lowered: tuple[Lowering, list[LoweredCore]] | None = None
        if not exact and self._instructions >= SKIP_MIN_INSTRUCTIONS:
            self._choice = Choice(period_bytes(hardware), len(self._program.cores))
            self._unwatched, self._windows = self._choice.least_stepped(c.body for c in self._program.cores)

    def _step(self, instructions: float, to_come: float = 0) -> None:
        self._stepped += instructions
        if self._stepped + to_come > MAX_INSTRUCTIONS:
            why = "no steady state lets it skip enough of them" if self._choice else "an exact run skips none"
            raise InputError(
                f"the launch executes {self._instructions:,} instructions, over the limit of "
                f"{MAX_INSTRUCTIONS:,}, and {why}; use larger tiles, give get_value and set_value whole "
                "slices, or simulate a smaller tensor"
            )

    def _lower(self, skipper: Skipper) -> tuple[Lowering, list[LoweredCore]]:
        """A short launch is lowered once for all its runs."""
        steady = (self._choice, skipper) if self._choice else None
        lowering = Lowering(self._costs, self._program, self._exact, self._transfers, steady, self._again)
        lowered = lowering, [LoweredCore(lowering, *each) for each in enumerate(self._program.cores)]
        self._lowered = lowered if self._again else None
        return lowered

    def run(
        self,
        warm: bool,
        launch: str | None = None,
        trace: Trace | None = None,
        in_full_ps: tuple[float, float] | None = None,
    ) -> Timing:
        costs, programs = self._costs, self._program.cores
        if not programs:
            return Timing(0, ())
        self._stepped = 0.0
        self._step(self._unwatched, self._windows)
        launch = launch or usual_launch(warm)
        starts_ps = self._starts_ps or core_starts(self._program, costs.hardware, warm, launch)
        scheduler = Scheduler()
        skipper = Skipper(costs.hardware, scheduler.env, self._step, in_full_ps)
        lowering, lowered = self._lowered or self._lower(skipper)
        for meeting in lowering.meetings.values():
            meeting.clear()
        cache = self._cache or empty_l2(costs.hardware, lowering.extents)
        memory = SharedMemory(costs.hardware, cache, trace.services if trace else None)
        fine = self._exact or lowering.has_copies  # a copy would queue behind a whole piece of a scalar loop
        rows = trace.rows if trace else None
        cores = [
            CoreModel(index, core.kind, scheduler, costs, memory, fine, rows)
            for index, core in enumerate(programs)
        ]
        skipper.attach(cores, memory)
        for core, each, start in zip(cores, lowered, starts_ps, strict=True):
            core.start(each.stream(launch), start)
        scheduler.run_ready()
        scheduler.env.run()
        self._cache = memory.cache

        timings = []
        for core, start in zip(cores, starts_ps, strict=True):
            if core.end_ps is None:  # an empty event queue looks like success to SimPy
                raise deadlock_error(core, programs[core.index])
            core.close()
            busy_ps = tuple(map(add, core.busy_ps, core.skipped_busy_ps))
            end_ps = core.end_ps + core.skipped_ps
            timings.append(CoreTiming(start, end_ps, busy_ps, core.marks, core.traffic, core.skipped_ps))
        last = max(memory.hbm_free_ps + skipper.skipped_ps, *(timing.end_ps for timing in timings))
        duration_ps = last + ns(costs.hardware.launch.finish_ns)
        return Timing(duration_ps, tuple(timings), tuple(skipper.skips), skipper.skipped_instructions)
