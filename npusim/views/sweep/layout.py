"""Which of a sweep's varying columns go along the axes of a picture, which make lines, and which panels."""

from math import prod
from typing import NamedTuple

import pandas as pd

from npusim.errors import InputError, unknown
from npusim.formats.sweep_table import ATTRIBUTE, OVERRIDE, STATES, is_setting, setting_name
from npusim.launch.shapes import parse_shapes

MOST_LINES = 6
"""In a panel. Where a second column takes more values than this, the picture is a heat map."""


class Layout(NamedTuple):
    """Names of columns. With `y` the picture is a heat map, which has no `lines`."""

    x: str
    y: str | None
    lines: list[str]
    panels: list[str]


def lay_out(table: pd.DataFrame, x: str | None, y: str | None) -> Layout:
    """Adds to the table a column for each varying extent of the shapes, or else for their elements."""
    settings = [str(name) for name in table.columns if is_setting(str(name)) or name in STATES]
    sizes = _add_sizes(table)
    numeric = [str(name) for name in table.select_dtypes("number").columns]
    x, y = (None if name is None else _column(name, numeric, settings) for name in (x, y))
    if x is not None and x == y:
        raise InputError(f"x and y are both {setting_name(x)}")
    varying = [name for name in (*sizes, *settings) if table[name].nunique() > 1]
    ranked = sorted(varying, key=lambda name: (name not in numeric, -table[name].nunique()))
    free = [name for name in ranked if name not in (x, y)]
    x = x or next(iter(free), sizes[0])
    others = _independent(table, [x] if y is None else [x, y], [name for name in free if name != x])
    if y is None and others and table[others[0]].nunique() > MOST_LINES:
        y = others.pop(0)
    if y is not None:
        return Layout(x, y, [], ["platform", "dtype", "kernel", *others])
    lines = ["kernel"]
    for name in others:
        if table.groupby([*lines, name]).ngroups <= MOST_LINES:
            lines.append(name)
    return Layout(x, None, lines, ["platform", "dtype", *(name for name in others if name not in lines)])


def is_size(column: str) -> bool:
    return column == "elements" or " in the shape " in column


def _column(name: str, numeric: list[str], settings: list[str]) -> str:
    valid = dict.fromkeys([*settings, *numeric])
    for spelling in (name, f"{ATTRIBUTE}{name}", f"{OVERRIDE}{name}"):
        if spelling in valid:
            return spelling
    raise unknown("numeric column or setting", name, valid)


def _independent(table: pd.DataFrame, axes: list[str], names: list[str]) -> list[str]:
    """Those that tell rows apart. In a list of cases, an attribute may only follow the shape."""
    kept = ["platform", "dtype", "kernel", *axes]
    fixed = len(kept)
    for name in names:
        if table.groupby([*kept, name], dropna=False).ngroups > table.groupby(kept, dropna=False).ngroups:
            kept.append(name)
    return kept[fixed:]


def _add_sizes(table: pd.DataFrame) -> list[str]:
    shape = table["shape"].fillna(";")  # a lone scalar's shape is empty
    shapes = {text: parse_shapes(text) for text in shape.unique()}
    if len({tuple(map(len, inputs)) for inputs in shapes.values()}) == 1:
        first = next(iter(shapes.values()))
        places = [(i, axis) for i, extents in enumerate(first) for axis in range(len(extents))]
        counts = {(i, axis): len({each[i][axis] for each in shapes.values()}) for i, axis in places}
        varying = [place for place in places if counts[place] > 1]
        if len(varying) in (1, 2) and prod(counts.values()) == len(shapes):
            letters = dict(zip(varying, "MN"[-len(varying) :], strict=True))
            pattern = "; ".join(
                " x ".join(letters.get((i, axis), str(n)) for axis, n in enumerate(extents))
                for i, extents in enumerate(first)
            )
            names = [f"{letter} in the shape {pattern}" for letter in letters.values()]
            for name, (i, axis) in zip(names, varying, strict=True):
                table[name] = shape.map({text: inputs[i][axis] for text, inputs in shapes.items()})
            return names
    table["elements"] = shape.map({text: float(max(map(prod, inputs))) for text, inputs in shapes.items()})
    return ["elements"]
