"""What a copy asks of its core and of L2, worked out once for each shape and alignment."""

from typing import NamedTuple

import numpy as np

from npusim.program.instructions import Copy
from npusim.program.memory import Dims, Span
from npusim.timing.costs import Costs, ns, ps_per_byte
from npusim.timing.lines import line_mask, lines_moved


class Footprint(NamedTuple):
    mask: int  # the fill-sized units touched
    units: int
    lines: int
    refetched_units: float  # fetched again, if they miss, by bursts that start inside a line
    stream_ps: int  # at the core's own rate
    hold_ps: int  # until the pipe may start its next copy
    l2_ps: int


class Transfer:
    """The GM side of a copy, or of a train of `copies` equal ones, apart from its address."""

    free_rounds = 0  # of its `rounds`, those that an idle pipe starts at once
    follows_fills = False  # whether it keeps behind another core's read that misses, from the same address

    def __init__(self, costs: Costs, copy: Copy, length: int, dims: Dims, copies: int = 1) -> None:
        hardware = costs.hardware
        self.write = copy.is_outbound
        self.atomic = copy.atomic is not None
        self._costs = costs
        self._pipe = costs.pipes[copy.pipe]
        self._copy, self._length, self._dims, self._copies = copy, length, dims, copies
        self.fetches = 1.0  # the share of what misses that must be read from HBM
        if self.write and not copy.atomic:
            self.fetches = hardware.l2.partial_write_fills * (length < hardware.l2.line_bytes)
        self.allocate = copy.allocate and hardware.l2.bytes > 0
        self.latency_ps = ns(self._pipe.latency_ns)
        span = self.span(0)
        self.bytes, self.extent_bytes = span.bytes, span.stop
        self.rounds = 0.0  # how many latencies its requests need, beyond the first
        if copies == 1 and not copy.expands:
            self.rounds = max(span.bursts - 1, 0) / hardware.mte.bursts_in_flight
            if not self.write:
                self.rounds = max(self.rounds, span.bytes / hardware.mte.bytes_in_flight)
        self.period_bytes = max(hardware.l2.unit_bytes, hardware.mte.align_bytes)
        self.footprints: dict[int, Footprint] = {}

    def span(self, start: int) -> Span:
        return Span(self._copy.src.buffer, start, self._length, self._dims)

    def measure(self, phase: int) -> Footprint:
        """The footprint at an address that is `phase` modulo `period_bytes`."""
        costs, span = self._costs, self.span(phase)
        mte, l2 = costs.hardware.mte, costs.hardware.l2
        unit = l2.unit_bytes
        mask = line_mask(span, unit)
        if self._copy.expands:  # its own cache serves the repeats, so each line is fetched once
            lines, misaligned, split = line_mask(span, l2.line_bytes).bit_count(), 0.0, 0.0
        elif span.dims and span.bytes:
            starts, lines = span.burst_starts(), lines_moved(span, l2.line_bytes)
            misaligned = float(np.mean(starts % mte.align_bytes != 0))
            # Of several bursts in one unit, only the first can miss.
            split = int(np.count_nonzero(starts % l2.line_bytes)) * mask.bit_count() / lines_moved(span, unit)
        else:
            lines = lines_moved(span, l2.line_bytes)
            misaligned, split = float(phase % mte.align_bytes != 0), int(phase % l2.line_bytes != 0)
        moved = self._copy.dst.at(()).bytes if self._copy.expands else lines * l2.line_bytes
        cycles = moved / self._pipe.bytes_per_cycle * (1 + misaligned * (1 / mte.misaligned_rate - 1))
        cycles = max(cycles, span.bursts * (mte.expand_cycles if self._copy.expands else mte.burst_cycles))
        hold_ps = max(costs.cycles(max(cycles, self._copies * self._pipe.issue_cycles)), 1)
        bandwidth = l2.write_bandwidth_gb_s if self.write else l2.read_bandwidth_gb_s
        footprint = self.footprints[phase] = Footprint(
            mask,
            mask.bit_count(),
            lines,
            0 if self.write else split * costs.hardware.hbm.split_burst_fills,
            hold_ps if self._copies > 1 else costs.cycles(cycles),
            hold_ps,
            round(lines * l2.line_bytes * ps_per_byte(bandwidth)) if l2.bytes else 0,
        )
        return footprint
