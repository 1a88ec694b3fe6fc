"""Uses of `core.loop` and `core.block_idx` in which a symbolic index could show."""

import enum
import functools
import itertools

import numpy as np
import pytest
from building import flat, operator, program

import npusim
from npusim.views.listing import program_listing


def in_a_comprehension(core, loop, x):
    for view in [x[row + i :] for row in (0, 640) for i in loop(30)]:
        core.get_value(view[0])
    core.scalar_ops(len({i: 0 for _ in (0, 1) for i in loop(30) if i > 3}))
    core.scalar_ops(len([[k + 1 for k in (1, 2)] + [] for _ in (0, 1) for _ in loop(30)]))


def made_by_map(core, loop, x):
    for i, j in itertools.product(*map(loop, (9, 8))):
        core.get_value(x[i * 64 + j])
    for i, j in zip(*map(loop, (9, 9)), strict=True):
        core.get_value(x[i * 64 + j])


def kept_and_used_again(core, loop, x):
    columns = loop(2, 20, 2)
    for row in loop(len(columns)):
        for column in columns:
            core.get_value(x[row * 64 + column])
    for column in (*reversed(columns), columns[-1], *columns[1:3]):
        core.get_value(x[column])


def left_in_a_list_that_the_body_drops(core, loop, x):
    head = tail = [None]
    for i in loop(50):
        core.scalar_ops(1)
        if i == 3:
            tail[0], tail = i, [None]
    core.get_value(x[head[0]])


def numpy_booleans(core, loop, x):
    limit = np.int64(20)
    for i in loop(50):
        core.scalar_ops(int((i < limit) + (i < limit + 9)) + int(~(i * limit == 60)) + 2)


def modular_power(core, loop, x):
    for i in loop(1, 20):
        core.get_value(x[pow(3, i, 7) + pow(i, 2, 5)])
    core.get_value(x[pow(3, core.block_idx, 7)])


def counted_on_an_enum_member(core, loop, x):
    mode = enum.Enum("Mode", "ONLY").ONLY
    mode.calls = 0
    for _ in loop(50):
        mode.calls += 1
        core.scalar_ops(1 + (mode.calls > 30))


def counted_privately_on_the_core(core, loop, x):
    core._calls = 0
    for _ in loop(50):
        core._calls += 1
        core.scalar_ops(1 + (core._calls > 30))


def bound_into_a_call(core, loop, x):
    ub, fill = core.local_tensor("float32", 4096), None
    for i in loop(50):
        fill = fill or functools.partial(core.asc_duplicate, ub[i * 64 :], 1.0, 64)
        core.scalar_ops(1)
    fill()


def ways_out(core, loop, x):
    def search(depth):
        for i in loop(40):
            try:
                if i % 3 == 0:
                    continue
                if i > 20 + depth:
                    return i + (search(depth - 1) if depth else 0)
            finally:
                core.get_value(x[i])
        return 0

    for j in loop(9):
        core.get_value(x[search(2) + j])
    else:
        core.get_value(x[j])


@pytest.mark.parametrize(
    "kernel",
    [
        in_a_comprehension,
        made_by_map,
        kept_and_used_again,
        left_in_a_list_that_the_body_drops,
        numpy_booleans,
        modular_power,
        counted_on_an_enum_member,
        counted_privately_on_the_core,
        bound_into_a_call,
        ways_out,
    ],
)
def test_it_is_as_with_range(kernel):
    found = program(lambda core, x, y: kernel(core, core.loop, x), cores=3)
    expected = program(lambda core, x, y: id(kernel(core, range, x)), cores=3)  # `id` prevents sharing
    assert list(map(flat, found.cores)) == list(map(flat, expected.cores))


def test_a_loop_can_be_stepped_by_hand():
    def kernel(core, x, y):
        indices = core.loop(9)
        assert (next(indices), list(indices)) == (0, [*range(1, 9)])

    program(kernel)


def test_a_core_index_that_the_kernel_keeps_is_a_number_to_the_next_core():
    previous = [7]

    def kernel(core, x, y):
        for i in core.loop(5):
            core.get_value(x[previous[0] * 64 + i])
        previous[0] = core.block_idx

    cores = program(kernel, cores=6).cores
    previous[0] = 7
    expected = program(lambda core, x, y: id(kernel(core, x, y)), cores=6).cores
    assert list(map(flat, cores)) == list(map(flat, expected))


def test_cores_that_share_a_recording_are_seen_to_store_the_same_value():
    def kernel(core, x, y):
        for place in (core.block_idx, core.block_idx + 1):
            core.set_value(y[place], core.get_value(x[0]) + place, cached=False)

    report = npusim.check(operator(kernel, cores=4, size=4096), platform="a2", shape=1, dtype="uint8")
    assert [finding.kind for finding in report.findings] == ["same_value_overlap"]


def test_cores_that_store_other_numbers_are_listed_apart():
    def kernel(core, x, y):
        for i in core.loop(9):
            core.set_value(y[core.block_idx * 512 + i], core.block_idx * 100 + i)

    assert "<- 100 + 1*i" in program_listing(program(kernel, cores=2))
