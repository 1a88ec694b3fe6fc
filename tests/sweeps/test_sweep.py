import pandas as pd
import pytest
from formats.saving import SAMPLES
from sweeps.operators import write_operator

import npusim

FILL = "sweep fill_diagonal_v2 --platform kirin"


def fill(**options):
    return npusim.sweep("fill_diagonal_v2", **{"platform": "kirin", "dtype": "float32", **options})


def test_each_row_is_a_launch_and_the_choice_and_winner_are_marked():
    table = fill(shape=["20000x20:260:120", (4, 4)], wrap=True)
    assert list(table["shape"].unique()) == ["20000x20", "20000x140", "20000x260", "4x4"]
    assert list(table["kernel"]) == ["sparse", "dense"] * 4
    assert list(table[table["vendor_choice"]]["kernel"]) == ["sparse", "dense", "sparse", "sparse"]
    for _, rows in table.groupby("point"):
        assert list(rows[rows["winner"]].index) == [rows["duration_us"].idxmin()]
        assert list(rows["regret"]) == pytest.approx(list(rows["duration_us"] / rows["duration_us"].min()))
    for row in table.itertuples():
        options = {"platform": "kirin", "dtype": "float32", "wrap": True}
        alone = npusim.simulate("fill_diagonal_v2", shape=row.shape, kernel=row.kernel, **options)
        assert (row.duration_us, row.mte2_us) == (alone.duration_us, alone.pipes["mte2"])
        assert (row.tiling_key, row.tiling_step) == (alone.tiling["key"], alone.tiling["step"])


def test_the_order_is_platform_dtype_shape_and_repeats_count_once():
    table = fill(
        platform="kirin9030,KIRIN,kirin", dtype=["fp32", "int8", "FLOAT"], shape="4x4:5", kernel="sparse"
    )
    assert table[["platform", "dtype", "shape"]].to_numpy().tolist() == [
        [platform, dtype, shape]
        for platform in ("kirin9030", "kirin")
        for dtype in ("float32", "int8")
        for shape in ("4x4", "4x5")
    ]
    assert list(table["point"]) == list(range(8))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ([8, 4], ["8x4"]),
        ([(8, 4), (1,)], ["8x4", "1"]),
        (((8, 4), (1,)), ["8x4;1"]),
        (("8", "9"), ["8", "9"]),
        (range(8, 25, 8), ["8", "16", "24"]),
    ],
)
def test_shapes_from_python(shape, expected):
    assert list(npusim.sweep("add", platform="kirin", shape=shape, dtype="half")["shape"]) == expected


def test_settings_reach_every_launch():
    options = {"platform": "a2", "shape": 9000, "dtype": "half", "l2": "warm", "overrides": {"cores": 2}}
    calls = []
    table = npusim.sweep("add", tile=512, progress=lambda *call: calls.append(call), **options)
    assert list(table["duration_us"]) == [npusim.simulate("add", tile=512, **options).duration_us]
    assert (list(table["attr_tile"]), calls) == ([512], [(0, 1), (1, 1)])


def test_a_case_keeps_its_own_values_and_takes_the_rest_from_the_options(tmp_path):
    (tmp_path / "c.csv").write_text("name,shape,dtype,wrap\na,9x3,int8,no\nb,9x3,,\n")
    table = fill(cases=tmp_path / "c.csv", dtype="half,int32", wrap=True, kernel="sparse")
    assert table[["case", "dtype", "attr_wrap"]].to_numpy().tolist() == [
        ["a", "int8", False],
        ["b", "float16", True],
        ["b", "int32", True],
    ]
    assert table.attrs["notes"] == ["cases that give their own dtype or wrap keep it"]
    with pytest.raises(npusim.InputError, match="1 of the cases give none"):
        fill(cases=tmp_path / "c.csv", dtype=None)


def test_a_kernel_that_fails_is_a_row_and_candidates_run_only_when_named(tmp_path):
    options = {"platform": "kirin", "shape": "12:13", "dtype": "int8"}
    table = npusim.sweep(write_operator(tmp_path), **options)
    assert list(table["kernel"]) == ["every", "first"] * 2
    assert list(table["error"].notna()) == [False, False, False, True]
    assert table["error"][3].startswith("mine.py:") and "ZeroDivisionError" in table["error"][3]
    assert table["winner"][2] and pd.isna(table["duration_us"][3])
    tied = npusim.sweep(tmp_path / "mine.py", kernel=["IDEA", "every"], **options)
    assert list(tied[tied["winner"]]["kernel"]) == ["every", "every"]


def test_the_command_prints_the_winners_and_counts_the_failures(cli, tmp_path):
    out, plot = tmp_path / "s.csv", tmp_path / "s.svg"
    outcome = cli(f"{FILL} --shape 60000x20:22 --dtype fp32,bf16 --wrap --out", out, "--plot", plot)
    (line,) = [line.split() for line in outcome.out.splitlines() if line.startswith("kirin")]
    assert line[:7] == ["kirin", "float32", "60000x20", "to", "60000x22", "3", "dense"]
    assert line[7] == pd.read_csv(out).query("winner")["kernel"].iloc[0]
    assert outcome.status == 0 and "3 points failed" in outcome.out and "bfloat16" in outcome.err
    assert "N in the shape 60000 x N" in plot.read_text()
    assert sorted(tmp_path.iterdir()) == [out, plot]


