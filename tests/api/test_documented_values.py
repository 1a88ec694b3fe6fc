"""Values, faults and forms of the C API, as the vendor's pages and headers give them."""

import numpy as np
import pytest
from api.harness import (
    assert_same_bits,
    faults_of,
    in_function,
    in_gm,
    in_ub,
    instructions_of,
    lanes,
    launched,
    loaded,
    on_registers,
    operator_of,
    program_of,
    store_all,
)

import npusim
from npusim.errors import KernelError

COUNTING = np.arange(128, dtype="f2")
IEEE, IGNORES_SAT = 2**48, 2**60


def test_a_widening_cast_reads_the_even_lanes():
    assert on_registers("asc_half2float", "float32", COUNTING)[:4].tolist() == [0, 2, 4, 6]


def test_a_narrowing_cast_writes_the_even_lanes():
    assert on_registers("asc_float2half_rn", "half", lanes("float32", 1, 2, 3))[:4].tolist() == [1, 0, 2, 0]


def test_an_unpacking_load_fills_the_even_lanes():
    def function(core, y, x):
        register = core.asc_register("half")
        core.asc_loadalign_unpack(register, x)
        store_all(core, y, register)

    assert in_function(function, y=COUNTING * 0, x=COUNTING + 1)["y"][:4].tolist() == [1, 0, 2, 0]


def test_a_packing_store_keeps_the_low_half_of_each_lane():
    def function(core, y, x):
        core.asc_storealign_pack(y, loaded(core, x), core.asc_create_mask_b16("PAT_ALL"))

    found = in_function(function, y=lanes("uint16"), x=lanes("uint16", 0x3210, 0x7654, 0xBA98, 0xFEDC))
    assert found["y"][:3].tolist() == [0x5410, 0xDC98, 0]


def test_a_mask_has_a_bit_for_each_byte():
    def function(core, y, x, halves):
        chosen = core.asc_register("bool")
        core.asc_gt_scalar(chosen, loaded(core, x), 0, core.asc_create_mask_b32("PAT_ALL"))
        core.asc_storealign(y, loaded(core, halves), chosen)

    found = in_function(function, y=COUNTING * 0, x=lanes("float32", 1, 1), halves=COUNTING + 1)
    assert np.flatnonzero(found["y"]).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("name", "dtype", "values", "active", "best", "index"),
    [
        ("max", "float32", (3, 9, 9), 3, 9, 1),
        ("min", "int16", (3, -9, -9, -10), 3, -9, 1),
        ("max", "float16", (3, np.nan, 9, np.nan), 4, np.nan, 1),
        ("max", "float32", (-0.0, 0.0), 2, 0.0, 1),
        ("min", "float32", (0.0, -0.0), 2, -0.0, 1),
        ("max", "float32", (3,), 0, -np.inf, 0),
        ("min", "uint32", (3,), 0, 2**32 - 1, 0),
    ],
)
def test_a_maximum_or_minimum_comes_with_its_index(name, dtype, values, active, best, index):
    found = on_registers(f"asc_reduce_{name}", dtype, lanes(dtype, *values), active=active)
    assert_same_bits(found[:1], np.array([best], dtype))
    assert found.view(f"u{found.itemsize}")[1:].tolist() == [index] + [0] * (found.size - 2)


def test_the_maxima_of_blocks_have_no_index():
    found = on_registers("asc_reduce_max_datablock", "half", COUNTING)
    assert_same_bits(found, lanes("half", *range(15, 128, 16)))


def test_a_register_copy_keeps_its_inactive_lanes():
    found = on_registers("asc_copy", "int32", np.ones(64, "i4"), active=2, before=[7] * 64)
    assert found[:4].tolist() == [1, 1, 7, 7]


@pytest.mark.parametrize("name", ["asc_reduce_sum", "asc_reduce_sum_datablock"])
def test_16_bit_integers_sum_into_32_bits(name):
    assert on_registers(name, "int32", lanes("int16", 30000, 30000))[:2].tolist() == [60000, 0]
    assert on_registers(name, "uint32", lanes("uint16", 60000, 60000))[0] == 120000
    assert on_registers(name, "int16", lanes("int16", 30000, 30000))[0] == -5536


