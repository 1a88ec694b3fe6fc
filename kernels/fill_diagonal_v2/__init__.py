"""FillDiagonalV2: `numpy.fill_diagonal` in place.

Modelled on github.com/hicann/ops-math at c41933244, conversion/fill_diagonal_v2.
"""

import numpy as np
from numpy.typing import NDArray

from npusim.kernels.fill_diagonal_v2.kernels import dense, sparse
from npusim.kernels.fill_diagonal_v2.tiling import plan
from npusim.lang import Call, Kernel, Operator


def reference(
    call: Call, x: NDArray[np.generic], value: NDArray[np.generic]
) -> dict[str, NDArray[np.generic]]:
    np.fill_diagonal(x, value, wrap=call.attrs["wrap"])
    return {"x": x}


OPERATOR = Operator(
    "fill_diagonal_v2",
    plan,
    {"sparse": Kernel(sparse, key=0), "dense": Kernel(dense, key=1)},
    attributes={"wrap": False, "value": 1.0},
    reference=reference,
)
