"""Each rule at its edge: a kernel that breaks it, and the nearest one that does not."""

import pytest
from hazards.tools import check, kinds, only_error, publish, sync

from npusim import InputError
from npusim.hazards.global_memory import access_log as log
from npusim.hazards.global_memory import races as gm
from npusim.lang import Pipe

S, V, MTE2, MTE3 = Pipe


def filled(core, size, value=1, dtype="float32"):
    tile = core.local_tensor(dtype, size)
    core.duplicate(tile, value)
    sync(core, V, MTE3)
    return tile


def test_a_write_after_a_scalar_load_from_ub_is_only_a_warning():
    def kernel(core, x):
        tile = filled(core, 8)
        sync(core, V, S)
        core.get_value(tile[0])
        core.pipe_barrier(V)
        core.duplicate(tile, 2)

    (finding,) = check(kernel, auto_sync=False).findings
    assert (finding.severity, finding.kind, "S_V" in finding.message) == ("warning", "pipe_race", True)


def test_vector_instructions_need_a_barrier_unless_the_chip_keeps_order():
    def kernel(core, x):
        tile = core.local_tensor(x.dtype, 64)
        core.duplicate(tile, 1)
        core.adds(tile, tile, 1)

    only_error(check(kernel, auto_sync=False), "pipe_race", "pipe_barrier(Pipe.V)")
    assert check(kernel, "950", auto_sync=False).findings == check(kernel).findings == ()


@pytest.mark.parametrize(("second", "barrier", "ok"), [(8, False, False), (8, True, True), (16, False, True)])
def test_copies_of_one_pipe_may_complete_out_of_order(second, barrier, ok):
    def kernel(core, x):
        tile = core.local_tensor(x.dtype, 32)
        core.data_copy(tile, x, 16)
        if barrier:
            core.pipe_barrier(MTE2)
        core.data_copy(tile[second:], x[64:], 16)

    assert check(kernel).ok == ok


@pytest.mark.parametrize("waits", [False, True])
def test_a_round_trip_through_gm_far_apart_in_a_long_loop(waits):
    def kernel(core, a):
        out, back = filled(core, 8), core.local_tensor(a.dtype, 8)
        for i in core.loop(5000):
            core.data_copy(a[8 * i :], out, 8)
            if waits:
                sync(core, MTE3, MTE2)
            core.pipe_barrier(MTE2)
            core.data_copy(back, a[8 * 3000 :], 8)
            sync(core, MTE2, MTE3)

    report = check(kernel, size=40_000)
    assert report.findings == () if waits else only_error(report, "pipe_race", "MTE3_MTE2").start == 96_000


def test_an_overrun_on_the_last_trip_of_a_long_loop():
    def kernel(core, a):
        tile = filled(core, 8)
        for i in core.loop(100_001):
            core.data_copy(a[8 * i :], tile, 8)

    assert only_error(check(kernel, size=800_000), "out_of_bounds", "32 B past").start == 3_200_000


@pytest.mark.parametrize("missing", [None, "clean", "barrier", "flag"])
def test_a_scalar_store_then_a_copy(missing):
    def kernel(core, a):
        core.set_value(a[3], 1)
        if missing != "clean":
            core.data_cache_clean_and_invalid(a[0])
        if missing != "barrier":
            core.data_sync_barrier()
        if missing != "flag":
            sync(core, S, MTE2)
        core.data_copy(core.local_tensor(a.dtype, 8), a, 8)
        core.data_cache_clean_and_invalid()

    expected = {None: [], "flag": ["pipe_race"]}.get(missing, ["stale_read"])
    assert kinds(check(kernel).findings) == expected


@pytest.mark.parametrize(("first", "cleans", "ok"), [(15, False, False), (15, True, True), (16, False, True)])
def test_a_load_from_a_line_that_was_cached_before_a_copy(first, cleans, ok):
    def kernel(core, a):
        core.get_value(a[first])
        core.data_copy(a, filled(core, 8), 8)
        sync(core, MTE3, S)
        if cleans:
            core.data_cache_clean_and_invalid(a[0])
        core.get_value(a[0])

    report = check(kernel)
    assert report.findings == () if ok else only_error(report, "stale_read", "has been in the DCache since")


@pytest.mark.parametrize(("element", "ok"), [(15, False), (16, True)])
def test_a_line_dirtied_by_the_scalar_unit_and_a_copy(element, ok):
    def kernel(core, a):
        core.set_value(a[element], 2)
        core.data_copy(a, filled(core, 8), 8)
        core.pipe_barrier()
        core.data_cache_clean_and_invalid()

    def reference(a):
        a[:8], a[element] = 1, 2
        return {"a": a}

    report = check(kernel, reference=reference)
    assert report.matches_reference == ok
    assert report.findings == () if ok else only_error(report, "shared_cache_line", "can undo that write")


