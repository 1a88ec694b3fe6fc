"""Finding an operator by name or in a user's file, and reading its attributes."""

import importlib
import pkgutil
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from npusim import kernels
from npusim.dtypes import plain
from npusim.errors import InputError, unknown
from npusim.files.text import read_text
from npusim.frontends.operator import Operator
from npusim.frontends.python.record import blaming_user_code
from npusim.launch.declarations import checked_operator
from npusim.launch.imports import Neighbours
from npusim.launch.source import is_source, load_source

OperatorLike: TypeAlias = str | PathLike[str] | Operator

MAX_SOURCE_BYTES = 2**22
_NOT_OPERATORS = ("microbenchmarks",)


def operator_names() -> list[str]:
    """The bundled operators."""
    names = [module.name for module in pkgutil.iter_modules(kernels.__path__)]
    return sorted(name for name in names if name not in _NOT_OPERATORS and not name.startswith("_"))


def names_source(name: str) -> bool:
    """A bundled operator's name wins over a folder of that name, which `./` reaches."""
    return not _bundled(name) and is_source(name)


def _bundled(name: str) -> str | None:
    wanted = name.lower().replace("_", "")
    return next((each for each in operator_names() if each.replace("_", "") == wanted), None)


def load_operator(operator: OperatorLike) -> Operator:
    """A bundled operator by name, in snake or camel case, or that of a `.py` file or of Ascend C source."""
    if isinstance(operator, Operator):
        return checked_operator(operator)
    name = str(operator).strip()
    if name.lower().endswith(".py"):
        return checked_operator(_from_file(Path(name))[0])
    if bundled := _bundled(name):
        found: Operator = importlib.import_module(f"{kernels.__name__}.{bundled}").OPERATOR
        return found
    if is_source(name):
        return load_source(name)
    raise unknown("operator", name, [*operator_names(), "a .py file", "an Ascend C file or folder"])


def operator_files(operator: OperatorLike) -> list[Path]:
    """The user's files of an operator: its own first, then those that it imports or includes."""
    if isinstance(operator, Operator) or not (name := str(operator).strip()).lower().endswith(".py"):
        return list(getattr(load_operator(operator).plan, "files", ()))
    return [Path(name).resolve(), *_from_file(Path(name))[1].files]


def _from_file(path: Path) -> tuple[Operator, Neighbours]:
    try:
        code = compile(read_text(path, MAX_SOURCE_BYTES), str(path), "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(f"{path.name}:{error.lineno}: SyntaxError: {error.msg}") from None
    neighbours = Neighbours(path)
    module = neighbours.module
    with neighbours.opened(), blaming_user_code():
        exec(code, vars(module))
    if isinstance(named := vars(module).get("OPERATOR"), Operator):
        return named, neighbours
    found = [value for value in vars(module).values() if isinstance(value, Operator)]
    if len(found) != 1:
        raise InputError(f"{path} defines {len(found) or 'no'} operators; add `OPERATOR = Operator(...)`")
    return found[0], neighbours


def attribute_name(operator: Operator, written: str) -> str:
    """One that is named like a keyword of ours, such as `shape`, may be written with a final underscore."""
    is_escaped = written not in operator.attributes and str(written)[:-1] in operator.attributes
    return written.removesuffix("_") if is_escaped else written


def resolve_attributes(operator: Operator, given: Mapping[str, object]) -> dict[str, Any]:
    """Every attribute, in the type of its default. Where that is a float, a whole number stays exact."""
    attrs = dict(operator.attributes)
    for written, raw in given.items():
        name = attribute_name(operator, written)
        if name not in attrs:
            raise unknown(f"attribute of {operator.name},", name, attrs)
        default = operator.attributes[name]
        value = plain(raw)
        if type(default) not in (bool, int, float, str):
            attrs[name] = raw
            continue
        try:
            attrs[name] = (
                _number(value)
                if type(default) is float
                else msgspec.convert(value, type(default), strict=False)
            )
        except (msgspec.ValidationError, ValueError):
            kind = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[
                type(default)
            ]
            raise InputError(f"the attribute {name} must be {kind}, not {repr(raw)[:60]}") from None
    return attrs


def _number(value: object) -> object:
    if isinstance(value, int | float):
        return value
    text = str(value).lower()
    if text in ("true", "false"):
        return text == "true"
    return int(text) if text.lstrip("+-").isdigit() else float(text)
