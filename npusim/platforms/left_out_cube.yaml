# Written by benchmarks/refit_cube.py.
spreads: {long: 0.178, short: 0.479}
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
  950_lib_one_core: {task_duration: 0.986}
  950_lib_two_row_split: {task_duration: 0.8191}
  950_lib_l2_split: {task_duration: 1.0448}
  950_lib_l2_split_const: {task_duration: 1.0448}
  950_lib_l2_split_unit_flag: {task_duration: 1.0487}
  950_hand: {task_duration: 1.0487}
  950_hand_l2_split: {task_duration: 1.0487}
  950_intro_thin: {task_duration: 0.9874}
  950_pto_mxfp8_2048: {task_duration: 1.0161}
  950_pto_mxfp8_6144: {task_duration: 1.0269}
  950_mxfp4_lib: {task_duration: 1.0398}
  950_mxfp4_hand: {task_duration: 1.036}
  950_mxfp4_tensor: {task_duration: 1.036}
  950_mxfp4_tutorial_single_buffer: {task_duration: 0.9755}
  950_mxfp4_thin: {task_duration: 0.9358}
  950_nd2nz_64x64: {task_duration: 1.0}
  950_nd2nz_unaligned: {task_duration: 0.9999}
  950_nd2nz_four_sweeps_sliced: {task_duration: 0.9854}
  950_nd2nz_same_address: {task_duration: 1.1676}
  950_nd2nz_rotated: {task_duration: 0.9999}
run_spreads: {a2_lib_one_core_tile64: 0.18, a2_lib_four_row_split: 0.18, a2_lib_l1_full: 0.18,
  a2_lib_l2_split: 0.18, a2_lib_l2_split_const: 0.18, a2_lib_l2_split_unit_flag: 0.18,
  a2_hand: 0.18, a2_hand_l2_split: 0.18, a3_pto_1536: 0.479, a3_pto_6144: 0.18, a2_nd2nz_64x256: 0.11,
  a2_nd2nz_unaligned: 0.11, a2_nd2nz_four_sweeps: 0.11, a2_nd2nz_same_address: 0.11,
  a2_nd2nz_rotated: 0.11, 950_lib_one_core: 0.18, 950_lib_two_row_split: 0.18, 950_lib_l2_split: 0.18,
  950_lib_l2_split_const: 0.18, 950_lib_l2_split_unit_flag: 0.18, 950_hand: 0.18,
  950_hand_l2_split: 0.18, 950_intro_thin: 0.235, 950_pto_mxfp8_2048: 0.479, 950_pto_mxfp8_6144: 0.18,
  950_mxfp4_lib: 0.18, 950_mxfp4_hand: 0.18, 950_mxfp4_tensor: 0.18, 950_mxfp4_tutorial_single_buffer: 0.18,
  950_mxfp4_thin: 0.479, 950_nd2nz_64x64: 0.11, 950_nd2nz_unaligned: 0.11, 950_nd2nz_four_sweeps_sliced: 0.11,
  950_nd2nz_same_address: 0.11, 950_nd2nz_rotated: 0.11}
