# Written by benchmarks/refit.py.
spreads: {streams: 0.181, requests: 0.57, vector: 0.181, scalar: 0.241, launch: 0.244}
same_kernel: 0.081
shifts:
  950_add_case0: {task_duration: 1.0849}
  950_add_case1: {task_duration: 1.0346, vec: 1.065}
  950_add_case2: {task_duration: 0.9995, vec: 1.065}
  950_add_case4: {task_duration: 0.9951, vec: 1.1218}
  950_add_case5: {task_duration: 0.9968, vec: 1.1218}
  950_read_s1: {task_duration: 0.5666, mte2: 0.5655}
  950_read_s3: {task_duration: 1.004, mte2: 1.0041}
  950_read_s4: {task_duration: 1.0107, mte2: 1.0108}
  950_read_s5: {task_duration: 1.0041}
  950_read_s6: {task_duration: 0.9858}
  950_read_s7: {task_duration: 1.0054, mte2: 1.0044}
  950_read_s8: {task_duration: 1.0041, mte2: 1.0046}
  950_gelu_case1: {task_duration: 1.0, vec: 1.0, mte2: 1.0, mte3: 1.0}
  950_gm_store_96c_120k: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_96c_96k: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_1aiv_120k: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_96c_120k_preload: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_96c_96k_preload: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_1aiv_120k_preload: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_histogram_scalar: {task_duration: 1.0, scalar: 1.0}
  fractal_layout_950_144: {task_duration: 1.0052, vec: 0.9677, mte2: 1.0048, mte3: 1.0047}
  fractal_layout_950_145: {task_duration: 1.0052, vec: 0.9677, mte2: 1.0048, mte3: 1.0047}
  softmax_library_950: {task_duration: 1.0158, scalar: 0.9728, vec: 1.0271, mte2: 0.9973,
    mte3: 1.0}
  softmax_three_passes_950: {task_duration: 0.9661, scalar: 1.0796, vec: 0.9407, mte2: 0.9966,
    mte3: 1.0}
  floor_mod_950: {task_duration: 0.9959, vec: 0.999, mte2: 0.9956, mte3: 0.9975}
  long_chain_950_half: {task_duration: 0.9814, vec: 0.9353, mte2: 1.0541, mte3: 1.3132}
  long_chain_950_full: {task_duration: 1.0059, vec: 0.9425, mte2: 1.0043, mte3: 0.7886}
  long_chain_950_split: {task_duration: 1.0051, vec: 1.0279, mte2: 1.0021, mte3: 1.275}
  a2_add_case0: {task_duration: 1.0409, scalar: 1.0411}
  a2_add_case1: {task_duration: 1.0141, vec: 1.0012, mte2: 1.0158, mte3: 1.0002}
  a2_add_case2: {task_duration: 1.0007, vec: 1.0012, mte2: 0.9999, mte3: 1.0926}
  a2_add_case3: {task_duration: 0.9969, vec: 1.0004, mte2: 0.9955, mte3: 1.0492}
  a2_add_case4: {task_duration: 0.9954, vec: 1.0004, mte2: 0.9949, mte3: 1.7946}
  a2_add_case5: {task_duration: 0.9743, vec: 1.0004, mte2: 0.9735, mte3: 1.1154}
  a2_add_case6: {task_duration: 0.9741, mte2: 0.9734, mte3: 1.1178}
  a2_read_s1: {task_duration: 1.0261, mte2: 1.0263}
  a2_read_s2: {task_duration: 1.0021, mte2: 1.0021}
  a2_read_s3: {task_duration: 1.0022, mte2: 1.0023}
  a2_read_s4: {task_duration: 0.8366, mte2: 0.8349}
  a2_read_s6: {task_duration: 1.0023}
  a2_read_s7: {task_duration: 0.8589, mte2: 0.8523}
  a2_read_s8: {task_duration: 0.8387, mte2: 0.837}
  a2_bank_s1: {timed_loop: 1.0017}
  a2_bank_s2: {timed_loop: 1.001}
  a2_bank_s3: {timed_loop: 1.001}
  a2_bank_s5: {timed_loop: 1.0011}
  a2_bank_s6: {timed_loop: 1.0017}
  a2_bank_s7: {timed_loop: 1.0012}
  a2_bank_s8: {timed_loop: 1.0017}
  a2_diag_gather_128: {task_duration: 1.0473, scalar: 1.0498}
  a2_diag_gather_512: {task_duration: 1.0736, scalar: 1.0767}
  a2_ub_scalar_interleave: {task_duration: 0.9056, scalar: 0.9053}
  a2_row_scan_256: {task_duration: 0.945, scalar: 1.1988, vec: 1.0013, mte2: 0.9318,
    mte3: 1.0017}
  a2_fman_fp32_4096x1024: {task_duration: 0.9876}
  a2_fman_fp16_4096x1024: {task_duration: 0.9553}
  a2_fman_int32_4096x1024: {task_duration: 0.9876}
  a2_fman_fp32_1024x1024: {task_duration: 0.9607}
  a2_fman_fp16_1024x1024: {task_duration: 0.9451}
  a2_fman_int32_1024x1024: {task_duration: 0.9607}
  a2_fman_fp32_256x256: {task_duration: 0.917}
  a2_fman_fp16_256x256: {task_duration: 0.9166}
  a2_fman_int32_256x256: {task_duration: 0.917}
  a2_zero_fill_128MiB: {task_duration: 1.0768}
  a2_empty_1c: {task_duration: 0.9745}
  a2_empty_2c: {task_duration: 0.976}
  a2_empty_32c: {task_duration: 0.9988}
  a2_empty_40c: {task_duration: 1.0016}
  cummin_batched_tiny: {task_duration: 0.9388, scalar: 0.8973, mte2: 1.0019, mte3: 0.9464}
  cummin_batched_small: {task_duration: 0.9351, scalar: 0.9352, mte3: 0.9287}
  cummin_batched_large: {task_duration: 0.9332, scalar: 0.9349, mte3: 0.9291}
  gate_scalar: {task_duration: 1.1142}
  transpose_add_scatter: {task_duration: 0.9814}
  transpose_add_strided: {task_duration: 0.9912}
  attention_scalar: {task_duration: 1.0545}
  transpose_add_gather: {task_duration: 1.0}
  stream_mix_40: {task_duration: 0.9813}
  stream_mix_48: {task_duration: 0.98}
  fan_out_rows: {task_duration: 1.012}
  fourier_filter: {task_duration: 0.9675}
  early_exit: {task_duration: 0.9025, scalar: 0.8125}
  addcmul_large: {task_duration: 0.9911, scalar: 0.9671, vec: 1.0002, mte2: 0.9925,
    mte3: 0.8769}
  addcmul_medium: {task_duration: 1.0068}
  addcmul_small: {task_duration: 1.0148}
  layer_norm: {task_duration: 1.0042}
  erfc_large: {task_duration: 0.9993, scalar: 1.0012, vec: 0.9993, mte2: 0.9995, mte3: 0.9904}
  erfc_small: {task_duration: 1.0189}
  relu_b1: {task_duration: 1.0922, scalar: 0.9708, mte2: 0.9961, mte3: 1.0064}
  relu_b8: {task_duration: 1.0637, scalar: 0.9818, vec: 0.9978, mte2: 0.9899, mte3: 0.9919}
  relu_b64: {task_duration: 1.0054, scalar: 0.9872, vec: 0.9978, mte2: 0.9882, mte3: 0.9889}
  row_divide_b1: {task_duration: 1.0355, scalar: 1.0611, vec: 1.0136, mte2: 0.9732,
    mte3: 1.0446}
  row_divide_b16: {task_duration: 1.0837, scalar: 1.0997, vec: 1.0136, mte2: 0.9738,
    mte3: 1.0446}
  expand_rows_b1: {task_duration: 1.3267}
  expand_rows_b4: {task_duration: 1.1546}
  expand_rows_b64: {task_duration: 1.1703}
  row_softmax_b1: {task_duration: 0.9857}
  row_softmax_b16: {task_duration: 0.9858}
  equal_unpack_b1: {task_duration: 1.3222}
  equal_unpack_b16: {task_duration: 1.3165}
  where_scalar_b1: {task_duration: 0.8575}
  where_scalar_b8: {task_duration: 0.8568}
  ftrl_step_1024: {task_duration: 1.1271}
  ftrl_step_131072: {task_duration: 1.0681}
  ftrl_step_1048576: {task_duration: 1.0229}
