"""Source that does not compile, crashes or hangs ends in one line."""

import pytest

import npusim
from npusim.frontends.ascendc.building import toolchain

RUN = "run --platform a2 --blocks 2 --arg x=inout:int32:64"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("int a = ;", "expected expression"),
        ("Frobnicate(x);", "'Frobnicate'; if the vendor's library has it, npusim lacks it"),
        ("TQue<TPosition::A1, 1> queue;", "needs the cube unit"),
        ("matmul::Matmul<int> product;", "matmul needs the cube unit"),
        ("GET_TILING_DATA(data, x);", "run the operator's folder"),
        ("DTYPE_X a;", "-D DTYPE_X=half"),
        ("Simt::VF_CALL<k>(x);", "needs SIMT"),
        ("MicroAPI::RegTensor<float> a;", "needs the 950's register C++"),
        (
            "LocalTensor<float> a; LocalTensor<half> b; Add(a, a, b, 1);",
            "no matching function for call to 'Add'",
        ),
    ],
)
def test_a_compile_error_names_the_users_line(cli, kernel, body, said):
    cli(RUN, kernel(body)).refused("k.cpp:3:", said)


FAULTS = {
    "x[1ull << 40] = 1;": "wild pointer",
    "*(volatile int*)(8 * which) = 1;": "wild pointer",
    "LocalTensor<int> a; a.SetValue(1 << 24, 1);": "outside UB",
    "x[0] = 5 / GetBlockIdx();": "divided an integer by zero",
    "while (which) {}": "after 1 s of CPU time",
    "Trap();": "trapped",
    "TQue<TPosition::VECIN, 1> q; q.AllocTensor<int>();": "before its InitBuffer",
    "TPipe p; TQue<TPosition::VECIN, 1> q; p.InitBuffer(q, 1, 32); q.DeQue<int>();": "empty queue",
    "TPipe p; TBuf<> b; p.InitBuffer(b, 1 << 20);": "UB overflow: with b",
    "GlobalTensor<int> g; DataCopy(LocalTensor<int>(), g, 8);": "null or wild",
    "LocalTensor<int8_t> a; Exp(a, a, 32);": "not int8",
    "Cast(LocalTensor<int4b_t>(), LocalTensor<half>(), RoundMode::CAST_RINT, 64);": "int4b_t, which npusim",
    "LocalTensor<float> a; SoftMax(a, a, SoftMaxTiling());": "gives SoftMax no shape",
    "LocalTensor<float> a; uint32_t s[] = {2, 5}; "
    "ReduceSum<float, Pattern::Reduce::AR>(a, a, s, 0);": "ragged",
}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    path = tmp_path_factory.mktemp("a b 中") / "错 k.cpp"
    cases = "".join(f"\nif (which == {number}) {{ {body} }}" for number, body in enumerate(FAULTS, 2))
    cases += "\nif (which == 1) { SetAtomicAdd<float>(); }"
    cases += "\nif (which == 99) { TPipe p; TQue<TPosition::VECIN, 1> q; p.InitBuffer(q, 2, 32); "
    cases += "for (int i : {0, 1}) q.EnQue(q.AllocTensor<int>()); "
    cases += "for (int i : {0, 1}) q.FreeTensor(q.DeQue<int>()); }"
    path.write_text(f"using namespace AscendC; __global__ void k(__gm__ int* x, uint8_t which) {{{cases}}}")
    return path


@pytest.mark.parametrize(("line", "body"), list(enumerate(FAULTS, 2)))
def test_a_kernel_that_dies_names_its_line(cli, faulty, monkeypatch, line, body):
    monkeypatch.setenv("NPUSIM_SOURCE_SECONDS", "1")
    cli(f"{RUN} --arg which={line}", faulty).refused(f"错 k.cpp:{line}:", FAULTS[body])


def test_an_atomic_mode_that_is_left_on_is_a_finding(cli, faulty):
    (finding,) = cli(f"{RUN} --arg which=1 --check --json", faulty).json["findings"]
    assert (finding["kind"], finding["fix"]) == ("state_left_set", "call SetAtomicNone() before the end")


def test_more_tensors_in_a_queue_than_its_depth_are_a_finding(cli, faulty):
    (finding,) = cli(f"{RUN} --arg which=99 --check --json", faulty).json["findings"]
    assert (finding["kind"], finding["severity"]) == ("queue_misuse", "error")
    assert "depth of 1" in finding["message"]


def test_a_kernel_that_does_nothing_gets_a_warning(cli, faulty):
    assert "issues no instruction" in cli(f"{RUN} --arg which=0 --json", faulty).json["warnings"][0]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (RUN, "--arg NAME=VALUE for which"),
        (f"{RUN} --arg wich=1", "did you mean which"),
        (f"{RUN} --arg which=256", "cannot hold"),
        (f"{RUN} --arg which=abc", "give a number"),
        (f"{RUN} --arg which=0 --entry other", "choose from k"),
        (f"{RUN} --arg which=0 --entry k();", "--entry takes"),
        (f"{RUN} --arg which=0 -D 1a", "-D takes"),
        (f"{RUN} --arg which=0 -I nowhere", "-I takes a folder"),
        (f"{RUN} --arg which=0 extra", "extra argument"),
        ("run --platform a2 --arg x=int32:4 --arg which=0", "--blocks"),
        ("run --platform a2 --blocks 1 --arg x=5 --arg which=0", "x is a tensor"),
        ("run --platform a2 --blocks 1 --arg x=none.npy --arg which=0", "cannot read none.npy"),
        ("run --platform a2 --blocks 1 --arg x=int8:[300] --arg which=0", "int8 cannot hold"),
    ],
)
def test_bad_options_are_refused(cli, faulty, words, said):
    first, *rest = words.split()
    cli(first, faulty, *rest).refused(said)


def test_a_source_that_is_no_path_is_refused():
    with pytest.raises(npusim.InputError, match="path of a file or a folder, not None"):
        npusim.load_source(None)


def test_options_for_source_are_refused_elsewhere(cli):
    cli("run add --platform a2 --shape 8 --dtype float32 --blocks 2").refused("for Ascend C source")


def test_a_missing_compiler_says_what_to_install(cli, kernel, monkeypatch):
    monkeypatch.setattr(toolchain, "find_spec", lambda name: None)
    cli(RUN, kernel("")).refused("npusim[source]")
