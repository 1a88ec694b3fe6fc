"""Repeats one value along each row on A2, a row at a time. The shape is the output's. Family: calls.

A row takes a copy in of 2 B, a scalar load that waits for it, a fill of the row, and a copy out. With its
8 queue calls that is 12 API calls and two rebound global tensors; both queues have two buffers.
Every core reads its 2 B from a short input, so many cores read the same 512 B of GM at once.
One integer division, before the loop. No branches but the loop's. About 65 lines of source.
"""

from typing import Any

import numpy as np

from npusim.lang import Call, Core, GlobalTensor, Kernel, Operator, Plan, Tensor


def plan(call: Call) -> Plan:
    ((rows, width),) = call.shapes
    tensors = {
        "table": GlobalTensor((3,), np.dtype("int64")),
        "x": GlobalTensor((rows,), call.dtype),
        "y": GlobalTensor((rows, width), call.dtype, "output"),
    }
    return Plan(min(call.attrs["cores"], rows), tensors, {"rows": rows, "width": width})


def band(total: int, core: Core) -> tuple[int, int]:
    """Equal shares, of which the first few take one more."""
    each, spare = divmod(total, core.block_num)
    start = core.block_idx * each + min(core.block_idx, spare)
    return start, start + each + (core.block_idx < spare)


def expand_rows(core: Core, tiling: dict[str, Any], table: Tensor, x: Tensor, y: Tensor) -> None:
    core.get_value(table)
    width = tiling["width"]
    inbound = core.queue("vecin", x.dtype, 1, buffers=2)
    outbound = core.queue("vecout", x.dtype, width, buffers=2)

    for row in core.loop(*band(tiling["rows"], core)):
        core.scalar_ops(3)
        seed = inbound.alloc_tensor()
        core.scalar_ops(2)
        core.data_copy_pad(seed, x[row:], 1)
        inbound.enque(seed)

        seed, result = inbound.deque(), outbound.alloc_tensor()
        core.duplicate(result, core.get_value(seed[0]), width)
        outbound.enque(result)
        inbound.free_tensor(seed)

        result = outbound.deque()
        core.scalar_ops(3)
        core.data_copy_pad(y[row * width :], result, width)
        outbound.free_tensor(result)


OPERATOR = Operator("expand_rows", plan, {"port": Kernel(expand_rows)}, attributes={"cores": 20})
