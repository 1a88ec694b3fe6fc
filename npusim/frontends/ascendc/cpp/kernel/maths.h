// The library's maths, as chains of basic calls over chunks of a temporary buffer.
//
// Where the vendor's expansion is known, a chain has its calls. Elsewhere it is ours and says so. All
// polynomials are our own fits or Taylor series.
#pragma once
#include "library.h"

namespace npusim {
using AscendC::CMPMODE, AscendC::RoundMode;

// Calls on `count` elements, with a barrier after each. `chain[k]` is a temporary.
template <class T> struct Chain {
    LocalTensor<T> temporaries;
    uint32_t pitch, count;

    NPUSIM_INLINE LocalTensor<T> operator[](int number) const { return temporaries[number * pitch]; }
    NPUSIM_INLINE void operator()(const char* op, L<T> dst, L<T> a) const { counted("operate", op, count, dst, a), barrier(); }
    NPUSIM_INLINE void operator()(const char* op, L<T> dst, L<T> a, L<T> b) const { counted("operate", op, count, dst, a, b), barrier(); }
    NPUSIM_INLINE void operator()(const char* op, L<T> dst, L<T> a, float b) const { counted("operate", op, count, dst, a, value(T(b))), barrier(); }
    NPUSIM_INLINE void fill(L<T> dst, double number) const { Duplicate(dst, T(number), count), barrier(); }
    template <class A, class B> NPUSIM_INLINE void cast(L<A> dst, L<B> src, RoundMode mode = RoundMode::CAST_NONE) const {
        Cast(dst, src, mode, count), barrier();
    }
    // A number, or a tensor of any type from `at` on.
    template <class From> NPUSIM_INLINE void load(L<T> dst, const From& from, uint32_t at) const {
        if constexpr (!std::is_class_v<From>) fill(dst, from);
        else if constexpr (std::is_same_v<From, LocalTensor<T>>) (*this)("add_scalar", dst, from[at], 0.0f);
        else cast(dst, from[at]);
    }
    // dst = test(a, limit) ? yes : no. `bits` is a temporary.
    NPUSIM_INLINE void where(L<T> dst, L<T> bits, L<T> a, const char* test, float limit, L<T> yes, L<T> no) const {
        counted("compare_all", test, count, bits, a, value(T(limit))), barrier();
        counted("select", "", count, dst, bits, yes, no), barrier();
    }
    // Horner's rule, from the highest power. `dst` is not `x`.
    template <class... C> NPUSIM_INLINE void polynomial(L<T> dst, L<T> x, float first, float second, C... rest) const {
        if (first == 1) (*this)("add_scalar", dst, x, second);
        else (*this)("mul_scalar", dst, x, first), (*this)("add_scalar", dst, dst, second);
        (((*this)("mul", dst, dst, x), (*this)("add_scalar", dst, dst, float(rest))), ...);
    }
};

// `body(chain, dst, src, offset)` may be given one tensor as both. With `widens`, half goes through float.
template <int temporaries, bool widens, class T, class Body>
NPUSIM_INLINE void in_chunks(L<T> dst, L<T> src, const LocalTensor<uint8_t>* given, uint32_t count, Body body) {
    constexpr bool casts = widens && sizeof(T) == 2;
    using W = std::conditional_t<casts, float, T>;
    constexpr uint32_t parts = temporaries + casts, block = 32 / sizeof(T);
    if (!count) return;
    Chain<W> chain = {{}, count, count};
    if constexpr (parts > 0) {
        chain.temporaries = (given ? *given : stack(parts * AlignUp(count, block) * sizeof(W))).template ReinterpretCast<W>();
        chain.pitch = chain.temporaries.GetSize() / parts / block * block;
        if (!chain.pitch) fail("stack");
    }
    barrier();
    for (uint32_t done = 0; done < count; done += chain.pitch) {
        chain.count = min(chain.pitch, count - done);
        if constexpr (casts) {
            const LocalTensor<float> wide = chain[temporaries];
            chain.cast(wide, src[done]), body(chain, wide, wide, done), chain.cast(dst[done], wide);
        } else {
            body(chain, dst[done], src[done], done);
        }
    }
}

constexpr float PI = 3.14159265358979f;

// sin(x + quarters * pi / 2), with 3 temporaries.
template <class T> NPUSIM_INLINE void sine(const Chain<T>& c, L<T> y, L<T> x, int quarters) {
    c("mul_scalar", c[0], x, 1 / PI), c("add_scalar", c[0], c[0], quarters * 0.5f), c.cast(c[0], c[0], RoundMode::CAST_RINT);
    c("add_scalar", c[1], c[0], quarters * -0.5f);
    c("mul_scalar", c[2], c[1], 3.140625f), c("sub", y, x, c[2]);
    c("mul_scalar", c[2], c[1], 9.67653589793e-4f), c("sub", y, y, c[2]);
    c("mul_scalar", c[1], c[0], 0.5f), c.cast(c[1], c[1], RoundMode::CAST_FLOOR), c("mul_scalar", c[1], c[1], 4.0f);
    c("mul_scalar", c[0], c[0], -2.0f), c("add", c[0], c[0], c[1]), c("add_scalar", c[0], c[0], 1.0f), c("mul", y, y, c[0]);
    c("mul", c[0], y, y);
    c.polynomial(c[1], c[0], -1.0f / 39916800, 1.0f / 362880, -1.0f / 5040, 1.0f / 120, -1.0f / 6, 1), c("mul", y, y, c[1]);
}

// With 4 temporaries.
template <class T> NPUSIM_INLINE void arc_tangent(const Chain<T>& c, L<T> y, L<T> x) {
    c("abs", c[0], x), c.fill(c[1], 1), c("div", c[1], c[1], c[0]), c("min", c[1], c[1], c[0]), c("mul", c[2], c[1], c[1]);
    c.polynomial(c[3], c[2], -0.00395999821f, 0.0215083477f, -0.0553804351f, 0.0960156736f, -0.138920078f, 0.199430748f, -0.333295375f, 0.999999249f);
    c("mul", c[1], c[1], c[3]), c.polynomial(c[2], c[1], -1, PI / 2), c.where(c[1], c[3], c[0], "gt", 1, c[2], c[1]);
    c("mul_scalar", c[2], c[1], -1.0f), c.where(y, c[3], x, "lt", 0, c[2], c[1]);
}

template <class T> NPUSIM_INLINE void arc_sine(const Chain<T>& c, L<T> y, L<T> x) {
    c.polynomial(c[0], x, -1, 1), c("add_scalar", c[1], x, 1.0f), c("mul", c[0], c[0], c[1]), c("sqrt", c[0], c[0]);
    c("div", y, x, c[0]), arc_tangent(c, y, y);
}

template <class T> NPUSIM_INLINE void error_function(const Chain<T>& c, L<T> y, L<T> x) {
    c("min_scalar", y, x, 3.92f), c("max_scalar", y, y, -3.92f), c("mul", c[0], y, y);
    c.polynomial(c[1], c[0], 0.0535362468f, 7.53401125f, 100.942872f, 1391.0023f, 5045.9233f, 29620.2826f), c("mul", c[1], c[1], y);
    c.polynomial(c[2], c[0], 1, 31.0444782f, 397.072312f, 3015.16135f, 13221.8917f, 26250.295f), c("div", y, c[1], c[2]);
}

// y = x / (1 + exp(t)), with t in the first temporary.
template <class T> NPUSIM_INLINE void gate(const Chain<T>& c, L<T> y, L<T> x) {
    c("exp", c[0], c[0]), c("add_scalar", c[0], c[0], 1.0f), c("div", y, x, c[0]);
}

// x ** e, with the exponent in c[4]. A whole exponent gives a negative base its sign.
template <class T> NPUSIM_INLINE void power(const Chain<T>& c, L<T> y, L<T> x) {
    const LocalTensor<T> e = c[4];
    c("abs", c[0], x), c("log", c[0], c[0]), c("mul", c[0], c[0], e), c("exp", c[0], c[0]);
    c("mul_scalar", c[1], e, 0.5f), c.cast(c[1], c[1], RoundMode::CAST_FLOOR), c("mul_scalar", c[1], c[1], 2.0f), c("sub", c[1], e, c[1]);
    c.fill(c[2], __builtin_nanf("")), c.where(c[2], c[3], c[1], "eq", 0, c[0], c[2]);
    c("mul_scalar", c[5], c[0], -1.0f), c.where(c[2], c[3], c[1], "eq", 1, c[5], c[2]), c.where(c[0], c[3], x, "lt", 0, c[2], c[0]);
    c.fill(c[2], 1), c.where(c[0], c[3], x, "eq", 1, c[2], c[0]), c.where(y, c[3], e, "eq", 0, c[2], c[0]);
    // The library has about 45 cheap instructions for special values, where the above come to 25.
    for (int filler = 0; filler < 20; ++filler) c("abs", c[2], c[2]);
}

// The same for int32, exactly, by squaring. Past 33 only the exponent's parity matters, as all but 1, 0 and -1 overflow.
template <class T> NPUSIM_INLINE void whole_power(const Chain<T>& c, L<T> y, L<T> x) {
    const LocalTensor<T> e = c[4], bit = c[0], rest = c[1];
    const auto split = [&]() __attribute__((always_inline)) { c("shiftright", rest, e, 1), c("shiftleft", bit, rest, 1), c("sub", bit, e, bit); };
    emit("assume", "Power on integers");
    split(), c("add_scalar", bit, bit, 32), c("min", e, e, bit), c("max_scalar", e, e, 0), c.fill(y, 1);
    for (int step = 0; step < 6; ++step) {
        split(), c("add_scalar", c[2], x, -1), c("mul", c[2], c[2], bit), c("add_scalar", c[2], c[2], 1), c("mul", y, y, c[2]);
        c("mul", x, x, x), c("add_scalar", e, rest, 0);
    }
}

template <class T, class Base, class Exponent>
NPUSIM_INLINE void power_of(L<T> dst, const Base& base, const Exponent& exponent, const LocalTensor<uint8_t>* tmp, uint32_t count) {
    in_chunks<7, false, std::conditional_t<std::is_same_v<T, int32_t>, T, float>>({}, {}, tmp, count, [&](const auto& c, const auto&, const auto&, uint32_t at) __attribute__((always_inline)) {
        c.load(c[4], exponent, at), c.load(c[6], base, at);
        if constexpr (std::is_same_v<T, float>) power(c, dst[at], c[6]);
        else if constexpr (std::is_same_v<T, int32_t>) whole_power(c, dst[at], c[6]);
        else power(c, c[6], c[6]), c.cast(dst[at], c[6], RoundMode::CAST_RINT);
    });
}
}

