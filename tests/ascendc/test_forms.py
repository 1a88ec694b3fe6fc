"""The three forms of source, and the studies that run on them."""

import os
import pickle
import shutil

import numpy as np
import pytest

import npusim
from npusim.frontends.ascendc.forms.keys import KeyKernels
from npusim.launch.launch import prepare
from npusim.launch.operators import operator_files
from npusim.launch.source import load_source
from npusim.studies.sweeps.evaluation import Evaluation
from npusim.studies.sweeps.identity import identify

ADD = {"x": "in", "y": "in", "z": "out", "length": "size", "tile": 2048}


def builds(cache, kind="kernel"):
    return {path for path in cache.glob(f"{kind}-*") if path.is_dir()}


def test_a_kernel_file_saves_its_outputs(cli, examples, tmp_path):
    x, y = np.random.default_rng(0).random((2, 3, 4096)).astype(np.float16)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", y)
    outcome = cli(
        "run --platform a2 --blocks 3 --arg z=out:float16:3x4096 --arg length=12288 --arg tile=1024 --json",
        *(examples / "add.cpp", "--arg", f"x={tmp_path}/x.npy", "--arg", f"y={tmp_path}/y.npy"),
        *("--save", tmp_path / "out", "--check"),
    )
    assert (outcome.status, outcome.json["findings"], outcome.json["tiling"]["cores"]) == (0, [], 3)
    np.testing.assert_array_equal(np.load(tmp_path / "out" / "z.npy"), x + y)


def test_check_compares_with_a_reference(examples):
    def report(reference):
        operator = load_source(examples / "add.cpp", args=ADD, blocks=2, reference=reference)
        return npusim.check(operator, platform="a2", shape=8192, dtype="float16")

    assert report(lambda call, x, y: {"z": x + y}).matches_reference
    (wrong,) = report(lambda call, x, y: {"z": x - y}).errors
    assert (wrong.kind, wrong.line.file) == ("mismatch", str((examples / "add.cpp").resolve()))


def test_gigabytes_need_no_data_and_fold(examples):
    operator = load_source(examples / "add.cpp", args=ADD | {"tile": 8192}, blocks=48)
    launch = npusim.launch.launch.prepare(operator, "a2", 48 * 2**25, "float16")
    assert launch.program.instructions > 3_000_000
    assert len(pickle.dumps(launch.program.cores[0])) < 50_000


def test_a_kernel_files_numbers_are_swept_with_one_build(examples, build_cache):
    operator = pickle.loads(pickle.dumps(load_source(examples / "add.cpp", args=ADD, blocks=2)))
    npusim.simulate(operator, platform="a2", shape=4096, dtype="float16")
    before = builds(build_cache)
    table = npusim.sweep(
        operator, platform="a2", shape=2**16, dtype="float16", tile=[256, 4096], blocks=[1, 4]
    )
    assert table["duration_us"].nunique() == 4
    assert builds(build_cache) == before


@pytest.mark.parametrize("change", ["header", "values", "define"])
def test_a_sweep_is_not_resumed_after_its_source_has_changed(tmp_path, monkeypatch, change):
    monkeypatch.chdir(tmp_path)

    def identity(header="", values=0, define="A"):
        (tmp_path / "k.cpp").write_text('#include "k.h"')
        (tmp_path / "k.h").write_text(header)
        np.save(tmp_path / "x.npy", np.full(2, values))
        call = "'k.cpp', args={'x': 'x.npy'}, defines=os.environ['D']"
        (tmp_path / "op.py").write_text(f"import os, npusim\nOPERATOR = npusim.load_source({call})")
        monkeypatch.setenv("D", define)
        return identify(Evaluation(tmp_path / "op.py", [], [], False), [])["operator"]

    assert identity() == identity() != identity(**{change: "B" if change != "values" else 1})


