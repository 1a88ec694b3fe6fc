"""Skipping the trips of a loop that are proved to repeat.

Trips run one by one, with a symbolic index, until the state of the recorder and of the kernel is what it was
some trips before. The trips in between are a period, which is then skipped as often as the index's guards
allow.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from npusim.frontends.python.loops.addresses import from_trip_zero
from npusim.frontends.python.loops.compression import Compressor
from npusim.frontends.python.loops.reach import Snapshot
from npusim.frontends.python.recording.index import MAX_PERIOD, Frame, Guards, Index
from npusim.frontends.python.recording.recorder import Recorder
from npusim.program.memory import Address
from npusim.program.program import Block, Loop, recorded

MAX_NESTING = 16
_PLAIN_PIECES = 8  # a loop that falls into more pieces has them compressed
_TRIES = 2 * MAX_PERIOD + 8  # after so many trips with no skip, the state is looked at ever more rarely


class _Trip(NamedTuple):
    """The state is that at its start, or None where that is unknown."""

    state: tuple[object, list[object]] | None
    indices: list[tuple[Index, Address]]
    body: Block
    guards: Guards


def folded_trips(
    recorder: Recorder,
    start: Any,
    step: int,
    count: int,
    snapshot: Callable[[], Snapshot | None] | None = None,
) -> Iterator[Any]:
    """The indices of the trips that need recording.

    Without `snapshot`, the caller vouches that it keeps no state.
    """
    if sum(not frame.cores for frame in recorder.frames) >= MAX_NESTING:
        raise recorder.error(f"loops are nested deeper than the limit of {MAX_NESTING}")
    loop = _Folding(recorder, count)
    frame = loop.frame
    recorder.frames.append(frame)
    try:
        while frame.trip < count:
            state, indices, changed = None, [], False
            if (loop.unskipped // _TRIES).bit_count() <= 1 and (
                seen := snapshot() if snapshot else Snapshot([], [])
            ):
                own, moving = recorder.state()
                state, indices = (
                    (own, seen.tokens),
                    [*seen.indices, *((each, each.address()) for each in moving)],
                )
                changed = loop.skip_ahead(state, indices)
                if frame.trip == count:
                    break
            recorder.run_trip(count - frame.trip, loop.unskipped)
            recorder.block, frame.guards = [], {}
            try:
                yield Index((frame.trip - frame.skipped) * step, ((frame, step),)) + start
            finally:  # also when the kernel breaks out of the loop
                loop.add(_Trip(None if changed else state, indices, tuple(recorder.block), frame.guards))
    finally:
        loop.close()
        frame.open = False
        recorder.block = loop.outer
        recorder.frames.pop()


class _Folding:
    def __init__(self, recorder: Recorder, count: int) -> None:
        self.frame, self.outer, self.unskipped = Frame(recorder.depth), recorder.block, 0
        self._recorder, self._count = recorder, count
        self._pending: list[_Trip] = []
        self._pieces = 0
        self._compressor: Compressor | None = None

    def add(self, trip: _Trip) -> None:
        self._pending.append(trip)
        _hand_outwards(trip.guards, 0)
        self.frame.trip += 1
        self.unskipped += 1
        if len(self._pending) > _TRIES:
            self._flush(1)

    def skip_ahead(self, state: object, indices: list[tuple[Index, Address]]) -> bool:
        """Returns whether it has made the state that it was given out of date."""
        frame, pending = self.frame, self._pending
        for period in range(frame.modulus, min(len(pending) - 1, MAX_PERIOD) + 1, frame.modulus):
            if pending[-period].state != state or pending[-1 - period].body != pending[-1].body:
                continue
            pairs = zip(indices, pending[-period].indices, strict=True)
            behind = [(new, old) for (new, now), (old, then) in pairs if now != then]
            if any(new is not old for new, old in behind):
                continue
            if behind:
                # No trip sets these any more, so they do not move on, as the trips so far have taken them to.
                for index, _ in behind:
                    index.detach(frame)
                pending[:] = [trip._replace(state=None) for trip in pending]
                return True
            guards = [guard for trip in pending[-period:] for guard in trip.guards.items()]
            limits = (margin // (-terms[-1][1] * period) for terms, margin in guards if terms[-1][1] < 0)
            if periods := min([(self._count - frame.trip) // period, *limits]):
                self._skip(period, periods * period)
            break
        return False

    def close(self) -> None:
        while self._pending:
            self._flush(1 if self._compressor else len(self._pending))
        if self._compressor:
            self._compressor.rewrite()

    def _skip(self, period: int, skipped: int) -> None:
        frame, pending = self.frame, self._pending
        for trip in pending[-period:]:
            _hand_outwards(trip.guards, skipped)
        bodies, alike = tuple(trip.body for trip in pending[-period:]), period
        while tuple(trip.body for trip in pending[-alike - period : -alike]) == bodies:
            alike += period
        self._flush(len(pending) - alike)
        dropped = [trip.body for trip in pending[:-period]]
        self._recorder.session.budget += sum(1 for body in dropped for _ in recorded(body))
        pending.clear()
        self._emit(Loop(range(frame.trip - alike, frame.trip + skipped), bodies))
        frame.trip += skipped
        frame.skipped += skipped
        self.unskipped = 0

    def _flush(self, trips: int) -> None:
        """Add the oldest trips, which repeat nothing, as a loop that runs each body once."""
        first = self.frame.trip - len(self._pending)
        self._emit(Loop(range(first, first + trips), tuple(trip.body for trip in self._pending[:trips])))
        del self._pending[:trips]

    def _emit(self, loop: Loop) -> None:
        if not any(loop.bodies):
            return
        self._pieces += 1
        if self._pieces <= _PLAIN_PIECES:
            self.outer.append(loop)
            return
        self._compressor = self._compressor or Compressor(self._recorder, self.outer, self.frame.depth)
        self.outer += from_trip_zero(loop, self.frame.depth)
        self._compressor.take()


def _hand_outwards(guards: Guards, skipped: int) -> None:
    """Give each guard to the next loop out, with the margin that is left on the worst skipped trip."""
    for terms, margin in guards.items():
        if len(terms) > 1:
            terms[-2][0].guard(terms[:-1], margin + min(0, terms[-1][1] * skipped))
