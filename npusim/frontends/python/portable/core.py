"""The portable families of calls, joined, with the buffers that they work on."""

from npusim.frontends.python.portable.copies import CopyCalls
from npusim.frontends.python.portable.elementwise import ElementwiseCalls
from npusim.frontends.python.portable.queue import HANDOVERS, Events, Position, Queue
from npusim.frontends.python.portable.rearranging import RearrangingCalls
from npusim.frontends.python.portable.reductions import ReductionCalls
from npusim.frontends.python.portable.sync import SyncCalls
from npusim.frontends.python.recording.recorder import Recorder
from npusim.frontends.python.recording.tensor import Tensor, whole
from npusim.platforms import Hardware

MAX_QUEUE_BUFFERS = 64


class PortableCalls(CopyCalls, SyncCalls, ElementwiseCalls, RearrangingCalls, ReductionCalls):
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._events = Events(recorder)
        self.block_idx: int = recorder.index
        self.block_num: int = recorder.session.cores
        self.hardware: Hardware = recorder.hardware

    def local_tensor(self, dtype: object, size: int, *, name: str = "", address: int | None = None) -> Tensor:
        """A UB buffer of `size` elements (TBuf), after the others or at a byte address."""
        element, recorder = self._dtype(dtype), self._recorder
        name = name or f"buffer{len(recorder.buffers)}"
        start = None if address is None else int(address)
        return whole(recorder.allocate(name, int(size) * element.itemsize, start), element, int(size))

    def queue(
        self, position: Position, dtype: object, size: int, *, buffers: int = 1, name: str = ""
    ) -> Queue:
        """A queue of UB buffers of `size` elements each (TQue with InitBuffer).

        `vecin` hands from MTE2 to V, `vecout` from V to MTE3, `vecin_vecout` (TQueBind) from MTE2 to MTE3.
        `veccalc` stays within V, and so uses no flags.
        """
        element, recorder = self._dtype(dtype), self._recorder
        if position not in HANDOVERS:
            raise recorder.error(f"unknown queue position {position!r}; choose from {', '.join(HANDOVERS)}")
        if not 1 <= buffers <= MAX_QUEUE_BUFFERS:
            raise recorder.error(f"a queue has 1 to {MAX_QUEUE_BUFFERS} buffers, not {buffers}")
        name = name or f"{position}{len(recorder.buffers)}"
        slots = [recorder.allocate(name, int(size) * element.itemsize, None, slot) for slot in range(buffers)]
        return Queue(
            recorder, self._events, position, [whole(buffer, element, int(size)) for buffer in slots]
        )
