"""What the scalar unit computes, with the conversions of C."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npusim.dtypes import Array, DType
from npusim.program.instructions import Arithmetic
from npusim.program.scalars import Registers, convert

_INT = np.dtype(np.int32)
_ONE = np.uint64(1)

ATOMICS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "max": np.maximum,
    "min": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "exch": lambda old, value: value,
    "inc": lambda old, value: np.where(old >= value, 0, old + 1),
    "dec": lambda old, value: np.where((old == 0) | (old > value), value, old - 1),
    "cas": lambda old, pair: np.where(old == pair[0], pair[1], old),
}


_OWN: dict[str, Callable[..., Array]] = {
    "astype": lambda value, like: convert(value, like.dtype),
    "set_bit": lambda bits, index: convert(bits, _ONE.dtype) | _ONE << convert(index, _ONE.dtype),
    "clear_bit": lambda bits, index: convert(bits, _ONE.dtype) & ~(_ONE << convert(index, _ONE.dtype)),
    "move": np.asarray,
}


def promoted(dtype: DType) -> DType:
    """C computes in int where a type is narrower."""
    return _INT if dtype.kind in "biu" and dtype.itemsize < _INT.itemsize else dtype


def _in_common(data: Array, other: Any) -> tuple[Array, Any]:
    """Two operands after C's conversions, by which `unsigned & ~15` has a meaning."""
    data = data.astype(promoted(data.dtype), copy=False)
    if isinstance(other, np.ndarray):
        return data, other.astype(promoted(other.dtype), copy=False)
    if type(other) is not int or data.dtype.kind not in "iu":
        return data, other
    if data.itemsize < 8 and not -(2**31) <= other < 2**32:
        data = data.astype(np.int64)
    elif data.dtype == _INT and other >= 2**31:
        data = data.astype(np.uint32)
    return data, np.array(other % 2**64, np.uint64).astype(data.dtype)


def compute(op: str, *args: Any) -> Array:
    """`op` names a NumPy function or one of ours. At least one operand is an array."""
    with np.errstate(all="ignore"):
        if op in _OWN:
            return _OWN[op](*args)
        if len(args) == 1:
            operands: Sequence[Any] = [args[0].astype(promoted(args[0].dtype))]
        else:
            operands = _in_common(*args) if isinstance(args[0], np.ndarray) else _in_common(*args[::-1])[::-1]
        return np.asarray(getattr(np, op)(*operands))


def run_arithmetic(node: Arithmetic, registers: Registers) -> None:
    """An op with no operands reads the special register of its name."""
    if node.result:
        args = [registers.number(arg) for arg in node.args]
        registers.slots[node.result.number] = compute(node.op, *args) if args else registers.special[node.op]
