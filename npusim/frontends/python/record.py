"""Running a kernel once for each core, to get its Program."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from npusim.errors import InputError, KernelError, unknown
from npusim.frontends.operator import Kernel
from npusim.frontends.overflow import watching_overflow
from npusim.frontends.plan import Plan
from npusim.frontends.python.core import Core
from npusim.frontends.python.loops.sharing import cores_alike, state_of, template
from npusim.frontends.python.recording.index import CoreNumbers
from npusim.frontends.python.recording.recorder import Machine, Recorder, Session
from npusim.frontends.python.recording.tensor import whole
from npusim.platforms import Hardware
from npusim.program.cube import CORES_OF_A_BLOCK, CUBE_ARCHS
from npusim.program.instructions import Line
from npusim.program.memory import TENSOR_ALIGN_BYTES, TENSORS_START, Buffer
from npusim.program.program import CoreProgram, Program

MAX_BLOCKS = 65_535
"""The vendor's limit. Blocks beyond the chip's cores wait for a core."""
_MAX_ALIKE = 512  # blocks that are tried for each recording


def lay_out(plan: Plan, hardware: Hardware) -> dict[str, Buffer]:
    """Place the tensors in GM one after another."""
    buffers, address = {}, TENSORS_START
    for name, tensor in plan.tensors.items():
        buffers[name] = Buffer("GM", name, address, prod(tensor.shape) * np.dtype(tensor.dtype).itemsize)
        address += -(-buffers[name].bytes // TENSOR_ALIGN_BYTES) * TENSOR_ALIGN_BYTES
    needed = sum(buffer.bytes for buffer in buffers.values())
    if needed > hardware.hbm.bytes:
        raise InputError(f"the tensors need {needed:,} B, but the device memory is {hardware.hbm.bytes:,} B")
    return buffers


def require_kind(kind: str, hardware: Hardware) -> None:
    if kind not in CORES_OF_A_BLOCK:
        raise unknown("kind of kernel", kind, CORES_OF_A_BLOCK)
    if kind != "vector" and hardware.arch not in CUBE_ARCHS:
        raise InputError(
            f"the kernel is of the kind {kind}, so its calls, such as asc_mmad, need the cube unit, which is "
            "modelled only on A2/A3 and the 950"
        )


def open_session(kernel: Kernel, plan: Plan, hardware: Hardware) -> Session:
    """What the cores of a launch share while they are recorded."""
    if not 0 <= plan.cores <= MAX_BLOCKS:
        raise InputError(f"the launch asks for {plan.cores:,} blocks; it may have 0 to {MAX_BLOCKS:,}")
    require_kind(kernel.kind, hardware)
    buffers = lay_out(plan, hardware)
    inputs = {
        buffers[name]: None if tensor.values is None else np.asarray(tensor.values, tensor.dtype)
        for name, tensor in plan.tensors.items()
        if tensor.role == "input"
    }
    return Session(hardware, plan.cores, kernel.auto_sync, buffers, inputs, kind=kernel.kind)


def record_core(
    kernel: Kernel, plan: Plan, session: Session, index: int, machine: Machine | None = None
) -> CoreProgram:
    """Run the kernel for one core. With a machine, it runs on data and every loop is unrolled."""
    recorder = Recorder(session, index, machine)
    return _run(kernel, plan, recorder, recorder.seat.block)


def _run(kernel: Kernel, plan: Plan, recorder: Recorder, block_idx: Any) -> CoreProgram:
    tensors = {
        name: whole(recorder.session.tensors[name], np.dtype(tensor.dtype), prod(tensor.shape))
        for name, tensor in plan.tensors.items()
    }
    core = Core(recorder)
    core.block_idx = block_idx

    def overflows(message: str) -> None:
        recorder.warn(message)
        recorder.note("warning", "integer_overflow", message)

    with blaming_user_code(), watching_overflow(overflows):
        kernel.function(core, plan.tiling, **tensors)
    if core._has_library_copies or core._has_library_vectors or core._is_on_c_api:
        recorder.session.apis.add("c" if core._is_on_c_api else "library")
    return recorder.finish()


def _record_alike(
    kernel: Kernel, plan: Plan, session: Session, cores: Sequence[int]
) -> dict[int, Callable[[], CoreProgram]]:
    """Record the first of some cores, for itself and for those that differ only in their addresses."""
    recorder, numbers, faults = Recorder(session, cores[0]), CoreNumbers(cores), len(session.faults)
    recorder.frames += numbers.frames
    make = template(_run(kernel, plan, recorder, numbers.index))
    notes = [note for note in session.notes.values() if note.core == cores[0]]

    def program(row: Sequence[int]) -> CoreProgram:
        session.notes |= {(note.kind, note.line, row[0]): replace(note, core=row[0]) for note in notes}
        made: CoreProgram = make(row)
        return made

    alike = islice(cores_alike(numbers).items(), None if len(session.faults) == faults else 1)
    return {core: partial(program, row) for core, row in alike}


def record(kernel: Kernel, plan: Plan, hardware: Hardware) -> Program:
    """The Program of a launch, without data."""
    session = open_session(kernel, plan, hardware)
    if len(seats := session.seats) > plan.cores:
        return session.program([record_core(kernel, plan, session, seat.index) for seat in seats])

    def state() -> object:
        return kernel.record_once or state_of(kernel.function, plan.tiling)

    cores: list[CoreProgram] = []
    ready: dict[int, Callable[[], CoreProgram]] = {}
    before, lone = state(), 0  # recordings that served one core only; with several, sharing gains nothing
    for index in range(plan.cores):
        if index in ready:
            cores.append(ready.pop(index)())
            continue
        if shares := before and lone < 2 and index < plan.cores - 1:
            others = [core for core in range(index, plan.cores)[:_MAX_ALIKE] if core not in ready]
            alike = _record_alike(kernel, plan, session, others)
            cores.append(alike.pop(index)())
            ready, lone = ready | alike, lone + (not alike)
        else:
            cores.append(record_core(kernel, plan, session, index))
        if (shares or ready) and (after := state()) != before:  # a side effect, which later cores must see
            ready, before, lone = {}, after, lone + 1
    return session.program(cores)


@contextmanager
def blaming_user_code() -> Iterator[None]:
    """Turn a mistake in an operator's code into a one-line error with its place."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        package = Path(__file__).parents[2]
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)[1:]
            if not frame.filename.startswith("<frozen")
        ]
        own = [
            frame
            for frame in frames
            if not any(
                Path(frame.filename).is_relative_to(package / part)
                for part in ("frontends", "program", "launch")
            )
        ]
        outside = [frame for frame in own if "site-packages" not in frame.filename] or own or frames
        line = Line(outside[-1].filename, outside[-1].lineno or 0)
        message = str(error).partition("\n")[0]
        if isinstance(error, KernelError):
            if error.line is not None:
                raise
            raise KernelError(message, line) from None
        raise KernelError(f"{type(error).__name__}: {message}", line) from error
