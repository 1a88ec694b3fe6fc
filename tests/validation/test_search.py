import random
from functools import cache
from math import inf, log, sin

import pytest

from npusim.studies.thresholds.band import Band
from npusim.studies.thresholds.search import Curve, search

SCAN = (4, 16, 64, 256, 1024, 4096)
STEPS = range(4, 4097)


def loss(lead, threshold):
    """The slow twin: the log regret of a threshold over every step, weighted as a logarithmic axis is."""
    return sum(max(-lead(s) if s < threshold else lead(s), 0) / s for s in range(SCAN[0], SCAN[-1] + 1))


@pytest.mark.parametrize("seed", range(20))
def test_on_a_jagged_curve_the_search_ends_on_a_crossing_as_good_as_the_best(seed):
    rng = random.Random(seed)
    centre, noise = rng.uniform(20, 2000), [rng.uniform(-0.04, 0.04) for _ in range(SCAN[-1] + 1)]

    def lead(step):
        return log(centre / step) + noise[step]

    curve = search(lead, SCAN, STEPS)
    before, step = curve.around(curve.threshold())
    assert before == step - 1 and lead(before) > 0 >= lead(step)
    assert len(curve.steps) < 30
    best = min(
        loss(lead, other) for other in range(int(centre * 0.95), int(centre * 1.05) + 2, 1 + step // 100)
    )
    assert loss(lead, step) < best + 0.003


def test_a_crossing_between_two_close_scanned_steps_is_found():
    curve = search(lambda step: 0.05 - 0.1 * (100 < step < 200), SCAN, STEPS)
    assert len(curve.crossings()) == 2


def test_the_threshold_is_the_crossing_that_saves_most():
    curve = search(lambda step: sin(2 * log(step)) + 0.3 * (step < 1200) - 0.3, range(4, 4096, 8), STEPS)
    assert len(curve.crossings()) > 2
    best = curve.threshold()
    assert curve.at(best) == pytest.approx(0, abs=1e-6)
    lead = cache(curve.at)
    assert loss(lead, best) <= min(loss(lead, other) for other in curve.crossings()) + 0.01


def test_without_a_crossing_the_threshold_is_off_the_axis():
    assert Curve({2: 1.0, 8: 0.5}).threshold() == inf
    assert Curve({2: -1.0, 8: -0.5}).threshold() == 0
    assert Curve({2: 1.0, 8: 0.5}).shifted(Curve({1: -0.75})).threshold() == pytest.approx(4)


def test_steps_that_cannot_run_are_left_out():
    curve = search(lambda step: None if step % 2 else log(301 / step), SCAN, STEPS)
    assert all(step % 2 == 0 for step in curve.steps)
    assert curve.threshold() == pytest.approx(301, abs=1)


def test_one_odd_stride_does_not_move_the_curve_around_it():
    curve = search(lambda step: log(900 / step) - 1.5 * (step == 256), SCAN, STEPS)
    assert curve.threshold() == pytest.approx(900, abs=1)
    assert curve.at(400) == pytest.approx(log(900 / 400))


@pytest.mark.parametrize("seed", range(5))
def test_small_steps_in_a_curve_do_not_trip_the_search(seed):
    def lead(step):
        return log(700 / step) + random.Random(seed * 1000 + step // 13).uniform(-0.02, 0.02)

    curve = search(lead, SCAN, STEPS)
    assert curve.threshold() == pytest.approx(700, rel=0.025) and len(curve.steps) < 25


def test_the_search_does_not_creep_along_a_jump():
    curve = search(lambda step: (0.0005 if step < 3000 else -0.01) + 0.5 * (step < 100), SCAN, STEPS)
    assert curve.around(curve.threshold()) == (2999, 3000) and len(curve.steps) < 36


def test_noise_on_a_level_curve_is_no_crossover():
    assert search(lambda step: random.Random(step).uniform(-0.019, 0.019), SCAN, STEPS).threshold() in (
        0,
        inf,
    )


def test_only_the_steps_of_the_axis_are_tried():
    curve = search(lambda step: log(300 / step), SCAN[1:], range(16, 4097, 16))
    assert curve.around(curve.threshold()) == (288, 304)


def band(lead, width):
    curve = Curve({step: lead(step) for step in (10, 100, 200, 400, 800, 1600, 8000)})
    return Band(curve, curve.shifted(Curve({1: -width})), curve.shifted(Curve({1: width})))


@pytest.mark.parametrize(
    ("width", "threshold", "verdict"),
    [
        (1, 800, "consistent"),
        (1, 740, "consistent"),
        (1, 700, "undecided"),
        (0.3, 640, "undecided"),
        (0.3, 560, "undecided"),
        (0.3, 530, "too low"),
        (0.3, 1150, "undecided"),
        (0.3, 1250, "too high"),
        (0, 700, "too low"),
    ],
)
def test_verdicts(width, threshold, verdict):
    assert band(lambda step: log(800 / step), width).verdict(threshold) == verdict


def test_kernels_that_tie_along_the_whole_axis_leave_every_threshold_right():
    assert {band(lambda step: 0.02, 0.5).verdict(step) for step in (5, 150, 9000)} == {"consistent"}


def test_a_tie_at_the_threshold_does_not_excuse_a_loss_beyond_it():
    def lead(step):
        return 0.5 if step in (400, 800) else 0.01 if step < 400 else -0.5

    assert band(lead, 0.1).verdict(150) == "too low"
