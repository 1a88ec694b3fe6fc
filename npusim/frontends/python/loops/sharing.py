"""Giving one recording to several cores.

The kernel is recorded with its core index, and quotients of it, as the outermost indices. The guards then
say for which further cores the recording holds, and each of those gets it with its own addresses put in.
"""

from collections.abc import Callable, Sequence
from operator import mul
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from npusim.frontends.python.loops.bytecode import KNOWS_BYTECODE
from npusim.frontends.python.loops.reach import Reach, Unprovable
from npusim.frontends.python.recording.index import CORE_FRAMES, CoreNumbers
from npusim.program.instructions import Flag
from npusim.program.memory import Affine, MovingSpan, Span

_Maker = Callable[[Sequence[int]], Any]


def cores_alike(numbers: CoreNumbers) -> dict[int, Sequence[int]]:
    """The cores that take the recorded one's path through the kernel, each with its numbers."""
    rows = dict(enumerate(zip(*numbers.columns, strict=True)))
    for frame in numbers.frames:
        steps = numbers.values(0, ((frame, 1),))
        rows = {place: row for place, row in rows.items() if not steps[place] % frame.modulus}
        for terms, margin in frame.guards.items():
            margins = numbers.values(margin, terms)
            rows = {place: row for place, row in rows.items() if margins[place] >= 0}
    return {row[0]: row for row in rows.values()}


def template(node: Any) -> _Maker:
    """A function from a core's numbers to `node` with those put in."""
    return _maker(node) or (lambda _: node)


def _maker(node: Any) -> _Maker | None:
    """None stands for a node that holds no index."""
    if isinstance(node, Affine):
        base, slopes, inner = node.base, node.slopes[:CORE_FRAMES], node.slopes[CORE_FRAMES:]
        if inner:
            return lambda core: Affine(base + sum(map(mul, slopes, core)), inner)
        return lambda core: base + sum(map(mul, slopes, core))
    if isinstance(node, Flag | Span) or not isinstance(node, Struct | tuple):
        return None
    parts = list(node if isinstance(node, tuple) else astuple(node))
    makers = [(place, maker) for place, part in enumerate(parts) if (maker := _maker(part))]
    if not makers:
        return None
    kind: Any = Span if isinstance(node, MovingSpan) and len(node.start.slopes) <= CORE_FRAMES else type(node)

    def make(core: Sequence[int]) -> Any:
        for place, maker in makers:
            parts[place] = maker(core)
        return tuple(parts) if kind is tuple else kind(*parts)

    return make


def state_of(*held: object) -> object:
    """What a kernel can reach, or None if that is unknown.

    If a core leaves it as it was, it has no side effects.
    """
    if not KNOWS_BYTECODE:
        return None
    try:
        tokens, indices = Reach(lambda: held).snapshot()
    except Unprovable:
        return None
    return tokens, [(id(index), index) for index, _ in indices]  # a core's index differs from an equal one
