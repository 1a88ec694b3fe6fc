"""A line through the calls of one dtype, across one place where the tiling rule changes its kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, log
from typing import Any

from msgspec.structs import replace

from npusim.dtypes import parse_dtype
from npusim.errors import InputError
from npusim.frontends.plan import Shape
from npusim.frontends.python.record import blaming_user_code
from npusim.records.thresholds import Point
from npusim.studies.thresholds.bench import Bench, Change
from npusim.studies.thresholds.search import Curve, first_where, search
from npusim.studies.thresholds.space import ShapeFamily, nearest

MAX_SIZE_BYTES = 2**32
GRID_RATIO = 2.3
"""Not a whole number, which would keep the threshold's own alignment at every step."""
SCAN_RATIO = 4


@dataclass
class Axis:
    """The vendor picks `below` under `vendor_step`, and `above` from it on.

    The crossover is found at the size `elements`, and regret is taken at `sizes`. The calls are those of the
    operator's study, or else of `through`: a family, a value for each of its axes, and the one that moves.
    """

    bench: Bench
    dtype: str
    name: str
    below: str
    above: str
    vendor_step: int
    steps: range
    elements: int
    sizes: list[int]
    through: tuple[ShapeFamily, list[int], int] | None = None

    @property
    def pair(self) -> tuple[str, str]:
        return self.below, self.above

    def call(self, step: int, size: int) -> tuple[Sequence[Shape], Mapping[str, Any]]:
        if self.through:
            family, values, moved = self.through
            return family.shapes([*values[:moved], step, *values[moved + 1 :]]), family.attrs
        assert self.bench.study
        with blaming_user_code():
            return self.bench.study.shapes(step, size), self.bench.study.attrs

    def at(self, step: int, size: int | None = None) -> Point | None:
        """The call with this step, by default at the size where the crossover is found."""
        size = size or self.elements
        point = (
            self.bench.accepted(self.dtype, *self.call(step, size)) if step <= size or self.through else None
        )
        return point and replace(point, step=step, vendor_step=self.vendor_step)

    def along(self, steps: Sequence[int], size: int | None = None) -> list[Point]:
        """The calls at those of the steps that the operator accepts."""
        return [point for step in steps if (point := self.at(step, size))]

    def off_axis(self, steps: Sequence[int], size: int) -> list[Point]:
        """The study's other calls, where the operator accepts them."""
        others = self.bench.study.others if self.bench.study else None
        with blaming_user_code():
            calls = [call for step in steps if others and step <= size for call in others(step, size)]
        return [point for call in calls if (point := self.bench.accepted(self.dtype, *call))]

    def lead(
        self, step: int, l2: str, changes: Mapping[str, Change] | None = None, rough: bool = False
    ) -> float | None:
        """The logarithm of the time of `above` over that of `below`: positive where `below` wins.

        None unless both can run. `changes` holds for each kernel the values that it can feel.
        """
        if not (point := self.at(step)):
            return None
        below, above = (
            self.bench.time_us(point, k, l2, (changes or {}).get(k, ()), rough) for k in self.pair
        )
        return None if inf in (below, above) else log(above / below)

    def grid_steps(self, *crossovers: float) -> list[int]:
        """Both sides of the threshold, and even strides from it to beyond each crossover."""
        steps = [self.vendor_step / GRID_RATIO, self.vendor_step, self.vendor_step * GRID_RATIO]
        while steps[0] > max(min(crossovers, default=inf), self.steps[0], 1):
            steps.insert(0, steps[0] / GRID_RATIO)
        while steps[-1] < min(max(crossovers, default=0), self.steps[-1]):
            steps.append(steps[-1] * GRID_RATIO)
        return sorted({nearest(self.steps, step) for step in (*steps, self.vendor_step - self.steps.step)})

    @cached_property
    def limit(self) -> int | None:
        """The step from which `below` cannot run, as where a row no longer fits UB."""

        def refuses(step: int) -> bool:
            point = self.at(step)
            return bool(point and self.bench.refusal(point, self.below))

        beyond = range(self.vendor_step, self.steps.stop, self.steps.step)
        return first_where(beyond, refuses) if refuses(beyond[-1]) else None

    def scan_steps(self) -> list[int]:
        """The grid, and longer strides from it to the ends of the axis, or of what `below` can run."""
        first = max(self.steps[0], 1)
        last = self.limit - self.steps.step if self.limit else self.steps[-1]
        steps = self.grid_steps(self.vendor_step * GRID_RATIO**2.5)
        while steps[0] > first * SCAN_RATIO * 2:
            steps.insert(0, steps[0] // SCAN_RATIO)
        while steps[-1] * SCAN_RATIO * 2 < last:
            steps.append(steps[-1] * SCAN_RATIO)
        return sorted({nearest(self.steps, step) for step in (first, *steps, last) if first <= step <= last})

    def curve(self, l2: str) -> Curve:
        """The lead, at the steps that both kernels can run."""
        return search(lambda step: self.lead(step, l2), self.scan_steps(), self.steps)


def stated_axis(bench: Bench, dtype: str, elements: int | None) -> Axis:
    """The axis of the operator's study. With `elements`, the size is held fixed."""
    study, width = bench.study, parse_dtype(dtype).itemsize
    assert study
    vendor_step, size = bench.vendor_step(dtype), elements or study.size_bytes // width
    if size * width > MAX_SIZE_BYTES:
        raise InputError(f"{size:,} elements of {dtype} are over the study's limit of {MAX_SIZE_BYTES:,} B")
    first, last = max(study.steps_bytes[0] // width, 2), min(study.steps_bytes[1] // width, size)
    if not first < vendor_step <= last:
        raise InputError(
            f"the {dtype} threshold of {vendor_step} is outside the {study.axis} axis, {first} to {last}; "
            + ("use more elements" if last == size else "widen steps_bytes")
        )
    sizes = [elements] if elements else sorted({n // width for n in (study.size_bytes, *study.grid_bytes)})
    steps = range(first, last + 1)
    axis = Axis(bench, dtype, study.axis, study.below, study.above, vendor_step, steps, size, sizes)
    bench.point(dtype, *axis.call(vendor_step, size))  # says why, if the operator refuses the dtype
    return axis
