"""Sweeps over attributes, platform keys and the state of the chip."""

import io
from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sweeps.operators import write_operator

import npusim
from npusim.launch.operators import load_operator
from npusim.studies.sweeps.choices import Each, attribute_choices

ADD = "sweep add --platform a2 --shape 20000 --dtype half"
OPTIONS = {"platform": "a2", "shape": 20000, "dtype": "half"}
ODD = replace(load_operator("add"), attributes={"n": 1, "x": 1.0, "on": True, "text": "", "axes": [0]})


@pytest.mark.parametrize(
    ("name", "spec", "values"),
    [
        ("n", "1, 2,2,", [1, 2]),
        ("n", "256:1024:256,7", [256, 512, 768, 1024, 7]),
        ("n", "-1:1", [-1, 0, 1]),
        ("n", "256:3000:x2", [256, 512, 1024, 2048]),
        ("n", np.arange(2), [0, 1]),
        ("x", "0.1:0.3:0.1", [0.1, 0.2, 0.3]),
        ("on", "true,false", [True, False]),
        ("text", "a,b:c", ["a,b:c"]),
        ("text", ["a,b", "c"], ["a,b", "c"]),
        ("axes", [0, 1], [[0, 1]]),
        ("axes", "0,1", ["0,1"]),
        ("axes", Each([0], [1]), [[0], [1]]),
    ],
)
def test_how_values_are_read(name, spec, values):
    assert attribute_choices(ODD, {name: spec}) == {name: values}


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_each_setting_is_a_column_and_reaches_its_launch(cli, tmp_path, suffix):
    out = tmp_path / f"s.{suffix}"
    words = (
        "--attr tile=512:1024:512 --attr tile=64000 --set cores=2,48 --set l2.bytes=1048576 --l2 cold,warm"
    )
    outcome = cli(f"{ADD} {words} --out", out)
    overrides = {"cores": [2, 48], "l2.bytes": 2**20}
    table = npusim.sweep("add", tile=[512, 1024, 64000], overrides=overrides, l2=["cold", "warm"], **OPTIONS)
    assert_frame_equal(npusim.load_sweep(out), table)
    assert len(table) == 12 and table["error"].dropna().str.contains("UB overflow").tolist() == [True] * 4
    for row in table[table["error"].isna()].to_dict("records"):
        changes = {"cores": row["set_cores"], "l2.bytes": row["set_l2.bytes"]}
        alone = npusim.simulate("add", tile=row["attr_tile"], overrides=changes, l2=row["l2"], **OPTIONS)
        assert row["duration_us"] == alone.duration_us
    best = table.loc[table["duration_us"].idxmin()]
    assert f"tile={best['attr_tile']}, cores={best['set_cores']}" in outcome.out.split("Fastest")[1]


def test_a_text_keeps_its_comma_and_is_swept_by_repeating_it(cli, tmp_path):
    words = "--platform kirin --shape 4 --dtype int8 --kernel every --attr marker=a,b --attr marker=1:3 --out"
    cli("sweep", write_operator(tmp_path), *words.split(), tmp_path / "s.csv")
    assert list(npusim.load_sweep(tmp_path / "s.csv")["attr_marker"]) == ["a,b", "1:3"]


def test_a_case_with_its_own_value_runs_once():
    cases = [{"shape": "900", "tile": 64}, {"shape": "800"}]
    table = npusim.sweep("add", platform="a2", dtype="half", cases=cases, tile=[128, 256])
    assert table[["shape", "attr_tile"]].to_numpy().tolist() == [["900", 64], ["800", 128], ["800", 256]]


def test_a_value_that_the_platform_refuses_is_a_row():
    table = npusim.sweep("add", overrides={"cores": "0:2"}, **OPTIONS)
    assert list(table["error"].notna()) == [True, False, False] and "cores cannot be 0" in table["error"][0]


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--attr tile=1,024", "thousands"),
        ("--attr tile=8:4", "does not rise"),
        ("--attr tile=4:8:0", "positive step"),
        ("--attr tile=0:8:x2", "does not rise"),
        ("--attr tile=4:8:2:1", "cannot read the range"),
        ("--attr tile=16,big", "whole number"),
        ("--attr tile=1:1e12", "limit of 100,000"),
        ("--attr tile=1:9000 --attr buffers=1:9000", "81,000,000 points"),
        ("--set cores=8,many", "many"),
        ("--set core=8,16", "did you mean cores"),
        ("--l2 cold,hot", "cold, warm"),
    ],
)
def test_bad_values_are_refused_at_once(cli, tmp_path, options, word):
    cli(f"{ADD} {options} --out", tmp_path / "s.csv").refused(word)


