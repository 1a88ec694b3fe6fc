"""What a core's scalar data cache holds: least recently used goes first."""

from npusim.platforms.hardware import DCache
from npusim.program.memory import Span
from npusim.timing.lines import distinct_lines, end_lines

_FEW_LINES = 8  # walking these is quicker than looking through the cache first


class DataCache:
    def __init__(self, spec: DCache) -> None:
        self._line_bytes = spec.line_bytes
        self._capacity = max(spec.bytes // spec.line_bytes, 1)
        self._lines: dict[int, bool] = {}  # line number to dirtiness, oldest first
        self._swept: tuple[Span, bool] | None = None  # stands for its last lines, until they are needed

    def _list_swept(self) -> None:
        if self._swept:
            span, write = self._swept
            self._lines = dict.fromkeys(end_lines(span, self._line_bytes, self._capacity, last=True), write)
            self._swept = None

    def access(self, span: Span, write: bool) -> tuple[int, int]:
        """Walk a span in ascending order. Returns the misses, and the dirty lines that they evicted."""
        self._list_swept()
        lines, capacity = self._lines, self._capacity
        total = distinct_lines(span, self._line_bytes)
        low, high = span.start // self._line_bytes, span.stop // self._line_bytes
        if total > _FEW_LINES and not any(low <= line <= high for line in lines):
            if total >= capacity:
                return self._sweep(span, total, write)
            if total + len(lines) <= capacity:
                lines.update(dict.fromkeys(end_lines(span, self._line_bytes, total), write))
                return total, 0
        misses = evicted = 0
        walked = total if total < 2 * capacity else capacity
        for line in end_lines(span, self._line_bytes, walked):
            dirty = lines.pop(line, None)
            if dirty is None:
                misses += 1
                if len(lines) == capacity:
                    evicted += lines.pop(next(iter(lines)))
            lines[line] = write or bool(dirty)
        if walked == total:
            return misses, evicted
        more_misses, more_evicted = self._sweep(span, total - walked, write)
        return misses + more_misses, evicted + more_evicted

    def _sweep(self, span: Span, count: int, write: bool) -> tuple[int, int]:
        """The span's last `count` lines all miss, and are enough to replace the whole cache."""
        evicted = sum(self._lines.values()) + (count - self._capacity) * write
        self._lines, self._swept = {}, (span, write)
        return count, evicted

    def clean(self, span: Span | None) -> int:
        """Drop the lines of a span, or all. Returns how many were dirty."""
        if span is None:
            dirty = self._capacity * self._swept[1] if self._swept else sum(self._lines.values())
            self._lines, self._swept = {}, None
            return dirty
        self._list_swept()
        total = distinct_lines(span, self._line_bytes)
        if total <= self._capacity:
            return sum(self._lines.pop(line, False) for line in end_lines(span, self._line_bytes, total))
        return sum(self._lines.pop(line) for line in list(self._lines) if self._touches(span, line))

    def _touches(self, span: Span, line: int) -> bool:
        count, pitch = span.dims[0] if span.dims else (1, 1)
        low = line * self._line_bytes - span.start
        burst = max(0, -(-(low - span.length + 1) // pitch))  # the first that ends in the line or after it
        return burst < count and burst * pitch < low + self._line_bytes
