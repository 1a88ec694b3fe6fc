"""The product in float64."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.kernels.matmul.tiling import SCALE_GROUP, plan
from npusim.lang import Call

_E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def _elements(raw: NDArray[Any], bits: int) -> NDArray[Any]:
    if bits == 8:  # e5m2 is the upper byte of a float16
        return (raw.astype(np.uint16) << 8).view(np.float16).astype(np.float64)
    if bits == 4:
        return np.asarray(_E2M1[np.stack([raw & 0xF, raw >> 4], axis=-1).reshape(len(raw), 2 * raw.shape[1])])
    return raw.astype(np.float64)


def reference(call: Call, **arrays: NDArray[Any]) -> dict[str, NDArray[Any]]:
    t = plan(call).tiling
    if t.load_only:
        return {}
    a, b = _elements(arrays["a"], t.bits), _elements(arrays["b"], t.bits)
    b = b if t.trans_b else b.T
    if t.bits < 16:
        b_scales = arrays["b_scales"] if t.trans_b else arrays["b_scales"].transpose(1, 0, 2)
        b_scales = b_scales.reshape(t.n, t.k // SCALE_GROUP)
        a = a * 2.0 ** (arrays["a_scales"] - 127.0).repeat(SCALE_GROUP, axis=1)
        b = b * 2.0 ** (b_scales - 127.0).repeat(SCALE_GROUP, axis=1)
    return {"c": (a @ b.T).astype(t.out_dtype)}
