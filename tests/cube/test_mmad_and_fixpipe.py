"""The product and the way out of L0C, on matrices laid out by the vendor's formulas."""

import ml_dtypes
import numpy as np
import pytest
from cube.bench import elements, n_z, nz, run, zz

from npusim.program.operations.narrow_types import bits_of, decoded, packed, to_hifloat8

BIG = 2**16


def laid_out(matrix, place, bits):
    """Padding is all ones, which is NaN in most float types."""
    flat = np.full(BIG * 8 // bits // 2, 2**bits - 1, f"u{max(bits // 8, 1)}")
    flat[place(*np.indices(matrix.shape))] = matrix
    return packed(flat, bits)


def codes_of(dtype, shape, seed):
    """Small numbers, so that every sum is exact."""
    rng = np.random.default_rng(seed)
    if bits_of(dtype) > 8:
        return (
            rng.integers(-8, 8, shape)
            .astype(getattr(ml_dtypes, dtype, dtype))
            .view(f"u{bits_of(dtype) // 8}")
        )
    codes = np.arange(2 ** bits_of(dtype), dtype="u1")
    values = decoded(codes, dtype)
    return rng.choice(
        codes[(np.abs(values) <= 8) & (np.nan_to_num(values, posinf=0, neginf=0) * 4 % 1 == 0)], shape
    )


def product_of(platform, name, dtypes, a, b, *, start=(False, True), flag=False, prepare=None, **contents):
    (m, k), n, bits = a.shape, b.shape[1], bits_of(dtypes[0])
    c0, height, result = 256 // bits, m + -m % 16, "int32" if "int" in dtypes[0] else "float32"
    pitch = k + -k % 16 if flag and platform == "a2" else k

    def in_a(r, c):
        if m == 1 and not flag:
            return c
        return zz(r, c, pitch, c0) if platform == "a2" else nz(r, c, height, c0)

    def body(core, v):
        if prepare:
            prepare(core)
        operands = v["L0C"].view(result), v["L0A"].view(dtypes[0]), v["L0B"].view(dtypes[1])
        getattr(core, name)(*operands, m, k, n, 0, flag, *start)

    l0b = laid_out(b, lambda r, c: n_z(r, c, n, c0), bits)
    _, after = run(body, platform, L0A=laid_out(a, in_a, bits), L0B=l0b, **contents)
    return after["L0C"].view(result)[nz(*np.indices((m, n)), height, 16)]


@pytest.mark.parametrize(("m", "flag"), [(19, False), (19, True), (1, False)])
@pytest.mark.parametrize(
    ("platform", "name", "dtypes"),
    [
        *(
            (chip, "asc_mmad", (each, each))
            for chip in ("a2", "950")
            for each in ("float16", "bfloat16", "float32", "int8")
        ),
        ("a2", "asc_mmad_s4", ("int4x2", "int4x2")),
        ("950", "asc_mmad", ("float8_e4m3fn", "float8_e5m2")),
        ("950", "asc_mmad", ("hifloat8", "hifloat8")),
    ],
)
def test_a_product_ignores_the_padding_of_its_fractals(platform, name, dtypes, m, flag):
    a, b = codes_of(dtypes[0], (m, 70), 0), codes_of(dtypes[1], (70, 21), 1)
    flag = flag and (platform == "950" or dtypes[0] == "float32")
    found = product_of(platform, name, dtypes, a, b, flag=flag)
    np.testing.assert_array_equal(found, decoded(a, dtypes[0]) @ decoded(b, dtypes[1]))


@pytest.mark.parametrize("dtypes", [("float8_e5m2", "float8_e4m3fn"), ("fp4x2_e2m1", "fp4x2_e1m2")])
def test_each_32_elements_along_k_have_a_scale(dtypes):
    a, b = codes_of(dtypes[0], (20, 128), 0), codes_of(dtypes[1], (128, 18), 1)
    scales = [np.random.default_rng(rows).integers(126, 129, (rows, 4)) for rows in (20, 18)]
    raw = [
        laid_out(each, lambda x, g: (x // 16 * 2 + g // 2) * 32 + x % 16 * 2 + g % 2, 8)[:4096]
        for each in scales
    ]
    found = product_of("950", "asc_mmad_mx", dtypes, a, b, L0A_MX=raw[0], L0B_MX=raw[1])
    by_a, by_b = (2.0 ** (each - 127).repeat(32, axis=1) for each in scales)
    np.testing.assert_array_equal(found, (decoded(a, dtypes[0]) * by_a) @ (decoded(b, dtypes[1]) * by_b.T))


def test_a_product_starts_from_the_bias_or_the_old_result_and_integers_saturate():
    ones = np.ones((2, 2), "u1")
    biased = product_of(
        "a2", "asc_mmad", ["int8"] * 2, ones, ones, start=(True, False), BT=np.array([5, -9], "i4")
    )
    assert biased.tolist() == [[7, -7]] * 2
    old = np.array([10, 2**31 - 2, *[0] * 14, 20, 30], "i4")
    found = product_of("a2", "asc_mmad", ["int8"] * 2, ones, ones, start=(False, False), L0C=old)
    assert found.tolist() == [[12, 2**31 - 1], [22, 32]]


@pytest.mark.parametrize(
    ("platform", "calls", "expected"),
    [
        ("a2", [("enable_hf32",)], 1 + 2**-10),
        ("a2", [("enable_hf32",), ("enable_hf32_trans", 1)], 1 + 2**-11),
        ("950", [("enable_hf32",), ("enable_hf32_trans", 1)], 1),
        ("950", [("enable_hf32",), ("set_fp32_mode",)], 1 + 7 * 2**-13),
    ],
)
def test_hf32_rounds_the_operands(platform, calls, expected):
    a, b = (np.array([[x]], "f4").view("u4") for x in (1 + 7 * 2**-13, 1))

    def prepare(core):
        for name, *args in calls:
            getattr(core, f"asc_{name}")(*args)

    assert product_of(platform, "asc_mmad", ["float32"] * 2, a, b, prepare=prepare).item() == expected


def test_infinities_follow_bit_48():
    a, b = np.array([[np.inf]], "f2").view("u2"), np.array([[0, 1]], "f2").view("u2")
    ieee = product_of("a2", "asc_mmad", ["float16"] * 2, a, b)
    assert np.isnan(ieee[0, 0]) and ieee[0, 1] == np.inf
    clamped = product_of("a2", "asc_mmad", ["float16"] * 2, a, b, prepare=lambda core: core.asc_set_ctrl(0))
    assert clamped.tolist() == [[0, 65504]]


def test_the_values_of_the_narrow_types():
    codes = np.array([0x00, 0x01, 0x07, 0x08, 0x0C, 0x10, 0x18, 0x20, 0x6E, 0x6F, 0x7F, 0x88], "u1")
    values = [0, 2**-22, 2**-16, 1, 1.5, 2, 0.5, 4, 2**15, np.inf, 1.5 * 2**-15, -1]
    assert decoded(codes, "hifloat8").tolist() == values
    assert to_hifloat8(np.array([*values, 1.0625, np.nan])).tolist() == [*codes, 0x09, 0x80]
    assert decoded(np.array([3, 7, 15]), "fp4x2_e2m1").tolist() == [1.5, 6, -6]
    assert decoded(np.array([3, 7, 15]), "fp4x2_e1m2").tolist() == [0.75, 1.75, -1.75]
    assert decoded(np.array([7, 8, 15]), "int4x2").tolist() == [7, -8, -1]


def fixpipe(
    platform, c, target, quant="NoQuant", *, layout="ND", pitch=100, relu=0, setters=(), space="GM", **more
):
    """`c` has matrices, whose strips are 32 rows high and which lie 8 KiB apart."""
    count, m, n = c.shape
    step, split = more.pop("step", 1), more.pop("split", False)
    source = np.zeros(8192, c.dtype)
    b, i, j = np.indices(c.shape)
    source[2048 * b + nz(i * step, j, 32, 16)] = c

    def body(core, v):
        for name, *args in setters:
            getattr(core, f"asc_set_{name}")(*args)
        copy, views = (
            getattr(core, f"asc_copy_l0c2{space.lower()}"),
            (v[space].view(target), v["L0C"].view(c.dtype)),
        )
        if platform == "a2":
            core.asc_set_l0c_copy_params(count, 8, 4000)
            copy(*views, n, m, pitch, 32, 0, quant, relu, split, layout == "ND")
        else:
            core.asc_set_l0c2gm_nz2nd(count, 128, 4000)
            core.asc_set_l0c2gm_channel_para(step << 48)
            copy(
                *views, n, m, pitch, 32, 0, 0, 0, quant, relu, split, layout == "ND", *[0] * 7, layout == "DN"
            )

    before, after = run(body, platform, L0C=source, **more)
    return [elements(each[space], bits_of(target)) for each in (before, after)]


def scale(value, offset=0, signed=True):
    return int(np.float32(value).view("u4")) | offset % 512 << 37 | signed << 46


@pytest.mark.parametrize(
    ("platform", "layout", "step"), [("a2", "ND", 1), ("950", "ND", 1), ("950", "DN", 1), ("950", "DN", 2)]
)
def test_results_leave_by_rows_or_by_columns(platform, layout, step):
    c = np.random.default_rng(0).random((2, 11, 37), "f4")
    expected, found = fixpipe(platform, c, "float16", "F322F16", layout=layout, step=step)
    b, i, j = np.indices(c.shape)
    expected[4000 * b + (100 * i + j if layout == "ND" else 100 * j + i)] = c.astype("f2").view("u2")
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("platform", ["a2", "950"])
@pytest.mark.parametrize(
    ("target", "quant", "n", "width", "space"),
    [
        ("float32", "NoQuant", 48, 16, "GM"),
        ("float32", "NoQuant", 24, 8, "GM"),
        ("bfloat16", 16, 32, 16, "L1"),
        ("int8", "QF322B8_PRE", 48, 32, "L1"),
        ("int4x2", "QF322S4_PRE", 64, 64, "GM"),
    ],
)
def test_results_leave_in_strips(platform, target, quant, n, width, space):
    c, bits = np.random.default_rng(0).integers(0, 8, (1, 5, n)).astype("f4"), bits_of(target)
    more = {"pitch": 512 * bits // 256 if platform == "a2" else 512, "split": width == 8, "space": space}
    expected, found = fixpipe(
        platform, c, target, quant, layout="NZ", setters=[("l0c_copy_prequant", scale(1))], **more
    )
    i, j = np.indices((5, n))
    own = np.where(j < n - n % width, width, 16)
    expected[j // width * 512 + i * own + j % width] = c[0] if bits <= 8 else c[0].view("u4") >> 32 - bits
    np.testing.assert_array_equal(found, expected)


X = np.array([[[-600, -5, 3, 5, 600]]])


@pytest.mark.parametrize(
    ("platform", "source", "target", "quant", "relu", "parameter", "expected"),
    [
        ("a2", "f4", "float32", "NoQuant", 1, 0, [0, 0, 3, 5, 600]),
        ("a2", "i4", "int8", "REQ8", 0, scale(0.5), [-128, -2, 2, 2, 127]),
        ("a2", "i4", "uint8", 9, 0, scale(1, -200, False), [0, 0, 0, 0, 55]),
        ("a2", "f4", "int8", "QF322B8_PRE", 1, scale(1, -3), [-3, -3, 0, 2, 127]),
        ("a2", "i4", "float16", "DEQF16", 2, scale(2), [-150, -1.25, 6, 10, 1200]),
        ("a2", "i4", "float16", "DEQF16", 0, scale(1) | 1 << 36 | 1 << 32, [-150, -2, 0, 1, 150]),
        ("950", "f4", "float32", "QF322F32_PRE", 0, scale(1 + 2**-11), [-600, -5, 3, 5, 600]),
        ("950", "f4", "float8_e4m3fn", "QF322FP8_PRE", 0, scale(1), [np.nan, -5, 3, 5, np.nan]),
        ("950", "f4", "hifloat8", "QF322HIF8_PRE", 0, scale(1), [-512, -5, 3, 5, 512]),
    ],
)
def test_quantisation(platform, source, target, quant, relu, parameter, expected):
    setters = [("l0c_copy_prequant", parameter), ("l0c2gm_lrelu_alpha", 0.25)]
    _, found = fixpipe(platform, X.astype(source), target, quant, relu=relu, setters=setters)
    np.testing.assert_array_equal(decoded(found[:5], target), expected)


def test_each_column_may_have_its_own_parameter_and_slope():
    buffers = {
        "FB": np.array([0] * 16 + [scale(s) for s in range(1, 6)], "u8"),
        "FB_SLOPES": np.arange(64, dtype="f4"),
    }
    setters = [("l0c2gm_config", 1, 1, False)]
    _, found = fixpipe("950", X.astype("i4"), "float16", "VDEQF16", relu=3, setters=setters, **buffers)
    assert found[:5].view("f2").tolist() == [-600 * 16, -5 * 17, 9, 20, 3000]


def test_the_atomic_mode_applies():
    _, found = fixpipe("a2", X.astype("i4"), "int32", setters=[("atomic_add_int",)], GM=np.ones(8, "i4"))
    assert found[:6].view("i4").tolist() == [-599, -4, 4, 6, 601, 1]
