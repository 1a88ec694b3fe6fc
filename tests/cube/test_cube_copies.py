"""Each copy into L1, L0 and the side buffers, against the vendor's formula for one element at a time."""

from itertools import product

import numpy as np
import pytest
from cube.bench import OF_BITS, assert_moves, n_z, nz, recording, run, zz

from npusim.dtypes import parse_dtype
from npusim.errors import KernelError


def each(*counts):
    return product(*map(range, counts))


def call(name, target, source, bits, *args, before=()):
    def body(core, views):
        for setter, *values in before:
            getattr(core, f"asc_set_{setter}")(*values)
        getattr(core, f"asc_copy_{name}")(
            views[target].view(OF_BITS[bits]), views[source].view(OF_BITS[bits]), *args
        )

    return body


def runs(length, *pairs):
    return [(to + byte, of + byte) for to, of in pairs for byte in range(length)]


@pytest.mark.parametrize(
    ("platform", "args", "pairs"),
    [
        ("a2", (100,), runs(96, (0, 0))),
        ("a2", (2, 1, 2, 1), runs(32, (0, 0), (64, 96))),
        ("950", (2, 2, 0, 3, 5), runs(64, (0, 0), (160, 96))),
        (
            "950",
            (2, 1, 2, 0, 3),
            [(to + b, 2 * n + b if b < 2 else (0,)) for n, to in enumerate((0, 96)) for b in range(32)],
        ),
        ("950", (2, 2, 6, 3, 9), runs(4, (0, 0), (4, 32), (8, 96), (12, 128))),
        ("950", (3, 0, 0, 2, 1, 0, 0), runs(1024, (0, 1536))),
    ],
)
def test_plain_copies_into_l1(platform, args, pairs):
    before = [("gm2l1_pad", 0)] * (platform == "950")
    assert_moves(call("gm2l1", "L1", "GM", 8, *args, before=before), platform, "GM", "L1", 8, pairs)


def test_a2_takes_its_2d_copy_by_keywords():
    def body(core, views):
        core.asc_copy_gm2l1(views["L1"], views["GM"], base_idx=1, repeat=2, src_stride=3, dst_gap=1)

    assert_moves(body, "a2", "GM", "L1", 8, runs(512, (0, 512), (1024, 2048)))


@pytest.mark.parametrize(("left", "is_constant"), [(0, False), (0, True), (2, False)])
def test_the_aligned_copy_pads_each_burst(left, is_constant):
    body = call(
        "gm2l1_align", "L1", "GM", 16, 2, 6, left, 0, is_constant, 0, 10, 64, before=[("gm2l1_pad", 0x1234)]
    )
    pairs = [
        (32 * n + i, 5 * n + i - left if 0 <= i - left < 3 else (0x1234,) if is_constant or left else 5 * n)
        for n, i in each(2, 16)
    ]
    assert_moves(body, "950", "GM", "L1", 16, pairs)


