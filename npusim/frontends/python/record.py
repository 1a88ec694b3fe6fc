"""Running a kernel once for each core, to get its Program."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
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
from npusim.frontends.python.recording.index import Frame, Index
from npusim.frontends.python.recording.recorder import Machine, Recorder, Session
from npusim.frontends.python.recording.tensor import whole
from npusim.platforms import Hardware
from npusim.program.cube import CORES_OF_A_BLOCK, CUBE_ARCHS
from npusim.program.instructions import Line
from npusim.program.memory import TENSOR_ALIGN_BYTES, TENSORS_START, Buffer
from npusim.program.program import CoreProgram, Program

MAX_BLOCKS = 65_535
"""The vendor's limit. Blocks beyond the chip's cores wait for a core."""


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


def open_session(kernel: Kernel, plan: Plan, hardware: Hardware) -> Session:
    """What the cores of a launch share while they are recorded."""
    if not 0 <= plan.cores <= MAX_BLOCKS:
        raise InputError(f"the launch asks for {plan.cores:,} blocks; it may have 0 to {MAX_BLOCKS:,}")
    if kernel.kind not in CORES_OF_A_BLOCK:
        raise unknown("kind of kernel", kernel.kind, CORES_OF_A_BLOCK)
    if kernel.kind != "vector" and hardware.arch not in CUBE_ARCHS:
        raise InputError(
            f"the kernel is of the kind {kernel.kind}, but only the cube of A2/A3 and the 950 is modelled"
        )
    buffers = lay_out(plan, hardware)
    inputs = {
        buffers[name]: None if tensor.values is None else np.ascontiguousarray(tensor.values, tensor.dtype)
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


def _record_alike(kernel: Kernel, plan: Plan, session: Session, first: int) -> list[CoreProgram]:
    """The programs of a core and of those after it that differ only in their addresses."""
    recorder, frame, faults = Recorder(session, first), Frame(0), len(session.faults)
    frame.trip = first
    recorder.frames.append(frame)
    before = kernel.record_once or state_of(kernel.function, plan.tiling)
    make = template(_run(kernel, plan, recorder, Index(first, ((frame, 1),))))
    is_pure = kernel.record_once or before == state_of(kernel.function, plan.tiling)
    count = cores_alike(frame, plan.cores - first) if is_pure and len(session.faults) == faults else 1
    for note in [note for note in session.notes.values() if note.core == first]:
        for index in range(first + 1, first + count):
            session.notes[note.kind, note.line, index] = replace(note, core=index)
    return [make(index) for index in range(first, first + count)]


def record(kernel: Kernel, plan: Plan, hardware: Hardware) -> Program:
    """The Program of a launch, without data."""
    session = open_session(kernel, plan, hardware)
    if len(seats := session.seats) > plan.cores:
        return session.program([record_core(kernel, plan, session, seat.index) for seat in seats])
    cores: list[CoreProgram] = []
    may_share = kernel.record_once or state_of(kernel.function, plan.tiling) is not None
    lone = 0  # recordings that served one core only; a kernel with several gains nothing from sharing
    while (index := len(cores)) < plan.cores:
        if may_share and lone < 2 and index < plan.cores - 1:
            cores += _record_alike(kernel, plan, session, index)
            lone += len(cores) == index + 1
        else:
            cores.append(record_core(kernel, plan, session, index))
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
