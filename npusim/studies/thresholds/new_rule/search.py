"""The rule for the platforms that tiling code cannot tell apart."""

from collections.abc import Sequence
from math import exp, inf, log

from npusim.analysis.uncertainty import COVER
from npusim.dtypes import parse_dtype
from npusim.errors import KernelError
from npusim.launch.check import check_launch
from npusim.records.rule import Chip, ChipRule, Line
from npusim.records.thresholds import TIE, Point
from npusim.studies.thresholds.bench import Bench, identity
from npusim.studies.thresholds.effects import DRAWS, draws
from npusim.studies.thresholds.new_rule.attack import Attack
from npusim.studies.thresholds.new_rule.domain import Domain
from npusim.studies.thresholds.new_rule.evidence import (
    ACCEPTED_SLOWDOWN,
    FITTED_SLOWDOWN,
    PROBE_WEIGHT,
    Evidence,
    Ground,
    Trial,
)
from npusim.studies.thresholds.new_rule.fit import Fitter, Known
from npusim.studies.thresholds.new_rule.sampling import stand_ins
from npusim.studies.thresholds.regret import place_of

BATCH_CALLS, HELD_OUT_CALLS = 96, 160
"""As sketches; half as many are simulated whole."""
_CANDIDATES = 4
"""Calls are planned this many times as often as they are simulated."""
_CLOSE_CALL = 0.95
_FOLLOWED = 5
_REFITS, _REPAIRS = 12, 8
_WORTH_A_REFIT = 0.01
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


class Search:
    """Fit lines to what is known, attack them, and fit again."""

    def __init__(self, grounds: Sequence[Ground], domain: Domain, states: Sequence[str]) -> None:
        self._grounds, self._domain = {g.bench.platform.name: g for g in grounds}, domain
        self.evidence = Evidence(domain, states)
        self._doubts = {name: list(ground.doubts()) for name, ground in self._grounds.items()}
        self._kernels = list(grounds[0].bench.kernels)
        self._undecided: list[str] = []

    def run(self) -> list[ChipRule]:
        learn, trials, held_out = self.evidence.learn, self.evidence.trials, self.evidence.held_out
        for name, ground in self._grounds.items():
            learn(trials(ground, [(point, PROBE_WEIGHT) for point in ground.simulated]))
            blind = self._sample(ground, 0, BATCH_CALLS // 2, blind=True)
            learn([trial._replace(weight=PROBE_WEIGHT) for trial in blind])
            if ground.cases:
                held_out[name] = trials(ground, ground.cases)
                learn(sorted(held_out[name], key=lambda trial: -trial.weight)[:_MOST_FITTED_CASES])
            else:
                for turn in (1, 2):
                    learn(self._sample(ground, turn))
                held_out[name] = self._sample(ground, 3, HELD_OUT_CALLS)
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
        count = count if ground.rough else count // 2
        calls = self._domain.workload(ground.bench, ground.dtypes, count * _CANDIDATES, 1000 * turn)
        known = [(t.point, t.best_gain() / t.weight) for t in self.evidence.known.values() if not blind]
        return self.evidence.trials(ground, stand_ins(calls, count, known, self._domain.facts), ground.rough)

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

    def _fitter(self) -> Fitter:
        known = [
            Known(
                t.point.facts,
                {k: -inf if self._harms(t, k, FITTED_SLOWDOWN) else t.gain(k) for k in self._kernels},
            )
            for t in self.evidence.known.values()
        ]
        marks: dict[str, set[int]] = {}
        for ground in self._grounds.values():
            for row in ground.rows:
                marks.setdefault(ground.fact(row), set()).add(row.limit_step or row.vendor_step)
        return Fitter(known, self._domain.facts, marks, not any(g.cases for g in self._grounds.values()))

    def _fit(self) -> list[Line]:
        if not (self.evidence.known and self._kernels):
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
            attack = Attack(ground.bench, ground.dtypes, lambda point: self.evidence.departs(lines, point))
            calls = attack.calls(self._domain.families, thorough)
            probes = self.evidence.probe(ground, calls)
            self.evidence.settle(ground, lines, closest=False)
            self._follow(ground, lines, attack, probes)
            if thorough and not self._harmful(lines):
                self.evidence.settle(ground, lines, closest=True)
            if thorough and not self._harmful(lines):
                close = [t.point for ratio, _, t in self.evidence.taken(lines, probes) if ratio > _CLOSE_CALL]
                self.evidence.probe(ground, attack.around(close))
                self.evidence.settle(ground, lines, closest=True)
        return self._harmful(lines)

    def _follow(self, ground: Ground, lines: Sequence[Line], attack: Attack, probes: Sequence[Trial]) -> None:
        """From each line's most harmed calls, go on in each direction for as long as there is harm."""
        harmed = [each for each in self.evidence.taken(lines, probes) if each[0] > ACCEPTED_SLOWDOWN]
        starts = [t for line in lines for t in [t for _, own, t in harmed if own == line][:_FOLLOWED]]
        trails = [trail for trial in starts for trail in attack.trails(trial.point)]
        while heads := [(point, trail) for trail in trails if (point := next(trail, None))]:
            taken = self.evidence.taken(lines, self.evidence.probe(ground, [point for point, _ in heads]))
            harms = {identity(trial.point) for ratio, _, trial in taken if ratio > FITTED_SLOWDOWN}
            trails = [trail for point, trail in heads if identity(point) in harms]

    def _harmful(self, lines: Sequence[Line]) -> set[Line]:
        harmful = set()
        for trial in self.evidence.tried():
            line = self.evidence.departs(lines, trial.point)
            if line and self._harms(trial, line.kernel, ACCEPTED_SLOWDOWN):
                self.evidence.learn([trial._replace(weight=PROBE_WEIGHT)])
                harmful.add(line)
        return harmful

    def _is_wrong(self, line: Line) -> bool:
        """Whether the checker finds errors in a line's kernel that the vendor's kernel does not have."""
        taken = [t.point for t in self.evidence.known.values() if self.evidence.departs([line], t.point)]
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
        own = [t for t in self.evidence.known.values() if self.evidence.departs(lines, t.point) == line]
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
        ground, held_out = self._grounds[name], self.evidence.held_out[name]
        gained = sum(t.gain(line.kernel) for t in held_out if (line := self.evidence.departs(lines, t.point)))
        best = [trial.best_gain() for trial in held_out]
        decided = sum(
            gain for gain, trial in zip(best, held_out, strict=True) if not self._is_held(trial.point)
        )
        launches = sum(trial.weight * len(trial.samples) for trial in held_out)
        tried = [trial for trial in self.evidence.tried() if trial.point.platform == name]
        slowdowns = [
            pair
            for trial in tried
            if (line := self.evidence.departs(lines, trial.point))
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
