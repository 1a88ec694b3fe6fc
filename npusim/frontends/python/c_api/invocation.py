"""One use of a call: its arguments, checked against its row, and the instructions that it issues."""

import operator
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, Literal, TypeVar

from npusim.dtypes import DType, dtype_name
from npusim.errors import KernelError
from npusim.frontends.python.c_api.rows import Row
from npusim.frontends.python.c_api.state import State
from npusim.frontends.python.portable.core import PortableCalls
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import constant
from npusim.program.instructions import Arithmetic, Copy, Operand, Vector
from npusim.program.memory import BLOCK_BYTES
from npusim.program.operations.table import cost_entry
from npusim.program.scalars import Formula, Scalar

Mode = TypeVar("Mode", bound=IntEnum)


class Invocation:
    __slots__ = ("args", "core", "name", "recorder", "row", "state")

    def __init__(self, core: PortableCalls, state: State, row: Row, name: str, args: dict[str, Any]) -> None:
        self.core, self.recorder, self.state = core, core._recorder, state
        self.row, self.name, self.args = row, name, args

    def error(self, message: str) -> KernelError:
        return self.recorder.error(f"{self.name}: {message}")

    def fault(self, kind: str, message: str) -> None:
        self.recorder.fault(kind, f"{self.name}: {message}")

    def warn(self, message: str) -> None:
        self.recorder.warn(f"{self.name}: {message}")

    def warn_invented(self, real: str, what: str = "form") -> None:
        self.warn(f"CANN 9.1.0 lacks this {what}, so it does not compile; use {real}")

    def note(self, severity: Literal["error", "warning"], kind: str, message: str) -> None:
        self.recorder.note(severity, kind, f"{self.name}: {message}")

    def ub(self, parameter: str, alignment: int = BLOCK_BYTES) -> Tensor:
        return self.pointer(parameter, self.args[parameter], "UB", alignment)

    def gm(self, parameter: str, alignment: int = 1) -> Tensor:
        return self.pointer(parameter, self.args[parameter], "GM", alignment)

    def pointer(self, parameter: str, tensor: object, space: str, alignment: int = BLOCK_BYTES) -> Tensor:
        """A view stands for the address of its first element. An alignment of 0 means that of its type."""
        if not isinstance(tensor, Tensor):
            raise self.error(f"{parameter} must be a view of {space}, not {type(tensor).__name__}")
        if tensor._buffer.space != space:
            raise self.error(
                f"{parameter} must be in {space}, but {tensor._buffer} is in {tensor._buffer.space}"
            )
        if tensor._dims or tensor._phase is not None:
            raise self.error(f"{parameter} is an address, so its view cannot be strided")
        if alignment != 1:
            self.core._check_aligned(self.name, tensor, alignment or tensor.dtype.itemsize)
        return tensor

    def dtype(self, *operands: Any) -> DType:
        """The one type of some tensors or registers, which must be among the row's."""
        dtype: DType = operands[0].dtype
        for other in operands[1:]:
            if other.dtype != dtype:
                raise self.error(
                    f"the operands must have one dtype, not {dtype_name(dtype)} and {dtype_name(other.dtype)}"
                )
        if real := self.row.invented_dtypes.get(dtype_name(dtype)):
            self.warn_invented(real, f"call on {dtype}")
        elif self.row.dtypes and dtype_name(dtype) not in self.row.dtypes:
            raise self.recorder.error(
                f"{self.name} takes {', '.join(self.row.dtypes)}, not {dtype_name(dtype)}"
            )
        return dtype

    def require(self, parameter: str, operand: Any, *dtypes: str) -> None:
        if dtype_name(operand.dtype) not in dtypes:
            raise self.error(f"{parameter} must be {' or '.join(dtypes)}, not {dtype_name(operand.dtype)}")

    def whole(self, parameter: str, value: Any) -> int:
        try:
            return operator.index(value)
        except TypeError:
            raise self.error(f"{parameter} must be a whole number, not {type(value).__name__}") from None

    def field(self, parameter: str, bits: int = 32) -> int:
        """A parameter as its instruction field holds it."""
        value = self.whole(parameter, self.args[parameter])
        kept = self.core._check_field(self.name, parameter, value, bits)
        kept = self.args[parameter] = kept if value >= 0 else 0  # and not gigabytes, after the fault
        return kept

    def fits_ub(self, size_bytes: int) -> bool:
        """Whether an operand of this length can exist. If not, that is a fault."""
        capacity = self.recorder.hardware.ub.physical_bytes
        if size_bytes > capacity:
            self.fault("out_of_bounds", f"an operand spans {size_bytes:,} B, but UB has {capacity:,} B")
        return size_bytes <= capacity

    def number(self, parameter: str, last: int) -> int:
        value = self.whole(parameter, self.args[parameter])
        if not 0 <= value <= last:
            raise self.error(f"{parameter} is 0 to {last}, not {value}")
        return value

    def choice(self, parameter: str, choices: Sequence[str]) -> str:
        value = self.args[parameter]
        if not isinstance(value, str) or value not in choices:
            raise self.error(f"{parameter} is one of {', '.join(map(repr, choices))}, not {value!r}")
        return value

    def mode(self, parameter: str, enum: type[Mode]) -> Mode:
        """A member of an enum, its name or its number."""
        value = self.args[parameter]
        for member in enum:
            if value is member or (type(value) in (int, str) and value in (member.value, member.name)):
                return member
        raise self.error(
            f"{parameter} is an {enum.__doc__}: one of {', '.join(enum.__members__)}, not {value!r}"
        )

    def scalar(self, dtype: DType, parameter: str = "value") -> Scalar:
        return constant(self.args[parameter], dtype)

    def scalar_ops(self, count: int = 1) -> None:
        self.recorder.emit(Arithmetic(self.recorder.line(), count))

    @property
    def assumed(self) -> bool:
        return self.recorder.hardware.arch in self.row.assumed

    def vector(
        self,
        dtype: DType,
        repeats: int,
        dst: Sequence[Operand],
        src: Sequence[Operand],
        formula: Formula,
    ) -> None:
        """Issue the call's instruction on PIPE_V, at the cost in its row."""
        work, line = (cost_entry(self.row.cost, dtype),), self.recorder.line()
        self.issue(Vector(line, self.row.name, work, repeats, tuple(dst), tuple(src), formula, self.assumed))

    def issue(self, work: Vector | Copy) -> None:
        """Goes round the core's own methods, which take work to be the C++ library's."""
        self.state.has_work = True
        if isinstance(work, Copy):
            PortableCalls._transfer(self.core, self.state.in_atomic_mode(work))
        else:
            PortableCalls._issue(self.core, work)
