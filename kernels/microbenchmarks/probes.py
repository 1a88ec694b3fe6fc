"""The kernels of the kit that `npusim calibrate --suite` writes. No device has run them."""

import numpy as np

from npusim.kernels.microbenchmarks.common import Params, structure
from npusim.lang import Core, GlobalTensor, Tensor

_WORD = np.dtype("int32")
_TILE = 16384


def _step(p: Params) -> int:
    return max(int(p.stride_bytes) // _WORD.itemsize, 1)


def strided_stores(core: Core, p: Params, y: Tensor) -> None:
    """`count` scalar stores to GM, and a clean of the whole DCache."""
    core.set_value(y[core.block_idx * p.count * _step(p) :].rows(p.count, 1, _step(p)), 1)
    core.data_cache_clean_and_invalid()


def ub_stores(core: Core, p: Params, y: Tensor) -> None:
    """`count` passes of scalar stores over a UB buffer, which is then copied out."""
    queue = core.queue("vecout", _WORD, _TILE)
    tile = queue.alloc_tensor()
    for _ in core.loop(p.count):
        core.set_value(tile[:: _step(p)], 1)
    core.pipe_barrier()
    core.data_copy(y[core.block_idx * _TILE :], tile, _TILE)
    queue.free_tensor(tile)


STRIDED_STORES = structure(
    strided_stores,
    lambda p: {"y": GlobalTensor((p.cores, p.count, _step(p)), _WORD, "output")},
    count=256,
    stride_bytes=576,
)
UB_STORES = structure(
    ub_stores, lambda p: {"y": GlobalTensor((p.cores, _TILE), _WORD, "output")}, count=4, stride_bytes=4
)
