"""Every rule, applied to one Program."""

from collections.abc import Collection

import numpy as np

from npusim.hazards.core_rules import CoreRules
from npusim.hazards.deadlock import report_deadlocks
from npusim.hazards.global_memory.access_log import SITE, Sites
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.global_memory.dirty_lines import report_lost_stores, stays
from npusim.hazards.global_memory.races import TensorRules
from npusim.hazards.global_memory.uninitialised import report_uninitialised_reads
from npusim.hazards.ordering.clocks import Meetings
from npusim.hazards.report.findings import Finding, Findings, Site
from npusim.hazards.report.recorded_faults import report_faults
from npusim.hazards.walk import CoreWalk, Progress
from npusim.platforms import Hardware
from npusim.program.instructions import accesses
from npusim.program.memory import Buffer
from npusim.program.program import Program, recorded
from npusim.program.units import Pipe


def find_hazards(program: Program, hardware: Hardware, unwritten: Collection[Buffer] = ()) -> list[Finding]:
    """The findings of a launch, errors first. `unwritten` are the tensors that start without values."""
    findings = Findings()
    report_faults(program, hardware, findings)
    if not program.cores:
        return findings.grouped()

    pipes = max(program.pipes) + 1
    sites, meetings = Sites(_written(program) | set(unwritten), pipes), Meetings(len(program.cores), pipes)
    progress = Progress()
    walks = [
        CoreWalk(core, hardware, CoreRules(index, program, hardware, sites, findings), meetings, progress)
        for index, core in enumerate(program.cores)
    ]
    stuck = _walk_all(walks, progress)
    report_deadlocks(stuck, meetings, findings)
    for walk in walks:
        for instruction, _ in recorded(walk.body):
            walk.rules.bounds.reserved_area(Site(walk.rules.core, Pipe.S, instruction.line))
            break

    logs, tables = [walk.rules.log.since(0) for walk in walks], []
    site_modes = np.array([mode for _, mode in sites.entries], np.int64)
    for walk, rows in zip(walks, logs, strict=True):
        modes = site_modes[rows[:, SITE]]
        tables.append(stays(rows, modes, sites, hardware.dcache.line_bytes))
        if walk not in stuck:
            report_lost_stores(rows, modes, tables[-1], sites, findings)
    table = Accesses(logs, tables, sites, program.tensors, meetings.knowledge)
    cores = [walk.rules.flow for walk in walks]
    for number, buffer in enumerate(program.tensors):
        if buffer in sites.watched:
            TensorRules(table, number, buffer, hardware, cores, findings).check()
            if buffer in unwritten and not stuck:
                report_uninitialised_reads(table, number, buffer, cores, findings)
    return findings.grouped()


def _written(program: Program) -> set[Buffer]:
    return {
        region.buffer
        for core in program.cores
        for instruction, _ in recorded(core.body)
        for _, region, write in accesses(instruction)
        if write and not region.buffer.is_local
    }


def _walk_all(walks: list[CoreWalk], progress: Progress) -> list[CoreWalk]:
    """Take the cores in turns until none moves. Returns those that have not ended."""
    live = {walk: walk.steps() for walk in walks}
    before = -1
    while live and before < progress.walked:
        before = progress.walked
        live = {walk: steps for walk, steps in live.items() if next(steps, True) is None}
    return list(live)
