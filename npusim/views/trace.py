"""A launch as a Chrome trace, laid out like the one that `msprof op simulator` writes for MindStudio Insight.

Viewers cannot draw slices that overlap on one lane, but copies overlap their latency. So each slice starts
where the one before it ends, and the slices of a pipe add up to its busy time, give or take 4 ns a flag.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from npusim.analysis.activity import pipe_labels, stall_cause, work_name
from npusim.analysis.links import Signals
from npusim.analysis.simulation import Simulation
from npusim.analysis.stretching import Stretching
from npusim.analysis.tiles import ub_buffer
from npusim.analysis.timed import WHOLE, Times, checked_window
from npusim.errors import InputError
from npusim.files.atomic import as_path, replacing, require_writable
from npusim.program.instructions import Flag
from npusim.program.program import Program, count_instructions
from npusim.program.units import Pipe
from npusim.timing.core import Row
from npusim.timing.engine import Trace
from npusim.timing.memory import Service
from npusim.timing.ops import ARRIVE, COPY, GM, QUEUE_FULL, SET, WAIT, WORK
from npusim.timing.outcome import CoreTiming, Timing
from npusim.version import __version__

FORMAT_VERSION = 1
MAX_INSTRUCTIONS = 500_000
"""About 200 MB of JSON, which a browser still opens."""

_COLOURS = {
    **{"SCALAR": "startup", "VECTOR": "cq_build_failed", "MTE2": "thread_state_iowait"},
    **{"MTE3": "rail_response", "MTE1": "thread_state_runnable", "CUBE": "good", "FIXP": "yellow"},
}
LANES = tuple(_COLOURS)  # in the order of `Pipe`
_SORT_INDEX = (1, 7, 6, 8, 3, 4, 5)
_FLAG_NS = 2
_PAIRED_ARCHS = (2201, 3510)  # two vector cores to an AI core

Event: TypeAlias = dict[str, Any]


class _Gap(NamedTuple):
    """A time for which the lanes show one slice in place of their operations."""

    start_ps: int
    end_ps: int
    is_skip: bool

    def hides(self, row: Row) -> bool:
        """Whatever reaches into a skip is stretched."""
        if self.is_skip:
            return self.start_ps <= row.end_ps and row.start_ps < self.end_ps
        return self.start_ps <= row.start_ps and row.end_ps <= self.end_ps

    def around(self, row: Row) -> tuple[int, int]:
        """The times of a hidden row's slice. In a skip, the time between rows is stretched too."""
        if self.is_skip:
            return min(row.start_ps, self.start_ps), max(row.end_ps, self.end_ps)
        return row.start_ps, row.end_ps


def write_trace(
    result: Simulation,
    path: str | PathLike[str],
    *,
    cores: Iterable[int] | None = None,
    window_us: Times | None = None,
) -> list[int]:
    """Write the trace of some cores, by default of as many as a viewer can open, and return those cores."""
    require_writable(as_path(path))
    program, hardware = result.timed.program, result.timed.hardware
    window = checked_window(window_us, result.duration_us) if window_us is not None else WHOLE
    in_full = result.timed.affordable(WHOLE) if window_us is None else window
    chosen = _choose_cores(program, cores, result.timed.stepped(in_full) / max(program.instructions, 1))
    rows = _RowsOfCores(chosen)
    timing = result.timed.run(Trace(rows, _NoServices()), in_full)
    if timing.skips:
        last_ps = max(core.traced_end_ps for core in timing.cores)
        stretch = Stretching(timing, last_ps, 0, None)
        times = stretch(np.array([row[4:7] for row in rows])).tolist()
        rows[:] = [Row._make((*row[:4], *each, row.link)) for row, each in zip(rows, times, strict=True)]
        timing = stretch.timing
    gaps = _gaps(timing, window)
    about = {
        name: getattr(result, name)
        for name in ("operator", "kernel", "platform", "shape", "dtype", "l2", "launch")
    }
    about |= {"duration_us": result.duration_us, "confidence": result.confidence}
    about |= {"cores_launched": len(program.cores), "cores_written": len(chosen)}
    about |= {"simulated_by": f"npusim {__version__}", "format_version": FORMAT_VERSION}

    lanes, ids = _lay_out(rows, gaps), count(1)
    with replacing(as_path(path)) as scratch, scratch.open("wb") as file:
        # Insight takes this for an operator's trace only if profilingType comes before the first bracket.
        file.write(b'{"displayTimeUnit":"ns","profilingType":"op","schemaVersion":2,"traceEvents":[')
        separator = b"\n"
        for core in chosen:
            own = {row.pipe: lanes[core, row.pipe] for row in program.cores[core].kind.pipes}
            process = _process(program, hardware.arch, core)
            for event in _core_events(own, *process, timing.cores[core], ids, pipe_labels(program)):
                file.write(separator + msgspec.json.encode(event))
                separator = b",\n"
        file.write(b'\n],"otherData":' + msgspec.json.encode(about) + b"}\n")
    return chosen


