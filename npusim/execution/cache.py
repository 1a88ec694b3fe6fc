"""The scalar DCache with its data: write-allocate, least recently used out first, whole-line write-back."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from npusim.dtypes import Array
from npusim.execution.memory import Memory, byte_addresses
from npusim.platforms.hardware import DCache
from npusim.program.memory import Buffer, Span

_ANYWHERE = Buffer("GM", "GM", 0, 0)


class Cache:
    def __init__(self, spec: DCache, gm: Memory) -> None:
        self._gm = gm
        self._line_bytes = spec.line_bytes
        self._capacity = max(spec.bytes // spec.line_bytes, 1)
        self._lines: dict[int, Array] = {}  # by line number, oldest first
        self._dirty: set[int] = set()

    def load(self, span: Span) -> Array:
        parts = self._split(span)
        if parts is None:
            return self._walk(span, None)
        head, middle, tail = parts
        first = self._walk(head, None)
        self.clean(None)
        return np.concatenate([first, self._gm.read(middle), self._walk(tail, None)])

    def store(self, span: Span, data: Array) -> None:
        """Write flat bytes, or repeat one burst."""
        parts = self._split(span)
        if parts is None:
            self._walk(span, data)
            return
        head, middle, tail = parts
        pieces = [data] * 3 if data.size == span.length else np.split(data, [head.bytes, -tail.bytes])
        self._walk(head, pieces[0])
        self.clean(None)
        self._gm.write(middle, pieces[1])
        self._walk(tail, pieces[2])

    def clean(self, span: Span | None, discard: bool = False) -> None:
        """Drop the lines of a span, or all. Dirty ones are written back unless they are discarded."""
        lines = list(self._lines)
        if span is not None:
            starts = np.sort(span.burst_starts()) if span.bytes else np.empty(0, np.int64)
            low = np.array(lines, np.int64) * self._line_bytes
            hits = np.searchsorted(starts, low + self._line_bytes) > np.searchsorted(
                starts, low - span.length + 1
            )
            lines = [line for line, hit in zip(lines, hits, strict=True) if hit]
        if discard:
            self._dirty.difference_update(lines)
        for line in lines:
            self._evict(line)

    def _split(self, span: Span) -> tuple[Span, Span, Span] | None:
        """A long ascending walk in three parts, of which the first and the last each replace the whole cache.

        A line between them is fetched, used and evicted in one go, as if there were no cache.
        """
        if len(span.dims) != 1 or not 0 < span.length <= span.dims[0][1]:
            return None
        count, pitch = span.dims[0]
        edge = (self._capacity + 2) * -(-self._line_bytes // pitch)
        if count <= 2 * edge:
            return None
        head, middle, tail = (
            Span(span.buffer, span.start + first * pitch, span.length, ((bursts, pitch),))
            for first, bursts in ((0, edge), (edge, count - 2 * edge), (count - edge, edge))
        )
        return head, middle, tail

    def _walk(self, span: Span, data: Array | None) -> Array:
        if data is None:
            result = np.empty(span.bytes, np.uint8)
        else:
            result = data if data.size == span.bytes else np.tile(data, span.bursts)
        for line, offsets, part in self._runs(span):
            contents = self._lines.pop(line, None)
            if contents is None:
                if len(self._lines) == self._capacity:
                    self._evict(next(iter(self._lines)))
                contents = self._gm.read(self._span(line))
            self._lines[line] = contents
            if data is None:
                result[part] = contents[offsets]
            else:
                contents[offsets] = result[part]
                self._dirty.add(line)
        return result

    def _runs(self, span: Span) -> Iterator[tuple[int, Array | slice, slice]]:
        """Each visit to a line: the offsets in it, and their place among the span's bytes."""
        line, offset = divmod(span.start, self._line_bytes)
        if not span.bytes:
            return
        if span.bursts == 1 and offset + span.length <= self._line_bytes:
            yield line, slice(offset, offset + span.length), slice(None)
            return
        lines, offsets = np.divmod(byte_addresses(span), self._line_bytes)
        for first, stop in pairwise([0, *(np.flatnonzero(lines[1:] != lines[:-1]) + 1).tolist(), lines.size]):
            yield int(lines[first]), offsets[first:stop], slice(first, stop)

    def _evict(self, line: int) -> None:
        contents = self._lines.pop(line)
        if line in self._dirty:
            self._dirty.remove(line)
            self._gm.write(self._span(line), contents)

    def _span(self, line: int) -> Span:
        return Span(_ANYWHERE, line * self._line_bytes, self._line_bytes)
