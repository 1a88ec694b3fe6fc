"""`core.loop`: trips are skipped where that is proved right, and else all run and are compressed."""

from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from npusim.frontends.python.loops.bytecode import KNOWS_BYTECODE, Names, plain_loop
from npusim.frontends.python.loops.compression import Compressor
from npusim.frontends.python.loops.reach import Reach, Snapshot, Unprovable
from npusim.frontends.python.loops.skipping import folded_trips
from npusim.frontends.python.recording.index import steps_within, untyped
from npusim.frontends.python.recording.recorder import Recorder

_FEW_TRIPS = 3
_NOT_PLAIN = "it is not the iterable of a plain `for`"


class Trips:
    """What `core.loop` returns. Like a range, it has a length and can be used again."""

    def __init__(self, start: Any, step: int, count: int, run: Callable[[], Iterator[Any]]) -> None:
        self._start, self._step, self._count, self._run = start, step, count, run
        self._stepped: Iterator[Any] | None = None

    def __iter__(self) -> Iterator[Any]:
        return self._stepped or self._run()

    def __next__(self) -> Any:
        self._stepped = iter(self)
        return next(self._stepped)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, key: Any) -> Any:
        return range(self._start, self._start + self._count * self._step, self._step)[key]


def record_loop(recorder: Recorder, start: Any, stop: Any, step: Any, kernel: FrameType) -> Trips:
    """`kernel` is the frame that is calling `core.loop`."""
    start, stop, step = untyped(start), untyped(stop), range(0, 0, step).step
    count = steps_within(stop - start if step > 0 else start - stop, abs(step))
    if not KNOWS_BYTECODE or (loop := plain_loop(kernel.f_code, kernel.f_lasti)) is None:
        reason = _NOT_PLAIN if KNOWS_BYTECODE else "npusim can read only the bytecode of CPython 3.11 to 3.14"
        return Trips(start, step, count, lambda: _every_trip(recorder, start, step, count, reason))

    def run() -> Iterator[Any]:
        if kernel.f_lasti not in loop.entry:  # the call was another, as in `zip(*map(core.loop, shape))`
            return _every_trip(recorder, start, step, count, _NOT_PLAIN)
        return _proved_trips(recorder, start, step, count, loop.names, kernel)

    return Trips(start, step, count, run)


def _proved_trips(
    recorder: Recorder, start: Any, step: int, count: int, names: Names, kernel: FrameType
) -> Iterator[Any]:
    if recorder.machine or count <= _FEW_TRIPS:
        return _every_trip(recorder, start, step, count, "it runs on data")
    try:
        reach = Reach.of_loop(names, kernel)
        first = [reach.first_snapshot()]
    except Unprovable as obstacle:
        return _every_trip(recorder, start, step, count, str(obstacle))

    def snapshot() -> Snapshot | None:
        try:
            return first.pop() if first else reach.snapshot()
        except Unprovable:  # the body has made something, such as an iterator, and kept it
            return None

    return folded_trips(recorder, start, step, count, snapshot)


def _every_trip(recorder: Recorder, start: Any, step: int, count: int, reason: str) -> Iterator[Any]:
    compressor = None
    for trip in range(count + 1):
        if compressor and compressor.block is recorder.block and compressor.is_current():
            compressor.take()
            if trip == count:
                compressor.rewrite()
        elif count > _FEW_TRIPS:
            compressor = Compressor(recorder, recorder.block, recorder.depth)
        if trip < count:
            recorder.run_trip(count - trip, trip, reason)
            yield start + trip * step
