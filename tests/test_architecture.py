"""The rules that import-linter, in `make lint`, cannot state."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".") for name in names if name.startswith("npusim."))


PACKAGES = sorted(
    path.name
    for path in (ROOT / "npusim").iterdir()
    if (path / "__init__.py").exists() and not path.is_symlink()
)


def test_kernels_use_only_the_public_api():
    from npusim import lang

    for path in (ROOT / "kernels").rglob("*.py"):
        for parts in imports(path):
            assert parts[1] == "kernels" or (parts[1] == "lang" and set(parts[2:]) <= set(lang.__all__)), path


@pytest.mark.parametrize("package", [package for package in PACKAGES if package != "cli"])
def test_only_the_cli_prints_or_exits(package):
    for path in (ROOT / "npusim" / package).rglob("*.py"):
        calls = {
            ast.unparse(node.func)
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.Call)
        }
        assert not calls & {"print", "exit", "sys.exit", "click.echo"}, path
