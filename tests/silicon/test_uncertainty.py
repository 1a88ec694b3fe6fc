"""Intervals, the slips of a run file, fits that fail, and the kit."""

from math import log
from types import SimpleNamespace

import pytest
import yaml
from msgspec.structs import replace

import npusim
from npusim.analysis.mix import KINDS, time_mix
from npusim.analysis.uncertainty import left_out_spread, plausible, ratio_interval, tied
from npusim.platforms import load_platform
from npusim.studies.calibration.calibration import pose, surrogates_for
from npusim.studies.calibration.left_out import Unseen, counted, leave_out, summarise
from npusim.studies.calibration.runs import read_runs


def width(operator="add", platform="a2", shape=(2048, 2048), **options):
    result = npusim.simulate(operator, platform=platform, shape=shape, dtype="float16", **options)
    low, high = result.interval_us
    assert low < result.duration_us < high
    return high / low


def test_an_interval_widens_with_what_no_run_backs():
    assert width() < width(platform="a3") < 1.6 < 2.5 < width(platform="310p")
    assert width(overrides={"cores": 40}) < 1.5
    sparse = width("fill_diagonal_v2", shape=(50_000, 200), wrap=True, kernel="sparse")
    assert log(sparse) / 2 > left_out_spread("scalar") + 0.05


def test_an_interval_follows_the_mix_of_time():
    def mix(shape, **options):
        timed = npusim.simulate("add", platform="a2", shape=shape, dtype="float16", **options).timed
        return time_mix(timed.program, timed.hardware, timed.timing, timed.launch)

    small, middle, large = mix(16), mix(2**20), mix(2**24)
    assert small["launch"] > 0.7 > middle["launch"] > 0.2 > large["launch"]
    assert large["streams"] > 0.8 and mix(2**18, overrides={"cores": 1})["requests"] > 0.7
    assert sum(middle.values()) == pytest.approx(1)
    assert width(shape=16) > width(shape=2**20) > width(shape=2**24)


def test_a_kernels_own_errors_do_not_set_the_interval_that_tests_it():
    def spreads(last_error):
        mix = dict.fromkeys(KINDS, 0.2)
        runs = {run.kernel: run for run in read_runs()}.values()
        unseen = [
            Unseen(run, mix, error, {}) for run, error in zip(runs, (0.1, 0.2, last_error), strict=False)
        ]
        twin = Unseen(replace(unseen[0].run, id="twin"), mix, 0.1, {})
        return list(summarise([*unseen, twin]).run_spreads.values())[:3]

    assert (spreads(0.05), spreads(0.9)) == ([0.2, 0.1, 0.2], [0.9, 0.9, 0.2])


def test_errors_cancel_only_within_a_kernel_and_a_bottleneck():
    def stored(duration_us, bottleneck):
        interval = (duration_us / 1.3, duration_us * 1.3)
        return SimpleNamespace(duration_us=duration_us, interval_us=interval, bottleneck=bottleneck)

    assert tied(stored(100, "hbm"), stored(100.5, "l2"))
    assert not tied(stored(100, "hbm"), stored(125, "hbm"))
    assert tied(stored(100, "hbm"), stored(125, "hbm"), same_kernel=False)
    low, high = ratio_interval(stored(100, "hbm"), stored(125, "scalar"))
    assert low < 1 < 1.25 < high


def test_plausible_chips_spread_over_each_range():
    chip = load_platform("a2")
    chips, parameter = plausible(chip, 12), chip.parameters["dcache.clean_all_line_ns"]
    values = sorted(each.hardware.dcache.clean_all_line_ns for each in chips)
    assert parameter.range[0] < values[0] < values[5] < parameter.value < values[6] < parameter.range[1]
    assert [each.digest for each in chips] == [each.digest for each in plausible(chip, 12)]


def write_runs(tmp_path, *changes, soc="a2"):
    usual = {"soc": soc, "use": "calibrate", "structure": "empty", "params": {"cores": 1}}
    runs = [
        {"id": f"run{n}", **usual, "measured_us": {"task_duration": 1.2}, **c} for n, c in enumerate(changes)
    ]
    (tmp_path / "runs.yaml").write_text(yaml.safe_dump({"runs": runs}))
    return tmp_path / "runs.yaml"


def test_a_run_takes_its_launch_or_its_structures(tmp_path):
    path = write_runs(tmp_path, {}, {"launch": "repeated"}, {"launch": "Profiled"}, {"launch": "first"})
    usual, repeated, profiled, first = (run.predicted_us for run in npusim.correlate(path).runs)
    assert usual == repeated < profiled < first
    with pytest.raises(npusim.InputError, match=r"run0.*did you mean first"):
        read_runs(write_runs(tmp_path, {"launch": "frist"}))


