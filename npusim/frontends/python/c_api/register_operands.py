"""The registers that a vector function holds, and what the rows of its calls have in common."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from npusim.dtypes import DType, parse_dtype
from npusim.errors import InputError, KernelError
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A950, Row
from npusim.frontends.python.c_api.state import Scope
from npusim.program.instructions import Instruction
from npusim.program.operations.register_steps import FULL, KnownMask, Mask, every


class VectorRegister(NamedTuple):
    """A 256 B register, or with dtype bool a mask register."""

    function: object
    number: int
    dtype: DType

    def view(self, dtype: object) -> "VectorRegister":
        """The same 256 B as another type, like `(vector_uint32_t&)a`."""
        try:
            new = parse_dtype(dtype)
        except InputError as error:
            raise KernelError(str(error)) from None
        if (new.kind == "b") != (self.dtype.kind == "b"):
            raise KernelError("a mask and a data register are not views of each other; compare or select")
        return self._replace(dtype=new)


class UnalignRegister(NamedTuple):
    """Holds the bytes of unaligned stores that do not yet fill a block."""

    function: object
    number: int


class IterRegister(NamedTuple):
    """An offset that follows the loops around it."""

    function: object
    offset_bytes: int
    depth: int  # how many of the function's loops lie around it


def scope_of(call: Invocation) -> Scope:
    assert call.state.function is not None
    return call.state.function


def register(call: Invocation, parameter: str) -> VectorRegister:
    found = call.args[parameter]
    if isinstance(found, KnownMask):
        raise call.error(f'{parameter} cannot be a mask from a pattern or a count; use asc_register("bool")')
    if not isinstance(found, VectorRegister) or found.function is not scope_of(call).token:
        raise call.error(f"{parameter} must be a register that asc_register has made in this function")
    return found


def is_mask(operand: object) -> bool:
    return isinstance(operand, KnownMask) or (
        isinstance(operand, VectorRegister) and operand.dtype.kind == "b"
    )


def mask_of(call: Invocation, lane_bytes: int, parameter: str = "mask") -> Mask:
    mask = call.args.get(parameter, FULL)
    if not is_mask(mask):
        raise call.error(
            f"{parameter} must be a bool register or a mask such as "
            f"asc_update_mask_b{min(8 * lane_bytes, 32)} returns, not "
            f"{mask.dtype if isinstance(mask, VectorRegister) else type(mask).__name__}"
        )
    return mask if isinstance(mask, KnownMask) else register(call, parameter).number


def first_lanes(count: int, lane_bytes: int) -> KnownMask:
    return KnownMask(every(lane_bytes) & (1 << count * lane_bytes) - 1)


def add_step(call: Invocation, step: Instruction) -> None:
    scope = scope_of(call)
    scope.just_declared.clear()
    if scope.loops:
        scope.loops[-1].lines.append(step.line)
    call.recorder.append(step)


def register_row(
    name: str, signatures: str | Sequence[str], issue: Callable[[Any], Any], meaning: str, **more: Any
) -> Row:
    forms = (signatures,) if isinstance(signatures, str) else signatures
    return Row(name, forms, issue, meaning, **{"archs": A950, "in_function": True, **more})
