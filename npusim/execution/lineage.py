"""Following a wrong byte back through the instructions that ran."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.memory import Span
from npusim.program.program import Program, unroll
from npusim.program.units import GM, Pipe

MAX_STEPS = 5

_Ran = Sequence[tuple[Instruction, Sequence[int]]]


class Lineage(NamedTuple):
    core: int
    pipe: Pipe
    line: isa.Line
    text: str


def lineage(program: Program, address: int) -> Lineage | None:
    """The last write of a GM byte, and what last wrote each local buffer that it came from."""
    for core in reversed(range(len(program.cores))):
        ran = list(unroll(program.cores[core].body))
        if found := _last_write(ran, len(ran), GM, address):
            write = ran[found[0]][0]
            text = f"{_name(write)} on core {core} last wrote it"
            steps = "".join(f"; {step}" for step in _steps(ran, *found))
            return Lineage(core, isa.accesses(write)[-1][0], write.line, text + steps)
    return None


def _steps(ran: _Ran, position: int, share: float) -> list[str]:
    """Breadth first. `share` is how far into an operand the byte lies, which element-wise work keeps."""
    steps: list[str] = []
    pending = [(position, share)]
    while pending and len(steps) < MAX_STEPS:
        position, share = pending.pop(0)
        reader, trips = ran[position]
        for _, region, write in isa.accesses(reader):
            span = region.at(trips)
            if write or not span.buffer.is_local or not span.bytes:
                continue
            burst, offset = divmod(int(share * span.bytes), span.length)
            found = _last_write(ran, position, span.buffer.space, int(span.burst_starts()[burst]) + offset)
            source = "which nothing had written"
            if found:
                earlier = " in an earlier pass" if ran[found[0]][0].line == reader.line else ""
                source = f"last written by {_name(ran[found[0]][0])}{earlier}"
                pending.append(found)
            step = f"{_name(reader)} read {span.buffer}, {source}"
            steps += [] if step in steps else [step]
    return steps


def _last_write(ran: _Ran, before: int, space: str, address: int) -> tuple[int, float] | None:
    for position in reversed(range(before)):
        for _, region, write in isa.accesses(ran[position][0]):
            if (
                write
                and region.buffer.space == space
                and (share := _share(region.at(ran[position][1]), address)) is not None
            ):
                return position, share
    return None


def _share(span: Span, address: int) -> float | None:
    if not span.start <= address < span.stop:
        return None
    offsets = address - span.burst_starts()
    hits = np.flatnonzero((offsets >= 0) & (offsets < span.length))
    return float(hits[-1] * span.length + offsets[hits[-1]] + 0.5) / span.bytes if hits.size else None


def _name(instruction: Instruction) -> str:
    name = (
        instruction.name
        if isinstance(instruction, isa.Vector | isa.Cube)
        else f"the {type(instruction).__name__.lower()}"
    )
    return f"{name} at {instruction.line}"