def test_slips_in_a_run_file_are_named(tmp_path, cli):
    slips = {"kernel": "sparse", "clock_mzh": 1650, "measured_us": {"task_duration": 1, "scaler": 1}}
    path = write_runs(tmp_path, slips | {"grade": "A", "operator": "me"})
    assert len(npusim.correlate(path).warnings) == 3
    for words in ("move it into `params`", "did you mean `clock_mhz`", "did you mean `scalar`"):
        assert words in cli("correlate", path).out
    assert not [warning for run in read_runs() for warning in run.warnings]


@pytest.mark.parametrize("overrides", ["cores=8", ["cores"], {8: 8}])
def test_bad_overrides(overrides):
    with pytest.raises(npusim.InputError, match="override"):
        width(overrides=overrides)


def test_a_failed_fit_changes_nothing(tmp_path, cli):
    path = write_runs(tmp_path, {"measured_us": {"task_duration": 1200}}, soc="310p")
    report = cli("calibrate --platform 310p --json --out", tmp_path / "mine.yaml", path).json
    assert (report["failed"], list(report["missed"])) == (True, ["run0"])
    assert "run0" in report["warnings"][0]
    assert not any(fit["pinned"] for fit in report["parameters"])
    mine = load_platform(tmp_path / "mine.yaml")
    assert (mine.confidence, mine.digest) == ("uncalibrated", load_platform("310p").digest)


def test_one_run_out_of_reach_does_not_drag_the_rest(tmp_path):
    path = write_runs(tmp_path, {}, {}, {"measured_us": {"task_duration": 1200}})
    calibration = npusim.calibrate(path, platform="a2")
    assert (calibration.failed, list(calibration.missed)) == (False, ["run2"])
    calibration.save(tmp_path / "mine.yaml")
    assert abs(npusim.correlate(path, platform=tmp_path / "mine.yaml").runs[0].error) < 0.01


def test_a_fit_of_the_start_alone_keeps_the_cost_of_cold_code(tmp_path):
    path = write_runs(tmp_path, {"params": {"cores": 1, "l2": "warm"}})
    npusim.calibrate(path, platform="a2").save(tmp_path / "mine.yaml")
    mine, bundled = (load_platform(each).hardware.launch for each in (tmp_path / "mine.yaml", "a2"))
    assert mine.start_ns > bundled.start_ns and mine.cold_ns == bundled.cold_ns


def test_leaving_out_by_slopes_agrees_with_a_refit():
    names = ("a2_empty_1c", "a2_empty_2c", "early_exit", "a2_diag_gather_128", "cummin_batched_tiny")
    runs = [run for run in read_runs() if run.id in names]
    problem = pose(surrogates_for(runs, "a2", load_platform("a2"))[0], is_new=False)
    problem.solve(problem.weights(counted(problem)))
    unseen = leave_out(problem)
    problem.solve(problem.weights(counted(problem, "empty")))
    for each, real in zip(unseen[:], problem.errors[problem.is_headline], strict=True):
        if each.run.kernel == "empty":
            assert abs(each.shifts["task_duration"]) > 0.02
            assert each.error == pytest.approx(real, abs=0.04)


def test_the_kit_finds_the_numbers_of_a_mock_device(tmp_path, cli):
    kit = tmp_path / "kit"
    assert "No device has run it" in cli("calibrate --platform 310p --suite", kit).out
    cli("calibrate --suite", kit).refused("already holds")
    cli("calibrate --platform 310p --out", tmp_path / "a.yaml", kit / "runs.yaml").refused("no time yet")

    truth = {"dcache.clean_all_line_ns": 40, "dcache.fills_in_flight": 3.5, "scalar.ub_store_cycles": 8}
    (tmp_path / "device.yaml").write_text(yaml.safe_dump({"extends": "310p", **truth}))
    (kit / "filled.yaml").write_text((kit / "runs.yaml").read_text().replace("null", "1"))
    for run in npusim.correlate(kit / "filled.yaml", platform=tmp_path / "device.yaml").runs:
        assert f"--output=profiles/{run.id} " in (kit / "profile.sh").read_text()
        (folder := kit / "profiles" / run.id / "OPPROF_1").mkdir(parents=True)
        (folder / "OpBasicInfo.csv").write_text(f"Op Name,Task Duration(us),Pid\nk,{run.predicted_us},1\n")
    fits = {fit.key: fit for fit in npusim.calibrate(kit / "runs.yaml", platform="310p").parameters}
    for key in ("dcache.clean_all_line_ns", "scalar.ub_store_cycles"):
        assert (fits[key].value, fits[key].pinned) == (pytest.approx(truth[key], rel=0.1), True)
    assert fits["dcache.fills_in_flight"].range[0] < 3.5 < fits["dcache.fills_in_flight"].range[1]
