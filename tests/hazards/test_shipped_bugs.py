"""Kinds of bug that real kernels shipped with.

Each file in missed_bugs/ is written anew from a public report.
"""

from pathlib import Path

import numpy as np
import pytest
from hazards.tools import check, kinds, operator_of, source, sync

import npusim
from npusim.hazards.global_memory import coverage
from npusim.lang import GlobalTensor, Kernel, Operator, Pipe, Plan
from npusim.program.memory import Span

CASES = Path(__file__).parent / "missed_bugs"
S, V, MTE2, MTE3 = Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3


@pytest.mark.parametrize(
    ("name", "platform", "shape", "dtype", "expected"),
    [
        ("atomic_left_on", "950", "8x256", "float32", {"state_left_set": "error"}),
        (
            "atomic_before_store",
            "950",
            "8x256",
            "float32",
            {"state_left_set": "error", "uninitialised_read": "warning"},
        ),
        ("mask_left_set", "a2", "1024", "float32", {"state_left_set": "warning"}),
        ("inherited_mask", "a2", "1024", "float32", {"inherited_mask": "warning"}),
        ("count_mode_left_on", "a2", "1024", "float32", {"count_mode": "warning"}),
        ("ctrl_not_restored", "950", "1024", "float32", {"state_left_set": "warning"}),
        (
            "offset_wraps_uint32",
            "a2",
            "5x1073741824",
            "int8",
            {"integer_overflow": "warning", "unwritten_output": "warning"},
        ),
        ("output_never_written", "a2", "2x1073741824", "float16", {"unwritten_output": "error"}),
        ("relies_on_auto_sync", "950", "64", "float32", {"relies_on_auto_sync": "warning"}),
        ("buffer_never_freed", "950", "6x256", "float32", {"buffer_leak": "warning"}),
        ("store_after_store", "950", "64", "int32", {"missing_barrier": "error"}),
        ("empty_call_outside_ub", "a2", "1024", "float32", {"out_of_bounds": "error"}),
    ],
)
def test_the_fault_is_found_and_its_repair_is_clean(name, platform, shape, dtype, expected):
    faulty, repaired = (
        npusim.check(CASES / f"{name}.py", platform=platform, shape=shape, dtype=dtype, fixed=fixed)
        for fixed in (False, True)
    )
    assert expected.items() <= {(finding.kind, finding.severity) for finding in faulty.findings}
    assert set(kinds(repaired.findings)) <= {"reserved_ub"}


def test_an_atomic_copy_that_was_meant_as_a_store_names_the_call_that_set_the_mode():
    report = npusim.check(CASES / "atomic_before_store.py", platform="950", shape="8x256", dtype="float32")
    assert "atomic add since the call at atomic_before_store.py:" in report.warnings[0].message


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"compiler_sync": False}, ["pipe_race"]),
        ({"compiler_sync": True}, []),
        ({"auto_sync": False}, ["pipe_race"]),
    ],
)
def test_auto_sync_can_be_turned_on_and_off(keywords, expected):
    report = npusim.check(
        CASES / "relies_on_auto_sync.py", platform="950", shape=64, dtype="float32", **keywords
    )
    assert kinds(report.findings) == expected


def test_a_kernel_on_the_c_api_gets_no_sync_unless_it_is_asked_for():
    def kernel(core, x):
        tile = core.local_tensor(x.dtype, 64)
        core.asc_copy_gm2ub(tile, x, 256)
        core.get_value(tile[0])

    about = {"platform": "a2", "shape": 1, "dtype": "float32"}
    assert kinds(npusim.check(operator_of(kernel), **about).errors) == ["pipe_race"]
    assert npusim.check(operator_of(kernel), **about, auto_sync=True).findings == ()


