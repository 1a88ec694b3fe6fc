"""Whether two writes store the same value, or a read is ever used, without the tensors' data.

Each byte of GM is given a made-up value that follows from its address, and the few instructions behind the
bytes in question are evaluated on those. Whatever cannot be followed gets a value that equals no other.
"""

from collections.abc import Sequence
from itertools import islice
from zlib import crc32

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.cursor import Cursor, Step
from npusim.hazards.spans import address_at, offset_of
from npusim.program import instructions as isa
from npusim.program.memory import Buffer, MovingSpan, PhasedSpan, Span
from npusim.program.program import Block

TRIALS = 4
MAX_STEPS = 20_000
MAX_DEPTH = 48
"""How far a value is followed: instructions passed, and vector instructions evaluated one behind another."""


def made_up(addresses: Array, source: object = "GM") -> Array:
    """A byte for each trial and address. As the top byte of a float of any width, each is an ordinary one."""
    mixed = addresses.astype(np.uint64) + np.uint64(crc32(repr(source).encode()) << 32)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    shifts = np.arange(64 - 4 * TRIALS, 64, 4, dtype=np.uint64)[:, None]
    values: Array = (mixed >> shifts).astype(np.uint8) % 16 + 0x38
    return values


def try_compute(vector: isa.Vector, inputs: Sequence[Array]) -> list[tuple[Array, Array]] | None:
    """The bytes of each result, and which of them are written; None if made-up bytes will not do."""
    try:
        with np.errstate(all="ignore"):
            results = vector.compute(
                *(raw.view(src.dtype) for raw, src in zip(inputs, vector.src, strict=True))
            )
            return [
                (
                    np.ascontiguousarray(np.ma.filled(result, 0), dst.dtype).reshape(-1).view(np.uint8),
                    ~np.ma.getmaskarray(result).repeat(dst.dtype.itemsize),
                )
                for result, dst in zip(results, vector.dst, strict=True)
            ]
    except Exception:  # a scalar operand that only a run on data knows, or a made-up index
        return None


def _is_fixed(origin: object) -> bool:
    """Whether an origin stands for one value, the same on every trip of a loop."""
    if isinstance(origin, tuple):
        return all(map(_is_fixed, origin))
    return origin is not None and not isinstance(origin, MovingSpan | PhasedSpan)