def test_the_aligned_copy_packs_bursts_inside_two_loops():
    loops = [("gm2l1_loop_size", 2, 3), ("gm2l1_loop1_stride", 100, 64), ("gm2l1_loop2_stride", 1000, 256)]
    pairs = [
        (256 * j + 64 * i + b, 1000 * j + 100 * i + (b // 5 * 9 + b % 5) * (b < 10))
        for j, i, b in each(3, 2, 32)
    ]
    assert_moves(
        call("gm2l1_align", "L1", "GM", 8, 2, 5, 0, 0, False, 0, 9, 5, before=loops),
        "950",
        "GM",
        "L1",
        8,
        pairs,
    )


@pytest.mark.parametrize("bits", [8, 16, 32])
@pytest.mark.parametrize(("platform", "name"), [("a2", "nd2nz"), ("950", "nd2nz"), ("950", "dn2nz")])
@pytest.mark.parametrize("n_stride", [1, 2])
def test_to_nz(platform, name, bits, n_stride):
    c0, size, rows, columns, pitch = 256 // bits, bits // 8, 19, 37, 41
    args, before = (2, rows, columns, 2000, pitch, 48, n_stride, 300 * c0), []
    if platform == "950":
        args = (pitch * size, 0, rows, columns, 2000 * size, False)
        before = [("gm2l1_nz_para", 2 | n_stride << 16 | 48 << 32 | 300 << 48)]
    pairs = [
        (
            300 * c0 * b + nz(r * n_stride, c, 48, c0),
            2000 * b + (r * pitch + c if name == "nd2nz" else c * pitch + r) if c < columns else (0,),
        )
        for b, r, c in each(2, rows, columns + -columns % c0)
    ]
    assert_moves(
        call(f"gm2l1_{name}", "L1", "GM", bits, *args, before=before), platform, "GM", "L1", bits, pairs
    )


def test_the_fill_repeats_the_bits_of_its_value():
    def body(core, views):
        core.asc_fill_l1(views["L1"], np.float16(1.5), 3 | 2 << 16 | 1 << 32)

    assert_moves(body, "a2", "L1", "L1", 16, [(48 * run + i, (0x3E00,)) for run, i in each(3, 32)])


@pytest.mark.parametrize("space", ["L0A", "L0B"])
@pytest.mark.parametrize(
    ("platform", "args", "fractals"),
    [
        ("a2", (2, 3, 4, 1), [(2 * t, 2 + 4 * t) for t in range(3)]),
        ("950", (1, 2, 2, 3, 5, 4), [(4 * j + i, (2 + j) * 5 + 1 + i) for i, j in each(2, 3)]),
        ("950", (1, 2, 2, 3, -5, 4), [(4 * j + i, (2 - j) * 5 + 1 + i) for i, j in each(2, 3)]),
    ],
)
def test_2d_loads(space, platform, args, fractals):
    pairs = runs(512, *((512 * to, 512 * of) for to, of in fractals))
    assert_moves(call(f"l12{space.lower()}", space, "L1", 8, *args), platform, "L1", space, 8, pairs)


@pytest.mark.parametrize("bits", OF_BITS)
@pytest.mark.parametrize("space", ["L0A", "L0B"])
def test_the_transposing_load(space, bits):
    c0 = 256 // bits
    pairs = [
        ((r // c0 * 16 * 9 + c) * c0 + r % c0, nz(16 + r, c0 + c, 6 * 16, c0)) for r, c in each(64, 2 * c0)
    ]
    body = call(f"l12{space.lower()}_transpose", space, "L1", bits, 1, 1, 4, 2, 6, 9)
    assert_moves(body, "950", "L1", space, bits, pairs)


@pytest.mark.parametrize("bits", OF_BITS)
@pytest.mark.parametrize(("platform", "sign"), [("a2", 1), ("a2", -1), ("950", 1)])
def test_squares_are_transposed(platform, sign, bits):
    c0, parts = 256 // bits, {4: 4, 8: 2, 16: 1, 32: 2}[bits]

    def place(r, c):
        """The fractal of a square, and the offset in it."""
        return (c // 8, r * 8 + c % 8) if bits == 32 else (r // 16, r % 16 * c0 + c)

    pairs = []
    for t, r, c in each(2, max(c0, 16), max(c0, 16)):
        (f, offset), (to_f, to_offset) = place(r, c), place(c, r)
        source = (3 + sign * 2 * t) * parts + f if platform == "a2" else 3 + 2 * t + 5 * f
        pairs.append(((t + 2 * to_f) * 16 * c0 + to_offset, source * 16 * c0 + offset))
    args = (3, 2, 2, 0, sign < 0, 1) if platform == "a2" else (3, 2, 2, 0, 1, 4)
    assert_moves(call("l12l0b_trans", "L0B", "L1", bits, *args), platform, "L1", "L0B", bits, pairs)


@pytest.mark.parametrize("space", ["L0A", "L0B"])
def test_scales_go_to_the_operand_s_address_over_16(space):
    def body(core, views):
        load = getattr(core, f"asc_copy_l12{space.lower()}_mx")
        load(views[space][1024:], views["L1"], 1, 2, 2, 3, 7, 4)
        load(2048, views["L1"], 0, 0, 1, 1, 0, 0)

    pairs = runs(32, (2048, 0), *((64 + 32 * (4 * i + j), 32 * ((1 + i) * 7 + 2 + j)) for i, j in each(2, 3)))
    assert_moves(body, "950", "L1", f"{space}_MX", 8, pairs)


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("platform", ["a2", "950"])
@pytest.mark.parametrize(("space", "transpose"), [("L0A", False), ("L0A", True), ("L0B", False)])
def test_image_to_columns(platform, space, transpose, bits):
    c0, height, width, taps_h, taps_w = 256 // bits, 9, 12, 2, 3
    across = (width + 1 + 2 - 1 * (taps_w - 1) - 1) // 2 + 1
    first_row, rows, first, columns = 5, 32, 2 * c0, 6 * c0

    def pixel(row, column):
        (ho, wo), (block, c) = divmod(row, across), divmod(column, c0)
        plane, kh, kw = np.unravel_index(block, (2, taps_h, taps_w))
        h, w = ho + 2 * kh - 1, 2 * wo + kw - 1
        return ((plane * height + h) * width + w) * c0 + c if 0 <= h < height and 0 <= w < width else (77,)

    def place(r, c):
        if space == "L0B":
            return n_z(r, c, columns, c0)
        r, c, wide = (c, r, rows) if transpose else (r, c, columns)
        return zz(r, c, wide, c0) if platform == "a2" else nz(r, c, columns if transpose else rows, c0)

    pitch = (columns if transpose or space == "L0B" else rows) // 16
    before = [
        ("l13d_fmatrix", height | width << 16 | 1 << 32 | 2 << 40 | 1 << 48),
        ("l13d_padding", 77),
        ("l13d_rpt", 1 << 16 | pitch << 32),
    ]
    args = (
        columns,
        rows,
        first,
        first_row,
        2,
        1,
        taps_w,
        taps_h,
        1,
        2,
        False,
        False,
        transpose,
        False,
        2 * c0,
    )
    pairs = [(place(r, c), pixel(first_row + r, first + c)) for r, c in each(rows, columns)]
    assert_moves(
        call(f"l12{space.lower()}", space, "L1", bits, *args, before=before),
        platform,
        "L1",
        space,
        bits,
        pairs,
    )


@pytest.mark.parametrize(
    ("platform", "dtype", "length"), [("a2", "half", 1), ("950", "bfloat16", 2), ("950", "float", 4)]
)
def test_each_bias_takes_4_bytes(platform, dtype, length):
    def body(core, views):
        core.asc_copy_l12bt(64, views["L1"].view(dtype), dtype == "half", 1, length, 0, 0)

    _, after = run(body, platform, L1=np.arange(32).astype(parse_dtype(dtype)))
    assert after["BT"][64:192].view("f4").tolist() == list(range(32))


@pytest.mark.parametrize(("platform", "unit"), [("a2", 128), ("950", 64)])
@pytest.mark.parametrize(("address", "space"), [(128, "FB"), (2**16 + 128, "FB_SLOPES")])
def test_the_fixpipe_s_buffer_has_two_areas(platform, unit, address, space):
    def body(core, views):
        core.asc_copy_l12fb(address, views["L1"], 2, 2, 1, 2)

    assert_moves(body, platform, "L1", space, 8, runs(2 * unit, (128, 0), (128 + 4 * unit, 2 * unit + 32)))


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (lambda core, v: core.asc_copy_l12l0a(v["L0A"][256:], v["L1"], 0, 0, 1, 1, 1, 1), "misaligned"),
        (lambda core, v: core.asc_copy_l12l0a(v["L0A"], v["L1"], 0, 0, 2, 2, 2, 1), "operand_overlap"),
        (lambda core, v: core.asc_copy_l12l0a(v["L0A"], v["L1"], 0, 0, 256, 1, 1, 1), "field_overflow"),
        (
            lambda core, v: core.asc_copy_gm2l1_nd2nz(v["L1"], v["GM"], 32, 0, 1, 1, 0, False),
            "uninitialised_read",
        ),
        (lambda core, v: core.local_tensor("uint8", 1, memory="L0B"), "out_of_bounds"),
    ],
)
def test_faults(body, kind):
    assert [fault.kind for fault in recording(body).faults] == [kind]


@pytest.mark.parametrize(
    ("body", "platform", "message"),
    [
        (lambda core, v: core.asc_copy_l12l0a(v["L0B"], v["L1"], 0, 1, 1, 0), "a2", "dst must be in L0A"),
        (lambda core, v: core.asc_copy_gm2l1_dn2nz(), "a2", "only on 950"),
        (
            lambda core, v: core.asc_copy_l12l0b_transpose(v["L0B"], v["L1"], 0, 0, 1, 1, 1, 1),
            "950",
            "multiple of 2",
        ),
        (lambda core, v: core.asc_copy_l12ub(v["L1"], v["L1"], 0, 1, 1, 0, 0), "950", "must be in UB"),
        (lambda core, v: core.asc_copy_gm2ub(v["L1"], v["GM"], 32), "950", "belongs to the vector core"),
        (lambda core, v: core.local_tensor("half", 16), "950", "UB belongs to the vector core"),
        (lambda core, v: core.get_value(v["L1"][0]), "950", "cannot reach L1"),
        (lambda core, v: core.asc_sync_pipe("PIPE_MTE3"), "950", "a cube core has no PIPE_MTE3"),
        (lambda core, v: core.asc_sync_notify("PIPE_M", "PIPE_V", 0), "a2", "has no PIPE_V"),
        (lambda core, v: core.asc_sync_notify("PIPE_M", "PIPE_MTE3", 0), "a2", "no event joins"),
        (lambda core, v: core.asc_sync_block_wait("PIPE_M", 0), "a2", "mix_1_2"),
    ],
)
def test_errors(body, platform, message):
    with pytest.raises(KernelError, match=message):
        recording(body, platform)


@pytest.mark.parametrize("platform", ["a2", "950"])
@pytest.mark.parametrize("along_k", [False, True])
def test_the_3_d_load_s_repeats_make_one_larger_window(platform, along_k):
    rows, columns = (16, 48) if along_k else (48, 32)
    before = [("l13d_fmatrix", 1 | 48 << 16), ("l13d_rpt", 1 | 3 << 16 | along_k << 24 | rows // 16 << 32)]
    args = (16 if along_k else columns, 16, 0, 0, *[1] * 6, *[False] * 4, 48)
    pairs = [
        (zz(r, c, columns, 16) if platform == "a2" else nz(r, c, rows, 16), nz(r, c, 48, 16))
        for r, c in each(rows, columns)
    ]
    assert_moves(call("l12l0a", "L0A", "L1", 16, *args, before=before), platform, "L1", "L0A", 16, pairs)
