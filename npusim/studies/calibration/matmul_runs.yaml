# Published timings of one generic matmul on real chips, in microseconds; none is simulated.
# They were measured by the authors of each `source`. docs/accuracy.md describes the format.
# `grade` is model-labelled. A: the kernel's source matches the run. B: its structure is known, with a gap.
# C: an attribute is a guess or the figure is doubtful, so the run is never fitted or counted.
# `family` is the sample, whose runs are left out of a fit together. No source states L2, which is taken as cold.
# The `intro` samples launch once under the profiler, as that repository's samples in runs.yaml do.
format_version: 1
sources:
  lib:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_high_performance/README.md
    commit: "0da921b91aeb"
  hand:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_basic_api_high_performance/README.md
    commit: "0da921b91aeb"
  mxlib:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_mxfp4_high_performance/README.md
    commit: "0da921b91aeb"
  mxhand:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_mxfp4_basic_api_high_performance/README.md
    commit: "0da921b91aeb"
  mxtensor:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/01_matrix_compute/matmul_mxfp4_tensor_api_high_performance/README.md
    commit: "0da921b91aeb"
  copy:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/04_memory_access/data_copy/README.md
    commit: "0da921b91aeb"
  nbuf:
    repo: github.com/hicann/cann-samples
    path: Samples/1_Features/instruction_optimization/n_buffer/README.md
    commit: "a934ed961db3"
  full:
    repo: github.com/hicann/cann-samples
    path: Samples/1_Features/memory_optimization/full_load/README.md
    commit: "a934ed961db3"
  tut:
    repo: github.com/hicann/cann-samples
    path: Samples/2_Performance/matmul_story/docs/quant_matmul_mxfp4_tutorials.md
    commit: "a934ed961db3"
  pto:
    repo: github.com/cannmirror/pto-isa
    path: kernels/manual/a2a3/gemm_performance/README.md
    commit: "defdb75fd810"
  ptomx:
    repo: github.com/cannmirror/pto-isa
    path: kernels/manual/a5/matmul_mxfp8_performance/README.md
    commit: "defdb75fd810"
  gmdl:
    repo: github.com/cannmirror/asc-devkit
    path: docs/zh/guide/算子实践参考/优秀实践/Matmul性能调优案例/Matmul高阶API使能MDL模板.md
    commit: "0da921b91aeb"
  guf:
    repo: github.com/cannmirror/asc-devkit
    path: docs/zh/guide/算子实践参考/优秀实践/Matmul性能调优案例/Matmul高阶API使能UnitFlag.md
    commit: "0da921b91aeb"
  gcube:
    repo: github.com/cannmirror/asc-devkit
    path: docs/zh/guide/算子实践参考/优秀实践/Matmul性能调优案例/Matmul高阶API使能纯Cube模式.md
    commit: "0da921b91aeb"
  gstag:
    repo: github.com/cannmirror/asc-devkit
    path: docs/zh/guide/算子实践参考/优秀实践/Matmul性能调优案例/Matmul高阶API使能多核K轴错峰访问内存.md
    commit: "0da921b91aeb"
runs:
- id: a2_lib_one_core_tile64
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 0}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 1, core_m: 8192, core_n: 8192, base_m: 64, base_n: 64, base_k: 64, step_ka: 1, step_kb: 1, out_dtype: float16, trans_b: true, l1_buffers: 1}
  measured_us: {task_duration: 759363.98, mac: 141699.459, scalar: 508787.509, mte1: 162104.184, mte2: 582515.828, fix: 34303.063}
- id: a2_lib_four_row_split
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 3}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 24, core_m: 2048, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 1, step_kb: 1, out_dtype: float16, trans_b: true, l1_buffers: 1}
  measured_us: {task_duration: 12283.84, mac: 3394.884, scalar: 2656.33, mte1: 2166.824, mte2: 8616.671, fix: 488.829}
- id: a2_lib_l1_full
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 5}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 24, core_m: 2048, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 8, step_kb: 4, out_dtype: float16, trans_b: true}
  measured_us: {task_duration: 4156.76, mac: 3352.087, scalar: 1464.492, mte1: 2750.454, mte2: 3778.555, fix: 47.853}
- id: a2_lib_l2_split
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 6}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 24, core_m: 1024, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 8, step_kb: 4, out_dtype: float16, l2_split: 2, trans_b: true}
  measured_us: {task_duration: 4088.36, mac: 3254.31, scalar: 1753.463, mte1: 2680.849, mte2: 3625.42, fix: 47.398}
