"""The tiled matmul: chunks from GM to L1, steps from L1 to L0, and a fixpipe for each tile of C."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from npusim.kernels.matmul.moves import a_to_l0, a_to_l1, b_to_l0, b_to_l1, scales_to_l1, to_gm
from npusim.kernels.matmul.tiling import SCALE_PAIR, Tiling, ceil_div, l1_slot_bytes, round_up
from npusim.lang import Core, Pipe, Tensor

_FEWEST_UNSYNCED_FRACTALS = 10


class Tile(NamedTuple):
    """A part of C."""

    top: int
    rows: int
    left: int
    columns: int


def _bands(t: Tiling) -> list[range]:
    height = ceil_div(t.m, t.l2_split) or 1
    return [range(first, min(first + height, t.m)) for first in range(0, t.m, height)]


def _turns(core: Core, t: Tiling, band: range) -> int:
    """How many of a band's blocks the core takes."""
    return int(ceil_div(ceil_div(len(band), t.core_m) * ceil_div(t.n, t.core_n) - core.block_idx, t.cores))


def _block(core: Core, t: Tiling, band: range, turn: int) -> Tile:
    """Number `block_idx + turn * cores`, worked out so that it moves evenly with both, and loops fold."""
    run = ceil_div(len(band), t.core_m) if t.block_order == "m" else ceil_div(t.n, t.core_n)
    whole_runs = round(t.cores / run)
    fast = core.block_idx + turn * (t.cores - whole_runs * run)
    carry = fast // run
    fast, slow = fast - carry * run, turn * whole_runs + carry
    row, column = (fast, slow) if t.block_order == "m" else (slow, fast)
    top, left = band.start + row * t.core_m, column * t.core_n
    return Tile(top, int(min(t.core_m, band.stop - top)), left, int(min(t.core_n, t.n - left)))


def _tile(core: Core, t: Tiling, block: Tile, outer: int, inner: int) -> Tile:
    row, column = (inner, outer) if t.tile_order == "m" else (outer, inner)
    if t.rotate:
        down = ceil_div(block.rows, t.base_m)
        row += core.block_idx - core.block_idx // down * down
        row -= down * (row >= down)
    top, left = row * t.base_m, column * t.base_n
    rows, columns = int(min(t.base_m, block.rows - top)), int(min(t.base_n, block.columns - left))
    return Tile(block.top + top, rows, block.left + left, columns)


def _for_each_tile(core: Core, t: Tiling, work: Callable[[Tile], None]) -> None:
    for band in _bands(t):
        for turn in core.loop(_turns(core, t, band)):
            block = _block(core, t, band, turn)
            down, across = ceil_div(block.rows, t.base_m), ceil_div(block.columns, t.base_n)
            for outer in core.loop(across if t.tile_order == "m" else down):
                for inner in core.loop(down if t.tile_order == "m" else across):
                    work(_tile(core, t, block, outer, inner))


@dataclass
class _Operand:
    """The slots of A or B. A chunk's events also stand for its scales, whose slot is free when its own is."""

    span: int  # of a chunk, along K
    first_event: int
    chunks: list[Tensor]
    scales: list[Tensor]
    steps: list[Tensor]
    slot: int = 0
    scale_slot: int = 0
    step_slot: int = 0  # A's stands for both

    @property
    def event(self) -> int:
        return self.first_event + self.slot