@pytest.mark.parametrize(
    ("ctrl", "name", "expected"),
    [
        (None, "asc_half2uint8_rn", 255),
        (0, "asc_half2uint8_rn", 1),
        (0, "asc_half2uint8_rn_sat", 255),
        (2**59, "asc_half2uint8_rn_sat", 255),
        (IGNORES_SAT + 2**59, "asc_half2uint8_rn_sat", 1),
    ],
)
def test_the_control_register_decides_whether_a_cast_saturates(ctrl, name, expected):
    assert on_registers(name, "uint8", lanes("half", 257), ctrl=ctrl)[0] == expected


@pytest.mark.parametrize(("platform", "expected"), [("950", IGNORES_SAT + IEEE), ("a2", IEEE)])
def test_the_control_register_at_the_start(platform, expected):
    seen = []
    program_of(lambda core, *_: seen.extend([core.asc_init(), core.asc_get_ctrl()]), platform)
    assert seen[1] == expected


@pytest.mark.parametrize(
    ("ctrl", "dtype", "operand", "expected"),
    [
        (None, "half", 60000, np.inf),
        (IGNORES_SAT, "half", 60000, 65504),
        (IGNORES_SAT, "half", np.nan, 0),
        (0, "half", 60000, np.inf),
        (IGNORES_SAT, "float32", 3e38, np.inf),
        (None, "int16", 30000, -5536),
        (2**53, "int16", 30000, 32767),
        (2**53, "int32", -(2**31), -(2**31)),
    ],
)
def test_the_control_register_decides_whether_arithmetic_saturates(ctrl, dtype, operand, expected):
    x = lanes(dtype, operand)
    assert on_registers("asc_add", dtype, x, x, ctrl=ctrl)[0] == expected


@pytest.mark.parametrize(("platform", "pad"), [("950", 4), ("a2", 9)])
def test_the_short_copy_of_the_950_turns_constant_padding_off(platform, pad):
    def body(core, y, x):
        tile = core.local_tensor("int16", 16)
        core.asc_set_copy_pad_val(9)
        core.asc_copy_gm2ub_align_sync(tile, x, 6)
        core.asc_copy_ub2gm(y, tile, 32)

    found = in_gm(body, platform, y=np.zeros(16, "i2"), x=np.array([4, 5, 6], "i2"))
    assert found["y"][:5].tolist() == [4, 5, 6, pad, pad]


@pytest.mark.parametrize(("op", "peak"), [("max", 1), ("min", -1)])
@pytest.mark.parametrize(("stride", "expected"), [(1, [5, 9, 77]), (2, [5, 77, 9])])
def test_an_index_alone_takes_4_bytes_for_half_too(op, peak, stride, expected):
    def body(core, y, x):
        getattr(core, f"asc_repeat_reduce_{op}_only_index")(y, x, 2, stride, 1, 8)

    x = np.zeros(256, "f2")
    x[[5, 128 + 9]] = peak
    assert in_ub(body, y=np.full(8, 77, "u4"), x=x)["y"][:3].tolist() == expected


@pytest.mark.parametrize("name", ["asc_repeat_reduce_sum", "asc_datablock_reduce_sum"])
@pytest.mark.parametrize(("ctrl", "expected"), [(0, 35584), (IEEE, np.inf)])
def test_partial_sums_of_half_are_clamped_while_bit_48_is_clear(name, ctrl, expected):
    def body(core, y, x):
        core.asc_set_ctrl(ctrl)
        getattr(core, name)(y, x, 128)

    assert in_ub(body, y=lanes("half"), x=lanes("half", 60000, 60000, -30000, 100))["y"][0] == expected


def test_arithmetic_and_casts_on_ub_saturate_while_bit_48_is_clear():
    def body(core, y, z, x):
        core.asc_set_ctrl(0)
        core.asc_float2half_rn(y, x, 3)
        core.asc_add(z, y, y, 3)

    found = in_ub(body, y=np.ones(3, "f2"), z=np.ones(3, "f2"), x=np.array([1e6, -np.inf, np.nan], "f4"))
    assert found["y"].tolist() == found["z"].tolist() == [65504, -65504, 0]


@pytest.mark.parametrize(
    ("dtype", "source", "value", "expected"), [("i4", 0, 16777217, -16777216), ("f4", -0.0, 0.0, 0.0)]
)
def test_a_scalar_is_subtracted_through_float32(dtype, source, value, expected):
    found = in_ub(lambda core, x: core.asc_sub_scalar(x, x, value, 1), x=np.array([source], dtype))
    assert_same_bits(found["x"], np.array([expected], dtype))


