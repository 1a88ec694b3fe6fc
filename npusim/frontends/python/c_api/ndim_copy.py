"""The 950's copy from GM over up to five levels."""

from collections.abc import Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A950, Row, Section
from npusim.frontends.python.c_api.state import NDIM_LEVELS, LoadMode, allocates
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.index import Symbolic
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import constant, known, operand_of
from npusim.program.instructions import Copy
from npusim.program.operations.lanes import Path
from npusim.program.operations.rearranging import Border
from npusim.program.operations.table import UP_TO_32_BITS
from npusim.program.scalars import convert
from npusim.program.units import Pipe

_SIZE_BITS, _GM_STRIDE_BITS = 20, 40


class _Level(NamedTuple):
    """All in elements."""

    size: int
    src_stride: int
    dst_stride: int
    left: int = 0
    right: int = 0

    @property
    def places(self) -> int:
        return self.size and self.left + self.size + self.right


def _copy(call: Invocation, dst: Tensor, src: Tensor, levels: Sequence[_Level], cache_mode: str) -> None:
    """The levels go from the outermost in."""
    dtype = call.dtype(dst, src)
    size = length = padded = dtype.itemsize
    if not call.fits_ub(prod(level.places for level in levels) * size):
        return
    levels, border = [level for level in levels if level.places != 1], None
    if any(level.left or level.right for level in levels):
        pad = call.state.ndim_pad
        pad = pad if known(pad) is None else convert(known(pad), dtype)
        fill = operand_of(pad) if call.args["padding_mode"] else None
        border = Border(0, size, fill, tuple((level.size, level.left, level.right) for level in levels))
    while levels and levels[-1].src_stride * size == levels[-1].dst_stride * size == length == padded:
        level = levels.pop()
        length, padded = length * level.size, length * level.places
    gm = Walk(src, Path(length, tuple((level.size, level.src_stride * size) for level in levels)))
    ub = Walk(dst, Path(padded, tuple((level.places, level.dst_stride * size) for level in levels)))
    allocate = cache_mode not in call.args or allocates(call.mode(cache_mode, LoadMode))
    call.issue(Copy(call.recorder.line(), Pipe.MTE2, ub.region, gm.region, allocate, border, expands=True))


def _by_registers(call: Invocation) -> None:
    sizes = [call.field(f"loop{level}_size", _SIZE_BITS) for level in range(NDIM_LEVELS)]
    if not all(sizes):
        call.fault("field_overflow", "a level's size is 0; give each level that is not used a size of 1")
    counts = [call.field("loop0_lp_count", 8), call.field("loop0_rp_count", 8)]
    counts += call.state.ndim_pad_counts.to_bytes(8, "little")
    levels = [
        _Level(size, src_stride, dst_stride, *counts[2 * level : 2 * level + 2])
        for level, (size, (dst_stride, src_stride)) in enumerate(
            zip(sizes, call.state.ndim_strides, strict=True)
        )
    ]
    _copy(call, call.ub("dst"), call.gm("src", 0), levels[::-1], "cache_mode")


def _numbers(call: Invocation, parameter: str) -> Sequence[int]:
    values = call.args[parameter]
    if not isinstance(values, list | tuple) or not 1 <= len(values) <= NDIM_LEVELS:
        raise call.error(f"{parameter} is a list of 1 to {NDIM_LEVELS} numbers")
    numbers = [call.whole(f"each of {parameter}", value) for value in values]
    if min(numbers) < 0 or len(numbers) != len(call.args["sizes"]):
        raise call.error(f"{parameter} needs a number, not negative, for each of sizes")
    return numbers


def _by_lists(call: Invocation) -> None:
    lists = [_numbers(call, name) for name in ("sizes", "src_strides", "dst_strides")]
    levels = [_Level(*numbers) for numbers in zip(*lists, strict=True)]
    _copy(call, call.ub("dst", 0), call.gm("src", 0), levels, "l2_cache_mode")


def _set_strides(call: Invocation, level: int) -> None:
    strides = list(call.state.ndim_strides)
    strides[level] = call.field("dst_stride", _SIZE_BITS), call.field("src_stride", _GM_STRIDE_BITS)
    call.state.ndim_strides = tuple(strides)
    call.scalar_ops()


def _set_pad_counts(call: Invocation) -> None:
    call.state.ndim_pad_counts = call.field("config", 64)
    call.scalar_ops()


def _set_pad_value(call: Invocation) -> None:
    value: Any = call.args["value"]
    constant(value, call.core._dtype("float32"))  # refuses what is not one number
    call.state.ndim_pad = int(value) if isinstance(value, Symbolic) else value
    call.scalar_ops()


_copy_row = partial(Row, archs=A950, pipe="MTE2")
_setter = partial(Row, archs=A950, pipe="S")
_LISTS = "dst, src, sizes, src_strides, dst_strides"
_SIZES = ", ".join(f"loop{level}_size" for level in range(NDIM_LEVELS))

DATA_COPY_ND = _copy_row("data_copy_nd", (_LISTS,), _by_lists, "")

SECTION = Section(
    "The N-dimensional copy (950)",
    """
Level 0 is the innermost, and sizes and strides count elements. A source stride of 0 repeats data. The copy
takes `mte.expand_cycles` for each contiguous run of its source, or if that is longer, MTE2's time for the
bytes that it writes, padding included.
""",
    [
        _copy_row(
            "asc_ndim_copy_gm2ub",
            (f"dst, src, {_SIZES}, loop0_lp_count, loop0_rp_count, padding_mode, cache_mode",),
            _by_registers,
            "Pads with the constant if `padding_mode` is true, and else with the nearest element.",
            dtypes=UP_TO_32_BITS,
        ),
        _copy_row(
            "asc_ndim_copy_gm2ub",
            (f"{_LISTS}, l2_cache_mode=0",),
            _by_lists,
            "As `data_copy_nd`.",
            sync=True,
            invented="asc_set_ndim_loop0_stride and its like, then asc_ndim_copy_gm2ub with 11 arguments",
        ),
        *(
            _setter(
                f"asc_set_ndim_loop{level}_stride",
                ("dst_stride, src_stride",),
                partial(_set_strides, level=level),
                "A level's strides, which start at 0.",
                family="strides",
            )
            for level in range(NDIM_LEVELS)
        ),
        _setter(
            "asc_set_ndim_pad_count",
            ("config",),
            _set_pad_counts,
            "An integer with a byte each, from the lowest, for the left and right padding of levels 1 to 4.",
        ),
        _setter(
            "asc_set_ndim_pad_value", ("value",), _set_pad_value, "The constant, in the type of the data."
        ),
        _setter(
            "asc_ndim_copy_dci",
            ("",),
            lambda call: call.scalar_ops(),
            "Invalidates that copy's cache. The model keeps nothing in it from one copy to the next.",
        ),
    ],
)
