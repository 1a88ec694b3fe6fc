"""The steps and sizes at which one dtype is studied."""

import random
from math import exp, log

from npusim.dtypes import parse_dtype
from npusim.errors import InputError
from npusim.records.thresholds import (
    Point,
)
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.search import Curve, search

MAX_SIZE_BYTES = 2**32
GRID_RATIO = 2.3
"""Not a whole number, which would keep the threshold's own alignment at every step."""
GRID_POWERS = range(-1, 4)
SCAN_RATIO = 4
HELD_OUT_SHAPES = 10


class Axis:
    """With `elements`, the size is held fixed; only the clauses are still tried at the study's own sizes."""

    def __init__(self, bench: Bench, dtype: str, elements: int | None) -> None:
        study, width = bench.study, parse_dtype(dtype).itemsize
        self.bench, self.dtype = bench, dtype
        self.vendor_step = bench.vendor_step(dtype)
        self.elements = elements or study.size_bytes // width
        if self.elements * width > MAX_SIZE_BYTES:
            raise InputError(
                f"{self.elements:,} elements of {dtype} are over the study's limit of {MAX_SIZE_BYTES:,} B"
            )
        self.study_sizes = sorted({size // width for size in (study.size_bytes, *study.grid_bytes)})
        self.sizes = [elements] if elements else self.study_sizes
        self.first = max(study.steps_bytes[0] // width, 2)
        self.last = min(study.steps_bytes[1] // width, self.elements)
        if not self.first < self.vendor_step <= self.last:
            raise InputError(
                f"the {dtype} threshold of {self.vendor_step} is outside the {study.axis} axis, "
                f"{self.first} to {self.last}; "
                + ("use more elements" if self.last == self.elements else "widen steps_bytes")
            )
        self.at_threshold = bench.on_axis(dtype, self.vendor_step, self.elements)
        steps = {round(self.vendor_step * GRID_RATIO**power) for power in GRID_POWERS} | {
            self.vendor_step - 1
        }
        self.grid_steps = sorted(step for step in steps if self.first <= step <= self.last)

    def at(self, step: int) -> Point | None:
        """The call with this step, at the size where the crossover is found."""
        return next(iter(self.bench.along(self.dtype, [step], self.elements)), None)

    def scan_steps(self) -> list[int]:
        """The grid, and longer strides from it to the ends of the axis."""
        steps = list(self.grid_steps)
        while steps[0] > self.first:
            steps.insert(0, steps[0] // SCAN_RATIO if steps[0] > self.first * SCAN_RATIO * 2 else self.first)
        while steps[-1] < self.last:
            steps.append(steps[-1] * SCAN_RATIO if steps[-1] * SCAN_RATIO * 2 < self.last else self.last)
        return steps

    def curve(self, l2: str, spacing: float = 1) -> Curve:
        def lead(step: int) -> float | None:
            point = self.at(step)
            return self.bench.lead(point, l2) if point else None

        curve = search(lead, self.scan_steps(), spacing=spacing)
        if len(curve.steps) < 2:
            raise InputError(
                f"both kernels must run at more than one {self.bench.study.axis} for {self.dtype}"
            )
        return curve

    def held_out(self, used: set[str]) -> list[Point]:
        """Seeded shapes within the grid, a Latin hypercube in the logarithms, none of them among `used`."""
        rng = random.Random(self.dtype)

        def spread(low: int, high: int) -> list[int]:
            shares = [(n + rng.random()) / HELD_OUT_SHAPES for n in range(HELD_OUT_SHAPES)]
            return [round(low * exp(share * log(high / low))) for share in rng.sample(shares, len(shares))]

        steps, sizes = spread(self.grid_steps[0], self.grid_steps[-1]), spread(self.sizes[0], self.sizes[-1])
        points = [
            point
            for step, size in zip(steps, sizes, strict=True)
            for point in self.bench.along(self.dtype, [step], size)
        ]
        return [point for point in points if point.shape not in used]
