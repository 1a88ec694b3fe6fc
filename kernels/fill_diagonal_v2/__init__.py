"""FillDiagonalV2: `numpy.fill_diagonal` in place.

Modelled on github.com/hicann/ops-math at c41933244, conversion/fill_diagonal_v2.
"""

import numpy as np
from numpy.typing import NDArray

from npusim.kernels.fill_diagonal_v2.candidates import dense_aligned, sparse_balanced, strided_dma
from npusim.kernels.fill_diagonal_v2.kernels import dense, sparse
from npusim.kernels.fill_diagonal_v2.study import STUDY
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
    {
        "sparse": Kernel(sparse, key=0),
        "dense": Kernel(dense, key=1, record_once=True),
        "dense_aligned": Kernel(dense_aligned, key=2, auto_sync=False, candidate=True),
        "sparse_balanced": Kernel(sparse_balanced, key=3, candidate=True),
        "strided_dma": Kernel(strided_dma, key=4, auto_sync=False, candidate=True),
    },
    attributes={"wrap": False, "value": 1.0},
    reference=reference,
    study=STUDY,
)
