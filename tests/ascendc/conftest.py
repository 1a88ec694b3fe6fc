from pathlib import Path

import pytest

import npusim.kernels

pytest.importorskip("ziglang", reason="the extra `source` is not installed")


@pytest.fixture(scope="session")
def build_cache(tmp_path_factory):
    """One for the whole run, which parallel workers share."""
    own = tmp_path_factory.getbasetemp()
    return (own.parent if own.name.startswith("popen-") else own) / "builds"


@pytest.fixture(autouse=True)
def _own_cache(build_cache, monkeypatch):
    monkeypatch.setenv("NPUSIM_CACHE", str(build_cache))


@pytest.fixture
def examples():
    return Path(npusim.kernels.__path__[0], "examples", "ascend_c")


@pytest.fixture
def kernel(tmp_path):
    """Writes a kernel whose body starts on line 3."""

    def write(body, parameters="GM_ADDR x", name="k.cpp"):
        head = '#include "kernel_operator.h"\nusing namespace AscendC; '
        (tmp_path / name).write_text(f"{head}__global__ __aicore__ void k({parameters}) {{\n{body}\n}}\n")
        return tmp_path / name

    return write
