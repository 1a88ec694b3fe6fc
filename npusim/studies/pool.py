"""Work spread over local processes.

`concurrent.futures` will not do: it gives up on all work when one worker dies, cannot stop a running task,
and leaves its workers behind when the parent is killed.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from numbers import Integral
from pickle import PicklingError
from typing import Any, TypeVar

from npusim.errors import InputError, NpusimError
from npusim.progress import Progress

Item = TypeVar("Item")
Value = TypeVar("Value")

MAX_JOBS = 1024
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""A fork is quick and takes along an operator defined in a notebook, but is safe only on Linux."""
_QUEUED = 2  # items with each worker, so that it never waits for the parent


class Lost:
    """Stands for the value of an item whose worker died on it repeatedly."""

    message = "the worker died on this point again and again; it may have run out of memory"


def check_jobs(jobs: object) -> None:
    if not isinstance(jobs, Integral) or not 1 <= int(jobs) <= MAX_JOBS:
        raise InputError(f"jobs must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}")


def map_in_processes(
    work: Callable[[Item], Value], items: Sequence[Item], jobs: int, progress: Progress | None = None
) -> list[Value]:
    """The value of each item, in order. An `NpusimError` in a worker is raised here."""
    values: dict[int, Value] = {}
    with closing(run_in_processes(work, items, jobs)) as finished:
        for index, value in finished:
            if isinstance(value, Lost):
                raise NpusimError(value.message)
            values[index] = value
            if progress:
                progress(len(values), len(items))
    return [values[index] for index in range(len(items))]


def run_in_processes(
    work: Callable[[Item], Value], items: Sequence[Item], jobs: int
) -> Generator[tuple[int, Value | Lost], None, None]:
    """Yield the index and value of each item as it finishes. Closing the generator ends the workers."""
    check_jobs(jobs)
    if jobs == 1:
        yield from enumerate(map(work, items))
        return
    waiting, suspects = deque(range(len(items))), set[int]()
    workers: dict[Any, _Worker] = {}
    try:
        while waiting or any(worker.queue for worker in workers.values()):
            while waiting and len(workers) < min(jobs, len(items)):
                worker = _Worker(work)
                workers[worker.connection] = worker
            for depth in range(_QUEUED if len(waiting) > len(workers) else 1):
                for worker in workers.values():
                    if waiting and len(worker.queue) == depth:
                        worker.give(waiting[0], items[waiting.popleft()])
            for connection in wait(list(workers)):
                worker = workers[connection]
                try:
                    value = worker.connection.recv()
                except (EOFError, OSError):
                    workers.pop(connection).stop()
                    if not worker.started and worker.process.exitcode == 1:
                        raise NpusimError(
                            'a worker could not start; put the script under `if __name__ == "__main__":`'
                        ) from None
                    if worker.queue and worker.queue[0] in suspects:
                        yield worker.queue.popleft(), Lost()
                    elif worker.queue:
                        suspects.add(worker.queue[0])
                    waiting.extendleft(reversed(worker.queue))
                    continue
                if isinstance(value, NpusimError):
                    raise value
                if worker.started:
                    yield worker.queue.popleft(), value
                worker.started = True
    finally:
        for worker in workers.values():
            worker.stop()


class _Worker:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(work, theirs), daemon=True)
        try:
            self.process.start()
        except (PicklingError, AttributeError):
            raise InputError("on this system, jobs need the operator as a name or a .py file") from None
        except OSError as error:
            raise InputError(f"cannot start a worker: {error.strerror}; use fewer jobs") from None
        theirs.close()
        self.queue: deque[int] = deque()
        self.started = False

    def give(self, index: int, item: object) -> None:
        self.queue.append(index)
        with suppress(OSError):  # a dead worker is noticed when its answer is due
            self.connection.send(item)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _serve(work: Callable[[Any], Any], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    # A progress bar's lock may have been forked shut, and standard output is the parent's, perhaps for JSON.
    sys.stdout = sys.stderr = sys.__stderr__
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        connection.send(None)
        while True:
            item = connection.recv()
            try:
                value = work(item)
            except NpusimError as error:
                value = error
            connection.send(value)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
