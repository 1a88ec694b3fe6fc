"""The bytes that an operand passes over, repeat by repeat, and the rules for operands that overlap."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.lang.index import address_of
from npusim.lang.tensor import Tensor
from npusim.program.instructions import Operand
from npusim.program.memory import BLOCK_BYTES, Affine, Dims, MovingSpan, Span

if TYPE_CHECKING:
    from npusim.lang.c_api.invocation import Invocation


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


class Walk(NamedTuple):
    """A path from the start of a view. The strides, in blocks, decide bank conflicts."""

    tensor: Tensor
    path: Path
    block_stride: int = 1
    repeat_stride: int = 8

    @property
    def empty(self) -> bool:
        length, dims, _, _ = self.path
        return not length or (bool(dims) and not all(count for count, _ in dims))

    @property
    def region(self) -> Span | MovingSpan:
        buffer, start = self.tensor._buffer, address_of(self.tensor._start + self.path.offset)
        length, dims = (0, ()) if self.empty else (self.path.length, self.path.dims)
        if isinstance(start, Affine):
            return MovingSpan(buffer, start, length, dims)
        return Span(buffer, start, length, dims)

    @property
    def operand(self) -> Operand:
        return Operand(self.region, self.tensor.dtype, self.block_stride, self.repeat_stride)

    def distance(self, other: "Walk") -> int | None:
        """How far this view starts after the other, or None if the two walks stay apart."""
        shift = self.tensor._start - other.tensor._start
        apart = shift + self.path.offset >= other.path.stop or shift + self.path.stop <= other.path.offset
        return None if apart or self.empty or other.empty else int(shift)


def forbidden_overlap(dst: Walk, src: Walk, parameter: str, chained: bool = False) -> str | None:
    """How the operands break the general rules. If `chained`, a repeat may read what an earlier one wrote."""
    shift = dst.distance(src)
    if shift is None or (shift == 0 and dst.path == src.path and not dst.path.dims):
        return None
    within, across = _clashes(dst.path, src.path, shift)
    if within is not None:
        return (
            f"dst and {parameter} overlap in part in repeat {within}; make them coincide or keep them apart"
        )
    if across is not None and not chained:
        return (
            f"repeat {across} reads from {parameter} what an earlier repeat wrote to dst; use another buffer"
        )
    return None


def check_overlap(call: "Invocation", dst: Walk, src: Walk, parameter: str, chained: bool = False) -> None:
    if message := forbidden_overlap(dst, src, parameter, chained):
        call.fault("operand_overlap", message)


def check_apart(call: "Invocation", dst: Walk, src: Walk, parameter: str) -> None:
    shift = dst.distance(src)
    if shift is None or not call.fits_ub(max(dst.path.stop, src.path.stop)):
        return
    written = {block for blocks in dst.path.blocks(shift) for block in blocks}
    if any(written.intersection(blocks) for blocks in src.path.blocks(0)):
        call.fault(
            "operand_overlap", f"dst overlaps {parameter}, which this call forbids; use another buffer"
        )


@lru_cache(maxsize=1024)
def _clashes(dst: Path, src: Path, shift: int) -> tuple[int | None, int | None]:
    """The first repeat whose operands overlap in part, and the first that reads an earlier result."""
    within = across = None
    written: set[int] = set()
    shrinks_in_place = shift == 0 and (dst.chunk or dst.length) < (src.chunk or src.length)
    for repeat, (writes, reads) in enumerate(zip(dst.blocks(shift), src.blocks(0), strict=False)):
        coincide = writes == reads or (shrinks_in_place and writes == reads[: len(writes)])
        if within is None and not coincide and not set(writes).isdisjoint(reads):
            within = repeat
        if across is None and not written.isdisjoint(reads):
            across = repeat
        written.update(writes)
    return within, across