def test_a_clean_of_one_line_leaves_the_next_dirty():
    def kernel(core, a):
        core.set_value(a[:20], 1)
        core.data_cache_clean_and_invalid(a[0])

    finding = only_error(check(kernel), "dirty_at_exit")
    assert (finding.start, finding.stop) == (64, 80)


@pytest.mark.parametrize("steps", [0, 1, 2])
def test_dirty_data_discarded(steps):
    def kernel(core, a):
        core.set_value(a[0], 1)
        for step in (core.data_cache_clean_and_invalid, core.data_sync_barrier)[:steps]:
            step()
        core.asc_dci()

    assert kinds(check(kernel, "950").findings) == ["dirty_discarded"] * (steps < 2)


@pytest.mark.parametrize("cleans", [False, True])
def test_cores_take_turns_at_one_line(cleans):
    def kernel(core, a):
        for turn in range(2):
            if core.block_idx == turn:
                core.set_value(a[turn], 7)
                if cleans:
                    publish(core)
            core.sync_all()
        core.data_cache_clean_and_invalid()

    assert kinds(check(kernel, cores=2).findings) == ["shared_cache_line"] * (not cleans)


@pytest.mark.parametrize("second_stores", [2, 1])
def test_a_shared_line_is_harmless_only_if_both_copies_end_equal(second_stores):
    def kernel(core, a):
        for element in range(second_stores if core.block_idx else 2):
            core.set_value(a[element], 7)
        core.data_cache_clean_and_invalid()

    assert (
        kinds(check(kernel, cores=2).findings)
        == [["shared_cache_line"], ["same_value_overlap"]][second_stores - 1]
    )


def stepping_back(addend, in_place=False):
    """The second core steps back to make its range whole blocks, and so repeats some work."""

    def kernel(core, x, a):
        tile, start = core.local_tensor(x.dtype, 16), 12 * core.block_idx
        core.data_copy(tile, (a if in_place else x)[start:], 16)
        sync(core, MTE2, V)
        core.adds(tile, tile, addend(core.block_idx))
        sync(core, V, MTE3)
        core.data_copy(a[start:], tile, 16)

    return check(kernel, "310p", cores=2, size=28)


def test_overlapping_copies_are_graded_by_their_values():
    same = stepping_back(lambda core: 1)
    assert (same.ok, kinds(same.warnings)) == (True, ["same_value_overlap"])
    finding = only_error(stepping_back(lambda core: core), "core_race", "true conflict", "may differ")
    assert (finding.cores, finding.buffer.name) == ((0, 1), "a")
    assert 48 <= finding.start < finding.stop <= 64
    only_error(stepping_back(lambda core: 1, in_place=True), "core_race", "reads what")


def test_a_forgotten_core_offset_at_1_gib():
    def kernel(core, x, y):
        tile = core.local_tensor(x.dtype, 32_768)
        for offset in core.loop(0, 2**26, 32_768):
            core.data_copy(tile, x[core.block_idx * 2**26 + offset :], 32_768)
            sync(core, MTE2, MTE3)
            core.data_copy(y[offset:], tile, 32_768)
            sync(core, MTE3, MTE2)

    assert only_error(check(kernel, cores=4, size=2**28), "core_race").cores == (0, 1, 2, 3)


@pytest.mark.parametrize(
    ("width", "expected"), [(32, []), (24, ["false_sharing"]), (40, ["core_race", "false_sharing"])]
)
def test_cores_that_write_columns(width, expected):
    def kernel(core, a):
        tile = filled(core, 100 * width, core.block_idx)
        core.data_copy(a[min(width, 32) * core.block_idx :].rows(100, width, 256), tile)

    assert kinds(check(kernel, "950", cores=4, size=25_600).findings) == expected
    assert kinds(check(kernel, "a2", cores=4, size=25_600).findings) == expected[:-1]


@pytest.mark.parametrize("meets", [False, True])
def test_atomic_copies_wait_for_the_zero_fill(meets):
    def kernel(core, y):
        if core.block_idx == 0:
            core.data_copy(y, filled(core, 8, 0))
        core.sync_all() if meets else core.pipe_barrier()
        core.data_copy(y, filled(core, 8), atomic="add")

    report = check(kernel, "950", cores=5, size=8, reference=lambda: {"y": [5] * 8})
    assert (kinds(report.findings), report.matches_reference) == (["core_race"] * (not meets), True)


@pytest.mark.parametrize(("pipe", "reader", "ok"), [(MTE3, 1, True), (V, 1, False), (MTE3, 2, False)])
def test_a_cross_core_flag_covers_only_its_pipe_and_its_group(pipe, reader, ok):
    def kernel(core, w):
        if core.block_idx == 0:
            core.data_copy(w, filled(core, 8), 8)
        core.asc_sync_subblock_arrive(pipe, 0)
        core.asc_sync_subblock_wait(MTE2, 0)
        if core.block_idx == reader:
            core.data_copy(core.local_tensor(w.dtype, 8), w, 8)

    assert kinds(check(kernel, "950", cores=4).findings) == ["core_race"] * (not ok)


