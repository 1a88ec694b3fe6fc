"""Robust least squares on the logarithms of times, with a weak prior for what the runs leave open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp, log

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.platforms import Hardware
from npusim.platforms.parameters import Parameter
from npusim.progress import Progress
from npusim.studies.calibration.replay import PIPE_FIGURES
from npusim.studies.calibration.surrogate import Surrogate

HEADLINE_NOISE = 0.03
"""The scatter of a headline time around the model. Published runs repeat within about 2%."""
DETAIL_NOISE = 0.08
DETAIL_SHARE = 0.04
"""A pipe or phase is fitted too if it takes this share of its run."""
PRIOR_SPREAD = 12**-0.5
"""The standard deviation of an even spread over a parameter's limits, which are scaled to 0 and 1."""
RUNS_PER_KERNEL = 3
"""Runs of one kernel share its errors, so together they count for no more than this many."""

_STEP = 0.06
_MAX_ROUNDS = 8
_STEPS_PER_ROUND = 3
_NEAR = 0.15  # slopes are taken again only for a parameter that has moved further than this
_NO_EFFECT = 2e-4


@dataclass(frozen=True)
class Free:
    """A parameter that may move. With `soc`, it is that SoC's own; otherwise its family's."""

    key: str
    soc: str | None
    parameter: Parameter

    @property
    def limits(self) -> tuple[float, float]:
        limits = self.parameter.limits or self.parameter.range
        assert limits
        return limits

    def value(self, position: float) -> float:
        """The value at a position from 0 to 1 between the limits, on a log scale if they are positive."""
        (low, high), position = self.limits, min(max(position, 0), 1)
        return min(low * exp(position * log(high / low)) if low > 0 else position * high, high)

    def position(self, value: float) -> float:
        low, high = self.limits
        return log(value / low) / log(high / low) if low > 0 else value / high


class Target:
    """One run's measured figures, the headline first, and the free parameters that reach it."""

    def __init__(self, surrogate: Surrogate, free: Mapping[str, int]) -> None:
        self.surrogate, self.run = surrogate, surrogate.replay.run
        assert self.run.headline
        measured = {name: value for name, value in self.run.measured_us.items() if value}
        details = [
            name
            for name in (*PIPE_FIGURES, "issue_phase")
            if measured.get(name, 0) >= DETAIL_SHARE * measured[self.run.headline]
            and name in surrogate.scales
        ]
        self.names = [self.run.headline, *details]
        self._measured = np.array([measured[name] for name in self.names])
        self.columns = {key: free[key] for key in surrogate.uses(list(free))}

    def hardware(self, values: Sequence[float]) -> Hardware:
        changes = {key: values[column] for key, column in self.columns.items()}
        return self.surrogate.replay.launch.platform.override(changes).hardware

    def errors(self, values: Sequence[float]) -> Array:
        """The logarithm of predicted over measured."""
        figures = self.surrogate.time(self.hardware(values))
        return np.asarray(
            np.log(np.array([max(figures[name], 1e-9) for name in self.names]) / self._measured)
        )


