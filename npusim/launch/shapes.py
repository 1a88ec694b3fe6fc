"""Shapes as users write them."""

import operator
import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any, TypeAlias

from npusim.errors import InputError
from npusim.frontends.plan import Shape

ShapeLike: TypeAlias = str | int | Sequence[int] | Sequence[Sequence[int]]
"""`100000x100`, `100000,100` or a tuple; for several inputs, `8x4;4` or a tuple of tuples."""

MAX_EXTENTS = 64
_EXTENT = re.compile(r"-?[0-9][0-9_]{0,24}")


class ShapeGrid:
    """The shapes that a text with ranges stands for, such as `100000x16:512:16`. A range includes its end."""

    def __init__(self, spec: ShapeLike) -> None:
        self.ranges = _from_text(spec) if isinstance(spec, str) else _from_numbers(spec)
        extents = [extent for shape in self.ranges for extent in shape]
        if len(extents) > MAX_EXTENTS:
            raise InputError(f"the shape has {len(extents)} extents, over the limit of {MAX_EXTENTS}")
        if negative := [extent[0] for extent in extents if extent[0] < 0]:
            raise InputError(f"an extent cannot be negative, but the shape has {negative[0]}")
        self.size = prod((extent.stop - extent.start - 1) // extent.step + 1 for extent in extents)

    def __iter__(self) -> Iterator[tuple[Shape, ...]]:
        return product(*(product(*shape) for shape in self.ranges))


def parse_shapes(spec: ShapeLike) -> tuple[Shape, ...]:
    """One shape for each input."""
    grid = ShapeGrid(spec)
    if grid.size != 1:
        raise InputError(f"the shape {spec} has a range, which only a sweep takes")
    return next(iter(grid))


def format_shapes(shapes: Sequence[Shape]) -> str:
    return ";".join("x".join(map(str, shape)) for shape in shapes)


def _from_text(text: str) -> list[list[range]]:
    if not text.strip():
        raise InputError("the shape is empty; write it like 100000x100")
    shapes = []
    for part in text.strip().strip('"').split(";"):
        inner = part.strip().strip("()[]").strip().removesuffix(",")
        if "," in inner and re.search(r"[xX*\u00d7]|,0\d", inner):
            raise InputError(
                f"the commas in the shape {text[:80]!r} may separate extents or thousands, or two shapes; "
                "write each shape on its own, like 100000x100"
            )
        shapes.append([_extent(item, text) for item in re.split(r"[xX,*\u00d7]", inner)] if inner else [])
    return shapes


def _extent(item: str, text: str) -> range:
    fields = [field.strip() for field in item.split(":")]
    if len(fields) > 3 or not all(_EXTENT.fullmatch(field) for field in fields):
        raise InputError(
            f"cannot read {item.strip()[:40]!r} in the shape {text[:80]!r}; write whole numbers, "
            "like 100000x100, or in a sweep a range, like 100000x16:512:16"
        )
    numbers = [int(field.replace("_", "")) for field in fields]
    first, last, step = numbers[0], numbers[min(1, len(numbers) - 1)], numbers[2] if len(numbers) == 3 else 1
    if step < 1 or last < first:
        raise InputError(f"the range {item.strip()} is empty; write first:last:step with a positive step")
    return range(first, last + 1, step)


def _from_numbers(spec: Any) -> list[list[range]]:
    try:
        items = list(spec) if hasattr(spec, "__iter__") else [spec]
        shapes = items if items and all(hasattr(item, "__iter__") for item in items) else [items]
        return [[range(n, n + 1) for n in map(operator.index, shape)] for shape in shapes]
    except TypeError:
        raise InputError(f"a shape holds whole numbers, like (100000, 100), not {repr(spec)[:80]}") from None
