"""UB cut into equal slots, each guarded by the mutex of its number."""

from collections.abc import Sequence

from npusim.kernels._broadcast.graph import Step, slot_count
from npusim.kernels._broadcast.tiling import SLOT_BYTES
from npusim.lang import Core, Pipe, Tensor


class Slots:
    """Runs the steps of tiles. `side` is the parity of the tile on its core."""

    def __init__(self, core: Core, steps: Sequence[Step], y: Tensor, capacity: int) -> None:
        self.core, self.steps, self.side = core, steps, 0
        slots = [
            core.local_tensor("uint8", SLOT_BYTES * capacity, name=f"slot{n}")
            for n in range(slot_count(steps))
        ]
        wide = "float32" if y.dtype.itemsize == 2 else y.dtype
        dtypes = {"load": y.dtype, "broadcast": y.dtype, "narrow": y.dtype, "not_equal": "uint8"}
        self._views = [[slots[slot].view(dtypes.get(step.op, wide)) for slot in step.slots] for step in steps]

    def __getitem__(self, number: int) -> Tensor:
        """The result of a step."""
        return self._views[number][self.side]

    def lock(self, pipe: Pipe, number: int) -> None:
        """Take the step's slot and then those of its sources."""
        for each in (number, *self._sources(pipe, number)):
            self.core.lock(pipe, self.steps[each].slots[self.side])

    def unlock(self, pipe: Pipe, number: int) -> None:
        for each in (*self._sources(pipe, number), number):
            self.core.unlock(pipe, self.steps[each].slots[self.side])

    def _sources(self, pipe: Pipe, number: int) -> Sequence[int]:
        return self.steps[number].sources if pipe is Pipe.V else ()

    def compute(self, number: int, count: int) -> None:
        core, step = self.core, self.steps[number]
        dst, src = self[number], [self[source] for source in step.sources]
        self.lock(Pipe.V, number)
        match step.op:
            case "widen" | "narrow":
                core.cast(dst, src[0], count)
            case "zero":
                core.duplicate(dst, 0, count)
            case "not_equal":
                core.compare(dst, src[0], src[1], "ne", count)
            case "select":
                core.select(dst, src[0], src[1], src[2], count)
            case "mul":
                core.mul(dst, src[0], src[1], count)
            case "add":
                core.add(dst, src[0], src[1], count)
        self.unlock(Pipe.V, number)

    def load(self, number: int, src: Tensor, count: int) -> None:
        self.lock(Pipe.MTE2, number)
        self.core.data_copy_pad(self[number], src, count)
        self.unlock(Pipe.MTE2, number)

    def store(self, dst: Tensor, count: int) -> None:
        self.lock(Pipe.MTE3, -1)
        self.core.data_copy_pad(dst, self[-1], count)
        self.unlock(Pipe.MTE3, -1)
