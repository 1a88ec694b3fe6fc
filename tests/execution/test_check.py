"""Kernels on data, and the report as users get it."""

import threading

import numpy as np
import pytest
from hazards.tools import check, kinds, only_error, operator_of, publish, sync

import npusim
from npusim import InputError, KernelError
from npusim.execution import machine
from npusim.lang import Pipe
from npusim.launch import check as checking
from npusim.launch.launch import prepare

S, V, MTE2, MTE3 = Pipe
FAULTY = """
import numpy as np
from npusim.lang import GlobalTensor, Kernel, Operator, Pipe, Plan

def kernel(core, tiling, y):
    tile = core.local_tensor(y.dtype, tiling["tile"])
    core.duplicate(tile, 1, 8)
    if tiling["waits"]:
        core.wait_flag(Pipe.V, Pipe.MTE3)
    core.data_copy(y, tile, 8)

OPERATOR = Operator(
    "faulty",
    lambda call: Plan(1, {"y": GlobalTensor((8,), call.dtype, "output")}, call.attrs),
    {"only": Kernel(kernel)},
    attributes={"tile": 8, "waits": False},
    reference=lambda call: {"y": np.ones(8)},
)
"""


def test_a_kernel_may_branch_on_data():
    def kernel(core, x, y):
        for i in core.loop(16):
            value = core.get_value(x[i])
            core.set_value(y[i], value if value > 0 else 0)
        core.data_cache_clean_and_invalid()

    report = check(kernel, size=16, reference=lambda x: {"y": np.maximum(x, 0)})
    assert (report.findings, report.matches_reference) == ((), True)
    assert report.program.instructions > 32


def test_cores_take_turns_between_barriers():
    """Each round passes each core's value to the one before it, which no order of whole cores can."""
    cores, order = 5, []

    def kernel(core, a):
        for _ in range(2):
            order.append(core.block_idx)
            value = core.get_value(a[(core.block_idx + 1) % cores], cached=False)
            core.sync_all()
            core.set_value(a[core.block_idx], value, cached=False)
            core.sync_all()

    threads, orders = threading.active_count(), []
    for _ in range(2):
        order.clear()
        report = check(kernel, cores=cores, size=cores, reference=lambda a: {"a": np.roll(a, -2)})
        assert (report.findings, report.matches_reference) == ((), True)
        orders.append(list(order))
    assert (orders[0], threading.active_count()) == (orders[1], threads)


def test_an_error_in_a_paused_launch_reaches_the_caller():
    def kernel(core, a):
        bool(core.get_value(a[0]))
        core.sync_all()
        assert core.block_idx != 2, "planted"
        core.sync_all()

    threads = threading.active_count()
    with pytest.raises(KernelError, match=r"test_check.py:\d+: AssertionError: planted"):
        check(kernel, cores=4)
    assert threading.active_count() == threads


def test_a_spin_wait_is_refused(monkeypatch):
    def kernel(core, a):
        if core.block_idx == 1:
            core.set_value(a[0], 99, cached=False)
        while core.get_value(a[0]) != 99:
            publish(core)

    monkeypatch.setattr(machine, "SPIN_LOADS", 200)
    with pytest.raises(KernelError, match=r"test_check.py:\d+: a spin-wait"):
        check(kernel, cores=2)


@pytest.mark.parametrize(
    ("op", "operands", "new"),
    [
        *(("add", [3], 15), ("sub", [13], 2**32 - 1), ("max", [20], 20), ("min", [20], 12), ("exch", [5], 5)),
        *(("and", [6], 4), ("or", [6], 14), ("xor", [6], 10), ("cas", [12, 1], 1), ("cas", [11, 1], 12)),
        *(("inc", [13], 13), ("inc", [12], 0), ("dec", [12], 11), ("dec", [5], 5)),
    ],
)
def test_scalar_atomics(op, operands, new):
    def kernel(core, y):
        core.set_value(y[0], 12, cached=False)
        core.set_value(y[1], getattr(core, f"asc_atomic_{op}")(y, *operands), cached=False)

    assert check(kernel, "950", size=2, dtype="uint32", reference=lambda: {"y": [new, 12]}).matches_reference


def test_a_padded_row_repeats_its_first_element():
    def kernel(core, x, y):
        tile = core.local_tensor(x.dtype, 16)
        core.data_copy_pad(tile, x.rows(2, 3, 5))
        sync(core, MTE2, MTE3)
        core.data_copy(y, tile)

    indices = [0, 1, 2, 0, 0, 0, 0, 0, 5, 6, 7, 5, 5, 5, 5, 5]
    assert check(kernel, size=16, reference=lambda x: {"y": x[indices]}).matches_reference


