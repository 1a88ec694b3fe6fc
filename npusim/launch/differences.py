"""Comparing GM after a launch, with what it should hold."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.launch.on_data import Execution, SeededInputs, parts_of
from npusim.platforms import Hardware
from npusim.program.memory import BLOCK_BYTES, Buffer

SHOWN_POSITIONS = 3
ROUNDING_STEPS = 8


class Tolerance(NamedTuple):
    """A float is right within `atol + rtol * abs(expected)`. With neither, its bits must be."""

    rtol: float = 0.0
    atol: float = 0.0


class Difference(NamedTuple):
    """`start` and `stop` are the addresses of the first wrong element or bytes."""

    buffer: Buffer
    start: int
    stop: int
    text: str


def differences(
    run: Execution,
    expected: Mapping[str, Array],
    first: SeededInputs,
    hardware: Hardware,
    tolerance: Tolerance,
) -> Iterator[Difference]:
    """One difference for each wrong tensor, and for each gap around the tensors that changed.

    An input must stay as it was at `first`.
    A chip that copies only whole blocks cannot end an output exactly, so the rest of its last block is free.
    """
    buffers = run.program.tensors
    if not buffers:
        return
    yield from _in_gap(run, buffers[0], run.device.gm.base, buffers[0].address)
    stops = [buffer.address for buffer in buffers[1:]] + [run.device.gm.base + run.device.gm.bytes.size]
    for buffer, stop in zip(buffers, stops, strict=True):
        if buffer.name in expected:
            yield from _in_tensor(run, buffer, parts_of(expected[buffer.name]), tolerance)
        elif run.plan.tensors[buffer.name].role == "input":
            yield from _in_tensor(run, buffer, first.parts(buffer.name), tolerance)
        end = buffer.address + buffer.bytes
        if not hardware.features.byte_copy and run.plan.tensors[buffer.name].role in ("output", "workspace"):
            end += -end % BLOCK_BYTES
        yield from _in_gap(run, buffer, end, stop)
    if run.device.gm.stray_bytes:
        yield Difference(
            buffers[0], 0, 0, f"{run.device.gm.stray_bytes:,} B were written far outside every tensor"
        )


def _in_tensor(
    run: Execution, buffer: Buffer, expected: Iterable[tuple[slice, Array]], tolerance: Tolerance
) -> Iterator[Difference]:
    found, is_input = run[buffer.name], run.plan.tensors[buffer.name].role == "input"
    count, steps, places = 0, 0, list[tuple[int, object]]()
    for part, wanted in expected:
        got = found.reshape(-1)[part]
        wrong = np.flatnonzero(_bits(got) != _bits(wanted))
        if not is_input:
            wrong = wrong[~_is_close(got[wrong], wanted[wrong], tolerance)]
        count += wrong.size
        places += [(part.start + int(at), wanted[at]) for at in wrong[: SHOWN_POSITIONS - len(places)]]
        if wrong.size and "float" in found.dtype.name:
            a, b = _bits(got[wrong]), _bits(wanted[wrong])
            steps = max(steps, int((np.maximum(a, b) - np.minimum(a, b)).max()))
    if not count:
        return
    shown = "; ".join(
        f"{list(map(int, np.unravel_index(place, found.shape or (1,))))} is {found.flat[place]!s}, "
        f"not {value!s}"
        for place, value in places
    )
    what = f"the input {buffer} changed" if is_input else f"{buffer} differs from the reference"
    text = f"{what} in {count:,} of {found.size:,} elements: {shown}"
    if 0 < steps <= ROUNDING_STEPS and not is_input:
        text += f". None is off by over {steps} ulp, as when the reference sums in another order (see --rtol)"
    start = buffer.address + places[0][0] * found.itemsize
    yield Difference(buffer, start, start + found.itemsize, text)


def _bits(values: Array) -> Array:
    return values.view(f"u{values.itemsize}" if values.itemsize <= 8 else f"V{values.itemsize}")


def _is_close(found: Array, expected: Array, tolerance: Tolerance) -> Array:
    """Of elements whose bits differ. Which NaN arithmetic gives depends on the host, so all are one."""
    with np.errstate(all="ignore"):
        if found.dtype.kind in "biu" or not any(tolerance):
            return np.asarray((found != found) & (expected != expected))
        wide = np.complex128 if found.dtype.kind == "c" else np.float64
        return np.isclose(found.astype(wide), expected.astype(wide), *tolerance, equal_nan=True)


def _in_gap(run: Execution, beside: Buffer, start: int, stop: int) -> Iterator[Difference]:
    changed = np.flatnonzero(
        run.device.gm.bytes[start - run.device.gm.base : stop - run.device.gm.base]
        != run.device.junk_at(start, stop)
    )
    if changed.size:
        side = "before the start" if start < beside.address else "after the end"
        text = f"{changed.size:,} B {side} of {beside} changed"
        yield Difference(beside, start + int(changed[0]), start + int(changed[-1]) + 1, text)
