import random
from functools import cache
from math import inf, log, sin

import pytest

from npusim.studies.thresholds.band import Band
from npusim.studies.thresholds.search import Curve, search

SCAN = (4, 16, 64, 256, 1024, 4096)


def loss(lead, threshold):
    """The slow twin: the log regret of a threshold over every step, weighted as a logarithmic axis is."""
    return sum(max(-lead(s) if s < threshold else lead(s), 0) / s for s in range(SCAN[0], SCAN[-1] + 1))


@pytest.mark.parametrize("seed", range(20))
def test_on_a_jagged_curve_the_search_ends_on_a_crossing_as_good_as_the_best(seed):
    rng = random.Random(seed)
    centre, noise = rng.uniform(20, 2000), [rng.uniform(-0.04, 0.04) for _ in range(SCAN[-1] + 1)]

    def lead(step):
        return log(centre / step) + noise[step]

    curve = search(lead, SCAN)
    before, step = curve.around(curve.threshold())
    assert before == step - 1 and lead(before) > 0 >= lead(step)
    assert len(curve.steps) < 30
    best = min(
        loss(lead, other) for other in range(int(centre * 0.95), int(centre * 1.05) + 2, 1 + step // 100)
    )
    assert loss(lead, step) < best + 0.003


def test_a_crossing_between_two_close_scanned_steps_is_found():
    curve = search(lambda step: 0.05 - 0.1 * (100 < step < 200), SCAN)
    assert len(curve.crossings()) == 2


def test_the_threshold_is_the_crossing_that_saves_most():
    curve = search(lambda step: sin(2 * log(step)) + 0.3 * (step < 1200) - 0.3, range(4, 4096, 8))
    assert len(curve.crossings()) > 2
    best = curve.threshold()
    assert curve.at(best) == pytest.approx(0, abs=1e-6)
    lead = cache(curve.at)
    assert loss(lead, best) <= min(loss(lead, other) for other in curve.crossings()) + 0.01


def test_without_a_crossing_the_threshold_is_off_the_axis():
    assert Curve({2: 1.0, 8: 0.5}).threshold() == inf
    assert Curve({2: -1.0, 8: -0.5}).threshold() == 0
    assert Curve({2: 1.0, 8: 0.5}).threshold(-0.75) == pytest.approx(4)


def test_steps_that_cannot_run_are_left_out():
    curve = search(lambda step: None if step % 2 else log(301 / step), SCAN)
    assert all(step % 2 == 0 for step in curve.steps)
    assert curve.threshold() == pytest.approx(301, abs=1)


@pytest.mark.parametrize(
    ("low", "high", "threshold", "verdict"),
    [
        (100, 200, 99, "too low"),
        (100, 200, 100, "consistent"),
        (100, 200, 200, "consistent"),
        (100, 200, 201, "too high"),
        (100, 201, 150, "undecided"),
        (100, inf, 150, "undecided"),
        (0, 200, 150, "undecided"),
        (inf, inf, 150, "too low"),
        (0, 0, 150, "too high"),
    ],
)
def test_verdicts(low, high, threshold, verdict):
    assert Band(Curve({2: 1.0, 1000: 1.0}), low, high).verdict(threshold) == verdict


def test_a_threshold_at_which_the_kernels_tie_is_not_called_wrong():
    assert Band(Curve({2: 0.03, 1000: 0.02}), inf, inf).verdict(150) == "consistent"
