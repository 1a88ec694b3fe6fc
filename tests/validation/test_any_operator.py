"""The study of an operator whose answers can be worked out by hand."""

from dataclasses import replace
from math import inf
from pathlib import Path

import pytest
from validation.toy import toy, write_chip

from npusim import InputError, KernelError
from npusim.analysis.uncertainty import plausible
from npusim.api.validate import validate
from npusim.lang import Clause
from npusim.platforms import load_platform


@pytest.fixture
def chip(tmp_path):
    return write_chip(tmp_path)


def study(operator, chip, **options):
    return validate(operator, platform=chip, l2="cold", **options)


@pytest.mark.parametrize(
    ("threshold", "verdict"), [(200, "too low"), (700, "undecided"), (750, "consistent"), (1500, "too high")]
)
def test_crossover_band_and_verdict(chip, threshold, verdict):
    (row,) = study(toy(threshold), chip).thresholds
    assert (row.vendor_step, row.crossover_step, row.verdict) == (threshold, 800, verdict)
    assert (row.low_step, row.high_step) == pytest.approx((800 * (14 / 16) ** 0.9, 800 * 1.25**0.9), abs=3)
    assert (row.driver.key, row.driver.kernel) == ("scalar.divide_cycles", "divide")
    assert row.driver.crossover_steps == pytest.approx([700, 1000], abs=1)


def test_a_wide_band_decides_nothing_and_says_when_the_vendor_is_right(tmp_path):
    validation = study(toy(500), write_chip(tmp_path, 8, 40))
    (row,) = validation.thresholds
    assert row.verdict == "undecided"
    assert row.driver.vendor_right == pytest.approx((10 / 1.1, 10 * 1.1), rel=0.02)
    assert "the band cannot decide" in " ".join(str(validation).split())
    assert validation.choose(shape="1000x700;700", dtype="float32") == "divide"


def test_a_threshold_at_the_crossover_is_consistent_however_wide_the_band(tmp_path):
    (row,) = study(toy(800), write_chip(tmp_path, 4, 80)).thresholds
    assert row.verdict == "consistent" and row.high_step > 10 * row.low_step


def test_the_band_covers_parameters_that_move_together(tmp_path):
    chip = Path(write_chip(tmp_path, 8, 20))
    chip.write_text(chip.read_text().replace("op_cycles: 1", "op_cycles: {value: 1, range: [1, 1.5]}"))
    (row,) = study(toy(280), chip).thresholds
    chips = [each.hardware.scalar for each in plausible(load_platform(chip), 400, seed=7)]
    inside = [row.low_step <= 50 * each.divide_cycles / each.op_cycles <= row.high_step for each in chips]
    assert sum(inside) / len(inside) == pytest.approx(0.9, abs=0.08)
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
    assert f"none; {always} wins" in str(validation)
    assert validation.choose(shape="100x9000;9000", dtype="float32") == always
    assert validation.choose(shape="9000x9;9", dtype="float32") == always
    validation.plot(tmp_path / "curves.png")


def test_several_crossings_are_reported(chip):
    validation = study(toy(operations=lambda step: 9000 if 300 < step < 380 else 10 * step), chip)
    (row,) = validation.thresholds
    assert row.crossover_step == 800 and len(row.crossings) == 3


def test_regret_and_recommendation(chip):
    validation = study(toy(200), chip)
    (row,), (advice,) = validation.thresholds, validation.recommendations
    regrets = [max(800 / step, 1) if step >= 200 else 1 for step in row.grid_steps]
    assert row.worst_regret == pytest.approx(4, rel=1e-3) and row.worst_shape.endswith("x200;200")
    assert row.mean_regret == pytest.approx(sum(regrets) / len(regrets), rel=1e-3)
    assert advice.step == pytest.approx(800, rel=0.06)
    assert advice.recommended.worst < 1.06 < advice.vendor.mean
    assert advice.vendor.worst_at.shape != row.worst_shape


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
    assert validation.choose(shape="100x300;300", dtype="float32") == "multiply"


def test_a_clause_that_matters_only_beside_a_new_threshold_is_not_called_redundant(chip):
    narrow = Clause("narrow", lambda call, plan: plan.tiling["step"] < 400, "divide")
    (finding,) = study(toy(200, clauses=[narrow]), chip).clauses
    assert finding.finding == "costs time"


def test_a_kernel_that_cannot_run_beyond_its_threshold(chip):
    (row,) = study(toy(500, fits=500), chip).thresholds
    assert (row.verdict, row.limit_step, row.crossover_step, row.worst_regret) == ("consistent", 500, None, 1)
    (row,) = study(toy(200, fits=500), chip, rule=600).thresholds
    assert (row.verdict, row.rule.verdict, row.rule.regret.worst) == ("too low", "too high", inf)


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
    assert "Skipped 1: the tensors need" in validation.details()


def test_jobs_change_nothing_and_progress_reaches_its_total(chip):
    seen = []
    both = validate(
        toy(), platform=chip, dtype="int8,float32", jobs=2, progress=lambda *pair: seen.append(pair)
    )
    assert both.to_dict() == validate(toy(), platform=chip, dtype=["int8", "float32"]).to_dict()
    assert seen == [(0, 1), (1, 1)]
    assert list(both.table["l2"]) == ["cold", "warm"] * 2


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (replace(toy(), study=None), "states no rule"),
        (toy(below="mul"), "two different kernels"),
        (toy(clauses=[Clause("x", lambda call, plan: True, "other")]), "choose from multiply, divide"),
        (toy(planned=lambda call: "divide"), "but its plan picks divide"),
        (toy(100_000), "outside the width axis"),
        (toy(facts={"a b": len}), "needs a lower-case"),
        (toy(dtypes=()), "at least one dtype"),
    ],
)
def test_a_faulty_statement_is_refused(chip, operator, message):
    with pytest.raises(InputError, match=message):
        study(operator, chip)
