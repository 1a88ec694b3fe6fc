// Library calls that fill, spread and sum, as the basic calls into which they expand on A2.
#pragma once
#include "../shared/softmax.h"
#include "calls/copies.h"
#include "calls/rearranging.h"
#include "calls/reductions.h"
#include "scalars.h"

namespace npusim {
using AscendC::HardEvent, AscendC::LocalTensor, AscendC::Std::min, AscendC::AlignUp, AscendC::DivCeil;

// Up to `wanted` bytes of the UB above the TPipe's allocations.
NPUSIM_INLINE LocalTensor<uint8_t> stack(uint64_t wanted) {
    const int64_t top = npusim_top(), left = int64_t(AscendC::TOTAL_UB_SIZE) - top;
    if (left < 32) fail("stack");
    return {AscendC::TPosition::LCM, uint32_t(top), uint32_t(min(uint64_t(left), (wanted + 31) / 32 * 32))};
}

template <class T> NPUSIM_INLINE void fill(AscendC::GlobalTensor<T> gm, uint64_t size, T value, uint32_t most) {
    if (!size) return;
    const LocalTensor<T> values = stack(min(uint64_t(most), size * sizeof(T))).template ReinterpretCast<T>();
    const uint32_t piece = values.GetSize();
    if constexpr (sizeof(T) == 1) Duplicate(values.template ReinterpretCast<uint16_t>(), uint8_t(value) * 0x101, piece / 2);
    else if constexpr (sizeof(T) == 8) for (uint32_t at = 0; at < piece; ++at) values.SetValue(at, value);
    else Duplicate(values, value, piece);
    signal<sizeof(T) == 8 ? HardEvent::S_MTE3 : HardEvent::V_MTE3>();
    for (uint64_t done = 0; done < size; done += piece) {
        const uint32_t count = min(uint64_t(piece), size - done);
        if (__NPU_ARCH__ == 2002 && count * sizeof(T) % 32 == 0) DataCopy(gm[done], values, count);  // as it has no DataCopyPad
        else DataCopyPad(gm[done], values, AscendC::DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
    }
}

template <class T> NPUSIM_INLINE void repeat_rows(L<T> dst, L<T> src, uint32_t rows, uint32_t length) {
    if (length * sizeof(T) % 32) return emit("assume", "Broadcast of ragged rows"), emit("broadcast", dst, src, rows, length, 1, length);
    const auto zero = stack(32).ReinterpretCast<uint16_t>();
    const uint32_t blocks = length * sizeof(T) / 32;
    Duplicate(zero, 0, 16), barrier();
    for (uint32_t row = 0; row < rows; row += blocks < 256 ? 8 : 1)
        for (uint32_t block = 0; block < blocks; block += 255)
            Or(dst[row * length].template ReinterpretCast<uint16_t>()[block * 16], src.template ReinterpretCast<uint16_t>()[block * 16],
               zero, uint64_t(blocks < 256 ? min(8u, rows - row) * 16 : 16), min(255u, blocks - block), {uint8_t(blocks), 0, 0, 1, 1, 0});
}
}

namespace AscendC {
template <class T> NPUSIM_INLINE void InitOutput(GlobalTensor<T> gm, uint32_t size, npusim::Given<T> value = {}) { npusim::fill(gm, size, value, 8160); }
template <class T> NPUSIM_INLINE void Fill(npusim::G<T> gm, uint64_t size, npusim::Given<T> value) {
    npusim::fill(gm, size, value, 65280), PipeBarrier<PIPE_MTE3>();
}
template <class T> NPUSIM_INLINE void InitGlobalMemory(npusim::G<T> gm, uint64_t size, npusim::Given<T> value) { Fill(gm, size, value); }

template <class T> NPUSIM_INLINE void Arange(npusim::L<T> dst, npusim::Given<T> first, npusim::Given<T> step, int32_t count) {
    constexpr int32_t block = 32 / sizeof(T), repeat = 8 * block;
    for (int32_t at = 0; at < block && at < count; ++at) dst.SetValue(at, first + step * T(at));
    npusim::signal<HardEvent::S_V>();
    for (int32_t at = block; at < repeat && at < count; at += block)
        Adds(dst[at], dst[at - block], step * T(block), Std::min(block, count - at)), npusim::barrier();
    for (int32_t at = repeat; at < count; at += repeat)
        Adds(dst[at], dst[at - repeat], step * T(repeat), Std::min(repeat, count - at)), npusim::barrier();
}
template <class T> NPUSIM_INLINE void ArithProgression(npusim::L<T> dst, npusim::Given<T> first, npusim::Given<T> step, int32_t count) {
    Arange(dst, first, step, count);
}
template <class T> NPUSIM_INLINE void CreateVecIndex(npusim::L<T> dst, npusim::Given<T> first, uint32_t count) { Arange(dst, first, T(1), count); }

struct SumParams {
    uint32_t outter = 1, inner, n;
};
template <class T, int32_t = -1, bool = false, bool = false>
NPUSIM_INLINE void Sum(npusim::L<T> dst, npusim::L<T> src, npusim::L<uint8_t> tmp, const SumParams& p) {
    const LocalTensor<T> work = tmp.ReinterpretCast<T>();
    constexpr uint32_t width = 256 / sizeof(T);
    SetMaskCount();
    for (uint32_t row = 0; row < p.outter; ++row)
        for (uint32_t left = p.n; left; left = left > width ? DivCeil(left, width) : 0) {
            SetVectorMask<T, MaskMode::COUNTER>(0, left);
            WholeReduceSum<T, false>(left > width ? work : dst[row], left == p.n ? src[row * p.inner] : work, MASK_PLACEHOLDER, 1, 1, 1, 8);
            npusim::barrier();
        }
    SetMaskNorm(), ResetMask();
}
template <class T, int32_t = -1, bool = false, bool = false> NPUSIM_INLINE void Sum(npusim::L<T> dst, npusim::L<T> src, const SumParams& p) {
    Sum(dst, src, npusim::stack(DivCeil(p.n, 256 / sizeof(T)) * sizeof(T)), p);
}

#define NPUSIM_BROADCAST(Name)                                                                              \
    template <class T, int32_t dim, int32_t axis, bool = false, class... Tmp>                               \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, const uint32_t shape[], const uint32_t from[], const Tmp&...) { \
        npusim::broadcast(dst, src, dim == 2 ? shape[0] : 1, shape[dim - 1], dim == 2 ? from[0] : 1, from[dim - 1]); \
    }
}

