"""Cores count events in one word of GM, under a scalar store policy (950). The shape is the number of events.

With NOTALLOC_CLEAN the counter takes no line of L2, and every atomic goes to memory.

npusim run kernels/examples/shared_counter.py --platform 950 --shape 1024 --dtype int32 \\
    --attr mode=NOTALLOC_CLEAN
"""

from math import prod
from typing import Any

import numpy as np

from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Plan, Tensor


def plan(call: Call) -> Plan:
    events = prod(call.shapes[0])
    counter = GlobalTensor((1,), call.dtype, "inout", values=np.zeros(1, call.dtype))
    return Plan(min(call.hardware.cores, events), {"counter": counter}, {"events": events, **call.attrs})


def count(core: Core, tiling: dict[str, Any], counter: Tensor) -> None:
    modes = core.asc_store_l2_cache_mode.__members__
    if tiling["mode"] not in modes:
        raise InputError(f"mode is one of {', '.join(modes)}")
    core.asc_set_scalar_cache_mode(modes[tiling["mode"]])

    core.asc_dcci_entire_all()
    core.asc_sync_data_barrier("DSB_ALL")  # an atomic skips the DCache, so the clean must finish first
    for _ in core.loop(core.asc_get_block_idx(), tiling["events"], core.asc_get_block_num()):
        core.asc_atomic_add(counter, 1)


OPERATOR = Operator(
    "shared_counter",
    plan,
    {"count": Kernel(count)},
    attributes={"mode": "NORMAL_FIRST_VICTIM"},
    reference=lambda call, counter: {"counter": counter + prod(call.shapes[0])},
)
