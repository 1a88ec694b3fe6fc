"""The bytes of GM or of one of a core's memories."""

import numpy as np

from npusim.dtypes import Array
from npusim.errors import KernelError
from npusim.program.memory import Span

UNMAPPED = 0xCD
MAX_SCATTERED_BYTES = 2**25
"""The largest access that leaves the memory or overlaps itself, and so is done byte by byte."""
MAX_LOCAL_OVERRUN_BYTES = 2**20


class Memory:
    """`bytes` starts at the address `base`. Reads outside it give junk; writes outside it are counted."""

    def __init__(self, base: int, contents: Array) -> None:
        self.base = base
        self.bytes = contents
        self.stray_bytes = 0
        self.has_skipped = False  # whether an access was left out, so that the contents mean nothing

    def read(self, span: Span) -> Array:
        """A flat copy of the span's bytes, burst after burst."""
        view = self._view(span)
        if view is not None:
            return view.flatten()
        offsets, inside = self._offsets(span)
        data = np.full(offsets.size, UNMAPPED, np.uint8)
        data[inside] = self.bytes[offsets[inside]]
        return data

    def write(self, span: Span, data: Array, keep: Array | None = None) -> None:
        """Write flat bytes, or repeat one burst. `keep` marks the bytes to leave as they are."""
        view = None if overlaps_itself(span) else self._view(span)
        if view is not None:
            shaped = data if data.size == span.length else data.reshape(view.shape)
            np.copyto(view, shaped, where=True if keep is None else ~keep.reshape(view.shape))
            return
        offsets, inside = self._offsets(span)
        wanted = np.ones(offsets.size, bool) if keep is None else ~keep
        self.stray_bytes += int(np.count_nonzero(wanted & ~inside))
        self.bytes[offsets[wanted & inside]] = np.resize(data, offsets.size)[wanted & inside]

    def _view(self, span: Span) -> Array | None:
        low = high = offset = span.start - self.base
        if not span.dims:
            inside = 0 <= low <= self.bytes.size - span.length
            return self.bytes[low : low + span.length] if inside else None
        for count, pitch in span.dims:
            low, high = low + min((count - 1) * pitch, 0), high + max((count - 1) * pitch, 0)
        if not span.bytes or low < 0 or high + span.length > self.bytes.size:
            return None
        shape, strides = zip(*span.dims, (span.length, 1), strict=True)
        return np.ndarray(shape, np.uint8, self.bytes.data, offset, strides)

    def _offsets(self, span: Span) -> tuple[Array, Array]:
        offsets = byte_addresses(span) - self.base
        return offsets, (offsets >= 0) & (offsets < self.bytes.size)


def is_far_outside(span: Span) -> bool:
    """Whether a span overruns its buffer and is too large to follow, as after a count that wrapped."""
    limit = MAX_LOCAL_OVERRUN_BYTES if span.buffer.is_local else MAX_SCATTERED_BYTES
    return span.bytes > limit and span.stop > span.buffer.address + span.buffer.bytes


def byte_addresses(span: Span) -> Array:
    """The address of every byte, in order."""
    if span.bytes > MAX_SCATTERED_BYTES or abs(span.start) + abs(span.stop) >= 2**62:
        raise KernelError(f"an access of {span.bytes:,} B is too far outside {span.buffer} to run on data")
    addresses: Array = (span.burst_starts()[:, None] + np.arange(span.length)).ravel()
    return addresses


def overlaps_itself(span: Span) -> bool:
    """False only if no byte can come twice."""
    reach = span.length
    for count, pitch in sorted(span.dims, key=lambda dim: abs(dim[1])):
        if count > 1 and abs(pitch) < reach:
            return True
        reach += (count - 1) * abs(pitch)
    return False