def scalar_read(core, tile, x):
    core.asc_copy_gm2ub(tile, x, 256)
    core.get_value(tile[0])


def dependent_calls(core, tile, x):
    core.asc_copy_gm2ub_sync(tile, x, 256)
    core.asc_abs(tile, tile, 64)
    core.asc_exp(tile, tile, 64)


@pytest.mark.parametrize("uses_the_library", [False, True])
@pytest.mark.parametrize(
    ("calls", "platform"), [(scalar_read, "950"), (scalar_read, "a2"), (dependent_calls, "a2")]
)
def test_a_kernel_on_the_c_api_gets_no_automatic_sync(calls, platform, uses_the_library):
    def body(core, x):
        calls(core, core.local_tensor("float32", 64), x)
        if uses_the_library:
            core.duplicate(core.local_tensor("float32", 64), 0)

    report = npusim.check(
        operator_of(body, x=lanes("float32")), platform=platform, shape="1", dtype="float32"
    )
    assert [finding.kind for finding in report.errors] == ["pipe_race"] * (not uses_the_library)


@pytest.mark.parametrize("suffix", ["", "_sync"])
@pytest.mark.parametrize("name", ["asc_copy_gm2ub", "asc_copy_ub2gm"])
def test_the_size_of_a_short_copy_has_16_bits_on_the_950(name, suffix):
    def copy(size):
        def body(core, gm, *_):
            tile = core.local_tensor("uint8", 2**17)
            getattr(core, name + suffix)(*((tile, gm) if "gm2" in name else (gm, tile)), size)

        return body

    program = program_of(copy(65568), "950")
    assert [fault.kind for fault in program.faults] == ["field_overflow"]
    assert program.cores[0].body[0].src.bytes == 32
    assert faults_of(copy(65504), "950") == faults_of(copy(65568), "a2") == []


@pytest.mark.parametrize(
    ("kind", "is_same_register", "expected"),
    [
        ("VLD_VST", False, ["missing_barrier"]),
        ("VST_VLD", False, []),
        ("VV_ALL", False, []),
        (None, True, []),
    ],
)
def test_a_load_waits_for_a_store_by_the_right_barrier_or_its_register(kind, is_same_register, expected):
    def function(core, a, b, c):
        first, second = loaded(core, a), core.asc_register("float32")
        store_all(core, b, first)
        if kind:
            core.asc_mem_bar(kind)
        again = first if is_same_register else second
        core.asc_loadalign(again, b)
        store_all(core, c, again)

    program = program_of(launched(function), "950")
    assert [finding.kind for finding in (*program.faults, *program.notes)] == expected


def test_only_fma_takes_two_cycles():
    works = [
        instructions_of(lambda core, gm, a, b, c, name=name: getattr(core, name)(a, b, c, 64))[0].work
        for name in ("asc_mul_add", "asc_fma")
    ]
    assert works == [("simple",), ("multiply_add",)]


