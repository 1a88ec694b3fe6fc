"""Finding the least of many times while measuring few.

Each candidate has a lower bound, and is never measured once a time is at or under that. Among the rest, a
Gaussian process predicts how far each lies above its bound, and the next to be measured are those that might
be fastest. Nothing is random, and the batches do not depend on the number of processes.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np

from npusim.dtypes import Array

_LEAST_BATCH, _MOST_ROUNDS = 4, 24
_LENGTHS, _NOISES = (0.4, 0.8, 1.6, 3.2), (1e-4, 1e-3, 1e-2, 1e-1)
_OPTIMISM = 2.0  # standard deviations, at the start; the last batch only exploits
_FIRST_SPREAD = 0.2
_TELLING_SHARE = 0.7
_MOST_FITTED = 200
_MOST_EXCESS = np.log(3)

Measure = Callable[[Sequence[int]], Sequence[float]]
"""The times of some candidates. One that cannot run takes infinitely long."""


def search(
    features: Array, bounds: Array, budget: int, measure: Measure, known: Mapping[int, float]
) -> dict[int, float]:
    """The times of up to `budget` candidates, those `known` included. Features lie between 0 and 1."""
    times = dict(known)
    batch = max(_LEAST_BATCH, -(-budget // _MOST_ROUNDS))
    while len(times) < budget:
        is_open = bounds < min(times.values(), default=np.inf)
        is_open[list(times)] = False
        if not is_open.any():
            break
        count = min(batch, budget - len(times), int(is_open.sum()))
        optimism = _OPTIMISM * (1 - (len(times) + count) / budget)
        chosen = _most_promising(features, bounds, times, np.flatnonzero(is_open), count, optimism)
        times |= zip(chosen, measure(chosen), strict=True)
    return times


def _most_promising(
    features: Array, bounds: Array, times: Mapping[int, float], among: Array, count: int, optimism: float
) -> list[int]:
    # A bound far below the best time says nothing about which candidate is faster.
    least = min((time for time in times.values() if time < np.inf), default=bounds.min())
    floor = np.log(np.maximum(bounds, max(_TELLING_SHARE * least, 1e-9)))
    seen = sorted((index for index in times if times[index] > 0), key=times.__getitem__)[:_MOST_FITTED]
    # One that cannot run counts as slow, so that the search leaves its neighbourhood.
    excess = np.minimum(np.log([times[index] for index in seen]) - floor[seen], _MOST_EXCESS)
    level = float(excess.mean()) if seen else 0.0
    length, noise, spread = _fit(features[seen], excess - level)
    points = features[among]
    root = np.linalg.cholesky(_likeness(features[seen], features[seen], length) + noise * np.eye(len(seen)))
    explained = np.linalg.solve(root, _likeness(features[seen], points, length))
    mean = floor[among] + np.maximum(level + explained.T @ np.linalg.solve(root, excess - level), 0)
    chosen: list[int] = []
    for _ in range(count):
        variance = np.maximum(1 - (explained**2).sum(axis=0), 0)
        hope = np.round(mean - optimism * spread * np.sqrt(variance), 9)  # the same choice with any BLAS
        hope[chosen] = np.inf
        chosen.append(pick := int(hope.argmin()))
        # Measuring it will tell about its neighbours too, so the rest of the batch looks elsewhere.
        shared = _likeness(points[[pick]], points, length) - explained[:, pick] @ explained
        explained = np.vstack([explained, shared / np.sqrt(variance[pick] + noise)])
    return [int(index) for index in among[chosen]]


def _fit(points: Array, values: Array) -> tuple[float, float, float]:
    """The likeliest length and noise of the process, and its standard deviation."""
    if len(values) < 2 * _LEAST_BATCH or not values.any():
        return _LENGTHS[1], _NOISES[2], _FIRST_SPREAD
    fits = []
    for length, noise in product(_LENGTHS, _NOISES):
        root = np.linalg.cholesky(_likeness(points, points, length) + noise * np.eye(len(values)))
        spread = float(np.sqrt(np.mean(np.linalg.solve(root, values) ** 2)))
        fits.append((np.log(spread) + np.log(root.diagonal()).mean(), length, noise, spread))
    return min(fits)[1:]


def _likeness(first: Array, second: Array, length: float) -> Array:
    """Matérn's kernel of order 3/2, which allows the kinks that a ragged last tile makes."""
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    distance = np.sqrt(3 * np.maximum(squares, 0)) / length
    return np.asarray((1 + distance) * np.exp(-distance))
