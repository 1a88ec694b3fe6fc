"""The choice of schedule, the tiling key, and the tiling data of each mode."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from npusim.kernels._broadcast.graph import WIDENED, Graph, slot_count, steps_of
from npusim.kernels._broadcast.shapes import MAX_RANK, Shape, align, check_dtypes, check_ranks, collapse
from npusim.lang import InputError

MODES = (1, 2, 101, 102, 103, 104, 109, 201, 202)
"""A mode's place here is its tiling key."""

WORKSPACE_BYTES = 16 * 2**20
LONG_ROW_BYTES = 4096
NDDMA_LEVELS = 5


class Layout(NamedTuple):
    dims: Shape
    strides: tuple[Shape, ...]  # of each input
    element_bytes: int
    widened: bool

    @property
    def slot_bytes(self) -> int:
        """What a slot holds for each element of a tile, whatever it is used for."""
        return 4 if self.widened else self.element_bytes


@dataclass(frozen=True, kw_only=True)
class Tiling:
    key: int
    sch_mode: int
    block_num: int
    workspace_bytes: int = WORKSPACE_BYTES


@dataclass(frozen=True, kw_only=True)
class FlatTiling(Tiling):
    """Mode 202."""

    dim_len: int
    tile_num: int
    scalar_flag: int


@dataclass(frozen=True, kw_only=True)
class SplitTiling(Tiling):
    ub_former: int
    ub_tail: int
    block_former: int
    block_tail: int


@dataclass(frozen=True, kw_only=True)
class FlatSplitTiling(SplitTiling):
    """Mode 201."""

    scalar_flag: int


@dataclass(frozen=True, kw_only=True)
class BroadcastTiling(SplitTiling):
    """NDDMA and UB broadcast. The strides are in the order in which the inputs are loaded."""

    output_dims: Shape
    input_brc_strides: tuple[Shape, ...]
    elem_num: int
    ub_split_axis: int
    ub_outer: int
    dim_product_before_ub_inner: int


def ceil(a: int, b: int) -> int:
    return -(-a // b)


def down(a: int, multiple: int) -> int:
    return a - a % multiple


def lay_out(graph: Graph, shapes: Sequence[Shape], y: Shape, dtypes: Sequence[str]) -> Layout:
    """Run the checks and collapse the shapes. A platform always has cores and UB, so they need no check."""
    check_ranks(graph, shapes)
    check_dtypes(graph, dtypes)
    y = y or (1,)
    dims, strides = collapse(align(graph, [shape or (1,) for shape in shapes], y), y)
    if len(dims) > MAX_RANK:
        raise InputError(f"{graph.name}: y collapses to rank {len(dims)}, but the limit is {MAX_RANK}")
    widened = dtypes[0] in WIDENED
    return Layout(dims, strides, 2 if widened else np.dtype(dtypes[0]).itemsize, widened)


def repeats_rows(strides: Sequence[Shape]) -> bool:
    """Whether an input is broadcast along an outer axis, but not along the last."""
    return any(each[-1] and not all(each) for each in strides)


def has_block_rows(dims: Shape, element_bytes: int) -> bool:
    return element_bytes <= 2 and dims[-1] * element_bytes % 32 == 0


def choose_schedule(layout: Layout) -> str:
    dims, strides, size, _ = layout
    if len(dims) == 1:
        return "one_dim"
    long_rows = dims[-1] * size >= LONG_ROW_BYTES and repeats_rows(strides)
    return "ub_broadcast" if long_rows or has_block_rows(dims, size) else "nddma"


def tile(graph: Graph, layout: Layout, schedule: str, cores: int, ub_bytes: int) -> Tiling:
    in_ub = schedule == "ub_broadcast"
    steps = steps_of(graph, layout.widened, in_ub)
    slots = slot_count(steps)
    smallest = 1 if any(step.op == "not_equal" for step in steps) else layout.element_bytes
    if schedule != "one_dim":
        capacity = _nonzero(graph, down(ub_bytes // (layout.slot_bytes * slots), 256 // smallest))
        strides = tuple(layout.strides[step.input] for step in steps if step.op == "load")
        return _by_axes(layout.dims, strides, capacity, cores, in_ub)
    if len(layout.dims) > 1:
        raise InputError(f"one_dim needs shapes that collapse to one axis, not to {list(layout.dims)}")
    flags = sum(1 << number for number, strides in enumerate(layout.strides) if not strides[0])
    if len(graph.inputs) < 4:
        largest = _nonzero(graph, down(ub_bytes // slots, 512) // layout.slot_bytes)
        return _flat(layout.dims[0], flags, largest, 512 // smallest, cores)
    largest = _nonzero(graph, down(ub_bytes // slots, 128) // layout.slot_bytes)
    return _flat_split(layout, flags, largest, slots, cores)


def _nonzero(graph: Graph, elements: int) -> int:
    if not elements:
        raise InputError(f"{graph.name}: UB is too small for a tile")
    return elements


def _mode(mode: int) -> dict[str, int]:
    return {"key": MODES.index(mode), "sch_mode": mode}


def _split(tiles: int, cores: int) -> dict[str, int]:
    former = ceil(tiles, cores)
    used = ceil(tiles, former)
    return {"block_former": former, "block_num": used, "block_tail": tiles - (used - 1) * former}


def _flat(length: int, flags: int, size: int, least: int, cores: int) -> Tiling:
    if length < cores * least:
        size = least
    elif length < cores * size:
        size = max(down(length // cores, 128), least)
    tiles = ceil(length, size)
    used = ceil(tiles, max(2, ceil(tiles, cores)))
    return FlatTiling(**_mode(202), block_num=used, dim_len=length, tile_num=size, scalar_flag=flags)


def _flat_split(layout: Layout, flags: int, size: int, slots: int, cores: int) -> Tiling:
    length, width = layout.dims[0], layout.slot_bytes
    if _split(ceil(length, size), cores)["block_num"] < cores // 2 and width * size * slots > 8192:
        size = min(size, ceil(2 * length // cores, 32) * 32)
        size = max(size, down(8192 // slots, 128) // width)
    tiles = ceil(length, size)
    tail = length - (tiles - 1) * size
    return FlatSplitTiling(
        **_mode(201), **_split(tiles, cores), ub_former=size, ub_tail=tail, scalar_flag=flags
    )


def _by_axes(dims: Shape, strides: tuple[Shape, ...], capacity: int, cores: int, in_ub: bool) -> Tiling:
    axis = max((axis for axis in range(len(dims)) if prod(dims[axis:]) > capacity), default=0)
    former = capacity // prod(dims[axis + 1 :])
    outer, inside = ceil(dims[axis], former), len(dims) - axis
    tiles = outer * prod(dims[:axis])
    mode = (100 + inside if inside <= 4 else 109) if in_ub else (1 if inside <= NDDMA_LEVELS else 2)
    return BroadcastTiling(
        **_mode(mode),
        **_split(tiles, cores),
        ub_former=former,
        ub_tail=dims[axis] - (outer - 1) * former,
        output_dims=dims,
        input_brc_strides=strides,
        elem_num=capacity,
        ub_split_axis=axis,
        ub_outer=outer,
        dim_product_before_ub_inner=tiles,
    )
