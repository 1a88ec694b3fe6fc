"""A Program is data: it pickles, compares and prints, and runs without its kernel."""

import enum
import pickle
from pathlib import Path

import msgspec
import numpy as np
import pytest
from building import program, run
from hazards.tools import check

import npusim
from npusim.lang import Kernel, Operator, Plan
from npusim.launch.launch import prepare
from npusim.views.listing import program_listing

SCALE = Path(npusim.__file__).parent / "kernels/examples/scale.py"
LAUNCHES = [
    ("fill_diagonal_v2", "a2", "3000x90"),
    ("add_scalar", "a2", "100001"),
    ("add_scalar", "950", "100001"),
    ("mul_no_nan", "950", "300x50;50"),
    (SCALE, "a2", "300x301"),
]


def leaves(node):
    if isinstance(node, msgspec.Struct | tuple):
        for part in msgspec.structs.astuple(node) if isinstance(node, msgspec.Struct) else node:
            yield from leaves(part)
    yield node


@pytest.mark.parametrize(("name", "platform", "shape"), LAUNCHES)
def test_a_program_holds_no_code(name, platform, shape):
    recorded = prepare(name, platform, shape, "float32").program
    assert not any(map(callable, leaves(recorded)))
    assert (
        pickle.loads(pickle.dumps(recorded)) == recorded == prepare(name, platform, shape, "float32").program
    )
    assert f"{recorded.cores[0].body[0].line} " in program_listing(recorded)


@pytest.mark.parametrize(("name", "platform", "shape"), LAUNCHES)
def test_results_and_reports_pickle(name, platform, shape):
    result = npusim.simulate(name, platform=platform, shape=shape, dtype="float32")
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict(explain=True) == result.to_dict(explain=True)
    assert pickle.loads(pickle.dumps(result)).timeline.equals(copy.timeline)
    report = npusim.check(name, platform=platform, shape=shape, dtype="float32")
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_result_pickles_without_an_operator_that_is_local_code():
    copy = pickle.loads(pickle.dumps(run(lambda core, x, y: core.scalar_ops(5))))
    assert copy.duration_us > 0
    with pytest.raises(npusim.InputError, match="pickled without its operator"):
        copy.plot(beside="only")


def test_a_check_runs_the_kernel_once():
    runs = []

    def kernel(core, x, y):
        runs.append(0)
        total = core.get_value(x[0])
        for i in core.loop(1, 256):
            total = total * 0.5 + core.get_value(x[i])
            core.set_value(y[i], total - i)
        core.set_value(y[0], len(runs))
        core.data_cache_clean_and_invalid()

    def reference(x):
        y, total = np.ones(256, np.float32), x[0]
        for i in range(1, 256):
            total = total * np.float32(0.5) + x[i]
            y[i] = total - np.float32(i)
        return {"y": y}

    report = check(kernel, reference=reference)
    assert (report.matches_reference, len(runs)) == (True, 1)
    assert len(program_listing(report.program).splitlines()) < 100


def test_the_listing_shows_loops_addresses_and_lines():
    def kernel(core, x, y):
        tile = core.local_tensor("uint8", 64, name="tile")
        for i in core.loop(1000):
            core.data_copy(tile, x[core.block_idx * 64_000 + i * 64 :], 64)

    line = f"test_plain_data.py:{kernel.__code__.co_firstlineno + 3}"
    assert [
        " ".join(text.split()) for text in program_listing(program(kernel, cores=3)).splitlines()[2:]
    ] == [
        "cores 0-2 (vector); the offsets in GM are those of core 0",
        "buffer tile: 64 B at UB 0",
        "for i in range(0, 1000):",
        f"{line} MTE2 copy tile@0 64 B <- x@64*i 64 B",
    ]


def test_a_result_pickles_with_the_operators_own_objects_in_its_tiling():
    tiling = {"mode": enum.Enum("Mode", "ROWS").ROWS, "tile": 64}
    kernels = {"only": Kernel(lambda core, tiling: core.scalar_ops(1))}
    operator = Operator("test", lambda call: Plan(1, {}, tiling), kernels)
    result = pickle.loads(pickle.dumps(npusim.simulate(operator, platform="a2", shape=1, dtype="int8")))
    assert (result.tiling["mode"], result.tiling["tile"]) == ("Mode.ROWS", 64)
