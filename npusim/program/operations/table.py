"""The element-wise operations, each described once. The portable calls and `asc_*` spell these rows."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType
from npusim.program.operations.rounding import Conversion, saturated

FLOATS = ("float16", "float32")
NUMBERS = ("int16", "float16", "int32", "float32")
INTEGERS_16 = ("int16", "uint16")
INTEGERS_16_32 = (*INTEGERS_16, "int32", "uint32")
BITS_8 = ("int8", "uint8")
BITS_16 = (*INTEGERS_16, "float16", "bfloat16")
BITS_32 = ("int32", "uint32", "float32")
BITS_64 = ("int64", "uint64")
UP_TO_32_BITS = (*BITS_8, *BITS_16, *BITS_32)


class Operation(NamedTuple):
    """`function` takes `operands` in order, after which it takes `dst` if the operation accumulates.

    `portable` is the call that every chip has, and the row's key follows `asc_` in the C API. `dtypes` hold
    on UB. `cost` is a class of `cost_entry`, and only an analogy unless it is `published`.
    """

    portable: str
    operands: str
    function: Callable[..., Array]
    meaning: str
    dtypes: tuple[str, ...]
    cost: str = "simple"
    published: bool = True

    @property
    def accumulates(self) -> bool:
        return "dst" in self.meaning

    def dtypes_on(self, registers: bool) -> tuple[str, ...]:
        """Vector registers take more integer types than UB does."""
        if registers and self.portable == "add":
            return (*UP_TO_32_BITS, "int64")  # the library adds the halves with a carry
        if registers and (self.dtypes == NUMBERS or self.function is np.copy):
            return UP_TO_32_BITS
        return (*BITS_8, *INTEGERS_16_32) if registers and "float32" not in self.dtypes else self.dtypes

    def is_assumed_on(self, registers: bool) -> bool:
        return not self.published or (registers and self.portable in ("reciprocal", "rsqrt"))


def _leaky_relu(x: Array, slope: Array) -> Array:
    return np.where(x < 0, x * slope, x)


def _relu(x: Array) -> Array:
    return np.where(x <= 0, np.zeros_like(x), x)


def _rsqrt(x: Array) -> Array:
    return np.asarray(1 / np.sqrt(x.astype(np.float64)))


def _multiply_add(a: Array, b: Array, total: Array) -> Array:
    return np.asarray(a.astype(total.dtype) * b + total)


def _divide(a: Array, b: Array) -> Array:
    """Integers round towards zero. By zero they give all ones, which is assumed."""
    if a.dtype.kind not in "iu":
        return np.asarray(a / b)
    return np.where(b == 0, -1, np.trunc(a / np.where(b == 0, 1, b))).astype(np.int64)


def _add_negated(x: Array, value: Array) -> Array:
    """How the C API subtracts a scalar: through float32, whatever the type."""
    return np.asarray(x + (np.float32(0) - value.astype(np.float32)).astype(x.dtype))


UNARY, SCALAR, BINARY = "src", "src, value", "src0, src1"

OPERATIONS = {
    "add_scalar": Operation("adds", SCALAR, np.add, "src + value", NUMBERS, "arithmetic"),
    "sub_scalar": Operation("subs", SCALAR, np.subtract, "src - value", NUMBERS, "arithmetic"),
    "mul_scalar": Operation("muls", SCALAR, np.multiply, "src * value", NUMBERS, "arithmetic"),
    "max_scalar": Operation("maxs", SCALAR, np.maximum, "max(src, value)", NUMBERS),
    "min_scalar": Operation("mins", SCALAR, np.minimum, "min(src, value)", NUMBERS),
    "leakyrelu": Operation(
        "leaky_relu", SCALAR, _leaky_relu, "src * value if src < 0 else src", FLOATS, published=False
    ),
    "axpy": Operation("axpy", SCALAR, lambda x, a, y: x.astype(y.dtype) * a + y, "src * value + dst", FLOATS),
    "shiftleft": Operation("shift_left", SCALAR, np.left_shift, "src << value", INTEGERS_16_32),
    "shiftright": Operation("shift_right", SCALAR, np.right_shift, "src >> value", INTEGERS_16_32),
    "abs": Operation("abs", UNARY, np.abs, "abs(src)", FLOATS),
    "exp": Operation("exp", UNARY, np.exp, "exp(src)", FLOATS, "slow"),
    "log": Operation("ln", UNARY, np.log, "log(src)", FLOATS, "slow"),
    "sqrt": Operation("sqrt", UNARY, np.sqrt, "sqrt(src)", FLOATS, "slow"),
    "rsqrt": Operation("rsqrt", UNARY, _rsqrt, "1 / sqrt(src)", FLOATS),
    "rcp": Operation("reciprocal", UNARY, np.reciprocal, "1 / src", FLOATS),
    "relu": Operation("relu", UNARY, _relu, "max(src, 0)", (*FLOATS, "int32")),
    "not": Operation("bitwise_not", UNARY, np.invert, "~src", INTEGERS_16, published=False),
    "copy": Operation("", UNARY, np.copy, "src", INTEGERS_16_32, published=False),
    "add": Operation("add", BINARY, np.add, "src0 + src1", NUMBERS, "arithmetic"),
    "sub": Operation("sub", BINARY, np.subtract, "src0 - src1", NUMBERS, "arithmetic"),
    "mul": Operation("mul", BINARY, np.multiply, "src0 * src1", NUMBERS, "arithmetic"),
    "max": Operation("max", BINARY, np.maximum, "max(src0, src1)", NUMBERS),
    "min": Operation("min", BINARY, np.minimum, "min(src0, src1)", NUMBERS),
    "div": Operation("div", BINARY, _divide, "src0 / src1", FLOATS, "slow"),
    "and": Operation("bitwise_and", BINARY, np.bitwise_and, "src0 & src1", INTEGERS_16, published=False),
    "or": Operation("bitwise_or", BINARY, np.bitwise_or, "src0 | src1", INTEGERS_16, published=False),
    "fma": Operation("mul_add_dst", BINARY, _multiply_add, "src0 * src1 + dst", FLOATS, "multiply_add"),
    "mul_add": Operation("fused_mul_add", BINARY, lambda a, b, c: a * c + b, "src0 * dst + src1", FLOATS),
}

COMPARISONS: dict[str, Callable[..., Array]] = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{name: operation.function for name, operation in OPERATIONS.items()},
    **COMPARISONS,
    "add_negated": _add_negated,
}
INTEGER_ARITHMETIC = ("add", "sub", "mul", "add_scalar", "sub_scalar", "mul_scalar", "abs")
FLOAT_ARITHMETIC = (
    *("add", "sub", "mul", "div", "add_scalar", "sub_scalar", "mul_scalar", "add_negated"),
    *("leakyrelu", "axpy", "fma", "mul_add", "exp", "log", "sqrt", "rsqrt", "rcp"),
)
"""The operations that the control register can make saturate."""


class Saturating(Struct, frozen=True):
    """An operation whose result stops at the ends of its type."""

    op: str

    def apply(self, *args: Array) -> Array:
        dtype = args[-1].dtype
        if dtype.kind not in "iu":
            return saturated(_FUNCTIONS[self.op](*args).astype(dtype))
        exact = _FUNCTIONS[self.op](*(arg.astype(np.float64) for arg in args))
        return np.asarray(np.clip(exact, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype))


Opcode: TypeAlias = str | Conversion | Saturating
"""A key of `OPERATIONS` or of `COMPARISONS`, a cast, or an operation that saturates."""


def function_of(op: Opcode) -> Callable[..., Array]:
    if isinstance(op, str):
        return _FUNCTIONS[op]
    return op.convert if isinstance(op, Conversion) else op.apply


def compare_dtypes(mode: str, registers: bool) -> tuple[str, ...]:
    """Without vector registers, integers can only be tested for equality."""
    return UP_TO_32_BITS if registers else (*FLOATS, "int32") if mode == "eq" else FLOATS


def cost_entry(cost: str, dtype: DType) -> str:
    """The entry of `vector.repeat_cycles` for a cost class. Three classes depend on the type."""
    if cost == "arithmetic":
        return "integer" if dtype.kind in "iu" else "simple"
    if cost == "slow":
        return "slow16" if dtype.itemsize <= 2 else "slow32"
    if cost == "block_reduce":
        return "reduce" if dtype.itemsize <= 2 else "simple"
    return cost
