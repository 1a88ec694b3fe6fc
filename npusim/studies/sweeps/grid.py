"""The points of a sweep, in the order of its table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import prod
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from npusim.dtypes import dtype_name, parse_dtype
from npusim.errors import InputError
from npusim.formats.cases import CaseList, CasesLike, read_cases
from npusim.frontends.operator import Operator
from npusim.frontends.plan import Shape
from npusim.launch.shapes import ShapeGrid, ShapeLike
from npusim.launch.state import launch_state
from npusim.platforms import Platform, PlatformLike, load_platform
from npusim.studies.sweeps.choices import Choices, attribute_choices, combinations, override_choices

MAX_POINTS = 1_000_000

Names: TypeAlias = str | Iterable[str] | None
Platforms: TypeAlias = PlatformLike | Iterable[PlatformLike]
Shapes: TypeAlias = ShapeLike | Iterable[ShapeLike]


State: TypeAlias = tuple[bool, str]
"""Whether L2 starts warm, and how the launch is timed."""


class Setting(NamedTuple):
    """One value of each thing that a sweep varies beside the platform and the inputs."""

    overrides: Mapping[str, object]
    state: State
    attrs: Mapping[str, object]


class Point(NamedTuple):
    """`platform` counts into the sweep's platforms. `attrs` are the case's own, which beat the setting's."""

    platform: int
    dtype: str
    shapes: tuple[Shape, ...]
    attrs: Mapping[str, object]
    case: str
    weight: float
    setting: Setting


@dataclass(frozen=True)
class Grid:
    """`notes` tell the user what in a file of cases was left out."""

    platforms: list[Platform]
    points: list[Point]
    notes: list[str]


def build_grid(
    found: Operator,
    platform: Platforms,
    shape: Shapes | None,
    dtype: object,
    cases: CasesLike | None,
    attrs: Mapping[str, object],
    overrides: Mapping[str, object] | None,
    states: Sequence[State],
    encoding: str | None,
) -> Grid:
    """For each platform and setting: each dtype with each shape, and then the cases."""
    values = attribute_choices(found, attrs)
    chips = [load_platform(each) for each in several(platform)]
    chips = list({(chip.name, chip.digest): chip for chip in chips}.values())
    dtypes = list(dict.fromkeys(dtype_name(parse_dtype(each)) for each in several(dtype)))
    grids = [_shape_grid(each) for each in _shapes(shape)]
    listed = CaseList([], []) if cases is None else read_cases(cases, found, encoding)
    untyped = sum(case.dtype is None for case in listed.cases)
    if not chips:
        raise InputError("give a platform")
    if not grids and not listed.cases:
        raise InputError("give a shape or a file of cases")
    if not dtypes and (grids or untyped):
        raise InputError("give a dtype" + ("" if grids else f": {untyped:,} of the cases give none"))

    typed = len(listed.cases) - untyped
    axes = override_choices(chips[0], overrides), states, values
    size = len(chips) * (len(dtypes) * (sum(grid.size for grid in grids) + untyped) + typed)
    size *= prod(map(len, [*axes[0].values(), axes[1], *values.values()]))
    if size > MAX_POINTS:
        raise InputError(
            f"the grid has {size:,} points, over the limit of {MAX_POINTS:,}; "
            "use a larger step, or split the sweep"
        )

    def points(chip: int, setting: Setting) -> Iterator[Point]:
        no_attrs: dict[str, object] = {}
        for name in dtypes:
            yield from (
                Point(chip, name, shapes, no_attrs, "", 1, setting) for grid in grids for shapes in grid
            )
        for case in listed.cases:
            if all(setting.attrs[name] is values[name][0] for name in case.attrs if name in values):
                for name in [case.dtype] if case.dtype else dtypes:
                    yield Point(
                        chip, name, case.shapes, case.attrs, case.name, case.count * case.weight, setting
                    )

    own = ["dtype"] if dtypes and typed else []
    own += [name for name in attrs if any(name in case.attrs for case in listed.cases)]
    notes = [f"cases that give their own {' or '.join(own)} keep it"] if own else []
    every = (point for each in product(range(len(chips)), _settings(*axes)) for point in points(*each))
    return Grid(chips, list(every), listed.notes + notes)


def _settings(overrides: Choices, states: Sequence[State], attrs: Choices) -> Iterator[Setting]:
    return (Setting(*each) for each in product(combinations(overrides), states, combinations(attrs)))


def chip_states(l2: Names, launch: Names) -> list[State]:
    """Each L2 state with each kind of launch. One that is not given follows the other."""
    pairs = product(*([None] if names is None else several(names) or [""] for names in (l2, launch)))
    return list(dict.fromkeys(launch_state(*pair) for pair in pairs))


def several(spec: Any) -> list[Any]:
    """One item, a list, or a text with commas."""
    if isinstance(spec, str):
        return [item.strip() for item in spec.split(",") if item.strip()]
    if spec is None:
        return []
    return list(spec) if isinstance(spec, Iterable) else [spec]


def _shapes(spec: Any) -> list[Any]:
    """A list holds several shapes, unless it holds numbers. A tuple is one shape, or one launch's inputs."""
    if spec is None:
        return []
    if isinstance(spec, str | range) or not isinstance(spec, Iterable):
        return [spec]
    items = list(islice(spec, MAX_POINTS + 1))
    if isinstance(spec, tuple):
        return items if items and all(isinstance(item, str) for item in items) else [spec]
    has_number = any(isinstance(item, Integral) for item in items)
    return [items] if has_number and all(isinstance(item, Integral | range) for item in items) else items


def _shape_grid(spec: Any) -> ShapeGrid:
    """An extent may be a `range`, and a lone one stands for vectors of those lengths."""
    if isinstance(spec, str):
        return ShapeGrid(spec)
    extents = spec if isinstance(spec, list | tuple) else [spec]
    if extents and all(map(_is_extent, extents)):
        return ShapeGrid("x".join(map(_extent_text, extents)))
    inputs = [each for each in extents if isinstance(each, list | tuple)]
    if len(inputs) == len(extents) and any(isinstance(n, range | str) for each in inputs for n in each):
        return ShapeGrid(";".join("x".join(map(_extent_text, each)) for each in inputs))
    if any(isinstance(each, str | range) for each in extents):
        raise InputError(
            f"cannot read the shape {repr(spec)[:80]}; write it like (100000, range(16, 513, 16))"
        )
    return ShapeGrid(spec)


def _is_extent(item: object) -> bool:
    return isinstance(item, Integral | range) or (isinstance(item, str) and not set(item) & set("xX,;"))


def _extent_text(extent: object) -> str:
    if not isinstance(extent, range):
        return str(extent)
    if not extent:
        raise InputError(f"the shape has an empty {extent}")
    first, last = sorted((extent[0], extent[-1]))
    return f"{first}:{last}:{abs(extent.step)}"
