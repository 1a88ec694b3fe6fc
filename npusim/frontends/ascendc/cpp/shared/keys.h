// Element type codes and template tiling keys, which the host and the kernel must agree on.
#pragma once
#include <stdint.h>

#include <initializer_list>

#define NPUSIM_DTYPES(X)                                                                                    \
    X(FLOAT, 0, 4) X(FLOAT16, 1, 2) X(INT8, 2, 1) X(INT32, 3, 4) X(UINT8, 4, 1) X(INT16, 6, 2)              \
    X(UINT16, 7, 2) X(UINT32, 8, 4) X(INT64, 9, 8) X(UINT64, 10, 8) X(DOUBLE, 11, 8) X(BOOL, 12, 1)         \
    X(STRING, 13, 0) X(COMPLEX64, 16, 8) X(COMPLEX128, 17, 16) X(QINT8, 18, 1) X(QINT16, 19, 2)             \
    X(QINT32, 20, 4) X(QUINT8, 21, 1) X(QUINT16, 22, 2) X(BF16, 27, 2) X(UNDEFINED, 28, 0) X(INT4, 29, 1)   \
    X(UINT1, 30, 1) X(COMPLEX32, 33, 4) X(HIFLOAT8, 34, 1) X(FLOAT8_E5M2, 35, 1) X(FLOAT8_E4M3FN, 36, 1)    \
    X(FLOAT8_E8M0, 37, 1) X(FLOAT4_E2M1, 40, 1) X(FLOAT4_E1M2, 41, 1)
#define NPUSIM_C_DTYPE(name, code, bytes) C_DT_##name = code,
enum C_DataType { NPUSIM_DTYPES(NPUSIM_C_DTYPE) };
enum C_Format { C_FORMAT_NCHW, C_FORMAT_NHWC, C_FORMAT_ND };

enum { ASCENDC_TPL_UI_RANGE, ASCENDC_TPL_UI_LIST, ASCENDC_TPL_UI_MIX };
enum { ASCENDC_TPL_1_BW = 1, ASCENDC_TPL_2_BW = 2, ASCENDC_TPL_4_BW = 4, ASCENDC_TPL_8_BW = 8 };

namespace npusim {
// A template parameter's bits in the key. They hold its value or, if it has a list, its index in that.
struct KeyField {
    int bits = 0, count = 0;
    uint64_t values[256] = {};

    constexpr KeyField(int width) : bits(width) {}
    constexpr KeyField(int width, int kind, std::initializer_list<uint64_t> given) : bits(width) {
        const uint64_t* list = given.begin();
        unsigned at = kind != ASCENDC_TPL_UI_LIST;
        for (uint64_t range = 0; kind != ASCENDC_TPL_UI_LIST && range < list[0]; ++range, at += 2)
            for (uint64_t value = list[at]; value <= list[at + 1] && count < 256; ++value) values[count++] = value;
        while (at < given.size() && count < 256) values[count++] = list[at++];
    }
};

constexpr uint64_t unpack_key(const KeyField* fields, int place, uint64_t key) {
    for (int before = 0; before < place; ++before) key >>= fields[before].bits;
    key &= ~0ull >> (64 - fields[place].bits);
    return fields[place].count ? fields[place].values[key] : key;
}

template <int count> constexpr bool is_declared(const KeyField (&fields)[count], uint64_t key) {
    for (const KeyField& field : fields) {
        if (field.count && (key & ~0ull >> (64 - field.bits)) >= uint64_t(field.count)) return false;
        key = key >> (field.bits - 1) >> 1;
    }
    return !key;
}

// All ones if a value is not in its list.
template <class... V> constexpr uint64_t pack_key(const KeyField* field, V... given) {
    uint64_t key = 0;
    int shift = 0;
    for (uint64_t value : {uint64_t(given)...}) {
        int index = 0;
        while (index < field->count && field->values[index] != value) ++index;
        if (field->count && index == field->count) return ~0ull;
        key |= (field->count ? index : value) << shift;
        shift += field++->bits;
    }
    return key;
}
}

#define ASCENDC_TPL_ARGS_DECL(op, ...) constexpr ::npusim::KeyField npusim_key_fields[] = {__VA_ARGS__};
#define ASCENDC_TPL_UINT_DECL(name, bits, kind, ...) ::npusim::KeyField(bits, kind, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(...) ::npusim::KeyField(1)
#define ASCENDC_TPL_DATATYPE_DECL(...) ::npusim::KeyField(8)
#define ASCENDC_TPL_DTYPE_DECL(...) ::npusim::KeyField(8)
#define ASCENDC_TPL_FORMAT_DECL(...) ::npusim::KeyField(8)
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::npusim::pack_key(npusim_key_fields, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
