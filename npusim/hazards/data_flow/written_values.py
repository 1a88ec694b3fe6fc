"""Whether two writes store the same value, without the tensors' data.

Each byte of GM is given a made-up value that follows from its address, and the few instructions behind the
bytes in question are evaluated on those. Whatever cannot be followed gets a value that equals no other.
"""

from itertools import islice
from zlib import crc32

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.data_flow.cursor import Cursor, Step
from npusim.hazards.data_flow.dependence import can_try, try_compute
from npusim.hazards.spans import address_at, offset_of
from npusim.program import instructions as isa
from npusim.program.memory import Buffer, MovingSpan, PhasedSpan, Span
from npusim.program.scalars import Constant, Counted, Registers, Slot

TRIALS = 7
"""The last is not evaluated. It repeats the first, except in a result that no trial moves."""
MAX_STEPS = 20_000
MAX_DEPTH = 48
"""How far a value is followed: instructions passed, and vector instructions evaluated one behind another."""


def made_up(addresses: Array, source: object = "GM") -> Array:
    """A byte for each trial and address.

    As floats of any width, the first trial is positive and the next three have either sign. Half of the fifth
    is zero. The sixth has 14-bit integers in its 32-bit words, which are tiny as floats.
    """
    bits, words = _mixed(addresses, source), _mixed(addresses // 8, source)
    drawn = (bits >> np.arange(64 - 6 * TRIALS, 64, 6, dtype=np.uint64)[:, None]).astype(np.uint8) % 64
    values: Array = drawn % 16 + 0x38 | (drawn & 16) << 3
    values[0] &= 0x7F
    values[4] *= words >> np.uint64(63) == 1
    values[5] = drawn[5] * (addresses % 4 < 2)
    values[-1] = values[0]
    return values


def _mixed(numbers: Array, source: object) -> Array:
    mixed: Array = numbers.astype(np.uint64) + np.uint64(crc32(repr(source).encode()) << 32)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return mixed


def _is_constant(values: Array) -> bool:
    return bool((values == values[0]).all())


def _fingerprint(name: str, inputs: list[Array], count: int, width: int) -> Array:
    """The bytes of `count` elements, each of which follows from its share of every operand."""
    sums = np.zeros(count, np.uint64)
    for number, values in enumerate(inputs):
        shares = count if values.shape[1] % count == 0 else 1
        parts = values.T.reshape(shares, -1)
        sums += (parts * _mixed(np.arange(parts.shape[1]), number)).sum(axis=1)
    return (_mixed(sums[:, None] + np.arange(width, dtype=np.uint64), name) >> 56).astype(np.uint8).ravel()


def _writes_to(instruction: isa.Instruction, space: str) -> bool:
    return any(write and region.buffer.space == space for _, region, write in isa.accesses(instruction))


def _is_fixed(origin: object) -> bool:
    """Whether an origin stands for one value, the same on every trip of a loop."""
    if isinstance(origin, tuple):
        return all(map(_is_fixed, origin))
    if isinstance(origin, Counted):
        return isinstance(origin.value, int)
    return origin is not None and not isinstance(origin, MovingSpan | PhasedSpan)


class WrittenValues:
    """The values in one core."""

    def __init__(self, core: int, cursor: Cursor) -> None:
        self._core, self._cursor = core, cursor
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

    def refills(self, position: int, since: int, buffer: Buffer, addresses: Array) -> bool:
        """Whether a fill writes to some local bytes what the last write, a fill before `since`, left there.

        A fill in a loop never counts, as the trips that a check skips may have other values.
        """
        earlier = islice(self._cursor.beyond(position, -1, buffer), MAX_STEPS)
        last = next((step for step in earlier if _writes_to(step.instruction, buffer.space)), None)
        if last is None or last.position >= since:
            return False
        self._results.clear()
        values = []
        for step in last, self._cursor.at(position):
            if step.trips or not isinstance(fill := step.instruction, isa.Vector) or fill.src:
                return False
            span = fill.dst[0].region.at(())
            if (offsets := offset_of(span, addresses)).min() < 0:
                return False
            found, written = self._produced(step, 0, span, offsets)
            values.append(found if written.all() else made_up(addresses, step.position))
        return np.array_equal(values[0], values[1])

    def _in_local(self, position: int, buffer: Buffer, addresses: Array) -> Array:
        values, unknown = made_up(addresses, (buffer.space, self._core, position)), np.arange(addresses.size)
        for step in islice(self._cursor.beyond(position, -1, buffer), MAX_STEPS):
            if not unknown.size:
                break
            regions = [region for _, region, write in isa.accesses(step.instruction) if write]
            for number, region in enumerate(regions):
                if region.buffer.space == buffer.space and (span := region.at(step.trips)).bytes:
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
            if isinstance(origin, Constant | Counted):
                stored = Registers(step.trips, {}, {}).read(origin, instruction.dtype)
                return np.tile(stored.view(np.uint8)[place], (TRIALS, 1)), everywhere
            if _is_fixed(origin):
                return made_up(place, (origin, instruction.dtype)), everywhere
        if isinstance(instruction, isa.Vector) and (results := self._computed(step, instruction)):
            return results[number][0][:, offsets], results[number][1][offsets]
        return made_up(offsets, (self._core, position)), everywhere

    def _copied(self, step: Step, copy: isa.Copy, dst: Span, offsets: Array) -> Array:
        src = copy.src.at(step.trips)
        if src.buffer.is_local:
            return self._in_local(step.position, src.buffer, address_at(src, offsets))
        if not copy.padding:
            return made_up(address_at(src, offsets))
        if copy.expands:  # its padding is not by bursts
            return made_up(offsets, (self._core, step.position))
        burst, place = np.divmod(offsets, dst.length)
        padding = copy.padding
        row, inner = src.bytes // dst.bursts, place - padding.left_bytes
        is_data = (inner >= 0) & (inner < row)
        values = made_up(address_at(src, burst * row + np.where(is_data, inner, place % padding.width)))
        if isinstance(padding.fill, Slot):
            values[:, ~is_data] = made_up(offsets[~is_data], (self._core, step.position))
        elif (fill := padding.pattern(Registers(step.trips, {}, {}))) is not None:
            values[:, ~is_data] = fill[place[~is_data] % padding.width]
        return values

    def _computed(self, step: Step, vector: isa.Vector) -> list[tuple[Array, Array]] | None:
        """A result that no trial moves, such as a test for NaN, may still depend on its operands.

        So its last trial gets a value that equals only that of the same operation on the same operands.
        """
        if step.position not in self._results and self._depth < MAX_DEPTH and can_try(vector, step.trips):
            self._depth += 1
            spans = [operand.region.at(step.trips) for operand in vector.src]
            inputs = [
                self._in_local(step.position, s.buffer, address_at(s, np.arange(s.bytes))) for s in spans
            ]
            self._depth -= 1
            trials = [
                try_compute(vector, step.trips, [values[trial] for values in inputs]) or []
                for trial in range(TRIALS - 1)
            ]
            found = []
            for operand, *results in zip(vector.dst, *trials, strict=False):
                values, width = np.array([raw for raw, _ in (*results, results[0])]), operand.dtype.itemsize
                if values.size and _is_constant(values) and not all(map(_is_constant, inputs)):
                    values[-1] = _fingerprint(vector.name, inputs, values.shape[1] // width, width)
                found.append((values, results[0][1]))
            self._results[step.position] = found
        return self._results.get(step.position)
