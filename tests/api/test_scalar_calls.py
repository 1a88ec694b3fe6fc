"""Synchronisation, atomics, caches, system variables, and names that are deprecated or not modelled."""

import re
from pathlib import Path

import numpy as np
import pytest
from api.harness import in_gm, instructions_of, operator_of, program_of

import npusim
from npusim.api.check import check
from npusim.errors import KernelError
from npusim.frontends.python.c_api.reference import reference_tables
from npusim.frontends.python.c_api.table import OVERLOADS
from npusim.frontends.python.record import record
from npusim.lang import GlobalTensor, Kernel, Pipe, Plan
from npusim.platforms import load_platform
from npusim.program import instructions as isa
from npusim.program.program import recorded
from npusim.program.scalars import Constant

ROOT = Path(__file__).parents[2]
X = np.zeros(4096, np.float32)


def findings(body, platform="a2", cores=1):
    report = check(operator_of(body, cores, x=X), platform=platform, shape="1", dtype="float32")
    return [finding for finding in report.findings if finding.severity == "error"]


def locked(core, pipe, work):
    core.asc_lock(pipe, 3)
    work()
    core.asc_unlock(pipe, 3, "BLOCK")


@pytest.mark.parametrize(
    ("between", "ordered"),
    [
        (lambda core: None, False),
        (lambda core: core.asc_sync_mte3(0), False),
        (lambda core: core.asc_sync_pipe(Pipe.MTE2), False),
        (lambda core: core.asc_sync_mte2(0), True),
        (lambda core: core.asc_sync(), True),
        (lambda core: core.asc_sync_vec(), True),
        (lambda core: core.asc_sync_pipe("PIPE_ALL"), True),
        (
            lambda core: (
                core.asc_sync_notify("PIPE_MTE2", Pipe.V, 1),
                core.asc_sync_wait(Pipe.MTE2, Pipe.V, 1),
            ),
            True,
        ),
    ],
)
def test_which_syncs_order_a_copy_before_a_vector_call(between, ordered):
    def body(core, x):
        ub = core.local_tensor("float32", 64)
        core.asc_copy_gm2ub(ub, x, 256)
        between(core)
        core.asc_add_scalar(ub, ub, 1, 64)

    assert bool(findings(body)) != ordered


def test_locks_order_two_pipes():
    def body(core, x):
        ub = core.local_tensor("float32", 64)
        locked(core, Pipe.MTE2, lambda: core.asc_copy_gm2ub(ub, x, 256))
        locked(core, Pipe.MTE3, lambda: core.asc_copy_ub2gm(x[64:], ub, 256))

    assert not findings(body, "950")
    (lock,) = instructions_of(lambda core, *_: core.asc_lock(Pipe.V, 31, mode=1), "950")
    assert (lock.id, lock.blocking) == (31, False)


@pytest.mark.parametrize(
    ("scope", "partner", "expected"), [("inter", 3, [3, 2, 1, 0]), ("subblock", 1, [1, 0, 3, 2])]
)
def test_cores_exchange_data_at_a_counter(scope, partner, expected):
    def body(core, x, y):
        ub, me = core.local_tensor("float32", 8), core.asc_get_block_idx()
        core.duplicate(ub, me)
        core.asc_sync()
        core.asc_copy_ub2gm(x[8 * me :], ub, 32)
        getattr(core, f"asc_sync_{scope}_arrive")(Pipe.MTE3, 5)
        getattr(core, f"asc_sync_{scope}_wait")(Pipe.MTE2, 5)
        core.asc_copy_gm2ub_sync(ub, x[8 * (me ^ partner) :], 32)
        core.asc_copy_ub2gm(y[8 * me :], ub, 32)

    assert in_gm(body, "950", cores=4, x=X[:32] - 1, y=X[:32])["y"][::8].tolist() == expected


def test_on_a2_the_wait_for_all_cores_holds_the_scalar_unit():
    def body(core, *_):
        core.asc_sync_inter_wait(Pipe.MTE2, 0)

    assert [instructions_of(body, platform)[0].pipe for platform in ("a2", "950")] == [Pipe.S, Pipe.MTE2]


