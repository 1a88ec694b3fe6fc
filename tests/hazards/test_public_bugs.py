"""Twelve public bug reports. Each has a faulty kernel that is reported, and a fixed twin with no errors."""

import numpy as np
import pytest
from hazards.tools import check, kinds, only_error, publish, source, sync

import npusim
from npusim.lang import Pipe

S, V, MTE2, MTE3 = Pipe


def counters(spacing_bytes):
    """github.com/hw-native-sys/PTOAS/issues/915"""
    step = spacing_bytes // 4

    def kernel(core, a):
        core.set_value(a[core.block_idx * step], core.block_idx)
        core.data_cache_clean_and_invalid()

    def reference(a):
        a[: 16 * step : step] = range(16)
        return {"a": a}

    return check(kernel, "a3", cores=16, dtype="int32", reference=reference)


@pytest.mark.parametrize("spacing_bytes", [4, 32, 48, 52, 56, 60])
def test_1_cores_write_words_of_one_line(spacing_bytes):
    report = counters(spacing_bytes)
    finding = only_error(report, "shared_cache_line", "64 B line at offset 0", "core 0", "core 1", "8 B")
    assert (finding.start, finding.stop, finding.pipes) == (0, 64, (S,))
    assert report.matches_reference  # this run's order was a lucky one


def test_1_a_line_for_each_core():
    report = counters(64)
    assert (report.findings, report.matches_reference) == ((), True)


def test_2_stores_are_never_cleaned():
    """github.com/hw-native-sys/PTOAS/issues/696"""

    def run(cleans):
        def kernel(core, y):
            core.set_value(y[0], 42)
            if cleans:
                core.data_cache_clean_and_invalid()
            core.pipe_barrier()

        return check(kernel, size=1, dtype="int32", reference=lambda: {"y": [42]})

    assert source(only_error(run(False), "dirty_at_exit").line) == "core.set_value(y[0], 42)"
    assert run(False).matches_reference is False
    assert (run(True).findings, run(True).matches_reference) == ((), True)


def test_2_the_consumer_reads_stale_data():
    def run(cleans):
        def kernel(core, w, y):
            if core.block_idx == 0:
                core.set_value(w[0], 42)
                if cleans:
                    publish(core)
            core.sync_all()
            if core.block_idx == 1:
                core.set_value(y[0], core.get_value(w[0]), cached=False)

        return check(kernel, cores=2, size=1, dtype="int32", reference=lambda: {"y": [42]})

    assert kinds(run(False).errors) == ["dirty_at_exit", "mismatch", "stale_read"]
    assert (run(True).findings, run(True).matches_reference) == ((), True)


def test_3_dense_fill_diagonal_on_the_950():
    """hicann/ops-math c61ef1e67"""

    def run(platform, kernel):
        case = {"shape": (5103, 196), "dtype": "float32", "wrap": True}
        return npusim.check("fill_diagonal_v2", platform=platform, kernel=kernel, **case)

    dense = run("950", "dense")
    assert dense.ok
    assert kinds(dense.warnings) == ["false_sharing", "relies_on_auto_sync"]
    assert "reported, not proven" in dense.warnings[0].message
    assert run("950", "dense_aligned").findings == ()
    assert "false_sharing" not in kinds(run("a2", "dense").findings)


def scalar_between_queues(after_copy_in, before_copy_out, event=2):
    """hicann/ops-nn 8ba5c519e"""

    def kernel(core, x, y):
        inputs, outputs = core.queue("vecin", x.dtype, 8), core.queue("vecout", x.dtype, 8)
        tile = inputs.alloc_tensor()
        core.data_copy(tile, x, 8)
        inputs.enque(tile)
        tile, out = inputs.deque(), outputs.alloc_tensor()
        if after_copy_in:
            sync(core, MTE2, S)
        core.set_value(out, core.get_value(tile))
        inputs.free_tensor(tile)
        sync(core, V, MTE2, event)
        outputs.enque(out)
        out = outputs.deque()
        if before_copy_out:
            sync(core, S, MTE3)
        core.data_copy(y, out, 8)
        outputs.free_tensor(out)

    return check(kernel, "950", size=8, auto_sync=False, reference=lambda x: {"y": x})


