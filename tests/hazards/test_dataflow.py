"""Findings that depend on where values come from and where they go."""

import numpy as np
import pytest
from hazards.tools import check, kinds, only_error, publish, sync

from npusim.lang import Pipe

S, V, MTE2, MTE3 = Pipe


def choose(core, u, t, zeros, bits, mode, other):
    core.compare(bits, t, other, mode, 128)
    core.select(u, bits, t, zeros, 128)


WORK = {
    "relu": lambda core, u, t, zeros, bits: core.asc_relu(u, t, 128),
    "clamp": lambda core, u, t, zeros, bits: core.asc_min_scalar(u, t, 0, 128),
    "nan_to_zero": lambda core, u, t, zeros, bits: choose(core, u, t, zeros, bits, "eq", t),
    "is_positive": lambda core, u, t, zeros, bits: core.compare(u.view("uint8"), t, zeros, "gt", 128),
    "is_zero": lambda core, u, t, zeros, bits: core.compare(u.view("uint8"), t, zeros, "eq", 128),
    "is_nan": lambda core, u, t, zeros, bits: core.compare(u.view("uint8"), t, t, "ne", 128),
}


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("name", WORK)
def test_a_forgotten_offset_is_a_conflict_and_a_repeated_tail_is_not(name, dtype):
    def run(has_offset):
        def kernel(core, x, y):
            u, t, zeros = (core.local_tensor(x.dtype, 128) for _ in range(3))
            core.duplicate(zeros, 0)
            core.data_copy(t, x[120 * core.block_idx :], 128)
            sync(core, MTE2, V)
            WORK[name](core, u, t, zeros, core.local_tensor("uint8", 32))
            sync(core, V, MTE3)
            size = 16 if name.startswith("is_") else 128 * x.dtype.itemsize
            start = has_offset * core.block_idx * size * 120 // 128
            core.data_copy_pad(y.view("uint8")[start:], u.view("uint8"), size)

        return check(kernel, cores=2, dtype=dtype)

    only_error(run(False), "core_race", "may differ")
    assert kinds(run(True).findings) == ["same_value_overlap"]


def test_a_saturating_cast_hides_no_conflict():
    def kernel(core, x, y):
        wide, narrow = core.local_tensor("int32", 64), core.local_tensor("int16", 64)
        core.data_copy(wide, x[64 * core.block_idx :], 64)
        sync(core, MTE2, V)
        core.cast(narrow, wide, 64)
        sync(core, V, MTE3)
        core.data_copy(y.view("int16"), narrow, 64)

    only_error(check(kernel, cores=2, dtype="int32"), "core_race")


def test_a_relu_in_place_changes_what_another_core_reads():
    def kernel(core, a, y):
        tile = core.local_tensor(a.dtype, 64)
        core.data_copy(tile, a, 64)
        sync(core, MTE2, V)
        core.asc_abs(tile, tile, 64) if core.block_idx else core.asc_relu(tile, tile, 64)
        sync(core, V, MTE3)
        core.data_copy(y if core.block_idx else a, tile, 64)

    only_error(check(kernel, cores=2), "core_race", "reads what")


@pytest.mark.parametrize("tiles", [1, 50])
@pytest.mark.parametrize("sums", [False, True])
def test_computing_on_a_neighbours_bytes_matters_only_if_the_results_leave(sums, tiles):
    def kernel(core, a):
        tile, result = core.local_tensor(a.dtype, 24), core.local_tensor(a.dtype, 24)
        for i in core.loop(tiles):
            own = a[(core.block_idx * tiles + i) * 19 :]
            core.data_copy(tile, own, 24)
            sync(core, MTE2, V)
            core.asc_repeat_reduce_sum(result, tile, 24) if sums else core.adds(result, tile, 1, 24)
            sync(core, V, MTE3)
            core.data_copy_pad(own, result, 1 if sums else 19)
            core.pipe_barrier()

    assert kinds(check(kernel, cores=3, size=57 * tiles + 5).errors) == ["core_race"] * sums


@pytest.mark.parametrize(("width", "pitch"), [(1, 8), (8, 8), (8, 16)])
def test_an_idle_core_leaves_its_slot_of_the_workspace_unwritten(width, pitch):
    def run(idle):
        def kernel(core, x, w, y):
            tile, total = core.local_tensor(x.dtype, 64), core.local_tensor(x.dtype, 8)
            core.data_copy(tile, x[8 * core.block_idx :], 8)
            sync(core, MTE2, MTE3)
            if core.block_idx != idle:
                core.data_copy_pad(w[pitch * core.block_idx :], tile, width)
            core.sync_all()
            if core.block_idx == 0:
                core.data_copy(tile, w, 4 * pitch)
                sync(core, MTE2, V)
                core.duplicate(total, 0)
                for slot in range(4):
                    core.add(total, total, tile[pitch * slot :], 8)
                sync(core, V, MTE3)
                core.data_copy_pad(y, total, width)

        return check(kernel, cores=4)

    assert only_error(run(2), "uninitialised_read", "bytes of w").cores == (0,)
    assert run(None).findings == ()


def test_a_scalar_loop_loads_an_unwritten_slot():
    def kernel(core, w):
        if core.block_idx != 2:
            core.set_value(w[16 * core.block_idx], 1)
            publish(core)
        core.sync_all()
        core.get_value(w[0:64:16])

    finding = only_error(check(kernel, cores=4), "uninitialised_read")
    assert (finding.start, finding.stop) == (128, 132)


