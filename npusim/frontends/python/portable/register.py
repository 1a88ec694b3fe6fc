"""The registers of `core.vector_function`, whose operators note the steps of an expression."""

from collections.abc import Callable, Sequence
from typing import Any

from npusim.dtypes import DType, dtype_name, parse_dtype
from npusim.errors import KernelError
from npusim.frontends.python.recording.value import Value, constant
from npusim.program.operations.elementwise import Step
from npusim.program.operations.rounding import Conversion
from npusim.program.operations.table import (
    Opcode,
)


def cast_op(dtype: DType) -> Opcode:
    """Rounds to nearest even, and an integer result saturates."""
    return Conversion(dtype_name(dtype), "rn") if dtype.kind in "iu" else "copy"


class Trace:
    """The steps so far, each with its cost class. `held` keeps loaded operands in their slots."""

    def __init__(self, sources: int) -> None:
        self.sources = sources
        self.steps: list[tuple[Step, str]] = []
        self.held: list[object] = []


def _operator(op: str, swap: bool = False) -> Callable[["Register", Any], "Register"]:
    def apply(self: "Register", other: Any) -> "Register":
        if isinstance(other, Register) and other.dtype != self.dtype:
            raise KernelError(f"registers of {self.dtype} and {other.dtype} do not mix; use astype")
        return self._apply(op, (other, self) if swap else (self, other), self.dtype)

    return apply


class Register:
    """A vector register inside `core.vector_function`. Its operators are register operations."""

    def __init__(self, trace: Trace, number: int, dtype: DType) -> None:
        self.dtype = dtype
        self._trace, self._number = trace, number

    def _apply(self, op: Opcode, args: Sequence[Any], dtype: DType, cost: str = "") -> "Register":
        trace = self._trace
        operands = tuple(arg._number if isinstance(arg, Register) else constant(arg, dtype) for arg in args)
        trace.steps.append((Step(op, operands, dtype), cost))
        trace.held += [arg for arg in args if isinstance(arg, Value)]
        return Register(trace, trace.sources + len(trace.steps) - 1, dtype)

    def exp(self) -> "Register":
        return self._apply("exp", (self,), self.dtype)

    def astype(self, dtype: object) -> "Register":
        return self._apply(cast_op(parse_dtype(dtype)), (self,), parse_dtype(dtype), "cast")

    def __bool__(self) -> bool:
        raise KernelError("a vector function cannot branch on a register")

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swap=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swap=True)
