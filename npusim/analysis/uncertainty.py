"""How far a simulated time may lie from a measured one: the one notion of it that every study uses.

A spread is half the width, in natural logarithms, of an interval that is meant to hold nine cases in ten. The
model's own spread comes from its errors on kernels that the fit left out. Numbers that no run backs widen it.
"""

from collections.abc import Mapping, Sequence
from math import exp, hypot, log
from typing import Protocol

import numpy as np

from npusim.analysis.mix import KINDS, time_mix
from npusim.analysis.timed import Timed
from npusim.errors import NpusimError
from npusim.platforms import Platform
from npusim.platforms.left_out import CUBE_FILE, read_left_out
from npusim.timing.engine import time_program
from npusim.timing.scale_model import ScaleModel

COVER = 0.9

UNBACKED_SPREAD = {"calibrated": 0.0, "extrapolated": 0.1, "uncalibrated": 0.4}
"""Assumed, for a chip that no run backs. No run could check these."""
ANALOGY_SPREAD = 0.2
"""Assumed, for a launch with calls whose cost is only an analogy."""

_SHORT_CUBE_US = 100
_MINIATURE_INSTRUCTIONS = 10_000
_COSTS = (
    "_cycles",
    "_ns",
    "_cost",
    "_fills",
    "_queue_share",
    "_conflict",
)  # for other numbers, less is slower


class Estimate(Protocol):
    """A Simulation, or what a stored result keeps of one."""

    @property
    def duration_us(self) -> float: ...
    @property
    def interval_us(self) -> Sequence[float]: ...
    @property
    def bottleneck(self) -> str: ...


def kind_of(bottleneck: str) -> str:
    return bottleneck if bottleneck in KINDS else "streams"


def left_out_spread(mix: Mapping[str, float] | str) -> float:
    """The model's own spread for a launch with this mix of time or, if no more is known, this bottleneck."""
    shares = {kind_of(mix): 1.0} if isinstance(mix, str) else mix
    return sum(share * read_left_out().spreads[kind] for kind, share in shares.items())


def cube_kind(duration_us: float) -> str:
    """The group of matmul runs whose errors stand for a launch with cube cores."""
    return "short" if duration_us < _SHORT_CUBE_US else "long"


def interval_us(timed: Timed, borrowed: Sequence[str]) -> tuple[float, float]:
    """`borrowed` names the keys and the calls that the launch leans on."""
    keys = [key for key in borrowed if key in timed.platform.parameters]
    spread = hypot(
        read_left_out(CUBE_FILE).spreads[cube_kind(timed.duration_us)]
        if timed.program.cube_cores
        else left_out_spread(time_mix(timed.program, timed.hardware, timed.timing, timed.launch)),
        _borrowed_spread(timed, keys),
        UNBACKED_SPREAD[timed.platform.confidence],
        ANALOGY_SPREAD * (len(keys) < len(borrowed)),
    )
    return timed.duration_us * exp(-spread), timed.duration_us * exp(spread)


def _borrowed_spread(timed: Timed, keys: Sequence[str]) -> float:
    """What the launch loses when every borrowed number is at the slow end of its range."""
    ranges = {key: span for key in keys if (span := timed.platform.parameters[key].range)}
    if not ranges or not timed.timing.cores:
        return 0.0
    slow = timed.platform.override({key: span[any(c in key for c in _COSTS)] for key, span in ranges.items()})
    model = ScaleModel(timed.program, _MINIATURE_INSTRUCTIONS)

    def time_ps(platform: Platform) -> int:
        hardware = model.hardware(platform.hardware)
        return time_program(model.program, hardware, warm=timed.warm, launch=timed.launch).duration_ps

    try:
        usual_ps = timed.timing.duration_ps if model.share == 1 else time_ps(timed.platform)
        return abs(log(time_ps(slow) / usual_ps))
    except NpusimError:  # a wait that needs a trip which the miniature lacks
        model = ScaleModel(timed.program, timed.program.instructions)
        return abs(log(time_ps(slow) / timed.timing.duration_ps))


def ratio_interval(before: Estimate, after: Estimate, same_kernel: bool = True) -> tuple[float, float]:
    """For after over before. Most errors cancel between settings of one kernel with a like bottleneck."""
    first, second = (log(each.interval_us[1] / each.duration_us) for each in (before, after))
    spread = hypot(first, second)
    if same_kernel and kind_of(before.bottleneck) == kind_of(after.bottleneck):
        spread = min(hypot(read_left_out().same_kernel, first - second), spread)
    ratio = after.duration_us / before.duration_us
    return ratio * exp(-spread), ratio * exp(spread)


def tied(first: Estimate, second: Estimate, same_kernel: bool = True) -> bool:
    """Whether the model cannot tell which of two launches is faster."""
    if not (first.duration_us and second.duration_us):
        return first.duration_us == second.duration_us
    low, high = ratio_interval(first, second, same_kernel)
    return low <= 1 <= high


def plausible(platform: Platform, count: int, seed: int = 0) -> list[Platform]:
    """Chips that the evidence allows, with every number that has a range moved at once (a Latin hypercube).

    A number lies below its value as often as above it, and is spread evenly, in logarithms, to each end.
    """
    rng = np.random.default_rng(seed)
    draws: list[dict[str, object]] = [{} for _ in range(count)]
    for key, parameter in platform.parameters.items():
        if not parameter.range:
            continue
        value = parameter.value
        for draw, place in zip(draws, (2 * rng.permutation(count) + 1) / count - 1, strict=True):
            end, reach = parameter.range[bool(place > 0)], abs(float(place))
            if isinstance(value, int):  # a size is one of its candidates, not something in between
                draw[key] = end if reach > 0.5 else value
            else:
                draw[key] = value * (end / value) ** reach if end and value else value + (end - value) * reach
    return [platform.override(draw) for draw in draws]
