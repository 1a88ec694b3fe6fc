"""Values in scalar registers, and the operands that instructions make of them."""

import operator
from collections.abc import Callable, Hashable
from functools import lru_cache
from heapq import heappush
from typing import Any

import numpy as np

from npusim.dtypes import Array, DType, parse_dtype
from npusim.errors import InputError, KernelError, OpaqueValueError
from npusim.frontends.overflow import OVERFLOW_FIX
from npusim.frontends.python.recording.index import (
    Index,
    Residue,
    Symbolic,
    address_of,
    follows_a_loop,
    plain,
    untyped,
)
from npusim.frontends.python.recording.recorder import Recorder
from npusim.program.instructions import Arithmetic, Instruction, Line
from npusim.program.operations.scalar import compute, promoted
from npusim.program.scalars import Constant, Counted, Scalar, convert

_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_DIVISIONS = ("divide", "floor_divide", "remainder")
_EXACT: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
}
_MASKING = ("bitwise_and", "remainder")  # after which a wrap, as in a hash, is taken to be meant
_MAX_ORIGIN_PARTS = 16  # so that a running sum stops changing its origin, and its loop folds


def _derived(operation: Hashable, *operands: object) -> Hashable:
    """The origin of a result, in prefix notation, if each operand has one or is a plain number."""
    parts = [operation]
    for operand in operands:
        if isinstance(operand, Value) and (origin := operand._origin) is not None:
            parts += origin if isinstance(origin, tuple) else [origin]
        elif isinstance(operand, int | float | np.generic) and not follows_a_loop(operand):
            parts.append(operand_of(operand))
        else:
            return None
    return tuple(parts) if len(parts) <= _MAX_ORIGIN_PARTS else None


def _unary(op: str) -> Callable[["Value"], "Value"]:
    return lambda self: calculate(self._recorder, op, promoted(self.dtype), self)


def _binary(op: str, swap: bool = False) -> Callable[["Value", Any], Any]:
    def apply(self: "Value", other: Any) -> Any:
        if not isinstance(other, Value | int | float | np.generic | np.ndarray | Symbolic):
            return NotImplemented
        dtype = np.dtype(bool) if op in _COMPARISONS else promoted(self.dtype)
        return calculate(self._recorder, op, dtype, *((other, self) if swap else (self, other)))

    return apply


class Value:
    """What `get_value` loaded: one element, or one for each trip of a scalar loop.

    Each operator costs one scalar operation an element. Without data the value is opaque: it can be
    stored and computed with, but not branched on or used as an index.
    """

    __slots__ = ("_origin", "_recorder", "_slot", "_wrapped", "count", "data", "dtype")
    __array_ufunc__ = None

    def __init__(
        self, recorder: Recorder, count: int, dtype: DType, data: Array | None, origin: Hashable = None
    ) -> None:
        self.count = count
        self.dtype = dtype
        self.data = data
        self._recorder = recorder
        self._origin = origin
        self._wrapped: Line | None = None  # where the arithmetic behind it overflowed
        self._slot = recorder.take_slot() if data is None else None

    def __del__(self) -> None:
        if self._slot:
            heappush(self._recorder.free_slots, self._slot.number)

    def __copy__(self) -> "Value":
        return self

    def __deepcopy__(self, _: object) -> "Value":
        return self

    def astype(self, dtype: object) -> "Value":
        """The value converted to another type."""
        try:
            new = parse_dtype(dtype)
        except InputError as error:
            raise self._recorder.error(str(error)) from None
        return calculate(self._recorder, "astype", new, self, np.zeros(1, new)[0])

    def _loaded_by(self, instruction: Instruction) -> "Value":
        """Emit the load or atomic that fills the value's slot. On data, the result is known."""
        data = self._recorder.emit(instruction)
        return self if data is None else Value(self._recorder, self.count, self.dtype, data, self._origin)

    def _item(self) -> Any:
        if self.data is None:
            raise self._recorder.error(
                "a loaded value is unknown in a run without data, so the kernel cannot branch on it or index "
                "with it; give the input its `values` in the operator's plan",
                OpaqueValueError,
            )
        if self.count != 1:
            raise self._recorder.error(f"{self.count} loaded values are used where one number is needed")
        self._recorder.after_local_load = self._recorder.after_gm_load = False  # the next load depends on it
        return self.data.item()

    def __bool__(self) -> bool:
        return bool(self._item())

    def __index__(self) -> int:
        if self._wrapped:
            message = f"this overflows its type and wraps, and {self._recorder.line()} uses it as a number"
            self._recorder.note("warning", "integer_overflow", f"{message}; {OVERFLOW_FIX}", self._wrapped)
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __repr__(self) -> str:
        return f"<{self.count} x {self.dtype}: {'unknown' if self.data is None else self.data}>"

    __neg__, __invert__, __abs__ = _unary("negative"), _unary("invert"), _unary("absolute")
    __add__ = __radd__ = _binary("add")
    __mul__ = __rmul__ = _binary("multiply")
    __and__ = __rand__ = _binary("bitwise_and")
    __or__ = __ror__ = _binary("bitwise_or")
    __xor__ = __rxor__ = _binary("bitwise_xor")
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", swap=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", swap=True)
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _binary("floor_divide", swap=True)
    __mod__, __rmod__ = _binary("remainder"), _binary("remainder", swap=True)
    __lshift__, __rlshift__ = _binary("left_shift"), _binary("left_shift", swap=True)
    __rshift__, __rrshift__ = _binary("right_shift"), _binary("right_shift", swap=True)
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")


