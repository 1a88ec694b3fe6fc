"""Running a launch on data: its Program or, if the kernel branches on data, the kernel as it is recorded."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError, unknown
from npusim.execution.machine import CoreMachine
from npusim.execution.run import Device
from npusim.frontends.operator import Kernel
from npusim.frontends.plan import GlobalTensor, Plan
from npusim.frontends.python.record import open_session, record_core
from npusim.platforms import Hardware
from npusim.program.program import CoreProgram, Program
from npusim.program.units import VECTOR_CORE


@dataclass(frozen=True)
class Execution:
    """The Program that ran, and the device as it left it."""

    plan: Plan
    program: Program
    device: Device

    def __getitem__(self, name: str) -> Array:
        """A tensor's final values."""
        tensor = self.plan.tensors[name]
        buffer = next(buffer for buffer in self.program.tensors if buffer.name == name)
        return self.device.raw(buffer).view(tensor.dtype).reshape(tensor.shape)


def execute(program: Program, plan: Plan, hardware: Hardware, inputs: Mapping[str, Array]) -> Execution:
    device = Device(hardware, program.tensors, inputs)
    device.run(program)
    return Execution(plan, program, device)


def record_on_data(kernel: Kernel, plan: Plan, hardware: Hardware, inputs: Mapping[str, Array]) -> Execution:
    """Each instruction runs as the kernel issues it, so the kernel may branch on what it loads."""
    session = open_session(kernel, plan, hardware)
    device = Device(hardware, tuple(session.tensors.values()), inputs)
    cores: dict[int, CoreProgram] = {}

    def issue(index: int, machine: CoreMachine) -> None:
        cores[index] = record_core(kernel, plan, session, index, machine)

    device.drive([VECTOR_CORE] * plan.cores, issue)
    return Execution(plan, session.program(cores[index] for index in range(plan.cores)), device)


def seeded_inputs(plan: Plan, seed: int = 0, given: Mapping[str, Array] | None = None) -> dict[str, Array]:
    """The first values of each tensor that has any: those given, the plan's own, or random ones."""
    for name in given or ():
        if name not in plan.tensors:
            raise unknown("tensor", name, plan.tensors)
    inputs = {}
    for number, (name, tensor) in enumerate(plan.tensors.items()):
        values = (given or {}).get(name, tensor.values)
        if values is not None:
            inputs[name] = shaped(values, tensor, f"the values of {name}")
        elif tensor.role in ("input", "inout"):
            inputs[name] = _random(np.random.default_rng([seed, number]), tensor)
    return inputs


def shaped(values: object, tensor: GlobalTensor, what: str) -> Array:
    """Values as a contiguous array of a tensor's shape and type."""
    with np.errstate(all="ignore"):
        array = np.ascontiguousarray(values, tensor.dtype)
    try:
        return array.reshape(tensor.shape)
    except ValueError:
        raise InputError(f"{what} have the shape {array.shape}, but the tensor's is {tensor.shape}") from None


def _random(rng: np.random.Generator, tensor: GlobalTensor) -> Array:
    dtype = np.dtype(tensor.dtype)
    if dtype.kind in "biu":
        low, stop = {"b": (0, 2), "i": (-100, 101), "u": (0, 201)}[dtype.kind]
        return np.asarray(rng.integers(low, stop, tensor.shape, dtype))
    values: Array = np.asarray(rng.random(tensor.shape, np.float64 if dtype == np.float64 else np.float32))
    values *= 8
    values -= 4
    return values.astype(dtype, copy=False)
