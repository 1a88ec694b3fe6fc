"""Formulas that sum, or find a maximum or a minimum."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from npusim.dtypes import Array, DType
from npusim.program.memory import REPEAT_BYTES
from npusim.program.operations.lanes import Lanes
from npusim.program.operations.rounding import saturated
from npusim.program.scalars import Formula, Registers, convert


def neutral(op: str, dtype: DType) -> Any:
    low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-np.inf, np.inf)
    return dtype.type({"sum": 0, "max": low, "min": high}[op])


def reduced(op: str, table: Array, saturates: bool = False) -> Array:
    """Along the last axis, of a power of two. A sum adds neighbours first, and rounds at each step."""
    if op != "sum":
        return np.asarray(getattr(table, op)(axis=-1))
    while table.shape[-1] > 1:
        table = table[..., 0::2] + table[..., 1::2]
        table = saturated(table) if saturates else table
    return table[..., 0]


def first_best(op: str, table: Array, active: Array) -> tuple[Array, Array]:
    """The maximum or minimum of each row's active elements, and its index. NaN wins, and +0 is above -0."""
    table = np.where(active, table, neutral(op, table.dtype))
    keys = table.astype(np.float64)
    if table.dtype.kind not in "iu":
        keys = np.where(keys == 0, np.copysign(np.finfo(np.float64).tiny, keys), keys)
    hits = active & ((keys == getattr(keys, op)(axis=-1, keepdims=True)) | np.isnan(keys))
    indices = hits.argmax(axis=-1)
    return table[np.arange(len(table)), indices], indices


class Reduce(Formula, frozen=True):
    """Each `group` elements give a record. `dst` holds `kept` records of each repeat, and `total` in all."""

    op: str
    lanes: Lanes
    group: int
    record: tuple[str, ...]
    kept: int
    total: int
    saturates: bool = False

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        (source,) = sources
        shape = (self.lanes.repeats, self.lanes.width // self.group, self.group)
        active = self.lanes.active().reshape(shape)
        table = np.where(active, self.lanes.spread(source).reshape(shape), neutral(self.op, source.dtype))
        values = reduced(self.op, table, self.saturates)
        hits = active & ((table == values[..., None]) | np.isnan(table))
        indices = hits.argmax(axis=-1).astype(f"u{source.itemsize}").view(source.dtype)
        parts = {"value": values, "index": indices, "zero": np.zeros_like(values)}
        records = np.stack([parts[part] for part in self.record], axis=-1)
        unused = np.broadcast_to(~active.any(axis=-1, keepdims=True), records.shape)
        flat = np.ma.masked_array(records, unused)[:, : self.kept].ravel()
        return [flat[: self.total * len(self.record)]]


class Accumulate(Formula, frozen=True):
    """Leaves the source's sum, maximum or minimum in the accumulator, with the first such index.

    The source is the part of a tensor from the element `first` on; any earlier part is in the accumulator.
    The repeats' sums are added in order, in float32. With `pairs`, a value and an index for each repeat are
    the result.
    """

    op: str
    first: int = 0
    pairs: bool = False
    saturates: bool = False

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        (source,), special = sources, registers.special
        width = REPEAT_BYTES // source.itemsize
        table = np.pad(source, (0, -source.size % width), constant_values=neutral(self.op, source.dtype))
        table = table.reshape(-1, width)
        values = reduced(self.op, table, self.saturates)
        if self.op == "sum":
            total = np.cumsum(values, dtype=np.float32)[-1:].astype(source.dtype)
            special["accumulator"] = saturated(total) if self.saturates else total
            return []
        best, bits = getattr(np, f"arg{self.op}"), f"u{source.itemsize}"
        index = int(best(source))
        if not self.first or best(np.append(special["accumulator"], source[index])):
            special["accumulator"] = source[[index]]
            special["index"] = convert(self.first + index, np.dtype(bits)).view(source.dtype)
        indices = best(table, axis=1).astype(bits).view(source.dtype)
        return [np.stack([values, indices], axis=1).ravel()] if self.pairs else []
