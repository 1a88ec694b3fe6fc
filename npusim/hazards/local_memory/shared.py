"""Local memories that another core of the same AI Core writes, and the races on them."""

from npusim.hazards.local_memory.races import report_pipe_race
from npusim.hazards.local_memory.uninitialised import Uninitialised
from npusim.hazards.ordering.clocks import REMOTE, Clock, Meetings
from npusim.hazards.report.findings import Findings, Site
from npusim.hazards.spans import first_run, shared
from npusim.platforms import Hardware
from npusim.program.instructions import Cube
from npusim.program.program import Program, recorded


class SharedMemories:
    """Accesses must come in an order that respects happens-before. `marks` has each core's own."""

    def __init__(self, program: Program, hardware: Hardware, meetings: Meetings, findings: Findings) -> None:
        self._meetings, self._findings = meetings, findings
        self.marks: dict[int, Uninitialised] = {}
        kinds = {core.kind for core in program.cores}
        self.sizes = {row.space: row.size_bytes(hardware) for kind in kinds for row in kind.memories}
        self._last: dict[tuple[int, str], dict[tuple[Site, bool], int]] = {
            (owner, operand.region.buffer.space): {}
            for core in (program.cores if len(kinds) > 1 else ())
            for node, _ in recorded(core.body)
            if isinstance(node, Cube)
            for owner, operand in zip(node.owners, node.dst, strict=False)
        }

    def access(self, owner: int, site: Site, write: bool, position: int, clock: Clock) -> None:
        assert site.span
        if (last := self._last.get((owner, site.span.buffer.space))) is None:
            return
        known = self._meetings.knowledge[clock[REMOTE]]
        for (other, wrote), its_position in last.items():
            is_own = other.core == site.core
            complete = clock[other.pipe] if is_own else known[other.core][other.pipe]
            if (is_own and site.core == owner) or not (write or wrote) or its_position <= complete:
                continue
            assert other.span
            if not (addresses := shared(other.span, site.span)).size:
                continue
            if is_own:
                report_pipe_race(self._findings, (other, wrote), (site, write), first_run(addresses))
                continue
            message = (
                f"{site} on core {site.core} {'writes' if write else 'reads'} bytes of {site.span.buffer} "
                f"that {other} on core {other.core} {'writes' if wrote else 'reads'}, and nothing orders the "
                "two"
            )
            fix = "let the first core arrive on the pipe of its access, and the other wait on that of its own"
            self._findings.add("error", "core_race", message, fix, site, other, first_run(addresses))
        last[site, write] = position
