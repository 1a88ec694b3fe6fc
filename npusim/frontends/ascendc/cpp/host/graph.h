// Types, shapes and tensors.
#pragma once
#include "../shared/channel.h"
#include "../shared/keys.h"

namespace ge {
using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xffffffff, GRAPH_PARAM_INVALID = 50331649, SUCCESS = 0, FAILED = GRAPH_FAILED;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;

#define NPUSIM_GE_DTYPE(name, code, bytes) DT_##name = code,
enum DataType { NPUSIM_DTYPES(NPUSIM_GE_DTYPE) DT_MAX };
enum Format {
    FORMAT_NCHW, FORMAT_NHWC, FORMAT_ND, FORMAT_NC1HWC0, FORMAT_FRACTAL_Z, FORMAT_HWCN = 16, FORMAT_NDHWC = 27,
    FORMAT_FRACTAL_NZ = 29, FORMAT_NCDHW, FORMAT_NDC1HWC0 = 32, FORMAT_RESERVED = 40, FORMAT_NCL = 47,
};

inline int GetSizeByDataType(DataType type) {
#define NPUSIM_SIZE(name, code, bytes) if (type == code && bytes) return bytes;
    NPUSIM_DTYPES(NPUSIM_SIZE)
    return -1;
}
inline int64_t GetSizeInBytes(int64_t count, DataType type) { return count * GetSizeByDataType(type); }
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& bytes) { return int(bytes = GetSizeByDataType(type)) > 0; }
    static std::string FormatToSerialString(Format format) { return format == FORMAT_ND ? "ND" : std::to_string(format); }
    static std::string DataTypeToSerialString(DataType type) {
#define NPUSIM_NAME(name, code, bytes) if (type == code) return "DT_" #name;
        NPUSIM_DTYPES(NPUSIM_NAME)
        return "UNDEFINED";
    }
};
}

namespace gert {
class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& extents) {
        for (int64_t extent : extents) AppendDim(extent);
    }
    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return !rank_; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? extents_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t extent) {
        if (axis < kMaxDimNum) extents_[axis] = extent, rank_ = std::max(rank_, axis + 1);
    }
    Shape& AppendDim(int64_t extent) { return SetDim(rank_, extent), *this; }
    const int64_t& operator[](size_t axis) const { return extents_[axis]; }
    int64_t& operator[](size_t axis) { return extents_[axis]; }
    int64_t GetShapeSize() const { return std::accumulate(extents_, extents_ + rank_, int64_t(1), std::multiplies<>()); }
    bool operator==(const Shape& other) const { return rank_ == other.rank_ && std::equal(extents_, extents_ + rank_, other.extents_); }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t extents_[kMaxDimNum] = {};
};

// Only the plain format exists, so a tensor has one shape.
class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>&, const std::initializer_list<int64_t>& stored) : shape_(stored) {}
    const Shape& GetStorageShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_; }
    const Shape& GetShape() const { return shape_; }
    Shape& MutableStorageShape() { return shape_; }
    Shape& MutableOriginShape() { return shape_; }

private:
    Shape shape_;
};

struct StorageFormat {
    ge::Format GetStorageFormat() const { return ge::FORMAT_ND; }
    ge::Format GetOriginFormat() const { return ge::FORMAT_ND; }
};

struct CompileTimeTensorDesc : StorageFormat {
    ge::DataType type = ge::DT_UNDEFINED;

    ge::DataType GetDataType() const { return type; }
    const StorageFormat& GetFormat() const { return *this; }
};

struct Tensor : CompileTimeTensorDesc {
    StorageShape shape;
    std::string name, values;  // only a small input has values
    mutable bool was_read = false;

    const StorageShape& GetShape() const { return shape; }
    const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
    const Shape& GetOriginShape() const { return GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type); }
    const void* GetAddr() const {
        if (values.empty() && GetShapeSize()) npusim::fail(("reads the values of " + name + "; add --arg " + name + "=DTYPE:[1,2,...]").c_str());
        return was_read = true, values.data();
    }
    template <class T> const T* GetData() const { return (const T*)GetAddr(); }
};

struct ContinuousVector {
    std::string bytes;
    size_t size = 0;

    size_t GetSize() const { return size; }
    size_t GetCapacity() const { return size; }
    const void* GetData() const { return bytes.data(); }
};
template <class T> struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return (const T*)bytes.data(); }
};

template <class T> struct Range {
    T *low, *high;
    T* GetMin() const { return low; }
    T* GetMax() const { return high; }
    void SetMin(T* value) { low = value; }
    void SetMax(T* value) { high = value; }
};
}
