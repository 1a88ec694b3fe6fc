"""Reads of local memory that nothing has written.

Computing on a few spare bytes is ordinary, as when a count is rounded up. So a vector instruction passes the
mark of unwritten bytes on to the results that depend on them, and a finding comes when they are used.
"""

from collections.abc import Mapping

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.data_flow.dependence import MAX_OPERAND_BYTES, can_try, dependent
from npusim.hazards.report.findings import Findings, Severity, Site
from npusim.hazards.spans import address_at, extent, first_run
from npusim.program.instructions import Cube, Vector
from npusim.program.memory import BLOCK_BYTES, Span
from npusim.program.operations.fractals import CubeFormula
from npusim.program.operations.rearranging import To5hd


class Uninitialised:
    def __init__(self, sizes: Mapping[str, int], findings: Findings) -> None:
        self._findings = findings
        self._marks = {space: bytearray(b"\1") * size for space, size in sizes.items()}

    def state(self) -> object:
        return [bytes(marks) for marks in self._marks.values()]

    def write(self, span: Span) -> None:
        if self._may_be_marked(span):
            self._view(span)[self._index(span)] = False

    def load(self, site: Site) -> None:
        assert site.span
        if (marks := self._marked(site.span)) is not None:
            self._report("error", site, marks)

    def copy(self, site: Site, dst: Span) -> None:
        """Between two local memories, the marks go with the bytes."""
        assert site.span
        marks = self._marked(site.span)
        self.write(dst)
        if marks is not None and marks.size == dst.bytes and self._inside(dst):
            self._view(dst)[self._index(dst)] = marks

    def copy_out(self, site: Site, dst: Span) -> None:
        """Bytes that land beyond the tensor are left to the check of bounds."""
        assert site.span
        marks = self._marked(site.span)
        if marks is None or dst.bytes != marks.size:
            return
        offsets = np.flatnonzero(marks)
        marks[offsets] = address_at(dst, offsets) < dst.buffer.address + dst.buffer.bytes
        if marks.any():
            addresses = address_at(site.span, np.flatnonzero(marks))
            starts = addresses - addresses % BLOCK_BYTES
            fills_block = dst.length % BLOCK_BYTES == 0 and not self._view(site.span)[starts].any()
            self._report("warning" if fills_block else "error", site, marks)

    def vector(self, vector: Vector, trips: tuple[int, ...], reads: list[Site], writes: list[Site]) -> None:
        marks = [self._marked(site.span) if site.span else None for site in reads]
        results: list[Array | None] = [None] * len(writes)
        if any(found is not None for found in marks) and can_try(vector, trips):
            results = dependent(vector, trips, [site.span.bytes if site.span else 0 for site in reads], marks)
            computes = not isinstance(vector.formula, To5hd)  # whose fixed 16 rows are often spare
            for site, found in zip(reads, marks, strict=True):
                if (
                    found is not None
                    and computes
                    and found.all()
                    and all(r is None or r.any() for r in results)
                ):
                    self._report("error", site, found)
                    results = [None] * len(writes)
        for site, result in zip(writes, results, strict=True):
            assert site.span
            if result is not None and result.size == site.span.bytes and self._inside(site.span):
                self._view(site.span)[self._index(site.span)] = result
            else:
                self.write(site.span)

    def cube(self, cube: Cube, reads: list[Site]) -> list[Array] | None:
        """Reports the marked bytes that decide a result. Returns the marks of the results, if any."""
        spans = [site.span for site in reads if site.span]
        found = [self._marked(span) if span.buffer.is_local else None for span in spans]
        assert isinstance(cube.formula, CubeFormula)
        is_clean = all(marks is None for marks in found) and not cube.formula.leaves_junk
        if is_clean or any(span.bytes > MAX_OPERAND_BYTES for span in spans):
            return None
        marks = [
            np.zeros(span.bytes, bool) if each is None else each
            for span, each in zip(spans, found, strict=True)
        ]
        for site, used in zip(reads, cube.formula.used(marks), strict=True):
            if used.any():
                self._report("error", site, used)
        return cube.formula.carried(marks)

    def mark(self, span: Span, marks: Array | None) -> None:
        """A write of bytes of which some may come from unwritten ones."""
        if marks is None:
            self.write(span)
        elif self._inside(span):
            self._view(span)[self._index(span)] = marks

    def _view(self, span: Span) -> Array:
        return np.frombuffer(self._marks[span.buffer.space], np.bool_)

    def _inside(self, span: Span) -> bool:
        low, high = extent(span)
        return span.bytes > 0 and low >= 0 and high <= len(self._marks[span.buffer.space])

    def _may_be_marked(self, span: Span) -> bool:
        return self._inside(span) and self._marks[span.buffer.space].find(1, *extent(span)) >= 0

    def _index(self, span: Span) -> Array | slice:
        return address_at(span, np.arange(span.bytes)) if span.dims else slice(span.start, span.stop)

    def _marked(self, span: Span) -> Array | None:
        """A mark for each byte of the span, if it has any. What leaves its buffer is reported as that."""
        low, high = extent(span)
        if not self._may_be_marked(span) or low < span.buffer.address:
            return None
        marks = self._view(span)[self._index(span)].copy()
        return marks if marks.any() and high <= span.buffer.address + span.buffer.bytes else None

    def _report(self, severity: Severity, site: Site, marks: Array) -> None:
        assert site.span
        addresses = address_at(site.span, np.flatnonzero(marks))
        message = (
            f"{site} reads {addresses.size:,} B of {site.span.buffer} that nothing has written, or that were "
            "computed from such bytes"
        )
        if severity == "warning":
            message += f"; they only fill up a {BLOCK_BYTES} B block"
        fix = "write them first, or shorten the read; look for a count that was truncated or rounded down"
        self._findings.add(severity, "uninitialised_read", message, fix, site, addresses=first_run(addresses))
