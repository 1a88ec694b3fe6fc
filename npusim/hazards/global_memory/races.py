"""The pairs of GM accesses that need an order, by the rules of the DCache and of the chip's L2."""

from collections.abc import Callable, Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.data_flow.flow import DataFlow
from npusim.hazards.global_memory.access_log import Mode
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.global_memory.race_kinds import RaceKinds
from npusim.hazards.global_memory.unordered_pairs import Pairs, Series, unordered
from npusim.hazards.report.findings import Findings
from npusim.platforms import Hardware
from npusim.program.memory import Buffer
from npusim.program.units import Pipe

MAX_GRADED = 20_000
MAX_GRADED_BYTES = 2**22
"""Overlaps in one tensor that are all looked into.

Beyond that, of two instructions only the next and the last are.
"""


class TensorRules:
    """The accesses to one tensor."""

    def __init__(
        self,
        table: Accesses,
        tensor: int,
        buffer: Buffer,
        hardware: Hardware,
        cores: Sequence[DataFlow],
        findings: Findings,
    ) -> None:
        self._table, self._tensor = table, tensor
        self._hardware, self._findings = hardware, findings
        self._kinds = RaceKinds(table, tensor, buffer, hardware, cores, findings)
        self._graded = self._graded_bytes = 0

    def check(self) -> None:
        table, kinds, line_bytes = self._table, self._kinds, self._hardware.dcache.line_bytes

        def two_cores(x: Array, y: Array) -> Array:
            differ: Array = table.core[x] != table.core[y]
            return differ

        def two_caches(x: Array, y: Array) -> Array:
            one_is_direct: Array = np.minimum(table.mode[x], table.mode[y]) < Mode.CACHED_READ
            return two_cores(x, y) | one_is_direct

        writes = self._series(table.row, 1, Mode.WRITE)
        self._grade(unordered(writes, writes), kinds.two_writes)
        self._grade(unordered(writes, self._series(table.row, 1, Mode.ATOMIC)), kinds.two_writes)
        reads = self._series(table.filled_by, 1, Mode.READ, Mode.CACHED_READ)
        if reads.first.size:
            changes = self._series(table.row, 1, Mode.WRITE, Mode.ATOMIC, Mode.CACHED_WRITE)
            self._grade(unordered(changes, reads, two_caches), kinds.write_and_read)
        dirty = self._series(table.filled_by, line_bytes, Mode.CACHED_WRITE)
        if dirty.first.size:
            self._grade(unordered(dirty, dirty, two_cores), kinds.two_dirty_lines)
            direct = self._series(table.row, line_bytes, Mode.WRITE, Mode.ATOMIC)
            self._grade(unordered(dirty, direct), kinds.dirty_line_and_write)
        if not self._hardware.features.shared_line_writes:
            copies = writes.accesses[table.pipe[writes.accesses] != Pipe.S]
            lines = Series(table, copies, table.row, self._hardware.l2.line_bytes)
            self._grade(unordered(lines, lines, two_cores), kinds.shared_l2_line)

    def _series(self, begins: Array, unit: int, *modes: Mode) -> Series:
        return Series(self._table, self._table.select(self._tensor, *modes), begins, unit)

    def _grade(self, pairs: Pairs, grader: Callable[[int, int], bool]) -> None:
        settled, number = set(), self._table.number
        for xs, ys in pairs:
            keys = number[xs] << 32 | number[ys]
            order = np.argsort(keys, kind="stable")
            for group in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
                if keys[group[0]] in settled:
                    continue
                if self._grade_group(xs[group].tolist(), ys[group].tolist(), grader):
                    settled.add(keys[group[0]])

    def _grade_group(self, xs: list[int], ys: list[int], grader: Callable[[int, int], bool]) -> bool:
        """The overlaps of two instructions. Returns whether they need no more looks."""
        for count, (x, y) in enumerate(zip(xs, ys, strict=True), 1):
            self._graded += 1
            self._graded_bytes += self._table.shared_at_most(x, y)
            if grader(x, y):
                return True
            if (self._graded > MAX_GRADED or self._graded_bytes > MAX_GRADED_BYTES) and count < len(xs):
                if not grader(xs[-1], ys[-1]):
                    self._report_incomplete(x, y, len(xs))
                return True
        return False

    def _report_incomplete(self, x: int, y: int, times: int) -> None:
        a, b = self._table.site_of(x), self._table.site_of(y)
        message = f"{a} and {b} interleave {times:,} times or more with no order; not all were graded"
        self._findings.add("warning", "not_fully_checked", message, "check a smaller shape too", b, a)
