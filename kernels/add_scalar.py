"""y = x + value in the C API, with a kernel for each form of `asc_add_scalar`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.kernels._dtypes import require_dtype
from npusim.kernels._tiles import ATTRIBUTES, RANGES, Tiling, split
from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Pipe, Plan, Tensor

A2, A950 = 2201, 3510
DTYPES = {
    A2: ("int16", "float16", "int32", "float32"),
    A950: ("int8", "uint8", "int16", "uint16", "float16", "bfloat16", "int32", "uint32", "float32"),
}
REPEAT_BYTES = 256
MAX_REPEATS = 255
FULL_MASK = (2**64 - 1, 2**64 - 1)


@dataclass(frozen=True)
class ScalarTiling(Tiling):
    value: float


def plan(call: Call) -> Plan:
    dtype, arch, value = call.dtype, call.hardware.arch, call.attrs["value"]
    if arch not in DTYPES:
        raise InputError("add_scalar uses the C API, which exists only on the platforms a2, a3 and 950")
    require_dtype("add_scalar", call, DTYPES[arch])
    if len(call.shapes) != 1:
        raise InputError(f"add_scalar takes one input, not {len(call.shapes)}")
    tiling = ScalarTiling(**asdict(split(call)), value=value)
    if dtype.kind in "iu" and not (np.iinfo(dtype).min <= value <= np.iinfo(dtype).max and value % 1 == 0):
        raise InputError(f"value must be a whole number that {dtype} can hold, not {value}")
    if call.kernel and (call.kernel == "register") != (arch == A950):
        forms = "register" if arch == A950 else "count, strided, sync"
        raise InputError(f"asc_add_scalar has no {call.kernel} form on this platform; choose from {forms}")

    (shape,) = call.shapes
    tensors = {"x": GlobalTensor(shape, dtype), "y": GlobalTensor(shape, dtype, "output")}
    return Plan(tiling.cores, tensors, tiling, kernel="register" if arch == A950 else "count")


def by_count(core: Core, dst: Tensor, src: Tensor, value: float, count: int) -> None:
    core.asc_add_scalar(dst, src, value, count)


def by_count_with_sync(core: Core, dst: Tensor, src: Tensor, value: float, count: int) -> None:
    core.asc_add_scalar_sync(dst, src, value, count)


def by_strides(core: Core, dst: Tensor, src: Tensor, value: float, count: int) -> None:
    width = REPEAT_BYTES // dst.dtype.itemsize
    repeats, tail = divmod(count, width)
    core.asc_set_mask_norm()
    core.asc_set_vector_mask(*FULL_MASK)
    for first in range(0, repeats, MAX_REPEATS):
        start = first * width
        core.asc_add_scalar(dst[start:], src[start:], value, min(repeats - first, MAX_REPEATS), 1, 1, 8, 8)
    if tail:
        core.asc_set_vector_mask(*divmod(2**tail - 1, 2**64))
        core.asc_add_scalar(dst[count - tail :], src[count - tail :], value, 1, 1, 1, 8, 8)
        core.asc_set_vector_mask(*FULL_MASK)


def add_in_registers(core: Core, dst: Tensor, src: Tensor, value: float, count: int) -> None:
    register = core.asc_register(dst.dtype)
    update_mask = getattr(core, f"asc_update_mask_b{8 * dst.dtype.itemsize}")
    for offset in core.loop(0, count, core.asc_get_vf_len() // dst.dtype.itemsize):
        mask = update_mask(count - offset)
        core.asc_loadalign(register, src[offset:])
        core.asc_add_scalar(register, register, value, mask)
        core.asc_storealign(dst[offset:], register, mask)


def by_registers(core: Core, dst: Tensor, src: Tensor, value: float, count: int) -> None:
    core.asc_vf_call(add_in_registers, core, dst, src, value, count)


def add_scalar(compute: Callable[..., None], core: Core, tiling: ScalarTiling, x: Tensor, y: Tensor) -> None:
    core.fetch_tiling()
    size, buffers = tiling.tile_length, tiling.buffers
    inputs = [core.local_tensor(x.dtype, size, name=f"x{n}") for n in range(buffers)]
    outputs = [core.local_tensor(x.dtype, size, name=f"y{n}") for n in range(buffers)]
    start, stop = tiling.share_of(core)
    tiles = -(-(stop - start) // size)

    def run_tile(i: int) -> None:
        offset, slot = start + i * size, int(i % buffers)
        count = int(min(size, stop - offset))
        reused, reusable = i >= buffers, i + buffers < tiles
        if reused:
            core.asc_sync_wait(Pipe.V, Pipe.MTE2, slot)
        copy_in(core, inputs[slot], x[offset:], count * x.dtype.itemsize)
        core.asc_sync_notify(Pipe.MTE2, Pipe.V, slot)

        core.asc_sync_wait(Pipe.MTE2, Pipe.V, slot)
        if reused:
            core.asc_sync_wait(Pipe.MTE3, Pipe.V, slot)
        compute(core, outputs[slot], inputs[slot], tiling.value, count)
        if reusable:
            core.asc_sync_notify(Pipe.V, Pipe.MTE2, slot)
        core.asc_sync_notify(Pipe.V, Pipe.MTE3, slot)

        core.asc_sync_wait(Pipe.V, Pipe.MTE3, slot)
        copy_out(core, y[offset:], outputs[slot], count * x.dtype.itemsize)
        if reusable:
            core.asc_sync_notify(Pipe.MTE3, Pipe.V, slot)

    for i in core.loop(tiles):
        run_tile(i)


def copy_in(core: Core, dst: Tensor, src: Tensor, size: int) -> None:
    if core.hardware.arch == A950:
        core.asc_copy_gm2ub_align(dst, src, 1, size, 0, 0, False, "NORMAL_FIRST_VICTIM", 0, 0)
    else:
        core.asc_copy_gm2ub_align(dst, src, size)


def copy_out(core: Core, dst: Tensor, src: Tensor, size: int) -> None:
    if core.hardware.arch == A950:
        core.asc_copy_ub2gm_align(dst, src, 1, size, "NORMAL_FIRST_VICTIM", 0, 0)
    else:
        core.asc_copy_ub2gm_align(dst, src, size)


def reference(call: Call, x: NDArray[Any]) -> dict[str, NDArray[Any]]:
    with np.errstate(all="ignore"):
        return {"y": x + np.array(call.attrs["value"]).astype(call.dtype)}


_FORMS = {"count": by_count, "strided": by_strides, "sync": by_count_with_sync, "register": by_registers}

OPERATOR = Operator(
    "add_scalar",
    plan,
    {
        name: Kernel(partial(add_scalar, form), key=key, record_once=True)
        for key, (name, form) in enumerate(_FORMS.items())
    },
    attributes={"value": 1.0, **ATTRIBUTES},
    ranges=RANGES,
    reference=reference,
)
