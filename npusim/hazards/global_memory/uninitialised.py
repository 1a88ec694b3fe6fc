"""Reads of an output or a workspace that no write of the launch feeds."""

from collections.abc import Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.data_flow.flow import DataFlow
from npusim.hazards.global_memory.access_log import Mode
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.global_memory.unordered_pairs import Series, overlapping
from npusim.hazards.global_memory.unwritten_outputs import holes
from npusim.hazards.report.findings import Findings, Site
from npusim.hazards.spans import CHUNK, first_run, units_of
from npusim.program.instructions import Copy, Instruction
from npusim.program.memory import BLOCK_BYTES, Buffer
from npusim.program.units import Pipe

MAX_LOOKS = 200
"""The partly fed reads of a tensor whose uses are followed: the first and the last half of this many."""


def report_uninitialised_reads(
    table: Accesses, tensor: int, buffer: Buffer, cores: Sequence[DataFlow], findings: Findings
) -> None:
    reads = Series(table, table.select(tensor, Mode.READ, Mode.CACHED_READ, Mode.ATOMIC), table.row)
    writes = Series(table, table.select(tensor, Mode.WRITE, Mode.CACHED_WRITE), table.row)
    atomics = Series(table, table.select(tensor, Mode.ATOMIC), table.row)
    fed = np.zeros(reads.first.size, bool)
    for i, j in overlapping(reads, writes):
        x, y = reads.first[i], writes.first[j]
        fed[i[table.known(table.row[y], x) < table.position[x]]] = True
    is_atomic = table.mode[reads.first] == Mode.ATOMIC
    plain = Series(table, reads.first[~fed & ~is_atomic], table.row)
    for i, _ in overlapping(plain, atomics):
        fed[np.isin(reads.first, plain.first[i])] = True  # the atomic itself is reported

    unfed = reads.first[~fed]
    for read in unfed[np.unique(table.number[unfed], return_index=True)[1]]:
        site = table.site_of(read)
        assert site.span
        is_small = site.pipe is not Pipe.S and site.span.bytes <= BLOCK_BYTES
        _report(findings, site, is_small, None, _atomic(table, read, cores))

    for some, feeders in ((is_atomic, writes.first), (~is_atomic, np.append(writes.first, atomics.first))):
        if (fed & some).any():
            _report_holes(table, reads.first[fed & some], holes(table, feeders, buffer), cores, findings)


def _report_holes(
    table: Accesses, reads: Array, holes: tuple[Array, Array], cores: Sequence[DataFlow], findings: Findings
) -> None:
    """Reads that are fed in part. Bytes that come along in a copy matter only if they are used."""
    starts, stops = holes
    firsts = np.searchsorted(stops, table.low[reads], "right")
    lasts = np.searchsorted(starts, table.high[reads]) - 1
    meet = np.flatnonzero(firsts <= lasts)
    for index in np.union1d(meet[: MAX_LOOKS // 2], meet[-MAX_LOOKS // 2 :]):
        read = reads[index]
        site, position = table.site_of(read), int(table.position[read])
        assert site.span
        low = int(max(table.low[read], starts[firsts[index]]))
        high = int(min(table.high[read], stops[lasts[index]], low + CHUNK))
        addresses = units_of(site.span, low, high)
        hole = np.searchsorted(starts, addresses, "right") - 1
        addresses, hole = addresses[addresses < stops[hole]], hole[addresses < stops[hole]]
        if not addresses.size or not cores[site.core].liveness.are_used(position, addresses):
            continue
        wide = addresses[stops[hole] - starts[hole] >= BLOCK_BYTES]
        is_grave = site.pipe is Pipe.S or (wide.size and cores[site.core].liveness.are_used(position, wide))
        _report(findings, site, not is_grave, first_run(addresses), _atomic(table, read, cores))


def _atomic(table: Accesses, read: int, cores: Sequence[DataFlow]) -> Instruction | None:
    if table.mode[read] != Mode.ATOMIC:
        return None
    return cores[int(table.core[read])].cursor.at(int(table.position[read])).instruction


def _report(
    findings: Findings,
    site: Site,
    is_minor: bool,
    addresses: tuple[int, int] | None,
    atomic: Instruction | None,
) -> None:
    assert site.span
    message = f"{site} reads bytes of {site.span.buffer} that nothing in the launch has written before it"
    fix = "write them first; if the host does, give the tensor its `values` in the operator's plan"
    if isinstance(atomic, Copy) and atomic.atomic:
        message += f", because it is an atomic {atomic.atomic[0]}"
        if atomic.atomic_since:
            message += f" since the call at {atomic.atomic_since}"
            fix = f"for an ordinary copy, call asc_set_atomic_none before it; otherwise {fix}"
    findings.add(
        "warning" if is_minor or atomic else "error",
        "uninitialised_read",
        message,
        fix,
        site,
        addresses=addresses,
    )
