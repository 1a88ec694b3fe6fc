"""The search over all cases together, and then for each on its own. No launch is simulated twice."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from math import ceil
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np

from npusim.errors import InputError
from npusim.progress import Progress
from npusim.records.tuning import Trial
from npusim.studies.pool import Lost, run_in_processes
from npusim.studies.sweeps.evaluation import Evaluation
from npusim.studies.sweeps.grid import Point
from npusim.studies.tuning.search import search
from npusim.studies.tuning.space import Space
from npusim.studies.tuning.trials import Sketch, Survey, mean_trial, simulate, survey

Value = TypeVar("Value")

_LEAST_LAUNCHES, _MOST_LAUNCHES = 32, 200
"""The usual budget for a case is a quarter of its points, between these two."""
_SHARED_PART = 0.6
"""With several cases, this much of the budget goes to the one setting for all."""
_ALWAYS_RECORDED, _RECORDED_A_LAUNCH = 1000, 8
"""Recording may cost more than simulating. Beyond this many settings, only those tried are recorded."""
_DEFAULT = -1


class Candidate(NamedTuple):
    """A setting's place in the space, and a kernel. None stands for the tiling rule's choice."""

    setting: int
    kernel: str | None


class Ranking(NamedTuple):
    """What one search measured, fastest first. `winners` has the best's point and kernel for each case."""

    trials: list[Trial]
    default: Trial | None
    winners: list[tuple[Point, str]]

    @property
    def ties(self) -> tuple[Trial, ...]:
        return tuple(trial for trial in self.trials[1:] if self.trials[0].ties_with(trial))


