"""Copies from GM into L1, and the fill of L1."""

from functools import partial

from npusim.frontends.python.c_api.cube.into_l0 import fractal_run
from npusim.frontends.python.c_api.cube.operands import (
    cube_row,
    fields,
    issue,
    pointer,
    raw_bits,
    setting,
    walk,
)
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, Section
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES
from npusim.program.operations.fractals import FRACTAL_BYTES, Fill, PadRows, Reorder, Same, fractals

_MAX_ROWS = 16_384
_PADDED_BYTES = {1: 1, 2: 2, 3: 4, 4: 8, 5: 16}
_TWO_FORMS = "The 2-D form is chosen by its keywords, or in C by a `repeat` of uint8_t."
_KEPT_BYTES = {6: 4, 7: 8, 8: 16}


def _sides(call: Invocation) -> tuple[Tensor, Tensor]:
    return pointer(call, "dst", "L1"), pointer(call, "src", "GM")


def _by_gaps(call: Invocation) -> None:
    dst, src = _sides(call)
    if "size" in call.args:
        call.args |= {
            "n_burst": 1,
            "len_burst": call.field("size") // BLOCK_BYTES,
            "src_gap": 0,
            "dst_gap": 0,
        }
    count, length = call.field("n_burst", 12), call.field("len_burst", 16) * BLOCK_BYTES
    if length and not count:
        call.warn(f"n_burst is 0, so it copies nothing. {_TWO_FORMS}")
    to, source = (length + call.field(gap, 16) * BLOCK_BYTES for gap in ("dst_gap", "src_gap"))
    issue(call, "gm_l1", [walk(dst, length, (count, to))], [walk(src, length, (count, source))], Same())


def _by_strides(call: Invocation) -> None:
    dst, src = _sides(call)
    count, blocks, mode = (
        call.field("n_burst", 17),
        call.field("len_burst", 17),
        call.number("pad_func_mode", 8),
    )
    to, source = (call.field(stride, 36) * BLOCK_BYTES for stride in ("dst_stride", "src_stride"))
    if mode in _PADDED_BYTES:
        size, fill = _PADDED_BYTES[mode], setting(call, "asc_set_gm2l1_pad", b"\0")
        padded = PadRows(size, 0, BLOCK_BYTES, size, fill)
        issue(call, "gm_l1", [walk(dst, BLOCK_BYTES, (count, to))], [walk(src, count * size)], padded)
        return
    kept = _KEPT_BYTES.get(mode, BLOCK_BYTES)
    written = walk(dst, blocks * kept, (count, blocks * kept if mode else to))
    issue(call, "gm_l1", [written], [walk(src, kept, (count, source), (blocks, BLOCK_BYTES))], Same())


def _fractal_run(call: Invocation) -> None:
    fractal_run(call, "gm_l1", *_sides(call))


def _fractal_column(call: Invocation) -> None:
    dst, src = _sides(call)
    call.number("decomp_mode", 0)
    call.field("dst_stride", 16)
    if call.field("k_start_position") or call.field("k_step", 12) > 1:
        raise call.error(
            "no call sets the source's stride, so k_start_position must be 0 and k_step at most 1"
        )
    length, start = call.field("m_step", 12) * call.args["k_step"], call.field("m_start_position")
    source = walk(src, length * FRACTAL_BYTES, offset=start * FRACTAL_BYTES)
    issue(call, "gm_l1", [walk(dst, length * FRACTAL_BYTES)], [source], Same())