- id: a2_lib_l2_split_const
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 7}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 24, core_m: 1024, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 8, step_kb: 4, out_dtype: float16, l2_split: 2, trans_b: true}
  measured_us: {task_duration: 4053.44, mac: 3163.682, scalar: 968.616, mte1: 2609.617, mte2: 3513.806, fix: 45.76}
- id: a2_lib_l2_split_unit_flag
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 8}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 24, core_m: 1024, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 8, step_kb: 4, out_dtype: float16, l2_split: 2, unit_flag: true, trans_b: true}
  measured_us: {task_duration: 4012.44, mac: 3076.396, scalar: 1026.069, mte1: 2533.512, mte2: 3435.584, fix: 272.576}
- id: a2_hand
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: A
  use: calibrate
  source: {doc: hand, row: scenario 1}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 24, core_m: 2048, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 8, step_kb: 4, out_dtype: float16, unit_flag: true, trans_b: true}
  measured_us: {task_duration: 4121.16, mac: 3081.664, scalar: 337.343, mte1: 2538.348, mte2: 3552.248, fix: 160.405}
- id: a2_hand_l2_split
  soc: Ascend910B1
  structure: matmul
  family: matmul
  grade: A
  use: calibrate
  source: {doc: hand, row: scenario 2}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 24, core_m: 1024, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 8, step_kb: 4, out_dtype: float16, unit_flag: true, l2_split: 2, trans_b: true}
  measured_us: {task_duration: 4081.64, mac: 3082.158, scalar: 345.139, mte1: 2553.064, mte2: 3487.068, fix: 161.812}
- id: 950_lib_one_core
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 1}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 1, core_m: 8192, core_n: 8192, base_m: 256, base_n: 256, base_k: 64, step_ka: 1, step_kb: 1, out_dtype: float16, trans_b: true, l1_buffers: 1}
  measured_us: {task_duration: 130560.475, mac: 88685.142, scalar: 36462.067, mte1: 22489.156, mte2: 106793.342, fix: 4200.385}
- id: 950_lib_two_row_split
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 2}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 32, core_m: 4096, core_n: 512, base_m: 256, base_n: 256, base_k: 64, step_ka: 1, step_kb: 1, out_dtype: float16, trans_b: true, l1_buffers: 1}
  measured_us: {task_duration: 4294.619, mac: 2788.781, scalar: 1149.24, mte1: 707.592, mte2: 3540.645, fix: 141.876}
- id: 950_lib_l1_double
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: C
  use: sanity
  source: {doc: lib, row: case 4}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 32, core_m: 2048, core_n: 1024, base_m: 256, base_n: 256, base_k: 64, step_ka: 2, step_kb: 4, out_dtype: float16, trans_b: true}
  measured_us: {task_duration: 2668.224, mac: 2571.074, scalar: 1377.736, mte1: 799.378, mte2: 2531.912, fix: 33.864}
  remark: steps chosen by the library and not printed; A2's are assumed
- id: 950_lib_l2_split
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 6}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 32, core_m: 1024, core_n: 1024, base_m: 256, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float16, l2_split: 2, trans_b: true}
  measured_us: {task_duration: 2589.888, mac: 2547.518, scalar: 765.125, mte1: 826.429, mte2: 1879.029, fix: 33.261}
- id: 950_lib_l2_split_const
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 7}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 32, core_m: 1024, core_n: 1024, base_m: 256, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float16, l2_split: 2, trans_b: true}
  measured_us: {task_duration: 2589.09, mac: 2547.049, scalar: 426.398, mte1: 827.939, mte2: 1895.165, fix: 33.648}
- id: 950_lib_l2_split_unit_flag
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: B
  use: calibrate
  source: {doc: lib, row: case 8}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 32, core_m: 1024, core_n: 1024, base_m: 256, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float16, l2_split: 2, unit_flag: true, trans_b: true}
  measured_us: {task_duration: 2558.155, mac: 2549.657, scalar: 412.29, mte1: 835.579, mte2: 1900.322, fix: 213.789}
- id: 950_hand
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: A
  use: calibrate
  source: {doc: hand, row: scenario 1}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 32, core_m: 2048, core_n: 1024, base_m: 256, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float16, unit_flag: true, trans_b: true}
  measured_us: {task_duration: 2572.047, mac: 2564.813, scalar: 144.604, mte1: 828.001, mte2: 1874.267, fix: 221.997}
