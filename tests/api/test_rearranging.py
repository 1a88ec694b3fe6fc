"""Reductions, gathers, transposes and sorts."""

import numpy as np
import pytest
from api.harness import assert_same_bits, faults_of, in_ub, instructions_of, numbers, program_of

from npusim.errors import KernelError


def whole_numbers(dtype, count):
    return np.random.default_rng(0).integers(-9, 10, count).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    ("name", "group_bytes", "function"),
    [
        ("repeat_reduce_sum", 256, np.sum),
        ("repeat_reduce_max_only_value", 256, np.max),
        ("repeat_reduce_min_only_value", 256, np.min),
        ("datablock_reduce_sum", 32, np.sum),
        ("datablock_reduce_max", 32, np.max),
        ("datablock_reduce_min", 32, np.min),
        ("pair_reduce_sum", 0, np.sum),
    ],
)
def test_a_count_form_gives_one_result_for_each_group(name, group_bytes, function, dtype):
    x, group = whole_numbers(dtype, 301), group_bytes // dtype().itemsize or 2
    found = in_ub(lambda core, y, x: getattr(core, f"asc_{name}")(y, x, 301), y=np.full(200, 77, dtype), x=x)[
        "y"
    ]
    expected = [function(x[first : first + group]) for first in range(0, 301, group)]
    np.testing.assert_array_equal(found, expected + [77] * (200 - len(expected)))


def test_a_sum_is_a_tree():
    x = np.array([2048, 0, 1, 1], np.float16)  # one by one, each 1 would be lost
    assert in_ub(lambda core, y, x: core.asc_repeat_reduce_sum(y, x, 4), y=x * 0, x=x)["y"][0] == 2050


@pytest.mark.parametrize("order", ["value_index", "index_value", "only_index"])
def test_records_under_a_mask_and_a_stride(order):
    x = numbers(np.float32, 192)

    def body(core, y, x):
        core.asc_set_vector_mask(0, 2**40 - 2**8)
        getattr(core, f"asc_repeat_reduce_max_{order}")(y, x, 3, 2, 1, 8)

    parts = order.removeprefix("only_").split("_")
    found = in_ub(body, y=np.zeros(6 * len(parts), np.float32), x=x)["y"].reshape(3, 2, -1)
    window = x.reshape(3, 64)[:, 8:40]
    expected = {"value": window.max(axis=1), "index": (window.argmax(axis=1) + 8).astype("u4").view("f4")}
    assert_same_bits(found[:, 0], np.stack([expected[part] for part in parts], axis=1))
    assert not found[:, 1].any()


def test_a_block_with_no_active_element_keeps_its_old_result():
    def body(core, y, x):
        core.asc_set_vector_mask(0, 0x0F00FF)
        core.asc_datablock_reduce_sum(y, x, 2, 1, 1, 8)

    found = in_ub(body, y=np.full(16, -1, np.float32), x=np.ones(128, np.float32))["y"]
    assert found.tolist() == [8, -1, 4, -1, -1, -1, -1, -1] * 2


def test_the_alignment_of_a_reduction_s_result():
    assert faults_of(lambda core, gm, a, b, c: core.asc_repeat_reduce_sum(a[1:], b, 64)) == []
    assert faults_of(lambda core, gm, a, b, c: core.asc_repeat_reduce_sum(a, a, 640)) == []
    maximum = "asc_repeat_reduce_max_value_index"
    assert faults_of(lambda core, gm, a, b, c: getattr(core, maximum)(a[2:], b, 64)) == []
    assert faults_of(lambda core, gm, a, b, c: getattr(core, maximum)(a[1:], b, 64)) == ["misaligned"]


def test_brcb():
    x = numbers(np.float32, 16)
    found = in_ub(lambda core, y, x: core.asc_brcb(y, x, 1, 8, 2), y=np.zeros(128, "f4"), x=x)["y"]
    assert_same_bits(found, np.repeat(x, 8))
    assert faults_of(lambda core, gm, a, b, c: core.asc_brcb(a, a, 1, 8, 1)) == ["operand_overlap"]


@pytest.mark.parametrize("form", [(200,), (8, 2)])
def test_gather(form):
    x, places = numbers(np.float16, 50), np.random.default_rng(0).integers(0, 50, 256).astype(np.uint32)
    count = 200 if len(form) == 1 else 256

    def body(core, y, x, offsets):
        core.asc_gather(y, x, offsets, *form)

    assert_same_bits(in_ub(body, y=np.zeros(count, "f2"), x=x, offsets=places * 2)["y"], x[places[:count]])
    with pytest.raises(KernelError, match="names no element"):
        in_ub(body, y=np.zeros(count, "f2"), x=x, offsets=places * 2 + 1)


def test_reduce_compacts():
    x, bits = np.arange(1, 129, dtype=np.uint32), np.frombuffer(np.random.default_rng(0).bytes(32), np.uint32)
    picks = np.unpackbits(bits.view(np.uint8), bitorder="little").astype(bool)
    for form, expected in (
        ((100,), x[:100][picks[:100]]),
        ((2, 1, 0, 8, 0), x[np.tile(picks[:64], 2)]),
        ((2, 1, 2, 8, 0), x[1::2]),
        ((2, 1, 5, 8, 0), x[2::4]),
    ):
        found = in_ub(lambda core, y, x, b, form=form: core.asc_reduce(y, x, b, *form), y=x * 0, x=x, b=bits)
        np.testing.assert_array_equal(found["y"], np.pad(expected, (0, 128 - expected.size)))


