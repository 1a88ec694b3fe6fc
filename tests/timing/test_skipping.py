"""Skipping steady states, against stepping everything."""

import json
import random

import numpy as np
import pytest
from building import run
from timing.long_kernels import assert_close, long_launch

import npusim
from npusim.lang import Pipe
from npusim.timing import engine, footprints
from npusim.timing.engine import time_program
from npusim.timing.l2 import L2Cache
from npusim.timing.steady import choice, skipper
from npusim.timing.streams import Stream
from npusim.views.explorer.data import launch_data
from npusim.views.panels import Window

SMALL = {"platform": "a2", "dtype": "fp16", "tile": 2048, "overrides": {"cores": 6, "l2.bytes": 2**24}}


def test_generated_kernels_come_out_as_if_stepped():
    skipped = set()
    for seed in *range(20, 25), 28, 175:  # in the last, cores that meet find L2 as a skip left it
        program, hardware, warm, _ = long_launch(seed, most_cores=16)
        if (fast := time_program(program, hardware, warm=warm)).skips:
            assert_close(fast, time_program(program, hardware, warm=warm, exact=True))
            skipped |= {seed % 5, "warm" if warm else "cold"}
    assert len(skipped) == 5 + 2


def read(core, tensor, trips, size):
    ub = core.local_tensor("uint8", size)
    for i in core.loop(trips):
        core.data_copy(ub, tensor[i * size :], size)


def reads_go_cold_as_writes_go_warm(core, x, y):
    read(core, x, 32, 16384)
    read(core, y[2**19 :], 64, 16384)
    ub = core.local_tensor("uint8", 512)
    for i in core.loop(3000):
        core.data_copy(ub, x[i * 512 :], 512)
        core.pipe_barrier()
        core.data_copy(y[i * 512 :], ub, 512)


def a_small_stream_goes_cold_beside_a_large_one(core, x, y):
    read(core, x, 8, 16384)
    ub = core.local_tensor("uint8", 65536)
    for i in core.loop(2500):
        core.data_copy(ub, x[i * 128 :], 128)
        core.pipe_barrier()
        core.data_copy(y[i * 65536 :], ub, 65536)


def a_few_dirty_lines_leave(core, x, y):
    core.data_copy(y, core.local_tensor("uint8", 2048), 2048)
    read(core, x, 2500, 8192)
    core.scalar_ops(1)


def each_lap_renews_l2(core, x, y):
    ub = core.local_tensor("uint8", 65536)
    for _ in core.loop(100):
        for i in core.loop(40):
            core.data_copy(ub, x[i * 65536 :], 65536)
            core.scalar_ops(1)


def loads_and_stores_share_sets(core, x, y):
    for i in core.loop(4000):
        core.set_value(y[i * 256], core.get_value(x[(4000 - i) * 128]))


def arrivals_pile_up(core, x, y):
    for sync, pipe in (core.asc_sync_inter_arrive, Pipe.MTE3), (core.asc_sync_inter_wait, Pipe.MTE2):
        for _ in core.loop(2500):
            core.scalar_ops(40 + 60 * int(core.block_idx))
            sync(pipe, 0)


def two_kinds_take_turns(core, x, y):
    pipes = (Pipe.FIX, Pipe.MTE2) if core.is_cube else (Pipe.MTE3, Pipe.MTE2)
    for _ in core.loop(2000):
        core.scalar_ops(300)
        core.asc_sync_block_arrive(pipes[0], int(core.is_cube))
        core.asc_sync_block_wait(pipes[1], 1 - core.is_cube)


@pytest.mark.parametrize(
    ("kernel", "l2_bytes", "options", "skips"),
    [
        (reads_go_cold_as_writes_go_warm, 2**30, {}, True),
        (a_small_stream_goes_cold_beside_a_large_one, 2**30, {}, True),
        (a_few_dirty_lines_leave, 2**23, {}, True),
        (each_lap_renews_l2, 2**21, {}, True),
        (loads_and_stores_share_sets, 2**30, {}, True),
        (arrivals_pile_up, 2**30, {"cores": 2}, False),
        (two_kinds_take_turns, 2**30, {"kind": "mix_1_2"}, True),
    ],
)
def test_what_a_window_cannot_see(monkeypatch, kernel, l2_bytes, options, skips):
    monkeypatch.setattr(engine, "SKIP_MIN_INSTRUCTIONS", 0)
    monkeypatch.setattr(choice, "_WINDOW", 400)
    options = {"overrides": {"l2.bytes": l2_bytes}, "size": 2**28, **options}
    fast, exact = (run(kernel, exact=exact, **options).timed.timing for exact in (False, True))
    assert_close(fast, exact)
    assert bool(fast.skips) == skips


