"""Seeded random kernels that cannot deadlock."""

import random

from npusim.lang import Pipe

PIPES = list(Pipe)


def _step(rng, depth, has_mutexes):
    """A function of the core, the tensors and the GM offset."""
    size, pipe, other = 32 * rng.choice([1, 4, 17, 256]), *rng.sample(PIPES, 2)
    a, b, count, pitch = rng.randrange(3), rng.randrange(3), rng.randint(1, 300), rng.choice([1, 48, 64, 700])
    l2, rows = rng.random() < 0.8, rng.randint(1, 8)

    def flag(core, x, y, ub, at):
        core.set_flag(pipe, other, 3)
        core.data_copy(ub[a], x[at:], 64)
        core.wait_flag(pipe, other, 3)

    def locked(core, x, y, ub, at):
        core.lock(pipe, a)
        core.data_copy(ub[a], x[at:], size)
        core.unlock(pipe, a)

    choices = [
        lambda core, x, y, ub, at: core.data_copy(ub[a], x[at:], size, l2=l2),
        lambda core, x, y, ub, at: core.data_copy(y[at:], ub[a], size, l2=l2),
        lambda core, x, y, ub, at: core.data_copy_pad(ub[a], y[at:].rows(rows, count, 1000)),
        lambda core, x, y, ub, at: core.data_copy_pad(y[at:].rows(rows, count, 1000), ub[a]),
        lambda core, x, y, ub, at: core.add(*(ub[n].view("float32") for n in (a, b, 0)), size // 4),
        lambda core, x, y, ub, at: core.set_value(ub[a][at % 7 : 500 : 7], 1),
        lambda core, x, y, ub, at: core.set_value(ub[b][:count], core.get_value(ub[a][:count]) + 1),
        lambda core, x, y, ub, at: core.set_value(y[at : at + count * pitch : pitch], 1),
        lambda core, x, y, ub, at: core.get_value(x[at : at + count * pitch : pitch]),
        lambda core, x, y, ub, at: core.data_cache_preload(x[at : at + 128]),
        lambda core, x, y, ub, at: core.data_cache_clean_and_invalid(y[at : at + 64] if l2 else None),
        lambda core, x, y, ub, at: core.data_sync_barrier(),
        lambda core, x, y, ub, at: core.pipe_barrier(pipe or None),
        lambda core, x, y, ub, at: core.sync_all(),
        flag,
        flag,
        *([locked] * 2 * has_mutexes),
    ]
    if depth < 2 and rng.random() < 0.25:
        body = [_step(rng, depth + 1, has_mutexes) for _ in range(rng.randint(1, 4))]
        trips, stride = rng.randint(0, 9), rng.choice([0, 100, 8192])

        def loop(core, x, y, ub, at):
            core.scalar_ops(1)
            for i in core.loop(trips):
                core.scalar_ops(1)
                for step in body:
                    step(core, x, y, ub, at + i * stride)
            core.scalar_ops(1)

        return loop
    return rng.choice(choices)


def random_kernel(seed, has_mutexes):
    rng = random.Random(seed)
    steps = [_step(rng, 0, has_mutexes) for _ in range(rng.randint(3, 14))]
    spacing = rng.choice([0, 4100, 2**20])

    def kernel(core, x, y):
        core.fetch_tiling()
        ub = [core.local_tensor("uint8", 8192 + 256) for _ in range(3)]
        for step in steps:
            step(core, x, y, ub, core.block_idx * spacing)

    return kernel
