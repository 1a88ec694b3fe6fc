// Views of GM and UB: an address and a length.
#pragma once
#include "calls/event.h"

namespace AscendC {
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class DataFormat { ND, NZ, NCHW, NC1HWC0, NHWC };

struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[8] = {}, originalShape[8] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() = default;
    NPUSIM_INLINE ShapeInfo(uint8_t rank, const uint32_t extents[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, extents, rank, extents, format) {}
    NPUSIM_INLINE ShapeInfo(uint8_t rank, const uint32_t extents[], uint8_t originalRank, const uint32_t original[], DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        for (int axis = 0; axis < rank; ++axis) shape[axis] = extents[axis];
        for (int axis = 0; axis < originalRank; ++axis) originalShape[axis] = original[axis];
    }
};

template <class T> class GlobalTensor {
public:
    using PrimType = T;
    __gm__ T* address_ = nullptr;
    uint64_t size_ = 0;
    bool allocates_ = true;

    NPUSIM_INLINE void SetGlobalBuffer(__gm__ T* start, uint64_t size = 0) { address_ = start, size_ = size; }
    NPUSIM_INLINE T GetValue(uint64_t index) const { return address_[index]; }
    NPUSIM_INLINE void SetValue(uint64_t index, T value) const { address_[index] = value; }
    NPUSIM_INLINE __gm__ T& operator()(uint64_t index) const { return address_[index]; }
    NPUSIM_INLINE GlobalTensor operator[](uint64_t index) const { return {address_ + index, size_ - index, allocates_}; }
    NPUSIM_INLINE __gm__ T* GetPhyAddr(uint64_t index = 0) const { return address_ + index; }
    NPUSIM_INLINE uint64_t GetSize() const { return size_; }
    NPUSIM_INLINE void SetShapeInfo(const ShapeInfo&) {}
    template <CacheRwMode = CacheRwMode::RW> NPUSIM_INLINE void SetL2CacheHint(CacheMode mode) {
        allocates_ = mode != CacheMode::CACHE_MODE_DISABLE;
    }
    template <class U> NPUSIM_INLINE GlobalTensor<U> ReinterpretCast() const {
        return {(__gm__ U*)address_, size_ * sizeof(T) / sizeof(U), allocates_};
    }
    NPUSIM_INLINE npusim::Global<T> npusim_word() const { return {uint64_t(address_)}; }
};

template <class T> class LocalTensor {
public:
    using PrimType = T;
    uint64_t address_ = 0;
    uint32_t bytes_ = 0;

    LocalTensor() = default;
    NPUSIM_INLINE LocalTensor(TPosition, uint32_t address, uint32_t size)
        : address_(npusim_buffers("", 1, address, size * sizeof(T))), bytes_(size * sizeof(T)) {}
    NPUSIM_INLINE static LocalTensor At(uint64_t address, uint32_t bytes) {
        LocalTensor view;
        view.address_ = address, view.bytes_ = bytes;
        return view;
    }

    NPUSIM_INLINE T GetValue(uint32_t index) const { return (*this)(index); }
    template <class V> NPUSIM_INLINE void SetValue(uint32_t index, V value) const { (*this)(index) = static_cast<T>(value); }
    NPUSIM_INLINE __ubuf__ T& operator()(uint32_t index) const { return ((__ubuf__ T*)address_)[index]; }
    NPUSIM_INLINE LocalTensor operator[](uint32_t index) const {
        return At(address_ + uint64_t(index) * sizeof(T), bytes_ - index * sizeof(T));
    }
    template <class U> NPUSIM_INLINE LocalTensor<U> ReinterpretCast() const { return LocalTensor<U>::At(address_, bytes_); }
    NPUSIM_INLINE uint64_t GetPhyAddr(uint32_t index = 0) const { return uint32_t(address_) + index * sizeof(T); }
    NPUSIM_INLINE uint32_t GetSize() const { return bytes_ / sizeof(T); }
    NPUSIM_INLINE uint32_t GetLength() const { return bytes_; }
    NPUSIM_INLINE void SetSize(uint32_t size) { bytes_ = size * sizeof(T); }
    NPUSIM_INLINE void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
    template <class U> NPUSIM_INLINE void SetAddrWithOffset(const LocalTensor<U>& other, uint32_t index) {
        address_ = other[index].address_;
    }
    NPUSIM_INLINE void SetShapeInfo(const ShapeInfo&) {}
    NPUSIM_INLINE void Print(uint32_t = 0) const {}
    // Takes `a + b` and its kin.
    template <class E, class = typename E::IsExpression> NPUSIM_INLINE void operator=(const E& expression) const {
        expression.Into(*this);
    }
    NPUSIM_INLINE npusim::Local<T> npusim_word() const { return {address_}; }
};

template <class T> class TensorDesc {
public:
    uint64_t *shape_ = nullptr, rank_ = 0, index_ = 0;
    __gm__ uint8_t* data_ = nullptr;

    NPUSIM_INLINE void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    NPUSIM_INLINE uint64_t GetDim() const { return rank_; }
    NPUSIM_INLINE uint64_t GetIndex() const { return index_; }
    NPUSIM_INLINE uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    NPUSIM_INLINE __gm__ T* GetDataPtr() const { return (__gm__ T*)data_; }
};

// A list is words: the offset of its pointers, each tensor's rank and extents, and then the pointers.
class ListTensorDesc {
public:
    ListTensorDesc() = default;
    NPUSIM_INLINE ListTensorDesc(__gm__ void* list, uint32_t = 0, uint32_t = 0) { Init(list); }
    NPUSIM_INLINE void Init(__gm__ void* list, uint32_t = 0, uint32_t = 0) { words_ = (__gm__ uint64_t*)list; }
    NPUSIM_INLINE uint32_t GetSize() const { return words_[1] >> 32; }
    template <class T> NPUSIM_INLINE __gm__ T* GetDataPtr(uint32_t index) const {
        return (__gm__ T*)words_[words_[0] / 8 + index];
    }
    template <class T> NPUSIM_INLINE void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        __gm__ uint64_t* entry = words_ + 1;
        for (uint32_t before = 0; before < index; ++before) entry += 1 + uint32_t(*entry);
        desc.rank_ = uint32_t(*entry), desc.index_ = index, desc.data_ = GetDataPtr<uint8_t>(index);
        for (uint32_t axis = 0; desc.shape_ && axis < desc.rank_; ++axis) desc.shape_[axis] = entry[1 + axis];
    }

private:
    __gm__ uint64_t* words_ = nullptr;
};
}

namespace npusim {
template <class T> using L = const AscendC::LocalTensor<T>&;
template <class T> using G = const AscendC::GlobalTensor<T>&;
}
