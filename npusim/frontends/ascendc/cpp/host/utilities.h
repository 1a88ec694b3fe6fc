// Logging, checks, and the small helpers of the vendor's common headers.
#pragma once
#include "../shared/softmax.h"

namespace npusim {
// The first error that is logged becomes the message with which the call is refused.
void log_error(const char* file, int line, const char* format, ...);

template <class T> void add_text(std::string& text, const T& part) {
    if constexpr (std::is_convertible_v<T, std::string>) text += std::string(": ") + part;
    else if constexpr (std::is_arithmetic_v<T>) text += ": " + std::to_string(part);
}
// For the OP_LOGE_... macros, which take facts and no format.
template <class Who, class... A> void log_facts(const char* file, int line, const char* what, const Who&, const A&... facts) {
    std::string text = what;
    (add_text(text, facts), ...);
    log_error(file, line, "%s", text.c_str());
}
ge::graphStatus infer_broadcast(gert::InferShapeContext* context);
}

#define OP_LOGE(who, ...) ::npusim::log_error(__FILE__, __LINE__, __VA_ARGS__)
#define OP_LOGW(...) (void)0
#define OP_LOGI(...) (void)0
#define OP_LOGD(...) (void)0
#define OP_EVENT(...) (void)0
#define OPS_LOG_E OP_LOGE
#define OPS_LOG_W OP_LOGW
#define OPS_LOG_I OP_LOGI
#define OPS_LOG_D OP_LOGD
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define VECTOR_INNER_ERR_REPORT_TILIING OP_LOGE
#define OP_CHECK_IF(condition, log, ...) do { if (condition) { log; __VA_ARGS__; } } while (0)
#define OP_TILING_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OP_LOGE_IF(condition, status, ...) OP_CHECK_IF(condition, OP_LOGE(__VA_ARGS__), return status)
#define OPS_LOG_E_IF_NULL(who, pointer, ...) OP_CHECK_IF((pointer) == nullptr, OP_LOGE(who, "%s is null", #pointer), __VA_ARGS__)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ::ge::GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT
#define unlikely(x) (x)
#define likely(x) (x)

using errno_t = int;
constexpr errno_t EOK = 0;
inline errno_t memset_s(void* dst, size_t room, int value, size_t bytes) { return bytes > room ? 1 : (memset(dst, value, bytes), EOK); }
inline errno_t memcpy_s(void* dst, size_t room, const void* src, size_t bytes) { return bytes > room ? 1 : (memcpy(dst, src, bytes), EOK); }

namespace Ops::Base {
template <class T> T FloorDiv(T a, T b) { return b ? a / b : a; }
template <class T> T CeilDiv(T a, T b) { return b ? a / b + (a % b && (a > 0) == (b > 0)) : a; }
template <class T> T FloorAlign(T a, T b) { return b ? a / b * b : 0; }
template <class T> T CeilAlign(T a, T b) { return CeilDiv(a, b) * b; }
template <class C> uint32_t GetUbBlockSize(C*) { return 32; }
template <class C> uint32_t GetVRegSize(C*) { return 256; }
template <class C> uint32_t GetAivCoreNum(C*) { return npusim::chip().cores; }
template <class C> uint32_t GetUbSize(C*) { return npusim::chip().ub_bytes; }
template <class C> bool IsRegbaseSocVersion(C*) { return npusim::chip().arch == 3510; }

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return "[" + text + "]";
}
inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one = {1};
    return shape.IsScalar() ? one : shape;
}

// The bits of a half or a bfloat16.
template <class T> struct Narrow {
    union { uint16_t val, value; };
    Narrow(float number = 0) : val(__builtin_bit_cast(uint16_t, T(number))) {}
    operator float() const { return __builtin_bit_cast(T, val); }
    float toFloat() const { return *this; }
};
using fp16_t = Narrow<_Float16>;
using bfloat16 = Narrow<__bf16>;

// Every shape is known here.
inline bool IsUnknownRank(const gert::Shape&) { return false; }
inline bool IsUnknownShape(const gert::Shape&) { return false; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownShape(int64_t, gert::Shape& shape) { shape = {ge::UNKNOWN_DIM}; }
inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return npusim::infer_broadcast(context); }
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return npusim::infer_broadcast(context); }
}
#define NPUSIM_SHARES_BASE(Library) namespace Ops::Library::OpTiling { using Base::EnsureNotScalar, Base::IsRegbaseSocVersion; }
NPUSIM_SHARES_BASE(NN) NPUSIM_SHARES_BASE(Math) NPUSIM_SHARES_BASE(Cv) NPUSIM_SHARES_BASE(Transformer)

