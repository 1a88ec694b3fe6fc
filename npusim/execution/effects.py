"""What each instruction does to the bytes of GM, UB and the DCache."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from npusim.dtypes import Array, DType
from npusim.execution.cache import Cache
from npusim.execution.memory import Memory, is_far_outside, overlaps_itself
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Span

_UPDATES: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "max": np.maximum,
    "min": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "exch": lambda old, value: value,
    "inc": lambda old, value: np.where(old >= value, 0, old + 1),
    "dec": lambda old, value: np.where((old == 0) | (old > value), value, old - 1),
    "cas": lambda old, pair: np.where(old == pair[0], pair[1], old),
}


class Effects:
    """The memories that one core sees. UB starts as `junk`, as it does on the chip."""

    def __init__(self, hardware: Hardware, gm: Memory, junk: Array) -> None:
        self._hardware, self._gm, self._junk = hardware, gm, junk
        self._cache = Cache(hardware.dcache, gm)

    @cached_property
    def _ub(self) -> Memory:
        size = self._hardware.ub.physical_bytes
        return Memory(0, np.tile(self._junk, size // self._junk.size + 1)[:size])

    def apply(self, instruction: isa.Instruction, data: Array | None) -> Array | None:
        """Returns what a load or an atomic reads. Other work that is far out of bounds is skipped."""
        if isinstance(instruction, isa.Copy | isa.Vector | isa.Store) and any(
            is_far_outside(region.at(())) for _, region, _ in isa.accesses(instruction)
        ):
            self._gm.has_skipped = True
            return None
        if isinstance(instruction, isa.Copy):
            self._copy(instruction)
        elif isinstance(instruction, isa.Vector):
            self._vector(instruction)
        elif isinstance(instruction, isa.ScalarAccess):
            return self._scalar(instruction, data)
        elif isinstance(instruction, isa.Preload):
            self._cache.load(instruction.region.at(()))
        elif isinstance(instruction, isa.Clean):
            lines = None if instruction.region is None else instruction.region.at(())
            self._cache.clean(lines, instruction.discard)
        return None

    def _memory(self, span: Span) -> Memory:
        return self._ub if span.buffer.space == "UB" else self._gm

    def _copy(self, copy: isa.Copy) -> None:
        dst, src = copy.dst.at(()), copy.src.at(())
        if not (dst.bytes and src.bytes):
            return
        data = self._memory(src).read(src)
        if copy.padding:
            data = _padded(data.reshape(dst.bursts, -1), dst.length, copy.padding)
        if copy.atomic:
            op, dtype = copy.atomic
            self._update(dst, dtype, op, data.view(dtype))
        else:
            self._memory(dst).write(dst, data)

    def _vector(self, vector: isa.Vector) -> None:
        spans = [operand.region.at(()) for operand in vector.dst]
        if spans and not any(span.bytes for span in spans):
            return
        inputs = [self._ub.read(operand.region.at(())).view(operand.dtype) for operand in vector.src]
        for operand, span, result in zip(vector.dst, spans, vector.compute(*inputs), strict=True):
            keep = None
            if type(result) is not np.ndarray and np.ma.isMaskedArray(result):
                keep = np.repeat(np.ma.getmaskarray(result), operand.dtype.itemsize)
            self._ub.write(span, _raw(result, operand.dtype), keep)

    def _scalar(self, access: isa.ScalarAccess, data: Array | None) -> Array | None:
        span, dtype = access.region.at(()), access.dtype
        cached = access.cached and span.buffer.space == "GM"
        if not span.dims:
            span = Span(
                span.buffer, span.start, dtype.itemsize, ((span.length // dtype.itemsize, dtype.itemsize),)
            )
        if isinstance(access, isa.Load):
            return (self._cache.load(span) if cached else self._memory(span).read(span)).view(dtype)
        assert data is not None
        if isinstance(access, isa.Atomic):
            return self._update(span, dtype, access.op, np.ravel(data).astype(dtype))
        raw = _raw(data, dtype)
        if raw.size == dtype.itemsize < span.length:
            raw = np.tile(raw, span.length // dtype.itemsize)
        if cached:
            self._cache.store(span, raw)
        elif span.bytes:
            self._memory(span).write(span, raw)
        return None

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
            self._gm.write(span, _raw(np.broadcast_to(_UPDATES[op](old, operand), old.shape), dtype))
        return old


def _raw(values: Array, dtype: DType) -> Array:
    return np.ascontiguousarray(values, dtype).reshape(-1).view(np.uint8)


def _padded(rows: Array, length: int, padding: isa.Padding) -> Array:
    if isinstance(padding.fill, int):
        pattern = rows[:, : padding.fill]
    else:
        pattern = np.frombuffer(padding.fill, np.uint8)[None, :]
    padded = np.empty((len(rows), length), np.uint8)
    left, right = padding.left_bytes, padding.left_bytes + rows.shape[1]
    padded[:, left:right] = rows
    for first, stop in ((0, left), (right, length)):
        padded[:, first:stop] = pattern[:, np.arange(first, stop) % pattern.shape[1]]
    return padded.ravel()
