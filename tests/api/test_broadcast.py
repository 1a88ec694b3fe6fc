"""MulNoNan, FusedMulAdd and FusedMulAddAdd."""

import dataclasses
import re

import numpy as np
import pytest
import yaml
from api.harness import assert_same_bits

import npusim
from npusim.errors import InputError
from npusim.frontends.python.record import record
from npusim.kernels import fused_mul_add, fused_mul_add_add, mul_no_nan
from npusim.kernels._broadcast.graph import slot_count, steps_of
from npusim.kernels._broadcast.shapes import collapse, infer_shape
from npusim.kernels._broadcast.tiling import choose_schedule, lay_out, tile
from npusim.launch.check import check_launch
from npusim.launch.launch import prepare
from npusim.launch.on_data import execute
from npusim.program import instructions as isa
from npusim.program.program import count_instructions, recorded, unroll

GRAPHS = {
    "MulNoNan": mul_no_nan.GRAPH,
    "FusedMulAdd": fused_mul_add.GRAPH,
    "FusedMulAddAdd": fused_mul_add_add.GRAPH,
}
SMALL = {"cores": 3, "ub.bytes": 32768}
"""A chip on which small tensors make many tiles."""


@pytest.fixture(scope="module")
def cases(shared):
    return yaml.safe_load((shared / "operators/elementwise_cases.yaml").read_text(encoding="utf-8"))


def vendor_fields(case, y, dtypes, cores, ub_bytes):
    graph = GRAPHS[case["op"]]
    layout = lay_out(graph, [tuple(shape) for shape in case["input_shapes"]], tuple(y), dtypes)
    return dataclasses.asdict(tile(graph, layout, choose_schedule(layout), cores, ub_bytes))


def assert_derived(fields, case):
    for name, value in case["derived"].items():
        ours = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name).replace("tiling_", "")
        assert np.array_equal(fields[ours], value), (case["op"], case["name"], name)


def test_the_vendor_s_tiling_cases(cases):
    messages = {
        "dtype_mismatch": "dtype of x1",
        "dtype_unsupported": "does not take",
        "rank_over_8": "has rank 9",
    }
    for case in cases["vendor_tiling_tests"]:
        dtypes = [*case["input_dtypes"], case["output"]["dtype"]]
        args = (case, case["output"]["shape"], dtypes, *cases["vendor_test_platform"].values())
        if "failing_check" in case:
            with pytest.raises(InputError, match=messages[case["failing_check"]]):
                vendor_fields(*args)
        else:
            assert_derived(vendor_fields(*args), case)
            assert vendor_fields(*args)["workspace_bytes"] == case["expect"]["workspace_bytes"]


def test_the_vendor_s_inference_cases(cases):
    for case in cases["vendor_infershape_tests"]:
        args = (GRAPHS[case["op"]], [tuple(shape) for shape in case["input_shapes"]])
        if "shape" in case["expect"]:
            assert list(infer_shape(*args)) == case["expect"]["shape"], case
        else:
            with pytest.raises(InputError, match="static shapes"):
                infer_shape(*args)


def test_the_extra_cases_through_the_front_door(cases):
    for case in cases["extra_tiling_cases"]:
        assert (case["cores"], case["ub_bytes"]) == (64, 253952)
        args = (case["op"], "950", case["input_shapes"], case["dtype"])
        if "status" in case["derived"]:
            with pytest.raises(InputError, match="empty"):
                prepare(*args)
        else:
            assert_derived(prepare(*args).tiling, case)


def test_inference_with_unknown_extents():
    assert infer_shape(mul_no_nan.GRAPH, [(-1, -1, -1, 1), (1, -1, 5, -1)]) == (-1, -1, 5, -1)
    assert infer_shape(fused_mul_add.GRAPH, [(3,), (-2,), (4,)]) == (-2,)


def test_collapsing():
    assert collapse([(3, 4, 5), (1, 4, 5)], (3, 4, 5)) == ((3, 20), ((20, 1), (0, 1)))
    assert collapse([(6, 1, 7), (1, 1, 1)], (6, 1, 7)) == ((42,), ((1,), (0,)))
    assert collapse([(1, 1), (1, 1)], (1, 1)) == ((1,), ((0,), (0,)))


def test_slot_counts():
    found = [
        [slot_count(steps_of(graph, wide, in_ub)) for wide in (False, True) for in_ub in (False, True)]
        for graph in GRAPHS.values()
    ]
    assert found == [[9, 11, 11, 13], [9, 12, 11, 14], [12, 16, 13, 17]]


