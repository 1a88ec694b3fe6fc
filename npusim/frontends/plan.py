"""The host's side of a launch: what the user asked for, and what the tiling makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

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
    """A tensor in GM, on a 512 B boundary. A small input may have `values`, which a kernel may branch on."""

    shape: Shape
    dtype: DType
    role: Literal["input", "output", "inout", "workspace"] = "input"
    values: Array | None = None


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
