"""Which bytes, or which lines of `unit` bytes, spans touch and share."""

import numpy as np

from npusim.dtypes import Array
from npusim.program.memory import Span

CHUNK = 2**18
"""Bytes or lines that are listed at a time."""


def extent(span: Span) -> tuple[int, int]:
    """The lowest address, and the one after the highest."""
    low, high = span.start, span.start + span.length
    for count, pitch in span.dims:
        low, high = low + min((count - 1) * pitch, 0), high + max((count - 1) * pitch, 0)
    return low, high


def address_at(span: Span, offsets: Array) -> Array:
    """The addresses of bytes that are counted burst after burst."""
    bursts, addresses = np.divmod(offsets, span.length)
    for count, pitch in reversed(span.dims):
        bursts, index = np.divmod(bursts, count)
        addresses = addresses + index * pitch
    found: Array = addresses + span.start
    return found


def offset_of(span: Span, addresses: Array) -> Array:
    """The reverse of `address_at`, with -1 for an address that the span does not touch."""
    burst, start = _last_burst_from(span, addresses)
    return np.where(
        (burst >= 0) & (addresses < start + span.length), burst * span.length + addresses - start, -1
    )


def touches(span: Span, units: Array, unit: int = 1) -> Array:
    burst, start = _last_burst_from(span, units * unit + unit - 1)
    mask: Array = (burst >= 0) & (start + span.length > units * unit)
    return mask


def units_of(span: Span, low: int, high: int, unit: int = 1) -> Array:
    """The units that the span touches between two addresses, ascending."""
    first, stop = extent(span)
    low, high = max(low, first), min(high, stop)
    if low >= high:
        return np.empty(0, np.int64)
    if not span.dims or (len(span.dims) == 1 and abs(span.dims[0][1]) < span.length + unit):
        return np.arange(low // unit, (high - 1) // unit + 1)
    if len(span.dims) == 1:
        pitch = abs(span.dims[0][1])
        starts = np.arange(low - (low - first) % pitch, high, pitch)
    else:
        starts = span.burst_starts()
    units = starts[:, None] // unit + np.arange((span.length + unit - 2) // unit + 1)
    inside = (units * unit < np.minimum(starts[:, None] + span.length, high)) & (units >= low // unit)
    return units[inside] if len(span.dims) == 1 else np.unique(units[inside])


def shared(a: Span, b: Span, unit: int = 1, window: tuple[int, int] | None = None) -> Array:
    """The units that both touch, ascending. Of more than a chunk, only the first and the last are listed."""
    lows, highs = zip(extent(a), extent(b), window or extent(a), strict=True)
    low, high = max(lows) // unit * unit, -(-min(highs) // unit) * unit
    if _spacing(a) < _spacing(b):
        a, b = b, a
    width = CHUNK * max(unit, _spacing(a) // unit * unit)
    starts, parts, total = range(low, high, width), [np.empty(0, np.int64)], 0
    for start in starts:
        if total < CHUNK // 2 or start == starts[-1]:
            units = units_of(a, start, min(start + width, high), unit)
            parts.append(units[touches(b, units, unit)])
            total += parts[-1].size
    return np.concatenate(parts)


def first_run(addresses: Array) -> tuple[int, int]:
    """The range of the first consecutive addresses."""
    gaps = np.flatnonzero(np.diff(addresses) != 1)
    return int(addresses[0]), int(addresses[gaps[0] if gaps.size else -1]) + 1


def _spacing(span: Span) -> int:
    low, high = extent(span)
    return (high - low) // span.bytes


def _last_burst_from(span: Span, addresses: Array) -> tuple[Array, Array]:
    """The number and the start of the highest burst that starts at or below each address; -1 if none does."""
    if len(span.dims) > 1 or (span.dims and span.dims[0][1] <= 0):
        starts = span.burst_starts()
        order = np.argsort(starts, kind="stable")
        rank = np.searchsorted(starts[order], addresses, "right") - 1
        return np.where(rank < 0, -1, order[rank]), starts[order[rank]]
    count, pitch = span.dims[0] if span.dims else (1, 1)
    burst = np.minimum(np.maximum((addresses - span.start) // pitch, -1), count - 1)
    return burst, span.start + burst * pitch
