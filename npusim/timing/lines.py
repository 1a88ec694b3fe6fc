"""Which cache lines a span touches, in time that does not grow with its number of elements."""

from math import gcd

import numpy as np

from npusim.dtypes import Array
from npusim.program.memory import Span

_LISTED_BURSTS = 256
"""Up to this many bursts, listing them is quicker than repeating their pattern."""


def _is_solid(span: Span, line_bytes: int) -> bool:
    """Whether no line between the first and the last is skipped."""
    return not span.dims or (len(span.dims) == 1 and span.dims[0][1] - span.length < line_bytes)


def _never_straddles(span: Span, line_bytes: int) -> bool:
    """Whether each burst of a span with one dimension is an aligned element, and so lies in one line."""
    return line_bytes % span.length == span.start % span.length == span.dims[0][1] % span.length == 0


def _first_bursts(span: Span, count: int) -> Span:
    return Span(span.buffer, span.start, span.length, ((count, span.dims[0][1]),))


def lines_moved(span: Span, line_bytes: int) -> int:
    """Lines touched, counted once for each burst."""
    if not span.bytes:
        return 0
    if not span.dims:
        return (span.start + span.length - 1) // line_bytes - span.start // line_bytes + 1
    if len(span.dims) == 1:
        count, pitch = span.dims[0]
        if _never_straddles(span, line_bytes):
            return count
        period = line_bytes // gcd(pitch, line_bytes)
        if count > period:
            whole, rest = (lines_moved(_first_bursts(span, n), line_bytes) for n in (period, count % period))
            return count // period * whole + rest
    return int(((span.burst_starts() % line_bytes + span.length - 1) // line_bytes + 1).sum())


def distinct_lines(span: Span, line_bytes: int) -> int:
    """Lines touched, each counted once."""
    if not span.bytes:
        return 0
    if _is_solid(span, line_bytes):
        return (span.stop - 1) // line_bytes - span.start // line_bytes + 1
    return lines_moved(span, line_bytes) if len(span.dims) == 1 else line_mask(span, line_bytes).bit_count()


def line_mask(span: Span, line_bytes: int) -> int:
    """A bit for each line touched, with bit 0 for the line of the span's start."""
    if not span.bytes:
        return 0
    extent = (span.stop - 1) // line_bytes - span.start // line_bytes + 1
    if _is_solid(span, line_bytes):
        return (1 << extent) - 1
    count, pitch = span.dims[0]
    period = line_bytes // gcd(pitch, line_bytes)
    if len(span.dims) == 1 and count > max(2 * period, _LISTED_BURSTS):
        mask, covered = line_mask(_first_bursts(span, period), line_bytes), period
        while 2 * covered <= count:
            mask |= mask << covered * pitch // line_bytes
            covered *= 2
        return (
            mask
            | line_mask(_first_bursts(span, count - covered), line_bytes) << covered * pitch // line_bytes
        )
    touched, offset = np.zeros(extent, dtype=bool), span.start % line_bytes
    if len(span.dims) == 1 and _never_straddles(span, line_bytes):
        touched[np.arange(offset, offset + count * pitch, pitch) // line_bytes] = True
    else:
        starts = span.burst_starts() - (span.start - offset)
        first, last = starts // line_bytes, (starts + span.length - 1) // line_bytes
        touched[np.minimum(first[:, None] + np.arange(int((last - first).max()) + 1), last[:, None])] = True
    return int.from_bytes(np.packbits(touched, bitorder="little").tobytes(), "little")


def last_lines(span: Span, line_bytes: int, limit: int) -> Array:
    """The numbers of the last `limit` distinct lines of a span with at most one dimension."""
    if _is_solid(span, line_bytes):
        stop = (span.stop - 1) // line_bytes + 1
        return np.arange(max(stop - limit, span.start // line_bytes), stop)
    ((count, pitch),) = span.dims
    if _never_straddles(span, line_bytes):
        return (span.start + pitch * np.arange(max(count - limit, 0), count)) // line_bytes
    bursts = -(-limit // -(-span.length // line_bytes))
    starts = span.start + pitch * np.arange(max(count - bursts, 0), count)
    lines = starts[:, None] // line_bytes + np.arange(span.length // line_bytes + 2)
    return np.asarray(lines[lines <= (starts[:, None] + span.length - 1) // line_bytes][-limit:])


def first_lines(span: Span, line_bytes: int, limit: int) -> list[int]:
    """The numbers of the first `limit` distinct lines of a span with at most one dimension."""
    if not span.bytes:
        return []
    if _is_solid(span, line_bytes):
        solid = range(span.start // line_bytes, (span.stop - 1) // line_bytes + 1)
        return list(solid[:limit])
    ((count, pitch),) = span.dims
    starts = range(span.start, span.start + count * pitch, pitch)[:limit]
    if _never_straddles(span, line_bytes):
        return [start // line_bytes for start in starts]
    lines = [
        n for start in starts for n in range(start // line_bytes, (start + span.length - 1) // line_bytes + 1)
    ]
    return lines[:limit]
