"""One core on data. An instruction takes effect as it is issued, unless its pipe is held by a wait."""

from collections import Counter, deque
from collections.abc import Hashable

from npusim.dtypes import Array
from npusim.errors import KernelError
from npusim.execution.effects import Effects
from npusim.execution.turns import Turns
from npusim.program import instructions as isa
from npusim.program.instructions import Instruction, Pipe

SPIN_LOADS = 20_000
"""This many loads that all repeat earlier ones, with nothing new between them, are taken for a spin-wait."""


class CoreMachine:
    """`arrivals` counts, for the whole launch, how often each core has arrived at each cross-core flag."""

    def __init__(
        self,
        index: int,
        cores: int,
        effects: Effects,
        turns: Turns,
        arrivals: Counter[Hashable],
        may_spin: bool,
    ) -> None:
        self._index, self._cores, self._effects = index, cores, effects
        self._turns, self._arrivals = turns, arrivals
        self._spin = _SpinWatch() if may_spin else None
        self._held: list[deque[tuple[Instruction, int]]] = [deque() for _ in Pipe]
        self._issued: Counter[Hashable] = Counter()  # waits on each flag, and unlocks of each mutex
        self._fired: Counter[Hashable] = Counter()

    def execute(self, instruction: Instruction, data: Array | None) -> Array | None:
        pipe, ticket = _pipe(instruction), self._ticket(instruction)
        if pipe is None:
            self.drain()
            return None
        if pipe is not Pipe.S and (self._held[pipe] or not self._is_free(instruction, ticket)):
            self._held[pipe].append((instruction, ticket))
            return None
        if ticket and not self._is_free(instruction, ticket):
            self._wait_for(instruction, ticket)
        result = self._apply(instruction, data)
        if self._spin:
            self._spin.see(instruction, data if result is None else result)
        if any(self._held):
            self._release()
        return result

    def drain(self) -> None:
        """Wait until no pipe is held."""
        for held in self._held:
            while held:
                head = held[0]
                self._wait_for(*head)
                if held and held[0] is head:
                    self._apply(held.popleft()[0], None)

    def _wait_for(self, instruction: Instruction, ticket: int) -> None:
        def can_move() -> bool:
            return self._is_free(instruction, ticket) or any(self._is_free(*q[0]) for q in self._held if q)

        while True:
            self._turns.wait(self._index, can_move)
            moves = can_move()
            self._release()
            if not moves or self._is_free(instruction, ticket):
                return

    def _release(self) -> None:
        while ready := [held for held in self._held if held and self._is_free(*held[0])]:
            self._apply(ready[0].popleft()[0], None)

    def _ticket(self, instruction: Instruction) -> int:
        """How many sets, unlocks or meetings the instruction needs before it can run."""
        if isinstance(instruction, isa.WaitFlag | isa.Await):
            key = _key(instruction)
            self._issued[key] += 1
            return self._issued[key]
        if isinstance(instruction, isa.Unlock):
            self._issued[instruction.id] += 1
            return self._issued[instruction.id] - 1
        return (
            self._issued[instruction.id] if isinstance(instruction, isa.Lock) and instruction.blocking else 0
        )

    def _is_free(self, instruction: Instruction, ticket: int) -> bool:
        if not ticket:
            return True
        key = _key(instruction)
        if not isinstance(instruction, isa.Await):
            return self._fired[key] >= ticket
        size = instruction.group or self._cores
        first = self._index - self._index % size
        members = reversed(range(first, min(first + size, self._cores)))
        return all(self._arrivals[key, core] >= ticket for core in members)

    def _apply(self, instruction: Instruction, data: Array | None) -> Array | None:
        if isinstance(instruction, isa.SetFlag | isa.Unlock):
            self._fired[_key(instruction)] += 1
        elif isinstance(instruction, isa.Arrive):
            self._arrivals[_key(instruction), self._index] += 1
        elif not isinstance(instruction, isa.WaitFlag):
            return self._effects.apply(instruction, data)
        return None


class _SpinWatch:
    def __init__(self) -> None:
        self._seen: set[Hashable] = set()
        self._repeats = 0

    def see(self, instruction: Instruction, data: Array | None) -> None:
        regions = tuple(region for _, region, _ in isa.accesses(instruction))
        key = (instruction.line, regions, None if data is None else hash(data.tobytes()))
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


def _key(instruction: Instruction) -> Hashable:
    if isinstance(instruction, isa.Flag):
        return instruction.src, instruction.dst, instruction.id
    if isinstance(instruction, isa.CrossCore):
        return instruction.id, instruction.group
    assert isinstance(instruction, isa.Mutex)
    return instruction.id


def _pipe(instruction: Instruction) -> Pipe | None:
    """The pipe that runs an instruction; None if it drains them all."""
    if isinstance(instruction, isa.Flag):
        return instruction.src if isinstance(instruction, isa.SetFlag) else instruction.dst
    if isinstance(instruction, isa.Vector):
        return Pipe.V
    return None if isinstance(instruction, isa.FetchTiling) else getattr(instruction, "pipe", Pipe.S)
