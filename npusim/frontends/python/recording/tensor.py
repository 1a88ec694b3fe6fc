"""Views of GM and UB. Like pointers, they are not clipped to their buffer."""

import operator
from math import prod
from typing import Any

from npusim.dtypes import DType, parse_dtype
from npusim.errors import InputError, KernelError
from npusim.frontends.python.recording.index import Residue, address_of, steps_within, untyped
from npusim.program.memory import Affine, Buffer, Dims, MovingSpan, PhasedSpan, Region, Span


class Tensor:
    """A typed view of a GM tensor or a UB buffer. Slices count elements; a negative one is out of bounds."""

    __slots__ = ("_buffer", "_dims", "_length", "_phase", "_start", "dtype")

    def __init__(
        self,
        buffer: Buffer,
        dtype: DType,
        start: int,
        length: int,
        dims: Dims = (),
        phase: Residue | None = None,
    ) -> None:
        self.dtype = dtype
        self._buffer = buffer
        self._start = start  # a byte address; it and the length may be loop indices
        self._length = length  # elements in a row, or in the window of a phased view
        self._dims = dims
        self._phase = phase

    @property
    def size(self) -> int:
        """The number of elements in the view."""
        if self._phase is not None:
            return len(range(self._phase, self._length, self._phase.modulus))
        return self._length * prod(count for count, _ in self._dims)

    def __getitem__(self, key: int | slice) -> "Tensor":
        """One element, a range, or every n-th element of a range."""
        width = self.dtype.itemsize
        self._require_flat()
        if not isinstance(key, slice):
            return Tensor(self._buffer, self.dtype, self._start + untyped(key) * width, 1)
        stop = self._length if key.stop is None else untyped(key.stop)
        step = 1 if key.step is None else operator.index(key.step)
        if step < 1:
            raise KernelError(f"a slice's step must be positive, not {step}")
        if isinstance(key.start, Residue) and key.start.modulus == step:
            return Tensor(self._buffer, self.dtype, self._start, stop, phase=key.start)
        first = 0 if key.start is None else untyped(key.start)
        start = self._start + first * width
        if step == 1:
            return Tensor(self._buffer, self.dtype, start, stop - first)
        return Tensor(self._buffer, self.dtype, start, 1, ((steps_within(stop - first, step), step * width),))

    def rows(self, count: int, length: int, pitch: int) -> "Tensor":
        """`count` rows of `length` elements from the start of the view, `pitch` elements apart."""
        self._require_flat()
        if count < 0 or length < 0 or pitch < 0:
            raise KernelError(f"rows({count}, {length}, {pitch}) has a negative count, length or pitch")
        dims = ((int(count), int(pitch) * self.dtype.itemsize),)
        return Tensor(self._buffer, self.dtype, self._start, int(length), dims)

    def view(self, dtype: object) -> "Tensor":
        """The same bytes as another type (ReinterpretCast)."""
        self._require_flat()
        try:
            new = parse_dtype(dtype)
        except InputError as error:
            raise KernelError(str(error)) from None
        return Tensor(self._buffer, new, self._start, self._length * self.dtype.itemsize // new.itemsize)

    def _require_flat(self) -> None:
        if self._dims or self._phase is not None:
            raise KernelError("a strided view cannot be sliced again; slice first, then stride")

    def _unphased(self) -> "Tensor":
        if self._phase is None:
            return self
        window = Tensor(self._buffer, self.dtype, self._start, self._length)
        return window[int(self._phase) :: self._phase.modulus]

    def _region(self, row_bytes: int | None = None) -> Region:
        """What an instruction holds for the view, with rows of another length if one is given."""
        width = self.dtype.itemsize
        start = self._start if type(self._start) is int else address_of(self._start)
        length = max(int(self._length), 0) * width if row_bytes is None else row_bytes
        if self._phase is not None:
            pitch, phase = self._phase.modulus * width, address_of(self._phase.index * width)
            return PhasedSpan(self._buffer, start, width, length, pitch, phase)
        if isinstance(start, Affine):
            return MovingSpan(self._buffer, start, length, self._dims)
        return Span(self._buffer, start, length, self._dims)

    def __iter__(self) -> Any:
        raise KernelError("a tensor cannot be iterated; read its elements with core.get_value")

    def __repr__(self) -> str:
        return f"<{self._buffer.space} tensor {self._buffer}, {self.dtype}>"


def whole(buffer: Buffer, dtype: DType, length: int) -> Tensor:
    """The view from the start of a buffer."""
    return Tensor(buffer, dtype, buffer.address, length)
