"""Element-wise vector operations: what each computes, which types it takes, and what it costs."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType
from npusim.lang.c_api.rounding import Conversion

_FLOATS = ("float16", "float32")
_NUMBERS = (*_FLOATS, "int16", "int32")
_REGISTER_NUMBERS = (*_NUMBERS, "bfloat16", "int8", "uint8", "uint16", "uint32")
CAST_DTYPES = (*_REGISTER_NUMBERS, "int64")


class Operation(NamedTuple):
    """`cost` is a class of `cost_entry`."""

    function: Callable[..., Array]
    cost: str
    dtypes: tuple[str, ...] | None  # None takes any
    register_dtypes: tuple[str, ...] | None


def cost_entry(cost: str, dtype: DType) -> str:
    """The entry of `vector.repeat_cycles` for a cost class. Three classes depend on the type."""
    if cost == "arithmetic":
        return "integer" if dtype.kind in "iu" else "simple"
    if cost == "slow":
        return "slow16" if dtype.itemsize <= 2 else "slow32"
    if cost == "block_reduce":
        return "reduce" if dtype.itemsize <= 2 else "simple"
    return cost


@cache
def dtype_name(dtype: DType) -> str:
    """`dtype.name`, which NumPy works out anew on every use."""
    return dtype.name


def _cast(x: Array) -> Array:
    return x


OPERATIONS: dict[str, Operation] = {
    "add": Operation(np.add, "arithmetic", _NUMBERS, _REGISTER_NUMBERS),
    "sub": Operation(np.subtract, "arithmetic", _NUMBERS, _REGISTER_NUMBERS),
    "mul": Operation(np.multiply, "arithmetic", _NUMBERS, _REGISTER_NUMBERS),
    "div": Operation(np.divide, "slow", _FLOATS, _FLOATS),
    "exp": Operation(np.exp, "slow", _FLOATS, _FLOATS),
    "axpy": Operation(lambda x, a, y: x.astype(y.dtype) * a + y, "simple", _FLOATS, _FLOATS),
    "cast": Operation(_cast, "cast", None, None),
    "duplicate": Operation(_cast, "simple", None, None),
}

COMPARISONS: dict[str, Callable[..., Array]] = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}


def compare_dtypes(mode: str, registers: bool) -> tuple[str, ...]:
    """Without vector registers, integers can only be tested for equality."""
    return _REGISTER_NUMBERS if registers else (*_FLOATS, "int32") if mode == "eq" else _FLOATS


class Constant(Struct, frozen=True):
    """A scalar operand, as the bytes of the step's type. Without data it is None."""

    raw: bytes | None

    def array(self, dtype: DType) -> Array:
        return np.frombuffer(self.raw or b"", dtype)


class Step(Struct, frozen=True):
    """An operation on constants and on earlier values: the inputs first, then each step's result."""

    op: str
    args: tuple[int | Constant, ...]
    dtype: DType


class Expression(Struct, frozen=True):
    """The NumPy meaning of a vector instruction with `count` elements. Each step rounds to its type."""

    steps: tuple[Step, ...]
    count: int

    def __call__(self, *inputs: Array) -> list[Array]:
        values = list(inputs)
        with np.errstate(all="ignore"):
            for step in self.steps:
                args = [values[arg] if isinstance(arg, int) else arg.array(step.dtype) for arg in step.args]
                result = OPERATIONS[step.op].function(*args)
                if step.op == "cast" and step.dtype.kind in "iu":
                    result = Conversion(step.dtype.name, "rn")(result)
                values.append(result.astype(step.dtype))
        return [np.broadcast_to(values[-1], self.count)]


class Comparison(Struct, frozen=True):
    """One bit for each element, lowest first."""

    mode: str

    def __call__(self, first: Array, second: Array) -> list[Array]:
        with np.errstate(all="ignore"):
            return [np.packbits(COMPARISONS[self.mode](first, second), bitorder="little")]


def selection(bits: Array, first: Array, second: Array) -> list[Array]:
    return [np.where(np.unpackbits(bits, bitorder="little")[: first.size], first, second)]


class Expansion(Struct, frozen=True):
    shape: tuple[int, ...]
    source_shape: tuple[int, ...]

    def __call__(self, source: Array) -> list[Array]:
        return [np.broadcast_to(source.reshape(self.source_shape), self.shape).ravel()]
