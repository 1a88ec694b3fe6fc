"""The critical path against the engine's full trace, and against what changing a cost does."""

from itertools import pairwise

import pytest
from analysis.launches import CASES, launch, traced_rows
from building import run

import npusim
from npusim.analysis.critical_path import walk_back
from npusim.lang import Pipe
from npusim.timing.costs import Costs, ns
from npusim.timing.ops import COPY, GM, QUEUE_FULL, WAIT, WORK


def path(result):
    return list(walk_back(result.timed.activity))[::-1]


@pytest.mark.parametrize("case", CASES)
def test_it_is_contiguous_and_adds_up_to_the_duration(case):
    result = launch(case)
    steps = path(result)
    assert (steps[0].start_ps, steps[-1].end_ps) == (0, result.timed.timing.duration_ps)
    assert all(before.end_ps == after.start_ps for before, after in pairwise(steps))
    assert all(0 <= step.memory_ps <= step.end_ps - step.start_ps > 0 for step in steps)
    assert sum(part.time_us for part in result.explanation.critical_path) == pytest.approx(result.duration_us)


@pytest.mark.parametrize("case", CASES)
def test_every_step_really_happened(case):
    """A walk that lost its way would bridge a stall with dispatch, or start with too long a launch."""
    result = launch(case)
    rows, hardware, cores = traced_rows(result), result.timed.hardware, result.timed.timing.cores
    work = {
        (row.core, row.pipe, row.start_ps): row
        for row in rows
        if row.kind in (COPY, WORK, GM) and row.end_ps > row.start_ps
    }
    occupied = [row for row in rows if row.pipe == 0 and row.kind in (WAIT, QUEUE_FULL, WORK, GM)]
    launch_step, first, *_ = steps = path(result)
    assert launch_step.end_ps == cores[first.core].start_ps
    for step in steps:
        if step.name == "dispatch" and (step.core, 0, step.start_ps) not in work:
            assert not any(
                row.core == step.core and max(row.start_ps, step.start_ps) < min(row.end_ps, step.end_ps)
                for row in occupied
            )
        elif step.name == "signal":
            assert step.end_ps - step.start_ps in (Costs(hardware).flag_ps, ns(hardware.sync.cross_core_ns))
        elif step.name == "posted_accesses":
            assert step.end_ps == cores[step.core].end_ps
        elif step.core is not None:
            row = work[step.core, step.pipe, step.start_ps]
            holds = (sets * ns(hardware.mte.set_hold_ns) for sets in range(5) if row.kind == COPY)
            assert step.end_ps in (row.end_ps, *(row.link.released_ps + hold for hold in holds))


@pytest.mark.parametrize(("buffers", "tile"), [(1, 4096), (2, 4096), (2, 256), (3, 2048)])
def test_a_slower_vector_unit_costs_once_for_each_vector_step_on_the_path(buffers, tile):
    def simulate(cycles):
        # Memory that never queues, which would otherwise pass a delay on by a way of its own.
        fast = dict.fromkeys(("hbm.bandwidth_gb_s", "l2.read_bandwidth_gb_s", "l2.write_bandwidth_gb_s"), 1e9)
        overrides = fast | {"cores": 1, "clock_mhz": 1000, "vector.startup_cycles": cycles}
        shape = 20 * tile
        return npusim.simulate(
            "add", platform="a2", shape=shape, dtype="fp32", tile=tile, buffers=buffers, overrides=overrides
        )

    counts = set()
    for cycles in (7.3, 2000):
        before, after = simulate(cycles), simulate(cycles + 0.01)
        count = sum(step.name == "add" for step in path(before))
        assert after.timed.timing.duration_ps - before.timed.timing.duration_ps == 10 * count
        counts.add(count)
    assert max(counts) == 20
    assert buffers == 1 or min(counts) < 20


def test_it_leaves_out_work_that_something_longer_hides():
    def kernel(core, x, y):
        core.data_copy(core.local_tensor("uint8", 1024), x, 1024)
        core.scalar_ops(100_000)

    names = [part.name for part in run(kernel).explanation.critical_path]
    assert names[0] == "arithmetic"
    assert "copy_in" not in names


def test_it_crosses_to_the_core_that_the_others_waited_for():
    def kernel(core, x, y):
        core.scalar_ops(50_000 if core.block_idx == 1 else 10)
        core.sync_all()
        core.scalar_ops(20_000 if core.block_idx == 2 else 10)

    result = run(kernel, cores=4)
    assert [step.core for step in path(result) if step.name == "arithmetic"] == [1, 2]
    assert result.explanation.pipes["scalar"]["wait for other cores"] > 0


def test_it_follows_a_full_queue_to_the_pipe_that_is_behind():
    def kernel(core, x, y):
        tile = core.local_tensor("uint8", 65536)
        for index in range(6):
            core.data_copy(tile, x[index * 65536 :], 65536)
        core.scalar_ops(100_000)
        core.set_flag(Pipe.S, Pipe.V)
        core.wait_flag(Pipe.S, Pipe.V)

    result = run(kernel, overrides={"mte2.queue_depth": 1})
    names = [step.name for step in path(result)]
    assert names.count("copy_in") == 4  # the sixth is dispatched when the fifth starts
    assert names.index("arithmetic") > names.index("copy_in")
    assert result.explanation.pipes["scalar"]["mte2 queue full"] > 0


def test_a_copy_that_a_flag_holds_back_is_not_blamed_on_dispatch():
    result = npusim.simulate(
        "add", platform="a2", shape=32768, dtype="fp32", buffers=1, overrides={"cores": 1}
    )
    times = {part.name: part.time_us for part in result.explanation.critical_path}
    assert times["copy_in"] > 10 * times.get("dispatch", 0)
