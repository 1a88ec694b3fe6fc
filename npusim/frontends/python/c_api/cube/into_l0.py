"""Loads from L1 into L0A and L0B, and into the buffers of their scales."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from npusim.frontends.python.c_api.cube.operands import (
    at_address,
    cube_row,
    element_bits,
    fields,
    is_a2,
    issue,
    pointer,
    setting,
    walk,
)
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, Row, Section
from npusim.frontends.python.recording.index import Index
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES
from npusim.program.operations.fractals import (
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    Axis,
    ImageToColumns,
    Reorder,
    Same,
    Window,
    fractals,
    row_elements,
    window_blocks,
)

SCALES_RATIO = 16
"""An operand's address in L0 over that of its scales."""
_SQUARE_FRACTALS = {4: 4, 8: 2, 16: 1, 32: 2}


def _sides(call: Invocation, space: str) -> tuple[Tensor, Tensor, int]:
    dst, src = pointer(call, "dst", space), pointer(call, "src", "L1")
    if (bits := element_bits(call, dst, src)) not in _SQUARE_FRACTALS:
        raise call.error(f"it takes elements of up to 32 bits, not {dst.dtype}")
    return dst, src, bits


def _position(call: Invocation, parameter: str) -> Any:
    """A start, which may follow a loop without keeping it from folding."""
    value = call.args[parameter]
    return value if isinstance(value, Index) and 0 <= value < 2**16 else call.field(parameter, 16)


def fractal_run(call: Invocation, work: str, dst: Tensor, src: Tensor) -> None:
    repeat, start = (
        call.field("repeat", 8),
        _position(call, "base_idx" if "base_idx" in call.args else "start_index"),
    )
    source, to = call.field("src_stride", 16) * FRACTAL_BYTES, (1 + call.field("dst_gap", 16)) * FRACTAL_BYTES
    read = walk(src, FRACTAL_BYTES, (repeat, source), offset=start * FRACTAL_BYTES)
    issue(call, work, [walk(dst, FRACTAL_BYTES, (repeat, to))], [read], Same())


def _run(call: Invocation, space: str) -> None:
    fractal_run(call, f"l1_{space.lower()}", *_sides(call, space)[:2])


def _grid(call: Invocation, space: str, transposes: bool = False) -> None:
    dst, src, bits = _sides(call, space)
    down, across, to = (
        call.field("m_step", 8),
        call.field("k_step", 8),
        call.field("dst_stride", 16) * FRACTAL_BYTES,
    )
    stride, c0 = call.whole("src_stride", call.args["src_stride"]), row_elements(bits)
    start = _position(call, "k_start_position") * abs(stride) + _position(call, "m_start_position")
    start += min(stride, 0) * max(across - 1, 0)
    read = walk(
        src, down * FRACTAL_BYTES, (across, abs(stride) * FRACTAL_BYTES), offset=start * FRACTAL_BYTES
    )
    if not transposes:
        order = Reorder(8, (across, down * FRACTAL_BYTES), (0, 1), is_descending=stride < 0)
        issue(call, f"l1_{space.lower()}", [walk(dst, down * FRACTAL_BYTES, (across, to))], [read], order)
        return
    name, count = ("k_step", across) if bits == 32 else ("m_step", down)
    if count % _SQUARE_FRACTALS[bits]:
        raise call.error(
            f"{name} must be a multiple of {_SQUARE_FRACTALS[bits]} for {bits}-bit elements, not {count}"
        )
    strips = down * FRACTAL_ROWS // c0
    order = Reorder(bits, (across, strips, c0, c0), (1, 0, 3, 2), is_descending=stride < 0)
    issue(call, f"l1_{space.lower()}", [walk(dst, across * c0 * BLOCK_BYTES, (strips, to))], [read], order)


