"""Hands each access of one core, with its place in happens-before order, to the rules that it concerns."""

from npusim.hazards.data_flow.flow import DataFlow
from npusim.hazards.global_memory.access_log import Log, Mode, Sites
from npusim.hazards.local_memory.races import LocalRaces
from npusim.hazards.local_memory.uninitialised import Uninitialised
from npusim.hazards.ordering.clocks import Clock
from npusim.hazards.ordering.sync_misuse import SyncMisuse
from npusim.hazards.out_of_bounds import Bounds
from npusim.hazards.report.findings import Findings, Site
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.program import Program
from npusim.program.units import Pipe


class CoreRules:
    def __init__(
        self, core: int, program: Program, hardware: Hardware, sites: Sites, findings: Findings
    ) -> None:
        self.core = core
        self.flow = DataFlow(core, program.cores[core].body)
        memories = program.cores[core].kind.memories
        sizes = {row.space: getattr(hardware, row.section).physical_bytes for row in memories}
        self.bounds = Bounds(
            hardware, sizes, (*program.tensors, *program.cores[core].buffers), self.flow.values, findings
        )
        self.sync_misuse = SyncMisuse(core, findings)
        self.races = LocalRaces(findings, hardware.features.vector_registers)
        self.log = Log(sites)
        used = {buffer.space: sizes[buffer.space] for buffer in program.cores[core].buffers}
        self._uninitialised = Uninitialised(dict.fromkeys(sizes, 0) | used, findings)

    def state(self) -> object:
        """With equal states and equal clocks, equal instructions give equal findings."""
        return self.sync_misuse.state(), self.races.state(), self._uninitialised.state()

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
            if region.buffer.is_local:
                self.races.access(site, write, position, clock)
            else:
                known = [position - 1, *clock[1:]] if pipe is Pipe.S else clock
                self.log.add(site, _mode(instruction, write), position, known)
        if isinstance(instruction, isa.Vector):
            self._uninitialised.vector(instruction, trips, reads, writes)
        elif isinstance(instruction, isa.Copy) and not instruction.gm:
            self._uninitialised.copy(reads[0], instruction.dst.at(trips))
        elif writes and writes[0].span and writes[0].span.buffer.is_local:
            self._uninitialised.write(writes[0].span)
        elif reads and reads[0].span and reads[0].span.buffer.is_local:
            if writes and writes[0].span:
                self._uninitialised.copy_out(reads[0], writes[0].span)
            else:
                self._uninitialised.load(reads[0])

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
