"""What the steps of a vector function do to its registers and to UB."""

from collections.abc import Callable, Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.errors import KernelError
from npusim.program.instructions import Arithmetic, Line, Operand
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES, Span
from npusim.program.operations.rearranging import block_places
from npusim.program.operations.reducing import first_best, reduced
from npusim.program.operations.register_steps import Across, Compute, KnownMask, Move, moved, places
from npusim.program.operations.scalar import run_arithmetic
from npusim.program.operations.table import function_of
from npusim.program.program import Block, unroll
from npusim.program.scalars import Formula, Registers


class VectorFunction(Formula, frozen=True):
    """Runs on a private image of its operands."""

    body: Block
    dst: tuple[Operand, ...]
    src: tuple[Operand, ...]

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        steps = list(unroll(self.body, tuple(registers.trips)))
        unit = _Unit([step.region.at(trips) for step, trips in steps if isinstance(step, Move)])
        for operand, data in zip(self.src, sources, strict=True):
            at = unit.addresses(operand.region.at(registers.trips))
            unit.image[at] = np.ascontiguousarray(data).view(np.uint8)
        for step, trips in steps:
            if isinstance(step, Compute):
                unit.compute(step, registers._replace(trips=trips))
            elif isinstance(step, Move):
                unit.move(step, step.region.at(trips))
            elif isinstance(step, Arithmetic):
                run_arithmetic(step, registers._replace(trips=trips))
        return [unit.result(operand, operand.region.at(registers.trips)) for operand in self.dst]


