import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_is_complete_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for folder in ("npusim", "kernels", "configs"):
        shutil.copytree(
            ROOT / folder, source / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    expected = {
        f"{prefix}{path.relative_to(source).as_posix()}"
        for folder, prefix in (("npusim", ""), ("kernels", "npusim/"), ("configs", "npusim/"))
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    build = f"from setuptools.build_meta import build_wheel; build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(tmp_path / "site")
    script = (
        "import npusim; npusim.simulate('add', platform='a3', shape=999, dtype='fp16');"
        "import npusim.configs, npusim.kernels; print(npusim.configs.__file__, npusim.kernels.__file__)"
    )
    found = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "site", check=True, capture_output=True, text=True
    )
    assert found.stdout.count(str(tmp_path / "site")) == 2