- id: 950_hand_l2_split
  soc: Ascend950PR_9589
  structure: matmul
  family: matmul
  grade: A
  use: calibrate
  source: {doc: hand, row: scenario 2}
  params: {shape: 8192x8192;8192x8192, dtype: float16, cores: 32, core_m: 1024, core_n: 1024, base_m: 256, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float16, unit_flag: true, l2_split: 2, trans_b: true}
  measured_us: {task_duration: 2574.492, mac: 2564.147, scalar: 104.845, mte1: 819.207, mte2: 1892.742, fix: 223.129}
- id: a3_pto_1536
  soc: Ascend910_9392
  structure: matmul
  family: pto
  grade: B
  use: calibrate
  source: {doc: pto, row: m=k=n=1536}
  params: {shape: 1536x1536;1536x1536, dtype: float16, cores: 24, core_m: 384, core_n: 256, base_m: 128, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float32, trans_b: true, tile_order: n}
  measured_us: {task_duration: 38.8, mac: 21.15, mte1: 16.37, mte2: 28.01, fix: 2.99}
- id: a3_pto_6144
  soc: Ascend910_9392
  structure: matmul
  family: pto
  grade: A
  use: calibrate
  source: {doc: pto, row: m=k=n=6144}
  params: {shape: 6144x6144;6144x6144, dtype: float16, cores: 24, core_m: 1536, core_n: 1024, base_m: 128, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float32, trans_b: true, tile_order: n}
  measured_us: {task_duration: 1506.0, mac: 1305.7, mte1: 1025.59, mte2: 1433.71, fix: 46.69}
- id: 950_intro_double_buffer
  soc: Ascend950PR_9589
  structure: matmul
  family: nbuf
  grade: C
  use: sanity
  source: {doc: nbuf, row: n_buffer}
  launch: first
  params: {shape: 1024x2048;2048x4096, dtype: bfloat16, cores: 32, core_m: 256, core_n: 256, base_m: 256, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: bfloat16, block_order: n}
  measured_us: {task_duration: 66.0, mac: 40.81, scalar: 2.558, mte1: 10.659, mte2: 37.595, fix: 1.98}
  remark: sibling samples with the same tiles report 50 to 54 us
- id: 950_intro_thin
  soc: Ascend950PR_9589
  structure: matmul
  family: full
  grade: B
  use: calibrate
  source: {doc: full, row: n_buffer}
  launch: first
  params: {shape: 64x256;256x9000, dtype: bfloat16, cores: 32, core_m: 256, core_n: 256, base_m: 256, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: bfloat16, block_order: n}
  measured_us: {task_duration: 12.86, mac: 0.885, scalar: 1.581, mte1: 0.581, mte2: 5.713, fix: 1.216}
- id: 950_pto_mxfp8_2048
  soc: Ascend950PR_9589
  structure: matmul
  family: ptomx
  grade: B
  use: calibrate
  source: {doc: ptomx, row: m=k=n=2048}
  params: {shape: 2048x2048;2048x2048, dtype: mxfp8, cores: 32, core_m: 512, core_n: 256, base_m: 128, base_n: 256, base_k: 128, step_ka: 4, step_kb: 4, out_dtype: bfloat16, trans_b: true, tile_order: n, scale_step: 8}
  measured_us: {task_duration: 38.3, mac: 22.29, mte1: 13.44, mte2: 32.4, fix: 2.8}
- id: 950_pto_mxfp8_6144
  soc: Ascend950PR_9589
  structure: matmul
  family: ptomx
  grade: A
  use: calibrate
  source: {doc: ptomx, row: m=k=n=6144}
  params: {shape: 6144x6144;6144x6144, dtype: mxfp8, cores: 32, core_m: 1536, core_n: 768, base_m: 128, base_n: 256, base_k: 128, step_ka: 4, step_kb: 4, out_dtype: bfloat16, trans_b: true, tile_order: n, scale_step: 8}
  measured_us: {task_duration: 602.0, mac: 551.43, mte1: 344.95, mte2: 591.16, fix: 21.07}
- id: 950_mxfp4_lib
  soc: Ascend950PR_9589
  structure: matmul
  family: mxfp4
  grade: B
  use: calibrate
  source: {doc: mxlib, row: case 2}
  params: {shape: 8192x8192;8192x8192, dtype: mxfp4, cores: 32, core_m: 2048, core_n: 1024, base_m: 256, base_n: 256, base_k: 256, step_ka: 2, step_kb: 2, out_dtype: bfloat16, scale_step: 4}
  measured_us: {task_duration: 693.283, mac: 641.444, scalar: 241.563, mte1: 428.914, mte2: 612.536, fix: 33.965}
