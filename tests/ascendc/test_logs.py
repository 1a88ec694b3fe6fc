"""Folding, data and scalar work: the Program is what the kernel did."""

from collections import Counter

import numpy as np
import pytest

import npusim
from npusim.frontends.ascendc.launching import conversation
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from npusim.launch import compiled
from npusim.launch.launch import prepare
from npusim.launch.source import load_source
from npusim.program.instructions import Arithmetic, Store
from npusim.program.program import executions, unroll


def stores(core):
    spans = (each.region.at(trips) for each, trips in unroll(core.body) if isinstance(each, Store))
    return sorted(int(at) - span.buffer.address for span in spans for at in _bytes(span))


def _bytes(span):
    return (span.burst_starts()[:, None] + np.arange(span.length)).ravel()


@pytest.fixture(scope="module")
def nest(tmp_path_factory):
    path = tmp_path_factory.mktemp("nest") / "nest.cpp"
    path.write_text("""__global__ void k(GM_ADDR x, int a, int b, int c, int p, int q, int r, int m) {
        for (int i = 0; i < a; ++i) {
            for (int j = 0; j < b + i % m; ++j)
                for (int k = 0; k < c; ++k) x[9000 + 7 * block_idx + i * p + j * q + k * r] = 1;
            if (i % m == 0) x[i * i] = 2, AscendC::PipeBarrier<PIPE_V>();
        } }""")
    return path


@pytest.mark.parametrize("seed", range(12))
def test_a_folded_log_has_every_access_of_the_plain_loops(nest, seed):
    rng = np.random.default_rng(seed)
    a, b, c, m, p, q, r = map(int, (*rng.integers(1, (30, 9, 9, 4)), *rng.integers(-40, 40, 3)))
    numbers = {"a": a, "b": b, "c": c, "p": p, "q": q, "r": r, "m": m}
    operator = load_source(nest, blocks=4, args={"x": "out:uint8:20000", **numbers})
    for block, core in enumerate(prepare(operator, "a2", 1, "uint8").program.cores):
        places = [(i, j, k) for i in range(a) for j in range(b + i % m) for k in range(c)]
        expected = [9000 + 7 * block + i * p + j * q + k * r for i, j, k in places]
        assert stores(core) == sorted(expected + [i * i for i in range(0, a, m)])


def test_scalar_work_is_counted_by_class(kernel):
    body = "for (int i = 0; i < n; ++i) x[i] = x[i] * 3 + 1 + n / (i + 1);"
    operator = load_source(kernel(body, "__gm__ float* x, int n"), blocks=1, args={"x": "inout", "n": 1000})
    counts = Counter()
    for each, times in executions(prepare(operator, "a2", 1000, "float32").program.cores[0].body):
        if isinstance(each, Arithmetic):
            counts["divide" if each.divide else each.kind] += each.count * times
    assert (counts["divide"], counts["float"]) == (1000, 4000)  # a multiply, two adds and a conversion
    assert 3000 <= counts["integer"] <= 5000


def add_port(core, tiling, x, y, z):
    share, tile = x.size // core.block_num, 4096
    first, second, sums = (core.queue(at, x.dtype, tile, buffers=2) for at in ("vecin", "vecin", "vecout"))
    for at in core.loop(core.block_idx * share, (core.block_idx + 1) * share, tile):
        a, b = first.alloc_tensor(), second.alloc_tensor()
        core.data_copy(a, x[at:], tile)
        core.data_copy(b, y[at:], tile)
        first.enque(a)
        second.enque(b)
        a, b, total = first.deque(), second.deque(), sums.alloc_tensor()
        core.add(total, a, b, tile)
        sums.enque(total)
        first.free_tensor(a)
        second.free_tensor(b)
        core.data_copy(z[at:], sums.deque(), tile)
        sums.free_tensor(total)


