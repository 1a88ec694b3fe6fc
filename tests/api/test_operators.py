"""add_scalar, and a user's own file."""

import ast
import json
import re
from pathlib import Path

import pytest

import npusim
from npusim.api.check import check
from npusim.studies.calibration.runs import read_runs

ROOT = Path(__file__).parents[2]
SCALE = ROOT / "kernels/examples/scale.py"


@pytest.mark.parametrize(
    ("platform", "kernel", "dtype", "attrs"),
    [
        ("a2", "count", "float16", {"value": 0.1}),
        ("a3", "sync", "int16", {"value": -32768, "buffers": 1}),
        ("a2", "strided", "float32", {"tile": 20000, "buffers": 1}),
        ("a2", "strided", "float16", {"tile": 1040, "buffers": 3}),
        ("950", "register", "bfloat16", {"value": 2.7}),
        ("950", "register", "uint8", {"value": 200, "buffers": 4}),
    ],
)
def test_add_scalar(platform, kernel, dtype, attrs):
    report = check(
        "add_scalar",
        platform=platform,
        shape=45_003,
        dtype=dtype,
        kernel=kernel,
        overrides={"cores": 2},
        **attrs,
    )
    assert report.matches_reference
    assert not report.findings


def test_the_sync_form_gives_up_the_overlap():
    count, sync = (
        npusim.simulate(
            "add_scalar", platform="a2", shape=2**20, dtype="half", kernel=kernel, overrides={"cores": 1}
        )
        for kernel in ("count", "sync")
    )
    assert sync.duration_us > 1.15 * count.duration_us


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--platform 310p --dtype half", "C API"),
        ("--platform a2 --dtype bf16", "int16, float16, int32, float32"),
        ("--platform 950 --dtype half --kernel count", "register"),
        ("--platform a2 --dtype int16 --attr value=1.5", "whole number"),
        ("--platform a2 --dtype int16 --attr value=nan", "whole number"),
        ("--platform a2 --dtype half --attr tile=100", "multiple of 16"),
        ("--platform a2 --dtype half --attr tile=65536", "UB overflow"),
    ],
)
def test_add_scalar_refuses(cli, options, word):
    cli(f"run add_scalar --shape 1000 {options}").refused(word)


@pytest.mark.parametrize("platform", ["a2", "950", "kirin"])
def test_the_guide_s_example(cli, platform):
    found = cli(
        "run", SCALE, *f"--platform {platform} --shape 300x301 --dtype half --check --json".split()
    ).json
    assert (found["operator"], found["matches_reference"], found["findings"]) == ("scale", True, [])


def test_the_guide_shows_the_example_as_it_is():
    source = SCALE.read_text(encoding="utf-8")
    assert source[source.index("from math") :] in (ROOT / "docs/kernels.md").read_text(encoding="utf-8")


def test_the_guide_names_every_call_of_a_core():
    guide = (ROOT / "docs/kernels.md").read_text(encoding="utf-8")
    calls = [name for name in dir(npusim.lang.Core) if not name.startswith("_")]
    assert [name for name in calls if f"`{name}" not in guide and f"`core.{name}" not in guide] == []


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ("    core.fetch_tiling()", "    core.fetch_tiling(", "SyntaxError"),
        ("    core.fetch_tiling()", "    cor.fetch_tiling()", "NameError"),
        ("    core.fetch_tiling()", "    while True: core.pipe_barrier()", "limit"),
        ("    core.fetch_tiling()", "    while core.get_value(x[0]) > 0: pass", "unknown"),
        ("    (shape,) = call.shapes", "    shape = call.shape", "AttributeError"),
        ("from math import prod", "from maths import prod", "maths"),
    ],
)
def test_a_mistake_in_a_file_gives_its_line(cli, tmp_path, old, new, word):
    lines = SCALE.read_text(encoding="utf-8").splitlines()
    number = lines.index(old)
    lines[number] = new
    (tmp_path / "mine.py").write_text("\n".join(lines), encoding="utf-8")
    outcome = cli("run --platform a2 --shape 64 --dtype half", tmp_path / "mine.py")
    outcome.refused(f"mine.py:{number + 1}:", word)


def test_a_file_without_an_operator(cli, tmp_path):
    (tmp_path / "mine.py").write_text("x = 1\n", encoding="utf-8")
    cli("run --platform a2 --shape 64 --dtype half", tmp_path / "mine.py").refused("no operators", "OPERATOR")


def test_the_tutorial_quotes_the_published_runs():
    notebook = json.loads((ROOT / "notebooks/04_optimising_add.ipynb").read_text())
    source = "\n".join("".join(cell["source"]) for cell in notebook["cells"])
    quoted = ast.literal_eval(re.search(r"published = (\{.*?\})", source, re.S)[1])
    runs = {run.id: (run.measured_us.get("task_duration"), run.use) for run in read_runs()}
    assert len(quoted) == 5
    assert quoted.items() <= runs.items()
