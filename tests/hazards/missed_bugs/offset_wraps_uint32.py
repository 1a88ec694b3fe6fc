"""Copies one row on each core.

The faulty kernel keeps the row's offset in uint32, so row 4 lands on row 0.
"""

import numpy as np

from npusim.lang import GlobalTensor, Kernel, Operator, Plan

TILE = 65536


def plan(call):
    ((rows, columns),) = call.shapes
    shape = (rows, columns)
    tensors = {"x": GlobalTensor(shape, call.dtype), "y": GlobalTensor(shape, call.dtype, "output")}
    return Plan(rows, tensors, {"columns": columns, **call.attrs})


def kernel(core, tiling, x, y):
    columns = tiling["columns"]
    integer = np.uint64 if tiling["fixed"] else np.uint32
    start = int(integer(core.block_idx) * integer(columns))
    queue = core.queue("vecin_vecout", x.dtype, TILE, buffers=2)
    for offset in core.loop(start, start + columns, TILE):
        tile = queue.alloc_tensor()
        core.data_copy(tile, x[offset:], TILE)
        queue.enque(tile)
        tile = queue.deque()
        core.data_copy(y[offset:], tile, TILE)
        queue.free_tensor(tile)


OPERATOR = Operator("offset_wraps_uint32", plan, {"main": Kernel(kernel)}, attributes={"fixed": False})