@pytest.mark.parametrize(
    ("operator", "shape", "dtype", "words"),
    [
        ("mul_no_nan", "2;1x1x1x1x1x1x1x1x2", "float64", ["x2 has rank 9", "8"]),
        ("fused_mul_add", "2;2;1x1x1x1x1x1x1x1x2", "float32", ["x3 has rank 9"]),
        ("fused_mul_add_add", "2;2;2;1x1x1x1x1x1x1x1x2", "float32", ["x4 has rank 9", "limit"]),
        ("mul_no_nan", "3;1x1x1x1x1x1x1x1x2", "float32", ["cannot broadcast x2"]),
        ("fused_mul_add", "0", "bfloat16", ["bfloat16", "float16, float32, int32"]),
        ("fused_mul_add", "4x0;4x1;1", "float32", ["empty", "x1"]),
        ("fused_mul_add_add", "4x1;4x6;1;6", "float32", ["x2", "x1 must be the full shape"]),
        ("fused_mul_add_add", "6;4x6;1;6", "float32", ["x2 has rank 2"]),
        ("fused_mul_add", "4;4", "float32", ["3 shapes"]),
    ],
)
def test_checks_in_order(cli, operator, shape, dtype, words):
    cli(f"run {operator} --platform 950 --shape {shape} --dtype {dtype}").refused(*words)


def test_other_refusals(cli):
    cli("run mul_no_nan --platform a2 --shape 8 --dtype half").refused("950")
    cli("run mul_no_nan --platform 950 --shape 8x4;4 --dtype half --kernel one_dim").refused("one axis")
    cli("run mul_no_nan --platform 950 --shape 8x4;4 --dtype half --set ub.bytes=1024").refused("too small")


@pytest.mark.parametrize(
    ("key", "operator", "shape", "dtype"),
    [
        (0, "mul_no_nan", "3x300x7;3x1x7", "float32"),
        (0, "fused_mul_add", "3x1x1000;1x4x1;1000", "float16"),
        (1, "mul_no_nan", "30x2x3x2x3x2;30x1x3x1x3x1", "int32"),
        (1, "fused_mul_add_add", "40x2x2x2x2x2x3;1x2x1x2x1x2x1;2x2x3;1", "float32"),
        (2, "mul_no_nan", "5x2500;2500", "float32"),
        (2, "fused_mul_add_add", "3x2x1600;3x1x1;2x1;1600", "float16"),
        (3, "mul_no_nan", "200x1;1x48", "bfloat16"),
        (4, "fused_mul_add", "90x3x16;90x1x16;1", "float16"),
        (5, "mul_no_nan", "50x3x2x16;50x1x2x1", "float16"),
        (6, "fused_mul_add", "20x2x2x2x16;20x1x2x1x16;2x1", "float16"),
        (7, "fused_mul_add_add", "9001;1;9001;1", "float16"),
        (7, "fused_mul_add_add", "1", "int32"),
        (8, "mul_no_nan", "1;7000", "float32"),
        (8, "fused_mul_add", "20011;20011;1", "int32"),
    ],
)
def test_every_key_is_exact_and_free_of_hazards(key, operator, shape, dtype):
    launch = prepare(operator, "950", shape, dtype, overrides=SMALL)
    report = check_launch(launch)
    assert launch.tiling["key"] == key
    assert report.matches_reference
    assert not [finding for finding in report.findings if finding.severity == "error"]


def flattened(program):
    return [
        [
            (type(node), getattr(node, "id", None), [region.at(trips) for _, region, _ in isa.accesses(node)])
            for node, trips in unroll(core.body)
        ]
        for core in program.cores
    ]


