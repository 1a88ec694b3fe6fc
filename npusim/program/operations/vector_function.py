"""The steps of a vector function, and what they do to 256 B registers."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType
from npusim.errors import KernelError
from npusim.program.instructions import Arithmetic, Instruction, Line, Operand
from npusim.program.memory import REPEAT_BYTES, MovingSpan, Span
from npusim.program.operations.reducing import neutral, reduced
from npusim.program.operations.scalar import run_arithmetic
from npusim.program.operations.table import Opcode, function_of
from npusim.program.program import Block, unroll
from npusim.program.scalars import Formula, Registers, Scalar


class Across(Struct, frozen=True):
    """An operation that is not lane by lane: a key of `_ACROSS`, or a reduction of each `number` lanes."""

    name: str
    number: int = 0


def _exp_sub(lane: int, active: Array, first: Array, second: Array) -> Array:
    step = first.size // active.size
    pair = [source[lane % step :: step].astype(np.float32) for source in (first, second)]
    return np.where(active, np.exp(pair[0] - pair[1]), np.float32(0))


_ACROSS: dict[str, Callable[..., Array]] = {
    "select": lambda _, active, first, second: np.asarray(np.where(active, first, second)),
    "first_lane": lambda _, active, source: np.where(active, source[:1], np.zeros(1, source.dtype)),
    "count": lambda _, active, start: start + np.arange(active.size).astype(start.dtype),
    "exp_sub": _exp_sub,
}


class Prefix(Struct, frozen=True):
    """A mask over `width` lanes, of which the first `lanes` are set."""

    lanes: int
    width: int


Mask: TypeAlias = Prefix | int
"""A known mask, or the number of a mask register."""


class Compute(Instruction, frozen=True):
    """Writes the result of `op` to the first lanes of a register, and zeros to all that are not active."""

    work: str
    assumed: bool
    op: Opcode | Across
    dst: int
    dtype: DType
    args: tuple[int | Scalar, ...]
    value_dtype: DType
    mask: Mask
    width: int
    masks_sources: bool = True  # a source's inactive lanes do not matter


class Move(Instruction, frozen=True):
    """A load or a store. An indexed one may touch all of `region`."""

    writes: bool
    register: int
    region: Span | MovingSpan
    dtype: DType
    layout: Literal["dense", "broadcast", "indexed"]
    mask: Mask
    index: int | None = None


class Fence(Instruction, frozen=True):
    """Later loads see earlier stores."""


class VectorFunction(Formula, frozen=True):
    """Runs on a private image of its operands."""

    body: Block
    dst: tuple[Operand, ...]
    src: tuple[Operand, ...]

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        steps = list(unroll(self.body, tuple(registers.trips)))
        spans = [step.region.at(trips) for step, trips in steps if isinstance(step, Move)]
        base = min((span.start for span in spans), default=0)
        image = np.zeros(max((span.stop for span in spans), default=0) - base, np.uint8)
        written = np.zeros(image.size, bool)

        def place(operand: Operand) -> Array:
            span = operand.region.at(registers.trips)
            return (span.burst_starts()[:, None] + np.arange(span.length)).ravel() - base

        for operand, data in zip(self.src, sources, strict=True):
            image[place(operand)] = np.ascontiguousarray(data).view(np.uint8)
        vectors: dict[int, Array] = {}
        for step, trips in steps:
            if isinstance(step, Compute):
                _compute(step, vectors, registers._replace(trips=trips))
            elif isinstance(step, Move):
                first = step.region.at(trips).start - base
                window = slice(first, first + step.region.length)
                _move(step, vectors, image[window].view(step.dtype), written[window])
            elif isinstance(step, Arithmetic):
                run_arithmetic(step, registers._replace(trips=trips))
        places = [(place(operand), operand.dtype) for operand in self.dst]
        return [
            np.ma.masked_array(image[at].view(dtype), ~written[at[:: dtype.itemsize]]) for at, dtype in places
        ]


def _compute(step: Compute, vectors: dict[int, Array], registers: Registers) -> None:
    args = [
        _read(vectors, arg, step.line) if isinstance(arg, int) else registers.read(arg, step.value_dtype)
        for arg in step.args
    ]
    op, active = step.op, _active(step.mask, vectors, step.width, step.line)
    if not isinstance(op, Across):
        result = function_of(op)(*(arg[: active.size] for arg in args))
        result = np.where(active, result, np.zeros(1, result.dtype))
    elif op.name in _ACROSS:
        result = _ACROSS[op.name](op.number, active, *args)
    else:
        result = reduced(
            op.name, np.where(active, args[0], neutral(op.name, args[0].dtype)).reshape(-1, op.number)
        )
    vectors[step.dst] = _filled(result, step.dtype)


def _read(vectors: dict[int, Array], number: int, line: Line) -> Array:
    if number not in vectors:
        raise KernelError("a register is read before anything is written to it", line)
    return vectors[number]


def _active(mask: Mask, vectors: dict[int, Array], width: int, line: Line) -> Array:
    if isinstance(mask, Prefix):
        return np.arange(width) < mask.lanes
    return _read(vectors, mask, line)[:width]


def _filled(values: Array, dtype: DType) -> Array:
    register = np.zeros(REPEAT_BYTES // dtype.itemsize, dtype)
    register[: values.size] = values
    return register


def _move(step: Move, vectors: dict[int, Array], memory: Array, written: Array) -> None:
    lanes = REPEAT_BYTES // step.dtype.itemsize
    if step.index is not None:
        chosen = np.flatnonzero(_active(step.mask, vectors, lanes, step.line))
        places = _read(vectors, step.index, step.line)[chosen].astype(np.int64)
        if places.size and not 0 <= places.min() <= places.max() < memory.size:
            raise KernelError(f"an index lies outside the view of {memory.size} elements", step.line)
    elif step.layout == "broadcast":
        chosen, places = np.arange(lanes), np.zeros(lanes, np.int64)
    else:
        chosen = places = np.flatnonzero(_active(step.mask, vectors, memory.size, step.line))
    if step.writes:
        memory[places] = _read(vectors, step.register, step.line)[chosen]
        written.reshape(-1, step.dtype.itemsize)[places] = True
    else:
        vectors[step.register] = np.zeros(lanes, step.dtype)
        vectors[step.register][chosen] = memory[places]
