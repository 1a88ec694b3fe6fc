"""The element-wise operations that the calls on UB and on registers share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.lang.c_api.rows import FLOATS, INTEGERS_16, INTEGERS_16_32, NUMBERS


class Operation(NamedTuple):
    """`function` takes `operands` in order, after which it takes `dst` if it `accumulates`."""

    operands: str
    function: Callable[..., Array]
    meaning: str
    dtypes: tuple[str, ...]
    cost: str = "simple"
    published: bool = True
    accumulates: bool = False


def _leaky_relu(x: Array, slope: Array) -> Array:
    return np.where(x < 0, x * slope, x)


_UNARY, _SCALAR, _BINARY = "src", "src, value", "src0, src1"

OPERATIONS = {
    "add_scalar": Operation(_SCALAR, np.add, "src + value", NUMBERS, "arithmetic"),
    "sub_scalar": Operation(_SCALAR, np.subtract, "src - value", NUMBERS, "arithmetic"),
    "mul_scalar": Operation(_SCALAR, np.multiply, "src * value", NUMBERS, "arithmetic"),
    "max_scalar": Operation(_SCALAR, np.maximum, "max(src, value)", NUMBERS),
    "min_scalar": Operation(_SCALAR, np.minimum, "min(src, value)", NUMBERS),
    "leakyrelu": Operation(_SCALAR, _leaky_relu, "src * value if src < 0 else src", FLOATS, published=False),
    "axpy": Operation(_SCALAR, lambda x, a, y: x * a + y, "src * value + dst", FLOATS, accumulates=True),
    "shiftleft": Operation(_SCALAR, np.left_shift, "src << value", INTEGERS_16_32),
    "shiftright": Operation(_SCALAR, np.right_shift, "src >> value", INTEGERS_16_32),
    "abs": Operation(_UNARY, np.abs, "abs(src)", FLOATS),
    "exp": Operation(_UNARY, np.exp, "exp(src)", FLOATS, "slow"),
    "log": Operation(_UNARY, np.log, "log(src)", FLOATS, "slow"),
    "sqrt": Operation(_UNARY, np.sqrt, "sqrt(src)", FLOATS, "slow"),
    "rsqrt": Operation(_UNARY, lambda x: 1 / np.sqrt(x.astype(np.float64)), "1 / sqrt(src)", FLOATS),
    "rcp": Operation(_UNARY, np.reciprocal, "1 / src", FLOATS),
    "relu": Operation(
        _UNARY, lambda x: np.where(x <= 0, np.zeros_like(x), x), "max(src, 0)", (*FLOATS, "int32")
    ),
    "not": Operation(_UNARY, np.invert, "~src", INTEGERS_16, published=False),
    "copy": Operation(_UNARY, np.copy, "src", INTEGERS_16_32, published=False),
    "add": Operation(_BINARY, np.add, "src0 + src1", NUMBERS, "arithmetic"),
    "sub": Operation(_BINARY, np.subtract, "src0 - src1", NUMBERS, "arithmetic"),
    "mul": Operation(_BINARY, np.multiply, "src0 * src1", NUMBERS, "arithmetic"),
    "max": Operation(_BINARY, np.maximum, "max(src0, src1)", NUMBERS),
    "min": Operation(_BINARY, np.minimum, "min(src0, src1)", NUMBERS),
    "div": Operation(_BINARY, np.divide, "src0 / src1", FLOATS, "slow"),
    "and": Operation(_BINARY, np.bitwise_and, "src0 & src1", INTEGERS_16, published=False),
    "or": Operation(_BINARY, np.bitwise_or, "src0 | src1", INTEGERS_16, published=False),
    "fma": Operation(
        _BINARY, lambda a, b, c: a * b + c, "src0 * src1 + dst", FLOATS, "multiply_add", accumulates=True
    ),
    "mul_add": Operation(
        _BINARY, lambda a, b, c: a * c + b, "src0 * dst + src1", FLOATS, "multiply_add", accumulates=True
    ),
}


def tree_sum(table: Array) -> Array:
    """The sums along the last axis, of a power of two: neighbours first, each sum rounded to the type."""
    while table.shape[-1] > 1:
        table = table[..., 0::2] + table[..., 1::2]
    return table[..., 0]