def test_the_status_is_2_if_every_point_fails(cli, tmp_path):
    cli(f"{FILL} --shape 5:6 --dtype half --out", tmp_path / "s.json").refused("every point failed", "rank")
    assert npusim.load_sweep(tmp_path / "s.json")["error"].notna().tolist() == [True, True]


@pytest.mark.parametrize("name", ["cases.csv", "cases.yaml", "atk.json", "op_summary.csv"])
def test_the_command_takes_each_kind_of_case_list(cli, tmp_path, name):
    assert cli(f"{FILL} --cases", SAMPLES / name, "--out", tmp_path / "s.csv").status == 0
    assert npusim.load_sweep(tmp_path / "s.csv")["shape"][0] in ("3000x20", "300x20")


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--shape 4x4 --dtype float33", "float32"),
        ("--shape 4x4 --dtype half --platform a9", "a9"),
        ("--shape 4x4 --dtype half --attr warp=1", "did you mean wrap"),
        ("--shape 4x4 --dtype half --attr wrap=7", "true or false"),
        ("--shape 4x4 --dtype half --set cores=-1", "cores"),
        ("--shape 4x4 --dtype half --kernel auto", "sparse"),
        ("--shape 4x4 --dtype half --l2 hot", "cold, warm"),
        ("--shape 4x4 --dtype half --jobs 0", "jobs"),
        ("--shape 4x4 --dtype half --jobs 2 --scheduler unused://", "exclude"),
        ("--shape 4x4 --dtype half --plot p.gif", ".png"),
        ("--shape 4x4 --dtype half --out s.xlsx", ".parquet"),
        ("--shape 4x4 --dtype half --out nowhere/s.csv", "does not exist"),
        ("--shape 4x9:1 --dtype half", "empty"),
        ("--shape 4x4", "dtype"),
        ("--dtype half", "shape"),
        ("--shape 1:1000000000000x1:1000000000000 --dtype half", f"{10**24:,} points"),
    ],
)
def test_a_bad_option_is_refused_before_the_sweep_starts(cli, tmp_path, monkeypatch, options, word):
    monkeypatch.chdir(tmp_path)
    cli(f"{FILL} --out s.csv {options}").refused(word)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("module", "options", "extra"),
    [
        ("npusim.formats.sweep_table", {"out": "s.parquet"}, "parquet"),
        ("npusim.studies.sweeps.cluster", {"scheduler": "unused://"}, "dask"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, module, options, extra):
    monkeypatch.setattr(f"{module}.find_spec", lambda name: None)
    with pytest.raises(npusim.InputError, match=rf"npusim\[{extra}\]"):
        fill(shape="4x4", **options)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((8, range(4, 9, 4)), ["8x4", "8x8"]),
        ([8, range(4, 9, 4)], ["8x4", "8x8"]),
        ((8, "4:8:4"), ["8x4", "8x8"]),
        ((range(8, 10), range(4, 6)), ["8x4", "8x5", "9x4", "9x5"]),
        ([(2, range(2, 4)), range(8, 10), "5x5"], ["2x2", "2x3", "8", "9", "5x5"]),
        (((8, range(4, 6)), ()), ["8x4;", "8x5;"]),
        ([8, 4], ["8x4"]),
    ],
)
def test_an_extent_may_be_a_python_range(shape, expected):
    assert list(npusim.sweep("add", platform="kirin", dtype="half", shape=shape)["shape"]) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": "64x4,32x4"}, "two shapes"),
        ({"shape": "100,000x8"}, "thousands"),
        ({"shape": (8, range(0))}, "empty range"),
        ({"shape": ((8, 4), range(4))}, "cannot read the shape"),
        ({"shape": (8, range(10**12))}, "1,000,000,000,000 points"),
        ({"cases": pd.DataFrame()}, "a file or a list of dicts"),
        ({"shape": (8, 4), "progress": True}, "progress is a function"),
    ],
)
def test_what_could_be_misread_in_python_is_refused(options, message):
    with pytest.raises(npusim.InputError, match=message):
        fill(**options)


def test_cases_may_be_a_python_list():
    cases = [{"shape": (64, 8), "tile": tile} for tile in (64, 128)]
    table = npusim.sweep("add", platform="kirin", dtype="half", cases=cases)
    assert table[["shape", "attr_tile"]].to_numpy().tolist() == [["64x8", 64], ["64x8", 128]]


def test_regret_is_a_ratio_in_the_summary_too(cli, tmp_path):
    outcome = cli(f"{FILL} --shape 100x16 --dtype float32 --wrap --out", tmp_path / "s.csv")
    sparse, dense = npusim.load_sweep(tmp_path / "s.csv")["duration_us"]
    assert f" {sparse / min(sparse, dense):.2f} " in outcome.out and "%" not in outcome.out


def test_a_point_where_some_kernel_ran_has_not_failed(cli, tmp_path):
    outcome = cli("sweep add_scalar --platform a2 --shape 64 --dtype half --out", tmp_path / "s.csv")
    assert "at 1 point only some kernels ran" in outcome.out and "failed" not in outcome.out
