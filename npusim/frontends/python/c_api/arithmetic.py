"""Element-wise calls on UB, compares and masks (A2/A3)."""

from functools import partial

import numpy as np

from npusim.frontends.python.c_api.control import governed
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_overlap
from npusim.frontends.python.c_api.leaks import checked_lanes
from npusim.frontends.python.c_api.rows import A2, Row, Section
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.operations.elementwise import COMPARE_REGISTER_BYTES, Chain, Compare, Map, MoveBits
from npusim.program.operations.lanes import Path
from npusim.program.operations.table import (
    BITS_16,
    BITS_32,
    COMPARISONS,
    FLOATS,
    OPERATIONS,
    Operation,
    compare_dtypes,
)

_MAY_CHAIN = ("asc_add", "asc_sub", "asc_mul", "asc_max", "asc_min")
_REMARKS = {
    "sub_scalar": ". The value is negated in float32, whatever its type, and added.",
    "fma": ". float16 sources may also go into float32.",
}


def _operands(call: Invocation, *names: str) -> dict[str, Tensor]:
    return {name: call.ub(name) for name in names if name in call.args}


def _apply(call: Invocation, op: str, accumulates: bool = False) -> None:
    tensors = _operands(call, "dst", "src", "src0", "src1")
    is_mixed = op == "fma" and tensors["src0"].dtype == np.float16 and tensors["dst"].dtype == np.float32
    if is_mixed:
        call.dtype(tensors["src0"], tensors["src1"])
    dtype = tensors["dst"].dtype if is_mixed else call.dtype(*tensors.values())
    value = call.scalar(dtype) if "value" in call.args else None
    opcode = governed(call, "add_negated" if op == "sub_scalar" else op, dtype)
    lanes, sources = checked_lanes(call, tensors)
    dst = sources.pop("dst")
    if accumulates:
        sources["dst"] = dst
    compute: Map | Chain = Map(opcode, lanes, dtype, value)
    for name, source in sources.items():
        chained = name == "src1" and call.row.name in _MAY_CHAIN and dtype != np.int16
        chained = chained and 0 in (dst.repeat_stride, source.repeat_stride)
        check_overlap(call, dst, source, name, chained)
        if chained and (shift := dst.distance(source)) is not None:
            compute = Chain(opcode, lanes, dst.path, source.path, shift)
    call.vector(dtype, lanes.repeats, [dst.operand], [walk.operand for walk in sources.values()], compute)


