"""How a launch starts: the three ways that people time one, and blocks that outnumber the cores."""

from itertools import chain

from msgspec.structs import replace

from npusim.errors import DeadlockError
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.program import Block, CoreProgram, Program, recorded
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


def prologue(core: CoreProgram, launch: str) -> isa.Prologue:
    """What a core does before the first line of its first block."""
    return isa.Prologue(_ENTRY, _has_queues(core), cold=launch != "repeated")


def _has_queues(core: CoreProgram) -> bool:
    return any(buffer.slot is not None for buffer in core.buffers)


def on_cores(program: Program, hardware: Hardware) -> Program:
    """The Program with one entry for each core of the chip. Blocks are dealt to the cores in turn."""
    blocks, cores = program.cores, hardware.cores
    if len(blocks) <= cores:
        return program
    for node, _ in recorded(blocks[0].body):
        if isinstance(node, isa.Await) and not node.group:
            raise DeadlockError(
                f"all {len(blocks)} blocks must meet here, but only {cores} run at once; launch one a core",
                node.line,
            )

    def later(block: CoreProgram) -> Block:
        drain = isa.Barrier(_ENTRY, None, "compiler")
        return (drain, isa.Prologue(_ENTRY, _has_queues(block), later=True), *block.body)

    joined = [
        replace(first, body=(*first.body, *chain.from_iterable(map(later, blocks[core + cores :: cores]))))
        for core, first in enumerate(blocks[:cores])
    ]
    return replace(program, cores=tuple(joined))
