"""What holds a launch back, and what to do about it. It needs only the totals of one simulation.

A pipe that is busy is not thereby at its limit: a copy pipe is also busy while a copy waits out its latency.
So each resource is judged by the time that its work would take at full rate.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import PhasedSpan
from npusim.program.program import CoreProgram, Program, executions
from npusim.program.units import Pipe
from npusim.timing.costs import PS_PER_US, Costs, ns, ps_per_byte
from npusim.timing.cube import CubeCosts, as_cube_costs, costs_by_core, costs_of, gm_copy, transfer_of
from npusim.timing.outcome import Timing
from npusim.timing.start import prologue

Cause = Literal["bandwidth", "latency", "issue", "compute", "imbalance", "launch", "none"]

_SATURATED, _OCCUPIED = 0.65, 0.75
"""The share of a core's time at full rate that makes shared memory, or a pipe, the limit."""
_UNEVEN = 1.3
"""The busiest core's work over the mean, from which on the split is at fault."""

_SHARED_ADVICE = {
    "hbm": "Move fewer bytes: fuse it with the next operator, use a narrower dtype, or keep data in L2.",
    "l2": "Move fewer bytes: keep reused data local, copy whole aligned lines, or use a narrower dtype.",
}


@dataclass(frozen=True)
class Diagnosis:
    """`cause` is the kind of limit, `reason` the evidence, and `advice` what should shorten the time."""

    cause: Cause
    reason: str
    advice: str

    def __str__(self) -> str:
        return f"{self.cause}: {self.reason} {self.advice}".rstrip()


def bottleneck(program: Program, hardware: Hardware, timing: Timing) -> str:
    """`launch`, `hbm`, `l2` or a pipe: what is busy for longest. `none` if nothing is launched."""
    if not timing.cores:
        return "none"
    last = max(timing.cores, key=lambda core: core.end_ps)
    cubes = timing.cores[len(timing.cores) - program.cube_cores :]  # which the last core may be waiting for
    ending = [last, max(cubes, key=lambda core: core.end_ps, default=last)]
    busy = {row.label: max(core.busy_ps[pipe] for core in ending) for pipe, row in program.pipes.items()}
    busy["launch"] = timing.duration_ps - (last.end_ps - last.start_ps)
    own, at_peak = max(busy, key=busy.__getitem__), at_peak_ps(hardware, timing)
    shared = {"hbm": timing.traffic.hbm_busy_ps, "l2": timing.traffic.l2_busy_ps}
    # A pipe that waits for saturated memory is busy too, and a little longer than that memory.
    # HBM also looks busy when requests are too few to keep its banks at work, which is not its fault.
    full = [name for name in shared if min(shared[name] / 0.8, at_peak[name] / _SATURATED) >= busy[own]]
    return max(full, key=shared.__getitem__, default=own)


def at_peak_ps(hardware: Hardware, timing: Timing) -> dict[str, float]:
    """The time that L2 and HBM would need for their traffic at their peak rates."""
    traffic, hbm = timing.traffic, hardware.hbm
    moved = traffic.hbm_read_bytes + traffic.hbm_written_bytes * hbm.write_cost
    return {"hbm": moved * ps_per_byte(hbm.bandwidth_gb_s), "l2": traffic.l2_busy_ps}


