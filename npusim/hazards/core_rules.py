"""Hands each access of one core, with its place in happens-before order, to the rules that it concerns."""

from npusim.hazards.data_flow.flow import DataFlow
from npusim.hazards.global_memory.access_log import Log, Mode, Sites
from npusim.hazards.local_memory.races import LocalRaces
from npusim.hazards.local_memory.shared import SharedMemories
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
        self,
        core: int,
        program: Program,
        hardware: Hardware,
        sites: Sites,
        findings: Findings,
        shared: SharedMemories,
    ) -> None:
        self.core = core
        self.flow = DataFlow(core, program.cores[core].body)
        memories = program.cores[core].kind.memories
        sizes = {row.space: row.size_bytes(hardware) for row in memories}
        self.bounds = Bounds(
            hardware,
            shared.sizes,
            (*program.tensors, *program.cores[core].buffers),
            self.flow.values,
            findings,
        )
        self.sync_misuse = SyncMisuse(core, findings)
        # In a mixed kernel, another core may have written to this one's memories.
        values = None if program.cube_cores else self.flow.values
        self.races = LocalRaces(findings, hardware.features.vector_registers, values)
        self.log = Log(sites)
        used = {each.space: sizes[each.space] for each in program.cores[core].buffers if each.space in sizes}
        self._uninitialised = Uninitialised(dict.fromkeys(sizes, 0) | used, findings)
        self._shared = shared
        shared.marks[core] = self._uninitialised

    def state(self) -> object:
        """With equal states and equal clocks, equal instructions give equal findings."""
        return self.sync_misuse.state(), self.races.state(), self._uninitialised.state()

    def run(self, instruction: Instruction, trips: tuple[int, ...], position: int, clock: Clock) -> None:
        if isinstance(instruction, isa.Preload | isa.Clean | isa.DataBarrier):
            self._cache_control(instruction, trips, position, clock)
            return
        if isinstance(instruction, isa.Cube):
            self._cube(instruction, trips, position, clock)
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
                self._shared.access(self.core, site, write, position, clock)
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

    def _cube(self, cube: isa.Cube, trips: tuple[int, ...], position: int, clock: Clock) -> None:
        reads, writes = (
            [Site(self.core, cube.pipe, cube.line, cube.name, each.region.at(trips)) for each in side]
            for side in (cube.src, cube.dst)
        )
        owners = cube.owners or (self.core,) * len(writes)
        accesses = [(self.core, site, False) for site in reads]
        accesses += [(owner, site, True) for owner, site in zip(owners, writes, strict=True)]
        for owner, site, write in accesses:
            assert site.span
            if not self.bounds.access(cube, site, write, position):
                continue
            if not site.span.buffer.is_local:
                self.log.add(site, _mode(cube, write), position, clock)
                continue
            self._shared.access(owner, site, write, position, clock)
            if owner == self.core:
                self.races.access(site, write, position, clock, cube.in_order)
        marks = self._uninitialised.cube(cube, reads)
        for number, (owner, site) in enumerate(zip(owners, writes, strict=True)):
            if site.span and site.span.buffer.is_local:
                self._shared.marks[owner].mark(site.span, marks[number] if marks else None)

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
        write and isinstance(instruction, isa.Copy | isa.Cube) and instruction.atomic
    ):
        return Mode.ATOMIC
    if isinstance(instruction, isa.ScalarAccess) and instruction.cached:
        return Mode.CACHED_WRITE if write else Mode.CACHED_READ
    return Mode.WRITE if write else Mode.READ
