"""The shipped platforms against the published runs. The limits are the project's targets."""

import re
from itertools import pairwise

import pytest

from npusim.api.correlate import Correlation
from npusim.studies.calibration.correlation import compare_run, with_left_out
from npusim.studies.calibration.runs import read_runs

SLOW = re.compile(r"cummin_batched_large|transpose_add|attention|gate_|fourier|erfc_large|_96c_\d+k_preload")
"""These take minutes together. docs/accuracy.md has the figures over all runs."""


@pytest.fixture(scope="module")
def correlation():
    return Correlation(
        [with_left_out(compare_run(run), run) for run in read_runs() if not SLOW.search(run.id)]
    )


def test_errors_with_each_kernel_left_out(correlation):
    assert correlation.left_out["all"].count == 93
    assert correlation.left_out["all"].mean_error <= 0.10
    assert correlation.left_out["pipes"].mean_error <= 0.20


def test_the_samples_and_microbenchmarks(correlation):
    errors = [
        abs(run.error)
        for run in correlation.runs
        if run.use in ("calibrate", "holdout") and not run.structure.startswith("everyday.")
    ]
    assert sum(errors) / len(errors) <= 0.08
    assert max(errors) <= 0.20


def test_the_intervals_are_narrow_and_hold(correlation):
    assert min(correlation.intervals.cover, correlation.intervals.left_out_cover) >= 0.85
    assert correlation.intervals.median_width <= 1.5


def test_only_closed_kernels_are_not_modelled(correlation):
    assert {run.structure for run in correlation.runs if run.reason} == {"builtin", "copy_small"}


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
        return [(run.id, run.soc, run.launch, run.params, run.measured_us) for run in runs]

    published = [read_runs(shared / "silicon" / name) for name in ("runs.yaml", "kernels/runs.yaml")]
    assert figures(read_runs()) == figures(published[0] + published[1])
