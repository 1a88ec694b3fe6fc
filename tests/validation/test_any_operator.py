"""The study of an operator whose answers can be worked out by hand."""

from dataclasses import replace
from math import exp, hypot, log
from pathlib import Path

import pytest
from validation.toy import toy, write_chip

from npusim import InputError, KernelError
from npusim.api.validate import validate
from npusim.lang import Clause


@pytest.fixture
def chip(tmp_path):
    return write_chip(tmp_path)


def study(operator, chip, **options):
    return validate(operator, platform=chip, l2="cold", **options)


@pytest.mark.parametrize(
    ("threshold", "verdict"), [(200, "too low"), (750, "consistent"), (1500, "too high")]
)
def test_crossover_band_and_verdict(chip, threshold, verdict):
    (row,) = study(toy(threshold), chip).thresholds
    assert (row.vendor_step, row.crossover_step, row.verdict) == (threshold, 800, verdict)
    assert (row.low_step, row.high_step) == pytest.approx((700, 1000), abs=2)
    assert (row.driver.key, row.driver.kernel) == ("scalar.divide_cycles", "divide")
    assert row.driver.crossover_steps == pytest.approx([700, 1000], abs=1)


def test_a_wide_band_decides_nothing_and_says_when_the_vendor_is_right(tmp_path):
    validation = study(toy(500), write_chip(tmp_path, 8, 40))
    (row,) = validation.thresholds
    assert row.verdict == "undecided"
    assert row.driver.vendor_right == pytest.approx((10 / 1.1, 10 * 1.1), rel=0.02)
    assert "too wide to decide" in " ".join(str(validation).split())


def test_two_parameters_add_in_quadrature_and_may_be_needed_together(tmp_path):
    chip = Path(write_chip(tmp_path, 8, 20))
    chip.write_text(chip.read_text().replace("op_cycles: 1", "op_cycles: {value: 1, range: [1, 1.5]}"))
    (row,) = study(toy(280), chip).thresholds
    assert row.low_step == pytest.approx(800 / exp(hypot(log(2), log(1.5))), abs=2)
    assert row.driver.vendor_right is None
    assert row.driver.vendor_right_with == {"scalar.divide_cycles": 8, "scalar.op_cycles": 1.5}


def test_a_value_that_the_user_sets_is_certain(chip, tmp_path):
    validation = study(toy(), chip, overrides={"scalar.divide_cycles": 8})
    (row,) = validation.thresholds
    assert (row.low_step, row.crossover_step, row.high_step, row.driver) == (400, 400, 400, None)
    with pytest.raises(InputError, match="nothing to measure"):
        validation.save_runs(tmp_path / "runs.yaml")


@pytest.mark.parametrize(
    ("operations", "always", "verdict"), [(100, "multiply", "too low"), (10**6, "divide", "too high")]
)
def test_no_crossing(chip, tmp_path, operations, always, verdict):
    validation = study(toy(operations=lambda step: operations), chip)
    (row,) = validation.thresholds
    assert (row.crossover_step, row.low_step, row.high_step, row.crossings) == (None, None, None, [])
    assert (row.always, row.verdict) == (always, verdict)
    assert "do not cross" in str(validation)
    assert validation.recommendations[0].recommended.worst == 1
    validation.plot(tmp_path / "curves.png")


def test_several_crossings_are_reported(chip):
    validation = study(toy(operations=lambda step: 9000 if 300 < step < 380 else 10 * step), chip)
    (row,) = validation.thresholds
    assert row.crossover_step == 800 and len(row.crossings) == 3
    assert "The curves are jagged" in str(validation)


def test_regret_and_recommendation(chip):
    validation = study(toy(200), chip)
    (row,), (advice,) = validation.thresholds, validation.recommendations
    regrets = [max(800 / step, 1) if step >= 200 else 1 for step in row.grid_steps]
    assert row.worst_regret == pytest.approx(4, rel=1e-3) and row.worst_shape.endswith("x200;200")
    assert row.mean_regret == pytest.approx(sum(regrets) / len(regrets), rel=1e-3)
    assert advice.step == 800
    assert advice.recommended.worst == 1 < advice.vendor.mean
    assert advice.vendor.worst_at.step not in row.grid_steps


