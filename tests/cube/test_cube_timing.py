"""Each of the cube's timing rules against its documented figure, and the new pipes in each view."""

import json
from collections import Counter
from pathlib import Path

import pytest
import yaml

import npusim
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from npusim.launch.launch import prepare
from npusim.program.program import recorded, unroll
from npusim.studies.calibration.runs import MATMUL_RUNS, read_runs
from npusim.timing.in_step import readers_in_step, reads_gm
from npusim.views.panels import lane_rows

ONE_TILE = {"cores": 1, "base_m": 128, "base_n": 256, "base_k": 64, "trans_b": True}
MIXED = npusim.kernels.__path__[0] + "/examples/matmul_exp.py"


def matmul(platform, m, k, n, dtype="float16", **attrs):
    return npusim.simulate("matmul", platform=platform, shape=f"{m}x{k};{k}x{n}", dtype=dtype, **attrs)


def cycles(result, pipe):
    return result.pipes[pipe] * result.timed.hardware.clock_mhz


@pytest.mark.parametrize(
    ("platform", "dtype", "k_per_cycle"),
    [
        ("a2", "float16", 16),
        ("a2", "float32", 4),
        ("950", "float32", 1),
        ("950", "mxfp8", 32),
        ("950", "mxfp4", 64),
    ],
)
def test_an_mmad_takes_its_fractals_over_the_documented_rate(platform, dtype, k_per_cycle):
    result = matmul(platform, 128, 64, 128, dtype, cores=1, base_m=128, base_n=128, base_k=64, trans_b=True)
    mac = result.timed.hardware.cube.mac
    expected = 8 * 8 * 64 / k_per_cycle + mac.issue_cycles + mac.latency_cycles
    assert cycles(result, "mac") == pytest.approx(expected, abs=0.1)


def test_a_pair_of_loads_takes_the_vendor_s_367_cycles():
    assert cycles(matmul("a2", 128, 64, 256, **ONE_TILE), "mte1") == pytest.approx(64 + 256 + 47, abs=1)


def test_reading_ahead_within_one_half_of_l1_slows_its_reads():
    def mte1(buffers):
        settings = {"step_ka": 1, "step_kb": 1, "l1_buffers": buffers, "l0_buffers": 1}
        return cycles(matmul("a2", 128, 256, 256, **ONE_TILE, **settings), "mte1") / 4

    assert mte1(2) - mte1(1) == pytest.approx(0.3 * 320, abs=1)


def test_the_unit_flag_lets_the_fixpipe_trail_the_mmad():
    events, flag = (matmul("950", 1024, 128, 256, **ONE_TILE, unit_flag=on) for on in (False, True))
    saved = (events.duration_us - flag.duration_us) * 1650
    assert 8 * 300 < saved < 8 * 2 * (512 + 90)  # at most the last mmad of a tile, and the first of the next


def test_cores_that_read_one_address_in_step_take_turns():
    settings = {"load_only": True, "cores": 32, "core_m": 2048, "core_n": 16, "base_m": 64, "base_n": 16}
    same, rotated = (matmul("950", 2048, 256, 512, **settings, rotate=on) for on in (False, True))
    cube = same.timed.hardware.cube
    assert (
        same.pipes["mte2"] > 32 * (32 - cube.free_readers) * cube.turn_ns / 1000 > 2 * rotated.pipes["mte2"]
    )


def test_the_readers_in_step_are_those_of_the_unrolled_programs():
    attrs = {"cores": 6, "core_m": 16, "core_n": 16, "base_m": 16, "base_n": 16, "base_k": 16, "step_ka": 1}
    program = prepare("matmul", "a2", "112x96;96x64", "float16", attrs=attrs | {"step_kb": 1}).program
    b = next(tensor for tensor in program.tensors if tensor.name == "b")
    reads = [
        [work.src[0].region.at(trips) for work, trips in unroll(core.body) if reads_gm(work)]
        for core in program.cores
    ]
    starts = [list(enumerate(span.start for span in each if span.buffer == b)) for each in reads]
    alike = Counter(read for each in starts for read in each)
    expected = [round(sum(max(alike[read], 2) for read in each) / len(each)) for each in starts]
    found = readers_in_step(dict(enumerate(program.cores)), 2)
    assert [each[b] for each in found.values()] == expected != [6] * 6


def test_a_core_that_shares_a_cold_read_waits_for_its_fill():
    settings = {"load_only": True, "core_m": 256, "core_n": 16, "base_m": 256, "base_n": 16, "base_k": 256}
    alone, shared = (matmul("950", 256, 4096, 16 * cores, **settings, cores=cores) for cores in (1, 4))
    assert shared.pipes["mte2"] == pytest.approx(alone.pipes["mte2"], rel=0.05)


def test_a_fixpipe_to_gm_converts_64_elements_a_cycle():
    def kernel(core, tiling, y):
        c = core.local_tensor("float32", 128 * 256, memory="L0C")
        core.asc_set_l0c_copy_params(1, 0, 0)
        core.asc_set_l0c_copy_prequant(0x3F800000)
        core.asc_copy_l0c2gm(y, c, 256, 128, 256, 128, 0, "QF322B8_PRE", 0, False, True)

    plan = Plan(1, {"y": GlobalTensor((128, 256), "uint8", "output")})
    operator = Operator("test", lambda call: plan, {"only": Kernel(kernel, kind="cube")})
    result = npusim.simulate(operator, platform="a2", shape="1", dtype="uint8")
    latency = result.timed.hardware.cube.fix.latency_ns * 1.85
    assert cycles(result, "fix") == pytest.approx(128 * 256 / 64 + latency, abs=1)
    assert "the cost of quantisation" in result.borrowed


