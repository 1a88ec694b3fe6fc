"""What the control register does to results that overflow."""

from msgspec.structs import replace

from npusim.dtypes import DType, dtype_name
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2
from npusim.frontends.python.c_api.state import CASTS_WRAP, HALF_IS_IEEE, IGNORES_SAT, INTEGERS_SATURATE
from npusim.program.operations.rounding import Conversion
from npusim.program.operations.table import FLOAT_ARITHMETIC, INTEGER_ARITHMETIC, Opcode, Saturating


def saturates(call: Invocation, dtype: DType) -> bool:
    """Whether arithmetic in a type does."""
    ctrl, is_a2 = call.state.ctrl, call.recorder.hardware.arch in A2
    if dtype.kind in "iu":
        return not is_a2 and bool(ctrl & INTEGERS_SATURATE)
    return not ctrl & HALF_IS_IEEE and dtype_name(dtype) == "float16" and (is_a2 or bool(ctrl & IGNORES_SAT))


def governed(call: Invocation, op: str, dtype: DType) -> Opcode:
    is_arithmetic = op in (INTEGER_ARITHMETIC if dtype.kind in "iu" else FLOAT_ARITHMETIC)
    return Saturating(op) if is_arithmetic and saturates(call, dtype) else op


def governed_cast(call: Invocation, conversion: Conversion, is_named_sat: bool = False) -> Conversion:
    ctrl, is_a2 = call.state.ctrl, call.recorder.hardware.arch in A2
    if not is_a2 and not ctrl & IGNORES_SAT:
        return replace(conversion, saturates=is_named_sat)
    if conversion.dtype.kind in "iu":
        return replace(conversion, saturates=is_a2 or not ctrl & CASTS_WRAP)
    return replace(conversion, saturates=not ctrl & HALF_IS_IEEE)