def diagnose(program: Program, hardware: Hardware, timing: Timing, launch: str) -> Diagnosis:
    if not timing.cores:
        return Diagnosis("none", "nothing is launched.", "")
    resource, shared = bottleneck(program, hardware, timing), at_peak_ps(hardware, timing)
    cores = program.cores
    index = max(range(len(cores)), key=lambda index: max(timing.cores[index].busy_ps))
    core, kind = timing.cores[index], cores[index].kind
    loads = [max(timed.busy_ps) for timed, each in zip(timing.cores, cores, strict=True) if each.kind == kind]
    costs = costs_by_core(program, hardware).get(index) or costs_of(kind, hardware)
    work = _Work(costs, cores[index], core.busy_ps, launch)
    span = max(core.end_ps - core.start_ps - work.set_up_ps, 1)

    if shared.get(resource, 0) >= _SATURATED * span:
        reason = f"{resource.upper()} needs {shared[resource] / PS_PER_US:,.2f} us at its peak rate."
        return Diagnosis("bandwidth", reason, _SHARED_ADVICE[resource])
    fixed = timing.duration_ps - max(each.end_ps - each.start_ps for each in timing.cores) + work.set_up_ps
    if resource == "launch" or fixed >= timing.duration_ps / 2:
        reason = f"starting and ending the cores takes {min(fixed / timing.duration_ps, 1):.0%} of the time."
        advice = "Launch fewer cores or blocks, or do" if len(loads) > 1 else "Do"
        return Diagnosis("launch", reason, f"{advice} more in one launch by fusing or batching.")
    if (uneven := max(loads) * len(loads) / max(sum(loads), 1)) >= _UNEVEN:
        reason = f"core {index} has {uneven:.1f} times the mean work."
        return Diagnosis("imbalance", reason, "Split the work evenly, in smaller units.")

    found = _within_core(work, span, {pipe: row.label for pipe, row in program.pipes.items()})
    if 2 * len(loads) > (total := hardware.cube_cores if kind.name == "cube" else hardware.cores):
        return found
    idle = f"only {len(loads)} of {total} cores {'has' if len(loads) == 1 else 'have'} work"
    if found.cause in ("bandwidth", "compute"):
        return Diagnosis("imbalance", f"{idle}, and {found.reason}", "Spread the work over more cores.")
    return Diagnosis(found.cause, found.reason, f"{found.advice} Also, {idle}.")


def _within_core(work: "_Work", span_ps: float, labels: dict[Pipe, str]) -> Diagnosis:
    pipe = max(work.parts, key=lambda pipe: work.parts[pipe].total())
    name, share = labels[pipe], min(work.parts[pipe].total() / span_ps, 1)
    if share < _OCCUPIED:
        copies = (
            f" and for copies of {work.copied_bytes // work.copies:,} B on average" if work.copies else ""
        )
        reason = (
            f"the pipes wait for each other{copies}; the busiest works for {share:.0%} of the core's time."
        )
        return Diagnosis("latency", reason, "Use larger tiles or more buffers, so that the waits overlap.")
    [(cause, _)] = work.parts[pipe].most_common(1)
    if pipe is Pipe.S:
        doing, advice = {
            "issue": (
                "dispatching instructions",
                "Use larger tiles, so that fewer instructions do the work.",
            ),
            "latency": ("waiting for GM", "Copy the data through UB in bulk, in place of scalar accesses."),
            "compute": ("on its own work", "Move scalar loops to the vector unit, or out of the inner loop."),
        }[cause]
    elif pipe in work.copy_pipes:
        doing, advice = {
            "issue": ("issuing short copies or bursts", "Copy longer, contiguous and aligned runs."),
            "bandwidth": ("moving bytes at its full rate", "Use more cores, or move fewer bytes."),
        }[cause]
    else:
        doing, advice = {
            "issue": ("starting short instructions", "Give each instruction more elements."),
            "compute": ("computing", "Use fewer or cheaper instructions, a narrower dtype or more cores."),
        }[cause]
    return Diagnosis(
        cause, f"the {name} pipe works for {share:.0%} of the core's time, mostly {doing}.", advice
    )


