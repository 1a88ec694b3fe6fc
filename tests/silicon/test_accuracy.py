"""The shipped platforms against the published runs. The limits are the project's targets."""

from itertools import pairwise

import pytest
import yaml

import npusim
from npusim.studies.calibration.correlation import compare_run
from npusim.studies.calibration.runs import read_runs


@pytest.fixture(scope="module")
def correlation():
    return npusim.correlate()


@pytest.mark.parametrize(
    ("use", "count", "mean", "worst"), [("calibrate", 32, 0.05, 0.15), ("holdout", 16, 0.08, 0.20)]
)
def test_headline_error(correlation, use, count, mean, worst):
    errors = correlation.by_use[use]
    assert errors.count == count
    assert errors.mean_error <= mean
    assert errors.worst_error <= worst


def test_pipe_error(correlation):
    assert correlation.pipes.mean_error <= 0.15


def test_only_closed_kernels_are_left_out(correlation):
    assert len(correlation.runs) == 84
    assert {run.structure for run in correlation.runs if run.reason} == {"builtin", "copy_small"}


def test_no_calibrated_result_is_far_off(correlation):
    assert max(abs(run.error) for run in correlation.runs if run.confidence == "calibrated") <= 0.20
    assert sum(run.confidence == "calibrated" for run in correlation.runs) > 30


def test_each_add_step_that_gains_on_the_chip_gains_in_the_model(correlation):
    steps = [run for run in correlation.runs if run.id.startswith("a2_add_case")]
    gains = [(a, b) for a, b in pairwise(steps) if b.measured_us < 0.95 * a.measured_us]
    assert len(gains) == 4
    assert all(b.predicted_us < 0.97 * a.predicted_us for a, b in gains)


def test_the_shortcuts_hold_on_the_runs_with_long_scalar_loops(correlation):
    fast = {run.id: run.predicted_us for run in correlation.runs}
    for run in read_runs():
        if run.structure == "gm_store_stream" and not run.params["preload_lines"]:
            assert fast[run.id] == pytest.approx(compare_run(run, exact=True).predicted_us, rel=0.005)


def test_the_plot_shows_every_modelled_run(correlation, tmp_path):
    figure = correlation.plot(tmp_path / "accuracy.svg")
    assert (
        sum(len(dots.get_offsets()) for dots in figure.axes[0].collections)
        == correlation.table.predicted_us.count()
    )
    assert (figure.axes[0].get_xscale(), figure.axes[0].get_yscale()) == ("log", "log")


def test_the_bundled_figures_are_the_published_ones(shared):
    def figures(runs):
        return [(run.id, run.soc, run.use, run.params, run.measured_us) for run in runs]

    published = shared / "silicon" / "runs.yaml"
    assert figures(read_runs()) == figures(read_runs(published))
    assert {run.source for run in read_runs()} == yaml.safe_load(published.read_text())["sources"].keys()
