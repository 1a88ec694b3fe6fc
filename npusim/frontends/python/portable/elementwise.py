"""The element-wise calls. Most are spelt from the table of operations."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npusim.dtypes import dtype_name
from npusim.frontends.python.portable.register import Register, Trace, cast_op
from npusim.frontends.python.portable.vector import Number, VectorCalls, repeats_of
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import constant
from npusim.program.instructions import Operand, Pass, Vector
from npusim.program.memory import REPEAT_BYTES
from npusim.program.operations.elementwise import Compare, Expression, Select, Step
from npusim.program.operations.rounding import Conversion
from npusim.program.operations.table import (
    BINARY,
    COMPARISONS,
    OPERATIONS,
    SCALAR,
    UNARY,
    UP_TO_32_BITS,
    compare_dtypes,
    cost_entry,
)
from npusim.program.scalars import Formula

_CAST_DTYPES = (*UP_TO_32_BITS, "int64")
_ROUNDING = {"rint": "rn", "round": "rna", "floor": "rd", "ceil": "ru", "trunc": "rz", "odd": "ro"}


def _spelt(portable: str) -> Callable[..., None]:
    """The method for a row of the table."""
    op, row = next(item for item in OPERATIONS.items() if item[1].portable == portable)

    def unary(self: "ElementwiseCalls", dst: Tensor, src: Tensor, count: int | None = None) -> None:
        self._operate(op, dst, [src], None, count)

    def scalar(
        self: "ElementwiseCalls", dst: Tensor, src: Tensor, value: Number, count: int | None = None
    ) -> None:
        self._operate(op, dst, [src], value, count)

    def binary(
        self: "ElementwiseCalls", dst: Tensor, src0: Tensor, src1: Tensor, count: int | None = None
    ) -> None:
        self._operate(op, dst, [src0, src1], None, count)

    methods: dict[str, Callable[..., None]] = {UNARY: unary, SCALAR: scalar, BINARY: binary}
    method = methods[row.operands]
    method.__name__ = method.__qualname__ = portable
    method.__doc__ = (
        f"dst = {row.meaning}, for `count` elements or all of `dst`: core.{portable}(dst, {row.operands})."
    )
    return method


class ElementwiseCalls(VectorCalls):
    add, sub, mul, div, max, min = map(_spelt, ("add", "sub", "mul", "div", "max", "min"))
    adds, subs, muls, maxs, mins = map(_spelt, ("adds", "subs", "muls", "maxs", "mins"))
    axpy, mul_add_dst, fused_mul_add = map(_spelt, ("axpy", "mul_add_dst", "fused_mul_add"))
    abs, relu, leaky_relu, exp, ln = map(_spelt, ("abs", "relu", "leaky_relu", "exp", "ln"))
    sqrt, rsqrt, reciprocal = map(_spelt, ("sqrt", "rsqrt", "reciprocal"))
    bitwise_and, bitwise_or, bitwise_not = map(_spelt, ("bitwise_and", "bitwise_or", "bitwise_not"))
    shift_left, shift_right = map(_spelt, ("shift_left", "shift_right"))

    def cast(self, dst: Tensor, src: Tensor, count: int | None = None, *, mode: str = "none") -> None:
        """Convert to the type of `dst`. An integer result saturates.

        `mode` is rint (nearest even), round (nearest, ties away), floor, ceil, trunc or odd; from a float
        type to itself, these give whole numbers. `none` is rint where precision is lost.
        """
        self._require_tensors("cast", dst, src)
        for tensor in (dst, src):
            self._require_dtype("cast", tensor.dtype, _CAST_DTYPES)
        name = str(mode).lower().removeprefix("cast_")
        if name != "none" and name not in _ROUNDING:
            raise self._recorder.error(
                f"unknown rounding mode {mode!r}; choose from none, {', '.join(_ROUNDING)}"
            )
        op = cast_op(dst.dtype) if name == "none" else Conversion(dtype_name(dst.dtype), _ROUNDING[name])
        self._expression("cast", [(Step(op, (0,), dst.dtype), "cast")], dst, [src], count)

    def duplicate(self, dst: Tensor, value: Number, count: int | None = None) -> None:
        """Fill `dst` with one value."""
        self._require_tensors("duplicate", dst)
        step = Step("copy", (constant(value, dst.dtype),), dst.dtype)
        self._expression("duplicate", [(step, "simple")], dst, [], count)

    def compare(
        self, dst: Tensor, src0: Tensor, src1: Tensor | Number, mode: str, count: int | None = None
    ) -> None:
        """One bit of `dst` for each element, lowest first. `mode` is lt, le, gt, ge, eq or ne.

        `src1` may be a number.
        """
        if mode not in COMPARISONS:
            raise self._recorder.error(f"unknown comparison {mode!r}; choose from {', '.join(COMPARISONS)}")
        tensors = [src0, src1] if isinstance(src1, Tensor) else [src0]
        self._require_tensors("compare", dst, *tensors)
        self._require_one_dtype("compare", *tensors)
        self._require_dtype("compare", src0.dtype, compare_dtypes(mode, self._has_registers))
        elements = self._count("compare", src0, count)
        sources = [self._operand("compare", source, elements) for source in tensors]
        formula = Compare(mode, None if isinstance(src1, Tensor) else constant(src1, src0.dtype))
        self._vector(
            "compare",
            "simple",
            repeats_of(sources[0]),
            [self._bits("compare", dst, elements)],
            sources,
            formula,
        )

    def select(
        self, dst: Tensor, bits: Tensor, src0: Tensor, src1: Tensor | Number, count: int | None = None
    ) -> None:
        """`src0` where the element's bit from `compare` is set, else `src1`, which may be a number."""
        tensors = [src0, src1] if isinstance(src1, Tensor) else [src0]
        self._require_tensors("select", dst, bits, *tensors)
        self._require_one_dtype("select", dst, *tensors)
        elements = self._count("select", dst, count)
        result, *sources = (self._operand("select", tensor, elements) for tensor in (dst, *tensors))
        self._check_overlap("select", dst, tensors, elements)
        formula = Select(None if isinstance(src1, Tensor) else constant(src1, dst.dtype))
        self._prepare_select(formula)
        self._vector(
            "select",
            "simple",
            repeats_of(result),
            [result],
            [self._bits("select", bits, elements), *sources],
            formula,
        )

    def _prepare_select(self, formula: Select) -> None:
        """The library puts a number in its scratch area, and from there in a register."""
        for _ in range(2 if formula.value and not self._has_registers else 0):
            self._vector("select", "simple", 1, [], [], Formula())

    def vector_function(
        self, function: Callable[..., Register], dst: Tensor, *src: Tensor, count: int | None = None
    ) -> None:
        """Load a register from each source, apply `function` and store its result, for each 256 B."""
        if not self._has_registers:
            raise self._recorder.error("this chip has no vector functions; use the calls on UB, such as add")
        self._require_tensors("vector_function", dst, *src)
        trace = Trace(len(src))
        result = function(*(Register(trace, number, x.dtype) for number, x in enumerate(src)))
        if not isinstance(result, Register) or result.dtype != dst.dtype:
            raise self._recorder.error(f"the vector function must return a register of {dst.dtype}")
        if not trace.steps or result._number != len(src) + len(trace.steps) - 1:
            result._apply("copy", (result,), result.dtype, "simple")
        self._expression("vector_function", trace.steps, dst, src, count)

    def _operate(self, op: str, dst: Tensor, src: list[Tensor], value: Any, count: int | None) -> None:
        row = OPERATIONS[op]
        self._require_tensors(row.portable, dst, *src)
        if not (op == "axpy" and src[0].dtype == np.float16):  # which may go into float32
            self._require_one_dtype(row.portable, dst, *src)
        src += [dst] * row.accumulates
        args: list[Any] = list(range(len(src)))
        if row.operands == SCALAR:
            args.insert(1, constant(value, dst.dtype))
        self._expression(row.portable, [(Step(op, tuple(args), dst.dtype), "")], dst, src, count)

    def _expression(
        self,
        call: str,
        steps: Sequence[tuple[Step, str]],
        dst: Tensor,
        src: Sequence[Tensor],
        count: int | None,
    ) -> None:
        """A step with no cost class of its own has its row's, and its row's types."""
        work, assumed, registers = [], False, self._has_registers
        for step, cost in steps:
            if not cost:
                row = OPERATIONS[str(step.op)]
                self._require_dtype(call, step.dtype, row.dtypes_on(registers))
                cost, assumed = row.cost, assumed or row.is_assumed_on(registers)
            work.append(cost_entry(cost, step.dtype))
        elements = self._count(call, dst, count)
        result, *sources = (self._operand(call, tensor, elements) for tensor in (dst, *src))
        self._check_overlap(call, dst, src, elements)
        widest = max([x.dtype.itemsize for x in (dst, *src)] + [step.dtype.itemsize for step, _ in steps])
        repeats, formula = (
            -(-elements * widest // REPEAT_BYTES),
            Expression(tuple(step for step, _ in steps), elements),
        )
        line, passes = self._recorder.line(), []
        if call == "vector_function":
            depths = [0] * len(src)
            for step, _ in steps:
                depths.append(1 + max((depths[arg] for arg in step.args if isinstance(arg, int)), default=0))
            passes.append(Pass(repeats, (*work,), 1 + len(src), max(depths)))
        self._issue(
            Vector(line, call, (*work,), repeats, (result,), (*sources,), formula, assumed, passes=(*passes,))
        )

    def _bits(self, call: str, tensor: Tensor, elements: int) -> Operand:
        if tensor.dtype != np.uint8:
            raise self._recorder.error(f"{call} keeps its bits in a tensor of uint8, not of {tensor.dtype}")
        return Operand(self._operand(call, tensor, -(-elements // 8)).region, tensor.dtype, 0, 0)
