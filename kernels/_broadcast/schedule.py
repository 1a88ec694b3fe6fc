"""The kernels: each core takes consecutive tiles, and runs the operator's steps on each."""

from collections.abc import Sequence
from math import prod

from npusim.kernels._broadcast.graph import Graph
from npusim.kernels._broadcast.shapes import strides_of
from npusim.kernels._broadcast.slots import Slots
from npusim.kernels._broadcast.tiling import NDDMA_LEVELS, BroadcastTiling, FlatSplitTiling, FlatTiling, ceil
from npusim.lang import Core, Pipe, Tensor

Level = tuple[int, int, int]
"""An extent, with its strides in the source and in the destination."""


def one_dimensional(
    graph: Graph, core: Core, tiling: FlatTiling | FlatSplitTiling, **tensors: Tensor
) -> None:
    core.fetch_tiling()
    y, inputs = tensors[graph.output], [tensors[name] for name in graph.inputs]
    if isinstance(tiling, FlatTiling):
        size, share = tiling.tile_num, ceil(ceil(tiling.dim_len, tiling.tile_num), tiling.block_num)
    else:
        size, share = tiling.ub_former, tiling.block_former
    slots = Slots(core, graph, y, size)
    first = core.block_idx * share
    tiles = min(share, ceil(y.size, size) - first)

    def run_tile(i: int) -> None:
        offset = (first + i) * size
        count = min(size, y.size - offset)
        slots.side = int(i % 2)
        for number, step in enumerate(slots.steps):
            if step.op != "load":
                slots.compute(number, count)
            elif not tiling.scalar_flag >> step.input & 1:
                slots.load(number, inputs[step.input][offset:], count)
            elif i < 2 or tiles == 3:
                value = core.get_value(inputs[step.input][0])
                slots.lock(Pipe.V, number)
                core.duplicate(slots[number], value, count)
                slots.unlock(Pipe.V, number)
        slots.store(y[offset:], count)

    for i in core.loop(tiles):
        run_tile(i)


def multi_dimensional(graph: Graph, core: Core, tiling: BroadcastTiling, **tensors: Tensor) -> None:
    core.fetch_tiling()
    _Tiles(graph, core, tiling, tensors[graph.output], [tensors[name] for name in graph.inputs]).run(0, 0, ())


class _Tiles:
    """One core's tiles. There is a loop for each axis up to the split one, so that addresses stay linear."""

    def __init__(
        self, graph: Graph, core: Core, tiling: BroadcastTiling, y: Tensor, inputs: list[Tensor]
    ) -> None:
        self.core, self.tiling, self.y, self.inputs = core, tiling, y, inputs
        self.in_ub = tiling.sch_mode > 100
        self.slots = Slots(core, graph, y, tiling.elem_num, self.in_ub)
        loaded = [step.input for step in self.slots.steps if step.op == "load"]
        self.strides = dict(zip(loaded, tiling.input_brc_strides, strict=True))
        self.y_strides = strides_of(tiling.output_dims)
        self.axis = tiling.ub_split_axis
        self.grid = (*tiling.output_dims[: self.axis], tiling.ub_outer)
        self.first = core.block_idx * tiling.block_former
        self.stop = min(self.first + tiling.block_former, tiling.dim_product_before_ub_inner)

    def run(self, axis: int, base: int, place: tuple[int, ...]) -> None:
        """Run the core's tiles among those that start at the tile number `base`, at `place` in the grid."""
        each = prod(self.grid[axis + 1 :])
        low, high = max(0, (self.first - base) // each), min(self.grid[axis], ceil(self.stop - base, each))
        for index in self.core.loop(low, high):
            if axis < self.axis:
                self.run(axis + 1, base + index * each, (*place, index))
            else:
                self._tile(base + index - self.first, place, index)

    def _tile(self, i: int, place: tuple[int, ...], j: int) -> None:
        tiling, slots, axis = self.tiling, self.slots, self.axis
        rows = tiling.ub_former if j < tiling.ub_outer - 1 else tiling.ub_tail
        shape, corner = (rows, *tiling.output_dims[axis + 1 :]), (*place, j * tiling.ub_former)
        kept = 1 if self.in_ub else 2  # the slots that hold an input from tile to tile
        slots.side = int(i % 2)
        for number, step in enumerate(slots.steps):
            if step.input < 0:
                slots.compute(number, prod(shape))
                continue
            strides = self.strides[step.input]
            if strides[axis] == 0 and i >= kept and j >= kept:
                continue
            own = [extent if stride else 1 for extent, stride in zip(shape, strides[axis:], strict=True)]
            source = self.inputs[step.input][_offset(corner, strides) :]
            if step.op == "broadcast":
                slots.lock(Pipe.V, number)
                self.core.broadcast(slots[number], slots[step.sources[0]], shape, own)
                slots.unlock(Pipe.V, number)
            elif self.in_ub or strides[axis] == self.y_strides[axis]:
                slots.load(number, source, prod(own))
            else:
                levels = list(zip(shape, strides[axis:], self.y_strides[axis:], strict=True))
                merges = tiling.sch_mode == 2 and len(self.inputs) > 2
                slots.lock(Pipe.MTE2, number)
                self._expand(slots[number], source, [levels[0], *_merged(levels[1:])] if merges else levels)
                slots.unlock(Pipe.MTE2, number)
        slots.store(self.y[_offset(corner, self.y_strides) :], prod(shape))

    def _expand(self, dst: Tensor, src: Tensor, levels: Sequence[Level]) -> None:
        if len(levels) <= NDDMA_LEVELS:
            self.core.data_copy_nd(dst, src, *zip(*levels, strict=True))
            return
        extent, src_stride, dst_stride = levels[0]
        for index in self.core.loop(extent):
            self._expand(dst[index * dst_stride :], src[index * src_stride :], levels[1:])


def _offset(corner: Sequence[int], strides: Sequence[int]) -> int:
    return sum(index * stride for index, stride in zip(corner, strides, strict=False))


def _merged(levels: Sequence[Level]) -> list[Level]:
    """Neighbouring axes become one where both are broadcast or neither is."""
    merged: list[Level] = []
    for extent, src_stride, dst_stride in levels:
        if merged and bool(merged[-1][1]) == bool(src_stride):
            extent *= merged.pop()[0]
        merged.append((extent, src_stride, dst_stride))
    return merged
