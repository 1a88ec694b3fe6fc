"""Arithmetic, compares, reductions and casts on the 950's registers."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from npusim.dtypes import DType, dtype_name
from npusim.frontends.python.c_api.casts import ROUNDINGS, Cast, casts
from npusim.frontends.python.c_api.control import governed, governed_cast, saturates
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.register_operands import (
    VectorRegister,
    add_step,
    is_mask,
    mask_of,
    register,
    register_row,
)
from npusim.frontends.python.c_api.rows import A950, Row, Section
from npusim.frontends.python.recording.value import known
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES
from npusim.program.operations.register_steps import Across, Compute, KnownMask
from npusim.program.operations.rounding import PAIRS, Conversion
from npusim.program.operations.table import (
    BITS_8,
    COMPARISONS,
    FLOATS,
    INTEGERS_16,
    INTEGERS_16_32,
    OPERATIONS,
    UP_TO_32_BITS,
    Opcode,
    cost_entry,
)
from npusim.program.scalars import Constant, Scalar

_SOURCES = ("src", "src0", "src1")
_BITWISE = ("not", "and", "or")
_SIGNED = ("int8", "int16", "int32")
_BOOL = np.dtype(bool)
_ANY_FLOAT = (*FLOATS, "bfloat16")


def _sources(call: Invocation) -> list[VectorRegister]:
    return [register(call, name) for name in _SOURCES if name in call.args]


def _add(
    call: Invocation, op: Opcode | Across, dtype: DType, args: Sequence[int | Scalar], /, **more: Any
) -> None:
    """`dtype` is that of the operands. `more` has the fields of the step that are not the usual ones."""
    dst, lane_bytes = register(call, "dst"), more.get("lane_bytes", dtype.itemsize)
    mask, part = mask_of(call, lane_bytes), more.get("part", 0)
    widens = dst.dtype.itemsize > dtype.itemsize
    if (
        part
        and widens
        and isinstance(mask, KnownMask)
        and mask.bits > 1
        and not mask.lanes(lane_bytes)[1::2].any()
    ):
        call.warn(f"its mask has no odd {dtype} lane, so the result is all 0; use a _b{8 * lane_bytes} mask")
    fields = {"work": cost_entry(call.row.cost, dtype), "assumed": call.assumed, "lane_bytes": lane_bytes}
    fields |= {"dst": dst.number, "dtype": dst.dtype, "value_dtype": dtype, "mask": mask}
    add_step(call, Compute(call.recorder.line(), op=op, args=tuple(args), **fields | more))


def _compute(call: Invocation, op: str | Across, accumulates: bool = False, **more: Any) -> None:
    """An operation whose registers all have one type."""
    dst, sources = register(call, "dst"), _sources(call)
    dtype = call.dtype(dst, *sources)
    args: list[int | Scalar] = [source.number for source in sources]
    args += [call.scalar(dtype)] if "value" in call.args else []
    args += [dst.number] if accumulates else []
    if op in _BITWISE:
        dtype = more["dtype"] = np.dtype(f"u{dtype.itemsize}")
    if op == "div" and dtype.kind in "iu":
        more |= {"work": "integer_divide"}
    _add(call, governed(call, op, dtype) if isinstance(op, str) else op, dtype, args, **more)


def _convert(call: Invocation, op: Opcode | Across, result: str, **more: Any) -> None:
    """An operation whose result has the type `result`."""
    sources = _sources(call)
    dtype = call.dtype(*sources)
    call.require("dst", register(call, "dst"), result)
    value = [call.scalar(dtype)] if "value" in call.args else []
    _add(call, op, dtype, [*(source.number for source in sources), *value], **more)


def _copy(call: Invocation) -> None:
    if "mask" in call.args:
        _compute(call, Across("merge"), accumulates=True)
    else:
        _compute(call, "copy")


def _on_masks(call: Invocation, op: str) -> None:
    call.require("dst", register(call, "dst"), "bool")
    masks = [mask_of(call, 1, name) for name in _SOURCES if name in call.args]
    args = [Constant(m.lanes(1).tobytes(), _BOOL) if isinstance(m, KnownMask) else m for m in masks]
    if op == "copy" and "mask" in call.args:
        _add(call, Across("merge"), _BOOL, [*args, register(call, "dst").number])
    else:
        _add(call, op, _BOOL, args)


def _to_mask(call: Invocation) -> None:
    part = call.number("part", 8 * call.dtype(register(call, "src")).itemsize - 1)
    _convert(call, Across("to_mask", part), "bool", masks_sources=False)


def _shift_by_number(call: Invocation, op: str) -> None:
    if "src1" in call.args:
        raise call.error("src1 is a register of counts; a number goes to the call with _scalar")
    if isinstance(count := known(call.args["value"]), int | np.integer):
        if count < 0 and not call.row.invented:
            raise call.error(f"value must not be negative, and is {count}")
        call.args["value"] = min(int(count), 64)
    _compute(call, op)


def _shift_by_register(call: Invocation, op: str) -> None:
    dst, src, counts = register(call, "dst"), *_sources(call)
    dtype = call.dtype(dst, src)
    call.require("src1", counts, f"int{8 * dtype.itemsize}")
    _add(call, op, dtype, [src.number, counts.number])


def _to_whole(call: Invocation, mode: str) -> None:
    dtype = dtype_name(call.dtype(register(call, "src")))
    _convert(call, Conversion(dtype, mode), dtype)


def _reduce(call: Invocation, op: str, group_bytes: int) -> None:
    dtype = call.dtype(register(call, "src"))
    across = Across(op, group_bytes // dtype.itemsize or 2, dtype.kind == "f" and saturates(call, dtype))
    result = dtype_name(dtype)
    if op == "sum" and group_bytes and result in INTEGERS_16:
        if register(call, "dst").dtype == dtype:
            call.warn_invented(f"a dst of {result.replace('16', '32')}")
        else:
            result = result.replace("16", "32")
    _convert(call, across, result)


def _exp_sub(call: Invocation, part: int) -> None:
    is_wide = register(call, "src0").dtype.itemsize == 4
    if part and is_wide:
        call.warn("on float32 this is deprecated since CANN 9.1.0; use asc_exp_sub")
    _convert(call, Across("exp_sub"), "float32", part=0 if is_wide else part)


def _cast(call: Invocation, conversion: Conversion, part: int, is_named_sat: bool) -> None:
    pairs = {"lane_bytes": 4} if conversion.target in PAIRS else {}
    op = governed_cast(call, conversion, is_named_sat)
    _convert(call, op, dtype_name(conversion.dtype), part=part, **pairs)


# What registers take beside the types of the portable call, and what only npusim takes, with its replacement.
_MORE_DTYPES = {"abs": _SIGNED, "not": FLOATS, "or": FLOATS, "and": _ANY_FLOAT, "div": INTEGERS_16_32}
_WIDER = "a cast to a wider type first"
_INVENTED_DTYPES = {
    "mul": BITS_8,
    "mul_scalar": (*BITS_8, "bfloat16"),
    "min_scalar": ("bfloat16",),
    "ne": ("bfloat16",),
}
_INVENTED_NAMES = {
    "log": "asc_ln",
    "mul_add": "asc_madd",
    "fma": "asc_mul and then asc_add, or asc_axpy with a scalar",
    "sub_scalar": "asc_add_scalar with the negated value",
    "rcp": "asc_div",
    "rsqrt": "asc_sqrt and then asc_div",
}
_SHIFTS = ("shiftleft", "shiftright")
_WHOLE = dict(zip(ROUNDINGS, ("asc_rint", "asc_round", "asc_floor", "asc_ceil", "asc_trunc"), strict=True))


def _typed(op: str, dtypes: Sequence[str]) -> dict[str, Any]:
    invented = dict.fromkeys(_INVENTED_DTYPES.get(op, ()), _WIDER)
    return {"dtypes": tuple(name for name in dtypes if name not in invented), "invented_dtypes": invented}


def _operation_row(op: str, name: str = "", **more: Any) -> Row:
    operation = OPERATIONS[op]
    dtypes = [dtype for dtype in operation.dtypes_on(True) if dtype != "int64"]
    fields = {
        "signatures": f"dst, {operation.operands}, mask",
        "issue": partial(_compute, op=op, accumulates=operation.accumulates),
        "meaning": f"`dst = {operation.meaning}`",
        "cost": operation.cost,
        "assumed": A950 if operation.is_assumed_on(True) else (),
        **_typed(op, (*dtypes, *_MORE_DTYPES.get(op, ()))),
    }
    return register_row(name or f"asc_{op}", **fields | more)


def _shift_rows(op: str) -> Iterator[Row]:
    by_number = partial(_shift_by_number, op=op)
    yield _operation_row(op, f"asc_{op}_scalar", issue=by_number)
    yield _operation_row(
        op,
        signatures="dst, src0, src1, mask",
        issue=partial(_shift_by_register, op=op),
        meaning="By the signed counts in `src1`. A negative count is taken to shift every bit out.",
    )
    yield _operation_row(
        op,
        issue=by_number,
        when=lambda args: not isinstance(args["value"], VectorRegister),
        invented=f"asc_{op}_scalar",
    )


def _into_mask(args: dict[str, Any]) -> bool:
    return is_mask(args["dst"])


_simple = partial(register_row, dtypes=UP_TO_32_BITS, cost="simple")
_COUNTED = (*_SIGNED, *FLOATS)

ARITHMETIC = Section(
    "Arithmetic on registers (950)",
    """
