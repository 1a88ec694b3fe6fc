"""What the checker finds in cube and mixed kernels: a right kernel, and then each thing left out of it."""

import pytest
from cube.bench import findings

import npusim
from npusim.errors import InputError, KernelError
from npusim.lang import GlobalTensor, Kernel, Operator, Pipe, Plan

MTE2, MTE1, M, FIX = Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX


def product(
    core, x, y, *, without=(), flags=(0, 0, 0), m=64, rows=None, tiles=2, start=(False, True), out=None
):
    """Tiles of m x 32 x 64 in two steps. `flags` are those of the two mmads and of the fixpipe."""
    l1, a, b = (core.local_tensor("half", 4096, memory=memory) for memory in ("L1", "L0A", "L0B"))
    c = core.local_tensor("float32", 4096, memory="L0C")

    def order(src, dst):
        if (src, dst) not in without and not (any(flags) and FIX in (src, dst)):
            core.asc_sync_notify(src, dst, 0)
            core.asc_sync_wait(src, dst, 0)

    core.asc_set_gm2l1_nz_para(1 | 1 << 16 | 64 << 32)
    core.asc_set_l0c2gm_nz2nd(1, 0, 0)
    for tile in range(tiles):
        core.asc_copy_gm2l1_nd2nz(l1, x.view("half"), 64, 0, rows or 64, 32, 0, False)
        order(MTE2, MTE1)
        core.asc_copy_l12l0a(a, l1, 0, 0, -(-m // 16), 2, 4, -(-m // 16))
        core.asc_copy_l12l0b(b, l1, 0, 0, 4, 2, 4, 4)
        order(MTE1, MTE2)
        order(MTE1, M)
        core.asc_mmad(c, a, b, m, 32, rows or 64, flags[0], True, *start)
        if m < 64 and M not in without:
            core.asc_sync_pipe(M)
        core.asc_mmad(c, a, b, m, 32, rows or 64, flags[1], True, False, False)
        order(M, MTE1)
        order(M, FIX)
        stages = (0, flags[2], 0, 0, False, True, *[0] * 8)
        if out is None:
            core.asc_copy_l0c2gm(y[4096 * tile :], c, rows or 64, m, 64, m + -m % 16, 0, *stages)
        else:
            core.asc_copy_l0c2ub(out, c, 64, m, 64, m, 1, 0, *stages)
        order(FIX, M)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, []),
        *(
            ({"without": [pair]}, ["pipe_race"])
            for a, b in ((MTE2, MTE1), (MTE1, M), (M, FIX))
            for pair in ((a, b), (b, a))
        ),
        ({"m": 32}, []),
        ({"m": 32, "without": [M]}, ["pipe_race"]),
        ({"flags": (2, 3, 3)}, []),
        ({"flags": (2, 3, 3), "m": 3}, []),
        ({"flags": (2, 2, 3)}, ["deadlock", "pipe_race"]),
        ({"flags": (0, 0, 3)}, ["deadlock", "pipe_race"]),
        ({"flags": (3, 3, 3)}, ["deadlock"]),
        ({"flags": (2, 3, 2), "tiles": 1}, ["state_left_set"]),
        ({"flags": (2, 3, 0), "tiles": 1}, ["pipe_race", "state_left_set"]),
        ({"rows": 50, "m": 50}, []),
        ({"rows": 50, "m": 51}, ["uninitialised_read"]),
        ({"start": (False, False)}, ["uninitialised_read"]),
        ({"start": (True, False)}, ["uninitialised_read"]),
    ],
    ids=str,
)
def test_one_cube_core(options, expected):
    found = findings(lambda core, x, y: product(core, x, y, **options))
    assert [kind for kind in found if kind != "uninitialised_read" or "without" not in options] == expected


def test_sizes_count_in_whole_fractals():
    def function(core, x, y):
        l1, a = core.local_tensor("half", 512, memory="L1"), core.local_tensor("half", 256, memory="L0A")
        core.asc_fill_l1_sync(l1, 0, 1 | 32 << 16)
        core.asc_copy_l12l0a(a, l1, 0, 0, 2, 1, 2, 2)

    assert findings(function) == ["out_of_bounds"]


