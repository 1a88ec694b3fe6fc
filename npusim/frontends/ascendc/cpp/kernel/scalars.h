// Helpers of the scalar unit. Their work is counted like the kernel's own.
#pragma once
#include "calls/elementwise.h"

// Templates that lose to any other of their name: an entry, the kernel's own helper, or one of <cmath>.
#define NPUSIM_OF_A_NUMBER template <class T, class... None, class = std::enable_if_t<std::is_arithmetic_v<decltype(T() * 1.0f)> && !sizeof...(None)>>
NPUSIM_OF_A_NUMBER NPUSIM_INLINE T sqrt(T x, None...) { return __builtin_sqrtf(x); }
NPUSIM_OF_A_NUMBER NPUSIM_INLINE T abs(T x, None...) { return x < 0 ? -x : x; }
#define NPUSIM_OF_TWO_NUMBERS template <class A, class B, class... None, class = std::enable_if_t<!sizeof...(None)>>
NPUSIM_OF_TWO_NUMBERS NPUSIM_INLINE constexpr auto min(A a, B b, None...) -> decltype(+a + +b) { return b < a ? b : a; }
NPUSIM_OF_TWO_NUMBERS NPUSIM_INLINE constexpr auto max(A a, B b, None...) -> decltype(+a + +b) { return a < b ? b : a; }

namespace AscendC {
NPUSIM_INLINE constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
NPUSIM_INLINE constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
NPUSIM_INLINE constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
NPUSIM_INLINE constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }

template <class T> NPUSIM_INLINE float ToFloat(const T& x) { return float(x); }
NPUSIM_INLINE bfloat16_t ToBfloat16(float x) { return bfloat16_t(x); }
NPUSIM_INLINE float Cast(bfloat16_t x) { return float(x); }
NPUSIM_INLINE bfloat16_t Cast(float x) { return bfloat16_t(x); }

template <class Src, class Dst, RoundMode mode> NPUSIM_INLINE Dst ScalarCast(Src x) {
    if constexpr (std::is_same_v<Dst, half> && mode == RoundMode::CAST_ODD) {
        const half nearest = x;
        const uint16_t cut = __builtin_bit_cast(uint16_t, nearest) - (__builtin_fabsf(nearest) > __builtin_fabsf(x));
        return __builtin_bit_cast(half, uint16_t(cut | (nearest != x)));
    } else if constexpr (!std::is_integral_v<Dst>) return Dst(x);
    else if constexpr (mode == RoundMode::CAST_FLOOR) return __builtin_floorf(x);
    else if constexpr (mode == RoundMode::CAST_CEIL) return __builtin_ceilf(x);
    else if constexpr (mode == RoundMode::CAST_ROUND) return __builtin_roundf(x);
    else if constexpr (mode == RoundMode::CAST_TRUNC) return x;
    else return __builtin_rintf(x);
}
NPUSIM_INLINE int64_t ScalarCountLeadingZero(uint64_t x) { return x ? __builtin_clzll(x) : 64; }
template <int bit> NPUSIM_INLINE int64_t ScalarGetCountOfValue(uint64_t x) { return __builtin_popcountll(bit ? x : ~x); }
template <int bit> NPUSIM_INLINE int64_t ScalarGetSFFValue(uint64_t x) { return __builtin_ffsll(bit ? x : ~x) - 1; }
}

// The small helpers of the vendor's op_kernel/math_util.h and platform_util.h.
namespace Ops::Base {
template <class T> NPUSIM_INLINE constexpr T CeilDiv(T a, T b) { return b ? (a + b - 1) / b : a; }
template <class T> NPUSIM_INLINE constexpr T FloorDiv(T a, T b) { return b ? a / b : a; }
template <class T> NPUSIM_INLINE constexpr T CeilAlign(T a, T b) { return CeilDiv(a, b) * b; }
template <class T> NPUSIM_INLINE constexpr T FloorAlign(T a, T b) { return b ? a / b * b : 0; }
NPUSIM_INLINE constexpr uint32_t GetUbBlockSize() { return 32; }
}
