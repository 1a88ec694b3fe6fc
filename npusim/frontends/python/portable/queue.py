"""TQue: UB buffers handed between pipes, with the flags that the real queue emits."""

from collections import deque
from dataclasses import dataclass
from typing import Literal, TypeAlias

from npusim.errors import KernelError, QueueError
from npusim.frontends.python.recording.recorder import Recorder
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.instructions import Arithmetic, Line
from npusim.program.units import Pipe

Position: TypeAlias = Literal["vecin", "vecout", "vecin_vecout", "veccalc"]

HANDOVERS: dict[str, tuple[Pipe, Pipe]] = {
    "vecin": (Pipe.MTE2, Pipe.V),
    "vecout": (Pipe.V, Pipe.MTE3),
    "vecin_vecout": (Pipe.MTE2, Pipe.MTE3),
    "veccalc": (Pipe.V, Pipe.V),
}
"""The producer and the consumer at each position. Freeing a buffer signals the other way."""


@dataclass(eq=False)
class _Event:
    """`flag` is None once nothing is left to wait for."""

    src: Pipe
    dst: Pipe
    flag: int | None


class Events:
    """The flags that a core's queues have set and not yet waited for, oldest first.

    When two pipes run out of flags, the oldest is waited for early, which frees it.
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._open: list[_Event] = []
        recorder.stateful.append(self._state)

    def set(self, src: Pipe, dst: Pipe, line: Line, may_free: bool = True) -> _Event:
        recorder = self._recorder
        if src is dst:
            recorder.emit(Arithmetic(line, 1, kind="queue"))
            return _Event(src, dst, None)
        in_use, ids = recorder.flags_in_use, recorder.hardware.sync.event_ids
        if may_free and len(in_use) >= ids and all((src, dst, flag) in in_use for flag in range(ids)):
            for oldest in [event for event in self._open if (event.src, event.dst) == (src, dst)][:1]:
                self.wait(oldest, line)
        self._open.append(_Event(src, dst, recorder.set_event(src, dst, "queue", line)))
        return self._open[-1]

    def wait(self, event: _Event, line: Line) -> None:
        if event.src is event.dst:
            self._recorder.emit(Arithmetic(line, 1, kind="queue"))
        elif event.flag is not None:
            self._recorder.wait_event(event.src, event.dst, event.flag, "queue", line)
            self._open.remove(event)
            event.flag = None

    def _state(self) -> object:
        return [(event.src, event.dst, event.flag) for event in self._open]


class Queue:
    """Buffers are handed out in turn. No call makes the scalar unit wait."""

    def __init__(self, recorder: Recorder, events: Events, position: Position, tensors: list[Tensor]) -> None:
        self._recorder, self._events = recorder, events
        self._producer, self._consumer = HANDOVERS[position]
        self._tensors = tensors
        self._next = 0
        self._held: list[Line | None] = [None] * len(tensors)  # the call that took each buffer
        self._freed: list[_Event | None] = [None] * len(tensors)  # what each buffer's next user awaits
        self._queued: deque[tuple[int, _Event]] = deque()
        recorder.stateful.append(self._state)
        recorder.at_exit.append(self._close)

    def alloc_tensor(self) -> Tensor:
        """The next free buffer. Its producer waits until the last consumer has finished with it."""
        if all(self._held):
            raise self._misuse(f"all {len(self._held)} buffers of the queue are in use; free one first")
        while self._held[self._next]:
            self._next = (self._next + 1) % len(self._held)
        slot, self._next = self._next, (self._next + 1) % len(self._held)
        self._held[slot] = line = self._recorder.line()
        self._await_free(slot, line)
        return self._tensors[slot]

    def enque(self, tensor: Tensor, position: Position | None = None) -> None:
        """Hand a buffer on. On a `vecin_vecout` queue, `position` names the half that this call is for."""
        if position is not None and position not in HANDOVERS:
            raise KernelError(f"unknown queue position {position!r}; choose from {', '.join(HANDOVERS)}")
        src, dst = HANDOVERS[position] if position else (self._producer, self._consumer)
        slot = self._slot(tensor)
        is_new = all(slot != queued for queued, _ in self._queued)  # or else a deque is missing
        self._queued.append((slot, self._events.set(src, dst, self._recorder.line(), is_new)))

    def deque(self) -> Tensor:
        """The oldest buffer that was handed on. Its consumer waits for its producer."""
        if not self._queued:
            raise self._misuse("deque from an empty queue; enque a buffer first")
        slot, event = self._queued.popleft()
        self._events.wait(event, self._recorder.line())
        return self._tensors[slot]

    def free_tensor(self, tensor: Tensor) -> None:
        """Give a buffer back once its consumer has finished with it."""
        slot = self._slot(tensor)
        self._held[slot] = None
        self._freed[slot] = self._events.set(self._consumer, self._producer, self._recorder.line())

    def _misuse(self, message: str) -> KernelError:
        return self._recorder.error(message, QueueError)

    def _slot(self, tensor: Tensor) -> int:
        slot = tensor._buffer.slot
        if slot is None or slot >= len(self._held) or self._tensors[slot]._buffer is not tensor._buffer:
            raise self._misuse(f"{tensor._buffer} is not a buffer of this queue")
        if not self._held[slot]:
            raise self._misuse(f"{tensor._buffer} is already free; call alloc_tensor first")
        return slot

    def _await_free(self, slot: int, line: Line) -> None:
        event, self._freed[slot] = self._freed[slot], None
        if event is not None:
            self._events.wait(event, line)

    def _state(self) -> object:
        freed = [event and (event.flag,) for event in self._freed]
        queued = [(slot, event.src, event.dst, event.flag) for slot, event in self._queued]
        return self._next, *self._held, *freed, *queued

    def _close(self, line: Line) -> None:
        for slot, taken in enumerate(self._held):
            self._await_free(slot, line)
            # One that is still enqueued with a flag is reported as that flag's leak.
            if taken and all(slot != queued or event.flag is None for queued, event in self._queued):
                message = (
                    f"{self._tensors[slot]._buffer} is taken here and still held at exit, and a queue "
                    "that leaks all its buffers hangs; call free_tensor on every path"
                )
                self._recorder.note("warning", "buffer_leak", message, taken)
