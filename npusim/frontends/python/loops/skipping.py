"""Recording a loop in time and memory that do not grow with its trip count.

Trips are recorded one by one until a trip repeats an earlier one: the same instructions from the same
state of the queues, the flags and the kernel's own variables. The trips between the two are a period,
which is then skipped as often as the index guards allow.
"""

import dis
import inspect
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

from npusim.frontends.python.loops.carried import Carried
from npusim.frontends.python.recording.index import Frame, Guard, Index
from npusim.frontends.python.recording.recorder import Recorder
from npusim.program.instructions import Instruction
from npusim.program.program import Block, Loop

MAX_PERIOD = 24
MAX_NESTING = 16


class _Trip(NamedTuple):
    state: object
    carried: Carried
    body: Block
    guards: list[Guard]


def record_loop(recorder: Recorder, start: int, step: int, count: int, kernel: FrameType) -> Iterator[Any]:
    """The indices of the trips that need recording. `kernel` is the frame that is calling `core.loop`."""
    if not recorder.machine and _feeds_a_for_statement(kernel.f_code, kernel.f_lasti):
        return _folded(recorder, start, step, count, kernel)
    return _unrolled(recorder, start, step, count)


@lru_cache(maxsize=1024)
def _feeds_a_for_statement(code: CodeType, call_offset: int) -> bool:
    """Whether the call is the `x` of a plain `for ... in x`.

    Through `zip`, `list` or a generator, the indices reach code whose state the recorder cannot see.
    """
    following = (each.opname for each in dis.get_instructions(code) if each.offset > call_offset)
    names = list(islice((name for name in following if name not in ("EXTENDED_ARG", "NOP")), 2))
    return names == ["GET_ITER", "FOR_ITER"] and not code.co_flags & inspect.CO_GENERATOR


def _unrolled(recorder: Recorder, start: int, step: int, count: int) -> Iterator[int]:
    for trip in range(count):
        recorder.spend()
        yield start + trip * step


def _folded(recorder: Recorder, start: int, step: int, count: int, kernel: FrameType) -> Iterator[Any]:
    if recorder.depth >= MAX_NESTING:
        raise recorder.error(f"loops are nested deeper than the limit of {MAX_NESTING}")
    frame = Frame(recorder.depth)
    outer = recorder.block
    pending: list[_Trip] = []
    recorder.depth += 1
    try:
        while frame.trip < count:
            recorder.spend()
            state, carried = recorder.state(), Carried(kernel.f_locals.values())
            recorder.block, frame.guards = [], []
            try:
                yield Index((frame.trip - frame.skipped) * int(step), ((frame, int(step)),)) + start
            finally:  # also when the kernel breaks out of the loop
                pending.append(_Trip(state, carried, tuple(recorder.block), frame.guards))
                _hand_outwards(frame.guards, 0)
                frame.trip += 1
            if frame.trip < count:
                _skip_ahead(frame, pending, count, outer)
    finally:
        _flush(pending, frame.trip, outer)
        frame.open = False
        recorder.block = outer
        recorder.depth -= 1


def _skip_ahead(frame: Frame, pending: list[_Trip], count: int, outer: list[Instruction | Loop]) -> None:
    last = pending[-1]
    for period in range(frame.modulus, min(len(pending), MAX_PERIOD + 1), frame.modulus):
        earlier = pending[-1 - period]
        if (
            earlier.state != last.state
            or earlier.body != last.body
            or not last.carried.repeats(earlier.carried)
        ):
            continue
        guards = [guard for trip in pending[-period:] for guard in trip.guards]
        periods = (count - frame.trip) // period
        for margin, terms in guards:
            if terms[-1][1] < 0:
                periods = min(periods, margin // (-terms[-1][1] * period))
        if not periods:
            return
        skipped = periods * period
        _hand_outwards(guards, skipped)
        last.carried.hold_back(earlier.carried, frame, skipped)
        bodies = tuple(trip.body for trip in pending[-period:])
        del pending[-period:]
        first = frame.trip - period
        while len(pending) >= period and tuple(trip.body for trip in pending[-period:]) == bodies:
            del pending[-period:]
            first -= period
        _flush(pending, first, outer)
        frame.trip += skipped
        frame.skipped += skipped
        if any(bodies):
            outer.append(Loop(range(first, frame.trip), bodies))
        return


def _hand_outwards(guards: list[Guard], skipped: int) -> None:
    """Give each guard to the next loop out, with the margin that is left on the worst skipped trip."""
    for margin, terms in guards:
        if len(terms) > 1:
            terms[-2][0].guards.append((margin + min(0, terms[-1][1] * skipped), terms[:-1]))


def _flush(pending: list[_Trip], stop: int, outer: list[Instruction | Loop]) -> None:
    """Add the trips that repeat nothing, as a loop that runs each body once."""
    if any(trip.body for trip in pending):
        outer.append(Loop(range(stop - len(pending), stop), tuple(trip.body for trip in pending)))
    pending.clear()
