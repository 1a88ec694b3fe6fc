"""Reductions of a whole view, as the vendor's library expands them on A2. The scalar unit waits for each."""

from collections.abc import Sequence

from npusim.frontends.python.portable.scalar import ScalarCalls
from npusim.frontends.python.portable.vector import VectorCalls, repeats_of
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import read_special
from npusim.program.instructions import Barrier, Operand
from npusim.program.memory import REPEAT_BYTES
from npusim.program.operations.reducing import Accumulate
from npusim.program.operations.table import (
    FLOATS,
)
from npusim.program.scalars import Formula
from npusim.program.units import Pipe


class ReductionCalls(VectorCalls, ScalarCalls):
    def reduce_sum(
        self, dst: Tensor, src: Tensor, work: Tensor | None = None, count: int | None = None
    ) -> None:
        """dst[0] = the sum of `count` elements, or of all of `src`. The library does not use `work`.

        Each 256 B is summed as a tree, and those sums are added in order in float32.
        """
        self._reduce("reduce_sum", src, self._elements("reduce_sum", [dst, src], count), Accumulate("sum"))
        self._hand_over(dst, False)

    def reduce_max(
        self, dst: Tensor, src: Tensor, work: Tensor, count: int | None = None, *, index: bool = False
    ) -> None:
        """dst[0] = the maximum. With `index`, dst[1] has the bits of its first index.

        `work` needs two elements for each 256 B of `src`.
        """
        self._extreme("max", dst, src, work, count, index)

    def reduce_min(
        self, dst: Tensor, src: Tensor, work: Tensor, count: int | None = None, *, index: bool = False
    ) -> None:
        """As `reduce_max`, for the minimum."""
        self._extreme("min", dst, src, work, count, index)

    def _extreme(
        self, op: str, dst: Tensor, src: Tensor, work: Tensor, count: int | None, index: bool
    ) -> None:
        call, recorder = f"reduce_{op}", self._recorder
        elements = self._elements(call, [dst, src, work], count)
        width = REPEAT_BYTES // src.dtype.itemsize
        if elements <= width:
            self._reduce(call, src, elements, Accumulate(op))
            self._hand_over(dst, index)
            return
        repeats, tail = divmod(elements, width)
        pairs = self._operand(call, work, 2 * repeats)
        self._reduce(
            call, src, repeats * width, Accumulate(op, pairs=True), [Operand(pairs.region, src.dtype, 0, 0)]
        )
        # The accumulator has the answer already, so the passes over the pairs only take their time.
        body, rest = divmod(2 * repeats, width)
        for lengths in ((body * width, rest), (2 * (body + bool(rest)) * (body + bool(rest) > 1),)):
            for length in filter(None, lengths):
                recorder.emit(Barrier(recorder.line(), Pipe.V, "library"))
                self._reduce(call, work, length, Formula())
        self._hand_over(dst, index)
        if tail:
            self._signal(Pipe.V, Pipe.S)
            self._reduce(call, src[repeats * width :], tail, Accumulate(op, repeats * width))
            self._hand_over(dst, index)
            self._signal(Pipe.V, Pipe.S)
            self.set_value(work[:2], 0)
            self._signal(Pipe.S, Pipe.V)
            self._reduce(call, work, 2, Formula())
            self._hand_over(dst, index)

    def _elements(self, call: str, tensors: list[Tensor], count: int | None) -> int:
        self._require_tensors(call, *tensors)
        self._require_one_dtype(call, *tensors)
        self._require_dtype(call, tensors[0].dtype, FLOATS)
        if not tensors[0]._buffer.is_local:
            raise self._recorder.error(
                f"{call} takes contiguous views of UB, and {tensors[0]._buffer} is not"
            )
        if not (elements := self._count(call, tensors[1], count)):
            raise self._recorder.error(f"{call} needs at least one element")
        return elements

    def _reduce(
        self, call: str, src: Tensor, elements: int, formula: Formula, dst: Sequence[Operand] = ()
    ) -> None:
        source = self._operand(call, src, elements)
        self._vector(call, "reduce", repeats_of(source), dst, [source], formula, self._has_registers)

    def _hand_over(self, dst: Tensor, index: bool) -> None:
        """The scalar unit waits for the result, stores it, and lets the vector and copy-out pipes see it."""
        recorder = self._recorder
        self._signal(Pipe.V, Pipe.S)
        for place, name in enumerate(("accumulator", "index")[: 1 + bool(index)]):
            self.set_value(dst[place], read_special(recorder, name, dst.dtype))
        self._signal(Pipe.S, Pipe.V)
        self._signal(Pipe.S, Pipe.MTE3)

    def _signal(self, src: Pipe, dst: Pipe) -> None:
        recorder, line = self._recorder, self._recorder.line()
        recorder.wait_event(src, dst, recorder.set_event(src, dst, "library", line), "library", line)
