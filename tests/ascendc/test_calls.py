"""Each call of the stand-in library against NumPy. All cases share one kernel, so it is compiled once."""

import math

import numpy as np
import pytest

from npusim.dtypes import parse_dtype
from npusim.hazards.check import find_hazards
from npusim.launch.launch import prepare
from npusim.launch.on_data import record_on_data, seeded_inputs
from npusim.launch.source import load_source

N = 512
A, B = np.random.default_rng(5).uniform(-3, 3, (2, N)).astype(np.float32)
AH, ROWS = A.astype(np.float16), A.reshape(8, 64)
A16, B16, A32 = A.view(np.int16), B.view(np.int16), A.view(np.int32)
SEVENS = np.full(N, 7, np.float32)
BFLOAT16 = parse_dtype("bfloat16")

HARNESS = """
#include "kernel_operator.h"
using namespace AscendC;
#define AS(T, tensor) tensor.ReinterpretCast<T>()
#define UB(tensor) (__ubuf__ float*)tensor.GetPhyAddr()
#define WAIT(event) { auto id = pipe.FetchEventID(HardEvent::event); SetFlag<HardEvent::event>(id); \\
                      WaitFlag<HardEvent::event>(id); }
constexpr int N = 512;
constexpr __gm__ float TABLE[8] = {3, 1, 4};
__global__ __aicore__ void calls(GM_ADDR x, GM_ADDR y, GM_ADDR out, GM_ADDR workspace, int which) {
    GlobalTensor<float> xs, ys, zs;
    xs.SetGlobalBuffer((__gm__ float*)x), ys.SetGlobalBuffer((__gm__ float*)y);
    zs.SetGlobalBuffer((__gm__ float*)out);
    TPipe pipe;
    TBuf<> first, second, third, fourth;
    pipe.InitBuffer(first, 4 * N), pipe.InitBuffer(second, 4 * N), pipe.InitBuffer(third, 4 * N);
    GetTPipePtr()->InitBuffer(fourth, 4 * N);
    auto a = first.Get<float>(), b = second.Get<float>(), z = third.Get<float>(), t = fourth.Get<float>();
    DataCopy(a, xs, N), DataCopy(b, ys, N), Duplicate(z, 7, N), PipeBarrier<PIPE_ALL>();
    uint64_t odd[2] = {0xaaaaaaaaaaaaaaaa, 0}, kept;
    switch (which) { CASES }
    pipe_barrier(PIPE_ALL);
    DataCopy(zs, z, N);
}
"""


def where(chosen, values):
    return np.where(chosen, values, SEVENS)


def bits(flags):
    return np.packbits(flags, bitorder="little")


def softmax(rows):
    return np.exp(rows) / np.exp(rows).sum(1, keepdims=True)


def f32(*values):
    return np.hstack(values).astype(np.float32)


LANE = np.arange(N) % 64
ERF = np.vectorize(math.erf)
UNARY = {
    **{"Abs": np.abs, "Exp": np.exp, "Reciprocal": np.reciprocal, "Relu": lambda x: np.maximum(x, 0)},
    **{"Floor": np.floor, "Ceil": np.ceil, "Trunc": np.trunc, "Round": np.rint, "Sign": np.sign},
    **{"Tanh": np.tanh, "Erf": ERF, "Sin": np.sin, "Cos": np.cos, "Atan": np.arctan, "Tan": np.tan},
    **{"Sinh": np.sinh, "Cosh": np.cosh, "Asinh": np.arcsinh, "Frac": lambda x: x - np.trunc(x)},
    "Erfc": lambda x: 1 - ERF(x),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Silu": lambda x: x / (1 + np.exp(-x)),
    "Gelu": lambda x: x / 2 * (1 + np.tanh(0.7978846 * (x + 0.044715 * x**3))),
    "FasterGelu": lambda x: x / (1 + np.exp(-1.702 * x)),
    "FasterGeluV2": lambda x: (
        x * (np.sign(x) * (0.5 - 0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2) + 0.5)
    ),
}
OF_POSITIVE = {"Ln": np.log, "Log": np.log, "Log2": np.log2, "Log10": np.log10, "Sqrt": np.sqrt}
OF_POSITIVE |= {"Rsqrt": lambda x: x**-0.5, "Acosh": np.arccosh}
OF_SMALL = {"Asin": np.arcsin, "Acos": np.arccos, "Atanh": np.arctanh}
BINARY = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum, "Min": np.minimum}
ROUNDING = {"RINT": np.rint, "FLOOR": np.floor, "CEIL": np.ceil, "TRUNC": np.trunc}
COMPARING = {"LT": A < B, "GT": A > B, "EQ": A == B, "LE": A <= B, "GE": A >= B, "NE": A != B}
INDICES = "CreateVecIndex(AS(int32_t, t), 0, N); Muls(AS(int32_t, t), AS(int32_t, t), 8, N);"
LESS = "Compare(AS(uint8_t, t), a, b, CMPMODE::LT, N);"

