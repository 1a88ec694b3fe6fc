"""The settings to search and the cases to search them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.formats.sweep_table import OVERRIDE
from npusim.frontends.operator import Operator
from npusim.platforms import Platform
from npusim.studies.sweeps.choices import Choices, Each, attribute_choices, combinations, override_choices
from npusim.studies.sweeps.grid import Point, Setting, State

MAX_POINTS = 100_000
CORES = "cores"
_OTHER_CATEGORY = 0.5
"""How far apart two kernels or texts are taken to be, where a number's whole range is 1."""


@dataclass(frozen=True)
class Space:
    """`default` has only what the user fixed. Each case holds it as its setting."""

    attrs: Choices
    overrides: Choices
    default: Setting
    settings: list[Setting]
    cases: list[Point]

    def searched(self, attributes: Mapping[str, object]) -> Choices:
        """A platform key with the name of one of the operator's `attributes` goes by its sweep column."""
        keys = {OVERRIDE * (key in attributes) + key: values for key, values in self.overrides.items()}
        return _varying(self.attrs | keys)

    def point(self, case: int, setting: int) -> Point:
        """A searched attribute replaces the case's own, which is then only its default."""
        point = self.cases[case]
        own = {name: value for name, value in point.attrs.items() if len(self.attrs.get(name, ())) < 2}
        return point._replace(attrs=own, setting=self.settings[setting])

    def features(self, settings: Sequence[int], kernels: Sequence[object], sizes: Array) -> Array:
        """Where each candidate lies, from 0 to 1 on each axis. `sizes` adds columns of numbers."""
        columns = [*(_scaled(column) for column in sizes.T), *_categories(kernels)]
        chosen = [self.settings[index] for index in settings]
        axes = [[each.attrs[name] for each in chosen] for name in _varying(self.attrs)]
        keys = (key for key in _varying(self.overrides) if key != CORES)  # the cores launched say more
        for values in (*axes, *([each.overrides[key] for each in chosen] for key in keys)):
            is_number = all(isinstance(value, Real) and np.isfinite(float(value)) for value in values)
            columns += [_scaled(np.array(values, float))] if is_number else _categories(values)
        return np.column_stack(columns)


def build_space(
    operator: Operator,
    platform: Platform,
    points: Sequence[Point],
    state: State,
    attrs: Mapping[str, object],
    overrides: Mapping[str, object] | None,
) -> Space:
    """What the user lists. If that is no list or range, the operator's own ranges and some core counts."""
    values, changes = attribute_choices(operator, attrs), override_choices(platform, overrides)
    default = Setting(_fixed(changes), state, _fixed(values))
    if len(default.attrs) == len(values) and len(default.overrides) == len(changes):
        values = _declared(operator) | values
        if CORES not in operator.attributes:  # or else the operator takes its core count from that
            changes = {CORES: _core_counts(platform.hardware.cores)} | changes
    cases = _merged(points, default)
    if (size := len(cases) * prod(map(len, [*values.values(), *changes.values()]))) > MAX_POINTS:
        raise InputError(
            f"the search has {size:,} points, over the limit of {MAX_POINTS:,}; use larger steps"
        )
    settings = [
        Setting(change, state, each) for each in combinations(values) for change in combinations(changes)
    ]
    return Space(values, changes, default, settings, cases)


def _varying(choices: Choices) -> Choices:
    return {name: values for name, values in choices.items() if len(values) > 1}


def _fixed(choices: Choices) -> dict[str, Any]:
    return {name: values[0] for name, values in choices.items() if len(values) == 1}


def _declared(operator: Operator) -> Choices:
    if not isinstance(operator.ranges, Mapping):
        raise InputError(f'the ranges of {operator.name} must be a dict like {{"tile": [1024, 2048]}}')
    try:
        given = {
            name: Each(*each) if isinstance(each, list | tuple) else each
            for name, each in operator.ranges.items()
        }
        return attribute_choices(operator, given)
    except InputError as error:
        raise InputError(f"in the ranges of {operator.name}: {error}") from None


def _core_counts(cores: int) -> list[int]:
    """Powers of two, a quarter, and each sixth of the chip."""
    counts = {2**power for power in range(cores.bit_length())} | {cores // 4}
    return sorted((counts | {cores * sixths // 6 for sixths in range(1, 7)}) - {0})


def _merged(points: Sequence[Point], default: Setting) -> list[Point]:
    """A case that is listed twice is one with both weights."""
    cases: dict[object, Point] = {}
    for point in points:
        key = (point.dtype, point.shapes, repr(sorted(point.attrs.items())))
        first = cases.get(key, point._replace(weight=0, setting=default))
        cases[key] = first._replace(weight=first.weight + point.weight)
    if not any(case.weight for case in cases.values()):
        raise InputError("every case has the weight 0")
    return list(cases.values())


def _scaled(values: Array) -> Array:
    """Twice the tile is the same step at any size."""
    values = np.log(values) if values.min() > 0 else values
    return np.asarray((values - values.min()) / (np.ptp(values) or 1))


def _categories(values: Sequence[object]) -> list[Array]:
    texts = np.array([repr(value) for value in values])
    return [_OTHER_CATEGORY * (texts == text) for text in np.unique(texts)]
