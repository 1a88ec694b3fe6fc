"""A launch as a Chrome trace, laid out like the one that `msprof op simulator` writes for MindStudio Insight.

Viewers cannot draw slices that overlap on one lane, but copies overlap their latency. So each slice starts
where the one before it ends, which makes the slices of a pipe add up to its busy time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from npusim.analysis.activity import stall_cause, work_name
from npusim.analysis.links import match_waits
from npusim.analysis.tiles import ub_buffer
from npusim.errors import InputError
from npusim.files.atomic import replacing, require_writable
from npusim.launch.result import Result
from npusim.platforms import Hardware
from npusim.program.instructions import Flag
from npusim.program.program import Program, count_instructions
from npusim.timing.core import Row
from npusim.timing.engine import CoreTiming, Trace, time_program
from npusim.timing.memory import Service
from npusim.timing.ops import ARRIVE, COPY, GM, QUEUE_FULL, SET, WAIT, WORK
from npusim.version import __version__

FORMAT_VERSION = 1
MAX_INSTRUCTIONS = 500_000
"""About 200 MB of JSON, which a browser still opens."""

LANES = ("SCALAR", "VECTOR", "MTE2", "MTE3")
_SORT_INDEX = (1, 7, 6, 8)
_COLOURS = ("startup", "cq_build_failed", "thread_state_iowait", "rail_response")
_PAIRED_ARCHS = (2201, 3510)  # two vector cores to an AI core

Event: TypeAlias = dict[str, Any]


def write_trace(
    result: Result, path: str | PathLike[str], *, cores: Iterable[int] | None = None
) -> list[int]:
    """Write the trace of some cores, by default of as many as a viewer can open, and return those cores."""
    require_writable(Path(path))
    program, hardware = result._program, result._hardware
    chosen = _choose_cores(program, cores)
    rows = _RowsOfCores(chosen)
    timing = time_program(
        program, hardware, warm=result._warm, exact=result._exact, trace=Trace(rows, _NoServices())
    )
    about = {
        name: getattr(result, name) for name in ("operator", "kernel", "platform", "shape", "dtype", "l2")
    }
    about |= {"duration_us": result.duration_us, "confidence": result.confidence}
    about |= {"cores_launched": len(program.cores), "cores_written": len(chosen)}
    about |= {"simulated_by": f"npusim {__version__}", "format_version": FORMAT_VERSION}

    events = _Events(rows, hardware)
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        # Insight takes this for an operator's trace only if profilingType comes before the first bracket.
        file.write(b'{"displayTimeUnit":"ns","profilingType":"op","schemaVersion":2,"traceEvents":[')
        separator = b"\n"
        for core in chosen:
            for event in events.of_core(core, timing.cores[core]):
                file.write(separator + msgspec.json.encode(event))
                separator = b",\n"
        file.write(b'\n],"otherData":' + msgspec.json.encode(about) + b"}\n")
    return chosen


def _choose_cores(program: Program, wanted: Iterable[int] | None) -> list[int]:
    sizes = [count_instructions(core.body) for core in program.cores]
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
            f"{MAX_INSTRUCTIONS:,}; use larger tiles or a smaller tensor"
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


class _Events:
    def __init__(self, rows: _RowsOfCores, hardware: Hardware) -> None:
        self._per_ai_core = 2 if hardware.arch in _PAIRED_ARCHS else 1
        self._lanes: defaultdict[tuple[int, int], list[Row]] = defaultdict(list)
        for row in rows:
            self._lanes[row.core, row.pipe].append(row)
        self._arrows: defaultdict[int, list[tuple[int, Row, Row]]] = defaultdict(list)
        for number, (sender, wait) in enumerate(match_waits(rows), start=1):
            for row in (sender, wait):
                self._arrows[id(row)].append((number, sender, wait))
        self._cores, self._flags = rows.cores, 0

    def of_core(self, core: int, timing: CoreTiming) -> Iterator[Event]:
        number, sub = divmod(core, self._per_ai_core)
        pid = f"core{number}.veccore{sub}"
        order = {"sort_index": 3 * number + 2 + sub}
        yield {"name": "process_sort_index", "ph": "M", "pid": pid, "tid": "NA", "args": order}
        for pipe, tid in enumerate(LANES):
            place = {"pid": pid, "tid": tid}
            yield {"name": "thread_sort_index", "ph": "M", **place, "args": {"sort_index": _SORT_INDEX[pipe]}}
            yield from self._lane(self._lanes[core, pipe], pipe, place, timing)

    def _lane(self, rows: Sequence[Row], pipe: int, place: Event, timing: CoreTiming) -> Iterator[Event]:
        def span(name: str, start: int, end: int, args: Event) -> Event:
            times = {"ts": start / 1000, "dur": (end - start) / 1000}
            return {"name": name, "ph": "X", **place, **times, "cname": _COLOURS[pipe], "args": args}

        free = _ns(timing.start_ps)
        for row in rows:
            if row.kind not in (SET, ARRIVE, WAIT, COPY, WORK, GM, QUEUE_FULL):
                continue
            start = max(_ns(row.end_ps if row.kind in (SET, ARRIVE) else row.start_ps), free)
            if pipe == 0 and start > free:
                yield span("dispatch", free, start, {"detail": "hands instructions to the other pipes"})
            free = max(_ns(row.end_ps), start)
            args = {"code": str(row.instruction.line)} if row.instruction.line.number else {}
            if row.kind in (SET, ARRIVE, WAIT):
                yield from self._flag(row, place, start, free, args)
            elif row.kind == QUEUE_FULL:
                yield span(stall_cause(row), start, free, args)
            else:
                yield span(work_name(row.instruction), start, free, args | _details(row))
        if pipe == 0 and _ns(timing.end_ps) > free:
            yield span(
                "posted_accesses", free, _ns(timing.end_ps), {"detail": "stores and preloads complete"}
            )

    def _flag(self, row: Row, place: Event, start: int, end: int, args: Event) -> Iterator[Event]:
        """A set or a wait, with its end of the arrow between them. Barriers and mutexes look the same."""
        arrows, instruction = self._arrows.get(id(row), []), row.instruction
        pipes = (arrows[0][1].pipe, arrows[0][2].pipe) if arrows else (row.pipe, row.pipe)
        source, target = (instruction.src, instruction.dst) if isinstance(instruction, Flag) else pipes
        detail = f"PIPE:{LANES[source]},TRIGGERPIPE:{LANES[target]},FLAGID:{getattr(instruction, 'id', 0)},"
        args = args | {"detail": detail} | ({"cause": stall_cause(row)} if row.kind == WAIT else {})
        self._flags += 1
        flag = {"name": "WAIT_FLAG" if row.kind == WAIT else "SET_FLAG", **place, "id": self._flags}
        yield flag | {"ph": "B", "ts": start / 1000, "args": args}
        for number, sender, wait in arrows:
            if sender.core in self._cores:
                arrow = {"name": "flow", "cat": f"{LANES[sender.pipe]}To{LANES[wait.pipe]}", "id": number}
                yield arrow | {"ph": "t" if row is wait else "s", **place, "ts": end / 1000}
        yield flag | {"ph": "E", "ts": end / 1000}


def _details(row: Row) -> Event:
    buffer = ub_buffer(row.instruction)
    detail = f"BUFFER:{buffer}," if buffer else ""
    if row.kind != COPY:
        return {"detail": detail}
    return {"detail": f"{detail}BYTES:{row.link.bytes},", "issued_us": _ns(row.start_ps) / 1000}
