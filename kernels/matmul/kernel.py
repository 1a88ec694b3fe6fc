"""The tiled matmul: chunks from GM to L1, steps from L1 to L0, and a fixpipe for each tile of C."""

from typing import NamedTuple

from npusim.kernels.matmul.moves import a_height, a_to_l0, b_to_l0, scales_to_l1, to_gm, to_l1
from npusim.kernels.matmul.tiling import L1_BYTES, SCALE_PAIR, Tiling, ceil_div, l1_slot_bytes, round_up
from npusim.lang import Core, Pipe, Tensor

_FEWEST_UNSYNCED_FRACTALS = 10


class Block(NamedTuple):
    """A core's part of C. It starts at its row of tiles number `turn`."""

    top: int
    bottom: int
    left: int
    right: int
    turn: int


def blocks_of(t: Tiling, core: int) -> list[Block]:
    band, blocks = ceil_div(t.m, t.l2_split) or 1, []
    for first in range(0, t.m, band):
        stop = min(first + band, t.m)
        down, across = ceil_div(stop - first, t.core_m), ceil_div(t.n, t.core_n)
        for number in range(core, down * across, t.cores):
            row, column = divmod(number, down)[::-1] if t.block_order == "m" else divmod(number, across)
            top, left = first + row * t.core_m, column * t.core_n
            bottom = min(top + t.core_m, stop)
            turn = core % ceil_div(bottom - top, t.base_m) * t.rotate
            blocks.append(Block(top, bottom, left, min(left + t.core_n, t.n), turn))
    return blocks


def _trips(t: Tiling, block: Block) -> tuple[int, int]:
    """Of the outer and the inner loop over a block's tiles."""
    down, across = ceil_div(block.bottom - block.top, t.base_m), ceil_div(block.right - block.left, t.base_n)
    return (across, down) if t.tile_order == "m" else (down, across)


def _tile(t: Tiling, block: Block, outer: int, inner: int) -> tuple[int, int, int, int]:
    """Its top, rows, left and columns."""
    row, column = (inner, outer) if t.tile_order == "m" else (outer, inner)
    top, left = block.top + (row + block.turn) * t.base_m, block.left + column * t.base_n
    if top >= block.bottom:
        top -= round_up(block.bottom - block.top, t.base_m)
    return top, int(min(t.base_m, block.bottom - top)), left, int(min(t.base_n, block.right - left))