def filling(write, **options):
    def kernel(core, y):
        tile = core.local_tensor(y.dtype, 256)
        core.duplicate(tile, 1.0)
        sync(core, V, MTE3)
        write(core, y, tile)

    return [
        (each.severity, each.start, each.stop)
        for each in check(kernel, whole=True, **options).findings
        if each.kind == "unwritten_output"
    ]


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda core, y, tile: core.data_copy(y, tile), []),
        (lambda core, y, tile: core.data_copy_pad(y, tile, 255), [("warning", 1020, 1024)]),
        (lambda core, y, tile: core.data_copy(y, tile, 0), [("error", 0, 1024)]),
        (lambda core, y, tile: core.data_copy(y[8:].rows(16, 8, 16), tile), [("warning", 0, 32)]),
        (lambda core, y, tile: [core.data_copy(y[at:].rows(16, 8, 16), tile) for at in (0, 8)], []),
        (
            lambda core, y, tile: [core.data_copy(y[at:].rows(8, 8, 32), tile) for at in (0, 0, 8, 24)],
            [("warning", 64, 96)],
        ),
    ],
)
def test_the_range_of_an_output_that_is_left_out(write, expected):
    assert filling(write) == expected


def test_an_output_of_a_launch_with_no_cores_is_never_written():
    assert filling(lambda *_: None, cores=0) == [("error", 0, 1024)]


def test_an_overflow_in_the_tiling_is_a_finding_and_a_warning():
    def plan(call):
        total = np.int32(call.shapes[0][0]) * np.int32(70_000)
        return Plan(1, {}, {"total": int(total)})

    operator = Operator("test", plan, {"only": Kernel(lambda core, tiling: core.scalar_ops(1))})
    about = {"platform": "a2", "shape": 70_000, "dtype": "float32"}
    (finding,) = npusim.check(operator, **about).findings
    assert (finding.kind, "np.int32" in source(finding.line)) == ("integer_overflow", True)
    assert "overflows" in npusim.simulate(operator, **about).warnings[0]


def test_an_overflow_late_in_a_long_loop_is_not_skipped():
    def kernel(core, x):
        for i in core.loop(2**16 + 2):
            if np.uint32(2**16) * i < 0:
                core.scalar_ops(1)

    assert kinds(check(kernel).findings) == ["integer_overflow"]


def test_event_ids_come_from_a_pool_that_queues_share():
    ids = []

    def kernel(core, x):
        queue = core.queue("vecin", x.dtype, 64)
        ids.extend([core.fetch_event_id(MTE2, V), core.fetch_event_id(MTE2, V), core.alloc_event_id(MTE2, V)])
        tile = queue.alloc_tensor()
        queue.enque(tile)
        ids.extend([core.fetch_event_id(MTE2, V), core.alloc_event_id(V, MTE3)])
        sync(core, MTE2, V, ids[2])
        ids.append(core.fetch_event_id(MTE2, V))
        core.release_event_id(MTE2, V, ids[2])
        core.release_event_id(V, MTE3, 0)
        queue.free_tensor(queue.deque())

    assert check(kernel).findings == ()
    assert ids == [0, 0, 0, 2, 0, 2]


def fetched_twice(core):
    events = [core.fetch_event_id(MTE2, V)]
    core.set_flag(MTE2, V, events[0])
    events.append(core.fetch_event_id(MTE2, V))
    core.set_flag(MTE2, V, events[1])
    for event in events:
        core.wait_flag(MTE2, V, event)


def taken_by_a_queue(core):
    queue, event = core.queue("vecin", "float32", 64), core.fetch_event_id(MTE2, V)
    core.set_flag(MTE2, V, event)
    queue.enque(queue.alloc_tensor())
    core.wait_flag(MTE2, V, event)
    queue.free_tensor(queue.deque())


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda core: core.alloc_event_id(V, S), ["event_id_leak"]),
        (lambda core: core.release_event_id(V, S, core.fetch_event_id(V, S)), ["event_id_misuse"]),
        (
            lambda core: [core.alloc_event_id(V, S) for _ in core.loop(9)],
            ["event_id_leak", "event_pool_empty"],
        ),
        (fetched_twice, ["flag_set_twice"]),
        (taken_by_a_queue, ["flag_collision"]),
    ],
)
def test_misuse_of_event_ids(body, expected):
    report = check(lambda core, x: body(core))
    assert kinds(report.findings) == expected
    assert all(
        "8 allocated at" in each.message for each in report.findings if each.kind == "event_pool_empty"
    )


