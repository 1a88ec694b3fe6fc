// What the C API's header needs. building/c_header.py makes its calls from the table of the Python front end.
#pragma once
#include "cube.h"
#include "system.h"

enum { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
enum { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };

namespace npusim {
template <bool is_value, class T> NPUSIM_INLINE Local<T> c_word(__ubuf__ T* pointer) { return {uint64_t(pointer)}; }
template <bool is_value, class T> NPUSIM_INLINE Global<T> c_word(__gm__ T* pointer) { return {uint64_t(pointer)}; }
template <bool is_value> NPUSIM_INLINE const char* c_word(const char* text) { return text; }
template <bool is_value> NPUSIM_INLINE const char* c_word(pipe_t pipe) { return PIPE_NAMES[pipe]; }
template <bool is_value> NPUSIM_INLINE const char* c_word(mem_dsb_t kind) { return kind == DSB_ALL ? "DSB_ALL" : kind == DSB_DDR ? "DSB_DDR" : "DSB_UB"; }
template <bool is_value, class T, class = std::enable_if_t<!std::is_pointer_v<T>>> NPUSIM_INLINE auto c_word(T number) {
    if constexpr (is_value) return value(number);
    else return int64_t(number);
}

// The items of an array go ahead of their call.
template <bool is_value, class T> NPUSIM_INLINE auto c_argument(T& argument) {
    if constexpr (std::is_pointer_v<std::remove_extent_t<T>> && std::is_array_v<T>) {
        for (auto item : argument) emit("list_item", c_word<false>(item));
        return "list";
    } else {
        return c_word<is_value>(argument);
    }
}

template <class P> NPUSIM_INLINE int flag_id(P, int id) { return id; }
template <class... A> NPUSIM_INLINE int flag_id(A...) { return 0; }

// A bit of `values` marks each argument that is data.
template <unsigned values, size_t... place, class... A>
NPUSIM_INLINE void c_call(const char* name, std::index_sequence<place...>, A&... arguments) {
    emit(name, c_argument<bool(values >> place & 1)>(arguments)...);
}
}

#define NPUSIM_C_CALL(name, values, ...)                                                                    \
    template <class = void, class... A> NPUSIM_INLINE void name(A&&... arguments) {                         \
        npusim::c_call<values>(#name, std::index_sequence_for<A...>(), arguments...), (void)(__VA_ARGS__);  \
    }

// A2's copy of fractals has as many arguments as its copy of bursts, and differs by its 8-bit `repeat`.
#if __NPU_ARCH__ == 2201
#define NPUSIM_FRACTAL_COPY(name)                                                                          \
    template <class = void, class D, class S, class I, class R, class P, class G,                          \
              class = std::enable_if_t<std::is_same_v<std::decay_t<R>, uint8_t>>>                          \
    NPUSIM_INLINE void name(D&& dst, S&& src, I&& first, R&& repeat, P&& stride, G&& gap) {                \
        npusim::emit("fractals_to_l1", #name, npusim::c_argument<false>(dst), npusim::c_argument<false>(src), \
                     int64_t(first), repeat, int64_t(stride), int64_t(gap));                               \
    }
NPUSIM_FRACTAL_COPY(asc_copy_gm2l1)
NPUSIM_FRACTAL_COPY(asc_copy_gm2l1_sync)
#endif

NPUSIM_INLINE int64_t asc_get_block_idx() { return npusim_block(); }
NPUSIM_INLINE int64_t asc_get_block_num() { return npusim_blocks(); }
NPUSIM_INLINE int64_t asc_get_core_id() { return npusim_block() % NPUSIM_CORES; }
NPUSIM_INLINE int64_t asc_get_sub_block_id() { return AscendC::GetSubBlockIdx(); }
NPUSIM_INLINE int64_t asc_get_sub_block_num() { return AscendC::GetSubBlockNum(); }
NPUSIM_INLINE int64_t asc_get_system_cycle() { return AscendC::GetSystemCycle(); }
NPUSIM_INLINE uint64_t asc_get_phy_buf_addr(uint64_t offset) { return offset; }
NPUSIM_INLINE uint64_t asc_set_nthbit(uint64_t bits, int64_t index) { return bits | 1ull << index; }
NPUSIM_INLINE uint64_t asc_clear_nthbit(uint64_t bits, int64_t index) { return bits & ~(1ull << index); }
