"""A tiling table in GM that every core reads in a loop, under a scalar load policy (950).

The table is [tile count, the lengths, the offsets]. The cores take the tiles in turn, so several read each
line of it. With NORMAL_FIRST_VICTIM the first to miss brings the line into L2 for the others; with
NOTALLOC_KEEP each goes to memory.

npusim run kernels/examples/tiling_table.py --platform 950 --shape 262144 --dtype half \\
    --attr mode=NOTALLOC_KEEP
"""

from math import prod
from typing import Any

import numpy as np

from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Plan, Tensor

TILE = 256


def plan(call: Call) -> Plan:
    (shape,) = call.shapes
    total = prod(shape)
    if total % TILE:
        raise InputError(f"the size must be a multiple of {TILE} elements, not {total}")
    offsets = np.arange(0, total, TILE)
    table = np.array([len(offsets), *[TILE] * len(offsets), *offsets], np.int32)
    tensors = {
        "table": GlobalTensor(table.shape, table.dtype, values=table),
        "x": GlobalTensor(shape, call.dtype),
        "y": GlobalTensor(shape, call.dtype, "output"),
    }
    return Plan(min(call.hardware.cores, len(offsets)), tensors, call.attrs)


def copy_tiles(core: Core, tiling: dict[str, Any], table: Tensor, x: Tensor, y: Tensor) -> None:
    modes = core.asc_load_l2_cache_mode.__members__
    if tiling["mode"] not in modes:
        raise InputError(f"mode is one of {', '.join(modes)}")
    core.asc_set_scalar_cache_mode(modes[tiling["mode"]])

    buffer = core.local_tensor(x.dtype, TILE)
    tile_count = int(core.get_value(table[0]))
    for tile in range(core.asc_get_block_idx(), tile_count, core.asc_get_block_num()):
        size = core.get_value(table[1 + tile]) * x.dtype.itemsize
        offset = int(core.get_value(table[1 + tile_count + tile]))
        core.asc_copy_gm2ub_align_sync(buffer, x[offset:], size)
        core.asc_copy_ub2gm_align_sync(y[offset:], buffer, size)


OPERATOR = Operator(
    "tiling_table",
    plan,
    {"copy": Kernel(copy_tiles)},
    attributes={"mode": "NORMAL_FIRST_VICTIM"},
    reference=lambda call, table, x: {"y": x},
)
