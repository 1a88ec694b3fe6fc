"""Settings that leak, barriers in a vector function and calls that move nothing: faulty and repaired."""

import numpy as np
import pytest
from api.harness import launched, loaded, operator_of, program_of, store_all

import npusim
from npusim.program.program import recorded

ALL = 2**64 - 1


def found(body, platform="a2"):
    program = program_of(body, platform)
    return [(each.severity, each.kind) for each in (*program.faults, *program.notes)]


LEFT = [("warning", "state_left_set")]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([("set_atomic_max_int",)], [("error", "state_left_set")]),
        ([("set_atomic_max_int",), ("set_atomic_none",)], []),
        ([("set_atomic_add_float",), ("set_mask_count",), ("init",)], []),
        ([("set_mask_count",)], LEFT),
        ([("set_mask_count",), ("set_vector_mask", 0, 5), ("set_mask_norm",)], LEFT),
        ([("set_vector_mask", 0, ALL)], LEFT),
        ([("set_vector_mask", 0, 5), ("set_vector_mask", -1, -1)], []),
        ([("set_ctrl", 0)], LEFT),
        ([("set_ctrl", 0), ("init",)], LEFT),
        ([("set_ctrl", 0), ("set_ctrl", 2**48)], []),
    ],
)
def test_settings_at_exit(calls, expected):
    assert found(lambda core, *_: [getattr(core, f"asc_{name}")(*args) for name, *args in calls]) == expected


def test_the_finding_names_the_call_and_the_bits_but_not_the_cache_modes():
    def body(core, x):
        core.asc_set_scalar_cache_mode(core.asc_load_l2_cache_mode.NOTALLOC_KEEP)
        core.asc_set_ctrl(core.asc_get_ctrl() ^ 2**53 ^ 2**60)
        core.scalar_ops(1)

    operator, launch = (
        operator_of(body, 2, x=np.zeros(8, "f4")),
        {"platform": "950", "shape": "1", "dtype": "float32"},
    )
    (finding,) = npusim.check(operator, **launch).findings
    assert (finding.line.number, finding.cores) == (body.__code__.co_firstlineno + 2, (0, 1))
    assert "bits 53, 60 of" in finding.message
    assert npusim.simulate(operator, **launch).duration_us > 0


@pytest.mark.parametrize(
    ("prepare", "is_inherited"),
    [
        (lambda core, a: None, True),
        (lambda core, a: core.asc_set_vector_mask(ALL, ALL), True),
        (lambda core, a: core.asc_set_mask_norm(), True),
        (lambda core, a: (core.asc_set_mask_norm(), core.asc_set_vector_mask(ALL, ALL)), False),
        (lambda core, a: (core.asc_abs(a, a, 8), core.asc_set_vector_mask(ALL, ALL)), False),
        (lambda core, a: core.asc_init(), False),
        (lambda core, a: core.queue("vecin", "half", 16), False),
        (lambda core, a: core.abs(a, a), False),
    ],
)
def test_a_strided_call_needs_a_mask_and_a_mode_of_this_launch(prepare, is_inherited):
    def body(core, gm, a, b, c):
        prepare(core, a)
        core.asc_repeat_reduce_sum(b, a, 2, 1, 1, 8)

    assert found(body) == [("warning", "inherited_mask")] * is_inherited


def test_count_forms_and_compares_neither_inherit_nor_leave_a_mask():
    assert (
        found(lambda core, gm, a, b, c: (core.asc_lt(a, b, c, 1, 1, 1, 1, 8, 8, 8), core.asc_abs(a, a, 8)))
        == []
    )


@pytest.mark.parametrize(("repeat", "disagrees"), [(0, False), (1, False), (3, False), (2, True), (16, True)])
def test_a_repeat_that_disagrees_with_the_count(repeat, disagrees):
    def body(core, gm, a, b, c):
        core.asc_set_mask_count()
        core.asc_set_vector_mask(0, 130)
        core.asc_duplicate(a, 0, repeat, 1, 8)
        core.asc_init()

    assert found(body) == [("warning", "count_mode")] * disagrees


def constant(core):
    register = core.asc_register("float32")
    core.asc_duplicate_scalar(register, 1)
    return register


ERROR = [("error", "missing_barrier")]


