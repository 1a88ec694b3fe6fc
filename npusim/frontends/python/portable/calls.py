"""What the families of calls on a core have in common."""

from npusim.dtypes import DType, parse_dtype
from npusim.errors import InputError
from npusim.frontends.python.recording.index import Index
from npusim.frontends.python.recording.recorder import Recorder
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.memory import BLOCK_BYTES


class Calls:
    """The base of each family of calls. `Core` joins them."""

    _recorder: Recorder

    def _require_tensors(self, call: str, *operands: object) -> None:
        for operand in operands:
            if not isinstance(operand, Tensor):
                raise self._recorder.error(f"{call} takes tensors, not {type(operand).__name__}")

    def _dtype(self, spec: object) -> DType:
        try:
            return parse_dtype(spec)
        except InputError as error:
            raise self._recorder.error(str(error)) from None

    def _check_aligned(self, call: str, tensor: Tensor, alignment: int = BLOCK_BYTES) -> None:
        start: object = tensor._start
        if tensor._start % alignment:
            address = start.peek() if isinstance(start, Index) else start
            self._recorder.fault(
                "misaligned",
                f"{call} uses {tensor._buffer} at {tensor._buffer.space} address {address}, which is not a "
                f"multiple of {alignment} B; move the operand to a boundary",
            )

    def _check_field(self, call: str, name: str, value: int, bits: int) -> int:
        """A parameter as its instruction field holds it."""
        kept = value % (1 << bits)
        if kept != value:
            self._recorder.fault(
                "field_overflow",
                f"{call}: {name} is {value}, which its {bits}-bit field holds as {kept}; split the call",
            )
        return kept
