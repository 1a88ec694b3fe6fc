"""The host side: input checks, tiling and the choice of kernel."""

from dataclasses import dataclass
from math import prod

from npusim.kernels._dtypes import require_dtype
from npusim.kernels.fill_diagonal_v2.value import fill_value
from npusim.lang import Call, GlobalTensor, InputError, Plan

DTYPES = ("bool", "int8", "uint8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64")
MAX_RANK = 8
ARCH_950 = 3510
GRANULE_BYTES = 128
TIMEOUT_BYTES = 2**31

DENSE_ABOVE_END = 1_000_000
DENSE_BELOW_STEP = {1: 1000, 2: 300, 4: 200, 8: 80}
"""The vendor's thresholds, by element width in bytes."""


@dataclass(frozen=True)
class Tiling:
    total_length: int
    step: int
    end: int
    ub_size: int
    block_length: int
    last_block_length: int


def check(call: Call) -> tuple[int, ...]:
    """The tensor's shape, if the operator accepts the call."""
    if len(call.shapes) != 1:
        raise InputError(f"fill_diagonal_v2 takes one shape, not {len(call.shapes)}")
    (shape,) = call.shapes
    require_dtype("fill_diagonal_v2", call, DTYPES)
    if not 2 <= len(shape) <= MAX_RANK:
        raise InputError(f"fill_diagonal_v2 takes a rank of 2 to {MAX_RANK}, not {len(shape)}")
    if len(shape) > 2 and len(set(shape)) > 1:
        raise InputError(
            f"above rank 2 all extents must be equal, but the shape is {'x'.join(map(str, shape))}"
        )
    if call.kernel == "strided_dma" and not call.hardware.features.byte_copy:
        raise InputError("strided_dma needs a byte-exact copy (DataCopyPad), which this chip does not have")
    return shape


def plan(call: Call) -> Plan:
    shape, width, wrap = check(call), call.dtype.itemsize, call.attrs["wrap"]
    total, columns = prod(shape), shape[-1]
    step = sum(columns**power for power in range(len(shape)))
    end = columns**2 if len(shape) == 2 and shape[0] > columns and not wrap else total

    cores = call.hardware.cores
    is_950 = call.hardware.arch == ARCH_950
    if is_950 and total // cores < GRANULE_BYTES // width:
        cores = max(1, total // (GRANULE_BYTES // width))
    block = total // cores
    tiling = Tiling(total, step, end, call.hardware.ub.bytes, block, total - block * (cores - 1))

    is_dense = not is_950 and wrap and end > DENSE_ABOVE_END and step < DENSE_BELOW_STEP[width]
    warnings = []
    if is_950 and call.kernel == "dense":
        warnings.append(
            "the vendor never runs the dense kernel on the 950: it lost 0.03% to 0.35% of its writes "
            "in 45 of 272 tests"
        )
    if is_950 and call.kernel == "dense_aligned":
        warnings.append("it avoids both suspected causes of the 950's lost writes, but no device has run it")
    if call.kernel == "strided_dma":
        warnings.append("no published run times bursts of one element, so their cost is assumed")
    if total * width > TIMEOUT_BYTES:
        warnings.append(
            "the tensor is over 2^31 bytes; the vendor warns that this ends in a timeout on the device"
        )

    tensors = {
        "x": GlobalTensor(shape, call.dtype, "inout"),
        "value": GlobalTensor((1,), call.dtype, values=fill_value(call.attrs["value"], call.dtype)),
    }
    return Plan(
        cores if total else 0, tensors, tiling, kernel="dense" if is_dense else "sparse", warnings=warnings
    )