def test_only_what_a_run_times_is_calibrated(mixed):
    levels = [matmul("a2", 16, 16, 16, dtype).confidence for dtype in ("float16", "float32")]
    assert levels == ["calibrated", "extrapolated"]
    assert "the cost of a mixed kernel" in mixed.borrowed


def test_a_timeline_has_only_the_core_s_own_lanes(mixed):
    activity = mixed.timed.activity
    vector, cube = ([activity.pipes[pipe] for pipe in lane_rows(activity, core)] for core in (0, 4))
    assert (vector, cube) == (["scalar", "mte2", "vector", "mte3"], ["scalar", "mte2", "mte1", "mac", "fix"])


@pytest.mark.parametrize("platform", ["a2", "950"])
@pytest.mark.parametrize(
    "attrs", [{}, {"unit_flag": True}, {"l1_buffers": 1, "l0_buffers": 1}, {"load_only": True}]
)
def test_no_launch_beats_its_bounds(platform, attrs):
    result = matmul(platform, 300, 700, 500, cores=3, **attrs)
    assert result.duration_us >= max(result.lower_bounds_us.values())


def test_a_large_product_is_recorded_as_loops():
    program = prepare("matmul", "950", "8192x8192;8192x8192", "float16", attrs={"cores": 1}).program
    assert sum(1 for _ in recorded(program.cores[0].body)) < program.instructions / 1000


def test_only_runs_of_grades_a_and_b_are_fitted():
    grades = {run["id"]: run["grade"] for run in yaml.safe_load(MATMUL_RUNS.read_text("utf-8"))["runs"]}
    assert all((run.use == "calibrate") == (grades[run.id] in "AB") for run in read_runs(MATMUL_RUNS))


def test_the_critical_path_runs_through_work_that_overlaps():
    result = matmul("a2", 2048, 256, 256, cores=1)
    on_path = sum(part.time_us for part in result.explanation.critical_path if part.pipe == "scalar")
    assert on_path <= result.pipes["scalar"]


@pytest.fixture(scope="module")
def mixed():
    return npusim.simulate(MIXED, platform="a2", shape="128x48;48x32", dtype="float16")


def test_vector_cores_wait_for_their_cube_core(mixed):
    work = mixed.timeline.query("kind == 'work'")
    written, read = work.query("core == 4 and pipe == 'fix'"), work.query("core < 2 and pipe == 'mte2'")
    flight_us = mixed.timed.hardware.sync.cross_core_ns / 1000
    assert read.start_us.min() - written.end_us.max() == pytest.approx(flight_us, abs=0.05)


def test_the_trace_and_the_explanation_have_the_cube_s_pipes(mixed, tmp_path):
    mixed.save_trace(tmp_path / "t.json")
    lanes = {
        (event["pid"], event["tid"]) for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    }
    assert {("core1.cubecore0", lane) for lane in ("MTE2", "MTE1", "CUBE", "FIXP")} <= lanes
    assert ("core1.veccore1", "VECTOR") in lanes
    assert mixed.explanation.pipes["mac"]["work"] == pytest.approx(mixed.pipes["mac"])


def test_compare_reads_back_what_a_mixed_launch_writes(mixed, tmp_path):
    mixed.save_pipe_utilization(path := tmp_path / "PipeUtilization.csv")
    found = npusim.compare(path, platform="a2", operator=MIXED, shape="128x48;48x32", dtype="float16")
    [launch] = found.to_dict()["launches"]
    for pipe in ("vector", "mte1", "mac", "fix"):
        assert launch[f"measured_{pipe}_us"] == pytest.approx(mixed.pipes[pipe], abs=1e-5)
        assert launch[f"predicted_{pipe}_us"] == pytest.approx(mixed.pipes[pipe])
    assert launch["measured_blocks"] == launch["predicted_cores"] == 2


def test_compare_reads_a_profile_s_cube_columns(tmp_path):
    (path := tmp_path / "op_summary.csv").write_text(
        "Op Name,OP Type,Task Type,Task Duration(us),Input Shapes,Input Data Types,aicore_time(us),"
        "aic_mac_time(us),aic_mte1_time(us),aic_mte2_time(us),aic_fixpipe_time(us),aiv_time(us)\n"
        'm,MatMulV2,AI_CORE,9,"64,96;32,96",FLOAT16;FLOAT16,8,1,2,3,4,0\n'
        'm,MatMulV2,AI_CORE,9,"96,64;96,32",FLOAT16;FLOAT16,8,1,2,3,4,0\n'
    )
    found = npusim.compare(path, platform="a2", operator="matmul").to_dict()
    [launch] = found["launches"]
    assert [launch[f"measured_{key}_us"] for key in ("core", "mac", "mte1", "mte2", "fix")] == [8, 1, 2, 3, 4]
    assert launch["predicted_us"] == matmul("a2", 64, 96, 32, trans_b=True).duration_us
    assert found["skipped"] == {"a matmul whose A is transposed": 1}


def test_a_platform_file_of_the_first_release_borrows_its_cube():
    result = matmul(Path(__file__).parents[1] / "released/2d0326d/950.yaml", 64, 64, 64, "mxfp8")
    assert "cube.mac.latency_cycles" in result.borrowed