An operation zeroes its inactive lanes, but for `asc_copy` and `asc_select`. Logic on floats goes bit by bit.
An integer `asc_div` rounds towards zero at the cost `integer_divide`, and by zero is assumed to give all
ones.
""",
    [
        *(
            _operation_row(op, invented=_INVENTED_NAMES.get(op, ""))
            for op in OPERATIONS
            if op not in (*_SHIFTS, "copy")
        ),
        _operation_row("log", "asc_ln"),
        _operation_row("mul_add", "asc_madd"),
        *(row for rows in zip(*map(_shift_rows, _SHIFTS), strict=True) for row in rows),
        _operation_row(
            "copy",
            signatures=("dst, src, mask", "dst, src"),
            issue=_copy,
            meaning="`dst = src`. Inactive lanes keep their value.",
        ),
        _operation_row(
            "copy",
            signatures="dst, src, part",
            issue=_to_mask,
            meaning="Into a mask: a sixteenth or a thirty-second of `src` has a bit for each lane of its "
            "type.",
            dtypes=("uint16", "uint32"),
            when=lambda args: is_mask(args["dst"]) and not is_mask(args["src"]),
        ),
        *(
            register_row(
                f"asc_{op}",
                (f"dst, {OPERATIONS[op].operands}, mask", *["dst, src"] * (op == "copy")),
                partial(_on_masks, op=op),
                "The same on the bits of masks.",
                cost="simple",
                assumed=A950,
                when=_into_mask,
                ours=True,
                family="masks",
            )
            for op in (*_BITWISE, "copy")
        ),
        *(
            _simple(
                name,
                "dst, src, mask",
                partial(_to_whole, mode=mode),
                "To a whole number, as `rn`, `rna`, `rd`, `ru` and `rz` round.",
                dtypes=_ANY_FLOAT,
                cost="cast",
                assumed=A950,
                family="whole",
            )
            for mode, name in _WHOLE.items()
        ),
        *(
            register_row(name, "dst, src0, src1, mask", partial(_exp_sub, part=part), meaning, **more)
            for more in [{"dtypes": FLOATS, "cost": "slow32", "assumed": A950}]
            for name, part, meaning in (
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
            partial(_compute, op=Across("count", 1)),
            "`value`, `value + 1`, ...",
            dtypes=_COUNTED,
            invented_dtypes={
                name: "a signed type and a view, or a cast" for name in UP_TO_32_BITS if name not in _COUNTED
            },
            cost="arithmetic",
            assumed=A950,
        ),
        _simple(
            "asc_arange_descend",
            "dst, value",
            partial(_compute, op=Across("count", -1)),
            "..., `value + 1`, `value`",
            dtypes=_COUNTED,
            cost="arithmetic",
        ),
        *(
            _simple(
                f"asc_{name}{suffix}",
                f"dst, {operands}, mask",
                partial(_convert, op=name, result="bool"),
                "Compares into a mask register.",
                family=f"compare{suffix}{name + suffix in _INVENTED_DTYPES}",
                **_typed(name + suffix, UP_TO_32_BITS),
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
            register_row(
                name.format(op),
                "dst, src, mask",
                partial(_reduce, op=op, group_bytes=group),
                meaning,
                dtypes=(*FLOATS, *INTEGERS_16_32) if group else FLOATS,
                invented_dtypes={} if group else dict.fromkeys(INTEGERS_16_32, "a float type"),
                cost="reduce",
                family=meaning,
            )
            for name, ops, group, meaning in (
                (
                    "asc_reduce_{}",
                    ["sum"],
                    REPEAT_BYTES,
                    "In the first lane. 16-bit integers sum into 32 bits.",
                ),
                (
                    *("asc_reduce_{}", ["max", "min"], REPEAT_BYTES),
                    "The value, then the bits of its first index. NaN wins, and +0 is above -0.",
                ),
                (
                    "asc_reduce_{}_datablock",
                    ["sum", "max", "min"],
                    BLOCK_BYTES,
                    "One for each block; no index.",
                ),
                ("asc_pair_reduce_{}", ["sum"], 0, "One for each two neighbours, packed."),
            )
            for op in ops
        ),
    ],
)

_PARTS = ("", "_v2", "_v3", "_v4")
_TWO_CYCLES = {"half2int8", "bfloat162e1m2x2", "float2int32", "int322float"}
_DOCUMENTED = {*_TWO_CYCLES, "half2float", "float2half"}
_TWO_CYCLES |= {"half2uint8", "half2int4x2"}
_WITH_SAT = {"float2half", "float2bfloat16", "float2int16", "float2int32", "bfloat162int32", "int322int16"}
_WITH_SAT |= {"half2int8", "half2uint8", "half2int16", "half2int4x2"}
_BITS = {"int4x2": 4, "e1m2x2": 4, "int8": 8, "uint8": 8, "int32": 32, "float32": 32}


def _cast_rows(cast: Cast) -> Iterator[Row]:
    pair, target = cast.family.removeprefix("asc_"), cast.conversion.target
    narrow, wide = sorted(_BITS.get(name, 16) for name in (cast.source, target))
    invented = f"{cast.name}_rn" if cast.lacks_rounding else ""
    if cast.source == target:
        invented = _WHOLE[cast.conversion.mode]
    for sat in ("", "_sat")[: 1 + (pair in _WITH_SAT and not invented)]:
        for part, suffix in enumerate(_PARTS[: 1 if invented else wide // narrow]):
            yield register_row(
                cast.name + sat + suffix,
                "dst, src, mask",
                partial(_cast, conversion=cast.conversion, part=part, is_named_sat=bool(sat)),
                "",
                dtypes=(cast.source,),
                cost="integer" if pair in _TWO_CYCLES else "cast",
                assumed=() if pair in _DOCUMENTED else A950,
                invented=invented,
                family=cast.family,
            )


_TO_PAIRS = [
    Cast(f"{family}_{mode}", family, source, Conversion(target, mode), False)
    for family, source, target in (
        ("asc_half2int4x2", "float16", "int4x2"),
        ("asc_bfloat162e1m2x2", "bfloat16", "e1m2x2"),
    )
    for mode in ROUNDINGS
]

CASTS = Section(
    "Casts on registers (950)",
    """
A name is the pair, a rounding as on UB, `_sat`, and a part p: no suffix is 0 and `_v2` to `_v4` are 1 to 3.
The mask is read at the width of the source, and lanes that get no result are 0. `_sat` counts only while bit
60 of [the control register](#the-control-register) is clear.

| Result | Lanes |
|---|---|
| k times wider | `dst[i] = f(src[k*i + p])` |
| k times narrower | `dst[k*i + p] = f(src[i])` |
| 4-bit pairs, in uint8 | byte `4i + p` has `f(src[2i])` below `f(src[2i + 1])`, if lane `2i` is active |

`int4x2` is two's complement. `e1m2x2` is a sign and three bits that count quarters (inferred), and always
saturates.
""",
    [row for cast in (*casts(), *_TO_PAIRS) if "int64" not in cast.name for row in _cast_rows(cast)],
)
