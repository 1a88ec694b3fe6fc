"""What every pipe did in a launch, packed into arrays: a long run has millions of operations."""

from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from npusim.analysis.links import Signals
from npusim.analysis.stretching import Stretching
from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.program import Program
from npusim.program.units import CoreKind, Pipe
from npusim.timing.core import Row
from npusim.timing.costs import Costs, ns
from npusim.timing.engine import Trace
from npusim.timing.memory import Service
from npusim.timing.ops import ARRIVE, COPY, GM, QUEUE_FULL, SET, WAIT, WORK
from npusim.timing.outcome import Timing

NO_SOURCE = -1
_FLOW = (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX, Pipe.V, Pipe.MTE3)
_END, _HANDOVER, _SOURCE = -4, -3, -1  # in a packed lane's last row
_SIGNALS = frozenset((SET, ARRIVE))

_WORK_NAMES: dict[type, str] = {
    isa.Load: "get_value",
    isa.Store: "set_value",
    isa.Atomic: "atomic",
    isa.Preload: "preload",
    isa.Clean: "clean",
    isa.DataBarrier: "data_barrier",
    isa.Arithmetic: "arithmetic",
    isa.Prologue: "set_up",
    isa.FetchTiling: "fetch_tiling",
}


class Operation(NamedTuple):
    """What the repeats of some work or of a stall have in common. A stall's name is its cause."""

    name: str
    instruction: Instruction
    bytes: int | None


class Lane(NamedTuple):
    """The work and the stalls of one pipe of one core, in order of their starts. Times are picoseconds."""

    operation: Array  # an index into `Activity.operations`
    dispatched: Array
    start: Array
    end: Array
    handover: Array  # when work let its pipe go on, or when the signal that ended a stall was sent
    memory: Array  # how much of the work was waiting for memory
    source: Array  # the lane that a stall waited for, as core * len(Activity.pipes) + pipe

    @property
    def is_work(self) -> Array:
        return np.asarray(self.source == NO_SOURCE)

    @property
    def work_done(self) -> Array:
        """When all the work up to and including each row is complete."""
        return np.maximum.accumulate(np.where(self.is_work, self.end, 0))

    @property
    def stall_start(self) -> Array:
        """A wait stalls its pipe only once the copies before it have ended."""
        return np.asarray(np.clip(self.work_done, self.start, self.end))

    def stretched(self, stretch: Stretching) -> "Lane":
        dispatched, start, end, handover = map(stretch, self[1:5])
        memory = end - stretch(self.end - self.memory)
        return Lane(self.operation, dispatched, start, end, handover, memory, self.source)


class Served(NamedTuple):
    """The requests that L2 or HBM served, one after another."""

    start: Array
    end: Array
    read_bytes: Array
    written_bytes: Array

    def stretched(self, stretch: Stretching) -> "Served":
        start, end = stretch(self.start), stretch(self.end)
        times = (end - start) / (self.end - self.start)
        return Served(start, end, self.read_bytes * times, self.written_bytes * times)


@dataclass(frozen=True)
class Activity:
    """Each core has a lane for each of `pipes`, the scalar unit first. A pipe's number is its place there."""

    hardware: Hardware
    timing: Timing
    operations: list[Operation]
    cores: list[list[Lane]]
    served: dict[str, Served]
    pipes: tuple[str, ...]
    kinds: list[CoreKind]

    def partner(self, core: int) -> int | None:
        """In a mixed kernel, a core of the other kind in the same AI Core."""
        cubes = sum(kind.name == "cube" for kind in self.kinds)
        if not (cubes and (vectors := len(self.kinds) - cubes)):
            return None
        return vectors + core * cubes // vectors if core < vectors else (core - vectors) * vectors // cubes

    def cores_with(self, pipe: int) -> list[int]:
        """In a mixed kernel, the other cores' lanes for that pipe are empty."""
        label = self.pipes[pipe]
        return [core for core, kind in enumerate(self.kinds) if any(row.label == label for row in kind.pipes)]


def last_core(timing: Timing) -> int:
    """The core that ends last."""
    return max(range(len(timing.cores)), key=lambda core: timing.cores[core].end_ps, default=0)


def record_activity(
    program: Program, hardware: Hardware, run: Callable[[Trace], Timing], duration_ps: int | None
) -> Activity:
    """Run a launch, and keep every operation that took time. With a `duration_ps`, it ends just then."""
    labels = pipe_labels(program)
    rows = _PackedRows(len(program.cores), labels, Costs(hardware, program.pipes.values()))
    services = _PackedServices()
    try:
        timing = run(Trace(rows, services))
        rows.close(timing)
        np.int64(timing.duration_ps)  # the skips count too
    except OverflowError:
        raise InputError("the launch lasts over 100 days, more than a timeline can hold") from None
    lanes = [Lane(*np.frombuffer(lane, np.int64).reshape(-1, len(Lane._fields)).T) for lane in rows.lanes]
    served = {
        resource: Served(*np.frombuffer(packed, np.float64).reshape(-1, len(Served._fields)).T)
        for resource, packed in services.packed.items()
    }
    if timing.skips or duration_ps not in (None, timing.duration_ps):
        last_ps = max(*served["hbm"].end[-1:], 0, *(core.traced_end_ps for core in timing.cores))
        finish_ps = ns(hardware.launch.finish_ns)
        stretch = Stretching(timing, int(last_ps), finish_ps, duration_ps and duration_ps - finish_ps)
        timing, lanes = stretch.timing, [lane.stretched(stretch) for lane in lanes]
        served = {resource: each.stretched(stretch) for resource, each in served.items()}
    cores = [lanes[first : first + len(labels)] for first in range(0, len(lanes), len(labels))]
    kinds = [core.kind for core in program.cores]
    return Activity(hardware, timing, rows.operations, cores, served, tuple(labels.values()), kinds)