def test_bits_are_compared_but_every_nan_is_one():
    def storing(value):
        return lambda core, y: core.set_value(y, value, cached=False)

    only_error(check(storing(0.0), size=1, reference=lambda: {"y": [-0.0]}), "mismatch", "0.0, not -0.0")
    assert check(storing(np.nan), size=1, reference=lambda: {"y": [-np.nan]}).matches_reference
    assert not check(storing(np.nan), size=1, reference=lambda: {"y": [1]}).matches_reference


@pytest.mark.parametrize(
    ("element", "words"),
    [(0, "the input x changed"), (-1, "before the start"), (4, "after the end"), (10**6, "far outside")],
)
def test_nothing_but_the_results_may_change(element, words):
    report = check(
        lambda core, x: core.set_value(x[element], 9, cached=False), size=4, reference=lambda x: {}
    )
    assert report.matches_reference is False
    assert words in report.errors[-1].message


def test_the_data_follows_the_seed():
    seen = []
    operator = operator_of(lambda core, x: None, reference=lambda x: seen.append(x.tobytes()) or {})
    for seed in (0, 0, 1):
        npusim.check(operator, platform="a2", shape=1, dtype="float32", seed=seed)
    checking.check_launch(prepare(operator, "a2", 1, "float32"), inputs={"x": np.zeros(256)})
    assert seen[0] == seen[1] != seen[2]
    assert not any(seen[3])
    with pytest.raises(InputError, match="seed"):
        npusim.check(operator, platform="a2", shape=1, dtype="float32", seed=-1)


@pytest.mark.parametrize(
    ("results", "words"),
    [(np.ones(256), "dict"), ({}, "nothing for y"), ({"z": 1}, "unknown tensor"), ({"y": [1, 2]}, "shape")],
)
def test_a_wrong_reference_is_named(results, words):
    with pytest.raises(InputError, match=words):
        check(lambda core, y: None, reference=lambda: results)


def test_why_nothing_was_compared(monkeypatch):
    assert check(lambda core, x: None).not_compared == "the operator has no reference"
    monkeypatch.setattr(checking, "MAX_DATA_INSTRUCTIONS", 10)
    report = npusim.check("add", platform="a2", shape=4096, dtype="float32")
    assert (report.ok, report.matches_reference) == (True, None)
    assert "over the limit of 10" in str(report)


def test_warnings_leave_the_exit_status_at_0(cli):
    outcome = cli(
        "run fill_diagonal_v2 --platform 310p --shape 101x7 --dtype half --kernel dense --check --json"
    )
    assert (outcome.status, outcome.json["matches_reference"]) == (0, True)
    assert outcome.json["duration_us"] > 0
    found = {(finding["kind"], finding["severity"]) for finding in outcome.json["findings"]}
    assert found == {
        (kind, "warning")
        for kind in ("block_overrun", "relies_on_auto_sync", "reserved_ub", "same_value_overlap")
    }


@pytest.mark.parametrize(
    ("attr", "kind", "line", "is_timed"),
    [
        ("tile=8", "pipe_race", 10, True),
        ("tile=99999", "ub_overflow", 6, False),
        ("waits=true", "deadlock", 9, False),
    ],
)
def test_errors_give_exit_status_1(cli, tmp_path, attr, kind, line, is_timed):
    path = tmp_path / "faulty.py"
    path.write_text(FAULTY)
    words = f"run --platform a2 --shape 8 --dtype float32 --check --attr {attr}"
    text, data = cli(words, path), cli(words, path, "--json")
    assert (text.status, data.status) == (1, 1)
    assert f"error: {kind} at faulty.py:{line}, core 0" in text.out
    assert (data.json["findings"][0]["line"], data.json["findings"][0]["kind"]) == (f"{path}:{line}", kind)
    assert (data.json["duration_us"] is not None) == is_timed


def test_repeats_are_grouped():
    def kernel(core, x):
        tile = core.local_tensor(x.dtype, 8)
        for _ in range(20):
            core.data_copy(tile, x, 8)

    report = check(kernel, cores=48)
    assert (len(report.findings), kinds(report.errors)) == (1, ["pipe_race"])
    assert "cores 0-47, MTE2, UB buffer0 bytes 0 to 32" in str(report)


def test_an_error_is_not_taken_for_a_branch_on_data_by_its_words():
    runs = []

    def kernel(core, x):
        runs.append(core.block_idx)
        raise ValueError("without data")

    with pytest.raises(KernelError, match="ValueError"):
        check(kernel)
    assert runs == [0]


@pytest.mark.parametrize(("expected", "is_rounding"), [(1 + 2**-22, True), (1.5, False), (-1, False)])
def test_a_mismatch_says_if_it_looks_like_rounding(expected, is_rounding):
    def kernel(core, y):
        core.set_value(y[0], 1, cached=False)

    finding = only_error(check(kernel, size=1, reference=lambda: {"y": [expected]}), "mismatch")
    assert ("over 2 ulp" in finding.message, "ulp" in finding.message) == (is_rounding, is_rounding)
