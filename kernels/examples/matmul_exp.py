"""y = exp(A x B / K) in a mixed kernel: a cube core multiplies 64 rows, and its two vector cores go on.

B is stored as N x K. On the 950 the product goes straight to UB, and on A2/A3 through GM.

    npusim run kernels/examples/matmul_exp.py --platform 950 --shape "192x48;48x32" --dtype float16 --check
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Pipe, Plan, Tensor

ROWS, MOST, READY = 64, 128, 0


def plan(call: Call) -> Plan:
    if [len(shape) for shape in call.shapes] != [2, 2] or call.dtype.name != "float16":
        raise InputError('matmul_exp takes two matrices of float16, as in --shape "192x48;48x32"')
    (m, k), (rows, n) = call.shapes
    if k != rows or m % ROWS or any(size % 16 or not 0 < size <= MOST for size in (k, n)):
        raise InputError(f"matmul_exp needs M in {ROWS}s, and a shared K and an N in 16s up to {MOST}")
    tensors = {
        "a": GlobalTensor((m, k), call.dtype),
        "b": GlobalTensor((n, k), call.dtype),
        "y": GlobalTensor((m, n), np.dtype("float32"), "output"),
    }
    return Plan(m // ROWS, tensors, {"k": k, "n": n})


def hand_over(core: Core, src: Pipe, dst: Pipe) -> None:
    core.asc_sync_notify(src, dst, 0)
    core.asc_sync_wait(src, dst, 0)


def multiply(core: Core, k: int, n: int, a: Tensor, b: Tensor) -> Tensor:
    is_950 = core.hardware.features.vector_registers
    a1, a0 = (core.local_tensor(a.dtype, ROWS * k, name="a", memory=memory) for memory in ("L1", "L0A"))
    b1, b0 = (core.local_tensor(b.dtype, n * k, name="b", memory=memory) for memory in ("L1", "L0B"))
    c = core.local_tensor("float32", ROWS * n, name="c", memory="L0C")
    for dst, src, rows in ((a1, a, ROWS), (b1, b, n)):
        if is_950:
            core.asc_set_gm2l1_nz_para(1 | 1 << 16 | rows << 32)
            core.asc_copy_gm2l1_nd2nz(dst, src, 2 * k, 0, rows, k, 0, False)
        else:
            core.asc_copy_gm2l1_nd2nz(dst, src, 1, rows, k, 0, k, rows, 1, 0)
    hand_over(core, Pipe.MTE2, Pipe.MTE1)
    down, deep, across = ROWS // 16, k // 16, n // 16
    if is_950:
        core.asc_copy_l12l0a(a0, a1, 0, 0, down, deep, down, down)
        core.asc_copy_l12l0b(b0, b1, 0, 0, across, deep, across, across)
    else:
        for row in range(down):  # A2 wants A in rows of fractals
            core.asc_copy_l12l0a(a0[16 * row * k :], a1, row, deep, down, 0)
        core.asc_copy_l12l0b(b0, b1, 0, across * deep, 1, 0)
    hand_over(core, Pipe.MTE1, Pipe.M)
    core.asc_mmad(c, a0, b0, ROWS, k, n, 0, False, False, True)
    hand_over(core, Pipe.M, Pipe.FIX)
    return c


def matmul_exp(core: Core, tiling: dict[str, int], a: Tensor, b: Tensor, y: Tensor) -> None:
    k, n, is_950 = tiling["k"], tiling["n"], core.hardware.features.vector_registers
    half, y = core.local_tensor("float32", ROWS // 2 * n, name="half"), y[core.block_idx * ROWS * n :]
    if core.is_cube:
        c = multiply(core, k, n, a[core.block_idx * ROWS * k :], b)
        if is_950:
            core.asc_set_l0c2gm_nz2nd(1, 0, 0)
            core.asc_copy_l0c2ub(half, c, n, ROWS, n, ROWS, 1, 0, 0, 0, "NoQuant", 0, False, True, *[0] * 8)
        else:
            core.asc_set_l0c_copy_params(1, 0, 0)
            core.asc_copy_l0c2gm(y, c, n, ROWS, n, ROWS, 0, "NoQuant", 0, False, True)
        core.asc_sync_block_arrive(Pipe.FIX, READY)
        return
    mine = y[core.asc_get_sub_block_id() * half.size :]
    core.asc_sync_block_wait(Pipe.V, READY)
    if not is_950:
        core.data_copy(half, mine, half.size)
        hand_over(core, Pipe.MTE2, Pipe.V)
    core.muls(half, half, 1 / k)
    core.pipe_barrier(Pipe.V)
    core.exp(half, half)
    hand_over(core, Pipe.V, Pipe.MTE3)
    core.data_copy(mine, half, half.size)


def reference(call: Call, a: NDArray[Any], b: NDArray[Any]) -> dict[str, NDArray[Any]]:
    product = (a.astype(np.float64) @ b.T.astype(np.float64)).astype(np.float32)
    return {"y": np.exp(product * np.float32(1 / a.shape[1]))}


OPERATOR = Operator(
    "matmul_exp", plan, {"mixed": Kernel(matmul_exp, kind="mix_1_2")}, reference=reference, rtol=1e-5
)
