"""MulNoNan: y = x1 * x2, and +0 wherever x2 is zero. The inputs broadcast."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.kernels._broadcast import broadcast_operator, widened
from npusim.kernels._broadcast.graph import Graph
from npusim.lang import Call

GRAPH = Graph(
    "mul_no_nan",
    inputs=("x1", "x2"),
    dtypes=("float16", "bfloat16", "float32", "int32"),
    work=(
        "x2",
        "zero = zero",
        "mask = not_equal x2 zero",
        "x1",
        "product = mul x1 x2",
        "y = select mask product zero",
    ),
    slots=("0/6, 3, 4, 1/7, 5, 2/8", "0/8>3, 5, 6, 1/9>4, 7, 2/10"),
    widened_slots=("0/8, 3, 4, 5, 1/9, 6, 7, 6, 2/10", "0/10>3, 5, 6, 7, 1/11>4, 8, 9, 8, 2/12"),
)


def reference(call: Call, x1: NDArray[Any], x2: NDArray[Any]) -> dict[str, NDArray[Any]]:
    a, b = widened(x1, x2)
    with np.errstate(all="ignore"):
        return {"y": np.where(b != 0, a * b, 0).astype(call.dtype)}


OPERATOR = broadcast_operator(GRAPH, reference)
