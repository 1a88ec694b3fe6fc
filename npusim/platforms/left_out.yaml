# Written by benchmarks/refit.py.
spreads: {launch: 0.256, streams: 0.151, requests: 0.278, vector: 0.148, scalar: 0.185}
same_kernel: 0.125
shifts:
  950_add_case0: {task_duration: 1.0681}
  950_add_case1: {task_duration: 1.0626, vec: 1.0561}
  950_add_case2: {task_duration: 0.9994, vec: 1.0561}
  950_add_case4: {task_duration: 0.995, vec: 1.1185}
  950_add_case5: {task_duration: 0.9989, vec: 1.1185}
  950_read_s1: {task_duration: 0.5667, mte2: 0.5654}
  950_read_s3: {task_duration: 0.9997, mte2: 0.9997}
  950_read_s4: {task_duration: 1.0018, mte2: 1.0018}
  950_read_s5: {task_duration: 0.9997}
  950_read_s6: {task_duration: 0.9082}
  950_read_s7: {task_duration: 1.0033, mte2: 1.0053}
  950_read_s8: {task_duration: 1.004, mte2: 1.0044}
  950_gelu_case1: {task_duration: 1.0, vec: 1.0, mte2: 1.0, mte3: 1.0}
  950_gm_store_96c_120k: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_96c_96k: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_1aiv_120k: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_96c_120k_preload: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_96c_96k_preload: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_gm_store_1aiv_120k_preload: {issue_plus_flush: 1.0, issue_phase: 1.0}
  950_histogram_scalar: {task_duration: 1.0, scalar: 1.0}
  fractal_layout_950_144: {task_duration: 1.0089, vec: 0.9675, mte2: 1.01, mte3: 1.0079}
  fractal_layout_950_145: {task_duration: 1.0089, vec: 0.9675, mte2: 1.01, mte3: 1.0079}
  softmax_library_950: {task_duration: 1.015, scalar: 0.9732, vec: 1.0336, mte2: 0.997,
    mte3: 1.0}
  softmax_three_passes_950: {task_duration: 0.97, scalar: 1.0809, vec: 0.9492, mte2: 0.9974,
    mte3: 1.0}
  floor_mod_950: {task_duration: 0.9955, vec: 0.9997, mte2: 0.9956, mte3: 1.0013}
  long_chain_950_half: {task_duration: 1.0359, vec: 1.0518, mte2: 0.9822, mte3: 0.974}
  long_chain_950_full: {task_duration: 1.0287, vec: 1.0549, mte2: 1.0176, mte3: 1.0022}
  long_chain_950_split: {task_duration: 1.0209, vec: 1.0143, mte2: 1.0141, mte3: 1.0202}
  a2_add_case0: {task_duration: 0.9829, scalar: 0.9828}
  a2_add_case1: {task_duration: 0.9081, vec: 1.0006, mte2: 0.8963, mte3: 0.9961}
  a2_add_case2: {task_duration: 0.992, vec: 1.0006, mte2: 0.9936, mte3: 1.04}
  a2_add_case3: {task_duration: 1.0003, vec: 1.0002, mte2: 1.0004, mte3: 1.0508}
  a2_add_case4: {task_duration: 1.0003, vec: 1.0002, mte2: 1.0003, mte3: 1.0365}
  a2_add_case5: {task_duration: 0.999, vec: 1.0002, mte2: 0.999, mte3: 1.1164}
  a2_add_case6: {task_duration: 0.999, mte2: 0.999, mte3: 1.1141}
  a2_read_s1: {task_duration: 1.0488, mte2: 1.0492}
  a2_read_s2: {task_duration: 0.9857, mte2: 0.9855}
  a2_read_s3: {task_duration: 0.9845, mte2: 0.9842}
  a2_read_s4: {task_duration: 0.8538, mte2: 0.852}
  a2_read_s6: {task_duration: 0.9069}
  a2_read_s7: {task_duration: 0.9072, mte2: 0.9026}
  a2_read_s8: {task_duration: 0.8936, mte2: 0.8924}
  a2_bank_s1: {timed_loop: 1.0018}
  a2_bank_s2: {timed_loop: 1.001}
  a2_bank_s3: {timed_loop: 1.001}
  a2_bank_s5: {timed_loop: 1.0011}
  a2_bank_s6: {timed_loop: 1.0018}
  a2_bank_s7: {timed_loop: 1.0013}
  a2_bank_s8: {timed_loop: 1.0018}
  a2_diag_gather_128: {task_duration: 1.0451, scalar: 1.0479}
  a2_diag_gather_512: {task_duration: 1.0673, scalar: 1.0708}
  a2_ub_scalar_interleave: {task_duration: 1.0363, scalar: 1.0365}
  a2_row_scan_256: {task_duration: 0.9484, scalar: 1.068, vec: 0.9985, mte2: 0.9365,
    mte3: 0.9936}
  a2_fman_fp32_4096x1024: {task_duration: 0.9877}
  a2_fman_fp16_4096x1024: {task_duration: 0.9807}
  a2_fman_int32_4096x1024: {task_duration: 0.9877}
  a2_fman_fp32_1024x1024: {task_duration: 0.9703}
  a2_fman_fp16_1024x1024: {task_duration: 0.9609}
  a2_fman_int32_1024x1024: {task_duration: 0.9703}
  a2_fman_fp32_256x256: {task_duration: 0.9446}
  a2_fman_fp16_256x256: {task_duration: 0.944}
  a2_fman_int32_256x256: {task_duration: 0.9446}
  a2_zero_fill_128MiB: {task_duration: 1.0252}
  a2_empty_1c: {task_duration: 0.9574}
  a2_empty_2c: {task_duration: 0.9471}
  a2_empty_32c: {task_duration: 0.8025}
  a2_empty_40c: {task_duration: 0.7859}
  cummin_batched_tiny: {task_duration: 0.9445, scalar: 0.9051, mte2: 0.994, mte3: 0.9699}
  cummin_batched_small: {task_duration: 0.9594, scalar: 0.9571, mte3: 0.9612}
  cummin_batched_large: {task_duration: 0.9574, scalar: 0.956, mte3: 0.9614}
  gate_scalar: {task_duration: 1.0831}
  transpose_add_scatter: {task_duration: 0.9698}
  transpose_add_strided: {task_duration: 0.9831}
  attention_scalar: {task_duration: 1.0225}
  transpose_add_gather: {task_duration: 1.0}
  stream_mix_40: {task_duration: 1.0199}
  stream_mix_48: {task_duration: 1.0221}
  fan_out_rows: {task_duration: 0.9909}
  fourier_filter: {task_duration: 0.9692}
  early_exit: {task_duration: 0.8732, scalar: 0.7646}
  addcmul_large: {task_duration: 0.9961, scalar: 0.983, vec: 1.0001, mte2: 0.9961,
    mte3: 0.9556}
  addcmul_medium: {task_duration: 1.017}
  addcmul_small: {task_duration: 1.0141}
  layer_norm: {task_duration: 1.0086}
  erfc_large: {task_duration: 0.9997, scalar: 1.0005, vec: 0.9997, mte2: 0.993, mte3: 0.9916}
  erfc_small: {task_duration: 1.0155}
  relu_b1: {task_duration: 1.0459, scalar: 0.8659, mte2: 1.0032, mte3: 1.0061}
  relu_b8: {task_duration: 1.0354, scalar: 0.9201, vec: 0.9981, mte2: 1.0042, mte3: 1.0064}
  relu_b64: {task_duration: 1.0099, scalar: 0.978, vec: 0.9981, mte2: 1.0045, mte3: 1.0065}
  row_divide_b1: {task_duration: 0.999, scalar: 1.009, vec: 1.014, mte2: 0.9685, mte3: 1.044}
  row_divide_b16: {task_duration: 1.0113, scalar: 1.018, vec: 1.014, mte2: 0.9698,
    mte3: 1.044}
  expand_rows_b1: {task_duration: 1.1182}
  expand_rows_b4: {task_duration: 1.0797}
  expand_rows_b64: {task_duration: 1.0866}
  row_softmax_b1: {task_duration: 0.9913}
  row_softmax_b16: {task_duration: 0.9908}
  equal_unpack_b1: {task_duration: 1.1975}
  equal_unpack_b16: {task_duration: 1.1945}
  where_scalar_b1: {task_duration: 1.0354}
  where_scalar_b8: {task_duration: 1.0356}
  ftrl_step_1024: {task_duration: 1.0987}
  ftrl_step_131072: {task_duration: 1.0554}
  ftrl_step_1048576: {task_duration: 1.0396}
