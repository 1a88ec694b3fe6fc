"""Every FillDiagonalV2 kernel against numpy.fill_diagonal."""

import csv
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import npusim
from npusim.dtypes import parse_dtype
from npusim.kernels.fill_diagonal_v2 import OPERATOR
from npusim.kernels.fill_diagonal_v2.tiling import DTYPES
from npusim.launch.launch import prepare
from npusim.launch.on_data import execute, seeded_inputs
from npusim.program.program import Program

PLATFORMS = ("950", "a2", "a3", "310p", "kirin", "kirin9030")
KERNELS = tuple(OPERATOR.kernels)


def is_supported(platform, dtype, kernel):
    has_dtype = dtype != "bfloat16" or platform in ("950", "a2", "a3")
    return has_dtype and (kernel, platform) != ("strided_dma", "310p")


def assert_fills(platform, shape, dtype, kernel, wrap, value=77):
    """All of GM is compared, so not a byte around the tensor may change."""
    launch = prepare(OPERATOR, platform, shape, dtype, kernel, {"wrap": wrap, "value": value})
    inputs = seeded_inputs(launch.plan)
    run = execute(launch.program, launch.plan, launch.platform.hardware, inputs)
    found, expected = run.device.gm.bytes.copy(), inputs["x"]
    np.fill_diagonal(expected, np.array(value).astype(parse_dtype(dtype)), wrap)
    idle = execute(Program((), launch.program.tensors), launch.plan, launch.platform.hardware, inputs)
    assert np.array_equal(found, idle.device.gm.bytes), (platform, shape, dtype, kernel, wrap)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_kernel_and_dtype(platform):
    for dtype, kernel in product(DTYPES, KERNELS):
        if is_supported(platform, dtype, kernel):
            assert_fills(platform, (131, 7), dtype, kernel, wrap=True)


def test_the_vendors_200_cases(shared):
    """Each runs the tiling's own choice and one more kernel; the platforms take turns."""
    with (shared / "operators/fill_diagonal_st.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 200
    for number, row in enumerate(rows):
        forced = KERNELS[1 + number // 6 % 4]
        platforms = [platform for platform in PLATFORMS if is_supported(platform, row["dtype"], forced)]
        value = float(row["fill_value"] or row["fill_max"])
        for kernel in ("auto", forced):
            platform = platforms[number % len(platforms)]
            assert_fills(platform, row["shape"], row["dtype"], kernel, row["wrap"] == "true", value)


@pytest.mark.parametrize(
    ("platform", "shape", "dtype"),
    [
        ("a2", (5103, 196), "float32"),
        ("a3", (13_001, 78), "int64"),
        ("310p", (333_335, 3), "int8"),
        ("310p", (10_001, 298), "float16"),
        ("kirin", (1003, 998), "bool"),
    ],
)
def test_sizes_at_which_the_tiling_picks_dense(platform, shape, dtype):
    assert prepare(OPERATOR, platform, shape, dtype, attrs={"wrap": True}).selected == "dense"
    for kernel in ("auto", "sparse", "dense_aligned"):
        assert_fills(platform, shape, dtype, kernel, wrap=True)


def test_random_shapes_and_core_counts_match_with_no_errors():
    rng = random.Random(5)
    for _ in range(150):
        platform, dtype, kernel = rng.choice(PLATFORMS), rng.choice(DTYPES), rng.choice(KERNELS)
        if not is_supported(platform, dtype, kernel):
            continue
        rows, columns = (int(2 ** rng.uniform(0, top)) for top in (10, 7))
        shape = rng.choice([(rows, columns), (columns, rows), (rng.randint(0, 6),) * rng.randint(2, 4)])
        overrides = {"cores": rng.choice([1, 2, 3, 7, 13]), "ub.bytes": rng.choice([24_576, 131_072])}
        case = {
            "platform": platform,
            "shape": shape,
            "dtype": dtype,
            "kernel": kernel,
            "overrides": overrides,
        }
        report = npusim.check(OPERATOR, wrap=rng.random() < 0.7, value=3, **case)
        assert (report.errors, report.matches_reference) == ([], True), case


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("field", "change"), [("step", 1), ("end", -1)])
def test_a_planted_off_by_one_fails(kernel, field, change):
    def plan(call):
        right = OPERATOR.plan(call)
        return replace(right, tiling=replace(right.tiling, **{field: getattr(right.tiling, field) + change}))

    case = {"platform": "a2", "shape": (20, 20), "dtype": "int32", "kernel": kernel, "value": 500}
    report = npusim.check(replace(OPERATOR, plan=plan), **case)
    assert (report.ok, report.matches_reference) == (False, False)
    assert field != "end" or "1 of 400 elements: [19, 19] is" in report.errors[0].message
