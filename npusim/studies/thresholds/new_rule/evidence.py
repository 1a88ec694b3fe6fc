"""The calls that a search has simulated or sketched, and which of them a rule takes from the vendor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf, log
from typing import NamedTuple, TypeAlias

from npusim.records.rule import MAX_SLOWDOWN, Line, matching
from npusim.records.thresholds import Point, Sample, Threshold
from npusim.studies.thresholds.bench import Bench, identity
from npusim.studies.thresholds.new_rule.domain import Domain

_SKETCH_DOUBT = 1.2
"""A sketch's slowdown is trusted to this factor, or to the square of an error seen near its size."""
_NEAR_SIZE, _CLOSEST = 1.15, 2
FITTED_SLOWDOWN, ACCEPTED_SLOWDOWN = 1.05, 1.08
"""Both leave room under the promise, for the calls between those that were tried."""
PROBE_WEIGHT = 0.002


class Trial(NamedTuple):
    """One call in each L2 state."""

    samples: list[Sample]
    weight: float

    @property
    def point(self) -> Point:
        return self.samples[0].point

    @property
    def key(self) -> object:
        return self.point.platform, identity(self.point)

    @property
    def rough(self) -> bool:
        return self.samples[0].rough

    def slowdowns(self, kernel: str) -> list[float]:
        return [s.times_us.get(kernel, inf) / s.times_us[s.point.vendor_kernel] for s in self.samples]

    def gain(self, kernel: str) -> float:
        return -self.weight * sum(map(log, self.slowdowns(kernel)))

    def best_gain(self) -> float:
        """That of the best kernel that keeps the promise."""
        return max(self.gain(k) for k in self.samples[0].times_us if max(self.slowdowns(k)) <= MAX_SLOWDOWN)


Taken: TypeAlias = tuple[float, Line, Trial]
"""A call that a line takes from the vendor, with its worst slowdown."""


@dataclass
class Ground:
    """One platform: what its verdicts found, and the user's cases with their counts.

    If `rough`, the search may sketch a call that is no close one.
    """

    bench: Bench
    dtypes: Sequence[str]
    rows: Sequence[Threshold]
    simulated: Sequence[Point]
    cases: Sequence[tuple[Point, float]]
    rough: bool

    def fact(self, row: Threshold) -> str:
        """The fact that is a row's step."""
        return "step" if self.bench.study else row.axis

    def doubts(self) -> Iterator[tuple[list[Threshold], str, float, float]]:
        """Each threshold that no L2 state shows to be wrong and one leaves undecided, with its band."""
        alike: dict[tuple[object, ...], list[Threshold]] = {}
        for row in self.rows:
            alike.setdefault((self.fact(row), row.dtype, row.below, row.above), []).append(row)
        for (fact, *_), rows in alike.items():
            verdicts = {row.verdict for row in rows}
            if "undecided" in verdicts and not verdicts & {"too low", "too high"}:
                low, high = min(r.low_step or 0 for r in rows), max(r.high_step or inf for r in rows)
                yield rows, str(fact), min(low, rows[0].vendor_step), max(high, rows[0].vendor_step)


class Evidence:
    """A rule is fitted to the `known` calls. It is scored on those `held_out`: the user's cases, if any."""

    def __init__(self, domain: Domain, states: Sequence[str]) -> None:
        self._domain, self._states = domain, states
        self.known: dict[object, Trial] = {}
        self.held_out: dict[str, list[Trial]] = {}
        self._errors: list[tuple[int, float]] = []  # the size and factor of each bad sketch

    def trials(
        self, ground: Ground, calls: Sequence[tuple[Point, float]], rough: bool = False
    ) -> list[Trial]:
        """A call that a ban decides, or that lies outside the domain, is no matter for the rule."""
        bench, own = ground.bench, [(p, w) for p, w in calls if not p.required and self._domain.holds(p)]
        bench.samples([point for point, _ in own], self._states, rough=rough)  # side by side
        return [
            Trial(samples, weight)
            for point, weight in own
            if (samples := bench.samples([point], self._states, rough=rough))
        ]

    def learn(self, trials: Sequence[Trial]) -> None:
        """A call keeps its greatest weight, and its truest times."""
        for trial in trials:
            old = self.known.get(trial.key, trial)
            self.known[trial.key] = Trial(
                (trial if old.rough else old).samples, max(old.weight, trial.weight)
            )

    def probe(self, ground: Ground, calls: Sequence[Point]) -> list[Trial]:
        trials = self.trials(ground, [(point, PROBE_WEIGHT) for point in calls], ground.rough)
        self.learn(trials)
        return trials

    def departs(self, lines: Sequence[Line], point: Point) -> Line | None:
        line = matching(lines, point.facts) if self._domain.holds(point) and not point.required else None
        return line if line and line.kernel != point.vendor_kernel else None

    def tried(self) -> list[Trial]:
        held_out = {t.key: t for each in self.held_out.values() for t in each}
        return list((held_out | self.known).values())

    def taken(self, lines: Sequence[Line], trials: Sequence[Trial]) -> list[Taken]:
        """The calls that the lines take from the vendor, as now known; the most slowed first."""
        trials = [self.known.get(trial.key, trial) for trial in trials]
        taken = [(max(t.slowdowns(n.kernel)), n, t) for t in trials if (n := self.departs(lines, t.point))]
        return sorted(taken, key=lambda each: -each[0])

    def settle(self, ground: Ground, lines: Sequence[Line], closest: bool) -> None:
        """Simulate whole the calls whose sketches leave a doubt."""
        name = ground.bench.platform.name
        while True:
            taken = self.taken(lines, [trial for trial in self.tried() if trial.point.platform == name])
            unsure = [
                each for line in lines for each in self._unsure([t for t in taken if t[1] == line], closest)
            ]
            whole = {t.key: t for t in self.trials(ground, [(t.point, PROBE_WEIGHT) for *_, t in unsure])}
            if not whole:
                return
            for ratio, line, trial in unsure:
                error = max(whole.get(trial.key, trial).slowdowns(line.kernel)) / ratio
                self._errors += [(trial.point.facts["bytes"], error)] * (error**2 > _SKETCH_DOUBT)
            self.learn([trial for key, trial in whole.items() if key in self.known])
            self.held_out[name] = [Trial(whole.get(t.key, t).samples, t.weight) for t in self.held_out[name]]

    def _unsure(self, taken: Sequence[Taken], closest: bool) -> Iterator[Taken]:
        """Of one line's sketches, those that show harm which may be their own error.

        With `closest`, also those that may hide harm, the closest calls, and the closest of the largest.
        """
        most = max((trial.point.facts["bytes"] for *_, trial in taken), default=0)
        largest = [each for each in taken if each[2].point.facts["bytes"] * _NEAR_SIZE > most]
        always = {trial.key for *_, trial in (*taken[:_CLOSEST], *largest[:_CLOSEST])}
        for ratio, line, trial in taken:
            size = trial.point.facts["bytes"]
            near = (error**2 for at, error in self._errors if at / _NEAR_SIZE <= size <= at * _NEAR_SIZE)
            may_hide = trial.key in always or ratio * max(near, default=_SKETCH_DOUBT) > MAX_SLOWDOWN
            is_harm = ratio > MAX_SLOWDOWN * _SKETCH_DOUBT
            if trial.rough and not is_harm and (ratio > FITTED_SLOWDOWN or (closest and may_hide)):
                yield ratio, line, trial
