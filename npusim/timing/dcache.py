"""What a core's scalar data cache holds. Within a set, the least recently used line goes first."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from math import gcd

import numpy as np

from npusim.dtypes import Array
from npusim.platforms.hardware import DCache
from npusim.program.memory import Span
from npusim.timing.lines import distinct_lines, first_lines, last_lines

_FEW_LINES = 160  # walking these is quicker than counting them set by set


def geometry(spec: DCache) -> tuple[int, int]:
    """The number of sets, and of lines in each."""
    lines = max(spec.bytes // spec.line_bytes, 1)
    ways = min(spec.ways, lines)
    return lines // ways, ways


class DataCache:
    def __init__(self, spec: DCache) -> None:
        self.line_bytes = spec.line_bytes
        self._set_count, self._ways = geometry(spec)
        self.capacity = self._set_count * self._ways
        self.counts = 0, 0  # its misses and dirty evictions so far
        self._sets: defaultdict[int, dict[int, bool]] = defaultdict(dict)  # dirtiness by line, oldest first
        self._swept: tuple[Array, int, bool] | None = None  # newer lines, how many stay, and their dirtiness

    def access(self, span: Span, write: bool) -> tuple[int, int]:
        """Walk a span in ascending order. Returns the misses, and the dirty lines that they evicted."""
        misses, evicted = found = self._access(span, write)
        if misses:
            self.counts = self.counts[0] + misses, self.counts[1] + evicted
        return found

    def _access(self, span: Span, write: bool) -> tuple[int, int]:
        self._list_swept()
        if not span.dims and 0 < span.length <= (_FEW_LINES - 1) * self.line_bytes:  # by far the commonest
            last = (span.start + span.length - 1) // self.line_bytes
            return self._walk(range(span.start // self.line_bytes, last + 1), write)
        total = distinct_lines(span, self.line_bytes)
        misses = evicted = walked = 0
        reached = -1
        while walked < total:
            if total - walked > _FEW_LINES and not self._holds_any(span, reached):
                return misses + total - walked, evicted + self._sweep(span, total - walked, write)
            lines = first_lines(span, self.line_bytes, 2 * walked + self.capacity)[walked:]
            more_misses, more_evicted = self._walk(lines, write)
            misses, evicted = misses + more_misses, evicted + more_evicted
            walked, reached = walked + len(lines), lines[-1]
        return misses, evicted

    def copy(self) -> "DataCache":
        self._list_swept()
        twin = copy(self)
        twin._sets = defaultdict(dict, {number: dict(held) for number, held in self._sets.items()})
        return twin

    def _walk(self, lines: Iterable[int], write: bool) -> tuple[int, int]:
        sets, count, ways = self._sets, self._set_count, self._ways
        misses = evicted = 0
        for line in lines:
            held = sets[line % count]
            if line in held:
                held[line] = held.pop(line) or write
                continue
            misses += 1
            if len(held) == ways:
                evicted += held.pop(next(iter(held)))
            held[line] = write
        return misses, evicted

    def _holds_any(self, span: Span, after: int) -> bool:
        return any(
            line > after and self._touches(span, line) for held in self._sets.values() for line in held
        )

    def _sweep(self, span: Span, count: int, write: bool) -> int:
        """The span's last `count` lines all miss. Returns the dirty lines evicted.

        The sets that a span reaches repeat after a period, so its last few periods decide what stays.
        """
        way_bytes, pitch = self._set_count * self.line_bytes, span.dims[0][1] if span.dims else 0
        is_solid = pitch - span.length < self.line_bytes
        period = way_bytes // gcd(pitch, way_bytes) * (-(-span.length // self.line_bytes) + 1)
        enough = self._ways * (self._set_count if is_solid else period)
        for limit in (4 * self._ways * self._set_count, enough):
            lines = last_lines(span, self.line_bytes, min(count, limit, enough))
            arrivals = np.minimum(np.bincount(lines % self._set_count, minlength=self._set_count), self._ways)
            staying = int(arrivals.sum())
            if lines.size == min(count, enough) or staying == self._ways * self._set_count:
                break
        evicted = (count - staying) * write
        for number, held in self._sets.items():
            for _ in range(len(held) + arrivals[number] - self._ways):
                evicted += held.pop(next(iter(held)))
        self._swept = lines, staying, write
        return evicted

    def _list_swept(self) -> None:
        if self._swept:
            lines, _, write = self._swept
            self._swept = None
            lines = lines[np.argsort(lines % self._set_count, kind="stable")]
            numbers, stays = lines % self._set_count, np.ones(lines.size, bool)
            stays[: -self._ways] = numbers[: -self._ways] != numbers[self._ways :]
            self._walk(lines[stays].tolist(), write)

    def clean(self, span: Span | None) -> int:
        """Drop the lines of a span, or all. Returns how many were dirty."""
        sets = self._sets
        if span is None:
            dirty = sum(sum(held.values()) for held in sets.values())
            dirty += self._swept[1] * self._swept[2] if self._swept else 0
            sets.clear()
            self._swept = None
            return dirty
        self._list_swept()
        total = distinct_lines(span, self.line_bytes)
        if total <= self.capacity:
            lines = first_lines(span, self.line_bytes, total)
        else:
            lines = [line for held in sets.values() for line in held if self._touches(span, line)]
        return sum(sets[line % self._set_count].pop(line, False) for line in lines)

    def _touches(self, span: Span, line: int) -> bool:
        count, pitch = span.dims[0] if span.dims and span.dims[0][1] else (1, 1)
        low = line * self.line_bytes - span.start
        burst = max(0, -(-(low - span.length + 1) // pitch))  # the first that ends in the line or after it
        return burst < count and burst * pitch < low + self.line_bytes