@pytest.mark.parametrize("bits", [8, 16, 32])
@pytest.mark.parametrize(
    ("pattern", "is_active"),
    [
        ("ALL", lambda lane, width: True),
        ("ALLF", lambda lane, width: False),
        ("H", lambda lane, width: lane < width / 2),
        ("Q", lambda lane, width: lane < width / 4),
        ("M3", lambda lane, width: lane % 3 == 0),
        ("M4", lambda lane, width: lane % 4 == 0),
        ("VL3", lambda lane, width: lane < 3),
        ("VL128", lambda lane, width: lane < 128),
    ],
)
def test_the_patterns_of_a_mask(bits, pattern, is_active):
    def function(core, y):
        core.asc_storealign(y, getattr(core, f"asc_create_mask_b{bits}")(f"PAT_{pattern}"))

    size = bits // 8
    found = np.unpackbits(in_function(function, y=np.ones(32, "u1"))["y"], bitorder="little")
    assert found.tolist() == [bit % size == 0 and is_active(bit // size, 256 // size) for bit in range(256)]


def test_the_modes_of_a_lock():
    def body(core, *_):
        core.asc_lock("PIPE_V", 0, "ASC_LOCK_BLOCK")
        core.asc_lock("PIPE_V", 1, "ASC_LOCK_NON_BLOCK")

    assert [lock.blocking for lock in instructions_of(body, "950")] == [True, False]
    assert not program_of(body, "950").warnings


@pytest.mark.parametrize("seed", range(12))
def test_the_n_dimensional_copy_against_a_loop_over_places(seed):
    rng = np.random.default_rng(seed)
    sizes, is_constant = rng.integers(1, 4, 5).tolist(), bool(seed % 2)
    pads = (rng.integers(0, 3, (5, 2)) * (rng.random((5, 1)) < 0.15 * (seed % 4))).tolist()
    shape = [left + size + right for size, (left, right) in zip(sizes, pads, strict=True)]
    dst_strides = np.cumprod([1, *shape[:-1]]).tolist()
    src_strides = [1 if seed % 3 else 2, sizes[0], *rng.integers(0, 20, 3).tolist()]
    x, count = np.arange(200, dtype="i2"), int(np.prod(shape))

    def body(core, y, x):
        tile = core.local_tensor("int16", count)
        for level in range(5):
            getattr(core, f"asc_set_ndim_loop{level}_stride")(dst_strides[level], src_strides[level])
        core.asc_set_ndim_pad_count(int.from_bytes(bytes(n for pair in pads[1:] for n in pair), "little"))
        core.asc_set_ndim_pad_value(-7)
        core.asc_ndim_copy_gm2ub(tile, x, *sizes, *pads[0], is_constant, 0)
        core.asc_sync()
        core.data_copy_pad(y, tile)

    expected = np.zeros(count, "i2")
    for place in np.ndindex(*shape):
        inner = np.array(place) - [left for left, _ in pads]
        clamped = np.clip(inner, 0, np.array(sizes) - 1)
        is_filled = is_constant and (inner != clamped).any()
        expected[np.dot(place, dst_strides)] = -7 if is_filled else x[np.dot(clamped, src_strides)]
    assert_same_bits(in_gm(body, "950", y=expected * 0, x=x)["y"], expected)


def test_the_n_dimensional_copy_starts_on_a_block():
    def body(core, gm, a, b, c):
        core.asc_ndim_copy_gm2ub(a[1:], gm, 1, 1, 1, 1, 1, 0, 0, False, 0)

    assert faults_of(body, "950") == ["misaligned"]


def test_a_load_takes_an_offset():
    def function(core, y, x):
        register = core.asc_register("half")
        core.asc_loadalign(register, x, 64)
        store_all(core, y, register)

    x = np.arange(192, dtype="f2")
    assert_same_bits(in_function(function, y=COUNTING * 0, x=x)["y"], x[64:])


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32"])
def test_abs_takes_integers(dtype):
    assert on_registers("asc_abs", dtype, lanes(dtype, -5, 6))[:2].tolist() == [5, 6]


@pytest.mark.parametrize(
    ("name", "dtype", "function"),
    [
        ("asc_and", "bfloat16", np.bitwise_and),
        ("asc_and", "float32", np.bitwise_and),
        ("asc_or", "half", np.bitwise_or),
        ("asc_not", "float32", np.invert),
    ],
)
def test_logic_on_floats_goes_bit_by_bit(name, dtype, function):
    sources = [lanes(dtype, -1.5, 3), lanes(dtype, 1.25, -0.0)][: function.nin]
    found = on_registers(name, dtype, *sources)
    assert_same_bits(found.view("u1"), function(*(source.view("u1") for source in sources)))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_64_bit_integers_are_loaded_packed_and_copied_out(dtype):
    def function(core, y, x):
        core.asc_storealign_pack(y, loaded(core, x), core.asc_create_mask_b32("PAT_ALL"))

    x = np.arange(32, dtype=dtype) + 2**40
    assert in_function(function, y=x[:16] * 0, x=x)["y"].view("u4").tolist() == list(range(32))

    def body(core, y, x):
        tile = core.local_tensor(dtype, 32)
        core.asc_copy_gm2ub_sync(tile, x, 256)
        core.asc_copy_ub2gm_align(y, tile, 24)

    assert_same_bits(in_gm(body, y=x[:3] * 0, x=x)["y"], x[:3])


def test_fma_takes_half_sources_into_float():
    def body(core, total, x):
        core.asc_fma(total, x, x, 100)

    x = np.full(100, 300.25, "f2")
    assert in_ub(body, total=np.ones(100, "f4"), x=x)["total"].tolist() == [300.25**2 + 1] * 100
    with pytest.raises(KernelError, match="one dtype"):
        program_of(lambda core, gm, a, b, c: core.asc_fma(a, b.view("half"), c, 64))
