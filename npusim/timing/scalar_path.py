"""The scalar unit's way to GM, through its DCache: a load stalls its first use, and stores are posted."""

from collections import deque
from collections.abc import Generator, Iterator
from math import gcd
from typing import TypeAlias

from npusim.program.instructions import Atomic, Clean, Instruction, Load, Preload, ScalarAccess, Store
from npusim.program.memory import Span
from npusim.timing.costs import Costs, ns
from npusim.timing.dcache import DataCache
from npusim.timing.lines import distinct_lines
from npusim.timing.memory import SharedMemory
from npusim.timing.scalar_unit import ScalarUnit, Work

MAX_PIECES = 16
PIECE_LINES = 64
"""A scalar loop meets the other cores in shared memory once for each piece of it. As a shortcut, pieces grow
until `MAX_PIECES` of them would make the loop."""

_REGISTERS = 32  # no more loads than this can wait for their first use

Steps: TypeAlias = Generator[int, None, int]
"""Yields each time at which it must be resumed to use shared memory, and returns its end."""


class ScalarPath:
    """One core's DCache and its line fills."""

    def __init__(self, costs: Costs, memory: SharedMemory, exact: bool, unit: ScalarUnit, core: int) -> None:
        hardware = costs.hardware
        self._costs, self._memory, self._exact = costs, memory, exact
        self._unit, self._core = unit, core
        self._waits: list[int] = []  # of the loads that have followed each other
        self._works: dict[tuple[type, int], Work] = {}
        self._spec = hardware.dcache
        self.cache = DataCache(hardware.dcache)
        self._access_cycles = hardware.scalar.gm_access_cycles
        self._near_ps, self._far_ps = ns(hardware.dcache.miss_ns), ns(hardware.hbm.latency_ns)
        self._period_bytes = hardware.l2.unit_bytes
        self._fills_free_ps: dict[type, int] = {Store: 0, Preload: 0}
        self._arriving: deque[tuple[int, int, int]] = deque(maxlen=8)  # the latest preloads' ends and times
        self._stores_allocate = True
        self._asked_ps = 0  # when it last used shared memory
        self.idle_ps = 0  # when the last posted access completes

    def run(self, instruction: Instruction, span: Span | None, now: int) -> Steps:
        """A load, store, atomic, preload, clean or data barrier that starts at `now`."""
        if isinstance(instruction, Clean):
            self._unit.end_stretch()
            return (yield from self._clean(instruction, span, now))
        if span is None:
            self._unit.end_stretch()
            return max(now, self.idle_ps) + self._costs.dispatch_ps
        if not (size := span.bytes):
            return now
        if isinstance(instruction, Preload):
            end = yield from self._access(instruction, span, distinct_lines(span, self._spec.line_bytes), now)
            self._arriving.append((span.start, span.stop, self.idle_ps))
            return end
        assert isinstance(instruction, ScalarAccess)
        count, start = size // instruction.dtype.itemsize, now
        if self._arriving:
            low, high = span.start, span.stop
            start = max([now, *(time for first, stop, time in self._arriving if first < high and low < stop)])
        key = type(instruction), count
        work = self._works.get(key) or self._works.setdefault(key, self._costs.access(instruction, count))
        end = yield from self._access(instruction, span, count, start)
        waited_ps = max(end - now - work.fixed_ps, 0)
        if isinstance(instruction, Load):
            waited_ps = self._overlapped(waited_ps, instruction.grouped)
        return max(now + self._unit.run(work, waited_ps), self._asked_ps + 1)

    def _overlapped(self, waited_ps: int, grouped: bool) -> int:
        """What a load adds to the wait of those that it follows."""
        waits, slots = self._waits, self._spec.loads_in_flight
        if not grouped:
            waits[:] = [waited_ps]
            return max(int(waited_ps / slots), waited_ps)
        if len(waits) == _REGISTERS:
            return waited_ps
        total, longest = sum(waits), max(waits, default=0)
        waits.append(waited_ps)
        return max(int((total + waited_ps) / slots), longest, waited_ps) - max(int(total / slots), longest)

    def _access(self, instruction: ScalarAccess | Preload, span: Span, count: int, now: int) -> Steps:
        """`count` accesses on their own, as if no other work overlapped them."""
        write, atomic = isinstance(instruction, Store | Atomic), isinstance(instruction, Atomic)
        cached = isinstance(instruction, Preload) or (instruction.cached and not atomic)
        misses, evicted = self.cache.access(span, write) if cached else (count, 0)
        if not (misses or write):
            return now + self._costs.cycles(count * self._access_cycles)
        if write:
            self._stores_allocate = instruction.allocate

        blocks, posts_as = isinstance(instruction, Load | Atomic), type(instruction)
        lead_ps = self._unit.lead_ps(count) if posts_as is Store else 0
        # Loads that overlap earlier ones ask for all their lines at once, since they end early.
        at_once = isinstance(instruction, Load) and instruction.grouped
        memory, access_ps = self._memory, self._access_cycles * self._costs.cycle_ps
        accessed = filled = written = 0
        for piece, share in [(span, 1.0)] if at_once else self._pieces(span):
            accesses, fills = round(count * share) - accessed, round(misses * share) - filled
            write_backs = round(evicted * share) - written
            accessed, filled, written = accessed + accesses, filled + fills, written + write_backs
            self._asked_ps = now
            yield now
            far, served = memory.fill(now, piece, fills, write, instruction.allocate)
            if write_backs:
                served = max(served, memory.write_back(now, write_backs, self._stores_allocate))
            if fills == 1 or atomic:  # a loop over many lines is never long in one range
                holds = far > 0 and (atomic or instruction.allocate)
                served = max(served, memory.turn(now, piece.start, self._core, atomic, holds))
            issued = now + int(accesses * access_ps) + 1
            waits_ps = int(fills * self._near_ps + far * self._far_ps)
            if blocks:
                now = max(issued + waits_ps, served + waits_ps // fills) if fills else issued
            else:
                merges_ps = int(max(accesses - fills, 0) * access_ps) * write
                early_ps = lead_ps * accesses // count
                now = self._post(posts_as, now, merges_ps - early_ps, issued, served, waits_ps, fills)
        return now

    def _post(
        self, kind: type, now: int, extra_ps: int, issued: int, served: int, waits_ps: int, fills: int
    ) -> int:
        """Fills share a few slots, and the unit waits only for a slot.

        `extra_ps` is how long later stores to a line hold its slot, less what earlier loads overlapped.
        """
        slots = self._spec.preloads_in_flight if kind is Preload else self._spec.fills_in_flight
        free = max(self._fills_free_ps[kind], now) + max(int(waits_ps / slots) + extra_ps, 0)
        self._fills_free_ps[kind] = free = max(free, served) if fills else free
        if not fills:
            return issued
        each_ps = waits_ps // fills
        accepted = max(issued, free - each_ps)
        self.idle_ps = max(self.idle_ps, accepted + each_ps)
        return accepted

    def _clean(self, clean: Clean, span: Span | None, now: int) -> Steps:
        dirty = self.cache.clean(span) * (not clean.discard)
        if span is None:
            now = max(now, self.idle_ps)
            own_ps = ns(self._spec.clean_all_ns + dirty * self._spec.clean_all_line_ns)
        else:
            now = max(now, self.idle_ps) if dirty else now
            issue_ps = self._costs.cycles(distinct_lines(span, self._spec.line_bytes) * self._access_cycles)
            own_ps = issue_ps + ns(dirty * self._spec.clean_line_ns)
        if not dirty:
            return now + own_ps
        yield now
        return max(now + own_ps + 1, self._memory.write_back(now, dirty, self._stores_allocate))

    def _pieces(self, span: Span) -> Iterator[tuple[Span, float]]:
        """Consecutive parts of a span, with the share of it that lies before the end of each."""
        lines = distinct_lines(span, self._spec.line_bytes)
        if lines < 2 * PIECE_LINES:
            yield span, 1
            return
        count, pitch = span.dims[0] if span.dims else (span.length, 1)
        length = span.length if span.dims else 1
        period = self._period_bytes // gcd(pitch, self._period_bytes)
        size = -(-count * PIECE_LINES // lines)
        largest = size if self._exact else max(size, count // MAX_PIECES)
        first = 0
        while first < count:
            # Pieces of equal alignment share a line mask. They start small, while other cores still start up.
            stop = min(first + size - size % period * (size > period), count)
            piece = Span(span.buffer, span.start + first * pitch, length, ((stop - first, pitch),))
            yield piece, stop / count
            first, size = stop, min(2 * size, largest)
