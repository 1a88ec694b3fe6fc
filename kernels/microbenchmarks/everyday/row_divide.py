"""Divides each row of 256 by its own divisor on A2, one row at a time. Family: calls.

A tile of 32 rows and its 32 divisors arrive through double-buffered queues of depth 2 (12 queue calls and
3 copies). Each row then takes a scalar load from UB, a fill of 256 and a divide of 256 in place.
Not expressed, for each row: three sub-tensor views, the mask set-up and reset inside both vector calls, one
branch on the row's length, and a float16 scalar operand. About 100 lines of source.
"""

from math import prod
from typing import Any

import numpy as np

from npusim.lang import Call, Core, GlobalTensor, Kernel, Operator, Plan, Tensor

TILE = 8192
ROW = 256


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
        "divisors": GlobalTensor((prod(shape) // ROW,), call.dtype),
        "y": GlobalTensor(shape, call.dtype, "output"),
    }
    return Plan(cores, tensors, {"share": -(-tiles // cores) * TILE})


def row_divide(
    core: Core, tiling: dict[str, Any], table: Tensor, x: Tensor, divisors: Tensor, y: Tensor
) -> None:
    core.get_value(table)
    start = core.block_idx * tiling["share"]
    stop = min(start + tiling["share"], x.size)
    inbound = core.queue("vecin", x.dtype, TILE, buffers=2)
    factors = core.queue("vecin", x.dtype, TILE // ROW, buffers=2)
    outbound = core.queue("vecout", x.dtype, TILE, buffers=2)

    for first_row in core.loop(start // ROW, stop // ROW, TILE // ROW):
        offset = first_row * ROW
        count = int(min(TILE, stop - offset))
        core.scalar_ops(6)
        tile = inbound.alloc_tensor()
        core.scalar_ops(2)
        core.data_copy_pad(tile, x[offset:], count)
        inbound.enque(tile)
        core.scalar_ops(4)
        column = factors.alloc_tensor()
        core.scalar_ops(2)
        core.data_copy_pad(column, divisors[first_row:], count // ROW)
        factors.enque(column)

        tile, column, result = inbound.deque(), factors.deque(), outbound.alloc_tensor()
        core.scalar_ops(3)
        for row in core.loop(count // ROW):
            divisor = core.get_value(column[row])
            core.scalar_ops(5)
            core.duplicate(result[row * ROW :], divisor, ROW)
            core.div(result[row * ROW :], tile[row * ROW :], result[row * ROW :], ROW)
        outbound.enque(result)
        inbound.free_tensor(tile)
        factors.free_tensor(column)

        result = outbound.deque()
        core.scalar_ops(4)
        core.data_copy_pad(y[offset:], result, count)
        outbound.free_tensor(result)


OPERATOR = Operator("row_divide", plan, {"port": Kernel(row_divide)}, attributes={"cores": 20})