@pytest.mark.parametrize("seed", range(12))
def test_l2_takes_a_stretch_of_streams_as_it_takes_their_accesses(seed):
    rng = random.Random(seed)
    swept, stepped, streams = L2Cache(4000, 64), L2Cache(4000, 64), []
    for number in range(rng.randint(1, 4)):
        mask = rng.getrandbits(rng.randint(1, 6)) | 1
        run = 10**5 * (number + 1) + rng.randrange(64), mask
        streams.append(Stream([run], run, rng.choice([6, 8, -7]), rng.random() < 0.5))
    totals = np.zeros((2, 2))
    for first in range(0, 3000, 100):
        laps = range(first, first + 100)
        totals[0] += swept.sweep([(stream, laps) for stream in streams])[:2]
        for lap in laps:
            for _, (unit, mask), step, write in streams:
                totals[1] += stepped.access(unit + lap * step, mask, write, True)
    assert totals[0, 0] == totals[1, 0]
    assert totals[0, 1] == pytest.approx(totals[1, 1], abs=12)
    assert swept.dirty_share == pytest.approx(stepped.dirty_share, abs=0.005)


def test_what_is_stepped_does_not_grow_with_the_tensor():
    results = [npusim.simulate("add", shape=size, **SMALL) for size in (2**24, 2**28, 2**33)]
    assert results[-1].timed.program.instructions > engine.MAX_INSTRUCTIONS
    assert max(each.timed.stepped(None) for each in results) < 40_000
    assert results[-1].traffic["copied_out_bytes"] == 2**34
    assert (
        results[-1].duration_us >= max(results[-1].lower_bounds_us.values()) > 0.3 * results[-1].duration_us
    )


def test_a_loop_that_never_touches_memory_is_skipped_too():
    def kernel(trips):
        def body(core, x, y):
            for _ in core.loop(trips):
                core.scalar_ops(3)

        return body

    empty, short, long = (run(kernel(n), exact=n < 10**12).duration_us for n in (0, 1000, 10**12))
    assert long - empty == pytest.approx((short - empty) * 10**9, rel=1e-6)


def test_long_work_from_before_a_loop_is_not_moved_behind_its_skip():
    def kernel(core, x, y):
        ub = core.local_tensor("uint8", 65536)
        for _ in range(50):
            core.exp(ub.view("float32"), ub.view("float32"), 16384)
        for _ in core.loop(30_000):
            core.scalar_ops(1)

    assert_close(*(run(kernel, exact=exact).timed.timing for exact in (False, True)))


def test_a_long_launch_with_no_steady_state_is_refused_early(monkeypatch):
    monkeypatch.setattr(skipper, "_PATIENCE", 10_000)
    monkeypatch.setattr(skipper, "steady_rates", lambda *_: None)
    with pytest.raises(npusim.InputError, match="no steady state"):
        npusim.simulate("add", shape=2**33, **SMALL)


@pytest.mark.parametrize(("limit", "patience"), [(10**6, 10**12), (6 * 10**6, 10**4)])
def test_too_many_short_loops_are_refused_early(monkeypatch, limit, patience):
    def kernel(core, x, y):
        ub = core.local_tensor("float32", 16384)
        for i in core.loop(2000):
            core.adds(ub[i * 8 :], ub, 1, 8)  # so that only the inner loop can be steady
            for _ in core.loop(10**6):
                core.scalar_ops(1)

    monkeypatch.setattr(engine, "MAX_INSTRUCTIONS", limit)
    monkeypatch.setattr(skipper, "_PATIENCE", patience)
    monkeypatch.setattr(skipper, "steady_rates", lambda *_: next(attempts))
    attempts = iter([None] * 100)
    with pytest.raises(npusim.InputError, match="no steady state"):
        run(kernel)


def test_a_long_window_is_not_taken_for_a_lack_of_steadiness(monkeypatch):
    result = npusim.simulate("add", shape=2**33, **SMALL)
    monkeypatch.setattr(skipper, "_PATIENCE", 10_000)
    assert len(result.timeline_between(1000, 1030)) > 3000


