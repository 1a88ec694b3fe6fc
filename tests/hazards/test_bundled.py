"""The bundled operators have no errors, and would have if a sync that they need were gone."""

from collections import defaultdict

import pytest
from hazards.tools import kinds
from hazards.twin import racing_lines
from msgspec.structs import replace

import npusim
from npusim.hazards.check import find_hazards
from npusim.launch.launch import prepare
from npusim.program import instructions as isa
from npusim.program.program import CoreProgram, unroll

SMALL_UB = {"cores": 1, "ub.bytes": 1536}
LAUNCHES = [
    ("fill_diagonal_v2", "a2", (150, 6), "float32", "dense", {"wrap": True}, SMALL_UB),
    (
        "fill_diagonal_v2",
        "950",
        (120, 6),
        "float32",
        "dense_aligned",
        {"wrap": True},
        SMALL_UB | {"ub.scratch_bytes": 0},
    ),
    ("fill_diagonal_v2", "a2", (9, 9), "float32", "strided_dma", {}, SMALL_UB),
    ("add", "a2", 48, "bfloat16", "auto", {"tile": 16}, {"cores": 1}),
    ("add_scalar", "a2", 32, "float32", "count", {"tile": 8}, {"cores": 1}),
    ("mul_no_nan", "950", "1030;1030", "float32", "auto", {}, {"cores": 1, "ub.bytes": 18_432}),
    ("fused_mul_add", "950", "600;600;1", "float32", "auto", {}, {"cores": 1, "ub.bytes": 12_288}),
    ("fused_mul_add_add", "950", "600;600;1;600", "float32", "auto", {}, {"cores": 1, "ub.bytes": 12_288}),
]


def straight(body):
    """Every instruction as it runs, each on a line of its own."""
    for number, (node, trips) in enumerate(unroll(body)):
        if isinstance(node, isa.Copy):
            node = replace(node, dst=node.dst.at(trips), src=node.src.at(trips))
        elif isinstance(node, isa.ScalarAccess):
            node = replace(node, region=node.region.at(trips))
        elif isinstance(node, isa.FetchTiling):
            continue
        yield replace(node, line=isa.Line("unrolled", number))


def syncs(nodes):
    """Each barrier, each set with its wait, and each lock with its unlock."""
    opened = defaultdict(list)
    for node in nodes:
        key = (node.src, node.dst, node.id) if isinstance(node, isa.Flag) else getattr(node, "id", None)
        if isinstance(node, isa.Barrier):
            yield [node]
        elif isinstance(node, isa.SetFlag | isa.Lock):
            opened[key].append(node)
        elif isinstance(node, isa.WaitFlag | isa.Unlock):
            yield [opened[key].pop(0), node]


@pytest.mark.parametrize("case", LAUNCHES, ids=lambda case: f"{case[0]}-{case[4]}")
def test_removing_a_sync_is_caught_exactly_if_it_is_needed(case):
    launch = prepare(*case)
    hardware, (core,) = launch.platform.hardware, launch.program.cores
    nodes, needed = list(straight(core.body)), 0

    def without(removed):
        body = tuple(node for node in nodes if node.line not in [sync.line for sync in removed])
        return replace(launch.program, cores=(CoreProgram(body, core.buffers),))

    def errors(program):
        return kinds(finding for finding in find_hazards(program, hardware) if finding.severity == "error")

    assert errors(without([])) == []
    for sync in syncs(nodes):
        races = bool(racing_lines(without(sync), hardware))
        assert ("pipe_race" in errors(without(sync))) == races, sync
        assert len(sync) == 1 or all(errors(without([half])) for half in sync)
        needed += races
    assert needed


def test_removing_the_sparse_kernels_clean_is_caught():
    launch = prepare("fill_diagonal_v2", "a2", (64, 64), "float32")
    cores = tuple(CoreProgram(core.body[:-1]) for core in launch.program.cores)
    assert "dirty_at_exit" in kinds(
        find_hazards(replace(launch.program, cores=cores), launch.platform.hardware)
    )


@pytest.mark.parametrize(
    ("operator", "platform", "shape", "dtype"),
    [
        *(("add", platform, "333x301", "float16") for platform in ("a2", "950", "310p", "kirin")),
        ("add", "a3", "1001;1", "bfloat16"),
        ("add_scalar", "a2", "50001", "int16"),
        ("add_scalar", "950", "50001", "float32"),
        ("mul_no_nan", "950", "301x257;301x1", "float16"),
        ("fused_mul_add", "950", "65x1x130;1x33x130;1", "float32"),
        ("fused_mul_add_add", "950", "70001;70001;1;70001", "float32"),
    ],
)
def test_bundled_operators_match_and_have_no_errors(operator, platform, shape, dtype):
    report = npusim.check(operator, platform=platform, shape=shape, dtype=dtype)
    assert (report.errors, report.matches_reference) == ([], True)


@pytest.mark.parametrize(
    ("operator", "options", "warnings"),
    [
        ("fill_diagonal_v2", {"kernel": "sparse", "wrap": True}, ["same_value_overlap"]),
        (
            "fill_diagonal_v2",
            {"kernel": "dense", "wrap": True, "overrides": {"ub.bytes": 2**21}},
            ["false_sharing", "relies_on_auto_sync"],
        ),
        ("add", {}, []),
    ],
)
def test_hazards_at_2_gib_need_no_data(operator, options, warnings):
    report = npusim.check(operator, platform="950", shape=(5_315_528, 101), dtype="float32", **options)
    assert (report.errors, kinds(report.warnings), report.matches_reference) == ([], warnings, None)
    assert "over the limit" in report.not_compared
