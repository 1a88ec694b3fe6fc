"""Writes alone, and a launch that does nothing."""

from npusim.kernels.microbenchmarks.common import Params, copy, same_shape, share, signal, structure
from npusim.lang import Core, Pipe, Tensor


def zero_fill(core: Core, p: Params, y: Tensor) -> None:
    """Zero one buffer, then copy it out back to back."""
    core.fetch_tiling()
    out = y.view("uint8")
    first, last = share(-(-out.size // 32), core.block_num, core.block_idx)
    start, stop = first * 32, min(last * 32, out.size)
    zeros = core.local_tensor("uint8", p.tile_bytes, name="zeros")
    core.duplicate(zeros.view("int16"), 0)
    signal(core, Pipe.V, Pipe.MTE3)
    for offset in core.loop(start, stop, p.tile_bytes):
        copy(core, out[offset:], zeros, min(p.tile_bytes, stop - offset))


def empty(core: Core, p: Params) -> None:
    """Measures the launch."""


ZERO_FILL = structure(zero_fill, same_shape(output="y"), tile_bytes=65536)
EMPTY = structure(empty, lambda p: {})
