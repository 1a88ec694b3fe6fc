"""The portable calls that move elements about in UB."""

from collections.abc import Sequence
from itertools import takewhile
from math import prod

from npusim.frontends.python.portable.vector import VectorCalls
from npusim.frontends.python.portable.walks import Walk
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.instructions import Operand
from npusim.program.memory import REPEAT_BYTES
from npusim.program.operations.lanes import Lanes, Path
from npusim.program.operations.rearranging import Expansion, Gather
from npusim.program.operations.table import BITS_16, BITS_32


class RearrangingCalls(VectorCalls):
    def broadcast(self, dst: Tensor, src: Tensor, shape: Sequence[int], src_shape: Sequence[int]) -> None:
        """Expand the axes on which `src_shape` is 1. Both operands are dense. The cost is an analogy."""
        self._require_tensors("broadcast", dst, src)
        self._require_one_dtype("broadcast", dst, src)
        full, given = tuple(map(int, shape)), tuple(map(int, src_shape))
        if len(full) != len(given) or any(n < 0 or m not in (1, n) for n, m in zip(full, given, strict=True)):
            raise self._recorder.error(f"broadcast cannot expand the shape {given} to {full}")
        result, source = (
            self._operand("broadcast", dst, prod(full)),
            self._operand("broadcast", src, prod(given)),
        )
        # A run of the result that is one stretch of the source, or one element of it, is moved register by
        # register. Runs that are shorter than a register are gathered.
        axes = [(n, m == n) for n, m in zip(full, given, strict=True) if n != 1][::-1]
        run = prod(n for n, _ in takewhile(lambda axis: axis[1] == axes[0][1], axes))
        runs, run_bytes = prod(full) // max(run, 1), run * dst.dtype.itemsize
        work, repeats = "simple", runs * -(-run_bytes // REPEAT_BYTES)
        if runs > 1 and run_bytes < REPEAT_BYTES:
            work, repeats = "gather", -(-runs * run_bytes // REPEAT_BYTES)
        self._vector("broadcast", work, repeats, [result], [source], Expansion(full, given), True)

    def gather(self, dst: Tensor, src: Tensor, offsets: Tensor, count: int | None = None) -> None:
        """Each element comes from the view `src`, at its offset in bytes. `offsets` is uint32 or int32.

        As in the library, whole repeats are one instruction and the rest another.
        """
        self._require_tensors("gather", dst, src, offsets)
        self._require_one_dtype("gather", dst, src)
        self._require_dtype("gather", dst.dtype, (*BITS_16, *BITS_32))
        self._require_dtype("gather's offsets", offsets.dtype, ("uint32", "int32"))
        elements, size = self._count("gather", dst, count), self._count("gather", src, None)
        table = Operand(self._operand("gather", src, size).region, src.dtype, 0, 0)
        written, read = (Walk(x, Path(n * dst.dtype.itemsize)) for x, n in ((dst, elements), (src, size)))
        if written.distance(read) is not None:
            self._recorder.fault("operand_overlap", "gather: dst overlaps src; use another buffer")
        width = REPEAT_BYTES // dst.dtype.itemsize
        whole = elements - elements % width
        parts = [part for part in ((0, whole), (whole, elements - whole)) if part[1]]
        for first, length in parts or [(0, 0)]:
            lanes = Lanes(width, -(-length // width), length, (1 << width) - 1)
            result, places = (
                self._operand("gather", x[first:], length) for x in (dst, offsets.view("uint32"))
            )
            repeats = lanes.repeats * 4 // dst.dtype.itemsize  # the rate is in elements, whatever their size
            self._vector("gather", "gather", repeats, [result], [table, places], Gather(lanes))
