"""Copies between GM and UB."""

from typing import Literal

from msgspec.structs import replace

from npusim.frontends.python.portable.calls import Calls
from npusim.frontends.python.recording.tensor import Tensor
from npusim.program.instructions import Copy, FetchTiling, Padding
from npusim.program.memory import BLOCK_BYTES, Dims, Region
from npusim.program.units import Pipe

AtomicOp = Literal["add", "max", "min"]


class CopyCalls(Calls):
    def fetch_tiling(self, size_bytes: int = 64) -> None:
        """Read the tiling data from GM (GET_TILING_DATA). Kernels with compile-time sizes leave it out."""
        self._recorder.drain(FetchTiling(self._recorder.line(), max(int(size_bytes), 0)))

    def data_copy(
        self,
        dst: Tensor,
        src: Tensor,
        count: int | None = None,
        *,
        l2: bool = True,
        atomic: AtomicOp | None = None,
    ) -> None:
        """Copy whole 32 B blocks; a length in between is rounded down, as on the chip.

        The GM side gives the shape: its `rows`, else `count` elements, else the whole view. The UB side is
        packed unless it has `rows` too. `l2=False` does not allocate in L2.
        """
        self._copy("data_copy", dst, src, count, l2, atomic)

    def data_copy_pad(
        self,
        dst: Tensor,
        src: Tensor,
        count: int | None = None,
        *,
        l2: bool = True,
        atomic: AtomicOp | None = None,
    ) -> None:
        """As `data_copy`, for any length. Each row in UB is padded to 32 B; GM gets the exact bytes."""
        if not self._recorder.hardware.features.byte_copy:
            raise self._recorder.error("this chip has no data_copy_pad; copy whole blocks with data_copy")
        self._copy("data_copy_pad", dst, src, count, l2, atomic)

    def _copy(
        self, call: str, dst: Tensor, src: Tensor, count: int | None, l2: bool, atomic: AtomicOp | None
    ) -> None:
        recorder = self._recorder
        self._require_tensors(call, dst, src)
        inbound = dst._buffer.space == "UB"
        gm, ub = (src, dst) if inbound else (dst, src)
        if gm._buffer.space == ub._buffer.space:
            raise recorder.error(
                f"{call} goes between GM and UB, but both operands are in {gm._buffer.space}"
            )
        if gm._phase is not None or ub._phase is not None:
            gm, ub = gm._unphased(), ub._unphased()
        if atomic and (inbound or atomic not in ("add", "max", "min")):
            raise recorder.error("atomic is add, max or min, and only for a copy to GM")
        if count is not None and count < 0:
            held = f"which its unsigned field holds as {int(count) % 2**32}"
            recorder.fault("field_overflow", f"{call} has a negative count, {count}, {held}; clamp it at 0")
        exact = call == "data_copy_pad"
        length = max(int(gm._length if count is None or gm._dims else count), 0) * gm.dtype.itemsize
        if exact:
            self._check_field(call, "the burst length in bytes", length, 21)
        else:
            length -= length % BLOCK_BYTES
            self._check_field(call, "the burst length in blocks", length // BLOCK_BYTES, 16)
        if gm._dims and gm._dims[0][0] > 1 and (gap := gm._dims[0][1] - length) > 0 and not exact:
            self._check_field(call, "the gap in blocks", gap // BLOCK_BYTES, 16)
            if gap % BLOCK_BYTES:
                recorder.fault(
                    "misaligned",
                    f"{call}: rows in GM have a gap of {gap} B, not whole blocks; use data_copy_pad",
                )
        padded = -(-length // BLOCK_BYTES) * BLOCK_BYTES
        self._check_aligned(call, ub)
        ub_dims = self._ub_rows(call, gm, ub, padded) if gm._dims or ub._dims else ()
        outer = gm._region(length)
        inner = ub._region(padded if inbound else length)
        if ub_dims:
            inner = replace(inner, dims=ub_dims)
        line = recorder.line()
        if inbound:
            padding = Padding(0, gm.dtype.itemsize) if padded > length else None
            self._transfer(Copy(line, Pipe.MTE2, inner, outer, l2, padding))
        else:
            self._transfer(Copy(line, Pipe.MTE3, outer, inner, l2, atomic=atomic and (atomic, gm.dtype)))

    def _ub_rows(self, call: str, gm: Tensor, ub: Tensor, packed_pitch: int) -> Dims:
        rows = gm._dims[0][0] if gm._dims else None
        ub_rows, pitch = ub._dims[0] if ub._dims else (rows, packed_pitch)
        if rows is None or ub_rows != rows:
            raise self._recorder.error(f"{call}: give the GM side the same number of rows as the UB side")
        self._check_field(call, "the number of bursts", rows, 12)
        if pitch % BLOCK_BYTES:
            self._recorder.fault(
                "misaligned", f"{call}: rows in UB are {pitch} B apart; use a multiple of 32 B"
            )
        return ((rows, pitch),)

    def _transfer(self, copy: Copy) -> None:
        inbound = copy.pipe is Pipe.MTE2
        region: Region = copy.dst if inbound else copy.src
        self._recorder.touch(copy.pipe, region, inbound, copy.line)
        self._recorder.emit(copy)
