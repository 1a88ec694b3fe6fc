"""The rule for the platforms that tiling code cannot tell apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, inf, log
from typing import NamedTuple, TypeAlias

from npusim.analysis.uncertainty import COVER
from npusim.dtypes import parse_dtype
from npusim.errors import KernelError
from npusim.launch.check import check_launch
from npusim.records.rule import MAX_SLOWDOWN, Chip, ChipRule, Line, matching
from npusim.records.thresholds import TIE, Point, Sample, Threshold
from npusim.studies.thresholds.bench import Bench, identity
from npusim.studies.thresholds.effects import DRAWS, draws
from npusim.studies.thresholds.new_rule.attack import Attack
from npusim.studies.thresholds.new_rule.domain import Domain
from npusim.studies.thresholds.new_rule.fit import Fitter, Known
from npusim.studies.thresholds.new_rule.sampling import stand_ins
from npusim.studies.thresholds.regret import place_of

BATCH_CALLS, HELD_OUT_CALLS = 96, 160
_CANDIDATES = 4
"""Calls are planned this many times as often as they are simulated."""
_SKETCH_DOUBT = 1.2
"""A sketch's slowdown is trusted to this factor, or to the square of an error seen near its size."""
_NEAR_SIZE, _CLOSEST = 1.15, 2
_FITTED_SLOWDOWN, _ACCEPTED_SLOWDOWN = 1.05, 1.08
"""Both leave room under the promise, for the calls between those that were tried."""
_CLOSE_CALL = 0.95
_FOLLOWED = 5
_REFITS, _REPAIRS = 12, 8
_WORTH_A_REFIT = 0.01
_PROBE_WEIGHT = 0.002
_MOST_FITTED_CASES = 2000
_CHECKED_CALLS, _CHECKED_BYTES = 3, 2_000_000
_LEAST_SPEEDUP = 1.002


def chip_of(bench: Bench) -> Chip:
    hardware = bench.platform.hardware
    return Chip(hardware.arch, hardware.cores, hardware.l2.bytes)


def _errors(bench: Bench, point: Point, kernel: str) -> set[str]:
    try:
        return {finding.kind for finding in check_launch(bench.launch(point, kernel)).errors}
    except KernelError:
        return {"a fault"}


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


