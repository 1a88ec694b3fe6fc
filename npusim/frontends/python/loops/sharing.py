"""Giving one recording to several cores.

The kernel is recorded with its core index as the outermost loop index. The guards then say for how many
further cores the recording holds, and each of those gets it with its own addresses put in.
"""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from npusim.frontends.python.loops.reach import Reach, Unprovable
from npusim.frontends.python.recording.index import Frame
from npusim.program.instructions import Flag
from npusim.program.memory import Affine, MovingSpan, Span

_Maker = Callable[[int], Any]


def cores_alike(frame: Frame, most: int) -> int:
    """How many cores, from the recorded one on, take the same path through the kernel."""
    if frame.modulus > 1:
        return 1
    return min(
        [most] + [margin // -terms[0][1] + 1 for terms, margin in frame.guards.items() if terms[0][1] < 0]
    )


def template(node: Any) -> _Maker:
    """A function from a core index to `node` with that index put in."""
    return _maker(node) or (lambda _: node)


def _maker(node: Any) -> _Maker | None:
    """None stands for a node that holds no index."""
    if isinstance(node, Affine):
        base, slope, inner = node.base, node.slopes[0], node.slopes[1:]
        return (
            (lambda core: Affine(base + slope * core, inner)) if inner else lambda core: base + slope * core
        )
    if isinstance(node, Flag | Span) or not isinstance(node, Struct | tuple):
        return None
    parts = list(node if isinstance(node, tuple) else astuple(node))
    makers = [(place, maker) for place, part in enumerate(parts) if (maker := _maker(part))]
    if not makers:
        return None
    kind: Any = Span if isinstance(node, MovingSpan) and len(node.start.slopes) == 1 else type(node)

    def make(core: int) -> Any:
        for place, maker in makers:
            parts[place] = maker(core)
        return tuple(parts) if kind is tuple else kind(*parts)

    return make


def state_of(*held: object) -> object:
    """What a kernel can reach, or None if that is unknown.

    If a core leaves it as it was, it has no side effects.
    """
    try:
        tokens, indices = Reach(lambda: held).snapshot()
    except Unprovable:
        return None
    return tokens, [(id(index), index) for index, _ in indices]  # a core's index differs from an equal one
