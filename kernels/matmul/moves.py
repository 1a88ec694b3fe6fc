"""The matmul's copies, in each architecture's own calls. Sizes are in elements."""

from npusim.kernels.matmul.tiling import QUANT_MODES, SCALE_PAIR, Tiling, ceil_div, round_up
from npusim.lang import Core, Tensor

_NO_ALLOCATION = 4
_A2_MAX_PITCH = 65_535


def _stored(t: Tiling, count: int) -> int:
    """Elements of a view, in which a pair of 4-bit numbers is one."""
    return count // 2 if t.bits == 4 else count


def a_to_l1(core: Core, t: Tiling, dst: Tensor, a: Tensor, top: int, rows: int, k0: int, depth: int) -> None:
    height = 1 if rows == 1 and not t.is_950 else round_up(rows, 16)  # A2's mmad takes a lone row as it is
    _to_l1(core, t, dst, a[_stored(t, top * t.k + k0) :], rows, depth, t.k, height)


def b_to_l1(
    core: Core, t: Tiling, dst: Tensor, b: Tensor, left: int, count: int, k0: int, depth: int
) -> None:
    if t.trans_b:
        _to_l1(core, t, dst, b[_stored(t, left * t.k + k0) :], count, depth, t.k, round_up(count, 16))
    else:
        _to_l1(core, t, dst, b[_stored(t, k0 * t.n + left) :], depth, count, t.n, round_up(depth, 16))


def _to_l1(
    core: Core, t: Tiling, dst: Tensor, src: Tensor, rows: int, columns: int, pitch: int, height: int
) -> None:
    """ND2NZ, into strips that are `height` rows high."""
    l2, columns, pitch = _NO_ALLOCATION * t.l2_bypass, _stored(t, columns), _stored(t, pitch)
    if t.is_950:
        core.asc_set_gm2l1_nz_para(1 | 1 << 16 | height << 32)
        core.asc_copy_gm2l1_nd2nz(dst, src, pitch * src.dtype.itemsize, l2, rows, columns, 0, False)
    elif pitch <= _A2_MAX_PITCH:
        core.asc_copy_gm2l1_nd2nz(dst, src, 1, rows, columns, 0, pitch, height, 1, 0, l2)
    else:
        for row in core.loop(rows):
            core.asc_copy_gm2l1_nd2nz(
                dst[row * 256 // t.bits :], src[row * pitch :], 1, 1, columns, 0, 0, height, 1, 0, l2
            )


def scales_to_l1(
    core: Core, t: Tiling, dst: Tensor, src: Tensor, first: int, rows: int, k0: int, depth: int, by_k: bool
) -> None:
    """Each two scales move as one 16-bit element. `by_k` says that a row of the source runs along K."""
    pairs, pitch, src = depth // SCALE_PAIR, t.k // SCALE_PAIR, src.view("uint16")
    core.asc_set_gm2l1_nz_para(1 | 1 << 16 | pairs << 32)
    if by_k:
        core.asc_copy_gm2l1_dn2nz(
            dst, src[first * pitch + k0 // SCALE_PAIR :], 2 * pitch, 0, pairs, rows, 0, False
        )
    else:
        core.asc_copy_gm2l1_nd2nz(
            dst, src[k0 // SCALE_PAIR * t.n + first :], 2 * t.n, 0, pairs, rows, 0, False
        )


def _window(core: Core, dst: Tensor, src: Tensor, height: int, rows: int, column: int, columns: int) -> None:
    """Part of an NZ matrix, by the 3-D load."""
    core.asc_set_l13d_fmatrix(1 | height << 16)
    core.asc_copy_l12l0a(
        dst, src, columns, rows, column, 0, 1, 1, 1, 1, 1, 1, False, False, False, False, column + columns
    )


def a_to_l0(core: Core, t: Tiling, dst: Tensor, src: Tensor, rows: int, depth: int, offset: int) -> None:
    c0, down = 256 // t.bits, ceil_div(rows, 16)
    if t.is_950:
        core.asc_copy_l12l0a(dst, src, 0, offset // c0, down, ceil_div(depth, c0), down, down)
    elif rows == 1:
        core.asc_copy_l12l0a(dst, src[offset:], 0, ceil_div(depth, 16 * c0), 1, 0)
    else:
        _window(core, dst, src, 16 * down, 16 * down, offset, depth)


def b_to_l0(
    core: Core, t: Tiling, dst: Tensor, src: Tensor, columns: int, depth: int, offset: int, chunk: int
) -> None:
    c0, across, height = 256 // t.bits, ceil_div(columns, 16), ceil_div(chunk, 16)
    if t.trans_b and t.is_950:
        core.asc_copy_l12l0b(dst, src, 0, offset // c0, across, ceil_div(depth, c0), across, across)
    elif t.trans_b:
        core.asc_copy_l12l0b(dst, src, offset // c0 * across, across * ceil_div(depth, c0), 1, 0)
    elif t.is_950:
        core.asc_copy_l12l0b_transpose(
            dst, src, offset // 16, 0, ceil_div(depth, 16), 16 * across // c0, height, across
        )
    elif t.bits == 16:
        for strip in range(ceil_div(depth, 16)):
            core.asc_copy_l12l0b_trans(
                dst[256 * across * strip :], src, offset // 16 + strip, across, height, 0, False, 0
            )
    else:
        core.asc_set_l13d_fmatrix(1 | 16 * height << 16)
        core.asc_copy_l12l0b(
            dst, src, columns, depth, 0, offset, 1, 1, 1, 1, 1, 1, False, False, False, False, columns
        )


def to_gm(core: Core, t: Tiling, dst: Tensor, src: Tensor, rows: int, columns: int) -> None:
    sizes, mode, flag = (columns, rows, t.n, round_up(rows, 16)), QUANT_MODES[t.out_dtype], 3 * t.unit_flag
    if t.is_950:
        core.asc_copy_l0c2gm(dst, src, *sizes, 0, 0, flag, mode, 0, False, True, 0, 0, 0, 0, 0, 0, 0, False)
    else:
        core.asc_copy_l0c2gm(dst, src, *sizes, flag, mode, 0, False, True)
