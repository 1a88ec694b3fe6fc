"""Work on PIPE_V. Every call takes `count` elements, or all of `dst`."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from math import prod
from typing import Any

import numpy as np

from npusim.dtypes import Array, DType, parse_dtype
from npusim.errors import KernelError
from npusim.lang.c_api.walks import Path, Walk, forbidden_overlap
from npusim.lang.calls import Calls
from npusim.lang.elementwise import (
    CAST_DTYPES,
    COMPARISONS,
    OPERATIONS,
    Comparison,
    Constant,
    Expansion,
    Expression,
    Step,
    compare_dtypes,
    cost_entry,
    dtype_name,
    selection,
)
from npusim.lang.index import Symbolic
from npusim.lang.tensor import Tensor
from npusim.lang.value import Value, convert, known
from npusim.program.instructions import Operand, Vector
from npusim.program.memory import REPEAT_BYTES

Scalar = Value | float


@lru_cache(maxsize=256, typed=True)
def _literal(value: float, dtype: DType) -> Constant:
    return Constant(convert(value, dtype).tobytes())


def constant(value: Any, dtype: DType) -> Constant:
    """A scalar operand, converted as C does."""
    if type(value) in (int, float) and value:  # the two zeros are equal as keys
        return _literal(value, dtype)
    if not (
        value.count == 1
        if isinstance(value, Value)
        else isinstance(value, int | float | np.generic | Symbolic)
    ):
        raise KernelError("a scalar operand is one number or one loaded value")
    data = known(value)
    return Constant(None if data is None else convert(data, dtype).tobytes())


def _operator(op: str, swap: bool = False) -> Callable[["Register", Any], "Register"]:
    def apply(self: "Register", other: Any) -> "Register":
        if isinstance(other, Register) and other.dtype != self.dtype:
            raise KernelError(f"registers of {self.dtype} and {other.dtype} do not mix; use astype")
        return self._apply(op, (other, self) if swap else (self, other), self.dtype)

    return apply


class Register:
    """A vector register inside `core.vector_function`. Its operators are register operations."""

    def __init__(self, steps: list[Step], inputs: int, number: int, dtype: DType) -> None:
        self.dtype = dtype
        self._steps, self._inputs, self._number = steps, inputs, number

    def _apply(self, op: str, args: Sequence[Any], dtype: DType) -> "Register":
        operands = tuple(arg._number if isinstance(arg, Register) else constant(arg, dtype) for arg in args)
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
        self._single("adds", "add", dst, (src, self._scalar(value, dst)), count)

    def muls(self, dst: Tensor, src: Tensor, value: Scalar, count: int | None = None) -> None:
        """dst = src * value."""
        self._single("muls", "mul", dst, (src, self._scalar(value, dst)), count)

    def axpy(self, dst: Tensor, src: Tensor, value: Scalar, count: int | None = None) -> None:
        """dst += src * value. A float16 `src` may go into a float32 `dst`."""
        self._require_tensors("axpy", dst, src)
        if src.dtype != np.float16:
            self._require_one_dtype("axpy", dst, src)
        self._single("axpy", "axpy", dst, (src, self._scalar(value, dst), dst), count)

    def exp(self, dst: Tensor, src: Tensor, count: int | None = None) -> None:
        """dst = e ** src."""
        self._single("exp", "exp", dst, (src,), count)

    def cast(self, dst: Tensor, src: Tensor, count: int | None = None) -> None:
        """Convert to the type of `dst`, rounding to nearest even. An integer result saturates."""
        self._require_tensors("cast", dst, src)
        for tensor in (dst, src):
            self._require_dtype("cast", tensor.dtype, CAST_DTYPES)
        self._single("cast", "cast", dst, (src,), count)

    def duplicate(self, dst: Tensor, value: Scalar, count: int | None = None) -> None:
        """Fill `dst` with one value."""
        self._single("duplicate", "duplicate", dst, (self._scalar(value, dst),), count)

    def compare(self, dst: Tensor, src0: Tensor, src1: Tensor, mode: str, count: int | None = None) -> None:
        """One bit of `dst` for each element, lowest first. `mode` is lt, le, gt, ge, eq or ne."""
        self._require_tensors("compare", dst, src0, src1)
        if mode not in COMPARISONS:
            raise self._recorder.error(f"unknown comparison {mode!r}; choose from {', '.join(COMPARISONS)}")
        self._require_one_dtype("compare", src0, src1)
        registers = self._recorder.hardware.features.vector_registers
        self._require_dtype("compare", src0.dtype, compare_dtypes(mode, registers))
        elements = self._count("compare", src0, count)
        sources = tuple(self._operand("compare", source, elements) for source in (src0, src1))
        self._move("compare", self._bits("compare", dst, elements), sources, Comparison(mode))

    def select(self, dst: Tensor, bits: Tensor, src0: Tensor, src1: Tensor, count: int | None = None) -> None:
        """`src0` where the element's bit, as `compare` writes it, is set, else `src1`."""
        self._require_tensors("select", dst, bits, src0, src1)
        self._require_one_dtype("select", dst, src0, src1)
        elements = self._count("select", dst, count)
        result, *sources = (self._operand("select", tensor, elements) for tensor in (dst, src0, src1))
        self._check_overlap("select", dst, (src0, src1), elements)
        self._move("select", result, (self._bits("select", bits, elements), *sources), selection)

    def broadcast(self, dst: Tensor, src: Tensor, shape: Sequence[int], src_shape: Sequence[int]) -> None:
        """Expand the axes on which `src_shape` is 1. Both operands are dense. The cost is an analogy."""
        self._require_tensors("broadcast", dst, src)
        self._require_one_dtype("broadcast", dst, src)
        full, given = tuple(map(int, shape)), tuple(map(int, src_shape))
        if len(full) != len(given) or any(n < 0 or m not in (1, n) for n, m in zip(full, given, strict=True)):
            raise self._recorder.error(f"broadcast cannot expand the shape {given} to {full}")
        result, source = (
            self._operand("broadcast", dst, prod(full)),
            self._operand("broadcast", src, prod(given)),
        )
        # A run of the result that is one stretch of the source, or one element of it, is moved register by
        # register. Runs that are shorter than a register are gathered.
        axes = [(n, m == n) for n, m in zip(full, given, strict=True) if n != 1][::-1]
        run = prod(n for n, _ in takewhile(lambda axis: axis[1] == axes[0][1], axes))
        runs, run_bytes = prod(full) // max(run, 1), run * dst.dtype.itemsize
        work, repeats = "simple", runs * -(-run_bytes // REPEAT_BYTES)
        if runs > 1 and run_bytes < REPEAT_BYTES:
            work, repeats = "gather", -(-runs * run_bytes // REPEAT_BYTES)
        line, compute = self._recorder.line(), Expansion(full, given)
        self._issue(Vector(line, "broadcast", (work,), repeats, (result,), (source,), compute, True))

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
        if op not in ("cast", "axpy"):
            self._require_one_dtype(call, dst, *sources)
        numbers = iter(range(len(sources)))
        operands = tuple(arg if isinstance(arg, Constant) else next(numbers) for arg in args)
        self._elementwise(call, (Step(op, operands, dst.dtype),), dst, sources, count)

    def _elementwise(
        self, call: str, steps: tuple[Step, ...], dst: Tensor, src: Sequence[Tensor], count: int | None
    ) -> None:
        registers = self._recorder.hardware.features.vector_registers
        for step in steps:
            dtypes = OPERATIONS[step.op].register_dtypes if registers else OPERATIONS[step.op].dtypes
            self._require_dtype(call, step.dtype, dtypes)
        elements = self._count(call, dst, count)
        operands = [self._operand(call, tensor, elements) for tensor in (dst, *src)]
        self._check_overlap(call, dst, src, elements)
        widest = max([o.dtype.itemsize for o in operands] + [step.dtype.itemsize for step in steps])
        work = tuple(cost_entry(OPERATIONS[step.op].cost, step.dtype) for step in steps)
        repeats = -(-elements * widest // REPEAT_BYTES)
        line = self._recorder.line()
        self._issue(
            Vector(
                line, call, work, repeats, (operands[0],), tuple(operands[1:]), Expression(steps, elements)
            )
        )

    def _count(self, call: str, tensor: Tensor, count: int | None) -> int:
        if count is None:
            return max(int(tensor.size), 0)
        if (elements := int(count)) < 0:
            raise self._recorder.error(f"{call} has a negative count, {elements}")
        return elements

    def _check_overlap(self, call: str, dst: Tensor, sources: Sequence[Tensor], elements: int) -> None:
        """The rules of the C API. An operand that is longer than UB is out of bounds instead."""
        for number, src in enumerate(sources):
            shift, sizes = dst._start - src._start, (dst.dtype.itemsize, src.dtype.itemsize)
            if not -elements * sizes[0] < shift < elements * sizes[1] or (sizes[0] == sizes[1] and not shift):
                continue
            if elements * max(sizes) > self._recorder.hardware.ub.physical_bytes:
                return
            written, read = (Path(elements * size, chunk=REPEAT_BYTES // max(sizes) * size) for size in sizes)
            name = f"src{number}" if len(sources) > 1 else "src"
            if message := forbidden_overlap(Walk(dst, written), Walk(src, read), name):
                self._recorder.fault("operand_overlap", f"{call}: {message}")

    def _require_dtype(self, call: str, dtype: DType, dtypes: Sequence[str] | None) -> None:
        if dtypes and dtype_name(dtype) not in dtypes:
            raise self._recorder.error(f"{call} takes {', '.join(dtypes)} on this chip, not {dtype}")

    def _scalar(self, value: Scalar, dst: Tensor) -> Constant:
        self._require_tensors("a vector call", dst)
        return constant(value, dst.dtype)

    def _require_one_dtype(self, call: str, first: Tensor, *others: Tensor) -> None:
        if any(other.dtype != first.dtype for other in others):
            raise self._recorder.error(f"the operands of {call} must have one dtype; cast them first")

    def _operand(self, call: str, tensor: Tensor, elements: int) -> Operand:
        if tensor._buffer.space != "UB" or tensor._dims or tensor._phase is not None:
            raise self._recorder.error(f"{call} takes contiguous views of UB, and {tensor._buffer} is not")
        self._check_aligned(call, tensor)
        return Operand(tensor._region(elements * tensor.dtype.itemsize), tensor.dtype)

    def _bits(self, call: str, tensor: Tensor, elements: int) -> Operand:
        if tensor.dtype != np.uint8:
            raise self._recorder.error(f"{call} keeps its bits in a tensor of uint8, not of {tensor.dtype}")
        return Operand(self._operand(call, tensor, -(-elements // 8)).region, tensor.dtype, 0, 0)

    def _move(
        self, call: str, dst: Operand, src: tuple[Operand, ...], compute: Callable[..., Sequence[Array]]
    ) -> None:
        """An instruction at the simple rate, over the length of its last source."""
        repeats = -(-src[-1].region.length // REPEAT_BYTES)
        self._issue(Vector(self._recorder.line(), call, ("simple",), repeats, (dst,), src, compute))

    def _issue(self, vector: Vector) -> None:
        self._recorder.touch_all(vector)
        self._recorder.emit(vector)
