"""The unit flag: a bit for each 512 B of L0C, by which an mmad and a fixpipe wait for each other.

The bits are followed in program order. Each wait that they imply is recorded as a flag whose issuer is
`unit`, set right after the producer and awaited right before the consumer. Unlike an event, it lets the
consumer trail the producer, 512 B behind.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.state import CubeState, Signal
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.recorder import Recorder
from npusim.program.instructions import Line, SetFlag, WaitFlag
from npusim.program.memory import Span
from npusim.program.units import Pipe

UNIT_BYTES = 512
_FIRST_ID = 8  # above the ids of events
_KEEPS, _FLIPS = 2, 3
_MAX_UNITS = 2048


def _units(region: Walk) -> int:
    """A bit for each unit that some bursts touch."""
    start, length, bits = int(region.tensor._start), region.path.length, 0
    if region.empty or not 0 <= start <= start + region.path.stop <= _MAX_UNITS * UNIT_BYTES:
        return 0
    for first in Span(region.tensor._buffer, start, length, region.path.dims).burst_starts().tolist():
        bits |= (1 << -(-(first + length) // UNIT_BYTES)) - (1 << first // UNIT_BYTES)
    return bits


@contextmanager
def unit_flag(call: Invocation, region: Walk, padded: Walk | None = None) -> Iterator[None]:
    """Surrounds an mmad or a fixpipe on a region of L0C. An mmad's is also `padded` to fractals."""
    mode, state, pipe = call.number("unit_flag", 3), call.state.cube, Pipe[call.row.pipe]
    if mode == 1:
        raise call.error("unit_flag is 0 (off), 2 (keeps the bits) or 3 (flips them); 1 is reserved")
    units, line = _units(region) if mode or state.units_flagged else 0, call.recorder.line()
    if padded is not None and units:
        whole = _units(padded)
        state.units_flagged = state.units_flagged & ~whole | units * bool(mode)
        state.units_spare = state.units_spare & ~whole | (whole & ~units) * (mode == _FLIPS)
    elif not mode and units & state.units_flagged & ~state.units_set:
        message = f"{call.name} lacks the unit flag that its mmad has; use it on both sides or on neither"
        call.recorder.note("error", "pipe_race", message, line)
    if not (mode and units):
        yield
        return
    other = Pipe.FIX if pipe is Pipe.M else Pipe.M
    if pipe is Pipe.M and units & state.units_set:
        call.fault(
            "deadlock",
            f"it waits for unit flags that the mmad at {state.units_line} set and no fixpipe has cleared; "
            "read all of that result with unit_flag 3 first",
        )
    elif pipe is Pipe.FIX and units & ~(state.units_set | state.units_spare):
        call.fault(
            "deadlock",
            "it waits for unit flags that no earlier mmad sets; give the last mmad of each tile unit_flag 3",
        )
    _await(
        call.recorder,
        state,
        line,
        [each for each in state.signals if each.src is other and each.units & units],
    )
    yield
    if mode == _FLIPS:
        state.units_set = state.units_set | units if pipe is Pipe.M else state.units_set & ~units
        state.units_flagged &= ~(units * (pipe is Pipe.FIX))
        state.units_line = line if pipe is Pipe.M else state.units_line
        taken = {each.id for each in state.signals if each.src is pipe}
        signal = Signal(
            pipe, other, next(number for number in count(_FIRST_ID) if number not in taken), units
        )
        state.signals.append(signal)
        call.recorder.emit(SetFlag(line, pipe, other, signal.id, "unit"))


def _await(recorder: Recorder, state: CubeState, line: Line, signals: list[Signal]) -> None:
    for signal in signals:
        state.signals.remove(signal)
        recorder.emit(WaitFlag(line, signal.src, signal.dst, signal.id, "unit"))


def settle_at_exit(recorder: Recorder, state: CubeState, line: Line) -> None:
    _await(recorder, state, line, list(state.signals))
    if state.units_set:
        message = (
            f"the unit flags of {state.units_set.bit_count() * UNIT_BYTES:,} B of L0C are still set at exit, "
            "and block the next kernel's mmad; read all of each result with unit_flag 3"
        )
        recorder.note("error", "state_left_set", message, state.units_line)
