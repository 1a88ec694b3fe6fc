// The qualifiers, types, constants and macros that the vendor's compiler and library define.
#pragma once
#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include <cstdint>
#include <type_traits>

#include "../shared/keys.h"
#include "../shared/runtime.h"

#ifdef NPUSIM_WITH_MAIN  // whose launches pass plain pointers
#define __gm__
#else
#define __gm__ __attribute__((address_space(1)))
#endif
#define __ubuf__ __attribute__((address_space(6)))
#define __local_mem__ __ubuf__
#define __global__ __attribute__((section("npusim_kernel"), noinline))
#define __aicore__ __attribute__((always_inline))
#define __host_aicore__ __aicore__
#define __forceinline__ inline
#define __vector__
#ifdef NPUSIM_CUBE
#define __cube__
#define __mix__(...)
#endif
#define __host__
#define __BLOCK_LOCAL__ __attribute__((section("npusim_local")))
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define GM_ADDR __gm__ uint8_t*
#define NPUSIM_INLINE __attribute__((always_inline)) inline

#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ascendc_assert(...)
#ifndef NPUSIM_HAS_MAIN
#define assert(...)
#endif
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define KERNEL_LOG(...)
#define KERNEL_TASK_TYPE_DEFAULT(...)
#define KERNEL_TASK_TYPE(...)
#define likely(x) (x)
#define unlikely(x) (x)
#ifdef NPUSIM_CUBE  // one build serves both kinds of core
#define ASCEND_IS_AIV (!npusim_is_cube())
#define ASCEND_IS_AIC (npusim_is_cube())
#else
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#endif
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_AIC ASCEND_IS_AIC

using half = _Float16;
using float16_t = half;
using bfloat16_t = __bf16;
using float32_t = float;
using uint = unsigned;

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB };

namespace AscendC {
struct int4b_t {
    uint8_t pair;
};
using TEventID = int8_t;
enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, MAX };
using QuePosition = TPosition;
enum class Hardware { GM, UB, L1, L0A, L0B, L0C };

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_BLOCK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_C0_SIZE = 32;
constexpr uint8_t MAX_REPEAT_TIMES = 255, DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2, ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8, ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64, BLOCK_CUBE = 16;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint64_t FULL_MASK = ~0ull, MASK_PLACEHOLDER = 0;
constexpr uint32_t TOTAL_UB_SIZE = NPUSIM_UB_BYTES;

template <class A, class B> using IsSameType = std::is_same<A, B>;
template <bool condition, class A, class B> using Conditional = std::conditional<condition, A, B>;
template <class T, class... Others> constexpr bool SupportType() { return (std::is_same_v<T, Others> || ...); }
template <class T> using PrimT = T;

namespace Std {
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::false_type, std::true_type;
using std::integral_constant, std::is_floating_point, std::is_integral, std::is_same, std::is_same_v;
template <class A, class B> constexpr A min(A a, B b) { return b < a ? b : a; }
template <class A, class B> constexpr A max(A a, B b) { return a < b ? b : a; }
}
}
using AscendC::int4b_t;
#ifdef NPUSIM_CUBE
#define g_coreType npusim_core_type()
namespace AscendC {
NPUSIM_INLINE int32_t npusim_core_type() { return npusim_is_cube() ? AIC : AIV; }
}
using AscendC::npusim_core_type;
#else
constexpr int32_t g_coreType = AscendC::AIV;
namespace AscendC {
using ::g_coreType;
}
#endif
