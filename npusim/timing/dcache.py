"""What a core's scalar data cache holds. Within a set, the least recently used line goes first."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from math import gcd

import numpy as np

from npusim.dtypes import Array
from npusim.platforms.hardware import DCache
from npusim.program.memory import Buffer, Dims, Span
from npusim.timing.lines import distinct_lines, first_lines, last_lines

_FEW_LINES = 160  # walking these is quicker than counting them set by set


def geometry(spec: DCache) -> tuple[int, int]:
    """The number of sets, and of lines in each."""
    lines = max(spec.bytes // spec.line_bytes, 1)
    ways = min(spec.ways, lines)
    return lines // ways, ways


@lru_cache(maxsize=1024)
def _lines_from(buffer: Buffer, start: int, length: int, dims: Dims, line_bytes: int) -> tuple[int, ...]:
    return tuple(first_lines(Span(buffer, start, length, dims), line_bytes, _FEW_LINES + 1))


class DataCache:
    def __init__(self, spec: DCache) -> None:
        self.line_bytes = spec.line_bytes
        self._set_count, self._ways = geometry(spec)
        self.capacity = self._set_count * self._ways
        self.counts = 0, 0  # its misses and dirty evictions so far
        self._sets: defaultdict[int, list[int]] = defaultdict(list)  # lines, the oldest first
        self._dirty: set[int] = set()
        self._swept: tuple[Array, int, bool] | None = None  # newer lines, how many stay, and their dirtiness

    def access(self, span: Span, write: bool) -> tuple[int, int]:
        """Walk a span in ascending order. Returns the misses, and the dirty lines that they evicted."""
        if self._swept:
            self._list_swept()
        size, length, dims = self.line_bytes, span.length, span.dims
        first, offset = divmod(span.start, size)
        if not dims and 0 < length < _FEW_LINES * size:  # by far the commonest
            found = self._walk(range((offset + length - 1) // size + 1), write, first)
        elif (
            dims
            and dims[0][0] <= _FEW_LINES
            and len(lines := _lines_from(span.buffer, offset, length, dims, size)) <= _FEW_LINES
        ):
            found = self._walk(lines, write, first)
        else:
            found = self._access_many(span, write)
        if found[0]:
            self.counts = self.counts[0] + found[0], self.counts[1] + found[1]
        return found

    def _access_many(self, span: Span, write: bool) -> tuple[int, int]:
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
        twin._sets = defaultdict(list, {number: list(held) for number, held in self._sets.items()})
        twin._dirty = set(self._dirty)
        return twin

    def _walk(self, lines: Iterable[int], write: bool, first: int = 0) -> tuple[int, int]:
        """`lines` count from `first`."""
        sets, dirty, count, ways = self._sets, self._dirty, self._set_count, self._ways
        misses = evicted = 0
        for line in lines:
            line += first
            held = sets[line % count]
            if line in held:
                held.remove(line)
            else:
                misses += 1
                if len(held) == ways and (old := held.pop(0)) in dirty:
                    dirty.remove(old)
                    evicted += 1
            held.append(line)
            if write:
                dirty.add(line)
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
            evicted += self._drop(held[: max(len(held) + arrivals[number] - self._ways, 0)])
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
            dirty = len(self._dirty) + (self._swept[1] * self._swept[2] if self._swept else 0)
            sets.clear()
            self._dirty.clear()
            self._swept = None
            return dirty
        self._list_swept()
        total = distinct_lines(span, self.line_bytes)
        if total <= self.capacity:
            lines = first_lines(span, self.line_bytes, total)
        else:
            lines = [line for held in sets.values() for line in held if self._touches(span, line)]
        return self._drop([line for line in lines if line in sets[line % self._set_count]])

    def _drop(self, lines: list[int]) -> int:
        """Of lines that it holds. Returns how many were dirty."""
        for line in lines:
            self._sets[line % self._set_count].remove(line)
        before = len(self._dirty)
        self._dirty.difference_update(lines)
        return before - len(self._dirty)

    def _touches(self, span: Span, line: int) -> bool:
        count, pitch = span.dims[0] if span.dims and span.dims[0][1] else (1, 1)
        low = line * self.line_bytes - span.start
        burst = max(0, -(-(low - span.length + 1) // pitch))  # the first that ends in the line or after it
        return burst < count and burst * pitch < low + self.line_bytes
