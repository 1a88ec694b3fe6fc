"""Every rule, applied to one Program."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from npusim.hazards.core_rules import CoreRules
from npusim.hazards.deadlock import report_deadlocks
from npusim.hazards.global_memory.access_log import SITE, Sites
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.global_memory.dirty_lines import report_lost_stores, stays
from npusim.hazards.global_memory.races import TensorRules
from npusim.hazards.global_memory.uninitialised import report_uninitialised_reads
from npusim.hazards.global_memory.unwritten_outputs import never_written, unwritten_part
from npusim.hazards.local_memory.shared import SharedMemories
from npusim.hazards.ordering.clocks import Meetings
from npusim.hazards.ordering.schedule import report_schedule
from npusim.hazards.ordering.sync_misuse import report_unanswered
from npusim.hazards.report.findings import Finding, Findings, Site
from npusim.hazards.report.recorded_faults import report_faults
from npusim.hazards.walk import CoreWalk, Progress
from npusim.platforms import Hardware
from npusim.program.instructions import Flag, accesses
from npusim.program.memory import Buffer
from npusim.program.program import Program, recorded
from npusim.program.sync import without_compiler_syncs
from npusim.program.units import Pipe


def find_hazards(
    program: Program,
    hardware: Hardware,
    unwritten: Collection[Buffer] = (),
    outputs: Collection[Buffer] = (),
    is_batch: bool = True,
) -> list[Finding]:
    """The findings of a launch, errors first. `unwritten` are the tensors that start without values.

    The launch must write `outputs`, and all of those among `unwritten`. `is_batch` says that its cores start
    together.
    """
    findings = Findings()
    report_faults(program, hardware, findings)
    report_schedule(program, hardware, is_batch, findings)
    report_unanswered(program, findings)
    if not program.cores:
        return [never_written(buffer, buffer in unwritten) for buffer in outputs if buffer.bytes]

    sites = Sites(_written(program) | set(unwritten), max(program.pipes) + 1)
    walks, stuck, meetings = _walk_all(program, hardware, sites, findings)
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
        if (
            buffer in outputs
            and buffer.bytes
            and not stuck
            and (found := unwritten_part(table, number, buffer, buffer in unwritten))
        ):
            findings.include(found)
        if buffer in sites.watched:
            TensorRules(table, number, buffer, hardware, cores, findings).check()
            if buffer in unwritten and not stuck:
                report_uninitialised_reads(table, number, buffer, cores, findings)
    return findings.grouped()


def find_reliance_on_compiler(
    program: Program, hardware: Hardware, known: Collection[Finding]
) -> list[Finding]:
    """The races between the scalar unit and another pipe that only the compiler's flags prevent."""
    flags = (node for core in program.cores for node, _ in recorded(core.body) if isinstance(node, Flag))
    if not any(flag.issuer == "compiler" for flag in flags):
        return []
    findings, racing = (
        Findings(),
        {(each.line, each.other_line) for each in known if each.kind == "pipe_race"},
    )
    _walk_all(
        without_compiler_syncs(program, keep_barriers=True),
        hardware,
        Sites((), max(program.pipes) + 1),
        findings,
    )
    return [
        replace(
            race,
            kind="relies_on_auto_sync",
            severity="warning",
            message=f"{race.message} unless the compiler adds it, and most of the vendor's operators are "
            "built with automatic sync off",
            fix=f"{race.fix}; or, if your build has it on, check with --auto-sync",
        )
        for race in findings.grouped()
        if race.kind == "pipe_race" and Pipe.S in race.pipes and (race.line, race.other_line) not in racing
    ]


def _written(program: Program) -> set[Buffer]:
    return {
        region.buffer
        for core in program.cores
        for instruction, _ in recorded(core.body)
        for _, region, write in accesses(instruction)
        if write and not region.buffer.is_local
    }


def _walk_all(
    program: Program, hardware: Hardware, sites: Sites, findings: Findings
) -> tuple[list[CoreWalk], list[CoreWalk], Meetings]:
    """Take the cores in turns until none moves.

    Returns all, those that have not ended, and their meetings.
    """
    meetings, progress = Meetings(len(program.cores), max(program.pipes) + 1), Progress()
    shared = SharedMemories(program, hardware, meetings, findings)
    walks = [
        CoreWalk(
            core, hardware, CoreRules(index, program, hardware, sites, findings, shared), meetings, progress
        )
        for index, core in enumerate(program.cores)
    ]
    live, before = {walk: walk.steps() for walk in walks}, -1
    while live and before < progress.walked:
        before = progress.walked
        live = {walk: steps for walk, steps in live.items() if next(steps, True) is None}
    return walks, list(live), meetings
