"""How an operator describes itself: its checks and tiling, its kernels, its reference and its rule."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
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
class Clause:
    """A condition beside the threshold. Where it does not hold, the rule picks the kernel `otherwise`.

    A `correctness` clause guards results, not speed: its price is shown, and every other rule keeps it.
    `note` is added to the finding on the clause.
    """

    text: str
    holds: Callable[[Call, Plan], bool]
    otherwise: str
    _: KW_ONLY
    correctness: bool = False
    note: str = ""


@dataclass(frozen=True)
class Study:
    """A rule that picks the kernel `below` where step < `threshold(dtype)`, and else `above`.

    A step is a place on the rule's axis, in elements. `step(call, plan)` finds it for any call, and
    `shapes(step, elements)` gives the inputs, one shape each, that have this step and about that size.
    `attrs` go with those shapes. The first of `clauses` that does not hold overrules the threshold.

    `steps_bytes` are the ends of the axis. The crossover is found at `size_bytes`, and regret is taken at
    `grid_bytes` too. `dtypes` and `platforms` are studied by default. `others(step, elements)` yields the
    shapes and attributes of calls off the axis, on which clauses and candidate kernels are also tried.
    """

    _: KW_ONLY
    below: str
    above: str
    threshold: Callable[[DType], int]
    step: Callable[[Call, Plan], int]
    shapes: Callable[[int, int], Sequence[Shape]]
    axis: str = "step"
    attrs: Mapping[str, Any] = field(default_factory=dict)
    clauses: Sequence[Clause] = ()
    steps_bytes: tuple[int, int] = (16, 65_536)
    size_bytes: int = 40_000_000
    grid_bytes: Sequence[int] = ()
    dtypes: Sequence[str] = ("float32",)
    platforms: Sequence[str] = ("950", "a2", "a3", "310p", "kirin")
    others: Callable[[int, int], Iterable[tuple[Sequence[Shape], Mapping[str, Any]]]] | None = None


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
