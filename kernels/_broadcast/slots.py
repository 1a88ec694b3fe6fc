"""UB cut into equal slots, each guarded by the mutex of its number."""

from collections.abc import Sequence

import numpy as np

from npusim.kernels._broadcast.graph import WIDENED, Graph, slot_count, steps_of
from npusim.lang import Core, Pipe, Tensor


class Slots:
    """Runs the steps of tiles. `side` is the parity of the tile on its core."""

    def __init__(self, core: Core, graph: Graph, y: Tensor, capacity: int, in_ub: bool = False) -> None:
        widened = y.dtype.name in WIDENED
        steps, wide = steps_of(graph, widened, in_ub), np.dtype("float32") if widened else y.dtype
        self.core, self.steps, self.side = core, steps, 0
        slots = [
            core.local_tensor("uint8", wide.itemsize * capacity, name=f"slot{n}")
            for n in range(slot_count(steps))
        ]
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
            case "add" if dst.dtype.kind == "b":
                core.bitwise_or(dst.view("uint8"), src[0].view("uint8"), src[1].view("uint8"), count)
            case "add" if dst.dtype.kind == "c":
                core.add(dst.view("float32"), src[0].view("float32"), src[1].view("float32"), 2 * count)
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
