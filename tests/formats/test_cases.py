import json

import pytest
from formats.saving import SAMPLES, SAVINGS, saved

from npusim import InputError
from npusim.formats.cases import Case, read_cases
from npusim.launch.operators import load_operator

FILL, ADD = load_operator("fill_diagonal_v2"), load_operator("add")
PLAIN = [
    Case(((3000, 20),), "float32", {"wrap": True, "value": 1.5}, "tall"),
    Case(((64, 64),), "float16", {"wrap": False, "value": 1234.25}, "方阵"),
    Case(((8, 8, 8),), "int8", {"wrap": True, "value": -3}, "cube"),
]


def read(tmp_path, name, text, operator=FILL):
    (tmp_path / name).write_text(text)
    return read_cases(tmp_path / name, operator)


@pytest.mark.parametrize("how", SAVINGS)
@pytest.mark.filterwarnings("ignore:.*read as GBK")
def test_a_plain_table_however_it_was_saved(tmp_path, how):
    listed = read_cases(saved("cases.csv", how, tmp_path), FILL)
    assert listed.cases == PLAIN
    assert "remark" in listed.notes[0].lower()


@pytest.mark.parametrize("how", SAVINGS)
def test_ttk_however_it_was_saved(tmp_path, how):
    listed = read_cases(saved("ttk.csv", how, tmp_path), ADD)
    assert listed.cases == [
        Case(((4, 96), (4, 96)), "float16", {}, "same"),
        Case(((512,), ()), "bfloat16", {"tile": 256}, "scalar"),
    ]
    assert all(
        word in " ".join(listed.notes) for word in ("not enabled", "different dtypes", "another", "alpha")
    )


@pytest.mark.parametrize("how", ["clean", "byte-order mark", "CRLF", "GBK"])
def test_yaml_and_atk(tmp_path, how):
    assert read_cases(saved("cases.yaml", how, tmp_path), FILL).cases == PLAIN
    assert read_cases(saved("atk.json", how, tmp_path), FILL).cases == [
        Case(((3000, 20),), "float32", {"value": 1.5, "wrap": True}, "0"),
        Case(((5, 5, 5),), "bfloat16", {"wrap": False}, "1"),
    ]


def test_a_profile_gives_each_distinct_launch_once_with_its_count():
    cases = read_cases(SAMPLES / "op_summary.csv", ADD).cases
    assert [(case.shapes, case.dtype, case.count) for case in cases] == [
        (((16, 32), (16, 32)), "float16", 2),
        (((256,), ()), "bfloat16", 1),
        (((8, 64), (64,)), "float32", 1),
    ]
    assert read_cases(SAMPLES / "op_summary.csv", FILL).cases == [
        Case(((300, 20),), "float32", {}, "对角填充")
    ]


def test_ttk_at_the_aclnn_level_leaves_out_the_outputs(tmp_path):
    header = "api_name,tensor_view_shapes,tensor_dtypes,output_tensor_indexes,attributes\n"
    row = """aclnnAdd,"((8,), (1,), (8,))","('int32', 'int32', 'float32')","(2,)",\n"""
    assert read(tmp_path, "t.csv", header + row, ADD).cases == [Case(((8,), (1,)), "int32")]
    row = """aclnnInplaceFillDiagonal,"((8, 4),)","('int8',)","(0,)","{'wrap': True}"\n"""
    assert read(tmp_path, "t.csv", header + row).cases == [Case(((8, 4),), "int8", {"wrap": True})]


