"""ReLU on A2, in tiles of 8192 through two double-buffered queues. Family: copy.

The tiling fields are scalar loads from GM, not a tiling fetch. A tile makes 11 API calls: 8 on queues,
2 copies and 1 vector call. It also rebinds two global tensors and has one branch, for the last tile.
Not expressed: the set-up of the pipe object and its 2 queues. About 70 lines of source, all inlined.
"""

from math import prod
from typing import Any

import numpy as np

from npusim.lang import Call, Core, GlobalTensor, Kernel, Operator, Plan, Tensor

TILE = 8192


def plan(call: Call) -> Plan:
    """Whole tiles in equal shares, on as many of the cores as leaves the last one some work."""
    (shape,) = call.shapes
    tiles = -(-prod(shape) // TILE)
    cores = min(call.attrs["cores"], tiles)
    while -(-tiles // cores) * (cores - 1) >= tiles:
        cores -= 1
    tensors = {
        "table": GlobalTensor((4,), np.dtype("int64")),
        "x": GlobalTensor(shape, call.dtype),
        "y": GlobalTensor(shape, call.dtype, "output"),
    }
    return Plan(cores, tensors, {"share": -(-tiles // cores) * TILE})


def relu(core: Core, tiling: dict[str, Any], table: Tensor, x: Tensor, y: Tensor) -> None:
    core.get_value(table)
    start = core.block_idx * tiling["share"]
    stop = min(start + tiling["share"], x.size)
    inbound = core.queue("vecin", x.dtype, TILE, buffers=2)
    outbound = core.queue("vecout", x.dtype, TILE, buffers=2)

    for offset in core.loop(start, stop, TILE):
        count = min(TILE, stop - offset)
        core.scalar_ops(4)
        tile = inbound.alloc_tensor()
        core.scalar_ops(4)
        core.data_copy_pad(tile, x[offset:], count)
        inbound.enque(tile)

        tile, result = inbound.deque(), outbound.alloc_tensor()
        core.asc_relu(result, tile, count)
        outbound.enque(result)
        inbound.free_tensor(tile)

        result = outbound.deque()
        core.scalar_ops(4)
        core.data_copy_pad(y[offset:], result, count)
        outbound.free_tensor(result)


OPERATOR = Operator("relu", plan, {"port": Kernel(relu)}, attributes={"cores": 20})
