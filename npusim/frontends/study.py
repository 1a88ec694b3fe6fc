"""How an operator states its choice between kernels, so that `npusim validate` can test it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from npusim.dtypes import DType
from npusim.frontends.plan import Call, Plan, Shape


@dataclass(frozen=True)
class Clause:
    """A condition beside the threshold. Where it does not hold, the rule picks the kernel `otherwise`.

    A `correctness` clause guards results, not speed: its price is shown, and every other rule keeps it.
    `note` is added to the finding on the clause. `code` is the condition in C++, over the study's facts.
    """

    text: str
    holds: Callable[[Call, Plan], bool]
    otherwise: str
    _: KW_ONLY
    correctness: bool = False
    note: str = ""
    code: str = ""


@dataclass(frozen=True)
class Study:
    """A rule that picks the kernel `below` where step < `threshold(dtype)`, and else `above`.

    A step is a place on the rule's axis, in elements. `step(call, plan)` finds it for any call, and
    `shapes(step, elements)` gives the inputs, one shape each, that have this step and about that size.
    `attrs` go with those shapes. The first of `clauses` that does not hold overrules the threshold.

    `steps_bytes` are the ends of the axis. The crossover is found at `size_bytes`, and regret is taken at
    `grid_bytes` too. `dtypes` and `platforms` are studied by default. `others(step, elements)` yields the
    shapes and attributes of calls off the axis, on which clauses and candidate kernels are also tried.

    A recommended rule compares the step, the size, the element width and `facts`, which are further whole
    numbers that tiling code knows. It is optimised for calls that are log-uniform in size within
    `workload_bytes` and in step within `workload_steps_bytes`, with attributes in the shares of `mix`.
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
    facts: Mapping[str, Callable[[Call, Plan], int]] = field(default_factory=dict)
    workload_bytes: tuple[int, int] | None = None
    workload_steps_bytes: tuple[int, int] | None = None
    mix: Sequence[tuple[float, Mapping[str, Any]]] = ()