@pytest.mark.parametrize(
    ("blocks", "mode", "expected"),
    [(4, 0, ["sync_without_batch_mode"]), (4, 1, []), (1, 0, []), (49, 1, ["deadlock"])],
)
def test_a_sync_of_all_cores_needs_them_together(blocks, mode, expected):
    kernels = {"only": Kernel(lambda core, tiling: core.sync_all())}
    operator = Operator("test", lambda call: Plan(blocks, {}, schedule_mode=mode), kernels)
    assert kinds(npusim.check(operator, platform="a2", shape=1, dtype="float32").findings) == expected


def summing(**declared):
    def kernel(core, tiling, x, y):
        tile, total = core.local_tensor(x.dtype, x.size), core.local_tensor(x.dtype, 8)
        core.data_copy(tile, x)
        sync(core, MTE2, V)
        core.reduce_sum(total, tile)
        core.data_copy_pad(y, total, 1)

    def plan(call):
        return Plan(
            1, {"x": GlobalTensor(call.shapes[0], call.dtype), "y": GlobalTensor((1,), call.dtype, "output")}
        )

    return Operator(
        "sum", plan, {"only": Kernel(kernel)}, reference=lambda call, x: {"y": x.sum(dtype=float)}, **declared
    )


@pytest.mark.parametrize(
    ("declared", "given", "matches"),
    [
        ({}, {}, False),
        ({}, {"rtol": 1e-4}, True),
        ({}, {"atol": 0.01}, True),
        ({"rtol": {"fp32": 1e-4}}, {}, True),
        ({"rtol": {"fp16": 1e-4}}, {}, False),
        ({"rtol": 1e-4}, {"rtol": 1e-12}, False),
    ],
)
def test_a_tolerance_forgives_the_order_of_a_sum(declared, given, matches):
    report = npusim.check(summing(**declared), platform="a2", shape=32768, dtype="float32", **given)
    assert (report.matches_reference, kinds(report.findings)) == (matches, [] if matches else ["mismatch"])
    assert ("matches the reference within" in str(report)) == matches


@pytest.mark.parametrize("rtol", [-1, "loose", float("nan")])
def test_a_bad_tolerance_is_refused(rtol):
    with pytest.raises(npusim.InputError, match="rtol must be a number from 0 up"):
        npusim.check(summing(), platform="a2", shape=64, dtype="float32", rtol=rtol)


def test_findings_that_need_no_action_take_one_line():
    report = npusim.check(
        "fill_diagonal_v2", platform="a2", shape=(999, 31), dtype="int8", wrap=True, kernel="sparse"
    )
    assert report.warnings
    assert str(report).splitlines()[1:] == [
        "",
        f"No action needed: {len(report.warnings)} same_value_overlap. --json has the details.",
    ]


def test_a_gap_between_strided_writes_is_found_in_the_middle_of_a_large_output():
    def write(core, y, tile):
        for row in core.loop(0, 2**14, 4):
            at, slip = y[row * 64 :], 8 * (row == 5000)
            core.data_copy(at.rows(4, 32, 64), tile)
            core.data_copy(at[32 + slip :].rows(4, 32 - slip, 64), tile)
            core.data_copy(at.rows(4, 8, 64), tile)

    assert filling(write, size=2**20) == [("warning", 5000 * 256 + 128, 5000 * 256 + 160)]


