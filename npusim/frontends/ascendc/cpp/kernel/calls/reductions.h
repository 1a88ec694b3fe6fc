// Reductions of blocks, repeats and whole views.
#pragma once
#include "elementwise.h"

namespace AscendC {
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

#define NPUSIM_PART_REDUCE(MASK, Name, call)                                                                \
    template <class T, bool isSetMask = true>                                                               \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, int32_t repeatTime, MASK, int32_t dstRepeat, int32_t srcBlock, int32_t srcRepeat) { \
        npusim::use_mask<isSetMask>(mask), npusim::emit("as_on_a2", call, dst, src, repeatTime, dstRepeat, srcBlock, srcRepeat); \
    }
NPUSIM_BOTH_MASKS(NPUSIM_PART_REDUCE, BlockReduceSum, "asc_datablock_reduce_sum")
NPUSIM_BOTH_MASKS(NPUSIM_PART_REDUCE, BlockReduceMax, "asc_datablock_reduce_max")
NPUSIM_BOTH_MASKS(NPUSIM_PART_REDUCE, BlockReduceMin, "asc_datablock_reduce_min")
NPUSIM_BOTH_MASKS(NPUSIM_PART_REDUCE, PairReduceSum, "asc_pair_reduce_sum")

#define NPUSIM_WHOLE_REDUCE(MASK, Name, ...)                                                                \
    template <class T, bool isSetMask = true>                                                               \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, MASK, int32_t repeatTime, int32_t dstRepeat, int32_t srcBlock, \
                            int32_t srcRepeat, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {        \
        const char* const calls[] = {__VA_ARGS__};                                                          \
        npusim::use_mask<isSetMask>(mask);                                                                  \
        npusim::emit("as_on_a2", calls[int(order)], dst, src, repeatTime, dstRepeat, srcBlock, srcRepeat);  \
    }
#define NPUSIM_ORDERS(call) call "_value_index", call "_index_value", call "_only_value", call "_only_index"
NPUSIM_BOTH_MASKS(NPUSIM_WHOLE_REDUCE, WholeReduceSum, "asc_repeat_reduce_sum")
NPUSIM_BOTH_MASKS(NPUSIM_WHOLE_REDUCE, WholeReduceMax, NPUSIM_ORDERS("asc_repeat_reduce_max"))
NPUSIM_BOTH_MASKS(NPUSIM_WHOLE_REDUCE, WholeReduceMin, NPUSIM_ORDERS("asc_repeat_reduce_min"))
template <class T, bool isSetMask = true>
NPUSIM_INLINE void RepeatReduceSum(npusim::L<T> dst, npusim::L<T> src, int32_t repeatTime, int32_t mask, int32_t, int32_t srcBlock, int32_t dstRepeat, int32_t srcRepeat) {
    WholeReduceSum<T, isSetMask>(dst, src, uint64_t(mask), repeatTime, dstRepeat, srcBlock, srcRepeat);
}

#define NPUSIM_MASKED_REDUCE(MASK, Name, op)                                                                \
    template <class T>                                                                                      \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, npusim::L<T> work, MASK, int32_t repeatTime, int32_t srcRepeat, bool calIndex = false) { \
        npusim::use_mask<true>(mask), npusim::emit("strided_reduce", op, dst, src, work, calIndex, repeatTime, srcRepeat); \
    }
#define NPUSIM_REDUCE(Name, op)                                                                             \
    template <class T, bool isSetMask = true>                                                               \
    NPUSIM_INLINE void Name(npusim::L<T> dst, npusim::L<T> src, npusim::L<T> work, int32_t count, bool calIndex = false) { \
        npusim::counted("reduce", op, count, dst, src, work, calIndex), npusim_keep(npusim::LAST_SUM, dst.address_); \
    }                                                                                                       \
    NPUSIM_BOTH_MASKS(NPUSIM_MASKED_REDUCE, Name, op)
NPUSIM_REDUCE(ReduceSum, "sum") NPUSIM_REDUCE(ReduceMax, "max") NPUSIM_REDUCE(ReduceMin, "min")

template <class T = int64_t> NPUSIM_INLINE T GetAccVal() {
    const uint64_t bits = npusim_peek(npusim_kept(npusim::LAST_SUM), sizeof(T) < 4 ? sizeof(T) : 4);
    T sum;
    __builtin_memcpy(&sum, &bits, sizeof sum);
    return sum;
}
}