namespace AscendC {
#define NPUSIM_MATHS_FORM(Name, temporaries, widens, parameters, tmp, count, ...)                           \
    template <class T, bool first = false, bool second = false>                                             \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src NPUSIM_LIST parameters) {                    \
        npusim::in_chunks<temporaries, widens>(dst, src, tmp, count,                                        \
            [](const auto& c, const auto& y, const auto& x, uint32_t) __attribute__((always_inline)) { __VA_ARGS__; }); \
    }
// `first` is isReuseSource, or in the Gelu calls highPrecision.
#define NPUSIM_MATHS(Name, temporaries, widens, ...)                                                        \
    NPUSIM_MATHS_FORM(Name, temporaries, widens, (), nullptr, src.GetSize(), __VA_ARGS__)                   \
    NPUSIM_MATHS_FORM(Name, temporaries, widens, (, uint32_t count), nullptr, count, __VA_ARGS__)           \
    NPUSIM_MATHS_FORM(Name, temporaries, widens, (, npusim::L<uint8_t> tmp), &tmp, src.GetSize(), __VA_ARGS__) \
    NPUSIM_MATHS_FORM(Name, temporaries, widens, (, npusim::L<uint8_t> tmp, uint32_t count), &tmp, count, __VA_ARGS__)
#define NPUSIM_OUR_MATHS(Name, temporaries, ...) NPUSIM_MATHS(Name, temporaries, true, npusim::emit("assume", #Name), __VA_ARGS__)

