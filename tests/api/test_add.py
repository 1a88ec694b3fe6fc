"""Which of add's kernels takes a call, and the calls that go to the broadcast scheduler."""

import numpy as np
import pytest

import npusim
from npusim.kernels.add import GRAPH
from npusim.launch.launch import prepare
from npusim.launch.on_data import execute

SMALL = {"cores": 3, "ub.bytes": 32768}


@pytest.mark.parametrize("dtype", GRAPH.dtypes)
@pytest.mark.parametrize(
    ("shape", "kernel"),
    [("1;9001", "one_dim"), ("9x1x65;13x1", "nddma"), ("3x4128;4128", "ub_broadcast"), (";301", "one_dim")],
)
def test_every_dtype_on_every_schedule(dtype, shape, kernel):
    options = {"platform": "950", "shape": shape, "dtype": dtype, "overrides": SMALL}
    report = npusim.check("add", **options)
    assert report.matches_reference
    assert {finding.kind for finding in report.findings} <= {"false_sharing"}
    assert npusim.simulate("add", **options).kernel == kernel


@pytest.mark.parametrize(
    ("dtype", "x", "y", "z"),
    [
        ("int64", [2**32 - 1, 2**62], 1, [2**32, 2**62 + 1]),
        ("int8", [127, -128], 1, [-128, -127]),
        ("bool", [True, False], True, [True, True]),
        ("complex64", [1 + 2j, -3j], 0.5 + 1j, [1.5 + 3j, 0.5 - 2j]),
    ],
)
def test_carries_and_parts(dtype, x, y, z):
    launch = prepare("add", "950", "2;1", dtype)
    inputs = {"x": np.array(x, dtype), "y": np.array([y], dtype)}
    found = execute(launch.program, launch.plan, launch.platform.hardware, inputs)["z"]
    assert found.tobytes() == np.array(z, dtype).tobytes()


def test_a_sweep_has_only_the_kernels_that_serve_each_point():
    table = npusim.sweep("add", platform=["950"], shape=["64;64", "64;1", "8x8;8"], dtype="float32")
    assert table[["point", "kernel", "vendor_choice"]].to_numpy().tolist()[:3] == [
        [0, "tiled", True],
        [1, "tiled", True],
        [2, "nddma", True],
    ]


def test_a_schedule_can_be_forced_and_says_that_it_ignores_the_tile():
    result = npusim.simulate("add", platform="950", shape=64, dtype="half", kernel="one_dim", tile=256)
    assert result.tiling["sch_mode"] == 202 and any("tile and buffers" in text for text in result.warnings)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--platform a2 --shape 8 --dtype int64", "does not take int64"),
        ("--platform a2 --shape 8x4;4 --dtype half", "only the 950"),
        ("--platform a2 --shape 8 --dtype half --kernel nddma", "only on the 950"),
        ("--platform 950 --shape 8 --dtype float64", "does not take float64"),
        ("--platform 950 --shape 8 --dtype int64 --kernel tiled", "kernel tiled does not take int64"),
        ("--platform 950 --shape 8x4;3 --dtype half", "cannot broadcast y (3) with 8x4"),
        ("--platform 950 --shape 8;8;8 --dtype half", "takes 2 shapes"),
    ],
)
def test_the_rest_is_refused_by_name(cli, options, word):
    cli(f"run add {options}").refused(word)
