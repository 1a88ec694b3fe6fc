"""Copies between GM and UB and within UB, in each architecture's own units."""

from functools import partial

import numpy as np

from npusim.dtypes import parse_dtype
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_apart, check_overlap
from npusim.frontends.python.c_api.rows import A2, A950, BOTH, Row, Section
from npusim.frontends.python.c_api.state import LoadMode, StoreMode, allocates
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value, constant, known, operand_of
from npusim.program.instructions import Copy, Padding
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES
from npusim.program.operations.lanes import Path
from npusim.program.operations.rearranging import Expansion
from npusim.program.operations.table import BITS_64, UP_TO_32_BITS
from npusim.program.scalars import convert
from npusim.program.units import Pipe

_BURST_BITS, _LONG_BITS, _GM_STRIDE_BITS = 12, 21, 40


def _padded(length: int) -> int:
    return length + -length % BLOCK_BYTES


def _sides(call: Invocation) -> tuple[Tensor, Tensor, str, str]:
    """The GM and the UB operand, and the names of their parameters."""
    gm_name, ub_name = ("src", "dst") if call.row.pipe == "MTE2" else ("dst", "src")
    gm, ub = call.gm(gm_name, 1 if call.row.dtypes else 0), call.ub(ub_name)
    if call.row.dtypes:
        call.dtype(gm, ub)
    return gm, ub, gm_name, ub_name


def _bursts(tensor: Tensor, count: int, length: int, pitch: int) -> Walk:
    return Walk(tensor, Path(length, () if count == 1 else ((count, pitch),)))


def _transfer(call: Invocation, gm: Walk, ub: Walk, padding: Padding | None = None) -> None:
    inbound, line, allocate = call.row.pipe == "MTE2", call.recorder.line(), True
    if "l2_cache_mode" in call.args:
        allocate = allocates(
            call.mode("l2_cache_mode", LoadMode) if inbound else call.mode("l2_cache_mode", StoreMode)
        )
    if inbound:
        copy = Copy(line, Pipe.MTE2, ub.region, gm.region, allocate, padding)
    else:
        copy = Copy(line, Pipe.MTE3, gm.region, ub.region, allocate)
    call.issue(copy)


