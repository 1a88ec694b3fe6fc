"""Grading the unordered accesses to GM: same value, false sharing, a stale read or a true conflict."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.accesses import Accesses
from npusim.hazards.cache import NEVER
from npusim.hazards.findings import Findings, Site
from npusim.hazards.log import Mode
from npusim.hazards.pairs import Pairs, Series, overlapping, unordered
from npusim.hazards.races import missing_sync, report_pipe_race
from npusim.hazards.spans import first_run, shared, touches
from npusim.hazards.values import TRIALS, Values
from npusim.platforms import Hardware
from npusim.program.instructions import Pipe
from npusim.program.memory import BLOCK_BYTES, Buffer

MAX_GRADED = 20_000
"""Overlaps in one tensor that are all looked into. Beyond that, only the first for two instructions is."""
MAX_IMAGE_LINES = 512

_SEPARATE = "give each core its own bytes, or put sync_all between the two"


class TensorRules:
    """The accesses to one tensor. Each grader returns whether its two instructions need no more looks."""

    def __init__(
        self,
        table: Accesses,
        tensor: int,
        buffer: Buffer,
        hardware: Hardware,
        values: Sequence[Values],
        findings: Findings,
    ) -> None:
        self._table, self._tensor, self._buffer = table, tensor, buffer
        self._hardware, self._values, self._findings = hardware, values, findings
        self._graded = 0
        self._stores = table.select(tensor, Mode.CACHED_WRITE)
        self._images: dict[Hashable, Array] = {}

    def check(self) -> None:
        table, line_bytes = self._table, self._hardware.dcache.line_bytes

        def two_cores(x: Array, y: Array) -> Array:
            differ: Array = table.core[x] != table.core[y]
            return differ

        def two_caches(x: Array, y: Array) -> Array:
            one_is_direct: Array = np.minimum(table.mode[x], table.mode[y]) < Mode.CACHED_READ
            return two_cores(x, y) | one_is_direct

        writes = self._series(table.row, 1, Mode.WRITE)
        self._grade(unordered(writes, writes), self._two_writes)
        self._grade(unordered(writes, self._series(table.row, 1, Mode.ATOMIC)), self._two_writes)
        reads = self._series(table.filled_by, 1, Mode.READ, Mode.CACHED_READ)
        if reads.first.size:
            changes = self._series(table.row, 1, Mode.WRITE, Mode.ATOMIC, Mode.CACHED_WRITE)
            self._grade(unordered(changes, reads, two_caches), self._write_and_read)
        if self._stores.size:
            dirty = Series(table, self._stores, table.filled_by, line_bytes)
            self._grade(unordered(dirty, dirty, two_cores), self._two_dirty_lines)
            direct = self._series(table.row, line_bytes, Mode.WRITE, Mode.ATOMIC)
            self._grade(unordered(dirty, direct), self._dirty_line_and_write)
        if not self._hardware.features.shared_line_writes:
            copies = writes.accesses[table.pipe[writes.accesses] == Pipe.MTE3]
            lines = Series(table, copies, table.row, self._hardware.l2.line_bytes)
            self._grade(unordered(lines, lines, two_cores), self._shared_l2_line)

    def check_unwritten(self) -> None:
        """For a tensor that starts without values: reads that no write can have come before."""
        table = self._table
        reads = self._series(table.row, 1, Mode.READ, Mode.CACHED_READ, Mode.ATOMIC)
        writes = self._series(table.row, 1, Mode.WRITE, Mode.CACHED_WRITE)
        fed = np.zeros(reads.first.size, bool)
        for i, j in overlapping(reads, writes):
            x, y = reads.first[i], writes.first[j]
            fed[i[table.known(table.row[y], x) < table.position[x]]] = True
        is_atomic = table.mode[reads.first] == Mode.ATOMIC
        plain = Series(table, reads.first[~fed & ~is_atomic], table.row)
        for i, _ in overlapping(plain, self._series(table.row, 1, Mode.ATOMIC)):
            fed[np.isin(reads.first, plain.first[i])] = True  # the atomic itself is reported
        unfed = reads.first[~fed]
        for read in unfed[np.unique(table.number[unfed], return_index=True)[1]]:
            site = self._site(read)
            assert site.span
            is_minor = table.mode[read] == Mode.ATOMIC or (
                site.pipe is Pipe.MTE2 and site.span.bytes <= BLOCK_BYTES
            )
            message = f"{site} reads bytes of {self._buffer} that nothing in the launch has written before it"
            fix = "write them first; if the host does, give the tensor its `values` in the operator's plan"
            self._findings.add("warning" if is_minor else "error", "uninitialised_read", message, fix, site)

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
                for count, index in enumerate(group):
                    self._graded += 1
                    if grader(int(xs[index]), int(ys[index])):
                        settled.add(keys[index])
                        break
                    if self._graded > MAX_GRADED and count + 1 < group.size:
                        self._report_incomplete(int(xs[index]), int(ys[index]))
                        settled.add(keys[index])
                        break

    def _report_incomplete(self, x: int, y: int) -> None:
        a, b = self._site(x), self._site(y)
        message = f"{a} and {b} interleave more than {MAX_GRADED:,} times with no order; not all were graded"
        self._findings.add("warning", "not_fully_checked", message, "check a smaller shape too", b, a)

    def _site(self, access: int) -> Site:
        return self._table.site(self._table.row[access])

    def _shared(self, x: int, y: int, unit: int = 1) -> Array:
        """What lies outside the tensor is left to the check of bounds."""
        table, a, b = self._table, self._site(x).span, self._site(y).span
        assert a and b
        low = max(table.low[x], table.low[y], self._buffer.address)
        high = min(table.high[x], table.high[y], self._buffer.address + self._buffer.bytes)
        return shared(a, b, unit, (int(low), int(high)))

    def _written(self, access: int, addresses: Array) -> Array:
        core, position = int(self._table.core[access]), int(self._table.position[access])
        return self._values[core].written(position, addresses)

    def _in_order(self, x: int, y: int) -> tuple[int, int]:
        table = self._table
        return (x, y) if (table.core[x], table.position[x]) < (table.core[y], table.position[y]) else (y, x)

    def _two_writes(self, x: int, y: int) -> bool:
        x, y = self._in_order(x, y)
        addresses, a, b = self._shared(x, y), self._site(x), self._site(y)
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

    def _write_and_read(self, write: int, read: int) -> bool:
        table, addresses = self._table, self._shared(write, read)
        if not addresses.size:
            return False
        w, r = self._site(write), self._site(read)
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
        else:
            changed = self._values[w.core].changes(int(table.position[write]), addresses)
            if not (changed.size and self._values[r.core].is_used(int(table.position[read]), changed)):
                text = f"{r} on core {r.core} reads {addresses.size:,} B that {w} on core {w.core} writes"
                self._same_value(f"{text}, but uses none that change", r, w, addresses)
                return False
            self._conflict(f"{r} on core {r.core} reads what {w} on core {w.core} writes", r, w, changed)
        return True

    def _stale(self, write: int, read: int, known: int, addresses: Array) -> None:
        table, w, r = self._table, self._site(write), self._site(read)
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

    def _two_dirty_lines(self, x: int, y: int) -> bool:
        x, y = self._in_order(x, y)
        size, a, b = self._hardware.dcache.line_bytes, self._site(x), self._site(y)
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
                span = self._site(other).span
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

    def _dirty_line_and_write(self, store: int, write: int) -> bool:
        size, s, w = self._hardware.dcache.line_bytes, self._site(store), self._site(write)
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

    def _shared_l2_line(self, x: int, y: int) -> bool:
        x, y = self._in_order(x, y)
        size, a, b = self._hardware.l2.line_bytes, self._site(x), self._site(y)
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
