"""The chain of operations that sets a launch's duration, found by walking back from its end."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from npusim.analysis.activity import NO_SOURCE, Activity, Lane, last_core
from npusim.program.instructions import Line
from npusim.timing.costs import ns


class Step(NamedTuple):
    """A stretch of the path. `core` and `pipe` are None for time that belongs to no pipe."""

    core: int | None
    pipe: int | None
    name: str
    start_ps: int
    end_ps: int
    memory_ps: int = 0  # how much of it was waiting for memory
    line: Line | None = None


class _Cursor:
    """The rows of a lane that the walk has not passed yet. Memory views index faster than arrays."""

    def __init__(self, lane: Lane) -> None:
        self.operation, _, self.start, self.end, self.handover, self.memory, self.source = (
            column.data for column in lane
        )
        self._done = lane.work_done.data
        self._left = len(lane.start)

    def latest(self, time: int) -> int | None:
        """Pass the last row that started before a time."""
        row = bisect_left(self.start, time, 0, self._left) - 1
        self._left = max(row, 0)
        return row if row >= 0 else None

    def holder(self, time: int) -> int | None:
        """Pass the row that held the pipe, or its flag, until exactly this time."""
        started = bisect_left(self.start, time, 0, self._left)
        row = bisect_left(self._done, time, 0, started)
        if row == started or self._done[row] != time:
            row = started - 1
            if row < 0 or (self.handover if self.source[row] == NO_SOURCE else self.end)[row] != time:
                return None
        self._left = row
        return row


def walk_back(activity: Activity) -> Iterator[Step]:
    """The critical path from the launch's end to its start. Each step ends where the one before starts."""
    timing = activity.timing
    if not timing.cores:
        return
    core = last_core(timing)
    reported = timing.duration_ps - ns(activity.hardware.launch.finish_ns)
    ended = timing.cores[core].end_ps
    steps = (
        Step(None, None, "launch", reported, timing.duration_ps),
        Step(None, None, "write_back", ended, reported),
    )
    yield from (step for step in steps if step.end_ps > step.start_ps)
    yield from _through_the_cores(activity, core, ended)


def _through_the_cores(activity: Activity, core: int, time: int) -> Iterator[Step]:
    cursors: dict[tuple[int, int], _Cursor] = {}
    run_ahead_ps, pipe = ns(activity.hardware.mte.run_ahead_ns), 0
    while True:
        if (core, pipe) not in cursors:
            cursors[core, pipe] = _Cursor(activity.cores[core][pipe])
        lane = cursors[core, pipe]
        row = lane.holder(time) if pipe else lane.latest(time)
        if pipe and row is None:  # the pipe was free, so the operation had only just been dispatched
            pipe = 0
            continue
        if not pipe:
            free = activity.timing.cores[core].start_ps if row is None else lane.end[row]
            if time > free:
                yield Step(core, 0, "dispatch", free, time)
                time = free
        if row is None:
            break
        name, instruction, _ = activity.operations[lane.operation[row]]
        if lane.source[row] == NO_SOURCE:
            start, memory = lane.start[row], lane.memory[row]
            if (
                time < lane.end[row]
            ):  # a copy holds its pipe only for the queueing that it cannot run ahead of
                memory = min(max(memory - run_ahead_ps, 0), time - start)
            yield Step(core, pipe, name, start, time, memory, instruction.line)
        else:
            start = lane.handover[row]
            if time > start:
                yield Step(core, pipe, "signal", start, time, 0, instruction.line)
            core, pipe = divmod(lane.source[row], len(activity.pipes))
        time = start
    if time:
        yield Step(None, None, "launch", 0, time)
