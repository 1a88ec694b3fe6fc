"""What `--arg` may give: a number, or a tensor with or without values."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from npusim.dtypes import Array, DType, parse_dtype
from npusim.errors import InputError
from npusim.frontends.ascendc.building.includes import read_source
from npusim.frontends.ascendc.building.kernel import KernelSource
from npusim.frontends.plan import Call, GlobalTensor

_ROLES = {"in": "input", "out": "output", "inout": "inout", "workspace": "workspace"}
_FORMS = "x.npy, float16:100x1000, int32:[1,2,3] or out:float16:100x1000"
_MAX_INDEX = 100


def parse_number(value: object) -> int | float | None:
    if isinstance(value, int | float | np.number | np.bool_):
        return value.item() if isinstance(value, np.generic) else value
    text = str(value).strip().lower()
    for read in ({"true": 1, "false": 0}.__getitem__, int, lambda text: int(text, 0), float):
        try:
            return read(text)
        except (KeyError, ValueError):
            continue
    return None


def parse_tensor(name: str, value: object, call: Call | None = None) -> GlobalTensor:
    """A role alone, such as `out`, stands for a tensor of the call's first shape and its type."""
    if isinstance(value, np.ndarray):
        return _holding(name, value, "input")
    if not isinstance(value, str | PathLike):
        raise InputError(f"{name} is a tensor; give it as {_FORMS}, not {repr(value)[:60]}")
    prefix, _, rest = (part.strip() for part in str(value).partition(":"))
    role: Any = _ROLES.get(prefix, "input")
    text = rest if prefix in _ROLES else str(value).strip()
    if call and not text and prefix in _ROLES:
        return GlobalTensor(call.shapes[0], call.dtype, role)
    if text.lower().endswith(".npy"):
        return _holding(name, _load(text), role)
    dtype, colon, extents = (part.strip() for part in text.partition(":"))
    if colon and extents.startswith("["):
        numbers = [parse_number(item) for item in extents.strip("[]").split(",") if item.strip()]
        if None not in numbers:
            return _holding(name, _exactly(name, numbers, parse_dtype(dtype)), role)
    elif colon and re.fullmatch(r"(\d{1,18}\s*([xX*,]\s*|$))*", extents):
        return GlobalTensor(tuple(map(int, re.findall(r"\d+", extents))), parse_dtype(dtype), role)
    raise InputError(f"{name} is a tensor; give it as {_FORMS}, not {str(value)[:60]!r}")


def first_tensor(arguments: Mapping[str, object]) -> GlobalTensor | None:
    """Of the arguments that have a shape and a type of their own."""
    for name, value in arguments.items():
        if str(value) in ("size", *_ROLES):
            raise InputError(f"{name}={value} goes by --shape and --dtype; add them")
    tensors = (
        parse_tensor(name, str(value).partition(";")[0])
        for name, value in arguments.items()
        if re.search(r":|\.npy$", str(value))
    )
    return next(tensors, None)


def identity_of(source: KernelSource, files: Iterable[Path], arguments: Mapping[str, object]) -> list[object]:
    """All that a user gives a source operator, with files and arrays by their content."""

    def content(name: str, value: object) -> object:
        if isinstance(value, str) and ";" in value:
            value = value.split(";")
        if isinstance(value, list | tuple):
            return [content(name, item) for item in value]
        if isinstance(value, np.ndarray) or str(value).strip().lower().endswith(".npy"):
            tensor = parse_tensor(name, value)
            data = np.ascontiguousarray(tensor.values).view(np.uint8).data
            return tensor.role, tensor.shape, tensor.dtype.name, hashlib.sha256(data).digest()
        return value

    given = sorted((name, content(name, value)) for name, value in arguments.items())
    return [source.entry, source.defines, *given, *map(read_source, files)]


def _exactly(name: str, numbers: list[Any], dtype: DType) -> Array:
    if dtype.kind in "iu" and not all(
        n % 1 == 0 and np.iinfo(dtype).min <= n <= np.iinfo(dtype).max for n in numbers
    ):
        raise InputError(f"{name} has a value that {dtype} cannot hold")
    return np.array(numbers, dtype)


def _load(path: str) -> Array:
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, EOFError):
        raise InputError(f"{path} is not a whole .npy file of numbers; write it with numpy.save") from None


def _holding(name: str, values: Array, role: Any) -> GlobalTensor:
    """NumPy saves bfloat16 as two bytes of no type. A record, such as a tiling struct, goes as its bytes."""
    if values.dtype.names:
        values = np.frombuffer(values.tobytes(), np.uint8)
    elif values.dtype.kind == "V" and values.dtype.itemsize == 2:
        values = values.view(parse_dtype("bfloat16"))
    elif values.dtype.kind not in "biufc":
        raise InputError(f"{name} must hold numbers, not {values.dtype}")
    return GlobalTensor(values.shape, parse_dtype(values.dtype.name), role, values)


def with_safe_indices(tensors: Mapping[str, GlobalTensor]) -> dict[str, GlobalTensor]:
    """Seeded integers of 32 bits and more may be indices, so they stay below every extent of the launch."""
    extents = [n for tensor in tensors.values() if tensor.role != "workspace" for n in tensor.shape if n > 1]
    below = min([_MAX_INDEX, *extents])
    return {
        name: replace(tensor, below=below)
        if tensor.dtype.kind in "iu" and tensor.dtype.itemsize >= 4
        else tensor
        for name, tensor in tensors.items()
    }
