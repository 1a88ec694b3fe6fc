"""npusim's own lists of cases: a CSV table or a YAML list, with `shape`, `dtype` and attributes."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from npusim.dtypes import dtype_name, parse_dtype
from npusim.errors import InputError
from npusim.files.yaml import check_format_version
from npusim.formats.cases.case import Case, Collector, lower_keys
from npusim.formats.profile import OTHER_OPERATOR
from npusim.formats.table import Table, as_ascii, fold, is_missing, is_number
from npusim.formats.tensors import operator_key
from npusim.launch.shapes import ShapeGrid

FORMAT_VERSION = 1

_FIELDS = {
    **dict.fromkeys(("shape", "shapes"), "shape"),
    **dict.fromkeys(("dtype", "dtypes", "datatype"), "dtype"),
    **dict.fromkeys(("name", "case"), "name"),
    **dict.fromkeys(("operator", "op"), "operator"),
    **dict.fromkeys(("weight", "count"), "weight"),
    "id": "id",
    "attrs": "attrs",
}


def is_plain(names: Collection[str]) -> bool:
    return "shape" in names or "shapes" in names


def read_plain_table(table: Table, found: Collector) -> None:
    shape = table.require("shape", "shapes")
    labels = [label or f"column {index + 1}" for index, label in enumerate(table.header)]
    for label in filter(None, table.header):
        table.column(label)
    defaults = [found.operator.attributes.get(found.attribute(label) or "") for label in labels]
    numeric = [index for index, default in enumerate(defaults) if type(default) in (int, float)]
    numeric += [
        i for i, name in enumerate(table.names) if _FIELDS.get(name) == "weight" and defaults[i] is None
    ]
    texts = [index for index, default in enumerate(defaults) if type(default) is str]
    table.learn_decimal_mark(numeric, ragged=True)
    for line, cells in table.rows(ragged=True):
        extents = [cell.strip() for cell in cells[shape : shape + 2]]
        if len(cells) > table.header_cells and table.delimiter == "," and all(map(str.isdigit, extents)):
            raise table.error(
                line,
                f"the row has more cells than the header; write the shape {'x'.join(extents)} as one cell",
            )
        for index in numeric:
            if is_number(cells[index]):
                cells[index] = table.spell(cells[index], index, line)
        entry = {
            label: cell.strip()
            for index, (label, cell) in enumerate(zip(labels, cells, strict=False))
            if not is_missing(cell)
            or (index in numeric and fold(cell) == "nan")
            or (index in texts and cell.strip().isalpha())  # such as `none`
        }
        try:
            _add(entry, found)
        except InputError as error:
            raise table.error(line, str(error)) from None


def read_plain_document(document: object, path: Path, found: Collector) -> None:
    """A list of cases, alone or under the key `cases`."""
    if isinstance(document, dict):
        top = lower_keys(document)
        check_format_version(top, FORMAT_VERSION, path)
        document = top.pop("cases", None)
        if extra := [key for key in top if key != "format_version"]:
            raise InputError(
                f"{path}: unknown key {extra[0][:60]!r}; the file holds format_version and cases"
            )
    if not isinstance(document, list):
        raise InputError(f"{path} must hold a list of cases, such as `- {{shape: 1000x100, dtype: float32}}`")
    for number, entry in enumerate(document, start=1):
        try:
            if isinstance(entry, int):  # YAML reads a bare 0x10 as 16
                raise InputError(
                    f"the shape is read as {entry}; put it in quotes, or write a list like [8, 4]"
                )
            _add(entry if isinstance(entry, dict) else {"shape": entry}, found)
        except InputError as error:
            raise InputError(f"{path}, case {number}: {error}") from None


def _add(entry: Mapping[str, object], found: Collector) -> None:
    fields: dict[str, object] = {}
    given: dict[str, object] = {}
    for label, value in entry.items():
        role = None if found.attribute(label) else _FIELDS.get(fold(label))
        if role is None:
            given[label] = value
        elif role in fields:
            raise InputError(f"the {role} is given twice")
        elif value is not None:
            fields[role] = value
    if "operator" in fields and operator_key(str(fields["operator"])) != found.key:
        found.skipped[OTHER_OPERATOR] += 1
        return
    nested = fields.get("attrs", {})
    if not isinstance(nested, dict):
        raise InputError("attrs must hold `key: value` pairs; in a table, give each attribute a column")
    if twice := given.keys() & nested.keys():
        raise InputError(f"the attribute {min(twice)} is given twice")
    given |= nested
    for label in given:
        _refuse_misspelling(label, found)
    if "shape" not in fields:
        raise InputError("the case has no shape")
    dtype = dtype_name(parse_dtype(as_ascii(str(fields["dtype"])))) if "dtype" in fields else None
    grid, attrs = _shapes(fields["shape"]), found.attrs(given)
    found.expect(grid.size)
    name, weight = str(fields.get("name", fields.get("id", ""))), _weight(fields.get("weight", 1))
    for shapes in grid:
        found.add(Case(shapes, dtype, attrs, name, weight=weight))


def _weight(given: object) -> float:
    with suppress(ValueError):
        if 0 <= (weight := float(str(given))) < math.inf:
            return weight
    raise InputError(f"the weight must be a number that is 0 or more, not {repr(given)[:60]}")


def _refuse_misspelling(label: str, found: Collector) -> None:
    """Other fields are the user's own remarks, but ignoring `warp` would change the result."""
    if label not in found.ignored and found.attribute(label) is None:
        known = ["shape", "dtype", *found.operator.attributes]
        if near := get_close_matches(fold(label), known, n=1, cutoff=0.75):
            raise InputError(f"unknown field {str(label)[:60]!r} (did you mean {near[0]}?); rename it")


def _shapes(spec: object) -> ShapeGrid:
    if isinstance(spec, str) or type(spec) is int:
        return ShapeGrid(as_ascii(str(spec)))
    if isinstance(spec, list | tuple) and spec and all(isinstance(item, str) for item in spec):
        if not all(item.strip().isdigit() for item in spec):
            return ShapeGrid(";".join(spec))
        return ShapeGrid("x".join(spec))
    if isinstance(spec, list | tuple) and not any(isinstance(item, bool) for item in spec):
        return ShapeGrid(spec)
    raise InputError(f"the shape is read as {repr(spec)[:60]}; put it in quotes, or write a list like [8, 4]")
