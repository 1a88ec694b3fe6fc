"""Cores that take turns, in a fixed order, each until it ends or has to wait for another.

Only one core runs at a time. A kernel is a plain function, so a core needs a thread just to be paused while
an earlier one is paused too; a launch without cross-core waits runs wholly on the caller's thread.
"""

from collections.abc import Callable
from threading import Semaphore, Thread


class _Abandoned(BaseException):
    """Unwinds a paused core after another has failed."""


class Turns:
    def __init__(self, cores: int, run_core: Callable[[int], None]) -> None:
        self._cores, self._run_core = cores, run_core
        self._started = 0
        self._threads: dict[int, tuple[Thread, Semaphore]] = {}
        self._paused: dict[int, Callable[[], bool]] = {}
        self._handed_back = Semaphore(0)
        self._failure: BaseException | None = None
        self._abandoned = False

    def run(self) -> None:
        """Run every core to its end. A wait that never ends is let through: hazards reports it."""
        try:
            while self._started < self._cores and not self._threads:
                self._started += 1
                self._run_core(self._started - 1)
            while self._paused or self._started < self._cores:
                if not self._next_turn():
                    self._resume(min(self._paused))
        finally:
            self._abandoned = True
            for thread, go in self._threads.values():
                go.release()
                thread.join()

    def wait(self, core: int, can_go_on: Callable[[], bool]) -> None:
        """Give the other cores their turns until the condition holds, or until none of them can move."""
        if can_go_on():
            return
        if core not in self._threads:
            while self._next_turn() and (self._started < self._cores or not can_go_on()):
                pass
            return
        self._paused[core] = can_go_on
        self._handed_back.release()
        self._threads[core][1].acquire()
        if self._abandoned:
            raise _Abandoned

    def _next_turn(self) -> bool:
        if self._started < self._cores:
            core, self._started = self._started, self._started + 1
            self._threads[core] = Thread(target=self._in_thread, args=(core,), daemon=True), Semaphore(0)
            self._threads[core][0].start()
            self._take_back()
            return True
        for core, can_go_on in self._paused.items():
            if can_go_on():
                self._resume(core)
                return True
        return False

    def _resume(self, core: int) -> None:
        del self._paused[core]
        self._threads[core][1].release()
        self._take_back()

    def _take_back(self) -> None:
        self._handed_back.acquire()
        if self._failure:
            raise self._failure

    def _in_thread(self, core: int) -> None:
        try:
            self._run_core(core)
        except _Abandoned:
            pass
        except BaseException as error:
            self._failure = error
        finally:
            self._handed_back.release()
