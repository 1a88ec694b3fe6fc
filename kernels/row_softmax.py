"""Softmax along the last axis, with three tiling keys and no Study: an example for `npusim validate`.

`batched` copies several short rows at once, `whole_row` needs a row to fit UB, and `split_row` reads a row of
any length in tiles. The tiling's thresholds are first guesses, as a new operator's are.

npusim validate row_softmax --platform a2 --dtype float32 --shape 8:256x16:32768
"""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npusim.lang import Call, Core, GlobalTensor, InputError, Kernel, Operator, Plan, Tensor

DTYPES = ("float16", "float32")
BLOCK_BYTES = 32
BATCH_BYTES = 32_768
TILE_BYTES = 16_384
BATCHED_BELOW_COLUMNS = 64


@dataclass(frozen=True)
class Tiling:
    rows: int
    columns: int
    rows_per_core: int


def plan(call: Call) -> Plan:
    if call.dtype.name not in DTYPES:
        raise InputError(f"row_softmax does not take {call.dtype}; choose from {', '.join(DTYPES)}")
    if len(call.shapes) != 1 or not call.shapes[0]:
        raise InputError("row_softmax takes one shape, with at least one axis")
    if not call.hardware.features.byte_copy:
        raise InputError("row_softmax needs a byte-exact copy (DataCopyPad), which this chip does not have")
    (shape,) = call.shapes
    rows, columns = prod(shape[:-1]), shape[-1]
    row_bytes, ub = columns * call.dtype.itemsize, call.hardware.ub
    limits = {"batched": BATCH_BYTES, "whole_row": (ub.bytes - ub.scratch_bytes) // 2 // 1024 * 1024}
    if row_bytes > limits.get(call.kernel or "", row_bytes):
        raise InputError(f"a row of {row_bytes:,} B does not fit the buffers of {call.kernel}")
    kernel = "whole_row" if row_bytes <= limits["whole_row"] else "split_row"
    share = max(-(-rows // call.hardware.cores), 1)
    tensors = {"x": GlobalTensor(shape, call.dtype), "y": GlobalTensor(shape, call.dtype, "output")}
    return Plan(
        -(-rows // share) if columns else 0,
        tensors,
        Tiling(rows, columns, share),
        kernel="batched" if columns < BATCHED_BELOW_COLUMNS else kernel,
    )


def own_rows(core: Core, tiling: Tiling) -> tuple[int, int]:
    first = core.block_idx * tiling.rows_per_core
    return first, min(first + tiling.rows_per_core, tiling.rows)


def whole_blocks(length: int, x: Tensor) -> int:
    return length + -length % (BLOCK_BYTES // x.dtype.itemsize)


class Steps:
    """The vector work on a row, or on a tile of one, in place."""

    def __init__(self, core: Core, x: Tensor, length: int) -> None:
        self.core, self.result = core, core.local_tensor(x.dtype, whole_blocks(1, x), name="result")
        self.work = core.local_tensor(x.dtype, whole_blocks(length // 32 + 2, x), name="work")

    def greatest(self, row: Tensor, length: int) -> Any:
        self.core.reduce_max(self.result, row, self.work, length)
        return self.core.get_value(self.result[0])

    def exponentiate(self, out: Tensor, row: Tensor, length: int, greatest: Any) -> None:
        self.core.adds(out, row, -greatest, length)
        self.core.exp(out, out, length)

    def total(self, row: Tensor, length: int) -> Any:
        self.core.reduce_sum(self.result, row, count=length)
        return self.core.get_value(self.result[0])

    def softmax(self, out: Tensor, row: Tensor, length: int) -> None:
        self.exponentiate(out, row, length, self.greatest(row, length))
        self.core.muls(out, out, 1 / self.total(out, length), length)


def in_batches(core: Core, tiling: Tiling, x: Tensor, y: Tensor, batch: int) -> None:
    core.fetch_tiling()
    columns, pitch = tiling.columns, whole_blocks(tiling.columns, x)
    x_queue = core.queue("vecin", x.dtype, batch * pitch, buffers=1, name="x")
    y_queue = core.queue("vecout", x.dtype, batch * pitch, buffers=1, name="y")
    steps = Steps(core, x, columns)
    first, last = own_rows(core, tiling)
    for start in core.loop(first, last, batch):
        count = min(batch, last - start)
        rows = x_queue.alloc_tensor()
        core.data_copy_pad(rows, x[start * columns :].rows(count, columns, columns))
        x_queue.enque(rows)
        rows, out = x_queue.deque(), y_queue.alloc_tensor()
        for row in core.loop(count):
            steps.softmax(out[row * pitch :], rows[row * pitch :], columns)
        x_queue.free_tensor(rows)
        y_queue.enque(out)
        out = y_queue.deque()
        core.data_copy_pad(y[start * columns :].rows(count, columns, columns), out)
        y_queue.free_tensor(out)


def batched(core: Core, tiling: Tiling, x: Tensor, y: Tensor) -> None:
    fitting = BATCH_BYTES // (whole_blocks(tiling.columns, x) * x.dtype.itemsize)
    in_batches(core, tiling, x, y, min(fitting, tiling.rows_per_core))


def whole_row(core: Core, tiling: Tiling, x: Tensor, y: Tensor) -> None:
    in_batches(core, tiling, x, y, 1)


def split_row(core: Core, tiling: Tiling, x: Tensor, y: Tensor) -> None:
    """Three passes over a row's tiles: for its greatest element, for the sum, and for the result."""
    core.fetch_tiling()
    columns, size = tiling.columns, TILE_BYTES // x.dtype.itemsize
    queue = core.queue("vecin_vecout", x.dtype, size, buffers=2, name="tile")
    steps = Steps(core, x, size)
    tiles = [(offset, min(size, columns - offset)) for offset in range(0, columns, size)]
    partial = core.local_tensor(x.dtype, whole_blocks(len(tiles), x), name="partial")

    def fetch(start: int, length: int) -> Tensor:
        tile = queue.alloc_tensor()
        core.data_copy_pad(tile, x[start:], length)
        queue.enque(tile, "vecin")
        return queue.deque()

    for row in core.loop(*own_rows(core, tiling)):
        for number, (offset, length) in enumerate(tiles):
            tile = fetch(row * columns + offset, length)
            core.set_value(partial[number], steps.greatest(tile, length))
            queue.free_tensor(tile)
        greatest, total = steps.greatest(partial, len(tiles)), 0
        for offset, length in tiles:
            tile = fetch(row * columns + offset, length)
            steps.exponentiate(tile, tile, length, greatest)
            total += steps.total(tile, length)
            queue.free_tensor(tile)
        for offset, length in tiles:
            tile = fetch(row * columns + offset, length)
            steps.exponentiate(tile, tile, length, greatest)
            core.muls(tile, tile, 1 / total, length)
            queue.enque(tile, "vecout")
            tile = queue.deque()
            core.data_copy_pad(y[row * columns + offset :], tile, length)
            queue.free_tensor(tile)


def reference(call: Call, x: NDArray[Any]) -> dict[str, NDArray[Any]]:
    powers = np.exp(x.astype(np.float64) - x.max(axis=-1, keepdims=True))
    return {"y": (powers / powers.sum(axis=-1, keepdims=True)).astype(x.dtype)}


OPERATOR = Operator(
    "row_softmax",
    plan,
    {
        "batched": Kernel(batched, key=0, record_once=True),
        "whole_row": Kernel(whole_row, key=1, record_once=True),
        "split_row": Kernel(split_row, key=2, record_once=True),
    },
    reference=reference,
    rtol={"float16": 1e-2, "float32": 1e-5},
    atol={"float16": 2e-7, "float32": 0},
)
