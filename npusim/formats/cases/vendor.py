"""The system tests of the vendor's operator library: ATK JSON and TTK CSV."""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from npusim.errors import InputError
from npusim.formats.cases.case import Case, Collector, lower_keys, truth
from npusim.formats.profile import OTHER_OPERATOR
from npusim.formats.table import Table, fold, is_missing
from npusim.formats.tensors import Skip, launch_inputs, operator_key
from npusim.frontends.plan import Shape
from npusim.launch.shapes import MAX_EXTENTS

MAX_LITERAL_CHARACTERS = 10_000

_CONSTANTS = {"inf": float("inf"), "nan": float("nan"), "true": True, "false": False, "none": None}
_ACLNN_SCALARS = {"addscalar": ("other", "alpha"), "add": ("alpha",), "filldiagonalv2": ("fillValue", "wrap")}


def is_atk(document: object) -> bool:
    first = document[0] if isinstance(document, list) and document else None
    return isinstance(first, dict) and "inputs" in map(fold, first)


def read_atk(document: list[Any], path: Path, found: Collector) -> None:
    for number, case in enumerate(document, start=1):
        try:
            found.add(_atk_case(case, found))
        except Skip as skip:
            found.skipped[str(skip)] += 1
        except InputError as error:
            raise InputError(f"{path}, case {number}: {error}") from None


def _atk_case(case: object, found: Collector) -> Case:
    case = lower_keys(case) if isinstance(case, dict) else {}
    if not isinstance(case.get("inputs"), list):
        raise InputError("an ATK case is an object with a list of inputs")
    api = case.get("aclnn_name") or case.get("name")
    if api and operator_key(str(api)) != found.key:
        raise Skip(OTHER_OPERATOR)
    shapes, dtypes, given = [], [], dict[str, object]()
    for entry, listed in _atk_inputs(case["inputs"]):
        value = entry.get("range_values")
        if fold(entry.get("type")) in ("tensor", "tensors"):
            if entry.get("shape") is not None:  # otherwise an optional input is absent
                shapes.append(_shape(entry["shape"]))
                dtypes.append(str(entry.get("dtype")))
        else:  # the test draws from a range at random, so the attribute keeps its default
            if isinstance(value, list) and len(value) in (1, 2) and value[0] == value[-1]:
                value = value[0]
            is_open = listed or isinstance(value, list | dict) or value in ("default", "null", "None")
            given[_atk_name(entry, given, found)] = None if is_open else value
    inputs = launch_inputs(found.key, shapes, dtypes)
    return Case(
        inputs.shapes, inputs.dtype, {**dict(inputs.attrs), **found.attrs(given)}, str(case.get("id", ""))
    )


def _atk_name(entry: dict[str, Any], earlier: Collection[str], found: Collector) -> str:
    """An input without a name is known by its place in the aclnn call."""
    places = _ACLNN_SCALARS.get(found.key, ())
    name = str(entry.get("name") or "").strip()
    return name or dict(enumerate(places)).get(len(earlier), f"unnamed scalar {len(earlier) + 1}")


def _atk_inputs(inputs: list[Any]) -> Iterator[tuple[dict[str, Any], bool]]:
    for item in inputs:
        for entry in item if isinstance(item, list) else [item]:
            if not isinstance(entry, dict) or "type" not in map(fold, entry):
                raise InputError(f"an ATK input is an object with a type, not {repr(entry)[:60]}")
            yield lower_keys(entry), isinstance(item, list)


def is_ttk(names: Collection[str]) -> bool:
    return ("inputshapes" in names and "inputdtypes" in names) or "tensorviewshapes" in names


def read_ttk(table: Table, found: Collector) -> None:
    columns = {
        "shapes": table.require("input_shapes", "tensor_view_shapes"),
        "dtypes": table.require("input_dtypes", "tensor_dtypes"),
        "operator": table.column("op_name") if "opname" in table.names else table.column("api_name"),
        "name": table.column("testcase_name"),
        "attributes": table.column("attributes"),
        "enabled": table.column("is_enabled"),
        "outputs": table.column("output_tensor_indexes") if "tensorviewshapes" in table.names else None,
    }
    for line, cells in table.rows(ragged=True):
        row = {role: "" if index is None else cells[index].strip() for role, index in columns.items()}
        try:
            found.add(_ttk_case(row, found))
        except Skip as skip:
            found.skipped[str(skip)] += 1
        except InputError as error:
            raise table.error(line, str(error)) from None


def _ttk_case(row: dict[str, str], found: Collector) -> Case:
    if row["operator"] and operator_key(row["operator"]) != found.key:
        raise Skip(OTHER_OPERATOR)
    if not is_missing(row["enabled"]) and not truth(row["enabled"], "is_enabled"):
        raise Skip("not enabled")
    shapes, dtypes = _literal(row["shapes"], "shapes"), _sequence(_literal(row["dtypes"], "dtypes"))
    if not isinstance(shapes, list | tuple):
        raise InputError(f"the shapes must be a tuple of shapes, not {row['shapes'][:60]!r}")
    if shapes and all(isinstance(extent, int) for extent in shapes):  # ((8, 4)) lacks its comma
        shapes = [shapes]
    if len(dtypes) == 1:
        dtypes *= len(shapes)
    if len(dtypes) != len(shapes):
        raise InputError(f"the row has {len(shapes)} shapes, but {len(dtypes)} dtypes")
    outputs = [] if is_missing(row["outputs"]) else _sequence(_literal(row["outputs"], "output indexes"))
    if "inplace" in fold(row["operator"]):
        outputs = []
    kept = [
        index
        for index, shape in enumerate(shapes)
        if shape is not None and index not in outputs and index - len(shapes) not in outputs
    ]
    given = {} if is_missing(row["attributes"]) else _literal(row["attributes"], "attributes")
    if not isinstance(given, dict):
        raise InputError(f"the attributes must be a dict, not {row['attributes'][:60]!r}")
    inputs = launch_inputs(found.key, [_shape(shapes[i]) for i in kept], [str(dtypes[i]) for i in kept])
    return Case(inputs.shapes, inputs.dtype, {**dict(inputs.attrs), **found.attrs(given)}, row["name"])


class _Constants(ast.NodeTransformer):
    """TTK's cells have a bare inf or nan, which are not Python literals."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_CONSTANTS[node.id.lower()]) if node.id.lower() in _CONSTANTS else node


def _literal(text: str, what: str) -> Any:
    """A Python literal. Nothing is executed."""
    if len(text) > MAX_LITERAL_CHARACTERS:
        raise InputError(f"the {what} are longer than the limit of {MAX_LITERAL_CHARACTERS:,} characters")
    try:
        return ast.literal_eval(_Constants().visit(ast.parse(text, mode="eval")))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(f"the {what} are not a Python literal: {text[:60]!r}") from None


def _sequence(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _shape(value: object) -> Shape:
    if isinstance(value, list | tuple) and len(value) <= MAX_EXTENTS and all(type(n) is int for n in value):
        return tuple(value)
    raise InputError(f"a shape is a list of up to {MAX_EXTENTS} whole numbers, not {repr(value)[:60]}")
