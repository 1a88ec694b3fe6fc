"""The engine as a whole: against its oracle, its bounds and its own shortcuts."""

import random

import pytest
from building import program, run
from timing.oracle import oracle_end_times
from timing.random_kernels import random_kernel

import npusim
from npusim.lang import Pipe
from npusim.launch.launch import prepare
from npusim.platforms import load_platform
from npusim.program.program import count_instructions
from npusim.timing import engine
from npusim.timing.bounds import lower_bounds_us
from npusim.timing.engine import time_cold_and_warm, time_program
from npusim.timing.start import start_times

SHALLOW = {"mte2.queue_depth": 2, "mte3.queue_depth": 1, "vector.queue_depth": 3, "hbm.bandwidth_gb_s": 40}


def random_launch(seed):
    name = ("a2", "950", "kirin")[seed % 3]
    platform = load_platform(name, {"cores": 4} | (SHALLOW if seed % 2 else {}))
    kernel = random_kernel(seed, platform.hardware.sync.mutex_ids > 0)
    return program(kernel, platform, cores=1 + seed % 4), platform


@pytest.mark.parametrize("seed", range(90))
def test_the_engine_agrees_with_a_process_for_each_pipe(seed):
    recorded, platform = random_launch(seed)
    timing = time_program(recorded, platform.hardware, exact=True)
    assert [core.end_ps for core in timing.cores] == oracle_end_times(recorded, platform.hardware)


@pytest.mark.parametrize("seed", range(30))
def test_a_lowering_that_runs_twice_is_as_two_lowerings(monkeypatch, seed):
    recorded, platform = random_launch(seed)
    once = time_program(recorded, platform.hardware, warm=True, exact=True)
    monkeypatch.setattr(engine, "SKIP_MIN_INSTRUCTIONS", 0)
    assert time_program(recorded, platform.hardware, warm=True, exact=True) == once


@pytest.mark.parametrize("seed", range(8))
def test_vector_work_that_moves_through_ub_costs_what_each_trip_does(seed):
    def kernel(core, x, y):
        rng, ub = random.Random(seed), core.local_tensor("float32", 40_000)
        for _ in range(6):
            call, count = rng.choice([core.add, core.div]), rng.choice([64, 512])
            trips, pitches = rng.choice([5, 30]), [rng.choice([0, 8, 512]) for _ in range(3)]
            for outer in core.loop(trips):
                for inner in core.loop(20):
                    call(*(ub[n * 12_000 + outer * 8 + inner * p :] for n, p in enumerate(pitches)), count)

    recorded, hardware = program(kernel, cores=2), load_platform("a2").hardware
    timing = time_program(recorded, hardware, exact=True)
    assert [core.end_ps for core in timing.cores] == oracle_end_times(recorded, hardware)


@pytest.mark.parametrize("seed", range(90))
def test_no_random_program_beats_its_bound(seed):
    recorded, platform = random_launch(seed)
    small = {"l2.bytes": 2**16} if seed % 5 == 0 and platform.hardware.l2.bytes else {}
    hardware = platform.override(small).hardware
    for warm, timing in enumerate(time_cold_and_warm(recorded, hardware)):
        assert timing.duration_ps / 1e6 >= max(lower_bounds_us(recorded, hardware, bool(warm)).values())


@pytest.mark.parametrize("platform", ["a2", "950", "310p", "kirin"])
@pytest.mark.parametrize("kernel", ["sparse", "dense"])
@pytest.mark.parametrize("l2", ["cold", "warm"])
def test_no_fill_beats_its_bound(platform, kernel, l2):
    for shape in ((3, 3), (400_000, 7), (20_000, 1001)):
        result = npusim.simulate(
            "fill_diagonal_v2", platform=platform, shape=shape, dtype="int16", wrap=True, kernel=kernel, l2=l2
        )
        assert result.duration_us >= max(result.lower_bounds_us.values()) > 0


def test_the_bound_is_tight_where_memory_is_the_limit():
    result = npusim.simulate(
        "fill_diagonal_v2", platform="a2", shape=(10**6, 100), dtype="float32", wrap=True, kernel="dense"
    )
    assert 1 <= result.duration_us / result.lower_bounds_us["hbm"] < 1.05


@pytest.mark.parametrize(
    ("operator", "shape", "kernel", "attrs"),
    [
        ("add", (4096, 8192), "auto", {"tile": 16384, "buffers": 1}),
        ("add", (2048, 8192), "auto", {"tile": 4096, "buffers": 2}),
        ("fill_diagonal_v2", (10**6, 100), "dense", {"wrap": True}),
        ("fill_diagonal_v2", (10**6, 100), "sparse", {"wrap": True}),
    ],
)
def test_a_20_cycle_stagger_moves_a_long_run_by_under_one_percent(operator, shape, kernel, attrs):
    launch = prepare(operator, "a2", shape, "float16", kernel, attrs)
    hardware, cycle_ps = launch.platform.hardware, 1e6 / launch.platform.hardware.clock_mhz
    for starts in (start_times(hardware, 48), [0] * 48):
        staggered = [start + round(core * 20 * cycle_ps) for core, start in enumerate(starts)]
        before, after = (
            time_program(launch.program, hardware, starts_ps=s).duration_ps for s in (starts, staggered)
        )
        assert after == pytest.approx(before, rel=0.01)