def test_4_queues_do_not_order_the_scalar_unit():
    finding = only_error(scalar_between_queues(False, True), "pipe_race", "read after write", "MTE2_S")
    assert (source(finding.other_line), finding.pipes) == ("core.data_copy(tile, x, 8)", (MTE2, S))
    assert (finding.buffer.space, finding.start, finding.stop) == ("UB", 0, 32)
    only_error(scalar_between_queues(True, False), "pipe_race", "read after write", "S_MTE3")
    only_error(scalar_between_queues(True, True, event=0), "flag_collision", "V_MTE2 id 0", "queue")
    fixed = scalar_between_queues(True, True)
    assert (fixed.findings, fixed.matches_reference) == ((), True)


@pytest.mark.parametrize("size", [8, 4096])
def test_5_no_handover_from_vector_to_copy_out(size):
    """hicann/ops-math 9edcfa333"""

    def run(hands_over):
        def kernel(core, y):
            queue = core.queue("vecout", y.dtype, size)
            tile = queue.alloc_tensor()
            core.duplicate(tile, 1)
            if hands_over:
                queue.enque(tile)
                queue.deque()
            core.data_copy_pad(y, tile)
            queue.free_tensor(tile)

        return check(kernel, size=size)

    only_error(run(False), "pipe_race", "read after write", "V_MTE3", "set_flag(Pipe.V, Pipe.MTE3)")
    assert run(True).findings == ()


def test_6_a_tail_copy_overwrites_what_follows():
    """hicann/ops-nn b3aeb54fe"""

    def run(tail):
        def kernel(core, y):
            scales = core.local_tensor(y.dtype, 16)
            core.duplicate(scales, 1)
            sync(core, V, MTE3)
            core.data_copy(y, scales, 16)
            core.data_copy(y[16:], scales, tail)

        return check(kernel, "310p", size=19, reference=lambda: {"y": np.ones(19)})

    only_error(run(16), "out_of_bounds", "writes 52 B past the end of y")
    assert run(16).matches_reference is False
    fixed = run(8)
    assert (fixed.ok, fixed.matches_reference, kinds(fixed.warnings)) == (True, True, ["block_overrun"])
    assert "20 B" in fixed.warnings[0].message


def test_6_the_tensor_that_is_hit_is_named():
    def kernel(core, y, a):
        tile = core.local_tensor(y.dtype, 256)
        core.duplicate(tile, 1)
        sync(core, V, MTE3)
        core.data_copy(y, tile, 256)

    only_error(check(kernel, size=128), "out_of_bounds", "512 B past the end of y", "hits a")


def test_7_buffers_exceed_ub():
    """hicann/ops-nn 2a12b37b5"""

    def run(last_bytes):
        def kernel(core, x):
            core.local_tensor("uint8", 200_000)
            core.local_tensor("uint8", last_bytes, name="sums")

        return check(kernel, "950")

    finding = only_error(run(62_176), "ub_overflow", "262,176 B", "262,144 B")
    assert (finding.buffer.name, run(62_176).program) == ("sums", None)
    assert run(53_952).findings == ()


def test_7_bytes_used_as_elements():
    """hicann/ops-math 2e8ee0803"""

    def run(wide_size):
        def kernel(core, x):
            wide = core.local_tensor("int64", wide_size, name="wide")
            core.local_tensor("int32", 8, name="neighbour")
            narrow = core.local_tensor("int32", 32, address=1024)
            core.duplicate(narrow, 1)
            core.cast(wide, narrow, 32)

        return check(kernel)

    only_error(run(4), "out_of_bounds", "writes 224 B past the end of wide", "hits neighbour")
    assert run(32).findings == ()


def test_8_a_wait_has_no_set():
    """hicann/ops-nn 7df93a44a"""

    def run(tiles, sets):
        def kernel(core, x):
            tile = core.local_tensor(x.dtype, 8)
            for i in core.loop(tiles):
                if i > 0:
                    core.wait_flag(V, MTE2, 1)
                core.data_copy(tile, x[8 * i :], 8)
                sync(core, MTE2, V)
                core.muls(tile, tile, 2)
                if sets and i < tiles - 1:
                    core.set_flag(V, MTE2, 1)

        return check(kernel, "950", reference=lambda x: {})

    report = run(2, False)
    only_error(report, "deadlock", "core 0", "PIPE_MTE2", "V_MTE2 id 1", "0 sets and 1 waits")
    assert (report.program, report.matches_reference) == (None, None)
    assert run(1, False).findings == run(2, True).findings == run(30, True).findings == ()


