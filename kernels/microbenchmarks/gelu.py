"""The vendor's GELU sample, as eight instructions on UB or as one vector function."""

from npusim.kernels.microbenchmarks.common import (
    Params,
    begin_compute,
    copy,
    end_compute,
    finish,
    same_shape,
    share,
    slots,
    structure,
)
from npusim.lang import Core, InputError, Pipe, Register, Tensor

_CUBIC, _SCALE = 0.044715, -1.595769


def _in_registers(x: Register) -> Register:
    return x / (((x + x * x * x * _CUBIC) * _SCALE).exp() + 1)


def _through_ub(core: Core, y: Tensor, x: Tensor) -> None:
    """The compiler puts a barrier between each pair."""
    core.mul(y, x, x)
    core.mul(y, y, x)
    core.muls(y, y, _CUBIC)
    core.add(y, x, y)
    core.muls(y, y, _SCALE)
    core.exp(y, y)
    core.adds(y, y, 1)
    core.div(y, x, y)


def gelu(core: Core, p: Params, x: Tensor, y: Tensor) -> None:
    """Each core takes a band of rows in one half of the columns, a few rows at a time."""
    if p.form not in ("ub", "register"):
        raise InputError(f"form is ub or register, not {p.form!r}")
    halves = 2 if core.block_num % 2 == p.columns % 2 == 0 else 1
    half, band = divmod(core.block_idx, core.block_num // halves)
    first, last = share(p.rows, core.block_num // halves, band)
    width = p.columns // halves
    tile_rows = max(p.tile_elems // width, 1)
    xs, ys = slots(core, p, "x"), slots(core, p, "y")
    pieces, bands = -(-width // p.tile_elems), -(-(last - first) // tile_rows)
    for step in core.loop(bands):
        row = first + step * tile_rows
        for piece in range(pieces):
            i, column = step * pieces + piece, piece * p.tile_elems
            shape = (min(tile_rows, last - row), min(p.tile_elems, width - column), p.columns)
            offset, slot, count = row * p.columns + half * width + column, i % p.buffers, shape[0] * shape[1]
            if i >= p.buffers:
                core.wait_flag(Pipe.V, Pipe.MTE2, slot)
            copy(core, xs[slot], x[offset:].rows(*shape), l2_mode=p.l2_mode_reads)
            begin_compute(core, slot, i >= p.buffers)
            if p.form == "register":
                core.vector_function(_in_registers, ys[slot], xs[slot], count=count)
            else:
                _through_ub(core, ys[slot][:count], xs[slot][:count])
            end_compute(core, slot)
            copy(core, y[offset:].rows(*shape), ys[slot], l2_mode=p.l2_mode_writes)
            core.set_flag(Pipe.MTE3, Pipe.V, slot)
    finish(core, min(bands * pieces, p.buffers))


GELU = structure(
    gelu,
    same_shape("x", output="y"),
    tile_elems=8192,
    buffers=2,
    ub_addr=None,
    form="ub",
    l2_mode_reads="normal",
    l2_mode_writes="normal",
)
