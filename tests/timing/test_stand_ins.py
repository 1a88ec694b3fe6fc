"""Stepping one core for all that run the same code, against stepping each."""

import pytest
from building import program, run
from timing.long_kernels import assert_close, wide_launch

from npusim.errors import DeadlockError
from npusim.lang import Pipe
from npusim.platforms import load_platform
from npusim.timing import stand_ins
from npusim.timing.engine import time_cold_and_warm, time_program
from npusim.views.summary import summary_rows

CORES, TRIPS, TILE = 16, 96, 1024


@pytest.fixture
def at_any_size(monkeypatch):
    monkeypatch.setattr(stand_ins, "LEAST_INSTRUCTIONS", 0)
    monkeypatch.setattr(stand_ins, "_pays", lambda *_: True)


def test_generated_kernels_come_out_as_if_each_core_were_stepped(at_any_size):
    seen = set()
    for seed in 1, 14, *range(24, 29), 36, 37, 718:  # in the last, cores that read the same drift into step
        launch, hardware, warm, _ = wide_launch(seed, 90 if seed < 700 else 200)
        if (fast := time_program(launch, hardware, warm=warm)).stand_ins:
            assert_close(fast, time_program(launch, hardware, warm=warm, exact=True))
            seen |= {seed % 5, "warm" if warm else "cold"}
    assert len(seen) == 5 + 2


def sweep(core, x, place, trips=TRIPS, work=3000, size=TILE):
    held = core.local_tensor("uint8", size)
    for i in core.loop(trips):
        core.data_copy(held, x[place(i) * size :], size)
        core.pipe_barrier()
        core.scalar_ops(work)


def apart(core, x, y):
    core.mark("start")
    sweep(core, x, lambda i: core.block_idx * TRIPS + i, TRIPS - 7 * (int(core.block_idx) == CORES - 1))
    core.mark("end")


def memory_is_the_limit_for_a_while(core, x, y):
    apart(core, x, y)
    sweep(core, y, lambda i: core.block_idx * 8 + i, 8, 0, 2**17)


def each_ends_in_what_the_next_has_read(core, x, y):
    sweep(core, x, lambda i: core.block_idx * (TRIPS // 2) + i)


def all_read_the_same(core, x, y):
    sweep(core, x, lambda i: i)


def all_add_to_one_place(core, x, y):
    for _ in core.loop(400):
        core.asc_atomic_add(y.view("int32"), 1)
        core.scalar_ops(2000)


def they_meet(core, x, y):
    apart(core, x, y)
    core.sync_all()


def sets_conflict_on_some_cores(core, x, y):
    for _ in core.loop(4):
        for tensor, first, lines in (x, 0, 160), (y, 2048, 80):
            for i in core.loop(lines):
                core.get_value(tensor[first + (core.block_idx * lines + i) * 64])
                core.scalar_ops(20)


def a_small_input_is_shared_late(core, x, y):
    held = core.local_tensor("uint8", 4096)
    for i in core.loop(200):
        core.get_value(x[(core.block_idx * 64 + i) * 128])
        core.scalar_ops(2000)
        core.data_copy(y[(core.block_idx * 200 + i) * 4096 :], held, 4096)


def a_short_burst_comes_first(core, x, y):
    held = core.local_tensor("uint8", 4096)
    core.mark("start")
    for i in core.loop(44):
        core.data_copy(held, x[(core.block_idx * 44 + i) * 4096 :], 4096)
    core.pipe_barrier()
    core.mark("end")
    for _ in core.loop(200):
        core.scalar_ops(9000)


def only_the_first_is_ever_aligned(core, x, y):
    held = core.local_tensor("uint8", TILE)
    for plane in core.loop(2):
        for i in core.loop(TRIPS):
            core.data_copy(
                held, x[plane * (2**22 + 64) + core.block_idx * (2**17 + 4) + i * TILE + 64 :], TILE
            )
            core.scalar_ops(3000)


def reading_twice(core, x, y):
    for _ in range(2):
        apart(core, x, y)


@pytest.mark.parametrize(
    ("kernel", "overrides", "count"),
    [
        (apart, {}, 2),
        (reading_twice, {}, 2),
        (reading_twice, {"l2.bytes": 2**20}, 0),
        (memory_is_the_limit_for_a_while, {"hbm.bandwidth_gb_s": 400}, 0),
        (each_ends_in_what_the_next_has_read, {}, 0),
        (all_read_the_same, {}, 0),
        (all_add_to_one_place, {}, 0),
        (they_meet, {}, 0),
        (sets_conflict_on_some_cores, {}, 4),
        (a_small_input_is_shared_late, {}, 0),
        (a_short_burst_comes_first, {"hbm.bandwidth_gb_s": 800}, 0),
        (only_the_first_is_ever_aligned, {}, 0),
    ],
)
def test_cores_that_differ_or_feel_each_other_are_stepped(at_any_size, kernel, overrides, count):
    platform = load_platform("950").override(overrides)
    launch = program(kernel, platform, cores=CORES)
    fast, exact = (time_program(launch, platform.hardware, exact=each) for each in (False, True))
    assert (fast.stand_ins, exact.stand_ins) == (count, 0)
    assert_close(fast, exact)
    for core, twin in zip(fast.cores, exact.cores, strict=True):
        assert core.start_ps == twin.start_ps
        assert {"": core.end_ps, **core.marks} == pytest.approx({"": twin.end_ps, **twin.marks}, rel=0.005)


@pytest.mark.parametrize("kernel", [apart, each_ends_in_what_the_next_has_read])
def test_cold_and_warm_together_are_each_as_alone(at_any_size, kernel):
    launch, hardware = program(kernel, cores=CORES), load_platform("a2").hardware
    alone = tuple(time_program(launch, hardware, warm=warm) for warm in (False, True))
    assert time_cold_and_warm(launch, hardware) == alone


def test_cores_that_come_back_to_one_address_are_all_stepped(at_any_size):
    def kernel(core, x, y):
        held = core.local_tensor("uint8", 512)
        for turn in core.loop(4):
            core.get_value(x[turn * 64])
            for i in core.loop(40):
                core.data_copy(y[((core.block_idx * 4 + turn) * 40 + i) * 512 :], held, 512)

    launch, hardware = program(kernel, cores=48), load_platform("a2").hardware
    assert_close(*(time_program(launch, hardware, warm=True, exact=each) for each in (False, True)))


def test_a_deadlock_names_its_own_core(at_any_size):
    def kernel(core, x, y):
        apart(core, x, y)
        if int(core.block_idx) == CORES - 1:
            core.wait_flag(Pipe.MTE2, Pipe.V, 3)

    with pytest.raises(DeadlockError, match=f"core {CORES - 1}"):
        time_program(program(kernel, cores=CORES), load_platform("a2").hardware)


def test_a_result_says_so_and_its_timeline_has_every_core():
    def kernel(core, x, y):
        for i in core.loop(200):
            core.get_value(x[(core.block_idx * 200 + i) * 512])
            core.scalar_ops(2000)
            for _ in range(20):
                core.pipe_barrier(Pipe.V)

    fast, exact = (run(kernel, cores=CORES, exact=each) for each in (False, True))
    assert (fast.to_dict()["stand_ins"], exact.stand_ins) == (1, 0)
    assert "Stand-ins" in dict(summary_rows(fast)) and "Stand-ins" not in dict(summary_rows(exact))
    assert fast.timeline.groupby("core").size().equals(exact.timeline.groupby("core").size())
    assert sum(part.time_us for part in fast.explanation.critical_path) == pytest.approx(fast.duration_us)
