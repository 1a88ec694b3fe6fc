"""What each instruction does to the bytes of GM, the local memories and the DCache."""

from collections.abc import Callable

import numpy as np

from npusim.dtypes import Array, DType
from npusim.execution.cache import Cache
from npusim.execution.memory import Memory, is_far_outside, overlaps_itself
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Span
from npusim.program.operations.rearranging import Border
from npusim.program.operations.scalar import ATOMICS, run_arithmetic
from npusim.program.scalars import Registers
from npusim.program.units import GM, CoreKind


class Effects:
    """The memories that one core sees. Its own start as `junk`, as they do on the chip."""

    def __init__(
        self,
        hardware: Hardware,
        kind: CoreKind,
        gm: Memory,
        junk: Array,
        other: Callable[[int], "Effects"] | None = None,
    ) -> None:
        """`other` gives those of any core, in a launch whose cores write into each other's memories."""
        self._other = other
        self._gm, self._junk, self._memories = gm, junk, {GM: gm}
        self._sizes = {row.space: row.size_bytes(hardware) for row in kind.memories}
        self._cache = Cache(hardware.dcache, gm)

    def apply(self, instruction: isa.Instruction, registers: Registers) -> Array | None:
        """Returns what a load or an atomic reads. Other work that is far out of bounds is skipped."""
        trips = registers.trips
        if isinstance(instruction, isa.Copy | isa.Vector | isa.Cube | isa.Store) and any(
            is_far_outside(region.at(trips)) for _, region, _ in isa.accesses(instruction)
        ):
            self._gm.has_skipped = True
        elif isinstance(instruction, isa.Copy):
            self._copy(instruction, registers)
        elif isinstance(instruction, isa.Vector):
            self._vector(instruction, registers)
        elif isinstance(instruction, isa.Cube):
            self._cube(instruction, registers)
        elif isinstance(instruction, isa.ScalarAccess):
            return self._scalar(instruction, registers)
        elif isinstance(instruction, isa.Arithmetic):
            run_arithmetic(instruction, registers)
        elif isinstance(instruction, isa.Preload):
            self._cache.load(instruction.region.at(trips))
        elif isinstance(instruction, isa.Clean):
            lines = None if instruction.region is None else instruction.region.at(trips)
            self._cache.clean(lines, instruction.discard)
        return None

    def _memory(self, span: Span) -> Memory:
        if (space := span.buffer.space) not in self._memories:
            self._memories[space] = Memory(0, np.resize(self._junk, self._sizes[space]))
        return self._memories[space]

    def _copy(self, copy: isa.Copy, registers: Registers) -> None:
        dst, src = copy.dst.at(registers.trips), copy.src.at(registers.trips)
        if not (dst.bytes and src.bytes):
            return
        data = self._memory(src).read(src)
        if isinstance(copy.padding, Border):
            data = copy.padding.surround(data, registers)
        elif copy.padding:
            data = _padded(data.reshape(dst.bursts, -1), dst.length, copy.padding, registers)
        if copy.atomic:
            op, dtype = copy.atomic
            self._update(dst, dtype, op, data.view(dtype))
        else:
            self._memory(dst).write(dst, data)

    def _vector(self, vector: isa.Vector, registers: Registers) -> None:
        spans, sources = (
            [each.region.at(registers.trips) for each in side] for side in (vector.dst, vector.src)
        )
        if spans and not any(span.bytes for span in spans):
            return
        inputs = [
            self._memory(span).read(span).view(src.dtype)
            for span, src in zip(sources, vector.src, strict=True)
        ]
        with np.errstate(all="ignore"):
            results = vector.formula.apply(registers, inputs)
        for operand, span, result in zip(vector.dst, spans, results, strict=True):
            keep = None
            if type(result) is not np.ndarray and np.ma.isMaskedArray(result):
                keep = np.repeat(np.ma.getmaskarray(result), operand.dtype.itemsize)
            self._memory(span).write(span, _raw(result, operand.dtype), keep)

    def _cube(self, cube: isa.Cube, registers: Registers) -> None:
        spans, sources = ([each.region.at(registers.trips) for each in side] for side in (cube.dst, cube.src))
        if not cube.amount or not any(span.bytes for span in spans):
            return
        with np.errstate(all="ignore"):
            results = cube.formula.apply(registers, [self._memory(span).read(span) for span in sources])
        for number, (span, result) in enumerate(zip(spans, results, strict=True)):
            if cube.atomic:
                self._update(span, cube.atomic[1], cube.atomic[0], result.view(cube.atomic[1]))
            else:
                owner = self._other(cube.owners[number]) if cube.owners and self._other else self
                owner._memory(span).write(span, result)

    def _scalar(self, access: isa.ScalarAccess, registers: Registers) -> Array | None:
        span, dtype = access.region.at(registers.trips), access.dtype
        cached = access.cached and not span.buffer.is_local
        if not span.dims:
            span = Span(
                span.buffer, span.start, dtype.itemsize, ((span.length // dtype.itemsize, dtype.itemsize),)
            )
        if isinstance(access, isa.Store):
            raw = _raw(registers.read(access.value, dtype), dtype)
            if raw.size == dtype.itemsize < span.length:
                raw = np.tile(raw, span.length // dtype.itemsize)
            if cached:
                self._cache.store(span, raw)
            elif span.bytes:
                self._memory(span).write(span, raw)
            return None
        assert isinstance(access, isa.Load | isa.Atomic)
        if isinstance(access, isa.Atomic):
            operand = np.concatenate([registers.read(arg, dtype) for arg in access.args])
            values = self._update(span, dtype, access.op, operand)
        else:
            values = (self._cache.load(span) if cached else self._memory(span).read(span)).view(dtype)
        if access.result:
            registers.slots[access.result.number] = values
        return values

    def _update(self, span: Span, dtype: DType, op: str, operand: Array) -> Array:
        """An atomic read-modify-write of GM. Returns the old values."""
        if span.dims and span.bytes and overlaps_itself(span):
            whole = op == "cas" or operand.size == 1
            parts = [operand] * span.bursts if whole else np.split(operand, span.bursts)
            bursts = [Span(span.buffer, start, span.length) for start in span.burst_starts().tolist()]
            return np.concatenate(
                [self._update(burst, dtype, op, part) for burst, part in zip(bursts, parts, strict=True)]
            )
        old = self._gm.read(span).view(dtype)
        with np.errstate(all="ignore"):
            self._gm.write(span, _raw(np.broadcast_to(ATOMICS[op](old, operand), old.shape), dtype))
        return old


def _raw(values: Array, dtype: DType) -> Array:
    return np.ascontiguousarray(values, dtype).reshape(-1).view(np.uint8)


def _padded(rows: Array, length: int, padding: isa.Padding, registers: Registers) -> Array:
    fill = padding.pattern(registers)
    pattern = rows[:, : padding.width] if fill is None else fill[None, :]
    padded = np.empty((len(rows), length), np.uint8)
    left, right = padding.left_bytes, padding.left_bytes + rows.shape[1]
    padded[:, left:right] = rows
    for first, stop in ((0, left), (right, length)):
        padded[:, first:stop] = pattern[:, np.arange(first, stop) % pattern.shape[1]]
    return padded.ravel()
