"""The 950's register calls, which run inside a vector function."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from npusim.dtypes import DType
from npusim.frontends.python.c_api.casts import casts
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A950, Row, Section
from npusim.frontends.python.c_api.vector_function import VectorRegister, call_function
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.index import Index
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES
from npusim.program.operations.lanes import Path
from npusim.program.operations.rounding import Conversion
from npusim.program.operations.table import (
    BITS_8,
    COMPARISONS,
    FLOATS,
    INTEGERS_16_32,
    OPERATIONS,
    UP_TO_32_BITS,
    Opcode,
    Operation,
    cost_entry,
)
from npusim.program.operations.vector_function import Across, Compute, Fence, Mask, Move, Prefix
from npusim.program.scalars import Scalar

_SOURCES = ("src", "src0", "src1")


def _lanes(dtype: DType) -> int:
    return REPEAT_BYTES // dtype.itemsize


def _declare(call: Invocation) -> VectorRegister:
    scope = call.state.function
    assert scope is not None
    scope.registers += 1
    return VectorRegister(scope, scope.registers, call.core._dtype(call.args["dtype"]))


def _register(call: Invocation, parameter: str) -> VectorRegister:
    register = call.args[parameter]
    if not isinstance(register, VectorRegister) or register.scope is not call.state.function:
        raise call.error(f"{parameter} must be a register that asc_register has made in this function")
    return register


def _mask(call: Invocation, width: int) -> Mask:
    mask = call.args.get("mask", Prefix(width, width))
    if isinstance(mask, VectorRegister) and mask.dtype == bool:
        return _register(call, "mask").number
    if not isinstance(mask, Prefix) or mask.width != width:
        raise call.error(
            f"mask must be a bool register or come from asc_update_mask_b{REPEAT_BYTES * 8 // width}"
        )
    return mask


def _prefix(call: Invocation, bits: int) -> Prefix:
    width = REPEAT_BYTES * 8 // bits
    left = call.args.get("value", width)
    left = left if isinstance(left, Index) else call.whole("value", left)
    return Prefix(int(max(min(width, left), 0)), width)


def _compute(
    call: Invocation,
    op: Opcode | Across,
    *,
    result: str = "",
    accumulates: bool = False,
    masks_sources: bool = True,
    cost: str = "",
) -> None:
    """`result` names the dtype of `dst` where it is not that of the sources."""
    dst, sources = _register(call, "dst"), [_register(call, name) for name in _SOURCES if name in call.args]
    dtype = call.dtype(*sources) if result else call.dtype(dst, *sources)
    if result:
        call.require("dst", dst, result)
    args: list[int | Scalar] = [source.number for source in sources]
    args += [call.scalar(dtype)] if "value" in call.args else []
    args += [dst.number] if accumulates else []
    width, work = min(_lanes(dst.dtype), _lanes(dtype)), cost_entry(cost or call.row.cost, dtype)
    operands = (dst.number, dst.dtype, tuple(args), dtype, _mask(call, width), width, masks_sources)
    call.recorder.append(Compute(call.recorder.line(), work, call.assumed, op, *operands))


def _reduce(call: Invocation, op: str, group_bytes: int) -> None:
    size = _register(call, "src").dtype.itemsize
    _compute(call, Across(op, group_bytes // size or 2))


def _issue_exp_sub(call: Invocation, lane: int) -> None:
    wide = _register(call, "src0").dtype.itemsize == 4
    if lane and wide:
        call.warn("on float32 this is deprecated since CANN 9.1.0; use asc_exp_sub")
    _compute(call, Across("exp_sub", lane), result="float32", masks_sources=wide, cost="slow32")


def _move(
    call: Invocation,
    writes: bool,
    layout: Literal["dense", "broadcast", "indexed"] = "dense",
    size_bytes: int = REPEAT_BYTES,
) -> None:
    """`size_bytes` is 0 for one element."""
    if writes and layout == "indexed" and isinstance(call.args["src"], Tensor):
        call.warn("the register-first form is deprecated since CANN 9.1.0; use asc_scatter(dst, src, ...)")
        call.args["dst"], call.args["src"] = call.args["src"], call.args["dst"]
    register = _register(call, "src" if writes else "dst")
    tensor = call.ub("dst" if writes else "src", BLOCK_BYTES if size_bytes else 0)
    dtype, index = call.dtype(register, tensor), None
    elements = size_bytes // dtype.itemsize or 1
    mask = _mask(call, elements)
    if layout == "indexed":
        indices = _register(call, "index")
        call.require("index", indices, *(f"{kind}{8 * dtype.itemsize}" for kind in ("uint", "int")))
        index, elements = indices.number, max(int(tensor.size), 0)
    elif writes and isinstance(mask, Prefix):
        elements = mask.lanes
    region = Walk(tensor, Path(elements * dtype.itemsize)).region
    call.recorder.append(
        Move(call.recorder.line(), writes, register.number, region, dtype, layout, mask, index)
    )


def _row(name: str, signatures: str | Sequence[str], issue: Any, meaning: str, **more: Any) -> Row:
    forms = (signatures,) if isinstance(signatures, str) else signatures
    return Row(name, forms, issue, meaning, **{"archs": A950, "in_function": True, "ours": True, **more})


def _operation_row(name: str, operation: Operation) -> Row:
    return _row(
        f"asc_{name}",
        f"dst, {operation.operands}, mask",
        partial(_compute, op=name, accumulates=operation.accumulates),
        f"`dst = {operation.meaning}`",
        dtypes=tuple(name for name in operation.dtypes_on(True) if name != "int64"),
        cost=operation.cost,
        assumed=A950 if operation.is_assumed_on(True) else (),
        ours=name != "add_scalar",
    )


def _cast_row(name: str, family: str, source: str, conversion: Conversion) -> Row:
    types = {source, conversion.target}
    return _row(
        name,
        "dst, src, mask",
        partial(_compute, op=conversion, result=conversion.target),
        f"To {conversion.target}.",
        dtypes=(source,),
        cost="integer" if types == {"float32", "int32"} else "cast",
        assumed=() if types in ({"float32", "int32"}, {"float32", "float16"}) else A950,
        family=family,
    )


_typed = partial(_row, dtypes=UP_TO_32_BITS)
_simple = partial(_typed, cost="simple")
_HALF = REPEAT_BYTES // 2
_WORDS = tuple(name for name in UP_TO_32_BITS if name not in BITS_8)

_ROWS = [
    _row(
        "asc_vf_call",
        "function, *args",
        call_function,
        "Runs `function(*args)` as one instruction.",
        in_function=False,
    ),
    _row(
        "asc_register",
        "dtype",
        _declare,
        'Declares a register, as `vector_float a;` does. `"bool"` is a mask.',
    ),
    *(
        _row(f"asc_{verb}_mask_b{bits}", signature, partial(_prefix, bits=bits), meaning, family=verb)
        for verb, signature, meaning in (
            ("create", "", "Returns a full mask for elements of that many bits."),
            (
                "update",
                "value",
                "Returns a mask of the first `value` lanes. C also reduces `value`; here you do.",
            ),
        )
        for bits in (8, 16, 32)
    ),
    _typed("asc_loadalign", "dst, src", partial(_move, writes=False), "Loads 256 B."),
    _typed(
        "asc_loadalign_brc",
        "dst, src",
        partial(_move, writes=False, layout="broadcast", size_bytes=0),
        "Loads one element into every lane.",
    ),
    _typed(
        "asc_loadalign_unpack",
        "dst, src",
        partial(_move, writes=False, size_bytes=_HALF),
        "Loads 128 B, for a cast to a wider type.",
    ),
    _typed("asc_storealign", "dst, src, mask", partial(_move, writes=True), "Stores the active lanes."),
    _typed(
        "asc_storealign_1st", "dst, src", partial(_move, writes=True, size_bytes=0), "Stores the first lane."
    ),
    _typed(
        "asc_storealign_pack",
        "dst, src, mask",
        partial(_move, writes=True, size_bytes=_HALF),
        "Stores up to 128 B after a cast to a narrower type, under the wider type's mask.",
    ),
    *(
        _row(name, "dst, src, index, mask", partial(_move, writes=writes, layout="indexed"), meaning, **more)
        for more in [{"dtypes": _WORDS, "cost": "gather"}]
        for name, writes, meaning in (
            ("asc_gather", False, "Loads the elements of a view that `index` names."),
            ("asc_scatter", True, "Stores to them."),
        )
    ),
    _row(
        "asc_mem_bar",
        "kind=0",
        lambda call: call.recorder.append(Fence(call.recorder.line())),
        "Lets later loads see earlier stores, whatever `kind` is. It is not charged.",
    ),
    *(_operation_row(name, operation) for name, operation in OPERATIONS.items()),
    *(
        _row(name, "dst, src0, src1, mask", partial(_issue_exp_sub, lane=lane), meaning, **more)
        for more in [{"dtypes": FLOATS, "cost": "slow32", "assumed": A950}]
        for name, lane, meaning in (
            ("asc_exp_sub", 0, "`dst = exp(src0 - src1)` in float32, from the even lanes of float16."),
            ("asc_exp_sub_v2", 1, "The same from the odd lanes."),
        )
    ),
    _simple(
        "asc_duplicate_scalar",
        ("dst, value", "dst, value, mask"),
        partial(_compute, op="copy"),
        "`dst = value`",
    ),
    _simple(
        "asc_duplicate",
        "dst, src, mask",
        partial(_compute, op=Across("first_lane")),
        "`dst` = the first lane of `src`",
    ),
    _simple(
        "asc_arange",
        "dst, value",
        partial(_compute, op=Across("count")),
        "`value`, `value + 1`, ...",
        assumed=A950,
    ),
    *(
        _simple(
            f"asc_{name}{suffix}",
            f"dst, {operands}, mask",
            partial(_compute, op=name, result="bool"),
            "Compares into a mask register.",
            family=f"compare{suffix}",
        )
        for suffix, operands in (("", "src0, src1"), ("_scalar", "src, value"))
        for name in COMPARISONS
    ),
    _simple(
        "asc_select",
        "dst, src0, src1, mask",
        partial(_compute, op=Across("select"), masks_sources=False),
        "`src0` where the mask is set, else `src1`.",
    ),
    *(
        _row(
            name,
            "dst, src, mask",
            partial(_reduce, op=op, group_bytes=group),
            meaning,
            family=meaning,
            **more,
        )
        for more in [{"dtypes": (*FLOATS, *INTEGERS_16_32), "cost": "reduce"}]
        for pattern, ops, group, meaning in (
            ("asc_reduce_{}", ("sum", "max", "min"), REPEAT_BYTES, "One result, in the first lane."),
            ("asc_reduce_{}_datablock", ("sum", "max", "min"), BLOCK_BYTES, "One for each block, packed."),
            ("asc_pair_reduce_{}", ("sum",), 0, "One for each two neighbours, packed."),
        )
        for op in ops
        for name in [pattern.format(op)]
    ),
    *(_cast_row(*cast) for cast in casts() if "int64" not in cast.name),
]

SECTION = Section(
    "Vector functions (950)",
    """
On the 950, arithmetic works on 256 B registers inside a function that `asc_vf_call` runs:

```python
def add_value(core, dst, src, value, count):
    register = core.asc_register("float32")
    for offset in core.loop(0, count, 64):
        mask = core.asc_update_mask_b32(count - offset)
        core.asc_loadalign(register, src[offset:])
        core.asc_add_scalar(register, register, value, mask)
        core.asc_storealign(dst[offset:], register, mask)


core.asc_vf_call(add_value, core, dst, src, 1.5, 1000)
```

An operation zeroes its inactive lanes. A cast converts the first lanes, as many as the wider type has; the
chip's interleaved layout is not modelled, so pair it with `asc_loadalign_unpack` or `asc_storealign_pack`. A
load that reads a store of the same function needs `asc_mem_bar` in between. A load's footprint is the lanes
that a later mask lets through.

The function costs one start-up and then its passes. A pass ends where one of its loads or stores comes round
again, and is as slow as its slowest operation, its operations two at a time, or its UB accesses. Loops that
follow each other therefore add up. Latency chains and register spills are not modelled. One function may make
1,000,000 register calls.
""",
    _ROWS,
)