def test_a_main_gets_its_arguments_and_its_results(cli, examples):
    outcome = cli("run --platform a2 --check --json", examples / "relu_main.asc", "--", 3)
    assert (outcome.status, outcome.err) == (0, "0 of 12288 are wrong\n")
    (launch,) = outcome.json["launches"]
    assert (launch["operator"], launch["tiling"]["cores"], launch["findings"]) == ("relu", 3, [])


MAIN = """
#include "kernel_operator.h"
#include "acl/acl.h"
#include "tiling/platform/platform_ascendc.h"
using namespace AscendC;
enum { DT_UNDEFINED = -1 };
struct Sizes { int count; };
template <typename T> __global__ __aicore__ void fill(__gm__ T* x, Sizes sizes) {
    for (int i = 0; i < sizes.count; ++i) x[i] += 2;
}
int main() {
    int *x, host[4] = {};
    aclrtMalloc((void**)&x, 16, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(x, 16, 0, 16);
    fill<int><<<1, nullptr,
                nullptr>>>(x,
                           Sizes{4});
    if (x) fill<<<1, 0>>>(x, Sizes{3});
    aclrtMemcpy(host, 16, x, 16, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%u", platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv());
    return host[0] * 10 + host[3];
}
"""


def test_each_launch_has_a_result_and_a_failing_main_is_a_fault(cli, tmp_path):
    (tmp_path / "two.asc").write_text(MAIN)
    outcome = cli("run --platform a2 --json", tmp_path / "two.asc")
    assert (outcome.status, outcome.json["main_status"], len(outcome.json["launches"])) == (1, 42, 2)
    assert outcome.err.startswith("48")


PROGRAM = {
    "sizes.h": "struct Sizes { int count; };",
    "main.cpp": """#include "sizes.h"
        #include "aclrtlaunch_lift.h"
        extern void lift_do(uint32_t blocks, uint8_t* x);
        int32_t main() {
            int host[2]; uint8_t* x; Sizes sizes = {2};
            aclrtMalloc((void**)&x, 8, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMemset(x, 8, 0, 8);
            ACLRT_LAUNCH_KERNEL(lift)(1, nullptr, x, &sizes, 3), lift_do(1, x);
            aclrtMemcpy(host, 8, x, 8, ACL_MEMCPY_DEVICE_TO_HOST), printf("%d %d", host[0], host[1]);
        }""",
    "kernels/lift.cpp": """#include "../sizes.h"
        static int unused(int a) { a++; }
        extern "C" __global__ __aicore__ void lift(GM_ADDR x, Sizes sizes, float by) {
            for (int i = 0; i < sizes.count; ++i) ((__gm__ int*)x)[i] += by + 0 * (unused(i), 0);
        }
        void lift_do(uint32_t blocks, uint8_t* x) { lift<<<blocks, nullptr, nullptr>>>(x, {1}, 10); }""",
    "kernels/unrelated.cpp": "void other() { this does not compile }",
    "kernels/old_main.cpp": "void lift_do() {} int main() {}",
}


def test_a_main_finds_the_files_that_define_what_it_declares(cli, tmp_path):
    (tmp_path / "kernels").mkdir()
    for name, text in PROGRAM.items():
        (tmp_path / name).write_text(text)
    outcome = cli("run --platform a2 --check --json", tmp_path / "main.cpp", "-I", tmp_path / "kernels")
    assert (outcome.status, outcome.err[:4], len(outcome.json["launches"])) == (0, "13 3", 2)
    assert "lift.cpp:4" in outcome.json["findings"][0]["message"]
    cli("run --platform a2", tmp_path / "main.cpp").refused("calls the kernel lift", "add -I")


def test_a_struct_takes_its_fields_and_a_template_its_arguments(cli, tmp_path):
    (tmp_path / "two.asc").write_text(MAIN)
    words = "run --platform a2 --blocks 1 --arg x=inout:int32:[1,2,3] --arg sizes.count=2"
    cli(words, tmp_path / "two.asc").refused("fill is a template", "--entry")
    assert cli(words, tmp_path / "two.asc", "--entry", "fill<int>", "--save", tmp_path).status == 0
    assert np.load(tmp_path / "x.npy").tolist() == [3, 4, 3]


