"""`where(condition, a, b)` on A2, chosen element by element on the scalar unit. Family: scalar.

Tiles of 8192 pass through four double-buffered queues. One vector cast widens the condition into the result.
Each element then takes three loads from UB, a float16 to float32 conversion, a float compare with zero, a
branch or select on it, and a store over the widened condition. The trip count is not a constant.
Not expressed: the latency of the two float operations, the choice itself (the port always stores `a`), and
the branch that closes each trip. About 110 lines of source.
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
        "condition": GlobalTensor(shape, np.dtype("uint8")),
        "a": GlobalTensor(shape, call.dtype),
        "b": GlobalTensor(shape, call.dtype),
        "y": GlobalTensor(shape, call.dtype, "output"),
    }
    return Plan(cores, tensors, {"share": -(-tiles // cores) * TILE})


def where_scalar(
    core: Core, tiling: dict[str, Any], table: Tensor, condition: Tensor, a: Tensor, b: Tensor, y: Tensor
) -> None:
    core.get_value(table)
    start = core.block_idx * tiling["share"]
    stop = min(start + tiling["share"], y.size)
    tests = core.queue("vecin", "uint8", TILE, buffers=2)
    lefts, rights = (core.queue("vecin", y.dtype, TILE, buffers=2) for _ in range(2))
    outbound = core.queue("vecout", y.dtype, TILE, buffers=2)

    for offset in core.loop(start, stop, TILE):
        count = min(TILE, stop - offset)
        core.scalar_ops(4)
        for queue, source in ((tests, condition), (lefts, a), (rights, b)):
            tile = queue.alloc_tensor()
            core.scalar_ops(4)
            core.data_copy_pad(tile, source[offset:], count)
            queue.enque(tile)

        test, left, right, result = tests.deque(), lefts.deque(), rights.deque(), outbound.alloc_tensor()
        core.cast(result, test, count)
        core.get_value(result[:count])
        chosen = core.get_value(left[:count])
        core.get_value(right[:count])
        core.scalar_ops(4 * count)
        core.set_value(result[:count], chosen)
        outbound.enque(result)
        tests.free_tensor(test)
        lefts.free_tensor(left)
        rights.free_tensor(right)

        result = outbound.deque()
        core.scalar_ops(4)
        core.data_copy_pad(y[offset:], result, count)
        outbound.free_tensor(result)


OPERATOR = Operator("where_scalar", plan, {"port": Kernel(where_scalar)}, attributes={"cores": 20})