def test_merging_the_pieces_of_a_footprint_keeps_the_bounds(monkeypatch):
    def bounds_us():
        options = {"platform": "a2", "shape": "1024x2048;2048x768", "dtype": "fp16", "cores": 2}
        return npusim.simulate("matmul", **options).lower_bounds_us

    listed = bounds_us()
    monkeypatch.setattr(footprints, "_MERGED_PIECES", 100)
    assert bounds_us() == listed


def test_a_curve_of_skipped_times_has_no_steps():
    sizes = range(2**23, 2**23 + 6 * 98304, 98304)
    times = [npusim.simulate("add", shape=size, **SMALL).duration_us for size in sizes]
    assert np.diff(times) == pytest.approx(np.mean(np.diff(times)), rel=0.2)


@pytest.fixture(scope="module")
def pair():
    return [npusim.simulate("add", shape=2**23, exact=exact, **SMALL) for exact in (False, True)]


def test_a_result_says_what_was_skipped(pair):
    fast, exact = pair
    assert len(fast.skipped_us) == 2 and not exact.skipped_us
    assert fast.to_dict()["skipped_us"] == [list(span) for span in fast.skipped_us]
    assert "Skipped" in repr(fast.explanation) and "Skipped" not in repr(exact.explanation)
    labels = [text.get_text() for text in fast.plot(view="cores").legends[0].get_texts()]
    assert "skipped: steady" in labels


def test_the_explanation_is_that_of_the_whole_launch(pair):
    fast, exact = (each.explanation for each in pair)
    assert sum(part.time_us for part in fast.critical_path) == pytest.approx(pair[0].duration_us)
    close = {"abs": 0.02 * exact.duration_us}
    for pipe, causes in exact.pipes.items():
        assert fast.pipes[pipe] == pytest.approx(causes, **close)
    paths = (
        {(part.pipe, part.name): part.time_us for part in each.critical_path[:3]} for each in (fast, exact)
    )
    assert next(paths) == pytest.approx(next(paths), **close)


def test_a_page_keeps_the_critical_path_between_skips(pair):
    (first, _), (last, _) = pair[0].skipped_us
    data = launch_data(pair[0].timed.activity, None, Window(0, np.inf), 10**6)
    assert any(first < start < last for start in data["cores"][data["first"][0]][2]["path"]["start"])


def copies(timeline):
    return timeline[timeline.name.str.startswith("copy")]


def test_an_affordable_timeline_has_every_row(pair):
    fast, exact = (each.timeline for each in pair)
    assert list(fast.columns) == list(exact.columns)
    assert copies(fast).bytes.sum() == copies(exact).bytes.sum()
    assert fast.end_us.max() < pair[0].duration_us


def test_the_rows_of_a_longer_timeline_stand_for_those_skipped():
    result = npusim.simulate("add", shape=2**30, **SMALL)
    rows = copies(result.timeline)
    assert len(rows) < 10_000
    assert rows.bytes.sum() == pytest.approx(3 * 2**31, rel=0.01)
    assert rows.repeats.sum() == pytest.approx(3 * 2**19, rel=0.01)
    assert rows.tile.max() == 2**19 // 6


def test_a_window_in_a_skip_comes_in_full(pair):
    middle = sum(pair[0].skipped_us[1]) / 2
    fast, exact = (copies(each.timeline_between(middle, middle + 5)) for each in pair)
    assert "repeats" not in fast and set(fast.bytes) == {4096}
    assert len(fast) == pytest.approx(len(exact), rel=0.1)
    assert fast.tile.min() == pytest.approx(exact.tile.min(), abs=2)
    with pytest.raises(npusim.InputError, match="the launch ends at"):
        pair[0].timeline_between(1e9, 2e9)


def test_a_trace_shows_a_skip_as_one_slice_and_a_window_in_full(tmp_path):
    result, path = npusim.simulate("add", shape=2**30, **SMALL), tmp_path / "trace.json"

    def slices(**options):
        result.save_trace(path, cores=[0], **options)
        events = json.loads(path.read_text())["traceEvents"]
        return [event for event in events if event["ph"] == "X"]

    whole = slices()
    skipped = sum(event["dur"] for event in whole if event["name"] == "skipped: steady")
    assert skipped == pytest.approx(4 * result.duration_us, rel=0.02)
    assert max(event["dur"] for event in whole if event["name"] != "skipped: steady") < 2
    inside = [event["ts"] for event in slices(window_us=(5000, 5010)) if event["name"] == "copy_in"]
    assert len(inside) > 10 and 4999 < min(inside) < max(inside) < 5011
