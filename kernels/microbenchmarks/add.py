"""The vendor's Add samples: tiled, on the scalar unit, and repeated in UB to show bank conflicts."""

from collections.abc import Callable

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
from npusim.lang import Core, Pipe, Tensor

_Compute = Callable[[Tensor, Tensor, Tensor], None]


def _tiles(core: Core, p: Params, x: Tensor, y: Tensor, z: Tensor, compute: _Compute) -> None:
    xs, ys, zs = (slots(core, p, name) for name in "xyz")
    first, last = share(p.rows, core.block_num, core.block_idx)
    start, stop = first * p.columns, last * p.columns
    tiles = -(-(stop - start) // p.tile_elems)
    for i in core.loop(tiles):
        offset, slot = start + i * p.tile_elems, i % p.buffers
        length = min(p.tile_elems, stop - offset)
        if i >= p.buffers:
            core.wait_flag(Pipe.V, Pipe.MTE2, slot)
        copy(core, xs[slot], x[offset:], length, p.l2_mode_reads)
        copy(core, ys[slot], y[offset:], length, p.l2_mode_reads)
        begin_compute(core, slot, i >= p.buffers)
        compute(zs[slot][:length], xs[slot][:length], ys[slot][:length])
        end_compute(core, slot)
        copy(core, z[offset:], zs[slot], length, p.l2_mode_writes)
        core.set_flag(Pipe.MTE3, Pipe.V, slot)
    finish(core, min(tiles, p.buffers))


def add_tiled(core: Core, p: Params, x: Tensor, y: Tensor, z: Tensor) -> None:
    """z = x + y, with bands of whole rows dealt to the cores."""
    _tiles(core, p, x, y, z, core.add)


def add_on_scalar_unit(core: Core, p: Params, x: Tensor, y: Tensor, z: Tensor) -> None:
    """The same tiles, added element by element on PIPE_S."""

    def add(out: Tensor, first: Tensor, second: Tensor) -> None:
        a, b = core.get_value(first), core.get_value(second)
        narrow = p.dtype.name in ("float16", "bfloat16")
        core.set_value(out, (a.astype("float32") + b.astype("float32")).astype(p.dtype) if narrow else a + b)

    _tiles(core, p, x, y, z, add)


def add_repeat(core: Core, p: Params) -> None:
    """One Add, over and over, between two timer reads."""
    dst, src0, src1 = (
        core.local_tensor(p.dtype, p.elems, name=name, address=(p.ub_addr or {}).get(name))
        for name in ("dst", "src0", "src1")
    )
    core.pipe_barrier()
    core.mark("start")
    for _ in core.loop(p.iterations):
        if p.src0_strides:
            block, repeat = p.src0_strides.get("block", 1), p.src0_strides.get("repeat", 8)
            core.asc_add(dst, src0, src1, p.elems * p.dtype.itemsize // 256, 1, block, 1, 8, repeat, 8)
        else:
            core.add(dst, src0, src1)
    core.pipe_barrier()
    core.mark("stop")


ADD_TILED, ADD_ON_SCALAR_UNIT = (
    structure(
        kernel,
        same_shape("x", "y", output="z"),
        auto_sync=kernel is add_on_scalar_unit,
        tile_elems=4096,
        buffers=1,
        ub_addr=None,
        l2_mode_reads="normal",
        l2_mode_writes="normal",
    )
    for kernel in (add_tiled, add_on_scalar_unit)
)
ADD_REPEAT = structure(
    add_repeat,
    lambda p: {},
    auto_sync=False,
    cores=1,
    elems=4096,
    iterations=1000,
    ub_addr=None,
    src0_strides=None,
)
