"""z = x + y, with `tile` elements a step and `buffers` buffers in each queue.

y has the shape of x, or a single element. bfloat16 is computed in float32.
"""

from math import prod
from typing import Any

from numpy.typing import NDArray

from npusim.kernels._dtypes import require_dtype
from npusim.kernels._tiles import ATTRIBUTES, BLOCK_BYTES, RANGES, Tiling, split
from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Plan, Tensor

DTYPES = ("float16", "bfloat16", "float32", "int16", "int32")


def plan(call: Call) -> Plan:
    require_dtype("add", call, DTYPES)
    shape, other = call.shapes[0], call.shapes[-1]
    if len(call.shapes) > 2 or (other != shape and prod(other) != 1):
        raise InputError("add takes two inputs of one shape, or a second input with a single element")
    tiling = split(call, least=call.attrs["tile"])
    tensors = {
        "x": GlobalTensor(shape, call.dtype),
        "y": GlobalTensor(other, call.dtype),
        "z": GlobalTensor(shape, call.dtype, "output"),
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
    return {"z": x + (y if y.shape == x.shape else y.reshape(()))}


OPERATOR = Operator(
    "add",
    plan,
    {"tiled": Kernel(add, record_once=True)},
    attributes=ATTRIBUTES,
    ranges=RANGES,
    reference=reference,
)