def test_an_idle_core_skips_the_barrier():
    def kernel(core, a):
        if core.block_idx < 3:
            core.sync_all()

    assert only_error(check(kernel, cores=4), "deadlock", "1 of 4", "core 3").cores == (0, 1, 2)


@pytest.mark.parametrize(("copies", "ok"), [(3, True), (40, False)])
def test_a_wait_before_its_set_deadlocks_only_if_the_queue_fills(copies, ok):
    def kernel(core, y):
        tile = core.local_tensor(y.dtype, 8)
        core.wait_flag(V, MTE3)
        for i in range(copies):
            core.data_copy(y[8 * i :], tile, 8)
        core.duplicate(tile, 2)
        core.set_flag(V, MTE3)

    report = check(kernel, size=8 * copies, reference=lambda: {"y": [2] * 8 * copies})
    assert (kinds(report.findings), report.matches_reference) == (([], True) if ok else (["deadlock"], None))


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("set wait set wait", []),
        ("set set wait wait", ["flag_set_twice"]),
        ("set wait set", ["flag_leak"]),
        ("set wait wait", ["deadlock"]),
        ("set7 wait7", ["reserved_flag"]),
        ("lock unlock lock unlock", []),
        ("lock", ["lock_leak"]),
        ("unlock", ["lock_misuse"]),
        ("lock lock unlock", ["lock_misuse"]),
        ("lock unlock_elsewhere", ["lock_misuse"]),
        ("lock unlock_at_once", ["lock_misuse"]),
        ("arrive", ["flag_leak"]),
        ("arrive " * 15 + "meet " * 15, []),
        ("arrive " * 16 + "meet " * 16, ["flag_overflow"]),
    ],
)
def test_flags_and_locks_pair_up(calls, expected):
    def kernel(core, a):
        actions = {
            "set": lambda: core.set_flag(V, MTE3),
            "wait": lambda: core.wait_flag(V, MTE3),
            "set7": lambda: core.set_flag(V, MTE3, 7),
            "wait7": lambda: core.wait_flag(V, MTE3, 7),
            "lock": lambda: core.lock(V, 0),
            "unlock": lambda: core.unlock(V, 0),
            "unlock_elsewhere": lambda: core.unlock(MTE2, 0),
            "unlock_at_once": lambda: core.unlock(V, 0, blocking=False),
            "arrive": lambda: core.asc_sync_inter_arrive(V, 0),
            "meet": lambda: core.asc_sync_inter_wait(V, 0),
        }
        for call in calls.split():
            actions[call]()

    assert kinds(check(kernel, "950").findings) == expected


def test_a_mutex_does_not_order_a_pipe_with_itself():
    def kernel(core, x):
        tile = core.local_tensor(x.dtype, 8)
        for _ in range(2):
            core.lock(MTE2, 0)
            core.data_copy(tile, x, 8)
            core.unlock(MTE2, 0)

    only_error(check(kernel, "950"), "pipe_race", "write after write", "pipe_barrier(Pipe.MTE2)")


@pytest.mark.parametrize(("copied_out", "severities"), [(3, []), (8, ["warning"]), (16, ["error"])])
def test_computing_on_spare_bytes_matters_only_if_they_are_used(copied_out, severities):
    def kernel(core, a):
        tile, result = core.local_tensor(a.dtype, 64), core.local_tensor(a.dtype, 64)
        core.set_value(tile[:3], 1)
        sync(core, Pipe.S, V)
        core.muls(result, tile, 2)
        sync(core, V, MTE3)
        core.data_copy_pad(a, result, copied_out)

    found = check(kernel).findings
    assert [(f.kind, f.severity, f.start) for f in found] == [
        ("uninitialised_read", s, 12) for s in severities
    ]


def test_other_uninitialised_reads():
    def accumulates(core, x):
        total = core.local_tensor(x.dtype, 8, name="total")
        core.muls(total, total, 0)

    def loads(core, x):
        core.get_value(core.local_tensor(x.dtype, 8)[0])

    def reads_workspace(core, w):
        tile = core.local_tensor(w.dtype, 64)
        core.data_copy(tile, w, 64)
        sync(core, MTE2, MTE3)
        core.data_copy(w, tile, 64)

    only_error(check(accumulates), "uninitialised_read", "muls", "32 B of total")
    only_error(check(loads), "uninitialised_read", "scalar load")
    only_error(check(reads_workspace), "uninitialised_read", "nothing in the launch has written")


