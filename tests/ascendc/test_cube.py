"""The cube's calls from C source."""

import numpy as np
import pytest

import npusim
from npusim.errors import InputError
from npusim.frontends.ascendc.building.cube import kernel_kind

ARGS = {"a": "float16:128x48", "b": "float16:32x48", "y": "out:float32:128x32"}


def relu_of_product(call, a, b):
    return {"y": np.maximum(a.astype(np.float64) @ b.T.astype(np.float64), 0).astype(np.float32)}


def check(path, platform, args=ARGS, blocks=2, reference=relu_of_product):
    operator = npusim.load_source(path, blocks=blocks, args=args, reference=reference)
    return npusim.check(operator, platform=platform, shape=(1,), dtype="float16")


@pytest.mark.parametrize("platform", ["a2", "950"])
def test_the_mixed_example(examples, platform):
    report = check(examples / "matmul_relu.cpp", platform)
    assert (report.findings, report.matches_reference) == ((), True)


def test_a_chip_without_a_modelled_cube_refuses(examples):
    with pytest.raises(InputError, match="need the cube unit"):
        check(examples / "matmul_relu.cpp", "310p")


CONVOLUTION = """#include "c_api/asc_simd.h"
__global__ __mix__(1, 2) void k(__gm__ half* x, __gm__ half* w, __gm__ half* bias, __gm__ int8_t* y) {
    if constexpr (AscendC::g_coreType == AscendC::AIV) return;
    __cbuf__ half x1[256], w1[9 * 256], bias1[32];
    __ca__ half a[9 * 256];
    __cb__ half b[9 * 256];
    __cc__ float c[256];
    asc_copy_gm2l1(x1, x, 512), asc_copy_gm2l1(bias1, bias, 1, 2, 0, 0);
    asc_copy_gm2l1_sync(w1, w, 0, uint8_t(9), 1, 0);
    asc_set_l13d_fmatrix(4 | 4 << 16 | 0x01010101ull << 32), asc_set_l13d_padding(half(0.5));
    asc_copy_l12l0a(a, x1, 144, 16, 0, 0, 1, 1, 3, 3, 1, 1, false, false, false, false, 16);
    asc_copy_l12l0b_trans(b, w1, 0, 9, 1, 0, false, 0);
    asc_copy_l12bt_sync(0, bias1, 1, 1, 1, 0, 0);
    asc_mmad_sync(c, a, b, 16, 144, 16, 0, false, true, false);
    asc_set_l0c_copy_prequant(__builtin_bit_cast(int32_t, -4.0f));  // its sign fills the offset: -1
    asc_set_l0c2gm_lrelu_alpha(2.0f), asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(y, c, 16, 16, 16, 16, 0, QF322B8_PRE, 2, false, true);
}"""


def test_a_quantised_convolution_with_a_bias(tmp_path):
    def reference(call, x, w, bias):
        image = np.pad(x.astype(np.float64), ((1, 1), (1, 1), (0, 0)), constant_values=0.5)
        total = bias[:16] + sum(image[h : h + 4, v : v + 4] @ w[h, v] for h in range(3) for v in range(3))
        return {"y": np.clip(np.rint(total * np.where(total < 0, 2, -4)) - 1, -128, 127).astype(np.int8)}

    (tmp_path / "k.cpp").write_text(CONVOLUTION)
    args = {"x": "float16:4x4x16", "w": "float16:3x3x16x16", "bias": "float16:32", "y": "out:int8:4x4x16"}
    report = check(tmp_path / "k.cpp", "a2", args, 1, reference)
    assert (report.findings, report.matches_reference) == ((), True)


PING_PONG = """#include "c_api/asc_simd.h"
__global__ __mix__(1, 1) void k(__gm__ half* x, __gm__ half* y) {
    __ubuf__ half in[16], out[16];
    auto l1 = (__cbuf__ half*)asc_get_phy_buf_addr(64);
    for (int trip = 0; trip < 4; ++trip) {
        const int at = (asc_get_block_idx() * 4 + trip) * 16;
        asc_copy_gm2ub(in, x + at, 32);
        if ASC_IS_AIV {
            asc_sync();
            asc_copy_ub2l1(l1, in, 32), asc_sync_intra_arrive(PIPE_MTE3, 0);
            asc_sync_intra_wait(PIPE_MTE3, 1);
            asc_copy_ub2gm(y + at, out, 32), asc_sync();
        } else {
            asc_sync_intra_wait(PIPE_MTE1, 0), asc_copy_l12ub(out, l1, 0, 1, 1, 0, 0);
            asc_sync_intra_arrive(PIPE_MTE1, 1);
        }
    }
}"""


def test_cores_take_turns_and_pass_over_the_other_kind_s_calls(tmp_path):
    (tmp_path / "k.cpp").write_text(PING_PONG)
    args = {"x": "float16:34x64", "y": "out:float16:34x64"}
    report = check(tmp_path / "k.cpp", "950", args, 34, lambda call, x: {"y": x})
    assert (report.findings, report.matches_reference) == ((), True)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("__global__ void k() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); /*asc_mmad*/ }", "vector"),
        ("__global__ __mix__(0, 1) void k() {}", "vector"),
        ("__global__ __cube__ void k() { asc_mmad(); }", "cube"),
        ("__global__ __aicore__ void k() { asc_mmad(); }", "mix_1_2"),
        ("__global__ void k() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); asc_mmad(); }", "mix_1_1"),
        ("__global__ void k() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY); asc_mmad(); }", "cube"),
        ("__global__ __cube__ void j() { asc_mmad(); } __vector__ __global__ void k() {}", "vector"),
    ],
)
def test_the_kind_follows_the_entry_s_marks(text, kind):
    assert kernel_kind(text, "k") == kind
