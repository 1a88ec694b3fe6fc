"""Copies out of L0C."""

from functools import partial
from typing import Any, NamedTuple

from npusim.dtypes import dtype_name, parse_dtype
from npusim.frontends.python.c_api.cube.operands import (
    at_address,
    cube_row,
    is_a2,
    issue,
    pointer,
    setting,
    walk,
)
from npusim.frontends.python.c_api.cube.side_copies import partner
from npusim.frontends.python.c_api.cube.unit_flag import unit_flag
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, BOTH, Section
from npusim.frontends.python.c_api.state import HALF_IS_IEEE
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES
from npusim.program.operations.fixpipe import Fixpipe, Piece, Scaling
from npusim.program.operations.fractals import FRACTAL_ROWS, fractals, row_elements
from npusim.program.operations.narrow_types import bits_of

_ROW_BYTES = 64
_KEEPS_NAN = 1 << 50
_MAX_ROWS = 8192
_ONE = 0x3F800000
_RESERVED = ("quant_post", "relu_post", "clip_relu_post", "eltwise_op", "eltwise_antq_en", "c0_pad_en")


class _Mode(NamedTuple):
    number: int
    source: str
    targets: tuple[str, ...]
    archs: tuple[int, ...] = BOTH
    is_scaled: bool = True
    is_by_column: bool = False


_BYTES = ("int8", "uint8")
_SCALED = {
    "REQ8": _Mode(9, "int32", _BYTES),
    "DEQF16": _Mode(11, "int32", ("float16",)),
    "REQ4": _Mode(22, "int32", ("int4x2",)),
    "QF322B8_PRE": _Mode(24, "float32", _BYTES),
    "QF322S4_PRE": _Mode(26, "float32", ("int4x2",)),
    "QF322HIF8_PRE": _Mode(3, "float32", ("hifloat8",), A950),
    "QF322HIF8_PRE_HYBRID": _Mode(5, "float32", ("hifloat8",), A950),
    "QF322FP8_PRE": _Mode(13, "float32", ("float8_e4m3fn",), A950),
    "QF322F32_PRE": _Mode(15, "float32", ("float32",), A950),
    "QF322F16_PRE": _Mode(32, "float32", ("float16",), A950),
    "QF322BF16_PRE": _Mode(34, "float32", ("bfloat16",), A950),
    "QS322BF16_PRE": _Mode(36, "int32", ("bfloat16",), A950),
}
MODES = {
    "NoQuant": _Mode(0, "", (), is_scaled=False),
    "F322F16": _Mode(1, "float32", ("float16",), is_scaled=False),
    "F322BF16": _Mode(16, "float32", ("bfloat16",), is_scaled=False),
    **_SCALED,
    **{
        f"V{name}": mode._replace(number=mode.number - 1, is_by_column=True) for name, mode in _SCALED.items()
    },
}


def _mode(call: Invocation, dst: Tensor, src: Tensor) -> _Mode:
    known = {name: mode for name, mode in MODES.items() if call.recorder.hardware.arch in mode.archs}
    if not isinstance(given := call.args["quant_pre"], str):
        call.args["quant_pre"] = next((name for name in known if known[name].number == given), given)
    name = call.choice("quant_pre", tuple(known))
    call.require("src", src, *([known[name].source] if known[name].source else ["float32", "int32"]))
    call.require("dst", dst, *known[name].targets or [dtype_name(src.dtype)])
    if "HYBRID" in name:
        call.warn("hybrid rounding is not published; the model rounds ties away from zero")
    return known[name]


def _scaling(call: Invocation, mode: _Mode, relu: int, n: int) -> tuple[Scaling | None, list[Walk]]:
    """With the parts of the fixpipe's buffer that it reads."""
    if not mode.is_scaled:
        if relu > 1:
            raise call.error("relu_pre 2 and 3 need a scaled quant_pre")
        return None, []
    slopes_at, parameters_at = (
        setting(call, "asc_set_l0c2gm_config", (0, 0)) if mode.is_by_column or relu == 3 else (0, 0)
    )
    sources = [walk(at_address(call, "FB", 128 * parameters_at), 8 * n)] if mode.is_by_column else []
    sources += [walk(at_address(call, "FB_SLOPES", 64 * slopes_at), 4 * n)] if relu == 3 else []
    parameter = None if mode.is_by_column else setting(call, "asc_set_l0c_copy_prequant", _ONE)
    if parameter is not None and parameter & 0x7FFFE000 and parameter >> 23 & 0xFF in (0, 0xFF):
        call.fault("field_overflow", "the scale is infinite, NaN or subnormal; use a normal float32")
    slope: Any = (
        setting(call, "asc_set_l0c2gm_lrelu_alpha", 0) if relu == 2 else {0: "same", 1: 0, 3: None}[relu]
    )
    return Scaling(parameter, slope, is_a2(call) and mode.source == "int32"), sources


