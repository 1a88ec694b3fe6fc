"""The calls that a rule must serve, as families. A place in the unit cube names one call of a family."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import log2
from typing import Any, TypeAlias

from npusim.dtypes import parse_dtype
from npusim.formats.cases import Case
from npusim.frontends.plan import Shape
from npusim.frontends.python.record import blaming_user_code
from npusim.launch.shapes import ShapeGrid, ShapeLike
from npusim.records.thresholds import Point
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.statement import Vocabulary

Where: TypeAlias = tuple[float, ...]


def between(low: float, high: float, share: float) -> float:
    """A share of the way along a logarithmic axis."""
    return float(low * (high / low) ** share)


def nearest(values: range, wanted: float) -> int:
    return values[min(max(round((wanted - values.start) / values.step), 0), len(values) - 1)]


@dataclass(frozen=True)
class StatedFamily:
    """A study's calls over size and step: on its axis, or with `other`, that one of its calls off the axis.

    `sizes` are in elements if `in_elements`, and else in bytes. Without a `share`, it is only attacked.
    """

    sizes: tuple[int, int]
    steps_bytes: tuple[int, int]
    attrs: Mapping[str, Any]
    share: float
    other: int | None = None
    in_elements: bool = False

    @property
    def ends(self) -> list[tuple[int, int]]:
        """Of each axis."""
        return [self.sizes, self.steps_bytes]

    def at(self, bench: Bench, dtype: str, where: Where, aligned: bool = False) -> Point | None:
        """With `aligned`, the last extent is the nearest power of two, if the step is one or two off it."""
        study, width = bench.study, parse_dtype(dtype).itemsize
        assert study
        unit = 1 if self.in_elements else width
        elements = round(between(*self.sizes, where[0]) / unit)
        step = max(round(between(*self.steps_bytes, where[1]) / width), 2)
        if step > elements:
            return None
        elements = max(elements, self.sizes[0] // unit + step)  # whole rows would round it out of range
        with blaming_user_code():
            if aligned:
                step = 2 ** round(log2(step))
                step += min(abs(step - study.shapes(step, max(elements, step))[0][-1]), 2)
            if self.other is None:
                calls = [(study.shapes(step, elements), self.attrs)]
            else:
                calls = list(study.others(step, elements) if study.others else ())[self.other :]
        return bench.accepted(dtype, *calls[0]) if calls else None


@dataclass(frozen=True)
class ShapeFamily:
    """Shapes with ranges. Each extent is a number, or a range with the index of the axis that moves it."""

    inputs: tuple[tuple[int | tuple[range, int], ...], ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    share: float = 1

    @property
    def axes(self) -> list[range]:
        moved = (extent for shape in self.inputs for extent in shape if isinstance(extent, tuple))
        return list({axis: values for values, axis in moved}.values())

    @property
    def ends(self) -> list[tuple[int, int]]:
        return [(max(values[0], 1), values[-1]) for values in self.axes]

    def values(self, where: Where, aligned: bool = False) -> list[int]:
        """The extent on each axis. With `aligned`, it is as near as can be to a power of two."""
        wanted = [between(*ends, share) for ends, share in zip(self.ends, where, strict=True)]
        return [
            nearest(v, 2 ** round(log2(n)) if aligned else n) for v, n in zip(self.axes, wanted, strict=True)
        ]

    def shapes(self, values: Sequence[int]) -> list[Shape]:
        return [tuple(e if isinstance(e, int) else values[e[1]] for e in shape) for shape in self.inputs]

    def at(self, bench: Bench, dtype: str, where: Where, aligned: bool = False) -> Point | None:
        return bench.accepted(dtype, self.shapes(self.values(where, aligned)), self.attrs)

    def names(self, vocabulary: Vocabulary) -> list[list[str]]:
        """For each axis, the extents that it moves."""
        marked = vocabulary.padded(self.shapes([-1 - axis for axis in range(len(self.axes))])) or []
        pairs = list(zip(vocabulary.extents, marked, strict=True))
        return [[name for name, mark in pairs if mark == -1 - axis] for axis in range(len(self.axes))]


Family: TypeAlias = StatedFamily | ShapeFamily


def from_ranges(shape: ShapeLike, attrs: Mapping[str, Any]) -> ShapeFamily:
    """A range that an earlier input has too moves with it, as the K of a matrix product must."""
    axes: list[range] = []
    inputs = []
    for ranges in ShapeGrid(shape).ranges:
        free, extents = list(range(len(axes))), list[int | tuple[range, int]]()
        for values in ranges:
            # Equal ranges pair up in order, and a shorter input takes the last of them, as it broadcasts.
            equal = [axis for axis in free if axes[axis] == values][-ranges[len(extents) :].count(values) :]
            if len(values) > 1 and not equal:
                axes.append(values)
            free = [axis for axis in free if axis not in equal[:1]]
            extents.append(values[0] if len(values) == 1 else (values, equal[0] if equal else len(axes) - 1))
        inputs.append(tuple(extents))
    return ShapeFamily(tuple(inputs), attrs)


def around_cases(cases: Sequence[Case]) -> list[ShapeFamily]:
    """For each form of call, the least ranges that hold the cases. Extents that are always equal stay so."""
    forms: dict[str, list[Case]] = {}
    for case in cases:
        if all(all(shape) for shape in case.shapes):
            forms.setdefault(repr((list(map(len, case.shapes)), sorted(case.attrs.items()))), []).append(case)
    families = []
    for alike in sorted(forms.values(), key=len, reverse=True):
        axes: dict[tuple[int, ...], int] = {}
        inputs = []
        for number, shape in enumerate(alike[0].shapes):
            columns = [tuple(case.shapes[number][axis] for case in alike) for axis in range(len(shape))]
            inputs.append(
                tuple(
                    (_holding(seen), axes.setdefault(seen, len(axes))) if len(set(seen)) > 1 else seen[0]
                    for seen in columns
                )
            )
        families.append(ShapeFamily(tuple(inputs), alike[0].attrs, share=0))
    return families


def _holding(extents: Sequence[int]) -> range:
    """The range keeps the alignment that all the extents have, which the operator may need."""
    return range(min(extents), max(extents) + 1, min(*(extent & -extent for extent in extents), 32))