NPUSIM_MATHS(Log, 0, false, c("log", y, x))
NPUSIM_MATHS(Log2, 0, true, c("log", y, x), c("mul_scalar", y, y, 1.44269504f))
NPUSIM_MATHS(Log10, 0, false, c("log", y, x), c("mul_scalar", y, y, 0.434294482f))
NPUSIM_MATHS(Floor, 0, true, c.cast(y, x, RoundMode::CAST_FLOOR))
NPUSIM_MATHS(Ceil, 0, true, c.cast(y, x, RoundMode::CAST_CEIL))
NPUSIM_MATHS(Trunc, 0, true, c.cast(y, x, RoundMode::CAST_TRUNC))
NPUSIM_MATHS(Round, 0, true, c.cast(y, x, RoundMode::CAST_RINT))
NPUSIM_MATHS(Sigmoid, 1, false, c("mul_scalar", y, x, -1.0f), c("exp", y, y), Adds(y, y, 1, c.count), c.fill(c[0], 1), c("div", y, c[0], y))
NPUSIM_MATHS(Silu, 0, false, c("mul_scalar", y, x, -1.0f), c("exp", y, y), c("add_scalar", y, y, 1.0f), c("div", y, x, y))
NPUSIM_MATHS(Tanh, 1, true, c("min_scalar", c[0], x, 8.8f), c("max_scalar", c[0], c[0], -8.8f), c("mul_scalar", c[0], c[0], 2.0f),
             c("exp", c[0], c[0]), c("add_scalar", y, c[0], -1.0f), c("add_scalar", c[0], c[0], 1.0f), c("div", y, y, c[0]))