@pytest.mark.parametrize("seed", range(40))
def test_gaps_are_those_of_marking_each_byte(seed, monkeypatch):
    monkeypatch.setattr(coverage, "CHUNK", 8)
    rng, marks, spans = np.random.default_rng(seed), np.zeros(3000, bool), []
    for _ in range(rng.integers(1, 8)):
        dims = [
            (int(rng.choice([1, 3, 9])), int(rng.choice([-20, 0, 7, 20]))) for _ in range(rng.integers(3))
        ]
        span, starts = Span(None, 0, int(rng.integers(1, 25)), tuple(dims)), rng.integers(400, 900, 4)
        marks[starts[:, None, None] + span.burst_starts()[:, None] + np.arange(span.length)] = True
        spans.append((span, starts))
    windows = coverage.gaps(spans, 450, 950)
    found = [at for *ends, _ in windows for pair in zip(*ends, strict=True) for at in range(*pair)]
    assert found == [at for at in range(450, 950) if not marks[at]]


def launch_of(kernel, **tensors):
    operator = Operator("test", lambda call: Plan(1, tensors), {"only": Kernel(kernel)})
    report = npusim.check(operator, platform="a2", shape=1, dtype="float32")
    return [(each.severity, each.kind) for each in report.findings]


def test_an_output_that_the_host_has_zeroed_may_be_written_in_part():
    y = GlobalTensor((64,), "float32", "output", np.zeros(64))
    assert launch_of(lambda core, _, y: core.set_value(y[3], 1.0, cached=False), y=y) == []
    assert launch_of(lambda core, _, y: core.scalar_ops(1), y=y) == [("warning", "unwritten_output")]


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (lambda a: a * a // 2**24, [("warning", "integer_overflow")]),
        (lambda a: a.astype("int64") * a // 2**24, []),
        (lambda a: a * a & 15, []),
        (lambda a: np.int32(int(a) ** 2), [("error", "integer_overflow")]),
    ],
)
def test_a_size_that_is_worked_out_from_loaded_values(size, expected):
    def kernel(core, _, x):
        core.scalar_ops(int(size(core.get_value(x[0]))))

    assert launch_of(kernel, x=GlobalTensor((1,), "int32", values=np.array([70_000]))) == expected


def test_a_portable_call_ends_with_a_full_mask():
    def kernel(core, x):
        tile = core.local_tensor(x.dtype, 64)
        core.asc_set_mask_count()
        core.asc_set_vector_mask(0, 15)
        core.duplicate(tile, 1.0)

    assert check(kernel).findings == ()


def left_in_a_queue_without_flags(core, tile):
    queue = core.queue("veccalc", "float32", 64)
    queue.enque(queue.alloc_tensor())


def no_id_for_a_queue(core, tile):
    for _ in range(8):
        core.alloc_event_id(MTE2, V)
    queue = core.queue("vecin", "float32", 64)
    queue.enque(queue.alloc_tensor())


def empty_gather(core, tile):
    core.gather(tile[2**17 :], tile, tile.view("uint32"), 0)


def unused_load(core, tile):
    core.asc_vf_call(lambda: core.asc_loadalign(core.asc_register("float32"), tile[2**17 :]))


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (left_in_a_queue_without_flags, "buffer_leak"),
        (no_id_for_a_queue, "event_pool_empty"),
        (empty_gather, "out_of_bounds"),
        (unused_load, "out_of_bounds"),
    ],
)
def test_quiet_forms(body, kind):
    assert kind in kinds(check(lambda core, x: body(core, core.local_tensor(x.dtype, 64)), "950").findings)


def test_further_reliance_on_the_compiler_takes_one_line():
    report = npusim.check("fill_diagonal_v2", platform="a2", shape=(99, 31), dtype="int8", kernel="dense")
    assert str(report).count("warning: relies_on_auto_sync") == 1
    assert "S_MTE3 at kernels.py:" in str(report).partition("Also relies_on_auto_sync: ")[2]


def test_an_error_on_data_names_the_kernels_line():
    def kernel(core, x):
        table, offsets, result = (core.local_tensor("uint32", 8) for _ in range(3))
        core.duplicate(table, 1)
        core.duplicate(offsets, 4096)
        core.gather(result, table, offsets)

    with pytest.raises(npusim.KernelError, match="names no element") as caught:
        check(kernel, reference=lambda x: {})
    assert "core.gather" in source(caught.value.line)
