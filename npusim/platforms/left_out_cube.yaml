# Written by benchmarks/refit_cube.py.
spreads: {long: 0.151, short: 0.256}
same_kernel: 0.0
shifts:
  a2_lib_one_core_tile64: {task_duration: 1.0102}
  a2_lib_four_row_split: {task_duration: 1.0144}
  a2_lib_l1_full: {task_duration: 1.0267}
  a2_lib_l2_split: {task_duration: 1.0333}
  a2_lib_l2_split_const: {task_duration: 1.0333}
  a2_lib_l2_split_unit_flag: {task_duration: 1.0341}
  a2_hand: {task_duration: 1.0272}
  a2_hand_l2_split: {task_duration: 1.0341}
  a3_pto_1536: {task_duration: 0.9886}
  a3_pto_6144: {task_duration: 0.988}
  a2_nd2nz_64x256: {task_duration: 1.0}
  a2_nd2nz_unaligned: {task_duration: 1.0}
  a2_nd2nz_four_sweeps: {task_duration: 1.0}
  a2_nd2nz_same_address: {task_duration: 0.8002}
  a2_nd2nz_rotated: {task_duration: 0.9184}
  950_lib_one_core: {task_duration: 0.9537}
  950_lib_two_row_split: {task_duration: 0.9616}
  950_lib_l2_split: {task_duration: 1.0283}
  950_lib_l2_split_const: {task_duration: 1.0283}
  950_lib_l2_split_unit_flag: {task_duration: 1.0323}
  950_hand: {task_duration: 1.0267}
  950_hand_l2_split: {task_duration: 1.0323}
  950_intro_thin: {task_duration: 0.9962}
  950_pto_mxfp8_2048: {task_duration: 1.0}
  950_pto_mxfp8_6144: {task_duration: 1.0}
  950_mxfp4_lib: {task_duration: 1.0}
  950_mxfp4_hand: {task_duration: 1.0}
  950_mxfp4_tensor: {task_duration: 1.0}
  950_mxfp4_tutorial_single_buffer: {task_duration: 0.998}
  950_mxfp4_thin: {task_duration: 0.8827}
  950_nd2nz_64x64: {task_duration: 1.0}
  950_nd2nz_unaligned: {task_duration: 1.0}
  950_nd2nz_four_sweeps_sliced: {task_duration: 0.9963}
  950_nd2nz_same_address: {task_duration: 1.0262}
  950_nd2nz_rotated: {task_duration: 1.0}
run_spreads: {a2_lib_one_core_tile64: 0.206, a2_lib_four_row_split: 0.206, a2_lib_l1_full: 0.206,
  a2_lib_l2_split: 0.206, a2_lib_l2_split_const: 0.206, a2_lib_l2_split_unit_flag: 0.206,
  a2_hand: 0.206, a2_hand_l2_split: 0.206, a3_pto_1536: 0.256, a3_pto_6144: 0.161,
  a2_nd2nz_64x256: 0.151, a2_nd2nz_unaligned: 0.151, a2_nd2nz_four_sweeps: 0.151,
  a2_nd2nz_same_address: 0.151, a2_nd2nz_rotated: 0.151, 950_lib_one_core: 0.206,
  950_lib_two_row_split: 0.206, 950_lib_l2_split: 0.206, 950_lib_l2_split_const: 0.206,
  950_lib_l2_split_unit_flag: 0.206, 950_hand: 0.206, 950_hand_l2_split: 0.206, 950_intro_thin: 0.256,
  950_pto_mxfp8_2048: 0.256, 950_pto_mxfp8_6144: 0.161, 950_mxfp4_lib: 0.161, 950_mxfp4_hand: 0.161,
  950_mxfp4_tensor: 0.161, 950_mxfp4_tutorial_single_buffer: 0.161, 950_mxfp4_thin: 0.256,
  950_nd2nz_64x64: 0.151, 950_nd2nz_unaligned: 0.151, 950_nd2nz_four_sweeps_sliced: 0.151,
  950_nd2nz_same_address: 0.151, 950_nd2nz_rotated: 0.151}
