"""The vendor's two kernels."""

from npusim.kernels.fill_diagonal_v2.tiling import GRANULE_BYTES, Tiling
from npusim.lang import Core, Tensor

BLOCK_BYTES = 32


def core_range(core: Core, tiling: Tiling) -> tuple[int, int]:
    """The elements that the tiling gives to a core."""
    start = core.block_idx * tiling.block_length
    is_last = core.block_idx == core.block_num - 1
    return start, start + (tiling.last_block_length if is_last else tiling.block_length)


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def sparse(core: Core, tiling: Tiling, x: Tensor, value: Tensor) -> None:
    """One cached scalar store to GM for each diagonal element."""
    core.fetch_tiling()
    fill = core.get_value(value[0])
    granule = GRANULE_BYTES // x.dtype.itemsize
    start, stop = core_range(core, tiling)
    start, stop = start // granule * granule, min(round_up(stop, granule), tiling.end)
    core.set_value(x[round_up(start, tiling.step) : stop : tiling.step], fill)
    core.data_cache_clean_and_invalid()


def dense(core: Core, tiling: Tiling, x: Tensor, value: Tensor) -> None:
    """Copy each tile in, patch its diagonal elements with scalar stores to UB, and copy it out."""
    core.fetch_tiling()
    fill = core.get_value(value[0])
    block = BLOCK_BYTES // x.dtype.itemsize
    tile_length = tiling.ub_size // 2 // x.dtype.itemsize
    queue = core.queue("vecin_vecout", x.dtype, tile_length, buffers=2, name="tile")
    start, stop = core_range(core, tiling)
    for offset in core.loop(start, stop, tile_length):
        length = min(tile_length, stop - offset)
        tile = queue.alloc_tensor()
        copy(core, tile, x[offset:], length, block)
        queue.enque(tile, "vecin")

        tile = queue.deque()
        moved = length if core.hardware.features.byte_copy else round_up(length, block)
        if offset < tiling.end:
            count = min(moved, tiling.end - offset)
            core.set_value(tile[-offset % tiling.step : count : tiling.step], fill)
            core.scalar_ops(5 * (count // tiling.step), kind="integer")  # two tests, their and, index, step
        queue.enque(tile, "vecout")

        tile = queue.deque()
        copy(core, x[offset:], tile, length, block)
        queue.free_tensor(tile)


def copy(core: Core, dst: Tensor, src: Tensor, length: int, block: int) -> None:
    """The whole blocks, then the tail: exactly, or as one more block on a chip that cannot do that."""
    body = length - length % block
    if body:
        core.data_copy(dst, src, body)
    if length > body and core.hardware.features.byte_copy:
        core.data_copy_pad(dst[body:], src[body:], length - body)
    elif length > body:
        core.data_copy(dst[body:], src[body:], block)