def pipe_labels(program: Program) -> dict[Pipe, str]:
    """With cube cores, in the order in which data flows."""
    pipes = program.pipes
    return {pipe: pipes[pipe].label for pipe in (_FLOW if program.cube_cores else Pipe) if pipe in pipes}


def work_name(instruction: Instruction) -> str:
    if isinstance(instruction, isa.Copy):
        return "copy_out" if instruction.is_outbound else "copy_in"
    if isinstance(instruction, isa.Vector | isa.Cube):
        return instruction.name
    return _WORK_NAMES.get(type(instruction), "dispatch")


def stall_cause(row: Row, labels: Mapping[Pipe, str]) -> str:
    instruction = row.instruction
    if row.kind == QUEUE_FULL:
        return f"{labels[row.link]} queue full"
    if isinstance(instruction, isa.Flag):
        return f"wait for {labels[instruction.src]}"
    if isinstance(instruction, isa.Mutex):
        return "wait for mutex"
    if isinstance(instruction, isa.CrossCore):
        return "wait for other cores"
    if isinstance(instruction, isa.FetchTiling):
        return "wait for tiling"
    return "barrier" if instruction.line.number else "wait at exit"


class _PackedRows(list[Row]):
    """Stands in for the list of a trace, and packs each row as it comes."""

    def __init__(self, cores: int, labels: Mapping[Pipe, str], costs: Costs) -> None:
        self.lanes = [array("q") for _ in range(cores * len(labels))]
        self._labels = labels
        self._lane = [
            {int(pipe): core * len(labels) + place for place, pipe in enumerate(labels)}
            for core in range(cores)
        ]
        self.operations: list[Operation] = []
        self._costs = costs
        self._numbers: dict[tuple[int, int, int | None], int] = {}
        self._signals = Signals()
        self._last_waits: dict[int, Row] = {}  # a core's program ends with a wait for its pipes

    def append(self, row: Row) -> None:
        core, pipe, kind, instruction, dispatched, start, end, link = row
        if kind in _SIGNALS:
            self._signals.send(row)
            lane = self.lanes[self._lane[core][pipe]]
            after_work = kind == SET and pipe and lane and lane[_SOURCE] == NO_SOURCE
            if after_work and dispatched <= lane[_HANDOVER] < start <= lane[_END]:
                lane[_HANDOVER] = start  # the set held the pipe for longer than the copy before it did
            return
        handover, memory, source, moved = end, 0, NO_SOURCE, None
        if kind == WAIT:
            sender = self._signals.take(row)
            if not pipe:
                self._last_waits[core] = row
            if end == start:  # the commonest row of all
                return
            handover, source = sender.end_ps, self._lane[sender.core][sender.pipe]
        elif kind == COPY:
            handover, memory, moved = link.released_ps, link.queued_ps, link.bytes
        elif kind == QUEUE_FULL:
            source = self._lane[core][link]
        elif kind == GM:
            memory = max(end - start - self._issue_ps(row), 0)
        elif kind == WORK and isinstance(instruction, isa.Cube):
            handover = start + link  # the next one overlaps its latency
        elif kind != WORK:  # a barrier on one pipe lasts only as long as the work that it waits for
            return
        if end == start:
            return
        key = (id(instruction), kind, link if kind == QUEUE_FULL else moved)
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = len(self.operations)
            name = work_name(instruction) if source == NO_SOURCE else stall_cause(row, self._labels)
            self.operations.append(Operation(name, instruction, moved))
        self.lanes[self._lane[core][pipe]].fromlist(
            [number, dispatched, start, end, handover, memory, source]
        )

    def close(self, timing: Timing) -> None:
        """A core ends only when the stores and preloads that it posted are complete."""
        for core, wait in self._last_waits.items():
            start, end = wait.end_ps, timing.cores[core].traced_end_ps
            if end > start:
                packed = [len(self.operations), start, start, end, end, end - start, NO_SOURCE]
                self.lanes[self._lane[core][0]].fromlist(packed)
                self.operations.append(Operation("posted_accesses", wait.instruction, None))

    def _issue_ps(self, row: Row) -> int:
        """What a scalar operation on GM would take if it never had to wait for a line."""
        if isinstance(row.instruction, isa.ScalarAccess):
            count = row.link.bytes // row.instruction.dtype.itemsize
            return self._costs.cycles(count * self._costs.hardware.scalar.gm_access_cycles)
        is_barrier = isinstance(row.instruction, isa.DataBarrier)
        return self._costs.dispatch_ps if is_barrier else row.end_ps - row.start_ps


class _PackedServices(list[Service]):
    def __init__(self) -> None:
        self.packed = {"l2": array("d"), "hbm": array("d")}

    def append(self, service: Service) -> None:
        self.packed[service[0]].extend(service[1:])
