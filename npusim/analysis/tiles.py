"""Which tile each operation works on. Kernels do not say, so it is found by following the data through UB."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from npusim.analysis.activity import Activity
from npusim.dtypes import Array
from npusim.program import instructions as isa
from npusim.program.instructions import Instruction
from npusim.program.memory import Buffer, Region, Span
from npusim.program.units import Pipe

NO_TILE = -1
_MAX_PARTS = 8
"""A buffer that a kernel divides up by hand is followed in this many parts."""


class Residence(NamedTuple):
    """A tile's stay in a UB buffer, from the start of its first access to the end of its last."""

    buffer: Buffer
    tile: int
    start_ps: int
    end_ps: int


class _Access(NamedTuple):
    buffer: Buffer
    low: int
    high: int
    moves: bool  # its address changes from trip to trip, so the range is the whole buffer


class _Effect(NamedTuple):
    reads: list[_Access]
    writes: list[_Access]
    origin: str | None  # the GM tensor that a copy brings in
    patches: bool  # a scalar store, which changes a tile and does not replace it


def _access(region: Region) -> _Access:
    buffer = region.buffer
    if isinstance(region, Span):
        return _Access(buffer, region.start, region.stop, False)
    return _Access(buffer, buffer.address, buffer.address + buffer.bytes, True)


def _effect(instruction: Instruction) -> _Effect:
    sides: tuple[list[_Access], list[_Access]] = ([], [])
    for _, region, write in isa.accesses(instruction):
        if region.buffer.is_local:
            sides[write].append(_access(region))
    if isinstance(instruction, isa.Cube):  # a sum that an mmad adds to belongs to its latest operands
        sides[0][:] = [access for access in sides[0] if access not in sides[1]]
    origin = None
    if isinstance(instruction, isa.Copy) and instruction.pipe is Pipe.MTE2:
        origin = instruction.src.buffer.name
    elif isinstance(instruction, isa.Cube) and instruction.pipe is Pipe.MTE2 and instruction.src:
        origin = instruction.src[0].region.buffer.name
    return _Effect(*sides, origin, isinstance(instruction, isa.Store))


def ub_buffer(instruction: Instruction) -> Buffer | None:
    """The UB buffer that an instruction writes, or else reads."""
    effect = _effect(instruction)
    return next((access.buffer for access in effect.writes + effect.reads), None)


class _Follower:
    """Each fill of an input starts a tile, and whatever is computed from a tile belongs to it."""

    def __init__(self) -> None:
        self._parts: dict[Buffer, list[tuple[int, int, int]]] = {}  # address ranges and tiles, newest first
        self._unread: dict[Buffer, tuple[_Access, str | None]] = {}  # the latest write that nothing has used
        self._started: Counter[tuple[str | None, str]] = Counter()
        self._marked = self._started

    def follow(self, effect: _Effect) -> tuple[int, list[tuple[Buffer, int, bool]]]:
        """The tile of the next operation in program order, and the buffers that it touches.

        With each buffer come its tile, and whether the operation replaces contents that have been used.
        """
        touched = [(access.buffer, self._held(access), False) for access in effect.reads]
        tile = max([held for _, held, _ in touched], default=NO_TILE)
        sources = [access.buffer for access in effect.reads]
        for buffer in sources:
            self._unread.pop(buffer, None)
        for access in effect.writes:
            if not effect.reads:
                tile = self._fresh(access, effect)
            replaces = not (effect.patches or access.buffer in sources or access.buffer in self._unread)
            self._hold(access, tile)
            self._unread[access.buffer] = access, effect.origin
            touched.append((access.buffer, tile, replaces))
        return tile, touched

    def mark(self) -> None:
        self._marked = self._started.copy()

    def skip(self, laps: int, laps_since_mark: float) -> None:
        """Count the tiles of laps that did not run."""
        for stream, count in (self._started - self._marked).items():
            self._started[stream] += laps * round(count / laps_since_mark)

    def resident(self) -> set[tuple[Buffer, int]]:
        return {(buffer, tile) for buffer, parts in self._parts.items() for _, _, tile in parts}

    def _held(self, access: _Access) -> int:
        for low, high, tile in self._parts.get(access.buffer, ()):
            if low < access.high and access.low < high:
                return tile
        return NO_TILE

    def _hold(self, access: _Access, tile: int) -> None:
        buffer, low, high, _ = access
        if buffer.slot is not None:
            low, high = buffer.address, buffer.address + buffer.bytes
        kept = [part for part in self._parts.get(buffer, ()) if part[0] < low or part[1] > high]
        self._parts[buffer] = [(low, high, tile), *kept[: _MAX_PARTS - 1]]

    def _fresh(self, access: _Access, effect: _Effect) -> int:
        """The tile of a write that reads no UB."""
        buffer, queued = access.buffer, access.buffer.slot is not None
        earlier, origin = self._unread.get(buffer, (None, None))
        if effect.origin is None:
            if not queued:
                return self._held(access) if effect.patches else NO_TILE
            if earlier or (effect.patches and self._is_input(buffer)):
                return self._held(access)
        elif earlier:
            beside = access.moves or access.low >= earlier.high or access.high <= earlier.low
            is_tail = origin == effect.origin and access.high - access.low < earlier.high - earlier.low
            if (queued and (beside or origin is None)) or (beside and is_tail):
                return self._held(earlier)
        stream = effect.origin, buffer.name if queued else ""  # plain buffers may be taking turns
        self._started[stream] += 1
        return self._started[stream] - 1

    def _is_input(self, buffer: Buffer) -> bool:
        return any(origin is not None and name == buffer.name for origin, name in self._started)


