"""Element types, and the names that NumPy, PyTorch and the profiler give them."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from npusim.errors import unknown

DType: TypeAlias = np.dtype[Any]
Array: TypeAlias = NDArray[Any]

_NAMES = (
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
NARROW_TYPES = {
    **dict.fromkeys(("float8_e4m3fn", "float8_e5m2", "float8_e8m0", "hifloat8"), 8),
    **dict.fromkeys(("int4x2", "fp4x2_e2m1", "fp4x2_e1m2"), 4),
}
"""The bits of the types that only the cube computes with. An element of a view is a byte, maybe a pair."""
_SCALED_TYPES = ("mxfp8", "mxfp4")  # of an operator, whose tensors are then elements and scales
_ALIASES = {
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "float": "float32",
    "fp32": "float32",
    "double": "float64",
    "fp64": "float64",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "bool_": "bool",
}


def parse_dtype(spec: object) -> DType:
    """The dtype that a name, a NumPy type or a PyTorch dtype stands for. `float` is 32 bits wide."""
    if isinstance(spec, type) and issubclass(spec, np.generic):
        spec = np.dtype(spec)
    if isinstance(spec, np.dtype) and spec.names:
        spec = spec.names[0]
    name = str(spec).strip().lower()
    for prefix in ("torch.", "numpy.", "np.", "dt_", "acl_"):
        name = name.removeprefix(prefix)
    name = _ALIASES.get(name, name)
    if name in NARROW_TYPES or name in _SCALED_TYPES:
        return np.dtype([(name, np.uint8)])
    if name not in _NAMES:
        raise unknown("dtype", spec, _NAMES)
    if name == "bfloat16":
        import ml_dtypes  # takes longer than all else at start-up together

        bfloat16: DType = np.dtype(ml_dtypes.bfloat16)
        return bfloat16
    return np.dtype(name)


def plain(value: object) -> object:
    """A user's value without stray spaces, and as a Python number if it is a NumPy one."""
    if isinstance(value, str):
        return value.strip()
    return value.item() if isinstance(value, np.generic) else value


@cache
def dtype_name(dtype: DType) -> str:
    """`dtype.name`, which NumPy works out anew on every use."""
    return dtype.names[0] if dtype.names else dtype.name
