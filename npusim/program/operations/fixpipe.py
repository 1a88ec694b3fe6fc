"""What the fixpipe makes of the cube's results: ReLU, quantisation and another layout."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array
from npusim.program.operations.fractals import FRACTAL_ROWS, CubeFormula, fractals
from npusim.program.operations.narrow_types import bits_of, packed, to_hifloat8
from npusim.program.operations.rounding import Conversion
from npusim.program.scalars import Registers

_SCALE_BITS = 0xFFFFE000


class Piece(Struct, frozen=True):
    """Part of the matrices, as one result: by rows, by columns, or in strips of `width` columns."""

    rows: range
    columns: range
    layout: Literal["ND", "DN", "NZ"]
    width: int = 0

    def of(self, matrices: Array) -> Array:
        part = matrices[:, self.rows.start : self.rows.stop, self.columns.start : self.columns.stop]
        if self.layout == "NZ":
            return part.reshape(len(self.rows), -1, self.width).transpose(1, 0, 2)
        return part if self.layout == "ND" else part.transpose(0, 2, 1)


class Scaling(Struct, frozen=True):
    """None stands for a value for each column, from a further source: the parameters first."""

    parameter: int | None
    slope: int | Literal["same"] | None  # the bits of the float32 that multiplies negative values
    may_shift: bool = False


class Fixpipe(CubeFormula, frozen=True):
    """The first source has `count` matrices of `m` x `n`, each in strips of 16 columns."""

    count: int
    m: int
    n: int
    source: str
    target: str
    pieces: tuple[Piece, ...]
    scaling: Scaling | None = None
    has_relu: bool = False
    is_ieee: bool = True
    keeps_nan: bool = False  # in float8, where it does not follow IEEE 754

    def _matrices(self, elements: Array) -> Array:
        strips = elements.reshape(self.count, fractals(self.n), self.m, FRACTAL_ROWS).transpose(0, 2, 1, 3)
        return strips.reshape(self.count, self.m, -1)[:, :, : self.n]

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        x, parameters = self._matrices(sources[0].view(self.source)), np.zeros(1, np.uint64)
        if scaling := self.scaling:
            is_vector = scaling.parameter is None
            parameters = sources[1].view(np.uint64) if is_vector else np.array([scaling.parameter], np.uint64)
            slopes = sources[-1].view(np.uint32) if scaling.slope is None else scaling.slope
            x = _scaled(x, parameters, parameters if isinstance(slopes, str) else slopes, scaling.may_shift)
        if self.has_relu:
            x = np.where(x < 0, np.zeros(1, x.dtype), x)
        codes = self._converted(x, parameters.astype(np.int64))
        return [packed(piece.of(codes), bits_of(self.target)) for piece in self.pieces]

    def _converted(self, y: Array, parameters: Array) -> Array:
        if self.target in ("int8", "uint8", "int4x2"):
            offset = ((parameters >> 37 & 0x1FF) ^ 0x100) - 0x100
            whole = np.clip(np.rint(np.nan_to_num(y)), -256, 255).astype(np.int64) + offset
            low = -8 if self.target == "int4x2" else -128 * (parameters >> 46 & 1)
            return np.asarray(np.clip(whole, low, low + 2 ** bits_of(self.target) - 1).astype(np.uint8))
        if self.target in ("float16", "bfloat16"):
            return Conversion(self.target, "rn", not self.is_ieee).convert(y)
        if self.target in ("float32", "int32"):
            return y
        if not self.is_ieee:
            largest = 2**15 if self.target == "hifloat8" else 448
            y = np.nan_to_num(np.clip(y, -largest, largest), nan=np.nan if self.keeps_nan else 0)
        if self.target == "hifloat8":
            return to_hifloat8(y)
        import ml_dtypes

        return y.astype(ml_dtypes.float8_e4m3fn).view(np.uint8)

    def used(self, marks: Sequence[Array]) -> list[Array]:
        is_valid = np.zeros(marks[0].size // 4, bool)
        is_valid[self._matrices(np.arange(is_valid.size))] = True
        return [marks[0] & is_valid.repeat(4), *marks[1:]]

    def carried(self, marks: Sequence[Array]) -> None:
        return None


def _scale(bits: Array | int) -> Array:
    return (
        np.atleast_1d(np.asarray(bits, np.uint64) & np.uint64(_SCALE_BITS)).astype(np.uint32).view(np.float32)
    )


def _scaled(x: Array, parameters: Array, slopes: Array | int, may_shift: bool) -> Array:
    if may_shift:
        fields = parameters.astype(np.int64)
        x = np.where(fields >> 36 & 1, np.clip(x >> (fields >> 32 & 0xF) + 1, -(2**15), 2**15 - 1), x)
    return np.asarray(x.astype(np.float32) * np.where(x >= 0, _scale(parameters), _scale(slopes)))
