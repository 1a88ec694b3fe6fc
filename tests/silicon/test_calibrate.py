import pytest
import yaml

import npusim
from npusim.platforms import load_platform
from npusim.platforms.catalog import load_variant


def synthetic(path, soc, truth, cases):
    """A run file whose times come from a chip with other parameters."""
    runs = [
        {
            "id": f"run{number}",
            "soc": soc,
            "use": "calibrate",
            "structure": structure,
            "params": params,
            "measured_us": {"task_duration": 1},
        }
        for number, (structure, params) in enumerate(cases)
    ]
    path.write_text(yaml.safe_dump({"runs": runs}))
    chip = path.with_name("truth.yaml")
    chip.write_text(yaml.safe_dump({"extends": soc, **truth}))
    for run, compared in zip(runs, npusim.correlate(path, platform=chip).runs, strict=True):
        run["measured_us"]["task_duration"] = compared.predicted_us
    path.write_text(yaml.safe_dump({"runs": runs}))
    return runs


def sparse(rows, columns, l2):
    params = {"shape": [rows, columns], "dtype": "float32", "wrap": True, "kernel": "sparse", "l2": l2}
    return "fill_diagonal_v2", params


def test_known_parameters_are_recovered(tmp_path, cli):
    truth = {
        "launch.start_ns": 1500,
        "launch.per_core_ns": 80,
        "hbm.bandwidth_gb_s": 130,
        "vector.startup_cycles": 35,
    }
    cases = [
        *(("empty", {"cores": cores}) for cores in (1, 2, 7, 8)),
        *(("read_2d", {"dtype": "fp16", "shape": [rows, 4096], "tile_rows": 16}) for rows in (1024, 2048)),
        *(("add_repeat", {"elems": elems, "iterations": 300}) for elems in (64, 256)),
    ]
    synthetic(tmp_path / "runs.yaml", "310p", truth, cases)
    report = cli(
        "calibrate --platform 310p --json --out", tmp_path / "mine.yaml", tmp_path / "runs.yaml"
    ).json
    assert report["error_after"] < 0.02 < 0.2 < report["error_before"]

    mine = load_platform(tmp_path / "mine.yaml")
    assert mine.confidence == "calibrated"
    for key in ("hbm.bandwidth_gb_s", "vector.startup_cycles"):
        assert mine.parameters[key].value == pytest.approx(truth[key], rel=0.04)
        assert (mine.parameters[key].basis, mine.parameters[key].borrowed) == ("fitted", False)
    assert mine.hardware.launch.per_core_ns == pytest.approx(80, rel=0.15)
    # Only the sum of a launch's fixed parts shows in these runs, and the report says so.
    found, true = (load_platform(tmp_path / name).hardware.launch for name in ("mine.yaml", "truth.yaml"))
    assert found.start_ns + found.fetch_ns + found.finish_ns == pytest.approx(
        true.start_ns + true.fetch_ns + true.finish_ns, rel=0.03
    )
    assert not {fit["key"]: fit["pinned"] for fit in report["parameters"]}["launch.finish_ns"]
    assert (
        mine.parameters["dcache.fills_in_flight"]
        == load_platform("310p").parameters["dcache.fills_in_flight"]
    )


def test_a_users_sparse_runs_pin_the_borrowed_store_rate(tmp_path):
    cases = [("strided_stores", {"cores": 1, "count": count}) for count in (100, 400, 20_000)]
    cases.append(sparse(200_000, 200, "cold"))
    synthetic(tmp_path / "runs.yaml", "a2", {"dcache.fills_in_flight": 4}, cases)
    npusim.calibrate(tmp_path / "runs.yaml", platform="a2").save(tmp_path / "mine.yaml")
    fitted = load_platform(tmp_path / "mine.yaml").parameters["dcache.fills_in_flight"]
    assert 3 < fitted.range[0] < 4 < fitted.range[1] < 6
    launch, before = (
        load_platform(name).parameters["launch.start_ns"] for name in (tmp_path / "mine.yaml", "a2")
    )
    assert launch.range == before.range
    assert (fitted.borrowed, fitted.limits) == (False, (3, 8))
    assert (
        npusim.correlate(tmp_path / "runs.yaml", platform=tmp_path / "mine.yaml")
        .by_use["calibrate"]
        .worst_error
        < 0.03
    )


def test_only_runs_marked_calibrate_are_fitted(tmp_path, cli):
    path = tmp_path / "runs.yaml"
    runs = synthetic(path, "a2", {"launch.start_ns": 1500}, [("empty", {"cores": 1})])
    alone = npusim.calibrate(path, platform="a2").parameters
    wild = [
        runs[0] | {"id": use, "use": use, "measured_us": {"task_duration": 50}}
        for use in ("holdout", "stress")
    ]
    path.write_text(yaml.safe_dump({"runs": runs + wild}))
    assert npusim.calibrate(path, platform="a2").parameters == alone
    path.write_text(yaml.safe_dump({"runs": wild}))
    cli("calibrate --platform a2 --out", tmp_path / "out.yaml", path).refused("use: calibrate")
    assert not (tmp_path / "out.yaml").exists()


def test_a_fit_keeps_within_physical_limits_and_keeps_the_users_own_numbers(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: a2\nl2.bytes: 1000000\n")
    synthetic(tmp_path / "runs.yaml", "a2", {"launch.start_ns": 6000}, [("empty", {"cores": 1})])
    calibration = npusim.calibrate(tmp_path / "runs.yaml", platform=tmp_path / "base.yaml")
    fit = calibration.parameters[0]
    assert (fit.key, fit.value, fit.at_limit) == ("launch.start_ns", 4000, True)
    assert "hbm.bandwidth_gb_s" in calibration.untouched
    calibration.save(tmp_path / "mine.yaml")
    assert load_platform(tmp_path / "mine.yaml").hardware.l2.bytes == 1_000_000
    assert load_variant(str(tmp_path / "mine.yaml"), "Ascend910B3").hardware.cores == 40


def test_bad_requests(cli, tmp_path):
    cli("calibrate --platform 310p --out", tmp_path / "a.yaml").refused("no run", "310p")
    synthetic(tmp_path / "runs.yaml", "a2", {}, [("empty", {"cores": 1})])
    cli("calibrate --platform a2 --out", tmp_path / "runs.yaml", tmp_path / "runs.yaml").refused("overwrite")
