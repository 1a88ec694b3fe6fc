"""Work spread over a Dask cluster. It travels by value, so the workers need none of the user's files."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from npusim.errors import InputError, NpusimError
from npusim.studies.pool import Item, Lost, Value
from npusim.studies.sweeps.evaluation import describe
from npusim.version import __version__

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60
_MOST_IN_A_BATCH = 8
_BATCHES_SUBMITTED = 2048


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise InputError("a scheduler needs an extra: pip install 'npusim[dask]'")


def run_on_cluster(
    work: Callable[[Item], Value], items: Sequence[Item], address: str
) -> Generator[tuple[int, Value | Lost], None, None]:
    """Yield the index and value of each item as it finishes. Dask repeats the work of a lost worker."""
    dask: Any = import_module("distributed")
    try:
        packed = import_module("cloudpickle").dumps(work)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"the operator cannot be sent to the workers: {describe(error)}") from None
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {describe(error)}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            yield from _distribute(dask, client, packed, items)
        except TimeoutError:
            raise InputError(
                f"the scheduler has no workers; start one with `dask worker {address}`"
            ) from None
        except (Exception, CancelledError) as error:  # Dask has no one error for a lost scheduler
            lost = isinstance(error, CancelledError | OSError) or client.status != "running"
            cause = "the scheduler is lost" if lost else describe(error)
            raise NpusimError(f"the cluster at {address} failed: {cause}; mend it and resume") from None


def _distribute(dask: Any, client: Any, work: bytes, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
    size = max(1, min(_MOST_IN_A_BATCH, len(items) // (8 * sum(client.nthreads().values()) or 1)))
    waiting = deque(range(start, min(start + size, len(items))) for start in range(0, len(items), size))
    running: dict[Any, range] = {}
    finished = dask.as_completed(loop=client.loop)
    while waiting or running:
        while waiting and len(running) < _BATCHES_SUBMITTED:
            batch = waiting.popleft()
            task = _Batch(work, [items[index] for index in batch])
            future = client.submit(_run, __version__, task, pure=False, priority=-batch.start)
            running[future] = batch
            finished.add(future)
        future = next(finished)
        batch = running.pop(future)
        try:
            yield from zip(batch, future.result(), strict=True)
        except dask.KilledWorker:
            if len(batch) == 1:
                yield batch[0], Lost()
            else:  # find the item that kills them
                waiting.extend(range(index, index + 1) for index in batch)


class _Batch:
    """One opaque argument, as Dask would search lists and tuples for tasks."""

    def __init__(self, work: bytes, items: list[Any]) -> None:
        self.work, self.items = work, items


def _run(version: str, batch: _Batch) -> list[Any]:
    if version != __version__:
        raise InputError(f"a worker has npusim {__version__}, but this is {version}; install the same on all")
    return list(map(pickle.loads(batch.work), batch.items))