- id: 950_mxfp4_hand
  soc: Ascend950PR_9589
  structure: matmul
  family: mxfp4
  grade: A
  use: calibrate
  source: {doc: mxhand, row: only row}
  params: {shape: 8192x8192;8192x8192, dtype: mxfp4, cores: 32, core_m: 2048, core_n: 1024, base_m: 256, base_n: 256, base_k: 256, step_ka: 2, step_kb: 2, out_dtype: bfloat16, trans_b: true, scale_step: 4}
  measured_us: {task_duration: 681.056, mac: 640.16, scalar: 62.824, mte1: 312.728, mte2: 588.736, fix: 32.422}
- id: 950_mxfp4_tensor
  soc: Ascend950PR_9589
  structure: matmul
  family: mxfp4
  grade: A
  use: calibrate
  source: {doc: mxtensor, row: only row}
  params: {shape: 8192x8192;8192x8192, dtype: mxfp4, cores: 32, core_m: 2048, core_n: 1024, base_m: 256, base_n: 256, base_k: 256, step_ka: 2, step_kb: 2, out_dtype: bfloat16, trans_b: true, scale_step: 4}
  measured_us: {task_duration: 682.316, mac: 640.591, scalar: 63.466, mte1: 315.894, mte2: 589.308, fix: 31.646}
- id: 950_mxfp4_tutorial_single_buffer
  soc: Ascend950PR_9589
  structure: matmul
  family: tut
  grade: B
  use: calibrate
  source: {doc: tut, row: 'section 1.4, baseline'}
  params: {shape: 8448x4096;4096x12288, dtype: mxfp4, cores: 32, core_m: 256, core_n: 256, base_m: 256, base_n: 256, base_k: 256, step_ka: 4, step_kb: 4, out_dtype: bfloat16, trans_b: true, l1_buffers: 1, l0_buffers: 1, scale_step: 1}
  measured_us: {task_duration: 1176.66, mac: 542.032, mte2: 526.0}
- id: 950_mxfp4_thin
  soc: Ascend950PR_9589
  structure: matmul
  family: tut
  grade: B
  use: calibrate
  source: {doc: tut, row: 'section 6.4, before'}
  params: {shape: 128x8192;8192x4096, dtype: mxfp4, cores: 32, core_m: 128, core_n: 128, base_m: 128, base_n: 128, base_k: 512, step_ka: 2, step_kb: 2, out_dtype: bfloat16, trans_b: true, unit_flag: true, scale_step: 1}
  measured_us: {task_duration: 39.53, mte2: 34.4}
- id: a2_nd2nz_64x256
  soc: Ascend910B1
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 2}
  params: {shape: 12288x12288;12288x16, dtype: float16, load_only: true, cores: 24, core_m: 512, core_n: 16, base_m: 64, base_n: 16, base_k: 256, step_ka: 1}
  measured_us: {task_duration: 230.24, mte2: 214.519}
- id: a2_nd2nz_unaligned
  soc: Ascend910B1
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 3}
  params: {shape: 12288x12287;12287x16, dtype: float16, load_only: true, cores: 24, core_m: 512, core_n: 16, base_m: 64, base_n: 16, base_k: 256, step_ka: 1}
  measured_us: {task_duration: 438.76, mte2: 422.515}
- id: a2_nd2nz_four_sweeps
  soc: Ascend910B1
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 4}
  params: {shape: 12288x12288;12288x64, dtype: float16, load_only: true, cores: 24, core_m: 512, core_n: 64, base_m: 64, base_n: 16, base_k: 1024, step_ka: 1}
  measured_us: {task_duration: 899.34}
- id: a2_nd2nz_same_address
  soc: Ascend910B1
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 6}
  params: {shape: 6144x512;512x384, dtype: float16, load_only: true, cores: 24, core_m: 6144, core_n: 16, base_m: 256, base_n: 16, base_k: 64, step_ka: 1, l2_bypass: true}
  measured_us: {task_duration: 278.56, mte2: 240.198}
- id: a2_nd2nz_rotated
  soc: Ascend910B1
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 7}
  params: {shape: 6144x512;512x384, dtype: float16, load_only: true, cores: 24, core_m: 6144, core_n: 16, base_m: 256, base_n: 16, base_k: 64, step_ka: 1, l2_bypass: true, rotate: true}
  measured_us: {task_duration: 221.34, mte2: 209.8}