@pytest.mark.parametrize("rule", [1600, "1600", {"fp32": 1600}, {"int32": 1600}])
def test_a_threshold_of_the_user_is_tried_at_its_own_edge(chip, rule):
    validation = study(toy(200), chip, rule=rule)
    (row,) = validation.thresholds
    assert (row.rule.step, row.rule.verdict, row.rule.regret.worst_at.step) == (1600, "too high", 1599)
    assert validation.worst_regret == pytest.approx(1599 / 800, rel=1e-3)
    assert row.worst_regret == pytest.approx(4, rel=1e-3)


def test_a_function_as_the_rule(chip):
    def rule(call):
        return "multiply" if call.tiling["step"] * call.itemsize < 3200 else "divide"

    validation = study(toy(200), chip, rule=rule, jobs=2)
    assert validation.worst_regret == 1 and validation.thresholds[0].rule.step is None
    with pytest.raises(InputError, match="choose from multiply, divide"):
        study(toy(), chip, rule=lambda call: True)
    with pytest.raises(KernelError, match=r"test_any_operator\.py:\d+: AttributeError"):
        study(toy(), chip, rule=lambda call: call.nothing)


def test_clauses(chip):
    def large(call, plan=None):
        return call.shapes[0][0] * call.shapes[0][1] > 100_000

    clauses = [
        Clause("large", large, "divide"),
        Clause("narrow", lambda call, plan: plan.tiling["step"] < 1000, "divide"),
        Clause("always", lambda call, plan: True, "divide"),
    ]

    def planned(call):
        return "multiply" if large(call) and call.shapes[0][1] < 800 else "divide"

    validation = study(toy(planned=planned, clauses=clauses), chip)
    size, narrow = validation.clauses
    assert (size.finding, narrow.finding, narrow.price) == ("costs time", "redundant", None)
    assert size.price.worst == pytest.approx(800 / 200, rel=1e-3)
    assert validation.recommendations[0].relaxed.worst == 1 < validation.recommendations[0].recommended.worst


def test_candidates(chip):
    quick, never = study(toy(), chip).candidates
    speedups = {trial.at.step: trial.speedup for trial in quick.trials}
    assert speedups == pytest.approx({50: 500 / 4000, 800: 2, 9734: 2}, rel=1e-3)
    assert (never.trials, never.refused) == ([], "it never runs")


def test_cases_are_scored_and_decide_the_gate(chip, tmp_path):
    cases = tmp_path / "cases.csv"
    cases.write_text("shape,dtype\n10x400;400,float32\n10x100;100,\n100000000x100000;100000,int8\n")
    validation = study(toy(200), chip, cases=cases)
    (workload,) = validation.workloads
    assert (workload.cases, sum(workload.skipped.values())) == (2, 1)
    assert workload.scores["vendor"].total == pytest.approx((8000 + 1000) / (4000 + 1000), rel=1e-3)
    assert workload.scores["recommended"].total == 1
    assert validation.worst_regret == pytest.approx(2, rel=1e-3)
    assert "Skipped 1: the tensors need" in str(validation)


def test_jobs_change_nothing_and_progress_reaches_its_total(chip):
    seen = []
    both = validate(
        toy(), platform=chip, dtype="int8,float32", jobs=2, progress=lambda *pair: seen.append(pair)
    )
    assert both.to_dict() == validate(toy(), platform=chip, dtype=["int8", "float32"]).to_dict()
    assert seen == [(done, 3) for done in range(4)]
    assert list(both.table["l2"]) == ["cold", "warm"] * 2


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (replace(toy(), study=None), "states no rule"),
        (toy(below="mul"), "two different kernels"),
        (toy(clauses=[Clause("x", lambda call, plan: True, "other")]), "choose from multiply, divide"),
        (toy(planned=lambda call: "divide"), "but its plan picks divide"),
        (toy(100_000), "outside the width axis"),
        (toy(dtypes=()), "at least one dtype"),
    ],
)
def test_a_faulty_statement_is_refused(chip, operator, message):
    with pytest.raises(InputError, match=message):
        study(operator, chip)