CASES = {
    **{f"{name}(z, a, N);": f32(f(A)) for name, f in UNARY.items()},
    **{f"Adds(t, a, 4.5, N); {name}(z, t, N);": f(A + 4.5) for name, f in OF_POSITIVE.items()},
    **{f"Muls(t, a, 0.3, N); {name}(z, t, N);": f(A * 0.3) for name, f in OF_SMALL.items()},
    **{f"{name}(z, a, b, N);": f(A, B) for name, f in (BINARY | {"Div": np.divide}).items()},
    **{f"{name}s(z, a, 2, N);": f(A, 2) for name, f in BINARY.items()},
    **{
        f"Cast(AS(int32_t, z), a, RoundMode::CAST_{n}, N);": f(A).astype(np.int32)
        for n, f in ROUNDING.items()
    },
    **{f"Compare(AS(uint8_t, z), a, b, CMPMODE::{name}, N);": bits(on) for name, on in COMPARING.items()},
    "z = a * b;": A * B,
    "Axpy(z, a, 2.0f, N);": 2 * A + 7,
    "MulAddDst(z, a, b, N);": A * B + 7,
    "FusedMulAdd(z, a, b, N);": A * 7 + B,
    "LeakyRelu(z, a, 0.5f, N);": np.where(A < 0, A / 2, A),
    "And(AS(int16_t, z), AS(int16_t, a), AS(int16_t, b), 2 * N);": A16 & B16,
    "Or(AS(int16_t, z), AS(int16_t, a), AS(int16_t, b), 2 * N);": A16 | B16,
    "Not(AS(int16_t, z), AS(int16_t, a), 2 * N);": ~A16,
    "ShiftLeft(AS(int32_t, z), AS(int32_t, a), 3, N);": A32 << 3,
    "ShiftRight(AS(int32_t, z), AS(int32_t, a), 3, N);": A32 >> 3,
    "Cast<half, float>(AS(half, z), a, RoundMode::CAST_NONE, N);": AH,
    "auto h = AS(half, z)[N]; Cast(h, a, RoundMode::CAST_NONE, N); Cast(z, h, RoundMode::CAST_NONE, N);": f32(
        AH
    ),
    "Cast(AS(bfloat16_t, z), a, RoundMode::CAST_RINT, N);": A.astype(BFLOAT16).view(np.uint16),
    "Cast(AS(half, z), a, RoundMode::CAST_NONE, 64, 8, {1, 1, 4, 8});": AH,
    "Duplicate(AS(int32_t, t), 6, N); SetDeqScale(half(0.5)); "
    "Cast(AS(half, z), AS(int32_t, t), RoundMode::CAST_NONE, N);": np.full(N, 3, np.float16),
    "Duplicate(AS(int32_t, t), 6, N); SetDeqScale(half(0.5)); "
    "Cast(AS(half, z), AS(int32_t, t), RoundMode::CAST_NONE, 64, 8, {1, 1, 4, 8});": np.full(
        N, 3, np.float16
    ),
    "Cast(AS(half, t), a, RoundMode::CAST_NONE, N); Tanh(AS(half, z), AS(half, t), N);": np.tanh(AH),
    "Erf(z, a, AS(uint8_t, fourth.Get<float>(96)), N);": f32(ERF(A)),
    "Power(z, a, 3.0f, N);": A**3,
    "Power(z, 2.0f, a, N);": 2**A,
    "Abs(t, a, N); Power(z, t, b, N);": abs(A) ** B,
    "Duplicate(AS(int32_t, t), -7, N); Power(AS(int32_t, z), AS(int32_t, t), 11, N);": np.int32([-(7**11)]),
    "Duplicate(AS(int32_t, t), 65, N); Power(AS(int32_t, z), -1, AS(int32_t, t), N);": np.int32([-1]),
    "FusedMulAddRelu(z, a, b, N);": np.maximum(A * 7 + B, 0),
    "ClampMax(z, a, 1.0f, N);": np.minimum(A, 1),
    "ClampMin(z, a, AS(uint8_t, t), 1.0f, N);": np.maximum(A, 1),
    "AddRelu(z, a, b, N);": np.maximum(A + B, 0),
    "SubRelu(z, a, b, N);": np.maximum(A - B, 0),
    "Xor(AS(int16_t, z), AS(int16_t, a), AS(int16_t, b), 2 * N);": A16 ^ B16,
    "Duplicate(t, 0.75f, N); Fmod(z, a, t, N);": np.fmod(A, 0.75),
    "Swish(z, a, N, 1.5f);": A / (1 + np.exp(-1.5 * A)),
    "Mean(z, a, MeanParams{4, 128, 100});": A.reshape(4, 128)[:, :100].mean(1),
    "RepeatReduceSum(z, a, 8, 64, 0, 1, 1, 8);": ROWS.sum(1),
    "TBufPool<TPosition::VECCALC> pool; TQue<TPosition::VECIN, 1> q; pipe.InitBufPool(pool, 4 * N); "
    "for (auto from : {xs, ys}) { pool.InitBuffer(q, 1, 4 * N); auto u = q.AllocTensor<float>(); "
    "DataCopy(u, from, N), q.EnQue(u), Add(z, z, q.DeQue<float>(), N), q.FreeTensor(u), pool.Reset(); }": (
        7 + A + B
    ),
    # Bare intrinsics
    "ResetMask(); vsub(UB(z), UB(a), UB(b), 8, 1, 1, 1, 8, 8, 8);": A - B,
    "ResetMask(); vmuls(UB(z), UB(a), 3.0f, 8, 1, 1, 8, 8);": A * 3,
    "ResetMask(); vector_dup(UB(z), 2, 4, 1, 1, 16, 0);": where(np.arange(N) % 128 < 64, 2),
    "ResetMask(); vconv_f322f32f(UB(z), UB(a), 8, 1, 1, 8, 8);": np.floor(A),
    "ResetMask(); vcmax(UB(z), UB(a), 8, 1, 1, 8, ONLY_VALUE);": ROWS.max(1),
    "ResetMask(); vcadd(UB(z), UB(a), 8, 1, 1, 8, false);": ROWS.sum(1),
    "ResetMask(); vcmpv_lt((__ubuf__ uint8_t*)UB(z), UB(a), UB(b), 8, 1, 1, 1, 8, 8, 8);": bits(A < B),
    "copy_gm_to_ubuf(UB(z), x, 0, 8, 1, 7, 0);": ROWS[:, :8],
    "set_mov_pad_val(0); copy_gm_to_ubuf_align_b32(UB(z), x, 0, 1, 12, 0, 5, 0, 0);": f32(A[:3], [0] * 5),
    # Masks
    "Add(z, a, b, 20, 8, BinaryRepeatParams());": where(LANE < 20, A + B),
    "Add(z, a, b, odd, 8, {1, 1, 1, 8, 8, 0});": where(LANE % 2, A + B[LANE]),
    "Exp(z, a, odd, 8, {1, 1, 8, 8});": where(LANE % 2, np.exp(A)),
    "Duplicate(z, 1.0f, 3, 8, 1, 8);": where(LANE < 3, 1),
    "SetVectorMask<float>(0, 5); Adds<float, false>(z, a, 1, MASK_PLACEHOLDER, 8, {}); ResetMask();": where(
        (LANE == 0) | (LANE == 2), A + 1
    ),
    "SetMaskCount(); AscendCUtils::SetMask<float>(0, 100); Abs<float, false>(z, a, MASK_PLACEHOLDER, 1, {}); "
    "SetMaskNorm(); InitSocState();": where(np.arange(N) < 100, abs(A)),
    "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(100); Adds<float, false>(t, a, 1, 100); "
    "Abs<float, false>(z, t, MASK_PLACEHOLDER, 1, {}); InitSocState();": where(
        np.arange(N) < 100, abs(A + 1)
    ),
    "ShiftRight(AS(int32_t, z), AS(int32_t, a), 3, 64, 8, {}, false);": A32 >> 3,
    "CompareScalar(AS(uint8_t, z), a, 1, CMPMODE::GT, N);": bits(A > 1),
    "Compares(AS(uint8_t, z), a, 1.0f, CMPMODE::LE, 64, 8, {});": bits(A <= 1),
    f"{LESS} Select(z, AS(uint8_t, t), a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, N);": np.minimum(A, B),
    f"{LESS} Select(z, AS(uint8_t, t), a, 0.5f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64, 8, {{}});": np.where(
        A < B, A, np.float32(0.5)
    ),
    f"{LESS} Select(z, AS(uint8_t, t), a, b, SELMODE::VSEL_CMPMASK_SPR, N);": np.where((A < B)[LANE], A, B),
    f"{LESS} Select(z, AS(uint8_t, t), a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, "
    "20, 8, {1, 1, 0, 8, 8, 0});": (where(LANE < 20, np.where(A < B, A, B[LANE % 8]))),
    f"{LESS} Select(z, AS(uint8_t, t), a, 0, SELMODE::VSEL_TENSOR_SCALAR_MODE, odd, 8, {{}});": where(
        LANE % 2, np.where(A < B, A, 0)
    ),
    # Reductions
    "ReduceSum(z, a, t, N); z.SetValue(1, GetAccVal<float>());": f32(A.sum(), A.sum()),
    "ReduceSum(z, a, t, 10, 8, 8);": f32(ROWS[:, :10].sum()),
    "ReduceMax(z, a, t, 300, true);": np.int32([A[:300].max().view(np.int32), A[:300].argmax()]),
    "ReduceMin(z, a, t, 10, 8, 8);": f32(ROWS[:, :10].min()),
    "WholeReduceSum(z, a, 64, 8, 1, 1, 8);": ROWS.sum(1),
    "WholeReduceMax(z, a, 64, 8, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);": ROWS.max(1),
    "WholeReduceMin(z, a, 64, 1, 1, 1, 8);": np.int32([ROWS[0].min().view(np.int32), ROWS[0].argmin()]),
    "BlockReduceSum(z, a, 8, 64, 1, 1, 8);": A.reshape(-1, 8).sum(1),
    "BlockReduceMax(z, a, 8, 64, 1, 1, 8);": A.reshape(-1, 8).max(1),
    "BlockReduceMin(z, a, 8, 64, 1, 1, 8);": A.reshape(-1, 8).min(1),
    "PairReduceSum(z, a, 8, 64, 1, 1, 8);": A.reshape(-1, 2).sum(1),
    "Sum(z, a, SumParams{4, 128, 100});": A.reshape(4, 128)[:, :100].sum(1),
    "SoftMax(z, a, SoftMaxTiling(), {4, 128, 4, 128});": softmax(A.reshape(4, 128)),
    # Rearranging
    "Copy(z, a, 64, 8, {1, 1, 8, 0});": A[LANE],
    "Copy(z, a, 100);": A[:100],
    "Brcb(z, a, 8, {1, 8});": A[:64].repeat(8),
    f"{INDICES} Gather(z, a, AS(uint32_t, t), 32, 200);": A[8::2][:200],
    f"{INDICES} Gather(z, a, AS(uint32_t, t), 0, 64, 2, 8);": A[::2][:128],
    "GatherMask(z, a, 2, false, 0, {1, 8, 8, 0}, kept); z.SetValue(256, kept);": f32(A[1::2], 256),
    "GatherMask(z, a, 7, true, 5, {1, 8, 8, 0}, kept);": ROWS[:, :5],
    f"{LESS} GatherMask(z, a, AS(uint32_t, t), true, N, {{1, 1, 8, 0}}, kept); z.SetValue(kept, -9);": f32(
        A[A < B], -9
    ),
    "Transpose(AS(int16_t, z), AS(int16_t, a));": A16[:256].reshape(16, 16).T,
    "uint64_t to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = z[8 * i].GetPhyAddr(), "
    "from[i] = a[16 * i].GetPhyAddr(); TransDataTo5HD<int16_t>(to, from, {});": A16[:512]
    .reshape(16, 32)[:, :16]
    .T,
    "InitOutput(zs, N / 2, 7); InitOutput(zs[N / 2], N / 2, 7); return;": SEVENS,
    "LocalTensor<float> u; PopStackBuffer(u); auto h = AS(half, u); LocalTensor<half> to[16], from[16]; "
    "for (int i = 0; i < 16; ++i) to[i] = h[16 * i], from[i] = i ? h[256] : AS(half, a); "
    "TransDataTo5HD(to, from, {}); AS(half, z)(0) = h(16);": A16[1:2],
    "ArithProgression(z, 3.0f, 0.5f, 300);": f32(3 + np.arange(300) / 2, 7),
    "uint32_t to[] = {16, 32}, from[] = {1, 32}; Broadcast<float, 2, 0>(z, a, to, from);": np.tile(
        A[:32], 16
    ),
    "uint32_t to[] = {16, 32}, from[] = {16, 1}; BroadCast<float, 2, 1>(z, a, to, from);": A[:16].repeat(32),
    "uint32_t to[] = {50}, from[] = {1}; Broadcast<float, 1, 0>(z, a, to, from);": A[:1].repeat(50),
    "CreateVecIndex(AS(int32_t, t), 0, 64); Sort32(b, a, AS(uint32_t, t), 2); "
    "uint16_t sizes[] = {32, 32, 0, 0}; "
    "MrgSort(t, {b, b[64], b, b}, {sizes, false, 3, 1}); "
    "GatherMask(z, t, 1, false, 0, {1, 2, 8, 0}, kept);": (np.sort(A[:64])[::-1]),
    "CreateVecIndex(AS(int32_t, z), 0, 160); Concat(a, a, t, 10); "
    "Sort<float, true>(b, a, AS(uint32_t, z), t, 5); "
    "Extract(t, AS(uint32_t, z), b, 5);": np.argsort(-A[:160]).astype(np.int32),
    "uint32_t s[] = {4, 128}; ReduceSum<float, Pattern::Reduce::AR>(z, a, s, true);": A.reshape(4, -1).sum(1),
    "uint32_t s[] = {8, 64}; ReduceMax<float, Pattern::Reduce::AR>(z, a, s, true);": ROWS.max(1),
    "uint32_t s[] = {8, 64}; ReduceMin<float, Pattern::Reduce::RA>(z, a, s, true);": ROWS.min(0),
    "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(128); "
    "Copy<float, false>(z, a, MASK_PLACEHOLDER, 4, {1, 1, 16, 0}); SetMaskNorm();": np.tile(A[:128], 4),
    "Compare(a, b, CMPMODE::LT, 64, {}); Select(z, a, b, 1, {});": np.minimum(A, B)[:64],
    # Copies
    "DataCopy(z, a, N);": A,
    "xs.SetGlobalBuffer((__gm__ float*)TABLE), DataCopy(z, xs, 8);": f32(3, 1, 4, 0),
    "DataCopy(z, xs, {8, 1, 7, 0});": ROWS[:, :8],
    "DataCopyPad(z, xs, DataCopyExtParams{2, 20, 236, 0, 0}, {true, 1, 2, -1.0f});": f32(
        -1, A[:5], -1, -1, -1, A[64:69], -1, -1
    ),
    "DataCopyPad(z, xs, DataCopyParams{1, 12, 0, 0}, {true, 0, 5, 0});": f32(A[:3], [0] * 5),
    "DataCopy(zs, a, N); PipeBarrier<PIPE_ALL>(); SetAtomicAdd<float>(); DataCopy(zs, b, N); "
    "SetAtomicNone(); return;": A + B,
    "DataCopy(zs, a, N); PipeBarrier<PIPE_ALL>(); SetAtomicMax<float>(); DataCopy(zs, b, N); "
    "SetAtomicNone(); return;": np.maximum(A, B),
    "InitGlobalMemory(zs, N, 2.0f); return;": SEVENS - 5,
    "InitOutput(zs, N); return;": SEVENS * 0,
    "LocalTensor<float> u; PopStackBuffer<float, TPosition::LCM>(u); Abs(u, a, N); Adds(z, u, 1, N);": (
        abs(A) + 1
    ),
    "set_flag(PIPE_V, PIPE_MTE2, EVENT_ID1); wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID1); DataCopy(t, ys, N); "
    "WAIT(MTE2_V) Abs(z, t, N);": abs(B),
    # The scalar unit
    "for (int i = 0; i < N; ++i) z(i) = a(N - 1 - i) + xs.GetValue(i);": A[::-1] + A,
    "for (int i = 0; i < N; ++i) zs.SetValue(i, ((__ubuf__ float*)b.GetPhyAddr())[i]); "
    "DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(zs); return;": B,
    "for (int i = 0; i < N; ++i) AS(half, z).SetValue(i, a(i) * 1e-4f);": (A * np.float32(1e-4))
    .astype(np.float16)
    .view(np.uint16),
    "for (int i = 0; i < N; ++i) z(i) = ToFloat(ToBfloat16(a(i)));": f32(A.astype(BFLOAT16)).view(np.uint32),
    "for (int i = 0; i < N; ++i) z(i) = ScalarCast<float, int, RoundMode::CAST_FLOOR>(a(i));": np.floor(A),
    "z(0) = DivCeil(9, 4), z(1) = AlignUp(9, 4), z(2) = sqrt(2.25f), z(3) = GetDataBlockSizeInBytes();": f32(
        3, 12, 1.5, 32
    ),
    "for (int i = 0; i < 3; ++i) "
    "AS(half, z)(i) = ScalarCast<float, half, RoundMode::CAST_ODD>(1 + i * 9e-4f);": np.int16(
        [0x3C00, 0x3C01, 0x3C01]
    ),
    "volatile int n = INT_MIN, d = -1; "
    "AS(int, z)(0) = n / d, AS(int, z)(1) = n % d, AS(int, z)(2) = 6 / d;": np.int32([-(2**31), 0, -6]),
    "SetSysWorkspace(workspace); z(0) = GetUserWorkspace(workspace) - GetSysWorkSpacePtr();": f32(2**24),
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("calls") / "calls.cpp"
    cases = "".join(f"\ncase {number}: {{ {code} break; }}" for number, code in enumerate(CASES))
    path.write_text(HARNESS.replace("CASES", cases))
    return path


@pytest.mark.parametrize("code", CASES, ids=lambda code: code[:60])
def test_a_call_gives_numpys_result_with_no_hazard(source, code):
    arguments = {"x": A, "y": B, "out": "out", "workspace": "workspace:uint8:32"}
    operator = load_source(source, blocks=1, args=arguments | {"which": list(CASES).index(code)})
    launch = prepare(operator, "a2", N, "float32")
    run = record_on_data(launch.kernel, launch.plan, launch.platform.hardware, seeded_inputs(launch.plan))
    expected = np.ravel(CASES[code])
    found = run["out"].view(expected.dtype)[: expected.size]
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=2e-3 if expected.itemsize == 2 else 3e-5, atol=1e-5)
    else:
        np.testing.assert_array_equal(found, expected)
    findings = find_hazards(run.program, launch.platform.hardware, [])
    assert [each.message for each in findings if each.severity == "error"] == []
