"""One core: an in-order scalar unit that dispatches into a bounded queue for each other pipe.

Each pipe is a generator with a clock of its own. It runs ahead until it needs a time that another pipe has
not worked out yet, or until it uses shared memory, which is the only SimPy event. This file is bent for
speed; tests/timing/oracle.py says the same with a SimPy process for each pipe.
"""

from collections.abc import Container, Generator, Iterator
from typing import Any, NamedTuple, TypeAlias

import simpy

from npusim.program.instructions import Instruction
from npusim.program.units import VECTOR_CORE, CoreKind
from npusim.timing.costs import Costs
from npusim.timing.memory import SharedMemory, Traffic, counts_of
from npusim.timing.ops import (
    ARRIVE,
    COPY,
    DRAIN,
    EARLY_SET,
    GM,
    PIPED,
    QUEUE_FULL,
    SET,
    TICK,
    TURN,
    WAIT,
    WORK,
    Channel,
    Op,
)
from npusim.timing.scalar_path import ScalarPath

Reading: TypeAlias = tuple[float, ...]
"""A pipe's clock, its busy time and the counts of its traffic, as it passes a tick."""


class Row(NamedTuple):
    """One operation as it ran. A wait lasts from when its pipe reached it until it was let through.
    A set starts when it lets its pipe go on.

    `link` is the channel of a set or wait, the meeting of a cross-core arrival or wait, the span of a
    scalar GM access, the full pipe of a stalled dispatch, or a `CopyDetail`.
    """

    core: int
    pipe: int
    kind: int
    instruction: Instruction
    dispatched_ps: int
    start_ps: int
    end_ps: int
    link: Any


class CopyDetail(NamedTuple):
    address: int
    bytes: int
    released_ps: int  # when the pipe could start its next operation
    queued_ps: int  # time lost to other traffic in L2 and HBM


class Scheduler:
    """Runs the pipes that can go on, and has SimPy resume those that wait for their turn at memory."""

    def __init__(self) -> None:
        self.env = simpy.Environment()
        self.ready: list[Iterator[None]] = []

    def run_ready(self) -> None:
        ready = self.ready
        while ready:
            next(ready.pop(), None)


class _Turn(simpy.Event):
    """A pipe's turn at shared memory. One event object serves all of its turns."""

    def __init__(self, scheduler: Scheduler, rank: int, memory: SharedMemory) -> None:
        super().__init__(scheduler.env)
        self.succeed()  # SimPy processes only an event that has an outcome
        scheduler.env.step()
        self._rank: Any = rank  # orders the turns that fall on one picosecond
        self._ready = scheduler.ready
        self._resume: list[Any] = [self._run]
        self._memory = memory
        self.pipe: Iterator[None] = iter(())
        self.traffic = Traffic()

    def at(self, time_ps: int) -> None:
        self.callbacks = self._resume
        env = self.env
        env.schedule(self, self._rank, time_ps - env.now)

    def close(self) -> None:
        if isinstance(self.pipe, Generator):
            self.pipe.close()
        self._resume.clear()

    def _run(self, _: simpy.Event) -> None:
        self._memory.traffic = self.traffic
        next(self.pipe, None)
        ready = self._ready
        while ready:
            next(ready.pop(), None)


