"""Scalar work, starts, turns at one address and waves of blocks, each at its edge."""

import pytest
from building import operator, program, run

import npusim
from npusim.lang import Pipe
from npusim.platforms import load_platform
from npusim.timing.engine import time_program
from npusim.timing.scale_model import ScaleModel

A2, V950 = (load_platform(name).hardware for name in ("a2", "950"))


def cycles(body, platform="a2", **options):
    """Of the scalar unit, for a body that is given the core, GM and a UB buffer."""

    def kernel(core, x, y):
        ub = core.local_tensor("float32", 8192)
        core.mark("start")
        body(core, y, ub)
        core.mark("stop")

    return (
        run(kernel, platform, **options).between("start", "stop") * load_platform(platform).hardware.clock_mhz
    )


@pytest.mark.parametrize("kind", ["integer", "multiply", "divide", "float", "branch", "stack"])
def test_each_class_has_its_cost(kind):
    each = getattr(A2.scalar, "op_cycles" if kind == "integer" else f"{kind}_cycles")
    assert cycles(lambda core, y, ub: core.scalar_ops(1000, kind=kind)) == pytest.approx(
        1000 * each, abs=0.01
    )


def test_a_bad_class_is_refused():
    with pytest.raises(npusim.NpusimError, match="did you mean float"):
        cycles(lambda core, y, ub: core.scalar_ops(1, kind="flaot"))
    with pytest.raises(npusim.NpusimError, match="keep one"):
        cycles(lambda core, y, ub: core.scalar_ops(1, divide=True, kind="float"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("kind", "count", "added"), [("integer", 500, 0), ("integer", 510, 10), ("stack", 1, 4)]
)
def test_integer_work_hides_behind_stores_until_they_are_full(order, kind, count, added):
    def body(core, y, ub):
        for step in [lambda: core.set_value(ub[:100], 1), lambda: core.scalar_ops(count, kind=kind)][::order]:
            step()

    costs = {"scalar.ub_store_cycles": 5, "scalar.op_cycles": 1, "scalar.stack_cycles": 4}
    assert cycles(body, overrides=costs) == pytest.approx(500 + added, abs=0.01)


def test_nothing_hides_across_a_call_for_another_pipe():
    def body(core, y, ub):
        core.set_value(ub[:100], 1)
        core.pipe_barrier(Pipe.V)
        core.scalar_ops(100, kind="integer")

    scalar = A2.scalar
    assert cycles(body) == pytest.approx(
        100 * (scalar.ub_store_cycles + scalar.op_cycles) + scalar.dispatch_cycles, abs=0.01
    )


@pytest.mark.parametrize(("count", "uses"), [(40, 40), (100, 100), (300, 100)])
def test_one_plain_operation_waits_for_each_loaded_value(count, uses):
    def body(count):
        return lambda core, y, ub: (core.get_value(ub[:100]), core.scalar_ops(count))

    assert cycles(body(count)) - cycles(body(0)) == pytest.approx(uses * A2.scalar.float_cycles, abs=0.01)


@pytest.mark.parametrize(("first", "waits"), [(1, 100), (100, 100), (150, 150)])
def test_a_loop_of_loads_shares_only_the_waits_of_the_loads_before_it(first, waits):
    found = cycles(lambda core, y, ub: (core.get_value(ub[:first]), core.get_value(ub[200:300])))
    expected = (first + 100) * A2.scalar.ub_load_cycles + waits * A2.scalar.ub_load_wait_cycles
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("stores", "waits"), [(100, 100), (800, 0)])
def test_a_loop_in_place_waits_for_its_own_stores(stores, waits):
    def body(in_place):
        def loop(core, y, ub):
            core.get_value(ub[:100])
            core.set_value((ub if in_place else core.local_tensor("float32", 800))[:stores], 1)

        return cycles(loop)

    assert body(True) - body(False) == pytest.approx(waits * A2.scalar.in_place_cycles, abs=0.01)


