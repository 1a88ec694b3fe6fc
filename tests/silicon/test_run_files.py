"""`correlate` on users' files, and the structures with other parameters than the published ones."""

import pytest
import yaml
from sweeps.operators import write_operator

import npusim
from npusim.kernels.microbenchmarks import STRUCTURES
from npusim.studies.calibration.runs import read_runs

EMPTY = {
    "id": "mine",
    "soc": "a2",
    "structure": "empty",
    "params": {"cores": 1},
    "measured_us": {"task_duration": 2},
}


def write(tmp_path, *runs):
    path = tmp_path / "runs.yaml"
    path.write_text(yaml.safe_dump({"runs": list(runs)}))
    return path


def test_five_fields_make_a_run(cli, tmp_path):
    (run,) = cli("correlate --json", write(tmp_path, EMPTY)).json["runs"]
    assert (run["id"], run["measured_us"], run["error"]) == (
        "mine",
        2,
        pytest.approx(run["predicted_us"] / 2 - 1),
    )


def test_the_prediction_ignores_the_id_and_the_measured_time(tmp_path):
    other = EMPTY | {"id": "a2_empty_1c", "measured_us": {"task_duration": 99}, "use": "holdout"}
    first, second = npusim.correlate(write(tmp_path, EMPTY, other)).runs
    assert first.predicted_us == second.predicted_us


def test_yaml_as_people_type_it(tmp_path):
    (tmp_path / "runs.yaml").write_text(
        "Runs:\n- {ID: 7, SoC: 950, structure: FillDiagonalV2, use: Holdout, notes: any,\n"
        "   params: {shape: 900x90, dtype: FLOAT, Wrap: yes, kernel: dense, l2: warm},\n"
        "   measured_us: {Task_Duration: 1e1}}\n",
        encoding="utf-16",
    )
    (run,) = npusim.correlate(tmp_path / "runs.yaml").runs
    options = {"shape": (900, 90), "dtype": "float32", "wrap": True, "kernel": "dense", "l2": "warm"}
    assert (run.id, run.use, run.measured_us) == ("7", "holdout", 10)
    assert run.predicted_us == npusim.simulate("fill_diagonal_v2", platform="950", **options).duration_us


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"structure": "conv3d"}, "unknown structure"),
        ({"soc": "Ascend310B"}, "unsupported platform"),
        ({"params": {"cores": 99_999}}, "99,999 blocks"),
        ({"params": {"unroll": 2}}, "unroll"),
        ({"params": {"cores": -1}}, "positive"),
        ({"measured_us": {"task_duration": None}}, "no time yet"),
        ({"measured_us": {"timed_loop": 3}}, "marks"),
    ],
)
def test_a_run_that_cannot_be_modelled_is_listed_with_its_reason(cli, tmp_path, change, reason):
    outcome = cli("correlate", write(tmp_path, EMPTY, EMPTY | {"id": "odd"} | change))
    assert outcome.status == 0
    assert reason in outcome.out
    assert "\n  odd" in outcome.out


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ([], ["no list"]),
        ([EMPTY, EMPTY], ["two runs", "mine"]),
        ([{"id": "short", "soc": "a2"}], ["short", "structure"]),
        ([EMPTY | {"measured_us": {"task_duration": "1,5"}}], ["mine", "measured_us"]),
        ([EMPTY | {"measured_us": {"task_duration": -1}}], ["mine", "measured_us"]),
        ([EMPTY | {"use": "train"}], ["mine", "holdout"]),
    ],
)
def test_a_bad_file_is_refused(cli, tmp_path, runs, words):
    cli("correlate", write(tmp_path, *runs)).refused("runs.yaml", *words)


VARIANTS = [
    (
        "add_tiled",
        {"dtype": "fp32", "shape": [37, 1000], "cores": 5, "tile_elems": 1024, "buffers": 3},
        296_000,
        148_000,
    ),
    ("add_on_scalar_unit", {"dtype": "int32", "shape": [9, 100], "cores": 2, "tile_elems": 256}, 7200, 3600),
    (
        "gelu",
        {"dtype": "fp16", "shape": [50, 512], "cores": 6, "tile_elems": 1024, "form": "ub"},
        51_200,
        51_200,
    ),
    (
        "gelu",
        {"dtype": "fp32", "shape": [7, 3000], "cores": 3, "tile_elems": 1024, "form": "register"},
        84_000,
        84_000,
    ),
    (
        "read_2d",
        {
            "dtype": "fp32",
            "shape": [50, 999],
            "cores": 4,
            "tile_rows": 5,
            "tile_cols": 100,
            "gm_pitch_bytes": 8192,
            "col_slices": 2,
            "passes": 3,
        },
        599_400,
        0,
    ),
    ("read_shared", {"dtype": "fp16", "shape": [60, 256], "cores": 3, "rotate": True}, 92_160, 0),
    ("row_scan", {"dtype": "bf16", "shape": [5, 9, 100], "cores": 2}, 9000, 9000),
    ("diag_gather", {"dtype": "fp32", "n": 100, "cores": 3}, 0, 400),
    (
        "ub_scalar_interleave",
        {"dtype": "fp32", "elems_per_input": 5120, "tile_elems": 1024, "cores": 2},
        40_960,
        40_960,
    ),
    ("zero_fill", {"dtype": "int8", "shape": [1001, 33], "cores": 3, "tile_bytes": 4096}, 3 * 64, 33_033),
    (
        "fused_mul_add_n",
        {
            "dtype": "bf16",
            "shape": [100, 100],
            "cores": 3,
            "tile_elems": 1024,
            "vector_ops": ["cast_x1", "cast_x2", "muls", "add", "cast_y"],
        },
        40_000 + 3 * 72,
        20_000,
    ),
]


@pytest.mark.parametrize(("structure", "params", "copied_in", "copied_out"), VARIANTS)
def test_structures_move_the_bytes_that_their_params_imply(structure, params, copied_in, copied_out):
    traffic = npusim.simulate(STRUCTURES[structure], platform="950", **{"shape": (), **params}).traffic
    assert (traffic["copied_in_bytes"], traffic["copied_out_bytes"]) == (copied_in, copied_out)


def test_the_register_form_of_gelu_saves_vector_time():
    ub, register = (
        npusim.simulate(STRUCTURES["gelu"], platform="950", shape=(64, 8192), dtype="fp32", form=form).pipes[
            "vector"
        ]
        for form in ("ub", "register")
    )
    assert register < ub / 2


def test_misplaced_keys_are_named_and_a_text_attribute_stays_as_typed(cli, tmp_path):
    write_operator(tmp_path)
    (tmp_path / "runs.yaml").write_text(
        "clock_mhz: 1000\nruns:\n"
        "- {id: a, soc: a2, structure: mine.py, hold: 7, measured_us: {task_duration: 3},\n"
        "   params: {shape: 5, dtype: int8, marker: 1.10}}\n"
    )
    assert read_runs(tmp_path / "runs.yaml")[0].params["marker"] == "1.10"
    out = cli("correlate", tmp_path / "runs.yaml").out
    assert (
        "`hold` is ignored here; move it into `params`" in out and "`clock_mhz` is ignored at the top" in out
    )
