from dataclasses import replace

import pytest

from npusim.files.yaml import read_yaml
from npusim.formats.cases import read_cases
from npusim.launch.operators import load_operator
from npusim.platforms import load_platform
from npusim.studies.calibration.runs import read_runs

TYPED = ["1.10", "no", "ON", "0x1F", "1_000", "2024-13-01", "1.0e+3", ".inf", "+5"]


@pytest.mark.parametrize("typed", TYPED)
def test_text_stays_as_typed_in_each_kind_of_file(tmp_path, typed):
    file = tmp_path / "file.yaml"
    file.write_text(f"runs: [{{ID: {typed}, soc: 950, structure: add, params: {{}}, measured_us: {{}}}}]")
    assert read_runs(file)[0].id == typed

    file.write_text(
        f"extends: 950\nname: {typed}\nsources: {{{typed}: {typed}}}\ncores: {{value: 2, source: {typed}}}"
    )
    chip = load_platform(file)
    assert [chip.name, chip.sources[typed], chip.parameters["cores"].source] == [typed] * 3

    file.write_text(f"- {{shape: 0x10, name: {typed}, mode: {typed}, wrap: no, value: 1.10}}")
    operator = replace(load_operator("add"), attributes={"mode": "", "wrap": True, "value": 0.0})
    (case,) = read_cases(file, operator).cases
    assert (case.shapes, case.name) == (((0, 10),), typed)
    assert case.attrs == {"mode": typed, "wrap": False, "value": 1.1}


def test_aliases_and_merges_keep_both_meanings(tmp_path):
    (tmp_path / "f.yaml").write_text("- &first {id: &n 1.10, size: *n, name: }\n- {<<: *first, size: 2}")
    assert read_yaml(tmp_path / "f.yaml") == [{"id": "1.10", "size": size, "name": None} for size in (1.1, 2)]
