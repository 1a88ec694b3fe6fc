# Written by benchmarks/refit_cube.py.
spreads: {long: 0.122, short: 0.219}
same_kernel: 0.0
shifts:
  a2_lib_one_core_tile64: {task_duration: 1.0102}
  a2_lib_four_row_split: {task_duration: 1.0144}
  a2_lib_l1_full: {task_duration: 1.0215}
  a2_lib_l2_split: {task_duration: 1.0254}
  a2_lib_l2_split_const: {task_duration: 1.0254}
  a2_lib_l2_split_unit_flag: {task_duration: 1.0263}
  a2_hand: {task_duration: 1.0219}
  a2_hand_l2_split: {task_duration: 1.0263}
  a3_pto_1536: {task_duration: 0.995}
  a3_pto_6144: {task_duration: 0.9929}
  a2_nd2nz_64x256: {task_duration: 1.0}
  a2_nd2nz_unaligned: {task_duration: 1.0}
  a2_nd2nz_four_sweeps: {task_duration: 1.0}
  a2_nd2nz_same_address: {task_duration: 0.7961}
  a2_nd2nz_rotated: {task_duration: 0.9184}
  950_lib_one_core: {task_duration: 0.9448}
  950_lib_two_row_split: {task_duration: 0.9536}
  950_lib_l2_split: {task_duration: 1.0038}
  950_lib_l2_split_const: {task_duration: 1.0038}
  950_lib_l2_split_unit_flag: {task_duration: 1.0068}
  950_hand: {task_duration: 1.0049}
  950_hand_l2_split: {task_duration: 1.0068}
  950_intro_thin: {task_duration: 0.9912}
  950_pto_mxfp8_2048: {task_duration: 1.0}
  950_pto_mxfp8_6144: {task_duration: 1.0}
  950_mxfp4_lib: {task_duration: 1.0}
  950_mxfp4_hand: {task_duration: 1.0}
  950_mxfp4_tensor: {task_duration: 1.0}
  950_mxfp4_tutorial_single_buffer: {task_duration: 0.982}
  950_mxfp4_thin: {task_duration: 0.882}
  950_nd2nz_64x64: {task_duration: 1.0}
  950_nd2nz_unaligned: {task_duration: 1.0}
  950_nd2nz_four_sweeps_sliced: {task_duration: 0.9982}
  950_nd2nz_same_address: {task_duration: 1.0262}
  950_nd2nz_rotated: {task_duration: 1.0}
run_spreads: {a2_lib_one_core_tile64: 0.206, a2_lib_four_row_split: 0.206, a2_lib_l1_full: 0.206,
  a2_lib_l2_split: 0.206, a2_lib_l2_split_const: 0.206, a2_lib_l2_split_unit_flag: 0.206,
  a2_hand: 0.206, a2_hand_l2_split: 0.206, a3_pto_1536: 0.195, a3_pto_6144: 0.161,
  a2_nd2nz_64x256: 0.075, a2_nd2nz_unaligned: 0.075, a2_nd2nz_four_sweeps: 0.075,
  a2_nd2nz_same_address: 0.075, a2_nd2nz_rotated: 0.075, 950_lib_one_core: 0.206,
  950_lib_two_row_split: 0.206, 950_lib_l2_split: 0.206, 950_lib_l2_split_const: 0.206,
  950_lib_l2_split_unit_flag: 0.206, 950_hand: 0.206, 950_hand_l2_split: 0.206, 950_intro_thin: 0.219,
  950_pto_mxfp8_2048: 0.219, 950_pto_mxfp8_6144: 0.161, 950_mxfp4_lib: 0.161, 950_mxfp4_hand: 0.161,
  950_mxfp4_tensor: 0.161, 950_mxfp4_tutorial_single_buffer: 0.161, 950_mxfp4_thin: 0.219,
  950_nd2nz_64x64: 0.075, 950_nd2nz_unaligned: 0.075, 950_nd2nz_four_sweeps_sliced: 0.075,
  950_nd2nz_same_address: 0.075, 950_nd2nz_rotated: 0.075}
