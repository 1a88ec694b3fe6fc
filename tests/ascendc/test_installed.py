import shutil
import subprocess
import sys
from pathlib import Path

import npusim


def test_source_runs_from_a_copy_of_the_package_in_an_odd_folder(tmp_path):
    """tests/test_packaging.py shows that the wheel has each file."""
    site = tmp_path / "site 包"
    shutil.copytree(Path(npusim.__file__).parent, site / "npusim")
    (tmp_path / "k.cpp").write_text("__global__ void k(GM_ADDR x) {\n AscendC::SyncAll();\n *x = 1; }")
    words = [
        "-m",
        "npusim",
        "run",
        "../k.cpp",
        "--platform",
        "a2",
        "--blocks",
        "1",
        "--arg",
        "x=out:uint8:1",
        "--program",
    ]
    printed = subprocess.run([sys.executable, *words], cwd=site, capture_output=True, text=True)
    assert "k.cpp:2" in printed.stdout, printed.stderr
