"""The host's side of a launch: what the user asked for, and what the tiling makes of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from npusim.dtypes import Array, DType
from npusim.platforms import Hardware

Shape = tuple[int, ...]
PART = 2**20
"""Elements that are made or compared at a time."""
_SEEDED_INTEGERS = {"b": (0, 2), "i": (-100, 101), "u": (0, 201)}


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
    values = np.empty(tensor.shape if shape is None else shape, tensor.dtype)
    for place, part in seeded_parts(tensor, seed, number, values.size):
        values.reshape(-1)[place] = part
    return values


def seeded_parts(tensor: GlobalTensor, seed: int, number: int, size: int) -> Iterator[tuple[slice, Array]]:
    """The same values piece by piece, each with its place among them, to spare memory."""
    rng, dtype = np.random.default_rng([seed, number]), np.dtype(tensor.dtype)
    for first in range(0, size, PART):
        count = min(PART, size - first)
        if dtype.kind in "biu":
            low, stop = (0, tensor.below) if tensor.below else _SEEDED_INTEGERS[dtype.kind]
            part = rng.integers(low, stop, count, dtype)
        else:
            part = rng.random(count, np.float64 if dtype == np.float64 else np.float32) * 8 - 4
        yield slice(first, first + count), part.astype(dtype, copy=False)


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