@pytest.mark.parametrize("kind", [None, "VST_VLD", "VLD_VST", "VST_VST", "VV_ALL", "VS_ALL", "ST_VLD"])
@pytest.mark.parametrize("pair", ["VST_VLD", "VLD_VST", "VST_VST", "VLD_VLD"])
@pytest.mark.parametrize("shift", [56, 64])
def test_each_pair_needs_its_own_kind_of_barrier(pair, kind, shift):
    def function(core, a, b, c):
        constants = constant(core), constant(core)
        for number, access in enumerate(pair.split("_")):
            if access == "VST":
                store_all(core, a[number * shift :], constants[number])
            else:
                store_all(core, (b, c)[number], loaded(core, a[number * shift :]))
            if kind and not number:
                core.asc_mem_bar(kind)

    # The load's own store follows it, so a barrier between stores orders it too.
    is_ordered = kind in (pair, "VV_ALL") or (pair, kind) == ("VLD_VST", "VST_VST")
    assert found(launched(function), "950") == ERROR * (shift < 64 and pair != "VLD_VLD" and not is_ordered)


def in_place(core, a, b, c):
    value, result = core.asc_register("float32"), core.asc_register("float32")
    for _ in range(2):
        for at in core.loop(0, 4096, 64):
            core.asc_loadalign(value, a, at)
            core.asc_exp(result, value, core.asc_create_mask_b32("PAT_ALL"))
            store_all(core, a[at:], result)
        core.asc_mem_bar("VST_VLD")


def declared_in_each_trip(core, a, b, c):
    for at in range(0, 640, 64):
        store_all(core, a, loaded(core, b[at:]))


def two_registers_from_one_line(core, a, b, c):
    registers = [core.asc_register("float32") for _ in range(2)]
    for register in registers:
        core.asc_duplicate_scalar(register, 1)
        store_all(core, a, register)


def computed_from_what_was_stored(core, a, b, c):
    first, second = constant(core), core.asc_register("float32")
    store_all(core, a, first)
    core.asc_abs(second, first, core.asc_create_mask_b32("PAT_ALL"))
    store_all(core, a, second)


def masks(core, a):
    low, high, every = (
        core.asc_register("bool"),
        core.asc_register("bool"),
        core.asc_create_mask_b32("PAT_ALL"),
    )
    core.asc_lt_scalar(low, loaded(core, a), 0, every)
    core.asc_not(high, low, every)
    return low, high


def opposite_masks(core, a, b, c):
    registers = [core.asc_register("float32") for _ in range(2)]
    for register, mask in zip(registers, masks(core, b), strict=True):
        core.asc_storealign(a, register, mask)


def masked_over_a_default(core, a, b, c):
    store_all(core, a, constant(core))
    core.asc_storealign(a, loaded(core, c), masks(core, b)[0])


def scattered_near_a_default(core, a, b, c):
    store_all(core, a, constant(core))
    core.asc_scatter(a, loaded(core, c), loaded(core, b.view("uint32")), core.asc_create_mask_b32("PAT_ALL"))


def lanes_that_nothing_uses(core, a, b, c):
    store_all(core, a[8:], constant(core))
    core.asc_storealign(b, loaded(core, a), core.asc_update_mask_b32(8))


def loaded_before_the_flush_is_fenced(core, a, b, c):
    u = core.asc_register("store_unalign")
    core.asc_storeunalign(a, u, constant(core), 9)
    core.asc_mem_bar("VST_VLD")
    core.asc_storeunalign_post(a, u, 9)
    store_all(core, b, loaded(core, a))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (in_place, []),
        (declared_in_each_trip, []),
        (two_registers_from_one_line, ERROR),
        (computed_from_what_was_stored, ERROR),
        (opposite_masks, []),
        (masked_over_a_default, ERROR),
        (scattered_near_a_default, [("warning", "missing_barrier")]),
        (lanes_that_nothing_uses, []),
        (loaded_before_the_flush_is_fenced, ERROR),
    ],
)
def test_what_orders_two_accesses_without_a_barrier(function, expected):
    assert found(launched(function), "950") == expected


@pytest.mark.parametrize(("offset", "is_outside"), [(4096, False), (2**16, True), (-8, True)])
def test_a_store_under_an_empty_mask_needs_an_address_in_ub(offset, is_outside):
    def function(core, a, b, c):
        core.asc_storealign(a, constant(core), offset, core.asc_update_mask_b32(0))

    assert found(launched(function), "950") == [("error", "out_of_bounds")] * is_outside


@pytest.mark.parametrize(("rows", "expected"), [(40, []), (60, ERROR)])
@pytest.mark.parametrize("is_folded", [False, True])
def test_accesses_that_meet_on_one_trip_of_a_loop_around_the_function(rows, expected, is_folded):
    def function(core, moving, fixed):
        store_all(core, moving, constant(core))
        store_all(core, fixed, constant(core))

    def body(core, gm, a, b, c):
        loop = core.loop if is_folded else range
        for row in loop(rows):
            core.asc_vf_call(function, core, a[64 * row :], a[64 * 50 :])

    assert found(body, "950") == expected
    assert len(list(recorded(program_of(body, "950").cores[0].body))) < (20 if is_folded else 61)
