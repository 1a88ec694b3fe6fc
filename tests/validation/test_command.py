import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from validation import toy

from npusim.api.validate import validate

FIELDS = {
    *("platform", "dtype", "l2", "elements", "vendor_step", "crossover_step", "low_step", "high_step"),
    *("verdict", "worst_regret", "mean_regret"),
}


@pytest.fixture
def run_toy(cli, tmp_path):
    return lambda *words: cli("validate", toy.__file__, "--platform", toy.write_chip(tmp_path), *words)


def test_json_with_the_size_held_fixed(cli):
    outcome = cli("validate fill_diagonal_v2 --platform KIRIN --dtype half --elements 1.2e6 --json")
    assert (outcome.status, outcome.err, outcome.json["format_version"]) == (0, "", 1)
    cold, warm = outcome.json["thresholds"]
    assert cold.keys() >= FIELDS
    assert (cold["dtype"], cold["vendor_step"], cold["grid_elements"]) == ("float16", 300, [1_200_000])
    assert (warm["l2"], warm["crossover_step"]) == ("warm", cold["crossover_step"])


def test_the_gate(run_toy):
    failed = run_toy("--max-regret", "1.5")
    assert failed.status == 1 and "FAILED" in failed.out
    passed = run_toy("--max-regret", "1.5", "--threshold", "float32=700", "--json")
    assert (passed.status, passed.json["passed"]) == (0, True)
    assert passed.json["worst_regret"] == pytest.approx(800 / 700, rel=1e-3)


def test_the_text_is_one_screen_of_markdown(run_toy, tmp_path):
    text = run_toy(
        "--threshold", "700", "--dtype", "int8,float16,float32,int64", "--emit", tmp_path / "rule.h"
    ).out
    assert text.startswith("# toy: multiply or divide?") and len(text.splitlines()) <= 40
    assert "return multiply;" in text and "Worst case" in text and "Your rule is" in text
    assert "tiling_key(" in (tmp_path / "rule.h").read_text()


def test_the_details_have_even_tables(run_toy):
    text = run_toy("--threshold", "700", "--details").out
    tables = [block.splitlines() for block in text.split("\n\n") if block.startswith("|")]
    assert "### Your rule" in text
    assert len(tables) >= 5 and all(len(set(map(len, lines))) == 1 for lines in tables)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (f"{Path(toy.__file__).parents[2]}/kernels/examples/scale.py", "it has one kernel"),
        ("row_softmax", "--shape"),
        ("row_softmax --shape 8x16:99 --dtype int8", "does not take"),
        ("row_softmax --shape 8x16:99 --threshold 5", "needs an operator with a Study"),
        ("fill_diagonal_v2 --emit /no/folder/rule.h", "does not exist"),
        ("fill_diagonal_v2 --platform a9", "choose from"),
        ("fill_diagonal_v2 --platform ,", "at least one platform"),
        ("fill_diagonal_v2 --platform a2,310p --dtype bf16", "bfloat16 on 310p"),
        ("fill_diagonal_v2 --dtype complex64", "does not take"),
        ("fill_diagonal_v2 --l2 hot", "cold, warm"),
        ("fill_diagonal_v2 --elements 0", "positive whole number"),
        ("fill_diagonal_v2 --elements nan", "positive whole number"),
        ("fill_diagonal_v2 --elements 10", "more elements"),
        ("fill_diagonal_v2 --elements 1e12", "limit"),
        ("fill_diagonal_v2 --threshold -3", "whole number"),
        ("fill_diagonal_v2 --threshold 1,2", "float32=400"),
        ("fill_diagonal_v2 --threshold fp32=1,float=2", "two thresholds"),
        ("fill_diagonal_v2 --max-regret 0.2", "1 or more"),
        ("fill_diagonal_v2 --jobs 0", "jobs"),
        ("fill_diagonal_v2 --attr jobs=2", "unknown attribute"),
        ("fill_diagonal_v2 --report /no/folder/report.html", "does not exist"),
        ("fill_diagonal_v2 --cases nothing.csv", "nothing.csv"),
    ],
)
def test_bad_input(cli, words, expected):
    cli(f"validate {words}").refused(expected)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    operator = replace(toy.toy(200, axis="<b>$w_{$"), name="<script>alert(1)</script>")
    validation = validate(operator, platform=[toy.write_chip(folder), "kirin"], l2="cold")
    assert r"\<script>" in str(validation)
    validation.save_report(folder / "report.html")
    return folder / "report.html"


def test_the_report_is_self_contained_and_keeps_text_as_text(page):
    text = page.read_text()
    assert "<script" not in text and "<b>" not in text and "&lt;script&gt;" in text
    links = re.findall(r'(?:src|href)="(.{5})', text)
    assert len(links) >= 7 and set(links) == {"data:"}
    opening = text.partition("<details>")[0]
    assert "Recommended rule" in opening and "At the crossover" in text
    assert "too low" in text and "task_duration: null" in text


def test_a_browser_draws_every_picture(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not on the path")
    probe = (
        "<script>onload=()=>document.title=[...document.images].filter(i=>!i.naturalWidth).length</script>"
    )
    (tmp_path / "probed.html").write_text(page.read_text() + probe)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    flags += "--disable-component-update --disable-sync --dump-dom"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"
    command = [
        browser,
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "probed.html").as_uri(),
    ]
    assert "<title>0</title>" in subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