- id: 950_nd2nz_64x64
  soc: Ascend950PR_9589
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 1}
  params: {shape: 12288x12288;12288x16, dtype: float16, load_only: true, cores: 32, core_m: 384, core_n: 16, base_m: 64, base_n: 16, base_k: 64, step_ka: 1}
  measured_us: {task_duration: 245.1, mte2: 241.56}
- id: 950_nd2nz_unaligned
  soc: Ascend950PR_9589
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 3}
  params: {shape: 12288x12287;12287x16, dtype: float16, load_only: true, cores: 32, core_m: 384, core_n: 16, base_m: 64, base_n: 16, base_k: 256, step_ka: 1}
  measured_us: {task_duration: 206.61, mte2: 202.97}
- id: 950_nd2nz_four_sweeps_sliced
  soc: Ascend950PR_9589
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 5}
  params: {shape: 12288x12288;12288x64, dtype: float16, load_only: true, cores: 32, core_m: 384, core_n: 64, base_m: 64, base_n: 16, base_k: 1024, step_ka: 1, k_slices: 4}
  measured_us: {task_duration: 390.347}
- id: 950_nd2nz_same_address
  soc: Ascend950PR_9589
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 6}
  params: {shape: 8192x512;512x512, dtype: float16, load_only: true, cores: 32, core_m: 8192, core_n: 16, base_m: 256, base_n: 16, base_k: 64, step_ka: 1, l2_bypass: true}
  measured_us: {task_duration: 369.99, mte2: 366.24}
- id: 950_nd2nz_rotated
  soc: Ascend950PR_9589
  structure: matmul
  family: copy
  grade: A
  use: calibrate
  source: {doc: copy, row: L1 scenario 7}
  params: {shape: 8192x512;512x512, dtype: float16, load_only: true, cores: 32, core_m: 8192, core_n: 16, base_m: 256, base_n: 16, base_k: 64, step_ka: 1, l2_bypass: true, rotate: true}
  measured_us: {task_duration: 187.35, mte2: 185.03}
- id: a2_guide_k1024
  soc: Ascend910B1
  structure: matmul
  family: gmdl
  grade: C
  use: sanity
  source: {doc: gmdl, row: after}
  params: {shape: 128x1024;1024x30720, dtype: float16, cores: 24, core_m: 128, core_n: 1280, base_m: 128, base_n: 256, base_k: 64, step_ka: 4, step_kb: 4, out_dtype: float32}
  measured_us: {slowest_core: 53.4, mte2: 46.24}
- id: a2_guide_k64
  soc: Ascend910B1
  structure: matmul
  family: gcube
  grade: C
  use: sanity
  source: {doc: gcube, row: after}
  params: {shape: 128x64;64x30720, dtype: float16, cores: 24, core_m: 128, core_n: 1280, base_m: 128, base_n: 256, base_k: 64, step_ka: 1, step_kb: 1, out_dtype: float32}
  measured_us: {slowest_core: 11.21, scalar: 5.17}
- id: a2_guide_20_cores
  soc: Ascend910B4
  structure: matmul
  family: guf
  grade: C
  use: sanity
  source: {doc: guf, row: before}
  params: {shape: 128x64;64x30720, dtype: float16, cores: 20, core_m: 128, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 1, step_kb: 1, out_dtype: float32}
  measured_us: {slowest_core: 37.39}
- id: a2_guide_20_cores_unit_flag
  soc: Ascend910B4
  structure: matmul
  family: guf
  grade: C
  use: sanity
  source: {doc: guf, row: after}
  params: {shape: 128x64;64x30720, dtype: float16, cores: 20, core_m: 128, core_n: 1536, base_m: 128, base_n: 256, base_k: 64, step_ka: 1, step_kb: 1, out_dtype: float32, unit_flag: true}
  measured_us: {slowest_core: 34.66}
- id: a2_guide_k6144
  soc: Ascend910B1
  structure: matmul
  family: gstag
  grade: C
  use: sanity
  source: {doc: gstag, row: before}
  params: {shape: 768x6144;6144x2048, dtype: float16, cores: 24, core_m: 128, core_n: 512, base_m: 128, base_n: 256, base_k: 64, step_ka: 8, step_kb: 4, out_dtype: float32}
  measured_us: {task_duration: 98.72, mte2: 90}
