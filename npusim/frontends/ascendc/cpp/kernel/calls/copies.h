// DataCopy and DataCopyPad.
#pragma once
#include "system.h"

namespace AscendC {
struct DataCopyParams {
    uint16_t blockCount = 1, blockLen = 0;
    union { uint16_t srcStride = 0, srcGap; };
    union { uint16_t dstStride = 0, dstGap; };
    DataCopyParams() = default;
    NPUSIM_INLINE constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t src, uint16_t dst)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst) {}
};

struct DataCopyExtParams {
    uint16_t blockCount = 1;
    uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
    DataCopyExtParams() = default;
    NPUSIM_INLINE constexpr DataCopyExtParams(uint16_t count, uint32_t length, uint32_t src, uint32_t dst, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst), rsv(reserved) {}
};

template <class T> struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = {};
    DataCopyPadExtParams() = default;
    NPUSIM_INLINE constexpr DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

struct DataCopyPadParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    uint64_t paddingValue = 0;
    DataCopyPadParams() = default;
    NPUSIM_INLINE constexpr DataCopyPadParams(bool pads, uint8_t left, uint8_t right, uint64_t bits)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(bits) {}
};

#define NPUSIM_DATA_COPY(Dst, Src, allocates)                                                               \
    template <class T> NPUSIM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count) {  \
        npusim::emit("copy", dst, src, allocates, uint64_t(count) * sizeof(T) / (std::is_same_v<T, int4b_t> + 1)); \
    }                                                                                                       \
    template <class T> NPUSIM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& p) { \
        npusim::emit("copy_blocks", dst, src, allocates, p.blockCount, p.blockLen, p.srcStride, p.dstStride); \
    }
NPUSIM_DATA_COPY(LocalTensor, GlobalTensor, src.allocates_)
NPUSIM_DATA_COPY(GlobalTensor, LocalTensor, dst.allocates_)
NPUSIM_DATA_COPY(LocalTensor, LocalTensor, true)

// Two of the library's inner functions, which kernels call too.
template <class T> NPUSIM_INLINE void DataCopyUB2GMImpl(__gm__ T* dst, __ubuf__ T* src, const DataCopyParams& p) {
    DataCopy(GlobalTensor<T>{dst}, LocalTensor<T>::At(uint64_t(src), 0), p);
}
template <class T> NPUSIM_INLINE void DataCopyGM2UBImpl(__ubuf__ T* dst, __gm__ T* src, const DataCopyParams& p) {
    DataCopy(LocalTensor<T>::At(uint64_t(dst), 0), GlobalTensor<T>{src}, p);
}

#define NPUSIM_DATA_COPY_PAD(Params, Padding)                                                               \
    template <class T>                                                                                      \
    NPUSIM_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& p, const Padding& pad) { \
        npusim::emit("copy_bytes", dst, src, src.allocates_, p.blockCount, p.blockLen, p.srcStride, p.dstStride, \
                     pad.isPad, pad.leftPadding, pad.rightPadding, npusim::value(pad.paddingValue));        \
    }                                                                                                       \
    template <class T> NPUSIM_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& p) { \
        npusim::emit("copy_bytes", dst, src, dst.allocates_, p.blockCount, p.blockLen, p.srcStride, p.dstStride); \
    }
NPUSIM_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
NPUSIM_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
}
