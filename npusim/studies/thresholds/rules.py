"""Rules that pick a kernel for a call: the operator's own, other thresholds, or a user's function."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

import msgspec

from npusim.dtypes import parse_dtype, plain
from npusim.errors import InputError, unknown
from npusim.frontends.python.record import blaming_user_code
from npusim.frontends.study import Study
from npusim.records.thresholds import (
    Point,
)

Rule: TypeAlias = Callable[[Point], str]
RuleLike: TypeAlias = int | Mapping[str, int] | Rule
"""One threshold, a threshold for each of some dtypes, or a function that names a kernel."""


def vendor_rule(point: Point) -> str:
    return point.vendor_kernel


def pick(study: Study, point: Point, threshold: int, *, without: Collection[int] = ()) -> str:
    """The study's rule with any threshold, and perhaps without some of its clauses."""
    for index in point.failed_clauses:
        if index not in without:
            return study.clauses[index].otherwise
    return study.below if point.step < threshold else study.above


def check_statement(name: str, study: Study, points: Iterable[Point]) -> None:
    """Refuse a study that describes another rule than the one in the operator's plan."""
    for point in points:
        if (stated := pick(study, point, point.vendor_step)) != point.vendor_kernel:
            raise InputError(
                f"the study of {name} picks {stated} for {point.dtype} {point.shape}, but its plan picks "
                f"{point.vendor_kernel}; make the threshold and the clauses say what the plan does"
            )


class Thresholds:
    """The study's rule with other thresholds. One for a dtype serves the other dtypes of its width too."""

    def __init__(self, study: Study, steps: Mapping[str, object], default: object = None) -> None:
        self._study = study
        self._default = None if default is None else _step(default)
        self._steps = {parse_dtype(dtype): _step(step) for dtype, step in steps.items()}
        if len(self._steps) < len(steps):
            raise InputError("the rule gives one dtype two thresholds")

    def step(self, dtype: str, vendor_step: int) -> int:
        own = parse_dtype(dtype)
        alike = (step for other, step in self._steps.items() if other.itemsize == own.itemsize)
        return self._steps.get(own, next(alike, vendor_step if self._default is None else self._default))

    def __call__(self, point: Point) -> str:
        return pick(self._study, point, self.step(point.dtype, point.vendor_step))


def parse_rule(study: Study | None, kernels: Sequence[str], rule: RuleLike) -> Rule:
    if not callable(rule):
        if study is None:
            raise InputError(
                "a threshold needs an operator with a Study; from Python, give a function as the rule"
            )
        return Thresholds(study, rule) if isinstance(rule, Mapping) else Thresholds(study, {}, rule)

    def checked(point: Point) -> str:
        with blaming_user_code():
            kernel = rule(point)
        if not isinstance(kernel, str) or kernel not in kernels:
            raise unknown("kernel from the rule,", kernel, kernels)
        return kernel

    return checked


def _step(value: object) -> int:
    try:
        step = msgspec.convert(plain(value), int, strict=False)
    except msgspec.ValidationError:
        step = -1
    if step < 0:
        raise InputError(f"a threshold is a whole number, 0 or more, not {repr(value)[:60]}")
    return step
