"""The logged calls on buffers, queues, flags and caches. Each public method is named in cpp/kernel/calls."""

from collections.abc import Sequence
from typing import Any

from npusim.frontends.ascendc.replay.cube import SPACES
from npusim.frontends.ascendc.replay.operands import Operands
from npusim.frontends.python.core import Core
from npusim.frontends.python.portable.queue import Position, Queue
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.instructions import Barrier
from npusim.program.memory import Buffer
from npusim.program.units import Pipe

_FETCHED = 64


class PipeCalls:
    def __init__(self, core: Core, tensors: Sequence[Buffer | None]) -> None:
        self.core, self.recorder = core, core._recorder
        self.memory = Operands(self.recorder, tensors)
        self._queues: dict[int, Queue] = {}
        self._flags: dict[tuple[Pipe, Pipe, int], int] = {}  # that are set, for each id from a TPipe
        self.recorder.stateful.append(self._flags.copy)

    def end(self) -> None:
        """Carries the scalar work after the last call."""

    def assume(self, what: str) -> None:
        self.recorder.warn(f"the vendor's instructions for {what} are not known, so its cost is assumed")

    def fetch_tiling(self, size_bytes: int) -> None:
        self.core.fetch_tiling(size_bytes)

    def mark(self) -> None:
        self.core.mark(str(self.recorder.line()))

    def buffers(self, position: Any, tag: int, count: int, address: int, size_bytes: int) -> None:
        local = self.memory.local
        if position:
            self.recorder._ub_top, name = address, self.memory.name_here(f"queue{tag}")
            queue = self._queues[tag] = self.core.queue(
                position, "uint8", size_bytes, buffers=count, name=name
            )
            local.update({tag + slot: tensor._buffer for slot, tensor in enumerate(queue._tensors)})
        elif tag not in local:
            local[tag] = self.recorder.allocate(self.memory.name_here("temporary"), size_bytes, address)

    def cube_array(self, tag: int, address: int, size_bytes: int) -> None:
        name = self.memory.name_here("array")
        self.core.local_tensor("uint8", size_bytes, name=name, address=address, memory=SPACES[tag])

    def reset(self, start: int = 0, stop: int = 2**32) -> None:
        """Of the queues at these addresses."""
        for tag in self._queues:
            if start <= self.memory.local[tag].address < stop:
                self.free_events(tag)

    def free_events(self, queue: int) -> None:
        if queue in self._queues:
            self._queues[queue]._close(self.recorder.line())

    def alloc_tensor(self, queue: int) -> None:
        self._queues[queue].alloc_tensor()

    def enque(self, queue: int, tensor: Tensor, position: Position) -> None:
        self._queues[queue].enque(tensor, position)

    def beyond_depth(self, depth: int) -> None:
        fix = "raise the depth in the queue's template arguments"
        self.recorder.note(
            "error", "queue_misuse", f"EnQue on a queue that is full at its depth of {depth}; {fix}"
        )

    def deque(self, queue: int) -> None:
        self._queues[queue].deque()

    def free_tensor(self, queue: int, tensor: Tensor) -> None:
        self._queues[queue].free_tensor(tensor)

    def set_flag(self, source: str, target: str, event: int) -> None:
        src, dst = self._pipe(source), self._pipe(target)
        if src is not dst:
            flag = self._flag(src, dst, event)
            self.core.set_flag(src, dst, flag)
            if event & _FETCHED:
                self._flags[src, dst, event] = flag

    def wait_flag(self, source: str, target: str, event: int) -> None:
        src, dst = self._pipe(source), self._pipe(target)
        if src is dst:
            self.pipe_barrier(source)
        else:
            self.core.wait_flag(src, dst, self._flag(src, dst, event))
            self._flags.pop((src, dst, event), None)

    def signal(self, source: str, target: str) -> None:
        self.core._signal(self._pipe(source), self._pipe(target))

    def pipe_barrier(self, pipe: str) -> None:
        if pipe != "PIPE_S":
            self.core.pipe_barrier(None if pipe == "PIPE_ALL" else self._pipe(pipe))

    def library_barrier(self) -> None:
        self.recorder.emit(Barrier(self.recorder.line(), Pipe.V, "library"))

    def sync_all(self) -> None:
        self.core.sync_all()

    def data_sync_barrier(self) -> None:
        self.core.data_sync_barrier()

    def clean(self, everything: int, line: Tensor | None = None) -> None:
        self.core.data_cache_clean_and_invalid(line and line[0])

    def preload(self, count: int, start: Tensor) -> None:
        self.core.data_cache_preload(start[:count])

    def _pipe(self, name: str) -> Pipe:
        if name == "PIPE_ALL":
            raise self.recorder.error("an event joins two single pipes, and PIPE_ALL is none")
        return self.core._pipe(Pipe[name.removeprefix("PIPE_")])

    def _flag(self, src: Pipe, dst: Pipe, event: int) -> int:
        """A TPipe hands out the ids that its queues are not using."""
        if event < 0 or not event & _FETCHED:
            return event
        free = (flag for flag in range(_FETCHED) if (src, dst, flag) not in self.recorder.flags_in_use)
        return self._flags.get((src, dst, event), next(free))
