import random
import shutil
from statistics import median

import pytest
import yaml
from formats.saving import SAMPLES, SAVINGS, saved

import npusim
from npusim.kernels import add
from npusim.lang import Operator

PROFILE, MSPROF_OP = SAMPLES / "op_summary.csv", SAMPLES / "msprof_op"
ONE_LAUNCH = {"platform": "a2", "shape": 512, "dtype": "float16"}
KERNEL_DETAILS = {
    "Op Name": "Name",
    "OP Type": "Type",
    "Task Type": "Accelerator Core",
    "Task Start": "Start",
    "Task Duration": "Duration",
    "Block Num": "Block Dim",
    "Device_id": "Step Id",
}


def compare(path, **options):
    return npusim.compare(path, **{"platform": "a2", "overrides": {"cores": 2}, **options})


@pytest.fixture(scope="module")
def clean():
    return compare(PROFILE).to_dict()


def test_each_row_is_predicted_or_counted_by_reason(clean):
    assert [(row["name"], row["type"], row["measured_us"]) for row in clean["rows"]] == [
        ("aclnnAdd_AddAiCore_Add", "Add", 12.34),
        ("aclnnAdds_AddAiCore_Add", "Add", 2.5),
        ("对角填充", "FillDiagonalV2", 1234.567),
        ("aclnnAdd_AddAiCore_Add", "Add", 14.5),
    ]
    launches = [
        ("add", "16x32;16x32", "half"),
        ("add", "256;", "bf16"),
        ("fill_diagonal_v2", "300x20", "fp32"),
    ]
    for row, (operator, shape, dtype) in zip(clean["rows"], [*launches, launches[0]], strict=True):
        alone = npusim.simulate(operator, platform="a2", shape=shape, dtype=dtype, overrides={"cores": 2})
        assert row["predicted_us"] == alone.duration_us
    assert list(clean["skipped"].values()) == [1] * 6
    for word in (
        "another operator",
        "different dtypes",
        "vector cores",
        "one shape",
        "no measured",
        "no shapes",
    ):
        assert any(word in reason for reason in clean["skipped"])


def test_corrupt_counters_are_left_out_of_the_median(clean):
    launch = clean["launches"][0]
    assert (launch["count"], launch["measured_us"]) == (2, pytest.approx(13.42))
    assert [launch[f"measured_{key}_us"] for key in ("core", "vector", "scalar", "mte2")] == [
        11.25,
        0.5,
        1.25,
        2.5,
    ]


@pytest.mark.parametrize("how", SAVINGS)
def test_a_profile_however_it_was_saved(tmp_path, clean, how):
    assert compare(saved("op_summary.csv", how, tmp_path)).to_dict() == clean


def test_kernel_details_is_the_same_under_other_names(tmp_path, clean):
    text = PROFILE.read_text(encoding="utf-8")
    for old, new in KERNEL_DETAILS.items():
        text = text.replace(old, new)
    (tmp_path / "kernel_details.csv").write_text(text, encoding="utf-8")
    assert compare(tmp_path, jobs=2).to_dict() == clean


def test_a_folder_of_slices_is_one_profile(tmp_path, clean):
    header, *rows = PROFILE.read_text(encoding="utf-8").splitlines(keepends=True)
    for number, part in ((2, rows[:3]), (10, rows[3:])):
        (tmp_path / f"op_summary_slice_{number}_1.csv").write_text("".join([header, *part]), encoding="utf-8")
    assert compare(tmp_path).to_dict() == clean
    shutil.copy(PROFILE, tmp_path / "op_summary_2.csv")
    with pytest.raises(npusim.InputError, match="holds 3 profiles"):
        compare(tmp_path)


def test_a_profile_of_level_0_has_nothing_to_compare(tmp_path, cli):
    header = "Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Dim\n"
    (tmp_path / "k.csv").write_text(f"{header}1,Add_1,N/A,AI_VECTOR_CORE,1.5,2.5,0,0\n")
    outcome = cli("compare --platform a2", tmp_path / "k.csv", "--plot", tmp_path / "p.svg")
    assert outcome.status == 0 and "0 of 1 rows" in outcome.out and "level 1" in outcome.out
    cli("compare --platform a2", tmp_path / "k.csv", "--runs", tmp_path / "r.yaml").refused("no run to write")