@pytest.mark.parametrize(("hold_ns", "added_ns"), [(0, 0), (50, 50), (5000, 200)])
def test_a_set_holds_the_next_copy_until_the_last_is_complete_at_most(hold_ns, added_ns):
    def body(core, y, ub):
        core.data_copy(ub.view("uint8"), y, 32)
        core.set_flag(Pipe.MTE2, Pipe.V, 0)
        core.data_copy(ub[8:].view("uint8"), y[512:], 32)
        core.wait_flag(Pipe.MTE2, Pipe.V, 0)
        core.pipe_barrier()

    def time_ns(hold_ns):
        chip = {"mte.set_hold_ns": hold_ns, "mte2.latency_ns": 210, "clock_mhz": 2000}
        return cycles(body, l2="warm", overrides=chip) / A2.clock_mhz * 1000

    assert time_ns(hold_ns) - time_ns(0) == pytest.approx(added_ns, abs=2)


def test_loads_from_gm_overlap_until_one_is_used():
    def loads(used):
        def body(core, y, ub):
            for i in range(8):
                core.get_value(y[i * 16384])
                if used:
                    core.scalar_ops(0)

        return cycles(body) - 8 * A2.scalar.gm_access_cycles

    assert loads(True) / loads(False) == pytest.approx(A2.dcache.loads_in_flight, rel=0.01)


def test_the_fills_of_stores_overlap_the_loads_that_feed_them():
    def body(fed):
        def stores(core, y, ub):
            value = core.get_value(ub.view("uint8")[:2000])
            if not fed:
                core.pipe_barrier(Pipe.V)
            core.set_value(y[: 2000 * 192 : 192], value)

        return cycles(stores, l2="warm")

    assert body(True) < 0.75 * body(False)


@pytest.mark.parametrize(("stride", "dirty"), [(576, 512), (128, 256), (8192, 4)])
def test_a_stride_reaches_only_some_sets(stride, dirty):
    def kernel(core, x, y):
        core.set_value(y[: 2000 * stride : stride], 1)
        core.data_sync_barrier()
        core.mark("start")
        core.data_cache_clean_and_invalid()
        core.mark("stop")

    expected = A2.dcache.clean_all_ns + dirty * A2.dcache.clean_all_line_ns
    assert run(kernel).between("start", "stop") * 1000 == pytest.approx(expected, abs=0.01)


def test_a_run_time_count_costs_scalar_time_unless_it_is_a_constant():
    def constant(core, y, ub):
        core._constant_counts = True
        core.abs(ub, ub, 64)

    whole = cycles(lambda core, y, ub: core.abs(ub[:64], ub[:64]))
    for call in (lambda core, y, ub: core.abs(ub, ub, 64), lambda core, y, ub: core.asc_abs(ub, ub, 64)):
        assert cycles(call) - whole == pytest.approx(A2.scalar.count_cycles, abs=0.01)
    assert cycles(constant) == whole


def test_queues_are_set_up_once():
    def with_queues(count):
        return run(lambda core, x, y: [core.queue("vecin", "uint8", 32) for _ in range(count)]).duration_us

    assert with_queues(3) == with_queues(1) == pytest.approx(with_queues(0) + A2.launch.queues_ns / 1000)


def test_the_three_launches():
    def empty(**options):
        return run(lambda core, x, y: None, **options)

    repeated, profiled, first = (empty(l2=None, launch=name) for name in ("repeated", "Profiled", "first"))
    spec = A2.launch
    assert profiled.duration_us - repeated.duration_us == pytest.approx((spec.fetch_ns + spec.cold_ns) / 1000)
    assert first.duration_us - profiled.duration_us == pytest.approx(spec.first_ns / 1000)
    assert [(each.l2, each.launch) for each in (repeated, empty(l2="warm"), empty(l2=None))] == [
        *[("warm", "repeated")] * 2,
        ("cold", "profiled"),
    ]
    for result in (repeated, profiled, first):
        assert result.duration_us >= max(result.lower_bounds_us.values()) > 0.9 * result.duration_us
        assert result.explanation.duration_us == result.duration_us
    with pytest.raises(npusim.InputError, match="repeated, profiled, first"):
        empty(launch="warm")