def test_results_are_deterministic():
    recorded, platform = random_launch(7)
    assert time_program(recorded, platform.hardware) == time_program(recorded, platform.hardware)


@pytest.mark.parametrize("seed", range(12))
def test_long_scalar_loops_in_few_pieces_are_within_half_a_percent(seed):
    rng = random.Random(seed)
    columns = rng.choice([3, 40, 127, 300, 2000])
    options = {
        "platform": rng.choice(["a2", "950", "310p", "kirin"]),
        "shape": (rng.randint(60_000, 120_000) * max(1, 16 // columns), columns),
        "dtype": rng.choice(["int8", "float32"]),
        "l2": rng.choice(["cold", "warm"]),
        "overrides": {"cores": rng.choice([8, 48]), "dcache.fills_in_flight": rng.choice([1, 2, 8])},
    }
    fast, exact = (
        npusim.simulate("fill_diagonal_v2", wrap=True, kernel="sparse", exact=exact, **options)
        for exact in (False, True)
    )
    assert fast.duration_us == pytest.approx(exact.duration_us, rel=0.005)


@pytest.mark.parametrize("seed", range(16))
def test_trains_of_small_copies_are_within_half_a_percent(seed):
    rng = random.Random(seed)
    length, gap, writes = (
        rng.choice([128, 128, 200, 256, 512, 1024]),
        rng.choice([0, 0, 0, 24, 128]),
        rng.random() < 0.3,
    )
    overrides = {"hbm.bandwidth_gb_s": rng.choice([60, 1500]), "l2.bytes": rng.choice([2**20, 2**27])}

    def kernel(core, x, y):
        ub = core.local_tensor("uint8", length)
        for i in core.loop(5000):
            at = (core.block_idx * 5000 + i) * (length + gap)
            core.data_copy_pad(*((y[at:], ub) if writes else (ub, x[at:])), length)

    platform = rng.choice(["a2", "950"])
    fast, exact = (
        run(kernel, platform, overrides, exact=exact, cores=3, size=2**25) for exact in (False, True)
    )
    assert fast.duration_us == pytest.approx(exact.duration_us, rel=0.005)
    assert fast.traffic["copied_in_bytes"] == exact.traffic["copied_in_bytes"]


@pytest.mark.parametrize("kernel", ["sparse", "dense"])
def test_a_recording_does_not_grow_with_the_tensor(kernel):
    small, large = (
        prepare("fill_diagonal_v2", "a2", (rows, 128), "float32", kernel, {"wrap": True})
        .program.cores[5]
        .body
        for rows in (2**18, 2**22)
    )
    assert len(repr(large)) < 1.3 * len(repr(small))
    if kernel == "sparse":
        assert count_instructions(large) == count_instructions(small) == 4


def test_deadlock_names_the_core_the_pipe_and_the_flag():
    def kernel(core, x, y):
        for i in core.loop(100 if core.block_idx == 2 else 1):
            if i > 0:
                core.wait_flag(Pipe.V, Pipe.MTE2, 1)

    with pytest.raises(
        npusim.DeadlockError, match=r"core 2: PIPE_MTE2 .* V_MTE2 id 1 \(0 sets, 99 waits\) at test_engine"
    ):
        run(kernel, cores=3)


def test_a_full_queue_can_deadlock_a_wait_that_comes_before_its_set():
    def kernel(copies):
        def body(core, x, y):
            ub = core.local_tensor("uint8", 32)
            core.wait_flag(Pipe.V, Pipe.MTE2)
            for _ in range(copies):
                core.data_copy(ub, x, 32)
            core.set_flag(Pipe.V, Pipe.MTE2)

        return body

    assert run(kernel(15)).duration_us > 0
    with pytest.raises(npusim.DeadlockError):
        run(kernel(16))


def test_a_core_that_never_arrives_is_a_deadlock():
    with pytest.raises(npusim.DeadlockError, match="waits for other cores"):
        run(lambda core, x, y: core.sync_all() if core.block_idx else None, cores=2)


def test_too_many_instructions_are_refused_before_they_run():
    def kernel(core, x, y):
        for _ in core.loop(10**12):
            core.scalar_ops(1)

    with pytest.raises(npusim.InputError, match=r"1,000,000,000,000 instructions.*larger tiles"):
        run(kernel, exact=True)