class Values:
    """The values in one core."""

    def __init__(self, core: int, body: Block) -> None:
        self._core, self._cursor = core, Cursor(body)
        self._results: dict[int, list[tuple[Array, Array]] | None] = {}
        self._depth = 0

    def written(self, position: int, addresses: Array) -> Array:
        """What the instruction at a position writes to some of its addresses in GM."""
        step = self._cursor.at(position)
        self._results.clear()
        span = isa.accesses(step.instruction)[-1][1].at(step.trips)
        return self._produced(step, 0, span, offset_of(span, addresses))[0]

    def changes(self, position: int, addresses: Array) -> Array:
        """Those of the addresses where a write does not just put back what the core read there."""
        changed: Array = addresses[(self.written(position, addresses) != made_up(addresses)).any(axis=0)]
        return changed

    def are_spare(self, position: int, addresses: Array) -> bool:
        """Whether some bytes that a copy brings in go unused, while others that it brings are used."""
        _, copy, trips = self._cursor.at(position)
        if not isinstance(copy, isa.Copy) or copy.expands:
            return False
        src, dst = copy.src.at(trips), copy.dst.at(trips)
        burst, offset = np.divmod(offset_of(src, addresses), src.bytes // dst.bursts)
        some = address_at(dst, burst * dst.length + offset + (copy.padding.left_bytes if copy.padding else 0))
        every = address_at(dst, np.arange(dst.bytes))
        return not self._is_used(position, dst.buffer, some) and self._is_used(position, dst.buffer, every)

    def _is_used(self, position: int, buffer: Buffer, live: Array) -> bool:
        """Whether any of some bytes of UB is read before it is overwritten."""
        for count, (_, instruction, trips) in enumerate(self._cursor.beyond(position, 1, buffer)):
            for _, region, write in isa.accesses(instruction):
                if region.buffer.space == "UB" and (span := region.at(trips)).bytes:
                    hit = offset_of(span, live) >= 0
                    if hit.any() and not write:
                        return True
                    live = live[~hit]
            if not live.size or count > MAX_STEPS:
                return bool(live.size)
        return False

    def _in_ub(self, position: int, buffer: Buffer, addresses: Array) -> Array:
        values, unknown = made_up(addresses, ("UB", self._core, position)), np.arange(addresses.size)
        for step in islice(self._cursor.beyond(position, -1, buffer), MAX_STEPS):
            if not unknown.size:
                break
            regions = [region for _, region, write in isa.accesses(step.instruction) if write]
            for number, region in enumerate(regions):
                if region.buffer.space == "UB" and (span := region.at(step.trips)).bytes:
                    offsets = offset_of(span, addresses[unknown])
                    if (hit := np.flatnonzero(offsets >= 0)).size:
                        found, written = self._produced(step, number, span, offsets[hit])
                        values[:, unknown[hit[written]]] = found[:, written]
                        unknown = np.delete(unknown, hit[written])
        return values

    def _produced(self, step: Step, number: int, span: Span, offsets: Array) -> tuple[Array, Array]:
        """Some bytes of an instruction's result `number`, and which of them it really writes."""
        position, instruction, _ = step
        everywhere = np.ones(offsets.size, bool)
        if isinstance(instruction, isa.Copy) and not instruction.atomic:
            return self._copied(step, instruction, span, offsets), everywhere
        if isinstance(instruction, isa.Store):
            origin, place = instruction.origin, offsets % instruction.dtype.itemsize
            if isinstance(origin, bytes):
                return np.tile(np.frombuffer(origin, np.uint8)[place], (TRIALS, 1)), everywhere
            if _is_fixed(origin):
                return made_up(place, (origin, instruction.dtype)), everywhere
        if isinstance(instruction, isa.Vector) and (results := self._computed(step, instruction)):
            return results[number][0][:, offsets], results[number][1][offsets]
        return made_up(offsets, (self._core, position)), everywhere

    def _copied(self, step: Step, copy: isa.Copy, dst: Span, offsets: Array) -> Array:
        src = copy.src.at(step.trips)
        if copy.pipe is isa.Pipe.MTE3:
            return self._in_ub(step.position, src.buffer, address_at(src, offsets))
        if not copy.padding:
            return made_up(address_at(src, offsets))
        burst, place = np.divmod(offsets, dst.length)
        row, fill, inner = src.bytes // dst.bursts, copy.padding.fill, place - copy.padding.left_bytes
        is_data = (inner >= 0) & (inner < row)
        first = place % fill if isinstance(fill, int) else 0
        values = made_up(address_at(src, burst * row + np.where(is_data, inner, first)))
        if isinstance(fill, bytes):
            values[:, ~is_data] = np.frombuffer(fill, np.uint8)[place[~is_data] % len(fill)]
        return values

    def _computed(self, step: Step, vector: isa.Vector) -> list[tuple[Array, Array]] | None:
        if step.position not in self._results and self._depth < MAX_DEPTH:
            self._depth += 1
            spans = [operand.region.at(step.trips) for operand in vector.src]
            inputs = [self._in_ub(step.position, s.buffer, address_at(s, np.arange(s.bytes))) for s in spans]
            self._depth -= 1
            trials = [
                try_compute(vector, [values[trial] for values in inputs]) or [] for trial in range(TRIALS)
            ]
            self._results[step.position] = [
                (np.array([values for values, _ in results]), results[0][1])
                for results in zip(*trials, strict=False)
            ]
        return self._results.get(step.position)
