"""The cube's matrix product, on the bytes of its fractals."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from npusim.dtypes import Array
from npusim.program.operations.fractals import FRACTAL_ROWS, CubeFormula, fractals, row_elements
from npusim.program.operations.narrow_types import bits_of, decoded, unpacked
from npusim.program.operations.rounding import MODES, saturated
from npusim.program.scalars import Registers

SCALE_GROUP = 32
"""The elements along K that share an MX scale."""
_LARGEST = {"float16": 65504.0, "float8_e5m2": 57344.0, "hifloat8": 2.0**15, "bfloat16": 0xFF * 2.0**120}


def _from_nz(elements: Array, rows: int, columns: int, c0: int) -> Array:
    """Columns of fractals, each `rows` rounded up to whole fractals high."""
    height = fractals(rows) * FRACTAL_ROWS
    return elements.reshape(-1, height, c0).transpose(1, 0, 2).reshape(height, -1)[:rows, :columns]


def _from_zz(elements: Array, rows: int, columns: int, c0: int) -> Array:
    """Rows of fractals."""
    stripes = elements.reshape(fractals(rows), -1, FRACTAL_ROWS, c0).transpose(0, 2, 1, 3)
    return stripes.reshape(fractals(rows) * FRACTAL_ROWS, -1)[:rows, :columns]


class Mmad(CubeFormula, frozen=True):
    """The sources are A, B, their scales if `is_scaled`, and the bias or the old C unless it starts at 0.

    The products are summed in float64 and rounded once into C, since the chip's order is not published.
    """

    m: int
    k: int
    n: int
    a_dtype: str
    b_dtype: str
    a_layout: Literal["zZ", "NZ", "row"]
    start: Literal["zero", "bias", "old"]
    is_scaled: bool = False
    is_ieee: bool = True
    hf32: tuple[int, str] | None = None  # the mantissa bits that float32 keeps, and the rounding

    @property
    def c_dtype(self) -> str:
        return "int32" if self.a_dtype.startswith("int") else "float32"

    def _widths(self) -> list[int]:
        return [bits_of(self.a_dtype)] * 2 + [8, 8] * self.is_scaled + [32] * (self.start != "zero")

    def _matrices(self, sources: Sequence[Array]) -> list[Array]:
        """The valid part of each source, from its elements. B and its scales have a row for each column."""
        m, k, n, c0 = self.m, self.k, self.n, row_elements(bits_of(self.a_dtype))
        a, b, *others = sources
        reader = {"zZ": _from_zz, "NZ": _from_nz}.get(self.a_layout)
        matrices = [reader(a, m, k, c0) if reader else a[None, :k], _from_nz(b, n, k, c0)]
        if self.is_scaled:
            matrices += [
                _from_zz(x, rows, k // SCALE_GROUP, 2) for x, rows in zip(others, (m, n), strict=False)
            ]
        if self.start != "zero":
            matrices.append(
                _from_nz(others[-1], m, n, FRACTAL_ROWS) if self.start == "old" else others[-1][None]
            )
        return matrices

    def _operand(self, codes: Array, dtype: str) -> Array:
        values = decoded(codes, dtype)
        if not self.is_ieee:
            largest = _LARGEST.get(dtype, float(np.finfo(np.float32).max))
            values = np.nan_to_num(values, posinf=largest, neginf=-largest)
        if self.hf32:
            last_place = np.frexp(values)[1] - 1 - self.hf32[0]
            values = np.ldexp(MODES[self.hf32[1]](np.ldexp(values, -last_place)), last_place)
        return values

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        codes = self._matrices([unpacked(*pair) for pair in zip(sources, self._widths(), strict=True)])
        a, b = self._operand(codes[0], self.a_dtype), self._operand(codes[1], self.b_dtype)
        if self.is_scaled:
            a, b = (
                x * decoded(scales, "float8_e8m0").repeat(SCALE_GROUP, 1)
                for x, scales in ((a, codes[2]), (b, codes[3]))
            )
        total = a @ b.T + (0 if self.start == "zero" else decoded(codes[-1], self.c_dtype))
        if self.c_dtype == "int32":
            total = np.clip(total, -(2**31), 2**31 - 1)
        c = np.zeros((fractals(self.m) * FRACTAL_ROWS, fractals(self.n) * FRACTAL_ROWS), self.c_dtype)
        c[: self.m, : self.n] = total
        c = c if self.is_ieee or self.c_dtype == "int32" else saturated(c)
        return [c.reshape(len(c), -1, FRACTAL_ROWS).transpose(1, 0, 2).ravel().view(np.uint8)]

    def used(self, marks: Sequence[Array]) -> list[Array]:
        """Fractal padding is exempt."""
        widths = self._widths()
        numbers = self._matrices(
            [np.arange(each.size * 8 // bits) for each, bits in zip(marks, widths, strict=True)]
        )
        used = []
        for each, valid, bits in zip(marks, numbers, widths, strict=True):
            is_valid = np.zeros(each.size, bool)
            is_valid[valid[..., None] * bits // 8 + np.arange(max(bits // 8, 1))] = True
            used.append(each & is_valid)
        return used

    def carried(self, marks: Sequence[Array]) -> None:
        return None
