// Element-wise calls, each in its count form and its two masked forms. Operations go by their names in
// program/operations/table.py.
#pragma once
#include "system.h"

namespace AscendC {
enum class RoundMode { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE { LT, GT, EQ, LE, GE, NE };
enum class SELMODE { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

struct UnaryRepeatParams {
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
    UnaryRepeatParams() = default;
    NPUSIM_INLINE constexpr UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat) {}
};

struct BinaryRepeatParams {
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    BinaryRepeatParams() = default;
    NPUSIM_INLINE constexpr BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block,
                                               uint8_t dstRepeat, uint8_t src0Repeat, uint8_t src1Repeat)
        : dstBlkStride(dstBlock), src0BlkStride(src0Block), src1BlkStride(src1Block),
          dstRepStride(dstRepeat), src0RepStride(src0Repeat), src1RepStride(src1Repeat) {}
};
}

namespace npusim {
constexpr const char* ROUNDINGS[] = {"none", "rint", "floor", "ceil", "round", "trunc", "odd"};
constexpr const char* COMPARISONS[] = {"lt", "gt", "eq", "le", "ge", "ne"};

template <class... A> NPUSIM_INLINE void counted(const char* call, const char* op, int32_t count, const A&... operands) {
    emit("counted", call, bool(__builtin_constant_p(count)), count, op, operands...);
}
template <class... A>
NPUSIM_INLINE void strided(const char* call, const char* op, uint8_t repeat, const AscendC::UnaryRepeatParams& p, const A&... operands) {
    emit(call, op, operands..., repeat, p.dstBlkStride, p.srcBlkStride, p.dstRepStride, p.srcRepStride);
}
template <class... A>
NPUSIM_INLINE void strided(const char* call, const char* op, uint8_t repeat, const AscendC::BinaryRepeatParams& p, const A&... operands) {
    emit(call, op, operands..., repeat, p.dstBlkStride, p.src0BlkStride, p.src1BlkStride, p.dstRepStride, p.src0RepStride, p.src1RepStride);
}

// The log has an int4b_t as the byte that holds two, which is right only for a copy.
template <class... T> NPUSIM_INLINE void refuse_int4() {
    if ((std::is_same_v<T, int4b_t> || ...)) fail("casts to or from int4b_t, which npusim lacks");
}

template <class T> struct Expression {
    using IsExpression = void;
    const char *call, *op;
    AscendC::LocalTensor<T> left, right;
    template <class U> NPUSIM_INLINE void Into(L<U> dst) const { counted(call, op, dst.GetSize(), dst, left, right); }
};
}

