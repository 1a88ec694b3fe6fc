"""Seeded kernels that loop for long, and the bounds that a shortcut must keep on them."""

import random

import numpy as np
import pytest
from building import program

from npusim.lang import Pipe
from npusim.platforms import load_platform

MOVED = ("copied_in_bytes", "copied_out_bytes", "hbm_read_bytes", "hbm_written_bytes")


def assert_close(fast, exact):
    assert fast.duration_ps == pytest.approx(exact.duration_ps, rel=0.01)
    busy, exact_busy = (np.sum([core.busy_ps for core in each.cores], axis=0) for each in (fast, exact))
    assert busy == pytest.approx(exact_busy, rel=0.02)
    for name in MOVED:
        assert getattr(fast.traffic, name) == pytest.approx(getattr(exact.traffic, name), rel=0.02), name


def _stage(rng, cores, most_trips, alike=False):
    """One loop of a kernel, as a function of the core and the tensors, and the bytes that it spans."""
    tile = rng.choice([256, 1024, 2048, 4096, 8192, 8192, 32 * rng.randint(4, 256)])
    trips, buffers = rng.randint(most_trips // 3, most_trips), rng.randint(1, 2)
    inputs, writes = rng.choice([0, 1, 1, 1, 2]), rng.random() < 0.8
    adds, operators = rng.choice([1, 1, 2, 12]), rng.choice([0, 0, 10, 300])
    split = rng.choice(["blocks", "blocks", "blocks", "interleaved", "backwards", "again", "shared"])
    uneven = rng.choice([0, 0, 1, trips // (2 * cores)])
    gap, kept, in_place = rng.choice([0, 0, 0, 512]), rng.random() < 0.85, rng.random() < 0.25
    scalar = rng.choice([None] * 6 + ["load", "store", "table", "meet", "only"])
    if alike:
        kept, scalar = True, None if scalar == "meet" else scalar
    rounds, pitch = rng.choice([1, 1, 1, 2]), tile + gap
    span = cores * trips * pitch

    def place(core, i):
        own = core.block_idx * trips
        return (
            pitch
            * {
                "blocks": own + i,
                "interleaved": i * cores + core.block_idx,
                "backwards": own + trips - 1 - i,
                "again": own,
                "shared": i,
            }[split]
        )

    def trip(core, x, y, queues, i):
        core.scalar_ops(operators)
        if scalar in ("load", "table", "only"):
            core.get_value(x[2 * span + (core.block_idx * trips + i) * 64 * (scalar != "table")])
        if scalar == "store":
            core.set_value(y[span + (core.block_idx * trips + i) * 128], 1)
        if scalar == "only":
            return
        at, (*ins, out) = place(core, i), queues
        for number, queue in enumerate(ins):
            held = queue.alloc_tensor()
            core.data_copy(held, (y if in_place else x)[number * span + at :], tile, l2=kept)
            queue.enque(held)
        tiles, result = [queue.deque() for queue in ins], out.alloc_tensor()
        for _ in range(adds):
            core.adds(result.view("float32"), (tiles or [result])[-1].view("float32"), 1, tile // 4)
        for queue, held in zip(ins, tiles, strict=True):
            queue.free_tensor(held)
        out.enque(result)
        result = out.deque()
        if writes:
            core.data_copy(
                y[(core.block_idx * trips + i) * pitch if split == "shared" else at :], result, tile
            )
        out.free_tensor(result)
        if scalar == "meet":
            core.sync_all()

    def stage(core, x, y):
        places = ["vecin"] * inputs + ["vecout"]
        queues = [core.queue(where, "uint8", tile, buffers=buffers) for where in places]
        shorter = int(core.block_idx) // (cores - 1 if alike else 1) * uneven * (scalar != "meet")
        for _ in core.loop(rounds):
            for i in core.loop(trips - shorter):
                trip(core, x, y, queues, i)
        core.pipe_barrier(Pipe.V)

    stage.about = f"{tile=} {trips=} {buffers=} {inputs=} {writes=} {adds=} {operators=} {split} {uneven=} "
    stage.about += f"{gap=} {kept=} {in_place=} {scalar=} {rounds=}"
    return stage, span * max(inputs + writes * (not in_place), 1)


def _launch(rng, stages, platform, size, chip):
    def kernel(core, x, y):
        core.fetch_tiling()
        for stage in stages:
            stage(core, x, y)

    hardware, about = platform.hardware, f"{chip}: " + "; ".join(stage.about for stage in stages)
    return program(kernel, platform, cores=hardware.cores, size=size), hardware, rng.random() < 0.4, about


def long_launch(seed, most_cores=8, most_trips=600):
    """A Program, hardware with an L2 of about its tensors' size, whether that is warm, and a description."""
    rng = random.Random(seed)
    name, cores = ("a2", "950", "a3", "310p", "kirin")[seed % 5], rng.randint(1, most_cores)
    stages, sizes = zip(*(_stage(rng, cores, most_trips) for _ in range(rng.choice([1, 1, 2]))), strict=True)
    platform = load_platform(name)
    chip, share = platform.hardware, min(cores / platform.hardware.cores, 1)
    overrides = {
        "cores": cores,
        "hbm.bandwidth_gb_s": chip.hbm.bandwidth_gb_s * share * rng.choice([1, 1, 3]),
    }
    if chip.l2.bytes:
        fit = rng.choice([0.1, 0.3, 0.6, 0.97, 1.03, 4])
        overrides["l2.bytes"] = max(int(sizes[0] * fit / chip.l2.usable_fraction), 2**17)
    platform = platform.override(overrides)

    return _launch(rng, stages, platform, 2**32, f"{name} {overrides}")


def wide_launch(seed, most_trips=200):
    """The same on many cores, with room in L2 for all, and often with very fast memory."""
    rng = random.Random(seed)
    name, cores = ("a2", "950", "a3", "310p", "kirin")[seed % 5], rng.choice([8, 12, 24, 40])
    stages = [_stage(rng, cores, most_trips, True)[0] for _ in range(rng.choice([1, 1, 2, 3]))]
    platform, faster = load_platform(name), rng.choice([1, 1, 4, 30])
    rates = "hbm.bandwidth_gb_s", "l2.read_bandwidth_gb_s", "l2.write_bandwidth_gb_s"
    overrides = {key: platform.parameters[key].value * faster for key in rates}
    platform = platform.override(overrides | {"cores": cores, "l2.bytes": 2**30})

    return _launch(rng, stages, platform, 2**28, f"{name} {cores=} {faster=}")
