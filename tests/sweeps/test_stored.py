import io
import json

import pandas as pd
import pytest
from formats.saving import SAVINGS
from pandas.testing import assert_frame_equal
from sweeps.operators import write_operator

import npusim
from npusim.platforms import load_platform

CASES = """name,shape,value
=1+1,300x20,2.5
'$x$,300x30,7
对角,5,0
007,0x4,1
"""


def store(folder, name):
    (folder / "cases.csv").write_text(CASES, encoding="utf-8")
    options = {"platform": "kirin", "dtype": "half", "cases": folder / "cases.csv"}
    return npusim.sweep("fill_diagonal_v2", out=folder / name, **options)


@pytest.mark.parametrize("name", ["s.csv", "s.json", "s.parquet", "S.CSV"])
def test_a_stored_sweep_loads_back_unchanged(tmp_path, name):
    table = store(tmp_path, name)
    assert_frame_equal(npusim.load_sweep(tmp_path / name), table, check_exact=True)
    assert list(table["case"].unique()) == ["=1+1", "'$x$", "对角", "007"]
    stamps = table[["format_version", "npusim_version", "platform_digest"]].drop_duplicates()
    assert stamps.to_numpy().tolist() == [[1, npusim.__version__, load_platform("kirin").digest]]


@pytest.mark.parametrize("how", ["UTF-16 with tabs", "decimal commas", "upper case", "title", "spaces"])
def test_a_csv_that_a_spreadsheet_saved_again(tmp_path, how):
    table, path = store(tmp_path, "s.csv"), tmp_path / "s.csv"
    path.write_bytes(SAVINGS[how](path.read_text(encoding="utf-8")))
    assert_frame_equal(npusim.load_sweep(path), table)


def test_a_spreadsheet_would_run_no_cell(tmp_path):
    store(tmp_path, "s.csv")
    assert pd.read_csv(tmp_path / "s.csv")["case"][0] == "'=1+1"


def test_values_that_json_lacks_survive_as_text(tmp_path):
    options = {"platform": "kirin", "dtype": "half", "shape": "4x4", "value": float("-inf")}
    for name in ("s.csv", "s.json"):
        npusim.sweep("fill_diagonal_v2", out=tmp_path / name, **options)
        assert list(npusim.load_sweep(tmp_path / name)["attr_value"]) == ["-inf", "-inf"]


def test_other_files_are_refused(tmp_path):
    store(tmp_path, "s.json")
    document = json.loads((tmp_path / "s.json").read_text(encoding="utf-8"))
    for name, text, message in [
        ("a.json", json.dumps(document | {"format_version": 2}), "format_version is 2"),
        ("b.json", '{"rows": [{"point": 0}]}', "no column operator"),
        ("c.json", json.dumps({"rows": [document["rows"][0] | {"winner": "yes"}]}), "row 1: winner"),
        ("d.csv", "shape\n4x4\n", "no header"),
        ("e.parquet", "text", "cannot read"),
        ("f.csv.partial", "text", "not the journal"),
    ]:
        (tmp_path / name).write_text(text)
        with pytest.raises(npusim.InputError, match=message):
            npusim.load_sweep(tmp_path / name)


def test_a_plot_is_drawn_from_the_file(tmp_path):
    table = store(tmp_path, "s.csv")
    (axes,) = npusim.plot_sweep(tmp_path / "s.csv").axes
    sparse = table.query("kernel == 'sparse'").sort_values("tiling_total_length")
    assert list(axes.lines[0].get_ydata()) == list(sparse["duration_us"])
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == ("elements", [0, 6000, 9000])
    assert list(npusim.plot_sweep(table, x="tiling_step").axes[0].lines[0].get_xdata()) == [5, 21, 31]
    with pytest.raises(npusim.InputError, match="unknown numeric column"):
        npusim.plot_sweep(table, x="dtype")


def test_the_axis_is_the_attribute_that_varies(tmp_path):
    (tmp_path / "c.csv").write_text("shape,tile\n9000,256\n9000,1024\n")
    table = npusim.sweep("add", platform="kirin", dtype="half,float", cases=tmp_path / "c.csv")
    assert [axes.get_xlabel() for axes in npusim.plot_sweep(table).axes] == ["tile", "tile"]


def test_a_name_with_control_characters_is_stored_as_one_line(tmp_path):
    (tmp_path / "c.json").write_text(r'[{"shape": "8", "name": "a\u0000b\nc\ud800"}]')
    npusim.sweep("add", platform="kirin", dtype="half", cases=tmp_path / "c.json", out=tmp_path / "s.csv")
    assert list(npusim.load_sweep(tmp_path / "s.csv")["case"]) == ["a b c"]


def test_a_text_attribute_stays_as_typed_from_the_cases_to_the_stored_table(tmp_path):
    texts = ["1.10", "007", "none", "true", "1,2", "'5", "-1"]
    (tmp_path / "cases.csv").write_text("shape,marker\n" + "".join(f'5,"{text}"\n' for text in texts))
    options = {"platform": "kirin", "dtype": "half", "kernel": "every", "cases": tmp_path / "cases.csv"}
    npusim.sweep(write_operator(tmp_path), out=tmp_path / "s.csv", **options)
    assert npusim.load_sweep(tmp_path / "s.csv")["attr_marker"].tolist() == texts


def test_an_open_file_in_place_of_a_path_is_an_input_error():
    with pytest.raises(npusim.InputError, match="path of a file"):
        npusim.load_sweep(io.StringIO())
