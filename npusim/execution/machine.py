"""One core on data. An instruction takes effect as it is issued, unless its pipe is held by a wait."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.errors import KernelError
from npusim.execution.effects import Effects
from npusim.execution.turns import Turns
from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.operations.elementwise import COMPARE_REGISTER_BYTES
from npusim.program.scalars import Registers
from npusim.program.sync import Counters, Sync, pipe_of, sync_of
from npusim.program.units import Pipe

SPIN_LOADS = 20_000
"""This many loads that all repeat earlier ones, with nothing new between them, are taken for a spin-wait."""


class _Issued(NamedTuple):
    instruction: Instruction
    registers: Registers
    sync: Sync | None
    ticket: int


class CoreMachine:
    def __init__(
        self, index: int, effects: Effects, turns: Turns, counters: Counters, may_spin: bool
    ) -> None:
        self._index, self._effects, self._turns, self._counters = index, effects, turns, counters
        self._spin = _SpinWatch() if may_spin else None
        self._held: defaultdict[Pipe, deque[_Issued]] = defaultdict(deque)
        self._slots: dict[int, Array] = {}
        self._special: dict[str, Array] = {"compare": np.zeros(COMPARE_REGISTER_BYTES, np.uint8)}

    def execute(self, instruction: Instruction, trips: Sequence[int] = ()) -> Array | None:
        pipe, sync = pipe_of(instruction), sync_of(instruction)
        if pipe is None:
            self.drain()
            return None
        registers = Registers(trips, self._slots, self._special)
        issued = _Issued(instruction, registers, sync, self._counters.ticket(sync) if sync else 0)
        if pipe != Pipe.S and (self._held[pipe] or not self._is_free(issued)):
            # Its scalar operands are read now, at dispatch.
            self._held[pipe].append(issued._replace(registers=registers._replace(slots=self._slots.copy())))
            return None
        if pipe == Pipe.S and not self._is_free(issued):
            self._wait_for(issued)
        result = self._apply(issued)
        if self._spin:
            self._spin.see(instruction, result)
        self._release()
        return result

    def special(self, name: str) -> Array:
        return self._special[name]

    def drain(self) -> None:
        """Wait until no pipe is held."""
        for _, held in sorted(self._held.items()):
            while held:
                head = held[0]
                self._wait_for(head)
                if held and held[0] is head:
                    self._apply(held.popleft())

    def _wait_for(self, issued: _Issued) -> None:
        def can_move() -> bool:
            return self._is_free(issued) or any(
                self._is_free(held[0]) for held in self._held.values() if held
            )

        while True:
            self._turns.wait(self._index, can_move)
            moves = can_move()
            self._release()
            if not moves or self._is_free(issued):
                return

    def _release(self) -> None:
        while ready := [pipe for pipe, held in self._held.items() if held and self._is_free(held[0])]:
            self._apply(self._held[min(ready)].popleft())

    def _is_free(self, issued: _Issued) -> bool:
        instruction, _, sync, ticket = issued
        return not (sync and ticket and self._counters.absent(instruction, sync, ticket))

    def _apply(self, issued: _Issued) -> Array | None:
        if not issued.sync:
            try:
                return self._effects.apply(issued.instruction, issued.registers)
            except KernelError as error:
                if error.line is not None:
                    raise
                raise KernelError(str(error), issued.instruction.line, self._index) from None
        if issued.sync.signals:
            self._counters.signal(issued.sync)
        return None


class _SpinWatch:
    def __init__(self) -> None:
        self._seen: set[Hashable] = set()
        self._repeats = 0

    def see(self, instruction: Instruction, data: Array | None) -> None:
        regions = tuple(region for _, region, _ in isa.accesses(instruction))
        stored = instruction.value if isinstance(instruction, isa.Store) else None
        key = (instruction.line, regions, stored, None if data is None else hash(data.tobytes()))
        if key not in self._seen:
            if len(self._seen) > SPIN_LOADS:
                self._seen.clear()
            self._seen.add(key)
            self._repeats = 0
        elif isinstance(instruction, isa.Load | isa.Atomic):
            self._repeats += 1
            if self._repeats >= SPIN_LOADS:
                raise KernelError(
                    f"a spin-wait: this load has seen nothing new {SPIN_LOADS:,} times. Cores take turns "
                    "between cross-core syncs, so wait with sync_all or a cross-core flag",
                    instruction.line,
                )
