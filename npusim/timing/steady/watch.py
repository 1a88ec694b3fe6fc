"""A loop as a core runs it: lap by lap, with a reading of each pipe as it passes the start of each lap."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat

from npusim.timing.core import CoreModel, Reading
from npusim.timing.ops import TICK, TURN, Op
from npusim.timing.steady.lap import Lap

_KEPT_LAPS = 1024


@dataclass(eq=False)
class Tally:
    """The instructions of a watched loop, over all the times that it is entered."""

    total: int
    stepped: float = 0
    skipped: float = 0

    @property
    def to_step(self) -> float:
        """If it goes on to skip the same share."""
        return self.stepped * (self.total / max(self.stepped + self.skipped, 1) - 1)


class Watch:
    """`left` counts the laps that the scalar unit has not begun, and a skip takes some of them away."""

    def __init__(self, core: CoreModel, lap: Lap, rounds: int, tally: Tally) -> None:
        self.core, self.lap, self.tally = core, lap, tally
        self.left, self._odd_rounds = divmod(rounds, lap.rounds)
        self.readings: dict[int, list[Reading]] = {pipe: [] for pipe in (0, *lap.pipes)}
        self.units: list[tuple[int, ...]] = []  # the scalar unit's state, lap by lap
        self.dcaches: list[tuple[int, int]] = []  # the DCache's counts

    def parts(self, after_lap: Callable[["Watch"], None]) -> Iterator[Iterable[Op]]:
        lap, instruction = self.lap, self.lap.round[0][5]
        ops: list[Op] = [(TICK, 0, 0, self.readings, lap.pipes, instruction), *lap.round * lap.rounds]
        if not lap.has_copies:  # nothing else would keep it from running through the whole loop at once
            ops.append((TURN, 0, 0, None, None, instruction))
        while self.left:
            self.units.append(self.core.unit.state)
            self.dcaches.append(self.core.path.cache.counts)
            self.left -= 1
            self.tally.stepped += lap.instructions
            yield ops
            if len(self.units) > 2 * _KEPT_LAPS:
                passed = max(min(map(len, self.readings.values())) - _KEPT_LAPS, 0)
                del self.units[:passed], self.dcaches[:passed]
                for readings in self.readings.values():
                    del readings[:passed]
            after_lap(self)
        yield chain.from_iterable(repeat(lap.round, self._odd_rounds))

    def skip(self, laps: int, busy_ps: Iterable[float], unit: Iterable[float]) -> None:
        """Account for laps that will not run, given what one adds to each pipe and to the unit's state."""
        core = self.core
        self.left -= laps
        self.tally.skipped += laps * self.lap.instructions
        self.lap.move_on(laps)
        for pipe, each_ps in zip(self.readings, busy_ps, strict=True):
            core.skipped_busy_ps[pipe] += round(laps * each_ps)
        core.unit.state = tuple(
            value + round(laps * each) for value, each in zip(core.unit.state, unit, strict=True)
        )
