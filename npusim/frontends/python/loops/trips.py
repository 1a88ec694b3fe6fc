"""`core.loop`: trips are skipped where that is proved right, and else all run and are compressed."""

from collections.abc import Iterator
from types import FrameType
from typing import Any

from npusim.frontends.python.loops.bytecode import loop_names
from npusim.frontends.python.loops.compression import Compressor
from npusim.frontends.python.loops.reach import Reach, Snapshot, Unprovable
from npusim.frontends.python.loops.skipping import folded_trips
from npusim.frontends.python.recording.index import untyped
from npusim.frontends.python.recording.recorder import Recorder

_FEW_TRIPS = 3


def record_loop(recorder: Recorder, start: Any, stop: Any, step: Any, kernel: FrameType) -> Iterator[Any]:
    """The indices of the trips that run. `kernel` is the frame that is calling `core.loop`."""
    start, stop, step = untyped(start), untyped(stop), range(0, 0, step).step
    count = len(range(0, stop - start, step))
    if recorder.machine or count <= _FEW_TRIPS:
        return _every_trip(recorder, start, step, count, "it runs on data")
    if (names := loop_names(kernel.f_code, kernel.f_lasti)) is None:
        return _every_trip(recorder, start, step, count, "it is not the iterable of a plain `for`")
    try:
        reach = Reach.of_loop(names, kernel)
        first = [reach.snapshot()]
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
