"""A closed-form lower bound on a launch's duration for each resource. It runs no events."""

from collections.abc import Sequence
from math import prod

from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Buffer, PhasedSpan, Region, Span
from npusim.program.program import Program, recorded
from npusim.program.units import Pipe
from npusim.timing.costs import PS_PER_US, Costs, ns, ps_per_byte
from npusim.timing.cube import as_cube_costs, costs_of, gm_copy
from npusim.timing.dcache import DataCache, geometry
from npusim.timing.footprints import Footprints
from npusim.timing.lines import distinct_lines
from npusim.timing.start import core_starts, on_cores, prologue, usual_launch

_ROUNDING = 0.999  # the engine rounds its times to picoseconds


def lower_bounds_us(
    program: Program, hardware: Hardware, warm: bool = False, launch: str | None = None
) -> dict[str, float]:
    """The launch cost plus the least time that each pipe's busiest core, L2 and HBM need on their own."""
    program, pipes, launch = on_cores(program, hardware), program.pipes, launch or usual_launch(warm)
    bounds = dict.fromkeys((*(row.label for row in pipes.values()), "l2", "hbm"), 0.0)
    if not program.cores:
        return bounds
    starts, footprints, l2_ps = core_starts(program, hardware, warm, launch), Footprints(hardware), 0.0
    by_kind = {core.kind: costs_of(core.kind, hardware) for core in program.cores}
    for core, start in zip(program.cores, starts, strict=True):
        costs = by_kind[core.kind]
        l2, busy = costs.hardware.l2, dict.fromkeys((row.pipe for row in core.kind.pipes), 0.0)
        footprints.next_core()
        scalar = _ScalarBound(costs)
        for instruction, loops in recorded(core.body):
            times = prod(map(len, loops))
            if isinstance(instruction, isa.Cube):
                instruction = gm_copy(instruction) or instruction
            for pipe, least_ps in _least_times(costs, instruction, [trips[0] for trips in loops]):
                busy[pipe] += times * max(least_ps - 1, 0)  # the engine rounds each to a picosecond
            scalar.add(instruction, times)
            footprints.add(instruction, loops)
            if isinstance(instruction, isa.Copy) and instruction.gm and l2.bytes and not instruction.expands:
                rate = ps_per_byte(
                    l2.write_bandwidth_gb_s if instruction.is_outbound else l2.read_bandwidth_gb_s
                )
                l2_ps += times * max(instruction.gm.at(()).bytes * rate - 1, 0)
        busy[Pipe.S] = costs.prologue(prologue(core, launch)).fixed_ps + scalar.least_ps(busy[Pipe.S])
        for pipe, least in busy.items():
            bounds[pipes[pipe].label] = max(bounds[pipes[pipe].label], start + least)
    read, written = footprints.hbm_bytes(warm)
    if hardware.l2.bytes and footprints.all_allocate:
        l2_ps += _ROUNDING * read * ps_per_byte(hardware.l2.write_bandwidth_gb_s)  # the fills
    hbm = hardware.hbm
    bounds["l2"] = starts[0] + l2_ps
    bounds["hbm"] = starts[0] + (read + written * hbm.write_cost) * ps_per_byte(hbm.bandwidth_gb_s)
    return {name: (least + ns(hardware.launch.finish_ns)) / PS_PER_US for name, least in bounds.items()}