def calculate(recorder: Recorder, op: str, dtype: DType, *args: Any) -> Value:
    """One scalar operation for each element. `dtype` is the result's while it is opaque."""
    values = [arg for arg in args if isinstance(arg, Value)]
    count, data = max((value.count for value in values), default=1), None
    if all(value.data is not None for value in values) and values:
        data = compute(op, *map(known, args))
    result = Value(recorder, count, dtype if data is None else data.dtype, data, _derived(op, *args))
    if data is not None and count == 1 and data.dtype.kind in "iu" and op not in _MASKING:
        numbers = (np.asarray(known(arg)).item() for arg in args)
        wraps = op in _EXACT and _EXACT[op](*numbers) != data.item()
        result._wrapped = recorder.line() if wraps else next(filter(None, (v._wrapped for v in values)), None)
    operands = tuple(map(operand_of, args)) if data is None else ()
    recorder.emit(Arithmetic(recorder.line(), count, op in _DIVISIONS, op, operands, result._slot))
    return result


def read_special(recorder: Recorder, name: str, dtype: DType) -> Value:
    """A register that the vector unit has written."""
    result = Value(recorder, 1, dtype, recorder.machine.special(name) if recorder.machine else None)
    recorder.emit(Arithmetic(recorder.line(), 1, op=name, result=result._slot))
    return result


def known(operand: Any) -> Any:
    """The number or array behind a scalar operand, or None if it is opaque."""
    if isinstance(operand, Value):
        return operand.data
    return plain(operand)


def operand_of(value: Any) -> Scalar:
    """A value, a number or a loop index, as an instruction holds it. Its slot lasts as long as a Value."""
    if isinstance(value, Value) and value._slot:
        return value._slot
    if isinstance(value, Residue):
        return Counted(address_of(value.index), value.modulus)
    if type(value) is int or type(value) is Index:
        return Counted(address_of(value))
    data = np.ravel(known(value))
    return Constant(data.tobytes(), data.dtype, not isinstance(value, Value | np.generic | np.ndarray))


def constant(value: Any, dtype: DType) -> Scalar:
    """The scalar operand of a vector call, converted as C does."""
    if type(value) is int and abs(value) < 2**63:
        return Counted(value)
    if type(value) is float and value:  # the two zeros are equal as keys
        return _literal(value, dtype)
    if not (
        value.count == 1
        if isinstance(value, Value)
        else isinstance(value, int | float | np.generic | Symbolic)
    ):
        raise KernelError("a scalar operand is one number or one loaded value")
    if isinstance(value, Symbolic) or known(value) is None:
        return operand_of(untyped(value) if isinstance(value, Index) else value)
    return Constant(convert(known(value), dtype).tobytes(), dtype)


@lru_cache(maxsize=256, typed=True)
def _literal(value: float, dtype: DType) -> Constant:
    return Constant(convert(value, dtype).tobytes(), dtype)
