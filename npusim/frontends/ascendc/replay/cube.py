"""Pointers into the cube's memories, and the calls that a core of a mixed kernel passes over."""

from typing import Any

from npusim.dtypes import DType
from npusim.frontends.python.c_api.table import OVERLOADS
from npusim.frontends.python.recording.recorder import Recorder
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.cube import memory_bytes
from npusim.program.memory import Buffer

FIRST_CUBE_TAG = 0x3FF0
SPACES = {FIRST_CUBE_TAG + 2 + place: space for place, space in enumerate(("L1", "L0A", "L0B", "L0C"))}
NARROW_TYPES = {
    **{"x": "float8_e4m3fn", "y": "float8_e5m2", "z": "float8_e8m0", "w": "hifloat8"},
    **{"2": "fp4x2_e2m1", "1": "fp4x2_e1m2"},
}


def cube_pointer(recorder: Recorder, space: str, dtype: DType, address: Any) -> Tensor:
    """Into the array at that address, or else into the memory as a whole."""
    buffers = [each for each in recorder.buffers if each.space == space and each.name != space]
    held = (each for each in buffers if each.address <= address < each.address + each.bytes)
    buffer = next(held, None) or Buffer(space, space, 0, memory_bytes(recorder.hardware, space))
    if buffer not in recorder.buffers:
        recorder.buffers.append(buffer)
    return Tensor(buffer, dtype, address, 0)


def is_for_the_other_kind(recorder: Recorder, name: str) -> bool:
    """All cores of a mixed kernel run one text, and such a call does nothing."""
    other = "vector" if recorder.seat.is_cube else "cube"
    return recorder.seat.is_mixed and name in OVERLOADS and OVERLOADS[name][0].row.only_core == other
