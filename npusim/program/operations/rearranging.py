"""Formulas that move elements about."""

from collections.abc import Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.errors import KernelError
from npusim.program.operations.lanes import Lanes
from npusim.program.scalars import Formula, Registers

SIDE = 16
FIXED_PATTERNS = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}


class Expansion(Formula, frozen=True):
    """Repeats the source along the axes on which its shape is 1. With equal shapes, a plain move."""

    shape: tuple[int, ...] = ()
    source_shape: tuple[int, ...] = ()

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        if self.shape == self.source_shape:
            return [sources[0]]
        return [np.broadcast_to(sources[0].reshape(self.source_shape), self.shape).ravel()]


class Transpose(Formula, frozen=True):
    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        return [sources[0].reshape(SIDE, SIDE).T.ravel()]


class Gather(Formula, frozen=True):
    """Each element comes from the first source, at its byte offset in the second."""

    lanes: Lanes

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        source, offsets = sources
        active = self.lanes.active()
        table = np.where(active, np.pad(offsets, (0, active.size - offsets.size)).reshape(active.shape), 0)
        _check_offsets(table[active], source)
        return [self.lanes.collect(source[table // source.itemsize])]


def _check_offsets(offsets: Array, source: Array) -> None:
    """Offsets in bytes, from data, must name elements of the source."""
    wrong = offsets[(offsets % source.itemsize != 0) | (offsets >= source.nbytes)]
    if wrong.size:
        raise KernelError(
            f"the byte offset {wrong[0]} names no element of a {source.nbytes} B view of {source.dtype}"
        )


class Compact(Formula, frozen=True):
    """Packs the elements that a fixed pattern picks, or with pattern 0 the bits of the second source."""

    pattern: int
    room: int

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        source = sources[0]
        if self.pattern:
            first, step = FIXED_PATTERNS[self.pattern]
            picked = source[first::step]
        else:
            picked = source[np.unpackbits(sources[1], bitorder="little")[: source.size].astype(bool)]
        if picked.size > self.room:
            raise KernelError(f"asc_reduce picks {picked.size} elements, but dst is a view of {self.room}")
        return [np.ma.masked_array(np.resize(picked, self.room), np.arange(self.room) >= picked.size)]


class To5hd(Formula, frozen=True):
    """Each side is one operand of 16 rows for each repeat, or 16 operands of one."""

    repeat: int
    row_elements: int
    results: int

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        rows = [source.reshape(self.repeat, SIDE // len(sources), self.row_elements) for source in sources]
        turned = np.concatenate(rows, axis=1).transpose(0, 2, 1).reshape(self.repeat, SIDE, self.row_elements)
        return [part.ravel() for part in np.split(turned, self.results, axis=1)]
