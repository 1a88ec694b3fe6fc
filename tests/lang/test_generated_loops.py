"""`core.loop` gives the instructions of `range`, whatever Python its body uses, in flat memory."""

import random
import tracemalloc

import numpy as np
import pytest
from building import flat, program, run
from lang.generated_loops import STATES, kernel_of, source

import npusim
from npusim.frontends.python.loops import sharing
from npusim.frontends.python.loops import trips as running
from npusim.frontends.python.recording import recorder
from npusim.program.program import recorded

pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")


def assert_same(text):
    folded, plain = kernel_of(text), kernel_of(text)
    found = program(lambda core, x, y: folded(core, core.loop, x, y))
    expected = program(lambda core, x, y: plain(core, range, x, y))
    assert flat(found.cores[0]) == flat(expected.cores[0]), text[text.index("K = ") :]


@pytest.mark.parametrize("state", STATES)
def test_state_anywhere_is_seen(state):
    assert_same(source(state, state))


@pytest.mark.parametrize("seed", range(60))
def test_generated_kernels(seed):
    assert_same(source(seed))


def make_due(period):
    count = 0

    def due():
        nonlocal count
        count += 1
        return count % period == 0

    return due


def flushing(trips, loop=None):
    def kernel(core, x, y):
        due, tile = make_due(37), core.local_tensor("uint8", 1024)
        for i in (loop or core.loop)(trips):
            core.data_copy(tile, x[i * 1024 :], 1024)
            if due():
                core.pipe_barrier()
                core.data_copy(y[i * 1024 :], tile, 1024)
                core.pipe_barrier()

    return kernel