def _halves(call: Invocation, m: int, n: int) -> list[tuple[range, range]]:
    """The rows and the columns that go to each destination."""
    dual = call.number("dual_dst_ctl", 2) if "dual_dst_ctl" in call.args else 0
    if not dual:
        return [(range(m), range(n))]
    if call.args["quant_pre"] != "NoQuant" or call.args["relu_pre"] or call.args["nz2dn_en"]:
        raise call.error("two destinations allow no quantisation, ReLU or NZ2DN")
    if m % 2 if dual == 1 else n % 32:
        raise call.error(
            "m_size must be even to split the rows, and n_size a multiple of 32 to split columns"
        )
    if dual == 1:
        return [(range(m // 2), range(n)), (range(m // 2, m), range(n))]
    return [(range(m), range(n // 2)), (range(m), range(n // 2, n))]


def _strips(call: Invocation, dst: Tensor, rows: range, columns: range) -> list[tuple[Piece, Walk]]:
    bits, splits = bits_of(dtype_name(dst.dtype)), call.args.get("channel_split") or call.args.get("split_en")
    width = 8 if splits else max(row_elements(bits), FRACTAL_ROWS)
    if len(columns) % (multiple := FRACTAL_ROWS if bits == 8 else width):
        raise call.error(f"in NZ, n_size must be a multiple of {multiple}, not {len(columns)}")
    pitch = call.args["dst_stride"] * BLOCK_BYTES if is_a2(call) else call.args["dst_stride"] * bits // 8
    count, rest = divmod(len(columns), width)
    whole = (
        Piece(rows, columns[: count * width], "NZ", width),
        walk(dst, len(rows) * width * bits // 8, (count, pitch)),
    )
    tail = (
        Piece(rows, columns[count * width :], "NZ", rest),
        walk(dst, len(rows) * rest, offset=count * pitch),
    )
    return [whole] * bool(count or not rest) + [tail] * bool(rest)


def _layout(call: Invocation, dst: Tensor) -> Any:
    args = call.args
    if any(args.get(name) for name in (*_RESERVED, "broadcast_en")):
        raise call.error(f"{', '.join(_RESERVED)} and broadcast_en are reserved, and must be 0")
    if args.get("clip_relu_pre"):
        raise call.error("CANN 9.1.0 has no call that sets the cap of clip_relu_pre, so it must be 0")
    if args["nz2nd_en"] and args.get("nz2dn_en"):
        raise call.error("choose one of nz2nd_en and nz2dn_en")
    layout = "ND" if args["nz2nd_en"] else "DN" if args.get("nz2dn_en") else "NZ"
    is_plain = (layout, dst._buffer.space, dtype_name(dst.dtype)) == ("NZ", "GM", "float32") and not args[
        "unit_flag"
    ]
    if (args.get("channel_split") or args.get("split_en")) and not is_plain:
        raise call.error("channel split goes from float32 to NZ in GM, without the unit flag")
    return layout


def _fixpipe(call: Invocation, space: str) -> None:
    dst, src = pointer(call, "dst", space), pointer(call, "src", "L0C", _ROW_BYTES)
    mode, relu, layout = _mode(call, dst, src), call.number("relu_pre", 3), _layout(call, dst)
    n, m, bits = call.field("n_size", 12), call.field("m_size", 16), bits_of(dtype_name(dst.dtype))
    pitch, src_pitch = call.field("dst_stride"), call.field("src_stride", 16) * _ROW_BYTES
    count, src_matrix, dst_matrix, step = 1, 0, 0, 1
    if layout != "NZ":
        call.number("m_size", _MAX_ROWS)
        setter, unit = (
            ("asc_set_l0c_copy_params", 1024) if is_a2(call) else ("asc_set_l0c2gm_nz2nd", _ROW_BYTES)
        )
        count, src_matrix, dst_matrix = setting(call, setter, (1, 0, 0))
        src_matrix *= unit
    if layout == "DN":
        step = setting(call, "asc_set_l0c2gm_channel_para", 1 << 48) >> 48
        if not step or (step > 1 and call.args["unit_flag"]):
            raise call.error(
                "the row step of asc_set_l0c2gm_channel_para is at least 1, and 1 with the unit flag"
            )

    results: list[tuple[Piece, Walk]] = []
    owners: list[int] = []
    for number, (rows, columns) in enumerate(halves := _halves(call, m, n)):
        if layout == "NZ":
            results += _strips(call, dst, rows, columns)
        else:
            lines, length = (len(rows), len(columns))[:: 1 if layout == "ND" else -1]
            if (length | pitch | dst_matrix) * bits % 8:
                raise call.error("4-bit results need even sizes and strides")
            levels = (count, dst_matrix * bits // 8), (lines, pitch * bits // 8)
            results.append((Piece(rows, columns, layout), walk(dst, length * bits // 8, *levels)))
        if space == "UB":
            owners += [partner(call, number=number if len(halves) > 1 else None)] * (
                len(results) - len(owners)
            )

    scaling, parameters = _scaling(call, mode, relu, n)
    ctrl, (source, target) = call.state.ctrl, (dtype_name(each.dtype) for each in (src, dst))
    pieces = tuple(piece for piece, _ in results)
    flags = relu == 1 and not scaling, bool(ctrl & HALF_IS_IEEE), bool(ctrl & _KEEPS_NAN)
    formula = Fixpipe(count, m, n, source, target, pieces, scaling, *flags)
    strips = (count, src_matrix), (fractals(n), src_pitch)
    read = walk(src, _ROW_BYTES, *strips, (m, step * _ROW_BYTES))
    atomic = call.state.atomic if space == "GM" else None
    more = {"owners": tuple(owners), "atomic": atomic and (atomic[0], parse_dtype(atomic[1]))}
    with unit_flag(call, read):
        issue(
            call, f"l0c_{space.lower()}", [each for _, each in results], [read, *parameters], formula, **more
        )


_row = partial(cube_row, pipe="FIX")
_SIZES = "dst, src, n_size, m_size, dst_stride, src_stride"
_STAGES = f"clip_relu_pre, unit_flag, quant_pre, relu_pre, split_en, nz2nd_en, {', '.join(_RESERVED)}"
_LONG = f"{_STAGES}, broadcast_en, nz2dn_en"
_ON_A2 = f"{_SIZES}, unit_flag, quant_pre, relu_pre, channel_split, nz2nd_en"
_to_gm, _to_l1, _to_ub = (partial(_fixpipe, space=space) for space in ("GM", "L1", "UB"))

SECTION = Section(
    "Out of L0C",
    f"""
`src_stride` is the mmad's M rounded up to 16. With `nz2nd_en` or `nz2dn_en`, `dst_stride` is the pitch in
elements and a setter must give the number of matrices. In NZ it is the pitch of the strips: in elements, or
in blocks on A2/A3. The atomic mode applies to GM.

`quant_pre` is a number or a name: `"NoQuant"`, `"F322F16"`, `"F322BF16"`, or one that scales by
`asc_set_l0c_copy_prequant`: {", ".join(f"`{name}`" for name in _SCALED)}. With a `V` in front, each column
has its own parameter in the fixpipe's buffer. `relu_pre` picks what multiplies negative values: the scale, 0,
the leaky slope, or a slope for each column. The steps of 4-bit results are assumed to be those of 8-bit ones.
""",
    [
        _row("asc_copy_l0c2gm", _ON_A2, _to_gm, "To GM.", archs=A2),
        _row("asc_copy_l0c2l1", _ON_A2, _to_l1, "To L1.", archs=A2),
        _row("asc_copy_l0c2gm", f"{_SIZES}, l2_cache_ctl, {_LONG}", _to_gm, "To GM.", archs=A950),
        _row(
            "asc_copy_l0c2l1",
            (f"{_SIZES}, l2_cache_ctl, {_LONG}", f"{_SIZES}, {_STAGES}"),
            _to_l1,
            "To L1.",
            archs=A950,
        ),
        _row(
            "asc_copy_l0c2ub",
            f"{_SIZES}, dual_dst_ctl, sub_blockid, {_LONG}",
            _to_ub,
            "To one vector core, or half of the rows (1) or of the columns (2) to each.",
            archs=A950,
        ),
    ],
    cost="documented; to GM, measured",
)
