// Nothing at all: the cost of a launch, of each core, and of each block beyond the cores.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void empty(GM_ADDR y, uint32_t count, uint32_t stride_bytes)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
}
