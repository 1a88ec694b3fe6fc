"""How a launch starts: the three ways that people time one, and blocks that outnumber the cores."""

from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from npusim.errors import DeadlockError
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.cube import BLOCK_GROUP
from npusim.program.program import Block, CoreProgram, Loop, Program, recorded
from npusim.program.sync import members
from npusim.timing.costs import ns

LAUNCHES = ("repeated", "profiled", "first")
"""One of many launches, with warm code; one under `msprof op`, with cold code; the first of a process."""

_ENTRY = isa.Line("<entry>", 0)


def usual_launch(warm: bool) -> str:
    return "repeated" if warm else "profiled"


def start_times(hardware: Hardware, cores: int, warm: bool = False, launch: str | None = None) -> list[int]:
    """When each core runs its first instruction."""
    spec, launch = hardware.launch, launch or usual_launch(warm)
    fetches = not warm or launch != "repeated"
    first_ns = spec.start_ns + spec.fetch_ns * fetches + spec.first_ns * (launch == "first")
    return [ns(first_ns + core * spec.per_core_ns) for core in range(cores)]


def core_starts(program: Program, hardware: Hardware, warm: bool, launch: str | None) -> list[int]:
    """In a mixed kernel, a cube core starts with the first of its vector cores."""
    if not (each := _vectors_a_cube(program)):
        return start_times(hardware, len(program.cores), warm, launch)
    starts = start_times(hardware, each * program.cube_cores, warm, launch)
    return starts + starts[::each]


def _vectors_a_cube(program: Program) -> int:
    """0 unless the kernel is mixed."""
    return len(program.cores) // cubes - 1 if (cubes := program.cube_cores) else 0


def own_side(flag: isa.CrossCore, core: int, program: Program) -> range:
    """The cores that arrive or wait together with a core. Between two kinds, they are not its peers."""
    peers = members(flag, core, len(program.cores))
    if core in peers:
        return peers
    size = _vectors_a_cube(program) if flag.group == BLOCK_GROUP and core < peers.start else 1
    return range(core - core % size, core - core % size + size)


def prologue(core: CoreProgram, launch: str) -> isa.Prologue:
    """What a core does before the first line of its first block."""
    return isa.Prologue(_ENTRY, _has_queues(core), cold=launch != "repeated")


def _has_queues(core: CoreProgram) -> bool:
    return any(buffer.slot is not None for buffer in core.buffers)


def on_cores(program: Program, hardware: Hardware) -> Program:
    """The Program with one entry for each core of the chip. Blocks are dealt to the cores in turn."""
    cubes, each = program.cube_cores, _vectors_a_cube(program)
    blocks, cores = (cubes, hardware.cube_cores) if cubes else (len(program.cores), hardware.cores)
    if blocks <= cores:
        return program
    for node, _ in recorded(program.cores[0].body + program.cores[-1].body):
        if isinstance(node, isa.Await) and not node.group:
            raise DeadlockError(
                f"all {blocks} blocks must meet here, but only {cores} run at once; launch one a core",
                node.line,
            )
    if not each:
        return replace(program, cores=_dealt(program.cores, cores))
    vectors = cubes * each
    places = [core % (cores * each) for core in range(vectors)]
    places += [cores * each + block % cores for block in range(cubes)]
    moved = [replace(core, body=_with_peers_at(places, core.body)) for core in program.cores]
    return replace(program, cores=_dealt(moved[:vectors], cores * each) + _dealt(moved[vectors:], cores))


def _dealt(blocks: Sequence[CoreProgram], cores: int) -> tuple[CoreProgram, ...]:
    def later(block: CoreProgram) -> Block:
        drain = isa.Barrier(_ENTRY, None, "compiler")
        return (drain, isa.Prologue(_ENTRY, _has_queues(block), later=True), *block.body)

    return tuple(
        replace(first, body=(*first.body, *chain.from_iterable(map(later, blocks[core + cores :: cores]))))
        for core, first in enumerate(blocks[:cores])
    )


def _with_peers_at(places: Sequence[int], block: Block) -> Block:
    def moved(node: isa.Instruction | Loop) -> isa.Instruction | Loop:
        if isinstance(node, Loop):
            return Loop(node.trips, tuple(_with_peers_at(places, body) for body in node.bodies))
        if isinstance(node, isa.CrossCore) and node.peers:
            first = places[node.peers.start]
            return replace(node, peers=range(first, max(places[peer] for peer in node.peers) + 1))
        return node

    return tuple(map(moved, block))