@pytest.mark.parametrize(("zeroed", "expected"), [(32, ["uninitialised_read"]), (64, [])])
def test_atomics_onto_an_output_that_is_zeroed_in_part(zeroed, expected):
    def kernel(core, y):
        tile = core.local_tensor(y.dtype, 64)
        core.duplicate(tile, 0)
        sync(core, V, MTE3)
        core.data_copy(y, tile, zeroed)
        core.pipe_barrier()
        core.data_copy(y, tile, 64, atomic="add")

    assert kinds(check(kernel).findings) == expected


def test_an_exact_copy_has_no_block_to_fill_up():
    def kernel(core, y):
        tile = core.local_tensor(y.dtype, 24)
        core.duplicate(tile, 1, 17)
        sync(core, V, MTE3)
        core.data_copy_pad(y, tile, 22)

    only_error(check(kernel, size=22), "uninitialised_read", "20 B")


@pytest.mark.parametrize("count", [2**22, 2**32 - 4])
@pytest.mark.parametrize("branches", [False, True])
def test_a_count_that_wrapped_is_reported_and_not_run(branches, count):
    def kernel(core, x, y):
        tile = core.local_tensor(x.dtype, 64)
        if not branches or core.get_value(x[0]) < 9:
            core.adds(tile, tile, 1, count)
        sync(core, V, MTE3)
        core.data_copy(y, tile, 64)

    report = check(kernel, cores=2, size=64, reference=lambda x: {"y": np.ones(64)})
    assert "out_of_bounds" in kinds(report.errors)
    assert "too far out of bounds" in report.not_compared


def test_queue_misuse_in_a_kernel_that_branches_on_data():
    def kernel(core, x):
        queue = core.queue("vecin", x.dtype, 8)
        if core.get_value(x[0]) < 9 and core.block_idx == 1:
            queue.deque()
        core.sync_all()

    assert only_error(check(kernel, cores=3), "queue_misuse", "empty").cores == (1,)


@pytest.mark.parametrize("compares", [False, True])
def test_a_select_on_bits_that_nothing_has_written(compares):
    def kernel(core, x, y):
        tile, zeros = core.local_tensor(x.dtype, 64), core.local_tensor(x.dtype, 64)
        bits = core.local_tensor("uint8", 32)
        core.duplicate(zeros, 0)
        core.data_copy_pad(tile, x, 19 if compares else 64)
        sync(core, MTE2, V)
        if compares:
            core.compare(bits, tile, zeros, "gt", 64)
        core.select(tile, bits, tile, zeros, 64)
        sync(core, V, MTE3)
        core.data_copy_pad(y, tile, 19)

    assert kinds(check(kernel).errors) == ([] if compares else ["uninitialised_read"])


def test_a_queue_that_is_never_dequeued_runs_out_of_flags():
    def kernel(core, x):
        queue = core.queue("vecout", x.dtype, 8, buffers=2)
        for _ in core.loop(20):
            queue.enque(tile := queue.alloc_tensor())
            queue.free_tensor(tile)

    only_error(check(kernel), "queue_misuse", "deque")


def fills(values, auto_sync=True):
    """Each value is copied out of one buffer, with no wait for the copy before it."""

    def kernel(core, y):
        ub = core.local_tensor("float32", 8)
        for number, value in enumerate(values):
            core.duplicate(ub, value, 8)
            sync(core, V, MTE3)
            core.data_copy(y[number * 8 :], ub, 8)

    return check(kernel, auto_sync=auto_sync)


@pytest.mark.parametrize("auto_sync", [True, False])
def test_a_fill_may_pass_an_access_only_to_the_values_that_it_writes(auto_sync):
    report = fills([3] * 20, auto_sync)
    assert report.ok and kinds(report.findings) == ["same_value_overlap"]
    for values in ([3, 4], [0.0, -0.0], [3] * 19 + [4]):
        assert kinds(fills(values, auto_sync).errors) == ["pipe_race"]


def test_a_fill_with_the_index_of_its_loop_is_a_race_though_neighbours_round_alike():
    def kernel(core, y):
        ub = core.local_tensor("float16", 16)
        for number in core.loop(30):
            core.duplicate(ub, 16384 + number, 16)
            sync(core, V, MTE3)
            core.data_copy(y.view("float16"), ub, 16)
            core.pipe_barrier(MTE3)

    assert kinds(check(kernel).errors) == ["pipe_race"]


def test_a_fill_that_undoes_a_change_is_a_race():
    def kernel(core, y):
        ub = core.local_tensor("float32", 8)
        core.duplicate(ub, 0, 8)
        core.adds(ub, ub, 1, 8)
        sync(core, V, MTE3)
        core.data_copy(y, ub, 8)
        core.duplicate(ub, 0, 8)

    only_error(check(kernel), "pipe_race", "MTE3_V")


def test_fills_beyond_the_limit_count_as_races(monkeypatch):
    monkeypatch.setattr("npusim.hazards.local_memory.races.MAX_REFILLS", 1)
    assert fills([3] * 2).ok and kinds(fills([3] * 3).errors) == ["pipe_race"]
