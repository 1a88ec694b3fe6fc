"""The scalar unit's way to GM, through its DCache: a load stalls its first use, and stores are posted."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import gcd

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


class ScalarPath:
    """One core's DCache and its line fills."""

    def __init__(self, costs: Costs, memory: SharedMemory, exact: bool, unit: ScalarUnit, core: int) -> None:
        hardware = costs.hardware
        self._costs, self._memory, self._exact = costs, memory, exact
        self._unit, self._core = unit, core
        self._waits: list[int] = []  # of the loads that have followed each other
        self._spec = hardware.dcache
        self.cache = DataCache(hardware.dcache)
        self._access_cycles = hardware.scalar.gm_access_cycles
        self._near_ps, self._far_ps = ns(hardware.dcache.miss_ns), ns(hardware.hbm.latency_ns)
        self._period_bytes = hardware.l2.unit_bytes
        self._fills_free_ps: dict[type, int] = {Store: 0, Preload: 0}
        self._arriving: deque[tuple[int, int, int]] = deque(maxlen=8)  # the latest preloads' ends and times
        self._stores_allocate = True
        self._asked_ps = 0  # when it last used shared memory
        self.end_ps = 0  # of the latest instruction
        self.idle_ps = 0  # when the last posted access completes

    def run(self, instruction: Instruction, span: Span | None, now: int) -> Iterable[int]:
        """A load, store, atomic, preload, clean or data barrier that starts at `now`, and sets `end_ps`.

        Yields each time at which it must be resumed to use shared memory.
        """
        if type(instruction) is Clean:
            self._unit.end_stretch()
            return self._clean(instruction, span, now)
        if span is None:
            self._unit.end_stretch()
            self.end_ps = max(now, self.idle_ps) + self._costs.dispatch_ps
            return ()
        if not (size := span.bytes):
            self.end_ps = now
            return ()
        if type(instruction) is Preload:
            count = distinct_lines(span, self._spec.line_bytes)
            return self._access(instruction, span, count, now, now, *self.cache.access(span, False))
        assert isinstance(instruction, ScalarAccess)
        count, start, kind = size // instruction.dtype.itemsize, now, type(instruction)
        if self._arriving:
            low, high = span.start, span.stop
            for first, stop, time in self._arriving:
                if time > start and first < high and low < stop:
                    start = time
        cached = instruction.cached and kind is not Atomic
        misses, evicted = self.cache.access(span, kind is Store) if cached else (count, 0)
        if misses or kind is not Load:
            return self._access(instruction, span, count, now, start, misses, evicted)
        self._finish(instruction, self._costs.access(instruction, count), now, start - now)
        return ()

    def _finish(self, access: ScalarAccess, work: Work, now: int, waited_ps: int) -> None:
        """Set the end of an access that began at `now`, and on its own would have waited so long."""
        if type(access) is Load:
            waited_ps = self._overlapped(waited_ps, access.grouped)
        end = now + self._unit.run(work, waited_ps)
        self.end_ps = end if end > self._asked_ps else self._asked_ps + 1

    def _overlapped(self, waited_ps: int, grouped: bool) -> int:
        """What a load adds to the wait of those that it follows."""
        waits, slots = self._waits, self._spec.loads_in_flight
        if not grouped:
            self._waits = [waited_ps]
            return waited_ps if slots >= 1 else int(waited_ps / slots)
        if len(waits) == _REGISTERS:
            return waited_ps
        if not waited_ps:
            waits.append(0)
            return 0
        total, longest = sum(waits), max(waits, default=0)
        waits.append(waited_ps)
        return max(int((total + waited_ps) / slots), longest, waited_ps) - max(int(total / slots), longest)

    def _access(
        self,
        instruction: ScalarAccess | Preload,
        span: Span,
        count: int,
        issued_ps: int,
        now: int,
        misses: int,
        evicted: int,
    ) -> Iterator[int]:
        """`count` accesses from `now` on, as if no other work overlapped them."""
        kind, allocate, memory = type(instruction), instruction.allocate, self._memory
        atomic = kind is Atomic
        write, blocks = atomic or kind is Store, atomic or kind is Load
        if write:
            self._stores_allocate = allocate
        lead_ps = self._unit.lead_ps(count) if kind is Store else 0
        pieces: Iterable[tuple[Span, int, int, int]] = ((span, count, misses, evicted),)
        if not (misses or write):
            pieces, now = (), now + self._costs.cycles(count * self._access_cycles)
        # Loads that overlap earlier ones ask for all their lines at once, since they end early.
        elif count >= PIECE_LINES and not (type(instruction) is Load and instruction.grouped):
            pieces = self._pieces(span, count, misses, evicted)
        access_ps = self._access_cycles * self._costs.cycle_ps
        for piece, accesses, fills, write_backs in pieces:
            self._asked_ps = now
            yield now
            far, served = memory.fill(now, piece, fills, write, allocate)
            if write_backs:
                served = max(served, memory.write_back(now, write_backs, self._stores_allocate))
            if fills == 1 or atomic:  # a loop over many lines is never long in one range
                holds = far > 0 and (atomic or allocate)
                served = max(served, memory.turn(now, piece.start, self._core, atomic, holds))
            issued = now + int(accesses * access_ps) + 1
            waits_ps = int(fills * self._near_ps + far * self._far_ps)
            if blocks:
                now = max(issued + waits_ps, served + waits_ps // fills) if fills else issued
            else:
                merges_ps = int((accesses - fills) * access_ps) if write and accesses > fills else 0
                early_ps = lead_ps * accesses // count
                now = self._post(kind, now, merges_ps - early_ps, issued, served, waits_ps, fills)
        if isinstance(instruction, Preload):
            self._arriving.append((span.start, span.stop, self.idle_ps))
            self.end_ps = now
        else:
            work = self._costs.access(instruction, count)
            self._finish(instruction, work, issued_ps, max(now - issued_ps - work.fixed_ps, 0))

    def _post(
        self, kind: type, now: int, extra_ps: int, issued: int, served: int, waits_ps: int, fills: int
    ) -> int:
        """Fills share a few slots, and the unit waits only for a slot.

        `extra_ps` is how long later stores to a line hold its slot, less what earlier loads overlapped.
        """
        slots = self._spec.preloads_in_flight if kind is Preload else self._spec.fills_in_flight
        free, held_ps = self._fills_free_ps[kind], int(waits_ps / slots) + extra_ps
        free = (free if free > now else now) + (held_ps if held_ps > 0 else 0)
        self._fills_free_ps[kind] = free = served if fills and served > free else free
        if not fills:
            return issued
        each_ps = waits_ps // fills
        accepted = free - each_ps if free - each_ps > issued else issued
        if accepted + each_ps > self.idle_ps:
            self.idle_ps = accepted + each_ps
        return accepted

    def _clean(self, clean: Clean, span: Span | None, now: int) -> Iterator[int]:
        dirty = self.cache.clean(span) * (not clean.discard)
        if span is None:
            now = max(now, self.idle_ps)
            own_ps = ns(self._spec.clean_all_ns + dirty * self._spec.clean_all_line_ns)
        else:
            now = max(now, self.idle_ps) if dirty else now
            issue_ps = self._costs.cycles(distinct_lines(span, self._spec.line_bytes) * self._access_cycles)
            own_ps = issue_ps + ns(dirty * self._spec.clean_line_ns)
        self.end_ps = now + own_ps
        if dirty:
            yield now
            self.end_ps = max(now + own_ps + 1, self._memory.write_back(now, dirty, self._stores_allocate))

    def _pieces(
        self, span: Span, accesses: int, misses: int, evicted: int
    ) -> Iterator[tuple[Span, int, int, int]]:
        """Consecutive parts of a span, each with its share of the three counts."""
        lines = distinct_lines(span, self._spec.line_bytes)
        if lines < 2 * PIECE_LINES:
            yield span, accesses, misses, evicted
            return
        count, pitch = span.dims[0] if span.dims else (span.length, 1)
        length = span.length if span.dims else 1
        period = self._period_bytes // gcd(pitch, self._period_bytes)
        size = -(-count * PIECE_LINES // lines)
        largest = size if self._exact else max(size, count // MAX_PIECES)
        first, before = 0, (0, 0, 0)
        while first < count:
            # Pieces of equal alignment share a line mask. They start small, while other cores still start up.
            stop = min(first + size - size % period * (size > period), count)
            piece = Span(span.buffer, span.start + first * pitch, length, ((stop - first, pitch),))
            share = stop / count
            after = round(accesses * share), round(misses * share), round(evicted * share)
            yield piece, after[0] - before[0], after[1] - before[1], after[2] - before[2]
            first, size, before = stop, min(2 * size, largest), after
