"""Reductions on UB (A2/A3)."""

from functools import partial

from npusim.frontends.python.c_api.control import saturates
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_overlap
from npusim.frontends.python.c_api.leaks import checked_lanes
from npusim.frontends.python.c_api.rows import A2, Row, Section
from npusim.frontends.python.portable.walks import Walk
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES
from npusim.program.operations.lanes import Path
from npusim.program.operations.reducing import Reduce
from npusim.program.operations.table import FLOATS

_RECORDS = {
    "value_index": ("value", "index"),
    "index_value": ("index", "value"),
    "only_value": ("value",),
    "only_index": ("index",),
}


def _reduce(call: Invocation, op: str, scope: str, record: tuple[str, ...] = ("value",)) -> None:
    src = call.ub("src")
    dtype = call.dtype(src)
    size, only_index = dtype.itemsize, record == ("index",)
    if only_index and size == 2:
        record = ("index", "zero")  # a uint32
    group = {"repeat": REPEAT_BYTES // size, "datablock": BLOCK_BYTES // size, "pair": 2}[scope]
    repeat_bytes = REPEAT_BYTES // size // group * len(record) * size
    alignment = min(repeat_bytes, BLOCK_BYTES) if op == "sum" or scope != "repeat" else 2 * size
    dst = call.ub("dst", alignment)
    if not only_index or dst.dtype.kind not in "iu":
        call.dtype(src, dst)
    lanes, walks = checked_lanes(call, {"src": src})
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
    compute = Reduce(op, lanes, group, record, kept, total, op == "sum" and saturates(call, dtype))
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
the start of its repeat, names the first such element, and is stored as the bits of an unsigned integer: of
32 bits for `only_index`, and else as wide as the value. A group with no active element leaves its result
unwritten.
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