class _Work:
    """How long each pipe of one core is occupied, by cause, leaving out the waits that it could overlap."""

    def __init__(self, costs: Costs, core: CoreProgram, busy_ps: tuple[int, ...], launch: str) -> None:
        self.parts: defaultdict[Pipe, Counter[Cause]] = defaultdict(Counter)
        self.copy_pipes: set[Pipe] = set()
        self.copies = self.copied_bytes = 0
        self.set_up_ps = costs.prologue(prologue(core, launch)).fixed_ps
        self._costs, self._holds, self._counts = costs, dict[object, int](), Counter[Pipe]()
        hardware, scalar, reaches_gm = costs.hardware, self.parts[Pipe.S], False
        for instruction, times in executions(core.body):
            if isinstance(instruction, isa.Copy):
                self._add_copy(instruction, times)
            elif isinstance(instruction, isa.Cube):
                self._add_cube(instruction, times)
            elif isinstance(instruction, isa.Vector):
                startup_ps = costs.cycles(costs.pipes[instruction.pipe].startup_cycles)
                self.parts[instruction.pipe]["issue"] += times * startup_ps
            elif isinstance(instruction, isa.Prologue):
                self.set_up_ps += times * costs.prologue(instruction).fixed_ps
            elif isinstance(instruction, isa.FetchTiling):
                self.set_up_ps += times * ns(hardware.launch.tiling_ns)
            elif isinstance(instruction, isa.ScalarAccess) and not instruction.region.buffer.is_local:
                reaches_gm = True
            if isinstance(instruction, isa.Copy | isa.Vector | isa.Flag):
                scalar["issue"] += times * costs.dispatch(instruction)
            elif isinstance(instruction, isa.Arithmetic):
                cause: Cause = "issue" if instruction.kind == "queue" else "compute"
                scalar[cause] += times * sum(costs.arithmetic(instruction)[:2])
            elif isinstance(instruction, isa.ScalarAccess) and instruction.region.buffer.is_local:
                scalar["compute"] += round(times * _elements(instruction) * costs.ub_element_ps(instruction))
        rest_ps = busy_ps[Pipe.S] - self.set_up_ps - scalar.total()
        scalar["latency" if reaches_gm else "compute"] += max(rest_ps, 0)
        # What the copies' latencies cannot explain is streaming too: misses slow a core's own rate.
        latency_ps = ns(hardware.mte2.latency_ns + hardware.hbm.latency_ns)
        for pipe, copies in self._counts.items():
            streaming_ps = busy_ps[pipe] - copies * latency_ps - self.parts[pipe].total()
            self.parts[pipe][self.parts[pipe].most_common(1)[0][0]] += max(streaming_ps, 0)
        for pipe in self.parts.keys() - self.copy_pipes - {Pipe.S}:
            self.parts[pipe]["compute"] = busy_ps[pipe] - self.parts[pipe]["issue"]

    def _add_cube(self, work: isa.Cube, times: int) -> None:
        costs = as_cube_costs(self._costs)
        self.parts[Pipe.S]["issue"] += times * self._costs.dispatch_ps
        if copy := gm_copy(work):
            self._add_copy(copy, times)
        elif work.pipe is Pipe.M:
            self.parts[work.pipe]["issue"] += times * self._costs.cycles(
                self._costs.hardware.cube.mac.issue_cycles
            )
        else:
            self.parts[work.pipe]["bandwidth"] += times * costs.hold_ps(work)
            self.copy_pipes.add(work.pipe)

    def _add_copy(self, copy: isa.Copy, times: int) -> None:
        costs, span = self._costs, (copy.gm or copy.src).at(())
        key = (
            copy.pipe,
            costs.way(copy),
            span.length,
            span.dims,
            span.start % costs.hardware.mte.align_bytes,
        )
        if key not in self._holds:
            transfer = transfer_of(costs, copy, span.length, span.dims) if copy.gm else None
            self._holds[key] = transfer.measure(key[-1]).hold_ps if transfer else costs.local_copy(copy)
            if transfer and isinstance(costs, CubeCosts):
                self._holds[key] = max(self._holds[key], int(transfer.rounds * transfer.latency_ps))
        stream_ps = costs.cycles(span.bytes / costs.pipes[copy.pipe].bytes_per_cycle)
        cause: Cause = "issue" if self._holds[key] > 2 * stream_ps else "bandwidth"
        self.parts[copy.pipe][cause] += times * self._holds[key]
        self.copy_pipes.add(copy.pipe)
        self._counts[copy.pipe] += times
        self.copies += times
        self.copied_bytes += times * span.bytes


def _elements(access: isa.ScalarAccess) -> int:
    region = access.region
    if isinstance(region, PhasedSpan):
        return region.window // region.pitch * region.length // access.dtype.itemsize
    return region.at(()).bytes // access.dtype.itemsize
