import numpy as np
import pytest
from api.harness import assert_same_bits, faults_of, in_ub, instructions_of, numbers, program_of

from npusim.errors import KernelError
from npusim.program.instructions import Barrier, Vector
from npusim.program.program import count_instructions, recorded

FULL = 2**64 - 1

MEANINGS = {
    "add_scalar": lambda d, a, v: a + v,
    "sub_scalar": lambda d, a, v: a - v,
    "mul_scalar": lambda d, a, v: a * v,
    "max_scalar": lambda d, a, v: max(a, v),
    "min_scalar": lambda d, a, v: min(a, v),
    "leakyrelu": lambda d, a, v: a if a >= 0 else a * v,
    "axpy": lambda d, a, v: a * v + d,
    "shiftleft": lambda d, a, v: a << v,
    "shiftright": lambda d, a, v: a >> v,
    "abs": lambda d, a: abs(a),
    "exp": lambda d, a: np.exp(a),
    "log": lambda d, a: np.log(a),
    "sqrt": lambda d, a: np.sqrt(a),
    "rsqrt": lambda d, a: np.float64(a) ** -0.5,
    "rcp": lambda d, a: 1 / a,
    "relu": lambda d, a: max(a, 0),
    "not": lambda d, a: ~a,
    "copy": lambda d, a: a,
    "add": lambda d, a, b: a + b,
    "sub": lambda d, a, b: a - b,
    "mul": lambda d, a, b: a * b,
    "max": lambda d, a, b: max(a, b),
    "min": lambda d, a, b: min(a, b),
    "div": lambda d, a, b: a / b,
    "and": lambda d, a, b: a & b,
    "or": lambda d, a, b: a | b,
    "fma": lambda d, a, b: a * b + d,
    "mul_add": lambda d, a, b: a * d + b,
}


@pytest.mark.parametrize("platform", ["a2", "950"])
@pytest.mark.parametrize("name", MEANINGS)
def test_each_operation_element_by_element(name, platform):
    meaning, count = MEANINGS[name], 100
    dtype = np.int16 if name in ("shiftleft", "shiftright", "not", "copy", "and", "or") else np.float16
    d, a, b = (numbers(dtype, 160, seed) for seed in range(3))
    extra = meaning.__code__.co_varnames[2:]

    def on_ub(core, d, a, b):
        getattr(core, f"asc_{name}")(d, a, *({"b": b, "v": 3}[x] for x in extra), count)

    def function(core, *views):
        d, a, b = registers = [core.asc_register(dtype) for _ in views]
        for register, view in zip(registers, views, strict=True):
            core.asc_loadalign(register, view)
        mask = core.asc_update_mask_b16(count)
        getattr(core, f"asc_{name}")(d, a, *({"b": b, "v": 3}[x] for x in extra), mask)
        core.asc_storealign(views[0], d, mask)

    body = on_ub if platform == "a2" else lambda core, d, a, b: core.asc_vf_call(function, core, d, a, b)
    expected = d.copy()
    with np.errstate(all="ignore"):
        for i in range(count):
            expected[i] = meaning(d[i], a[i], *({"b": b[i], "v": dtype(3)}[x] for x in extra))
    assert_same_bits(in_ub(body, platform, d=d, a=a, b=b)["d"], expected)


