"""Formulas that move elements about."""

from collections.abc import Sequence

import numpy as np

from npusim.dtypes import Array
from npusim.errors import KernelError
from npusim.program.instructions import Line, Padding
from npusim.program.memory import BLOCK_BYTES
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


class GatherBlocks(Formula, frozen=True):
    """Each block comes from the first source, at its byte offset in the second."""

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        source, offsets = sources
        return [source.view(np.uint8)[block_places(offsets, source.nbytes)].view(source.dtype)]


def block_places(offsets: Array, size_bytes: int, line: Line | None = None) -> Array:
    """Every byte of the blocks at some offsets, which come from data."""
    starts = offsets.astype(np.int64)
    if (wrong := starts[(starts % BLOCK_BYTES != 0) | (starts + BLOCK_BYTES > size_bytes)]).size:
        raise KernelError(f"the byte offset {wrong[0]} names no block of a {size_bytes} B view", line)
    return np.asarray(starts[:, None] + np.arange(BLOCK_BYTES)).ravel()


class Border(Padding, frozen=True):
    """Padding at each level of an N-dimensional copy. Without a fill, it repeats the nearest element.

    A level, outermost first, is its size and the elements added before and after.
    """

    levels: tuple[tuple[int, int, int], ...] = ()

    def surround(self, data: Array, registers: Registers) -> Array:
        elements = data.view(f"u{self.width}").reshape([size for size, _, _ in self.levels])
        margins, fill = [level[1:] for level in self.levels], self.pattern(registers)
        if fill is None:
            return np.pad(elements, margins, "edge").ravel().view(np.uint8)
        return np.pad(elements, margins, constant_values=fill.view(elements.dtype)[0]).ravel().view(np.uint8)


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
