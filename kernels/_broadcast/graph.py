"""What an operator tells the scheduler: its steps, and the slot of UB that each writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

WIDENED = ("float16", "bfloat16")
"""These are computed in float32, and rounded once at the end."""


class Step(NamedTuple):
    """`op` writes `slots[parity of the tile]`. Its sources are earlier steps, by number."""

    op: str
    sources: tuple[int, ...]
    slots: tuple[int, int]
    input: int = -1  # what a load or a broadcast brings in


@dataclass(frozen=True, eq=False)
class Graph:
    """`work` lists, in issue order, an input's name to load it, or a result's name, operation and sources.

    `slots` has a list without and one with UB broadcast, with an item for each step: `p/q` alternates between
    tiles, and `a>b` loads into a and broadcasts into b. `widened_slots` is for `WIDENED`, casts included.
    """

    name: str
    inputs: tuple[str, ...]
    dtypes: tuple[str, ...]
    work: Sequence[str]
    slots: tuple[str, str]
    widened_slots: tuple[str, str]
    infers_broadcast: bool = True  # else the output takes the shape of the first input

    @property
    def output(self) -> str:
        return self.work[-1].split()[0]


@cache
def steps_of(graph: Graph, widened: bool, in_ub: bool) -> tuple[Step, ...]:
    """A widened type is cast after each load, and back at the end."""
    slots = iter((graph.widened_slots if widened else graph.slots)[in_ub].replace(">", ", ").split(", "))
    steps: list[Step] = []
    named: dict[str, int] = {}

    def add(op: str, sources: Sequence[int], number: int = -1) -> None:
        pair = [int(slot) for slot in next(slots).split("/")]
        steps.append(Step(op, tuple(sources), (pair[0], pair[-1]), number))

    for line in graph.work:
        name, *definition = line.replace(" =", "").split()
        if definition:
            add(definition[0], [named[source] for source in definition[1:]])
        else:
            add("load", [], graph.inputs.index(name))
            if in_ub:
                add("broadcast", [len(steps) - 1], graph.inputs.index(name))
            if widened:
                add("widen", [len(steps) - 1])
        named[name] = len(steps) - 1
    if widened:
        add("narrow", [len(steps) - 1])
    return tuple(steps)


def slot_count(steps: Sequence[Step]) -> int:
    return 1 + max(slot for step in steps for slot in step.slots)
