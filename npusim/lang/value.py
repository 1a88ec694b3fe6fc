"""Values in scalar registers."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from npusim.dtypes import Array, DType, parse_dtype
from npusim.errors import InputError, OpaqueValueError
from npusim.lang.index import Symbolic
from npusim.lang.recorder import Recorder
from npusim.program.instructions import Arithmetic

_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
_DIVISIONS = (np.true_divide, np.floor_divide, np.remainder)
_INT = np.dtype(np.int32)
_MAX_ORIGIN_PARTS = 16  # so that a running sum stops changing its origin, and its loop folds


def _derived(operation: Hashable, *operands: object) -> Hashable:
    """The origin of a result, in prefix notation, if each operand has one or is a plain number."""
    parts = [operation]
    for operand in operands:
        if isinstance(operand, Value) and (origin := operand._origin) is not None:
            parts += origin if isinstance(origin, tuple) else [origin]
        elif isinstance(operand, int | float | np.generic):
            parts.append(repr(operand))
        else:
            return None
    return tuple(parts) if len(parts) <= _MAX_ORIGIN_PARTS else None


def _promoted(dtype: DType) -> DType:
    """C computes in int where a type is narrower."""
    return _INT if dtype.kind in "biu" and dtype.itemsize < _INT.itemsize else dtype


def _in_common(data: Array, other: Any) -> tuple[Array, Any]:
    """Two operands after C's conversions, by which `unsigned & ~15` has a meaning."""
    data = data.astype(_promoted(data.dtype), copy=False)
    if isinstance(other, np.ndarray):
        return data, other.astype(_promoted(other.dtype), copy=False)
    if type(other) is not int or data.dtype.kind not in "iu":
        return data, other
    if data.itemsize < 8 and not -(2**31) <= other < 2**32:
        data = data.astype(np.int64)
    elif data.dtype == _INT and other >= 2**31:
        data = data.astype(np.uint32)
    return data, np.array(other % 2**64, np.uint64).astype(data.dtype)


def _unary(function: np.ufunc) -> Callable[["Value"], "Value"]:
    def apply(self: "Value") -> "Value":
        self._recorder.emit(Arithmetic(self._recorder.line(), self.count))
        dtype = _promoted(self.dtype)
        data = None if self.data is None else function(self.data.astype(dtype))
        return Value(self._recorder, self.count, dtype, data, _derived(function.__name__, self))

    return apply


def _binary(function: np.ufunc, swap: bool = False) -> Callable[["Value", Any], Any]:
    def apply(self: "Value", other: Any) -> Any:
        if not isinstance(other, Value | int | float | np.generic | np.ndarray | Symbolic):
            return NotImplemented
        count = max(self.count, other.count) if isinstance(other, Value) else self.count
        self._recorder.emit(Arithmetic(self._recorder.line(), count, function in _DIVISIONS))
        dtype = np.dtype(bool) if function in _COMPARISONS else _promoted(self.dtype)
        origin = _derived((function.__name__, swap), self, other)
        if self.data is None or (operand := known(other)) is None:
            return Value(self._recorder, count, dtype, None, origin)
        own, operand = _in_common(self.data, operand)
        with np.errstate(all="ignore"):
            data = function(operand, own) if swap else function(own, operand)
        return Value(self._recorder, count, data.dtype, data, origin)

    return apply


class Value:
    """What `get_value` loaded: one element, or one for each trip of a scalar loop.

    Each operator costs one scalar operation an element. Without data the value is opaque: it can be
    stored and computed with, but not branched on or used as an index.
    """

    __slots__ = ("_origin", "_recorder", "count", "data", "dtype")
    __array_ufunc__ = None

    def __init__(
        self, recorder: Recorder, count: int, dtype: DType, data: Array | None, origin: Hashable = None
    ) -> None:
        self.count = count
        self.dtype = dtype
        self.data = data
        self._recorder = recorder
        self._origin = origin

    def astype(self, dtype: object) -> "Value":
        """The value converted to another type."""
        try:
            new = parse_dtype(dtype)
        except InputError as error:
            raise self._recorder.error(str(error)) from None
        self._recorder.emit(Arithmetic(self._recorder.line(), self.count))
        data = None if self.data is None else convert(self.data, new)
        return Value(self._recorder, self.count, new, data, _derived(new, self))

    def _item(self) -> Any:
        if self.data is None:
            raise self._recorder.error(
                "a loaded value is unknown in a run without data, so the kernel cannot branch on it or index "
                "with it; give the input its `values` in the operator's plan",
                OpaqueValueError,
            )
        if self.count != 1:
            raise self._recorder.error(f"{self.count} loaded values are used where one number is needed")
        return self.data.item()

    def __bool__(self) -> bool:
        return bool(self._item())

    def __index__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __repr__(self) -> str:
        return f"<{self.count} x {self.dtype}: {'unknown' if self.data is None else self.data}>"

    __neg__, __invert__, __abs__ = _unary(np.negative), _unary(np.invert), _unary(np.absolute)
    __add__ = __radd__ = _binary(np.add)
    __mul__ = __rmul__ = _binary(np.multiply)
    __and__ = __rand__ = _binary(np.bitwise_and)
    __or__ = __ror__ = _binary(np.bitwise_or)
    __xor__ = __rxor__ = _binary(np.bitwise_xor)
    __sub__, __rsub__ = _binary(np.subtract), _binary(np.subtract, swap=True)
    __truediv__, __rtruediv__ = _binary(np.true_divide), _binary(np.true_divide, swap=True)
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide), _binary(np.floor_divide, swap=True)
    __mod__, __rmod__ = _binary(np.remainder), _binary(np.remainder, swap=True)
    __lshift__, __rlshift__ = _binary(np.left_shift), _binary(np.left_shift, swap=True)
    __rshift__, __rrshift__ = _binary(np.right_shift), _binary(np.right_shift, swap=True)
    __eq__, __ne__ = _binary(np.equal), _binary(np.not_equal)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)


def known(operand: Any) -> Any:
    """The number or array behind a scalar operand, or None if it is opaque."""
    if isinstance(operand, Value):
        return operand.data
    return int(operand) if isinstance(operand, Symbolic) else operand


def convert(data: Any, dtype: DType) -> Array:
    """Numbers as a flat array of `dtype`, converted as C does."""
    with np.errstate(all="ignore"):
        return np.ravel(data).astype(dtype)
