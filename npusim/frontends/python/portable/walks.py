"""The bytes that an operand passes over, repeat by repeat, and the rules for operands that overlap."""

from functools import lru_cache
from typing import NamedTuple

from npusim.frontends.python.recording.index import address_of
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.instructions import Operand
from npusim.program.memory import Affine, MovingSpan, Span
from npusim.program.operations.lanes import Path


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


@lru_cache(maxsize=1024)
def _clashes(dst: Path, src: Path, shift: int) -> tuple[int | None, int | None]:
    """The first repeat whose operands overlap in part, and the first that reads an earlier result."""
    within = across = None
    written: set[int] = set()
    shrinks_in_place = shift == 0 and (dst.chunk or dst.length) < (src.chunk or src.length)
    # The vendor's operators widen the upper part of a buffer into all of it: reads stay ahead of writes.
    grows_in_place = (dst.chunk or dst.length) > (src.chunk or src.length) and src.stop >= shift + dst.stop
    for repeat, (writes, reads) in enumerate(zip(dst.blocks(shift), src.blocks(0), strict=False)):
        coincide = writes == reads or grows_in_place or (shrinks_in_place and writes == reads[: len(writes)])
        if within is None and not coincide and not set(writes).isdisjoint(reads):
            within = repeat
        if across is None and not written.isdisjoint(reads):
            across = repeat
        written.update(writes)
    return within, across