class Tuner:
    """Surveys every point when it is made."""

    def __init__(
        self, evaluation: Evaluation, space: Space, budget: int | None, jobs: int, progress: Progress | None
    ) -> None:
        self._evaluation, self._space, self._jobs = evaluation, space, jobs
        self._progress = progress or (lambda *_: None)
        self._trials: dict[tuple[int, Candidate], Trial | str] = {}
        cases = range(len(space.cases))
        places = [(case, setting) for case in cases for setting in (_DEFAULT, *range(len(space.settings)))]
        self._steps, self._total = 0, len(places) + (budget or len(cases) * self._usual(len(space.settings)))
        launches = (budget or 0) // len(cases) or _MOST_LAUNCHES
        self.records = len(space.settings) <= max(_ALWAYS_RECORDED, _RECORDED_A_LAUNCH * launches)
        found = self._map(partial(survey, record=self.records), [self._point(*place) for place in places])
        self._surveys = {
            place: each if isinstance(each, Survey) else Survey(None, {None: each})
            for place, each in zip(places, found, strict=True)
        }
        self._defaults = [self._default(case) for case in cases]
        usual = (self._usual(sum(isinstance(each, Sketch) for each in self.sketches(case))) for case in cases)
        self._budgets = [budget // len(cases)] * len(cases) if budget else list(usual)
        self._total = len(places) + sum(self._budgets)

    @staticmethod
    def _usual(points: int) -> int:
        return min(max(points // 4, min(points + 1, _LEAST_LAUNCHES)), _MOST_LAUNCHES)

    @property
    def simulated(self) -> int:
        return len(self._trials)

    def sketches(self, case: int) -> list[Sketch | str]:
        """Every point of a case. One that failed, even in simulation, is the reason."""
        return [
            outcome
            if isinstance(outcome := self._trials.get((case, Candidate(setting, kernel))), str)
            else each
            for setting in range(len(self._space.settings))
            for kernel, each in self._surveys[case, setting].kernels.items()
        ]

    def kernels(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._surveys.values() for name in each.kernels if name))

    def pruned(self, case: int, best_us: float) -> int:
        return sum(
            self._sketch(case, each).bound_us >= best_us and not self._is_known([case], each)
            for each in self._candidates([case])
        )

    def reasons(self) -> Counter[str]:
        every = (each for case in range(len(self._space.cases)) for each in self.sketches(case))
        return Counter(each for each in every if isinstance(each, str))

    def run(self) -> tuple[Ranking, list[Ranking]]:
        """The ranking over all the cases, and that of each."""
        cases = range(len(self._space.cases))
        self._simulate([(case, each) for case, each in enumerate(self._defaults) if each])
        weighty = [case for case in cases if self._space.cases[case].weight]
        if len(cases) > 1:
            left = min(self._budgets[case] for case in weighty) - 1
            covers_all = all(len(self._candidates([case])) < self._budgets[case] for case in weighty)
            self._search(weighty, len(self._candidates(weighty)) if covers_all else ceil(_SHARED_PART * left))
        for case in cases:
            self._search([case], self._budgets[case] - sum(key[0] == case for key in self._trials))
        self._progress(self._total, self._total)
        return self._rank(weighty), [self._rank([case]) for case in cases]

    def _search(self, cases: list[int], more: int) -> None:
        """Measure up to `more` candidates beyond those whose launches are all known."""
        if not (candidates := self._candidates(cases)):
            return
        rows = [[self._sketch(case, each)[:3] for case in cases] for each in candidates]
        bounds, cores, instructions = np.average(rows, axis=1, weights=self._weights(cases)).T
        sizes = np.column_stack([cores, instructions / np.maximum(cores, 1)])
        settings, kernels = zip(*candidates, strict=True)
        features = self._space.features(settings, kernels, np.maximum(sizes, 1))

        def measure(indices: Sequence[int]) -> list[float]:
            self._simulate([key for index in indices for key in self._keys(cases, candidates[index])])
            trials = (self._mean(cases, self._keys(cases, candidates[index])) for index in indices)
            return [trial.duration_us if trial else np.inf for trial in trials]

        done = [index for index, each in enumerate(candidates) if self._is_known(cases, each)]
        search(features, bounds, len(done) + more, measure, dict(zip(done, measure(done), strict=True)))

    def _rank(self, cases: list[int]) -> Ranking:
        defaults = [(case, each) for case in cases if (each := self._defaults[case])]
        default = self._mean(cases, defaults) if len(defaults) == len(cases) else None
        known = [self._keys(cases, each) for each in self._candidates(cases) if self._is_known(cases, each)]
        timed = [(trial, keys) for keys in known if (trial := self._mean(cases, keys))]
        timed.sort(key=lambda pair: (pair[0].duration_us, pair[1] != defaults))
        winners = (
            [(self._point(case, each.setting), str(each.kernel)) for case, each in timed[0][1]]
            if timed
            else []
        )
        return Ranking([trial for trial, _ in timed], default, winners)

    def _candidates(self, cases: list[int]) -> list[Candidate]:
        """Those that all the cases can run. Of equal launches, the last with the fewest changes."""
        found: dict[tuple[str, ...], tuple[int, Candidate]] = {}
        for setting in range(len(self._space.settings)):
            for kernel in dict.fromkeys([None, *self._surveys[cases[0], setting].kernels]):
                keys = self._keys(cases, Candidate(setting, kernel))
                sketches = [self._surveys[case, setting].kernels.get(each.kernel) for case, each in keys]
                sound = [each for each in sketches if isinstance(each, Sketch)]
                identities, changes = (
                    tuple(each.identity for each in sound),
                    sum(len(s.changed) for s in sound),
                )
                if len(sound) == len(cases) and changes <= found.get(identities, (changes,))[0]:
                    found[identities] = changes, Candidate(setting, kernel)
        return [candidate for _, candidate in found.values()]

    def _default(self, case: int) -> Candidate | None:
        """The operator's own setting, as the candidate that makes the same launch if the space has one."""
        selected, kernels = self._surveys[case, _DEFAULT]
        kernel = selected if selected in kernels else next(iter(kernels))
        if not isinstance(sketch := kernels[kernel], Sketch):
            return None
        same = (each for each in self._candidates([case]) if self._sketch(case, each) == sketch)
        return self._keys([case], next(same, Candidate(_DEFAULT, kernel)))[0][1]

    def _keys(self, cases: list[int], candidate: Candidate) -> list[tuple[int, Candidate]]:
        setting, kernel = candidate
        return [(case, Candidate(setting, kernel or self._surveys[case, setting].selected)) for case in cases]

    def _sketch(self, case: int, candidate: Candidate) -> Sketch:
        [(_, (setting, kernel))] = self._keys([case], candidate)
        sketch = self._surveys[case, setting].kernels[kernel]
        assert isinstance(sketch, Sketch)
        return sketch

    def _is_known(self, cases: list[int], candidate: Candidate) -> bool:
        return all(key in self._trials for key in self._keys(cases, candidate))

    def _weights(self, cases: list[int]) -> list[float]:
        return [self._space.cases[case].weight for case in cases] if len(cases) > 1 else [1]

    def _mean(self, cases: list[int], keys: list[tuple[int, Candidate]]) -> Trial | None:
        trials = [trial for key in keys if isinstance(trial := self._trials[key], Trial)]
        return mean_trial(trials, self._weights(cases)) if len(trials) == len(keys) else None

    def _point(self, case: int, setting: int) -> Point:
        return self._space.cases[case] if setting == _DEFAULT else self._space.point(case, setting)

    def _simulate(self, keys: list[tuple[int, Candidate]]) -> None:
        new = [key for key in dict.fromkeys(keys) if key not in self._trials]
        tasks = [(self._point(case, setting), kernel) for case, (setting, kernel) in new]
        self._trials |= zip(new, self._map(simulate, tasks), strict=True)

    def _map(self, work: Callable[[Evaluation, Any], Value], items: list[Any]) -> list[Value | str]:
        values: dict[int, Value | str] = {}
        with closing(run_in_processes(partial(work, self._evaluation), items, self._jobs)) as finished:
            for index, value in finished:
                values[index] = value.message if isinstance(value, Lost) else value
                self._steps += 1
                self._progress(min(self._steps, self._total), self._total)
        return [values[index] for index in range(len(items))]


def check_budget(budget: object, cases: int) -> None:
    if budget is not None and not (isinstance(budget, Integral) and int(budget) >= 2 * cases):
        raise InputError(
            f"the budget must be at least {2 * cases:,} launches (2 for each case), not {budget!r}"
        )
