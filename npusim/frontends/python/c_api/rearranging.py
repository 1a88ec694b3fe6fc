"""Calls that move elements about in UB: broadcast, gather, compaction and transposes."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from npusim.dtypes import DType
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_apart, check_overlap
from npusim.frontends.python.c_api.leaks import checked_lanes
from npusim.frontends.python.c_api.rows import A2, A950, BOTH, Row, Section
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES
from npusim.program.operations.lanes import Path
from npusim.program.operations.rearranging import (
    FIXED_PATTERNS,
    SIDE,
    Compact,
    Expansion,
    Gather,
    GatherBlocks,
    To5hd,
    Transpose,
)
from npusim.program.operations.table import BITS_8, BITS_16, BITS_32

_ADDRESS_REGISTERS = tuple(f"VA{number}" for number in range(8))


def _brcb(call: Invocation) -> None:
    dst, src = call.ub("dst"), call.ub("src")
    dtype, repeat = call.dtype(dst, src), call.field("repeat", 8)
    block_stride, repeat_stride = call.field("dst_block_stride", 16), call.field("dst_repeat_stride", 16)
    dims = ((repeat, repeat_stride * BLOCK_BYTES), (8, block_stride * BLOCK_BYTES))
    blocks = Walk(dst, Path(BLOCK_BYTES, dims), block_stride, repeat_stride)
    elements = Walk(src, Path(repeat * 8 * dtype.itemsize), 0, 1)
    check_apart(call, blocks, elements, "src")
    spread = Expansion((repeat * 8, BLOCK_BYTES // dtype.itemsize), (repeat * 8, 1))
    call.vector(dtype, repeat, [blocks.operand], [elements.operand], spread)


def _gather(call: Invocation) -> None:
    dst, src, offsets = call.ub("dst"), call.ub("src"), call.ub("src_offset")
    dtype = call.dtype(dst, src)
    call.require("src_offset", offsets, "uint32", "int32")
    lanes, walks = checked_lanes(call, {"dst": dst})
    table = Walk(src, Path(max(int(src.size), 0) * dtype.itemsize), 0, 0)
    used = min(lanes.count, (lanes.repeats - 1) * lanes.width + lanes.mask.bit_length())
    places = Walk(offsets.view(np.uint32), Path(max(used, 0) * 4))
    check_apart(call, walks["dst"], table, "src")
    repeats = -(-lanes.repeats * 4 // dtype.itemsize)  # the rate is in elements, whatever their size
    call.vector(dtype, repeats, [walks["dst"].operand], [table.operand, places.operand], Gather(lanes))


def _gather_blocks(call: Invocation) -> None:
    dst, src, offsets = call.ub("dst"), call.ub("src"), call.ub("src_offset")
    dtype, repeat = call.dtype(dst, src), call.field("repeat", 8)
    call.require("src_offset", offsets, "uint32")
    block_stride, repeat_stride = call.field("dst_block_stride", 8), call.field("dst_repeat_stride", 16)
    dims = ((repeat, repeat_stride * BLOCK_BYTES), (8, block_stride * BLOCK_BYTES))
    blocks = Walk(dst, Path(BLOCK_BYTES, dims), block_stride, repeat_stride)
    table = Walk(src, Path(max(int(src.size), 0) * dtype.itemsize), 0, 0)
    check_apart(call, blocks, table, "src")
    places = Walk(offsets, Path(repeat * BLOCK_BYTES), 0, 1)
    call.vector(dtype, repeat, [blocks.operand], [table.operand, places.operand], GatherBlocks())


def _compact(call: Invocation) -> None:
    dst, src = call.ub("dst"), call.ub("src0")
    dtype = call.dtype(dst, src)
    pattern = call.number("pattern_mode", 7) if "pattern_mode" in call.args else 0
    lanes, walks = checked_lanes(call, {"src0": src}, masked=False)
    sources = [walks["src0"].operand]
    if pattern:
        first, step = FIXED_PATTERNS[pattern]
        room = len(range(first, lanes.count, step))
    else:
        room, path = max(min(lanes.count, int(dst.size)), 0), Path(-(-lanes.count // 8))
        if "repeat" in call.args:
            path = Path(
                lanes.width // 8, ((lanes.repeats, call.field("src1_repeat_stride", 16) * BLOCK_BYTES),)
            )
        sources.append(Walk(call.ub("src1").view(np.uint8), path, 0, 0).operand)
    picked = Walk(dst, Path(room * dtype.itemsize), 0, 0)
    if picked.distance(walks["src0"]) != 0:
        check_apart(call, picked, walks["src0"], "src0")
    call.vector(dtype, lanes.repeats, [picked.operand], sources, Compact(pattern, room))


def _transpose(call: Invocation) -> None:
    dst, src = (Walk(call.ub(name), Path(2 * REPEAT_BYTES)) for name in ("dst", "src"))
    dtype = call.dtype(dst.tensor, src.tensor)
    check_overlap(call, dst, src, "src")
    call.vector(dtype, 2, [dst.operand], [src.operand], Transpose())


def _address_register(call: Invocation, parameter: str) -> int:
    if isinstance(call.args[parameter], str):
        return _ADDRESS_REGISTERS.index(call.choice(parameter, _ADDRESS_REGISTERS))
    return call.number(parameter, 7)


def _set_addresses(call: Invocation) -> None:
    views = call.args["addresses"]
    if not isinstance(views, list | tuple) or len(views) != 8:
        raise call.error("addresses is a list of 8 views of UB")
    tensors = tuple(call.pointer("each address", view, "UB") for view in views)
    call.state.addresses[_address_register(call, "register")] = tensors
    call.scalar_ops(len(tensors))


def _addressed(call: Invocation, parameter: str) -> tuple[Tensor, ...]:
    number, known = _address_register(call, parameter), call.state.addresses
    if number not in known or number + 1 not in known:
        raise call.error(f"{parameter} needs VA{number} and VA{number + 1}; set both with asc_set_va_reg")
    return known[number] + known[number + 1]


def _rows(call: Invocation, parameter: str, views: Sequence[Tensor], dtype: DType, repeat: int) -> list[Walk]:
    stride, length = call.field(f"{parameter}_stride", 16), min(SIDE * dtype.itemsize, BLOCK_BYTES)
    offset = stride * BLOCK_BYTES if repeat == 1 else 0
    offset += length if call.args.get(f"{parameter}_high_half") else 0
    outer = (repeat, stride * BLOCK_BYTES)
    pitches = [later._start - earlier._start for earlier, later in pairwise(views)]
    if all(view._buffer is views[0]._buffer for view in views) and min(pitches) == max(pitches) >= 0:
        pitch = int(pitches[0])
        return [Walk(views[0], Path(length, (outer, (SIDE, pitch)), offset), pitch // BLOCK_BYTES, stride)]
    return [Walk(view, Path(length, (outer,), offset), 0, stride) for view in views]


def _to_5hd(call: Invocation) -> None:
    views = {name: _addressed(call, name) for name in ("dst", "src")}
    dtype, repeat = call.dtype(*views["dst"], *views["src"]), call.field("repeat", 8)
    dst, src = (_rows(call, name, views[name], dtype, repeat) for name in views)
    if len(dst) == len(src) == 1:
        check_overlap(call, dst[0], src[0], "src")
    compute = To5hd(repeat, dst[0].path.length // dtype.itemsize, len(dst))
    repeats = repeat * (2 if len(dst) == len(src) == 1 else 1)  # a block of its own is charged as a repeat
    call.vector(dtype, repeats, [walk.operand for walk in dst], [walk.operand for walk in src], compute)


_TO_5HD = "dst, src, repeat, dst_stride, src_stride"
_WORDS = (*BITS_16, *BITS_32)
_a2_row = partial(Row, archs=A2, sync=True)
_5hd_row = partial(Row, cost="simple", assumed=BOTH, sync=True)

SECTION = Section(
    "Rearranging in UB",
    """
