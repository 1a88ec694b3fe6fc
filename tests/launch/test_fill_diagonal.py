import csv

import numpy as np
import pytest

import npusim
from npusim.launch.launch import prepare
from npusim.program.instructions import Copy, Store
from npusim.program.program import unroll
from npusim.program.units import Pipe

OP = "fill_diagonal_v2"
PLATFORMS = ("950", "a2", "a3", "310p", "kirin", "kirin9030")
THRESHOLDS = {"int8": 1000, "float16": 300, "float32": 200, "int64": 80}


def key(shape, dtype="float32", platform="a2", wrap=True):
    return prepare(OP, platform, shape, dtype, attrs={"wrap": wrap}).tiling["key"]


@pytest.mark.parametrize(
    ("shape", "dtype", "fields"),
    [
        ((16, 16), "float32", [256, 17, 256, 196608, 5, 21]),
        ((16, 16), "float16", [256, 17, 256, 196608, 5, 21]),
        ((16, 16, 16), "float32", [4096, 273, 4096, 196608, 85, 101]),
    ],
)
def test_the_vendors_tiling_vectors(shape, dtype, fields):
    result = npusim.simulate(OP, platform="a2", shape=shape, dtype=dtype, overrides={"ub.bytes": 196608})
    names = ["key", "cores", "total_length", "step", "end", "ub_size", "block_length", "last_block_length"]
    assert result.tiling == dict(zip(names, [0, 48, *fields], strict=True))


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_vendors_cases_simulate(shared, platform):
    cases = list(csv.DictReader((shared / "operators" / "fill_diagonal_st.csv").read_text().splitlines()))
    assert len(cases) == 200
    for case in cases:
        if case["dtype"] != "bfloat16" or platform in ("950", "a2", "a3"):
            result = npusim.simulate(
                OP, platform=platform, shape=case["shape"], dtype=case["dtype"], wrap=case["wrap"]
            )
            assert (result.kernel, result.duration_us > 1) == ("sparse", True)


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize(("dtype", "step"), THRESHOLDS.items())
def test_both_sides_of_each_step_threshold(platform, dtype, step):
    below, at = (
        npusim.simulate(OP, platform=platform, shape=(20_000, columns), dtype=dtype, wrap=True)
        for columns in (step - 2, step - 1)
    )
    assert (below.kernel, at.kernel) == ("sparse" if platform == "950" else "dense", "sparse")


def test_the_other_clauses():
    assert (key((10_000, 100)), key((10_001, 100)), key((1_000_001, 1))) == (0, 1, 1)
    assert key((100_000, 100), wrap=False) == 0
    assert key((101, 101, 101)) == 0


def test_end_stops_a_tall_matrix_without_wrap():
    ends = [
        prepare(OP, "a2", shape, "int8", attrs={"wrap": wrap}).tiling["end"]
        for shape in ((9, 3), (3, 9))
        for wrap in (0, 1)
    ]
    assert ends == [9, 27, 27, 27]


@pytest.mark.parametrize(("shape", "cores"), [((2, 2), 1), ((16, 16), 8), ((32, 63), 63), ((32, 64), 64)])
def test_the_950_launches_fewer_cores_for_a_small_tensor(shape, cores):
    assert prepare(OP, "950", shape, "float32").tiling["cores"] == cores
    assert prepare(OP, "a2", shape, "float32").tiling["cores"] == 48


@pytest.mark.parametrize("shape", [(5, 3), (100, 7), (7, 100), (9, 9, 9), (3000, 33)])
@pytest.mark.parametrize("wrap", [False, True])
def test_sparse_stores_to_numpys_diagonal(shape, wrap):
    program = prepare(OP, "a2", shape, "int16", "sparse", {"wrap": wrap}).program
    stores = [each.region for core in program.cores for each in core.body if isinstance(each, Store)]
    stored = {(start - program.tensors[0].address) // 2 for span in stores for start in span.burst_starts()}
    expected = np.zeros(shape)
    np.fill_diagonal(expected, 1, wrap=wrap)
    assert stored == set(np.flatnonzero(expected))


@pytest.mark.parametrize(("platform", "tail"), [("kirin", 12), ("310p", 32)])
def test_the_tail_is_a_second_copy_and_a_whole_block_on_the_310p(platform, tail):
    program = prepare(OP, platform, (5, 7), "float32", "dense", overrides={"cores": 1}).program
    copies = [each for each, _ in unroll(program.cores[0].body) if isinstance(each, Copy)]
    assert [copy.dst.length for copy in copies if copy.pipe is Pipe.MTE3] == [128, tail]


def test_dense_on_the_950_works_and_warns():
    result = npusim.simulate(
        OP, platform="950", shape=(5103, 196), dtype="float32", wrap=True, kernel="dense"
    )
    assert (result.kernel, result.selected_kernel, result.tiling["key"]) == ("dense", "sparse", 1)
    assert "lost" in result.warnings[0]


def test_over_2_to_the_31_bytes_simulates_with_a_warning():
    at, over = (
        npusim.simulate(OP, platform="a2", shape=(rows, 2**15), dtype="int16") for rows in (2**15, 2**15 + 1)
    )
    assert at.warnings == []
    assert "timeout" in over.warnings[0]


@pytest.mark.parametrize(
    ("platform", "confidence"),
    [("a2", "extrapolated"), ("950", "extrapolated"), ("310p", "uncalibrated"), ("kirin", "uncalibrated")],
)
def test_no_published_run_backs_the_sparse_kernel(platform, confidence):
    result = npusim.simulate(OP, platform=platform, shape=(500, 500), dtype="float32")
    assert result.confidence == confidence
    assert "dcache.fills_in_flight" in result.borrowed
