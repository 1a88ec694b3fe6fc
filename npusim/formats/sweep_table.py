"""The table of a sweep, and its three files: CSV, JSON and Parquet."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from npusim.errors import InputError
from npusim.files.atomic import replacing, require_writable
from npusim.files.yaml import check_format_version
from npusim.formats.json import read_json
from npusim.formats.table import MAX_BYTES, Table, is_number
from npusim.platforms.parameters import keys

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1
SUFFIXES = (".csv", ".json", ".parquet")
ATTRIBUTE, OVERRIDE, TILING = "attr_", "set_", "tiling_"
STATES = ("l2", "launch")
"""The columns that say what state the chip starts in."""
INTERVAL = ("interval_low_us", "interval_high_us")

Row: TypeAlias = dict[str, Any]

_POINT: dict[str, type] = {
    "point": int,
    **dict.fromkeys(("operator", "platform", "dtype", "shape", "l2", "launch", "case"), str),
}
_OUTCOME: dict[str, type] = {
    "kernel": str,
    **dict.fromkeys(("duration_us", *INTERVAL), float),
    **dict.fromkeys(("vendor_choice", "winner"), bool),
    "regret": float,
    **dict.fromkeys(("bottleneck", "cause", "confidence"), str),
    **dict.fromkeys(("scalar_us", "vector_us", "mte2_us", "mte3_us", "l2_hit_rate"), float),
}
_ORIGIN: dict[str, type] = {
    **dict.fromkeys(("warnings", "error", "soc", "platform_digest", "sweep_digest", "npusim_version"), str),
    "format_version": int,
}
_FIXED = _POINT | _OUTCOME | _ORIGIN
_OPTIONAL = ("launch", *INTERVAL, "cause")  # the first release wrote none of these
_FORMULAS = ("=", "+", "-", "@", "'")  # a spreadsheet would run such text as a formula


def cell(value: object) -> object:
    """A value that all three files can hold. Text is one line."""
    value = getattr(value, "tolist", lambda: value)()
    if value is None or isinstance(value, bool):
        return value
    if (isinstance(value, int) and abs(value) < 2**63) or (isinstance(value, float) and math.isfinite(value)):
        return value
    text = str(value)
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text.strip() or None


def is_setting(column: str) -> bool:
    """Whether a column holds an attribute or an override."""
    return column.startswith(ATTRIBUTE) or (column.startswith(OVERRIDE) and setting_name(column) in keys())


def setting_name(column: str) -> str:
    """The name by which a user sets what a column holds."""
    return column.removeprefix(ATTRIBUTE if column.startswith(ATTRIBUTE) else OVERRIDE)


class SweepTable:
    """Columns of one type each. Plain lists, so that the command line does without pandas."""

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        found: dict[str, list[Any]] = {name: [] for name in _FIXED}
        texts: dict[str, str] = {}
        for count, row in enumerate(rows):
            if not row.keys() <= found.keys():
                found |= {name: [None] * count for name in row if name not in found}
            for name, values in found.items():
                value = row.get(name)
                values.append(texts.setdefault(value, value) if type(value) is str else value)
        attributes = [name for name in found if is_setting(name)]
        others = [name for name in found if name not in _FIXED and name not in attributes]
        self.columns = {name: found[name] for name in (*_POINT, *attributes, *_OUTCOME, *others, *_ORIGIN)}
        self.types = {name: _FIXED.get(name) or _common_type(found[name]) for name in self.columns}
        for name in (*attributes, *others):
            kind = self.types[name]
            found[name][:] = [None if value is None else kind(value) for value in found[name]]

    def __iter__(self) -> Iterator[Row]:
        names = list(self.columns)
        return (dict(zip(names, row, strict=True)) for row in zip(*self.columns.values(), strict=True))

    def varying(self) -> list[str]:
        """The columns of settings that take several values."""
        names = [name for name in self.columns if is_setting(name) or name in STATES]
        return [name for name in names if len(set(self.columns[name])) > 1]

    def frame(self) -> "DataFrame":
        import pandas as pd

        def series(name: str, values: list[Any]) -> "pd.Series[Any]":
            kind = self.types[name]
            nullable: Any = {bool: "boolean", int: "Int64", float: "float64", str: "string"}[kind]
            return pd.Series(values, dtype=kind if kind in (bool, int) and None not in values else nullable)

        return pd.DataFrame({name: series(name, values) for name, values in self.columns.items()})


def _common_type(values: list[Any]) -> type:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and kinds <= {bool, int, float}:
        return kinds.pop()
    return float if kinds and kinds <= {bool, int, float} else str


def check_destination(path: Path) -> None:
    """Refuse a file that cannot be written, before the sweep runs."""
    _check_suffix(path)
    require_writable(path)


def _check_suffix(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the name of a sweep's file ends in {', '.join(SUFFIXES)}")
    if suffix == ".parquet" and find_spec("pyarrow") is None:
        raise InputError("Parquet needs an extra: pip install 'npusim[parquet]'")
    return suffix


def write_table(table: SweepTable, path: Path) -> None:
    suffix = _check_suffix(path)
    with replacing(path) as scratch:
        if suffix == ".parquet":
            table.frame().to_parquet(scratch, index=False)
        elif suffix == ".json":
            with scratch.open("wb") as binary:
                binary.write(b'{"format_version":%d,"rows":[' % FORMAT_VERSION)
                for index, row in enumerate(table):
                    binary.write((b",\n" if index else b"\n") + msgspec.json.encode(row))
                binary.write(b"\n]}\n")
        else:
            with scratch.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(table.columns)
                untyped = [name not in _FIXED for name in table.columns]
                rows = zip(*table.columns.values(), strict=True)
                writer.writerows(map(_guarded, row, untyped) for row in rows)


def _guarded(value: object, untyped: bool) -> object:
    return f"'{value}" if isinstance(value, str) and _needs_guard(value, untyped) else value


def _needs_guard(text: str, untyped: bool) -> bool:
    """In a column of no fixed type, so does text that would come back changed, as `1.10` or `1,2` would."""
    if untyped and (is_number(text) or text.lower() in ("true", "false")):
        return not re.fullmatch(r"True|False|(0|[1-9]\d*)(\.0|\.\d{0,14}[1-9])?", text)
    return text.startswith(_FORMULAS)


def read_table(path: Path, encoding: str | None = None) -> SweepTable:
    suffix = _check_suffix(path)
    reader = {".json": _json_rows, ".parquet": _parquet_rows}.get(suffix)
    rows = reader(path) if reader else _csv_rows(path, encoding)
    return _checked_table(rows, path)


def from_frame(frame: "DataFrame", place: Path) -> SweepTable:
    return _checked_table(_frame_rows(frame), place)


def _checked_table(rows: Iterable[object], path: Path) -> SweepTable:
    return SweepTable(_checked(row, number, path) for number, row in enumerate(rows, start=1))


def _checked(row: object, number: int, path: Path) -> Row:
    if not isinstance(row, dict):
        raise InputError(f"{path}, row {number}: expected an object")
    if row.get("format_version") != FORMAT_VERSION and "format_version" in row:
        check_format_version(row, FORMAT_VERSION, path)
    for name, kind in _FIXED.items():
        if name not in row and name not in _OPTIONAL:
            raise InputError(f"{path} is not the table of a sweep: it has no column {name}")
        value = row.get(name)
        if type(value) is not kind and value is not None and (kind, type(value)) != (float, int):
            raise InputError(f"{path}, row {number}: {name} cannot be {repr(value)[:40]}")
    return row


def _json_rows(path: Path) -> list[Any]:
    document = read_json(path, MAX_BYTES)
    if isinstance(document, dict):
        check_format_version(document, FORMAT_VERSION, path)
        if isinstance(rows := document.get("rows"), list):
            return rows
    raise InputError(f"{path} is not the table of a sweep: it has no list of rows")


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pandas as pd

    try:
        return _frame_rows(pd.read_parquet(path))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {str(error).splitlines()[0]}") from None


def _frame_rows(frame: "DataFrame") -> Iterator[Row]:
    import pandas as pd

    names = list(frame.columns)
    for values in zip(*(frame[name].tolist() for name in names), strict=True):
        yield {name: None if pd.isna(value) else value for name, value in zip(names, values, strict=True)}


def _csv_rows(path: Path, encoding: str | None) -> Iterator[Row]:
    table = Table(path, lambda names: "sweepdigest" in names, "the columns of a sweep's table", encoding)
    fixed = {table.column(name): name for name in _FIXED}
    labels = [_snake_case(label) for label in table.header]
    names = [fixed.get(index, label) for index, label in enumerate(labels)]
    table.learn_decimal_mark(index for index, name in enumerate(names) if _FIXED.get(name) is float)
    row: Row = {}
    above: Sequence[str | None] = [None] * len(names)
    for line, cells in table.rows():  # most cells repeat the one above
        row = row | {
            name: _parse(table, cells[index].strip(), _FIXED.get(name), index, line)
            for index, name in enumerate(names)
            if name and cells[index] != above[index]
        }
        above = cells
        yield row


def _snake_case(label: str) -> str:
    """`Attr Wrap` is the column `attr_wrap`. A column that the user added keeps its name."""
    snake = label.lower().replace(" ", "_")
    is_ours = is_setting(snake) or snake.startswith(TILING)
    return snake if is_ours and not label.startswith((ATTRIBUTE, TILING)) else label


def _parse(table: Table, text: str, kind: type | None, column: int, line: int) -> object:
    if not text:
        return None
    if kind in (bool, None) and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind in (int, float) or (kind is None and is_number(text)):
        number = table.spell(text, column, line)
        if kind is not float and number.lstrip("+-").isdigit():
            return int(number)
        return int(float(number)) if kind is int and float(number).is_integer() else float(number)
    return text[1:] if text.startswith("'") and _needs_guard(text[1:], kind is None) else text