def test_an_attribute_called_launch_stays_one():
    bare = operator(lambda core, x, y: None)
    mine = npusim.lang.Operator("mine", bare.plan, bare.kernels, attributes={"launch": 0})
    result = npusim.simulate(mine, platform="a2", shape=1, dtype="uint8", launch=3, launch_mode="first")
    assert (result.attrs, result.launch) == ({"launch": 3}, "first")


@pytest.mark.parametrize("access", ["read", "write", "atomic"])
def test_cores_take_turns_at_one_range(access):
    def spaced(gap):
        def kernel(core, x, y):
            ub, place = core.local_tensor("float32", 8), y[core.block_idx * gap :].view("float32")
            for _ in core.loop(100):
                operands = (ub, place) if access == "read" else (place, ub)
                core.data_copy(*operands, 8, atomic="add" if access == "atomic" else None)
                core.pipe_barrier()

        return run(kernel, cores=16, l2="warm").duration_us

    turn_ns = A2.l2.atomic_turn_ns if access == "atomic" else A2.l2.turn_ns
    assert spaced(32) == pytest.approx(1600 * turn_ns / 1000, rel=0.04)
    assert spaced(512) < 0.5 * spaced(32)


def test_a_read_waits_for_the_fill_that_another_core_started():
    def kernel(core, x, y):
        core.data_copy(core.local_tensor("uint8", 32), x[core.block_idx * 32 :], 32)

    result = run(kernel, cores=2, overrides={"launch.per_core_ns": 1, "l2.turn_ns": 0})
    assert result.traffic["hbm_read_bytes"] == 512
    assert result.pipes["mte2"] * 1000 == pytest.approx(A2.mte2.latency_ns + A2.hbm.latency_ns, abs=3)


@pytest.mark.parametrize(("platform", "l2"), [("950", True), ("a2", False)])
def test_a_read_that_fills_no_whole_range_holds_nobody_up(platform, l2):
    def kernel(core, x, y):
        core.data_copy(core.local_tensor("uint8", 128), x[core.block_idx * 128 :], 128, l2=l2)

    alone, shared = (
        run(kernel, platform, cores=n, overrides={"l2.turn_ns": 0}).pipes["mte2"] for n in (1, 4)
    )
    assert shared == pytest.approx(alone, rel=0.02)


def test_short_bursts_wait_for_a_place_in_flight():
    def body(core, y, ub):
        core.data_copy(ub.view("uint8"), y.rows(1001, 32, 1024))
        core.pipe_barrier()

    latency = (A2.mte2.latency_ns + A2.hbm.latency_ns) * A2.clock_mhz / 1000
    assert cycles(body) == pytest.approx(latency * (1 + 1000 / A2.mte.bursts_in_flight), rel=0.01)


def test_blocks_beyond_the_cores_run_in_waves():
    def blocks(count):
        return run(lambda core, x, y: core.scalar_ops(185_000), cores=count)

    one, two = blocks(48), blocks(96)
    assert two.duration_us - one.duration_us == pytest.approx(100 + A2.launch.block_ns / 1000, abs=0.02)
    assert blocks(49).duration_us > one.duration_us + 95
    assert (two.tiling["cores"], two.timeline["core"].nunique()) == (96, 48)
    assert two.duration_us >= max(two.lower_bounds_us.values()) > 200
    with pytest.raises(npusim.DeadlockError, match="only 48 run at once"):
        run(lambda core, x, y: core.sync_all(), cores=49)


