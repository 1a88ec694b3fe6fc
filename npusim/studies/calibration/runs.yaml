# Published timings of vector-core kernels on real chips, in microseconds; none is simulated.
# They were measured by the authors of each `source`. docs/accuracy.md describes the format.
# Where a source does not name its chip, `soc` is the one that matches its core count and clock.
# `family`, what bounds a kernel, is model-labelled.
format_version: 1
sources:
  add:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/00_vector_compute/add_high_performance/README.md
    commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1
    publisher: vendor
  copy:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/04_memory_access/data_copy/README.md
    commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1
    publisher: vendor
  gelu:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/02_reg_compute/gelu_high_performance/README.md
    commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1
    publisher: vendor
  bank:
    repo: github.com/cannmirror/asc-devkit
    path: examples/01_simd_cpp_api/05_best_practices/04_memory_access/bank_conflict_ub/README.md
    commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1
    publisher: vendor
  hist:
    repo: github.com/hicann/cann-samples
    path: Samples/2_Performance/simt_histogram_story/README.md
    commit: a934ed961db39999427f80612f6dd4c821822811
    publisher: vendor
  fman:
    repo: github.com/hicann/ops-math
    path: commit message (merge request 3079)
    commit: e861e9dec33651f863f7f747137a13c84c21c700
    publisher: vendor engineer
  zeros:
    repo: github.com/hicann/ops-math
    path: commit message (merge request 3073)
    commit: 64fa66a85564ee325545a5f1820fab66289a2e9d
    publisher: vendor engineer
  diag:
    repo: github.com/Lulili520/ascendc-optim-agent
    path: operaters/DiagPart/docs/perf/round_00{1,2}/*.csv
    commit: 11eb5426234f755828c7a36d5ace7145272456e0
    publisher: community, raw profiler files
  cplx:
    repo: github.com/Lulili520/ascendc-optim-agent
    path: operaters/Complex/docs/perf/round_001/*.csv
    commit: 11eb5426234f755828c7a36d5ace7145272456e0
    publisher: community, raw profiler files
  cums:
    repo: github.com/Lulili520/ascendc-optim-agent
    path: operaters/Cumsum/docs/perf/round_00{1,2}/*.csv
    commit: 11eb5426234f755828c7a36d5ace7145272456e0
    publisher: community, raw profiler files
  probe:
    repo: github.com/hengliao1972/simpler
    path: tests/atomic_probe/cache_preload_usage_guide.md (section 5.3)
    commit: 0e946a1df3e7982b26b968bae04d15b632adf9bd
    publisher: community microbenchmark
  floor:
    repo: github.com/Yihuace/tile-ascendnpu-ops
    path: examples/TileOPs/tileops/kernels/norm/group_norm/group_norm_kernel/perf_opt/opt_log.md (sections 2.1, 2.2)
    commit: bba136770db62f81b71de60a206db76b059c8cbc
    publisher: community tuning log
  bench:
    repo: github.com/hicann/cann-bench
    path: examples/tasks/metadata/910b2.json with examples/tasks/level{1/sqrt,2/add}/cases.csv
    commit: d59d44ca1cf14ed20c1e90cbbcbf4a3747ff84de
    publisher: vendor
runs:
- id: a2_add_case0
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_on_scalar_unit
  family: scalar
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 1239689.1, aiv_time: 1239688.63, vec: 0.015, scalar: 1233742.494, mte2: 5916.341, mte3: 2485.465}
- id: a2_add_case1
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 6909.6, aiv_time: 6909.14, vec: 761.65, scalar: 231.166, mte2: 6208.762, mte3: 2613.205}
- id: a2_add_case2
  soc: Ascend910B1
  source: add
  grade: A
  use: holdout
  structure: add_tiled
  family: copy
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 306.58, aiv_time: 297.14, vec: 15.885, scalar: 8.219, mte2: 215.485, mte3: 54.33}
- id: a2_add_case3
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16384, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 268.5, aiv_time: 261.5, vec: 12.845, scalar: 2.833, mte2: 184.369, mte3: 57.354}
- id: a2_add_case4
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16384, buffers: 2, ub_addr: {x: [0, 98304], y: [32768, 131072], z: [65536, 163840]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 264.02, aiv_time: 257.56, vec: 12.846, scalar: 2.796, mte2: 250.528, mte3: 84.988}
- id: a2_add_case5
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16384, buffers: 2, ub_addr: {x: [0, 98304], y: [32768, 131072], z: [65536, 163840]}, l2_mode_reads: disable, l2_mode_writes: normal}
  measured_us: {task_duration: 187.68, aiv_time: 185.15, vec: 12.846, scalar: 4.479, mte2: 175.997, mte3: 160.291}
- id: a2_add_case6
  soc: Ascend910B1
  source: add
  grade: A
  use: holdout
  structure: add_tiled
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16256, buffers: 2, ub_addr: {x: [0, 65536], y: [32512, 98048], z: [131072, 163584]}, l2_mode_reads: disable, l2_mode_writes: normal}
  measured_us: {task_duration: 184.52, aiv_time: 178.49, vec: 6.954, scalar: 3.424, mte2: 171.611, mte3: 121.442}
- id: 950_add_case0
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_on_scalar_unit
  family: scalar
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [43680], z: [87360]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 1228475.435}
- id: 950_add_case1
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [43680], z: [87360]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 8924.021, vec: 943.362}
- id: 950_add_case2
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: holdout
  structure: add_tiled
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 64, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [43680], z: [87360]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 310.489, vec: 15.465}
- id: 950_add_case4
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 64, tile_elems: 21760, buffers: 2, ub_addr: {x: [0, 131040], y: [43680, 174720], z: [87360, 218400]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 247.665, vec: 10.976}
- id: 950_add_case5
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 64, tile_elems: 21760, buffers: 2, ub_addr: {x: [0, 131040], y: [43680, 174720], z: [87360, 218400]}, l2_mode_reads: disable, l2_mode_writes: normal}
  measured_us: {task_duration: 182.04, vec: 10.997}
- id: a2_read_s1
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 1, tile_cols: 64, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 564.84, mte2: 548.161}
- id: a2_read_s2
  soc: Ascend910B1
  source: copy
  grade: A
  use: holdout
  structure: read_2d
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 64, tile_cols: 64, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 233.54, mte2: 220.772}
- id: a2_read_s3
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 215.82, mte2: 202.657}
- id: a2_read_s4
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12287], cores: 48, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24574, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 275.3, mte2: 259.047}
- id: a2_read_s6
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 4, passes: 4, l2_mode_reads: normal}
  measured_us: {task_duration: 365.74, aiv_time: 354.56}
- id: a2_read_s7
  soc: Ascend910B1
  source: copy
  grade: A
  use: stress
  structure: read_shared
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [6144, 512], cores: 48, rotate: false, l2_mode_reads: disable}
  measured_us: {task_duration: 539.42, mte2: 474.717}
- id: a2_read_s8
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_shared
  family: copy
  clock_mhz: 1850
  params: {dtype: fp16, shape: [6144, 512], cores: 48, rotate: true, l2_mode_reads: disable}
  measured_us: {task_duration: 328.88, mte2: 307.38}
- id: 950_read_s1
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 1, tile_cols: 64, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 884.06, mte2: 881.13}
- id: 950_read_s3
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 188.52, mte2: 185.66}
- id: 950_read_s4
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12287], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24574, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 192.07, mte2: 189.16}
- id: 950_read_s5
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: holdout
  structure: read_2d
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 1, passes: 4, l2_mode_reads: normal}
  measured_us: {task_duration: 741.58, aiv_time: 740.75}
- id: 950_read_s6
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 4, passes: 4, l2_mode_reads: normal}
  measured_us: {task_duration: 354.95, aiv_time: 354.19}
- id: 950_read_s7
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_shared
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 512], cores: 64, rotate: false, l2_mode_reads: disable}
  measured_us: {task_duration: 342.29, mte2: 339.38}
- id: 950_read_s8
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_shared
  family: copy
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 512], cores: 64, rotate: true, l2_mode_reads: disable}
  measured_us: {task_duration: 335.64, mte2: 333.08}
- id: 950_gelu_case1
  soc: Ascend950PR_9589
  source: gelu
  grade: A
  use: holdout
  structure: gelu
  family: copy
  clock_mhz: 1650
  params: {dtype: fp32, shape: [8192, 8192], cores: 64, tile_elems: 8192, buffers: 2, ub_addr: {x: [0, 32768], y: [65536, 98304]}, form: register, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 348.868, vec: 66.277, scalar: 3.03, mte2: 320.543, mte3: 314.547}
- id: a2_bank_s1
  soc: Ascend910B2
  source: bank
  grade: A
  use: calibrate
  structure: add_repeat
  family: vector
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 131072}}
  measured_us: {timed_loop: 47.8}
- id: a2_bank_s2
  soc: Ascend910B2
  source: bank
  grade: A
  use: calibrate
  structure: add_repeat
  family: vector
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 16384, dst: 65536}}
  measured_us: {timed_loop: 83.34}
- id: a2_bank_s3
  soc: Ascend910B2
  source: bank
  grade: A
  use: holdout
  structure: add_repeat
  family: vector
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65536, dst: 82176}}
  measured_us: {timed_loop: 83.34}
- id: a2_bank_s5
  soc: Ascend910B2
  source: bank
  grade: A
  use: stress
  structure: add_repeat
  family: vector
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 16416}}
  measured_us: {timed_loop: 75.02}
- id: a2_bank_s6
  soc: Ascend910B2
  source: bank
  grade: A
  use: holdout
  structure: add_repeat
  family: vector
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 65792}}
  measured_us: {timed_loop: 47.8}
- id: a2_bank_s7
  soc: Ascend910B2
  source: bank
  grade: A
  use: stress
  structure: add_repeat
  family: vector
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 65792}, src0_strides: {block: 0, repeat: 1}}
  measured_us: {timed_loop: 71.68}
- id: a2_bank_s8
  soc: Ascend910B2
  source: bank
  grade: A
  use: stress
  structure: add_repeat
  family: vector
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 65792}, src0_strides: {block: 0, repeat: 8}}
  measured_us: {timed_loop: 47.78}
- id: 950_gm_store_96c_120k
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: calibrate
  structure: gm_store_stream
  family: scalar
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 0}
  measured_us: {issue_phase: 85.888, issue_plus_flush: 114.519}
- id: 950_gm_store_96c_96k
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: holdout
  structure: gm_store_stream
  family: scalar
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 98304, lines_per_core: 1536, stores_per_line: 14, preload_lines: 0}
  measured_us: {issue_phase: 69.141, issue_plus_flush: 96.873}
- id: 950_gm_store_1aiv_120k
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: calibrate
  structure: gm_store_stream
  family: scalar
  params: {cores: 1, core_kinds: 1 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 0}
  measured_us: {issue_phase: 85.329, issue_plus_flush: 113.024}
- id: 950_gm_store_96c_120k_preload
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: stress
  structure: gm_store_stream
  family: scalar
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 16}
  measured_us: {issue_phase: 51.158, issue_plus_flush: 79.636}
- id: 950_gm_store_96c_96k_preload
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: stress
  structure: gm_store_stream
  family: scalar
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 98304, lines_per_core: 1536, stores_per_line: 14, preload_lines: 16}
  measured_us: {issue_phase: 40.696, issue_plus_flush: 68.251}
- id: 950_gm_store_1aiv_120k_preload
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: stress
  structure: gm_store_stream
  family: scalar
  params: {cores: 1, core_kinds: 1 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 16}
  measured_us: {issue_phase: 50.491, issue_plus_flush: 78.114}
- id: a2_diag_gather_128
  soc: Ascend910B2
  source: diag
  grade: A
  use: calibrate
  structure: diag_gather
  family: scalar
  clock_mhz: 1800
  params: {dtype: fp16, n: 128, stride_bytes: 258, cores: 1}
  measured_us: {task_duration: 22.9, aiv_time: 22.377, vec: 0.022, scalar: 21.273, mte2: 0.001, mte3: 0.099}
- id: a2_diag_gather_512
  soc: Ascend910B2
  source: diag
  grade: A
  use: calibrate
  structure: diag_gather
  family: scalar
  clock_mhz: 1800
  params: {dtype: fp16, n: 512, stride_bytes: 1026, cores: 4}
  measured_us: {task_duration: 31.02, aiv_time: 28.205, vec: 0.022, scalar: 28.123, mte2: 0.001, mte3: 0.115}
- id: a2_ub_scalar_interleave
  soc: Ascend910B2
  source: cplx
  grade: A
  use: calibrate
  structure: ub_scalar_interleave
  family: scalar
  clock_mhz: 1800
  params: {dtype: fp16, elems_per_input: 16777216, tile_elems: 4096, cores: 48}
  measured_us: {task_duration: 10271.54, aiv_time: 10189.222, vec: 0.016, scalar: 10162.189, mte2: 32.155, mte3: 15.308}
- id: a2_row_scan_256
  soc: Ascend910B2
  source: cums
  grade: A
  use: calibrate
  structure: row_scan
  family: calls
  clock_mhz: 1800
  params: {dtype: fp16, shape: [8, 1024, 256], cores: 8}
  measured_us: {task_duration: 310.4, aiv_time: 308.132, vec: 48.406, scalar: 110.492, mte2: 243.018, mte3: 126.44}
- id: 950_histogram_scalar
  soc: Ascend950PR_9589
  source: hist
  grade: B
  use: stress
  structure: histogram_scalar
  family: scalar
  clock_mhz: 1650
  params: {dtype: fp32, elems: 1000000, cores: 4, tile_elems: 16383, bins: 100}
  measured_us: {task_duration: 11840, aiv_time: 11839, vec: 0.3, scalar: 11823, mte2: 14.2}
- id: a2_fman_fp32_4096x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: calibrate
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: fp32, shape: [4096, 1024], cores: 40, per_core_elems: 104864, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 27.93}
- id: a2_fman_fp16_4096x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: fp16, shape: [4096, 1024], cores: 40, per_core_elems: 104864, tile_elems: 11264, buffers: 2, vector_ops: [cast_x2, axpy, cast_y]}
  measured_us: {task_duration: 17.09}
- id: a2_fman_int32_4096x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: int32, shape: [4096, 1024], cores: 40, per_core_elems: 104864, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 27.56}
- id: a2_fman_fp32_1024x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: calibrate
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: fp32, shape: [1024, 1024], cores: 40, per_core_elems: 26216, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 10.82}
- id: a2_fman_fp16_1024x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: fp16, shape: [1024, 1024], cores: 40, per_core_elems: 26224, tile_elems: 11264, buffers: 2, vector_ops: [cast_x2, axpy, cast_y]}
  measured_us: {task_duration: 8.08}
- id: a2_fman_int32_1024x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: int32, shape: [1024, 1024], cores: 40, per_core_elems: 26216, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 10.87}
- id: a2_fman_fp32_256x256
  soc: Ascend910B3
  source: fman
  grade: B
  use: calibrate
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: fp32, shape: [256, 256], cores: 40, per_core_elems: 1640, tile_elems: 1640, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 6.34}
- id: a2_fman_fp16_256x256
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: fp16, shape: [256, 256], cores: 40, per_core_elems: 1648, tile_elems: 1648, buffers: 2, vector_ops: [cast_x2, axpy, cast_y]}
  measured_us: {task_duration: 6.27}
- id: a2_fman_int32_256x256
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  family: copy
  clock_mhz: 1800
  params: {dtype: int32, shape: [256, 256], cores: 40, per_core_elems: 1640, tile_elems: 1640, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 6.74}
- id: a2_zero_fill_128MiB
  soc: Ascend910B3
  source: zeros
  grade: B
  use: calibrate
  structure: zero_fill
  family: copy
  params: {dtype: int64, shape: [4096, 4096], cores: 40, tile_bytes: 65536}
  measured_us: {task_duration: 41.56}
- id: a2_empty_1c
  soc: Ascend910B4
  source: floor
  grade: B
  use: calibrate
  structure: empty
  family: launch
  params: {cores: 1}
  measured_us: {task_duration: 1.13}
- id: a2_empty_2c
  soc: Ascend910B4
  source: floor
  grade: B
  use: calibrate
  structure: empty
  family: launch
  params: {cores: 2}
  measured_us: {task_duration: 1.42}
- id: a2_empty_32c
  soc: Ascend910B4
  source: floor
  grade: B
  use: holdout
  structure: empty
  family: launch
  params: {cores: 32}
  measured_us: {task_duration: 2.46}
- id: a2_empty_40c
  soc: Ascend910B4
  source: floor
  grade: B
  use: calibrate
  structure: empty
  family: launch
  params: {cores: 40}
  measured_us: {task_duration: 2.89}
- id: a2_copy_256x4096_40c
  soc: Ascend910B4
  source: floor
  grade: C
  use: sanity
  structure: copy_small
  params: {dtype: fp16, shape: [256, 4096], cores: 40, rows_per_task: 1}
  measured_us: {task_duration: 6.14}
- id: a2_copy_256x4096_29c
  soc: Ascend910B4
  source: floor
  grade: C
  use: sanity
  structure: copy_small
  params: {dtype: fp16, shape: [256, 4096], cores: 29, rows_per_task: 3}
  measured_us: {task_duration: 4.39}
- id: a2_copy_128x6272_32c
  soc: Ascend910B4
  source: floor
  grade: C
  use: sanity
  structure: copy_small
  params: {dtype: fp16, shape: [128, 6272], cores: 32, rows_per_task: 2}
  measured_us: {task_duration: 3.81}
- id: a2_copy_64x7200_32c
  soc: Ascend910B4
  source: floor
  grade: C
  use: sanity
  structure: copy_small
  params: {dtype: fp16, shape: [64, 7200], cores: 32, rows_per_task: 2}
  measured_us: {task_duration: 3.09}
- id: a2_builtin_fman_fp32_4096x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: fp32, shape: [4096, 1024], cores: 40}
  measured_us: {task_duration: 24.21}
- id: a2_builtin_fman_fp16_4096x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: fp16, shape: [4096, 1024], cores: 40}
  measured_us: {task_duration: 14.13}
- id: a2_builtin_fman_bf16_4096x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: bf16, shape: [4096, 1024], cores: 40}
  measured_us: {task_duration: 18.31}
- id: a2_builtin_fman_int32_4096x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: int32, shape: [4096, 1024], cores: 40}
  measured_us: {task_duration: 25.67}
- id: a2_builtin_fman_fp32_1024x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: fp32, shape: [1024, 1024], cores: 40}
  measured_us: {task_duration: 8.65}
- id: a2_builtin_fman_fp16_1024x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: fp16, shape: [1024, 1024], cores: 40}
  measured_us: {task_duration: 5.84}
- id: a2_builtin_fman_bf16_1024x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: bf16, shape: [1024, 1024], cores: 40}
  measured_us: {task_duration: 7.07}
- id: a2_builtin_fman_int32_1024x1024
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: int32, shape: [1024, 1024], cores: 40}
  measured_us: {task_duration: 8.69}
- id: a2_builtin_fman_fp32_256x256
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: fp32, shape: [256, 256], cores: 40}
  measured_us: {task_duration: 3.62}
- id: a2_builtin_fman_fp16_256x256
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: fp16, shape: [256, 256], cores: 32}
  measured_us: {task_duration: 3.23}
- id: a2_builtin_fman_bf16_256x256
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: bf16, shape: [256, 256], cores: 40}
  measured_us: {task_duration: 3.6}
- id: a2_builtin_fman_int32_256x256
  soc: Ascend910B3
  source: fman
  grade: C
  use: sanity
  structure: builtin
  clock_mhz: 1800
  params: {op: y = x1*s + x2, dtype: int32, shape: [256, 256], cores: 40}
  measured_us: {task_duration: 3.63}
- id: a3_builtin_add_fp16_1024x1024
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: add, dtype: fp16, shape: [1024, 1024]}
  measured_us: {kernel_time: 8.18}
- id: a3_builtin_add_fp32_2048x2048
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: add, dtype: fp32, shape: [2048, 2048]}
  measured_us: {kernel_time: 30.32}
- id: a3_builtin_add_bf16_1023x1023
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: add, dtype: bf16, shape: [1023, 1023]}
  measured_us: {kernel_time: 9.44}
- id: a3_builtin_add_int32_512x512
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: add, dtype: int32, shape: [512, 512]}
  measured_us: {kernel_time: 7.62}
- id: a3_builtin_add_fp16_2049x513
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: add, dtype: fp16, shape: [2049, 513]}
  measured_us: {kernel_time: 8.2}
- id: a3_builtin_sqrt_fp16_1024x1024
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: sqrt, dtype: fp16, shape: [1024, 1024]}
  measured_us: {kernel_time: 6.5}
- id: a3_builtin_sqrt_fp32_2048x2048
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: sqrt, dtype: fp32, shape: [2048, 2048]}
  measured_us: {kernel_time: 19.42}
- id: a3_builtin_sqrt_fp16_1023x1023
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: sqrt, dtype: fp16, shape: [1023, 1023]}
  measured_us: {kernel_time: 6.26}
- id: a3_builtin_sqrt_fp16_2049x513
  soc: Ascend910_9362
  source: bench
  grade: C
  use: sanity
  structure: builtin
  params: {op: sqrt, dtype: fp16, shape: [2049, 513]}
  measured_us: {kernel_time: 6.6}
- id: cummin_batched_tiny
  soc: Ascend910B2
  use: calibrate
  structure: everyday.cummin_batched
  family: scalar
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [1, 1, 7], dtype: float16, axis: 2}
  measured_us: {task_duration: 5.14, aiv_time: 4.596, vec: 0.022, scalar: 2.724, mte2: 0.512, mte3: 0.525}
  icache_miss_rate: 0.093
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Cummin/round_000/op_kernel/Cummin_kernel.asc, profile: log/Cummin/round_000/msprof/shape_0}
- id: cummin_batched_small
  soc: Ascend910B2
  use: calibrate
  structure: everyday.cummin_batched
  family: scalar
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [4, 128, 64], dtype: float16, axis: 1}
  measured_us: {task_duration: 724.96, aiv_time: 720.624, vec: 0.022, scalar: 440.644, mte2: 16.785, mte3: 255.232}
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Cummin/round_000/op_kernel/Cummin_kernel.asc, profile: log/Cummin/round_000/msprof/shape_1}
- id: cummin_batched_large
  soc: Ascend910B2
  use: calibrate
  structure: everyday.cummin_batched
  family: scalar
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [16, 512, 600], dtype: float16, axis: 1}
  measured_us: {task_duration: 22122.78, aiv_time: 12749.53, vec: 0.022, scalar: 8024.092, mte2: 124.482, mte3: 4620.536}
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Cummin/round_000/op_kernel/Cummin_kernel.asc, profile: log/Cummin/round_000/msprof/shape_2}
- id: gate_scalar
  soc: Ascend910B2
  use: calibrate
  structure: everyday.gate_scalar
  family: scalar
  launch: first
  grade: A
  params: {shape: [128, 512, 7, 7], dtype: float32}
  measured_us: {task_duration: 2101.704}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/attention910b_policy_data.jsonl, record: CBAMBlockCustom_0, profile: datasets/attention910b_policy_data.jsonl.audit.json}
- id: transpose_add_scatter
  soc: Ascend910B2
  use: calibrate
  structure: everyday.transpose_add_scatter
  family: scalar
  launch: first
  grade: A
  params: {shape: [128, 512, 7, 7], dtype: float32}
  measured_us: {task_duration: 17150.605}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/attention910b_policy_data.jsonl, record: DAModuleCustom_0, profile: datasets/attention910b_policy_data.jsonl.audit.json}
- id: transpose_add_strided
  soc: Ascend910B2
  use: calibrate
  structure: everyday.transpose_add_strided
  family: scalar
  launch: first
  grade: A
  params: {shape: [128, 512, 7, 7], dtype: float32}
  measured_us: {task_duration: 6921.897}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/attention910b_policy_data.jsonl, record: DAModuleCustom_1, profile: datasets/attention910b_policy_data.jsonl.audit.json}
- id: attention_scalar
  soc: Ascend910B2
  use: calibrate
  structure: everyday.attention_scalar
  family: scalar
  launch: first
  grade: A
  params: {shape: [7168, 7, 64], dtype: float32}
  measured_us: {task_duration: 15534.601}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/attention910b_policy_data.jsonl, record: AxialAttentionCustom_0, profile: datasets/attention910b_policy_data.jsonl.audit.json}
  notes: The source launches 7168 blocks, which the port runs in turn on 48 cores.
- id: transpose_add_gather
  soc: Ascend910B2
  use: stress
  structure: everyday.transpose_add_gather
  family: calls
  launch: first
  grade: A
  params: {shape: [128, 512, 7, 7], dtype: float32}
  measured_us: {task_duration: 134.806}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/attention910b_policy_data.jsonl, record: DAModuleCustom_3, profile: datasets/attention910b_policy_data.jsonl.audit.json}
- id: stream_mix_40
  soc: Ascend910B2
  use: calibrate
  structure: everyday.stream_mix
  family: calls
  launch: first
  grade: A
  params: {shape: [8, 128, 256], dtype: float32, blocks: 40}
  measured_us: {task_duration: 30.341}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/mhc910b_policy_data.jsonl, record: StreamMixCustom_0, profile: datasets/mhc910b_policy_data.jsonl.audit.json}
- id: stream_mix_48
  soc: Ascend910B2
  use: calibrate
  structure: everyday.stream_mix
  family: calls
  launch: first
  grade: A
  params: {shape: [8, 128, 256], dtype: float32, blocks: 48}
  measured_us: {task_duration: 26.461}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/mhc910b_policy_data.jsonl, record: StreamMixCustom_1, profile: datasets/mhc910b_policy_data.jsonl.audit.json}
- id: fan_out_rows
  soc: Ascend910B2
  use: calibrate
  structure: everyday.fan_out_rows
  family: calls
  launch: first
  grade: A
  params: {shape: [8, 128, 256], dtype: float32}
  measured_us: {task_duration: 31.461}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/mhc910b_policy_data.jsonl, record: StreamWriteCustom_0, profile: datasets/mhc910b_policy_data.jsonl.audit.json}
- id: fourier_filter
  soc: Ascend910B2
  use: calibrate
  structure: everyday.fourier_filter
  family: calls
  launch: first
  grade: A
  params: {shape: [32, 49, 512], dtype: float32}
  measured_us: {task_duration: 574.803}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/attention910b_policy_data.jsonl, record: GlobalFilterCustom_1, profile: datasets/attention910b_policy_data.jsonl.audit.json}
- id: early_exit
  soc: Ascend910B2
  use: calibrate
  structure: everyday.early_exit
  family: calls
  launch: profiled
  grade: B
  clock_mhz: 1800
  params: {shape: [1], dtype: float16}
  measured_us: {task_duration: 2.56, aiv_time: 1.978, vec: 0.016, scalar: 1.273, mte2: 0.001, mte3: 0.001}
  icache_miss_rate: 0.311
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: operaters/AdjacentDifference/op_kernel/AdjacentDifference_kernel.asc, profile: operaters/AdjacentDifference/docs/perf/round_002}
  notes: The shape is inferred from a profile without any copy. Round 001 took the same path in 2.88 us.
- id: addcmul_large
  soc: Ascend910B2
  use: calibrate
  structure: everyday.addcmul
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [8, 2048, 4096], dtype: float16}
  measured_us: {task_duration: 383.84, vec: 123.2, scalar: 81.9, mte2: 379.1, mte3: 79.6}
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Addcmul/round_001/code_snapshot/Addcmul_kernel.asc, profile: log/Addcmul/round_001/perf_report.md}
  notes: Pipe times are published shares times the duration, so slightly high.
- id: addcmul_medium
  soc: Ascend910B2
  use: calibrate
  structure: everyday.addcmul
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [1, 1024, 4096], dtype: float16}
  measured_us: {task_duration: 20.1}
  pipe_shares: {vec: 0.4291, scalar: 0.3815, mte2: 0.8617, mte3: 0.1615}
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Addcmul/round_001/code_snapshot/Addcmul_kernel.asc, profile: log/Addcmul/round_001/perf_report.md}
- id: addcmul_small
  soc: Ascend910B2
  use: calibrate
  structure: everyday.addcmul
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [1, 512, 1001], dtype: float16}
  measured_us: {task_duration: 5.96}
  pipe_shares: {vec: 0.2545, scalar: 0.6467, mte2: 0.4482, mte3: 0.0866}
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Addcmul/round_001/code_snapshot/Addcmul_kernel.asc, profile: log/Addcmul/round_001/perf_report.md}
- id: layer_norm
  soc: Ascend910B2
  use: calibrate
  structure: everyday.layer_norm
  family: copy
  launch: first
  grade: A
  params: {shape: [16, 64, 256, 256], dtype: float32}
  measured_us: {task_duration: 914.102}
  source: {repo: github.com/Lulili520/ascendc-optim, commit: ccbb4748d86abcb33a7cf9cc206feced6d654517, path: datasets/kernel_policy_data.jsonl, record: LayerNormCustom_0, profile: datasets/kernel_policy_data.jsonl.audit.json}
- id: erfc_large
  soc: Ascend910B2
  use: calibrate
  structure: everyday.erfc
  family: vector
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [8, 2048, 4096], dtype: float16}
  measured_us: {task_duration: 1035.36, aiv_time: 1033.4, vec: 985.1, scalar: 102.7, mte2: 90.5, mte3: 63.2}
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Erfc/round_004/code_snapshot/Erfc_kernel.asc, profile: log/Erfc/round_004/perf_report.md}
  notes: Pipe times are published shares times aiv_time.
- id: erfc_small
  soc: Ascend910B2
  use: calibrate
  structure: everyday.erfc
  family: vector
  launch: profiled
  grade: A
  clock_mhz: 1800
  params: {shape: [2, 4096], dtype: float16}
  measured_us: {task_duration: 4.46}
  source: {repo: github.com/Lulili520/ascendc-optim-agent, commit: 11eb5426234f755828c7a36d5ace7145272456e0, path: log/Erfc/round_004/code_snapshot/Erfc_kernel.asc, profile: log/Erfc/round_004/perf_report.md}
- id: relu_b1
  soc: Ascend910B4
  use: calibrate
  structure: everyday.relu
  family: copy
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [1, 12, 256, 32], dtype: float16, l2: warm}
  measured_us: {task_duration: 1.94, aiv_time: 1.083, vec: 0.075, scalar: 0.771, mte2: 0.183, mte3: 0.198}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: e07f251b3f1e7b440d909f1424e137b60bd40f74, path: operators/relu/reports/raw/ascendc_b1/PROF_000001_20260716125414240_00213507NBEEOCMF/mindstudio_profiler_output/op_summary_20260716125419.csv, kernel: operators/relu/ascendc/src/relu_kernel.asc}
- id: relu_b8
  soc: Ascend910B4
  use: calibrate
  structure: everyday.relu
  family: copy
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [8, 12, 256, 32], dtype: float16, l2: warm}
  measured_us: {task_duration: 2.96, aiv_time: 1.868, vec: 0.296, scalar: 1.295, mte2: 0.773, mte3: 0.895}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: e07f251b3f1e7b440d909f1424e137b60bd40f74, path: operators/relu/reports/raw/ascendc_b8/PROF_000001_20260716125452049_00214737CABJDDCA/mindstudio_profiler_output/op_summary_20260716125457.csv, kernel: operators/relu/ascendc/src/relu_kernel.asc}
- id: relu_b64
  soc: Ascend910B4
  use: calibrate
  structure: everyday.relu
  family: copy
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [64, 12, 256, 32], dtype: float16, l2: warm}
  measured_us: {task_duration: 9.48, aiv_time: 8.249, vec: 2.251, scalar: 5.332, mte2: 7.085, mte3: 7.277}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: e07f251b3f1e7b440d909f1424e137b60bd40f74, path: operators/relu/reports/raw/ascendc_b64/PROF_000001_20260716125528230_00215897HFBPMHFJ/mindstudio_profiler_output/op_summary_20260716125533.csv, kernel: operators/relu/ascendc/src/relu_kernel.asc}
- id: row_divide_b1
  soc: Ascend910B4
  use: calibrate
  structure: everyday.row_divide
  family: calls
  launch: repeated
  grade: B
  clock_mhz: 1650
  params: {shape: [1, 12, 256, 256], dtype: float16, l2: warm}
  measured_us: {task_duration: 12.8, aiv_time: 10.837, vec: 4.893, scalar: 9.811, mte2: 1.374, mte3: 0.914}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: e07f251b3f1e7b440d909f1424e137b60bd40f74, path: operators/div/reports/raw/ascendc_b1/PROF_000001_20260716125317904_00211855GCACJFKQ/mindstudio_profiler_output/op_summary_20260716125323.csv, kernel: operators/div/ascendc/src/div_kernel.asc}
  notes: The profile may be of a sibling kernel that makes the same calls but fills a separate buffer.
- id: row_divide_b16
  soc: Ascend910B4
  use: calibrate
  structure: everyday.row_divide
  family: calls
  launch: repeated
  grade: B
  clock_mhz: 1650
  params: {shape: [16, 12, 256, 256], dtype: float16, l2: warm}
  measured_us: {task_duration: 151.253, aiv_time: 148.679, vec: 78.049, scalar: 136.338, mte2: 21.844, mte3: 14.719}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: e07f251b3f1e7b440d909f1424e137b60bd40f74, path: operators/div/reports/raw/ascendc_b16/PROF_000001_20260716125346042_00213052APPHCIOF/mindstudio_profiler_output/op_summary_20260716125351.csv, kernel: operators/div/ascendc/src/div_kernel.asc}
  notes: The profile may be of a sibling kernel that makes the same calls but fills a separate buffer.
- id: expand_rows_b1
  soc: Ascend910B4
  use: calibrate
  structure: everyday.expand_rows
  family: calls
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [256, 384], dtype: float16, l2: warm}
  measured_us: {task_duration: 10.815}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: bac1e3ebb30771808aa5db7d4ed3af9bb6f7b622, path: operators/expand/reports/parsed/ascendc_b1.json, kernel: operators/expand/ascendc/src/expand_kernel.asc}
- id: expand_rows_b4
  soc: Ascend910B4
  use: calibrate
  structure: everyday.expand_rows
  family: calls
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [1024, 384], dtype: float16, l2: warm}
  measured_us: {task_duration: 12.419}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: bac1e3ebb30771808aa5db7d4ed3af9bb6f7b622, path: operators/expand/reports/parsed/ascendc_b4.json, kernel: operators/expand/ascendc/src/expand_kernel.asc}
- id: expand_rows_b64
  soc: Ascend910B4
  use: calibrate
  structure: everyday.expand_rows
  family: calls
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [16384, 384], dtype: float16, l2: warm}
  measured_us: {task_duration: 171.32}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: bac1e3ebb30771808aa5db7d4ed3af9bb6f7b622, path: operators/expand/reports/parsed/ascendc_b64.json, kernel: operators/expand/ascendc/src/expand_kernel.asc}
- id: row_softmax_b1
  soc: Ascend910B4
  use: calibrate
  structure: everyday.row_softmax
  family: calls
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [256, 32], dtype: float16, l2: warm}
  measured_us: {task_duration: 6.92}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: d8e10e65f926c7928a7a1ec7ae65c58fe09216f2, path: operators/softmax/reports/parsed/ascendc_b1.json, kernel: operators/softmax/ascendc/src/softmax_kernel.asc}
- id: row_softmax_b16
  soc: Ascend910B4
  use: calibrate
  structure: everyday.row_softmax
  family: calls
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [4096, 32], dtype: float16, l2: warm}
  measured_us: {task_duration: 79.199}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: c17cdbebd41aa17ac219fff560870077d7508efc, path: operators/softmax/reports/parsed/ascendc_b16.json, kernel: operators/softmax/ascendc/src/softmax_kernel.asc}
- id: equal_unpack_b1
  soc: Ascend910B4
  use: calibrate
  structure: everyday.equal_unpack
  family: scalar
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [1, 256, 384], dtype: float16, l2: warm}
  measured_us: {task_duration: 41.966}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: bac1e3ebb30771808aa5db7d4ed3af9bb6f7b622, path: operators/equal/reports/parsed/ascendc_b1.json, kernel: operators/equal/ascendc/src/equal_kernel.asc}
- id: equal_unpack_b16
  soc: Ascend910B4
  use: calibrate
  structure: everyday.equal_unpack
  family: scalar
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [16, 256, 384], dtype: float16, l2: warm}
  measured_us: {task_duration: 403.33}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: bac1e3ebb30771808aa5db7d4ed3af9bb6f7b622, path: operators/equal/reports/parsed/ascendc_b16.json, kernel: operators/equal/ascendc/src/equal_kernel.asc}
- id: where_scalar_b1
  soc: Ascend910B4
  use: calibrate
  structure: everyday.where_scalar
  family: scalar
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [1, 256, 384], dtype: float16, l2: warm}
  measured_us: {task_duration: 238.94}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: bac1e3ebb30771808aa5db7d4ed3af9bb6f7b622, path: operators/where/reports/parsed/ascendc_b1.json, kernel: operators/where/ascendc/src/where_kernel.asc}
- id: where_scalar_b8
  soc: Ascend910B4
  use: calibrate
  structure: everyday.where_scalar
  family: scalar
  launch: repeated
  grade: A
  clock_mhz: 1650
  params: {shape: [8, 256, 384], dtype: float16, l2: warm}
  measured_us: {task_duration: 1187.27}
  source: {repo: github.com/BobbyWeng/cannbot-ascendc-vs-pypto, commit: bac1e3ebb30771808aa5db7d4ed3af9bb6f7b622, path: operators/where/reports/parsed/ascendc_b8.json, kernel: operators/where/ascendc/src/where_kernel.asc}
- id: ftrl_step_1024
  soc: Ascend910B3
  use: calibrate
  structure: everyday.ftrl_step
  family: vector
  launch: profiled
  grade: B
  params: {shape: [1024], dtype: float32, l2: cold}
  measured_us: {task_duration: 3.51}
  source: {repo: github.com/hicann/ops-nn, commit: c1dc9a7b60d37e2bb1bb7d6fddfbd83be9cfda95, path: commit message (merge request 6163), kernel: experimental/optim/apply_ftrl/op_kernel/apply_ftrl_kernel.h}
  notes: The L1 weight is not stated, and is taken as non-zero.
- id: ftrl_step_131072
  soc: Ascend910B3
  use: calibrate
  structure: everyday.ftrl_step
  family: vector
  launch: profiled
  grade: B
  params: {shape: [131072], dtype: float32, l2: cold}
  measured_us: {task_duration: 7.61}
  source: {repo: github.com/hicann/ops-nn, commit: c1dc9a7b60d37e2bb1bb7d6fddfbd83be9cfda95, path: commit message (merge request 6163), kernel: experimental/optim/apply_ftrl/op_kernel/apply_ftrl_kernel.h}
  notes: The L1 weight is not stated, and is taken as non-zero.
- id: ftrl_step_1048576
  soc: Ascend910B3
  use: calibrate
  structure: everyday.ftrl_step
  family: vector
  launch: profiled
  grade: B
  params: {shape: [1048576], dtype: float16, l2: cold}
  measured_us: {task_duration: 22.08}
  source: {repo: github.com/hicann/ops-nn, commit: c1dc9a7b60d37e2bb1bb7d6fddfbd83be9cfda95, path: commit message (merge request 6163), kernel: experimental/optim/apply_ftrl/op_kernel/apply_ftrl_kernel.h}
  notes: The L1 weight is not stated, and is taken as non-zero.
- id: fractal_layout_950_144
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.fractal_layout_950
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1650
  params: {shape: [8192, 8192], dtype: float16, l2: cold, pitch: 144}
  measured_us: {task_duration: 141.691, aiv_time: 140.89, vec: 45.25, scalar: 2.638, mte2: 134.915, mte3: 104.571}
  source: {repo: github.com/cannmirror/asc-devkit, commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1, path: examples/01_simd_cpp_api/05_best_practices/04_memory_access/bank_conflict_nd2nz/README.md, kernel: examples/01_simd_cpp_api/05_best_practices/04_memory_access/bank_conflict_nd2nz/bank_conflict_nd2nz.asc}
- id: fractal_layout_950_145
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.fractal_layout_950
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1650
  params: {shape: [8192, 8192], dtype: float16, l2: cold, pitch: 145}
  measured_us: {task_duration: 140.403, aiv_time: 139.68, vec: 9.14, scalar: 2.765, mte2: 135.115, mte3: 116.921}
  source: {repo: github.com/cannmirror/asc-devkit, commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1, path: examples/01_simd_cpp_api/05_best_practices/04_memory_access/bank_conflict_nd2nz/README.md, kernel: examples/01_simd_cpp_api/05_best_practices/04_memory_access/bank_conflict_nd2nz/bank_conflict_nd2nz.asc}
- id: softmax_library_950
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.softmax_library_950
  family: calls
  launch: first
  grade: A
  params: {shape: [256, 2048], dtype: float32, l2: cold}
  measured_us: {task_duration: 10.637, vec: 3.286, scalar: 2.138, mte2: 2.93, mte3: 1.091}
  source: {repo: github.com/hicann/cann-samples, commit: a934ed961db39999427f80612f6dd4c821822811, path: Samples/2_Performance/softmax_regbase_story/README.md, kernel: Samples/2_Performance/softmax_regbase_story/src/0_membase.asc}
  notes: The mean of 3 processes that each launch once. The chip is given only as a 950PR.
- id: softmax_three_passes_950
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.softmax_three_passes_950
  family: vector
  launch: first
  grade: A
  params: {shape: [256, 2048], dtype: float32, l2: cold}
  measured_us: {task_duration: 8.584, vec: 2.823, scalar: 1.221, mte2: 3.002, mte3: 1.145}
  source: {repo: github.com/hicann/cann-samples, commit: a934ed961db39999427f80612f6dd4c821822811, path: Samples/2_Performance/softmax_regbase_story/README.md, kernel: Samples/2_Performance/softmax_regbase_story/src/1_vf_fused.asc}
  notes: The mean of 3 processes that each launch once. The chip is given only as a 950PR.
- id: floor_mod_950
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.floor_mod_950
  family: vector
  launch: profiled
  grade: A
  params: {shape: [8192, 8192], dtype: int32, l2: cold}
  measured_us: {task_duration: 525.736, aiv_time: 515.723, vec: 509.987, scalar: 2.419, mte2: 217.341, mte3: 62.274}
  source: {repo: github.com/cannmirror/asc-devkit, commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1, path: examples/05_simd_simt_hybrid/02_best_practices/simd_simt_high_performance/README.md, kernel: examples/05_simd_simt_hybrid/02_best_practices/simd_simt_high_performance/floor_mod.asc}
- id: long_chain_950_half
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.long_chain_950
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1650
  params: {shape: [8192, 8192], dtype: float32, l2: cold, lanes: 32, split: false}
  measured_us: {task_duration: 334.437, aiv_time: 333.47, vec: 244.299, scalar: 3.108, mte2: 275.719, mte3: 252.305}
  source: {repo: github.com/cannmirror/asc-devkit, commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1, path: examples/01_simd_cpp_api/05_best_practices/02_reg_compute/gelu_eltwise_high_performance/README.md, kernel: examples/01_simd_cpp_api/05_best_practices/02_reg_compute/gelu_eltwise_high_performance/gelu_eltwise.asc}
- id: long_chain_950_full
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.long_chain_950
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1650
  params: {shape: [8192, 8192], dtype: float32, l2: cold, lanes: 64, split: false}
  measured_us: {task_duration: 324.862, aiv_time: 324.09, vec: 125.203, scalar: 3.187, mte2: 292.819, mte3: 280.044}
  source: {repo: github.com/cannmirror/asc-devkit, commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1, path: examples/01_simd_cpp_api/05_best_practices/02_reg_compute/gelu_eltwise_high_performance/README.md, kernel: examples/01_simd_cpp_api/05_best_practices/02_reg_compute/gelu_eltwise_high_performance/gelu_eltwise.asc}
- id: long_chain_950_split
  soc: Ascend950PR_9589
  use: calibrate
  structure: everyday.long_chain_950
  family: copy
  launch: profiled
  grade: A
  clock_mhz: 1650
  params: {shape: [8192, 8192], dtype: float32, l2: cold, lanes: 64, split: true}
  measured_us: {task_duration: 324.039, aiv_time: 323.32, vec: 97.184, scalar: 3.21, mte2: 292.68, mte3: 279.178}
  source: {repo: github.com/cannmirror/asc-devkit, commit: 0da921b91aeb2abdc6e8d74423b0bbe7040c3fd1, path: examples/01_simd_cpp_api/05_best_practices/02_reg_compute/gelu_eltwise_high_performance/README.md, kernel: examples/01_simd_cpp_api/05_best_practices/02_reg_compute/gelu_eltwise_high_performance/gelu_eltwise.asc}
