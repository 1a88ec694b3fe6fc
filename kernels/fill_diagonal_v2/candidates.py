"""Three proposals beyond the vendor's kernels. They take the vendor's tiling data, and split it anew."""

from npusim.kernels.fill_diagonal_v2.kernels import BLOCK_BYTES, copy, round_up
from npusim.kernels.fill_diagonal_v2.tiling import GRANULE_BYTES, Tiling
from npusim.lang import Core, Pipe, Tensor

LINE_BYTES = 512
BURSTS = 512
"""Diagonal elements in one strided copy."""


def share(core: Core, count: int, unit: int) -> tuple[int, int]:
    """A core's part of `count` items, dealt evenly in whole units."""
    units = -(-count // unit)
    start, stop = (units * index // core.block_num * unit for index in (core.block_idx, core.block_idx + 1))
    return start, min(stop, count)


def dense_aligned(core: Core, tiling: Tiling, x: Tensor, value: Tensor) -> None:
    """Dense, with ranges and tiles on line boundaries, so that no two cores write one line.

    Its own flags let the next tile arrive while the scalar unit patches this one.
    """
    core.fetch_tiling()
    fill = core.get_value(value[0])
    block, line = BLOCK_BYTES // x.dtype.itemsize, LINE_BYTES // x.dtype.itemsize
    length = (tiling.ub_size - core.hardware.ub.scratch_bytes) // 3 // LINE_BYTES * line
    start, stop = share(core, tiling.end, line)
    if start >= stop:
        return
    queue = core.queue("vecin_vecout", x.dtype, length, buffers=3, name="tile")

    def fetch(offset: int) -> None:
        tile = queue.alloc_tensor()
        copy(core, tile, x[offset:], min(length, stop - offset), block)
        queue.enque(tile)

    fetch(start)
    for offset in core.loop(start, stop, length):
        core.set_flag(Pipe.MTE2, Pipe.S)
        if offset + length < stop:
            fetch(offset + length)
        core.wait_flag(Pipe.MTE2, Pipe.S)
        tile, count = queue.deque(), min(length, stop - offset)
        core.set_value(tile[-offset % tiling.step : count : tiling.step], fill)
        core.set_flag(Pipe.S, Pipe.MTE3)
        core.wait_flag(Pipe.S, Pipe.MTE3)
        copy(core, x[offset:], tile, count, block)
        queue.free_tensor(tile)


def sparse_balanced(core: Core, tiling: Tiling, x: Tensor, value: Tensor) -> None:
    """Sparse, split over `end`, so that a tall matrix without wrap keeps every core busy."""
    core.fetch_tiling()
    fill = core.get_value(value[0])
    start, stop = share(core, tiling.end, GRANULE_BYTES // x.dtype.itemsize)
    core.set_value(x[round_up(start, tiling.step) : stop : tiling.step], fill)
    core.data_cache_clean_and_invalid()


def strided_dma(core: Core, tiling: Tiling, x: Tensor, value: Tensor) -> None:
    """MTE3 writes only the diagonal: each burst is one element, from its own 32 B block of UB."""
    core.fetch_tiling()
    fill = core.get_value(value[0])
    start, stop = share(core, tiling.end, LINE_BYTES // x.dtype.itemsize)
    first, last = -(-start // tiling.step), -(-stop // tiling.step)
    if first >= last:
        return
    block, bursts = BLOCK_BYTES // x.dtype.itemsize, min(BURSTS, last - first)
    source = core.local_tensor(x.dtype, bursts * block, name="fill")
    core.set_value(source[::block], fill)
    core.set_flag(Pipe.S, Pipe.MTE3)
    core.wait_flag(Pipe.S, Pipe.MTE3)
    for index in core.loop(first, last, bursts):
        count = min(bursts, last - index)
        core.data_copy_pad(x[index * tiling.step :].rows(count, 1, tiling.step), source)
