"""Collects the instructions of one core while its kernel runs."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from heapq import heappop
from pathlib import Path
from typing import Literal, Protocol

from npusim.dtypes import Array
from npusim.errors import EventPoolError, KernelError, QueueError
from npusim.frontends.python.recording.autosync import AutoSync
from npusim.frontends.python.recording.index import Frame, Index
from npusim.platforms import Hardware
from npusim.program.cube import CORES_OF_A_BLOCK, KernelKind, Seat
from npusim.program.instructions import (
    Barrier,
    Flag,
    Instruction,
    Issuer,
    Line,
    Load,
    SetFlag,
    Vector,
    WaitFlag,
)
from npusim.program.memory import BLOCK_BYTES, Buffer, Region
from npusim.program.program import CoreProgram, Fault, Loop, Program
from npusim.program.scalars import Slot
from npusim.program.sync import without_compiler_syncs
from npusim.program.units import Pipe

MAX_RECORDED = 1_000_000
MAX_RECORDED_BY_CORE = 250_000
"""Instructions that a recording may hold, with those of a loop counted once. On data, only the launch's limit
holds."""
MAX_TRIPS = 50_000_000
_MANY_TRIPS = 250_000

_API_FOLDER = str(Path(__file__).parents[2])


class Machine(Protocol):
    """Runs a core's instructions on data as they are issued."""

    def execute(self, instruction: Instruction) -> Array | None:
        """A load or an atomic returns the values read."""

    def special(self, name: str) -> Array:
        """A special register."""


@dataclass
class Session:
    """What the recorders of one launch share."""

    hardware: Hardware
    cores: int
    auto_sync: bool | Literal["always"]
    tensors: Mapping[str, Buffer]
    inputs: dict[Buffer, Array | None]  # read-only, with any known values
    faults: list[Fault] = field(default_factory=list)
    warnings: dict[str, None] = field(default_factory=dict)  # an ordered set
    notes: dict[tuple[str, Line, int], Fault] = field(default_factory=dict)
    budget: int = MAX_RECORDED
    trips: int = 0
    apis: set[str] = field(default_factory=set)  # through which the cores do their copies and vector work
    kind: KernelKind = "vector"

    @property
    def seats(self) -> list[Seat]:
        """`cores` counts blocks, and a mixed kernel has several cores for each."""
        return [Seat(self.kind, self.cores, n) for n in range(self.cores * sum(CORES_OF_A_BLOCK[self.kind]))]

    def program(self, cores: Iterable[CoreProgram]) -> Program:
        tensors, notes = tuple(self.tensors.values()), tuple(self.notes.values())
        program = Program(tuple(cores), tensors, tuple(self.faults), tuple(self.warnings), notes)
        # The compiler adds nothing to a kernel that is written with C pointers.
        return without_compiler_syncs(program) if self.auto_sync is True and self.apis == {"c"} else program


