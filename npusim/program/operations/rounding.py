"""Conversions between types, in each of the chip's rounding modes."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType, parse_dtype

_FORMATS = {"float16": (10, 15), "bfloat16": (7, 127), "float32": (23, 127)}


def _nearest_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _odd(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where((whole != x) & (whole % 2 == 0), whole + np.sign(x), whole)


MODES: dict[str, Callable[[Array], Array]] = {
    "rn": np.rint,
    "rna": _nearest_away,
    "rd": np.floor,
    "ru": np.ceil,
    "rz": np.trunc,
    "ro": _odd,
}


class Conversion(Struct, frozen=True):
    """Integers saturate, and take 0 for NaN. From a float type to itself, values round to whole numbers."""

    target: str
    mode: str

    @property
    def dtype(self) -> DType:
        return parse_dtype(self.target)

    def convert(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            if self.dtype.kind in "iu":
                return self._to_integer(x)
            if x.dtype == self.dtype:
                return MODES[self.mode](x.astype(np.float64)).astype(self.dtype)
            return self._to_float(_as_double(x))

    def _to_integer(self, x: Array) -> Array:
        limits = np.iinfo(self.dtype)
        if x.dtype.kind in "iu":
            own = np.iinfo(x.dtype)
            return np.clip(x, max(limits.min, own.min), min(limits.max, own.max)).astype(self.dtype)
        whole = np.maximum(np.nan_to_num(MODES[self.mode](x.astype(np.float64))), limits.min)
        too_large = whole >= float(limits.max)
        return np.where(
            too_large, self.dtype.type(limits.max), np.where(too_large, 0, whole).astype(self.dtype)
        )

    def _to_float(self, x: Array) -> Array:
        fraction_bits, top_exponent = _FORMATS[self.target]
        last_place = np.maximum(np.frexp(x)[1] - 1, 1 - top_exponent) - fraction_bits
        rounded = np.ldexp(MODES[self.mode](np.ldexp(x, -last_place)), last_place)
        largest = (2 - 2.0**-fraction_bits) * 2.0**top_exponent
        low = -np.inf if self.mode in ("rn", "rna", "rd") else -largest
        high = np.inf if self.mode in ("rn", "rna", "ru") else largest
        return np.where(np.isfinite(x), np.clip(rounded, low, high), x).astype(self.dtype)


def _as_double(x: Array) -> Array:
    """Exact, but for large 64-bit integers, which round to odd so that a second rounding is right."""
    if x.dtype == np.int64:
        sticky = (x & ~0x7FF) | np.where(x & 0x7FF, 0x800, 0)
        x = np.where((x > 2**53) | (x < -(2**53)), sticky, x)
    return x.astype(np.float64)
