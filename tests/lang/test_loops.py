"""`core.loop` and shared recordings against their twin: the same kernel with `range`, core by core."""

import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest
from building import flat, program, run

import npusim
from npusim.frontends.python.record import open_session, record_core
from npusim.lang import Pipe
from npusim.launch.launch import prepare
from npusim.program.program import recorded


def both_ways(kernel, **options):
    folded = program(lambda core, x, y: kernel(core, core.loop, x, y), **options)
    plain = program(lambda core, x, y: kernel(core, range, x, y), **{**options, "record_once": False})
    assert [flat(core) for core in folded.cores] == [flat(core) for core in plain.cores]
    return sum(1 for _ in recorded(folded.cores[0].body))


EXPRESSIONS = [
    lambda i, j, k: i * 64 + j * k,
    lambda i, j, k: (i + k) % 3 * 1000 + j,
    lambda i, j, k: i // 4 + j // k,
    lambda i, j, k: min(i * k, 50) + max(j, 3),
    lambda i, j, k: 7 if i == k else 9 + j,
    lambda i, j, k: 7 if i + j < 2 * k else 11,
    lambda i, j, k: 7 if j - i != k else 11,
    lambda i, j, k: i * j,
    lambda i, j, k: (i & 1) + (j >> 1) + abs(k - i),
    lambda i, j, k: 1000 - i * np.int64(k) - j,
    lambda i, j, k: [3, 1, 4][j % 3] + (i * 6) // 2,
    lambda i, j, k: int(i / 2.0) if j >= 2.5 else 0,
    lambda i, j, k: 5 if not i % k else -j + 100,
]


@pytest.mark.parametrize("seed", range(80))
def test_a_folded_loop_is_the_unrolled_one(seed):
    rng = random.Random(seed)
    address, size, condition = (rng.choice(EXPRESSIONS) for _ in range(3))
    outer, inner, k, buffers = rng.randint(0, 40), rng.randint(0, 12), rng.randint(1, 9), rng.randint(1, 3)
    triangular, cores = rng.random() < 0.2, rng.choice([1, 5])

    def kernel(core, loop, x, y):
        queue = core.queue("vecin_vecout", "uint8", 4096, buffers=buffers)
        for i in loop(core.block_idx, outer):
            for j in loop(*((i % 5 if triangular else inner, 0, -1) if seed % 4 else (1,))):
                tile = queue.alloc_tensor()
                core.data_copy_pad(tile, x[address(i, j, k) :], 1 + size(i, j, k) % 2 if seed % 3 else 64)
                queue.enque(tile)
                if condition(i, j, k) > 8:
                    core.set_value(queue.deque()[(i * 31 + j) % 11 : 100 : 11], 1)
                else:
                    core.data_copy(y[i * 64 :], queue.deque(), 64)
                queue.free_tensor(tile)

    both_ways(kernel, cores=cores, record_once=True)


def test_a_long_loop_with_a_short_last_tile_records_a_few_trips():
    def kernel(core, loop, x, y):
        ub = [core.local_tensor("uint8", 256) for _ in range(2)]
        for i in loop(2001):
            if i >= 2:
                core.wait_flag(Pipe.MTE3, Pipe.MTE2, i % 2)
            core.data_copy_pad(ub[i % 2], x[i * 256 :], min(256, 512_007 - i * 256))
            core.set_flag(Pipe.MTE3, Pipe.MTE2, i % 2)

    assert both_ways(kernel) < 25


def test_variables_that_the_kernel_carries_between_trips_stay_right():
    def counter(core, loop, x, y):
        done = 0
        for _ in loop(50):
            core.scalar_ops(1)
            done += 3
        core.get_value(x[done])

    def toggle(core, loop, x, y):
        slot = 0
        for _ in loop(51):
            core.get_value(x[slot])
            slot = 1 - slot
        core.get_value(x[slot])

    def previous(core, loop, x, y):
        last = x
        for i in loop(50):
            core.get_value(last[0])
            last = x[i * 8 :]
        core.get_value(last[0])
        core.get_value(x[i])

    def early_exit(core, loop, x, y):
        for i in loop(1000):
            core.get_value(x[i])
            if i > 77:
                break
        core.get_value(y[i])

    def running_sum(core, loop, x, y):
        total = 0
        for i in loop(50):
            core.scalar_ops(1)
            total += i
        core.get_value(x[total])

    def first_index(core, loop, x, y):
        first = None
        for i in loop(50):
            core.scalar_ops(1)
            first = x[i:] if first is None else first
        core.get_value(first[0])

    assert both_ways(toggle) < 10
    assert both_ways(previous) < 10
    assert both_ways(early_exit) < 10
    assert both_ways(first_index) < 10
    both_ways(counter)
    both_ways(running_sum)


def test_state_that_lies_outside_plain_variables_keeps_a_loop_unrolled():
    def product(core, loop, x, y):
        for i, j in itertools.product(loop(20), loop(10)):
            core.get_value(x[i * 640 + j])

    def zipped(core, loop, x, y):
        for i, size in zip(loop(60), [1] * 30 + [2] * 30, strict=True):
            core.get_value(x[i : i + size])

    def iterator(core, loop, x, y):
        sizes = iter([1] * 30 + [2] * 30)
        for i in loop(60):
            core.get_value(x[i : i + next(sizes)])

    def member(core, loop, x, y):
        state = SimpleNamespace(inner=SimpleNamespace(done=0))
        for i in loop(60):
            state.inner.done += 1
            core.get_value(x[i : i + 1 + (state.inner.done > 30)])

    def array(core, loop, x, y):
        done = np.zeros(1)
        for i in loop(60):
            done += 1
            core.get_value(x[i : i + 1 + int(done[0] > 30)])

    def generator(core, loop, x, y):
        def offsets():
            for i in loop(60):
                yield i * 8

        for count, offset in enumerate(offsets()):
            core.get_value(x[offset : offset + 1 + (count > 30)])

    for kernel in (product, zipped, iterator, member, array, generator):
        both_ways(kernel)


@pytest.mark.parametrize(
    ("operator", "platform", "shape", "kernel"),
    [
        ("fill_diagonal_v2", "a2", (100_003, 77), "dense"),
        ("fill_diagonal_v2", "a2", (3000, 900), "dense"),
        ("fill_diagonal_v2", "310p", (50_001, 31), "dense"),
        ("fill_diagonal_v2", "950", (5, 7), "dense"),
        ("fill_diagonal_v2", "a2", (100_003, 77), "sparse"),
        ("fill_diagonal_v2", "a2", (3000, 900), "sparse"),
        ("fill_diagonal_v2", "950", (5000, 7), "sparse"),
        ("fill_diagonal_v2", "310p", (50_001, 31), "sparse_balanced"),
        ("add", "a2", (1001, 1003), "auto"),
    ],
)
def test_a_shared_recording_is_each_cores_own(operator, platform, shape, kernel):
    launch = prepare(operator, platform, shape, "float32", kernel)
    assert len({id(core.body[0]) for core in launch.program.cores}) < max(launch.plan.cores, 2)
    session = open_session(launch.kernel, launch.plan, launch.platform.hardware)
    own = [record_core(launch.kernel, launch.plan, session, core) for core in range(launch.plan.cores)]
    assert list(map(flat, launch.program.cores)) == list(map(flat, own))


def test_an_endless_loop_is_stopped_with_its_line():
    def kernel(core, x, y):
        core._recorder.session.budget = 1000
        while True:
            core.scalar_ops(1)

    with pytest.raises(npusim.KernelError, match=r"test_loops.py:\d+: .*limit.*core.loop"):
        run(kernel)