@pytest.mark.parametrize("seed", range(24))
def test_random_shapes_are_exact_and_fold_to_what_runs_on_data(seed):
    rng = np.random.default_rng(seed)
    graph = list(GRAPHS.values())[seed % 3]
    y = [int(n) for n in rng.integers(2, 5, rng.integers(0, 5))] + [int(rng.choice([3, 16, 50]))]
    y[rng.integers(len(y))] *= max(15000 // int(np.prod(y)), 1)
    shapes = [[n if rng.random() < 0.6 else 1 for n in y] for _ in graph.inputs]
    shapes[0] = shapes[0] if seed % 3 == 0 else y
    kernel, dtype = ("auto", "nddma", "ub_broadcast")[seed // 3 % 3], rng.choice(graph.dtypes)
    launch = prepare(
        graph.name, "950", shapes, dtype, kernel, overrides=SMALL | {"cores": int(rng.integers(1, 7))}
    )
    inputs = {
        name: rng.uniform(-9, 9, shape).round(seed % 2).astype(launch.call.dtype)
        for name, shape in zip(graph.inputs, shapes, strict=True)
    }
    run = execute(launch.program, launch.plan, launch.platform.hardware, inputs)
    assert_same_bits(run["y"], launch.operator.reference(launch.call, **inputs)["y"])
    assert flattened(launch.program) == flattened(run.program)


def result(operator, dtype, *columns):
    launch = prepare(operator, "950", len(columns[0]), dtype)
    inputs = {f"x{n + 1}": np.array(column, launch.call.dtype) for n, column in enumerate(columns)}
    return execute(launch.program, launch.plan, launch.platform.hardware, inputs)["y"]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_mul_no_nan_tests_x2_only(dtype):
    nan, inf = np.nan, np.inf
    found = result(
        "mul_no_nan", dtype, [nan, inf, -3, -3, 1, 0, -0.0, inf], [0, -0.0, 0, -0.0, nan, inf, 3, -2]
    )
    assert_same_bits(found, np.array([0, 0, 0, 0, nan, nan, -0.0, -inf], found.dtype))


def test_the_multiply_add_is_not_fused_and_halves_are_widened():
    near = 1 + 2**-12
    found = result(
        "fused_mul_add",
        "float32",
        [near, 0, np.inf, -0.0],
        [near, np.inf, 1, 1],
        [-1 - 2**-11, 0, -np.inf, 0],
    )
    assert_same_bits(found, np.array([0, np.nan, np.nan, 0], "f4"))
    assert result("fused_mul_add_add", "float32", [1], [2**24], [1], [1]).tolist() == [2**24]
    assert result("fused_mul_add", "float16", [300, 300], [300, 300], [-60000, 0]).tolist() == [30000, np.inf]
    assert result("fused_mul_add", "int32", [2**30], [6], [1]).tolist() == [-(2**31) + 1]


def steps(operator, shape, dtype):
    program = prepare(operator, "950", shape, dtype, overrides={"cores": 1}).program
    return [node for node, _ in unroll(program.cores[0].body)]


def test_the_instructions_and_locks_of_a_tile():
    def word(node):
        if isinstance(node, isa.Mutex):
            return f"{'+' if isinstance(node, isa.Lock) else '-'}{node.id}"
        return node.name if isinstance(node, isa.Vector) else node.pipe.name

    assert " ".join(map(word, steps("mul_no_nan", "100", "float32")[1:])) == (
        "+0 MTE2 -0 +3 duplicate -3 +4 +0 +3 compare -0 -3 -4 +1 MTE2 -1 +5 +1 +0 mul -1 -0 -5 "
        "+2 +4 +5 +3 select -4 -5 -3 -2 +2 MTE3 -2"
    )


@pytest.mark.parametrize(
    ("shape", "dtype", "loads"),
    [
        ("70000;1", "float32", 2),
        ("21000;1", "float32", 3),
        ("700x100;100", "float32", 2),
        ("700x96;96", "half", 1),
    ],
)
def test_an_input_that_does_not_change_is_reused(shape, dtype, loads):
    reads = [
        region.buffer.name
        for node in steps("mul_no_nan", shape, dtype)
        for _, region, _ in isa.accesses(node)
    ]
    assert reads.count("x2") == loads


@pytest.mark.parametrize("shape", ["{}x4096", "{}x100;100", "{}x4096;4096", "{}x3x20000;1x3x1"])
def test_the_recording_does_not_grow_with_the_tensor(shape):
    launch = prepare("mul_no_nan", "950", shape.format(20000), "float32", overrides={"cores": 2})
    body = record(launch.kernel, launch.plan, launch.platform.hardware).cores[1].body
    assert len(list(recorded(body))) < 2500
    assert count_instructions(body) > 4000


def test_an_assumed_cost_shows_in_the_confidence():
    for kernel, borrowed in (("nddma", "mte.expand_cycles"), ("ub_broadcast", "the cost of broadcast")):
        found = npusim.simulate(
            "mul_no_nan", platform="950", shape="64x512;512", dtype="float32", kernel=kernel
        )
        assert found.confidence == "extrapolated"
        assert borrowed in found.borrowed


def test_validate_accepts_the_declared_rule():
    found = npusim.validate(
        "fused_mul_add", dtype="float32", l2="cold", elements=20_000, overrides={"cores": 2}
    )
    (row,) = found.to_dict()["thresholds"]
    assert (row["platform"], row["vendor_step"], row["confidence"]) == ("950", 1024, "extrapolated")
