"""Flags, barriers, mutexes and the barrier between cores."""

from functools import cached_property

from npusim.frontends.python.portable.calls import Calls
from npusim.frontends.python.portable.event_ids import EventIds
from npusim.program.instructions import Arrive, Await, Barrier, Lock, SetFlag, Unlock, WaitFlag
from npusim.program.units import Pipe

_SYNC_ALL_ID = 14


class SyncCalls(Calls):
    def set_flag(self, src: Pipe, dst: Pipe, event_id: int = 0) -> None:
        """Set a flag for `dst` once all earlier work of `src` is complete."""
        flag = self._flag(src, dst, event_id)
        self._event_ids.on_set(flag)
        self._recorder.emit(SetFlag(self._recorder.line(), *flag))

    def wait_flag(self, src: Pipe, dst: Pipe, event_id: int = 0) -> None:
        """Hold `dst` until `src` has set the flag."""
        flag = self._flag(src, dst, event_id)
        self._event_ids.on_wait(flag)
        self._recorder.emit(WaitFlag(self._recorder.line(), *flag))

    def alloc_event_id(self, src: Pipe, dst: Pipe) -> int:
        """The lowest free id between two pipes, held until `release_event_id` (TPipe's AllocEventID)."""
        return self._event_ids.lowest_free(*self._flag(src, dst, 0)[:2], take=True)

    def fetch_event_id(self, src: Pipe, dst: Pipe) -> int:
        """The lowest free id, which stays free: a second fetch or a queue can get it too (FetchEventID)."""
        return self._event_ids.lowest_free(*self._flag(src, dst, 0)[:2], take=False)

    def release_event_id(self, src: Pipe, dst: Pipe, event_id: int) -> None:
        """Give back an id from `alloc_event_id`."""
        self._event_ids.release(self._flag(src, dst, event_id))

    @cached_property
    def _event_ids(self) -> EventIds:
        return EventIds(self._recorder)

    def pipe_barrier(self, pipe: Pipe | None = None) -> None:
        """Hold a pipe until its earlier work is complete; with no pipe, drain them all (PIPE_ALL)."""
        if pipe is None:
            self._recorder.drain(Barrier(self._recorder.line(), None))
        elif self._pipe(pipe) is Pipe.S:
            raise self._recorder.error("there is no barrier on PIPE_S; use data_sync_barrier")
        else:
            self._recorder.emit(Barrier(self._recorder.line(), pipe))

    def lock(self, pipe: Pipe, mutex_id: int, *, blocking: bool = True) -> None:
        """Hold a pipe until the mutex's earlier holders, in program order, have unlocked it."""
        self._recorder.emit(Lock(self._recorder.line(), self._pipe(pipe), self._mutex(mutex_id), blocking))

    def unlock(self, pipe: Pipe, mutex_id: int, *, blocking: bool = True) -> None:
        """Release a mutex once the pipe's earlier work is complete."""
        self._recorder.emit(Unlock(self._recorder.line(), self._pipe(pipe), self._mutex(mutex_id), blocking))

    def sync_all(self) -> None:
        """Drain this core's pipes and wait until every core of the launch has done the same."""
        self.pipe_barrier()
        self._recorder.emit(Arrive(self._recorder.line(), Pipe.S, _SYNC_ALL_ID))
        self._recorder.emit(Await(self._recorder.line(), Pipe.S, _SYNC_ALL_ID))

    def _pipe(self, pipe: object) -> Pipe:
        if not isinstance(pipe, Pipe):
            raise self._recorder.error(f"{pipe!r} is not a pipe; use Pipe.S, Pipe.V, Pipe.MTE2 or Pipe.MTE3")
        return pipe

    def _flag(self, src: Pipe, dst: Pipe, event_id: int) -> tuple[Pipe, Pipe, int]:
        event, limit = int(event_id), self._recorder.hardware.sync.event_ids
        if self._pipe(src) is self._pipe(dst):
            raise self._recorder.error("a flag joins two different pipes; within one, use pipe_barrier")
        if not 0 <= event < limit:
            raise self._recorder.error(f"event id {event} is outside this chip's 0 to {limit - 1}")
        return src, dst, event

    def _mutex(self, mutex_id: int) -> int:
        mutex, limit = int(mutex_id), self._recorder.hardware.sync.mutex_ids
        if not limit:
            raise self._recorder.error("this chip has no mutexes; use set_flag and wait_flag")
        if not 0 <= mutex < limit:
            raise self._recorder.error(f"mutex id {mutex} is outside this chip's 0 to {limit - 1}")
        return mutex
