"""Which elements a vector instruction on UB works on, and whether its operands may overlap."""

from collections.abc import Mapping
from typing import Any

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.portable.walks import Walk, forbidden_overlap
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES
from npusim.program.operations.lanes import Lanes, Path

_MAX_COUNTED_REPEATS = 65_535


def select_lanes(
    call: Invocation, tensors: Mapping[str, Tensor], *, masked: bool = True, repeats: int | None = None
) -> tuple[Lanes, dict[str, Walk]]:
    """The lanes of a count or strided form, and the walk of each operand, by its parameter's name."""
    sizes = [tensor.dtype.itemsize for tensor in tensors.values()]
    width = REPEAT_BYTES // max(sizes)
    full = (1 << width) - 1
    if "count" in call.args:
        count, mask, strides = call.field("count"), full, {}
        count = count if call.fits_ub(count * max(sizes)) else 0
        call.core._has_count = True
        call.state.mask, call.state.mask_counts = None, False
    else:
        dense = {name: (1, width * tensor.dtype.itemsize // BLOCK_BYTES) for name, tensor in tensors.items()}
        bits = 8 if "src1_block_stride" in call.args else 16
        strides = {name: _strides(call, name, dense[name], bits) for name in tensors}
        count, mask = (call.field("repeat", 8) if repeats is None else repeats) * width, full
        if masked:
            count, mask = _apply_mask(call, count, full)
    repeats = -(-count // width)

    packed = not strides or all(
        strides[name][0] == 1 and (repeats <= 1 or strides[name][1] == dense[name][1]) for name in tensors
    )
    if packed and mask == full:
        walks = {
            name: Walk(tensor, Path(count * size, chunk=width * size))
            for (name, tensor), size in zip(tensors.items(), sizes, strict=True)
        }
        return Lanes(width, repeats, count, mask), walks

    used = mask & ((1 << min(count, width)) - 1) or 1
    first, stop = (used & -used).bit_length() - 1, used.bit_length()
    if any(block_stride != 1 for block_stride, _ in strides.values()):
        unit = BLOCK_BYTES // min(sizes)
        first, stop = first - first % unit, stop + -stop % unit
    walks = {name: _walk(tensor, repeats, first, stop, *strides[name]) for name, tensor in tensors.items()}
    return Lanes(width, repeats, count, mask, (first, stop)), walks


def _strides(call: Invocation, name: str, dense: tuple[int, int], bits: int) -> Any:
    parameters = (f"{name}_block_stride", f"{name}_repeat_stride")
    return tuple(
        call.field(parameter, bits) if parameter in call.args else default
        for parameter, default in zip(parameters, dense, strict=True)
    )


def _apply_mask(call: Invocation, count: int, full: int) -> tuple[int, int]:
    mask = call.state.mask
    if mask is None:
        call.fault("bad_mask", "a count form has overwritten the mask; call asc_set_vector_mask first")
        return count, full
    if call.state.mask_counts:
        if mask >> 32:
            call.fault("bad_mask", "in counter mode the mask is (0, count); call asc_set_vector_mask first")
            return count, full
        if mask > _MAX_COUNTED_REPEATS * full.bit_length():
            raise call.error(
                f"the mask's count of {mask:,} is over the limit of {_MAX_COUNTED_REPEATS:,} repeats"
            )
        return mask, full
    if not mask & full:
        call.fault("bad_mask", f"none of the mask's low {full.bit_length()} bits is set; set at least one")
    return count, mask & full


def _walk(tensor: Tensor, repeats: int, first: int, stop: int, block_stride: int, repeat_stride: int) -> Walk:
    start, length = first * tensor.dtype.itemsize, (stop - first) * tensor.dtype.itemsize
    outer = (repeats, repeat_stride * BLOCK_BYTES)
    if block_stride == 1:
        path = Path(length, (outer,), start)
    else:
        blocks = (length // BLOCK_BYTES, block_stride * BLOCK_BYTES)
        path = Path(BLOCK_BYTES, (outer, blocks), start * block_stride)
    return Walk(tensor, path, block_stride, repeat_stride)


def check_overlap(call: Invocation, dst: Walk, src: Walk, parameter: str, chained: bool = False) -> None:
    if message := forbidden_overlap(dst, src, parameter, chained):
        call.fault("operand_overlap", message)


def check_apart(call: Invocation, dst: Walk, src: Walk, parameter: str) -> None:
    shift = dst.distance(src)
    if shift is None or not call.fits_ub(max(dst.path.stop, src.path.stop)):
        return
    written = {block for blocks in dst.path.blocks(shift) for block in blocks}
    if any(written.intersection(blocks) for blocks in src.path.blocks(0)):
        call.fault(
            "operand_overlap", f"dst overlaps {parameter}, which this call forbids; use another buffer"
        )
