"""Running a launch on data: its Program or, if the kernel branches on data, the kernel as it is recorded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError, OpaqueValueError, unknown
from npusim.execution.machine import CoreMachine
from npusim.execution.run import Device
from npusim.frontends.operator import Kernel
from npusim.frontends.plan import PART, CompiledTiling, GlobalTensor, Plan, seeded_parts, seeded_values
from npusim.frontends.python.record import lay_out, open_session, record_core
from npusim.platforms import Hardware
from npusim.program.memory import Buffer
from npusim.program.program import CoreProgram, Program

MAX_BYTES = 2**31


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


def execute(
    program: Program,
    plan: Plan,
    hardware: Hardware,
    inputs: Mapping[str, Array],
    device: Device | None = None,
) -> Execution:
    """`device` is one that has the inputs loaded already.

    A compiled kernel computes its own scalars, so it runs again, and the Program only tells where.
    """
    if isinstance(plan.tiling, CompiledTiling):
        from npusim.launch.compiled import with_log_on_data

        return Execution(plan, program, with_log_on_data(plan, hardware, inputs)[1])
    device = device or loaded_device(hardware, program.tensors, inputs)
    device.run(program)
    return Execution(plan, program, device)


def record_on_data(kernel: Kernel, plan: Plan, hardware: Hardware, inputs: Mapping[str, Array]) -> Execution:
    """Each instruction runs as the kernel issues it, so the kernel may branch on what it loads."""
    if isinstance(plan.tiling, CompiledTiling):
        from npusim.launch.compiled import record_log, with_log_on_data

        logged, device = with_log_on_data(plan, hardware, inputs)
        return Execution(plan, record_log(kernel, logged, hardware), device)
    session = open_session(kernel, plan, hardware)
    device = loaded_device(hardware, tuple(session.tensors.values()), inputs)
    cores: dict[int, CoreProgram] = {}

    def issue(index: int, machine: CoreMachine) -> None:
        cores[index] = record_core(kernel, plan, session, index, machine)

    device.drive([seat.kind(hardware.arch) for seat in session.seats], issue)
    return Execution(plan, session.program(cores[index] for index in sorted(cores)), device)


def record_compiled(kernel: Kernel, plan: Plan, hardware: Hardware) -> Program:
    """Without data if the kernel's path allows that, and else on seeded data."""
    from npusim.launch.compiled import record_log, with_log

    try:
        return record_log(kernel, with_log(plan, hardware), hardware)
    except OpaqueValueError as error:
        require_room(plan, hardware, f"{error.line}: the kernel's path depends on this value")
    return record_on_data(kernel, plan, hardware, seeded_inputs(plan)).program


def require_room(plan: Plan, hardware: Hardware, why: str) -> None:
    total = sum(buffer.bytes for buffer in lay_out(plan, hardware).values())
    if total > MAX_BYTES:
        raise InputError(
            f"{why}, but the tensors hold {total:,} B, over the limit of {MAX_BYTES:,} B on data"
        )


class SeededInputs(Mapping[str, Array]):
    """The first values of each tensor that has any: those given, the plan's own, or random ones.

    Each look-up makes a new array, so that none need stay in memory.
    """

    def __init__(self, plan: Plan, seed: int = 0, given: Mapping[str, Array] | None = None) -> None:
        for name in given or ():
            if name not in plan.tensors:
                raise unknown("tensor", name, plan.tensors)
        self._tensors, self._seed = plan.tensors, seed
        known = {name: (given or {}).get(name, tensor.values) for name, tensor in plan.tensors.items()}
        self._values = {
            name: values
            for name, values in known.items()
            if values is not None or plan.tensors[name].role in ("input", "inout")
        }

    def __getitem__(self, name: str) -> Array:
        if (values := self._values[name]) is not None:
            return shaped(values, self._tensors[name], f"the values of {name}").copy()
        return seeded_values(self._tensors[name], self._seed, list(self._tensors).index(name))

    def parts(self, name: str) -> Iterator[tuple[slice, Array]]:
        """A tensor's values piece by piece, each with its place among them."""
        if (values := self._values[name]) is not None:
            return parts_of(shaped(values, self._tensors[name], f"the values of {name}"))
        tensor = self._tensors[name]
        return seeded_parts(tensor, self._seed, list(self._tensors).index(name), prod(tensor.shape))

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def parts_of(values: Array) -> Iterator[tuple[slice, Array]]:
    places = (slice(first, first + PART) for first in range(0, values.size, PART))
    return ((place, values.reshape(-1)[place]) for place in places)


def loaded_device(hardware: Hardware, tensors: Sequence[Buffer], inputs: Mapping[str, Array]) -> Device:
    """Seeded values go straight into GM, with no second copy."""
    if not isinstance(inputs, SeededInputs):
        return Device(hardware, tensors, inputs)
    device = Device(hardware, tensors, {})
    for buffer in tensors:
        for place, part in inputs.parts(buffer.name) if buffer.name in inputs else ():
            device.raw(buffer).view(part.dtype)[place] = part
    return device


def seeded_inputs(plan: Plan, seed: int = 0, given: Mapping[str, Array] | None = None) -> dict[str, Array]:
    return dict(SeededInputs(plan, seed, given))


def shaped(values: object, tensor: GlobalTensor, what: str) -> Array:
    """Values as a contiguous array of a tensor's shape and type."""
    with np.errstate(all="ignore"):
        array = np.ascontiguousarray(values, tensor.dtype)
    try:
        return array.reshape(tensor.shape)
    except ValueError:
        raise InputError(f"{what} have the shape {array.shape}, but the tensor's is {tensor.shape}") from None
