"""Every rule, applied to one Program."""

from npusim.hazards.findings import Finding
from npusim.platforms import Hardware
from npusim.program.program import Program


def find_hazards(program: Program, hardware: Hardware) -> list[Finding]:
    """The findings of a launch, errors first."""
    first = {(fault.kind, fault.line): fault for fault in reversed(program.faults)}
    return [
        Finding(
            kind=fault.kind, severity="error", message=fault.message, line=fault.line, cores=(fault.core,)
        )
        for fault in first.values()
    ]
