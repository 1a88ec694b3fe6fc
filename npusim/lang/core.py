"""The object that a kernel receives: one vector core."""

import sys
from collections.abc import Iterator

from msgspec.structs import replace

from npusim.dtypes import parse_dtype
from npusim.lang.c_api import CApiCalls
from npusim.lang.copies import CopyCalls
from npusim.lang.loops import record_loop
from npusim.lang.queue import HANDOVERS, Position, Queue
from npusim.lang.recorder import Recorder
from npusim.lang.scalar import ScalarCalls
from npusim.lang.sync import SyncCalls
from npusim.lang.tensor import Tensor, whole
from npusim.lang.value import Value
from npusim.lang.vector import VectorCalls
from npusim.platforms import Hardware
from npusim.program.instructions import Copy, Pipe

MAX_QUEUE_BUFFERS = 64


class Core(CopyCalls, ScalarCalls, SyncCalls, VectorCalls, CApiCalls):
    """Each call issues instructions, in program order."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.block_idx: int = recorder.index
        self.block_num: int = recorder.session.cores
        self.hardware: Hardware = recorder.hardware

    def loop(self, start: int, stop: int | None = None, step: int = 1) -> Iterator[int]:
        """Like `range`, but trips that repeat are recorded once.

        It folds only as the iterable of a `for` statement. The body may branch on the index and take `min`,
        `//` and `%` of it. Anything else that changes from trip to trip must be a local variable of the
        function that holds the loop.
        """
        if stop is None:
            start, stop = 0, start
        start, stop, step = (int(n) if isinstance(n, Value) else n for n in (start, stop, step))
        return record_loop(self._recorder, start, step, len(range(0, stop - start, step)), sys._getframe(1))

    def local_tensor(self, dtype: object, size: int, *, name: str = "", address: int | None = None) -> Tensor:
        """A UB buffer of `size` elements (TBuf), after the others or at a byte address."""
        element, recorder = self._dtype(dtype), self._recorder
        name = name or f"buffer{len(recorder.ub_buffers)}"
        start = None if address is None else int(address)
        return whole(recorder.allocate(name, int(size) * element.itemsize, start), element, int(size))

    def queue(
        self, position: Position, dtype: object, size: int, *, buffers: int = 1, name: str = ""
    ) -> Queue:
        """A queue of UB buffers of `size` elements each (TQue with InitBuffer).

        `vecin` hands from MTE2 to V, `vecout` from V to MTE3, `vecin_vecout` (TQueBind) from MTE2 to MTE3.
        """
        element, recorder = self._dtype(dtype), self._recorder
        if position not in HANDOVERS:
            raise recorder.error(f"unknown queue position {position!r}; choose from {', '.join(HANDOVERS)}")
        if not 1 <= buffers <= MAX_QUEUE_BUFFERS:
            raise recorder.error(f"a queue has 1 to {MAX_QUEUE_BUFFERS} buffers, not {buffers}")
        name = name or f"{position}{len(recorder.ub_buffers)}"
        slots = [recorder.allocate(name, int(size) * element.itemsize, None, slot) for slot in range(buffers)]
        return Queue(recorder, position, [whole(buffer, element, int(size)) for buffer in slots])

    def _transfer(self, copy: Copy) -> None:
        """The C API's atomic mode is a setting of the core, so it applies to every copy to GM."""
        mode = self._c_state and self._c_state.atomic
        if mode and copy.pipe is Pipe.MTE3 and not copy.atomic:
            copy = replace(copy, atomic=(mode[0], parse_dtype(mode[1])))
        super()._transfer(copy)
