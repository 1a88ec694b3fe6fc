"""L2 and HBM, shared by all cores. Each serves requests in the order in which they arrive."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import NamedTuple

from npusim.platforms import Hardware
from npusim.program.memory import Span
from npusim.timing.costs import ns, ps_per_byte
from npusim.timing.l2 import L2Cache
from npusim.timing.lines import line_mask
from npusim.timing.transfer import Transfer

_MAX_TURNS = 16_384  # beyond this, those that are over are forgotten


@dataclass(slots=True)
class Traffic:
    """Totals over a launch. Lines are L2 lines; a scalar access counts one for each DCache miss."""

    copied_in_bytes: int = 0
    copied_out_bytes: int = 0
    l2_lines: int = 0
    l2_missed_lines: float = 0
    hbm_read_bytes: float = 0
    hbm_written_bytes: float = 0
    l2_busy_ps: int = 0
    hbm_busy_ps: int = 0
    filled_units: int = 0
    evicted_units: int = 0  # dirty ones

    @staticmethod
    def total(accounts: Iterable["Traffic"]) -> "Traffic":
        return Traffic(*map(sum, zip(*map(counts_of, accounts), strict=True)))

    def add(self, other: "Traffic", times: int = 1) -> None:
        for name in _COUNTS:
            more = getattr(other, name) * times
            setattr(self, name, getattr(self, name) + (round(more) if _COUNTS[name] is int else more))


_COUNTS = {field.name: field.type for field in fields(Traffic)}
counts_of = attrgetter(*_COUNTS)


class Service(NamedTuple):
    """A stretch of time in which L2 or HBM served one request."""

    resource: str
    start_ps: int
    end_ps: int
    read_bytes: float
    written_bytes: float


class SharedMemory:
    """Requests must come in order of time. `cache` outlives a launch, so that the next can start warm.

    A request is booked to `traffic`, which each pipe sets to its own account when it has its turn.
    """

    def __init__(self, hardware: Hardware, cache: L2Cache, log: list[Service] | None = None) -> None:
        l2, hbm = hardware.l2, hardware.hbm
        self.traffic = Traffic()
        self.hbm_free_ps = 0
        self._l2_free_ps = 0
        self.cache = cache
        self._log = log
        self._has_l2 = l2.bytes > 0
        self._line_bytes = l2.line_bytes
        self._unit_bytes = l2.unit_bytes
        self._line_read_ps = l2.line_bytes * ps_per_byte(l2.read_bandwidth_gb_s)
        self._line_write_ps = l2.line_bytes * ps_per_byte(l2.write_bandwidth_gb_s)
        self._unit_write_ps = self._unit_bytes * ps_per_byte(l2.write_bandwidth_gb_s)
        self._write_share = l2.write_queue_share
        self._byte_ps = ps_per_byte(hbm.bandwidth_gb_s)
        self._write_cost = hbm.write_cost
        self._bank_ps = ns(hbm.bank_cycle_ns)
        self._far_ps = ns(hbm.latency_ns)
        self._run_ahead_ps = ns(hardware.mte.run_ahead_ns)
        self._turn_bytes, self._turn_ps, self._atomic_ps = (
            l2.turn_bytes,
            ns(l2.turn_ns),
            ns(l2.atomic_turn_ns),
        )
        self._fill_ps = self._far_ps * (l2.unit_bytes >= l2.turn_bytes)  # a smaller fill serves no other core
        self._turns: dict[int, tuple[int, int]] = {}  # by range: the end of its latest turn, and whose it is
        self._fills: dict[int, tuple[int, int]] = {}  # by its start: a missing read's release and end
        self._masks: dict[object, int] = {}

    def turn(self, now: int, address: int, core: int, atomic: bool = False, far: float = 0) -> int:
        """When a request that starts at an address has its turn. A core never waits for its own requests.

        One that misses L2 keeps its turn for `far` latencies of memory, as the data is not there before.
        """
        if atomic:
            key, each_ps = ~(address // self._unit_bytes), int(self._atomic_ps + far * self._far_ps)
        else:
            key, each_ps = address // self._turn_bytes, self._turn_ps
            if far:
                each_ps = int(each_ps + far * self._fill_ps)
        turns = self._turns
        if latest := turns.get(key):
            end, holder = latest
            if end > now:
                if holder == core:
                    return max(end - each_ps, now)
                now = end
        elif len(turns) > _MAX_TURNS:
            turns = self._turns = {place: turn for place, turn in turns.items() if turn[0] > now}
        turns[key] = now + each_ps, core
        return now

    def copy(self, now: int, transfer: Transfer, address: int, core: int) -> tuple[int, int, int]:
        """Start a copy. Returns when its pipe may start the next, when it ends, and how long it queued."""
        phase = address % transfer.period_bytes
        footprint = transfer.footprints.get(phase) or transfer.measure(phase)
        mask, units, lines, refetched, stream_ps, hold_ps, l2_ps = footprint
        if not units:
            return now + hold_ps, now + hold_ps, 0
        traffic, write, allocate = self.traffic, transfer.write, transfer.allocate
        missed, evicted = self.cache.access(address // self._unit_bytes, mask, write, allocate)
        traffic.l2_lines += lines
        latency_ps, share, read, written = transfer.latency_ps, 0.0, 0.0, 0
        if missed:
            share, unit_bytes = missed / units, self._unit_bytes
            traffic.l2_missed_lines += lines * share
            if allocate:
                traffic.filled_units += missed
                traffic.evicted_units += evicted
                written = evicted * unit_bytes
            if transfer.fetches:
                read = units * unit_bytes if allocate else lines * self._line_bytes
                read = (read + refetched * unit_bytes) * share * transfer.fetches
                if allocate:  # a fill is a write into L2
                    l2_ps += int(missed * self._unit_write_ps)
        if rounds := transfer.rounds:
            round_ps = latency_ps + self._far_ps * share if read else latency_ps
            paced_ps = int(rounds * round_ps)
            if paced_ps > hold_ps:
                hold_ps = paced_ps
            if transfer.free_rounds:
                paced_ps -= int(transfer.free_rounds * round_ps)
            if paced_ps > stream_ps:
                stream_ps = paced_ps
        if write and not allocate:
            written = lines * self._line_bytes
            latency_ps += self._far_ps
        elif read:
            latency_ps += self._far_ps

        served = self._use_l2(now, l2_ps, lines, write)
        hbm_served = self._use_hbm(now, read, written) if read or written else now
        if write:
            traffic.copied_out_bytes += transfer.bytes
            if allocate and not read and self.hbm_free_ps > now:
                # L2 takes the data, but only the part that displaces dirty lines waits out the whole queue.
                waits = self._write_share + (1 - self._write_share) * share * self.cache.dirty_share
                hbm_served = now + int((self.hbm_free_ps - now) * waits)
        else:
            traffic.copied_in_bytes += transfer.bytes
        if hbm_served > served:
            served = hbm_served
        released, streamed = now + hold_ps, now + stream_ps
        far = share * (1 + rounds) if missed and allocate and not (write or transfer.follows_fills) else 0
        in_turn = self.turn(now, address, core, transfer.atomic, far) + stream_ps
        if in_turn > served:
            served = in_turn
        if served <= streamed:
            served = streamed
        elif served - self._run_ahead_ps > released:
            released = served - self._run_ahead_ps
        end = served + latency_ps
        if transfer.follows_fills:
            released, end = self._behind_fill(now, address, released, end, missed > 0)
        return released, end, end - latency_ps - streamed

    def _behind_fill(self, now: int, address: int, released: int, end: int, misses: bool) -> tuple[int, int]:
        """A read of what another is still fetching cannot overtake it, and its requests wait in flight."""
        if ahead := self._fills.get(address):
            released, end = max(released, ahead[0]), max(end, ahead[1])
        if misses:
            if len(self._fills) > _MAX_TURNS:
                self._fills = {start: fill for start, fill in self._fills.items() if fill[1] > now}
            self._fills[address] = released, end
        return released, end

    def fill(self, now: int, span: Span, fills: int, write: bool, allocate: bool) -> tuple[float, int]:
        """Serve `fills` DCache misses within a span. Returns how many went to HBM, and when all are served.

        A store marks L2 dirty here, ahead of its write-back.
        """
        allocate, traffic = allocate and self._has_l2, self.traffic
        unit, offset = divmod(span.start, self._unit_bytes)
        key = (offset, span.length, span.dims)
        mask = self._masks.get(key) or self._masks.setdefault(key, line_mask(span, self._unit_bytes))
        missed, evicted = self.cache.access(unit, mask, write, allocate)
        traffic.l2_lines += fills
        l2_ps = fills * self._line_read_ps * self._has_l2
        if not missed:
            return 0, self._use_l2(now, round(l2_ps), fills, False)
        far = min(missed, fills) if allocate else fills * missed / mask.bit_count()
        read = missed * self._unit_bytes if allocate else far * self._line_bytes
        traffic.filled_units += missed * allocate
        traffic.evicted_units += evicted
        traffic.l2_missed_lines += far
        served = self._use_l2(now, round(l2_ps + missed * self._unit_write_ps * allocate), fills, False)
        if read or evicted:
            served = max(served, self._use_hbm(now, read, evicted * self._unit_bytes, self._far_ps))
        return far, served

    def write_back(self, now: int, lines: int, allocate: bool) -> int:
        """Take dirty DCache lines. Returns when they are served."""
        if not lines:
            return now
        if self._has_l2 and allocate:
            return self._use_l2(now, round(lines * self._line_write_ps), lines, True)
        return self._use_hbm(now, 0, lines * self._line_bytes, self._far_ps)

    def _use_l2(self, now: int, service_ps: int, lines: int, write: bool) -> int:
        start = self._l2_free_ps if self._l2_free_ps > now else now
        self._l2_free_ps = end = start + service_ps
        self.traffic.l2_busy_ps += service_ps
        if self._log is not None and service_ps:
            moved = lines * self._line_bytes
            self._log.append(Service("l2", start, end, 0 if write else moved, moved if write else 0))
        return end

    def _use_hbm(self, now: int, read: float, written: float, depth_ps: float = 0) -> int:
        """Scalar traffic passes a `depth_ps` of one latency: it has too few fills in flight to queue more."""
        start = self.hbm_free_ps if self.hbm_free_ps > now else now
        ideal_ps = (read + written * self._write_cost) * self._byte_ps
        # With few requests queued, too few of them find an idle bank.
        depth_ps = depth_ps or start - now + ideal_ps
        service_ps = int(ideal_ps * (1 + self._bank_ps / (depth_ps + self._bank_ps))) + 1
        self.hbm_free_ps = end = start + service_ps
        traffic = self.traffic
        traffic.hbm_busy_ps += service_ps
        traffic.hbm_read_bytes += read
        traffic.hbm_written_bytes += written
        if self._log is not None:
            self._log.append(Service("hbm", start, end, read, written))
        return end
