"""The user's modules that an operator's file imports."""

import ast
import builtins
import importlib
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import npusim.version


class Neighbours:
    """One load of a file, and the modules beside it. Python knows them only while the file imports."""

    def __init__(self, path: Path) -> None:
        self._folder, self._is_open = path.resolve().parent, False
        self.module = ModuleType(name := f"_npusim_operator_{path.stem.replace('.', '_')}")
        self._modules = {name: self.module}
        package = {"__package__": name, "__path__": [str(self._folder)]}  # for `from . import`
        vars(self.module).update(
            package, __file__=str(path), __builtins__=vars(builtins) | {"__import__": self._import}
        )

    @property
    def files(self) -> list[Path]:
        """Those that it has imported."""
        others = (vars(each) for each in self._modules.values() if each is not self.module)
        return sorted(Path(each["__file__"]) for each in others if each.get("__file__"))

    def _import(self, *arguments: Any, **named: Any) -> ModuleType:
        """An import within a function finds them too."""
        is_known = arguments[0] in sys.modules and not any(arguments[4:])
        with nullcontext() if self._is_open or is_known else self.opened():
            return builtins.__import__(*arguments, **named)

    @contextmanager
    def opened(self) -> Iterator[None]:
        before, self._is_open = set(sys.modules), True
        sys.modules.update(self._modules | sys.modules)
        sys.path.insert(0, str(self._folder))
        importlib.invalidate_caches()
        writes, sys.dont_write_bytecode = (
            sys.dont_write_bytecode,
            True,
        )  # which would hide an edit for a second
        try:
            yield
        finally:
            new = [name for name in set(sys.modules) - before if name.partition(".")[0] not in before]
            self._modules |= {name: sys.modules.pop(name) for name in list(filter(self._is_beside, new))}
            sys.dont_write_bytecode, self._is_open = writes, False
            sys.path.remove(str(self._folder))

    def _is_beside(self, name: str) -> bool:
        own, fields = self._folder / name.partition(".")[0], getattr(sys.modules[name], "__dict__", {})
        places = [fields["__file__"]] if fields.get("__file__") else fields.get("__path__", ())
        if own.name == self.module.__name__:
            return True
        return any(Path(each) == own.with_suffix(".py") or Path(each).is_relative_to(own) for each in places)


def imported_sources(files: Iterable[Path]) -> list[bytes]:
    """These files, and the uninstalled modules that their import statements name, directly or not."""
    found, waiting = dict[Path, bytes](), list(files)
    for path in waiting:
        with suppress(OSError, SyntaxError, ValueError):
            if path not in found:
                found[path] = path.read_bytes()
                names = _names(found[path]) if path.suffix.lower() == ".py" else ()
                waiting += (file for name in names for file in _files(name, path.parent))
    return list(found.values())


def own_file(module: str) -> list[Path]:
    """The source of a loaded module, unless it is the running script, npusim's or installed."""
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    installed = [Path(ast.__file__).parent, Path(npusim.version.__file__).parent]
    installed += map(Path, (*site.getsitepackages(), site.getusersitepackages()))
    is_own = file.suffix == ".py" and module != "__main__" and not any(map(file.is_relative_to, installed))
    return [file] if is_own else []


def _names(source: bytes) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""
            yield from (f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names)


def _files(module: str, folder: Path) -> list[Path]:
    beside = folder.joinpath(*module.split("."))
    return own_file(module) or [beside.with_name(f"{beside.name}.py"), beside / "__init__.py"]
