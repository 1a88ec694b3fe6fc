"""A whole launch on data."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.execution.effects import Effects
from npusim.execution.machine import CoreMachine
from npusim.execution.memory import Memory
from npusim.execution.turns import Turns
from npusim.platforms import Hardware
from npusim.program.memory import TENSORS_START, Buffer
from npusim.program.program import Program, unroll
from npusim.program.sync import Counters
from npusim.program.units import CoreKind

GUARD_BYTES = 4096
"""How much of GM before the first tensor and after the last is modelled."""
_JUNK_BYTES = 8191  # a prime, so that no tile size repeats the pattern


class Device:
    """GM and its cores. All memory but `inputs` starts as junk, and lines still dirty at exit are lost."""

    def __init__(self, hardware: Hardware, tensors: Sequence[Buffer], inputs: Mapping[str, Array]) -> None:
        self._hardware, base = hardware, TENSORS_START - GUARD_BYTES
        stop = max((buffer.address + buffer.bytes for buffer in tensors), default=TENSORS_START) + GUARD_BYTES
        self._junk = junk = np.frombuffer(np.random.default_rng(0).bytes(_JUNK_BYTES), np.uint8)
        self.gm = Memory(base, np.tile(junk, (stop - base) // junk.size + 1)[: stop - base])
        for buffer in tensors:
            if buffer.name in inputs:
                self.raw(buffer)[:] = inputs[buffer.name].reshape(-1).view(np.uint8)

    def run(self, program: Program) -> None:
        def replay(index: int, machine: CoreMachine) -> None:
            for instruction, trips in unroll(program.cores[index].body):
                machine.execute(instruction, trips)

        self.drive([core.kind for core in program.cores], replay, may_spin=False)

    def drive(
        self, kinds: Sequence[CoreKind], issue: Callable[[int, CoreMachine], None], may_spin: bool = True
    ) -> None:
        """Run cores whose instructions `issue` makes as it goes, as a kernel that branches on data does."""
        signals: Counter[Hashable] = Counter()
        mixed: list[Effects] = []
        if len(set(kinds)) > 1:
            mixed += [Effects(self._hardware, kind, self.gm, self._junk, mixed.__getitem__) for kind in kinds]

        def run_core(index: int) -> None:
            effects = mixed[index] if mixed else Effects(self._hardware, kinds[index], self.gm, self._junk)
            machine = CoreMachine(index, effects, turns, Counters(index, len(kinds), signals), may_spin)
            issue(index, machine)
            machine.drain()

        turns = Turns(len(kinds), run_core)
        turns.run()

    def raw(self, buffer: Buffer) -> Array:
        offset = buffer.address - self.gm.base
        return self.gm.bytes[offset : offset + buffer.bytes]

    def junk_at(self, start: int, stop: int) -> Array:
        """What a range of GM outside the inputs held before the launch."""
        return self._junk[np.arange(start - self.gm.base, stop - self.gm.base) % self._junk.size]
