"""What a kernel ported from the vendor's pages meets: loops in vector functions, and settings of the core."""

import numpy as np
import pytest
from api.harness import (
    faults_of,
    in_ub,
    instructions_of,
    launched,
    loaded,
    operator_of,
    program_of,
    store_all,
)

import npusim
from npusim.errors import KernelError


def warnings_of(function):
    return program_of(launched(function), "950").warnings


@pytest.mark.parametrize("ways", [1, 3])
def test_where_a_register_is_declared_does_not_change_the_time(ways):
    def passes(declares_inside):
        def function(core, a, b, c):
            mask, outside = (
                core.asc_create_mask_b32("PAT_ALL"),
                [core.asc_register("float32") for _ in range(ways)],
            )
            for offset in core.loop(0, 3840, 64 * ways):
                registers = []
                for way in range(ways):
                    registers.append(core.asc_register("float32") if declares_inside else outside[way])
                    core.asc_loadalign(registers[way], a, offset + 64 * way)
                for way, register in enumerate(registers):
                    core.asc_exp(register, register, mask)
                    core.asc_storealign(b, register, offset + 64 * way, mask)

        (vector,) = instructions_of(launched(function), "950")
        return vector.passes

    assert passes(True) == passes(False)
    assert [(each.count, each.work) for each in passes(True)] == [(60 // ways, ("slow32",) * ways)]


def test_a_loop_in_a_function_is_like_a_range():
    seen = []

    def function(core, *_):
        trips = core.loop(3)
        seen.extend([len(trips), *trips, *trips])

    warnings_of(function)
    assert seen == [3, 0, 1, 2, 0, 1, 2]


def made_too_far_out(core, a, b, c):
    for _ in core.loop(4):
        offset = core.asc_create_iter_reg_b32(64)
        for _ in core.loop(2):
            core.asc_loadalign(core.asc_register("float32"), a, offset)


def used_after_its_loop(core, a, b, c):
    for _ in core.loop(4):
        offset = core.asc_create_iter_reg_b32(64)
    core.asc_loadalign(core.asc_register("float32"), a, offset)


def branches(core, a, b, c):
    register = core.asc_register("float32")
    for trip in core.loop(40):
        core.asc_loadalign(register, a, core.asc_create_iter_reg_b32(64))
        if trip == 30:
            store_all(core, b, register)


def looped_by_range(core, a, b, c):
    for _ in core.loop(4):
        for _ in range(2):
            core.asc_create_iter_reg_b32(64)


def odd_lanes_under_a_wide_mask(core, a, b, c):
    mask = core.asc_create_mask_b32("PAT_ALL")
    core.asc_half2float_v2(core.asc_register("float32"), loaded(core, a.view("float16")), mask)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (made_too_far_out, "innermost loop"),
        (used_after_its_loop, "innermost loop"),
        (branches, "no `if`"),
        (looped_by_range, "written with range"),
        (odd_lanes_under_a_wide_mask, "all 0; use a _b16 mask"),
    ],
)
def test_a_slip_in_a_function_warns(function, message):
    (warning,) = warnings_of(function)
    assert message in warning


@pytest.mark.parametrize(("count", "faults"), [(8, set()), (9, {"field_overflow"})])
def test_eight_iter_regs_may_be_live_even_from_one_line(count, faults):
    def function(core, *_):
        for _ in core.loop(2):
            [core.asc_create_iter_reg_b32(64 * step) for step in range(count)]

    assert set(faults_of(launched(function), "950")) == faults
    assert not warnings_of(function)


def test_a_gap_between_unaligned_stores_is_a_fault_after_a_whole_block_too():
    def function(core, a, b, c):
        u, register = core.asc_register("store_unalign"), loaded(core, a)
        core.asc_storeunalign(b, u, register, 8)
        core.asc_storeunalign(b[17:], u, register, 3)
        core.asc_storeunalign_post(b, u, 20)

    assert faults_of(launched(function), "950") == ["unaligned_store"]


def test_a_gather_of_bytes_starts_on_a_block():
    def function(core, a, b, c):
        index, mask = loaded(core, b.view("uint16")), core.asc_create_mask_b16("PAT_ALL")
        core.asc_gather(core.asc_register("uint16"), a.view("uint8")[1:], index, mask)

    assert faults_of(launched(function), "950") == ["misaligned"]


@pytest.mark.parametrize("iter_regs", [0, 1])
def test_the_unsettled_unaligned_stores_say_that_they_are_not_modelled(iter_regs):
    def function(core, a, b, c):
        for _ in core.loop(1):
            counts = [core.asc_create_iter_reg_b32(3)] * iter_regs
            core.asc_storeunalign_postupdate(b, core.asc_register("store_unalign"), loaded(core, a), *counts)

    with pytest.raises(KernelError, match=r"not modelled.*pass a count"):
        warnings_of(function)


def test_a_cast_with_sync_and_no_rounding_names_its_twin():
    (warning,) = program_of(
        lambda core, gm, a, b, c: core.asc_float2int32_sync(a.view("int32"), b, 8)
    ).warnings
    assert warning.endswith("use asc_float2int32_rn_sync")


def test_padding_of_the_n_dimensional_copy_costs_its_bytes():
    def microseconds(pad):
        def body(core, x):
            core.asc_set_ndim_loop0_stride(1, 1)
            core.asc_set_ndim_loop1_stride(256 + 2 * pad, 512)
            core.asc_ndim_copy_gm2ub(
                core.local_tensor("float32", 49152), x, 256, 64, 1, 1, 1, pad, pad, True, 0
            )

        operator = operator_of(body, x=np.zeros(32768, "float32"))
        return npusim.simulate(operator, platform="950", shape="1", dtype="float32").duration_us

    plain, little, much = map(microseconds, (0, 1, 255))
    assert plain <= little < 1.02 * plain
    assert much > 1.1 * plain


@pytest.mark.parametrize(
    ("platform", "bit", "call", "source", "expected"),
    [
        ("a2", 48, lambda core, y, x: core.add(y, x, x), np.float16(60000), np.float16(65504)),
        ("a2", 48, lambda core, y, x: core.reduce_sum(y, x), np.float16(60000), np.float16(65504)),
        ("950", 48, lambda core, y, x: core.cast(y, x), np.float32(-1e6), np.float16(-65504)),
        ("950", 53, lambda core, y, x: core.muls(y, x, 2), np.int16(30000), np.int16(32767)),
        ("950", 59, lambda core, y, x: core.cast(y, x), np.float16(257), np.uint8(1)),
        ("950", 60, lambda core, y, x: core.cast(y, x), np.float16(257), np.uint8(255)),
    ],
)
def test_the_control_register_governs_the_portable_calls(platform, bit, call, source, expected):
    def body(core, y, x):
        core.asc_set_ctrl(core.asc_get_ctrl() ^ 1 << bit)
        call(core, y, x)

    assert in_ub(body, platform, y=np.zeros(256, expected.dtype), x=np.full(256, source))["y"][0] == expected