def test_a_kernel_and_its_python_port_agree(examples):
    def plan(call):
        roles = {"x": "input", "y": "input", "z": "output"}
        return Plan(8, {name: GlobalTensor(call.shapes[0], call.dtype, role) for name, role in roles.items()})

    arguments = {"x": "in", "y": "in", "z": "out", "length": "size", "tile": 4096}
    both = (
        load_source(examples / "add.cpp", args=arguments, blocks=8),
        Operator("port", plan, {"k": Kernel(add_port)}),
    )
    source, port = (npusim.simulate(each, platform="a2", shape=2**21, dtype="float16") for each in both)
    assert source.duration_us == pytest.approx(port.duration_us, rel=0.05)


LOOKS = """TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 4096);
auto a = buffer.Get<int32_t>(); GlobalTensor<int32_t> g; g.SetGlobalBuffer(x);
DataCopy(a, g, 512);
if (how == 0) Adds(a, a, a(0) * 2, 8);
if (how == 1) for (int i = 0; i < a(0); ++i) PipeBarrier<PIPE_V>();
if (how == 2) for (int i = 0; i < x[0]; ++i) PipeBarrier<PIPE_V>();
if (how == 3) for (int i = 0; i < 512; ++i) a(512 + a(i)) = i;"""


@pytest.fixture(scope="module")
def looks(tmp_path_factory):
    path = tmp_path_factory.mktemp("looks") / "looks.cpp"
    path.write_text(f"using namespace AscendC; __global__ void k(__gm__ int32_t* x, int how) {{ {LOOKS} }}")
    return lambda x, how: (
        prepare(load_source(path, blocks=1, args={"x": x, "how": how}), "a2", 1, "int32").program
    )


@pytest.mark.parametrize("how", [0, 2])
def test_no_call_runs_on_data_unless_the_path_depends_on_its_result(looks, monkeypatch, how):
    monkeypatch.setattr(compiled, "machines_on", None)
    assert looks("int32:4000000000", how).instructions


@pytest.mark.parametrize("how", [1, 2])
def test_a_kernel_may_branch_on_data(looks, how):
    few, many = (looks(np.full(512, count, np.int32), how).instructions for count in (10, 50))
    assert many - few >= 40


def test_a_path_that_needs_too_much_data_is_refused(looks):
    with pytest.raises(npusim.InputError, match=r"looks.cpp:5: the kernel's path depends on this value"):
        looks("int32:4000000000", 1)


def test_scattered_accesses_are_still_counted_once_the_log_is_long(looks, monkeypatch):
    exact = looks("int32:512", 3)
    monkeypatch.setattr(conversation, "EXACT_NODES", 50)
    coarse = looks("int32:512", 3)
    assert len(stores(coarse.cores[0])) == len(stores(exact.cores[0])) == 2048
    assert "without their addresses" in coarse.warnings[0]


def test_cores_see_each_others_results_after_sync_all(cli, kernel, tmp_path):
    body = """static __BLOCK_LOCAL__ int own = 1; own += GetBlockIdx();
    x[32 * GetBlockIdx()] = own; SyncAll();
    y[32 * GetBlockIdx()] = x[32 * (own % 3)];"""
    words = "run --platform a2 --blocks 3 --arg x=workspace:int32:96 --arg y=out:int32:96"
    assert cli(words, kernel(body, "__gm__ int* x, __gm__ int* y"), "--save", tmp_path).status == 0
    assert np.load(tmp_path / "y.npy")[::32].tolist() == [2, 3, 1]


def test_check_finds_a_race_that_auto_sync_would_hide(cli, kernel):
    body = """TPipe pipe; TBuf<> o, buffer; pipe.InitBuffer(o, 32); pipe.InitBuffer(buffer, 256);
    auto a = buffer.Get<float>(); Duplicate(a, 1, 64);
    Exp(a, a, 64);"""
    words, path = "run --platform a2 --blocks 1 --arg x=float32:8 --check --json", kernel(body)
    assert cli(words, path).status == 0
    outcome = cli(words, path, "--no-auto-sync")
    assert outcome.status == 1
    assert "of buffer: exp at k.cpp:5" in outcome.json["findings"][0]["message"]
