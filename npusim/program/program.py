"""Instructions in loops, for each core of a launch."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Literal, TypeAlias

from msgspec import Struct

from npusim.program.instructions import Instruction, Line, accesses
from npusim.program.memory import Affine, Buffer, Region, Span
from npusim.program.units import VECTOR_CORE, CoreKind, Pipe, PipeRow


class Loop(Struct, frozen=True):
    """The trips take the bodies in turn: two bodies make a double-buffered loop.

    The number of trips is a multiple of the number of bodies.
    """

    trips: range
    bodies: tuple["Block", ...]

    def turns(self) -> Iterator[tuple["Block", range]]:
        """Each body, with the trips that run it."""
        for turn, body in enumerate(self.bodies):
            yield body, self.trips[turn :: len(self.bodies)]


Block: TypeAlias = tuple[Instruction | Loop, ...]


class Fault(Struct, frozen=True):
    """A rule of the chip that the kernel broke while it was recorded."""

    kind: str
    message: str
    line: Line
    core: int
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.line}: {self.message}"


class CoreProgram(Struct, frozen=True):
    body: Block
    buffers: tuple[Buffer, ...] = ()  # in its local memories
    kind: CoreKind = VECTOR_CORE


class Program(Struct, frozen=True, dict=True):
    """One launch. It holds no operator name and no timing."""

    cores: tuple[CoreProgram, ...]
    tensors: tuple[Buffer, ...] = ()
    faults: tuple[Fault, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[Fault, ...] = ()  # findings of a check that, unlike faults, do not stop a plain run

    @property
    def pipes(self) -> dict[Pipe, PipeRow]:
        """The pipes of every kind of core in the launch. Where two have a pipe, the row is the first's."""
        kinds = dict.fromkeys(core.kind for core in self.cores) or [VECTOR_CORE]
        pipes: dict[Pipe, PipeRow] = {}
        for kind in kinds:
            pipes |= {row.pipe: row for row in kind.pipes if row.pipe not in pipes}
        return pipes

    @property
    def cube_cores(self) -> int:
        """They follow the vector cores, and there is one for each block."""
        return sum(core.kind.name == "cube" for core in self.cores)

    @cached_property
    def instructions(self) -> int:
        """How many the launch executes."""
        return sum(count_instructions(core.body) for core in self.cores)


def unroll(block: Block, trips: tuple[int, ...] = ()) -> Iterator[tuple[Instruction, tuple[int, ...]]]:
    """Every instruction in program order, with the trip numbers of the loops around it."""
    for node in block:
        if isinstance(node, Loop):
            for turn, trip in enumerate(node.trips):
                yield from unroll(node.bodies[turn % len(node.bodies)], (*trips, trip))
        else:
            yield node, trips


def recorded(block: Block, loops: tuple[range, ...] = ()) -> Iterator[tuple[Instruction, Sequence[range]]]:
    """Every instruction once, as recorded, with the trips of each enclosing loop on which it runs."""
    for node in block:
        if isinstance(node, Loop):
            for body, trips in node.turns():
                yield from recorded(body, (*loops, trips))
        else:
            yield node, loops


def distinct(blocks: Iterable[Block]) -> Iterator[Instruction]:
    """Every instruction, in no order. One that several of the blocks share comes once."""
    while nodes := {id(node): node for block in blocks for node in block}.values():
        yield from (node for node in nodes if not isinstance(node, Loop))
        blocks = [body for node in nodes if isinstance(node, Loop) for body in node.bodies]


def count_instructions(block: Block) -> int:
    """How many instructions a block executes."""
    total = len(block)
    for node in block:
        if isinstance(node, Loop):
            total += sum(map(count_instructions, node.bodies)) * (len(node.trips) // len(node.bodies)) - 1
    return total


def executions(block: Block) -> Iterator[tuple[Instruction, int]]:
    """Every instruction once, as recorded, with the number of times that it runs."""
    return ((instruction, prod(map(len, loops))) for instruction, loops in recorded(block))


def ends(region: Region, loops: Sequence[range]) -> tuple[Span, Span]:
    """Where an access is on the trips that take it lowest, and highest."""
    slopes = region.start.slopes if isinstance(region.start, Affine) else ()
    rising = [slope >= 0 for slope in slopes] + [True] * (len(loops) - len(slopes))
    low = region.at([trips[0 if up else -1] for trips, up in zip(loops, rising, strict=True)])
    return low, region.at([trips[-1 if up else 0] for trips, up in zip(loops, rising, strict=True)])


def out_of_bounds(program: Program) -> list[tuple[Line, Buffer]]:
    """The lines that touch bytes outside their buffer, judged by the two ends of each loop."""
    found: dict[Line, Buffer] = {}
    for core in program.cores:
        for instruction, loops in recorded(core.body):
            for _, region, _ in accesses(instruction):
                (low, high), buffer = ends(region, loops), region.buffer
                if high.bytes and (low.start < buffer.address or high.stop > buffer.address + buffer.bytes):
                    found.setdefault(instruction.line, buffer)
    return list(found.items())
