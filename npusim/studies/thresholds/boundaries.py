"""The default study: the thresholds of an operator that states none, found by asking its plan."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.search import first_where
from npusim.studies.thresholds.space import ShapeFamily, between, nearest

MAX_BOUNDARIES = 6
_SCANNED_STEPS = 48
_OTHER_AXES = (0.5, 0, 1)
"""Where the other axes are held: in the middle, and then at their ends."""
_STEADY_STEPS = 3
_FAR_POWER = 22


def find_axes(bench: Bench, dtype: str, families: Sequence[ShapeFamily]) -> list[Axis]:
    """One for each change from one kernel to another along an extent."""
    corners = ((family, (share,) * len(family.axes)) for share in _OTHER_AXES for family in families)
    if not any(
        family.at(bench, dtype, where, aligned) for family, where in corners for aligned in (False, True)
    ):
        family = families[0]
        bench.point(dtype, family.shapes(family.values((0.5,) * len(family.axes))), family.attrs)  # says why
    bench.picked[dtype] = set(_picks(bench, dtype, families))
    found: dict[tuple[str, str, str], Axis] = {}
    for share in _OTHER_AXES:
        for family in families:
            values = family.values((share,) * len(family.axes))
            for moved in reversed(range(len(values))):
                for axis in _along(bench, dtype, family, values, moved):
                    found.setdefault((axis.name, *axis.pair), axis)
    return list(found.values())[:MAX_BOUNDARIES]


def _picks(bench: Bench, dtype: str, families: Sequence[ShapeFamily]) -> Iterator[str]:
    """The tiling's choices far beyond the ranges. A key for another dtype is not among them."""
    for family in families:
        middle = family.values((0.5,) * len(family.axes))
        beyond = (
            [*middle[:n], 2**power, *middle[n + 1 :]]
            for n in range(len(middle))
            for power in range(_FAR_POWER)
        )
        for values in (middle, *beyond):
            if point := bench.accepted(dtype, family.shapes(values), family.attrs):
                yield point.vendor_kernel


def _along(bench: Bench, dtype: str, family: ShapeFamily, values: list[int], moved: int) -> Iterator[Axis]:
    steps, name = family.axes[moved], family.names(bench.vocabulary)[moved][0]
    line = Axis(bench, dtype, name, "", "", 0, steps, 0, [], (family, values, moved))

    def pick(step: int) -> str | None:
        point = line.at(step)
        if point:
            bench.picked[dtype].add(point.vendor_kernel)
        return point.vendor_kernel if point else None

    def first_without(kernel: str | None, low: int, high: int) -> int:
        return first_where(range(low, high + 1, steps.step), lambda step: pick(step) != kernel)

    shares = (n / _SCANNED_STEPS for n in range(_SCANNED_STEPS + 1))
    scanned = sorted({nearest(steps, between(max(steps[0], 1), steps[-1], share)) for share in shares})
    runs = [(kernel, list(run)) for kernel, run in groupby(filter(pick, scanned), pick)]
    starts = [run[0] for _, run in runs[:1]]
    starts += [first_without(kernel, run[-1], then[0]) for (kernel, run), (_, then) in pairwise(runs)]
    for number, start in enumerate(starts[1:], 1):
        below, point = runs[number - 1][0], line.at(start)
        stop = starts[number + 1] if number + 1 < len(starts) else runs[-1][1][-1] + 1
        own = range(starts[number - 1], stop, steps.step)
        near = [s for n in range(-_STEADY_STEPS, _STEADY_STEPS) if (s := start + n * steps.step) in steps]
        # A key that depends on alignment changes back and forth, and has no threshold.
        if below and point and all(pick(s) == (below if s < start else point.vendor_kernel) for s in near):
            size = point.elements
            yield Axis(bench, dtype, name, below, point.vendor_kernel, start, own, size, [size], line.through)