namespace npusim {
template <class T> NPUSIM_INLINE void broadcast(L<T> dst, L<T> src, uint32_t rows, uint32_t length, uint32_t from_rows, uint32_t from_length) {
    if (sizeof(T) != 2 && sizeof(T) != 4) {
        emit("assume", "Broadcast of this type"), emit("broadcast", dst, src, rows, length, from_rows, from_length);
    } else if (rows * length == from_rows * from_length) {
        Copy(dst, src, rows * length);
    } else if (from_rows * from_length == 1) {
        signal<HardEvent::V_S>();
        const T only = src.GetValue(0);
        signal<HardEvent::S_V>(), Duplicate(dst, only, rows * length);
    } else if (from_rows == 1) {
        repeat_rows(dst, src, rows, length);
    } else {
        emit("assume", "Broadcast along the last axis"), emit("broadcast", dst, src, rows, length, from_rows, from_length);
    }
    barrier();
}

// For each of up to 248 rows, the sum or the maximum, spread over a block of `dst`.
template <bool sums, class T> NPUSIM_INLINE void row_totals(L<T> dst, L<T> src, L<T> work, uint32_t rows, uint32_t pitch, uint32_t length) {
    constexpr uint32_t width = 256 / sizeof(T);
    const uint8_t stride = pitch * sizeof(T) / 32;
    Copy(work, src, uint64_t(min(length, width)), rows, {1, 1, 8, stride}), barrier();
    for (uint32_t column = width; column < length; column += width, barrier()) {
        if (sums) Add(work, src[column], work, uint64_t(min(length - column, width)), rows, {1, 1, 1, 8, stride, 8});
        else Max(work, src[column], work, uint64_t(min(length - column, width)), rows, {1, 1, 1, 8, stride, 8});
    }
    const LocalTensor<T> totals = work[rows * width];
    Duplicate(totals, T(0), AlignUp(rows, 8)), barrier();
    if (sums) WholeReduceSum(totals, work, uint64_t(min(length, width)), rows, 1, 1, 8);
    else WholeReduceMax(totals, work, uint64_t(min(length, width)), rows, 1, 1, 8, AscendC::ReduceOrder::ORDER_ONLY_VALUE);
    barrier(), Brcb(dst, totals, DivCeil(rows, 8), {1, 8}), barrier();
}

template <class T> NPUSIM_INLINE void softmax(L<T> dst, const LocalTensor<T>* sum, const LocalTensor<T>* max, L<T> src, L<uint8_t> tmp,
                                              uint32_t rows, uint32_t pitch, uint32_t length) {
    constexpr uint32_t width = 256 / sizeof(T), block = 32 / sizeof(T);
    if (tmp.GetSize() < 256 + 256 + 32) fail("stack");
    // A pitch that a repeat stride cannot hold goes row by row.
    const uint32_t group = pitch / block > 255 ? 1 : min(248u, AscendC::Std::max(1u, tmp.GetSize() / 2400 * 8));
    const LocalTensor<T> spread = tmp.ReinterpretCast<T>(), work = spread[AlignUp(min(group, rows), 8) * block];
    const uint8_t stride = pitch / block;
    for (uint32_t row = 0; row < rows; row += group) {
        const uint32_t count = min(group, rows - row), at = row * pitch;
        row_totals<false>(spread, src[at], work, count, pitch, length);
        if (max) Copy((*max)[row * block], spread, count * block);
        for (uint32_t column = 0; column < length; column += width)
            Sub(dst[at + column], src[at + column], spread, uint64_t(min(length - column, width)), count, {1, 1, 0, stride, stride, 1});
        barrier(), Exp(dst[at], dst[at], (count - 1) * pitch + length), barrier();
        row_totals<true>(spread, dst[at], work, count, pitch, length);
        if (sum) Copy((*sum)[row * block], spread, count * block);
        for (uint32_t column = 0; column < length; column += width)
            Div(dst[at + column], dst[at + column], spread, uint64_t(min(length - column, width)), count, {1, 1, 0, stride, stride, 1});
        barrier();
    }
}
}

