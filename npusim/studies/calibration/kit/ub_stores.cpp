// Scalar stores to UB: `count` passes over a buffer of 64 KiB, which is then copied out.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void ub_stores(GM_ADDR y, uint32_t count, uint32_t stride_bytes)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    constexpr uint32_t elements = 16384;
    const uint32_t step = stride_bytes / sizeof(int32_t);
    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, elements * sizeof(int32_t));
    AscendC::LocalTensor<int32_t> tile = queue.AllocTensor<int32_t>();
    for (uint32_t pass = 0; pass < count; ++pass) {
        for (uint32_t i = 0; i < elements; i += step) {
            tile.SetValue(i, static_cast<int32_t>(pass));
        }
    }
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::GlobalTensor<int32_t> own;
    own.SetGlobalBuffer((__gm__ int32_t*)y + AscendC::GetBlockIdx() * elements);
    AscendC::DataCopy(own, tile, elements);
    queue.FreeTensor(tile);
}
