"""Conversions between types, in each of the chip's rounding modes."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType, dtype_name, parse_dtype

_FORMATS = {"float16": (10, 15), "bfloat16": (7, 127), "float32": (23, 127)}
PAIRS = {"int4x2": "uint8", "e1m2x2": "uint8"}
"""Pairs of 4-bit numbers, and the type that holds one."""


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


def saturated(x: Array) -> Array:
    """Floats with the largest finite value for an infinity, and 0 for NaN."""
    largest = _largest(dtype_name(x.dtype))
    return np.nan_to_num(x.astype(np.float64), posinf=largest, neginf=-largest).astype(x.dtype)


def _largest(dtype: str) -> float:
    fraction_bits, top_exponent = _FORMATS[dtype]
    return (2 - 2.0**-fraction_bits) * 2.0**top_exponent


class Conversion(Struct, frozen=True):
    """From a float type to itself, values round to whole numbers. An integer result takes 0 for NaN.

    Unless `saturates` says otherwise, integers saturate and floats follow IEEE 754. float32 always does.
    """

    target: str
    mode: str
    saturates: bool | None = None

    @property
    def dtype(self) -> DType:
        return parse_dtype(PAIRS.get(self.target, self.target))

    def convert(self, x: Array) -> Array:
        """A target among `PAIRS` gets a byte for each two elements, the first in its low bits."""
        with np.errstate(all="ignore"):
            if self.target in PAIRS:
                codes = self._to_e1m2(x) if self.target == "e1m2x2" else self._to_integer(x, -8, 7)
                return np.asarray(codes[0::2] & 0xF | codes[1::2] << 4)
            if self.dtype.kind in "iu":
                return self._to_integer(x, np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
            if x.dtype == self.dtype:
                return MODES[self.mode](x.astype(np.float64)).astype(self.dtype)
            result = self._to_float(_as_double(x))
            return saturated(result) if self.saturates and self.dtype.itemsize == 2 else result

    def _to_integer(self, x: Array, low: int, high: int) -> Array:
        wraps = self.saturates is False
        if x.dtype.kind in "iu":
            own = np.iinfo(x.dtype)
            return (x if wraps else np.clip(x, max(low, own.min), min(high, own.max))).astype(self.dtype)
        whole = np.nan_to_num(MODES[self.mode](x.astype(np.float64)), posinf=np.inf, neginf=-np.inf)
        if wraps:  # only registers do, whose integers have at most 32 bits
            whole = np.where(
                np.isinf(whole), whole, (whole % (high - low + 1) - low) % (high - low + 1) + low
            )
        too_large = whole >= float(high)
        inside = np.where(too_large, 0, np.maximum(whole, low)).astype(np.int64).astype(self.dtype)
        return np.where(too_large, self.dtype.type(high), inside)

    def _to_e1m2(self, x: Array) -> Array:
        """A sign, and three bits that count quarters."""
        exact = x.astype(np.float64)
        quarters = np.minimum(np.abs(MODES[self.mode](4 * exact)), 7)
        return np.where(np.isnan(exact), 0, quarters + 8 * np.signbit(exact)).astype(np.uint8)

    def _to_float(self, x: Array) -> Array:
        fraction_bits, top_exponent = _FORMATS[self.target]
        last_place = np.maximum(np.frexp(x)[1] - 1, 1 - top_exponent) - fraction_bits
        rounded = np.ldexp(MODES[self.mode](np.ldexp(x, -last_place)), last_place)
        largest = _largest(self.target)
        low = -np.inf if self.mode in ("rn", "rna", "rd") else -largest
        high = np.inf if self.mode in ("rn", "rna", "ru") else largest
        return np.where(np.isfinite(x), np.clip(rounded, low, high), x).astype(self.dtype)


def _as_double(x: Array) -> Array:
    """Exact, but for large 64-bit integers, which round to odd so that a second rounding is right."""
    if x.dtype == np.int64:
        sticky = (x & ~0x7FF) | np.where(x & 0x7FF, 0x800, 0)
        x = np.where((x > 2**53) | (x < -(2**53)), sticky, x)
    return x.astype(np.float64)
