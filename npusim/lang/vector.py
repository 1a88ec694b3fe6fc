"""Work on PIPE_V. Every call takes `count` elements, or all of `dst`."""

from collections.abc import Callable, Sequence
from typing import Any

from npusim.dtypes import DType, parse_dtype
from npusim.errors import KernelError
from npusim.lang.calls import Calls
from npusim.lang.elementwise import OPERATIONS, Constant, Expression, Step
from npusim.lang.tensor import Tensor
from npusim.lang.value import Value, convert, known
from npusim.program.instructions import Operand, Vector
from npusim.program.memory import REPEAT_BYTES

Scalar = Value | float


def _constant(value: Any, dtype: DType) -> Constant:
    if isinstance(value, Tensor) or (isinstance(value, Value) and value.count != 1):
        raise KernelError("a scalar operand is one number or one loaded value")
    data = known(value)
    return Constant(None if data is None else convert(data, dtype).tobytes())


def _operator(op: str, swap: bool = False) -> Callable[["Register", Any], "Register"]:
    def apply(self: "Register", other: Any) -> "Register":
        return self._apply(op, (other, self) if swap else (self, other), self.dtype)

    return apply


class Register:
    """A vector register inside `core.vector_function`. Its operators are register operations."""

    def __init__(self, steps: list[Step], inputs: int, number: int, dtype: DType) -> None:
        self.dtype = dtype
        self._steps, self._inputs, self._number = steps, inputs, number

    def _apply(self, op: str, args: Sequence[Any], dtype: DType) -> "Register":
        operands = tuple(arg._number if isinstance(arg, Register) else _constant(arg, dtype) for arg in args)
        self._steps.append(Step(op, operands, dtype))
        return Register(self._steps, self._inputs, self._inputs + len(self._steps) - 1, dtype)

    def exp(self) -> "Register":
        return self._apply("exp", (self,), self.dtype)

    def astype(self, dtype: object) -> "Register":
        return self._apply("cast", (self,), parse_dtype(dtype))

    def __bool__(self) -> bool:
        raise KernelError("a vector function cannot branch on a register")

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swap=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swap=True)


class VectorCalls(Calls):
    def add(self, dst: Tensor, src0: Tensor, src1: Tensor, count: int | None = None) -> None:
        """dst = src0 + src1."""
        self._single("add", "add", dst, (src0, src1), count)

    def sub(self, dst: Tensor, src0: Tensor, src1: Tensor, count: int | None = None) -> None:
        """dst = src0 - src1."""
        self._single("sub", "sub", dst, (src0, src1), count)

    def mul(self, dst: Tensor, src0: Tensor, src1: Tensor, count: int | None = None) -> None:
        """dst = src0 * src1."""
        self._single("mul", "mul", dst, (src0, src1), count)

    def div(self, dst: Tensor, src0: Tensor, src1: Tensor, count: int | None = None) -> None:
        """dst = src0 / src1."""
        self._single("div", "div", dst, (src0, src1), count)

    def adds(self, dst: Tensor, src: Tensor, value: Scalar, count: int | None = None) -> None:
        """dst = src + value."""
        self._single("adds", "add", dst, (src, _constant(value, dst.dtype)), count)

    def muls(self, dst: Tensor, src: Tensor, value: Scalar, count: int | None = None) -> None:
        """dst = src * value."""
        self._single("muls", "mul", dst, (src, _constant(value, dst.dtype)), count)

    def axpy(self, dst: Tensor, src: Tensor, value: Scalar, count: int | None = None) -> None:
        """dst += src * value. A float16 `src` may go into a float32 `dst`."""
        self._single("axpy", "axpy", dst, (src, _constant(value, dst.dtype), dst), count)

    def exp(self, dst: Tensor, src: Tensor, count: int | None = None) -> None:
        """dst = e ** src."""
        self._single("exp", "exp", dst, (src,), count)

    def cast(self, dst: Tensor, src: Tensor, count: int | None = None) -> None:
        """Convert to the type of `dst`, rounding to nearest even."""
        self._single("cast", "cast", dst, (src,), count)

    def duplicate(self, dst: Tensor, value: Scalar, count: int | None = None) -> None:
        """Fill `dst` with one value."""
        self._single("duplicate", "duplicate", dst, (_constant(value, dst.dtype),), count)

    def vector_function(
        self, function: Callable[..., Register], dst: Tensor, *src: Tensor, count: int | None = None
    ) -> None:
        """Load a register from each source, apply `function` and store its result, for each 256 B."""
        if not self._recorder.hardware.features.vector_registers:
            raise self._recorder.error("this chip has no vector functions; use the calls on UB, such as add")
        self._require_tensors("vector_function", dst, *src)
        steps: list[Step] = []
        result = function(*(Register(steps, len(src), number, x.dtype) for number, x in enumerate(src)))
        if not isinstance(result, Register) or result.dtype != dst.dtype:
            raise self._recorder.error(f"the vector function must return a register of {dst.dtype}")
        if not steps or result._number != len(src) + len(steps) - 1:
            result._apply("duplicate", (result,), result.dtype)
        self._elementwise("vector_function", tuple(steps), dst, src, count)

    def _single(
        self, call: str, op: str, dst: Tensor, args: Sequence[Tensor | Constant], count: int | None
    ) -> None:
        sources = [arg for arg in args if not isinstance(arg, Constant)]
        self._require_tensors(call, dst, *sources)
        if op not in ("cast", "axpy") and any(source.dtype != dst.dtype for source in sources):
            raise self._recorder.error(f"the operands of {call} must have one dtype; cast them first")
        numbers = iter(range(len(sources)))
        operands = tuple(arg if isinstance(arg, Constant) else next(numbers) for arg in args)
        self._elementwise(call, (Step(op, operands, dst.dtype),), dst, sources, count)

    def _elementwise(
        self, call: str, steps: tuple[Step, ...], dst: Tensor, src: Sequence[Tensor], count: int | None
    ) -> None:
        registers = self._recorder.hardware.features.vector_registers
        for step in steps:
            dtypes = OPERATIONS[step.op].register_dtypes if registers else OPERATIONS[step.op].dtypes
            if dtypes and step.dtype.name not in dtypes:
                raise self._recorder.error(f"{call} takes {', '.join(dtypes)} on this chip, not {step.dtype}")
        elements = max(int(dst.size if count is None else count), 0)
        operands = []
        for tensor in (dst, *src):
            if tensor._buffer.space != "UB" or tensor._dims or tensor._phase is not None:
                raise self._recorder.error(
                    f"{call} takes contiguous views of UB, and {tensor._buffer} is not"
                )
            self._check_aligned(call, tensor)
            operands.append(Operand(tensor._region(elements * tensor.dtype.itemsize), tensor.dtype))
        widest = max([o.dtype.itemsize for o in operands] + [step.dtype.itemsize for step in steps])
        work = tuple(OPERATIONS[step.op].work(step.dtype) for step in steps)
        repeats = -(-elements * widest // REPEAT_BYTES)
        line = self._recorder.line()
        self._issue(
            Vector(
                line, call, work, repeats, (operands[0],), tuple(operands[1:]), Expression(steps, elements)
            )
        )

    def _issue(self, vector: Vector) -> None:
        self._recorder.touch_all(vector)
        self._recorder.emit(vector)
