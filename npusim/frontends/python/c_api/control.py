"""What the control register does to results that overflow."""

from msgspec.structs import replace

from npusim.dtypes import DType, dtype_name
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2
from npusim.frontends.python.c_api.state import CASTS_WRAP, HALF_IS_IEEE, IGNORES_SAT, INTEGERS_SATURATE
from npusim.program.instructions import Vector
from npusim.program.operations.elementwise import Expression
from npusim.program.operations.reducing import Accumulate
from npusim.program.operations.rounding import Conversion
from npusim.program.operations.table import FLOAT_ARITHMETIC, INTEGER_ARITHMETIC, Opcode, Saturating


def saturates(call: Invocation, dtype: DType) -> bool:
    """Whether arithmetic in a type does."""
    return _saturates(call.state.ctrl, call.recorder.hardware.arch, dtype)


def governed(call: Invocation, op: str, dtype: DType) -> Opcode:
    return _arithmetic(call.state.ctrl, call.recorder.hardware.arch, op, dtype)


def governed_cast(call: Invocation, conversion: Conversion, is_named_sat: bool = False) -> Conversion:
    return _cast(call.state.ctrl, call.recorder.hardware.arch, conversion, is_named_sat)


def governed_library(ctrl: int, arch: int, vector: Vector) -> Vector:
    """The same for a portable call. Its casts to integers count as named `_sat`."""
    formula, dtypes = vector.formula, [source.dtype for source in vector.src]
    if isinstance(formula, Accumulate):
        return replace(vector, formula=replace(formula, saturates=_saturates(ctrl, arch, dtypes[0])))
    if not isinstance(formula, Expression):
        return vector
    steps = []
    for step in formula.steps:
        op, source = step.op, step.args[0]
        if op == "copy" and isinstance(source, int) and dtypes[source] != step.dtype:
            op = Conversion(dtype_name(step.dtype), "rn") if step.dtype.itemsize == 2 else op
        if isinstance(op, str):
            op = _arithmetic(ctrl, arch, op, step.dtype)
        elif isinstance(op, Conversion) and step.dtype.itemsize <= 4:
            op = _cast(ctrl, arch, op, step.dtype.kind in "iu")
        steps.append(replace(step, op=op))
        dtypes.append(step.dtype)
    return replace(vector, formula=replace(formula, steps=tuple(steps)))


def _saturates(ctrl: int, arch: int, dtype: DType) -> bool:
    if dtype.kind in "iu":
        return arch not in A2 and dtype.itemsize <= 4 and bool(ctrl & INTEGERS_SATURATE)
    is_heeded = arch in A2 or bool(ctrl & IGNORES_SAT)
    return is_heeded and not ctrl & HALF_IS_IEEE and dtype_name(dtype) == "float16"


def _arithmetic(ctrl: int, arch: int, op: str, dtype: DType) -> Opcode:
    is_arithmetic = op in (INTEGER_ARITHMETIC if dtype.kind in "iu" else FLOAT_ARITHMETIC)
    return Saturating(op) if is_arithmetic and _saturates(ctrl, arch, dtype) else op


def _cast(ctrl: int, arch: int, conversion: Conversion, is_named_sat: bool) -> Conversion:
    if arch not in A2 and not ctrl & IGNORES_SAT:
        return replace(conversion, saturates=is_named_sat)
    if conversion.dtype.kind in "iu":
        return replace(conversion, saturates=arch in A2 or not ctrl & CASTS_WRAP)
    return replace(conversion, saturates=not ctrl & HALF_IS_IEEE)
