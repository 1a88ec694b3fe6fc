"""How an operator describes itself: its checks and tiling, its kernels, and its reference."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from npusim.dtypes import Array, DType
from npusim.lang.study import Study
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


@dataclass(frozen=True)
class Kernel:
    """A kernel and its tiling key. A `candidate` is a proposal that the tiling rule never picks.

    With `record_once`, `block_idx` is an index like that of `core.loop`, and cores that differ only in their
    addresses share one recording. The kernel must have no side effects.
    """

    function: Callable[..., None]
    _: KW_ONLY
    key: int = 0
    auto_sync: bool = True
    candidate: bool = False
    record_once: bool = False


@dataclass(frozen=True)
class Operator:
    """`plan` raises `InputError` for a call that the operator refuses.

    `attributes` maps each name to its default. `reference(call, **arrays)` takes a copy of each input and
    in-place tensor, and returns the expected array of each output and in-place tensor by name.
    `study` states the tiling rule for `npusim validate`.
    """

    name: str
    plan: Callable[[Call], Plan]
    kernels: Mapping[str, Kernel]
    _: KW_ONLY
    attributes: Mapping[str, Any] = field(default_factory=dict)
    reference: Callable[..., Mapping[str, Array]] | None = None
    study: Study | None = None
