// Calls that move elements about in UB, and sorting.
#pragma once
#include <utility>

#include "elementwise.h"

namespace AscendC {
struct CopyRepeatParams {
    uint16_t dstStride, srcStride, dstRepeatSize, srcRepeatSize;
    NPUSIM_INLINE constexpr CopyRepeatParams(uint16_t dst = 1, uint16_t src = 1, uint16_t dstRepeat = 8, uint16_t srcRepeat = 8)
        : dstStride(dst), srcStride(src), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}
};
struct BrcbRepeatParams {
    uint16_t dstBlkStride = 1, dstRepStride = 8;
    NPUSIM_INLINE constexpr BrcbRepeatParams(uint16_t block = 1, uint16_t repeat = 8) : dstBlkStride(block), dstRepStride(repeat) {}
};
struct GatherMaskParams {
    uint8_t src0BlockStride;
    uint16_t repeatTimes, src0RepeatStride;
    uint8_t src1RepeatStride;
    NPUSIM_INLINE constexpr GatherMaskParams(uint8_t block = 1, uint16_t repeats = 0, uint16_t src0 = 8, uint8_t src1 = 8)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(src0), src1RepeatStride(src1) {}
};
struct TransDataTo5HDParams {
    bool dstHighHalf, srcHighHalf;
    uint8_t repeatTimes;
    uint16_t dstRepStride, srcRepStride;
    NPUSIM_INLINE constexpr TransDataTo5HDParams(bool dstHigh = false, bool srcHigh = false, uint8_t repeats = 1, uint16_t dst = 0, uint16_t src = 0)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dst), srcRepStride(src) {}
};

#define NPUSIM_REARRANGING(MASK, ...)                                                                       \
    template <class T, bool isSetMask = true>                                                               \
    NPUSIM_INLINE void Copy(npusim::L<T> dst, npusim::L<T> src, MASK, uint8_t repeatTime, const CopyRepeatParams& p) { \
        npusim::use_mask<isSetMask>(mask);                                                                  \
        npusim::emit("strided", "copy", dst, src, repeatTime, p.dstStride, p.srcStride, p.dstRepeatSize, p.srcRepeatSize); \
    }                                                                                                       \
    template <class T>                                                                                      \
    NPUSIM_INLINE void Gather(npusim::L<T> dst, npusim::L<T> src, npusim::L<uint32_t> offsets, uint32_t base, MASK, uint8_t repeatTime, uint16_t dstRepeat) { \
        npusim::use_mask<true>(mask);                                                                       \
        npusim::emit("strided_gather", dst, npusim::Local<T>{src.address_ + base}, offsets, dstRepeat, repeatTime); \
    }
NPUSIM_BOTH_MASKS(NPUSIM_REARRANGING)

template <class T, bool isSetMask = true> NPUSIM_INLINE void Copy(npusim::L<T> dst, npusim::L<T> src, uint32_t count) {
    npusim::counted("move", "", count, dst, src);
}
template <class T> NPUSIM_INLINE void Gather(npusim::L<T> dst, npusim::L<T> src, npusim::L<uint32_t> offsets, uint32_t base, uint32_t count) {
    npusim::counted("gather", "", count, dst, npusim::Local<T>{src.address_ + base}, offsets);
}
template <class T> NPUSIM_INLINE void Brcb(npusim::L<T> dst, npusim::L<T> src, uint8_t repeatTime, const BrcbRepeatParams& p) {
    npusim::emit("as_on_a2", "asc_brcb", dst, src, p.dstBlkStride, p.dstRepStride, repeatTime);
}
template <class T> NPUSIM_INLINE void Transpose(npusim::L<T> dst, npusim::L<T> src) { npusim::emit("as_on_a2", "asc_transpose", dst, src); }

template <class T>
NPUSIM_INLINE void GatherMask(npusim::L<T> dst, npusim::L<T> src, uint8_t pattern, bool counts, uint32_t mask, const GatherMaskParams& p, uint64_t& kept) {
    const uint32_t width = counts ? mask : 256 / sizeof(T), step = pattern < 3 ? 2 : pattern < 7 ? 4 : 1;
    const uint32_t first = pattern < 3 ? pattern - 1 : pattern < 7 ? pattern - 3 : 0;
    npusim::emit("gather_mask", dst, src, pattern, width, p.repeatTimes, p.src0BlockStride, p.src0RepeatStride, 0);
    kept = uint64_t(p.repeatTimes) * ((width + step - 1 - first) / step);
}
template <class T, class U>
NPUSIM_INLINE void GatherMask(npusim::L<T> dst, npusim::L<T> src, npusim::L<U> bits, bool counts, uint32_t mask, const GatherMaskParams& p, uint64_t& kept) {
    const uint32_t width = counts ? mask : 256 / sizeof(T);
    npusim::emit("gather_mask", dst, src, bits, width, p.repeatTimes, p.src0BlockStride, p.src0RepeatStride, p.src1RepeatStride);
    kept = npusim_count_bits(bits.address_, width, p.repeatTimes, p.src1RepeatStride * 32);
}
}

namespace npusim {
template <class T> NPUSIM_INLINE Local<T> row(L<T> tensor) { return {tensor.address_}; }
template <class T> NPUSIM_INLINE Local<T> row(uint64_t address) { return {address}; }
template <class T, class Row, size_t... at>
NPUSIM_INLINE void to_5hd(const Row* dst, const Row* src, const AscendC::TransDataTo5HDParams& p, std::index_sequence<at...>) {
    emit("to_5hd", p.repeatTimes, p.dstRepStride, p.srcRepStride, p.dstHighHalf, p.srcHighHalf, row<T>(dst[at])..., row<T>(src[at])...);
}
}

namespace AscendC {
template <class T> NPUSIM_INLINE void TransDataTo5HD(const LocalTensor<T> dst[], const LocalTensor<T> src[], const TransDataTo5HDParams& p) {
    npusim::to_5hd<T>(dst, src, p, std::make_index_sequence<16>());
}
template <class T> NPUSIM_INLINE void TransDataTo5HD(const uint64_t dst[], const uint64_t src[], const TransDataTo5HDParams& p) {
    npusim::to_5hd<T>(dst, src, p, std::make_index_sequence<16>());
}

template <class T> struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;
    MrgSortSrcList() = default;
    NPUSIM_INLINE MrgSortSrcList(npusim::L<T> a, npusim::L<T> b, npusim::L<T> c, npusim::L<T> d) : src1(a), src2(b), src3(c), src4(d) {}
};
struct MrgSort4Info {
    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0, repeatTimes = 1;
    MrgSort4Info() = default;
    NPUSIM_INLINE MrgSort4Info(const uint16_t lengths[], bool suspends, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(suspends), validBit(valid), repeatTimes(repeats) {}
};
template <class T> NPUSIM_INLINE void Sort32(npusim::L<T> dst, npusim::L<T> scores, npusim::L<uint32_t> indices, int32_t repeatTime) {
    npusim::emit("as_on_a2", "asc_bitsort", dst, scores, indices, repeatTime);
}
template <class T> NPUSIM_INLINE void MrgSort(npusim::L<T> dst, const MrgSortSrcList<T>& src, const MrgSort4Info& p) {
    npusim::emit("merge", dst, src.src1, src.src2, src.src3, src.src4, p.repeatTimes, p.elementLengths[0], p.elementLengths[1],
                 p.elementLengths[2], p.elementLengths[3], p.ifExhaustedSuspension, p.validBit);
}
}
