import numpy as np
import pytest
from api.harness import assert_same_bits, faults_of, in_ub, instructions_of, numbers, program_of

from npusim.errors import KernelError
from npusim.platforms import load_platform
from npusim.program.program import recorded
from npusim.timing.costs import Costs


def run(function, **arrays):
    return in_ub(lambda core, **views: core.asc_vf_call(function, core, *views.values()), "950", **arrays)


def launch(function):
    return lambda core, gm, a, b, c: core.asc_vf_call(function, core, a, b, c)


def adder(count, loop=None):
    def add(core, z, x, y):
        first, second = core.asc_register("float32"), core.asc_register("float32")
        for offset in (loop or core.loop)(0, count, 64):
            mask = core.asc_update_mask_b32(count - offset)
            core.asc_loadalign(first, x[offset:])
            core.asc_loadalign(second, y[offset:])
            core.asc_add(first, first, second, mask)
            core.asc_storealign(z[offset:], first, mask)

    return add


@pytest.mark.parametrize("count", [1, 64, 1000, 4096])
@pytest.mark.parametrize("loop", [None, range])
def test_a_function_has_the_cost_and_footprints_of_the_library_s_add(count, loop):
    (ours,) = instructions_of(launch(adder(count, loop)), "950")
    (library,) = instructions_of(lambda core, gm, a, b, c: core.add(a, b, c, count), "950")
    costs = Costs(load_platform("950").hardware)
    assert (ours.dst, ours.src, costs.vector(ours, ())) == (
        library.dst,
        library.src,
        costs.vector(library, ()),
    )


def _busy_cycles(*loops):
    """Of a function with a loop for each (passes, operations), less the start-up."""

    def function(core, a, b, c):
        mask = core.asc_create_mask_b32("PAT_ALL")
        for passes, operations in loops:
            register = core.asc_register("float32")
            for offset in core.loop(0, 64 * passes, 64):
                core.asc_loadalign(register, a[offset:])
                for name in operations:
                    getattr(core, name)(register, register, mask)

    hardware = load_platform("950").hardware
    (vector,) = instructions_of(launch(function), "950")
    costs = Costs(hardware)
    return costs.vector(vector, ()) / costs.cycle_ps - hardware.vector.startup_cycles


@pytest.mark.parametrize(
    "loops",
    [
        [(64, ["asc_abs"]), (64, ["asc_exp"]), (64, ["asc_sqrt"])],
        [(64, ["asc_abs"]), (31, ["asc_exp"])],
        [(64, ["asc_abs"]), (33, ["asc_exp"])],
        [(20, ["asc_abs"] * 6), (64, [])],
    ],
)
def test_loops_that_follow_each_other_add_up(loops):
    apart = sum(_busy_cycles(loop) for loop in loops)
    assert _busy_cycles(*loops) == pytest.approx(apart, abs=64 / 4 + 8)  # half a slot a pass, and the seams


def test_a_function_of_endless_length_is_refused():
    def function(core, a, b, c):
        register = core.asc_register("float32")
        for _ in core.loop(10**12):
            core.asc_loadalign(register, a)

    with pytest.raises(KernelError, match=r"test_vector_functions.py:\d+: .*limit of 1,000,000"):
        program_of(launch(function), "950")


def test_a_function_folds_inside_a_loop_that_moves_its_operands():
    def body(core, gm, a, b, c):
        for row in core.loop(16):
            core.asc_vf_call(adder(250), core, a[row * 256 :], b, c[row * 8 :])

    found = list(recorded(program_of(body, "950").cores[0].body))
    assert len(found) < 4
    spans = [operand.region.at([15]) for operand in (*found[-1][0].dst, *found[-1][0].src)]
    assert [(span.start - span.buffer.address, span.bytes) for span in spans] == [
        (15360, 1000),
        (0, 1000),
        (480, 1000),
    ]


def test_masked_off_lanes_become_zero():
    def function(core, y, x):
        register = core.asc_register("int8")
        core.asc_loadalign(register, x)
        core.asc_add_scalar(register, register, 100, core.asc_update_mask_b8(10))
        core.asc_storealign(y, register, core.asc_create_mask_b8("PAT_ALL"))

    x = numbers(np.int8, 256)
    np.testing.assert_array_equal(run(function, y=x, x=x)["y"], np.pad(x[:10] + np.int8(100), (0, 246)))


def centre(fence):
    """Subtracts the maximum, which goes through UB."""

    def function(core, y, x, top):
        best, peak, value = (core.asc_register("float32") for _ in range(3))
        full = core.asc_create_mask_b32("PAT_ALL")
        core.asc_duplicate_scalar(best, -np.inf)
        for offset in core.loop(0, 640, 64):
            core.asc_loadalign(value, x[offset:])
            core.asc_max(best, best, value, full)
        core.asc_reduce_max(peak, best, full)
        core.asc_storealign_1st(top[1:], peak)
        if fence:
            core.asc_mem_bar("VST_VLD")
        core.asc_loadalign_brc(best, top[1:])
        for offset in core.loop(0, 640, 64):
            core.asc_loadalign(value, x[offset:])
            core.asc_sub(value, value, best, full)
            core.asc_storealign(y[offset:], value, full)

    return function