def _compare(call: Invocation, mode: str) -> None:
    tensors = _operands(call, "src", "src0", "src1")
    dtype = call.dtype(*tensors.values())
    value = call.scalar(dtype) if "value" in call.args else None
    to_ub = "dst" in call.args
    lanes, sources = checked_lanes(call, tensors, masked=False, repeats=None if to_ub else 1)
    results = []
    if to_ub:
        dst = Walk(call.ub("dst").view(np.uint8), Path(lanes.count // 8, chunk=lanes.width // 8), 0, 0)
        results.append(dst.operand)
        for name, source in sources.items():
            check_overlap(call, dst, source, name)
    compute = Compare(mode, value, not to_ub)
    call.vector(dtype, lanes.repeats, results, [walk.operand for walk in sources.values()], compute)


def _move_bits(call: Invocation) -> None:
    (parameter,) = call.args
    bits = Walk(call.ub(parameter).view(np.uint8), Path(COMPARE_REGISTER_BYTES), 0, 0).operand
    dst, src = ([bits], []) if parameter == "dst" else ([], [bits])
    call.vector(bits.dtype, 1, dst, src, MoveBits())


def _set_mask(call: Invocation) -> None:
    high, low = (call.whole(name, call.args[name]) % 2**64 for name in ("high", "low"))
    call.state.mask, call.state.mask_line = high << 64 | low, call.recorder.line()
    call.scalar_ops()


def _set_mask_mode(call: Invocation, counts: bool) -> None:
    call.state.mask_counts, call.state.mode_line = counts, call.recorder.line()
    call.scalar_ops()


def _operation_row(name: str, operation: Operation) -> Row:
    operands = f"dst, {operation.operands}"
    return Row(
        f"asc_{name}",
        (f"{operands}, count", f"{operands}, {'B' if 'src1' in operands else 'U'}"),
        partial(_apply, op=name, accumulates=operation.accumulates),
        f"`dst = {operation.meaning}`" + _REMARKS.get(name, ""),
        archs=A2,
        dtypes=operation.dtypes,
        cost=operation.cost,
        assumed=A2 if operation.is_assumed_on(False) else (),
        sync=True,
    )


def _compare_rows(suffix: str, signatures: tuple[str, ...], meaning: str) -> list[Row]:
    return [
        Row(
            f"asc_{name}{suffix}",
            signatures,
            partial(_compare, mode=name),
            meaning,
            archs=A2,
            dtypes=compare_dtypes(name, False),
            cost="simple",
            sync=True,
            family=f"compare{suffix}",
        )
        for name in COMPARISONS
    ]


_ROWS = [
    *(_operation_row(name, operation) for name, operation in OPERATIONS.items()),
    Row(
        "asc_duplicate",
        ("dst, value, count", "dst, value, repeat, dst_block_stride, dst_repeat_stride"),
        partial(_apply, op="copy"),
        "`dst = value`",
        archs=A2,
        dtypes=(*BITS_16, *BITS_32),
        cost="simple",
        sync=True,
    ),
    *_compare_rows(
        "",
        ("dst, src0, src1, B", "src0, src1, B"),
        "One bit for each element, lowest first, packed from `dst` on whatever its strides. The mask is "
        "ignored. Without `dst`, one repeat goes to the compare register.",
    ),
    *_compare_rows("_scalar", ("dst, src, value, U",), "The same against `value`."),
    *(
        Row(name, (parameter,), _move_bits, meaning, archs=A2, cost="simple", assumed=A2)
        for name, parameter, meaning in (
            ("asc_get_cmp_mask", "dst", "Stores the compare register's 16 B."),
            ("asc_set_cmp_mask", "src", "Loads the compare register's 16 B."),
        )
    ),
    Row(
        "asc_select",
        ("dst, src0, src1, count", "dst, src0, src1, B"),
        partial(_apply, op="select"),
        "`src0` where the compare register's bit is set, else `src1`. Every repeat uses the same bits.",
        archs=A2,
        dtypes=FLOATS,
        cost="simple",
        sync=True,
    ),
    *(
        Row(name, (signature,), issue, meaning, archs=A2, pipe="S")
        for name, signature, issue, meaning in (
            ("asc_set_vector_mask", "high, low", _set_mask, "Sets the mask's two 64-bit halves."),
            (
                "asc_set_mask_norm",
                "",
                partial(_set_mask_mode, counts=False),
                "The mask has a bit for each element of a repeat.",
            ),
            (
                "asc_set_mask_count",
                "",
                partial(_set_mask_mode, counts=True),
                "`low` is the number of elements in all, and `repeat` is ignored.",
            ),
        )
    ),
]

SECTION = Section(
    "Arithmetic on UB",
    """
A strided form uses the current mask, which `asc_init` makes full and normal. Its strides are in blocks, start
to start (dense: 1 and 8); they have 16 bits in U and R, and 8 in B. `repeat` has 8 bits. A count form
overwrites the mask at a cost of three scalar operations, so a strided form after it must set its own.

Within a repeat, a source and the destination coincide or are apart; a result that is shorter than its source
may start at the same address. A repeat must not read what an earlier one wrote. The exception is `src1` of
`asc_add`, `asc_sub`, `asc_mul`, `asc_max` and `asc_min`, in types other than int16, where its repeat stride
or that of `dst` is 0: such a call accumulates.

Each operation rounds to its type as NumPy does, so `asc_fma` rounds twice. The chip's own approximations of
`exp`, `log`, `rcp` and `rsqrt` are not modelled. The footprint runs from the first to the last active element
of each repeat, in whole blocks if a block stride is not 1.
""",
    _ROWS,
)