def counter(trips):
    def kernel(core, x, y):
        offset = 0
        for i in core.loop(trips):
            core.set_value(y[offset], core.get_value(x[i // 15]) + i)
            offset += 3

    return kernel


def unprovable(trips):
    def kernel(core, x, y):
        rng = random.Random(0)
        for i in core.loop(trips):
            rng.random()
            core.set_value(y[i], i)

    return kernel


def test_a_closure_that_counts_is_timed_as_with_range():
    assert run(flushing(400)).duration_us == run(flushing(400, range)).duration_us


@pytest.mark.parametrize("make", [flushing, counter, unprovable])
def test_the_memory_of_a_recording_is_flat(make):
    sizes, peaks = [], []
    for trips in (555, 4 * 555):
        tracemalloc.start()
        body = program(make(trips)).cores[0].body
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        sizes.append(sum(1 for _ in recorded(body)))
    assert sizes[1] <= sizes[0] < 200
    assert peaks[1] < peaks[0] + 400_000  # Python's free lists; the further trips would take over 1 MB


def test_compressed_trips_do_not_count_as_recorded(monkeypatch):
    monkeypatch.setattr(recorder, "MAX_RECORDED_BY_CORE", 1000)
    assert program(unprovable(3000)).instructions == 3000


class Tiles:
    SIZE = 64

    def __init__(self, core):
        self.core, self.side = core, 0
        self.buffers = [core.local_tensor("uint8", self.SIZE) for _ in range(2)]

    def load(self, source, count):
        self.side ^= 1
        self.core.data_copy_pad(self.buffers[self.side], source, count)


def test_ordinary_loops_are_skipped_with_no_annotation():
    """A billion trips would never end otherwise."""

    def kernel(core, x, y):
        tiles, total = Tiles(core), np.int64(64 * 10**9 - 7)
        for offset in core.loop(0, total, Tiles.SIZE):
            for view in [part[offset:] for part in (x, y)]:
                tiles.load(view, np.minimum(Tiles.SIZE, total - offset))
            if offset < 0:
                raise ValueError(f"{random.random()}")

    assert program(kernel).instructions == 2 * 10**9


def test_a_loop_that_can_never_end_says_why_it_cannot_skip(monkeypatch):
    monkeypatch.setattr(recorder, "_MANY_TRIPS", 100)
    with pytest.raises(npusim.KernelError, match=r"limit of 50,000,000 trips.*reach a Random"):
        program(unprovable(10**9))
    assert "cannot skip trips, as it can reach a Random" in program(unprovable(200)).warnings[0]


@pytest.mark.parametrize("seed", range(12))
def test_cores_share_a_recording_only_where_it_is_their_own(seed):
    text = (
        source(seed).replace("K = ", "K0 = ").replace("x, y):", "x, y):\n    K = K0 + core.block_idx // 3", 1)
    )
    shared, own = kernel_of(text), kernel_of(text)
    found = program(lambda core, x, y: shared(core, core.loop, x[core.block_idx * 512 :], y), cores=5)
    # `id` is beyond the proof, so each core is recorded.
    expected = program(lambda core, x, y: id(own(core, range, x[core.block_idx * 512 :], y)), cores=5)
    assert list(map(flat, found.cores)) == list(map(flat, expected.cores))


def of_the_core(rng):
    text = "b"
    for _ in range(rng.randint(1, 3)):
        form = rng.choice(
            ["{} // {}", "{} % {}", "{} * {}", "divmod({}, {})[1]", "min({}, {})", "{} * b // {}"]
        )
        text = f"({form.format(text, rng.choice([2, 3, 5, 30]))} + {rng.choice(['0', '1', 'b', 'b // 4'])})"
    return text


@pytest.mark.parametrize("seed", range(25))
def test_any_arithmetic_on_the_index_of_a_core(seed):
    rng = random.Random(seed)
    a, b, c, d = (of_the_core(rng) for _ in range(4))
    text = f"""
def kernel(core, loop, x, y):
    b = core.block_idx
    for i in loop({a}, {a} + 9 + {b} % 2, {rng.choice([1, 2])}):
        core.set_value(y[(i + {c}) % {rng.choice([2, 30, 1000])} * 3], core.get_value(x[{d}]) + {a})
    if {rng.choice([b, c, d])} > 7:
        core.scalar_ops(1)
"""
    kernel = kernel_of(text)
    found = program(lambda core, x, y: kernel(core, core.loop, x, y), cores=20)
    expected = program(lambda core, x, y: id(kernel(core, range, x, y)), cores=20)
    assert list(map(flat, found.cores)) == list(map(flat, expected.cores)), text


@pytest.mark.parametrize("seed", range(25))
def test_a_strided_view_whose_ends_move_with_the_core_and_the_trip(seed):
    rng = random.Random(seed)
    start, stop = (f"{of_the_core(rng)} + i * {rng.choice([0, 1, 3])}" for _ in range(2))
    text = f"""
def kernel(core, loop, x, y):
    b = core.block_idx
    for i in loop({rng.choice([1, 40])}):
        core.set_value(y[{start} : {stop} + {rng.choice([0, 50])} : {rng.choice([2, 7, 64])}], 1)
"""
    kernel = kernel_of(text)
    found = program(lambda core, x, y: kernel(core, core.loop, x, y), cores=20)
    expected = program(lambda core, x, y: id(kernel(core, range, x, y)), cores=20)
    assert list(map(flat, found.cores)) == list(map(flat, expected.cores)), text


def test_cores_share_a_strided_view_of_one_length():
    def kernel(core, x, y):
        start = core.block_idx * 100
        core.set_value(y[-(-start // 7) * 7 : start + 100 : 7], 1)
        core.scalar_ops(1)

    assert len({id(core.body[-1]) for core in program(kernel, cores=48).cores}) == 2


def test_a_side_effect_reaches_cores_that_an_earlier_one_could_have_served():
    seen = [0]

    def kernel(core, x, y):
        if core.block_idx % 2:
            seen[0] += 1
        core.scalar_ops(seen[0])

    assert [core.body[0].count for core in program(kernel, cores=6).cores] == [0, 1, 1, 2, 2, 3]


def test_cores_that_split_rows_and_columns_share_recordings():
    def kernel(core, x, y):
        row, column = divmod(core.block_idx, 12)
        for i in core.loop(column * 32 // 12, (column + 1) * 32 // 12):
            core.get_value(x[row * 32 + i])
        for i in core.loop(core.block_idx, 4800, 48):
            core.get_value(x[i])
        core.scalar_ops(1)

    assert len({id(core.body[-1]) for core in program(kernel, cores=48).cores}) == 2


@pytest.mark.parametrize("offset", [lambda i: i * 64 & 0xFFFFFFFF, lambda i: np.uint32(64) * i])
def test_an_offset_that_wraps_is_skipped_between_its_wraps(offset):
    def kernel(core, x, y):
        for i in core.loop(10**9):
            core.get_value(x[offset(i)])

    assert program(kernel).instructions == 10**9


def test_on_an_unknown_python_every_trip_and_core_runs(monkeypatch):
    monkeypatch.setattr(recorder, "_MANY_TRIPS", 10)
    for module in (running, sharing):
        monkeypatch.setattr(module, "KNOWS_BYTECODE", False)

    def kernel(core, x, y):
        for i in core.loop(20):
            core.get_value(x[i])
        core.scalar_ops(1)

    found = program(kernel, cores=3)
    assert "only the bytecode of CPython" in found.warnings[0]
    assert len({id(core.body[-1]) for core in found.cores}) == 3
