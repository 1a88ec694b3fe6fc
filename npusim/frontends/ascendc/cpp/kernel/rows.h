// Library calls that reduce along an axis, and that sort. The expansions are ours, and say so.
#pragma once
#include "library.h"

namespace AscendC::Pattern::Reduce {
struct AR {};
struct RA {};
}

namespace npusim {
// `op` is add, max or min. Rows start on blocks.
template <class Pattern, class T>
NPUSIM_INLINE void reduce_axis(const char* op, const char* of_repeat, L<T> dst, L<T> src, const uint32_t shape[], bool is_padded) {
    constexpr uint32_t width = 256 / sizeof(T);
    const uint32_t rows = shape[0], length = shape[1], pitch = AlignUp(length, 32 / sizeof(T));
    if (!is_padded && pitch != length) fail("reduces ragged rows by Pattern without srcInnerPad, which npusim lacks");
    emit("assume", "a reduction by Pattern");
    if constexpr (std::is_same_v<Pattern, AscendC::Pattern::Reduce::RA>) {
        Copy(dst, src, length), barrier();
        for (uint32_t row = 1; row < rows; ++row) counted("operate", op, length, dst, dst, src[row * pitch]), barrier();
    } else {
        const LocalTensor<T> work = stack(8 * 256).ReinterpretCast<T>();
        if (work.GetSize() < 8 * width) fail("stack");
        for (uint32_t row = 0; row < rows; ++row) {
            const LocalTensor<T> part = work[row % 8 * width];
            Copy(part, src[row * pitch], min(width, length)), barrier();
            for (uint32_t at = width; at < length; at += width)
                counted("operate", op, min(width, length - at), part, part, src[row * pitch + at]), barrier();
            if (row % 8 < 7 && row + 1 < rows) continue;
            use_mask<true>(uint64_t(min(width, length)));
            emit("as_on_a2", of_repeat, dst[row - row % 8], work, row % 8 + 1, 1, 1, 8), barrier();
        }
        AscendC::ResetMask();
    }
}
}

namespace AscendC {
#define NPUSIM_REDUCE_AXIS(Name, op, of_repeat)                                                             \
    template <class T, class P, bool = false>                                                               \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, const uint32_t shape[], bool srcInnerPad) { \
        npusim::reduce_axis<P>(op, of_repeat, dst, src, shape, srcInnerPad);                                \
    }                                                                                                       \
    template <class T, class P, bool = false>                                                               \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, npusim::L<uint8_t>, const uint32_t shape[], bool srcInnerPad) { \
        npusim::reduce_axis<P>(op, of_repeat, dst, src, shape, srcInnerPad);                                \
    }
NPUSIM_REDUCE_AXIS(ReduceSum, "add", "asc_repeat_reduce_sum")
NPUSIM_REDUCE_AXIS(ReduceMax, "max", "asc_repeat_reduce_max_only_value")
NPUSIM_REDUCE_AXIS(ReduceMin, "min", "asc_repeat_reduce_min_only_value")

using MeanParams = SumParams;
template <class T, class = T, bool = false, bool = false, int32_t = -1, class... Rest>
NPUSIM_INLINE void Mean(npusim::L<T> dst, npusim::L<T> src, const Rest&... rest) {
    const MeanParams& p = (rest, ...);
    npusim::emit("assume", "Mean"), Sum(dst, src, rest...), Muls(dst, dst, T(1.0f / p.n), p.outter);
}

// A record of a score and an index takes 8 B.
template <class T> NPUSIM_INLINE constexpr uint32_t GetSortLen(uint32_t count) { return count * 8 / sizeof(T); }
template <class T> NPUSIM_INLINE constexpr uint32_t GetSortOffset(uint32_t count) { return GetSortLen<T>(count); }
template <class T> NPUSIM_INLINE void Concat(LocalTensor<T>& scores, npusim::L<T> src, npusim::L<T>, int32_t) { scores = src; }

template <class T, bool isFullSort>
NPUSIM_INLINE void Sort(npusim::L<T> dst, npusim::L<T> scores, npusim::L<uint32_t> indices, npusim::L<T> tmp, int32_t repeatTime) {
    const uint32_t count = 32 * repeatTime;
    LocalTensor<T> from = dst, to = tmp;
    npusim::emit("assume", "Sort"), Sort32(dst, scores, indices, repeatTime), npusim::barrier();
    for (uint32_t run = 32; isFullSort && run < count; run *= 4, std::swap(from, to), npusim::barrier())
        for (uint32_t first = 0; first < count; first += 4 * run) {
            const uint32_t lists = Std::min(4u, DivCeil(count - first, run)), at = GetSortLen<T>(first), pitch = GetSortLen<T>(run);
            uint16_t lengths[4] = {};
            for (uint32_t list = 0; list < lists; ++list) lengths[list] = Std::min(run, count - first - list * run);
            if (lists == 1) DataCopy(to[at], from[at], GetSortLen<T>(lengths[0]));
            else MrgSort<T>(to[at], {from[at], from[at + pitch], from[at + 2 * pitch], from[at + 3 * pitch]}, {lengths, false, uint16_t((1 << lists) - 1), 1});
        }
    if (from.address_ != dst.address_) DataCopy(dst, from, GetSortLen<T>(count));
}

template <class T> NPUSIM_INLINE void Extract(npusim::L<T> scores, npusim::L<uint32_t> indices, npusim::L<T> sorted, int32_t repeatTime) {
    uint64_t kept;
    GatherMask(scores, sorted, sizeof(T) == 2 ? 3 : 1, false, 0, {1, uint16_t(repeatTime), 8, 0}, kept);
    GatherMask(indices, sorted.template ReinterpretCast<uint32_t>(), 2, false, 0, {1, uint16_t(repeatTime), 8, 0}, kept);
}
}