def _whole_blocks(call: Invocation) -> int:
    counts_bytes = call.recorder.hardware.arch in A950 and call.row.pipe != "V"
    size = call.field("size", 16 if counts_bytes else 32)
    call.core._check_field(call.name, "the size in blocks", size // BLOCK_BYTES, 16)
    if size % BLOCK_BYTES and call.recorder.hardware.arch in A2:
        call.warn(f"a size that is no multiple of {BLOCK_BYTES} B is rounded down")
    elif size % BLOCK_BYTES:
        call.fault("misaligned", f"size is {size} B; use a multiple of {BLOCK_BYTES} B")
    return size - size % BLOCK_BYTES


def _by_size(call: Invocation) -> None:
    gm, ub, _, _ = _sides(call)
    path = Path(_whole_blocks(call))
    _transfer(call, Walk(gm, path), Walk(ub, path))


def _by_blocks(call: Invocation) -> None:
    gm, ub, gm_name, ub_name = _sides(call)
    _transfer(call, _gapped(call, gm, gm_name), _gapped(call, ub, ub_name))


def _gapped(call: Invocation, tensor: Tensor, name: str) -> Walk:
    count, length = call.field("n_burst", _BURST_BITS), call.field("len_burst", 16) * BLOCK_BYTES
    return _bursts(tensor, count, length, length + call.field(f"{name}_gap", 16) * BLOCK_BYTES)


def _by_bytes(call: Invocation) -> None:
    gm, ub, gm_name, ub_name = _sides(call)
    count, length = call.field("n_burst", _BURST_BITS), call.field("len_burst", 16)
    gm_pitch, ub_pitch = call.field(f"{gm_name}_stride", 16), _ub_stride(call, ub_name, count, length, 16)
    _transfer(call, _bursts(gm, count, length, gm_pitch), _bursts(ub, count, length, ub_pitch))


def _ub_stride(call: Invocation, name: str, count: int, length: int, bits: int) -> int:
    stride = call.field(f"{name}_stride", bits)
    if count > 1 and stride != length and stride % BLOCK_BYTES:
        call.fault(
            "misaligned", f"{name}_stride is {stride} B; use len_burst or a multiple of {BLOCK_BYTES} B"
        )
    return stride


def _aligned(call: Invocation) -> None:
    gm, ub, gm_name, ub_name = _sides(call)
    args, size, inbound = call.args, gm.dtype.itemsize, ub_name == "dst"
    if size == 8 and call.recorder.hardware.arch in A950:
        raise call.error(f"on the 950 it takes up to 32 bits, not {gm.dtype}; view both operands as uint32")
    count = 1 if "size" in args else call.field("n_burst", _BURST_BITS)
    length = call.field("size" if "size" in args else "len_burst", _LONG_BITS)
    left, right = (_padding_bytes(call, side, size) if inbound else 0 for side in ("left", "right"))
    slot = _padded(left + length + right) if length else 0
    gm_pitch = ub_pitch = 0
    if "src_gap" in args:
        gm_pitch = length + call.field(f"{gm_name}_gap")
        ub_pitch = slot + call.field(f"{ub_name}_gap") * BLOCK_BYTES
    elif "src_stride" in args:
        gm_pitch = call.field(f"{gm_name}_stride", _GM_STRIDE_BITS)
        ub_pitch = _ub_stride(call, ub_name, count, length, _LONG_BITS)
    elif length % BLOCK_BYTES and call.recorder.hardware.arch in A950:
        call.warn(
            f"the 950's manual asks for a size that is a multiple of {BLOCK_BYTES} B; use the long form"
        )

    outer = _bursts(gm, count, length, gm_pitch)
    if count > 1 and ub_pitch == length:  # packed: only the end is padded
        count, length, left, slot = 1, count * length, 0, _padded(count * length)
    if not inbound or slot == length or not count:
        _transfer(call, outer, _bursts(ub, count, length, ub_pitch))
        return
    is_implied = call.recorder.hardware.arch in A2 and (bool(left or right) or call.state.pad is not None)
    constant_pad = args.get("enable_constant_pad", is_implied)
    fill = operand_of(np.int32(0) if call.state.pad is None else call.state.pad) if constant_pad else None
    _transfer(call, outer, _bursts(ub, count, slot, ub_pitch), Padding(left, size, fill))


def _padding_bytes(call: Invocation, side: str, size: int) -> int:
    name = f"{side}_padding_num"
    length = call.field(name, 8) * size if name in call.args else 0
    if length > BLOCK_BYTES:
        call.fault("field_overflow", f"{name} makes {length} B of padding; the most is {BLOCK_BYTES} B")
    return length


def set_pad_value(call: Invocation) -> None:
    value = call.args["pad_value"]
    if isinstance(value, np.generic | Value):
        dtype = call.dtype(value)
    elif isinstance(value, float) and (value or np.signbit(value)):
        raise call.error("a floating-point pad value needs its type, as in numpy.float16(1.5)")
    else:
        dtype = parse_dtype("int32")
    constant(value, dtype)  # refuses what is not one number
    call.state.pad = value if isinstance(value, Value) else convert(known(value), dtype)
    call.scalar_ops()


def _within_ub(call: Invocation) -> None:
    views = {name: call.ub(name).view(np.uint8) for name in ("dst", "src")}
    if "size" in call.args:
        path = Path(_whole_blocks(call), chunk=REPEAT_BYTES)
        dst, src = (Walk(view, path) for view in views.values())
        check_overlap(call, dst, src, "src")
    else:
        dst, src = (_gapped(call, view, name) for name, view in views.items())
        check_apart(call, dst, src, "src")
    bursts = dst.path.dims[0][0] if dst.path.dims else 1
    repeats = bursts * -(-dst.path.length // REPEAT_BYTES)
    call.vector(dst.tensor.dtype, repeats, [dst.operand], [src.operand], Expansion())


def _rows(name: str, pipe: str, strides: str) -> list[Row]:
    row, bursts = partial(Row, name, pipe=pipe), "dst, src, n_burst, len_burst"
    return [
        row(
            ("dst, src, size",),
            _by_size,
            "`size` bytes, a multiple of 32. A2/A3 rounds down, and the 950 has 16 bits for it.",
            sync=True,
        ),
        row((f"{bursts}, src_gap, dst_gap",), _by_blocks, "Length and gaps in **blocks**.", archs=A2),
        row(
            (f"{bursts}, {strides}",), _by_bytes, "Length and strides in **bytes**, 16 bits each.", archs=A950
        ),
    ]


_in = partial(Row, "asc_copy_gm2ub_align", issue=_aligned, pipe="MTE2", dtypes=UP_TO_32_BITS)
_out = partial(Row, "asc_copy_ub2gm_align", issue=_aligned, pipe="MTE3", dtypes=(*UP_TO_32_BITS, *BITS_64))
_PADDED = "dst, src, n_burst, len_burst, left_padding_num, right_padding_num"

SECTION = Section(
    "Copies",
    """
A gap runs from the end of a burst to the start of the next, and a stride from start to start. `n_burst` is at
most 4095, and nothing moves if it or the length is 0. On the 950 a stride in UB is a multiple of 32 B, or
equals `len_burst` to pack the bursts. A copy's time comes from the fitted model of the memory system. Of an
`l2_cache_mode`, only whether it allocates is modelled.
""",
    [
        *_rows("asc_copy_gm2ub", "MTE2", "src_stride, dst_stride"),
        *_rows("asc_copy_ub2gm", "MTE3", "dst_stride, src_stride"),
        _in(
            ("dst, src, size",),
            meaning="`size` bytes. UB is padded to 32 B with the first element, or on A2/A3 with the pad "
            "value if one is set. The 950 warns of a size that is no multiple of 32.",
            sync=True,
        ),
        _in(
            (f"{_PADDED}, src_gap, dst_gap",),
            meaning="Length and `src_gap` in bytes, `dst_gap` in blocks, padding in elements (at most 32 B).",
            archs=A2,
        ),
        _in(
            (f"{_PADDED}, enable_constant_pad, l2_cache_mode, src_stride, dst_stride",),
            meaning="Length and strides in bytes. Without constant padding a burst's first element fills it.",
            archs=A950,
        ),
        _out(
            ("dst, src, size",),
            meaning="Exactly `size` bytes, with the same warning. 64-bit types need A2/A3.",
            sync=True,
        ),
        _out(
            (f"{_PADDED}, src_gap, dst_gap",),
            meaning="Length and `dst_gap` in bytes, `src_gap` in blocks. The padding is ignored.",
            archs=A2,
        ),
        _out(
            ("dst, src, n_burst, len_burst, l2_cache_mode, dst_stride, src_stride",),
            meaning="Length and strides in bytes.",
            archs=A950,
        ),
        Row(
            "asc_set_copy_pad_val",
            ("pad_value",),
            set_pad_value,
            "The fill of later inbound `_align` copies, as bits: an integer, or a typed number such as "
            "`numpy.float16(1.5)`.",
            pipe="S",
            dtypes=UP_TO_32_BITS,
        ),
        Row(
            "asc_copy_ub2ub",
            ("dst, src, size", "dst, src, n_burst, len_burst, src_gap, dst_gap"),
            _within_ub,
            "`size` in bytes, a multiple of 32. Length and gaps in blocks.",
            cost="simple",
            assumed=BOTH,
            sync=True,
        ),
    ],
    "fitted",
)