@pytest.mark.parametrize("has_barrier", [False, True])
def test_two_copies_of_one_pipe_to_one_place_need_a_barrier(has_barrier):
    def function(core, x, y):
        l1 = core.local_tensor("float32", 64, memory="L1")
        core.asc_copy_gm2l1(l1, x, 256)
        if has_barrier:
            core.asc_sync_pipe(MTE2)
        core.asc_copy_gm2l1(l1, x[64:], 256)

    assert findings(function, "a2") == ["pipe_race"] * (not has_barrier)


@pytest.mark.parametrize("through_ub", [False, True])
@pytest.mark.parametrize("mode", ["block", "intra"])
@pytest.mark.parametrize(("pipe", "is_right"), [(FIX, True), (MTE1, False), (None, False)])
def test_a_result_reaches_the_vector_cores_by_a_flag_on_the_producing_pipe(through_ub, mode, pipe, is_right):
    def function(core, x, y):
        tile = core.local_tensor("float32", 2048)
        if core.is_cube:
            product(core, x, y[8192 * core.block_idx :], tiles=1, out=tile if through_ub else None)
            for flag in (1, 17)[: 1 + (mode == "intra")] if pipe else ():
                getattr(core, f"asc_sync_{mode}_arrive")(pipe, flag)
            return
        mine = y[8192 * core.block_idx + 2048 * core.asc_get_sub_block_id() :]
        if pipe:
            getattr(core, f"asc_sync_{mode}_wait")(Pipe.MTE3 if through_ub else MTE2, 1)
        if through_ub:
            core.asc_copy_ub2gm(mine, tile, 8192)
        else:
            core.asc_copy_gm2ub(tile, mine, 8192)

    found = findings(function, kind="mix_1_2", blocks=2)
    assert [kind for kind in found if pipe or kind != "uninitialised_read"] == ["core_race"] * (not is_right)


@pytest.mark.parametrize("answering", [1, 2])
def test_a_cube_core_waits_for_both_its_vector_cores(answering):
    def function(core, x, y):
        if core.is_cube:
            core.asc_sync_block_wait(MTE2, 0)
        elif core.asc_get_sub_block_id() < answering:
            core.asc_sync_block_arrive(Pipe.MTE3, 0)

    assert findings(function, "a2", "mix_1_2") == ["deadlock"] * (answering < 2)


def test_arrivals_that_nobody_waits_for_overflow_the_counter():
    def function(core, x, y):
        for _ in core.loop(16 * core.is_cube):
            core.asc_sync_block_arrive(FIX, 0)

    assert findings(function, kind="mix_1_2") == ["flag_overflow"]


def test_a_vector_core_fills_l1_for_its_cube_core_and_gets_it_back():
    def function(core, x, y):
        tile, l1 = core.local_tensor("float32", 128), core.local_tensor("float32", 64, memory="L1")
        if core.is_cube:
            core.asc_sync_block_wait(MTE1, 0)
            core.asc_copy_l12ub(tile[64:], l1, 0, 1, 8, 0, 0)
            core.asc_sync_block_arrive(MTE1, 1)
        else:
            core.asc_copy_gm2ub_sync(tile, x, 256)
            core.asc_copy_ub2l1(l1, tile, 256)
            core.asc_sync_block_arrive(Pipe.MTE3, 0)
            core.asc_sync_block_wait(Pipe.MTE3, 1)
            core.asc_copy_ub2gm(y, tile[64:], 256)

    tensors = {"x": GlobalTensor((64,), "float32"), "y": GlobalTensor((64,), "float32", "output")}
    kernels = {"only": Kernel(lambda core, tiling, x, y: function(core, x, y), kind="mix_1_1")}
    operator = Operator("echo", lambda call: Plan(1, tensors), kernels, reference=lambda call, x: {"y": x})
    report = npusim.check(operator, platform="950", shape="1", dtype="float32")
    assert (report.findings, report.matches_reference) == ((), True)