def _least_times(
    costs: Costs, instruction: isa.Instruction, trips: Sequence[int]
) -> list[tuple[Pipe, float]]:
    hardware = costs.hardware
    if isinstance(instruction, isa.Copy):
        spec = costs.pipes[instruction.pipe]
        cycles = (instruction.gm or instruction.src).at(trips).bytes / spec.bytes_per_cycle
        return [
            (Pipe.S, costs.dispatch_ps),
            (instruction.pipe, max(cycles, spec.issue_cycles) * costs.cycle_ps),
        ]
    if isinstance(instruction, isa.Cube):
        cube = as_cube_costs(costs)
        return [(Pipe.S, costs.dispatch_ps), (instruction.pipe, cube.hold_ps(instruction))]
    if isinstance(instruction, isa.Vector):
        vector = costs.pipes[instruction.pipe]
        each = sum(getattr(vector.repeat_cycles, name) for name in instruction.work) / vector.issue_width
        least_ps = (vector.startup_cycles + instruction.repeats * each) * costs.cycle_ps
        return [
            (Pipe.S, costs.dispatch(instruction)),
            (instruction.pipe, costs.vector(instruction, trips) if instruction.passes else least_ps),
        ]
    if isinstance(instruction, isa.Prologue):
        return [(Pipe.S, costs.prologue(instruction).fixed_ps)]
    if isinstance(instruction, isa.FetchTiling):
        return [(Pipe.S, ns(hardware.launch.tiling_ns + hardware.mte2.latency_ns))]
    return [(Pipe.S, costs.dispatch(instruction))] if isinstance(instruction, isa.Flag) else []


class _ScalarBound:
    """The least time of one core's scalar work, taken in program order."""

    def __init__(self, costs: Costs) -> None:
        self._costs = costs
        self._touched: set[Buffer] = set()
        self._dirty_lines = 0  # as the instruction before certainly left them
        self._fixed_ps = self._loose_ps = self._fills_ps = self._cleans_ps = 0.0

    def least_ps(self, dispatch_ps: float) -> float:
        """The fills of stores may overlap everything but the cleans."""
        own_ps = dispatch_ps + _ROUNDING * (self._fixed_ps + max(self._loose_ps, 0))
        return max(own_ps, _ROUNDING * self._fills_ps) + _ROUNDING * self._cleans_ps

    def add(self, instruction: isa.Instruction, times: int) -> None:
        costs, dcache = self._costs, self._costs.hardware.dcache
        dirty, self._dirty_lines = self._dirty_lines * (times == 1), 0
        if isinstance(instruction, isa.Clean) and instruction.region is None and not instruction.discard:
            self._cleans_ps += times * ns(dcache.clean_all_ns + dirty * dcache.clean_all_line_ns)
        elif isinstance(instruction, isa.Preload):
            self._touched.add(instruction.region.buffer)
        elif isinstance(instruction, isa.Arithmetic):
            self._dirty_lines = dirty
            work, scalar = costs.arithmetic(instruction), costs.hardware.scalar
            cheaper = scalar.float_cycles / scalar.op_cycles if scalar.float_cycles < scalar.op_cycles else 1
            self._fixed_ps += times * work.fixed_ps
            self._loose_ps += times * work.loose_ps * cheaper
        elif isinstance(instruction, isa.ScalarAccess):
            span = _smallest(instruction.region)
            work = costs.access(instruction, span.bytes // instruction.dtype.itemsize)
            self._fixed_ps += times * work.fixed_ps
            self._loose_ps += times * work.loose_ps
            if not span.buffer.is_local:
                self._add_misses(instruction, span, times)

    def _add_misses(self, access: isa.ScalarAccess, span: Span, times: int) -> None:
        hardware, dcache = self._costs.hardware, self._costs.hardware.dcache
        sets, ways = geometry(dcache)
        lines = distinct_lines(span, dcache.line_bytes)
        if not isinstance(access.region, Span):  # another alignment may touch fewer lines
            lines = max(min(lines, span.bursts) - 1, 0)
        misses = lines if times == 1 and span.buffer not in self._touched else max(lines - sets * ways, 0)
        self._touched.add(span.buffer)
        if isinstance(access, isa.Store):
            fills_ps = misses * ns(dcache.miss_ns) / dcache.fills_in_flight
            self._fills_ps += times * max(fills_ps - ns(dcache.miss_ns + hardware.hbm.latency_ns), 0)
            if access.cached and times == 1 and isinstance(access.region, Span):
                cache = DataCache(dcache)
                cache.access(span, True)
                self._dirty_lines = cache.clean(None)
        elif not (isinstance(access, isa.Load) and access.grouped):
            self._fixed_ps += times * misses * ns(dcache.miss_ns)


def _smallest(region: Region) -> Span:
    if isinstance(region, PhasedSpan):
        return Span(region.buffer, 0, region.length, ((region.window // region.pitch, region.pitch),))
    return region.at(())
