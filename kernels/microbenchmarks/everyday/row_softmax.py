"""Softmax over rows of at most 64 on A2, a row at a time, in float32. Family: calls.

A row makes 21 API calls: 6 on queues, 4 buffer look-ups, 2 copies, 2 casts, ReduceMax, ReduceSum, 2 scalar
loads, and an add, an exponential and a product. Its scalar work includes a float negation and a float divide.
npusim has neither reduction, so the port spells out the library's: each waits for the vector pipe, stores its
result from the scalar unit and passes two more flag pairs. As in the source, nothing orders the copy out
after the last cast. Not expressed: six event-id look-ups a row, and ReduceMax's mask arithmetic and branches.
About 60 lines of source.
"""

from typing import Any

import numpy as np

from npusim.lang import Call, Core, GlobalTensor, Kernel, Operator, Pipe, Plan, Tensor

MAX_ROWS = 255


def plan(call: Call) -> Plan:
    """Equal shares of rows, on more cores than asked for if a share would pass 255."""
    ((rows, width),) = call.shapes
    cores = max(min(call.attrs["cores"], rows), -(-rows // MAX_ROWS))
    tensors = {
        "table": GlobalTensor((6,), np.dtype("float32")),
        "x": GlobalTensor((rows, width), call.dtype),
        "y": GlobalTensor((rows, width), call.dtype, "output"),
    }
    return Plan(cores, tensors, {"rows": rows, "width": width, "share": -(-rows // cores)})


def hand_over(core: Core, src: Pipe, dst: Pipe) -> None:
    core.set_flag(src, dst, 5)
    core.wait_flag(src, dst, 5)


def reduce_sum(core: Core, dst: Tensor, src: Tensor, work: Tensor, count: int) -> None:
    """ReduceSum as the vendor's library does it. The API cannot read the accumulator, so 1 stands for it."""
    core.asc_repeat_reduce_sum(work, src, count)
    hand_over(core, Pipe.V, Pipe.S)
    core.scalar_ops(1)
    core.set_value(dst[0], 1)
    hand_over(core, Pipe.S, Pipe.V)
    hand_over(core, Pipe.S, Pipe.MTE3)


def reduce_max(core: Core, dst: Tensor, src: Tensor, work: Tensor, count: int) -> None:
    """ReduceMax of one repeat, without an index, as the vendor's library does it."""
    core.asc_repeat_reduce_max_value_index(work, src, count)
    hand_over(core, Pipe.V, Pipe.S)
    core.set_value(dst[0], core.get_value(work[0]))
    hand_over(core, Pipe.S, Pipe.V)
    hand_over(core, Pipe.S, Pipe.MTE3)


def row_softmax(core: Core, tiling: dict[str, Any], table: Tensor, x: Tensor, y: Tensor) -> None:
    core.get_value(table)
    width = tiling["width"]
    inbound = core.queue("vecin", x.dtype, width, buffers=2)
    outbound = core.queue("vecout", x.dtype, width, buffers=2)
    wide, scaled = (core.local_tensor("float32", width) for _ in range(2))
    cell, work = core.local_tensor("float32", 1), core.local_tensor("float32", width)

    start = core.block_idx * tiling["share"]
    for row in core.loop(start, min(start + tiling["share"], tiling["rows"])):
        core.scalar_ops(3)
        line = inbound.alloc_tensor()
        core.scalar_ops(3)
        core.data_copy_pad(line, x[row * width :], width)
        inbound.enque(line)
        line = inbound.deque()
        core.cast(wide, line, width)
        inbound.free_tensor(line)

        reduce_max(core, cell, wide, work, width)
        core.adds(scaled, wide, -core.get_value(cell[0]), width)
        core.exp(scaled, scaled, width)
        reduce_sum(core, cell, scaled, work, width)
        core.muls(scaled, scaled, 1.0 / core.get_value(cell[0]), width)

        result = outbound.alloc_tensor()
        core.cast(result, scaled, width)
        core.scalar_ops(3)
        core.data_copy_pad(y[row * width :], result, width)
        outbound.free_tensor(result)


OPERATOR = Operator("row_softmax", plan, {"port": Kernel(row_softmax)}, attributes={"cores": 20})