def _operand(core: Core, t: Tiling, name: str, rows: int, steps: int, first_event: int) -> _Operand:
    def slots(memory: str, label: str, count: int, size: int, dtype: str = t.dtype) -> list[Tensor]:
        names = [f"{name}_{label}_{slot}" for slot in range(count)]
        return [core.local_tensor("uint8", size, name=each, memory=memory).view(dtype) for each in names]

    chunk_bytes, scale_bytes = l1_slot_bytes(rows, steps * t.base_k, t.bits, t.scale_step)
    return _Operand(
        steps * t.base_k,
        first_event,
        slots("L1", "l1", t.l1_buffers, chunk_bytes),
        slots("L1", "scales", t.l1_buffers * (t.bits < 16), scale_bytes, "uint16"),
        slots(f"L0{name.upper()}", "l0", t.l0_buffers, rows * t.base_k * t.bits // 8),
    )


def tiled(
    core: Core,
    t: Tiling,
    a: Tensor,
    b: Tensor,
    c: Tensor,
    a_scales: Tensor | None = None,
    b_scales: Tensor | None = None,
) -> None:
    sources = (a.view(t.dtype), a_scales, b.view(t.dtype), b_scales)
    left = _operand(core, t, "a", t.base_m, t.step_ka, 0)
    right = _operand(core, t, "b", t.base_n, t.step_kb, t.l1_buffers)
    total = core.local_tensor("float32", t.base_m * t.base_n, name="l0c", memory="L0C")
    releases = [(Pipe.MTE1, Pipe.MTE2, event) for event in range(2 * t.l1_buffers)]
    releases += [(Pipe.M, Pipe.MTE1, event) for event in range(t.l0_buffers)]
    releases += [] if t.unit_flag else [(Pipe.FIX, Pipe.M, 0)]
    for release in releases:
        core.asc_sync_notify(*release)
    (core.asc_set_l0c2gm_nz2nd if t.is_950 else core.asc_set_l0c_copy_params)(1, 0, 0)

    def product(tile: Tile) -> None:
        for k0 in core.loop(0, t.k, t.base_k):
            _fetch(core, t, left, *sources[:2], tile.top, tile.rows, k0)
            _fetch(core, t, right, *sources[2:], tile.left, tile.columns, k0)
            _load(core, t, left, right, tile, k0)
            _multiply(core, t, total, left, right, tile, k0)
        if not t.unit_flag:
            _hand_over(core, Pipe.M, Pipe.FIX, 0)
        to_gm(core, t, c[tile.top * t.n + tile.left :], total, tile.rows, tile.columns)
        if not t.unit_flag:
            core.asc_sync_notify(Pipe.FIX, Pipe.M, 0)

    _for_each_tile(core, t, product)
    for release in releases:
        core.asc_sync_wait(*release)
    core.asc_sync()


def _hand_over(core: Core, src: Pipe, dst: Pipe, event: int) -> None:
    core.asc_sync_notify(src, dst, event)
    core.asc_sync_wait(src, dst, event)


def _within(t: Tiling, k0: int, span: int) -> tuple[int, int]:
    """Where a step lies in its span of K, and that span's length once it is clipped."""
    offset = int(k0 % span)
    return offset, int(min(span, t.k - k0 + offset))


def _fetch(
    core: Core, t: Tiling, side: _Operand, src: Tensor, scales: Tensor | None, first: int, count: int, k0: int
) -> None:
    """The chunk that starts at this step, if one does, for `count` rows of A or columns of B."""
    offset, depth = _within(t, k0, side.span)
    if offset:
        return
    is_a = not side.first_event
    core.asc_sync_wait(Pipe.MTE1, Pipe.MTE2, side.event)
    (a_to_l1 if is_a else b_to_l1)(core, t, side.chunks[side.slot], src, first, count, k0, depth)
    if scales is not None:
        offset, depth = _within(t, k0, side.span * t.scale_step)
        if not offset:
            side.scale_slot = (side.scale_slot + 1) % t.l1_buffers
            scales_to_l1(
                core, t, side.scales[side.scale_slot], scales, first, count, k0, depth, is_a or t.trans_b
            )
    core.asc_sync_notify(Pipe.MTE2, Pipe.MTE1, side.event)


def _load(core: Core, t: Tiling, a: _Operand, b: _Operand, tile: Tile, k0: int) -> None:
    slot = a.step_slot
    depth, places = int(min(t.base_k, t.k - k0)), [_within(t, k0, side.span) for side in (a, b)]
    for side, (offset, _) in zip((a, b), places, strict=True):
        if not offset:
            core.asc_sync_wait(Pipe.MTE2, Pipe.MTE1, side.event)
    core.asc_sync_wait(Pipe.M, Pipe.MTE1, slot)
    a_to_l0(core, t, a.steps[slot], a.chunks[a.slot], tile.rows, depth, places[0][0])
    if a.scales:
        core.asc_copy_l12l0a_mx(a.steps[slot], a.scales[a.scale_slot], *_scales(t, a, tile.rows, k0, depth))
    b_to_l0(core, t, b.steps[slot], b.chunks[b.slot], tile.columns, depth, *places[1])
    if b.scales:
        core.asc_copy_l12l0b_mx(
            b.steps[slot], b.scales[b.scale_slot], *_scales(t, b, tile.columns, k0, depth)
        )
    for side, (offset, length) in zip((a, b), places, strict=True):
        if offset + depth == length:
            core.asc_sync_notify(Pipe.MTE1, Pipe.MTE2, side.event)
            side.slot = (side.slot + 1) % t.l1_buffers
    _hand_over(core, Pipe.MTE1, Pipe.M, slot)


def _scales(t: Tiling, side: _Operand, count: int, k0: int, depth: int) -> tuple[int, ...]:
    """Where a step's scales lie among those of its group of chunks."""
    offset, length = _within(t, k0, side.span * t.scale_step)
    pairs = depth // SCALE_PAIR
    return 0, offset // SCALE_PAIR, ceil_div(count, 16), pairs, length // SCALE_PAIR, pairs


def _multiply(core: Core, t: Tiling, c: Tensor, a: _Operand, b: _Operand, tile: Tile, k0: int) -> None:
    depth, is_first, is_last = int(min(t.base_k, t.k - k0)), k0 == 0, k0 + t.base_k >= t.k
    if is_first and not t.unit_flag:
        core.asc_sync_wait(Pipe.FIX, Pipe.M, 0)
    if not is_first and (tile.rows // 16) * (tile.columns // 16) < _FEWEST_UNSYNCED_FRACTALS:
        core.asc_sync_pipe(Pipe.M)
    mmad = core.asc_mmad_mx if t.bits < 16 else core.asc_mmad
    slot, flag = a.step_slot, (2 + is_last) * t.unit_flag
    mmad(c, a.steps[slot], b.steps[slot], tile.rows, depth, tile.columns, flag, t.is_950, False, is_first)
    core.asc_sync_notify(Pipe.M, Pipe.MTE1, slot)
    a.step_slot = (slot + 1) % t.l0_buffers


def load_only(core: Core, t: Tiling, a: Tensor) -> None:
    """A's copies alone, to one place and with no events: a test of speed, which `--check` rightly faults."""
    span, a = t.step_ka * t.base_k, a.view(t.dtype)
    chunk = core.local_tensor("uint8", t.base_m * span * t.bits // 8, name="a_l1", memory="L1").view(t.dtype)
    width = round_up(ceil_div(t.k, t.k_slices), 2 if t.bits == 4 else 1)

    def copy(first: int, stop: int, tile: Tile) -> None:
        for k0 in core.loop(first, stop, span):
            a_to_l1(core, t, chunk, a, tile.top, tile.rows, k0, int(min(span, stop - k0)))

    for first in range(0, t.k, width):
        _for_each_tile(core, t, partial(copy, first, min(first + width, t.k)))
    core.asc_sync()
