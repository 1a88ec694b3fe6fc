"""A whole launch on data."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError, unknown
from npusim.execution.effects import Effects
from npusim.execution.machine import CoreMachine
from npusim.execution.memory import Memory
from npusim.execution.turns import Turns
from npusim.lang import GlobalTensor, Kernel, Plan
from npusim.lang.record import open_session, record_core
from npusim.platforms import Hardware
from npusim.program.memory import TENSORS_START, Buffer
from npusim.program.program import CoreProgram, Program

GUARD_BYTES = 4096
"""How much of GM before the first tensor and after the last is modelled."""
_JUNK_BYTES = 8191  # a prime, so that no tile size repeats the pattern


@dataclass(frozen=True)
class Execution:
    """GM as the launch left it, and the instructions that ran, with every loop unrolled."""

    plan: Plan
    program: Program
    gm: Memory
    junk: Array

    def __getitem__(self, name: str) -> Array:
        """A tensor's final values."""
        tensor = self.plan.tensors[name]
        buffer = next(buffer for buffer in self.program.tensors if buffer.name == name)
        return self.raw(buffer).view(tensor.dtype).reshape(tensor.shape)

    def raw(self, buffer: Buffer) -> Array:
        offset = buffer.address - self.gm.base
        return self.gm.bytes[offset : offset + buffer.bytes]

    def junk_at(self, start: int, stop: int) -> Array:
        """What a range of GM outside the inputs held before the launch."""
        return self.junk[np.arange(start - self.gm.base, stop - self.gm.base) % self.junk.size]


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


def execute(
    kernel: Kernel, plan: Plan, hardware: Hardware, inputs: Mapping[str, Array], *, ends: bool = False
) -> Execution:
    """Run a launch. All memory but `inputs` starts as junk, and lines still dirty at exit are lost.

    `ends` says that the kernel is known to end, which lifts the limit on its instructions.
    """
    session = open_session(kernel, plan, hardware)
    if ends:
        session.budget = 2**62
    buffers = tuple(session.tensors.values())
    base = TENSORS_START - GUARD_BYTES
    size = (
        max((buffer.address + buffer.bytes for buffer in buffers), default=TENSORS_START) + GUARD_BYTES - base
    )
    junk = np.frombuffer(np.random.default_rng(0).bytes(_JUNK_BYTES), np.uint8)
    gm = Memory(base, np.tile(junk, size // junk.size + 1)[:size])
    for name, values in inputs.items():
        offset = session.tensors[name].address - base
        gm.bytes[offset : offset + values.nbytes] = values.reshape(-1).view(np.uint8)

    cores: dict[int, CoreProgram] = {}
    arrivals: Counter[Hashable] = Counter()

    def run_core(index: int) -> None:
        machine = CoreMachine(index, plan.cores, Effects(hardware, gm, junk), turns, arrivals, not ends)
        cores[index] = record_core(kernel, plan, session, index, machine)
        machine.drain()

    turns = Turns(plan.cores, run_core)
    turns.run()
    program = session.program(cores[index] for index in range(plan.cores))
    return Execution(plan, program, gm, junk)
