"""How an operator describes itself: its checks and tiling, its kernels, its reference and its rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from npusim.dtypes import Array
from npusim.frontends.plan import Call, Plan
from npusim.frontends.study import Study
from npusim.program.cube import KernelKind


@dataclass(frozen=True)
class Kernel:
    """A kernel and its tiling key. A `candidate` is a proposal that the tiling rule never picks.

    `auto_sync` is the compiler's, which adds nothing to a kernel on the C API unless it is `"always"`.
    Cores that differ only in their addresses share one recording if the kernel is proved to have no side
    effects; `record_once` vouches for that. A sweep or a search that names no
    kernel leaves this one out of the calls for which `serves` is false.

    `kind` says which cores run each block: a vector core, a `"cube"` core, or with `"mix_1_1"` and
    `"mix_1_2"` a cube core and one or two vector cores. All run `function`, which tells them apart by
    `core.is_cube`.
    """

    function: Callable[..., None]
    _: KW_ONLY
    key: int = 0
    auto_sync: bool | Literal["always"] = True
    candidate: bool = False
    kind: KernelKind = "vector"
    record_once: bool = False
    serves: Callable[[Call], bool] | None = None


@dataclass(frozen=True)
class Operator:
    """`plan` raises `InputError` for a call that the operator refuses.

    `attributes` maps each name to its default. `reference(call, **arrays)` takes a copy of each input and
    in-place tensor, and returns the expected array of each output and in-place tensor by name.
    `rtol` and `atol` are its tolerance for floats, for all dtypes or by name; with neither, bits must match.
    `study` states the tiling rule for `npusim validate`. `ranges` has the values that `npusim tune` tries for
    some attributes, such as `{"buffers": (1, 2)}`; name only those that leave the result as it is.
    """

    name: str
    plan: Callable[[Call], Plan]
    kernels: Mapping[str, Kernel]
    _: KW_ONLY
    attributes: Mapping[str, Any] = field(default_factory=dict)
    reference: Callable[..., Mapping[str, Array]] | None = None
    study: Study | None = None
    rtol: float | Mapping[str, float] = 0.0
    atol: float | Mapping[str, float] = 0.0
    ranges: Mapping[str, Sequence[Any]] = field(default_factory=dict)
