"""The few operations that the engine knows, and the channels that join its pipes."""

from collections import deque
from collections.abc import Iterator
from typing import Any, TypeAlias

from npusim.program.instructions import Instruction

SET, WAIT, COPY, WORK, DRAIN, GM, ARRIVE, MARK, MUTEX, QUEUE_FULL, PIPED, EARLY_SET, TICK, TURN = range(14)

Op: TypeAlias = tuple[int, int, int, Any, Any, Instruction]
"""Kind, pipe, dispatch time, two operands and the instruction: a plain tuple, as it is the hot path.

SET and WAIT hold a channel. COPY holds a transfer and an iterator of its addresses, WORK an iterator of its
durations (on the scalar unit, of its `Work`), GM an iterator of its spans, ARRIVE a meeting. A pipe is a
plain integer, for speed. PIPED is work with a duration and then a latency that the next may overlap, and
EARLY_SET a set that fires so long before its pipe's last work ends. A trace has them as WORK and SET.

TICK and TURN are no part of the kernel, and cost nothing. A TICK holds a list of readings for each pipe, and
the pipes to pass it on to. At a TURN the scalar unit lets the rest of the launch catch up with it.
"""


class Channel:
    """Times handed from one pipe to another, in order."""

    __slots__ = ("times", "waiter")

    def __init__(self) -> None:
        self.times: deque[Any] = deque()
        self.waiter: Iterator[None] | None = None


class Meeting:
    """A counter at which a group of cores meets. Each round of `senders` releases every core's channel."""

    def __init__(self, cores: range, latency_ps: int, senders: range) -> None:
        self.channels, self.senders = {core: Channel() for core in cores}, senders
        self._arrivals: dict[int, deque[int]] = {core: deque() for core in senders}
        self._latency_ps = latency_ps

    def clear(self) -> None:
        for times in *self._arrivals.values(), *(channel.times for channel in self.channels.values()):
            times.clear()

    def arrive(self, core: int, time_ps: int, ready: list[Iterator[None]]) -> None:
        self._arrivals[core].append(time_ps)
        if all(self._arrivals.values()):
            released = max(times.popleft() for times in self._arrivals.values()) + self._latency_ps
            for channel in self.channels.values():
                channel.times.append(released)
                if channel.waiter:
                    ready.append(channel.waiter)
                    channel.waiter = None
