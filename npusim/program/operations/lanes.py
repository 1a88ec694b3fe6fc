"""The elements and the bytes that a vector instruction on local memory passes over."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array
from npusim.program.memory import BLOCK_BYTES, Dims


class Lanes(Struct, frozen=True):
    """Repeats of `width` elements. Those among the first `count` whose bit is set in `mask` are active.

    An operand holds the `window` of each repeat, or with no window just the first `count` elements.
    """

    width: int
    repeats: int
    count: int
    mask: int
    window: tuple[int, int] | None = None

    def active(self) -> Array:
        bits = np.unpackbits(np.frombuffer(self.mask.to_bytes(16, "little"), np.uint8), bitorder="little")
        numbers = np.arange(self.repeats * self.width).reshape(self.repeats, self.width)
        return np.where(bits[: self.width], numbers < self.count, False)

    def spread(self, operand: Array) -> Array:
        """An operand's elements as a row for each repeat."""
        table = np.zeros((self.repeats, self.width), operand.dtype)
        if self.window is None:
            table.ravel()[: self.count] = operand
        else:
            first, stop = self.window
            table[:, first:stop] = operand.reshape(self.repeats, stop - first)
        return table

    def collect(self, table: Array) -> Array:
        """The inverse of `spread`, with the inactive elements masked."""
        if self.window is None:
            return table.ravel()[: self.count]
        window = np.s_[:, self.window[0] : self.window[1]]
        return np.ma.masked_array(table[window].ravel(), ~self.active()[window].ravel())


class Path(NamedTuple):
    """Bursts from `offset`. The first of `dims` is the repeats; with none, a repeat is `chunk` bytes."""

    length: int
    dims: Dims = ()
    offset: int = 0
    chunk: int = 0

    @property
    def stop(self) -> int:
        stop = self.offset + self.length
        for count, pitch in self.dims:
            stop += (count - 1) * pitch
        return stop

    def addresses(self, step: int) -> Array:
        """The offset of every `step` bytes, in order."""
        starts = np.array([self.offset])
        for count, pitch in (*self.dims, (-(-self.length // step), step)):
            starts = (starts[:, None] + pitch * np.arange(count)).ravel()
        return starts

    def blocks(self, shift: int) -> list[list[int]]:
        """The blocks that each repeat touches."""
        if self.dims:
            table = (self.addresses(BLOCK_BYTES) + shift) // BLOCK_BYTES
            return list(table.reshape(self.dims[0][0], -1).tolist())
        start, stop, chunk = self.offset + shift, self.stop + shift, self.chunk or self.length
        return [
            list(range(first // BLOCK_BYTES, -(-min(first + chunk, stop) // BLOCK_BYTES)))
            for first in range(start, stop, chunk)
        ]
