"""What the portable calls on PIPE_V have in common. Each takes `count` elements, or else a whole view."""

from collections.abc import Sequence

from msgspec.structs import replace

from npusim.dtypes import DType, dtype_name
from npusim.frontends.python.portable.calls import Calls
from npusim.frontends.python.portable.walks import Walk, forbidden_overlap
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value
from npusim.program.instructions import Operand, Vector
from npusim.program.memory import REPEAT_BYTES
from npusim.program.operations.lanes import Path
from npusim.program.scalars import Formula

Number = Value | float


class VectorCalls(Calls):
    _constant_counts = False  # set by a front end that knows its counts to be compile-time constants
    _has_count = False  # the call that is being recorded was given one

    @property
    def _has_registers(self) -> bool:
        return self._recorder.hardware.features.vector_registers

    def _count(self, call: str, tensor: Tensor, count: int | None) -> int:
        if count is None:
            return max(int(tensor.size), 0)
        self._has_count = True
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

    def _require_one_dtype(self, call: str, first: Tensor, *others: Tensor) -> None:
        if any(other.dtype != first.dtype for other in others):
            raise self._recorder.error(f"the operands of {call} must have one dtype; cast them first")

    def _operand(self, call: str, tensor: Tensor, elements: int) -> Operand:
        if tensor._buffer.space != "UB" or tensor._dims or tensor._phase is not None:
            raise self._recorder.error(f"{call} takes contiguous views of UB, and {tensor._buffer} is not")
        self._check_aligned(call, tensor)
        return Operand(tensor._region(elements * tensor.dtype.itemsize), tensor.dtype)

    def _issue(self, vector: Vector) -> None:
        if self._has_count and not self._constant_counts:
            vector = replace(vector, counted=True)
        self._has_count = False
        self._recorder.touch_all(vector)
        self._recorder.emit(vector)

    def _vector(
        self,
        call: str,
        work: str,
        repeats: int,
        dst: Sequence[Operand],
        src: Sequence[Operand],
        formula: Formula,
        assumed: bool = False,
    ) -> None:
        self._issue(Vector(self._recorder.line(), call, (work,), repeats, (*dst,), (*src,), formula, assumed))


def repeats_of(operand: Operand) -> int:
    return -(-operand.region.length // REPEAT_BYTES)
