"""y = x * factor, double-buffered on every core.

npusim run kernels/examples/scale.py --platform a2 --shape 4096x4096 --dtype float16 --check
"""

from math import prod
from typing import Any

from npusim.lang import Call, Core, GlobalTensor, Kernel, Operator, Plan, Tensor


def plan(call: Call) -> Plan:
    (shape,) = call.shapes
    total, tile = prod(shape), call.attrs["tile"]
    share = max(-(-total // (call.hardware.cores * tile)), 1) * tile
    tensors = {"x": GlobalTensor(shape, call.dtype), "y": GlobalTensor(shape, call.dtype, "output")}
    return Plan(-(-total // share), tensors, {"share": share, **call.attrs})


def scale(core: Core, tiling: dict[str, Any], x: Tensor, y: Tensor) -> None:
    core.fetch_tiling()
    tile = tiling["tile"]
    inbound = core.queue("vecin", x.dtype, tile, buffers=2)
    outbound = core.queue("vecout", x.dtype, tile, buffers=2)
    start = core.block_idx * tiling["share"]
    stop = min(start + tiling["share"], x.size)

    for offset in core.loop(start, stop, tile):
        count = min(tile, stop - offset)
        source = inbound.alloc_tensor()
        core.data_copy_pad(source, x[offset:], count)
        inbound.enque(source)

        source, result = inbound.deque(), outbound.alloc_tensor()
        core.muls(result, source, tiling["factor"], count)
        inbound.free_tensor(source)
        outbound.enque(result)

        result = outbound.deque()
        core.data_copy_pad(y[offset:], result, count)
        outbound.free_tensor(result)


def reference(call: Call, x: Any) -> dict[str, Any]:
    return {"y": x * call.dtype.type(call.attrs["factor"])}


OPERATOR = Operator(
    "scale",
    plan,
    {"tiled": Kernel(scale)},
    attributes={"factor": 3.0, "tile": 4096},
    ranges={"tile": range(1024, 24577, 1024)},
    reference=reference,
)
