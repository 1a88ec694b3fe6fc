"""Iterators over what changes from trip to trip of the loops around an instruction, in constant memory."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from npusim.program import instructions as isa
from npusim.program.memory import Address, Affine, PhasedSpan, evaluate
from npusim.timing.costs import Costs
from npusim.timing.ops import Op
from npusim.timing.scalar_unit import Work

Loops = tuple[range, ...]
"""The trips of each enclosing loop, outermost first."""


class Repeated:
    """The operations of a loop, which can be iterated once for each trip of the loops outside it."""

    def __init__(self, parts: list[Iterable[Op]], times: int) -> None:
        self.parts, self.times = parts, times

    def __iter__(self) -> Iterator[Op]:
        return chain.from_iterable(chain.from_iterable(repeat(self.parts, self.times)))


def each_trip(loops: Loops) -> Iterator[tuple[int, ...]]:
    """Like `itertools.product`, which would hold every trip number in memory."""
    if not loops:
        return iter([()])
    if len(loops) == 1:
        return zip(loops[0])
    return ((*outer, trip) for outer in each_trip(loops[:-1]) for trip in loops[-1])


def each_address(address: Address, loops: Loops) -> Iterator[int]:
    if not isinstance(address, Affine):
        return repeat(address)
    inner, slopes = loops[-1], address.slopes
    slope = slopes[-1] if len(slopes) == len(loops) else 0
    if len(loops) == 1:
        return iter(_along(address.base, slope, inner))
    return chain.from_iterable(
        _along(evaluate(address, outer), slope, inner) for outer in each_trip(loops[:-1])
    )


def _along(base: int, slope: int, trips: range) -> Iterable[int]:
    if not slope:
        return repeat(base, len(trips))
    return range(base + slope * trips.start, base + slope * trips.stop, slope * trips.step)


def each_ub_work(access: isa.ScalarAccess, costs: Costs, loops: Loops) -> Iterator[Work]:
    region = access.region
    if not isinstance(region, PhasedSpan):
        return repeat(costs.access(access, region.at(()).bytes // access.dtype.itemsize))
    fewest, rest = divmod(region.window, region.pitch)
    short, long, pitch = costs.access(access, fewest), costs.access(access, fewest + 1), region.pitch
    return (long if phase % pitch < rest else short for phase in each_address(region.phase, loops))