def test_an_absent_input_is_not_a_scalar_and_other_operators_are_matched(tmp_path):
    (tmp_path / "k.csv").write_text(
        "Name,Type,Duration(us),Input Shapes,Input Data Types\n"
        'a,MulNoNan,3,"""8,4;4;""",FLOAT;FLOAT;DT_UNDEFINED\n'
        'b,FusedMulAdd,3,"""8;8;""",FLOAT16;FLOAT16;FLOAT16\n'
        'd,Adds,3,"""64""",FLOAT16\n'
        'c,Add,3,"""-1,4;4""",FLOAT;FLOAT\n'
    )
    comparison = compare(tmp_path / "k.csv", platform="950")
    assert comparison.launches[["operator", "shape"]].to_numpy().tolist() == [
        ["mul_no_nan", "8x4;4"],
        ["fused_mul_add", "8;8;"],
        ["add_scalar", "64"],
    ]
    assert comparison.skipped == {"a dynamic shape": 1}


def test_options_stand_in_for_what_a_profile_lacks(clean):
    comparison = compare(PROFILE, wrap=True, l2="warm", kernel="dense")
    assert list(comparison.launches["kernel"]) == ["tiled", "tiled", "dense"]
    assert "wrap=True," in comparison.assumptions[-1] and "warm" in comparison.assumptions[1]
    assert "wrap=False (default)" in clean["assumptions"][-1]
    assert comparison.rows["predicted_us"][0] < clean["rows"][0]["predicted_us"]
    assert list(compare(PROFILE, operator="fill_diagonal_v2").rows["type"]) == ["FillDiagonalV2"]


def test_counters_give_away_another_chip(clean):
    assert not any("clock" in warning or "blocks" in warning for warning in clean["warnings"])
    assert "1850 MHz, not 1500" in " ".join(
        compare(PROFILE, overrides={"clock_mhz": 1500, "cores": 2}).warnings
    )
    assert "2 blocks, but npusim uses 1" in " ".join(compare(PROFILE, overrides={"cores": 1}).warnings)


def test_the_command_prints_draws_and_says_that_add_differs(cli, tmp_path, clean):
    outcome = cli("compare --platform a2 --set cores=2", PROFILE, "--plot", tmp_path / "p.svg")
    for words in (
        "4 of 10 rows",
        "MatMulV2",
        "Assumed: the chip is Ascend910B1",
        "Add is a different kernel",
    ):
        assert words in outcome.out
    assert "add, bfloat16" in (tmp_path / "p.svg").read_text()
    assert cli("compare --platform a2 --set cores=2 --json", PROFILE).json == clean


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--attr tlie=3", "did you mean tile"),
        ("--attr tile=big", "whole number"),
        ("--kernel fast", "unknown kernel"),
        ("--l2 hot", "cold, warm"),
        ("--shape 8", "msprof op"),
        ("--jobs 0", "jobs"),
        ("--runs runs.csv", ".yaml"),
    ],
)
def test_bad_options(cli, options, word):
    cli(f"compare --platform a2 {options}", PROFILE).refused(word)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("16,32;16,32", "16.32;16.32", "line 2: cannot read the input shape"),
        ("256;", "256", "line 4: the row has 1 input shapes, but 2"),
        ("14.5", "slow", "line 6: Task Duration(us) must be a number"),
        ("Duration(us)", "Duration(ms)", "no header"),
    ],
)
def test_a_damaged_profile_is_refused_with_its_line(cli, tmp_path, old, new, message):
    (tmp_path / "p.csv").write_bytes(PROFILE.read_bytes().replace(old.encode(), new.encode()))
    cli("compare --platform a2", tmp_path / "p.csv").refused(message)


@pytest.mark.parametrize("how", SAVINGS)
def test_msprof_op_is_compared_pipe_by_pipe_however_it_was_saved(tmp_path, how):
    files = [saved(f"msprof_op/{stem}.csv", how, tmp_path) for stem in ("OpBasicInfo", "PipeUtilization")]
    for path in (*files, tmp_path):
        (launch,) = compare(path, **ONE_LAUNCH).to_dict()["launches"]
        measured = [
            launch[f"measured_{key}us"] for key in ("", "core_", "vector_", "scalar_", "mte2_", "mte3_")
        ]
        assert (launch["operator"], measured) == ("add", [6.25, 4.5, 0.5, 1.25, 2.5, 0.75])