@pytest.mark.parametrize(
    ("op", "old", "args", "new"),
    [
        *[("add", 5, [3], 8), ("sub", 2, [3], 2**32 - 1), ("max", 5, [9], 9), ("min", 5, [9], 5)],
        *[("exch", 5, [9], 9), ("cas", 5, [5, 9], 9), ("cas", 5, [4, 9], 5)],
        *[("and", 6, [3], 2), ("or", 6, [3], 7), ("xor", 6, [3], 5)],
        *[
            ("inc", 5, [9], 6),
            ("inc", 9, [9], 0),
            ("dec", 5, [9], 4),
            ("dec", 0, [9], 9),
            ("dec", 10, [9], 9),
        ],
    ],
)
def test_atomics_return_the_old_value(op, old, args, new):
    def body(core, x):
        core.asc_store_dev(x[1:], getattr(core, f"asc_atomic_{op}")(x, *args))

    assert in_gm(body, "950", x=np.array([old, 77], np.uint32))["x"].tolist() == [new, old]


@pytest.mark.parametrize(
    ("clean", "expected"),
    [
        (lambda core, x: core.asc_dcci_single(x[3:]), [1, 0]),
        (lambda core, x: core.asc_dcci_entire_all(), [1, 1]),
        (lambda core, x: core.asc_dcci_entire_out(), [1, 1]),
        (
            lambda core, x: (
                core.asc_sync_data_barrier("DSB_ALL"),
                core.asc_dci(),
                core.asc_dcci_entire_all(),
            ),
            [0, 0],
        ),
    ],
)
def test_cleans(clean, expected):
    def body(core, x):
        core.set_value(x[0:32:16], 1)
        clean(core, x)

    assert in_gm(body, "950", x=X[:32])["x"][::16].tolist() == expected


def test_a_preload_hides_a_miss():
    def duration(offset):
        def body(core, x):
            core.asc_datacache_preload(x, offset)
            core.scalar_ops(2000)
            core.get_value(x[1024])

        return npusim.simulate(operator_of(body, x=X), platform="a2", shape="1", dtype="float32").duration_us

    assert duration(4096 + 60) < duration(1024) - 0.1


def test_the_scalar_cache_modes_are_independent_and_leave_copies_alone():
    def body(core, gm, a, b, c):
        load, store = core.asc_load_l2_cache_mode, core.asc_store_l2_cache_mode
        for mode in (load.NOTALLOC_KEEP, store.NOTALLOC_CLEAN, load.NORMAL_PERSISTENT):
            core.asc_set_scalar_cache_mode(mode)
            core.set_value(gm[0], core.get_value(gm[1]))
            core.asc_copy_gm2ub(a, gm, 32)
            core.asc_copy_ub2gm(gm, a, 32)
        assert core.asc_get_scalar_load_cache_mode() is load.NORMAL_PERSISTENT
        assert core.asc_get_scalar_store_cache_mode() is store.NOTALLOC_CLEAN
        assert core.asc_get_ctrl() == 2**60 + 2**48 + 0x42_0000
        core.asc_set_ctrl(0x05_0000)
        core.asc_datacache_preload(gm, 0)
        core.asc_atomic_add(gm, core.asc_load_dev(gm))

    found = [int(node.allocate) for node in instructions_of(body, "950")]
    assert found == [0, 1, 1, 1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1]


def test_a_mode_that_a_loop_changes_late_is_not_folded_away():
    def body(core, gm, a, b, c):
        for i in core.loop(100):
            core.get_value(gm[i])
            mode = "NOTALLOC_KEEP" if i >= 60 else "NORMAL_FIRST_VICTIM"
            core.asc_set_scalar_cache_mode(core.asc_load_l2_cache_mode[mode])

    assert [load.allocate for load in instructions_of(body, "950")] == [True] * 61 + [False] * 39


