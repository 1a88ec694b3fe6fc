#include "kernel_operator.h"

using namespace AscendC;

template <typename T, int BUFFERS>
__aicore__ inline void Scale(GM_ADDR x, GM_ADDR y, const ScaleTilingData& tiling)
{
    GlobalTensor<T> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, BUFFERS> inputs;
    TQue<TPosition::VECOUT, BUFFERS> outputs;
    pipe.InitBuffer(inputs, BUFFERS, tiling.tile * sizeof(T));
    pipe.InitBuffer(outputs, BUFFERS, tiling.tile * sizeof(T));

    const uint64_t first = GetBlockIdx() * tiling.share, stop = min(first + tiling.share, tiling.length);
    for (uint64_t at = first; at < stop; at += tiling.tile) {
        const uint32_t count = min(stop - at, tiling.tile);
        const DataCopyExtParams row{1, uint32_t(count * sizeof(T)), 0, 0, 0};
        LocalTensor<T> in = inputs.template AllocTensor<T>();
        DataCopyPad(in, xGm[at], row, {});
        inputs.EnQue(in);

        in = inputs.template DeQue<T>();
        LocalTensor<T> out = outputs.template AllocTensor<T>();
        Muls(out, in, T(tiling.factor), count);
        outputs.EnQue(out);
        inputs.FreeTensor(in);

        out = outputs.template DeQue<T>();
        DataCopyPad(yGm[at], out, row);
        outputs.FreeTensor(out);
    }
}

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(0)) {
        Scale<DTYPE_X, 1>(x, y, data);
    } else if (TILING_KEY_IS(1)) {
        Scale<DTYPE_X, 2>(x, y, data);
    }
}