class Search:
    """`held_out` has, for each platform, the calls on which the rule is scored: the user's cases, if any."""

    def __init__(self, grounds: Sequence[Ground], domain: Domain, states: Sequence[str]) -> None:
        self._grounds, self._domain, self._states = (
            {g.bench.platform.name: g for g in grounds},
            domain,
            states,
        )
        self._doubts = {name: list(ground.doubts()) for name, ground in self._grounds.items()}
        self._kernels = list(grounds[0].bench.kernels)
        self._known: dict[object, Trial] = {}
        self._undecided: list[str] = []
        self._errors: list[tuple[int, float]] = []  # the size and factor of each bad sketch
        self.held_out: dict[str, list[Trial]] = {}

    def run(self) -> list[ChipRule]:
        for name, ground in self._grounds.items():
            self._learn(self._trials(ground, [(point, _PROBE_WEIGHT) for point in ground.simulated]))
            blind = self._sample(ground, 0, BATCH_CALLS // 2, blind=True)
            self._learn([trial._replace(weight=_PROBE_WEIGHT) for trial in blind])
            if ground.cases:
                self.held_out[name] = self._trials(ground, ground.cases)
                self._learn(sorted(self.held_out[name], key=lambda trial: -trial.weight)[:_MOST_FITTED_CASES])
            else:
                for turn in (1, 2):
                    self._learn(self._sample(ground, turn))
                self.held_out[name] = self._sample(ground, 3, HELD_OUT_CALLS)
        lines = self._fit()
        while wrong := next(filter(self._is_wrong, lines), None):
            self._kernels.remove(wrong.kernel)
            lines = self._fit()
        while doubtful := next((line for line in lines if self._is_tie(line, lines)), None):
            lines = self._repair([line for line in lines if line != doubtful])
        return [self._score(name, lines) for name in self._grounds]

    def _sample(
        self, ground: Ground, turn: int, count: int = BATCH_CALLS, blind: bool = False
    ) -> list[Trial]:
        """A sample of the workload, which shares no call with that of another turn."""
        calls = self._domain.workload(ground.bench, ground.dtypes, count * _CANDIDATES, 1000 * turn)
        known = [(t.point, t.best_gain() / t.weight) for t in self._known.values() if not blind]
        return self._trials(ground, stand_ins(calls, count, known, self._domain.facts), ground.rough)

    def _trials(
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

    def _learn(self, trials: Sequence[Trial]) -> None:
        """A call keeps its greatest weight, and its truest times."""
        for trial in trials:
            old = self._known.get(trial.key, trial)
            self._known[trial.key] = Trial(
                (trial if old.rough else old).samples, max(old.weight, trial.weight)
            )

    def _is_held(self, point: Point) -> bool:
        """Whether a threshold alone decides a call, within a band that cannot judge that threshold."""
        return not point.failed_clauses and any(
            parse_dtype(rows[0].dtype).itemsize == point.itemsize
            and point.vendor_kernel in (rows[0].below, rows[0].above)
            and low <= point.facts[fact] <= high
            for rows, fact, low, high in self._doubts[point.platform]
        )

    def _harms(self, trial: Trial, kernel: str, limit: float) -> bool:
        point = trial.point
        return kernel != point.vendor_kernel and (
            max(trial.slowdowns(kernel)) > limit or self._is_held(point)
        )

    def _departs(self, lines: Sequence[Line], point: Point) -> Line | None:
        line = matching(lines, point.facts) if self._domain.holds(point) and not point.required else None
        return line if line and line.kernel != point.vendor_kernel else None

    def _fitter(self) -> Fitter:
        known = [
            Known(
                t.point.facts,
                {k: -inf if self._harms(t, k, _FITTED_SLOWDOWN) else t.gain(k) for k in self._kernels},
            )
            for t in self._known.values()
        ]
        marks: dict[str, set[int]] = {}
        for ground in self._grounds.values():
            for row in ground.rows:
                marks.setdefault(ground.fact(row), set()).add(row.limit_step or row.vendor_step)
        return Fitter(known, self._domain.facts, marks, not any(g.cases for g in self._grounds.values()))

    def _fit(self) -> list[Line]:
        if not (self._known and self._kernels):
            return []
        lines = self._fitter().fit(self._kernels)
        thorough = False
        for _ in range(_REFITS):  # a quick attack shows what the fit did not know
            harmful = self._attack(lines, thorough)
            if thorough and not harmful:
                return lines
            fitter = self._fitter()
            kept, fresh = fitter.tighten(lines), fitter.fit(self._kernels, lines)
            is_better = fitter.share(fresh) > fitter.share(kept) + _WORTH_A_REFIT
            thorough = not is_better and (thorough or not harmful)
            lines = fresh if is_better else kept
        return self._repair(lines)

    def _repair(self, lines: list[Line]) -> list[Line]:
        """Cut the lines back until a thorough attack finds no harm. One that keeps doing harm is dropped."""
        repairs = 0
        while harmful := self._attack(lines, thorough=True):
            repairs += 1
            lines = (
                self._fitter().tighten(lines)
                if repairs <= _REPAIRS
                else [n for n in lines if n not in harmful]
            )
        return lines

    def _attack(self, lines: Sequence[Line], thorough: bool) -> set[Line]:
        """The lines that do harm. The calls tried become known; of those held out, only the harmed."""
        for ground in self._grounds.values() if lines else ():
            attack = Attack(ground.bench, ground.dtypes, lambda point: self._departs(lines, point))
            calls = attack.calls(self._domain.families, thorough)
            probes = self._probe(ground, calls)
            self._settle(ground, lines, closest=False)
            self._follow(ground, lines, attack, probes)
            if thorough and not self._harmful(lines):
                self._settle(ground, lines, closest=True)
            if thorough and not self._harmful(lines):
                close = [t.point for ratio, _, t in self._taken(lines, probes) if ratio > _CLOSE_CALL]
                self._probe(ground, attack.around(close))
                self._settle(ground, lines, closest=True)
        return self._harmful(lines)

    def _follow(self, ground: Ground, lines: Sequence[Line], attack: Attack, probes: Sequence[Trial]) -> None:
        """From each line's most harmed calls, go on in each direction for as long as there is harm."""
        harmed = [each for each in self._taken(lines, probes) if each[0] > _ACCEPTED_SLOWDOWN]
        starts = [t for line in lines for t in [t for _, own, t in harmed if own == line][:_FOLLOWED]]
        trails = [trail for trial in starts for trail in attack.trails(trial.point)]
        while heads := [(point, trail) for trail in trails if (point := next(trail, None))]:
            taken = self._taken(lines, self._probe(ground, [point for point, _ in heads]))
            harms = {identity(trial.point) for ratio, _, trial in taken if ratio > _FITTED_SLOWDOWN}
            trails = [trail for point, trail in heads if identity(point) in harms]

    def _probe(self, ground: Ground, calls: Sequence[Point]) -> list[Trial]:
        trials = self._trials(ground, [(point, _PROBE_WEIGHT) for point in calls], ground.rough)
        self._learn(trials)
        return trials

    def _taken(self, lines: Sequence[Line], trials: Sequence[Trial]) -> list[Taken]:
        """The calls that the lines take from the vendor, as now known; the most slowed first."""
        trials = [self._known.get(trial.key, trial) for trial in trials]
        taken = [(max(t.slowdowns(n.kernel)), n, t) for t in trials if (n := self._departs(lines, t.point))]
        return sorted(taken, key=lambda each: -each[0])

    def _settle(self, ground: Ground, lines: Sequence[Line], closest: bool) -> None:
        """Simulate whole the calls whose sketches leave a doubt."""
        name = ground.bench.platform.name
        while True:
            taken = self._taken(lines, [trial for trial in self._tried() if trial.point.platform == name])
            unsure = [
                each for line in lines for each in self._unsure([t for t in taken if t[1] == line], closest)
            ]
            whole = {t.key: t for t in self._trials(ground, [(t.point, _PROBE_WEIGHT) for *_, t in unsure])}
            if not whole:
                return
            for ratio, line, trial in unsure:
                error = max(whole.get(trial.key, trial).slowdowns(line.kernel)) / ratio
                self._errors += [(trial.point.facts["bytes"], error)] * (error**2 > _SKETCH_DOUBT)
            self._learn([trial for key, trial in whole.items() if key in self._known])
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
            if trial.rough and not is_harm and (ratio > _FITTED_SLOWDOWN or (closest and may_hide)):
                yield ratio, line, trial

    def _harmful(self, lines: Sequence[Line]) -> set[Line]:
        harmful = set()
        for trial in self._tried():
            line = self._departs(lines, trial.point)
            if line and self._harms(trial, line.kernel, _ACCEPTED_SLOWDOWN):
                self._learn([trial._replace(weight=_PROBE_WEIGHT)])
                harmful.add(line)
        return harmful

    def _tried(self) -> list[Trial]:
        held_out = {t.key: t for each in self.held_out.values() for t in each}
        return list((held_out | self._known).values())

    def _is_wrong(self, line: Line) -> bool:
        """Whether the checker finds errors in a line's kernel that the vendor's kernel does not have."""
        taken = [t.point for t in self._known.values() if self._departs([line], t.point)]
        small = sorted(taken, key=lambda point: point.facts["bytes"])
        small = [point for point in small if point.facts["bytes"] <= _CHECKED_BYTES] or small[:1]
        for point in small[:: -(-len(small) // _CHECKED_CALLS) or 1]:
            bench = self._grounds[point.platform].bench
            if (found := _errors(bench, point, line.kernel)) and (
                new := found - _errors(bench, point, point.vendor_kernel)
            ):
                self._undecided.append(
                    f"{line.kernel} would be faster on more shapes, but `--check` finds {min(new)} in it on "
                    f"{point.dtype} {point.shape}"
                )
                return True
        return False

    def _is_tie(self, line: Line, lines: Sequence[Line]) -> bool:
        """Whether even a line's greatest gain is a tie, or a loss at the far end of its band."""
        own = [t for t in self._known.values() if self._departs(lines, t.point) == line]
        ratios = [pair for t in own for pair in zip(t.slowdowns(line.kernel), t.samples, strict=True)]
        if not ratios:
            return True
        ratio, sample = min(ratios, key=lambda pair: pair[0])
        bench, point, l2 = self._grounds[sample.point.platform].bench, sample.point, sample.l2
        drawn = (
            bench.time_us(point, line.kernel, l2, change, sample.rough)
            / bench.time_us(point, point.vendor_kernel, l2, change, sample.rough)
            for change in (tuple(values.items()) for values in draws(bench.platform))
        )
        if ratio < 1 / TIE and sum(each > 1 for each in drawn) <= DRAWS * (1 - COVER) / 2 + 0.5:
            return False
        self._undecided.append(f"{line.kernel}'s lead, of up to {1 / ratio:.2f} times, is too small to trust")
        return True

    def _score(self, name: str, lines: Sequence[Line]) -> ChipRule:
        ground, held_out = self._grounds[name], self.held_out[name]
        gained = sum(t.gain(line.kernel) for t in held_out if (line := self._departs(lines, t.point)))
        best = [trial.best_gain() for trial in held_out]
        decided = sum(
            gain for gain, trial in zip(best, held_out, strict=True) if not self._is_held(trial.point)
        )
        launches = sum(trial.weight * len(trial.samples) for trial in held_out)
        tried = [trial for trial in self._tried() if trial.point.platform == name]
        slowdowns = [
            pair
            for trial in tried
            if (line := self._departs(lines, trial.point))
            for pair in zip(trial.slowdowns(line.kernel), trial.samples, strict=True)
        ]
        worst, sample = max(slowdowns, key=lambda pair: pair[0], default=(1, None))
        bands: dict[str, list[str]] = {}
        for rows, *_ in self._doubts[name]:
            bands.setdefault(f"{rows[0].below} or {rows[0].above}", []).append(rows[0].dtype)
        banned = not tried and next(
            (row.overruled_by for row in ground.rows if row.verdict == "not applicable"), None
        )

        def share(available: float) -> float | None:
            return gained / available if available > launches * log(_LEAST_SPEEDUP) else None

        return ChipRule(
            platform=name,
            chip=chip_of(ground.bench),
            lines=tuple(lines),
            speedup=exp(gained / launches) if launches else 1,
            share=share(sum(best)),
            share_of_decided=share(decided),
            scored=len(held_out),
            worst=max(worst, 1),
            worst_at=place_of(sample) if sample and worst > 1 else None,
            attacked=len(tried),
            undecided=[
                f"the band cannot decide on the threshold for {', '.join(dtypes)} ({pair})"
                for pair, dtypes in bands.items()
            ]
            + self._undecided,
            banned=banned or None,
        )