def test_registers_carry_values_between_passes_and_ub_needs_a_fence():
    x = numbers(np.float32, 640)
    found = run(centre(True), y=x * 0, x=x, top=np.zeros(2, "f4"))
    assert_same_bits(found["y"], x - x.max())
    assert found["top"].tolist() == [0, x.max()]
    (vector,) = instructions_of(launch(centre(True)), "950")
    assert {operand.region.buffer.name for operand in vector.src} == {"b"}
    assert (vector.repeats, vector.ub_accesses) == (10, 3.2)
    assert faults_of(launch(centre(False)), "950") == ["missing_barrier"]


def test_compare_select_and_casts():
    def function(core, y, x):
        half, wide, zero, negative = map(core.asc_register, ("float16", "float32", "float32", "bool"))
        mask = core.asc_update_mask_b32(50)
        core.asc_loadalign_unpack(half, x)
        core.asc_half2float(wide, half, mask)
        core.asc_lt_scalar(negative, wide, 0, mask)
        core.asc_arange(zero, 0.5)
        core.asc_select(wide, zero, wide, negative)
        core.asc_float2half_rd(half, wide, mask)
        core.asc_storealign_pack(y.view("uint32"), half.view("uint32"), mask)

    x = numbers(np.float16, 50)
    assert_same_bits(run(function, y=x * 0, x=x)["y"], np.where(x < 0, np.arange(50) + 0.5, x).astype("f2"))


def test_gather_scatter_and_partial_reductions():
    def function(core, y, sums, x, places):
        value, index, total = map(core.asc_register, ("int32", "uint32", "int32"))
        full = core.asc_create_mask_b32("PAT_ALL")
        core.asc_loadalign(index, places)
        core.asc_gather(value, x, index, full)
        core.asc_scatter(y, value, index, core.asc_update_mask_b32(5))
        core.asc_reduce_sum_datablock(total, value, full)
        core.asc_storealign(sums, total, core.asc_update_mask_b32(8))
        core.asc_pair_reduce_sum(total, value, full)
        core.asc_duplicate(total, total, full)
        core.asc_storealign(sums[8:], total, core.asc_update_mask_b32(2))

    x, places = np.arange(1, 101, dtype="i4"), np.random.default_rng(0).permutation(100)[:64].astype("u4")
    found = run(function, y=x * 0, sums=x[:10] * 0, x=x, places=places)
    np.testing.assert_array_equal(found["y"], np.where(np.isin(x - 1, places[:5]), x, 0))
    assert found["sums"].tolist() == [*x[places].reshape(8, 8).sum(axis=1), *[x[places[:2]].sum()] * 2]


@pytest.mark.parametrize(("name", "lane"), [("asc_exp_sub", 0), ("asc_exp_sub_v2", 1)])
def test_exp_sub_reads_every_other_half(name, lane):
    def function(core, y, x):
        first, second, result = map(core.asc_register, ("half", "half", "float"))
        core.asc_loadalign(first, x)
        core.asc_duplicate_scalar(second, 90)
        getattr(core, name)(result, first, second, core.asc_create_mask_b16("PAT_ALL"))
        core.asc_storealign(y, result, core.asc_create_mask_b32("PAT_ALL"))

    x = numbers(np.float16, 128)
    assert_same_bits(run(function, y=np.zeros(64, "f4"), x=x)["y"], np.exp(x[lane::2].astype("f4") - 90))


def test_deprecated_overloads_warn():
    def function(core, a, b, c):
        value, index, full = (
            core.asc_register("float32"),
            core.asc_register("uint32"),
            core.asc_create_mask_b32("PAT_ALL"),
        )
        core.asc_exp_sub_v2(value, value, value, full)
        core.asc_scatter(value, a, index, full)

    first, second = program_of(launch(function), "950").warnings
    assert "use asc_exp_sub" in first
    assert "use asc_scatter(dst, src" in second


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda core, a, b, c: core.add(a, b, c), "holds only register calls"),
        (lambda core, a, b, c: core.asc_vf_call(print), "cannot launch another"),
        (lambda core, a, b, c: core.asc_add_scalar(a, b, 1, 64), "dst must be a register"),
        (lambda core, a, b, c: core.asc_storealign(a, core.asc_register("float"), 64), "asc_update_mask_b32"),
        (lambda core, a, b, c: core.asc_loadalign(core.asc_register("half"), a), "one dtype"),
    ],
)
def test_errors(function, message):
    with pytest.raises(
        KernelError, match=f"test_vector_functions.py:{function.__code__.co_firstlineno}.*{message}"
    ):
        program_of(launch(function), "950")


def test_reading_an_unwritten_register_is_an_error_on_data():
    with pytest.raises(KernelError, match="before anything is written"):
        run(lambda core, y: core.asc_storealign_1st(y, core.asc_register("float")), y=np.zeros(8, "f4"))
