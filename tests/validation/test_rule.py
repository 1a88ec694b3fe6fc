"""The recommended rule: on operators whose best rule is known, and as the header that a compiler reads."""

import pickle
import random
import shutil
import subprocess
from dataclasses import replace
from itertools import product
from math import exp, inf, log

import pytest
from validation import toy as toy_file
from validation.toy import toy, write_chip

from npusim import InputError, check, simulate, validate
from npusim.kernels.fill_diagonal_v2 import OPERATOR
from npusim.lang import Clause, GlobalTensor, Kernel, Operator, Plan
from npusim.platforms import load_platform
from npusim.records.rule import Condition, Fact, matching
from npusim.studies.thresholds.new_rule.fit import Fitter, Known


@pytest.fixture
def chip(tmp_path):
    return write_chip(tmp_path)


def log_uniform(rng, low, high):
    return round(exp(rng.uniform(log(low), log(high))))


def pick(study, step, elements=100_000):
    return study.choose(shape=[(elements // step, step), (step,)], dtype="float32")


def keys_from_header(study, folder, calls):
    """Compile the header, and call it with each tuple of arguments."""
    if not (compiler := shutil.which("c++")):
        pytest.skip("no C++ compiler is on the path")
    study.save_header(folder / "rule.h")
    space = (folder / "rule.h").read_text().partition("\nnamespace ")[2].split()[0]
    prints = (
        f'printf("%llu\\n", {space}::tiling_key({", ".join(str(int(n)) for n in call)}));' for call in calls
    )
    source = (
        f'#include "rule.h"\nextern "C" int printf(const char*, ...);\nint main() {{ {"".join(prints)} }}'
    )
    (folder / "main.cpp").write_text(source)
    flags = ["-std=c++14", "-Wall", "-Wextra", "-Werror", "-nostdinc", "-nostdinc++"]
    subprocess.run([compiler, *flags, "main.cpp", "-o", "main"], cwd=folder, check=True)
    return list(map(int, subprocess.run([folder / "main"], capture_output=True, check=True).stdout.split()))


def told_by(platform):
    hardware = load_platform(platform).hardware
    return hardware.arch, hardware.cores, hardware.l2.bytes


@pytest.mark.parametrize("seed", range(4))
def test_the_fit_is_harmless_and_nearly_as_good_as_the_best_box(seed):
    rng = random.Random(seed)
    a, b = rng.randrange(30, 80), rng.randrange(20, 60)
    calls = [{"x": rng.randrange(10, 100), "y": rng.randrange(10, 100)} for _ in range(80)]
    known = [Known(c, {"k": rng.random() if c["x"] / a + b / c["y"] < 2 else -inf}) for c in calls]

    def gain(conditions):
        return sum(each.gains["k"] for each in known if all(c.holds(each.facts) for c in conditions))

    best = max(
        gain([Condition("x", "<", x), Condition("y", ">=", y)])
        for x, y in product(range(40, 100, 4), repeat=2)
    )
    lines = Fitter(known, [Fact("x", ""), Fact("y", "")], {}).fit(["k"])
    assert gain(lines[0].conditions) >= 0.97 * best
    assert all(each.gains["k"] > 0 for each in known if matching(lines, each.facts))


def test_a_crossover_far_beyond_the_threshold_is_reached(chip):
    study = validate(toy(200, operations=lambda step: step), platform=chip, l2="cold")
    assert (study.thresholds[0].crossover_step, study.worst_regret) == (8000, pytest.approx(40, rel=0.01))
    assert (pick(study, 7400), pick(study, 8800)) == ("multiply", "divide")
    assert study.recommendations[0].step == pytest.approx(8000, rel=0.07)
    assert study.recommended_rule.chips[0].share > 0.98


def test_a_threshold_that_has_its_kernels_the_wrong_way_round(chip):
    study = validate(toy(800, operations=lambda step: 6_400_000 // step), platform=chip, l2="cold")
    assert (pick(study, 100), pick(study, 5000)) == ("divide", "multiply")
    assert "divide wins mostly" in str(study) and "Only for width 4; bytes 64,000 to" in str(study)


def test_the_attack_finds_harm_beside_the_strides_that_a_rule_excepts(chip):
    study = validate(
        toy(100, lambda step: 10 * step * (1 + 9 * (step in (512, 513)))), platform=chip, l2="cold"
    )
    assert [pick(study, step) for step in (400, 512, 513)] == ["multiply", "divide", "divide"]


def test_the_attack_finds_harm_on_aligned_strides(chip):
    study = validate(toy(100, lambda step: 10 * step * (1 + 9 * (step % 64 == 0))), platform=chip, l2="cold")
    assert {pick(study, step) for step in range(128, 800, 64)} == {"divide"}
    assert pick(study, 500) == "multiply"


def test_a_ban_on_some_calls_is_kept(chip, tmp_path):
    even = Clause(
        "the step is even", lambda call, plan: plan.tiling["step"] % 2 == 0, "divide", correctness=True
    )
    operator = toy(
        200, planned=lambda c: "multiply" if c.shapes[0][1] in range(0, 200, 2) else "divide", clauses=[even]
    )
    study = validate(replace(operator, name="a\\\n*/ b"), platform=chip, l2="cold")
    assert (pick(study, 400), pick(study, 401)) == ("multiply", "divide")
    calls = [(*told_by(chip), step % 2 == 0, step, 4, 100_000) for step in (400, 401, 51, 900)]
    assert keys_from_header(study, tmp_path, calls) == [0, 7, 7, 7]


def test_a_kernel_with_errors_is_not_recommended(chip):
    def stray(core, tiling, x):
        core.set_value(x[0], 1, cached=False)
        core.data_copy(x, core.local_tensor(x.dtype, 8), 8)  # of memory that nothing has written

    operator = toy(200)
    operator = replace(operator, kernels={**operator.kernels, "multiply": Kernel(stray)})
    (rule,) = validate(operator, platform=chip, l2="cold").recommended_rule.chips
    assert rule.lines == () and "`--check` finds" in rule.undecided[0]


def test_a_study_pickles_before_and_after_its_search(chip):
    study = validate(toy_file.__file__, platform=chip, l2="cold", rule=700)
    copy = pickle.loads(pickle.dumps(study))
    assert copy.to_dict() == study.to_dict() == pickle.loads(pickle.dumps(study)).to_dict()
    with pytest.raises(InputError, match="platform in this study"):
        study.choose(platform="kirin", shape="9x9;9", dtype="float32")


def three_keys():
    """`short` takes 10 cycles a column, `fits` 1000 and 2 a column up to 3000 columns, `any` 3000 and 4."""
    cycles = {"short": (0, 10), "fits": (1000, 2), "any": (3000, 4)}

    def plan(call):
        rows, columns = call.shapes[0]
        if call.kernel == "fits" and columns > 3000:
            raise InputError("the row does not fit UB")
        kernel = "short" if columns < 30 else "fits" if columns <= 3000 and rows < 500 else "any"
        return Plan(1, {"x": GlobalTensor(call.shapes[0], call.dtype)}, {"columns": columns}, kernel=kernel)

    def kernel(key, fixed, each):
        return Kernel(lambda core, tiling, x: core.scalar_ops(fixed + each * tiling["columns"]), key=key)

    return Operator(
        "three", plan, {name: kernel(10 + n, *cycles[name]) for n, name in enumerate(cycles)}
    ), cycles


def test_three_keys_on_two_axes_without_a_study(chip, tmp_path):
    operator, cycles = three_keys()
    study = validate(operator, platform=chip, dtype="float32", l2="cold", shape="2:2000x4:20000")
    found = {
        (r.axis, r.below, r.above): (r.vendor_step, r.crossover_step, r.verdict) for r in study.thresholds
    }
    assert found["columns", "short", "fits"] == (30, 125, "too low")
    assert found["columns", "fits", "any"] == (3001, None, "consistent")
    assert found["rows", "fits", "any"] == (500, None, "too low")

    rng = random.Random(1)
    shapes = [(log_uniform(rng, 2, 2000), log_uniform(rng, 4, 20000)) for _ in range(200)]
    shapes += [(900, 3000), (900, 3001), (1, 100), (3000, 100)]
    chosen = [study.choose(shape=shape, dtype="float32") for shape in shapes]
    vendors = [simulate(operator, platform=chip, shape=shape, dtype="float32").kernel for shape in shapes]
    for (_, columns), own, vendor in zip(shapes, chosen, vendors, strict=True):
        cost = {name: fixed + each * columns for name, (fixed, each) in cycles.items()}
        assert cost[own] <= 1.1 * cost[vendor] and (own != "fits" or columns <= 3000)
    assert chosen[-2:] == vendors[-2:] and study.recommended_rule.chips[0].share > 0.9
    calls = [
        (*told_by(chip), r, c, 4, r * c, operator.kernels[k].key)
        for (r, c), k in zip(shapes, vendors, strict=True)
    ]
    assert keys_from_header(study, tmp_path, calls) == [operator.kernels[name].key for name in chosen]
    study.save_report(tmp_path / "report.html")


def test_cases_give_the_default_study_its_ranges_and_its_workload(chip, tmp_path):
    cases = tmp_path / "cases.csv"
    cases.write_text("shape,dtype\n10x20,float32\n12x60,float32\n40x70,float32\n")
    study = validate(three_keys()[0], platform=chip, l2="cold", cases=cases)
    assert study.choose(shape=(12, 60), dtype="float32") == "short"
    assert study.choose(shape=(12, 80), dtype="float32") == "fits"
    assert study.workloads[0].scores["recommended"].total == 1


def test_shapes_with_no_threshold_in_them(chip):
    study = validate(three_keys()[0], platform=chip, dtype="float32", l2="cold", shape="8x40:100")
    assert (study.thresholds, len(study.table), study.choose(shape=(8, 50), dtype="float32")) == (
        [],
        0,
        "short",
    )
    assert "no threshold to judge" in study.details() and study.worst_regret > 2


@pytest.fixture(scope="module")
def fill_diagonal():
    """On few cores and a small L2, which is quick and keeps the cliff at the size of L2."""
    stated = replace(OPERATOR.study, size_bytes=2_400_000, grid_bytes=(), workload_bytes=(64_000, 6_000_000))
    chips = [load_platform(name, {"cores": 2, "l2.bytes": 2**21}) for name in ("a2", "950")]
    return validate(replace(OPERATOR, study=stated), platform=chips, dtype="int8,float32"), chips


def matrices(count, most_bytes):
    rng = random.Random(3)
    for _ in range(count):
        dtype, width = rng.choice([("int8", 1), ("float32", 4)])
        columns = log_uniform(rng, 16, 24_576) // width
        yield (
            dtype,
            width,
            (log_uniform(rng, 64_000, most_bytes) // width // columns, columns),
            rng.random() < 0.75,
        )


def test_fill_diagonals_rule_does_no_harm_on_fresh_shapes(fill_diagonal):
    study, (chip, _) = fill_diagonal
    ratios = []
    for dtype, _, shape, wrap in matrices(50, 6_000_000):
        call = {"platform": chip, "shape": shape, "dtype": dtype, "wrap": wrap}
        for l2 in ("cold", "warm") if study.choose(**call) == "dense" else ():
            own, vendor = (
                simulate(OPERATOR, kernel=k, l2=l2, **call) for k in (study.choose(**call), "auto")
            )
            ratios.append(own.duration_us / vendor.duration_us)
    assert min(ratios) < 0.5 and max(ratios) <= 1.1


def test_the_header_agrees_with_choose_and_keeps_the_ban(fill_diagonal, tmp_path):
    study, chips = fill_diagonal
    calls, expected = [], []
    for chip, (dtype, width, (rows, columns), wrap) in product(chips, matrices(400, 64_000_000)):
        end = columns**2 if rows > columns and not wrap else rows * columns
        calls.append((*told_by(chip), wrap, columns + 1, width, rows * columns, end))
        kernel = study.choose(platform=chip, shape=(rows, columns), dtype=dtype, wrap=wrap)
        expected.append(OPERATOR.kernels[kernel].key)
    assert keys_from_header(study, tmp_path, calls) == expected
    assert set(expected[:400]) == {0, 1} and set(expected[400:]) == {0}


def test_a_key_for_another_dtype_is_never_recommended(chip):
    operator, _ = three_keys()

    def plan(call):
        return replace(operator.plan(call), kernel="short" if call.dtype.itemsize == 2 else "any")

    study = validate(replace(operator, plan=plan), platform=chip, l2="cold", shape="8x4:2000")
    assert study.recommended_rule.chips[0].lines == ()


@pytest.mark.parametrize(
    ("kernel", "shape", "dtype"),
    [
        ("batched", "101x37", "float16"),
        ("whole_row", "3x4x700", "float32"),
        ("split_row", "3x9001", "float32"),
    ],
)
def test_each_key_of_the_example_computes_a_softmax(kernel, shape, dtype):
    report = check("row_softmax", platform="a2", shape=shape, dtype=dtype, kernel=kernel)
    assert report.matches_reference and report.ok