NPUSIM_MATHS(Erf, 3, true, npusim::error_function(c, y, x))
NPUSIM_MATHS(Sign, 3, false, c.fill(c[0], 0), c.fill(c[1], 1), c.where(c[0], c[2], x, "gt", 0, c[1], c[0]), c.fill(c[1], -1),
             c.where(y, c[2], x, "lt", 0, c[1], c[0]))
// x / (1 + exp(-|t|)) * exp(min(t, 0)), which cannot overflow, with t = 1.5958 x + 0.071355 x^3.
NPUSIM_MATHS(Gelu, 2, first, c("mul", c[0], x, x), c("mul", c[0], c[0], x), c("mul_scalar", c[0], c[0], 0.044715f), c("add", c[0], c[0], x),
             c("mul_scalar", c[0], c[0], 1.59576912f), c("min_scalar", c[1], c[0], 0.0f), c("exp", c[1], c[1]), c("abs", c[0], c[0]),
             c("mul_scalar", c[0], c[0], -1.0f), npusim::gate(c, y, x), c("mul", y, y, c[1]))
NPUSIM_MATHS(FasterGelu, 1, first, c("mul_scalar", c[0], x, -1.702f), npusim::gate(c, y, x))
// x * (sgn(x) * (0.5 - 0.1444 * (min(|0.7071 x|, 1.769) - 1.769)^2) + 0.5)
NPUSIM_MATHS(FasterGeluV2, 3, first, c("mul_scalar", c[0], x, 0.7071f), c("abs", c[0], c[0]), c("min_scalar", c[0], c[0], 1.769f),
             c("add_scalar", c[0], c[0], -1.769f), c("mul", c[0], c[0], c[0]), c("mul_scalar", c[0], c[0], -0.1444f), c("add_scalar", c[0], c[0], 0.5f),
             c("abs", c[1], x), c("max_scalar", c[1], c[1], 1e-7f), c("div", c[2], x, c[1]), c("mul", c[0], c[0], c[2]),
             c("add_scalar", c[0], c[0], 0.5f), c("mul", y, x, c[0]))

NPUSIM_OUR_MATHS(Frac, 1, c.cast(c[0], x, RoundMode::CAST_TRUNC), c("sub", y, x, c[0]))
NPUSIM_OUR_MATHS(Sin, 3, npusim::sine(c, y, x, 0))
NPUSIM_OUR_MATHS(Cos, 3, npusim::sine(c, y, x, 1))
NPUSIM_OUR_MATHS(Tan, 4, npusim::sine(c, c[3], x, 1), npusim::sine(c, y, x, 0), c("div", y, y, c[3]))
NPUSIM_OUR_MATHS(Atan, 4, npusim::arc_tangent(c, y, x))
NPUSIM_OUR_MATHS(Asin, 4, npusim::arc_sine(c, y, x))
NPUSIM_OUR_MATHS(Acos, 4, npusim::arc_sine(c, y, x), c("mul_scalar", y, y, -1.0f), c("add_scalar", y, y, npusim::PI / 2))
NPUSIM_OUR_MATHS(Sinh, 1, c("mul_scalar", c[0], x, -1.0f), c("exp", c[0], c[0]), c("exp", y, x), c("sub", y, y, c[0]), c("mul_scalar", y, y, 0.5f))
NPUSIM_OUR_MATHS(Cosh, 1, c("mul_scalar", c[0], x, -1.0f), c("exp", c[0], c[0]), c("exp", y, x), c("add", y, y, c[0]), c("mul_scalar", y, y, 0.5f))
NPUSIM_OUR_MATHS(Asinh, 3, c("mul", c[0], x, x), c("add_scalar", c[0], c[0], 1.0f), c("sqrt", c[0], c[0]), c("abs", c[1], x), c("add", c[0], c[0], c[1]),
                 c("log", c[0], c[0]), c("mul_scalar", c[1], c[0], -1.0f), c.where(y, c[2], x, "lt", 0, c[1], c[0]))
