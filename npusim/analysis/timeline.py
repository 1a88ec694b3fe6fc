"""The engine's trace as a table: a row for each stretch of work or stall."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from npusim.program import instructions as isa
from npusim.program.instructions import PIPE_NAMES, Instruction, Pipe
from npusim.program.memory import Buffer
from npusim.timing.core import CopyDetail, Row
from npusim.timing.costs import PS_PER_US
from npusim.timing.engine import Timing, Trace
from npusim.timing.ops import COPY, DRAIN, GM, QUEUE_FULL, WAIT, WORK

COLUMNS = ("core", "pipe", "kind", "name", "start_us", "end_us", "tile", "buffer", "bytes", "line")

_NAMES: dict[type, str] = {
    isa.Load: "get_value",
    isa.Store: "set_value",
    isa.Atomic: "atomic",
    isa.Preload: "preload",
    isa.Clean: "clean",
    isa.DataBarrier: "data_barrier",
    isa.Arithmetic: "arithmetic",
    isa.FetchTiling: "fetch_tiling",
}


def work_name(instruction: Instruction) -> str:
    if isinstance(instruction, isa.Copy):
        return "copy_in" if instruction.pipe is Pipe.MTE2 else "copy_out"
    return (
        instruction.name if isinstance(instruction, isa.Vector) else _NAMES.get(type(instruction), "dispatch")
    )


def stall_cause(row: Row) -> str:
    instruction = row.instruction
    if row.kind == QUEUE_FULL:
        return f"{PIPE_NAMES[row.link]} queue full"
    if isinstance(instruction, isa.Flag):
        return f"wait for {PIPE_NAMES[instruction.src]}"
    if isinstance(instruction, isa.Mutex):
        return "wait for mutex"
    if isinstance(instruction, isa.CrossCore):
        return "wait for other cores"
    return "wait for tiling" if isinstance(instruction, isa.FetchTiling) else "barrier"


def rows_by_core(trace: Trace) -> dict[int, list[Row]]:
    """Each core's rows in program order."""
    cores: defaultdict[int, list[Row]] = defaultdict(list)
    for row in trace.rows:
        cores[row.core].append(row)
    return {
        core: sorted(cores[core], key=lambda row: (row.dispatched_ps, row.pipe == 0))
        for core in sorted(cores)
    }


class Tiles:
    """Numbers the tiles of one core by following the data: each fill of an input starts one."""

    def __init__(self) -> None:
        self._held: dict[Buffer, int] = {}
        self._started: Counter[str] = Counter()
        self._filling: dict[Buffer, set[isa.Line]] = {}

    def follow(self, instruction: Instruction) -> tuple[int | None, Buffer | None]:
        """The tile that the next instruction in program order works on, and its UB buffer."""
        touched = [
            (region.buffer, write)
            for _, region, write in isa.accesses(instruction)
            if region.buffer.space == "UB"
        ]
        if not touched:
            return None, None
        buffer = touched[-1][0]
        if isinstance(instruction, isa.Copy) and instruction.pipe is Pipe.MTE2:
            lines = self._filling.get(buffer)
            if lines is None or instruction.line in lines:  # a second copy from elsewhere is the tile's tail
                lines = self._filling[buffer] = set()
                self._held[buffer] = self._started[buffer.name]
                self._started[buffer.name] += 1
            lines.add(instruction.line)
            return self._held[buffer], buffer
        sources = [source for source, write in touched if not write] or [buffer]
        tile = max((self._held[source] for source in sources if source in self._held), default=None)
        for other, write in touched:
            self._filling.pop(other, None)
            if write and tile is not None:
                self._held[other] = tile
        return tile, buffer


def _records(core: int, rows: Sequence[Row], start_ps: int, end_ps: int) -> Iterator[tuple[object, ...]]:
    tiles, scalar_ps = Tiles(), start_ps
    for row in rows:
        tile = buffer = moved = None
        if row.kind in (COPY, WORK, GM):
            kind, name = "work", work_name(row.instruction)
            tile, buffer = tiles.follow(row.instruction)
            moved = row.link.bytes if isinstance(row.link, CopyDetail) else None
        elif row.kind in (WAIT, DRAIN, QUEUE_FULL):
            kind, name = "stall", stall_cause(row)
        else:
            continue
        if row.end_ps == row.start_ps:
            continue
        if row.pipe == 0:
            if row.start_ps > scalar_ps:
                yield core, "scalar", "work", "dispatch", scalar_ps, row.start_ps, None, None, None, None
            scalar_ps = row.end_ps
        place = (tile, buffer and str(buffer), moved, str(row.instruction.line))
        yield core, PIPE_NAMES[row.pipe], kind, name, row.start_ps, row.end_ps, *place
    if end_ps > scalar_ps:
        yield core, "scalar", "work", "dispatch", scalar_ps, end_ps, None, None, None, None


def timeline_frame(trace: Trace, timing: Timing) -> pd.DataFrame:
    """Times count from the launch. `kind` is `work` or `stall`, and a stall's `name` is its cause."""
    records = [
        record
        for core, rows in rows_by_core(trace).items()
        for record in _records(core, rows, timing.cores[core].start_ps, timing.cores[core].end_ps)
    ]
    frame = pd.DataFrame.from_records(records, columns=COLUMNS).astype({"tile": "Int64", "bytes": "Int64"})
    frame[["start_us", "end_us"]] = frame[["start_us", "end_us"]].astype(float) / PS_PER_US
    return frame.sort_values(["core", "start_us"], kind="stable", ignore_index=True)