def test_a_kernel_named_auto_and_one_that_does_not_serve():
    add = load_operator("add")
    tiled, plan = add.kernels["tiled"], lambda call: replace(add.plan(replace(call, kernel=None)), kernel="b")
    idle = replace(tiled, function=lambda core, tiling, **tensors: None)
    kernels = {"auto": idle, "b": tiled, "c": replace(tiled, serves=lambda call: False)}
    operator = replace(add, plan=plan, kernels=kernels)
    rows = npusim.sweep(operator, **OPTIONS)[["kernel", "vendor_choice", "winner"]]
    assert rows.to_numpy().tolist() == [["auto", False, True], ["b", True, False]]
    assert list(npusim.sweep(operator, kernel="c", **OPTIONS)["kernel"]) == ["c"]


def test_resuming_notices_a_change_in_an_imported_file(tmp_path):
    mine, options = (
        write_operator(tmp_path),
        OPTIONS | {"shape": 4, "out": tmp_path / "s.csv", "resume": True},
    )
    mine.write_text(f"import beside\n{mine.read_text()}")
    (tmp_path / "beside.py").write_text("TILE = 1")
    assert_frame_equal(npusim.sweep(mine, **options), npusim.sweep(mine, **options))
    (tmp_path / "beside.py").write_text("TILE = 2")
    with pytest.raises(npusim.InputError, match="cannot resume"):
        npusim.sweep(mine, **options)


def test_a_list_of_cases_in_another_encoding(cli, tmp_path):
    (tmp_path / "c.csv").write_bytes("name,shape\ncafé,64\n".encode("cp1252"))
    cli(f"{ADD} --encoding cp1252 --cases", tmp_path / "c.csv", "--out", tmp_path / "s.csv")
    table = npusim.sweep("add", cases=tmp_path / "c.csv", encoding="cp1252", **OPTIONS)
    assert table["case"][1] == npusim.load_sweep(tmp_path / "s.csv")["case"][1] == "café"


def test_a_few_values_are_lines_and_many_are_a_heat_map():
    table = npusim.sweep("add", tile="1024:8192:1024,64000", overrides={"cores": range(1, 8)}, **OPTIONS)
    axes = npusim.plot_sweep(table, io.BytesIO()).axes[0]
    times = table["duration_us"].to_numpy().reshape(7, 9)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("tile", "cores")
    np.testing.assert_array_equal(axes.images[0].get_array().filled(np.nan), times)

    few = table.query("set_cores <= 2")
    figure = npusim.plot_sweep(few)
    assert [list(line.get_ydata()) for line in figure.axes[0].lines[:2]] == times[:2, :8].tolist()
    assert {"cores=1", "cores=2", "cannot run"} <= {text.get_text() for text in figure.legends[0].texts}
    assert npusim.plot_sweep(few, x="cores", y="tile").axes[0].images[0].get_array().shape == (9, 2)


def test_a_setting_that_is_no_number_may_be_the_axis():
    (axes,) = npusim.plot_sweep(npusim.sweep("add", l2="cold,warm", **OPTIONS)).axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["cold", "warm"]


def test_each_kind_of_launch_with_its_interval(cli, tmp_path):
    outcome = cli(f"{ADD} --launch repeated,profiled --launch first --out", tmp_path / "s.csv")
    table = npusim.load_sweep(tmp_path / "s.csv")
    assert list(table["l2"]) == ["warm", "cold", "cold"]
    for row in table.itertuples():
        alone = npusim.simulate("add", launch=row.launch, **OPTIONS)
        assert (row.interval_low_us, row.interval_high_us) == alone.interval_us
        assert row.cause == alone.diagnosis.cause
        assert "{:.1f} to {:.1f}".format(*alone.interval_us) in outcome.out
    assert "90% interval of the fastest" in [
        text.get_text() for text in npusim.plot_sweep(table).legends[0].texts
    ]


def test_an_attribute_named_launch_keeps_its_keyword():
    add = load_operator("add")
    operator = replace(add, attributes={**add.attributes, "launch": 0})
    table = npusim.sweep(operator, launch=[1, 2], launch_mode="first", **OPTIONS)
    assert table[["attr_launch", "launch"]].to_numpy().tolist() == [[1, "first"], [2, "first"]]


def test_a_heat_map_over_shapes_stars_the_best_setting_of_each():
    table = npusim.sweep("add", platform="kirin", dtype="fp16", shape="1000:3000:1000", tile=[16, 4096])
    [stars] = npusim.plot_sweep(table, y="tile").axes[0].lines
    assert stars.get_xydata().tolist() == [[0, 1], [1, 1], [2, 1]]
