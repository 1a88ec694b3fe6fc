"""The numbers that the cube's types of 8 and 4 bits stand for."""

from functools import cache

import numpy as np

from npusim.dtypes import NARROW_TYPES, Array, parse_dtype

_E2M1 = (0, 0.5, 1, 1.5, 2, 3, 4, 6)
_HIFLOAT8_PREFIXES = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}  # and the exponent's bits


def bits_of(dtype: str) -> int:
    return NARROW_TYPES.get(dtype) or 8 * parse_dtype(dtype).itemsize


def unpacked(raw: Array, bits: int) -> Array:
    """Bytes as unsigned elements. Of two in a byte, the even one is in the low half."""
    if bits == 4:
        return np.stack([raw & 0xF, raw >> 4], axis=-1).ravel()
    return np.ascontiguousarray(raw).view(f"u{bits // 8}")


def packed(elements: Array, bits: int) -> Array:
    flat = np.ascontiguousarray(elements).ravel()
    return np.asarray(flat[0::2] & 0xF | flat[1::2] << 4) if bits == 4 else flat.view(np.uint8)


def decoded(codes: Array, dtype: str) -> Array:
    """Unsigned elements as float64, which holds every value exactly."""
    if dtype in NARROW_TYPES:
        return np.asarray(_values(dtype)[codes])
    return codes.view(parse_dtype(dtype)).astype(np.float64)


@cache
def _values(dtype: str) -> Array:
    codes = np.arange(2 ** NARROW_TYPES[dtype])
    if dtype == "int4x2":
        return (codes ^ 8) - 8.0
    if dtype.startswith("fp4"):
        magnitudes = np.array(_E2M1) if dtype.endswith("e2m1") else np.arange(8) / 4
        return np.concatenate([magnitudes, -magnitudes])
    if dtype == "float8_e8m0":
        return np.where(codes == 255, np.nan, 2.0 ** (codes - 127))
    if dtype == "hifloat8":
        magnitudes = np.array([_hifloat8(f"{code:07b}") for code in range(128)])
        return np.concatenate([magnitudes, [np.nan], -magnitudes[1:]])
    import ml_dtypes

    return np.asarray(codes.astype(np.uint8).view(getattr(ml_dtypes, dtype)), np.float64)


def _hifloat8(bits: str) -> float:
    if bits.startswith("0000"):
        return 2.0 ** (int(bits, 2) - 23) if int(bits, 2) else 0
    if bits == f"{0x6F:07b}":
        return np.inf
    prefix, width = next(item for item in _HIFLOAT8_PREFIXES.items() if bits.startswith(item[0]))
    exponent, mantissa = bits[len(prefix) :][:width], bits[len(prefix) + width :]
    power = int("1" + exponent[1:], 2) * (-1 if exponent[0] == "1" else 1) if width else 0
    return float(2.0**power * (1 + int(mantissa, 2) / 2 ** len(mantissa)))


def to_hifloat8(x: Array) -> Array:
    """The nearest code, with ties away from zero. The infinity stands where the next value would."""
    values = _values("hifloat8")[:128]
    order = np.argsort(values)
    steps = np.minimum(values[order], 1.5 * 2**15)
    codes = order[np.searchsorted((steps[:-1] + steps[1:]) / 2, np.abs(x), side="right")]
    return np.where(np.isnan(x), 0x80, codes | np.where((x < 0) & (codes > 0), 0x80, 0)).astype(np.uint8)
