"""z = x + y, with `tile` elements a step and `buffers` buffers in each queue.

y has the shape of x, or a single element. bfloat16 is computed in float32.
"""

from dataclasses import dataclass
from math import prod
from typing import Any

from numpy.typing import NDArray

from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Plan, Tensor

DTYPES = ("float16", "bfloat16", "float32", "int16", "int32")
BLOCK_BYTES = 32
SHARE_BYTES = 512
MAX_BUFFERS = 4


@dataclass(frozen=True)
class Tiling:
    total_length: int
    block_length: int
    tile_length: int
    buffers: int


def plan(call: Call) -> Plan:
    dtypes = [name for name in DTYPES if name != "bfloat16" or call.hardware.features.bfloat16]
    if call.dtype.name not in dtypes:
        raise InputError(f"add does not take {call.dtype} on this platform; choose from {', '.join(dtypes)}")
    shape, other = call.shapes[0], call.shapes[-1]
    if len(call.shapes) > 2 or (other != shape and prod(other) != 1):
        raise InputError("add takes two inputs of one shape, or a second input with a single element")
    tile, buffers, block = call.attrs["tile"], call.attrs["buffers"], BLOCK_BYTES // call.dtype.itemsize
    if tile < block or tile % block:
        raise InputError(
            f"tile must be a positive multiple of {block} elements ({BLOCK_BYTES} B), not {tile}"
        )
    if not 1 <= buffers <= MAX_BUFFERS:
        raise InputError(f"buffers must be 1 to {MAX_BUFFERS}, not {buffers}")

    total, unit = prod(shape), SHARE_BYTES // call.dtype.itemsize
    share = -(-max(-(-total // call.hardware.cores), tile) // unit) * unit  # at least a tile for each core
    tensors = {
        "x": GlobalTensor(shape, call.dtype),
        "y": GlobalTensor(other, call.dtype),
        "z": GlobalTensor(shape, call.dtype, "output"),
    }
    return Plan(-(-total // share), tensors, Tiling(total, share, tile, buffers))


def add(core: Core, tiling: Tiling, x: Tensor, y: Tensor, z: Tensor) -> None:
    core.fetch_tiling()
    size, buffers = tiling.tile_length, tiling.buffers
    x_queue = core.queue("vecin", x.dtype, size, buffers=buffers, name="x")
    y_queue = core.queue("vecin", x.dtype, size, buffers=buffers, name="y") if y.size > 1 else None
    z_queue = core.queue("vecout", x.dtype, size, buffers=buffers, name="z")
    wide = [core.local_tensor("float32", size) for _ in range(2)] if x.dtype.name == "bfloat16" else []
    scalar = 0 if y_queue else core.get_value(y[0])

    start = core.block_idx * tiling.block_length
    stop = min(start + tiling.block_length, tiling.total_length)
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
    attributes={"tile": 4096, "buffers": 2},
    reference=reference,
)
