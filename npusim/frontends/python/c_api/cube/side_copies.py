"""Copies from L1 to the bias table and the fixpipe's buffer, and between L1 and UB."""

from functools import partial

from npusim.dtypes import dtype_name
from npusim.frontends.python.c_api.cube.operands import at_address, cube_row, is_a2, issue, pointer, walk
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A950, Section
from npusim.program.memory import BLOCK_BYTES
from npusim.program.operations.fractals import Same, Widen

_SLOPE_AREA = 1 << 16


def _bursts(call: Invocation, unit_bytes: int, src_gap: str, dst_gap: str) -> tuple[int, int, int, int]:
    """The count, and in bytes the length and both gaps. A `size` is passed on as that many blocks' units."""
    if "size" in call.args:
        size = call.field("size")
        if unit_bytes > BLOCK_BYTES and size:
            call.warn(
                f"this form is taken to copy {unit_bytes // BLOCK_BYTES} times its size; use the long form"
            )
        return 1, size // BLOCK_BYTES * unit_bytes, 0, 0
    gaps = call.field(src_gap, 16) * BLOCK_BYTES, call.field(dst_gap, 16) * unit_bytes
    return call.field("n_burst", 12), call.field("len_burst", 16) * unit_bytes, *gaps


def _to_bias_table(call: Invocation) -> None:
    dst, src = at_address(call, "BT", call.args["dst"]), pointer(call, "src", "L1")
    dtype = dtype_name(call.dtype(src))
    if dtype == "bfloat16" and is_a2(call):
        raise call.error("A2/A3 has no bias of bfloat16; use float32")
    count, length, src_gap, dst_gap = _bursts(
        call, 64 if is_a2(call) else BLOCK_BYTES, "source_gap", "dst_gap"
    )
    is_narrow = src.dtype.itemsize == 2
    wide = length * (1 + is_narrow)
    if wide % 64 or (count > 1 and dst_gap % 64):
        call.fault("misaligned", "the table is written 64 B at a time; make len_burst and dst_gap even")
    converts = dtype == "bfloat16" or call.args.get("conv_control")
    formula = Widen(dtype if converts else None) if is_narrow else Same()
    issue(
        call,
        "l1_bt",
        [walk(dst, wide, (count, wide + dst_gap))],
        [walk(src, length, (count, length + src_gap))],
        formula,
    )


def _to_fixpipe_buffer(call: Invocation) -> None:
    area, address = divmod(call.whole("dst", call.args["dst"]), _SLOPE_AREA)
    if area not in (0, 1):
        raise call.error(f"dst is an address below {_SLOPE_AREA:,}, with bit 16 set for the slopes")
    dst, src = at_address(call, "FB_SLOPES" if area else "FB", address), pointer(call, "src", "L1")
    count, length, src_gap, dst_gap = _bursts(
        call, 128 if is_a2(call) else 64, "src_gap_size", "dst_gap_size"
    )
    read = walk(src, length, (count, length + src_gap))
    issue(call, "l1_fb", [walk(dst, length, (count, length + dst_gap))], [read], Same())


def partner(call: Invocation, parameter: str = "sub_blockid", number: int | None = None) -> int:
    """One of a cube core's vector cores."""
    seat = call.recorder.seat
    number = call.number(parameter, 1) if number is None else number
    if number >= len(seat.vector_cores):
        raise call.error(
            f'it needs vector core {number} of its AI Core; use Kernel(..., kind="mix_1_{number + 1}")'
        )
    return seat.vector_cores[number]


def _between_cores(call: Invocation, to_ub: bool) -> None:
    dst, src = pointer(call, "dst", "UB" if to_ub else "L1"), pointer(call, "src", "L1" if to_ub else "UB")
    if not call.recorder.seat.is_mixed:
        raise call.error('it needs both kinds of core; use Kernel(..., kind="mix_1_2")')
    owner = partner(call) if to_ub else call.recorder.seat.cube_core
    count, length, src_gap, dst_gap = _bursts(call, BLOCK_BYTES, "src_gap", "dst_gap")
    read = walk(src, length, (count, length + src_gap))
    issue(call, "l1_ub", [walk(dst, length, (count, length + dst_gap))], [read], Same(), owners=(owner,))


_BURSTS = "n_burst, len_burst, src_gap, dst_gap"

SECTION = Section(
    "The cube's side buffers, and UB",
    """
An address in the bias table or the fixpipe's buffer is a number of bytes. A source's gap counts blocks.
""",
    [
        cube_row(
            "asc_copy_l12bt",
            ("dst, src, size", "dst, src, conv_control, n_burst, len_burst, source_gap, dst_gap"),
            _to_bias_table,
            "In blocks, or 64 B on A2/A3. An element takes 4 B: `conv_control` 1 turns float16 into float32.",
            "MTE1",
            dtypes=("float16", "bfloat16", "int32", "float32"),
        ),
        cube_row(
            "asc_copy_l12fb",
            ("dst, src, size", "dst, src, n_burst, len_burst, src_gap_size, dst_gap_size"),
            _to_fixpipe_buffer,
            "In 64 B, or 128 B on A2/A3. Bit 16 of `dst` picks the slopes. A barrier on FIX must follow.",
            "FIX",
        ),
        cube_row(
            "asc_copy_l12ub",
            f"dst, src, sub_blockid, {_BURSTS}",
            partial(_between_cores, to_ub=True),
            "Blocks, to the UB of one of its vector cores.",
            "MTE1",
            archs=A950,
        ),
        cube_row(
            "asc_copy_ub2l1",
            ("dst, src, size", f"dst, src, {_BURSTS}"),
            partial(_between_cores, to_ub=False),
            "On a vector core: blocks, to the L1 of its cube core.",
            "MTE3",
            archs=A950,
            core="vector",
        ),
    ],
    cost="documented",
)
