"""The vendor's copy samples: reads alone, all into one buffer, with no flags."""

from npusim.kernels.microbenchmarks.common import Params, copy, share, structure
from npusim.lang import Core, GlobalTensor, Tensor

_SHARED_BURST_BYTES = 128


def _pitch(p: Params) -> int:
    return int(p.gm_pitch_bytes // p.dtype.itemsize or p.columns)


def read_2d(core: Core, p: Params, x: Tensor) -> None:
    """Each core sweeps its rows in 2-D tiles, `passes` times over each of `col_slices` slices."""
    block = 32 // p.dtype.itemsize
    buffer = core.local_tensor(p.dtype, p.tile_rows * (p.tile_cols + -p.tile_cols % block), name="tile")
    first, last = share(p.rows, core.block_num, core.block_idx)
    pitch = _pitch(p)
    for part in range(p.col_slices):
        left, right = share(p.columns, p.col_slices, part)
        for _ in core.loop(p.passes):
            for row in core.loop(first, last, p.tile_rows):
                for column in core.loop(left, right, p.tile_cols):
                    tile, width = x[row * pitch + column :], min(p.tile_cols, right - column)
                    if p.tile_rows > 1:
                        tile = tile.rows(min(p.tile_rows, last - row), width, pitch)
                    copy(core, buffer, tile, width, p.l2_mode_reads)
    core.pipe_barrier()


def read_shared(core: Core, p: Params, x: Tensor) -> None:
    """Every core reads the whole matrix, band by band: all the same band, or with `rotate` each another."""
    band_rows, width = p.rows // core.block_num, _SHARED_BURST_BYTES // p.dtype.itemsize
    buffer = core.local_tensor(p.dtype, band_rows * width, name="band")
    first = core.block_idx if p.rotate else 0
    for bands in ((first, core.block_num), (0, first)):
        for band in core.loop(*bands):
            for column in core.loop(0, p.columns, width):
                tile = x[band * band_rows * p.columns + column :]
                rows = tile.rows(band_rows, min(width, p.columns - column), p.columns)
                copy(core, buffer, rows, l2_mode=p.l2_mode_reads)
    core.pipe_barrier()


READ_2D = structure(
    read_2d,
    lambda p: {"x": GlobalTensor((p.rows, max(_pitch(p), p.columns)), p.dtype)},
    tile_rows=64,
    tile_cols=1024,
    gm_pitch_bytes=0,
    col_slices=1,
    passes=1,
    l2_mode_reads="normal",
)
READ_SHARED = structure(
    read_shared, lambda p: {"x": GlobalTensor(p.shape, p.dtype)}, rotate=False, l2_mode_reads="disable"
)
