"""FusedMulAdd: y = x1 * x2 + x3, rounded after each operation. The inputs broadcast."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.kernels._broadcast import broadcast_operator, widened
from npusim.kernels._broadcast.graph import Graph
from npusim.lang import Call

GRAPH = Graph(
    "fused_mul_add",
    inputs=("x1", "x2", "x3"),
    dtypes=("float16", "float32", "int32"),
    work=("x1", "x2", "product = mul x1 x2", "x3", "y = add product x3"),
    slots=("0/5, 1/6, 4, 2/7, 3/8", "0/8>4, 1/9>5, 7, 2/10>6, 3/11"),
    widened_slots=("0/7, 4, 1/8, 5, 6, 2/9, 4, 5, 3/10", "0/10>4, 7, 1/11>5, 8, 9, 2/12>6, 7, 8, 3/13"),
)


def reference(call: Call, x1: NDArray[Any], x2: NDArray[Any], x3: NDArray[Any]) -> dict[str, NDArray[Any]]:
    a, b, c = widened(x1, x2, x3)
    with np.errstate(all="ignore"):
        return {"y": np.asarray(a * b + c).astype(call.dtype)}


OPERATOR = broadcast_operator(GRAPH, reference)