The gathers may read any element of their `src` view, and `asc_reduce` may write any of its `dst` view, so
pass views of the right length. `dst` and `src` of `asc_transto5hd_*` each name the first of two address
registers, `"VA0"` to `"VA7"`. Their strides are in blocks, and are start offsets when `repeat` is 1.
""",
    [
        _a2_row(
            "asc_brcb",
            ("dst, src, dst_block_stride, dst_repeat_stride, repeat",),
            _brcb,
            "Each repeat fills 8 blocks with one element each. The operands must not overlap.",
            dtypes=_WORDS,
            cost="simple",
            assumed=A2,
        ),
        _a2_row(
            "asc_gather",
            ("dst, src, src_offset, count", "dst, src, src_offset, dst_repeat_stride, repeat"),
            _gather,
            "Each element comes from its byte offset in `src`. The operands must not overlap.",
            dtypes=_WORDS,
            cost="gather",
        ),
        _a2_row(
            "asc_gather_datablock",
            ("dst, src, src_offset, dst_repeat_stride, dst_block_stride, repeat",),
            _gather_blocks,
            "Each of a repeat's 8 blocks comes from its byte offset in `src`, a multiple of 32.",
            dtypes=("uint16", "uint32"),
            cost="simple",
            assumed=A2,
        ),
        _a2_row(
            "asc_reduce",
            (
                "dst, src0, src1, count",
                "dst, src0, src1, repeat, src0_block_stride, pattern_mode, src0_repeat_stride, "
                "src1_repeat_stride",
            ),
            _compact,
            "Not a sum: packs the elements whose bit in `src1` is set. `pattern_mode` 1 and 2 pick one of "
            "every two instead, 3 to 6 one of every four, and 7 all. The mask is ignored.",
            dtypes=("uint16", "uint32"),
            cost="simple",
            assumed=A2,
        ),
        Row(
            "asc_transpose",
            ("dst, src",),
            _transpose,
            "Transposes one 16 x 16 tile.",
            dtypes=BITS_16,
            cost="simple",
            assumed=A950,
            sync=True,
        ),
        Row("asc_set_va_reg", ("register, addresses",), _set_addresses, "Holds 8 views of UB.", pipe="S"),
        _5hd_row("asc_transto5hd_b16", (_TO_5HD,), _to_5hd, "Transposes 16 blocks a repeat.", dtypes=BITS_16),
        _5hd_row(
            "asc_transto5hd_b32",
            (_TO_5HD,),
            _to_5hd,
            "The same; each of the 8 rows of the result takes two blocks.",
            dtypes=BITS_32,
        ),
        _5hd_row(
            "asc_transto5hd_b8",
            (f"{_TO_5HD}, dst_high_half, src_high_half",),
            _to_5hd,
            "The same on one half of each block.",
            dtypes=BITS_8,
        ),
    ],
)