@pytest.mark.parametrize(("kernel", "size", "key"), [("auto", 5000, 0), ("auto", 10**6, 1), ("1", 5000, 1)])
def test_a_folders_tiling_picks_the_key_unless_one_is_forced(examples, kernel, size, key):
    scale = load_source(examples / "scale", reference=lambda call, x: {"y": x * call.attrs["factor"]})
    call = {"platform": "a2", "shape": size, "dtype": "float32", "kernel": kernel, "factor": 3}
    assert npusim.check(scale, **call).matches_reference
    tiling = npusim.simulate(scale, **call).tiling
    assert (tiling["key"], tiling["length"], tiling["factor"]) == (key, size, 3)


def test_a_sweep_leaves_out_the_keys_of_other_dtypes(examples, tmp_path):
    host = shutil.copytree(examples / "scale", tmp_path / "scale") / "op_host" / "scale.cpp"
    host.write_text(host.read_text().replace("share * width > TILE_BYTES", "width == 4"))
    assert npusim.sweep(tmp_path / "scale", platform="a2", shape=64, dtype="float32")["kernel"].tolist() == [
        "1"
    ]


def test_a_folder_is_swept_in_workers_with_a_build_for_each_key(examples, build_cache):
    before = builds(build_cache)
    table = npusim.sweep(examples / "scale", platform="950", shape="1:4:1x500000", dtype="float32", jobs=2)
    assert table["duration_us"].notna().all()
    assert table["kernel"].tolist() == ["0", "1"] * 4
    assert len(builds(build_cache) - before) <= 2
    assert len(operator_files(examples / "scale")) == 3


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--shape 0 --dtype float32", "scale.cpp:15: x is empty"),
        ("--shape 8 --dtype int8", "float16, float32"),
        ("--shape 8;8 --dtype float32", "takes the shapes x"),
        ("--shape 8 --dtype float32 --kernel 7", "choose from auto, 0, 1"),
        ("--shape 8 --dtype float32 --attr factr=1", "did you mean factor"),
        ("--shape 8 --dtype float32 --arg w=1", "choose from x, y"),
        ("--shape 8 --dtype float32 --blocks 2", "picks the number of blocks"),
        ("--shape 8 --dtype float32 --platform 310p", "only for ascend910b"),
        ("--dtype float32", "--shape"),
    ],
)
def test_a_folder_refuses_a_bad_call(cli, examples, words, said):
    cli(f"run --platform a2 {words}", examples / "scale").refused(said)


KEYS = """
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Total, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_INT32, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(TIMES, 2, ASCENDC_TPL_UI_LIST, 5, 10, ), );
struct Plain { int64_t start; SoftMaxTiling rows; };
"""
HOST = """
#include "register/op_impl_registry.h"
#include "../op_kernel/keys.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
    const int64_t* numbers = context->GetAttrs()->GetListInt(0)->GetData();
    for (volatile int64_t spins = numbers[1]; spins == 1;) {}
    if (numbers[1] == 2) return *(volatile int*)8;
    OP_LOGE_IF(numbers[1] == 3, ge::GRAPH_FAILED, context, "not %d", 3);
    int zeros[numbers[1] + 2] = {0}, more[2] = {};
    context->GetTilingData<Plain>()->start = 100 / numbers[0] + *context->GetCompileInfo<int>() + zeros[1];
    AscendC::SoftMaxTilingFunc(ge::Shape({2, 8}), 4, 0, context->GetTilingData<Plain>()->rows);
    ASCENDC_TPL_SEL_PARAM(context, ge::DT_INT32, context->GetOptionalInputShape(1) ? 10 : 5);
    return context->SetScheduleMode(1), context->SetBlockDim(1);
}
static ge::graphStatus Parse(gert::TilingParseContext* it) { return *it->GetCompiledInfo<int>() = 7, 0; }
IMPL_OP_OPTILING(Total).Tiling(Tile).TilingParse<int>(Parse);
struct Total : ops::OpDef {
    Total(const char* name) : OpDef(name) {
        Input("parts").ParamType(ops::DYNAMIC).DataType({ge::DT_INT32});
        Input("more").ParamType(ops::OPTIONAL).DataType({ge::DT_INT32});
        Output("y").DataType({ge::DT_INT64});
        Attr("numbers").ListInt({50, 0});
        Attr("shape").Int(0);
        AICore().AddConfig("ascend310b");
    }
};
OP_ADD(Total);
"""
OTHER = "\n#error the files of another operator are not built\nOP_ADD(Other);"
KERNEL = """
#include "kernel_operator.h"
#include "keys.h"
template <typename T, uint32_t TIMES>
__global__ __aicore__ void total(GM_ADDR parts, GM_ADDR more, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Plain);
    GET_TILING_DATA(data, tiling);
    AscendC::ListTensorDesc list(parts);
    for (uint32_t i = 0; i < list.GetSize(); ++i) data.start += TIMES * *list.GetDataPtr<T>(i);
    *(__gm__ DTYPE_Y*)y = data.start + data.rows.srcK - 8 + (more ? *(__gm__ T*)more : 0);
}
"""


