"""YAML that refuses duplicate keys and files built to exhaust memory. Nothing in a file is executed."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from npusim.errors import InputError
from npusim.files.text import read_text

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 32
MAX_VALUES = 500_000

TEXT_KEYS = ("id", "name", "description", "notes", "source", "sources", "soc", "extends", "borrows", "kernel")
"""Under these keys, in any file, `1.10` and `no` are the text that was typed, as every key itself is."""

_TAG = "tag:yaml.org,2002:"

if TYPE_CHECKING:
    _SafeLoader = yaml.SafeLoader
else:
    _SafeLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):
    text_keys: frozenset[str]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"duplicate key {key.value!r}", problem_mark=key.start_mark
                )
            if node.flow_style and key.value[:1].isdigit() and value.value == "":
                problem = f"a comma splits the value before {key.value}; use a decimal point, or quotes"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        self.flatten_mapping(node)
        node.value = [
            (_as_typed(key), _as_typed(value) if str(key.value).strip().lower() in self.text_keys else value)
            for key, value in node.value
        ]
        return super().construct_mapping(node, deep)


def _as_typed(node: yaml.Node) -> yaml.Node:
    """A scalar as text, or a mapping's scalars. It is a copy, since an alias may use the node as a number."""
    if isinstance(node, yaml.MappingNode):
        pairs = [(key, _as_typed(value)) for key, value in node.value]
        return yaml.MappingNode(node.tag, pairs, node.start_mark, node.end_mark, node.flow_style)
    if node.tag.removeprefix(_TAG) in ("bool", "int", "float", "timestamp"):
        return yaml.ScalarNode(f"{_TAG}str", node.value, node.start_mark, node.end_mark)
    return node


def _number(loader: _Loader, node: yaml.ScalarNode) -> object:
    """YAML 1.1 reads `010` as 8 and `15:00` as 900. They stay text, for their reader to judge."""
    if re.fullmatch(r"[+-]?0[0-9_]+|.*:.*", node.value):
        return node.value
    return yaml.SafeLoader.yaml_constructors[node.tag](loader, node)


for _kind in ("int", "float"):
    _Loader.add_constructor(_TAG + _kind, _number)


def _check_size(text: str) -> None:
    """Measure the document with its aliases expanded, without building it."""
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=_Loader):
        problem = None
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
            if any(anchor == event.anchor for anchor, _ in opened):
                problem = f"the alias *{event.anchor} contains itself"
        else:
            values += 1
        if len(opened) > MAX_DEPTH:
            problem = f"nested deeper than the limit of {MAX_DEPTH} levels"
        elif values > MAX_VALUES:
            problem = f"more than the limit of {MAX_VALUES:,} values"
        if problem:
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def read_yaml(path: Path, encoding: str | None = None, text_keys: Iterable[str] = ()) -> Any:
    """The document in a YAML file. `text_keys` add to `TEXT_KEYS`."""
    text = read_text(path, MAX_BYTES, encoding)
    try:
        _check_size(text)
        loader = _Loader(text)
        loader.text_keys = frozenset(key.lower() for key in (*TEXT_KEYS, *text_keys))
        return loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = (
            " (such as a tab; indent with spaces)" if "cannot start any token" in str(error.problem) else ""
        )
        if odd := re.search("[\xa0\u3000\uff1a]", text):
            number = text.count("\n", 0, odd.start()) + 1
            hint += f"; line {number} has a {unicodedata.name(odd[0]).lower()}, which YAML takes for a letter"
        raise InputError(f"{path}{line}: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {str(error).splitlines()[0]}") from None


def check_format_version(document: dict[Any, Any], newest: int, path: Path) -> None:
    """Refuse a file from a later release. A file without a version is of version 1."""
    version = document.get("format_version", 1)
    if str(version) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"{path}: format_version is {version!r}, but this npusim reads versions up to {newest}"
        )
