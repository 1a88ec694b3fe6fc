"""Work on the scalar unit. A call on a view of many elements is a scalar loop, and one instruction."""

import numpy as np

from npusim.dtypes import Array
from npusim.errors import unknown
from npusim.frontends.python.portable.calls import Calls
from npusim.frontends.python.recording.index import Symbolic, follows_a_loop
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value, constant, operand_of
from npusim.program.instructions import (
    SCALAR_KINDS,
    Arithmetic,
    Clean,
    DataBarrier,
    Load,
    Mark,
    Preload,
    Store,
)
from npusim.program.units import Pipe


class ScalarCalls(Calls):
    _scalar_load_allocates = True
    _scalar_store_allocates = True

    def get_value(self, src: Tensor, *, cached: bool = True) -> Value:
        """Load each element of a view of UB or GM. `cached=False` skips the DCache."""
        recorder = self._recorder
        self._require_tensors("get_value", src)
        src = src._unphased()
        line, region, count = recorder.line(), src._region(), max(int(src.size), 0)
        if region.buffer.space == "UB":
            recorder.touch(Pipe.S, region, False, line)
        values = recorder.session.inputs.get(region.buffer)
        is_fixed = count == 1 and not follows_a_loop(src._start)
        origin = region if is_fixed and region.buffer in recorder.session.inputs else None
        data = None if values is None or recorder.machine else self._look_up(src, values)
        value = Value(recorder, count, src.dtype, data, origin)
        grouped = recorder.after_local_load if region.buffer.is_local else recorder.after_gm_load
        return value._loaded_by(
            Load(line, region, src.dtype, cached, self._scalar_load_allocates, value._slot, grouped)
        )

    def _look_up(self, src: Tensor, values: Array) -> Array:
        values = self._recorder.session.inputs[src._buffer] = np.ascontiguousarray(values)  # only once read
        span = Tensor(src._buffer, src.dtype, int(src._start), src._length, src._dims)._region().at(())
        offsets = (span.burst_starts()[:, None] + np.arange(span.length)).ravel() - span.buffer.address
        if offsets.size and not 0 <= offsets.min() <= offsets.max() < values.nbytes:
            raise self._recorder.error(f"get_value reads outside the {values.size} values of {span.buffer}")
        found: Array = values.ravel().view(np.uint8)[offsets].view(src.dtype)
        return found

    def set_value(self, dst: Tensor, value: Value | float, *, cached: bool = True) -> None:
        """Store one value in each element of a view, or one each from a `get_value` of equal size."""
        recorder = self._recorder
        self._require_tensors("set_value", dst)
        if not isinstance(value, Value | int | float | np.generic | Symbolic):
            raise recorder.error(f"set_value takes a number or a loaded value, not {type(value).__name__}")
        if isinstance(value, Value) and value.count != 1 and value.count != dst.size:
            raise recorder.error(f"set_value has {value.count} values for {dst.size} elements")
        stored = operand_of(value) if isinstance(value, Value) else constant(value, dst.dtype)
        origin = value._origin if isinstance(value, Value) else stored
        line, region = recorder.line(), dst._region()
        if region.buffer.space == "UB":
            recorder.touch(Pipe.S, region, True, line)
        recorder.emit(Store(line, region, dst.dtype, cached, self._scalar_store_allocates, stored, origin))

    def scalar_ops(self, count: int, *, divide: bool = False, kind: str = "plain") -> None:
        """Charge for scalar work that the kernel does not spell out on loaded values.

        `kind` is integer, multiply, divide, float, branch or stack. Leave it out for a plain count of the
        source's operators. `divide=True` is `kind="divide"`.
        """
        if kind not in SCALAR_KINDS:
            raise self._recorder.error(str(unknown("kind of scalar work", kind, SCALAR_KINDS)))
        if divide and kind not in ("plain", "divide"):
            raise self._recorder.error(f"scalar_ops has both divide=True and kind={kind!r}; keep one")
        line, divide = self._recorder.line(), divide or kind == "divide"
        self._recorder.emit(Arithmetic(line, max(int(count), 0), divide, kind="plain" if divide else kind))

    def data_cache_preload(self, lines: Tensor) -> None:
        """Start to fill the DCache lines of a view of GM."""
        self._require_gm("data_cache_preload", lines)
        self._recorder.emit(Preload(self._recorder.line(), lines._region(), self._scalar_load_allocates))

    def data_cache_clean_and_invalid(self, lines: Tensor | None = None) -> None:
        """Write back and drop the whole DCache, or the lines of a view of GM one by one (dcci)."""
        if lines is not None:
            self._require_gm("data_cache_clean_and_invalid", lines)
        self._recorder.emit(Clean(self._recorder.line(), None if lines is None else lines._region()))

    def data_sync_barrier(self) -> None:
        """Wait for the scalar unit's own memory accesses, cleans included."""
        self._recorder.emit(DataBarrier(self._recorder.line()))

    def mark(self, label: str) -> None:
        """Note the scalar unit's time, like reading the system counter. See `Result.between`."""
        self._recorder.emit(Mark(self._recorder.line(), str(label)))

    def _require_gm(self, call: str, tensor: Tensor) -> None:
        self._require_tensors(call, tensor)
        if tensor._buffer.space != "GM":
            raise self._recorder.error(f"{call} takes a view of GM, not of UB")
