"""FusedMulAddAdd: y = (x1 * x2 + x3) + x4, rounded after each operation. The others broadcast to x1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.kernels._broadcast import broadcast_operator, widened
from npusim.kernels._broadcast.graph import Graph
from npusim.lang import Call

GRAPH = Graph(
    "fused_mul_add_add",
    inputs=("x1", "x2", "x3", "x4"),
    dtypes=("float16", "float32", "int32"),
    work=("x1", "x2", "product = mul x1 x2", "x3", "sum = add product x3", "x4", "y = add sum x4"),
    slots=("0/7, 1/8, 5, 2/9, 6, 3/10, 4/11", "0/11>5, 1/12>6, 9, 2/13>7, 10, 3/14>8, 4/15"),
    widened_slots=(
        "0/8, 5, 1/9, 6, 7, 2/10, 5, 6, 3/11, 7, 5, 4/12",
        "0/12>5, 9, 1/13>6, 10, 11, 2/14>7, 9, 10, 3/15>8, 11, 9, 4/16",
    ),
    infers_broadcast=False,
)


def reference(
    call: Call, x1: NDArray[Any], x2: NDArray[Any], x3: NDArray[Any], x4: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    a, b, c, d = widened(x1, x2, x3, x4)
    with np.errstate(all="ignore"):
        return {"y": np.asarray(a * b + c + d).astype(call.dtype)}


OPERATOR = broadcast_operator(GRAPH, reference)