@pytest.mark.parametrize(
    ("example", "shape", "dtype", "mode"),
    [("tiling_table", 65536, "half", "NOTALLOC_KEEP"), ("shared_counter", 512, "int32", "NOTALLOC_CLEAN")],
)
def test_the_cache_mode_examples(example, shape, dtype, mode):
    path, options = (
        ROOT / f"kernels/examples/{example}.py",
        {"platform": "950", "shape": shape, "dtype": dtype},
    )
    normal, bypassed = npusim.simulate(path, **options), npusim.simulate(path, **options, mode=mode)
    assert bypassed.traffic["l2_missed_lines"] > normal.traffic["l2_missed_lines"]
    assert bypassed.duration_us > 1.03 * normal.duration_us
    report = check(path, **options, mode=mode)
    assert report.matches_reference
    assert not report.findings


def test_system_variables_and_bits():
    seen = []

    def body(core, x):
        names = ("block_idx", "block_num", "core_id", "sub_block_id", "sub_block_num", "arch_ver", "vf_len")
        seen.append([getattr(core, f"asc_get_{name}")() for name in names])
        assert (core.asc_set_nthbit(1, 63), core.asc_clear_nthbit(7, 1)) == (2**63 + 1, 5)
        ub = core.asc_get_phy_buf_addr(64).view("uint64")
        core.set_value(ub[0], core.asc_set_nthbit(core.asc_load_dev(x[core.block_idx :]), 40))
        core.asc_store_dev(
            x[core.block_idx :], core.get_value(core.asc_get_phy_buf_addr(0).view("uint64")[8])
        )

    assert in_gm(body, "950", cores=2, x=np.array([1, 2], np.uint64))["x"].tolist() == [2**40 + 1, 2**40 + 2]
    assert seen[1] == [1, 2, 1, 0, 1, 0x3510, 256]


def test_equal_arithmetic_on_one_input_has_one_origin_and_a_running_sum_still_folds():
    def kernel(core, tiling, x, y):
        value = core.get_value(x[0])
        for result in (value.astype("half") * 2, value.astype("half") * 2, value.astype("half") * 3):
            core.set_value(y[0], result)
        for i in core.loop(1000):
            value = value + 1
            core.set_value(y[i], value)

    plan = Plan(1, {"x": GlobalTensor((1,), X.dtype), "y": GlobalTensor((1000,), X.dtype, "output")})
    body = record(Kernel(kernel), plan, load_platform("a2").hardware).cores[0].body
    origins = [node.origin for node, _ in recorded(body) if isinstance(node, isa.Store)]
    assert origins[0] == origins[1] != origins[2]
    assert len(origins) < 20


def test_the_system_counter_leaves_marks():
    def body(core, x):
        core.asc_get_system_cycle()
        core.scalar_ops(18500)
        core.asc_get_system_cycle()

    result = npusim.simulate(operator_of(body, x=X), platform="a2", shape="1", dtype="float32")
    lines = [f"test_scalar_calls.py:{body.__code__.co_firstlineno + n}" for n in (1, 3)]
    assert 0.8 * result.duration_us < result.between(*lines) < result.duration_us


def test_an_assumed_cost_lowers_the_confidence():
    def result(name):
        def body(core, x):
            ub = core.local_tensor("float32", 64)
            getattr(core, name)(ub, ub, 2, 64)

        return npusim.simulate(operator_of(body, x=X), platform="a2", shape="1", dtype="float32")

    assert result("asc_mul_scalar").confidence == "calibrated"
    assert result("asc_leakyrelu").confidence == "extrapolated"
    assert result("asc_leakyrelu").borrowed == ["the cost of asc_leakyrelu"]


def test_a_deprecated_name_works_and_the_result_names_its_replacement():
    def body(core, x):
        core.asc_set_gm2ub_pad(7)
        core.asc_set_store_atomic_config_v2(0, 0)
        core.asc_copy_gm2ub_align(core.local_tensor("float32", 8), x, 1, 4, 0, 0, True, 0, 0, 0)

    first, second = npusim.simulate(
        operator_of(body, x=X), platform="950", shape="1", dtype="float32"
    ).warnings
    assert re.search(
        r"test_scalar_calls.py:\d+: asc_set_gm2ub_pad: deprecated.*use asc_set_copy_pad_val", first
    )
    assert "asc_atomic_add" in second
    (copy,) = instructions_of(lambda core, gm, *_: body(core, gm), "950")
    assert copy.padding == isa.Padding(0, 4, Constant(b"\7\0\0\0", np.dtype("int32")))