namespace AscendC {
NPUSIM_BROADCAST(Broadcast) NPUSIM_BROADCAST(BroadCast)

using ::SoftMaxTiling;
struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};
#define NPUSIM_SOFTMAX(parameters, sum, max, tmp)                                                           \
    template <class T, bool = false, bool = false, bool = false>                                            \
    NPUSIM_INLINE void SoftMax(npusim::L<T> dst, NPUSIM_LIST parameters, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& given = {}) { \
        const SoftMaxShapeInfo shape = given.srcM ? given : SoftMaxShapeInfo{tiling.srcM, tiling.srcK, tiling.srcM, tiling.srcK}; \
        if (!shape.srcK) npusim::fail("gives SoftMax no shape; pass a SoftMaxShapeInfo, as that of a tensor is not kept"); \
        npusim::softmax<T>(dst, sum, max, src, tmp, shape.srcM, shape.srcK, shape.oriSrcK);                 \
    }
#define NPUSIM_SOFTMAX_STACK npusim::stack(AlignUp(shape.srcM, 8) * 300)
NPUSIM_SOFTMAX((npusim::L<T> src), nullptr, nullptr, NPUSIM_SOFTMAX_STACK)
NPUSIM_SOFTMAX((npusim::L<T> src, npusim::L<uint8_t> tmp), nullptr, nullptr, tmp)
NPUSIM_SOFTMAX((npusim::L<T> sum, npusim::L<T> max, npusim::L<T> src), &sum, &max, NPUSIM_SOFTMAX_STACK)
NPUSIM_SOFTMAX((npusim::L<T> sum, npusim::L<T> max, npusim::L<T> src, npusim::L<uint8_t> tmp), &sum, &max, tmp)
}