@pytest.mark.parametrize("seed", range(60))
def test_strides_and_masks_against_a_loop_over_elements(seed):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(rng.choice(["int16", "float16", "int32", "float32"]))
    width, block = 256 // dtype.itemsize, 32 // dtype.itemsize
    repeat, counts = int(rng.integers(0, 5)), seed % 3 == 0
    strides = [
        int(rng.choice(options)) for options in ([1, 1, 2, 3], [1, 1, 0, 2], [8, 8, 24, 0], [8, 8, 1, 0])
    ]
    low, high = sorted(rng.integers(0, width, 2).tolist())
    bits = [2**128 - 1, 2 ** (high + 1) - 2**low, int.from_bytes(rng.bytes(16), "little")][rng.integers(3)]
    total = int(rng.integers(1, 4 * width))
    dst, src = numbers(dtype, 128 * block, 1), numbers(dtype, 128 * block, 2)

    def body(core, dst, src):
        if counts:
            core.asc_set_mask_count()
        core.asc_set_vector_mask(*divmod(total if counts else bits, 2**64))
        core.asc_add_scalar(dst, src, 5, repeat, *strides)

    expected = dst.copy()
    for number in range(total if counts else repeat * width):
        r, lane = divmod(number, width)
        if counts or bits >> lane & 1:
            to, source = (
                (r * strides[2 + side] + lane // block * strides[side]) * block + lane % block
                for side in (0, 1)
            )
            expected[to] = src[source] + dtype.type(5)
    assert_same_bits(in_ub(body, dst=dst, src=src)["dst"], expected)


def test_a_contiguous_mask_shortens_the_footprint():
    def body(core, gm, a, b, c):
        core.asc_set_vector_mask(0, 0b1111100)
        core.asc_add_scalar(a, b, 1, 2, 1, 1, 8, 8)

    (vector,) = instructions_of(body)
    span = vector.dst[0].region
    assert (span.start, span.length, span.dims, vector.repeats) == (8, 20, ((2, 256),), 2)


def test_the_sync_form_ends_with_a_barrier_on_all_pipes():
    vector, barrier = instructions_of(lambda core, gm, a, b, c: core.asc_add_scalar_sync(a, b, 1, 65))
    assert (type(vector), vector.repeats, type(barrier), barrier.pipe) == (Vector, 2, Barrier, None)
    assert vector.line.file == __file__


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        (lambda core, a, b: core.asc_add_scalar(a, a, 1, 1000), []),
        (lambda core, a, b: core.asc_add_scalar(a[64:], a, 1, 64), []),
        (lambda core, a, b: core.asc_add_scalar(a, a[64:], 1, 1000), []),  # writes trail the reads
        (lambda core, a, b: core.asc_add_scalar(a[8:], a, 1, 4, 2, 2, 16, 16), []),  # interleaved blocks
        (lambda core, a, b: core.asc_add_scalar(a[8:], a, 1, 64), ["operand_overlap"]),
        (lambda core, a, b: core.asc_add_scalar(a[64:], a, 1, 128), ["operand_overlap"]),
        (lambda core, a, b: core.asc_add_scalar(a, a, 1, 2, 1, 1, 0, 0), ["operand_overlap"]),
        (lambda core, a, b: core.asc_add(a, b, a, 4, 1, 1, 1, 0, 8, 0), []),
        (lambda core, a, b: core.asc_add(a, a, b, 4, 1, 1, 1, 0, 0, 8), ["operand_overlap"]),
        (lambda core, a, b: core.asc_div(a, b, a, 4, 1, 1, 1, 0, 8, 0), ["operand_overlap"]),
        (lambda core, a, b: core.asc_add_scalar(a, b, 1, -5), ["field_overflow"]),
        (lambda core, a, b: core.asc_add_scalar(a, b, 1, 2**31), ["out_of_bounds"]),
        (lambda core, a, b: core.asc_copy_ub2ub(a, b, 4095, 65535, 0, 0), ["out_of_bounds"]),
        (lambda core, a, b: core.asc_add_scalar(a[4:], b, 1, 8), ["misaligned"]),
        (lambda core, a, b: core.asc_add_scalar(a, b[1:], 1, 8), ["misaligned"]),
        (lambda core, a, b: core.asc_add_scalar(a, b, 1, 256, 1, 1, 0, 0), ["field_overflow"]),
        (lambda core, a, b: core.asc_add_scalar(a, b, 1, 1, 1, 1, 256, 8), []),
        (lambda core, a, b: core.asc_add(a, b, b, 1, 1, 1, 1, 256, 8, 8), ["field_overflow"]),
        (lambda core, a, b: (core.asc_abs(a, b, 8), core.asc_abs(a, b, 1, 1, 1, 8, 8)), ["bad_mask"]),
        (lambda core, a, b: (core.asc_abs(a, b, 8), core.asc_init(), core.asc_abs(a, b, 1, 1, 1, 8, 8)), []),
        (
            lambda core, a, b: (core.asc_set_vector_mask(1, 0), core.asc_abs(a, b, 1, 1, 1, 8, 8)),
            ["bad_mask"],
        ),
    ],
)
def test_constraints(body, kinds):
    assert faults_of(lambda core, gm, a, b, c: body(core, a, b)) == kinds


def test_a_repeat_stride_of_zero_accumulates():
    total, rows = numbers(np.float32, 64), numbers(np.float32, 64 * 5, 1)
    found = in_ub(lambda core, t, r: core.asc_add(t, r, t, 5, 1, 1, 1, 0, 8, 0), t=total, r=rows)["t"]
    for row in rows.reshape(5, 64):
        total = row + total
    assert_same_bits(found, total)