@pytest.mark.parametrize(
    ("body", "platform", "message"),
    [
        (lambda core, gm: core.asc_mmad(1, 2, 3), "950", "needs the cube unit"),
        (lambda core, gm: core.asc_copy_gm2l1_nd2nz(gm), "a2", "cube unit"),
        (lambda core, gm: core.asc_copy_l0c2gm(gm), "a2", "cube unit"),
        (lambda core, gm: core.asc_sync_block_wait(Pipe.V, 0), "a2", "mix_1_2.*asc_sync_inter"),
        (lambda core, gm: core.asc_lock(Pipe.V, 0), "a2", "only on 950"),
        (lambda core, gm: core.asc_lock(Pipe.V, 32), "950", "0 to 31"),
        (lambda core, gm: core.asc_sync_pipe(Pipe.S), "a2", "no barrier on PIPE_S"),
        (lambda core, gm: core.asc_sync_inter_arrive(Pipe.V, 16), "a2", "0 to 15"),
        (lambda core, gm: core.asc_sync_data_barrier("DSB_SEQ"), "a2", "DSB_ALL"),
        (lambda core, gm: core.asc_atomic_and(gm, 1), "950", "not float32"),
        (lambda core, gm: core.asc_set_scalar_cache_mode(4), "950", "asc_load_l2_cache_mode"),
        (lambda core, gm: core.asc_set_scalar_cache_mode(4), "a3", "only on 950"),
        (lambda core, gm: bool(core.asc_get_status()), "a2", "unknown"),
    ],
)
def test_errors(body, platform, message):
    with pytest.raises(KernelError, match=message):
        program_of(lambda core, gm, *_: body(core, gm), platform)


def spelt_out(pattern):
    if not (found := re.search(r"\{([^{}]*)\}|\[([^{}\]]*)\]", pattern)):
        return {pattern}
    choices = found[1].split(",") if found[1] else ["", found[2]]
    return set().union(
        *(spelt_out(pattern[: found.start()] + each + pattern[found.end() :]) for each in choices)
    )


def test_the_patterns_of_the_reference_page_spell_every_name_and_no_other():
    entries = re.findall(
        r"(?:^\| |^|<br>)((?:`asc_[^` ]+`(?:, )?)+)(?=:| \||$| `\(| on )", reference_tables(), re.MULTILINE
    )
    names = {name for entry in entries for each in entry.split("`")[1::2] for name in spelt_out(each)}
    assert names == {form.row.name for forms in OVERLOADS.values() for form in forms}


def test_every_call_in_the_vendor_s_lists_has_an_answer(shared):
    notes = (shared / "background/c_api_9.1.0_release_notes.txt").read_text(encoding="utf-8")
    text = (shared / "hardware/c_api.md").read_text(encoding="utf-8") + notes[: notes.index("\nBug")]
    names = set(re.findall(r"\basc_\w+", text, re.ASCII))
    patterns = {"asc_simd", "asc_X2Y", "asc_set_atomic_add_T", "asc_set_scalar_cache_mode_impl"}
    missing = [name for name in names - patterns if name not in OVERLOADS]
    assert missing == ["asc_repeat_reduce_max"]  # it exists only with a suffix


@pytest.mark.parametrize("barrier", [False, True])
def test_dci_warns_unless_a_data_barrier_comes_first(barrier):
    def body(core, gm, a, b, c):
        for i in core.loop(100):
            core.get_value(gm[i])
        if barrier:
            core.asc_sync_data_barrier("DSB_ALL")
        core.asc_dci()

    assert ["DSB_ALL" in warning for warning in program_of(body, "950").warnings] == [True] * (not barrier)