def test_msprof_op_needs_what_its_files_lack(cli, tmp_path):
    cli("compare --platform a2", MSPROF_OP).refused("shape")
    cli("compare --platform a2 --shape 8 --dtype int64", MSPROF_OP).refused("int64")
    shutil.copy(MSPROF_OP / "PipeUtilization.csv", tmp_path)
    cli("compare --platform a2 --shape 8 --dtype half", tmp_path).refused("no known operator")
    outcome = cli("compare --platform a2 --shape 512 --dtype half", MSPROF_OP, "--plot", tmp_path / "p.svg")
    assert "mte2" in outcome.out and "each measured core" in (tmp_path / "p.svg").read_text()


def test_our_own_pipe_utilization_compares_without_error(tmp_path):
    options = {"platform": "kirin", "shape": 9000, "dtype": "float16"}
    npusim.simulate("add", **options).save_pipe_utilization(tmp_path / "ours.csv")
    comparison = npusim.compare(tmp_path / "ours.csv", operator="add", **options)
    launch = comparison.launches.iloc[0]
    for key in ("", "core_", "vector_", "scalar_", "mte2_", "mte3_"):
        assert launch[f"measured_{key}us"] == pytest.approx(launch[f"predicted_{key}us"], abs=1e-6)
    assert "slowest core" in " ".join(comparison.warnings)
    with pytest.raises(npusim.InputError, match="OpBasicInfo"):
        comparison.save_runs(tmp_path / "runs.yaml")


def test_runs_replay_to_the_same_predictions(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / "mine.yaml").write_text("extends: a2\ncores: 2\n")
    command = "compare --platform mine.yaml --set clock_mhz=1500 --wrap --l2 warm --runs out/r.yaml --json"
    launches = cli(command, PROFILE).json["launches"]
    runs = cli("correlate out/r.yaml --json").json["runs"]
    for key in ("measured_us", "predicted_us"):
        assert [run[key] for run in runs] == pytest.approx([launch[key] for launch in launches])
    cli("compare --platform a2 --set cores=2 --runs r.yaml", PROFILE).refused("platform file")


def test_a_run_from_msprof_op_calibrates(cli, tmp_path):
    npusim.compare(MSPROF_OP, **ONE_LAUNCH).save_runs(tmp_path / "runs.yaml")
    (run,) = yaml.safe_load((tmp_path / "runs.yaml").read_text())["runs"]
    assert (run["clock_mhz"], run["measured_us"]["task_duration"], run["measured_us"]["vec"]) == (
        1800,
        6.25,
        0.5,
    )
    fit = npusim.calibrate(tmp_path / "runs.yaml", platform="a2")
    assert fit.error_after < fit.error_before


@pytest.mark.parametrize(
    ("name", "rows", "compared"),
    [
        ("kernel_details_2023-11_arithmetic", 60, 8),
        ("kernel_details_2025-01_crlf", 48, 2),
        ("kernel_details_2025-01_quoted_tab", 29, 8),
        ("kernel_details_2025-11_cann83", 60, 12),
        ("op_summary_2026-04_56core", 7, 0),
        ("op_summary_2026-05", 9, 0),
    ],
)
def test_real_profiles(cli, shared, name, rows, compared):
    found = cli("compare --platform a2 --json", shared / "formats" / "samples" / f"{name}.csv").json
    assert (len(found["rows"]), sum(found["skipped"].values())) == (compared, rows - compared)
    assert all(1 / 4 < row["predicted_us"] / row["measured_us"] < 4 for row in found["rows"])


def one_row(tmp_path, row):
    header = "Name,Type,Duration(us),Block Dim,Input Shapes,Input Data Types"
    (tmp_path / "k.csv").write_text(f"{header}\n{row}\n")
    return tmp_path / "k.csv"


