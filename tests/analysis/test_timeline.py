"""The timeline's rows, and the numbering of tiles."""

from itertools import pairwise

import pytest
from analysis.launches import CASES, launch
from building import run

import npusim
from npusim.analysis.tiles import follow_tiles
from npusim.lang import Pipe


def spans(frame, name):
    """The start and the end of each tile's operations of one name."""
    return frame[frame["name"] == name].groupby("tile").agg({"start_us": "min", "end_us": "max"})


def overlap(first, second):
    return min(first.end_us, second.end_us) - max(first.start_us, second.start_us)


def tiles_of(result, name):
    return result.timeline.query("core == 0 and name == @name")["tile"].tolist()


def test_dense_overlaps_the_next_copy_in_with_copy_out_but_never_with_compute():
    result = launch("dense")
    assert result.kernel == "dense"
    for _, frame in result.timeline.groupby("core"):
        copy_in, compute, copy_out = (spans(frame, name) for name in ("copy_in", "set_value", "copy_out"))
        assert list(copy_in.index) == list(compute.index) == list(copy_out.index) == list(range(9))
        for tile in range(8):
            assert overlap(copy_in.loc[tile + 1], copy_out.loc[tile]) > 0
            assert overlap(copy_in.loc[tile + 1], compute.loc[tile]) <= 0


@pytest.mark.parametrize("buffers", [1, 2])
def test_add_overlaps_the_next_copy_in_with_compute_only_with_two_buffers(buffers):
    frame = npusim.simulate("add", platform="kirin", shape=8 * 4096, dtype="fp16", buffers=buffers).timeline
    copy_in, compute = spans(frame, "copy_in"), spans(frame, "add")
    assert {overlap(copy_in.loc[tile + 1], compute.loc[tile]) > 0 for tile in range(7)} == {buffers == 2}


@pytest.mark.parametrize("case", CASES[::2])
def test_the_scalar_lane_has_no_gap_and_the_copies_carry_all_bytes(case):
    result = launch(case)
    frame = result.timeline
    assert (frame["end_us"] > frame["start_us"]).all()
    for core, rows in frame[frame["pipe"] == "scalar"].groupby("core"):
        timing = result.timed.timing.cores[core]
        assert [timing.start_ps / 1e6, *rows["end_us"]] == [*rows["start_us"], timing.end_ps / 1e6]
    assert frame["bytes"].sum() == result.traffic["copied_in_bytes"] + result.traffic["copied_out_bytes"]


@pytest.mark.parametrize("apart", [False, True])
def test_buffers_or_halves_of_one_that_a_kernel_swaps_by_hand_keep_their_tiles(apart):
    def kernel(core, x, y):
        buffer = core.local_tensor("uint8", 2048)
        halves = buffer[:1024], core.local_tensor("uint8", 1024) if apart else buffer[1024:]
        core.data_copy(halves[0], x, 1024)
        for tile in range(4):
            core.data_copy(halves[1 - tile % 2], x[1024 * (tile + 1) :], 1024)
            core.set_flag(Pipe.MTE2, Pipe.MTE3)
            core.wait_flag(Pipe.MTE2, Pipe.MTE3)
            core.data_copy(y[1024 * tile :], halves[tile % 2], 1024)

    result = run(kernel)
    assert (tiles_of(result, "copy_in"), tiles_of(result, "copy_out")) == ([0, 1, 2, 3, 4], [0, 1, 2, 3])


def test_a_tile_that_comes_in_row_by_row_is_one_tile():
    def kernel(core, x, y):
        queue = core.queue("vecin_vecout", "uint8", 1024, buffers=2)
        for tile in range(3):
            buffer = queue.alloc_tensor()
            for row in core.loop(4):
                core.data_copy(buffer[256 * row :], x[4096 * row + 256 * tile :], 256)
            queue.enque(buffer)
            core.data_copy(y[1024 * tile :], queue.deque(), 1024)
            queue.free_tensor(buffer)

    assert tiles_of(run(kernel), "copy_in") == [0] * 4 + [1] * 4 + [2] * 4


def test_tiles_that_are_made_in_ub_are_numbered_too():
    def kernel(core, x, y):
        queue = core.queue("vecout", "uint8", 1024, buffers=2)
        for tile in range(5):
            buffer = queue.alloc_tensor()
            core.duplicate(buffer.view("float32"), 1.0, 256)
            queue.enque(buffer)
            core.data_copy(y[1024 * tile :], queue.deque(), 1024)
            queue.free_tensor(buffer)

    assert tiles_of(run(kernel), "copy_out") == [0, 1, 2, 3, 4]


def test_a_window_has_the_stays_that_the_whole_run_has_there():
    result = npusim.simulate("add", platform="kirin", shape=1500 * 256, dtype="fp16", tile=256, exact=True)
    duration = result.timed.timing.duration_ps
    _, everything = follow_tiles(result.timed.activity, 0, (0, duration))
    assert len(everything) == 3 * 1500
    first, last = 0.8 * duration, 0.81 * duration
    _, stays = follow_tiles(result.timed.activity, 0, (first, last))
    assert set(stays) == {stay for stay in everything if stay.start_ps < last and stay.end_ps > first}
    for buffer in {stay.buffer for stay in everything}:
        own = [stay for stay in everything if stay.buffer == buffer]
        assert all(before.end_ps <= after.start_ps for before, after in pairwise(own))