def test_a_case_may_leave_out_its_dtype_and_hold_a_range(tmp_path):
    expected = [Case(((9, 2),)), Case(((9, 4),)), Case(((3, 3),))]
    assert read(tmp_path, "c.csv", "shape,dtype\n9x2:4:2\n3x3,\n").cases == expected
    assert read(tmp_path, "c.yaml", "- 9x2:4:2\n- [3, 3]\n").cases == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.csv", "shape,dtype\n100000,100,float32\n", "line 2: the row has 3 cells"),
        ("c.csv", "shape,dtype,wrap\n100000,100,float32\n", "line 2: unknown dtype '100'"),
        ("c.csv", 'shape\n"100,000x100"\n', "line 2: the commas .* may separate extents or thousands"),
        ("c.csv", 'shape\n"100,000"\n', "line 2: the commas"),
        ("c.csv", "shape,warp\n4x4,true\n", "line 2: unknown field 'warp' .did you mean wrap"),
        ("c.csv", "shape,wrap\n4x4,maybe\n", "line 2: wrap must be true or false"),
        ("c.csv", "shape,wrap,Wrap\n4x4,1,0\n", "line 1: .* mean the same"),
        ("c.csv", "shape,value,fill_value\n4x4,1,2\n", "line 2: the attribute value is given twice"),
        ("c.csv", "shape,dtype\n,int8\n", "line 2: the case has no shape"),
        ("c.csv", "shape\n1:99999x1:99999\n", "line 2: 9,999,800,001 cases are over the limit"),
        ("c.csv", "op,shape\nadd,4x4\n", "no case of fill_diagonal_v2; skipped 1 for another operator"),
        ("c.xlsx", "", "save the sheet as CSV"),
        ("c.yaml", "- 0x10\n", "case 1: the shape is read as 16; put it in quotes"),
        ("c.yaml", "- {shape: 8,4}\n", "line 1: a comma splits the value before 4"),
        ("c.yaml", "- shape:\xa04x4\n  dtype: int8\n", "line 1 has a no-break space"),
        ("c.yaml", "cases: [4x4]\nwrap: true\n", "unknown key 'wrap'"),
        ("c.yaml", "format_version: 2\ncases: [4x4]\n", "format_version is 2"),
        ("c.yaml", "- !!python/object/apply:print [1]\n", "line 1"),
        ("c.json", '[{"shape": "4x4", "shape": "5x5"}]', "duplicate key 'shape'"),
        ("c.json", '[\n{"shape": ', "line 2: not valid JSON"),
        ("c.json", '[{"inputs": [{"type": "tensor", "shape": [2.5]}]}]', "case 1: a shape is a list"),
        pytest.param("c.json", "[" * 100_000, "nested too deeply", id="deep JSON"),
        pytest.param("c.csv", f"input_shapes,input_dtypes\n{'(' * 5000},()\n", "line 2", id="deep TTK"),
        ("c.csv", "input_shapes,input_dtypes\nprint(1),()\n", "line 2: the shapes are not a Python literal"),
    ],
)
def test_a_bad_list_is_refused_with_its_place(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_the_vendors_list_of_system_tests(shared):
    cases = read_cases(shared / "operators" / "fill_diagonal_st.csv", FILL).cases
    assert (len(cases), sum(case.attrs["wrap"] for case in cases)) == (200, 115)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.csv", "dtype,shape,tile\nhalf,8192,1024,\n", "line 2: .* write the shape 8192x1024 as one cell"),
        ("c.yaml", "- {shape: 8x4,4}", "line 1: a comma splits the value before 4"),
        ("c.yaml", "- {shape: 8x4, tile: 1,024}", "line 1: a comma splits"),
        ("c.json", '[{"inputs": [], "Inputs": []}]', "case 1: two keys differ only"),
    ],
)
def test_a_value_that_would_be_cut_or_replaced_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text, ADD)


def test_a_title_that_names_a_column_is_not_the_header(tmp_path):
    listed = read(tmp_path, "c.csv", "Shapes,,\n\ndtype,shape,tile,\nhalf,8192,1024,\n", ADD)
    assert listed.cases == [Case(((8192,),), "float16", {"tile": 1024})]


def test_atk_in_any_letter_case(tmp_path):
    text = '[{"ID": 3, "Inputs": [{"Type": "Tensor", "DType": "FP16", "Shape": [8, 4]}]}]'
    assert read(tmp_path, "c.json", text).cases == [Case(((8, 4),), "float16", {}, "3")]


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1252", "Größe µs"), ("Big5", "對角填充"), ("utf-16-le", "方阵")]
)
def test_a_list_in_a_named_encoding(tmp_path, encoding, name):
    for file, text in (("c.csv", f"shape,name\n4x4,{name}\n"), ("c.yaml", f"- {{shape: 4x4, name: {name}}}")):
        (tmp_path / file).write_bytes(text.encode(encoding))
        assert read_cases(tmp_path / file, FILL, encoding).cases == [Case(((4, 4),), name=name)]


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        (None, "not UTF-8, UTF-16 or GBK .* --encoding"),
        ("big5", "not big5 text"),
        ("ansi", "unknown encoding 'ansi'"),
    ],
)
def test_a_wrong_encoding_is_named(tmp_path, encoding, message):
    (tmp_path / "c.csv").write_bytes("shape,name\n4x4,café\n".encode("cp1252"))
    with pytest.raises(InputError, match=message):
        read_cases(tmp_path / "c.csv", FILL, encoding)


def test_atk_scalars_without_names_go_by_their_place(tmp_path):
    def listed(api, operator, *scalars):
        inputs = [{"type": "tensor", "dtype": "fp32", "shape": [4, 4]}]
        inputs += [{"name": name, "type": "scalar", "range_values": value} for name, value in scalars]
        return read(tmp_path, "c.json", json.dumps([{"aclnn_name": api, "inputs": inputs}]), operator)

    for name in ("", None, "other"):
        adds = listed("Adds", load_operator("add_scalar"), (name, 2.5), (None, 1))
        assert adds.cases[0].attrs == {"value": 2.5} and adds.notes[0].endswith("alpha")
    assert listed("FillDiagonal", FILL, ("", 3), ("", True)).cases[0].attrs == {"value": 3, "wrap": True}


def test_a_case_may_have_a_weight(tmp_path):
    assert [case.weight for case in read(tmp_path, "c.csv", "shape;Weight\n4x4;2,5\n8x8;\n").cases] == [
        2.5,
        1,
    ]
    assert read(tmp_path, "c.yaml", "- {shape: 4x4, count: 3}").cases[0].weight == 3
    with pytest.raises(InputError, match="line 2: the weight must be"):
        read(tmp_path, "c.csv", "shape,weight\n4x4,-1\n")