def _aligned(call: Invocation) -> None:
    dst, src = _sides(call)
    size, settings = call.dtype(dst, src).itemsize, call.state.cube.settings
    count, length = call.field("n_burst", 21), call.field("len_burst", 21)
    left, right = (
        call.number(f"{side}_padding_count", BLOCK_BYTES // size) * size for side in ("left", "right")
    )
    source, to = call.field("burst_src_stride", 40), call.field("burst_dst_stride", 21)
    sizes = settings.get("asc_set_gm2l1_loop_size", (1, 1))
    if (left or right) and sizes != (1, 1):
        raise call.error("the loops allow no left or right padding; set their sizes to 1")
    loops = [
        (trips, setting(call, f"asc_set_gm2l1_loop{level}_stride", (0, 0)) if trips > 1 else (0, 0))
        for level, trips in zip((2, 1), sizes[::-1], strict=True)
    ]
    read = walk(src, length, *((trips, strides[0]) for trips, strides in loops), (count, source))
    if count > 1 and to == length:  # packed: only the end is padded
        count, length, left, right = 1, count * length, 0, 0
    elif count > 1 and to % BLOCK_BYTES:
        call.fault(
            "misaligned", f"burst_dst_stride is {to} B; use len_burst or a multiple of {BLOCK_BYTES} B"
        )
    slot = fractals(left + length + right, BLOCK_BYTES) * BLOCK_BYTES if length else 0
    is_constant = slot > length and (call.args["data_select_bit"] or left or right)
    fill = setting(call, "asc_set_gm2l1_pad", b"\0")[:size] if is_constant else None
    written = walk(dst, slot, *((trips, strides[1]) for trips, strides in loops), (count, to))
    issue(call, "gm_l1", [written], [read], PadRows(length, left, slot, size, fill))


def _to_nz(call: Invocation, by_columns: bool = False) -> None:
    dst, src = _sides(call)
    size, rows = call.dtype(dst, src).itemsize, call.number("n_value", _MAX_ROWS)
    if "nd_num" in call.args:
        columns, count = call.field("d_value", 16), call.field("nd_num", 12)
        pitch, matrix, to_matrix = (
            call.field(name, 16) * size
            for name in ("src_d_value", "src_nd_matrix_stride", "dst_nz_matrix_stride")
        )
        c0_stride, n_stride = (call.number(f"dst_nz_{name}_stride", _MAX_ROWS) for name in ("c0", "n"))
    else:
        if call.args["smallc0_en"]:
            raise call.error("the layout of smallc0_en is not published, so it is not modelled")
        columns, pitch, matrix = (
            call.field("d_value", 21),
            *(call.field(f"loop{n}_src_stride", 40) for n in (1, 4)),
        )
        dense = 1 | 1 << 16 | fractals(rows) * 16 << 32
        count, n_stride, c0_stride, to_matrix = fields(
            setting(call, "asc_set_gm2l1_nz_para", dense), *[16] * 4
        )
        to_matrix *= BLOCK_BYTES
    c0 = BLOCK_BYTES // size
    strips = fractals(columns, c0)
    levels = (count, to_matrix), (strips, c0_stride * BLOCK_BYTES), (rows, n_stride * BLOCK_BYTES)
    zeros = strips * c0 - columns
    if by_columns:
        read = walk(src, rows * size, (count, matrix), (columns, pitch))
        order = Reorder(
            8 * size, (count, columns, rows), (0, 1, 3, 2), (0, zeros, 0), (count, strips, c0, rows)
        )
    else:
        read = walk(src, columns * size, (count, matrix), (rows, pitch))
        order = Reorder(
            8 * size, (count, rows, columns), (0, 2, 1, 3), (0, 0, zeros), (count, rows, strips, c0)
        )
    issue(call, "gm_l1_nz", [walk(dst, BLOCK_BYTES, *levels)], [read], order)


def _fill(call: Invocation) -> None:
    count, _, blocks, _, gap = fields(call.field("config", 64), 15, 1, 15, 1, 15)
    length = blocks * BLOCK_BYTES
    written = walk(pointer(call, "dst", "L1"), length, (count, length + gap * BLOCK_BYTES))
    issue(call, "fill_l1", [written], [], Fill(raw_bits(call, "value"), count * length))


_row = partial(cube_row, pipe="MTE2")
_TO_NZ = "dst, src, loop1_src_stride, l2_cache_ctl, n_value, d_value, loop4_src_stride, smallc0_en"

SECTION = Section(
    "Into L1",
    """
`l2_cache_ctl` is 0, or 4 for no allocation in L2. In NZ, a matrix is cut into strips one block wide, which
lie `c0_stride` blocks apart. A row's last block is filled with zeros, and rows beyond `n_value` are not
written.
""",
    [
        _row("asc_copy_gm2l1", "dst, src, size", _by_gaps, "`size` bytes, rounded down to blocks.", archs=A2),
        _row(
            "asc_copy_gm2l1",
            "dst, src, n_burst, len_burst, src_gap, dst_gap",
            _by_gaps,
            f"Length and gaps in blocks. {_TWO_FORMS}",
            archs=A2,
        ),
        _row(
            "asc_copy_gm2l1",
            "dst, src, base_idx, repeat, src_stride, dst_gap",
            _fractal_run,
            "Fractals, as the 2-D load to L0.",
            archs=A2,
        ),
        _row(
            "asc_copy_gm2l1",
            "dst, src, n_burst, len_burst, pad_func_mode, src_stride, dst_stride",
            _by_strides,
            "Length and strides in blocks. Modes 1 to 5 pad each 1 to 16 B to a block; 6 to 8 keep the low 4 "
            "to 16 B of each block.",
            archs=A950,
        ),
        _row(
            "asc_copy_gm2l1",
            "dst, src, m_start_position, k_start_position, dst_stride, m_step, k_step, decomp_mode, "
            "l2_cache_ctl",
            _fractal_column,
            "One column of fractals.",
            archs=A950,
        ),
        _row(
            "asc_copy_gm2l1_align",
            "dst, src, n_burst, len_burst, left_padding_count, right_padding_count, data_select_bit, "
            "l2_cache_ctl, burst_src_stride, burst_dst_stride",
            _aligned,
            "As the 950's `asc_copy_gm2ub_align`, inside the loops of `asc_set_gm2l1_loop_size`.",
            archs=A950,
        ),
        _row(
            "asc_copy_gm2l1_nd2nz",
            "dst, src, nd_num, n_value, d_value, src_nd_matrix_stride, src_d_value, dst_nz_c0_stride, "
            "dst_nz_n_stride, dst_nz_matrix_stride, l2_cache_ctl=0",
            _to_nz,
            "Matrices of `n_value` rows by `d_value` columns, to NZ. Their strides and the row pitch count "
            "elements. The last parameter is ours, and stands for the L2 hint in an address.",
            archs=A2,
        ),
        _row(
            "asc_copy_gm2l1_nd2nz",
            _TO_NZ,
            _to_nz,
            "The same with source strides in bytes, and the rest from `asc_set_gm2l1_nz_para`.",
            archs=A950,
        ),
        _row(
            "asc_copy_gm2l1_dn2nz",
            _TO_NZ,
            partial(_to_nz, by_columns=True),
            "The same result from a source that is stored by columns.",
            archs=A950,
        ),
        _row(
            "asc_fill_l1",
            "dst, value, config",
            _fill,
            "Repeats the bits of a typed number. `config` has the runs (14:0), their blocks (30:16) and the "
            "gap (46:32).",
        ),
    ],
    cost="assumed: no rate is documented, so it is [fitted](cube.md#timing)",
)
