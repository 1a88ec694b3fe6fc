// The memories, types and bit fields of the cube's C API. replay/cube.py reads the pointers.
#pragma once
#include "event.h"

#define __cbuf__ __attribute__((address_space(2)))
#define __ca__ __attribute__((address_space(3)))
#define __cb__ __attribute__((address_space(4)))
#define __cc__ __attribute__((address_space(5)))
#define __fbuf__ __attribute__((address_space(7)))

namespace npusim {
template <char letter> struct Narrow {
    static constexpr char npusim_letter = letter;
    uint8_t bits;
};

// A pointer is a bare address, so that arithmetic on it works. It gets its memory's tag when it is logged.
#define NPUSIM_MEMORY(qualifier, space)                                                   \
    template <bool, class T> NPUSIM_INLINE Local<T> c_word(qualifier T* pointer) {        \
        return {(uint64_t(FIRST_CUBE_TAG + space) << TAG_SHIFT) + offset_of(uint64_t(pointer))}; \
    }
NPUSIM_MEMORY(__cbuf__, 2)
NPUSIM_MEMORY(__ca__, 3)
NPUSIM_MEMORY(__cb__, 4)
NPUSIM_MEMORY(__cc__, 5)
template <bool, class T> NPUSIM_INLINE int64_t c_word(__fbuf__ T* pointer) { return int64_t(pointer); }
}

using fp8_e4m3fn_t = npusim::Narrow<'x'>;
using fp8_e5m2_t = npusim::Narrow<'y'>;
using fp8_e8m0_t = npusim::Narrow<'z'>;
using hifloat8_t = npusim::Narrow<'w'>;
using fp4x2_e2m1_t = npusim::Narrow<'2'>;
using fp4x2_e1m2_t = npusim::Narrow<'1'>;

#define NPUSIM_CONFIG(name, ...)                                   \
    union name {                                                   \
        uint64_t config = 0;                                       \
        struct {                                                   \
            uint64_t __VA_ARGS__;                                  \
        };                                                         \
        NPUSIM_INLINE operator uint64_t() const { return config; } \
    };
NPUSIM_CONFIG(asc_fill_value_config, repeat : 16, blk_num : 16, dst_gap : 16)
NPUSIM_CONFIG(asc_l13d_fmatrix_config, l1_height : 16, l1_width : 16, padding_left_size : 8, padding_right_size : 8,
              padding_top_size : 8, padding_bottom_size : 8)