def test_compares_write_one_bit_an_element_whatever_the_mask():
    a, b = numbers(np.float32, 128), numbers(np.float32, 128, 1)
    a[:3], b[:3] = (np.nan, 0.0, 7), (np.nan, -0.0, 7)

    def body(core, bits, a, b):
        core.asc_set_vector_mask(0, 1)
        for number, name in enumerate(("lt", "le", "gt", "ge", "eq", "ne")):
            getattr(core, f"asc_{name}")(bits[64 * number :], a, b, 2, 1, 1, 1, 8, 8, 8)
            getattr(core, f"asc_{name}_scalar")(bits[64 * number + 32 :], a, 7, 2, 1, 1, 8, 8)

    bits = in_ub(body, bits=np.zeros(384, np.uint8), a=a, b=b)["bits"].reshape(6, 2, 32)[..., :16]
    for side, other in enumerate((b, 7)):
        expected = [a < other, a <= other, a > other, a >= other, a == other, a != other]
        np.testing.assert_array_equal(np.unpackbits(bits[:, side], axis=1, bitorder="little"), expected)


def test_select_follows_the_compare_register():
    a, b = numbers(np.float16, 256), numbers(np.float16, 256, 1)

    def body(core, bits, first, second, a, b):
        core.asc_lt(a, b, 9, 1, 1, 1, 8, 8, 8)
        core.asc_select(first, a, b, 256)
        core.asc_get_cmp_mask(bits)
        core.asc_not(bits, bits, 8)
        core.asc_set_cmp_mask(bits)
        core.asc_select(second, a, b, 256)

    found = in_ub(body, bits=np.zeros(16, np.uint16), first=a * 0, second=a * 0, a=a, b=b)
    less = np.tile(a[:128] < b[:128], 2)
    assert_same_bits(found["first"], np.where(less, a, b))
    assert_same_bits(found["second"], np.where(less, b, a))


def test_duplicate_takes_bfloat16_and_strides():
    import ml_dtypes

    zeros = np.zeros(256, ml_dtypes.bfloat16)
    found = in_ub(lambda core, a: core.asc_duplicate(a, 1.5, 1, 2, 8), a=zeros)["a"]
    np.testing.assert_array_equal(found.astype(float).reshape(8, 2, 16)[..., 0], [[1.5, 0]] * 8)


@pytest.mark.parametrize(
    ("body", "platform", "dtype", "message"),
    [
        (lambda core, gm, a: core.asc_add_scalar(a, a, 1, 8), "950", "float32", "no form on UB.*asc_vf_call"),
        (lambda core, gm, a: core.asc_add_scalar_sync(a, a, 1, 8), "950", "float32", "only on A2/A3"),
        (lambda core, gm, a: core.asc_add_scalar(a, a, 1, 8), "310p", "float32", "only on A2/A3 and the 950"),
        (lambda core, gm, a: core.asc_add_scalar(a, a, 1, 8), "a3", "int8", "int16, float16, .* not int8"),
        (lambda core, gm, a: core.asc_add_scalar(a, gm, 1, 8), "a2", "float32", "src must be in UB"),
        (lambda core, gm, a: core.asc_add_scalar(a, a, 1), "a2", "float32", r"\(dst, src, value, count\) or"),
        (lambda core, gm, a: core.asc_add_scalar(a, a, 1, 8.0), "a2", "float32", "count must be a whole"),
        (lambda core, gm, a: core.asc_add_scalar(a, a, a, 8), "a2", "float32", "scalar operand"),
        (lambda core, gm, a: core.asc_add_scalar(a, a[::2], 1, 8), "a2", "float32", "cannot be strided"),
        (lambda core, gm, a: core.asc_abs(a, a.view("half"), 8), "a2", "float32", "one dtype"),
        (lambda core, gm, a: core.asc_add_scaler(a, a, 1, 8), "a2", "float32", "did you mean asc_add_scalar"),
        (lambda core, gm, a: core.data_cpy(a, gm), "a2", "float32", "did you mean data_copy"),
    ],
)
def test_errors_name_the_cause_and_the_line(body, platform, dtype, message):
    with pytest.raises(KernelError, match=rf"test_arithmetic.py:{body.__code__.co_firstlineno}: .*{message}"):
        program_of(lambda core, gm, a, b, c: body(core, gm, a), platform, dtype)


def test_keywords_pick_an_overload():
    (vector,) = instructions_of(lambda core, gm, a, b, c: core.asc_add_scalar(a, src=b, count=200, value=1))
    assert vector.repeats == 4


def test_a_loop_folds_and_keeps_the_mask_that_its_last_trip_set():
    def body(core, gm, a, b, c):
        for i in core.loop(10_001):
            core.asc_abs(a, b, 1, 1, 1, 8, 8)
            core.asc_set_vector_mask(0, FULL if i % 2 else 0xFF)
        core.asc_exp(a, b, 1, 1, 1, 8, 8)

    block = program_of(body).cores[0].body
    assert count_instructions(block) == 20_003
    assert len(list(recorded(block))) < 20
    assert block[-1].dst[0].region.bytes == 32