@pytest.fixture(scope="module")
def total(tmp_path_factory):
    folder = tmp_path_factory.mktemp("算子 folder") / "total"
    files = {"op_kernel/keys.h": KEYS, "op_host/total.cpp": HOST, "op_kernel/total.cpp": KERNEL}
    files |= {"op_host/other.cpp": OTHER, "op_kernel/other.cpp": "\n__global__ TILING_KEY_IS(77)"}
    files["op_host/caller.cpp"] = '\n#include "opdev/op_def.h"\nconst aclTensor* Total();'
    files["op_kernel/CMakeLists.txt"] = "\nadd_ops_compile_options(Other OPTIONS --cce-auto-sync=off)"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(f"// 中文注释{text}".replace("\n", "\r\n").encode("gbk"))
    return folder


@pytest.mark.parametrize(("more", "expected"), [([], 9 + 5 * 3), (["--arg", "more=4"], 9 + 10 * 3 + 4)])
def test_lists_optional_inputs_and_template_keys(cli, total, tmp_path, more, expected):
    words = "run --platform a2 --arg parts=int32:[1];int32:[2,8] --arg y=out:int64:1"
    outcome = cli(words, total, *more, "--json", "--save", tmp_path)
    assert "only for ascend310b, which npusim lacks" in outcome.json["warnings"][0]
    assert np.load(tmp_path / "y.npy").tolist() == [expected]


def test_one_of_several_operators_has_its_own_files_keys_and_options(cli, total, tmp_path):
    operator = load_source(total, entry="Total")
    assert (operator.name, list(operator.kernels), operator.kernels["0"].auto_sync) == ("Total", ["0"], True)
    assert prepare(operator, "a2", 4, "int32").plan.schedule_mode == 1
    words = "run --platform a2 --shape 4 --dtype int32"
    cli(words, shutil.copytree(total, tmp_path / "CustomOp")).refused("--entry with one of Other, Total")
    cli(words, total, "--entry", "totl").refused("did you mean Total")


def test_an_attribute_named_like_a_keyword_takes_an_underscore(total):
    operator = load_source(total, args={"y": "out:int64:1"})
    call = {"platform": "a2", "shape": 4, "dtype": "int32"}
    assert npusim.simulate(operator, **call, shape_=3).attrs["shape"] == 3
    table = npusim.sweep(operator, **call, shape_=[1, 2])
    assert table[["attr_shape", "kernel"]].values.tolist() == [[1, "3"], [2, "3"]]  # and no key of float's


