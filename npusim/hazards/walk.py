"""Happens-before within a core: its instructions, taken in an order that the syncs allow, each with a clock.

A pipe starts its work in order and after the scalar unit has dispatched it, but only a flag, a barrier, a
mutex or a cross-core flag says that work is complete. No simulated time is involved.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from npusim.errors import InputError
from npusim.hazards.core_rules import CoreRules
from npusim.hazards.ordering.clocks import PIPES, REMOTE, Clock, Meetings
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.memory import Affine, MovingSpan, PhasedSpan, Region
from npusim.program.program import Block, CoreProgram, Loop, recorded
from npusim.program.sync import Counters, Sync, Wait, pipe_of, sync_of
from npusim.program.units import Pipe

MAX_WALKED = 20_000_000
"""Instructions that a launch may have outside the trips that repeat."""
MIN_PERIODS = 6
MAX_WARM_UP = 40


class Op(NamedTuple):
    instruction: Instruction
    pipe: Pipe
    trips: tuple[int, ...]
    position: int
    dispatched: Clock
    sync: Sync | None
    ticket: int
    data_barrier: int  # the position of the last one


@dataclass
class Progress:
    """How many instructions the walks of a launch have taken."""

    walked: int = 0


class CoreWalk:
    def __init__(
        self, core: CoreProgram, hardware: Hardware, rules: CoreRules, meetings: Meetings, progress: Progress
    ) -> None:
        self.body, self.rules, width = core.body, rules, meetings.pipes
        self.held: list[deque[Op]] = [
            deque() for _ in range(width)
        ]  # each starts with a wait that cannot end
        self.counters = Counters(rules.core, meetings.cores, meetings.signals)
        self._meetings, self._progress = meetings, progress
        self._depths = {row.pipe: row.spec(hardware).queue_depth for row in core.kind.pipes[1:]}
        self._depths[Pipe.S] = 1
        self._position = self._data_barrier = 0
        self._clocks: list[Clock] = [[0] * (width + 1) for _ in range(width)]
        self._flags: defaultdict[Hashable, deque[Clock]] = defaultdict(deque)
        self._unlocks: defaultdict[Hashable, dict[Pipe, Clock]] = defaultdict(dict)
        self._repeats: dict[tuple[int, int], bool] = {}

    def steps(self) -> Iterator[None]:
        """Yields whenever the scalar unit cannot go on until other cores have."""
        yield from self._block(self.body, ())
        while any(self.held):
            yield
            self._release()
        self.rules.sync_misuse.finish()

    def _block(self, block: Block, trips: tuple[int, ...]) -> Iterator[None]:
        held, scalar = self.held, self._clocks[Pipe.S]
        for node in block:
            if isinstance(node, Loop):
                yield from self._loop(node, trips)
                continue
            self._position += 1
            sync = sync_of(node)
            pipe, ticket = (sync.pipe, self.counters.ticket(sync)) if sync else (pipe_of(node), 0)
            if sync:
                self.rules.sync_misuse.see(node)
            elif isinstance(node, isa.DataBarrier):
                self._data_barrier = self._position
            while any(held) if pipe is None else len(held[pipe]) >= self._depths[pipe]:
                yield
                self._release()
            if pipe is None:
                for clock in self._clocks:
                    self._meetings.merge(scalar, clock)
                scalar[PIPES] = [self._position] * len(held)
                continue
            op = Op(node, pipe, trips, self._position, scalar, sync, ticket, self._data_barrier)
            if held[pipe] or not self._can_run(op):
                held[pipe].append(op._replace(dispatched=scalar.copy()))
            else:
                self._run(op)
                if any(held):
                    self._release()
            while held[Pipe.S]:
                yield
                self._release()

    def _can_run(self, op: Op) -> bool:
        return not (op.sync and op.ticket and self.counters.absent(op.instruction, op.sync, op.ticket))

    def _release(self) -> None:
        while ready := [held for held in self.held if held and self._can_run(held[0])]:
            self._run(ready[0].popleft())

    def _run(self, op: Op) -> None:
        node, pipe, trips, position, dispatched, sync, ticket, data_barrier = op
        clock, merge = self._clocks[pipe], self._meetings.merge
        merge(clock, dispatched)
        self._progress.walked += 1
        if not sync:
            if isinstance(node, isa.Barrier):
                clock[pipe] = position
            else:
                self.rules.run(node, trips, position, clock)
        elif sync.signals:
            number, after = self.counters.signal(sync), _completed(clock, op)
            if isinstance(node, isa.CrossCore):
                after[Pipe.S] = max(after[Pipe.S], data_barrier)
                self._meetings.arrive(node, self.rules.core, number, after)
            elif sync.rule is Wait.NEXT:
                self._flags[sync.counter].append(after)
            else:
                self._unlocks[sync.counter][pipe] = after
        elif isinstance(node, isa.CrossCore):
            merge(clock, self._meetings.outcome(node, self.rules.core, ticket))
        elif sync.rule is Wait.NEXT:
            merge(clock, self._flags[sync.counter].popleft())
        elif sync.waits:
            for holder, unlocked in self._unlocks[sync.counter].items():
                if holder != pipe:  # a mutex does not order a pipe with itself
                    merge(clock, unlocked)

    def _loop(self, loop: Loop, trips: tuple[int, ...]) -> Iterator[None]:
        """Once a period leaves the state as it found it, only later, every further one does: skip those.

        The last period is always walked, because an address is furthest out of bounds on the first or last.
        """
        turns, log = len(loop.bodies), self.rules.log
        periods, period = len(loop.trips) // turns, 0
        can_skip = periods >= MIN_PERIODS and self._may_repeat(loop, len(trips))
        before, steady = None, None
        while period < periods:
            mark, start = log.mark() if can_skip else 0, self._position
            for turn, body in enumerate(loop.bodies):
                yield from self._block(body, (*trips, loop.trips[period * turns + turn]))
            period += 1
            if self._progress.walked > MAX_WALKED:
                raise InputError(
                    f"the check is limited to {MAX_WALKED:,} instructions in loops that do not repeat; "
                    "use a smaller shape"
                )
            if not can_skip:
                continue
            if steady is not None:
                (fixed, rows), times = steady, max(periods - period - 1, 0)
                log.continue_series(rows, log.since(mark), times)
                self._shift(fixed, times * (self._position - start))
                period, can_skip = period + times, False
                continue
            after = None if any(self.held) else self._snapshot()
            highest = _highest_fixed(before, after, self._position - start) if before and after else None
            steady = None if highest is None else (highest, log.since(mark))
            before, can_skip = after, steady is not None or period < MAX_WARM_UP

    def _may_repeat(self, loop: Loop, depth: int) -> bool:
        if (id(loop), depth) not in self._repeats:
            instructions = [instruction for instruction, _ in recorded((loop,))]
            regions = [region for instruction in instructions for _, region, _ in isa.accesses(instruction)]
            regions += [i.region for i in instructions if isinstance(i, isa.Clean | isa.Preload) and i.region]
            meets = any(isinstance(instruction, isa.CrossCore) for instruction in instructions)
            self._repeats[id(loop), depth] = not meets and all(_is_regular(r, depth) for r in regions)
        return self._repeats[id(loop), depth]

    def _all_clocks(self) -> list[Clock]:
        flags = [clock for pending in self._flags.values() for clock in pending]
        return [*self._clocks, *flags, *(clock for by in self._unlocks.values() for clock in by.values())]

    def _snapshot(self) -> tuple[object, list[int]]:
        """All that decides what the next instructions find: the positions, and everything else."""
        self.rules.races.forget(self._clocks[Pipe.S])
        clocks = self._all_clocks()
        shape = [len(pending) for pending in self._flags.values()], [clock[REMOTE] for clock in clocks]
        cells = [*(clock[PIPES] for clock in clocks), *self.rules.races.positions(), [self._data_barrier]]
        return (shape, self.rules.state()), [position for cell in cells for position in cell]

    def _shift(self, fixed: int, distance: int) -> None:
        for cells, part in ((self._all_clocks(), PIPES), (self.rules.races.positions(), slice(None))):
            for cell in cells:
                cell[part] = [position + distance * (position > fixed) for position in cell[part]]
        self.rules.races.shifted()
        self._data_barrier += distance * (self._data_barrier > fixed)
        self._position += distance


def _completed(clock: Clock, op: Op) -> Clock:
    """The clock once all of the pipe's work so far is complete."""
    after = clock.copy()
    after[op.pipe] = op.position
    return after


def _highest_fixed(
    before: tuple[object, list[int]], after: tuple[object, list[int]], length: int
) -> int | None:
    """If a period only moved every position above some value on by its own length, that value."""
    if before[0] != after[0]:
        return None
    pairs = list(zip(before[1], after[1], strict=True))
    fixed = max((old for old, new in pairs if old == new), default=0)
    return fixed if all(old == new or (old > fixed and new == old + length) for old, new in pairs) else None


def _is_regular(region: Region, depth: int) -> bool:
    """Whether, over the loop at a depth, a region keeps its shape, and in local memory its place."""

    def moves(address: int | Affine) -> bool:
        return isinstance(address, Affine) and any(address.slopes[depth : depth + 1])

    if isinstance(region, PhasedSpan) and moves(region.phase):
        return False
    if isinstance(region, MovingSpan | PhasedSpan) and moves(region.start):
        return not region.buffer.is_local
    return True
