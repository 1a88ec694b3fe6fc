// Scalar stores to GM, each to a line of its own, and then a clean of the whole DCache.
// Long loops show the rate of the stores; those that fit the cache show what the clean costs.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void strided_stores(GM_ADDR y, uint32_t count, uint32_t stride_bytes)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    const uint64_t step = stride_bytes / sizeof(int32_t);
    AscendC::GlobalTensor<int32_t> own;
    own.SetGlobalBuffer((__gm__ int32_t*)y + AscendC::GetBlockIdx() * count * step);
    for (uint32_t i = 0; i < count; ++i) {
        own.SetValue(i * step, 1);
    }
    AscendC::DataCacheCleanAndInvalid<int32_t, AscendC::CacheLine::ENTIRE_DATA_CACHE>(own);
}
