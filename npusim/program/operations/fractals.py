"""Formulas that move bytes into the cube's layouts. Their operands and results are bytes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from npusim.dtypes import Array, parse_dtype
from npusim.program.memory import BLOCK_BYTES
from npusim.program.operations.narrow_types import packed, unpacked
from npusim.program.scalars import Formula, Registers

FRACTAL_ROWS = 16
FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES


def row_elements(bits: int) -> int:
    """C0: the elements in a row of a fractal."""
    return 8 * BLOCK_BYTES // bits


def fractals(count: int, each: int = FRACTAL_ROWS) -> int:
    return -(-count // each)


class CubeFormula(Formula, frozen=True):
    """It also says what becomes of bytes that nothing has written. By default it moves them as they are."""

    @property
    def leaves_junk(self) -> bool:
        """Whether its results have marks even if no source has."""
        return False

    def used(self, marks: Sequence[Array]) -> list[Array]:
        """Those of each source's marked bytes that decide a result."""
        return [np.zeros_like(each) for each in marks]

    def carried(self, marks: Sequence[Array]) -> list[Array] | None:
        """The marks of the results, or None if they have none."""
        results = self._without_fill().apply(Registers((), {}, {}), [each * np.uint8(0xFF) for each in marks])
        return [result != 0 for result in results]

    def _without_fill(self) -> "CubeFormula":
        return self


class Same(CubeFormula, frozen=True):
    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        return list(sources)


class Reorder(CubeFormula, frozen=True):
    """Elements of `bits` in a `shape`, with `zeros` added to each axis, are cut as `split` and turned."""

    bits: int
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    zeros: tuple[int, ...] = ()
    split: tuple[int, ...] = ()
    is_descending: bool = False  # along the source's first axis

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        elements = unpacked(sources[0], self.bits).reshape(self.shape)[:: -1 if self.is_descending else 1]
        if any(self.zeros):
            elements = np.pad(elements, [(0, count) for count in self.zeros])
        return [packed(elements.reshape(self.split or self.shape).transpose(self.axes), self.bits)]


class PadRows(CubeFormula, frozen=True):
    """Rows of `length` bytes grow to `padded`, by `fill` or else by their first `width` bytes."""

    length: int
    left: int
    padded: int
    width: int
    fill: bytes | None

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        rows = sources[0].reshape(-1, self.length)
        pattern = rows[:, : self.width] if self.fill is None else np.frombuffer(self.fill, np.uint8)[None]
        result = np.empty((len(rows), self.padded), np.uint8)
        result[:] = pattern[:, np.arange(self.padded) % pattern.shape[1]]
        result[:, self.left : self.left + self.length] = rows
        return [result.ravel()]

    def _without_fill(self) -> CubeFormula:
        return replace(self, fill=b"\0")


class Fill(CubeFormula, frozen=True):
    pattern: bytes
    size_bytes: int

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        return [np.resize(np.frombuffer(self.pattern, np.uint8), self.size_bytes)]


class Widen(CubeFormula, frozen=True):
    """16-bit elements take 4 B each: as float32 from `dtype`, or with none as they are."""

    dtype: str | None

    @property
    def leaves_junk(self) -> bool:
        return self.dtype is None

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        if self.dtype is None:
            return [sources[0].view(np.uint16).astype(np.uint32).view(np.uint8)]
        return [sources[0].view(parse_dtype(self.dtype)).astype(np.float32).view(np.uint8)]

    def carried(self, marks: Sequence[Array]) -> list[Array]:
        """An element that is not converted leaves junk in its upper half."""
        lower = marks[0].reshape(-1, 2)
        return [np.hstack([lower, lower if self.dtype else np.ones_like(lower)]).ravel()]


class Axis(Struct, frozen=True):
    """The height or the width of an image, and how a filter goes along it."""

    size: int
    before: int
    after: int
    stride: int
    taps: int
    dilation: int

    @property
    def outputs(self) -> int:
        return (self.size + self.before + self.after - self.dilation * (self.taps - 1) - 1) // self.stride + 1

    def pixels(self, outputs: Array, taps: Array) -> Array:
        return np.asarray(outputs * self.stride + taps * self.dilation - self.before)


class Window(Struct, frozen=True):
    """Part of the matrix that has a row for each output of a convolution and a block for each tap."""

    height: Axis
    width: Axis
    first_row: int
    rows: int
    first_block: int
    blocks: int


class Patch(Struct, frozen=True):
    """The blocks of an image that a window reads: a range of the pixels of a range of its planes."""

    planes: range
    pixels: range


@lru_cache(maxsize=64)
def window_blocks(window: Window) -> tuple[Patch, Array]:
    """For each row and block of a window, the number of its block in the patch, or -1 for padding."""
    height, width = window.height, window.width
    down, across = np.divmod(window.first_row + np.arange(window.rows)[:, None], width.outputs)
    plane, tap = np.divmod(window.first_block + np.arange(window.blocks), height.taps * width.taps)
    y, x = height.pixels(down, tap // width.taps), width.pixels(across, tap % width.taps)
    is_inside = (down < height.outputs) & (y >= 0) & (y < height.size) & (x >= 0) & (x < width.size)
    pixel = y * width.size + x
    pixels = (
        range(int(pixel[is_inside].min()), int(pixel[is_inside].max()) + 1) if is_inside.any() else range(0)
    )
    numbers = (plane - plane[0]) * len(pixels) + pixel - pixels.start
    return Patch(range(int(plane[0]), int(plane[-1]) + 1), pixels), np.where(is_inside, numbers, -1)


class ImageToColumns(CubeFormula, frozen=True):
    """A window, or its transpose, in whole fractals. `fill` has the bytes that a padding block repeats."""

    window: Window
    bits: int
    transposes: bool
    layout: Literal["zZ", "NZ"]
    fill: bytes

    @property
    def fractal_counts(self) -> tuple[int, int]:
        """Of the result, down and across."""
        c0 = row_elements(self.bits)
        rows, columns = (self.window.rows, self.window.blocks * c0)[:: -1 if self.transposes else 1]
        return fractals(rows), fractals(columns, c0)

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        padding = np.resize(np.frombuffer(self.fill, np.uint8), BLOCK_BYTES)
        blocks = np.append(sources[0], padding).reshape(-1, BLOCK_BYTES)[window_blocks(self.window)[1]]
        matrix = unpacked(blocks.ravel(), self.bits).reshape(self.window.rows, -1)
        matrix = matrix.T if self.transposes else matrix
        (down, across), c0 = self.fractal_counts, row_elements(self.bits)
        matrix = np.pad(matrix, [(0, down * FRACTAL_ROWS - len(matrix)), (0, across * c0 - matrix.shape[1])])
        axes = (0, 2, 1, 3) if self.layout == "zZ" else (2, 0, 1, 3)
        return [packed(matrix.reshape(down, FRACTAL_ROWS, across, c0).transpose(axes), self.bits)]

    def _without_fill(self) -> CubeFormula:
        return replace(self, fill=b"\0")