class Recorder:
    """The instruction list, the UB allocator and the flags in use of one core."""

    def __init__(self, session: Session, index: int, machine: Machine | None = None) -> None:
        self.session = session
        self.hardware = session.hardware
        self.index = index
        self.seat = Seat(session.kind, session.cores, index)
        self.machine = machine
        self.block: list[Instruction | Loop] = []
        self.frames: list[Frame] = []  # the loops around the next instruction that have a symbolic index
        self.buffers: list[Buffer] = []
        self.flags_in_use: set[tuple[Pipe, Pipe, int]] = set()
        self.allocated_ids: dict[tuple[Pipe, Pipe, int], Line] = {}  # those of them from alloc_event_id
        self.stateful: list[Callable[[], object]] = []  # whatever else decides the next instructions
        self.at_exit: list[Callable[[Line], None]] = []
        self.last_line = Line("<kernel>", 0)
        self.place: Line | None = None  # set by a front end whose source is not the calling Python
        self.after_local_load = self.after_gm_load = False
        self.free_slots: list[int] = []  # a heap
        self._slots = self._ub_top = 0
        self._budget_floor = 0 if machine else max(session.budget - MAX_RECORDED_BY_CORE, 0)
        self._auto_sync = (
            AutoSync(not self.hardware.features.vector_registers, self.frames) if session.auto_sync else None
        )

    @property
    def depth(self) -> int:
        return len(self.frames)

    def line(self) -> Line:
        """The kernel line that is calling the API."""
        if self.place:
            self.last_line = self.place
            return self.place
        frame = sys._getframe(2)
        while frame.f_back and frame.f_code.co_filename.startswith(_API_FOLDER):
            frame = frame.f_back
        self.last_line = line = Line(frame.f_code.co_filename, frame.f_lineno)
        return line

    def error(self, message: str, kind: type[KernelError] = KernelError) -> KernelError:
        """The error for a call that means nothing on this chip."""
        return kind(message, self.line(), self.index)

    def fault(self, kind: str, message: str) -> None:
        """Note a call that the chip would accept and get wrong."""
        self.session.faults.append(Fault(kind, message, self.line(), self.index))

    def note(
        self, severity: Literal["error", "warning"], kind: str, message: str, line: Line | None = None
    ) -> None:
        """A finding for `--check` that does not stop a plain run. The message ends with "; " and its fix."""
        line = line or self.line()
        self.session.notes.setdefault(
            (kind, line, self.index), Fault(kind, message, line, self.index, severity)
        )

    def warn(self, message: str) -> None:
        """Tell the user of a call that works but is unwise, once for each line."""
        self.session.warnings[f"{self.line()}: {message}"] = None

    def spend(self) -> None:
        self.session.budget -= 1
        if self.session.budget < self._budget_floor:
            raise self.error(
                f"the kernel records more than the limit of {MAX_RECORDED_BY_CORE:,} instructions a core or "
                f"{MAX_RECORDED:,} a launch; write long loops as `for i in core.loop(n)`, with addresses "
                "that are linear in i"
            )

    def run_trip(
        self, left: int, unskipped: int, reason: str = "its state or its path keeps changing"
    ) -> None:
        """Count a trip of `core.loop`, which has run `unskipped` in a row and has `left` to go."""
        session = self.session
        session.trips += 1
        if unskipped == _MANY_TRIPS and left > MAX_TRIPS:
            session.trips += left
        if session.trips > MAX_TRIPS:
            raise self.error(
                f"the loops run more than the limit of {MAX_TRIPS:,} trips; this one cannot skip, as {reason}"
            )
        if unskipped == _MANY_TRIPS and not self.machine:
            self.warn(f"this loop is slow to record: it cannot skip trips, as {reason}")

    def append(self, instruction: Instruction) -> None:
        self.spend()
        self.block.append(instruction)

    def emit(self, instruction: Instruction) -> Array | None:
        """Record an instruction and, on data, run it."""
        self.append(instruction)
        if not isinstance(instruction, Flag):
            is_local = instruction.region.buffer.is_local if isinstance(instruction, Load) else None
            self.after_local_load, self.after_gm_load = is_local is True, is_local is False
        return self.machine.execute(instruction) if self.machine else None

    def take_slot(self) -> Slot:
        """The lowest that no live value has."""
        if not self.free_slots:
            self.free_slots.append(self._slots)
            self._slots += 1
        return Slot(heappop(self.free_slots))

    def touch(self, pipe: Pipe, region: Region, write: bool, line: Line) -> None:
        """Announce a UB access of the next instruction, and add the syncs that the compiler would."""
        if self._auto_sync:
            self._sync(self._auto_sync.access(pipe, region, write), pipe, line)

    def touch_all(self, vector: Vector) -> None:
        """The same for a vector instruction, which does not depend on itself."""
        if self._auto_sync:
            self._sync(self._auto_sync.vector(vector), Pipe.V, vector.line)

    def _sync(self, waits: list[Pipe], pipe: Pipe, line: Line) -> None:
        for earlier in waits:
            if earlier is pipe:
                self.emit(Barrier(line, pipe, "compiler"))
            else:
                self.wait_event(
                    earlier, pipe, self.set_event(earlier, pipe, "compiler", line), "compiler", line
                )

    def drain(self, instruction: Instruction) -> None:
        """Emit an instruction after which every pipe is idle."""
        self.emit(instruction)
        if self._auto_sync:
            self._auto_sync.clear()

    def set_event(self, src: Pipe, dst: Pipe, issuer: Issuer, line: Line) -> int:
        """Set the lowest free flag between two pipes, and return its id."""
        event = 0
        while (src, dst, event) in self.flags_in_use:
            event += 1
        if event >= self.hardware.sync.event_ids:
            is_allocated = any(each[:2] == (src, dst) for each in self.allocated_ids)
            raise self.error(self.pool_is_empty(src, dst), EventPoolError if is_allocated else QueueError)
        self.flags_in_use.add((src, dst, event))
        self.emit(SetFlag(line, src, dst, event, issuer))
        return event

    def pool_is_empty(self, src: Pipe, dst: Pipe) -> str:
        lines = Counter(line for event, line in self.allocated_ids.items() if event[:2] == (src, dst))
        held = "".join(f", {count} allocated at {line}" for line, count in lines.items())
        fix = (
            "release each id after its wait"
            if lines
            else "deque each buffer that you enque, or use fewer buffers"
        )
        return (
            f"all {self.hardware.sync.event_ids} flags from {src.name} to {dst.name} are in use{held}; {fix}"
        )

    def wait_event(self, src: Pipe, dst: Pipe, event: int, issuer: Issuer, line: Line) -> None:
        self.flags_in_use.discard((src, dst, event))
        self.emit(WaitFlag(line, src, dst, event, issuer))

    def allocate(self, name: str, size_bytes: int, address: int | None, slot: int | None = None) -> Buffer:
        """A UB buffer at `address`, or after the highest one so far."""
        if size_bytes < 0 or (address or 0) < 0:
            raise self.error(f"the UB buffer {name} has a negative size or address")
        start = self._ub_top if address is None else address
        buffer = Buffer("UB", name, start, -(-size_bytes // BLOCK_BYTES) * BLOCK_BYTES, slot)
        stop, capacity = start + buffer.bytes, self.hardware.ub.physical_bytes
        if stop > capacity:
            self.fault(
                "ub_overflow",
                f"UB overflow: with {buffer} ({buffer.bytes:,} B) the kernel asks for {stop:,} B of the "
                f"{capacity:,} B available; use smaller tiles or fewer buffers",
            )
        self._ub_top = max(self._ub_top, -(-stop // BLOCK_BYTES) * BLOCK_BYTES)
        self.buffers.append(buffer)
        return buffer

    def state(self) -> tuple[object, list[Index]]:
        """Equal states record equal instructions from equal calls, if the indices in them keep pace."""
        syncs, indices = self._auto_sync.state() if self._auto_sync else (None, [])
        scalars = self.after_local_load, self.after_gm_load, self._slots, sorted(self.free_slots)
        parts = [part() for part in self.stateful]
        return (len(self.buffers), frozenset(self.flags_in_use), syncs, scalars, parts), indices

    def finish(self) -> CoreProgram:
        for action in self.at_exit:
            action(self.last_line)
        for frame in self.frames:  # a core index that the kernel has kept is a constant from here on
            frame.open = False
        return CoreProgram(tuple(self.block), tuple(self.buffers), self.seat.kind(self.hardware.arch))