def _l1_slots(core: Core, t: Tiling) -> list[list[Tensor]]:
    """For each slot: A, A's scales, B and B's scales. Two slots lie in different banks."""
    sizes = (
        *l1_slot_bytes(t.base_m, t.step_ka * t.base_k, t.bits, t.scale_step),
        *l1_slot_bytes(t.base_n, t.step_kb * t.base_k, t.bits, t.scale_step),
    )
    slots = []
    for slot in range(t.l1_buffers):
        address, parts = slot * (L1_BYTES // t.l1_buffers // 32 * 32), []
        for name, size in zip(("a", "a_scales", "b", "b_scales"), sizes, strict=True):
            part = core.local_tensor("uint8", size, name=f"{name}_l1_{slot}", address=address, memory="L1")
            parts.append(part.view("uint16" if "scales" in name else t.dtype))
            address += size
        slots.append(parts)
    return slots


def _l0_slots(core: Core, t: Tiling, memory: str, rows: int) -> list[Tensor]:
    size = rows * t.base_k * t.bits // 8
    names = [f"{memory.lower()}_{slot}" for slot in range(t.l0_buffers)]
    return [core.local_tensor("uint8", size, name=name, memory=memory).view(t.dtype) for name in names]


def _hand_over(core: Core, src: Pipe, dst: Pipe, event: int) -> None:
    core.asc_sync_notify(src, dst, event)
    core.asc_sync_wait(src, dst, event)


def tiled(
    core: Core,
    t: Tiling,
    a: Tensor,
    b: Tensor,
    c: Tensor,
    a_scales: Tensor | None = None,
    b_scales: Tensor | None = None,
) -> None:
    """A chunk's events also stand for its scales, whose slots are free by the time its own is."""
    a, b, slots = a.view(t.dtype), b.view(t.dtype), t.l1_buffers
    l1, l0a, l0b = (
        _l1_slots(core, t),
        _l0_slots(core, t, "L0A", t.base_m),
        _l0_slots(core, t, "L0B", t.base_n),
    )
    total = core.local_tensor("float32", t.base_m * t.base_n, name="l0c", memory="L0C")
    releases = [(Pipe.MTE1, Pipe.MTE2, event) for event in range(2 * slots)]
    releases += [(Pipe.M, Pipe.MTE1, event) for event in range(t.l0_buffers)]
    releases += [] if t.unit_flag else [(Pipe.FIX, Pipe.M, 0)]
    for release in releases:
        core.asc_sync_notify(*release)
    (core.asc_set_l0c2gm_nz2nd if t.is_950 else core.asc_set_l0c_copy_params)(1, 0, 0)

    steps, a_span, b_span = ceil_div(t.k, t.base_k), t.step_ka * t.base_k, t.step_kb * t.base_k
    a_group, b_group = a_span * t.scale_step, b_span * t.scale_step
    a_slot = b_slot = a_scale_slot = b_scale_slot = l0_slot = 0
    for block in blocks_of(t, int(core.block_idx)):
        outer_trips, inner_trips = _trips(t, block)
        for outer in core.loop(outer_trips):
            for inner in core.loop(inner_trips):
                top, rows, left, columns = _tile(t, block, outer, inner)
                for step in core.loop(steps):
                    k0, is_last = step * t.base_k, step == steps - 1
                    depth, in_a, in_b = int(min(t.base_k, t.k - k0)), int(k0 % a_span), int(k0 % b_span)
                    a_chunk, b_chunk = int(min(a_span, t.k - k0 + in_a)), int(min(b_span, t.k - k0 + in_b))
                    if not in_a:
                        core.asc_sync_wait(Pipe.MTE1, Pipe.MTE2, a_slot)
                        to_l1(
                            core, t, l1[a_slot][0], a, top * t.k + k0, rows, a_chunk, t.k, a_height(t, rows)
                        )
                        if a_scales is not None and not k0 % a_group:
                            a_scale_slot, group = (a_scale_slot + 1) % slots, int(min(a_group, t.k - k0))
                            scales_to_l1(core, t, l1[a_scale_slot][1], a_scales, top, rows, k0, group, True)
                        core.asc_sync_notify(Pipe.MTE2, Pipe.MTE1, a_slot)
                    if not in_b:
                        core.asc_sync_wait(Pipe.MTE1, Pipe.MTE2, slots + b_slot)
                        if t.trans_b:
                            to_l1(
                                core,
                                t,
                                l1[b_slot][2],
                                b,
                                left * t.k + k0,
                                columns,
                                b_chunk,
                                t.k,
                                round_up(columns, 16),
                            )
                        else:
                            to_l1(
                                core,
                                t,
                                l1[b_slot][2],
                                b,
                                k0 * t.n + left,
                                b_chunk,
                                columns,
                                t.n,
                                round_up(b_chunk, 16),
                            )
                        if b_scales is not None and not k0 % b_group:
                            b_scale_slot, group = (b_scale_slot + 1) % slots, int(min(b_group, t.k - k0))
                            scales_to_l1(
                                core, t, l1[b_scale_slot][3], b_scales, left, columns, k0, group, t.trans_b
                            )
                        core.asc_sync_notify(Pipe.MTE2, Pipe.MTE1, slots + b_slot)

                    core.asc_sync_wait(Pipe.M, Pipe.MTE1, l0_slot)
                    if not in_a:
                        core.asc_sync_wait(Pipe.MTE2, Pipe.MTE1, a_slot)
                    a_to_l0(core, t, l0a[l0_slot], l1[a_slot][0], rows, in_a, depth)
                    if a_scales is not None:
                        core.asc_copy_l12l0a_mx(
                            l0a[l0_slot], l1[a_scale_slot][1], *_scales(t, rows, k0, depth, a_group)
                        )
                    if is_last or in_a + depth == a_span:
                        core.asc_sync_notify(Pipe.MTE1, Pipe.MTE2, a_slot)
                        a_slot = (a_slot + 1) % slots
                    if not in_b:
                        core.asc_sync_wait(Pipe.MTE2, Pipe.MTE1, slots + b_slot)
                    b_to_l0(core, t, l0b[l0_slot], l1[b_slot][2], columns, in_b, depth, b_chunk)
                    if b_scales is not None:
                        core.asc_copy_l12l0b_mx(
                            l0b[l0_slot], l1[b_scale_slot][3], *_scales(t, columns, k0, depth, b_group)
                        )
                    if is_last or in_b + depth == b_span:
                        core.asc_sync_notify(Pipe.MTE1, Pipe.MTE2, slots + b_slot)
                        b_slot = (b_slot + 1) % slots

                    _hand_over(core, Pipe.MTE1, Pipe.M, l0_slot)
                    _multiply(
                        core, t, total, l0a[l0_slot], l0b[l0_slot], (rows, depth, columns), step == 0, is_last
                    )
                    core.asc_sync_notify(Pipe.M, Pipe.MTE1, l0_slot)
                    l0_slot = (l0_slot + 1) % t.l0_buffers
                if not t.unit_flag:
                    _hand_over(core, Pipe.M, Pipe.FIX, 0)
                to_gm(core, t, c[top * t.n + left :], total, rows, columns)
                if not t.unit_flag:
                    core.asc_sync_notify(Pipe.FIX, Pipe.M, 0)
    for release in releases:
        core.asc_sync_wait(*release)
    core.asc_sync()


def _scales(t: Tiling, rows: int, k0: int, depth: int, group: int) -> tuple[int, ...]:
    """Where a step's scales lie among those of its group of chunks."""
    offset, pairs = int(k0 % group), depth // SCALE_PAIR
    return (
        0,
        offset // SCALE_PAIR,
        ceil_div(rows, 16),
        pairs,
        int(min(group, t.k - k0 + offset)) // SCALE_PAIR,
        pairs,
    )


def _multiply(
    core: Core,
    t: Tiling,
    c: Tensor,
    a: Tensor,
    b: Tensor,
    sizes: tuple[int, int, int],
    is_first: bool,
    is_last: bool,
) -> None:
    if is_first and not t.unit_flag:
        core.asc_sync_wait(Pipe.FIX, Pipe.M, 0)
    if not is_first and (sizes[0] // 16) * (sizes[2] // 16) < _FEWEST_UNSYNCED_FRACTALS:
        core.asc_sync_pipe(Pipe.M)
    mmad = core.asc_mmad_mx if t.bits < 16 else core.asc_mmad
    mmad(c, a, b, *sizes, (2 + is_last) * t.unit_flag, t.is_950, False, is_first)


def load_only(core: Core, t: Tiling, a: Tensor) -> None:
    """A's copies alone, to one place and with no events: a test of speed, which `--check` rightly faults."""
    span, a = t.step_ka * t.base_k, a.view(t.dtype)
    chunk = core.local_tensor("uint8", t.base_m * span * t.bits // 8, name="a_l1", memory="L1").view(t.dtype)
    width = ceil_div(t.k, t.k_slices)
    for first in range(0, t.k, width):
        stop = min(first + width, t.k)
        for block in blocks_of(t, int(core.block_idx)):
            outer_trips, inner_trips = _trips(t, block)
            for outer in core.loop(outer_trips):
                for inner in core.loop(inner_trips):
                    top, rows, _, _ = _tile(t, block, outer, inner)
                    for k0 in core.loop(first, stop, span):
                        to_l1(
                            core,
                            t,
                            chunk,
                            a,
                            top * t.k + k0,
                            rows,
                            int(min(span, stop - k0)),
                            t.k,
                            round_up(rows, 16),
                        )
    core.asc_sync()
