"""Operator files that import their neighbours, and kernels whose names are special."""

import pytest

import npusim
from npusim.launch.launch import prepare
from npusim.launch.operators import operator_files

OPERATOR = """
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from sizes import CORES

def plan(call):
    return Plan(CORES, {"x": GlobalTensor(call.shapes[0], call.dtype)}, kernel="plain")

def kernel(core, tiling, x):
    core.get_value(x[0])

OPERATOR = Operator("mine", plan, {"auto": Kernel(kernel, key=7), "plain": Kernel(kernel, key=1)})
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "sizes.py").write_text("CORES = 2")
    (tmp_path / "op.py").write_text(OPERATOR)
    return tmp_path / "op.py"


@pytest.mark.parametrize("module", ["sizes", ".sizes"])
def test_a_neighbour_is_imported_anew_at_each_load(path, module):
    path.write_text(OPERATOR.replace("from sizes", f"from {module}"))
    for cores in (2, 3):
        path.with_name("sizes.py").write_text(f"CORES = {cores}")
        assert npusim.simulate(path, platform="a2", shape=8, dtype="int8").tiling["cores"] == cores


def test_the_files_of_an_operator_are_listed(path):
    assert operator_files(path) == [path, path.with_name("sizes.py")]
    assert operator_files("add") == []


def test_a_kernel_named_auto_runs_only_when_forced(path):
    launch = prepare(path, "a2", 8, "int8")
    assert (launch.kernel.key, launch.with_kernel("auto").kernel.key) == (1, 7)


def test_a_function_imports_from_a_plain_folder_beside_the_file(path):
    path.write_text(
        OPERATOR.replace("from sizes import CORES", "").replace(
            "    return Plan(", "    from more import n\n    return Plan(n."
        )
    )
    path.with_name("more").mkdir()
    for cores in (2, 3):
        (path.parent / "more" / "n.py").write_text(f"CORES = {cores}")
        assert npusim.simulate(path, platform="a2", shape=8, dtype="int8").tiling["cores"] == cores


def test_resuming_notices_an_edit_to_a_module_on_the_python_path(path, tmp_path_factory, monkeypatch):
    far = tmp_path_factory.mktemp("library") / "far_sizes.py"
    far.write_text("CORES = 2")
    monkeypatch.syspath_prepend(far.parent)
    path.with_name("sizes.py").write_text("from far_sizes import CORES")
    options = {"platform": "a2", "shape": 8, "dtype": "int8", "out": path.with_name("s.csv"), "resume": True}
    assert npusim.sweep(path, **options).equals(npusim.sweep(path, **options))
    far.write_text("CORES = 3")
    with pytest.raises(npusim.InputError, match="cannot resume"):
        npusim.sweep(path, **options)
