"""Comparing GM after a launch, bit for bit, with what it should hold."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.launch.on_data import Execution
from npusim.platforms import Hardware
from npusim.program.memory import BLOCK_BYTES, Buffer

SHOWN_POSITIONS = 3
ROUNDING_STEPS = 8


class Difference(NamedTuple):
    """`start` and `stop` are the addresses of the first wrong element or bytes."""

    buffer: Buffer
    start: int
    stop: int
    text: str


def differences(run: Execution, expected: Mapping[str, Array], hardware: Hardware) -> Iterator[Difference]:
    """One difference for each wrong tensor, and for each gap around the tensors that changed.

    A chip that copies only whole blocks cannot end an output exactly, so the rest of its last block is free.
    """
    buffers = run.program.tensors
    if not buffers:
        return
    yield from _in_gap(run, buffers[0], run.device.gm.base, buffers[0].address)
    stops = [buffer.address for buffer in buffers[1:]] + [run.device.gm.base + run.device.gm.bytes.size]
    for buffer, stop in zip(buffers, stops, strict=True):
        if buffer.name in expected:
            yield from _in_tensor(run, buffer, expected[buffer.name])
        end = buffer.address + buffer.bytes
        if not hardware.features.byte_copy and run.plan.tensors[buffer.name].role in ("output", "workspace"):
            end += -end % BLOCK_BYTES
        yield from _in_gap(run, buffer, end, stop)
    if run.device.gm.stray_bytes:
        yield Difference(
            buffers[0], 0, 0, f"{run.device.gm.stray_bytes:,} B were written far outside every tensor"
        )


def _in_tensor(run: Execution, buffer: Buffer, expected: Array) -> Iterator[Difference]:
    width = expected.dtype.itemsize
    bits = np.dtype(f"u{width}" if width <= 8 else f"V{width}")
    is_wrong = run.device.raw(buffer).view(bits) != expected.reshape(-1).view(bits)
    found, is_input = run[buffer.name], run.plan.tensors[buffer.name].role == "input"
    if not is_input and is_wrong.any():  # which NaN arithmetic gives depends on the host
        with np.errstate(invalid="ignore"):
            is_wrong &= ((found == found) | (expected == expected)).reshape(-1)
    count = int(np.count_nonzero(is_wrong))
    if not count:
        return
    first, shown = int(is_wrong.argmax()), []
    rounding = "" if is_input else _rounding(found.reshape(-1)[is_wrong], expected.reshape(-1)[is_wrong])
    for _ in range(min(count, SHOWN_POSITIONS)):
        index = int(is_wrong.argmax())
        is_wrong[index] = False
        position = tuple(map(int, np.unravel_index(index, expected.shape or (1,))))
        shown.append(f"{list(position)} is {found.flat[index]!s}, not {expected.flat[index]!s}")
    what = f"the input {buffer} changed" if is_input else f"{buffer} differs from the reference"
    start = buffer.address + first * width
    text = f"{what} in {count:,} of {expected.size:,} elements: {'; '.join(shown)}{rounding}"
    yield Difference(buffer, start, start + width, text)


def _rounding(found: Array, expected: Array) -> str:
    """A remark if all the wrong elements are floats that lie close to the right ones."""
    if "float" not in found.dtype.name:
        return ""
    bits = f"u{found.itemsize}"
    a, b = found.view(bits), expected.view(bits)
    steps = int((np.maximum(a, b) - np.minimum(a, b)).max())
    if steps > ROUNDING_STEPS:
        return ""
    return f". None is off by over {steps} ulp, as when the reference rounds or sums in another order"


def _in_gap(run: Execution, beside: Buffer, start: int, stop: int) -> Iterator[Difference]:
    changed = np.flatnonzero(
        run.device.gm.bytes[start - run.device.gm.base : stop - run.device.gm.base]
        != run.device.junk_at(start, stop)
    )
    if changed.size:
        side = "before the start" if start < beside.address else "after the end"
        text = f"{changed.size:,} B {side} of {beside} changed"
        yield Difference(beside, start + int(changed[0]), start + int(changed[-1]) + 1, text)