namespace AscendC {
#define NPUSIM_LIST(...) __VA_ARGS__
#define NPUSIM_MASKED(MASK, Name, op, Types, Params, parameters, operands)                                  \
    template <NPUSIM_LIST Types, bool isSetMask = true>                                                     \
    NPUSIM_INLINE void Name(NPUSIM_LIST parameters, MASK, uint8_t repeatTime, const Params& p) {            \
        npusim::use_mask<isSetMask>(mask), npusim::strided("strided", op, repeatTime, p, NPUSIM_LIST operands); \
    }
#define NPUSIM_FORMS(Name, op, Types, Params, parameters, operands)                                         \
    template <NPUSIM_LIST Types, bool isSetMask = true>                                                     \
    NPUSIM_INLINE void Name(NPUSIM_LIST parameters, const int32_t& count) {                                 \
        if constexpr (isSetMask) npusim::counted("operate", op, count, NPUSIM_LIST operands);               \
        else npusim::strided("strided", op, 1, Params(), NPUSIM_LIST operands);                             \
    }                                                                                                       \
    NPUSIM_BOTH_MASKS(NPUSIM_MASKED, Name, op, Types, Params, parameters, operands)
#define NPUSIM_UNARY(Name, op) \
    NPUSIM_FORMS(Name, op, (class T), UnaryRepeatParams, (npusim::L<T> dst, npusim::L<T> src), (dst, src))
#define NPUSIM_BINARY(Name, op) \
    NPUSIM_FORMS(Name, op, (class T), BinaryRepeatParams, (npusim::L<T> dst, npusim::L<T> a, npusim::L<T> b), (dst, a, b))
#define NPUSIM_SCALAR(Name, op)                                                                             \
    NPUSIM_FORMS(Name, op, (class T), UnaryRepeatParams, (npusim::L<T> dst, npusim::L<T> src, const npusim::Given<T>& scalar), \
                 (dst, src, npusim::value(scalar)))

NPUSIM_BINARY(Add, "add") NPUSIM_BINARY(Sub, "sub") NPUSIM_BINARY(Mul, "mul") NPUSIM_BINARY(Div, "div")
NPUSIM_BINARY(Max, "max") NPUSIM_BINARY(Min, "min") NPUSIM_BINARY(And, "and") NPUSIM_BINARY(Or, "or")
NPUSIM_BINARY(FusedMulAdd, "mul_add")
NPUSIM_UNARY(Abs, "abs") NPUSIM_UNARY(Exp, "exp") NPUSIM_UNARY(Ln, "log") NPUSIM_UNARY(Sqrt, "sqrt")
NPUSIM_UNARY(Rsqrt, "rsqrt") NPUSIM_UNARY(Reciprocal, "rcp") NPUSIM_UNARY(Relu, "relu") NPUSIM_UNARY(Not, "not")
NPUSIM_SCALAR(Adds, "add_scalar") NPUSIM_SCALAR(Subs, "sub_scalar") NPUSIM_SCALAR(Muls, "mul_scalar")
NPUSIM_SCALAR(Maxs, "max_scalar") NPUSIM_SCALAR(Mins, "min_scalar") NPUSIM_SCALAR(LeakyRelu, "leakyrelu")
NPUSIM_SCALAR(ShiftLeft, "shiftleft") NPUSIM_SCALAR(ShiftRight, "shiftright")
NPUSIM_FORMS(MulAddDst, "fma", (class T, class U), BinaryRepeatParams, (npusim::L<T> dst, npusim::L<U> a, npusim::L<U> b), (dst, a, b))
NPUSIM_FORMS(Axpy, "axpy", (class T, class U), UnaryRepeatParams,
             (npusim::L<T> dst, npusim::L<U> src, const npusim::Given<U>& scalar), (dst, src, npusim::value(scalar)))

#define NPUSIM_OPERATOR(symbol, call, op)                                                                   \
    template <class T> NPUSIM_INLINE npusim::Expression<T> operator symbol(npusim::L<T> a, npusim::L<T> b) { return {call, op, a, b}; }
NPUSIM_OPERATOR(+, "operate", "add") NPUSIM_OPERATOR(-, "operate", "sub") NPUSIM_OPERATOR(*, "operate", "mul")
NPUSIM_OPERATOR(/, "operate", "div") NPUSIM_OPERATOR(&, "operate", "and") NPUSIM_OPERATOR(|, "operate", "or")
NPUSIM_OPERATOR(<, "compare", "lt") NPUSIM_OPERATOR(>, "compare", "gt") NPUSIM_OPERATOR(==, "compare", "eq")
NPUSIM_OPERATOR(<=, "compare", "le") NPUSIM_OPERATOR(>=, "compare", "ge") NPUSIM_OPERATOR(!=, "compare", "ne")

template <class T> NPUSIM_INLINE void Duplicate(npusim::L<T> dst, const npusim::Given<T>& scalar, const int32_t& count) {
    npusim::counted("duplicate", "", count, dst, npusim::value(scalar));
}
template <class T, class U> NPUSIM_INLINE void Cast(npusim::L<T> dst, npusim::L<U> src, const RoundMode& mode, uint32_t count) {
    npusim::refuse_int4<T, U>(), npusim::counted("cast", npusim::ROUNDINGS[int(mode)], count, dst, src);
}
NPUSIM_INLINE void SetDeqScale(half scale) { npusim::emit("set_deq_scale", npusim::value(scale)); }

template <class T, class U> NPUSIM_INLINE void Compare(npusim::L<U> bits, npusim::L<T> a, npusim::L<T> b, CMPMODE mode, uint32_t count) {
    npusim::counted("compare", npusim::COMPARISONS[int(mode)], count, bits, a, b);
}
template <class T, class U>
NPUSIM_INLINE void CompareScalar(npusim::L<U> bits, npusim::L<T> a, npusim::Given<T> b, CMPMODE mode, uint32_t count) {
    npusim::counted("compare", npusim::COMPARISONS[int(mode)], count, bits, a, npusim::value(b));
}
template <class T> NPUSIM_INLINE void GetCmpMask(npusim::L<T> dst) { npusim::emit("as_on_a2", "asc_get_cmp_mask", dst); }
template <class T> NPUSIM_INLINE void SetCmpMask(npusim::L<T> src) { npusim::emit("as_on_a2", "asc_set_cmp_mask", src); }

template <class T, class U>
NPUSIM_INLINE void Select(npusim::L<T> dst, npusim::L<U> bits, npusim::L<T> a, npusim::L<T> b, SELMODE mode, uint32_t count) {
    npusim::counted("select", mode == SELMODE::VSEL_CMPMASK_SPR ? "register" : "", count, dst, bits, a, b);
}
template <class T, class U>
NPUSIM_INLINE void Select(npusim::L<T> dst, npusim::L<U> bits, npusim::L<T> a, npusim::Given<T> b, SELMODE, uint32_t count) {
    npusim::counted("select", "", count, dst, bits, a, npusim::value(b));
}
// By the compare register and the current mask.
template <class T, SELMODE mode = SELMODE::VSEL_CMPMASK_SPR>
NPUSIM_INLINE void Select(npusim::L<T> dst, npusim::L<T> a, npusim::L<T> b, uint8_t repeatTime, const BinaryRepeatParams& p) {
    static_assert(mode == SELMODE::VSEL_CMPMASK_SPR, "npusim: this form of Select works only in VSEL_CMPMASK_SPR");
    npusim::strided("strided", "select", repeatTime, p, dst, a, b);
}

#define NPUSIM_OTHER_MASKED(MASK, ...)                                                                      \
    template <class T, bool isSetMask = true>                                                               \
    NPUSIM_INLINE void Duplicate(npusim::L<T> dst, const npusim::Given<T>& scalar, MASK, uint8_t repeatTime, uint16_t block, uint8_t repeat) { \
        npusim::use_mask<isSetMask>(mask);                                                                  \
        npusim::emit("strided", "duplicate", dst, npusim::value(scalar), repeatTime, block, repeat);        \
    }                                                                                                       \
    template <class T, bool isSetMask = true>                                                               \
    NPUSIM_INLINE void ShiftRight(npusim::L<T> dst, npusim::L<T> src, const npusim::Given<T>& bits, MASK, uint8_t repeatTime, const UnaryRepeatParams& p, bool rounds) { \
        if (rounds) npusim::fail("calls a ShiftRight that rounds, which npusim lacks");                     \
        ShiftRight<T, isSetMask>(dst, src, bits, mask, repeatTime, p);                                      \
    }                                                                                                       \
    template <class T, class U, bool isSetMask = true>                                                      \
    NPUSIM_INLINE void Cast(npusim::L<T> dst, npusim::L<U> src, const RoundMode& mode, MASK, uint8_t repeatTime, const UnaryRepeatParams& p) { \
        npusim::refuse_int4<T, U>(), npusim::use_mask<isSetMask>(mask);                                     \
        npusim::strided("strided_cast", npusim::ROUNDINGS[int(mode)], repeatTime, p, dst, src);             \
    }                                                                                                       \
    template <class T, class U, bool isSetMask = true>                                                      \
    NPUSIM_INLINE void Compare(npusim::L<U> bits, npusim::L<T> a, npusim::L<T> b, CMPMODE mode, MASK, uint8_t repeatTime, const BinaryRepeatParams& p) { \
        npusim::use_mask<isSetMask>(mask);                                                                  \
        npusim::strided("strided", npusim::COMPARISONS[int(mode)], repeatTime, p, bits, a, b);              \
    }                                                                                                       \
    template <class T, bool isSetMask = true>                                                               \
    NPUSIM_INLINE void Compare(npusim::L<T> a, npusim::L<T> b, CMPMODE mode, MASK, const BinaryRepeatParams& p) { \
        npusim::use_mask<isSetMask>(mask), npusim::strided("strided", npusim::COMPARISONS[int(mode)], 1, p, a, b); \
    }                                                                                                       \
    template <class T, class U, bool isSetMask = true>                                                      \
    NPUSIM_INLINE void CompareScalar(npusim::L<U> bits, npusim::L<T> a, npusim::Given<T> b, CMPMODE mode, MASK, uint8_t repeatTime, const UnaryRepeatParams& p) { \
        npusim::use_mask<isSetMask>(mask);                                                                  \
        npusim::strided("strided_compare", npusim::COMPARISONS[int(mode)], repeatTime, p, bits, a, npusim::value(b)); \
    }                                                                                                       \
    template <class T, class U, bool isSetMask = true>                                                      \
    NPUSIM_INLINE void Select(npusim::L<T> dst, npusim::L<U> bits, npusim::L<T> a, npusim::L<T> b, SELMODE mode, MASK, uint8_t repeatTime, const BinaryRepeatParams& p) { \
        npusim::use_mask<isSetMask>(mask);                                                                  \
        npusim::strided("strided_select", mode == SELMODE::VSEL_CMPMASK_SPR ? "register" : "", repeatTime, p, dst, bits, a, b); \
    }                                                                                                       \
    template <class T, class U, bool isSetMask = true>                                                      \
    NPUSIM_INLINE void Select(npusim::L<T> dst, npusim::L<U> bits, npusim::L<T> a, npusim::Given<T> b, SELMODE, MASK, uint8_t repeatTime, const BinaryRepeatParams& p) { \
        npusim::use_mask<isSetMask>(mask), npusim::strided("strided_select", "", repeatTime, p, dst, bits, a, npusim::value(b)); \
    }
NPUSIM_BOTH_MASKS(NPUSIM_OTHER_MASKED)

template <class T, class U, bool isSetMask = true, class S, class M>
NPUSIM_INLINE void Compares(npusim::L<U> bits, npusim::L<T> a, S b, CMPMODE mode, M mask, uint8_t repeatTime, const UnaryRepeatParams& p) {
    CompareScalar<T, U, isSetMask>(bits, a, b, mode, mask, repeatTime, p);
}
template <class T, class U> NPUSIM_INLINE void Compares(npusim::L<U> bits, npusim::L<T> a, npusim::Given<T> b, CMPMODE mode, uint32_t count) {
    CompareScalar(bits, a, b, mode, count);
}
}