run_spreads: {950_add_case0: 0.185, 950_add_case1: 0.282, 950_add_case2: 0.157, 950_add_case4: 0.157,
  950_add_case5: 0.158, 950_read_s1: 0.256, 950_read_s3: 0.149, 950_read_s4: 0.149,
  950_read_s5: 0.147, 950_read_s6: 0.148, 950_read_s7: 0.149, 950_read_s8: 0.149,
  950_gelu_case1: 0.152, 950_gm_store_96c_120k: 0.186, 950_gm_store_96c_96k: 0.186,
  950_gm_store_1aiv_120k: 0.185, 950_gm_store_96c_120k_preload: 0.186, 950_gm_store_96c_96k_preload: 0.186,
  950_gm_store_1aiv_120k_preload: 0.186, 950_histogram_scalar: 0.185, fractal_layout_950_144: 0.162,
  fractal_layout_950_145: 0.162, softmax_library_950: 0.204, softmax_three_passes_950: 0.22,
  floor_mod_950: 0.142, long_chain_950_half: 0.158, long_chain_950_full: 0.16, long_chain_950_split: 0.16,
  a2_add_case0: 0.185, a2_add_case1: 0.282, a2_add_case2: 0.157, a2_add_case3: 0.157,
  a2_add_case4: 0.158, a2_add_case5: 0.158, a2_add_case6: 0.158, a2_read_s1: 0.253,
  a2_read_s2: 0.149, a2_read_s3: 0.149, a2_read_s4: 0.149, a2_read_s6: 0.148, a2_read_s7: 0.211,
  a2_read_s8: 0.21, a2_bank_s1: 0.176, a2_bank_s2: 0.176, a2_bank_s3: 0.176, a2_bank_s5: 0.176,
  a2_bank_s6: 0.176, a2_bank_s7: 0.176, a2_bank_s8: 0.176, a2_diag_gather_128: 0.193,
  a2_diag_gather_512: 0.191, a2_ub_scalar_interleave: 0.185, a2_row_scan_256: 0.277,
  a2_fman_fp32_4096x1024: 0.169, a2_fman_fp16_4096x1024: 0.179, a2_fman_int32_4096x1024: 0.169,
  a2_fman_fp32_1024x1024: 0.194, a2_fman_fp16_1024x1024: 0.211, a2_fman_int32_1024x1024: 0.194,
  a2_fman_fp32_256x256: 0.241, a2_fman_fp16_256x256: 0.24, a2_fman_int32_256x256: 0.241,
  a2_zero_fill_128MiB: 0.165, a2_empty_1c: 0.23, a2_empty_2c: 0.23, a2_empty_32c: 0.23,
  a2_empty_40c: 0.23, cummin_batched_tiny: 0.245, cummin_batched_small: 0.2, cummin_batched_large: 0.198,
  gate_scalar: 0.185, transpose_add_scatter: 0.185, transpose_add_strided: 0.185,
  attention_scalar: 0.185, transpose_add_gather: 0.262, stream_mix_40: 0.243, stream_mix_48: 0.245,
  fan_out_rows: 0.255, fourier_filter: 0.157, early_exit: 0.245, addcmul_large: 0.151,
  addcmul_medium: 0.171, addcmul_small: 0.221, layer_norm: 0.205, erfc_large: 0.148,
  erfc_small: 0.208, relu_b1: 0.25, relu_b8: 0.246, relu_b64: 0.22, row_divide_b1: 0.191,
  row_divide_b16: 0.181, expand_rows_b1: 0.283, expand_rows_b4: 0.223, expand_rows_b64: 0.219,
  row_softmax_b1: 0.202, row_softmax_b16: 0.188, equal_unpack_b1: 0.158, equal_unpack_b16: 0.155,
  where_scalar_b1: 0.185, where_scalar_b8: 0.185, ftrl_step_1024: 0.223, ftrl_step_131072: 0.215,
  ftrl_step_1048576: 0.179}
