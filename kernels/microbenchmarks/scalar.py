"""Kernels that live on the scalar unit."""

import numpy as np

from npusim.kernels.microbenchmarks.common import Params, copy, share, structure
from npusim.lang import Core, GlobalTensor, InputError, Tensor

_LINE_BYTES = 64
_RANGE_BYTES = 128 * 1024
_PRELOAD_GROUP = 4
_INTERLEAVE_RUN = 32


def _stream_lines(p: Params) -> int:
    return int(p.lines_per_core or p.bytes_per_core // _LINE_BYTES)


def _stream_pitch(p: Params) -> int:
    return max(_RANGE_BYTES, (_stream_lines(p) + p.preload_lines) * _LINE_BYTES)


def gm_store_stream(core: Core, p: Params, log: Tensor) -> None:
    """Fill consecutive lines with scalar stores, then clean each line. Each store is taken as one byte."""
    if p.stores_per_line > _LINE_BYTES:
        raise InputError(f"stores_per_line is at most {_LINE_BYTES}")
    own, lines = log[core.block_idx * _stream_pitch(p) :], _stream_lines(p)
    core.mark("start")
    group = _PRELOAD_GROUP if p.preload_lines else max(lines, 1)
    for line in core.loop(0, lines, group):
        count = min(group, lines - line)
        if line + p.preload_lines < lines and p.preload_lines:
            core.data_cache_preload(own[(line + p.preload_lines) * _LINE_BYTES :].rows(count, 1, _LINE_BYTES))
        core.set_value(own[line * _LINE_BYTES :].rows(count, p.stores_per_line, _LINE_BYTES), 1)
    core.mark("issued")
    core.data_cache_clean_and_invalid(own.rows(lines, 1, _LINE_BYTES))
    core.data_sync_barrier()
    core.mark("stop")


def _diagonal_step(p: Params) -> int:
    return int(p.stride_bytes // p.dtype.itemsize or p.n + 1)


def diag_gather(core: Core, p: Params, tiling: Tensor, x: Tensor, y: Tensor) -> None:
    """Read a diagonal with one blocking load for each element."""
    core.get_value(tiling)
    start, stop = share(p.n, core.block_num, core.block_idx)
    unused, result = core.queue("vecin", p.dtype, 16), core.queue("vecout", p.dtype, stop - start, name="y")
    out, step = result.alloc_tensor(), _diagonal_step(p)
    for first in core.loop(start, stop, 16):
        last = first + min(16, stop - first)
        spare = unused.alloc_tensor()
        core.set_value(
            out[first - start : last - start], core.get_value(x[first * step : last * step : step])
        )
        unused.free_tensor(spare)
    result.enque(out)
    copy(core, y[start:], result.deque(), stop - start)
    result.free_tensor(out)


def ub_scalar_interleave(core: Core, p: Params, a: Tensor, b: Tensor, y: Tensor) -> None:
    """Interleave two arrays, in runs of 32, with a scalar load and store for each element."""
    each = -(-a.size // (p.tile_elems * core.block_num)) * p.tile_elems
    start, stop = core.block_idx * each, min((core.block_idx + 1) * each, a.size)
    inputs = [core.queue("vecin", p.dtype, p.tile_elems, name=name) for name in "ab"]
    result = core.queue("vecout", p.dtype, 2 * p.tile_elems, name="y")
    for offset in core.loop(start, stop, p.tile_elems):
        length = min(p.tile_elems, stop - offset)
        for queue, source in zip(inputs, (a, b), strict=True):
            tile = queue.alloc_tensor()
            copy(core, tile, source[offset:], length)
            queue.enque(tile)
        tiles, out, runs = (
            [queue.deque() for queue in inputs],
            result.alloc_tensor(),
            length // _INTERLEAVE_RUN,
        )
        for side, (queue, tile) in enumerate(zip(inputs, tiles, strict=True)):
            values = core.get_value(tile[: runs * _INTERLEAVE_RUN])
            core.set_value(
                out[side * _INTERLEAVE_RUN :].rows(runs, _INTERLEAVE_RUN, 2 * _INTERLEAVE_RUN), values
            )
            queue.free_tensor(tile)
        result.enque(out)
        copy(core, y[2 * offset :], result.deque(), 2 * length)
        result.free_tensor(out)


def histogram_scalar(core: Core, p: Params, x: Tensor, y: Tensor) -> None:
    """Count into bins. Which bin depends on the data, so bin 0 stands for each."""
    start, stop = share(p.elems, core.block_num, core.block_idx)
    queue, bins = (
        core.queue("vecin", p.dtype, p.tile_elems, name="x"),
        core.local_tensor("int32", p.bins, name="bins"),
    )
    core.duplicate(bins, 0)
    for offset in core.loop(start, stop, p.tile_elems):
        length = min(p.tile_elems, stop - offset)
        tile = queue.alloc_tensor()
        copy(core, tile, x[offset:], length)
        queue.enque(tile)
        core.get_value(queue.deque()[:length])
        core.scalar_ops(3 * length, kind="branch")  # two range tests and an edge test
        core.scalar_ops(3 * length, kind="float")  # subtract, multiply, convert
        core.scalar_ops(length, divide=True)
        counter = bins.rows(length, 1, 0)
        core.set_value(counter, core.get_value(counter) + 1)
        queue.free_tensor(tile)
    core.data_copy_pad(y, bins, atomic="add")


GM_STORE_STREAM = structure(
    gm_store_stream,
    lambda p: {"log": GlobalTensor((p.cores, _stream_pitch(p)), np.dtype("uint8"), "output")},
    spare_cores=True,
    core_kinds="",
    bytes_per_core=122880,
    lines_per_core=0,
    stores_per_line=14,
    preload_lines=0,
)
DIAG_GATHER = structure(
    diag_gather,
    lambda p: {
        "tiling": GlobalTensor((4,), np.dtype("int32")),
        "x": GlobalTensor((p.n, _diagonal_step(p)), p.dtype),
        "y": GlobalTensor((p.n,), p.dtype, "output"),
    },
    n=128,
    stride_bytes=0,
)
UB_SCALAR_INTERLEAVE = structure(
    ub_scalar_interleave,
    lambda p: {
        "a": GlobalTensor((p.elems_per_input,), p.dtype),
        "b": GlobalTensor((p.elems_per_input,), p.dtype),
        "y": GlobalTensor((2 * p.elems_per_input,), p.dtype, "output"),
    },
    elems_per_input=2**24,
    tile_elems=4096,
)
HISTOGRAM_SCALAR = structure(
    histogram_scalar,
    lambda p: {
        "x": GlobalTensor((p.elems,), p.dtype),
        "y": GlobalTensor((p.bins,), np.dtype("int32"), "inout"),
    },
    elems=1_000_000,
    tile_elems=16383,
    bins=100,
)
