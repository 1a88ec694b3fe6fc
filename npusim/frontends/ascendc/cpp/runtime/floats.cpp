// The conversions of half and bfloat16 that the compiler calls where the CPU has no instruction for them.
#include <stdint.h>

namespace {
// A float type of 16 bits, rounded to nearest even.
uint16_t narrow(double value, int fraction_bits) {
    const uint64_t bits = __builtin_bit_cast(uint64_t, value), size = bits << 1 >> 1;
    const uint16_t sign = bits >> 63 << 15, infinity = 0x7fff >> fraction_bits << fraction_bits;
    if (value != value) return sign | 0x7fff;
    const int64_t exponent = int64_t(size >> 52) - 1023 + (infinity >> fraction_bits >> 1);
    const int shift = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (shift > 54) return sign;
    const uint64_t fraction = (size & ((1ull << 52) - 1)) | 1ull << 52;
    const uint64_t rounded = (fraction + (1ull << (shift - 1)) - 1 + (fraction >> shift & 1)) >> shift;
    const uint64_t result = rounded + (exponent < 1 ? 0 : uint64_t(exponent - 1) << fraction_bits);
    return sign | (result < infinity ? result : infinity);
}
}

extern "C" {
float __extendhfsf2(_Float16 value) {
    const uint32_t bits = __builtin_bit_cast(uint16_t, value), size = (bits & 0x7fff) << 13;
    const float result = size >= 0x0f800000 ? __builtin_bit_cast(float, size | 0x7f800000)
                                            : __builtin_bit_cast(float, size) * 0x1p112f;
    return bits >> 15 ? -result : result;
}
double __extendhfdf2(_Float16 value) { return __extendhfsf2(value); }
_Float16 __truncdfhf2(double value) { return __builtin_bit_cast(_Float16, narrow(value, 10)); }
_Float16 __truncsfhf2(float value) { return __truncdfhf2(value); }
// These return the bits in the register of a half, as returning a __bf16 would call them again.
_Float16 __truncdfbf2(double value) { return __builtin_bit_cast(_Float16, narrow(value, 7)); }
_Float16 __truncsfbf2(float value) { return __truncdfbf2(value); }
}