def test_9_a_repeat_count_above_255():
    """hicann/ops-math c96965a1a"""

    def run(*repeats):
        def kernel(core, y):
            core.asc_init()
            tile = core.local_tensor(y.dtype, 16_384)
            for part, repeat in enumerate(repeats):
                core.asc_duplicate(tile[part * 8192 :], 1.0, repeat, 1, 8)
            sync(core, V, MTE3)
            core.data_copy(y, tile)

        return check(kernel, size=16_384, reference=lambda: {"y": np.ones(16_384)})

    too_wide = next(finding for finding in run(256).errors if finding.kind == "field_overflow")
    assert "is 256" in too_wide.message
    assert "as 0" in too_wide.message
    only_error(run(256 % 256), "uninitialised_read", "65,536 B")
    assert (run(128, 128).findings, run(128, 128).matches_reference) == ((), True)


@pytest.mark.filterwarnings("ignore:overflow")
def test_10_an_offset_wraps_in_32_bits():
    """hicann/ops-math 3686ec81d"""

    def run(integer):
        def kernel(core, x):
            offset = integer(core.block_idx) * integer(2**30)
            core.data_copy(core.local_tensor(x.dtype, 32), x[offset:], 32)

        return check(kernel, "950", cores=3, size=3 * 2**30, dtype="uint8")

    finding = only_error(run(np.int32), "out_of_bounds", "before the start of x", "-2,147,483,648", "32-bit")
    assert finding.cores == (2,)
    assert run(np.int64).findings == ()


def test_10_a_negative_gap():
    """hicann/ops-math 9907646b7"""

    def run(stride):
        def kernel(core, a):
            tile = core.local_tensor(a.dtype, 16)
            core.duplicate(tile, 1)
            sync(core, V, MTE3)
            core.data_copy_pad(a.rows(2, 4, stride), tile)

        return check(kernel, "950")

    only_error(run(2), "field_overflow", "gap of -8 B", "4,294,967,288")
    assert run(4).findings == ()


def test_11_an_instruction_damages_a_reused_operand():
    """hicann/ops-math ff854701e"""

    def run(in_place):
        def kernel(core, x, y):
            kept, tile = core.local_tensor(x.dtype, 64, name="kept"), core.local_tensor(x.dtype, 64)
            result = kept if in_place else tile
            core.data_copy(kept, x, 64)
            for i in core.loop(3):
                core.data_copy(tile, x[64 * i :], 64)
                sync(core, MTE2, V)
                core.mul(result, kept, tile)
                sync(core, V, MTE3)
                core.data_copy(y[64 * i :], result, 64)
                core.pipe_barrier()

        return check(kernel, size=192, reference=lambda x: {"y": x * np.tile(x[:64], 3)})

    report = run(True)
    finding = only_error(report, "mismatch", "128 of 192", "[64] is", "read kept, last written by mul at")
    assert (finding.start, report.matches_reference) == (256, False)
    assert (run(False).findings, run(False).matches_reference) == ((), True)


def fill(shape, wrap, end):
    """github.com/numpy/numpy/pull/306 and github.com/jax-ml/jax/pull/39099"""

    def kernel(core, a):
        core.set_value(a[: end : shape[1] + 1], 9)
        core.data_cache_clean_and_invalid()

    def reference(a):
        np.fill_diagonal(a.reshape(shape), 9, wrap)
        return {"a": a}

    return check(kernel, size=shape[0] * shape[1], reference=reference)


def test_12_tall_and_wide_matrices():
    only_error(fill((5, 3), False, end=15), "mismatch", "1 of 15", "[12] is 9.0")
    only_error(fill((5, 3), True, end=9), "mismatch", "[12] is", "not 9.0", "No instruction wrote")
    only_error(fill((2, 5), False, end=25), "out_of_bounds", "past the end of a")
    assert "after the end of a changed" in str(fill((2, 5), False, end=25))
    for case in (((5, 3), False, 9), ((5, 3), True, 15), ((4, 3), True, 12), ((2, 5), False, 10)):
        assert (fill(*case).findings, fill(*case).matches_reference) == ((), True)
