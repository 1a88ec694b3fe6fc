"""Running a kernel once for each core, to get its Program."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path

import numpy as np

from npusim.errors import InputError, KernelError
from npusim.lang.core import Core
from npusim.lang.operator import Kernel, Plan
from npusim.lang.recorder import Machine, Recorder, Session
from npusim.lang.tensor import whole
from npusim.platforms import Hardware
from npusim.program.instructions import Line
from npusim.program.memory import TENSOR_ALIGN_BYTES, TENSORS_START, Buffer
from npusim.program.program import CoreProgram, Program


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
    if not 0 <= plan.cores <= hardware.cores:
        raise InputError(f"the launch asks for {plan.cores} cores, but the chip has {hardware.cores}")
    buffers = lay_out(plan, hardware)
    inputs = {
        buffers[name]: None if tensor.values is None else np.ascontiguousarray(tensor.values, tensor.dtype)
        for name, tensor in plan.tensors.items()
        if tensor.role == "input"
    }
    return Session(hardware, plan.cores, kernel.auto_sync, buffers, inputs)


def record_core(
    kernel: Kernel, plan: Plan, session: Session, index: int, machine: Machine | None = None
) -> CoreProgram:
    """Run the kernel for one core. With a machine, it runs on data and every loop is unrolled."""
    recorder = Recorder(session, index, machine)
    tensors = {
        name: whole(session.tensors[name], np.dtype(tensor.dtype), prod(tensor.shape))
        for name, tensor in plan.tensors.items()
    }
    with blaming_user_code():
        kernel.function(Core(recorder), plan.tiling, **tensors)
    return recorder.finish()


def record(kernel: Kernel, plan: Plan, hardware: Hardware) -> Program:
    """The Program of a launch, without data."""
    session = open_session(kernel, plan, hardware)
    cores = tuple(record_core(kernel, plan, session, index) for index in range(plan.cores))
    return Program(cores, tuple(session.tensors.values()), tuple(session.faults))


@contextmanager
def blaming_user_code() -> Iterator[None]:
    """Turn a mistake in an operator's code into a one-line error with its place."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        package = Path(__file__).parents[1]
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)[1:]
            if not frame.filename.startswith("<frozen")
        ]
        own = [
            frame
            for frame in frames
            if not any(
                Path(frame.filename).is_relative_to(package / part) for part in ("lang", "program", "launch")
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
