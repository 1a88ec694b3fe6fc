"""Two operators written with queues: a fused multiply-add and a running sum."""

from npusim.kernels.microbenchmarks.common import Params, copy, same_shape, share, structure
from npusim.lang import Core, GlobalTensor, InputError, Tensor

_VECTOR_OPS = ("cast_x1", "cast_x2", "muls", "add", "axpy", "cast_y")


def fused_mul_add_n(core: Core, p: Params, x1: Tensor, x2: Tensor, y: Tensor, s: Tensor) -> None:
    """y = x1 * s + x2, by the steps that `vector_ops` lists."""
    if odd := [op for op in p.vector_ops if op not in _VECTOR_OPS]:
        raise InputError(f"unknown vector op {odd[0]!r}; choose from {', '.join(_VECTOR_OPS)}")
    core.fetch_tiling(72)
    first, second = (
        core.queue("vecin", p.dtype, p.tile_elems, buffers=p.buffers, name=n) for n in ("x1", "x2")
    )
    result = core.queue("vecout", p.dtype, p.tile_elems, buffers=p.buffers, name="y")
    wide = {
        op: core.local_tensor("float32", p.tile_elems, name=op)
        for op in _VECTOR_OPS[:2]
        if op in p.vector_ops
    }
    scale = core.get_value(s[0])
    each = p.per_core_elems or -(-y.size // core.block_num)
    start = core.block_idx * each
    stop = y.size if core.block_idx == core.block_num - 1 else min(start + each, y.size)
    for offset in core.loop(start, stop, p.tile_elems):
        length = min(p.tile_elems, stop - offset)
        for queue, source in ((first, x1), (second, x2)):
            tile = queue.alloc_tensor()
            copy(core, tile, source[offset:], length)
            queue.enque(tile)
        a, b, out = first.deque(), second.deque(), result.alloc_tensor()
        product, addend = wide.get("cast_x1", a), wide.get("cast_x2", b)
        total = addend if "cast_y" in p.vector_ops else out
        for op in p.vector_ops:
            if op in wide:
                core.cast(wide[op], a if op == "cast_x1" else b, length)
            elif op == "muls":
                core.muls(product, product, scale, length)
            elif op == "add":
                core.add(total, product, addend, length)
            elif op == "axpy":
                core.axpy(total, product, scale, length)
            else:
                core.cast(out, total, length)
        result.enque(out)
        first.free_tensor(a)
        second.free_tensor(b)
        copy(core, y[offset:], result.deque(), length)
        result.free_tensor(out)


def row_scan(core: Core, p: Params, x: Tensor, y: Tensor) -> None:
    """A running sum in float32 over the middle axis of [batches, steps, features], one row at a time."""
    if len(p.shape) != 3:
        raise InputError("row_scan takes a shape of [batches, steps, features]")
    batches, steps, features = p.shape
    rows_in, rows_out = (
        core.queue("vecin", p.dtype, features, name="x"),
        core.queue("vecout", p.dtype, features, name="y"),
    )
    total, wide = (core.local_tensor("float32", features, name=name) for name in ("sum", "row"))
    for batch in core.loop(*share(batches, core.block_num, core.block_idx)):
        core.duplicate(total, 0)
        for step in core.loop(steps):
            offset = (batch * steps + step) * features
            row = rows_in.alloc_tensor()
            copy(core, row, x[offset:], features)
            rows_in.enque(row)
            core.cast(wide, rows_in.deque())
            core.add(total, total, wide)
            out = rows_out.alloc_tensor()
            core.cast(out, total)
            rows_out.enque(out)
            copy(core, y[offset:], rows_out.deque(), features)
            rows_out.free_tensor(out)
            rows_in.free_tensor(row)


FUSED_MUL_ADD_N = structure(
    fused_mul_add_n,
    lambda p: same_shape("x1", "x2", output="y")(p) | {"s": GlobalTensor((1,), p.dtype)},
    per_core_elems=0,
    tile_elems=4096,
    buffers=2,
    vector_ops=("muls", "add"),
)
ROW_SCAN = structure(row_scan, same_shape("x", output="y"))