def test_a_templates_keys_are_listed_for_validate():
    fields = "ASCENDC_TPL_UINT_DECL(m, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, A, B, C), "
    fields += "ASCENDC_TPL_BOOL_DECL(f, 0, 1)"
    assert list(KeyKernels(f"ASCENDC_TPL_ARGS_DECL(Op, {fields});", True)) == list("012456")
    assert list(KeyKernels(KEYS, True)) == ["0"]


def test_a_key_that_the_template_does_not_declare_is_refused(cli, total):
    cli("run --platform a2 --shape 4 --dtype int32 --kernel 515", total).refused("key 515 is none that")


@pytest.mark.parametrize(
    ("numbers", "said"),
    [("1,3", "total.cpp:8: not 3"), ("0,0", "by zero"), ("1,1", "1 s of CPU"), ("1,2", "wild pointer")],
)
def test_a_tiling_function_that_dies_ends_in_one_line(cli, total, monkeypatch, numbers, said):
    if said == "by zero" and os.uname().machine != "x86_64":
        pytest.skip("only x86 traps on a division by zero")
    monkeypatch.setenv("NPUSIM_SOURCE_SECONDS", "1")
    outcome = cli(f"run --platform a2 --shape 4 --dtype int32 --attr numbers={numbers}", total)
    outcome.refused("tiling function of total", said)


def test_build_files_turn_auto_sync_off(examples, tmp_path):
    from npusim.frontends.ascendc.forms.layout import auto_sync_of

    folder = shutil.copytree(examples / "scale", tmp_path / "math" / "scale")
    assert auto_sync_of(folder, "Scale")
    table = tmp_path / "scripts/kernel/binary_config/ascendc_config.json"
    table.parent.mkdir(parents=True)
    table.write_text('[{"name": "Scale", "compute_units": ["ascend910b"], "auto_sync": false}]')
    assert (auto_sync_of(folder, "Scale"), auto_sync_of(folder, "Other")) == (False, True)
    (folder / "CMakeLists.txt").write_text(
        "add_ops_compile_options(OP_NAME Other OPTIONS --cce-auto-sync=off)"
    )
    assert not auto_sync_of(folder, "Other")


def test_an_edit_of_an_included_file_is_seen(cli, kernel, tmp_path):
    """The file is optional, and lies beside a link. The macro is named like a parameter of the stand-in."""
    (headers := tmp_path / "my headers").mkdir()
    optional = '#if __has_include("value.h")\n#include "value.h"\n#else\n#define VALUE 0\n#endif'
    (tmp_path / "linked.h").write_text(optional)
    (tmp_path / "value.h").write_text("#error not this one")
    (headers / "link.h").symlink_to(tmp_path / "linked.h")
    path = kernel('/* first */ #include "my headers/link.h"\n*x = VALUE + T + (DT_HIFLOAT8 == DT_FLOAT);')
    for value in (0, 1, 2):
        if value:
            (headers / "value.h").write_text(f"#define VALUE {value}")
        words = "run --platform a2 --blocks 1 --arg x=out:uint8:1 -D T=10"
        assert cli(words, path, "--save", tmp_path).status == 0
        assert np.load(tmp_path / "x.npy") == 10 + value


def test_an_entry_may_share_a_helpers_name_and_use_standard_names_unasked(cli, tmp_path):
    body = 'assert(x); printf("%d", 1); *x = std::min<uint>(std::numeric_limits<int8_t>::max(), INT_MAX);'
    own = "template <class A, class B> A min(A a, B) { return a; }"
    (tmp_path / "sqrt.cpp").write_text(
        f'{own} extern "C" __global__ __aicore__ void sqrt(GM_ADDR x) {{ {body} *x = min(*x, 0); }}'
    )
    words = "run --platform a2 --blocks 1 --arg x=out:uint8:1 --check --json --save"
    outcome = cli(words, tmp_path, tmp_path / "sqrt.cpp")
    assert np.load(tmp_path / "x.npy").tolist() == [127]
    assert [(each["kind"], each["severity"]) for each in outcome.json["findings"]] == [
        ("dirty_at_exit", "warning")
    ]