class _Unit:
    """The registers, as bytes or as the bits of a mask, and an image of the part of UB that is in use."""

    def __init__(self, spans: Sequence[Span]) -> None:
        spans = [span for span in spans if span.bytes]
        self._base = min((span.start for span in spans), default=0) // BLOCK_BYTES * BLOCK_BYTES
        self.image = np.zeros(max((span.stop for span in spans), default=0) - self._base, np.uint8)
        self._written = np.zeros(self.image.size, bool)
        self._vectors: dict[int, Array] = {}
        self._pending: dict[int | None, tuple[Array, Array]] = {}  # addresses, and their bytes

    def addresses(self, span: Span) -> Array:
        return np.asarray(span.burst_starts()[:, None] + np.arange(span.length)).ravel() - self._base

    def result(self, operand: Operand, span: Span) -> Array:
        at = self.addresses(span)
        is_written = self._written[at].reshape(-1, operand.dtype.itemsize).all(axis=1)
        return np.ma.masked_array(self.image[at].view(operand.dtype), ~is_written)

    def _read(self, number: int, line: Line) -> Array:
        if number not in self._vectors:
            raise KernelError("a register is read before anything is written to it", line)
        return self._vectors[number]

    def _active(self, step: Compute | Move) -> Array:
        if isinstance(step.mask, KnownMask):
            return step.mask.lanes(step.lane_bytes)
        return self._read(step.mask, step.line)[:: step.lane_bytes].astype(bool)

    def compute(self, step: Compute, registers: Registers) -> None:
        op, active = step.op, self._active(step)
        if op == Across("merge"):
            self._vectors.setdefault(step.dst, np.zeros(REPEAT_BYTES, np.uint8))
        args = [
            self._read(arg, step.line).view(step.value_dtype)
            if isinstance(arg, int)
            else registers.read(arg, step.value_dtype)
            for arg in step.args
        ]
        result = np.zeros(REPEAT_BYTES // step.dtype.itemsize, step.dtype)
        if isinstance(op, Across) and op.name in _ACROSS:
            values = _ACROSS[op.name](op, active, *args)
            result[: values.size] = values
        else:
            function = _exp_sub if isinstance(op, Across) else function_of(op)
            used = np.s_[step.part :: active.size // result.size] if active.size > result.size else np.s_[:]
            values = function(*(arg[used] if arg.size > 1 else arg for arg in args))
            filled = np.s_[step.part :: result.size // active.size] if active.size < result.size else np.s_[:]
            result[filled] = np.where(active[used], values, np.zeros(1, values.dtype))
        self._vectors[step.dst] = result.view(np.uint8)

    def move(self, step: Move, span: Span) -> None:
        if step.layout == "flush":
            self._write(*self._pending.pop(step.pending, _NOTHING))
        elif step.of_mask:
            self._move_bits(step, self.addresses(span))
        else:
            active = self._active(step)
            if step.index is None:
                chosen, offsets = moved(step.layout, step.dtype.itemsize, step.writes, active)
            else:
                chosen, offsets = self._indexed(step, span, active)
            at = self.addresses(span)[offsets] if span.dims else offsets + (span.start - self._base)
            numbers = step.registers
            if step.writes:
                self._store(step, at, np.concatenate([self._read(n, step.line) for n in numbers])[chosen])
            else:
                loaded = np.zeros((len(numbers), REPEAT_BYTES), np.uint8)
                loaded.ravel()[chosen] = self.image[at]
                self._vectors.update(zip(numbers, loaded, strict=True))

    def _indexed(self, step: Move, span: Span, active: Array) -> tuple[Array, Array]:
        assert step.index is not None
        indices, size = self._read(step.index, step.line), step.dtype.itemsize
        if step.layout == "indexed_blocks":
            chosen = active.repeat(size)
            is_read = chosen.reshape(-1, BLOCK_BYTES).any(axis=1)
            starts = np.where(is_read, indices.view(np.uint32)[: is_read.size], 0)
            return np.flatnonzero(chosen), block_places(starts, span.length, step.line)[chosen]
        lanes = np.flatnonzero(active)
        elements = indices.view(f"u{step.lane_bytes}")[lanes].astype(np.int64)
        if elements.size and elements.max() >= span.length // size:
            raise KernelError(f"an index lies outside the view of {span.length // size} elements", step.line)
        within = np.arange(size)
        return (lanes[:, None] * step.lane_bytes + within).ravel(), (
            elements[:, None] * size + within
        ).ravel()

    def _move_bits(self, step: Move, at: Array) -> None:
        offsets = places(step.layout, 1)
        if step.writes:
            bits = self._read(step.register, step.line) if step.known is None else step.known.lanes(1)
            self._store(step, at, np.packbits(bits[offsets >= 0], bitorder="little"))
        else:
            self._vectors[step.register] = np.unpackbits(self.image[at], bitorder="little")[offsets]

    def _store(self, step: Move, at: Array, data: Array) -> None:
        if step.pending is not None and at.size:
            held_at, held = self._pending.get(step.pending, _NOTHING)
            if held_at.size and held_at[-1] + 1 == at[0]:
                at, data = np.concatenate([held_at, at]), np.concatenate([held, data])
            stays = at >= (at[-1] + 1) // BLOCK_BYTES * BLOCK_BYTES
            self._pending[step.pending] = at[stays], data[stays]
            at, data = at[~stays], data[~stays]
        self._write(at, data)

    def _write(self, at: Array, data: Array) -> None:
        self.image[at], self._written[at] = data, True


_NOTHING = np.zeros(0, np.int64), np.zeros(0, np.uint8)


def _exp_sub(first: Array, second: Array) -> Array:
    return np.asarray(np.exp(first.astype(np.float32) - second.astype(np.float32)))


def _select(_: Across, active: Array, first: Array, second: Array) -> Array:
    return np.where(active, first, second)


def _count(op: Across, active: Array, start: Array) -> Array:
    """Upwards from the first lane, or with a number of -1 from the last."""
    return np.asarray(start + np.arange(active.size)[:: op.number].astype(start.dtype))


def _sum(op: Across, active: Array, source: Array) -> Array:
    """Integers are summed in 64 bits, of which the register keeps as many as its type has."""
    wide = source.astype(np.int64) if source.dtype.kind in "iu" else source
    return reduced(
        "sum", np.where(active, wide, np.zeros(1, wide.dtype)).reshape(-1, op.number), op.saturates
    )


def _best(op: Across, active: Array, source: Array) -> Array:
    """Over a whole register, the index follows the value."""
    values, indices = first_best(op.name, source.reshape(-1, op.number), active.reshape(-1, op.number))
    if values.size > 1:
        return values
    return np.append(values, indices.astype(f"u{source.itemsize}").view(source.dtype))


def _to_mask(op: Across, _: Array, source: Array) -> Array:
    """A part of the source has a bit for each lane of the source's own type."""
    bits = np.unpackbits(source.view(np.uint8), bitorder="little").reshape(-1, source.size)
    return np.asarray(bits[op.number].repeat(source.itemsize))


_ACROSS: dict[str, Callable[..., Array]] = {
    "select": _select,
    "merge": _select,
    "first_lane": lambda _, active, source: np.where(active, source[:1], np.zeros(1, source.dtype)),
    "count": _count,
    "sum": _sum,
    "max": _best,
    "min": _best,
    "to_mask": _to_mask,
}
