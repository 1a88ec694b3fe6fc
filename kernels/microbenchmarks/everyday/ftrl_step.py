"""One step of the FTRL optimiser on A2, in float32 whatever the type. Family: vector.

A tiling fetch and four scalar loads from separate tensors in GM come first. Tiles of up to 1920 then pass
through 7 double-buffered queues: 28 queue calls, 7 copies and 28 vector calls, 4 more to widen a 16-bit type,
and 4 fills where a tile is no multiple of 64. The compiler adds the barriers. The port takes the path for a
non-zero L1 weight, which the measurement does not state; the other path has 8 calls fewer.
Not expressed: the set-up of 7 queues and up to 11 buffers, 7 to 11 buffer look-ups, a float compare and
3 branches a tile, and the extra instructions inside each Select. About 300 lines of source.
"""

from math import prod
from typing import Any

from npusim.lang import Call, Core, GlobalTensor, Kernel, Operator, Plan, Tensor

LANES = 64
RATE, L1, L2, POWER = 0.1, 0.01, 0.01, -0.5


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def plan(call: Call) -> Plan:
    (shape,) = call.shapes
    total = prod(shape)
    share = max(round_up(-(-total // call.hardware.cores), 32), 512)
    fits = (call.hardware.ub.bytes - 8192) // (4 * 24)
    tile = min(2048, fits, share) // LANES * LANES
    roles: dict[str, Any] = {
        "weights": "input",
        "energy": "inout",
        "drift": "inout",
        "gradient": "input",
        "y": "output",
    }
    tensors = {name: GlobalTensor(shape, call.dtype, role) for name, role in roles.items()}
    tensors |= {name: GlobalTensor((1,), call.dtype) for name in ("rate", "l1", "l2", "power")}
    return Plan(-(-total // share), tensors, {"share": share, "tile": tile})


def update(core: Core, inputs: list[Tensor], work: list[Tensor], bits: Tensor, n: int) -> list[Tensor]:
    """Returns the new energy, drift and weights."""
    weights, energy, drift, gradient = inputs
    new_energy, raised, new_drift, curvature, p, q = work
    dense = (n // LANES, 1, 1, 8, 8)
    core.mul(new_energy, gradient, gradient, n)
    core.add(new_energy, energy, new_energy, n)
    for result, scratch, base in ((raised, p, new_energy), (q, q, energy)):
        core.asc_log(scratch, base, n)
        core.muls(scratch, scratch, -POWER, n)
        core.exp(result, scratch, n)
    core.sub(p, raised, q, n)
    core.muls(p, p, 1 / RATE, n)
    core.mul(p, p, weights, n)
    core.sub(new_drift, gradient, p, n)
    core.add(new_drift, drift, new_drift, n)
    core.muls(curvature, raised, 1 / RATE, n)
    core.adds(curvature, curvature, 2 * L2, n)

    core.scalar_ops(2)
    core.muls(p, new_drift, -1, n)
    core.adds(p, p, L1, n)
    core.adds(q, p, -2 * L1, n)
    core.asc_ge_scalar(bits, new_drift, 0, *dense)
    core.select(raised, bits, p, q, n)
    core.div(p, raised, curvature, n)
    core.asc_abs(q, new_drift, n)
    core.asc_gt_scalar(bits, q, L1, *dense)
    core.duplicate(raised, 0, n)
    core.select(q, bits, p, raised, n)
    return [new_energy, new_drift, q]


def ftrl_step(core: Core, tiling: dict[str, Any], **gm: Tensor) -> None:
    core.fetch_tiling(24)
    dtype, tile = gm["y"].dtype, tiling["tile"]
    narrow = dtype.itemsize < 4
    inbound = [core.queue("vecin", dtype, tile, buffers=2) for _ in range(4)]
    weights_out, energy_out, drift_out = (core.queue("vecout", dtype, tile, buffers=2) for _ in range(3))
    outbound = [energy_out, drift_out, weights_out]
    widened = [core.local_tensor("float32", tile) for _ in range(4 if narrow else 0)]
    work = [core.local_tensor("float32", tile) for _ in range(6)]
    bits = core.local_tensor("uint8", tile)
    for name in ("rate", "l1", "l2", "power"):
        core.get_value(gm[name])

    start = core.block_idx * tiling["share"]
    stop = min(start + tiling["share"], gm["y"].size)
    for offset in core.loop(start, stop, tile):
        count = int(min(tile, stop - offset))
        copied, computed = round_up(count, 32 // dtype.itemsize), round_up(count, LANES)
        core.scalar_ops(14 if offset + tile >= stop else 13)
        tiles = [queue.alloc_tensor() for queue in inbound]
        core.scalar_ops(2)
        for buffer, name in zip(tiles, ("weights", "energy", "drift", "gradient"), strict=True):
            core.data_copy_pad(buffer, gm[name][offset:], count)
        for queue, buffer in zip(inbound, tiles, strict=True):
            queue.enque(buffer)

        tiles = [queue.deque() for queue in inbound]
        results = [queue.alloc_tensor() for queue in outbound]
        inputs, filled_from = (widened, 0) if narrow else (tiles, copied)
        core.scalar_ops(1)
        if computed > copied:
            for buffer in inputs:
                core.duplicate(buffer[filled_from:], 1, computed - filled_from)
        for wide, buffer in zip(widened, tiles, strict=False):
            core.cast(wide, buffer, copied)
        for result, value in zip(results, update(core, inputs, work, bits, computed), strict=True):
            if narrow:
                core.cast(result, value, computed)
            else:
                core.adds(result, value, 0, computed)
        for queue, result in zip(outbound, results, strict=True):
            queue.enque(result)
        for queue, buffer in zip(inbound, tiles, strict=True):
            queue.free_tensor(buffer)

        results = [queue.deque() for queue in outbound]
        core.scalar_ops(1)
        for name, result in zip(("energy", "drift", "y"), results, strict=True):
            core.data_copy_pad(gm[name][offset:], result, count)
        for queue, result in zip(outbound, results, strict=True):
            queue.free_tensor(result)


OPERATOR = Operator("ftrl_step", plan, {"port": Kernel(ftrl_step)})