def test_a_copy_that_rounds_down_to_nothing():
    def kernel(core, x):
        core.data_copy(core.local_tensor(x.dtype, 8), x, 7)

    found = [check(kernel, platform).findings for platform in ("a2", "310p")]
    assert [(f.kind, f.severity) for (f,) in found] == [("zero_length_copy", s) for s in ("warning", "error")]


def test_misalignment():
    def copies(core, x):
        core.data_copy(core.local_tensor(x.dtype, 16)[1:], x, 8)

    def loads(core, x):
        core.get_value(x.view("uint8")[2:].view("int32")[0])

    finding = only_error(check(copies, cores=2), "misaligned")
    assert (finding.cores, finding.pipes, finding.start) == ((0, 1), (MTE2,), 4)
    only_error(check(loads), "misaligned", "multiple of 4")


@pytest.mark.parametrize("puts_back", [True, False])
def test_a_block_that_runs_beyond_the_final_block_must_put_back_what_it_read(puts_back):
    def kernel(core, a):
        tile = core.local_tensor(a.dtype, 8)
        core.data_copy(tile, a[5 if puts_back else 0 :], 8)
        sync(core, MTE2, MTE3)
        core.data_copy(a[5:], tile, 8)

    assert kinds(check(kernel, "310p", size=8).findings) == [
        "block_overrun" if puts_back else "out_of_bounds"
    ]


@pytest.mark.parametrize(("size", "expected"), [(184 * 1024, []), (184 * 1024 + 32, ["reserved_ub"])])
def test_the_reserved_top_of_ub(size, expected):
    def kernel(core, x):
        core.data_copy(core.local_tensor("uint8", size), x, 8)

    report = check(kernel)
    assert (report.ok, kinds(report.findings)) == (True, expected)


def test_limits_are_stated(monkeypatch):
    def kernel(core, a):
        tile = filled(core, 8)
        for i in core.loop(30):
            core.data_copy(a[8 * i :], tile, 8)

    assert kinds(check(kernel, cores=2).findings) == ["same_value_overlap"]
    monkeypatch.setattr(gm, "MAX_GRADED", 10)
    assert kinds(check(kernel, cores=2).findings) == ["not_fully_checked", "same_value_overlap"]
    monkeypatch.setattr(log, "MAX_ROWS", 50)
    with pytest.raises(InputError, match="limited to 50 accesses"):
        check(kernel, cores=2)


@pytest.mark.parametrize(("trips", "severities"), [(1, ["warning"]), (3, ["error", "warning"])])
def test_a_harmless_order_of_two_instructions_hides_no_harmful_one(trips, severities):
    def kernel(core, a):
        tile = filled(core, 8)
        for _ in core.loop(trips):
            core.get_value(a[0], cached=False)
            core.data_copy(a, tile, 8)
            core.pipe_barrier(MTE3)

    assert [(f.kind, f.severity) for f in check(kernel).findings] == [("pipe_race", s) for s in severities]


def test_an_equal_first_value_hides_no_later_conflict():
    def kernel(core, x, a):
        tile = core.local_tensor(x.dtype, 8)
        for i in core.loop(1 + core.block_idx):
            core.data_copy(tile, x[8 * i :], 8)
            sync(core, MTE2, MTE3)
            core.data_copy(a, tile, 8)
            sync(core, MTE3, MTE2)

    only_error(check(kernel, cores=2), "core_race")


def test_an_unsigned_offset_that_wraps_in_64_bits():
    def kernel(core, a):
        core.set_value(a[2**64 - 1], 1)
        core.data_cache_clean_and_invalid(a[2**64 - 1])
        core.set_value(a[0], 1, cached=False)

    report = check(kernel, reference=lambda a: {"a": a})
    only_error(report, "out_of_bounds")
    assert not report.matches_reference


@pytest.mark.parametrize(
    ("calls", "words"),
    [("alloc alloc", "free one first"), ("alloc free free", "already free"), ("deque", "empty")],
)
def test_a_queue_that_is_misused(calls, words):
    def kernel(core, a):
        queue, tiles = core.queue("vecin", a.dtype, 8), []
        actions = {
            "alloc": lambda: tiles.append(queue.alloc_tensor()),
            "free": lambda: queue.free_tensor(tiles[0]),
            "deque": queue.deque,
        }
        for call in calls.split() * core.block_idx:
            actions[call]()

    assert only_error(check(kernel, cores=2), "queue_misuse", words).cores == (1,)


@pytest.mark.parametrize(("factor", "expected"), [(0, "same_value_overlap"), (1, "core_race")])
def test_a_scalar_computed_from_an_input_is_followed(factor, expected):
    def kernel(core, x, a):
        core.set_value(a[0], core.get_value(x[0]).astype("int32") + factor * core.block_idx)
        core.data_cache_clean_and_invalid()

    assert kinds(check(kernel, cores=2).findings) == [expected]
