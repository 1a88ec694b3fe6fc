// Tiling data and tiling keys, as the kernel sees them.
#pragma once
#include "language.h"

// In an #if, a name that was missing here would equal DT_FLOAT.
#ifndef NPUSIM_HAS_MAIN  // whose helpers often have an enum of these names
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_QINT8 18
#define DT_QINT16 19
#define DT_QINT32 20
#define DT_QUINT8 21
#define DT_QUINT16 22
#define DT_BF16 27
#define DT_UNDEFINED 28
#define DT_INT4 29
#define DT_UINT1 30
#define DT_COMPLEX32 33
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define DT_FLOAT8_E8M0 37
#define DT_FLOAT4_E2M1 40
#define DT_FLOAT4_E1M2 41
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_NZ 29
#endif

#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR 0
#endif
constexpr uint64_t npusim_key = TILING_KEY_VAR;
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (::npusim::is_among(TILING_KEY_VAR, __VA_ARGS__))

#define __tiling_data_ptr__ const
#define REGISTER_TILING_DEFAULT(...) using npusim_tiling_data = __VA_ARGS__
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, pointer) \
    const Type* name = (const Type*)npusim_tiling(uint64_t(pointer), sizeof(Type));
#define GET_TILING_DATA_WITH_STRUCT(Type, name, pointer) Type name = *(const Type*)npusim_tiling(uint64_t(pointer), sizeof(Type));
#define GET_TILING_DATA(name, pointer) GET_TILING_DATA_WITH_STRUCT(npusim_tiling_data, name, pointer)
#define GET_TILING_DATA_MEMBER(Type, member, name, pointer) \
    auto name = ((const Type*)npusim_tiling(uint64_t(pointer), sizeof(Type::member)))->member;

// For a kernel that includes the host's header.
#define BEGIN_TILING_DATA_DEF(Name) struct Name {
#define TILING_DATA_FIELD_DEF(Type, name) Type name;
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name) Type name[count];
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name;
#define END_TILING_DATA_DEF };
#define REGISTER_TILING_DATA_CLASS(...)

namespace npusim {
template <class... K> constexpr bool is_among(uint64_t key, K... keys) { return ((key == uint64_t(keys)) || ...); }

// A template's argument from the key, in whichever type its parameter has.
template <uint64_t value> struct KeyValue {
    template <class T> constexpr operator T() const { return T(value); }
};

template <int code> struct TypeOf;
#define NPUSIM_TYPE(code, T) template <> struct TypeOf<code> { using Type = T; };
NPUSIM_TYPE(C_DT_FLOAT, float) NPUSIM_TYPE(C_DT_FLOAT16, half) NPUSIM_TYPE(C_DT_BF16, bfloat16_t) NPUSIM_TYPE(C_DT_DOUBLE, double)
NPUSIM_TYPE(C_DT_INT8, int8_t) NPUSIM_TYPE(C_DT_INT16, int16_t) NPUSIM_TYPE(C_DT_INT32, int32_t) NPUSIM_TYPE(C_DT_INT64, int64_t)
NPUSIM_TYPE(C_DT_UINT8, uint8_t) NPUSIM_TYPE(C_DT_UINT16, uint16_t) NPUSIM_TYPE(C_DT_UINT32, uint32_t)
NPUSIM_TYPE(C_DT_UINT64, uint64_t) NPUSIM_TYPE(C_DT_BOOL, bool) NPUSIM_TYPE(C_DT_COMPLEX64, int64_t)
}