class CoreModel:
    def __init__(
        self,
        index: int,
        kind: CoreKind,
        scheduler: Scheduler,
        costs: Costs,
        memory: SharedMemory,
        exact: bool,
        rows: list[Row] | None,
    ) -> None:
        self.index = index
        width = max(costs.pipes) + 1
        self.busy_ps = [0] * width
        self.end_ps: int | None = None
        self.skipped_ps = 0  # how far its clocks are behind the true time
        self.skipped_busy_ps = [0] * width
        self.skipped_traffic = Traffic()
        self._stopped_ps = [0] * width  # the clock of each pipe when it last had to wait
        self.marks: dict[str, int] = {}
        self.blocked: list[Op | None] = [None] * width  # what each pipe last had to wait for
        self._scheduler, self._costs, self._memory, self._rows = scheduler, costs, memory, rows
        self._set_hold_ps = costs.set_hold_ps if kind == VECTOR_CORE else 0
        self.unit = costs.scalar_unit()
        self.path = ScalarPath(costs, memory, exact, self.unit, index)
        self._queues = [Channel() for _ in range(width)]
        self._slots = [Channel() for _ in range(width)]  # when each place in a queue became free
        self._turns = {
            int(row.pipe): _Turn(scheduler, index * width + row.pipe, memory) for row in kind.pipes
        }
        for row in kind.pipes[1:]:
            self._slots[row.pipe].times.extend([0] * row.spec(costs.hardware).queue_depth)

    def start(self, ops: Iterator[Op], time_ps: int) -> None:
        for pipe, turn in self._turns.items():
            turn.pipe = self._pipe(pipe) if pipe else self._scalar(ops, time_ps)
            self._scheduler.ready.append(turn.pipe)

    @property
    def traffic(self) -> Traffic:
        return Traffic.total([self.skipped_traffic, *(turn.traffic for turn in self._turns.values())])

    def rests_since(self, time_ps: int, but: Container[int] = ()) -> bool:
        """Whether its pipes, but for some, have had nothing to do since a time."""
        if self.end_ps is not None:
            return self.end_ps <= time_ps
        turns = ((pipe, turn) for pipe, turn in self._turns.items() if pipe not in but)
        return all(turn.processed and self._stopped_ps[pipe] <= time_ps for pipe, turn in turns)

    def close(self) -> None:
        """Break the reference cycles, which would leave the whole launch to the garbage collector."""
        for turn in self._turns.values():
            turn.close()

    def _scalar(self, ops: Iterator[Op], now: int) -> Iterator[None]:
        ready, rows, turn, flag_ps = self._scheduler.ready, self._rows, self._turns[0], self._costs.flag_ps
        queues, all_slots, me = self._queues, self._slots, turn.pipe
        started, stalled, in_stretch, stopped_ps = now, 0, False, self._stopped_ps
        work, end_stretch, path = self.unit.run, self.unit.end_stretch, self.path
        for op in ops:
            pipe = op[1]
            if pipe:
                if in_stretch and op[0] > WAIT:
                    end_stretch()
                    in_stretch = False
                slots = all_slots[pipe]
                if not slots.times:
                    slots.waiter = me
                    self.blocked[0], stopped_ps[0] = op, now
                    yield
                free = slots.times.popleft()
                if free > now:
                    if rows is not None:
                        rows.append(Row(self.index, 0, QUEUE_FULL, op[5], now, now, free, pipe))
                    stalled += free - now
                    now = free
                now += op[2]
                queue = queues[pipe]
                queue.times.append((op, now))
                if queue.waiter:
                    ready.append(queue.waiter)
                    queue.waiter = None
                continue
            kind, _, dispatch_ps, operand, link, instruction = op
            start = now = now + dispatch_ps
            if kind == WAIT:
                if not operand.times:
                    operand.waiter = me
                    self.blocked[0], stopped_ps[0] = op, now
                    yield
                fired = operand.times.popleft()
                if fired > now:
                    stalled += fired - now
                    now = fired
            elif kind == SET:
                operand.times.append(now + flag_ps)
                if operand.waiter:
                    ready.append(operand.waiter)
                    operand.waiter = None
            elif kind == WORK:
                now += work(next(operand))
                in_stretch = True
            elif kind == GM:
                in_stretch = True
                operand = next(operand)
                for time_ps in path.run(instruction, operand, now):
                    turn.at(time_ps)
                    yield
                now = path.end_ps
            elif kind == ARRIVE:
                operand.arrive(self.index, now, ready)
            elif kind == TICK:
                operand[0].append((now, now - started - stalled, *counts_of(turn.traffic)))
                for pipe in link:
                    queue = queues[pipe]
                    queue.times.append((op, 0))
                    if queue.waiter:
                        ready.append(queue.waiter)
                        queue.waiter = None
                continue
            elif kind == TURN:
                turn.at(now)
                yield
                continue
            else:
                self.marks[operand] = now + self.skipped_ps
                end_stretch()
            if rows is not None:
                rows.append(Row(self.index, 0, kind, instruction, start, start, now, link or operand))
        self.end_ps = max(now, self.path.idle_ps)
        self.busy_ps[0] = self.end_ps - started - stalled

    def _pipe(self, pipe: int) -> Iterator[None]:
        ready, rows, turn, flag_ps = self._scheduler.ready, self._rows, self._turns[pipe], self._costs.flag_ps
        queue, slots, me, busy_ps = self._queues[pipe], self._slots[pipe], turn.pipe, self.busy_ps
        waiting, take, free_slot = queue.times, queue.times.popleft, slots.times.append
        copy, take_turn, core, stopped_ps = self._memory.copy, turn.at, self.index, self._stopped_ps
        set_hold_ps, blocked, busy = self._set_hold_ps, self.blocked, 0
        now = done = 0  # when the pipe can start an operation, and when all that it started is complete
        began = 0  # the start of its last copy or piped work
        while True:
            if not waiting:
                queue.waiter = me
                blocked[pipe], stopped_ps[pipe], busy_ps[pipe] = None, done if done > now else now, busy
                if slots.waiter and slots.times:
                    ready.append(slots.waiter)
                    slots.waiter = None
                yield
            op, dispatched = take()
            kind, _, _, operand, link, instruction = op
            if dispatched > now:
                now = dispatched
            start = now
            if kind <= WAIT:
                if kind:
                    if not operand.times:
                        operand.waiter = me
                        blocked[pipe], stopped_ps[pipe] = op, now
                        if slots.waiter and slots.times:
                            ready.append(slots.waiter)
                            slots.waiter = None
                        yield
                    fired = operand.times.popleft()
                    if fired > now:
                        now = fired
                    free_slot(now)
                    end = now
                else:
                    free_slot(now)
                    if done > now:
                        end = done
                        start = now = end if end < now + set_hold_ps else now + set_hold_ps
                    else:
                        end = now
                    operand.times.append(end + flag_ps)
                    if operand.waiter:
                        ready.append(operand.waiter)
                        operand.waiter = None
            elif kind == DRAIN:
                if done > now:
                    now = done
                end = now
                free_slot(now)
            elif kind == WORK:
                free_slot(now)
                took = next(operand)
                end = done = now = now + took
                busy += took
            elif kind == PIPED:
                free_slot(now)
                now += operand
                end = now + link
                if end > done:
                    busy += end - (start if start > done else done)
                    done = end
                kind, link, began = WORK, None, start
            elif kind == COPY:
                free_slot(now)
                if slots.waiter:
                    ready.append(slots.waiter)
                    slots.waiter = None
                take_turn(now)
                yield
                address, began = next(link), start
                now, end, queued = copy(start, operand, address, core)
                if end > done:
                    busy += end - (start if start > done else done)
                    done = end
                if rows is not None:
                    link = CopyDetail(address, operand.bytes, now, queued)
            elif kind == EARLY_SET:
                end = max(done - link, began)
                operand.times.append(end + flag_ps)
                if operand.waiter:
                    ready.append(operand.waiter)
                    operand.waiter = None
                free_slot(now)
                kind, link, start = SET, None, end
            elif kind == TICK:
                operand[pipe].append((now, busy, *counts_of(turn.traffic)))
                continue
            else:
                free_slot(now)
                end = max(now, done)
                operand.arrive(self.index, end, ready)
            if rows is not None:
                rows.append(Row(self.index, pipe, kind, instruction, dispatched, start, end, link or operand))