def test_the_built_in_add_is_at_best_extrapolated(cli, tmp_path):
    assert npusim.simulate("add", platform="a2", shape=64, dtype="half").confidence == "calibrated"
    profile = one_row(tmp_path, 'a,Add,3,1,"""64;64""",FLOAT16;FLOAT16')
    found = cli("compare --platform a2 --json", profile).json
    assert [each["confidence"] for each in found["rows"] + found["launches"]] == ["extrapolated"] * 2
    text = cli("compare --platform a2", profile, "--plot", tmp_path / "p.svg").out
    for shown in (text, (tmp_path / "p.svg").read_text(encoding="utf-8")):
        assert "extrapolated" in shown and "calibrated" not in shown
    assert list(npusim.compare(profile, platform="kirin").rows["confidence"]) == ["uncalibrated"]


@pytest.mark.parametrize(
    ("blocks", "kernel", "cause"),
    [(1, "auto", None), (3, "auto", "block count of 3"), (1, "other", "its tiling rule picks tiled")],
)
def test_another_kernel_or_tiling_is_at_best_extrapolated(tmp_path, blocks, kernel, cause):
    tiled = add.OPERATOR.kernels["tiled"]
    mine = Operator("mine", add.plan, {"tiled": tiled, "other": tiled}, attributes=add.OPERATOR.attributes)
    profile = one_row(tmp_path, f'a,Mine,3,{blocks},"""64;64""",FLOAT16;FLOAT16')
    comparison = npusim.compare(profile, platform="a2", operator=mine, kernel=kernel)
    assert list(comparison.rows["confidence"]) == ["extrapolated" if cause else "calibrated"]
    assert [cause in warning for warning in comparison.warnings] == ([True] if cause else [])


def test_a_short_axis_has_several_labels(tmp_path):
    (axes,) = compare(one_row(tmp_path, 'a,Add,3,1,"""64;64""",FLOAT16;FLOAT16')).plot().axes
    low, high = axes.get_xlim()
    assert sum(low <= tick <= high for tick in axes.get_xticks()) >= 3 and "(µs)" in axes.get_xlabel()


def test_a_pipe_that_was_not_counted_leaves_the_others(cli, tmp_path):
    shutil.copy(MSPROF_OP / "OpBasicInfo.csv", tmp_path)
    assert "no pipe is compared" in " ".join(compare(tmp_path, **ONE_LAUNCH).warnings)
    text = (MSPROF_OP / "PipeUtilization.csv").read_text()
    (tmp_path / "PipeUtilization.csv").write_text(text.replace("0.250000", "NA"))
    (launch,) = compare(tmp_path, **ONE_LAUNCH).to_dict()["launches"]
    assert (launch["measured_vector_us"], launch["measured_mte2_us"]) == (None, 2.5)
    outcome = cli("compare --platform a2 --shape 512 --dtype half", tmp_path, "--plot", tmp_path / "p.svg")
    assert " NA " in outcome.out and "each measured core" in (tmp_path / "p.svg").read_text()


def test_corrupt_dtypes_cost_one_row_and_not_the_profile(tmp_path):
    rows = 'a,Add,3,1,"""8;8""",70000;65535;INT32\nb,Add,3,1,"""8;8""",FLOAT;FLOAT'
    comparison = compare(one_row(tmp_path, rows))
    assert (list(comparison.rows["name"]), comparison.skipped) == (["b"], {"corrupt input data types": 1})


@pytest.mark.parametrize("shapes", ["8,4", "8,4;", "8,4;1"])
def test_the_fill_value_is_not_a_tensor_to_fill(tmp_path, shapes):
    dtypes = "INT8;FLOAT" if ";" in shapes else "INT8"
    whole = compare(one_row(tmp_path, f'a,FillDiagonalV2,3,2,"""{shapes}""",{dtypes}'))
    alone = compare(MSPROF_OP, operator="fill_diagonal_v2", shape=shapes, dtype="int8")
    for comparison in (whole, alone):
        assert comparison.launches[["shape", "dtype"]].to_numpy().tolist() == [["8x4", "int8"]]


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Größe"), ("big5", "對角")])
def test_a_profile_in_a_named_encoding(cli, tmp_path, encoding, name):
    profile = tmp_path / "p.csv"
    profile.write_bytes(PROFILE.read_text(encoding="utf-8").replace("对角填充", name).encode(encoding))
    assert cli(f"compare --platform a2 --json --encoding {encoding}", profile).json["rows"][2]["name"] == name
    assert compare(profile, encoding=encoding).rows["name"][2] == name


