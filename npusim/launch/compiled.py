"""Running a compiled kernel, with execution's numerics on the memory that its process shares."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from npusim.dtypes import Array
from npusim.execution.effects import Effects
from npusim.execution.memory import Memory
from npusim.execution.run import GUARD_BYTES, Device
from npusim.frontends.ascendc.launching.conversation import MachineMaker, SharedMemory
from npusim.frontends.ascendc.launching.job import Job
from npusim.frontends.operator import Kernel
from npusim.frontends.plan import Plan
from npusim.frontends.python.record import lay_out, record
from npusim.platforms import Hardware
from npusim.program.instructions import Instruction
from npusim.program.memory import TENSORS_START
from npusim.program.operations.elementwise import COMPARE_REGISTER_BYTES
from npusim.program.program import Program
from npusim.program.scalars import Registers
from npusim.program.units import CoreKind

_IDLE = "the kernel issues no instruction; is its body behind an #if, a DTYPE_ macro or another tiling key?"


class _InOrder(Effects):
    """A core on which each instruction takes effect at once."""

    def __init__(
        self, hardware: Hardware, gm: Memory, kind: CoreKind, ub: Array, other: Callable[[int], Effects]
    ) -> None:
        super().__init__(hardware, kind, gm, ub, other)
        self._memories["UB"] = Memory(0, ub)
        self._registers = Registers((), {}, {"compare": np.zeros(COMPARE_REGISTER_BYTES, np.uint8)})

    def execute(self, instruction: Instruction) -> Array | None:
        return self.apply(instruction, self._registers)

    def special(self, name: str) -> Array:
        return self._registers.special[name]


def machines_on(memory: SharedMemory, hardware: Hardware, gm: Memory) -> MachineMaker:
    """UB starts as junk, as it does on the chip."""
    memory.ub[:] = np.frombuffer(np.random.default_rng(0).bytes(memory.ub.shape[1]), np.uint8)
    return partial(_InOrder, hardware, gm)


def _shared_memory(plan: Plan, hardware: Hardware) -> SharedMemory:
    ends = [buffer.address + buffer.bytes for buffer in lay_out(plan, hardware).values()]
    return SharedMemory(hardware, max([TENSORS_START, *ends]) + GUARD_BYTES)


def with_log(plan: Plan, hardware: Hardware) -> Plan:
    """The plan after a run without data, which raises OpaqueValueError if the kernel's path needs some."""
    job: Job = plan.tiling
    return plan if job.log else job.run(plan, hardware, _shared_memory(plan, hardware), None)


def with_log_on_data(plan: Plan, hardware: Hardware, inputs: Mapping[str, Array]) -> tuple[Plan, Device]:
    """The plan after a run on data, and the device as that left it."""
    job: Job = plan.tiling
    memory = _shared_memory(plan, hardware)
    device = Device(hardware, tuple(lay_out(plan, hardware).values()), inputs)
    shared = memory.gm[device.gm.base :]
    shared[:] = device.gm.bytes
    device.gm.bytes = shared
    return job.run(plan, hardware, memory, machines_on(memory, hardware, device.gm)), device


def record_log(kernel: Kernel, plan: Plan, hardware: Hardware) -> Program:
    """The Program of a plan whose job has run. The recorder needs no values, and folds better without."""
    bare = {name: replace(tensor, values=None) for name, tensor in plan.tensors.items()}
    program = record(replace(kernel, kind=plan.tiling.log.kind), replace(plan, tensors=bare), hardware)
    return structs.replace(program, warnings=(*program.warnings, *[_IDLE] * plan.tiling.log.is_idle))
