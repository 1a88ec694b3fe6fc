"""Outputs that a launch does not write, in whole or in part."""

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.global_memory.access_log import Mode
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.global_memory.coverage import gaps, uncovered
from npusim.hazards.report.findings import Finding, Severity
from npusim.program.memory import Buffer

MAX_BURSTS = 2**25
"""The rows of strided writes that are gone through in search of a gap. Few are, where rows fit together."""

_FIX = "check the ranges that the tiling gives to the cores, the last tile of each, and sizes kept in 32 bits"


def never_written(buffer: Buffer, starts_empty: bool) -> Finding:
    place = buffer.address, buffer.address + buffer.bytes
    return _finding(
        "error" if starts_empty else "warning", f"nothing writes the output {buffer}", buffer, place
    )


def unwritten_part(table: Accesses, tensor: int, buffer: Buffer, starts_empty: bool) -> Finding | None:
    """An output to which the host has given values may be written in part."""
    writes = table.select(tensor, Mode.WRITE, Mode.ATOMIC, Mode.CACHED_WRITE)
    if not writes.size:
        return never_written(buffer, starts_empty)
    if not starts_empty:
        return None
    writes = writes[np.argsort(table.number[writes], kind="stable")]
    sites = np.split(writes, np.flatnonzero(np.diff(table.number[writes])) + 1)
    spans = [(span, table.start[each]) for each in sites if (span := table.site_of(each[0]).span)]
    missing, place, spent, end = 0, None, 0, buffer.address + buffer.bytes
    for starts, stops, bursts in gaps(spans, buffer.address, end):
        if spent > (MAX_BURSTS // 32 if place else MAX_BURSTS):
            break
        missing, spent = missing + int((stops - starts).sum()), spent + bursts
        place = place or ((int(starts[0]), int(stops[0])) if starts.size else None)
    missing = max(missing, buffer.bytes - int(table.bytes(writes).sum()))
    if missing:
        message = f"at least {missing:,} of the {buffer.bytes:,} B of the output {buffer} are never written"
        return _finding("warning", message, buffer, place or (buffer.address, end))
    if spent <= MAX_BURSTS:
        return None
    message = f"the writes to {buffer} interleave too finely to search all of it for unwritten bytes"
    return Finding(
        kind="not_fully_checked", severity="warning", message=message, fix="check a smaller shape too"
    )


def holes(table: Accesses, writes: Array, buffer: Buffer) -> tuple[Array, Array]:
    """The starts and stops of the ranges that lie outside the extent of every write."""
    return uncovered(table.low[writes], table.high[writes], buffer.address, buffer.address + buffer.bytes)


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