@pytest.mark.parametrize("clock", ["N/A", "", "-1"])
def test_a_missing_clock_is_said_to_be_assumed(tmp_path, clock):
    text = (MSPROF_OP / "OpBasicInfo.csv").read_text()
    (tmp_path / "OpBasicInfo.csv").write_text(text.replace("1800,1800", f"{clock},1650"))
    note = "the clock is 1850 MHz, as the profile has no Current Freq (its Rated Freq is 1650 MHz)"
    assert note in compare(tmp_path, **ONE_LAUNCH).assumptions
    assert "Freq" not in str(compare(MSPROF_OP, **ONE_LAUNCH))


def test_the_950_predicts_rows_of_add_that_broadcast(tmp_path):
    rows = 'a,Add,3,1,"""8,64;64""",FLOAT;FLOAT\nb,Add,3,1,"""8;8""",INT64;INT64'
    assert list(compare(one_row(tmp_path, rows), platform="950").launches["kernel"]) == ["nddma", "one_dim"]


def test_columns_of_figures_equal_a_reading_row_by_row(cli, tmp_path):
    rng = random.Random(0)
    rows = [
        (f"n{n}", rng.choice([8, 16, 24]), *(rng.choice(["N/A", 0, -1, 1.5, 2.25, 3, 40]) for _ in "abcd"))
        for n in range(12_000)
    ]
    header = (
        "Type,Input Data Types,Name,Input Shapes,Duration(us),aiv_time(us),aiv_vec_time(us),aiv_mte2_time(us)"
    )
    lines = [header, *(",".join(map(str, ("Adds", "FLOAT", *row))) for row in rows * 2)]
    (tmp_path / "k.csv").write_text("\n".join(lines))
    found = cli("compare --platform a2 --json", tmp_path / "k.csv").json

    def within(time, duration):
        return time != "N/A" and 0 <= time <= 1.1 * duration

    timed = [row for row in rows * 2 if row[2] != "N/A" and row[2] > 0]
    assert [(r["name"], int(r["shape"]), r["measured_us"]) for r in found["rows"]] == [r[:3] for r in timed]
    for launch in found["launches"]:
        own = [r[2:] for r in timed if r[1] == int(launch["shape"]) and r[3] and within(r[3], r[2])]
        assert launch["measured_vector_us"] == median(vec for us, _, vec, _ in own if within(vec, us))
        cores = [core for us, core, *pipes in own if any(within(pipe, us) for pipe in pipes)]
        assert launch["measured_core_us"] == median(cores)


@pytest.mark.parametrize("launch", ["repeated", "first"])
def test_the_way_of_launching_and_the_interval_reach_every_view(cli, tmp_path, launch):
    alone = npusim.simulate("add", launch=launch, **ONE_LAUNCH)
    low, high = alone.interval_us
    comparison = npusim.compare(MSPROF_OP, launch=launch, **ONE_LAUNCH)
    for table in (comparison.rows, comparison.launches):
        figures = table.loc[0, ["interval_low_us", "predicted_us", "interval_high_us"]]
        assert list(figures) == [low, alone.duration_us, high]
    assert f"{low:.2f} to {high:.2f}" in str(comparison) and f"timed as {launch}" in str(comparison)
    assert comparison.plot().axes[0].collections[0].get_segments()[0][:, 0].tolist() == [low, high]

    command = f"compare --platform a2 --shape 512 --dtype half --launch {launch} --set clock_mhz=1850 --json"
    found = cli(command, MSPROF_OP, "--runs", tmp_path / "r.yaml").json
    assert (
        found["rows"][0]["interval_us"] == found["launches"][0]["interval_us"] == pytest.approx([low, high])
    )
    assert yaml.safe_load((tmp_path / "r.yaml").read_text())["runs"][0]["launch"] == found["launch"] == launch


def test_tables_without_a_row_have_their_columns(tmp_path):
    comparison = compare(one_row(tmp_path, "a,Mul,3,1,8;8,FLOAT;FLOAT"))
    assert comparison.rows.empty and list(comparison.rows) == list(compare(PROFILE).rows)
