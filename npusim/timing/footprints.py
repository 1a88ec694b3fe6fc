"""The least that a launch must read from HBM and write to it, from the addresses in its Program."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod

import numpy as np

from npusim.dtypes import Array
from npusim.platforms import Hardware
from npusim.program import instructions as isa
from npusim.program.memory import Address, Affine, PhasedSpan, Span
from npusim.program.program import Program, recorded

_MAX_PIECES, _MAX_TRIPS = 100_000, 30_000
"""An instruction's bursts, and its trips, are listed one by one up to this many."""
_MERGED_PIECES = 200_000
"""The pieces of a launch are merged whenever so many have come."""


def least_touched_bytes(program: Program, hardware: Hardware) -> int:
    """Of all the units of L2 that a launch reads or writes."""
    footprints = Footprints(hardware)
    for core in program.cores:
        for instruction, loops in recorded(core.body):
            if not isinstance(instruction, isa.Vector):
                footprints.add(instruction, loops)
    return footprints.touched_bytes()


class Footprints:
    """The distinct GM bytes that are fetched and written, as ranges with the bytes touched in each."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._pieces: defaultdict[str, list[Array]] = defaultdict(list)
        self._read: set[object] = set()
        self._room = _MERGED_PIECES
        self.all_allocate = True

    def next_core(self) -> None:
        self._read.clear()

    def add(self, instruction: isa.Instruction, loops: Sequence[range]) -> None:
        for _, region, write in isa.accesses(instruction):
            if region.buffer.is_local or isinstance(region, PhasedSpan) or not region.at(()).bytes:
                continue
            is_copy = isinstance(instruction, isa.Copy)
            allocates = isinstance(instruction, isa.Copy | isa.ScalarAccess) and instruction.allocate
            l2, key = self._hardware.l2, (region, tuple(loops))
            unit = l2.unit_bytes if allocates and l2.bytes else 1
            pieces = _pieces_over(region.at(()), region.start, loops, unit)
            if write and (is_copy or l2.bytes):
                self._pieces["written"].append(pieces)
            if not (write and is_copy):
                self._pieces["read"].append(pieces)
                self.all_allocate &= allocates
                if allocates:
                    self._read.add(key)
            elif (
                key not in self._read and l2.bytes
            ):  # L2 may then hold these bytes without having fetched them
                self._pieces["unfetched"].append(pieces)
            self._room -= len(pieces)
        if self._room < 0:
            for listed in self._pieces.values():
                listed[:] = [_merged(np.concatenate(listed))]
            self._room = max(_MERGED_PIECES, *(len(listed[0]) for listed in self._pieces.values()))

    def touched_bytes(self) -> int:
        return _covered(self._pieces["read"] + self._pieces["written"])

    def hbm_bytes(self, warm: bool) -> tuple[float, float]:
        """The least bytes read from HBM, and written to it."""
        capacity = self._hardware.l2.bytes * self._hardware.l2.usable_fraction
        read: float = _covered(self._pieces["read"] + self._pieces["unfetched"])
        read -= _covered_at_most(self._pieces["unfetched"]) + capacity * warm
        written = _covered(self._pieces["written"]) - capacity
        return max(read, 0), max(written, 0)


def _pieces_over(span: Span, address: Address, loops: Sequence[range], unit: int) -> Array:
    """The pieces of an access on all trips. Trips that leave no gap are one piece, and so are too many."""
    slopes = address.slopes if isinstance(address, Affine) else ()
    moves = [(slope, trips) for slope, trips in zip(slopes, loops, strict=False) if slope]
    first = span.start + sum(min(slope * trips[0], slope * trips[-1]) for slope, trips in moves)
    starts, length = np.array([first], dtype=np.int64), span.length
    steps = sorted((abs(slope * trips.step), len(trips)) for slope, trips in moves)
    while steps and not span.dims and steps[0][0] <= length:
        step, count = steps.pop(0)
        length += (count - 1) * step
    span = Span(span.buffer, span.start, length, span.dims)
    if prod(count for _, count in steps) > _MAX_TRIPS:
        (low, high, least, _), *_ = _pieces(span, starts, unit)
        high += span.stop - span.start + sum((count - 1) * step for step, count in steps) + unit
        return np.array([[low, high, least, high - low]])
    for step, count in steps:
        starts = (starts[:, None] + step * np.arange(count)).ravel()
    return _pieces(span, starts, unit)


def _pieces(span: Span, starts: Array, unit: int) -> Array:
    """Rows of a low address, a high one, and the least and the most bytes touched in between."""
    if span.dims and starts.size * span.bursts <= _MAX_PIECES and span.length >= unit:
        starts = (starts[:, None] + span.burst_starts() - span.start).ravel()
        span = Span(span.buffer, span.start, span.length)
    low, high = starts // unit * unit, -(-(starts + span.stop - span.start) // unit) * unit
    least = most = high - low
    if len(span.dims) > 1 or (span.dims and span.dims[0][1] - span.length >= unit):
        bursts = span.bursts if len(span.dims) == 1 else 1
        least = np.full_like(low, bursts * -(-span.length // unit) * unit)
        most = np.minimum(most, span.bursts * (-(-span.length // unit) + 1) * unit)
    return np.column_stack([low, high, least, most])


def _merged(rows: Array) -> Array:
    """With the ranges that are touched throughout as one, where they meet."""
    is_solid = rows[:, 2] == rows[:, 1] - rows[:, 0]
    if not is_solid.any():
        return rows
    low, high = np.sort(rows[is_solid, :2], axis=0).T
    gaps = np.flatnonzero(low[1:] > high[:-1])
    low, high = low[np.append(0, gaps + 1)], high[np.append(gaps, -1)]
    return np.concatenate([np.column_stack([low, high, high - low, high - low]), rows[~is_solid]])


def _covered(pieces: list[Array]) -> int:
    """The least number of distinct bytes: each range counts only for what cannot lie in an earlier one."""
    if not pieces:
        return 0
    rows = np.concatenate(pieces)
    low, high, least, _ = rows[np.argsort(rows[:, 0], kind="stable")].T
    reach = np.concatenate([low[:1], np.maximum.accumulate(high)[:-1]])
    return int(np.maximum(least - np.maximum(reach - low, 0), 0).sum())


def _covered_at_most(pieces: list[Array]) -> int:
    if not pieces:
        return 0
    rows = np.concatenate(pieces)
    solid = np.column_stack([rows[:, :2], rows[:, 1] - rows[:, 0], rows[:, 3]])
    return min(_covered([solid]), int(rows[:, 3].sum()))
