"""A fifth pipe and a second local memory are rows of the tables: timing, execution and hazards take them."""

from enum import IntEnum

import numpy as np
import pytest

import npusim
from npusim.execution.run import Device
from npusim.hazards.check import find_hazards
from npusim.platforms import load_platform
from npusim.program.instructions import Barrier, Copy, Line, SetFlag, WaitFlag
from npusim.program.memory import TENSORS_START, Buffer, Span
from npusim.program.program import CoreProgram, Program
from npusim.program.units import VECTOR_CORE, CoreKind, MemoryRow, Pipe, PipeRow
from npusim.timing.bounds import lower_bounds_us
from npusim.timing.engine import time_program

MTE1 = IntEnum("MorePipes", {"MTE1": 4}).MTE1
KIND = CoreKind(
    "staged",
    (*VECTOR_CORE.pipes, PipeRow(MTE1, "mte1", "mte3")),
    (*VECTOR_CORE.memories, MemoryRow("L1", "ub")),
)
HARDWARE = load_platform("a2").hardware
SIZE = 32768
X, Y = (Buffer("GM", name, TENSORS_START + place * SIZE, SIZE) for place, name in enumerate("xy"))
STAGE, TILE = Buffer("L1", "stage", 0, SIZE), Buffer("UB", "tile", 0, SIZE)  # both at address 0


def copy(number, pipe, dst, src):
    return Copy(Line("k.py", number), pipe, Span(dst, dst.address, SIZE), Span(src, src.address, SIZE))


def signal(number, src, dst, event=0):
    return [kind(Line("k.py", number), src, dst, event) for kind in (SetFlag, WaitFlag)]


STEPS = {
    "in": [copy(1, Pipe.MTE2, STAGE, X)],
    "staged": signal(2, Pipe.MTE2, MTE1),
    "across": [copy(3, MTE1, TILE, STAGE)],
    "moved": signal(4, MTE1, Pipe.MTE3),
    "out": [copy(5, Pipe.MTE3, Y, TILE)],
}


def program(body):
    return Program((CoreProgram(tuple(body), (STAGE, TILE), KIND),), (X, Y))


def without(*names):
    return program(node for name, nodes in STEPS.items() if name not in names for node in nodes)


def test_the_new_pipe_takes_time_on_the_critical_path():
    whole, shorter = (time_program(each, HARDWARE) for each in (without(), without("across")))
    busy_ps = whole.cores[0].busy_ps[MTE1]
    assert busy_ps > SIZE / HARDWARE.mte3.bytes_per_cycle / HARDWARE.clock_mhz * 1e6
    assert whole.duration_ps - shorter.duration_ps == busy_ps
    assert 0 < lower_bounds_us(without(), HARDWARE)["mte1"] < whole.duration_ps / 1e6


def test_data_goes_through_both_memories():
    values = np.random.default_rng(0).integers(0, 256, SIZE, np.uint8)
    for steps, arrives in ((without(), True), (without("across"), False)):
        device = Device(HARDWARE, (X, Y), {"x": values})
        device.run(steps)
        assert np.array_equal(device.raw(Y), values) == arrives


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ((), []),
        (("staged",), [("pipe_race", "L1", {"MTE2", "MTE1"})]),
        (("moved",), [("pipe_race", "UB", {"MTE1", "MTE3"})]),
        (("across",), [("uninitialised_read", "UB", {"MTE3"})]),
        (("in",), [("uninitialised_read", "UB", {"MTE3"})]),
    ],
)
def test_hazards_name_the_new_pipe_and_memory(missing, expected):
    findings = find_hazards(without(*missing), HARDWARE)
    assert [(each.kind, each.space, {pipe.name for pipe in each.pipes}) for each in findings] == expected


def test_a_barrier_on_all_pipes_waits_for_the_new_one():
    barrier = Barrier(Line("k.py", 4), None)
    drained = program([*STEPS["in"], *STEPS["staged"], *STEPS["across"], barrier, *STEPS["out"]])
    assert not find_hazards(drained, HARDWARE)
    assert time_program(drained, HARDWARE).duration_ps >= time_program(without(), HARDWARE).duration_ps


def test_flags_of_five_pipes_are_all_distinct():
    """With four pipes a side, V to MTE1 and MTE2 to S would have one key."""
    set_one, _ = signal(1, Pipe.V, MTE1)
    _, wait_for_other = signal(2, Pipe.MTE2, Pipe.S)
    stuck = program([set_one, wait_for_other])
    with pytest.raises(npusim.DeadlockError, match="MTE2_S id 0"):
        time_program(stuck, HARDWARE)
    assert "deadlock" in [finding.kind for finding in find_hazards(stuck, HARDWARE)]