def _squares(call: Invocation) -> None:
    dst, src, bits = _sides(call, "L0B")
    repeat, parts, c0 = call.field("repeat", 8), _SQUARE_FRACTALS[bits], row_elements(bits)
    unit = FRACTAL_BYTES * (parts if is_a2(call) else 1)
    pitch, start = call.field("src_stride", 16) * unit, _position(call, "index_id") * unit
    descends = bool(call.args.get("enable_addr_decrement"))
    to, to_part, from_part = (
        (1 + (call.field(gap, 16) if gap in call.args else 0)) * FRACTAL_BYTES
        for gap in ("dst_gap", "dst_frac_gap", "src_frac_gap")
    )
    start -= descends * max(repeat - 1, 0) * pitch
    read = walk(src, FRACTAL_BYTES, (repeat, pitch), (parts, from_part), offset=start)
    shape, axes = ((repeat, 2, 2, c0, c0), (0, 2, 1, 4, 3)) if bits == 32 else ((repeat, c0, c0), (0, 2, 1))
    written = walk(dst, FRACTAL_BYTES, (repeat, to), (parts, to_part))
    issue(call, "l1_l0b_squares", [written], [read], Reorder(bits, shape, axes, is_descending=descends))


def _scales(call: Invocation, space: str) -> None:
    address = call.args["dst"]
    if isinstance(address, Tensor):
        address = pointer(call, "dst", space)._start // SCALES_RATIO
    dst, src = at_address(call, f"{space}_MX", address), pointer(call, "src", "L1")
    count, length = call.field("x_step", 8), call.field("y_step", 8) * BLOCK_BYTES
    source, to = (call.field(stride, 16) * BLOCK_BYTES for stride in ("src_stride", "dst_stride"))
    start = _position(call, "x_start_pos") * source + _position(call, "y_start_pos") * BLOCK_BYTES
    read = walk(src, length, (count, source), offset=start)
    issue(call, "l1_scales", [walk(dst, length, (count, to))], [read], Same())


def _axis(call: Invocation, letter: str, size: int, before: int, after: int) -> Axis:
    taps = call.field(f"filter_{letter}", 8) + 256 * bool(call.args[f"filter_size_{letter}"])
    axis = Axis(
        size,
        before,
        after,
        call.number(f"stride_{letter}", 63),
        taps,
        call.field(f"dilation_filter_{letter}", 8),
    )
    if not (size and taps and axis.stride and axis.dilation) or axis.outputs < 1:
        raise call.error(
            f"along {letter}, the size, stride, filter and dilation must be positive, and the filter fit"
        )
    return axis


