# Written by benchmarks/refit_cube.py.
spreads: {long: 0.161, short: 0.48}
same_kernel: 0.0
shifts:
  a2_lib_one_core_tile64: {task_duration: 1.0096}
  a2_lib_four_row_split: {task_duration: 1.0141}
  a2_lib_l1_full: {task_duration: 1.0083}
  a2_lib_l2_split: {task_duration: 1.0074}
  a2_lib_l2_split_const: {task_duration: 1.0074}
  a2_lib_l2_split_unit_flag: {task_duration: 1.0077}
  a2_hand: {task_duration: 1.008}
  a2_hand_l2_split: {task_duration: 1.0077}
  a3_pto_1536: {task_duration: 0.9953}
  a3_pto_6144: {task_duration: 0.9936}
  a2_nd2nz_64x256: {task_duration: 1.0}
  a2_nd2nz_unaligned: {task_duration: 1.0}
  a2_nd2nz_four_sweeps: {task_duration: 1.0}
  a2_nd2nz_same_address: {task_duration: 0.7993}
  a2_nd2nz_rotated: {task_duration: 0.9831}
  950_lib_one_core: {task_duration: 1.1063}
  950_lib_two_row_split: {task_duration: 1.0746}
  950_lib_l2_split: {task_duration: 1.0767}
  950_lib_l2_split_const: {task_duration: 1.0767}
  950_lib_l2_split_unit_flag: {task_duration: 1.0852}
  950_hand: {task_duration: 1.0852}
  950_hand_l2_split: {task_duration: 1.0852}
  950_intro_thin: {task_duration: 0.9891}
  950_pto_mxfp8_2048: {task_duration: 1.0052}
  950_pto_mxfp8_6144: {task_duration: 1.0098}
  950_mxfp4_lib: {task_duration: 0.9915}
  950_mxfp4_hand: {task_duration: 0.9978}
  950_mxfp4_tensor: {task_duration: 0.9978}
  950_mxfp4_tutorial_single_buffer: {task_duration: 0.9748}
  950_mxfp4_thin: {task_duration: 0.9628}
  950_nd2nz_64x64: {task_duration: 1.0001}
  950_nd2nz_unaligned: {task_duration: 1.0}
  950_nd2nz_four_sweeps_sliced: {task_duration: 0.9893}
  950_nd2nz_same_address: {task_duration: 1.1675}
  950_nd2nz_rotated: {task_duration: 1.0001}
run_spreads: {a2_lib_one_core_tile64: 0.185, a2_lib_four_row_split: 0.185, a2_lib_l1_full: 0.185,
  a2_lib_l2_split: 0.185, a2_lib_l2_split_const: 0.185, a2_lib_l2_split_unit_flag: 0.185,
  a2_hand: 0.185, a2_hand_l2_split: 0.185, a3_pto_1536: 0.48, a3_pto_6144: 0.18, a2_nd2nz_64x256: 0.088,
  a2_nd2nz_unaligned: 0.088, a2_nd2nz_four_sweeps: 0.088, a2_nd2nz_same_address: 0.088,
  a2_nd2nz_rotated: 0.088, 950_lib_one_core: 0.185, 950_lib_two_row_split: 0.185,
  950_lib_l2_split: 0.185, 950_lib_l2_split_const: 0.185, 950_lib_l2_split_unit_flag: 0.185,
  950_hand: 0.185, 950_hand_l2_split: 0.185, 950_intro_thin: 0.214, 950_pto_mxfp8_2048: 0.48,
  950_pto_mxfp8_6144: 0.18, 950_mxfp4_lib: 0.18, 950_mxfp4_hand: 0.18, 950_mxfp4_tensor: 0.18,
  950_mxfp4_tutorial_single_buffer: 0.161, 950_mxfp4_thin: 0.48, 950_nd2nz_64x64: 0.088,
  950_nd2nz_unaligned: 0.088, 950_nd2nz_four_sweeps_sliced: 0.088, 950_nd2nz_same_address: 0.088,
  950_nd2nz_rotated: 0.088}
