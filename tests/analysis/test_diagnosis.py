"""Each cause is put to the test: the change that it advises must shorten the time."""

import pytest

import npusim
from npusim.lang import GlobalTensor, Kernel, Operator, Plan


def add(**options):
    return npusim.simulate("add", **{"platform": "a2", "shape": "1024x1024", "dtype": "fp16"} | options)


def custom(kernel, cores=1, chip=None, **tiling):
    def plan(call):
        return Plan(cores, {"x": GlobalTensor((2**22,), call.dtype, "inout")}, tiling)

    operator = Operator("mine", plan, {"only": Kernel(kernel)})
    overrides = {"cores": chip or cores, "vector.startup_cycles": 80}  # so that it outlasts a dispatch
    return npusim.simulate(operator, platform="a2", shape=1, dtype="fp32", overrides=overrides)


def vectors(core, tiling, x):
    tile = core.local_tensor("float32", 16384)
    for _ in core.loop(tiling["trips"][core.block_idx]):
        core.muls(tile, tile, 2.0, tiling["count"])


def copies(core, tiling, x):
    tile = core.local_tensor("float32", 32768)
    share = 2**20 // core.block_num
    for offset in core.loop(core.block_idx * share, (core.block_idx + 1) * share, 32768):
        core.data_copy(tile, x[offset:], 32768)


def short_copies(core, tiling, x):
    tile = core.local_tensor("float32", 32768)
    for offset in core.loop(0, 32768, tiling["count"]):
        core.data_copy(tile[offset:], x[offset:], tiling["count"])


def scattered(core, tiling, x):
    if tiling["bulk"]:
        core.data_copy(core.local_tensor("float32", 32768), x, 32768)
    else:
        for offset in core.loop(0, 32768, 64):
            core.get_value(x[offset])


def dispatching(tile):
    """Flags that hold no copy back leave the scalar unit as the limit."""
    return add(shape=2**18, tile=tile, overrides={"mte.set_hold_ns": 0})


def unbuffered(**change):
    return add(**{"tile": 1024, "buffers": 1} | change)


ADVICE = {
    "larger tiles": ("latency", unbuffered, lambda: unbuffered(tile=4096)),
    "more buffers": ("latency", unbuffered, lambda: unbuffered(buffers=2)),
    "in bulk": ("latency", lambda: custom(scattered, bulk=False), lambda: custom(scattered, bulk=True)),
    "narrower dtype": ("bandwidth", lambda: add(shape=2**22, dtype="fp32"), lambda: add(shape=2**22)),
    "in L2": (
        "bandwidth",
        lambda: add(shape=2**23, tile=8192),
        lambda: add(shape=2**23, tile=8192, l2="warm"),
    ),
    "Use more cores": ("bandwidth", lambda: custom(copies), lambda: custom(copies, 4)),
    "fewer instructions": ("issue", lambda: dispatching(64), lambda: dispatching(1024)),
    "Copy longer": (
        "issue",
        lambda: custom(short_copies, count=16),
        lambda: custom(short_copies, count=1024),
    ),
    "more elements": (
        "issue",
        lambda: custom(vectors, trips=[2560], count=64),
        lambda: custom(vectors, trips=[10], count=16384),
    ),
    "fewer or cheaper": (
        "compute",
        lambda: custom(vectors, trips=[200], count=16384),
        lambda: custom(vectors, trips=[100], count=16384),
    ),
    "evenly": (
        "imbalance",
        lambda: custom(vectors, 4, trips=[50, 250, 50, 50], count=16384),
        lambda: custom(vectors, 4, trips=[100] * 4, count=16384),
    ),
    "over more cores": ("imbalance", lambda: custom(copies, 1, 48), lambda: custom(copies, 8, 48)),
    "fewer cores": (
        "launch",
        lambda: add(shape=12288, tile=256),
        lambda: add(shape=12288, tile=4096, overrides={"cores": 3}),
    ),
}


@pytest.mark.parametrize("advice", ADVICE)
def test_following_the_advice_shortens_the_time(advice):
    cause, before, after = ADVICE[advice]
    slow = before()
    assert slow.diagnosis.cause == cause and advice in slow.diagnosis.advice, slow.diagnosis
    assert after().duration_us < 0.9 * slow.duration_us


def test_faster_memory_helps_a_launch_bound_by_bandwidth_more_than_one_bound_by_latency():
    def gain(run):
        hardware = (usual := run()).timed.hardware
        rates = {"hbm.bandwidth_gb_s": 2 * hardware.hbm.bandwidth_gb_s}
        rates |= {
            f"l2.{key}": 2 * getattr(hardware.l2, key)
            for key in ("read_bandwidth_gb_s", "write_bandwidth_gb_s")
        }
        return usual.duration_us / run(overrides=rates).duration_us

    assert gain(unbuffered) < 1.25 < gain(lambda **change: add(shape=2**23, tile=8192, **change))


def test_small_unbuffered_copies_are_not_blamed_on_hbm(cli):
    words = "run add --platform a2 --shape 1024x1024 --dtype fp16 --attr tile=1024 --attr buffers=1"
    assert cli(f"{words} --json").json["bottleneck"] == "mte2" and "latency:" in cli(words).out


def test_an_empty_launch_has_no_cause():
    assert add(shape=0).to_dict()["diagnosis"]["cause"] == "none"


def test_the_lines_add_up_to_the_duration_and_to_the_pipes():
    result = unbuffered(shape=2**17)
    lines = result.explanation.lines
    assert sum(line.path_us for line in lines) == pytest.approx(result.duration_us)
    [copy] = [line for line in lines if "core.data_copy_pad(dst" in line.code]
    tiling = sum(line.busy_us for line in lines if "fetch_tiling" in line.code)
    assert 0 <= result.pipes["mte2"] + result.pipes["mte3"] - copy.busy_us <= tiling
    assert copy.line.startswith("add.py:") and copy.code in repr(result.explanation)


def test_the_work_of_a_cube_core_counts():
    options = {"platform": "a2", "shape": "256x1024;1024x256", "dtype": "fp32"}
    one, more = (npusim.simulate("matmul", cores=cores, **options) for cores in (1, 4))
    assert one.diagnosis.cause == "imbalance" and "only 1 of 24 cores" in one.diagnosis.reason
    assert more.duration_us < 0.7 * one.duration_us
