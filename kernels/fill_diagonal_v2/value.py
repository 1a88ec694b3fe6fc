"""A fill value as an aclScalar: its type, the vendor's overflow rule, and its conversion."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.lang import InputError

_FLOATS = ("float16", "bfloat16", "float32", "float64")


def fill_value(value: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The value as one element of a tensor's type, with no other type in between."""
    scalar = _typed(value)
    if _overflows(scalar, dtype):
        raise InputError(f"the {scalar.dtype} fill value {scalar[0]!s} overflows {dtype}")
    if dtype.kind in "iu" and scalar.dtype.name in _FLOATS:
        # The rule lets the limit through once it has been rounded up, such as 2**31 as a float32.
        return np.array([min(int(float(scalar[0])), np.iinfo(dtype).max)], dtype)
    with np.errstate(all="ignore"):
        return scalar.astype(dtype)


def _typed(value: object) -> NDArray[Any]:
    """A Python int is an int64, or a uint64 above that; a float is a float64."""
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise InputError("the fill value overflows every 64-bit integer type; pass it as a float")
    if not isinstance(value, int | float | complex | np.generic | np.ndarray) or np.ndim(value):
        raise InputError(f"the fill value must be one number, not {type(value).__name__}")
    scalar = np.asarray(value).reshape(1)
    if scalar.dtype.kind not in "biuf" and "float" not in scalar.dtype.name:
        raise InputError(f"the fill value must be a real number, not {scalar.dtype}")
    return scalar


def _overflows(scalar: NDArray[Any], dtype: np.dtype[Any]) -> bool:
    if dtype.name in ("bool", "bfloat16") or scalar.dtype.kind == "b":
        return False
    is_integer, value = scalar.dtype.kind in "iu", float(scalar[0])
    if not is_integer and scalar.dtype.name not in _FLOATS:
        return True
    if dtype.kind == "f":
        return math.isfinite(value) and abs(value) > float(np.finfo(dtype).max)
    limits = np.iinfo(dtype)
    low = -limits.max if is_integer and dtype.kind == "u" else limits.min
    compared_as = np.float64 if is_integer or scalar.dtype.name == "float64" else np.float32
    return not float(compared_as(low)) <= value <= float(compared_as(limits.max))