def test_each_kind_of_core_meets_among_its_own():
    def function(core, x, y):
        if core.is_cube:
            core.asc_sync_inter_arrive(FIX, 0)
            core.asc_sync_inter_wait(MTE2, 0)

    assert findings(function, kind="mix_1_1", blocks=3) == []


def test_the_wrong_kind_of_core_or_chip_refuses_by_name():
    with pytest.raises(KernelError, match=r"asc_mmad belongs to the cube core; branch on core\.is_cube"):
        findings(lambda core, x, y: core.asc_mmad(), kind="mix_1_1")
    with pytest.raises(InputError, match="modelled only on A2/A3 and the 950"):
        findings(lambda core, x, y: None, "310p")
    with pytest.raises(KernelError, match="asc_mmad needs the cube unit, which is modelled only on"):
        findings(lambda core, x, y: core.asc_mmad(), "310p", "vector")


def on_a2(steps):
    """The errors of `steps(core, mmad, fixpipe, l1)`, with operands of 16 x 16 in place."""

    def function(core, x, y):
        l1, a, b = (core.local_tensor("half", 256, memory=memory) for memory in ("L1", "L0A", "L0B"))
        c = core.local_tensor("float32", 256, memory="L0C")
        core.asc_copy_gm2l1_sync(l1, x.view("half"), 512)
        core.asc_copy_l12l0a_sync(a, l1, 0, 1, 1, 0)
        core.asc_copy_l12l0b_sync(b, l1, 0, 1, 1, 0)
        core.asc_set_l0c_copy_params(1, 0, 0)

        def mmad(flag, bias=False):
            core.asc_mmad_sync(c, a, b, 16, 16, 16, flag, False, bias, not bias)

        def fixpipe(flag, top=0, rows=16):
            core.asc_copy_l0c2gm(y[16 * top :], c[16 * top :], 16, rows, 16, 16, flag, 0, 0, False, True)

        steps(core, mmad, fixpipe, l1)

    return findings(function, "a2")


@pytest.mark.parametrize(("tops", "expected"), [((0,), ["state_left_set"]), ((0, 8), [])])
def test_a_unit_flag_stands_for_half_a_fractal(tops, expected):
    assert on_a2(lambda core, mmad, fixpipe, l1: [mmad(3), *(fixpipe(3, top, 8) for top in tops)]) == expected


@pytest.mark.parametrize(("flag", "expected"), [(2, ["pipe_race"]), (0, [])])
def test_the_unit_flag_on_one_side_is_wrong_even_with_a_barrier(flag, expected):
    assert on_a2(lambda core, mmad, fixpipe, l1: [mmad(flag), fixpipe(0)]) == expected


@pytest.mark.parametrize("converts", [0, 1])
def test_a_bias_of_float16_must_be_converted(converts):
    def steps(core, mmad, fixpipe, l1):
        core.asc_copy_l12bt_sync(0, l1, converts, 1, 1, 0, 0)
        mmad(0, bias=True)

    assert on_a2(steps) == ["uninitialised_read"] * (not converts)


@pytest.mark.parametrize(("platform", "kind"), [("a2", "cube"), ("a2", "mix_1_2"), ("950", "mix_1_2")])
def test_a2_s_mixed_kernels_lose_the_end_of_l1(platform, kind):
    found = findings(lambda core, x, y: core.local_tensor("uint8", 2**19, memory="L1"), platform, kind)
    assert found == ["out_of_bounds"] * ((platform, kind) == ("a2", "mix_1_2"))


@pytest.mark.parametrize(
    ("name", "args", "message"),
    [
        ("asc_sync_notify", (Pipe.S, M, 0), "no event joins S and M"),
        ("asc_sync_inter_arrive", (Pipe.S, 0), "any pipe but PIPE_S"),
        ("asc_set_vector_mask", (0, 1), "belongs to the vector core"),
    ],
)
def test_what_a_cube_core_lacks(name, args, message):
    with pytest.raises(KernelError, match=message):
        findings(lambda core, x, y: getattr(core, name)(*args), "a2")