run_spreads: {950_add_case0: 0.241, 950_add_case1: 0.181, 950_add_case2: 0.181, 950_add_case4: 0.181,
  950_add_case5: 0.181, 950_read_s1: 0.502, 950_read_s3: 0.175, 950_read_s4: 0.175,
  950_read_s5: 0.175, 950_read_s6: 0.175, 950_read_s7: 0.502, 950_read_s8: 0.502,
  950_gelu_case1: 0.181, 950_gm_store_96c_120k: 0.241, 950_gm_store_96c_96k: 0.241,
  950_gm_store_1aiv_120k: 0.241, 950_gm_store_96c_120k_preload: 0.241, 950_gm_store_96c_96k_preload: 0.241,
  950_gm_store_1aiv_120k_preload: 0.241, 950_histogram_scalar: 0.241, fractal_layout_950_144: 0.57,
  fractal_layout_950_145: 0.57, softmax_library_950: 0.278, softmax_three_passes_950: 0.278,
  floor_mod_950: 0.181, long_chain_950_half: 0.181, long_chain_950_full: 0.181, long_chain_950_split: 0.181,
  a2_add_case0: 0.241, a2_add_case1: 0.181, a2_add_case2: 0.181, a2_add_case3: 0.181,
  a2_add_case4: 0.181, a2_add_case5: 0.181, a2_add_case6: 0.181, a2_read_s1: 0.502,
  a2_read_s2: 0.502, a2_read_s3: 0.175, a2_read_s4: 0.175, a2_read_s6: 0.175, a2_read_s7: 0.502,
  a2_read_s8: 0.502, a2_bank_s1: 0.204, a2_bank_s2: 0.204, a2_bank_s3: 0.204, a2_bank_s5: 0.204,
  a2_bank_s6: 0.204, a2_bank_s7: 0.204, a2_bank_s8: 0.204, a2_diag_gather_128: 0.241,
  a2_diag_gather_512: 0.241, a2_ub_scalar_interleave: 0.241, a2_row_scan_256: 0.57,
  a2_fman_fp32_4096x1024: 0.181, a2_fman_fp16_4096x1024: 0.181, a2_fman_int32_4096x1024: 0.181,
  a2_fman_fp32_1024x1024: 0.181, a2_fman_fp16_1024x1024: 0.181, a2_fman_int32_1024x1024: 0.181,
  a2_fman_fp32_256x256: 0.163, a2_fman_fp16_256x256: 0.163, a2_fman_int32_256x256: 0.163,
  a2_zero_fill_128MiB: 0.181, a2_empty_1c: 0.295, a2_empty_2c: 0.295, a2_empty_32c: 0.295,
  a2_empty_40c: 0.295, cummin_batched_tiny: 0.233, cummin_batched_small: 0.233, cummin_batched_large: 0.233,
  gate_scalar: 0.241, transpose_add_scatter: 0.241, transpose_add_strided: 0.241,
  attention_scalar: 0.241, transpose_add_gather: 0.57, stream_mix_40: 0.241, stream_mix_48: 0.241,
  fan_out_rows: 0.241, fourier_filter: 0.183, early_exit: 0.241, addcmul_large: 0.181,
  addcmul_medium: 0.181, addcmul_small: 0.181, layer_norm: 0.156, erfc_large: 0.186,
  erfc_small: 0.241, relu_b1: 0.289, relu_b8: 0.289, relu_b64: 0.181, row_divide_b1: 0.241,
  row_divide_b16: 0.241, expand_rows_b1: 0.57, expand_rows_b4: 0.241, expand_rows_b64: 0.241,
  row_softmax_b1: 0.241, row_softmax_b16: 0.241, equal_unpack_b1: 0.232, equal_unpack_b16: 0.232,
  where_scalar_b1: 0.241, where_scalar_b8: 0.241, ftrl_step_1024: 0.233, ftrl_step_131072: 0.233,
  ftrl_step_1048576: 0.183}
