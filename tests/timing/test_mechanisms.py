"""Each mechanism on its own, in the smallest kernel that shows it."""

import pytest
from building import run

import npusim
from npusim.lang import Pipe
from npusim.platforms import load_platform

A2 = load_platform("a2").hardware
MIB = 2**20


def timed(body, **options):
    """Nanoseconds from the body's start until every pipe is idle."""

    def kernel(core, x, y):
        ub = core.local_tensor("uint8", 65536)
        core.mark("start")
        body(core, x, y, ub)
        core.pipe_barrier()
        core.mark("stop")

    return run(kernel, **options).between("start", "stop") * 1000


def stream(size, write=False, l2=True, passes=1):
    def kernel(core, x, y):
        ub = core.local_tensor("uint8", 65536)
        for _ in range(passes):
            for at in core.loop(core.block_idx * size, (core.block_idx + 1) * size, 65536):
                core.data_copy(*((y[at:], ub) if write else (ub, y[at:])), 65536, l2=l2)

    return kernel


def test_a_copy_takes_its_latency_and_its_bytes_at_the_cores_rate():
    def read(core, x, y, ub):
        core.data_copy(ub, x, 65536)

    streaming = 65536 / A2.mte2.bytes_per_cycle / A2.clock_mhz * 1000
    assert timed(read, l2="warm") == pytest.approx(A2.mte2.latency_ns + streaming, abs=5)
    latency = A2.mte2.latency_ns + A2.hbm.latency_ns  # further away, the bytes in flight set the rate
    assert timed(read) == pytest.approx(latency * (1 + 65536 / A2.mte.bytes_in_flight), abs=5)


def test_copies_overlap_their_latency_unless_a_barrier_parts_them():
    def reads(barrier):
        def body(core, x, y, ub):
            for i in core.loop(100):
                core.data_copy(ub, x[i * 512 :], 128)
                if barrier:
                    core.pipe_barrier(Pipe.MTE2)

        return timed(body)

    latency = A2.mte2.latency_ns + A2.hbm.latency_ns
    assert reads(False) == pytest.approx(99 * A2.mte2.issue_cycles / A2.clock_mhz * 1000 + latency, rel=0.01)
    assert reads(True) == pytest.approx(100 * latency, rel=0.02)


def test_a_misaligned_copy_is_slower():
    aligned, shifted = (
        timed(lambda core, x, y, ub, at=at: core.data_copy(ub, x[at:], 65536), l2="warm") for at in (0, 32)
    )
    assert (aligned - A2.mte2.latency_ns) / (shifted - A2.mte2.latency_ns) == pytest.approx(0.7, abs=0.01)


def test_a_miss_fills_512_bytes_and_counts_128_byte_lines():
    def kernel(core, x, y):
        ub = core.local_tensor("uint8", 128)
        for at in (0, 128, 256, 384):
            core.data_copy(ub, x[at:], 128)

    result = run(kernel)
    assert (result.traffic["hbm_read_bytes"], result.traffic["l2_lines"], result.l2_hit_rate) == (
        512,
        4,
        0.75,
    )
    assert run(kernel, "950").l2_hit_rate == 0


def test_all_cores_share_memory_bandwidth():
    result = run(stream(4 * MIB), cores=48, size=192 * MIB)
    assert 192 * MIB / result.duration_us / 1000 == pytest.approx(A2.hbm.bandwidth_gb_s, rel=0.04)
    assert result.bottleneck == "hbm"


@pytest.mark.parametrize(("size", "hit_rate"), [(MIB, 0.5), (4 * MIB, 0)])
def test_a_second_pass_hits_only_if_the_data_fits(size, hit_rate):
    assert run(stream(size, passes=2), overrides={"l2.bytes": 2 * MIB}).l2_hit_rate == hit_rate


def test_writes_reach_memory_only_when_they_are_evicted_or_bypass_l2():
    small = {"l2.bytes": 2 * MIB, "l2.usable_fraction": 1}
    written = [
        run(stream(size, True, l2), overrides=small).traffic["hbm_written_bytes"]
        for size, l2 in ((MIB, True), (5 * MIB, True), (MIB, False))
    ]
    assert written == [0, 3 * MIB, MIB]


def test_bypassing_reads_leave_l2_cold():
    assert [run(stream(MIB, l2=l2), l2="warm").l2_hit_rate for l2 in (True, False)] == [1, 0]


def test_kirin_has_no_l2():
    cold, warm = (run(stream(MIB, True), "kirin", l2=state, launch="profiled") for state in ("cold", "warm"))
    assert (cold.duration_us, cold.l2_hit_rate, cold.traffic["hbm_written_bytes"]) == (
        warm.duration_us,
        None,
        MIB,
    )


def test_loads_block_and_stores_are_posted():
    load = timed(lambda core, x, y, ub: core.get_value(y[0]))
    store = timed(lambda core, x, y, ub: core.set_value(y[0], 1))
    again = timed(lambda core, x, y, ub: [core.get_value(y[at]) for at in (0, 8)])
    assert load - store == pytest.approx(A2.dcache.miss_ns + A2.hbm.latency_ns, abs=1)
    assert again - load == pytest.approx(A2.scalar.gm_access_cycles / A2.clock_mhz * 1000, abs=0.01)


def test_the_final_clean_pays_for_each_dirty_line_that_is_still_cached():
    def clean(lines):
        def kernel(core, x, y):
            core.set_value(y[: lines * 64 : 64], 1)
            core.data_sync_barrier()
            core.mark("start")
            core.data_cache_clean_and_invalid()
            core.mark("stop")

        return (
            run(kernel).between("start", "stop") * 1000 - A2.dcache.clean_all_ns
        ) / A2.dcache.clean_all_line_ns

    assert [round(clean(lines)) for lines in (0, 100, 5000)] == [0, 100, 512]


def test_scalar_traffic_contends_for_memory():
    def sparse(bandwidth):
        return npusim.simulate(
            "fill_diagonal_v2",
            platform="a2",
            shape=(100_000, 200),
            dtype="float32",
            wrap=True,
            overrides={"hbm.bandwidth_gb_s": bandwidth},
        )

    starved = sparse(50)
    assert (sparse(1500).bottleneck, starved.bottleneck) == ("scalar", "hbm")
    assert starved.duration_us > starved.traffic["hbm_read_bytes"] / 50e3


@pytest.mark.parametrize(
    ("addresses", "cycles"),
    [((131072, 0, 65792), 1), ((131072, 0, 16384), 2), ((16416, 0, 65792), 1.77), ((0, 0, 65792), 1)],
)
def test_bank_conflicts_follow_the_addresses(addresses, cycles):
    def kernel(core, x, y):
        core.add(*(core.local_tensor("float32", 4096, address=address) for address in addresses))

    assert run(kernel).pipes["vector"] * A2.clock_mhz == pytest.approx(
        A2.vector.startup_cycles + 64 * cycles, abs=0.01
    )


def test_a_second_buffer_overlaps_loads_with_vector_work():
    one, two = (
        npusim.simulate(
            "add", platform="a2", shape=2**20, dtype="float16", buffers=buffers, overrides={"cores": 1}
        )
        for buffers in (1, 2)
    )
    assert one.duration_us > one.pipes["mte2"] + one.pipes["vector"]
    assert two.duration_us < two.pipes["mte2"] + two.pipes["vector"] < one.duration_us


def test_each_core_adds_to_the_launch():
    one, many = (run(lambda core, x, y: None, cores=cores).duration_us for cores in (1, 41))
    assert (many - one) * 1000 == pytest.approx(40 * A2.launch.per_core_ns, abs=0.01)
