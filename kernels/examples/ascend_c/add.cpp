// z = x + y, double-buffered. Each block takes an equal share of `length`, in tiles of `tile` elements.
//
//   npusim run add.cpp --platform a2 --blocks 48 --arg x=float16:4096x3072 --arg y=float16:4096x3072
//       --arg z=out:float16:4096x3072 --arg length=12582912 --arg tile=8192
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length, uint32_t tile)
{
    const uint32_t share = length / GetBlockNum(), first = share * GetBlockIdx();
    GlobalTensor<half> xGm, yGm, zGm;
    xGm.SetGlobalBuffer((__gm__ half*)x + first, share);
    yGm.SetGlobalBuffer((__gm__ half*)y + first, share);
    zGm.SetGlobalBuffer((__gm__ half*)z + first, share);

    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue, yQueue;
    TQue<TPosition::VECOUT, 2> zQueue;
    pipe.InitBuffer(xQueue, 2, tile * sizeof(half));
    pipe.InitBuffer(yQueue, 2, tile * sizeof(half));
    pipe.InitBuffer(zQueue, 2, tile * sizeof(half));

    for (uint32_t done = 0; done < share; done += tile) {
        const uint32_t count = min(tile, share - done);
        LocalTensor<half> a = xQueue.AllocTensor<half>(), b = yQueue.AllocTensor<half>();
        DataCopy(a, xGm[done], count);
        DataCopy(b, yGm[done], count);
        xQueue.EnQue(a);
        yQueue.EnQue(b);

        a = xQueue.DeQue<half>(), b = yQueue.DeQue<half>();
        LocalTensor<half> sum = zQueue.AllocTensor<half>();
        Add(sum, a, b, count);
        zQueue.EnQue(sum);
        xQueue.FreeTensor(a);
        yQueue.FreeTensor(b);

        sum = zQueue.DeQue<half>();
        DataCopy(zGm[done], sum, count);
        zQueue.FreeTensor(sum);
    }
}