def _process(program: Program, arch: int, core: int) -> tuple[str, int]:
    """A core's name and its place in the viewer."""
    vectors = len(program.cores) - (cubes := program.cube_cores)
    if core >= vectors:
        return f"core{core - vectors}.cubecore0", 3 * (core - vectors) + 1
    number, sub = divmod(core, vectors // cubes if cubes else 2 if arch in _PAIRED_ARCHS else 1)
    return f"core{number}.veccore{sub}", 3 * number + 2 + sub


def _gaps(timing: Timing, window: Times) -> list[_Gap]:
    if window == WHOLE:
        return [_Gap(skip.measured_ps, skip.end_ps, True) for skip in timing.skips]
    outside = ((0, int(window[0])), (int(window[1]), max(core.end_ps for core in timing.cores)))
    return [_Gap(start, end, False) for start, end in outside if end > start]


def _choose_cores(program: Program, wanted: Iterable[int] | None, stepped_share: float) -> list[int]:
    sizes = [int(count_instructions(core.body) * stepped_share) for core in program.cores]
    if wanted is None:
        chosen = list(range(len(sizes)))
        while len(chosen) > 1 and sum(sizes[: len(chosen)]) > MAX_INSTRUCTIONS:
            chosen.pop()
    else:
        chosen = list(wanted) if isinstance(wanted, Iterable) else [wanted]
        if wrong := [core for core in chosen if not (isinstance(core, Integral) and 0 <= core < len(sizes))]:
            raise InputError(f"the launch has no core {wrong[0]!r}; it runs on {len(sizes)}, counted from 0")
        chosen = sorted(set(map(int, chosen)))
    if (total := sum(sizes[core] for core in chosen)) > MAX_INSTRUCTIONS:
        raise InputError(
            f"a trace of {len(chosen)} of the cores holds {total:,} instructions, over the limit of "
            f"{MAX_INSTRUCTIONS:,}; use larger tiles, a smaller tensor or a shorter window"
        )
    return chosen


class _RowsOfCores(list[Row]):
    """Keeps the rows of some cores, and the arrivals of the others, which those may wait for."""

    def __init__(self, cores: Iterable[int]) -> None:
        self.cores = frozenset(cores)

    def append(self, row: Row) -> None:
        if row.core in self.cores or row.kind == ARRIVE:
            super().append(row)


class _NoServices(list[Service]):
    def append(self, service: Service) -> None:
        return


def _ns(time_ps: int) -> int:
    """Insight stores whole nanoseconds."""
    return (time_ps + 500) // 1000


class _Arrow(NamedTuple):
    id: int
    source: int  # pipes
    target: int
    set_start: int


class _Slice(NamedTuple):
    """A row in its place on its lane, in nanoseconds."""

    row: Row
    start: int
    end: int
    arrows: list[_Arrow]


def _lay_out(rows: _RowsOfCores, gaps: Sequence[_Gap]) -> dict[tuple[int, int], list[_Slice]]:
    """The slices of each core and pipe.

    Perfetto reorders the events that share a time, and then pairs them wrongly. So work lasts at least
    1 ns, a flag long enough to hold its arrow's end strictly inside, and a wait ends after its set.
    """
    lanes: defaultdict[tuple[int, int], list[_Slice]] = defaultdict(list)
    signals, sent, ids = Signals(), dict[int, _Slice](), count(1)
    for row in rows:
        is_signal = row.kind in (SET, ARRIVE)
        if is_signal:
            signals.send(row)
        if row.core not in rows.cores or not (is_signal or row.kind in (WAIT, COPY, WORK, GM, QUEUE_FULL)):
            continue
        lane = lanes[row.core, row.pipe]
        if gap := next((gap for gap in gaps if gap.hides(row)), None):
            if row.kind == WAIT:
                signals.take(row)
            first, last = gap.around(row)
            opened = lane.pop().start if lane and lane[-1].row.link is gap else _ns(first)
            opened = max(opened, lane[-1].end if lane else 0)
            closed = max(_ns(last), opened + 1)
            lane.append(_Slice(row._replace(kind=WORK, link=gap), opened, closed, []))
            continue
        start = max(_ns(row.end_ps if is_signal else row.start_ps), lane[-1].end if lane else 0)
        least = _FLAG_NS if is_signal or row.kind == WAIT else 1
        placed = _Slice(row, start, max(_ns(row.end_ps), start + least), [])
        if is_signal:
            sent[id(row)] = placed
        elif row.kind == WAIT and (sender := sent.get(id(signals.take(row)))):
            arrow = _Arrow(next(ids), sender.row.pipe, row.pipe, sender.start)
            sender.arrows.append(arrow)
            placed = _Slice(row, start, max(placed.end, sender.end + _FLAG_NS), [arrow])
        lane.append(placed)
    return lanes


def _span(name: str, place: Event, start: int, end: int, args: Event) -> Event:
    times, colour = {"ts": start / 1000, "dur": (end - start) / 1000}, _COLOURS[place["tid"]]
    return {"name": name, "ph": "X", **place, **times, "cname": colour, "args": args}


def _core_events(
    lanes: Mapping[Pipe, Sequence[_Slice]],
    pid: str,
    sort_index: int,
    timing: CoreTiming,
    ids: Iterator[int],
    labels: Mapping[Pipe, str],
) -> Iterator[Event]:
    order = {"sort_index": sort_index}
    yield {"name": "process_sort_index", "ph": "M", "pid": pid, "tid": "NA", "args": order}
    for pipe, lane in lanes.items():
        place = {"pid": pid, "tid": LANES[pipe]}
        yield {"name": "thread_sort_index", "ph": "M", **place, "args": {"sort_index": _SORT_INDEX[pipe]}}
        free = _ns(timing.start_ps)
        for placed in lane:
            row, start, end, _ = placed
            args = {"code": str(row.instruction.line) if row.instruction.line.number else "", "detail": ""}
            if pipe == 0 and start > free:
                yield _span("dispatch", place, free, start, args | {"detail": "the instructions up to here"})
            if row.kind in (SET, ARRIVE, WAIT):
                cause = {"cause": stall_cause(row, labels)} if row.kind == WAIT else {}
                yield from _flag_events(placed, place, args | cause, next(ids))
            elif isinstance(row.link, _Gap):
                name = "skipped: steady" if row.link.is_skip else "outside the window"
                yield _span(name, place, start, end, {"code": "", "detail": ""})
            elif row.kind == QUEUE_FULL:
                yield _span(stall_cause(row, labels), place, start, end, args)
            else:
                yield _span(work_name(row.instruction), place, start, end, args | _details(row))
            free = end
        if pipe == 0 and _ns(timing.end_ps) > free:
            yield _span("posted_accesses", place, free, _ns(timing.end_ps), {"code": "", "detail": ""})


def _flag_events(placed: _Slice, place: Event, args: Event, flag_id: int) -> Iterator[Event]:
    """A set or a wait, with its end of the arrow between them. Barriers and mutexes look the same."""
    row, start, end, arrows = placed
    instruction, is_wait = row.instruction, row.kind == WAIT
    pipes = (arrows[0].source, arrows[0].target) if arrows else (row.pipe, row.pipe)
    source, target = (instruction.src, instruction.dst) if isinstance(instruction, Flag) else pipes
    detail = f"PIPE:{LANES[source]},TRIGGERPIPE:{LANES[target]},FLAGID:{getattr(instruction, 'id', 0)},"
    args = args | {"detail": detail}
    flag = {"name": "WAIT_FLAG" if is_wait else "SET_FLAG", **place, "id": flag_id}
    yield flag | {"ph": "B", "ts": start / 1000, "args": args}
    for arrow in arrows:
        tip = end - 1
        if is_wait and start <= arrow.set_start:  # Perfetto points an arrow at the slice that starts later
            yield _span("released", place, tip - _FLAG_NS, tip, args)
            tip -= 1
        named = {"name": "flow", "cat": f"{LANES[arrow.source]}To{LANES[arrow.target]}", "id": arrow.id}
        yield named | {"ph": "t" if is_wait else "s", **place, "ts": tip / 1000}
    yield flag | {"ph": "E", "ts": end / 1000}


def _details(row: Row) -> Event:
    buffer = ub_buffer(row.instruction)
    detail = f"BUFFER:{buffer}," if buffer else ""
    if row.kind != COPY:
        return {"detail": detail}
    return {"detail": f"{detail}BYTES:{row.link.bytes},", "issued_us": _ns(row.start_ps) / 1000}
