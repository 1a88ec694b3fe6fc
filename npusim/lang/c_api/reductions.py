"""Reductions on UB (A2/A3)."""

from functools import partial

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array
from npusim.lang.c_api.invocation import Invocation
from npusim.lang.c_api.lanes import Lanes, select_lanes
from npusim.lang.c_api.operations import tree_sum
from npusim.lang.c_api.rows import A2, FLOATS, Row, Section
from npusim.lang.c_api.walks import Path, Walk, check_overlap
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES

_RECORDS = {
    "value_index": ("value", "index"),
    "index_value": ("index", "value"),
    "only_value": ("value",),
    "only_index": ("index",),
}


class _Reduce(Struct, frozen=True):
    """Each `group` elements give a record. `dst` holds `kept` records of each repeat, and `total` in all."""

    op: str
    lanes: Lanes
    group: int
    record: tuple[str, ...]
    kept: int
    total: int

    def __call__(self, source: Array) -> list[Array]:
        shape = (self.lanes.repeats, self.lanes.width // self.group, self.group)
        active = self.lanes.active().reshape(shape)
        neutral = source.dtype.type({"sum": 0, "max": -np.inf, "min": np.inf}[self.op])
        table = np.where(active, self.lanes.spread(source).reshape(shape), neutral)
        with np.errstate(all="ignore"):
            values = tree_sum(table) if self.op == "sum" else getattr(table, self.op)(axis=-1)
        hits = active & ((table == values[..., None]) | np.isnan(table))
        indices = hits.argmax(axis=-1).astype(f"u{source.itemsize}").view(source.dtype)
        records = np.stack([{"value": values, "index": indices}[part] for part in self.record], axis=-1)
        unused = np.broadcast_to(~active.any(axis=-1, keepdims=True), records.shape)
        flat = np.ma.masked_array(records, unused)[:, : self.kept].ravel()
        return [flat[: self.total * len(self.record)]]


def _reduce(call: Invocation, op: str, scope: str, record: tuple[str, ...] = ("value",)) -> None:
    src = call.ub("src")
    dtype = call.dtype(src)
    size = dtype.itemsize
    group = {"repeat": REPEAT_BYTES // size, "datablock": BLOCK_BYTES // size, "pair": 2}[scope]
    repeat_bytes = REPEAT_BYTES // size // group * len(record) * size
    alignment = min(repeat_bytes, BLOCK_BYTES) if op == "sum" or scope != "repeat" else 2 * size
    dst = call.ub("dst", alignment)
    if record != ("index",) or dst.dtype.kind not in "iu":
        call.dtype(src, dst)
    lanes, walks = select_lanes(call, {"src": src})
    stride = call.field("dst_repeat_stride", 16) if "dst_repeat_stride" in call.args else 1

    record_bytes = len(record) * size
    kept = -(-min(lanes.mask.bit_length(), lanes.count) // group)
    if stride == 1 and kept * group == lanes.width:
        total = -(-lanes.count // group)
        path = Path(total * record_bytes, chunk=repeat_bytes)
    else:
        total = kept * lanes.repeats
        path = Path(kept * record_bytes, ((lanes.repeats, stride * repeat_bytes),))
    results = Walk(dst.view(dtype), path, 0, 0)
    check_overlap(call, results, walks["src"], "src")
    compute = _Reduce(op, lanes, group, record, kept, total)
    call.vector(dtype, lanes.repeats, [results.operand], [walks["src"].operand], compute)


def _row(op: str, scope: str, cost: str, meaning: str, order: str = "") -> Row:
    return Row(
        f"asc_{scope}_reduce_{op}" + (f"_{order}" if order else ""),
        ("dst, src, count", "dst, src, R"),
        partial(_reduce, op=op, scope=scope, record=_RECORDS[order or "only_value"]),
        meaning,
        archs=A2,
        dtypes=FLOATS,
        cost=cost,
        sync=True,
        family=meaning,
    )


SECTION = Section(
    "Reductions on UB",
    """
A sum adds neighbours first, as a binary tree, and rounds each partial sum to the type. An index counts from
the start of its repeat, names the first such element, and is stored as the bits of an unsigned integer. A
group with no active element leaves its result unwritten.
""",
    [
        _row("sum", "repeat", "reduce", "One sum for each repeat. `dst_repeat_stride` is in elements."),
        *(
            _row(
                op,
                "repeat",
                "reduce",
                "One record for each repeat, in the order of the name. `dst_repeat_stride` is in records, "
                "and `dst` is aligned to two elements.",
                order,
            )
            for op in ("max", "min")
            for order in _RECORDS
        ),
        *(
            _row(op, "datablock", "block_reduce", "One result for each block. `dst_repeat_stride` is in 8s.")
            for op in ("sum", "max", "min")
        ),
        _row("sum", "pair", "simple", "Adds neighbours. `dst_repeat_stride` is in half repeats."),
    ],
)
