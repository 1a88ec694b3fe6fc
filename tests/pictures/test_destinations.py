"""Where a picture goes, and the letters in it."""

import io
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from matplotlib import font_manager

import npusim
from npusim.views import style


def titled(text):
    figure = style.new_figure(2, 1)
    figure.suptitle(text)
    return figure


def test_an_open_file_gets_a_png():
    result, buffer = npusim.simulate("add", platform="kirin", shape=64, dtype="half"), io.BytesIO()
    result.plot(buffer)
    assert buffer.getvalue().startswith(b"\x89PNG")
    for wrong in (io.StringIO(), 7):
        with pytest.raises(npusim.InputError, match="open binary file"):
            result.plot(wrong)


def test_chinese_is_drawn_where_a_font_has_it():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        first, second = (style.render(titled(text), "png") for text in ("对角", "填充"))
    if any("no installed font" in str(each.message) for each in caught):
        pytest.skip("no Chinese font is installed")
    assert first != second  # boxes would look the same


def test_without_a_font_there_is_one_warning(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.warns(UserWarning, match="no installed font has '对角'") as caught:
        style.render(titled("对角对角"), "png")
        assert "对角" in style.render(titled("对角"), "svg").decode()
    assert len(caught) == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_behind_standard_output_is_one_line():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "npusim", "platforms"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "No space" in done.stderr


def test_a_name_that_standard_output_cannot_encode(tmp_path):
    (tmp_path / "c.csv").write_text("name,shape\n对角,64\nb,128\n", encoding="utf-8")
    words = "-m npusim tune add --platform kirin --dtype half --attr tile=64,128 --cases c.csv"
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "capture_output": True}
    text, data = (
        subprocess.run([sys.executable, *words.split(), *more], **options) for more in ([], ["--json"])
    )
    assert rb"\u5bf9" in text.stdout and json.loads(data.stdout)["cases"][0]["name"] == "对角"
