// The compiler's bare instructions on A2, which are the strided calls of the C API under older names.
// building/kernel.py includes this only where it may be needed, as it takes many short names.
#pragma once
#include "c_api.h"

#define NPUSIM_BARE(name, call, values)                                                                     \
    template <class... A> NPUSIM_INLINE void name(A... arguments) {                                         \
        const char* spelled = "asc_" call;                                                                  \
        npusim::c_call<values << 1>("as_on_a2", std::make_index_sequence<sizeof...(A) + 1>(), spelled, arguments...); \
    }
#define NPUSIM_BARE_WITH_SCALAR(name) NPUSIM_BARE(v##name, #name, 0) NPUSIM_BARE(v##name##s, #name "_scalar", 4)
NPUSIM_BARE_WITH_SCALAR(add) NPUSIM_BARE_WITH_SCALAR(mul) NPUSIM_BARE_WITH_SCALAR(max) NPUSIM_BARE_WITH_SCALAR(min)
NPUSIM_BARE(vsub, "sub", 0) NPUSIM_BARE(vdiv, "div", 0) NPUSIM_BARE(vand, "and", 0) NPUSIM_BARE(vor, "or", 0)
NPUSIM_BARE(vmla, "fma", 0) NPUSIM_BARE(vmadd, "mul_add", 0) NPUSIM_BARE(vaxpy, "axpy", 4) NPUSIM_BARE(vlrelu, "leakyrelu", 4)
NPUSIM_BARE(vabs, "abs", 0) NPUSIM_BARE(vexp, "exp", 0) NPUSIM_BARE(vln, "log", 0) NPUSIM_BARE(vsqrt, "sqrt", 0)
NPUSIM_BARE(vrsqrt, "rsqrt", 0) NPUSIM_BARE(vrec, "rcp", 0) NPUSIM_BARE(vrelu, "relu", 0) NPUSIM_BARE(vnot, "not", 0)
NPUSIM_BARE(vcopy, "copy", 0) NPUSIM_BARE(vbrcb, "brcb", 0) NPUSIM_BARE(vtranspose, "transpose", 0)
NPUSIM_BARE(vcgadd, "datablock_reduce_sum", 0) NPUSIM_BARE(vcgmax, "datablock_reduce_max", 0)
NPUSIM_BARE(vcgmin, "datablock_reduce_min", 0) NPUSIM_BARE(vcpadd, "pair_reduce_sum", 0)

#define NPUSIM_BARE_COMPARE(test) NPUSIM_BARE(vcmp_##test, #test, 0) NPUSIM_BARE(vcmpv_##test, #test, 0) NPUSIM_BARE(vcmpvs_##test, #test "_scalar", 4)
NPUSIM_BARE_COMPARE(lt) NPUSIM_BARE_COMPARE(le) NPUSIM_BARE_COMPARE(gt) NPUSIM_BARE_COMPARE(ge) NPUSIM_BARE_COMPARE(eq) NPUSIM_BARE_COMPARE(ne)
NPUSIM_BARE(set_cmpmask, "set_cmp_mask", 0) NPUSIM_BARE(get_cmpmask, "get_cmp_mask", 0)

#define NPUSIM_BARE_CAST(name, call)                                                                        \
    NPUSIM_BARE(vconv_##name, call, 0) NPUSIM_BARE(vconv_##name##r, call "_rn", 0) NPUSIM_BARE(vconv_##name##a, call "_rna", 0) \
    NPUSIM_BARE(vconv_##name##f, call "_rd", 0) NPUSIM_BARE(vconv_##name##c, call "_ru", 0) NPUSIM_BARE(vconv_##name##z, call "_rz", 0)
NPUSIM_BARE_CAST(f322f16, "float2half") NPUSIM_BARE_CAST(f322bf16, "float2bfloat16") NPUSIM_BARE_CAST(f322f32, "float2float")
NPUSIM_BARE_CAST(f322s16, "float2int16") NPUSIM_BARE_CAST(f322s32, "float2int32") NPUSIM_BARE_CAST(s322f32, "int322float")
NPUSIM_BARE_CAST(f162s8, "half2int8") NPUSIM_BARE_CAST(f162u8, "half2uint8") NPUSIM_BARE_CAST(f162s16, "half2int16")
NPUSIM_BARE_CAST(f162s32, "half2int32") NPUSIM_BARE_CAST(s162f16, "int162half")
NPUSIM_BARE(vconv_f162f32, "half2float", 0) NPUSIM_BARE(vconv_bf162f32, "bfloat162float", 0) NPUSIM_BARE(vconv_s162f32, "int162float", 0)
NPUSIM_BARE(vconv_s82f16, "int82half", 0) NPUSIM_BARE(vconv_u82f16, "uint82half", 0)

template <class T> NPUSIM_INLINE void vector_dup(__ubuf__ T* dst, npusim::Given<T> value, uint8_t repeats, uint16_t block, uint16_t, uint16_t repeat, uint16_t) {
    npusim::emit("as_on_a2", "asc_duplicate", npusim::c_word<false>(dst), npusim::value(value), repeats, block, repeat);
}

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
#define NPUSIM_BARE_REDUCE(name, Name, Last, order)                                                         \
    template <class T> NPUSIM_INLINE void name(__ubuf__ T* dst, __ubuf__ T* src, uint8_t repeats, uint16_t dstRepeat, uint16_t block, uint16_t repeat, Last last = {}) { \
        using Tensor = AscendC::LocalTensor<T>;                                                             \
        AscendC::Name<T, false>(Tensor::At(uint64_t(dst), 0), Tensor::At(uint64_t(src), 0), uint64_t(0), repeats, dstRepeat, block, repeat, AscendC::ReduceOrder(order)); \
    }
NPUSIM_BARE_REDUCE(vcmax, WholeReduceMax, Order_t, last) NPUSIM_BARE_REDUCE(vcmin, WholeReduceMin, Order_t, last)
NPUSIM_BARE_REDUCE(vcadd, WholeReduceSum, bool, (last ? npusim::fail("calls the accumulating vcadd, which npusim lacks") : void(), 0))

// The third argument of a copy is a stream, and unused.
#define NPUSIM_BARE_COPY(name, call, T)                                                                     \
    template <class Dst, class Src, class... A> NPUSIM_INLINE void name(Dst* dst, Src* src, uint8_t, A... shape) { \
        npusim::emit("as_on_a2", "asc_copy_" call, npusim::pointing_at<T>(dst), npusim::pointing_at<T>(src), uint32_t(shape)...); \
    }
namespace npusim {
template <class U, class T> NPUSIM_INLINE auto pointing_at(T* pointer) { return Word<decltype(c_word<false>(pointer))::kind, type_letter<U>()>{uint64_t(pointer)}; }
}
NPUSIM_BARE_COPY(copy_gm_to_ubuf, "gm2ub", uint8_t) NPUSIM_BARE_COPY(copy_ubuf_to_gm, "ub2gm", uint8_t) NPUSIM_BARE_COPY(copy_ubuf_to_ubuf, "ub2ub", uint8_t)
#define NPUSIM_BARE_ALIGNED(bits) \
    NPUSIM_BARE_COPY(copy_gm_to_ubuf_align_b##bits, "gm2ub_align", uint##bits##_t) NPUSIM_BARE_COPY(copy_ubuf_to_gm_align_b##bits, "ub2gm_align", uint##bits##_t)
NPUSIM_BARE_ALIGNED(8) NPUSIM_BARE_ALIGNED(16) NPUSIM_BARE_ALIGNED(32)
NPUSIM_BARE(set_mov_pad_val, "set_copy_pad_val", 1)