@pytest.mark.parametrize("platform", ["a2", "950"])
def test_transpose_in_place(platform):
    x = numbers(np.float16, 256)
    assert_same_bits(
        in_ub(lambda core, x: core.asc_transpose(x, x), platform, x=x)["x"], x.reshape(16, 16).T.ravel()
    )


def set_rows(core, first, views):
    core.asc_set_va_reg(f"VA{first}", views[:8])
    core.asc_set_va_reg(first + 1, views[8:])


@pytest.mark.parametrize("order", [range(16), range(15, -1, -1)])
def test_transto5hd_b16_transposes_a_matrix(order):
    x = numbers(np.float16, 16 * 48)

    def body(core, y, x):
        set_rows(core, 0, [y[16 * row :] for row in range(16)])
        set_rows(core, 2, [x[48 * row :] for row in order])
        core.asc_transto5hd_b16("VA0", "VA2", 3, 16, 1)

    assert_same_bits(in_ub(body, y=x * 0, x=x)["y"], x.reshape(16, 48)[list(order)].T.ravel())


def test_transto5hd_b32_takes_strides_as_offsets_in_a_single_repeat():
    x = numbers(np.float32, 16 * 16)

    def body(core, y, x):
        set_rows(core, 0, [y[8 * row :] for row in range(16)])
        set_rows(core, 2, [x[16 * row :] for row in range(16)])
        core.asc_transto5hd_b32(0, 2, 1, 0, 1)

    assert_same_bits(in_ub(body, "950", y=x[:128] * 0, x=x)["y"], x.reshape(16, 16)[:, 8:].T.ravel())


def test_transto5hd_b8_moves_halves():
    x = numbers(np.int8, 512)

    def body(core, y, x):
        set_rows(core, 0, [y[32 * row :] for row in range(16)])
        set_rows(core, 2, [x[32 * row :] for row in range(16)])
        core.asc_transto5hd_b8(0, 2, 1, 0, 0, True, False)

    found = in_ub(body, y=x * 0, x=x)["y"].reshape(16, 32)
    np.testing.assert_array_equal(found, np.hstack([np.zeros((16, 16)), x.reshape(16, 32)[:, :16].T]))
    with pytest.raises(KernelError, match="asc_set_va_reg"):
        program_of(lambda core, gm, a, b, c: core.asc_transto5hd_b32(0, 2, 1, 0, 0))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("platform", ["a2", "950"])
def test_bitsort_and_two_merges_make_a_stable_sort(platform, dtype):
    scores, per_record = whole_numbers(dtype, 256), 8 // dtype().itemsize

    def body(core, first, second, scores, indices):
        core.asc_bitsort(first, scores, indices, 8)
        core.asc_mrgsort4(second, [first[32 * per_record * n :] for n in range(4)], 2, *[32] * 4, False, 15)
        core.asc_mrgsort4(first, [second, second[128 * per_record :]], 1, 128, 128, 0, 0, False, 3)

    empty = np.zeros(256 * per_record, dtype)
    found = in_ub(
        body, platform, first=empty, second=empty, scores=scores, indices=np.arange(256, dtype="u4")
    )
    order = sorted(range(256), key=lambda index: -scores[index])
    assert found["first"].view(np.uint32)[1::2].tolist() == order
    assert_same_bits(found["first"][::per_record], scores[order])


def test_a_merge_that_suspends_stops_when_a_list_runs_out():
    a, b = (np.array([[score, 0] for score in scores], "f4").ravel() for scores in ((9, 7, 2, 1), (8, 6)))

    def body(core, y, a, b):
        core.asc_mrgsort4(y, [a, b, a, a], 1, 4, 2, 0, 0, True, 3)

    assert in_ub(body, y=np.full(12, -1, "f4"), a=a, b=b)["y"][::2].tolist() == [9, 8, 7, 6, -1, -1]


@pytest.mark.parametrize(
    ("args", "message"), [((1, 8, 8, 8, 8, 0, 5), "3, 7 or 15"), ((2, 8, 8, 8, 8, 0, 15), "contiguous")]
)
def test_merge_errors(args, message):
    with pytest.raises(KernelError, match=message):
        program_of(lambda core, gm, a, b, c: core.asc_mrgsort4(a, [b, c, b, c], *args))


def test_costs_follow_the_published_rates():
    def body(core, gm, a, b, c):
        core.asc_repeat_reduce_sum(a, b, 1280)
        core.asc_datablock_reduce_sum(a, b, 1280)
        core.asc_datablock_reduce_sum(a.view("float"), b.view("float"), 640)
        core.asc_gather(a, b, c.view("uint32"), 1280)
        core.asc_exp(a, b, 1280)

    found = [(vector.work[0], vector.repeats) for vector in instructions_of(body, dtype="float16")]
    assert found == [("reduce", 10), ("reduce", 10), ("simple", 10), ("gather", 20), ("slow16", 10)]
