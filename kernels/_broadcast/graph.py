"""What an operator tells the scheduler: its steps, and the slot of UB that each writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple


class Step(NamedTuple):
    """`op` writes `slots[parity of the tile]`. Its sources are earlier steps, by number."""

    op: str
    sources: tuple[int, ...]
    slots: tuple[int, int]
    input: int = -1  # what a load or a broadcast brings in


@dataclass(frozen=True, eq=False)
class Graph:
    """`work` lists, in issue order, an input's name to load it, or a result's name, operation and sources.

    `slots` has a list for each element size, without and with UB broadcast. It has an item for each step,
    casts included: `p/q` alternates between tiles, and `a>b` loads into a and broadcasts into b.
    """

    name: str
    inputs: tuple[str, ...]
    dtypes: tuple[str, ...]
    work: Sequence[str]
    slots: Mapping[int, tuple[str, str]]
    infers_broadcast: bool = True  # else y takes the shape of the first input


@cache
def steps_of(graph: Graph, element_bytes: int, in_ub: bool) -> tuple[Step, ...]:
    """Two-byte types are widened after each load and narrowed at the end."""
    slots = iter(graph.slots[element_bytes][in_ub].replace(">", ", ").split(", "))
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
            if element_bytes == 2:
                add("widen", [len(steps) - 1])
        named[name] = len(steps) - 1
    if element_bytes == 2:
        add("narrow", [len(steps) - 1])
    return tuple(steps)


def slot_count(steps: Sequence[Step]) -> int:
    return 1 + max(slot for step in steps for slot in step.slots)