@pytest.mark.parametrize("buffers", [8, 9, 20])
def test_more_buffers_than_flags_can_be_enqueued(buffers):
    def kernel(core, x, y):
        inbound = core.queue("vecin", "uint8", 256, buffers=buffers)
        between, outbound = core.queue("veccalc", "float32", 64), core.queue("vecout", "float32", 64)
        for wave in core.loop(5):
            for i in range(buffers):
                core.data_copy(tile := inbound.alloc_tensor(), x[i * 256 :], 256)
                inbound.enque(tile)
            for i in range(buffers):
                tile, middle = inbound.deque(), between.alloc_tensor()
                core.abs(middle, tile.view("float32"))
                inbound.free_tensor(tile)
                between.enque(middle)
                core.abs(out := outbound.alloc_tensor(), between.deque())
                between.free_tensor(middle)
                outbound.enque(out)
                core.data_copy(y[(wave * buffers + i) * 256 :].view("float32"), outbound.deque(), 64)
                outbound.free_tensor(out)

    assert run(kernel).traffic["copied_out_bytes"] == 5 * buffers * 256
    assert not npusim.check(operator(kernel, size=2**16), platform="a2", shape=1, dtype="uint8").findings


def trip_cycles(step):
    """Of a 950 loop's later trips, and of the rest of its function."""

    def total(trips):
        def function(core, ub):
            a, b, mask = core.asc_register("int32"), core.asc_register("int32"), core.asc_create_mask_b32()
            core.asc_duplicate_scalar(b, 1)
            for i in core.loop(trips):
                core.asc_loadalign(a, ub[i * 64 :])
                step(core, a, b, mask, ub[8192:])

        def kernel(core, x, y):
            core.asc_vf_call(function, core, core.local_tensor("int32", 16384))

        return run(kernel, "950").pipes["vector"] * V950.clock_mhz

    each = (total(40) - total(20)) / 20
    return each, total(20) - 20 * each


def test_a_carried_chain_paces_a_loop_and_has_a_start_up():
    free, free_rest = trip_cycles(lambda core, a, b, mask, ub: core.asc_max(a, a, b, mask))
    carried, rest = trip_cycles(lambda core, a, b, mask, ub: core.asc_max(b, a, b, mask))
    assert (free, carried) == pytest.approx((1, V950.vector.dependent_cycles), abs=0.01)
    assert rest - free_rest == pytest.approx(V950.vector.loop_cycles, abs=V950.vector.dependent_cycles)


def test_a_long_chain_outgrows_the_window():
    each, _ = trip_cycles(lambda core, a, b, mask, ub: [core.asc_max(a, a, b, mask) for _ in range(20)])
    assert each == pytest.approx(20 * 20 / V950.vector.window_ops * V950.vector.dependent_cycles, abs=0.01)


def test_integer_division_and_strided_stores_in_registers():
    divide, _ = trip_cycles(lambda core, a, b, mask, ub: core.asc_div(a, a, b, mask))
    assert divide == pytest.approx(V950.vector.repeat_cycles.integer_divide, abs=0.01)
    crowded, spread = (
        trip_cycles(lambda core, a, b, mask, ub, n=n: core.asc_storealign(ub, a, n, 0, mask))[0]
        for n in (16, 17)
    )
    assert (crowded, spread) == pytest.approx((8, 2 * V950.vector.ub_access_cycles), abs=0.01)


@pytest.mark.parametrize("key", ["hbm.bandwidth_gb_s", "mte2.latency_ns", "scalar.divide_cycles"])
def test_a_miniature_answers_to_a_number_as_the_whole_launch_does(key):
    def kernel(core, x, y):
        ub = core.local_tensor("uint8", 16384)
        for i in core.loop(200):
            core.data_copy(ub, x[(core.block_idx * 200 + i) * 16384 :], 16384)
            core.pipe_barrier()
            core.scalar_ops(5, divide=True)

    whole, chip = program(kernel, cores=16, size=2**26), load_platform("a2")
    model, changed = ScaleModel(whole, 1000), chip.override({key: chip.parameters[key].value / 2}).hardware
    assert model.share < 0.2
    real = time_program(whole, changed).duration_ps / time_program(whole, A2).duration_ps
    after, before = (time_program(model.program, model.hardware(each)).duration_ps for each in (changed, A2))
    assert after / before == pytest.approx(real, rel=0.04)