def _image(call: Invocation, space: str) -> None:
    dst, src, bits = _sides(call, space)
    is_b, c0, settings = bool(call.args["f_matrix_ctrl"]), row_elements(bits), call.state.cube.settings
    transposes = space == "L0B" or bool(call.args["transpose"])
    if transposes and is_a2(call) and bits < 16:
        raise call.error("on A2/A3 the 3-D load transposes, and fills L0B, only with 16 and 32-bit elements")
    image = setting(call, "asc_set_l13d_fmatrix" + "_b" * is_b, None)
    if image is None:
        return
    height, width, left, right, top, bottom = fields(image, 16, 16, 8, 8, 8, 8)
    axes = _axis(call, "h", height, top, bottom), _axis(call, "w", width, left, right)
    first, columns = call.field("k_start_pt", 16), call.field("k_extension", 16)
    channels, taps = call.field("channel_size", 16), axes[0].taps * axes[1].taps
    if first % c0 or first + columns > fractals(channels, c0) * taps * c0:
        raise call.error(
            f"k_start_pt must be a multiple of {c0}, and the window lie within the {channels} channels"
        )
    if channels % c0 and taps > 1:
        raise call.error(f"the layout of channels that are no multiple of {c0} is not published")
    rows = call.field("m_extension", 16)
    if not (rows and columns):
        issue(call, "l1_image", [walk(dst, 0)], [walk(src, 0)], Same())
        return
    if rows * fractals(columns, c0) * BLOCK_BYTES > 2**20:
        call.fault(
            "out_of_bounds", f"a window of {rows} x {columns} is far larger than {space}; split the call"
        )
        return
    repeater = "asc_set_l3d_rpt_b" if is_b else "asc_set_l13d_rpt"
    needs_pitch = space == "L0A" and not is_a2(call)
    config = setting(call, repeater, 1 << 16) if needs_pitch else settings.get(repeater, 1 << 16)
    stride, count, along_k, _, pitch, skipped = fields(config, 16, 8, 1, 7, 16, 16)
    if count > 1:
        call.warn(f"where the repeats of {repeater} land is not published; each is put behind the last")
    if first + columns + along_k * (count - 1) * stride * c0 > fractals(channels, c0) * taps * c0:
        raise call.error(f"the repeats of {repeater} must lie within the {channels} channels")
    padder = "asc_set_l12l0_padding_val" if is_b and not is_a2(call) else "asc_set_l13d_padding"
    layout: Any = "zZ" if space == "L0A" and is_a2(call) else "NZ"
    top_row, plane = call.field("m_start_pt", 16), height * width * BLOCK_BYTES
    is_downward = bool(along_k) == transposes and not is_a2(call)
    for repeat in range(count or 1):
        down_by, across_by = (0, repeat * stride) if along_k else (repeat * stride * FRACTAL_ROWS, 0)
        window = Window(*axes, top_row + down_by, rows, first // c0 + across_by, fractals(columns, c0))
        patch, blocks = window_blocks(window)
        is_padded = (left or right or top or bottom) and (blocks < 0).any()
        fill = setting(call, padder, b"\0") if is_padded else settings.get(padder, b"\0")
        formula = ImageToColumns(window, bits, transposes, layout, fill[: max(bits // 8, 1)])
        down, across = formula.fractal_counts
        if is_a2(call):
            pitch, skipped = down, 0
        pitch = pitch or down * (count if is_downward else 1)
        at = (skipped + repeat * (down if is_downward else across * pitch)) * FRACTAL_BYTES
        written = walk(dst, down * FRACTAL_BYTES * bool(count), (across, pitch * FRACTAL_BYTES), offset=at)
        start = patch.planes.start * plane + patch.pixels.start * BLOCK_BYTES
        read = walk(src, len(patch.pixels) * BLOCK_BYTES, (len(patch.planes), plane), offset=start)
        issue(call, "l1_image", [written], [read], formula)


_row = partial(cube_row, pipe="MTE1")
_GRID = "dst, src, m_start_position, k_start_position, m_step, k_step, src_stride, dst_stride"
_SQUARES = "dst, src, index_id, repeat, src_stride, dst_gap"
_IMAGE = (
    "dst, src, k_extension, m_extension, k_start_pt, m_start_pt, stride_w, stride_h, filter_w, filter_h, "
    "dilation_filter_w, dilation_filter_h, filter_size_w, filter_size_h, transpose, f_matrix_ctrl, "
    "channel_size"
)


def _both(suffix: str, signature: str, action: Any, meaning: str, **more: Any) -> Iterator[Row]:
    for space in ("L0A", "L0B"):
        name = f"asc_copy_l12{space.lower()}{suffix}"
        yield _row(name, signature, partial(action, space=space), meaning, family=meaning, **more)


SECTION = Section(
    "Into L0A and L0B",
    """
A fractal is 16 blocks. A is in rows of fractals (zZ) on A2/A3 and in NZ on the 950. B is the NZ of its
transpose, so a B that is stored N x K needs no transposing. Positions, steps, strides and gaps count
fractals.
""",
    [
        *_both(
            "", "dst, src, start_index, repeat, src_stride, dst_gap", _run, "A run of fractals.", archs=A2
        ),
        *_both("", _GRID, _grid, "`k_step` strips of `m_step` fractals.", archs=A950),
        *_both(
            "_transpose", _GRID, partial(_grid, transposes=True), "Their transpose (inferred).", archs=A950
        ),
        *_both("", _IMAGE, _image, "Image to columns, in elements. L0B takes the window as K x N."),
        _row(
            "asc_copy_l12l0b_trans",
            f"{_SQUARES}, enable_addr_decrement, dst_frac_gap",
            _squares,
            "Transposes squares of 1 (16 bits), 2 (8, 32) or 4 fractals. The source counts squares.",
            archs=A2,
        ),
        _row(
            "asc_copy_l12l0b_trans",
            f"{_SQUARES}, dst_frac_gap, src_frac_gap",
            _squares,
            "The same, but the source counts fractals.",
            archs=A950,
        ),
        *_both(
            "_mx",
            "dst, src, x_start_pos, y_start_pos, x_step, y_step, src_stride, dst_stride",
            _scales,
            "Scales, a block for 16 rows by 64 of K. `dst` is the operand's view, or its address over 16.",
            archs=A950,
        ),
    ],
    cost="documented",
)
