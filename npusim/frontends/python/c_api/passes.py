"""A vector function as the passes of its loops, which decide what it costs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from npusim.frontends.python.c_api.footprints import Steps
from npusim.program.instructions import Pass, Vector
from npusim.program.operations.register_steps import Compute, Move


class Passes(NamedTuple):
    """`repeats` is how often the busiest load or store runs."""

    repeats: int
    passes: tuple[Pass, ...]

    def priced(self, vector: Vector) -> Vector:
        """The function's instruction, with its work filled in."""
        work = tuple(dict.fromkeys(name for each in self.passes for name in each.work))
        accesses = sum(each.ub_accesses * each.count for each in self.passes) / max(self.repeats, 1)
        return replace(vector, work=work, repeats=self.repeats, ub_accesses=accesses, passes=self.passes)


class _OpenPass:
    """The steps of one pass. `levels` has the length of the chain that ends in each register."""

    def __init__(self, levels: dict[int, int]) -> None:
        self.sites: dict[Hashable, Move] = {}
        self._work: list[str] = []
        self._levels, self._before = levels, dict(levels)
        self._own_levels: dict[int, int] = {}
        self._depth = 0

    def move(self, site: Hashable, step: Move) -> None:
        self.sites[site] = step
        if step.index is not None:
            self._work.append("gather")
        if not step.writes:
            for register in step.registers:
                self._levels[register] = self._own_levels[register] = 0

    def compute(self, step: Compute) -> None:
        self._work.append(step.work)
        sources = [arg for arg in (*step.args, step.mask) if isinstance(arg, int)]
        for levels in (self._levels, self._own_levels):
            levels[step.dst] = 1 + max((levels.get(source, 0) for source in sources), default=0)
        self._depth = max(self._depth, self._own_levels[step.dst])

    def closed(self) -> Pass:
        growth = (self._levels[number] - before for number, before in self._before.items())
        moves = self.sites.values()
        strides = tuple((move.block_stride, move.writes) for move in moves if move.region.dims)
        carried = min(max([0, *growth]), self._depth)
        return Pass(
            1, tuple(self._work), sum(move.ub_accesses for move in moves), self._depth, carried, strides
        )


def _allocated(steps: Steps, variables: Sequence[Hashable]) -> dict[int, int]:
    """Each register's place. One that is declared again takes that of a forerunner which is out of use."""
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for position, (step, _) in enumerate(steps):
        if isinstance(step, Compute | Move):
            used = (step.dst, *step.args) if isinstance(step, Compute) else (*step.registers, step.index)
            for number in (*used, step.mask):
                if isinstance(number, int) and number >= 0:
                    first.setdefault(number, position)
                    last[number] = position
    places: dict[int, int] = {}
    busy_until: defaultdict[Hashable, dict[int, int]] = defaultdict(dict)  # by declaration and place
    for number, start in first.items():
        ends = busy_until[variables[number]]
        place = next(iter(ends), number)  # the one taken longest ago
        place = places[number] = place if ends.get(place, start) <= start else number
        ends.pop(place, None)
        ends[place] = last[number]
    return places


def split_passes(steps: Steps, variables: Sequence[Hashable]) -> Passes:
    """A pass ends where one of its loads or stores comes round again. `variables` has the declarations."""
    places = _allocated(steps, variables)
    counts: Counter[tuple[Pass, Hashable]] = Counter()
    runs: Counter[Hashable] = Counter()
    levels: dict[int, int] = {}
    current = _OpenPass(levels)
    for step, _ in steps:
        if isinstance(step, Compute):
            current.compute(step)
        elif isinstance(step, Move):
            site = (step.line, places.get(step.register), step.writes)
            if site in current.sites:
                counts[current.closed(), tuple(current.sites)] += 1
                current = _OpenPass(levels)
            current.move(site, step)
            runs[site] += 1
    if (last := current.closed()).work or last.ub_accesses:
        counts[last, tuple(current.sites)] += 1
    passes = tuple(replace(each, count=count) for (each, _), count in counts.items())
    return Passes(max(runs.values(), default=len(passes)), passes)
