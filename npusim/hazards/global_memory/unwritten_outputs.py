"""Outputs that a launch does not write, in whole or in part."""

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.global_memory.access_log import Mode
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.report.findings import Finding, Severity
from npusim.hazards.spans import CHUNK, first_run, units_of
from npusim.program.memory import Buffer

MAX_WRITES = 5_000
"""Between the rows of strided writes, the two ends of a tensor are searched, if at most so many meet there.
"""

_FIX = "check the ranges that the tiling gives to the cores, the last tile of each, and sizes kept in 32 bits"


def never_written(buffer: Buffer) -> Finding:
    return _finding(
        "error",
        f"nothing writes the output {buffer}",
        buffer,
        (buffer.address, buffer.address + buffer.bytes),
    )


def unwritten_part(table: Accesses, tensor: int, buffer: Buffer) -> Finding | None:
    writes = table.select(tensor, Mode.WRITE, Mode.ATOMIC, Mode.CACHED_WRITE)
    if not writes.size:
        return never_written(buffer)
    starts, stops = holes(table, writes, buffer)
    missing, place = int((stops - starts).sum()), None
    if missing:
        place = int(starts[0]), int(stops[0])
    if (table.bytes(writes) < table.high[writes] - table.low[writes]).any():
        missing = max(missing, buffer.bytes - int(table.bytes(writes).sum()))
        for low in sorted({buffer.address, max(buffer.address + buffer.bytes - CHUNK, buffer.address)}):
            gaps = _gaps(table, writes, low, min(low + CHUNK, buffer.address + buffer.bytes))
            missing, place = max(missing, gaps.size), place or (first_run(gaps) if gaps.size else None)
    if not missing:
        return None
    message = f"at least {missing:,} of the {buffer.bytes:,} B of the output {buffer} are never written"
    return _finding("warning", message, buffer, place or (buffer.address, buffer.address + buffer.bytes))


def holes(table: Accesses, writes: Array, buffer: Buffer) -> tuple[Array, Array]:
    """The starts and stops of the ranges that lie outside the extent of every write."""
    order = writes[np.argsort(table.low[writes])]
    end = buffer.address + buffer.bytes
    starts = np.maximum.accumulate(np.append(buffer.address, table.high[order]))
    stops = np.minimum(np.append(table.low[order], end), end)
    return starts[starts < stops], stops[starts < stops]


def _gaps(table: Accesses, writes: Array, low: int, high: int) -> Array:
    near = writes[(table.low[writes] < high) & (table.high[writes] > low)]
    if near.size > MAX_WRITES:
        return near[:0]
    written = np.zeros(high - low, bool)
    for write in near:
        span = table.site_of(write).span
        assert span
        written[units_of(span, low, high) - low] = True
    return np.flatnonzero(~written) + low


def _finding(severity: Severity, message: str, buffer: Buffer, place: tuple[int, int]) -> Finding:
    start, stop = (address - buffer.address for address in place)
    return Finding(
        kind="unwritten_output",
        severity=severity,
        message=message,
        fix=_FIX,
        buffer=buffer,
        start=start,
        stop=stop,
    )
