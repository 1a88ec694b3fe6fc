"""One operator on one chip: its calls as the rule sees them, and their times, each simulated once."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from math import log, prod
from typing import Any, TypeAlias

from npusim.dtypes import parse_dtype
from npusim.errors import InputError
from npusim.frontends.operator import Operator
from npusim.frontends.python.record import blaming_user_code
from npusim.frontends.study import Study
from npusim.launch.launch import Launch, prepare
from npusim.launch.shapes import ShapeLike, format_shapes
from npusim.platforms import Platform
from npusim.records.thresholds import (
    Point,
    Sample,
)
from npusim.timing.costs import PS_PER_US
from npusim.timing.engine import time_cold_and_warm, time_program

Change: TypeAlias = tuple[tuple[str, float], ...]
"""Other values for some platform keys."""
Times: TypeAlias = dict[tuple[object, ...], float]

_SHAPES_THE_PROGRAM = ("cores", "ub.")
_KEPT_PROGRAMS = 8


def study_of(operator: Operator) -> Study:
    """The operator's statement of its rule, checked against its kernels."""
    study = operator.study
    if not isinstance(study, Study):
        raise InputError(
            f"{operator.name} states no rule to validate; give its Operator a `study=Study(...)` "
            "that names two kernels and a threshold, as fill_diagonal_v2 does"
        )
    pair = (study.below, study.above)
    if study.below == study.above or not set(pair) <= operator.kernels.keys():
        raise InputError(
            f"the study of {operator.name} needs two different kernels, not {study.below!r} and "
            f"{study.above!r}; choose from {', '.join(operator.kernels)}"
        )
    if not study.dtypes:
        raise InputError(f"the study of {operator.name} must name at least one dtype")
    for clause in study.clauses:
        if clause.otherwise not in pair:
            raise InputError(
                f"the clause {clause.text!r} picks {clause.otherwise!r}; choose from {', '.join(pair)}"
            )
    return study


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A timing's objects all live until it ends, so looking for garbage before then wastes a fifth of it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Bench:
    """`attrs` fill in what a call leaves out. `times` may come from an equal bench."""

    def __init__(
        self, operator: Operator, platform: Platform, attrs: Mapping[str, object], times: Times | None = None
    ) -> None:
        self._defaults = attrs
        self.operator, self.platform, self.study = operator, platform, study_of(operator)
        self.pair = (self.study.below, self.study.above)
        self.times: Times = dict(times or {})
        self._attrs: dict[str, Mapping[str, Any]] = {}
        self._launch = lru_cache(_KEPT_PROGRAMS)(self._prepare)

    def vendor_step(self, dtype: str) -> int:
        with blaming_user_code():
            step = int(self.study.threshold(parse_dtype(dtype)))
        if step < 1:
            raise InputError(
                f"the threshold of {self.operator.name} for {dtype} must be positive, not {step}"
            )
        return step

    def point(self, dtype: object, shape: ShapeLike, attrs: Mapping[str, Any]) -> Point:
        """Any call, or an error if the rule's two kernels do not compete for it."""
        attrs = {**self._defaults, **attrs}
        launch = prepare(self.operator, self.platform, shape, dtype, attrs=attrs)
        call, plan = launch.call, launch.plan
        if not plan.cores:
            raise InputError("nothing is launched")
        if launch.selected not in self.pair:
            raise InputError(f"the tiling picks {launch.selected}, which is outside the rule")
        for kernel in self.pair:
            prepare(self.operator, self.platform, shape, dtype, kernel, attrs)
        with blaming_user_code():
            step = int(self.study.step(call, plan))
            failed = tuple(n for n, clause in enumerate(self.study.clauses) if not clause.holds(call, plan))
        return Point(
            self.platform.name,
            call.dtype.name,
            call.dtype.itemsize,
            format_shapes(call.shapes),
            call.attrs,
            max(map(prod, call.shapes)),
            step,
            launch.tiling,
            launch.selected,
            self.vendor_step(call.dtype.name),
            failed,
        )

    def on_axis(self, dtype: str, step: int, elements: int) -> Point:
        with blaming_user_code():
            shapes = self.study.shapes(step, elements)
        return self.point(dtype, shapes, self.study.attrs)

    def along(self, dtype: str, steps: Sequence[int], elements: int) -> list[Point]:
        """The calls at those of the steps that can run."""
        found = [self._if_accepted(dtype, step, elements) for step in steps if step <= elements]
        return [point for point in found if point]

    def _if_accepted(self, dtype: str, step: int, elements: int) -> Point | None:
        try:
            return self.on_axis(dtype, step, elements)
        except InputError:
            return None

    def off_axis(self, dtype: str, steps: Sequence[int], elements: int) -> list[Point]:
        """The study's other calls, where they can run."""
        others, points = self.study.others, []
        with blaming_user_code():
            calls = [call for step in steps if others and step <= elements for call in others(step, elements)]
        for shapes, attrs in calls:
            try:
                points.append(self.point(dtype, shapes, attrs))
            except InputError:
                continue
        return points

    def launch(self, point: Point, kernel: str, change: Change = ()) -> Launch:
        """The launch of a forced kernel. Its Program is shared by all changes that cannot alter it."""
        attrs = repr(point.attrs)
        self._attrs[attrs] = point.attrs
        own = tuple(each for each in change if each[0].startswith(_SHAPES_THE_PROGRAM))
        return self._launch(point.shape, point.dtype, attrs, kernel, own)

    def _prepare(self, shape: str, dtype: str, attrs: str, kernel: str, change: Change) -> Launch:
        return prepare(self.operator, self.platform, shape, dtype, kernel, self._attrs[attrs], dict(change))

    def time_us(self, point: Point, kernel: str, l2: str, change: Change = ()) -> float:
        """What `simulate` gives for the forced kernel. A warm run yields the cold time too."""
        key = (point.shape, point.dtype, repr(point.attrs), kernel, change)
        if (*key, l2) not in self.times:
            program = self.launch(point, kernel, change).sound_program()
            hardware = self.platform.override(dict(change)).hardware
            both = l2 == "warm" or not hardware.l2.bytes
            with _collector_paused():
                timings = (
                    time_cold_and_warm(program, hardware) if both else (time_program(program, hardware),)
                )
            for state, timing in zip(("cold", "warm"), timings, strict=False):
                self.times[*key, state] = timing.duration_ps / PS_PER_US
        return self.times[*key, l2]

    def samples(self, points: Sequence[Point], states: Sequence[str], size: int = 0) -> list[Sample]:
        """Both kernels on each call, in each L2 state."""
        return [
            Sample(point, l2, {kernel: self.time_us(point, kernel, l2) for kernel in self.pair}, size)
            for point in points
            for l2 in sorted(states, reverse=True)  # warm first, which makes cold free
        ]

    def lead(self, point: Point, l2: str, changes: Mapping[str, Change] | None = None) -> float:
        """The logarithm of the time of `above` over that of `below`: positive where `below` wins.

        `changes` holds for each kernel the values that it can feel.
        """
        below, above = (self.time_us(point, k, l2, (changes or {}).get(k, ())) for k in self.pair)
        return log(above / below)