def _in_program_order(activity: Activity, core: int, until_ps: float) -> Iterator[list[int]]:
    """The order, pipe, row, operation, start and end of the work that is dispatched before a time."""
    tables = []
    for pipe, lane in enumerate(activity.cores[core]):
        rows = np.flatnonzero(lane.is_work & (lane.dispatched <= until_ps))
        # Scalar work starts at the very time at which the instruction before it was dispatched.
        order = lane.dispatched[rows] * 2 + (pipe == 0)
        columns = (lane.operation, lane.start, lane.end)
        tables.append(np.column_stack([order, np.full_like(rows, pipe), rows, *(c[rows] for c in columns)]))
    table = np.concatenate(tables)
    tables.clear()
    order = np.argsort(table[:, 0], kind="stable")
    for first in range(0, len(order), 4096):
        yield from table[order[first : first + 4096]].tolist()


def _seams(activity: Activity, core: int, follower: _Follower) -> list[tuple[int, Callable[[], None]]]:
    """When the laps that stand for each skip begin and end, latest first, and what to do then."""
    seams: list[tuple[int, Callable[[], None]]] = []
    for measured, start, end, taken in activity.timing.skips:
        if core in taken:
            laps, period_ps = taken[core]
            seams += [
                (measured, follower.mark),
                (end, partial(follower.skip, laps, (start - measured) / period_ps)),
            ]
    return seams[::-1]


def follow_tiles(
    activity: Activity, core: int, window_ps: tuple[float, float] | None = None
) -> tuple[list[Array], list[Residence]]:
    """The tile of each row of each lane of a core, and the stays in UB that overlap a window.

    Given a window, it stops soon after it. Without one it lists no stays.
    """
    first, last = window_ps or (np.inf, np.inf)
    tiles = [np.full(len(lane.start), NO_TILE) for lane in activity.cores[core]]
    follower = _Follower()
    effects: dict[int, _Effect] = {}
    stays: dict[tuple[Buffer, int], list[int]] = {}
    ended: list[Residence] = []
    until = 2 * last - first if window_ps else np.inf
    seams = _seams(activity, core, follower)
    for count, (order, pipe, row, number, start, end) in enumerate(_in_program_order(activity, core, until)):
        while seams and seams[-1][0] <= order // 2:
            seams.pop()[1]()
        if number not in effects:
            effects[number] = _effect(activity.operations[number].instruction)
        tiles[pipe][row], touched = follower.follow(effects[number])
        for buffer, tile, replaces in touched:
            stay = stays.get((buffer, tile))
            if stay and not replaces:
                stay[1] = max(stay[1], end)
                continue
            if stay and stay[1] > first:
                ended.append(Residence(buffer, tile, *stay))
            stays[buffer, tile] = [start, end]
        if not count % 4096:  # forget the tiles that left before the window
            held = follower.resident()
            stays = {key: stay for key, stay in stays.items() if stay[1] > first or key in held}
    ended += [Residence(*key, *stay) for key, stay in stays.items() if stay[1] > first]
    return tiles, [stay for stay in ended if stay.start_ps < last]
