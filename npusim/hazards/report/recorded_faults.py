"""What the recorder noticed, as findings with the pipe and the bytes concerned."""

from npusim.hazards.report.findings import Findings, Site
from npusim.platforms import Hardware
from npusim.program.instructions import accesses
from npusim.program.memory import BLOCK_BYTES, Span
from npusim.program.program import CoreProgram, Fault, Program, recorded
from npusim.program.units import Pipe


def report_faults(program: Program, hardware: Hardware, findings: Findings) -> None:
    """A fault's message ends with its fix, after a semicolon."""
    places: dict[object, Site] = {}
    for fault in (*program.faults, *program.notes):
        if (key := (fault.kind, fault.line)) not in places:
            places[key] = _place(fault, program.cores[fault.core], hardware)
        message, _, fix = fault.message.rpartition("; ")
        findings.add(
            fault.severity, fault.kind, message or fix, message and fix, places[key]._replace(core=fault.core)
        )


def _place(fault: Fault, core: CoreProgram, hardware: Hardware) -> Site:
    if fault.kind == "ub_overflow":
        for buffer in core.buffers:
            if buffer.address + buffer.bytes > hardware.ub.physical_bytes:
                return Site(fault.core, Pipe.S, fault.line, span=Span(buffer, buffer.address, buffer.bytes))
    sites = [
        (pipe, region.at([trips[0] for trips in loops]))
        for instruction, loops in recorded(core.body)
        if instruction.line == fault.line
        for pipe, region, _ in reversed(accesses(instruction))
        if region.buffer.is_local
    ]
    if not sites:
        return Site(fault.core, Pipe.S, fault.line)
    pipe, span = min(sites, key=lambda site: site[1].start % BLOCK_BYTES == 0)
    return Site(fault.core, pipe, fault.line, span=span)
