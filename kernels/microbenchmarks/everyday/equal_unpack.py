"""Equality of two float16 tensors on A2, with the result bits unpacked by the scalar unit. Family: scalar.

Tiles of 8192 pass through three double-buffered queues. For each 128 elements, one vector compare writes
16 bytes into the result. The scalar unit waits for it, loads each byte and stores its 8 bits as 8 bytes.
Both inner loops have constant trip counts (16 and 8), so the compiler can unroll them and drop most of the
803 operations that the counting rule charges for each 128 elements. No divisions or float scalar work.
The port loads the 16 bytes and then stores 128, where the source alternates. About 100 lines of source.
"""

from math import prod
from typing import Any

import numpy as np

from npusim.lang import Call, Core, GlobalTensor, Kernel, Operator, Plan, Tensor

TILE = 8192
GROUP = 128


def plan(call: Call) -> Plan:
    """Whole tiles in equal shares, on as many of the cores as leaves the last one some work."""
    (shape,) = call.shapes
    tiles = -(-prod(shape) // TILE)
    cores = min(call.attrs["cores"], tiles)
    while -(-tiles // cores) * (cores - 1) >= tiles:
        cores -= 1
    tensors = {
        "table": GlobalTensor((4,), np.dtype("int64")),
        "a": GlobalTensor(shape, call.dtype),
        "b": GlobalTensor(shape, call.dtype),
        "y": GlobalTensor(shape, np.dtype("uint8"), "output"),
    }
    return Plan(cores, tensors, {"share": -(-tiles // cores) * TILE})


def equal_unpack(core: Core, tiling: dict[str, Any], table: Tensor, a: Tensor, b: Tensor, y: Tensor) -> None:
    core.get_value(table)
    start = core.block_idx * tiling["share"]
    stop = min(start + tiling["share"], y.size)
    lefts, rights = (core.queue("vecin", a.dtype, TILE, buffers=2) for _ in range(2))
    outbound = core.queue("vecout", y.dtype, TILE, buffers=2)

    for offset in core.loop(start, stop, TILE):
        count = min(TILE, stop - offset)
        core.scalar_ops(4)
        for queue, source in ((lefts, a), (rights, b)):
            tile = queue.alloc_tensor()
            core.scalar_ops(4)
            core.data_copy_pad(tile, source[offset:], count)
            queue.enque(tile)

        left, right, result = lefts.deque(), rights.deque(), outbound.alloc_tensor()
        core.scalar_ops(3)
        for at in core.loop(0, count, GROUP):
            core.scalar_ops(3)
            core.compare(result[at:], left[at:], right[at:], "eq", GROUP)
            core.get_value(result[at : at + GROUP // 8])
            core.scalar_ops(2 * (GROUP // 8) + 6 * GROUP)
            core.set_value(result[at : at + GROUP], 0)
        outbound.enque(result)
        lefts.free_tensor(left)
        rights.free_tensor(right)

        result = outbound.deque()
        core.scalar_ops(4)
        core.data_copy_pad(y[offset:], result, count)
        outbound.free_tensor(result)


OPERATOR = Operator("equal_unpack", plan, {"port": Kernel(equal_unpack)}, attributes={"cores": 20})