class Problem:
    """The errors of every run as a function of the positions. A run whose weight is 0 is only predicted."""

    def __init__(
        self, targets: Sequence[Target], free: Sequence[Free], priors: Array, progress: Progress | None
    ):
        self.targets, self.free, self._priors, self._progress = targets, free, priors, progress
        self.owners = np.array([row for row, target in enumerate(targets) for _ in target.names])
        self.is_headline = np.array([not place for target in targets for place in range(len(target.names))])
        self._noise = np.where(self.is_headline, HEADLINE_NOISE, DETAIL_NOISE)
        self.slopes = np.zeros((len(self.owners), len(free)))
        self._slopes_at = np.full(len(free), np.inf)
        self._done = 0
        self.move_to(np.array([each.position(each.parameter.value) for each in free]))

    def values(self, positions: Array) -> list[float]:
        return [free.value(float(position)) for free, position in zip(self.free, positions, strict=True)]

    def move_to(self, positions: Array) -> None:
        values = self.values(positions)
        self.positions, self.errors = (
            positions,
            np.concatenate([each.errors(values) for each in self.targets]),
        )

    @property
    def run_errors(self) -> Array:
        """Predicted over measured, less one, for each run's headline."""
        return np.asarray(np.expm1(self.errors[self.is_headline]))

    def weights(self, counted: Sequence[bool]) -> Array:
        """For each figure, given which runs count."""
        kernels = [target.run.kernel for target, counts in zip(self.targets, counted, strict=True) if counts]
        shares = [min(RUNS_PER_KERNEL / max(kernels.count(each.run.kernel), 1), 1) for each in self.targets]
        return np.asarray((np.array(shares) * np.array(counted))[self.owners])

    def solve(self, weights: Array) -> None:
        """Gauss-Newton steps. Slopes cost a simulation each, so they serve for several steps."""
        for _ in range(_MAX_ROUNDS):
            stale = abs(self.positions - self._slopes_at) > _NEAR
            self._take_slopes(stale)
            for _ in range(_STEPS_PER_ROUND):
                if not self._step(weights):
                    break
            if not (abs(self.positions - self._slopes_at) > _NEAR).any():
                return

    def _step(self, weights: Array) -> bool:
        """Whether the loss fell by enough to try again."""
        positions, errors, loss = self.positions, self.errors, self._loss(weights)
        step = self.linear_step(weights)
        for share in (1, 0.4):
            self.move_to(positions + share * step)
            if self._loss(weights) < loss:
                return bool(self._loss(weights) < 0.99 * loss)
        self.positions, self.errors = positions, errors
        return False

    def _take_slopes(self, stale: Array) -> None:
        for row, target in enumerate(self.targets):
            rows = self.owners == row
            for column in (column for column in target.columns.values() if stale[column]):
                moved, step = self.positions.copy(), _STEP if self.positions[column] < 0.5 else -_STEP
                moved[column] += step
                change = target.errors(self.values(moved)) - self.errors[rows]
                self.slopes[rows, column] = change / step * (abs(change) > _NO_EFFECT)
            self._done += 1
            if self._progress:
                self._progress(self._done, max(_MAX_ROUNDS * len(self.targets), self._done))
        self._slopes_at[stale] = self.positions[stale]

    def _loss(self, weights: Array) -> float:
        """A far-off duration counts by its size, not its square. A far-off pipe counts still less."""
        squares = (self.errors / self._noise) ** 2
        losses = np.where(self.is_headline, 8 * (np.sqrt(1 + squares / 4) - 1), 4 * np.log1p(squares / 4))
        return float(weights @ losses + (((self.positions - self._priors) / PRIOR_SPREAD) ** 2).sum())

    def _scales(self, errors: Array, weights: Array) -> Array:
        """What each figure is multiplied by, for plain least squares to follow the loss near these errors."""
        softening = 1 + (errors / self._noise) ** 2 / 4
        return np.asarray(np.sqrt(weights / softening ** np.where(self.is_headline, 0.5, 1)) / self._noise)

    def linear_step(self, weights: Array) -> Array:
        """The best change of the positions if the slopes held everywhere. It simulates nothing."""
        try:
            from scipy.optimize import lsq_linear
        except ImportError:
            raise InputError("calibration needs SciPy; install npusim with its `fit` extra") from None
        step, pull = np.zeros(len(self.free)), (self._priors - self.positions) / PRIOR_SPREAD
        for _ in range(12):
            scales = self._scales(self.errors + self.slopes @ step, weights)
            wanted, bounds = (
                np.concatenate([-self.errors * scales, pull]),
                (-self.positions, 1 - self.positions),
            )
            step = lsq_linear(self._matrix(scales), wanted, bounds, method="bvls").x
        return step

    def _matrix(self, scales: Array) -> Array:
        return np.vstack([self.slopes * scales[:, None], np.eye(len(self.free)) / PRIOR_SPREAD])

    def spreads(self, weights: Array) -> Array:
        """The standard deviation of each position."""
        matrix = self._matrix(self._scales(self.errors, weights))
        return np.asarray(np.sqrt(np.diag(np.linalg.inv(matrix.T @ matrix))))

    def felt(self, weights: Array) -> Array:
        """Whether any run that counts depends on each parameter."""
        return np.asarray(abs(self.slopes * ((weights > 0) / self._noise)[:, None]).max(axis=0) > 0.05)
