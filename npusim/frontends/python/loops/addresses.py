"""Rewriting the numbers in instructions that may follow a loop."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

from msgspec import Struct
from msgspec.structs import astuple

from npusim.program.instructions import Barrier, Line, SetFlag, WaitFlag
from npusim.program.memory import Address, Affine, Buffer, MovingSpan, PhasedSpan, Span
from npusim.program.program import Block, Loop
from npusim.program.scalars import Constant, Counted, Slot
from npusim.program.units import Pipe

Change: TypeAlias = Callable[[int, tuple[int, ...]], tuple[int, tuple[int, ...]]]
"""From an address's base and slopes to new ones."""

_FIXED = frozenset(
    (int, bool, str, type(None), Pipe, SetFlag, WaitFlag, Barrier, Line, Buffer, Constant, Slot)
)


def map_addresses(node: Any, change: Change) -> Any:
    """An instruction, a loop or a block with each of its addresses changed, in a fixed order."""
    kind: Any = type(node)
    if kind is tuple or _is_open(kind):
        parts = node if kind is tuple else astuple(node)
        new = [part if type(part) in _FIXED else map_addresses(part, change) for part in parts]
        return tuple(new) if kind is tuple else kind(*new)
    if kind is Span or kind is MovingSpan:
        start = _changed(node.start, change)
        moved: Any = MovingSpan if isinstance(start, Affine) else Span
        return moved(node.buffer, start, node.length, node.dims)
    if kind is PhasedSpan:
        start, phase = _changed(node.start, change), _changed(node.phase, change)
        return PhasedSpan(node.buffer, start, node.length, node.window, node.pitch, phase)
    if kind is Counted:
        return Counted(_changed(node.value, change), node.modulus)
    return node


@cache
def _is_open(kind: type) -> bool:
    """Whether its fields may hold regions and counted numbers."""
    return issubclass(kind, Struct) and kind not in (*_FIXED, Span, MovingSpan, PhasedSpan, Counted)


def _changed(address: Address, change: Change) -> Address:
    base, slopes = (
        change(address.base, address.slopes) if isinstance(address, Affine) else change(address, ())
    )
    while slopes and not slopes[-1]:
        slopes = slopes[:-1]
    return Affine(base, slopes) if slopes else base


def from_trip_zero(loop: Loop, depth: int) -> Block:
    """The instructions of a loop at `depth`, in a form that does not show where its trips start."""
    first, turns = loop.trips.start, len(loop.bodies)

    def on_trip(trip: int, keep: int) -> Change:
        def change(base: int, slopes: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
            return base + trip * sum(slopes[depth : depth + 1]), slopes[: depth + keep] + slopes[depth + 1 :]

        return change

    if len(loop.trips) > turns:
        return (Loop(range(len(loop.trips)), map_addresses(loop.bodies, on_trip(first, 1))),)
    pairs = zip(loop.trips, loop.bodies, strict=True)
    return tuple(node for trip, body in pairs for node in map_addresses(body, on_trip(trip, 0)))
