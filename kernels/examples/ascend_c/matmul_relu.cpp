// y = max(A x B, 0) on the C API, for A of 64 rows a block and 48 columns, and B stored as 32 x 48.
// A cube core multiplies, and each of its two vector cores finishes half of the rows.
#include "c_api/asc_simd.h"

constexpr int M = 64, K = 48, N = 32, HALF = M / 2 * N, READY = 0;

__aicore__ inline void hand_over(pipe_t src, pipe_t dst) {
    asc_sync_notify(src, dst, EVENT_ID0);
    asc_sync_wait(src, dst, EVENT_ID0);
}

__aicore__ inline void multiply(__cc__ float* c, __gm__ half* a, __gm__ half* b) {
    __cbuf__ half a1[M * K], b1[N * K];
    __ca__ half a0[M * K];
    __cb__ half b0[N * K];
#if __NPU_ARCH__ == 3510
    asc_set_gm2l1_nz_para(1 | 1 << 16 | uint64_t(M) << 32);
    asc_copy_gm2l1_nd2nz(a1, a, 2 * K, 0, M, K, 0, false);
    asc_set_gm2l1_nz_para(1 | 1 << 16 | uint64_t(N) << 32);
    asc_copy_gm2l1_nd2nz(b1, b, 2 * K, 0, N, K, 0, false);
    hand_over(PIPE_MTE2, PIPE_MTE1);
    asc_copy_l12l0a(a0, a1, 0, 0, M / 16, K / 16, M / 16, M / 16);
    asc_copy_l12l0b(b0, b1, 0, 0, N / 16, K / 16, N / 16, N / 16);
#else
    asc_copy_gm2l1_nd2nz(a1, a, 1, M, K, 0, K, M, 1, 0);
    asc_copy_gm2l1_nd2nz(b1, b, 1, N, K, 0, K, N, 1, 0);
    hand_over(PIPE_MTE2, PIPE_MTE1);
    for (int row = 0; row < M / 16; ++row) asc_copy_l12l0a(a0 + 16 * row * K, a1, row, K / 16, M / 16, 0);
    asc_copy_l12l0b(b0, b1, 0, N / 16 * K / 16, 1, 0);
#endif
    hand_over(PIPE_MTE1, PIPE_M);
    asc_mmad(c, a0, b0, M, K, N, 3, false, false, true);
}

__global__ __mix__(1, 2) void matmul_relu(__gm__ half* a, __gm__ half* b, __gm__ float* y) {
    __ubuf__ float mine[HALF];
    y += asc_get_block_idx() * M * N;
    if ASC_IS_AIC {
        __cc__ float c[M * N];
        multiply(c, a + asc_get_block_idx() * M * K, b);
#if __NPU_ARCH__ == 3510  // straight to both vector cores
        asc_set_l0c2gm_nz2nd(1, 0, 0);
        asc_copy_l0c2ub(mine, c, N, M, N, M, 1, 0, 0, 3, NoQuant, 0, false, true, 0, 0, 0, 0, 0, 0, 0, false);
#else
        asc_set_l0c_copy_params(1, 0, 0);
        asc_copy_l0c2gm(y, c, N, M, N, M, 3, QuantMode_t::NoQuant, 0, false, true);
#endif
        asc_sync_block_arrive(PIPE_FIX, READY);
        return;
    }
    y += asc_get_sub_block_id() * HALF;
    asc_sync_block_wait(PIPE_V, READY);
#if __NPU_ARCH__ != 3510
    asc_copy_gm2ub(mine, y, sizeof mine);
    hand_over(PIPE_MTE2, PIPE_V);
#endif
    AscendC::LocalTensor<float> values(AscendC::TPosition::VECCALC, uint64_t(mine), HALF);
    AscendC::Relu(values, values, HALF);
    hand_over(PIPE_V, PIPE_MTE3);
    asc_copy_ub2gm(y, mine, sizeof mine);
}
