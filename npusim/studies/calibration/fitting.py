"""Least squares on the logarithms of times, with a weak prior that holds what the runs say nothing about."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import exp, log

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.platforms.parameters import Parameter
from npusim.progress import Progress
from npusim.studies.calibration.replay import PIPE_FIGURES, Replay
from npusim.timing.parameters_used import parameters_used

HEADLINE_NOISE = 0.03
"""The scatter of a headline time around the model. Published runs repeat within about 2%."""
DETAIL_NOISE = 0.08
DETAIL_SHARE = 0.04
"""A pipe or phase is fitted too if it takes this share of its run."""
PRIOR_SPREAD = 12**-0.5
"""The standard deviation of an even spread over a parameter's limits, which are scaled to 0 and 1."""

_STEP = 0.04
_MAX_ROUNDS = 12
_NO_EFFECT = 1e-3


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
    """One run's measured figures, and the free parameters that reach it."""

    def __init__(self, replay: Replay, free: Mapping[str, int]) -> None:
        self.replay = replay
        run, platform = replay.run, replay.launch.platform
        assert run.headline
        measured = {name: value for name, value in run.measured_us.items() if value}
        details = [
            name
            for name in (*PIPE_FIGURES, "issue_phase")
            if measured.get(name, 0) >= DETAIL_SHARE * measured[run.headline]
        ]
        simulated = replay.time(platform.hardware)
        self.names = [run.headline, *(name for name in details if simulated.get(name))]
        self._measured = np.array([measured[name] for name in self.names])
        self._noise = np.array([HEADLINE_NOISE] + [DETAIL_NOISE] * (len(self.names) - 1))
        used = parameters_used(
            replay.program, platform.hardware, [key for key in free if key not in replay.overrides]
        )
        self.columns = {key: free[key] for key in used}

    def residuals(self, values: Sequence[float]) -> Array:
        """Log errors in units of their noise, the headline first."""
        changes = {key: values[column] for key, column in self.columns.items()}
        figures = self.replay.time(self.replay.launch.platform.override(changes).hardware)
        errors: Array = (
            np.log(np.array([figures[name] for name in self.names]) / self._measured) / self._noise
        )
        return errors


@dataclass(frozen=True)
class Solution:
    positions: Array
    spreads: Array  # standard deviations of the positions
    felt: Array  # whether any run depends on each parameter


class Problem:
    def __init__(
        self, targets: Sequence[Target], free: Sequence[Free], priors: Array, progress: Progress | None
    ):
        self._targets, self._free, self._priors, self._progress = targets, free, priors, progress
        self._idle: set[tuple[int, int]] = set()  # a target and a column that has no effect on it
        self._latest: tuple[bytes, list[Array]] = (b"", [])
        self._rounds = 0

    def _values(self, positions: Array) -> list[float]:
        return [free.value(float(position)) for free, position in zip(self._free, positions, strict=True)]

    def _errors(self, positions: Array) -> list[Array]:
        if self._latest[0] != positions.tobytes():
            values = self._values(positions)
            self._latest = positions.tobytes(), [target.residuals(values) for target in self._targets]
        return self._latest[1]

    def mean_error(self, positions: Array) -> float:
        return float(
            np.mean([abs(exp(errors[0] * HEADLINE_NOISE) - 1) for errors in self._errors(positions)])
        )

    def _residuals(self, positions: Array) -> Array:
        return np.concatenate(
            [*map(_softened, self._errors(positions)), (positions - self._priors) / PRIOR_SPREAD]
        )

    def _jacobian(self, positions: Array) -> Array:
        blocks = []
        for row, (target, base) in enumerate(zip(self._targets, self._errors(positions), strict=True)):
            block = np.zeros((len(base), len(positions)))
            for column in target.columns.values():
                if (row, column) in self._idle:
                    continue
                moved, step = positions.copy(), _STEP if positions[column] < 0.5 else -_STEP
                moved[column] += step
                errors = target.residuals(self._values(moved))
                block[:, column] = (_softened(errors) - _softened(base)) / step
                if self._rounds and abs(errors - base).max() < _NO_EFFECT:
                    self._idle.add((row, column))
            blocks.append(block)
            if self._progress:
                self._progress(self._rounds * len(self._targets) + row + 1, _MAX_ROUNDS * len(self._targets))
        self._rounds += 1
        return np.vstack([*blocks, np.eye(len(positions)) / PRIOR_SPREAD])

    def solve(self, start: Array) -> Solution:
        try:
            from scipy.optimize import least_squares
        except ImportError:
            raise InputError("calibration needs SciPy; install npusim with its `fit` extra") from None
        found = least_squares(
            _shifted(self._residuals),
            start + 1,
            _shifted(self._jacobian),
            bounds=(1, 2),
            method="dogbox",
            ftol=2e-3,
            xtol=1e-3,
            max_nfev=_MAX_ROUNDS,
        )
        jacobian = np.asarray(found.jac)
        spreads = np.sqrt(np.diag(np.linalg.inv(jacobian.T @ jacobian)))
        return Solution(found.x - 1, spreads, abs(jacobian[: -len(start)]).max(axis=0) > 0.05)


def _shifted(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """SciPy's first trust region is as large as the start's norm, so it sees the positions plus one."""
    return lambda positions: function(positions - 1)


def _softened(errors: Array) -> Array:
    """A pipe that is far off shows a missing mechanism, and must not drag the rest: it gets a Cauchy loss."""
    details = np.sign(errors[1:]) * np.sqrt(4 * np.log1p(errors[1:] ** 2 / 4))
    return np.concatenate([errors[:1], details])
