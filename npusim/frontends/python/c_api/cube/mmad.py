"""The matrix product."""

from functools import partial
from typing import Any

from npusim.dtypes import dtype_name
from npusim.frontends.python.c_api.cube.into_l0 import SCALES_RATIO
from npusim.frontends.python.c_api.cube.operands import at_address, cube_row, is_a2, issue, pointer, walk
from npusim.frontends.python.c_api.cube.settings import HF32, HF32_TOWARDS_ZERO, HIFLOAT8
from npusim.frontends.python.c_api.cube.unit_flag import unit_flag
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, Section
from npusim.frontends.python.c_api.state import HALF_IS_IEEE
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES
from npusim.program.operations.fractals import FRACTAL_BYTES, FRACTAL_ROWS, fractals, row_elements
from npusim.program.operations.mmad import SCALE_GROUP, Mmad
from npusim.program.operations.narrow_types import bits_of

_FP8, _FP4 = ("float8_e4m3fn", "float8_e5m2"), ("fp4x2_e2m1", "fp4x2_e1m2")
_COMMON = ("float16", "bfloat16", "float32", "int8")
_C_ROW_BYTES, _C_FRACTAL_BYTES = 64, 1024
_FEWEST_UNSYNCED_FRACTALS = 10
_UNPUBLISHED = ("feat_offset", "smask_offset", "is_weight_offset")


def _dtypes(call: Invocation, a: Tensor, b: Tensor) -> list[str]:
    names = [dtype_name(call.dtype(each)) for each in (a, b)]
    if names[0] != names[1] and not any(set(names) <= set(family) for family in (_FP8, _FP4)):
        raise call.error(f"a and b must have one type, or both be fp8 or fp4, not {' and '.join(names)}")
    is_hifloat8 = names[0] in _FP8 and call.state.ctrl & HIFLOAT8 and call.row.name == "asc_mmad"
    return ["hifloat8"] * 2 if is_hifloat8 else names


def _scales(call: Invocation, operand: Tensor, rows: int, k: int) -> Walk:
    if bits_of(dtype_name(operand.dtype)) == 8:
        call.core._check_aligned(call.name, operand, 2 * FRACTAL_BYTES)
    scales = at_address(call, f"{operand._buffer.space}_MX", operand._start // SCALES_RATIO)
    return walk(scales, fractals(rows) * k // (2 * SCALE_GROUP) * BLOCK_BYTES)


def _mmad(call: Invocation, is_scaled: bool = False) -> None:
    c, a, b = pointer(call, "c", "L0C"), pointer(call, "a", "L0A"), pointer(call, "b", "L0B")
    m, k, n = (call.field(name, 12) for name in ("left_height", "n_dim", "right_width"))
    if any(call.args.get(name) for name in _UNPUBLISHED):
        raise call.error(f"what {', '.join(_UNPUBLISHED)} do is not published, so they must be 0")
    if is_scaled and k % (2 * SCALE_GROUP):
        raise call.error(f"n_dim, which is K, must be a multiple of {2 * SCALE_GROUP}, not {k}")
    dtypes, ctrl = _dtypes(call, a, b), call.state.ctrl
    bits = bits_of(dtypes[0])
    c0 = row_elements(bits)
    layout: Any = "row" if m == 1 and not call.args.get("disable_gemv") else "zZ" if is_a2(call) else "NZ"
    start: Any = (
        "zero" if call.args["c_matrix_init_val"] else "bias" if call.args["c_matrix_source"] else "old"
    )
    hf32 = (
        (11 if is_a2(call) else 10, "rz" if ctrl & HF32_TOWARDS_ZERO else "rn")
        if bits == 32 and ctrl & HF32
        else None
    )
    formula = Mmad(m, k, n, dtypes[0], dtypes[1], layout, start, is_scaled, bool(ctrl & HALF_IS_IEEE), hf32)
    call.require("c", c, formula.c_dtype)

    depth = fractals(k) * 2 if bits == 32 and call.args.get("k_direction_align") else fractals(k, c0)
    sources = [
        walk(a, -(-k * bits // 8) if layout == "row" else fractals(m) * depth * FRACTAL_BYTES),
        walk(b, fractals(n) * fractals(k, c0) * FRACTAL_BYTES),
        *((_scales(call, a, m, k), _scales(call, b, n, k)) if is_scaled else ()),
    ]
    result = walk(c, fractals(m) * fractals(n) * _C_FRACTAL_BYTES * bool(k))
    if start != "zero":
        sources.append(result if start == "old" else walk(at_address(call, "BT", 0), 4 * n))
    is_small = (m // FRACTAL_ROWS) * (n // FRACTAL_ROWS) < _FEWEST_UNSYNCED_FRACTALS
    work = "mmad_hf32" if hf32 else f"mmad_{bits}"
    amount = fractals(m) * fractals(n) * fractals(k, c0) * c0
    valid = walk(c, m * _C_ROW_BYTES * bool(k), (fractals(n), fractals(m) * _C_FRACTAL_BYTES))
    with unit_flag(call, valid, result):
        issue(
            call, work, [result], sources, formula, amount=amount, in_order=not (is_small and start == "old")
        )


_row = partial(cube_row, pipe="M")
_SIZES, _START = "c, a, b, left_height, n_dim, right_width", "c_matrix_source, c_matrix_init_val"
_ON_A2 = (
    f"{_SIZES}, unit_flag, k_direction_align, {_START}",
    f"{_SIZES}, feat_offset, smask_offset, unit_flag, k_direction_align, is_weight_offset, {_START}",
)
_ON_950 = f"{_SIZES}, unit_flag, disable_gemv, {_START}"

SECTION = Section(
    "The matrix product",
    """
C = start + A x B, where `left_height`, `n_dim` and `right_width` are M, **K** and N. The start is 0 with
`c_matrix_init_val`, else the bias table with `c_matrix_source`, else the old C. An M of 1 takes A as one
plain row. An mmad that accumulates fewer than 10 whole fractals needs a barrier on M before it.

The chip's order of summation is not published. Each call sums in float64 and rounds once, so compare float
results within a tolerance.

`unit_flag` 2 or 3 replaces the events between M and FIX: give 3 to a tile's last mmad and to its fixpipe, and
2 to the other mmads. Each side must be issued after what it waits for.
""",
    [
        _row(
            "asc_mmad",
            _ON_A2,
            _mmad,
            "`k_direction_align` rounds float32's K pitch up to 16.",
            archs=A2,
            dtypes=_COMMON,
        ),
        _row("asc_mmad_s4", _ON_A2, _mmad, "The same on 4-bit integers.", archs=A2, dtypes=("int4x2",)),
        _row(
            "asc_mmad",
            _ON_950,
            _mmad,
            "The two fp8 types mix.",
            archs=A950,
            dtypes=(*_COMMON, *_FP8, "hifloat8"),
        ),
        _row(
            "asc_mmad_mx",
            _ON_950,
            partial(_mmad, is_scaled=True),
            "Each 32 elements along K have a scale. K is a multiple of 64.",
            archs=A950,
            dtypes=(*_FP8, *_FP4),
        ),
    ],
    cost="documented",
)
