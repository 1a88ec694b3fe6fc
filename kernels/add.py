"""z = x + y.

`tiled` takes `tile` elements a step through queues of `buffers` buffers, and computes bfloat16 in float32.
On the 950, other dtypes and shapes go to the broadcast scheduler.
"""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.kernels import _broadcast
from npusim.kernels._broadcast.graph import Graph
from npusim.kernels._dtypes import require_dtype
from npusim.kernels._tiles import ATTRIBUTES, BLOCK_BYTES, RANGES, Tiling, split
from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Plan, Tensor

DTYPES = ("float16", "bfloat16", "float32", "int16", "int32")

GRAPH = Graph(
    "add",
    inputs=("x", "y"),
    dtypes=(*DTYPES, "bool", "int8", "uint8", "int64", "complex64"),
    work=("x", "y", "z = add x y"),
    slots=("0/3, 1/4, 2/5", "0/5>3, 1/6>4, 2/7"),
    widened_slots=("0/6, 3, 1/7, 4, 5, 2/8", "0/8>3, 5, 1/9>4, 6, 7, 2/10"),
)
SCHEDULES = _broadcast.kernels_of(GRAPH)


def has_flat_shapes(call: Call) -> bool:
    return len(call.shapes) <= 2 and (call.shapes[-1] == call.shapes[0] or prod(call.shapes[-1]) == 1)


def broadcasts(call: Call) -> bool:
    """Whether the call is one that only the 950's scheduler takes."""
    is_950 = call.hardware.arch == _broadcast.ARCH_950
    return is_950 and not (call.dtype.name in DTYPES and has_flat_shapes(call))


def plan(call: Call) -> Plan:
    if not (call.kernel in SCHEDULES if call.kernel else broadcasts(call)):
        return plan_tiles(call)
    if call.hardware.arch != _broadcast.ARCH_950:
        raise InputError(f"add has the kernel {call.kernel} only on the 950; choose from tiled")
    found, warnings = _broadcast.plan(GRAPH, call), []
    if call.attrs != ATTRIBUTES:
        warnings.append("tile and buffers are for the kernel tiled; the broadcast scheduler sets its own")
    if call.dtype.name == "int64":
        warnings.append("no published run times an int64 add, so it is taken to cost as int32 for each byte")
    return replace(found, kernel=found.kernel if broadcasts(call) else "tiled", warnings=warnings)


def plan_tiles(call: Call) -> Plan:
    name = "add's kernel tiled" if broadcasts(call) else "add"
    require_dtype(name, call, DTYPES)
    if not has_flat_shapes(call):
        raise InputError(
            f"{name} takes two inputs of one shape, or a second input with a single element; "
            "only the 950's other kernels broadcast"
        )
    tiling = split(call, least=call.attrs["tile"])
    tensors = {
        "x": GlobalTensor(call.shapes[0], call.dtype),
        "y": GlobalTensor(call.shapes[-1], call.dtype),
        "z": GlobalTensor(call.shapes[0], call.dtype, "output"),
    }
    return Plan(tiling.cores, tensors, tiling)


def add(core: Core, tiling: Tiling, x: Tensor, y: Tensor, z: Tensor) -> None:
    core.fetch_tiling()
    size, buffers = tiling.tile_length, tiling.buffers
    x_queue = core.queue("vecin", x.dtype, size, buffers=buffers, name="x")
    y_queue = core.queue("vecin", x.dtype, size, buffers=buffers, name="y") if y.size > 1 else None
    z_queue = core.queue("vecout", x.dtype, size, buffers=buffers, name="z")
    wide = [core.local_tensor("float32", size) for _ in range(2)] if x.dtype.name == "bfloat16" else []
    scalar = 0 if y_queue else core.get_value(y[0])

    start, stop = tiling.share_of(core)
    for offset in core.loop(start, stop, size):
        length = min(size, stop - offset)
        for queue, source in ((x_queue, x), (y_queue, y)):
            if queue:
                tile = queue.alloc_tensor()
                copy(core, tile, source[offset:], length)
                queue.enque(tile)

        inputs = [queue.deque() for queue in (x_queue, y_queue) if queue]
        out = z_queue.alloc_tensor()
        for wider, tile in zip(wide, inputs, strict=False):
            core.cast(wider, tile, length)
        first, second, result = (*wide, wide[0]) if wide else (inputs[0], inputs[-1], out)
        if y_queue:
            core.add(result, first, second, length)
            y_queue.free_tensor(inputs[1])
        else:
            core.adds(result, first, scalar, length)
        if wide:
            core.cast(out, result, length)
        x_queue.free_tensor(inputs[0])
        z_queue.enque(out)

        copy(core, z[offset:], z_queue.deque(), length)
        z_queue.free_tensor(out)


def copy(core: Core, dst: Tensor, src: Tensor, length: int) -> None:
    if core.hardware.features.byte_copy:
        core.data_copy_pad(dst, src, length)
    else:
        core.data_copy(dst, src, length + -length % (BLOCK_BYTES // dst.dtype.itemsize))


def reference(call: Call, x: NDArray[Any], y: NDArray[Any]) -> dict[str, NDArray[Any]]:
    with np.errstate(all="ignore"):
        return {"z": np.asarray(x + y)}


OPERATOR = Operator(
    "add",
    plan,
    {
        "tiled": Kernel(add, record_once=True, serves=lambda call: not broadcasts(call)),
        **{name: replace(each, serves=broadcasts) for name, each in SCHEDULES.items()},
    },
    attributes=ATTRIBUTES,
    ranges=RANGES,
    reference=reference,
)
