"""Grading two unordered accesses to a tensor: same value, false sharing, a stale read or a true conflict."""

from collections.abc import Hashable, Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.data_flow.flow import DataFlow
from npusim.hazards.data_flow.written_values import TRIALS
from npusim.hazards.global_memory.access_log import Mode
from npusim.hazards.global_memory.access_table import Accesses
from npusim.hazards.global_memory.dirty_lines import NEVER
from npusim.hazards.local_memory.races import missing_sync, report_pipe_race
from npusim.hazards.report.findings import Findings, Site
from npusim.hazards.spans import first_run, shared, touches
from npusim.platforms import Hardware
from npusim.program.memory import Buffer
from npusim.program.units import Pipe

MAX_IMAGE_LINES = 512
"""Of the lines that two scalar loops share, those at both ends are compared; the ones between repeat them."""

_SEPARATE = "give each core its own bytes, or put sync_all between the two"


class RaceKinds:
    """Each method reports what it finds, and returns whether its two instructions need no more looks."""

    def __init__(
        self,
        table: Accesses,
        tensor: int,
        buffer: Buffer,
        hardware: Hardware,
        cores: Sequence[DataFlow],
        findings: Findings,
    ) -> None:
        self._table, self._buffer = table, buffer
        self._hardware, self._cores, self._findings = hardware, cores, findings
        self._stores = table.select(tensor, Mode.CACHED_WRITE)
        self._images: dict[Hashable, Array] = {}

    def _shared(self, x: int, y: int, unit: int = 1) -> Array:
        """What lies outside the tensor is left to the check of bounds."""
        table, a, b = self._table, self._table.site_of(x).span, self._table.site_of(y).span
        assert a and b
        low = max(table.low[x], table.low[y], self._buffer.address)
        high = min(table.high[x], table.high[y], self._buffer.address + self._buffer.bytes)
        return shared(a, b, unit, (int(low), int(high)))

    def _written(self, access: int, addresses: Array) -> Array:
        core, position = int(self._table.core[access]), int(self._table.position[access])
        return self._cores[core].values.written(position, addresses)

    def _in_order(self, x: int, y: int) -> tuple[int, int]:
        table = self._table
        return (x, y) if (table.core[x], table.position[x]) < (table.core[y], table.position[y]) else (y, x)

    def two_writes(self, x: int, y: int) -> bool:
        x, y = self._in_order(x, y)
        addresses, a, b = self._shared(x, y), self._table.site_of(x), self._table.site_of(y)
        if not addresses.size:
            return False
        differing = addresses[(self._written(x, addresses) != self._written(y, addresses)).any(axis=0)]
        if not differing.size:
            self._same_value(f"{_both(a, b)} write the same values to {addresses.size:,} B", b, a, addresses)
        elif a.core == b.core:
            report_pipe_race(self._findings, (a, True), (b, True), first_run(differing))
        else:
            self._conflict(f"{_both(a, b)} write values that may differ", b, a, differing)
        return bool(differing.size)

    def write_and_read(self, write: int, read: int) -> bool:
        table, addresses = self._table, self._shared(write, read)
        if not addresses.size:
            return False
        w, r = self._table.site_of(write), self._table.site_of(read)
        known = table.known(table.row[[read]], np.array([write]))[0]
        follows = w.core == r.core and table.position[write] < table.position[read]
        is_cached = table.mode[write] == Mode.CACHED_WRITE
        if known >= table.position[write] or (
            follows and is_cached and table.done[write] > table.position[read]
        ):
            self._stale(write, read, int(known), addresses)
        elif w.core == r.core:
            first, second = ((w, True), (r, False)) if follows else ((r, False), (w, True))
            blocks = not follows and r.pipe is Pipe.S  # a load is over before the next dispatch, in the model
            report_pipe_race(
                self._findings, first, second, first_run(addresses), "warning" if blocks else "error"
            )
            return not blocks
        else:
            changed = self._cores[w.core].values.changes(int(table.position[write]), addresses)
            if not changed.size or self._cores[r.core].liveness.are_spare(int(table.position[read]), changed):
                text = f"{r} on core {r.core} reads {addresses.size:,} B that {w} on core {w.core} writes"
                self._same_value(f"{text}, but uses none that change", r, w, addresses)
                return False
            self._conflict(f"{r} on core {r.core} reads what {w} on core {w.core} writes", r, w, changed)
        return True

    def _stale(self, write: int, read: int, known: int, addresses: Array) -> None:
        table, w, r = self._table, self._table.site_of(write), self._table.site_of(read)
        if known >= table.done[write]:
            cause = f"its line has been in the DCache since {table.site(table.filled_by[read])}"
            fix = "call data_cache_clean_and_invalid on the reading core, after the sync and before the load"
        else:
            cause = "the store may still be in the writer's DCache"
            if table.cleaned_by[write] >= 0 and table.done[write] == NEVER:
                cause += ", as no data barrier waits for a clean"
            fix = "after the store, call data_cache_clean_and_invalid and data_sync_barrier; then sync"
            if w.core == r.core and r.pipe is not Pipe.S:
                fix += f" with {missing_sync(w.pipe, r.pipe)[0]}"
        message = f"{r} on core {r.core} may not see what {w} on core {w.core} wrote: {cause}"
        self._findings.add("error", "stale_read", message, fix, r, w, first_run(addresses))

    def two_dirty_lines(self, x: int, y: int) -> bool:
        x, y = self._in_order(x, y)
        size, a, b = self._hardware.dcache.line_bytes, self._table.site_of(x), self._table.site_of(y)
        lines = self._shared(x, y, size)
        if not lines.size:
            return False
        if lines.size > MAX_IMAGE_LINES:
            lines = np.append(lines[: MAX_IMAGE_LINES // 2], lines[-MAX_IMAGE_LINES // 2 :])
        addresses = (lines[:, None] * size + np.arange(size)).ravel()
        first, second = self._image(x, addresses), self._image(y, addresses)
        differs = (first != second).any(axis=0)
        if not differs.any():
            text = f"{_both(a, b)} dirty the same {size} B lines, and store the same values throughout them"
            self._same_value(text, b, a, addresses)
            return False
        clash = differs & (first[0] >= 0) & (second[0] >= 0)
        table = self._table
        synced = any(
            table.known(table.row[[q]], np.array([p]))[0] >= table.position[p] for p, q in ((x, y), (y, x))
        )
        if clash.any() and not synced:
            self._conflict(f"{_both(a, b)} store values that may differ", b, a, addresses[clash])
            return True
        line = int(addresses[differs][0]) // size * size
        at_risk = int(np.count_nonzero(differs & (addresses // size * size == line)))
        message = (
            f"false sharing: {_both(a, b)} dirty {self._line(line)}. Each writes the whole line back, so "
            f"{at_risk} B of their stores are at risk, even if both clean"
        )
        fix = f"keep the cores' data {size} B apart, or write it with a copy"
        if synced:
            fix = "before the sync, clean the line on both cores and call data_sync_barrier"
        self._findings.add("error", "shared_cache_line", message, fix, b, a, (line, line + size))
        return True

    def _image(self, store: int, addresses: Array) -> Array:
        """What a core has stored in some lines when it writes them back; -1 for the bytes that it has not."""
        table, stores = self._table, self._stores
        key = table.core[store], table.cleaned_by[store], addresses.tobytes()
        if key not in self._images:
            image = np.full((TRIALS, addresses.size), -1, np.int16)
            near = (table.low[stores] <= addresses[-1]) & (table.high[stores] > addresses[0])
            near &= (table.core[stores] == key[0]) & (table.cleaned_by[stores] == key[1])
            for other in sorted(stores[near], key=lambda access: table.position[access]):
                span = self._table.site_of(other).span
                assert span
                hit = (
                    touches(span, addresses)
                    & (addresses >= table.low[other])
                    & (addresses < table.high[other])
                )
                image[:, hit] = self._written(other, addresses[hit])
            if len(self._images) > MAX_IMAGE_LINES:
                self._images.clear()
            self._images[key] = image
        return self._images[key]

    def dirty_line_and_write(self, store: int, write: int) -> bool:
        size, s, w = self._hardware.dcache.line_bytes, self._table.site_of(store), self._table.site_of(write)
        lines = self._shared(store, write, size)
        if lines.size:
            line = int(lines[0]) * size
            message = (
                f"{s} on core {s.core} dirties {self._line(line)}, which {w} on core {w.core} writes past "
                "the DCache. The whole line is written back, and can undo that write"
            )
            fix = (
                "keep them in separate lines. Or, store first: clean, call data_sync_barrier, then sync; or, "
                "store last: sync, then clean before the store"
            )
            self._findings.add("error", "shared_cache_line", message, fix, s, w, (line, line + size))
        return bool(lines.size)

    def shared_l2_line(self, x: int, y: int) -> bool:
        x, y = self._in_order(x, y)
        size, a, b = self._hardware.l2.line_bytes, self._table.site_of(x), self._table.site_of(y)
        lines = self._shared(x, y, size)
        if lines.size:
            line = int(lines[0]) * size
            message = (
                f"false sharing: {_both(a, b)} write parts of one {size} B line of L2. The vendor reports "
                "lost writes on the 950 with this pattern, and blames interference between cores in L2; that "
                "explanation is reported, not proven"
            )
            fix = f"start each core's range on a multiple of {size} B"
            self._findings.add("warning", "false_sharing", message, fix, b, a, (line, line + size))
        return bool(lines.size)

    def _line(self, address: int) -> str:
        size = self._hardware.dcache.line_bytes
        return f"the {size} B line at offset {address - self._buffer.address:,} of {self._buffer}"

    def _same_value(self, text: str, site: Site, other: Site, addresses: Array) -> None:
        message = f"same-value overlap in {self._buffer}: {text}. No order is needed"
        fix = "none is needed while the values stay equal"
        self._findings.add("warning", "same_value_overlap", message, fix, site, other, first_run(addresses))

    def _conflict(self, text: str, site: Site, other: Site, addresses: Array) -> None:
        message = f"true conflict in {self._buffer}: {text}, and no cross-core sync orders them"
        self._findings.add("error", "core_race", message, _SEPARATE, site, other, first_run(addresses))


def _both(a: Site, b: Site) -> str:
    return f"{a} on core {a.core} and {b} on core {b.core}"
