"""The search against its slow twin, a sweep of the whole space."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import npusim
from npusim import tune
from npusim.analysis.uncertainty import tied
from npusim.launch.launch import prepare
from npusim.launch.operators import load_operator
from npusim.studies.tuning.search import search

SCALE = Path(npusim.__file__).parent / "kernels" / "examples" / "scale.py"
ADD = {"platform": "a2", "shape": 30_001, "dtype": "fp16"}
WORDS = "tune add --platform a2 --shape 30001 --dtype fp16"
SPACES = {
    "add": {"platform": "kirin", "shape": 30_011, "tile": range(256, 16385, 256), "buffers": [1, 2, 3, 4]},
    SCALE: {
        "platform": "a2",
        "shape": "23x1001",
        "tile": range(512, 16385, 512),
        "overrides": {"cores": "1:7"},
    },
    "add_scalar": {
        "platform": "a2",
        "shape": 20_011,
        "tile": range(1024, 20481, 1024),
        "buffers": [1, 2],
        "overrides": {"cores": [1, 3]},
        "kernel": "count,strided,sync",
    },
}


@pytest.mark.parametrize("operator", SPACES, ids=lambda operator: Path(operator).stem)
def test_a_quarter_of_the_launches_comes_within_two_per_cent(operator):
    options = SPACES[operator] | {"dtype": "fp16"}
    table, found = npusim.sweep(operator, **options), tune(operator, **options)
    assert found.points == len(table) > 200 and found.infeasible == table["error"].notna().sum()
    assert found.simulated <= len(table) / 4
    assert 1 <= found.best.duration_us / table["duration_us"].min() <= 1.02


@pytest.mark.parametrize("seed", range(5))
def test_with_enough_budget_the_bounds_never_rule_out_the_best(seed):
    rng = np.random.default_rng(seed)
    times = rng.uniform(1, 3, 60)
    bounds = times * rng.uniform(0.5, 1, 60)
    times[rng.integers(60)] = np.inf
    measured = search(rng.random((60, 2)), bounds, 60, lambda indices: times[indices], {})
    assert min(measured.values()) == times.min() and len(measured) < 45


def test_the_report_agrees_with_single_launches(cli):
    words = f"{WORDS} --attr tile=64,4096,8192,64000 --attr buffers=1 --set cores=2,8 --launch first"
    report = cli(f"{words} --json").json
    best = report["best"]
    options = ADD | {"launch": "first", "buffers": 1}
    alone = npusim.simulate(
        "add", kernel=best["kernel"], overrides=best["overrides"], **options | best["attrs"]
    )
    assert (best["duration_us"], best["diagnosis"]["cause"]) == (alone.duration_us, alone.diagnosis.cause)
    assert report["gain"] == npusim.simulate("add", **options).duration_us / alone.duration_us
    assert report["bound_us"] == max(alone.lower_bounds_us.values())
    assert (report["points"], report["infeasible"]) == (8, 2) and report["pruned"] + report["simulated"] == 6
    assert report["ties"]
    for tie in report["ties"]:
        assert tied(alone, npusim.simulate("add", overrides=tie["overrides"], **options | tie["attrs"]))
    assert 64 not in [tie["attrs"]["tile"] for tie in report["ties"]]
    text = cli(words).out
    assert (
        f"tile={best['attrs']['tile']}, cores={best['overrides']['cores']}" in text and "UB overflow" in text
    )


def test_declared_ranges_and_core_counts_need_no_option():
    operator = replace(load_operator("add"), ranges={"tile": [512, 8192], "buffers": "1:2"})
    found = tune(operator, buffers=2, **ADD)
    assert list(found.space) == ["tile", "cores"] and found.space["cores"][-1] == 48
    assert list(tune(operator, buffers=[1, 3], **ADD).space) == ["buffers"]
    with pytest.raises(npusim.InputError, match=r"in the ranges of add: .*did you mean tile"):
        tune(replace(operator, ranges={"tiles": [1]}), **ADD)


def test_it_keeps_its_budget_and_is_the_same_in_several_processes():
    options, calls = ADD | {"tile": range(512, 16385, 512), "buffers": [1, 2], "budget": 9}, []
    found = tune("add", progress=lambda *call: calls.append(call), **options)
    assert found.simulated == 9 and calls == sorted(calls) and calls[-1][0] == calls[-1][1]
    assert tune("add", jobs=2, **options).to_dict() == found.to_dict()


@pytest.mark.parametrize("weights", [(1000, 1), (1, 1000)])
def test_each_case_has_its_tiling_and_the_weights_choose_one_for_all(weights):
    cases = [
        {"shape": shape, "weight": weight} for shape, weight in zip(("2000", "900001"), weights, strict=True)
    ]
    options = {
        "platform": "a2",
        "dtype": "fp16",
        "cases": cases,
        "tile": [1024, 8192],
        "overrides": {"cores": [1, 16]},
    }
    found = tune("add", **options)
    times = npusim.sweep("add", **options).pivot(
        index=["attr_tile", "set_cores"], columns="shape", values="duration_us"
    )
    assert found.best.duration_us == pytest.approx((times @ weights).min() / sum(weights))
    assert list(found.table["duration_us"]) == list(times.min())
    assert list(found.table["tiling_tile_length"]) == [tile for tile, _ in times.idxmin()]
    assert "900001" in repr(found) and "<td" in found._repr_html_()


def test_over_several_cases_the_tiling_rule_is_a_candidate():
    add = load_operator("add")

    def work(slow_above):
        def kernel(core, tiling, x, y, z):
            core.set_value(z[: 1 + 999 * ((z.size > 2000) == slow_above)], 0)

        return replace(add.kernels["tiled"], function=kernel)

    def plan(call):
        return replace(
            add.plan(replace(call, kernel=None)), kernel="big" if call.shapes[0][0] > 2000 else "small"
        )

    operator = replace(add, plan=plan, kernels={"small": work(True), "big": work(False)})
    found = tune(operator, **ADD | {"shape": ["1000", "3000"], "tile": [4096, 8192]})
    assert [each.best.kernel for each in (found, *found.cases)] == ["auto", "small", "big"]


def test_a_case_that_cannot_run_leaves_the_others_their_best():
    found = tune("add", **ADD | {"shape": ["64", "3;5"], "tile": [64, 128]})
    assert (found.best, found.cases[1].best) == (None, None) and found.cases[0].best
    assert "no one setting" in repr(found)


def test_check_fails_a_winner_that_is_wrong(cli, tmp_path):
    options = "--platform a2 --shape 9000 --dtype fp16 --attr tile=1024,4096 --check --json"
    assert cli(f"tune {options}", SCALE).json["ok"]
    (tmp_path / "wrong.py").write_text(SCALE.read_text().replace("core.muls(", "core.adds("))
    outcome = cli(f"tune {options}", tmp_path / "wrong.py")
    assert outcome.status == 1 and outcome.json["checks"][0]["matches_reference"] is False


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--attr tile=64000,128000", "UB overflow"),
        ("--attr tiles=1,2", "did you mean tile"),
        ("--attr tile=1:9000 --attr buffers=1:20", "180,000 points"),
        ("--budget 1", "at least 2"),
        ("--platform a2,950", "one platform"),
        ("--kernel fast", "tiled"),
        ("--jobs 0", "jobs"),
    ],
)
def test_bad_requests_are_refused(cli, options, word):
    cli(f"{WORDS} {options}").refused(word)


def test_attributes_that_the_tiling_ignores_cost_no_launches_and_keep_their_defaults():
    add = load_operator("add")
    operator = replace(add, attributes={**add.attributes, "unused": 5})
    found = tune(operator, tile=[4096, 8192], unused=range(50), **ADD)
    assert (found.points, found.simulated, found.best.attrs["unused"]) == (100, 2, 5)


def test_launches_count_once_only_if_their_programs_are_equal():
    add = load_operator("add")

    class Tiling(type(add.plan(prepare("add", **ADD).call).tiling)):
        def __repr__(self):
            return "a tiling"

    def plan(call):
        return replace(made := add.plan(call), tiling=Tiling(**vars(made.tiling)))

    options = ADD | {"shape": 300_000, "tile": 2048, "buffers": [4, 3], "overrides": {"cores": 1}}
    found = tune(replace(add, plan=plan), **options)
    assert {trial.attrs["buffers"] for trial in (found.best, *found.ties)} == {3, 4}


def test_each_kind_of_failure_is_shown(cli):
    out = cli(f"{WORDS} --attr tile=7,4096,65536,131072").out
    assert "1, such as tile must be" in out and "2, such as add.py" in out


def test_a_large_space_records_only_what_it_tries():
    add, recorded = load_operator("add"), []

    def kernel(core, tiling, x, y, z):
        recorded.append(tiling)
        add.kernels["tiled"].function(core, tiling, x, y, z)

    mine = replace(add, kernels={"tiled": replace(add.kernels["tiled"], function=kernel)})
    space = {"tile": range(256, 65_537, 256), "buffers": [1, 2, 3, 4], "overrides": {"cores": 1}}
    found, coarse = (
        tune(mine, **ADD, **space, budget=24),
        tune(add, **ADD, **space | {"tile": "1024:16384:x2"}),
    )
    assert found.points == 1024 and len(set(recorded)) <= 24 and "without bounds" in found.notes[0]
    assert found.best.duration_us <= 1.02 * coarse.best.duration_us


def test_a_platform_key_is_told_from_an_attribute_of_its_name(cli):
    out = cli("tune matmul --platform a2 --shape 256x64;64x512 --dtype fp16 --set cores=2,4").out
    assert "Best         set_cores=4" in out


def test_a_winner_that_drops_its_tail_is_pointed_out(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text(
        SCALE.read_text().replace("loop(start, stop, tile)", "loop(start, stop - tile + 1, tile)")
    )
    options = {"platform": "kirin", "shape": 8 * 4096, "dtype": "fp16", "tile": [4096, 12_288]}
    assert "may skip work" in repr(tune(mine, **options)) and "skip" not in repr(tune(SCALE, **options))
