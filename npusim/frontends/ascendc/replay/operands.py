"""The pointers and numbers of a log, as the operands of the Python front end."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from npusim.dtypes import DType, parse_dtype
from npusim.frontends.ascendc.building.diagnostics import source_line
from npusim.frontends.ascendc.replay.cube import NARROW_TYPES, SPACES, cube_pointer
from npusim.frontends.ascendc.running.log import FIRST_TENSOR, Datum, Pointer
from npusim.frontends.python.recording.recorder import Recorder
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value
from npusim.program.memory import Buffer

_DECLARED = re.compile(
    r"InitBuffer\s*\(\s*(?:\w+(?:\.|->))*(\w+)|__(?:ubuf|cbuf|c[abc])__[\w:<> \t]+?(\w+)\s*\["
    r"|(\w+)\s*(?:=[^;]*\bAlloc\b|\([^;]*Position::)"
)


@cache
def _dtype(letter: str, on_cube: bool = False) -> DType:
    """On a vector core, an int4b_t goes as the bytes that hold it."""
    if name := {"E": "bfloat16", "4": "int4x2" if on_cube else "uint8", **NARROW_TYPES}.get(letter):
        return parse_dtype(name)
    return np.dtype(np.dtype(letter).name)


class Operands:
    """`tensors` are GM's by their tags, with None for one that has been freed. `local` are UB's."""

    def __init__(self, recorder: Recorder, tensors: Sequence[Buffer | None]) -> None:
        self._recorder, self._tensors = recorder, tensors
        self.local: dict[int, Buffer] = {}
        self._all_of_ub: Buffer | None = None

    def name_here(self, otherwise: str) -> str:
        """Of the buffer that the current line declares. Of several, the first that is not there yet."""
        names = [each[each.lastindex or 0] for each in _DECLARED.finditer(source_line(self._recorder.line()))]
        taken = {buffer.name for buffer in self._recorder.buffers}
        return next((name for name in names if name not in taken), names[0] if names else otherwise)

    def operand(self, argument: Any, trips: Sequence[Any]) -> Any:
        if type(argument) is Datum:
            dtype = _dtype(argument.type_letter)
            if argument.bits is None:
                return Value(self._recorder, 1, dtype, None)
            return np.frombuffer(argument.bits.to_bytes(8, "little", signed=True), dtype, 1)[0]
        if type(argument) is not Pointer:
            return argument
        offset = argument.offset
        for step, trip in zip(argument.steps, trips, strict=True):
            if step:
                offset = offset + step * trip
        dtype = _dtype(argument.type_letter, self._recorder.seat.is_cube)
        if argument.tag in SPACES:
            return cube_pointer(self._recorder, SPACES[argument.tag], dtype, offset)
        if argument.is_global:
            buffer = self._tensor(argument.tag)
            return Tensor(buffer, dtype, buffer.address + offset, 0)
        buffer = self.local.get(argument.tag) or self._holder(argument.tag, offset)
        length = (buffer.address + buffer.bytes - offset) // dtype.itemsize if type(offset) is int else 0
        return Tensor(buffer, dtype, offset, length)

    def _tensor(self, tag: int) -> Buffer:
        if not 0 <= tag - FIRST_TENSOR < len(self._tensors):
            raise self._recorder.error(
                "a pointer into GM is null or wild; was SetGlobalBuffer given device memory?"
            )
        if not (buffer := self._tensors[tag - FIRST_TENSOR]):
            raise self._recorder.error("a pointer into GM is used after its aclrtFree")
        return buffer

    def _holder(self, tag: int, address: int) -> Buffer:
        """The latest buffer at a bare address."""
        if tag:
            raise self._recorder.error("a pointer into UB is wild")
        for buffer in reversed(self.local.values()):
            if buffer.address <= address < buffer.address + buffer.bytes:
                return buffer
        if not self._all_of_ub:
            self._all_of_ub = self._recorder.allocate("ub", self._recorder.hardware.ub.physical_bytes, 0)
        return self._all_of_ub
