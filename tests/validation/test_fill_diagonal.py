"""The study of FillDiagonalV2, at sizes that are quick to simulate."""

import random
from dataclasses import replace

import pytest
import yaml

from npusim import simulate
from npusim.api.check import check
from npusim.api.validate import validate
from npusim.kernels.fill_diagonal_v2 import OPERATOR
from npusim.lang import Kernel
from npusim.platforms import load_platform
from npusim.studies.calibration.calibration import calibrate
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.statement import Vocabulary

SMALL = replace(
    OPERATOR, study=replace(OPERATOR.study, size_bytes=4_400_000, grid_bytes=(400_000,), workload_bytes=None)
)
FEW_CORES = {"cores": 4}
CANDIDATES = [name for name, kernel in OPERATOR.kernels.items() if kernel.candidate]


@pytest.fixture(scope="module")
def everywhere():
    """All five platforms, the large ones with fewer cores."""
    options = {"dtype": "float32", "l2": "cold"}
    return [
        (validate(SMALL, platform="950,a2,a3", overrides=FEW_CORES, **options), FEW_CORES),
        (validate(SMALL, platform="310p,kirin", dtype="float32"), {}),
    ]


def forced(row, step, overrides):
    call = {"platform": row.platform, "dtype": row.dtype, "l2": row.l2, "overrides": overrides, "wrap": True}
    shape = (row.elements // (step - 1), step - 1)
    return [simulate(OPERATOR, shape=shape, kernel=name, **call).duration_us for name in ("dense", "sparse")]


def test_forced_runs_on_either_side_agree_with_each_crossover(everywhere):
    for validation, overrides in everywhere:
        for row in validation.thresholds:
            step = row.crossover_step
            assert row.low_step <= step <= row.high_step
            for other in (step * 3 // 4, step - 1, step, step * 4 // 3):
                dense, sparse = forced(row, other, overrides)
                assert (dense < sparse) == (other < step), (row.platform, row.l2, other)


def test_the_drivers_crossovers_are_those_of_forced_runs(everywhere):
    validation, _ = everywhere[1]
    for row in validation.thresholds:
        for value, step in zip(row.driver.range, row.driver.crossover_steps, strict=True):
            dense, sparse = forced(row, step, {row.driver.key: value})
            assert sparse == pytest.approx(dense, rel=0.1)


def test_the_worst_shape_has_the_worst_regret(everywhere):
    row = everywhere[1][0].thresholds[0]
    call = {"platform": row.platform, "shape": row.worst_shape, "dtype": row.dtype, "wrap": True}
    chosen, *both = (
        simulate(OPERATOR, kernel=name, **call).duration_us for name in ("auto", "dense", "sparse")
    )
    assert row.worst_regret == pytest.approx(chosen / min(both))


def test_halving_the_hbm_bandwidth_lowers_the_cold_crossover(everywhere):
    before = everywhere[1][0].thresholds[0]
    half = load_platform("310p").hardware.hbm.bandwidth_gb_s / 2
    options = {
        "platform": "310p",
        "dtype": "float32",
        "l2": "cold",
        "overrides": {"hbm.bandwidth_gb_s": half},
    }
    assert validate(SMALL, **options).thresholds[0].crossover_step < 0.8 * before.crossover_step


def test_the_950_has_a_priced_ban_and_no_threshold(everywhere):
    validation, _ = everywhere[0]
    row = validation.thresholds[0]
    assert (row.platform, row.vendor_step, row.verdict, row.worst_regret) == ("950", 200, "not applicable", 1)
    (ban,) = (each for each in validation.clauses if each.platform == "950")
    assert ban.finding == "correctness" and ban.price.mean > 1


def test_wrap_is_not_called_redundant_and_the_size_clause_is_priced():
    wrap, size = validate(SMALL, platform="kirin", dtype="int8", l2="cold").clauses
    assert wrap.clause == "wrap is on" and wrap.finding != "redundant"
    rows, columns = map(int, size.price.worst_at.shape.split("x"))
    assert size.finding == "costs time" and rows * columns <= 1_000_000


def test_the_run_file_settles_the_driver(everywhere, tmp_path):
    validation, _ = everywhere[1]
    runs, fitted = tmp_path / "runs.yaml", tmp_path / "fitted.yaml"
    validation.save_runs(runs)
    document, row = yaml.safe_load(runs.read_text()), validation.thresholds[0]
    run = document["runs"][0]
    assert run["measured_us"] == {"task_duration": None}
    measured = simulate(run["structure"], platform=run["soc"], **run["params"]).duration_us
    assert measured == row.measurement.predicted_us
    run["measured_us"]["task_duration"] = measured * 0.7
    runs.write_text(yaml.safe_dump(document))
    calibrate(runs, platform="310p").save(fitted)
    assert simulate(run["structure"], platform=fitted, **run["params"]).duration_us == pytest.approx(
        measured * 0.7, rel=0.1
    )


@pytest.mark.parametrize("kernel", CANDIDATES)
@pytest.mark.parametrize(
    ("platform", "shape", "dtype", "wrap"),
    [
        ("950", (5103, 196), "float32", True),
        ("a2", (3001, 7), "int8", True),
        ("a2", (900, 41), "int64", False),
        ("a2", (9, 9, 9), "float16", False),
        ("kirin", (40_001, 5), "float16", True),
        ("310p", (2048, 160), "int64", True),
    ],
)
def test_the_candidates_fill_the_diagonal_without_a_hazard(kernel, platform, shape, dtype, wrap):
    if (kernel, platform) == ("strided_dma", "310p"):
        with pytest.raises(ValueError, match="byte-exact"):
            simulate(OPERATOR, platform=platform, shape=shape, dtype=dtype, kernel=kernel)
        return
    report = check(OPERATOR, platform=platform, shape=shape, dtype=dtype, kernel=kernel, wrap=wrap, value=7)
    assert report.matches_reference
    assert list(report.findings) == []


@pytest.mark.parametrize("seed", range(3))
def test_a_sketch_of_a_long_launch_is_near_the_whole(seed):
    rng, bench = random.Random(seed), Bench(OPERATOR, load_platform("a2"), {"wrap": True}, Vocabulary())
    columns = rng.randrange(100, 2000)
    point = bench.point("float32", (rng.randrange(8_000_000, 20_000_000) // columns, columns), {})
    assert bench.sketches_well([point], bench.kernels, ["cold", "warm"])
    assert bench.time_us(point, "dense", "cold", rough=True) != bench.time_us(point, "dense", "cold")


def test_sketches_are_refused_where_they_miss_the_busiest_core():
    def uneven(core, tiling, x, value):
        core.scalar_ops(100_000 if core.block_idx == 1 else 10)

    operator = replace(OPERATOR, kernels={**OPERATOR.kernels, "sparse": Kernel(uneven)})
    bench = Bench(operator, load_platform("a2"), {}, Vocabulary())
    assert not bench.sketches_well([bench.point("float32", (90, 90), {})], ["sparse"], ["cold"])


def test_the_balanced_kernel_spreads_a_tall_matrix():
    call = {"platform": "310p", "shape": (20_000, 1000), "dtype": "int8"}
    vendor, balanced = (
        simulate(OPERATOR, kernel=name, **call).duration_us for name in ("sparse", "sparse_balanced")
    )
    assert balanced < vendor / 2