NPUSIM_OUR_MATHS(Acosh, 1, c("mul", c[0], x, x), c("add_scalar", c[0], c[0], -1.0f), c("sqrt", c[0], c[0]), c("add", y, x, c[0]), c("log", y, y))
NPUSIM_OUR_MATHS(Atanh, 1, c.polynomial(c[0], x, -1, 1), c("add_scalar", y, x, 1.0f), c("div", y, y, c[0]), c("log", y, y), c("mul_scalar", y, y, 0.5f))
NPUSIM_OUR_MATHS(Erfc, 3, npusim::error_function(c, y, x), c("mul_scalar", y, y, -1.0f), c("add_scalar", y, y, 1.0f))

// Calls with a third operand, which is a tensor or a number.
#define NPUSIM_THIRD_FORM(Name, temporaries, widens, parameters, tmp, count, ...)                    \
    template <class T, bool = false> NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, NPUSIM_LIST parameters) { \
        npusim::emit("assume", #Name);                                                                      \
        npusim::in_chunks<temporaries, widens>(dst, src, tmp, count,                                        \
            [&](const auto& c, const auto& y, const auto& x, uint32_t at) __attribute__((always_inline)) { __VA_ARGS__; }); \
    }
#define NPUSIM_OF_TWO(Name, temporaries, widens, ...)                                                       \
    NPUSIM_THIRD_FORM(Name, temporaries, widens, (npusim::L<T> other), nullptr, src.GetSize(), __VA_ARGS__) \
    NPUSIM_THIRD_FORM(Name, temporaries, widens, (npusim::L<T> other, uint32_t count), nullptr, count, __VA_ARGS__) \
    NPUSIM_THIRD_FORM(Name, temporaries, widens, (npusim::L<T> other, npusim::L<uint8_t> tmp), &tmp, src.GetSize(), __VA_ARGS__) \
    NPUSIM_THIRD_FORM(Name, temporaries, widens, (npusim::L<T> other, npusim::L<uint8_t> tmp, uint32_t count), &tmp, count, __VA_ARGS__)
#define NPUSIM_CLAMP(Name, op)                                                                              \
    NPUSIM_THIRD_FORM(Name, 0, false, (npusim::Given<T> limit, uint32_t count), nullptr, count, c(op, y, x, limit)) \
    NPUSIM_THIRD_FORM(Name, 0, false, (npusim::L<uint8_t>, npusim::Given<T> limit, uint32_t count), nullptr, count, c(op, y, x, limit))
NPUSIM_CLAMP(ClampMax, "min_scalar") NPUSIM_CLAMP(ClampMin, "max_scalar")
NPUSIM_OF_TWO(AddRelu, 0, false, c("add", y, x, other[at]), c("relu", y, y))
NPUSIM_OF_TWO(FusedMulAddRelu, 0, false, c("mul_add", y, x, other[at]), c("relu", y, y))
NPUSIM_OF_TWO(SubRelu, 0, false, c("sub", y, x, other[at]), c("relu", y, y))
NPUSIM_OF_TWO(Xor, 1, false, c("and", c[0], x, other[at]), c("not", c[0], c[0]), c("or", y, x, other[at]), c("and", y, y, c[0]))
NPUSIM_OF_TWO(Fmod, 2, true, c.load(c[1], other, at), c("div", c[0], x, c[1]), c.cast(c[0], c[0], RoundMode::CAST_TRUNC),
              c("mul", c[0], c[0], c[1]), c("sub", y, x, c[0]))
NPUSIM_THIRD_FORM(Swish, 1, false, (uint32_t count, npusim::Given<T> beta), nullptr, count, c("mul_scalar", c[0], x, -beta), npusim::gate(c, y, x))

#define NPUSIM_POWER_FORM(Base, Exponent, parameters, tmp, count)                                           \
    template <class T, bool = false> NPUSIM_INLINE void Power(npusim::L<T> dst, Base base, Exponent exponent NPUSIM_LIST parameters) { \
        npusim::power_of(dst, base, exponent, tmp, count);                                                  \
    }
#define NPUSIM_POWER(Base, Exponent)                                                                        \
    NPUSIM_POWER_FORM(Base, Exponent, (), nullptr, dst.GetSize())                                           \
    NPUSIM_POWER_FORM(Base, Exponent, (, uint32_t count), nullptr, count)                                   \
    NPUSIM_POWER_FORM(Base, Exponent, (, npusim::L<uint8_t> tmp), &tmp, dst.GetSize())                      \
    NPUSIM_POWER_FORM(Base, Exponent, (, npusim::L<uint8_t> tmp, uint32_t count), &tmp, count)
NPUSIM_POWER(npusim::L<T>, npusim::L<T>) NPUSIM_POWER(npusim::L<T>, npusim::Given<T>) NPUSIM_POWER(npusim::Given<T>, npusim::L<T>)
}