// The sizes of the temporary buffers that kernel/maths.h and kernel/library.h need.
namespace ge {
struct Shape {
    std::vector<int64_t> extents;
    Shape(const std::vector<int64_t>& given = {}) : extents(given) {}
    size_t GetDimNum() const { return extents.size(); }
    int64_t GetDim(size_t axis) const { return extents.at(axis); }
    std::vector<int64_t> GetDims() const { return extents; }
    int64_t GetShapeSize() const { return std::accumulate(extents.begin(), extents.end(), int64_t(1), std::multiplies<>()); }
};
}
namespace AscendC {
#define NPUSIM_TMP_SIZE(Name, temporaries)                                                                  \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t bytes, bool, uint32_t& most, uint32_t& least) { \
        least = 256 * (temporaries + (bytes == 2)), most = std::max<uint32_t>(least, least / 64 * shape.GetShapeSize()); \
    }
NPUSIM_TMP_SIZE(Log, 0) NPUSIM_TMP_SIZE(Floor, 0) NPUSIM_TMP_SIZE(Ceil, 0) NPUSIM_TMP_SIZE(Trunc, 0) NPUSIM_TMP_SIZE(Round, 0)
NPUSIM_TMP_SIZE(Sigmoid, 1) NPUSIM_TMP_SIZE(Tanh, 1) NPUSIM_TMP_SIZE(Erf, 3) NPUSIM_TMP_SIZE(Sign, 3) NPUSIM_TMP_SIZE(Gelu, 2)
NPUSIM_TMP_SIZE(Sin, 3) NPUSIM_TMP_SIZE(Cos, 3) NPUSIM_TMP_SIZE(Tan, 4) NPUSIM_TMP_SIZE(Atan, 4) NPUSIM_TMP_SIZE(Asin, 4)
NPUSIM_TMP_SIZE(Acos, 4) NPUSIM_TMP_SIZE(Sinh, 1) NPUSIM_TMP_SIZE(Cosh, 1) NPUSIM_TMP_SIZE(Asinh, 3)
NPUSIM_TMP_SIZE(Acosh, 1) NPUSIM_TMP_SIZE(Atanh, 1) NPUSIM_TMP_SIZE(Frac, 1) NPUSIM_TMP_SIZE(Erfc, 3) NPUSIM_TMP_SIZE(Fmod, 2)
NPUSIM_TMP_SIZE(Log2, 0) NPUSIM_TMP_SIZE(Log10, 0) NPUSIM_TMP_SIZE(Xor, 1) NPUSIM_TMP_SIZE(Clamp, 0)
inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape&, const ge::Shape&, uint32_t, bool,
                                      uint32_t& most, uint32_t& least) { most = least = 32; }
inline uint32_t GetSoftMaxMinTmpSize(const ge::Shape&, uint32_t, bool) { return 2400; }
inline uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t, bool) { return (shape.GetShapeSize() / shape.extents.back() + 7) / 8 * 2400; }
inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, SoftMaxTiling& tiling) {
    tiling = {uint32_t(shape.GetShapeSize() / shape.extents.back()), uint32_t(shape.extents.back()), uint32_t(shape.GetShapeSize())};
}
enum class ReducePattern { AR, RA, R };
#define NPUSIM_REDUCE_TMP_SIZE(Name) \
    inline void GetReduce##Name##MaxMinTmpSize(const ge::Shape&, ge::DataType, ReducePattern, bool, bool, uint32_t& most, uint32_t& least) { most = least = 256; }
NPUSIM_REDUCE_TMP_SIZE(Sum) NPUSIM_REDUCE_TMP_SIZE(Max) NPUSIM_REDUCE_TMP_SIZE(Min)
inline void GetPowerMaxMinTmpSize(const ge::Shape& a, const ge::Shape& b, bool, uint32_t, bool, uint32_t& most, uint32_t& least) {
    least = 256 * 7, most = std::max<uint32_t>(least, 28 * std::max(a.GetShapeSize(), b.GetShapeSize()));
}
}
