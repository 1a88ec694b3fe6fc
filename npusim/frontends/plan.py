"""The host's side of a launch: what the user asked for, and what the tiling makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from npusim.dtypes import Array, DType
from npusim.platforms import Hardware

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Call:
    """What the user asked for. `attrs` has every attribute, with defaults filled in."""

    shapes: tuple[Shape, ...]
    dtype: DType
    attrs: Mapping[str, Any]
    hardware: Hardware
    kernel: str | None = None  # the kernel that the user forces


@dataclass(frozen=True)
class GlobalTensor:
    """A tensor in GM, on a 512 B boundary. A small input may have `values`, which a kernel may branch on.

    With `below`, seeded integers lie from 0 up to that, as indices do.
    """

    shape: Shape
    dtype: DType
    role: Literal["input", "output", "inout", "workspace"] = "input"
    values: Array | None = None
    _: KW_ONLY
    below: int | None = None


def seeded_values(tensor: GlobalTensor, seed: int, number: int, shape: Shape | None = None) -> Array:
    """Random values for the tensor at that place in its plan. With a `shape`, only the first of them."""
    rng, dtype = np.random.default_rng([seed, number]), np.dtype(tensor.dtype)
    shape = tensor.shape if shape is None else shape
    if dtype.kind in "biu":
        low, stop = (
            (0, tensor.below) if tensor.below else {"b": (0, 2), "i": (-100, 101), "u": (0, 201)}[dtype.kind]
        )
        return np.asarray(rng.integers(low, stop, shape, dtype))
    values = np.empty(shape, dtype)
    for part in np.split(values.reshape(-1), range(2**20, values.size, 2**20)):  # to spare memory
        part[:] = rng.random(part.size, np.float64 if dtype == np.float64 else np.float32) * 8 - 4
    return values


class CompiledTiling:
    """The base of the `tiling` of a kernel that is compiled, and so has to run before it can be recorded."""


@dataclass(frozen=True)
class Plan:
    """The host's work. Each of `cores` runs `kernel(core, tiling, **tensors)`; with 0, nothing is launched.

    `tiling` is a dataclass or a mapping. `kernel` names the tiling rule's choice, by default the first.
    """

    cores: int
    tensors: Mapping[str, GlobalTensor]
    tiling: Any = None
    _: KW_ONLY
    kernel: str | None = None
    warnings: Sequence[str] = ()
    schedule_mode: int = 0  # 1, batch, starts all cores together (SetScheduleMode)
