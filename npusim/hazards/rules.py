"""Hands each access of one core, with its place in happens-before order, to the rules that it concerns."""

from npusim.hazards.bounds import Bounds
from npusim.hazards.clocks import Clock
from npusim.hazards.cursor import Cursor
from npusim.hazards.findings import Findings, Site
from npusim.hazards.log import Log, Mode, Sites
from npusim.hazards.pairing import Pairing
from npusim.hazards.races import UbRaces
from npusim.hazards.unwritten import Unwritten
from npusim.hazards.uses import Uses
from npusim.hazards.values import Values
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.instructions import Instruction, Pipe
from npusim.program.program import Program


class CoreRules:
    def __init__(
        self, core: int, program: Program, hardware: Hardware, sites: Sites, findings: Findings
    ) -> None:
        self.core = core
        cursor = Cursor(program.cores[core].body)
        self.values, self.uses = Values(core, cursor), Uses(cursor)
        self.bounds = Bounds(
            hardware, (*program.tensors, *program.cores[core].ub_buffers), self.values, findings
        )
        self.pairing = Pairing(core, findings)
        self.races = UbRaces(findings, hardware.features.vector_registers)
        self.log = Log(sites)
        self._unwritten = Unwritten(
            hardware.ub.physical_bytes if program.cores[core].ub_buffers else 0, findings
        )

    def state(self) -> object:
        """With equal states and equal clocks, equal instructions give equal findings."""
        return self.pairing.state(), self.races.state(), self._unwritten.state()

    def run(self, instruction: Instruction, trips: tuple[int, ...], position: int, clock: Clock) -> None:
        if isinstance(instruction, isa.Preload | isa.Clean | isa.DataBarrier):
            self._cache_control(instruction, trips, position, clock)
            return
        name = instruction.name if isinstance(instruction, isa.Vector) else _NAMES.get(type(instruction), "")
        reads: list[Site] = []
        writes: list[Site] = []
        for pipe, region, write in isa.accesses(instruction):
            site = Site(self.core, pipe, instruction.line, name, region.at(trips))
            (writes if write else reads).append(site)
            if not self.bounds.access(instruction, site, write, position):
                continue
            if region.buffer.space == "UB":
                self.races.access(site, write, position, clock)
            else:
                known = [position - 1, *clock[1:]] if pipe is Pipe.S else clock
                self.log.add(site, _mode(instruction, write), position, known)
        if isinstance(instruction, isa.Vector):
            self._unwritten.vector(instruction, trips, reads, writes)
        elif writes and writes[0].span and writes[0].span.buffer.space == "UB":
            self._unwritten.write(writes[0].span)
        elif reads and reads[0].span and reads[0].span.buffer.space == "UB":
            if writes and writes[0].span:
                self._unwritten.copy_out(reads[0], writes[0].span)
            else:
                self._unwritten.load(reads[0])

    def _cache_control(
        self,
        instruction: isa.Preload | isa.Clean | isa.DataBarrier,
        trips: tuple[int, ...],
        at: int,
        clock: Clock,
    ) -> None:
        region = None if isinstance(instruction, isa.DataBarrier) else instruction.region
        span = None if region is None else region.at(trips)
        mode = Mode.PRELOAD if isinstance(instruction, isa.Preload) else Mode.DATA_BARRIER
        if isinstance(instruction, isa.Clean):
            mode = Mode.DISCARD if instruction.discard else Mode.CLEAN
        if span is None or (span.bytes and abs(span.start) < 2**62):
            site = Site(self.core, Pipe.S, instruction.line, _NAMES[type(instruction)], span)
            self.log.add(site, mode, at, [at - 1, *clock[1:]])


_NAMES: dict[type, str] = {
    isa.Copy: "the copy",
    isa.Load: "the scalar load",
    isa.Store: "the scalar store",
    isa.Atomic: "the atomic",
    isa.Preload: "the preload",
    isa.Clean: "the clean",
    isa.DataBarrier: "the data barrier",
}


def _mode(instruction: Instruction, write: bool) -> Mode:
    if isinstance(instruction, isa.Atomic) or (
        write and isinstance(instruction, isa.Copy) and instruction.atomic
    ):
        return Mode.ATOMIC
    if isinstance(instruction, isa.ScalarAccess) and instruction.cached:
        return Mode.CACHED_WRITE if write else Mode.CACHED_READ
    return Mode.WRITE if write else Mode.READ
