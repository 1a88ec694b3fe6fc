"""Loads and stores of registers, each against its definition, element by element."""

import numpy as np
import pytest
from api.harness import (
    assert_same_bits,
    faults_of,
    in_function,
    in_ub,
    instructions_of,
    lanes,
    launched,
    loaded,
    program_of,
    store_all,
)

from npusim.errors import KernelError
from npusim.program.program import recorded


def noise(dtype, size_bytes=1024, seed=0):
    return np.frombuffer(np.random.default_rng(seed).bytes(size_bytes), dtype).copy()


def with_post_update(name):
    stem, _, version = name.partition("_v")
    return f"{stem}_postupdate" + (f"_v{version}" if version else "")


LOADS = {
    "": ((1, 2, 4, 8), lambda m, i, block: m[i]),
    "_brc": ((1, 2, 4), lambda m, i, block: m[0]),
    "_brc_v2": ((1, 2, 4), lambda m, i, block: m[i % block]),
    "_brc_v3": ((2, 4), lambda m, i, block: m[i // block]),
    "_upsample": ((1, 2), lambda m, i, block: m[i // 2]),
    "_downsample": ((1, 2), lambda m, i, block: m[2 * i]),
    "_unpack": ((1, 2, 4), lambda m, i, block: 0 if i % 2 else m[i // 2]),
    "_unpack_v2": ((1,), lambda m, i, block: 0 if i % 4 else m[i // 4]),
}


@pytest.mark.parametrize(("kind", "size"), [(kind, size) for kind in LOADS for size in LOADS[kind][0]])
def test_each_load_plain_with_an_offset_and_with_post_update(kind, size):
    x, name, width, block = noise(f"i{size}"), f"asc_loadalign{kind}", 256 // size, 32 // size

    def function(core, y, x):
        registers = [core.asc_register(x.dtype) for _ in range(4)]
        getattr(core, name)(registers[0], x)
        getattr(core, name)(registers[1], x, 3 * block)
        for register in registers[2:]:
            x = getattr(core, with_post_update(name))(register, x, 2 * block)
        for number, register in enumerate(registers):
            store_all(core, y[number * width :], register)

    expected = [LOADS[kind][1](x[start * block :], i, block) for start in (0, 3, 0, 2) for i in range(width)]
    assert in_function(function, y=x * 0, x=x)["y"].tolist() == expected


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4"])
def test_deinterleaving_and_interleaving(dtype):
    x = noise(dtype, 512 + 32)
    width, block = 256 // x.itemsize, 32 // x.itemsize

    def function(core, apart, swapped, x):
        even, odd = core.asc_register(x.dtype), core.asc_register(x.dtype)
        x = core.asc_loadalign_deintlv_postupdate(even, odd, x, block)
        store_all(core, apart, even)
        store_all(core, apart[width:], odd)
        core.asc_loadalign_deintlv(even, odd, x)
        core.asc_storealign_intlv(swapped, odd, even, block)

    found = in_function(function, apart=x[: 2 * width] * 0, swapped=x * 0, x=x)
    assert_same_bits(found["apart"], x[: 2 * width].reshape(-1, 2).T.ravel())
    assert_same_bits(found["swapped"][block:], x[block:].reshape(-1, 2)[:, ::-1].ravel())


@pytest.mark.parametrize(
    ("name", "size", "kept"),
    [("", 1, 1), ("", 4, 4), ("_pack", 2, 1), ("_pack", 4, 2), ("_pack_v2", 4, 1)],
)
def test_each_masked_store_keeps_the_places_of_inactive_lanes(name, size, kept):
    x, y, name = noise(f"u{size}", 256), noise(f"u{size}", seed=1), f"asc_storealign{name}"

    def function(core, y, x):
        register, mask = loaded(core, x), getattr(core, f"asc_create_mask_b{8 * size}")("PAT_M3")
        getattr(core, name)(y, register, 768 // size, mask)
        y = getattr(core, with_post_update(name))(y, register, 256 // size, mask)
        getattr(core, name)(y, register, mask)

    expected = y.copy().view("u1")
    for start in (0, 256, 768):
        for lane in range(0, 256 // size, 3):
            expected[start + lane * kept :][:kept] = x.view("u1")[lane * size :][:kept]
    assert_same_bits(in_function(function, y=y, x=x)["y"].view("u1"), expected)


def test_the_first_lane_goes_to_any_element():
    def function(core, y, x):
        register = loaded(core, x)
        core.asc_storealign_1st(y, register, 1)
        core.asc_storealign_1st(core.asc_storealign_1st_postupdate(y[2:], register, 3), register)

    assert in_function(function, y=np.zeros(7, "i2"), x=lanes("int16", 5, 6))["y"].tolist() == [
        0,
        5,
        5,
        0,
        0,
        5,
        0,
    ]


@pytest.mark.parametrize("stride", [0, 1, 3])
def test_a_strided_load_takes_whole_blocks_that_have_an_active_lane(stride):
    def function(core, y, x):
        register, mask = core.asc_register("int16"), core.asc_update_mask_b16(33)
        x = core.asc_loadalign_postupdate(register, x, stride, 2, mask)
        store_all(core, y, register)
        core.asc_loadalign(register, x, stride, 1, mask)
        store_all(core, y[128:], register)

    x = noise("i2", 32 * (4 + 2 * stride))
    expected = np.zeros((2, 8, 16), "i2")
    expected[:, :3] = x.reshape(-1, 16)[np.add.outer([0, 3], stride * np.arange(3))]
    assert_same_bits(in_function(function, y=np.ones(256, "i2"), x=x)["y"], expected.ravel())


def test_strided_stores_turn_rows_into_fractals():
    def function(core, y, x):
        mask = core.asc_create_mask_b16("PAT_ALL")
        for row in core.loop(4):
            core.asc_storealign(y, loaded(core, x[row * 128 :]), 5, row, mask)
        assert core.asc_storealign_postupdate(y[64:], loaded(core, x), 5, 9, mask)._start == y[64:]._start

    x = noise("i2")
    expected = np.concatenate([x, x[:128]]).reshape(5, 8, 16).transpose(1, 0, 2).ravel()
    assert_same_bits(in_function(function, y=expected * 0, x=x)["y"], expected)


@pytest.mark.parametrize(
    ("kind", "source"), [("", lambda n: n), ("_upsample", lambda n: n // 2), ("_downsample", lambda n: 2 * n)]
)
def test_masks_are_loaded_and_stored_as_bits(kind, source):
    def function(core, y, x):
        mask = core.asc_register("bool")
        x = getattr(core, f"asc_loadalign{kind}_postupdate")(mask, x, 32)
        getattr(core, f"asc_loadalign{kind}")(mask, x, 32)
        y = core.asc_storealign_postupdate(y, mask, 32)
        core.asc_storealign_pack(core.asc_storealign_pack_postupdate(y, mask, 16), mask, 16)

    x = noise("u4", 128)
    bits = np.unpackbits(x.view("u1")[64:], bitorder="little")[source(np.arange(256))]
    found = np.unpackbits(in_function(function, y=np.zeros(40, "u2"), x=x)["y"].view("u1"), bitorder="little")
    assert found.tolist() == [*bits, *bits[::2], *[0] * 128, *bits[::2]]


@pytest.mark.parametrize(("dtype", "step"), [("u2", 2), ("u4", 4), ("u1", 4)])
def test_masks_are_appended_with_a_bit_for_each_lane(dtype, step):
    def function(core, y, x):
        mask, u = core.asc_register("bool"), core.asc_register("store_unalign")
        for number in range(3):
            core.asc_loadalign(mask, x, 32 * number)
            y = core.asc_storeunalign_postupdate(y, u, mask)
        core.asc_storeunalign_post(y, u, 0)

    x = noise("u4", 96)
    expected = np.packbits(np.unpackbits(x.view("u1"), bitorder="little")[::step], bitorder="little").view(
        dtype
    )
    assert_same_bits(in_function(function, y=expected * 0, x=x)["y"], expected)


@pytest.mark.parametrize(("dtype", "part"), [("u2", 15), ("u4", 3)])
def test_a_part_of_a_register_becomes_a_mask(dtype, part):
    def function(core, y, x):
        mask = core.asc_register("bool")
        core.asc_copy(mask, loaded(core, x), part)
        core.asc_storealign(y, mask)

    x = noise(dtype, 256)
    bits = np.unpackbits(x.view("u1"), bitorder="little")[part * x.size :][: x.size].repeat(x.itemsize)
    assert_same_bits(
        in_function(function, y=np.zeros(32, "u1"), x=x)["y"], np.packbits(bits, bitorder="little")
    )


def test_logic_on_masks():
    def function(core, y, x):
        mask, every = core.asc_register("bool"), core.asc_create_mask_b8("PAT_ALL")
        core.asc_loadalign(mask, x)
        core.asc_not(mask, mask, every)
        core.asc_and(mask, mask, core.asc_create_mask_b8("PAT_H"), every)
        core.asc_or(mask, mask, core.asc_create_mask_b32("PAT_ALL"), every)
        core.asc_storealign(y, mask)

    x = noise("u4", 32)
    assert in_function(function, y=x * 0, x=x)["y"].tolist() == [*~x[:4] | 0x11111111, *[0x11111111] * 4]


@pytest.mark.parametrize("seed", range(12))
def test_unaligned_stores_join_up(seed):
    rng = np.random.default_rng(seed)
    x = noise(["u1", "i2", "u4", "i8"][seed % 4], 256)
    start, counts = int(rng.integers(0, 9)), rng.integers(1, x.size // (1 + seed % 3 * 4) + 1, 3).tolist()

    def function(core, y, x):
        register, u = loaded(core, x), core.asc_register("store_unalign")
        core.asc_storeunalign(y[start:], u, register, counts[0])
        at = y[start + counts[0] :]
        for count in counts[1:]:
            at = core.asc_storeunalign_postupdate(at, u, register, count)
        core.asc_store(core.asc_storeunalign_post_postupdate(at, u, 0)[1:], register, 2)

    y = noise(x.dtype, seed=1)
    expected, stop = y.copy(), start + sum(counts)
    expected[start:stop], expected[stop + 1 : stop + 3] = np.concatenate([x[:n] for n in counts]), x[:2]
    assert_same_bits(in_function(function, y=y, x=x)["y"], expected)


def test_an_unaligned_store_holds_its_tail_until_the_flush():
    def function(core, before, y, x):
        u = core.asc_register("store_unalign")
        core.asc_storeunalign(y[2:], u, loaded(core, x), 64)
        core.asc_mem_bar("VST_VLD")
        store_all(core, before, loaded(core, y[8:]))
        core.asc_mem_bar("VLD_VST")
        core.asc_storeunalign_post(y, u, 66)

    x = np.arange(1, 65, dtype="u4")
    found = in_function(function, before=x * 0, y=np.full(72, 99, "u4"), x=x)
    assert found["before"].tolist() == [*x[6:62], *[99] * 8]
    assert found["y"].tolist() == [99, 99, *x, *[99] * 6]


@pytest.mark.parametrize(
    ("second", "flush", "faults", "warnings"),
    [(5, 10, 0, 0), (6, 11, 1, 0), (5, None, 1, 0), (5, 0, 0, 1)],
)
def test_a_gap_or_no_flush_is_a_fault_and_a_flush_elsewhere_warns(second, flush, faults, warnings):
    def function(core, a, b, c):
        register, u = loaded(core, a), core.asc_register("store_unalign")
        core.asc_storeunalign(b, u, register, 5)
        core.asc_storeunalign(b[second:], u, register, 5)
        if flush is not None:
            core.asc_storeunalign_post(b, u, flush)

    program = program_of(launched(function), "950")
    assert [fault.kind for fault in program.faults] == ["unaligned_store"] * faults
    assert len(program.warnings) == warnings


def test_an_iter_reg_follows_the_innermost_loops():
    def function(core, y, x):
        register, mask = core.asc_register("int32"), core.asc_create_mask_b32("PAT_ALL")
        for plane in core.loop(9):
            for _ in core.loop(10, 40, 10):
                for _ in core.loop(5):
                    core.asc_loadalign(register, x[plane * 960 :], core.asc_create_iter_reg_b32(320, 64))
                    core.asc_storealign(y, register, core.asc_create_iter_reg_b8(3840, 256, 768), mask)

    x = np.arange(9 * 3 * 5 * 64, dtype="i4")
    expected = x.reshape(9, 3, 5, 64).transpose(0, 2, 1, 3).ravel()
    assert_same_bits(in_function(function, y=x * 0, x=x)["y"], expected)


def test_a_loop_with_an_iter_reg_folds():
    def function(core, a, b, c):
        register, mask = core.asc_register("float32"), core.asc_create_mask_b32("PAT_ALL")
        for _ in core.loop(64):
            offset = core.asc_create_iter_reg_b32(64)
            core.asc_loadalign(register, a, offset)
            core.asc_storealign(b, register, offset, mask)

    (vector,) = instructions_of(launched(function), "950")
    assert len(list(recorded(vector.formula.body))) < 10
    assert vector.dst[0].region.bytes == 16384


@pytest.mark.parametrize(("dtype", "start"), [("i2", 10), ("i1", 100), ("f2", 0.5), ("f4", -3)])
def test_counting_downwards_ends_at_the_value(dtype, start):
    def function(core, y):
        register = core.asc_register(y.dtype)
        core.asc_arange_descend(register, start)
        store_all(core, y, register)

    y = noise(dtype, 256)
    assert_same_bits(in_function(function, y=y)["y"], (start + np.arange(y.size)[::-1]).astype(dtype))


OFFSETS = np.array([64, 0, 992, 64, 32, 512, 0, 96], "u4")


def test_blocks_are_gathered_into_a_register():
    def function(core, y, x, offsets):
        register, index = core.asc_register("int16"), loaded(core, offsets)
        core.asc_gather_datablock(register, x, index)
        store_all(core, y, register)
        core.asc_gather_datablock(register, x, index, core.asc_update_mask_b16(20))
        store_all(core, y[128:], register)

    x = noise("i2")
    blocks = x.reshape(-1, 16)[OFFSETS // 32].ravel()
    found = in_function(function, y=x[:256], x=x, offsets=OFFSETS)["y"]
    assert found.tolist() == [*blocks, *blocks[:20], *[0] * 108]
    with pytest.raises(KernelError, match="offset 72 names no block"):
        in_function(function, y=x[:256], x=x, offsets=OFFSETS + 8)


def test_blocks_are_gathered_within_ub():
    x, offsets = noise("u4"), np.concatenate([OFFSETS, OFFSETS[::-1]])
    found = in_ub(
        lambda core, y, x, at: core.asc_gather_datablock(y, x, at, 1, 2, 2), y=x[:128], x=x, at=offsets
    )
    assert_same_bits(found["y"], x.reshape(-1, 8)[offsets.reshape(2, 8).T // 32].ravel())


def test_gathers_and_scatters_whose_index_is_wider_than_the_data():
    def function(core, wide, spaced, scattered, bytes_, halves, short, long):
        register, every = core.asc_register("int16"), core.asc_create_mask_b16("PAT_ALL")
        core.asc_gather(register, bytes_, loaded(core, short), every)
        store_all(core, wide, register)
        core.asc_gather(register, halves, loaded(core, long), every)
        store_all(core, spaced, register)
        core.asc_scatter(scattered, loaded(core, bytes_), loaded(core, short), every)

    x, halves, short, long = (
        noise("i1", 256),
        noise("i2"),
        np.arange(128, dtype="u2")[::-1],
        OFFSETS.repeat(8) // 2,
    )
    x[127] = -40
    results = {"wide": lanes("int16"), "spaced": lanes("int16"), "scattered": x[:128]}
    found = in_function(function, **results, bytes_=x, halves=halves, short=short.copy(), long=long)
    assert found["wide"].tolist() == [216, *x.view("u1")[short[1:]]]
    assert found["spaced"].reshape(-1, 2).tolist() == [[value, 0] for value in halves[long]]
    assert_same_bits(found["scattered"], x[::2][::-1].copy())


def test_a_store_under_a_mask_from_data_leaves_the_rest_for_a_later_load():
    def function(core, y, x):
        register, positive = loaded(core, x), core.asc_register("bool")
        core.asc_gt_scalar(positive, register, 0, core.asc_create_mask_b32("PAT_ALL"))
        core.asc_storealign(y, register, positive)
        core.asc_loadalign(register, y)
        store_all(core, x, register)

    x = noise("i4", 256)
    assert_same_bits(in_function(function, y=x * 0 + 7, x=x)["x"], np.where(x > 0, x, 7))


@pytest.mark.parametrize(
    ("name", "offset", "is_aligned"),
    [("", 8, False), ("_brc", 1, True), ("_brc_v2", 8, False), ("_brc_v3", 8, True), ("_brc_v3", 4, False)],
)
def test_alignment_applies_to_the_address_that_is_used(name, offset, is_aligned):
    def function(core, a, b, c):
        getattr(core, f"asc_loadalign{name}")(core.asc_register("half"), a.view("half")[1:], offset - 1)

    assert faults_of(launched(function), "950") == ["misaligned"] * (not is_aligned)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda core, a, b, c: core.asc_create_iter_reg_b32(64), "only 0 of this function's loops"),
        (lambda core, a, b, c: core.asc_create_mask_b8("PAT_VL5"), "one of 'PAT_ALL'"),
        (lambda core, a, b, c: core.asc_register("bool").view("uint8"), "not views of each other"),
        (lambda core, a, b, c: core.asc_storeunalign(a, None, loaded(core, b), 1), "store_unalign"),
        (lambda core, a, b, c: core.asc_loadalign(loaded(core, b), a, 1.5), "offset must be a whole number"),
        (lambda core, a, b, c: core.asc_loadalign_upsample(loaded(core, b), a), "not float32"),
        (lambda core, a, b, c: core.asc_storealign_intlv(a, loaded(core, b), loaded(core, c)), "not float32"),
        (lambda core, a, b, c: core.asc_storealign(a, loaded(core, b)), r"takes \(dst, src, mask\) or"),
    ],
)
def test_errors(function, message):
    with pytest.raises(KernelError, match=message):
        program_of(launched(function), "950")
