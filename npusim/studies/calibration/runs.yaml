# Published timings of vector-core kernels on real chips, in microseconds; none is simulated.
# They were measured by the authors of each `source`. docs/accuracy.md describes the format.
# Where a source does not name its chip, `soc` is the one that matches its core count and clock.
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
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 1239689.1, aiv_time: 1239688.63, vec: 0.015, scalar: 1233742.494, mte2: 5916.341, mte3: 2485.465}
- id: a2_add_case1
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 6909.6, aiv_time: 6909.14, vec: 761.65, scalar: 231.166, mte2: 6208.762, mte3: 2613.205}
- id: a2_add_case2
  soc: Ascend910B1
  source: add
  grade: A
  use: holdout
  structure: add_tiled
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 306.58, aiv_time: 297.14, vec: 15.885, scalar: 8.219, mte2: 215.485, mte3: 54.33}
- id: a2_add_case3
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16384, buffers: 1, ub_addr: {x: [0], y: [32768], z: [65536]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 268.5, aiv_time: 261.5, vec: 12.845, scalar: 2.833, mte2: 184.369, mte3: 57.354}
- id: a2_add_case4
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16384, buffers: 2, ub_addr: {x: [0, 98304], y: [32768, 131072], z: [65536, 163840]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 264.02, aiv_time: 257.56, vec: 12.846, scalar: 2.796, mte2: 250.528, mte3: 84.988}
- id: a2_add_case5
  soc: Ascend910B1
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16384, buffers: 2, ub_addr: {x: [0, 98304], y: [32768, 131072], z: [65536, 163840]}, l2_mode_reads: disable, l2_mode_writes: normal}
  measured_us: {task_duration: 187.68, aiv_time: 185.15, vec: 12.846, scalar: 4.479, mte2: 175.997, mte3: 160.291}
- id: a2_add_case6
  soc: Ascend910B1
  source: add
  grade: A
  use: holdout
  structure: add_tiled
  clock_mhz: 1850
  params: {dtype: fp16, shape: [8192, 8192], cores: 48, tile_elems: 16256, buffers: 2, ub_addr: {x: [0, 65536], y: [32512, 98048], z: [131072, 163584]}, l2_mode_reads: disable, l2_mode_writes: normal}
  measured_us: {task_duration: 184.52, aiv_time: 178.49, vec: 6.954, scalar: 3.424, mte2: 171.611, mte3: 121.442}
- id: 950_add_case0
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_on_scalar_unit
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [43680], z: [87360]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 1228475.435}
- id: 950_add_case1
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 1, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [43680], z: [87360]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 8924.021, vec: 943.362}
- id: 950_add_case2
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: holdout
  structure: add_tiled
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 64, tile_elems: 4096, buffers: 1, ub_addr: {x: [0], y: [43680], z: [87360]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 310.489, vec: 15.465}
- id: 950_add_case4
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 64, tile_elems: 21760, buffers: 2, ub_addr: {x: [0, 131040], y: [43680, 174720], z: [87360, 218400]}, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 247.665, vec: 10.976}
- id: 950_add_case5
  soc: Ascend950PR_9589
  source: add
  grade: A
  use: calibrate
  structure: add_tiled
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 8192], cores: 64, tile_elems: 21760, buffers: 2, ub_addr: {x: [0, 131040], y: [43680, 174720], z: [87360, 218400]}, l2_mode_reads: disable, l2_mode_writes: normal}
  measured_us: {task_duration: 182.04, vec: 10.997}
- id: a2_read_s1
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 1, tile_cols: 64, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 564.84, mte2: 548.161}
- id: a2_read_s2
  soc: Ascend910B1
  source: copy
  grade: A
  use: holdout
  structure: read_2d
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 64, tile_cols: 64, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 233.54, mte2: 220.772}
- id: a2_read_s3
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 215.82, mte2: 202.657}
- id: a2_read_s4
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12287], cores: 48, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24574, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 275.3, mte2: 259.047}
- id: a2_read_s6
  soc: Ascend910B1
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1850
  params: {dtype: fp16, shape: [12288, 12288], cores: 48, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 4, passes: 4, l2_mode_reads: normal}
  measured_us: {task_duration: 365.74, aiv_time: 354.56}
- id: a2_read_s7
  soc: Ascend910B1
  source: copy
  grade: A
  use: stress
  structure: read_shared
  clock_mhz: 1850
  params: {dtype: fp16, shape: [6144, 512], cores: 48, rotate: false, l2_mode_reads: disable}
  measured_us: {task_duration: 539.42, mte2: 474.717}
- id: a2_read_s8
  soc: Ascend910B1
  source: copy
  grade: A
  use: stress
  structure: read_shared
  clock_mhz: 1850
  params: {dtype: fp16, shape: [6144, 512], cores: 48, rotate: true, l2_mode_reads: disable}
  measured_us: {task_duration: 328.88, mte2: 307.38}
- id: 950_read_s1
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 1, tile_cols: 64, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 884.06, mte2: 881.13}
- id: 950_read_s3
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 188.52, mte2: 185.66}
- id: 950_read_s4
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12287], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24574, col_slices: 1, passes: 1, l2_mode_reads: normal}
  measured_us: {task_duration: 192.07, mte2: 189.16}
- id: 950_read_s5
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: holdout
  structure: read_2d
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 1, passes: 4, l2_mode_reads: normal}
  measured_us: {task_duration: 741.58, aiv_time: 740.75}
- id: 950_read_s6
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: calibrate
  structure: read_2d
  clock_mhz: 1650
  params: {dtype: fp16, shape: [12288, 12288], cores: 64, tile_rows: 64, tile_cols: 1024, gm_pitch_bytes: 24576, col_slices: 4, passes: 4, l2_mode_reads: normal}
  measured_us: {task_duration: 354.95, aiv_time: 354.19}
- id: 950_read_s7
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: stress
  structure: read_shared
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 512], cores: 64, rotate: false, l2_mode_reads: disable}
  measured_us: {task_duration: 342.29, mte2: 339.38}
- id: 950_read_s8
  soc: Ascend950PR_9589
  source: copy
  grade: A
  use: stress
  structure: read_shared
  clock_mhz: 1650
  params: {dtype: fp16, shape: [8192, 512], cores: 64, rotate: true, l2_mode_reads: disable}
  measured_us: {task_duration: 335.64, mte2: 333.08}
- id: 950_gelu_case1
  soc: Ascend950PR_9589
  source: gelu
  grade: A
  use: holdout
  structure: gelu
  clock_mhz: 1650
  params: {dtype: fp32, shape: [8192, 8192], cores: 64, tile_elems: 8192, buffers: 2, ub_addr: {x: [0, 32768], y: [65536, 98304]}, form: register, l2_mode_reads: normal, l2_mode_writes: normal}
  measured_us: {task_duration: 348.868, vec: 66.277, scalar: 3.03, mte2: 320.543, mte3: 314.547}
- id: a2_bank_s1
  soc: Ascend910B2
  source: bank
  grade: A
  use: calibrate
  structure: add_repeat
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 131072}}
  measured_us: {timed_loop: 47.8}
- id: a2_bank_s2
  soc: Ascend910B2
  source: bank
  grade: A
  use: calibrate
  structure: add_repeat
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 16384, dst: 65536}}
  measured_us: {timed_loop: 83.34}
- id: a2_bank_s3
  soc: Ascend910B2
  source: bank
  grade: A
  use: holdout
  structure: add_repeat
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65536, dst: 82176}}
  measured_us: {timed_loop: 83.34}
- id: a2_bank_s5
  soc: Ascend910B2
  source: bank
  grade: A
  use: stress
  structure: add_repeat
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 16416}}
  measured_us: {timed_loop: 75.02}
- id: a2_bank_s6
  soc: Ascend910B2
  source: bank
  grade: A
  use: holdout
  structure: add_repeat
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 65792}}
  measured_us: {timed_loop: 47.8}
- id: a2_bank_s7
  soc: Ascend910B2
  source: bank
  grade: A
  use: stress
  structure: add_repeat
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 65792}, src0_strides: {block: 0, repeat: 1}}
  measured_us: {timed_loop: 71.68}
- id: a2_bank_s8
  soc: Ascend910B2
  source: bank
  grade: A
  use: stress
  structure: add_repeat
  params: {dtype: fp32, elems: 4096, iterations: 1000, cores: 1, ub_addr: {src0: 0, src1: 65792, dst: 65792}, src0_strides: {block: 0, repeat: 8}}
  measured_us: {timed_loop: 47.78}
- id: 950_gm_store_96c_120k
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: calibrate
  structure: gm_store_stream
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 0}
  measured_us: {issue_phase: 85.888, issue_plus_flush: 114.519}
- id: 950_gm_store_96c_96k
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: holdout
  structure: gm_store_stream
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 98304, lines_per_core: 1536, stores_per_line: 14, preload_lines: 0}
  measured_us: {issue_phase: 69.141, issue_plus_flush: 96.873}
- id: 950_gm_store_1aiv_120k
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: calibrate
  structure: gm_store_stream
  params: {cores: 1, core_kinds: 1 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 0}
  measured_us: {issue_phase: 85.329, issue_plus_flush: 113.024}
- id: 950_gm_store_96c_120k_preload
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: stress
  structure: gm_store_stream
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 16}
  measured_us: {issue_phase: 51.158, issue_plus_flush: 79.636}
- id: 950_gm_store_96c_96k_preload
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: stress
  structure: gm_store_stream
  params: {cores: 96, core_kinds: 32 AIC + 64 AIV, bytes_per_core: 98304, lines_per_core: 1536, stores_per_line: 14, preload_lines: 16}
  measured_us: {issue_phase: 40.696, issue_plus_flush: 68.251}
- id: 950_gm_store_1aiv_120k_preload
  soc: Ascend950PR_9589
  source: probe
  grade: A
  use: stress
  structure: gm_store_stream
  params: {cores: 1, core_kinds: 1 AIV, bytes_per_core: 122880, lines_per_core: 1920, stores_per_line: 14, preload_lines: 16}
  measured_us: {issue_phase: 50.491, issue_plus_flush: 78.114}
- id: a2_diag_gather_128
  soc: Ascend910B2
  source: diag
  grade: A
  use: calibrate
  structure: diag_gather
  clock_mhz: 1800
  params: {dtype: fp16, n: 128, stride_bytes: 258, cores: 1}
  measured_us: {task_duration: 22.9, aiv_time: 22.377, vec: 0.022, scalar: 21.273, mte2: 0.001, mte3: 0.099}
- id: a2_diag_gather_512
  soc: Ascend910B2
  source: diag
  grade: A
  use: calibrate
  structure: diag_gather
  clock_mhz: 1800
  params: {dtype: fp16, n: 512, stride_bytes: 1026, cores: 4}
  measured_us: {task_duration: 31.02, aiv_time: 28.205, vec: 0.022, scalar: 28.123, mte2: 0.001, mte3: 0.115}
- id: a2_ub_scalar_interleave
  soc: Ascend910B2
  source: cplx
  grade: A
  use: calibrate
  structure: ub_scalar_interleave
  clock_mhz: 1800
  params: {dtype: fp16, elems_per_input: 16777216, tile_elems: 4096, cores: 48}
  measured_us: {task_duration: 10271.54, aiv_time: 10189.222, vec: 0.016, scalar: 10162.189, mte2: 32.155, mte3: 15.308}
- id: a2_row_scan_256
  soc: Ascend910B2
  source: cums
  grade: A
  use: calibrate
  structure: row_scan
  clock_mhz: 1800
  params: {dtype: fp16, shape: [8, 1024, 256], cores: 8}
  measured_us: {task_duration: 310.4, aiv_time: 308.132, vec: 48.406, scalar: 110.492, mte2: 243.018, mte3: 126.44}
- id: 950_histogram_scalar
  soc: Ascend950PR_9589
  source: hist
  grade: B
  use: stress
  structure: histogram_scalar
  clock_mhz: 1650
  params: {dtype: fp32, elems: 1000000, cores: 4, tile_elems: 16383, bins: 100}
  measured_us: {task_duration: 11840, aiv_time: 11839, vec: 0.3, scalar: 11823, mte2: 14.2}
- id: a2_fman_fp32_4096x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: calibrate
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: fp32, shape: [4096, 1024], cores: 40, per_core_elems: 104864, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 27.93}
- id: a2_fman_fp16_4096x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: fp16, shape: [4096, 1024], cores: 40, per_core_elems: 104864, tile_elems: 11264, buffers: 2, vector_ops: [cast_x2, axpy, cast_y]}
  measured_us: {task_duration: 17.09}
- id: a2_fman_int32_4096x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: int32, shape: [4096, 1024], cores: 40, per_core_elems: 104864, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 27.56}
- id: a2_fman_fp32_1024x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: calibrate
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: fp32, shape: [1024, 1024], cores: 40, per_core_elems: 26216, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 10.82}
- id: a2_fman_fp16_1024x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: fp16, shape: [1024, 1024], cores: 40, per_core_elems: 26224, tile_elems: 11264, buffers: 2, vector_ops: [cast_x2, axpy, cast_y]}
  measured_us: {task_duration: 8.08}
- id: a2_fman_int32_1024x1024
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: int32, shape: [1024, 1024], cores: 40, per_core_elems: 26216, tile_elems: 7504, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 10.87}
- id: a2_fman_fp32_256x256
  soc: Ascend910B3
  source: fman
  grade: B
  use: calibrate
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: fp32, shape: [256, 256], cores: 40, per_core_elems: 1640, tile_elems: 1640, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 6.34}
- id: a2_fman_fp16_256x256
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: fp16, shape: [256, 256], cores: 40, per_core_elems: 1648, tile_elems: 1648, buffers: 2, vector_ops: [cast_x2, axpy, cast_y]}
  measured_us: {task_duration: 6.27}
- id: a2_fman_int32_256x256
  soc: Ascend910B3
  source: fman
  grade: B
  use: holdout
  structure: fused_mul_add_n
  clock_mhz: 1800
  params: {dtype: int32, shape: [256, 256], cores: 40, per_core_elems: 1640, tile_elems: 1640, buffers: 2, vector_ops: [muls, add]}
  measured_us: {task_duration: 6.74}
- id: a2_zero_fill_128MiB
  soc: Ascend910B3
  source: zeros
  grade: B
  use: calibrate
  structure: zero_fill
  params: {dtype: int64, shape: [4096, 4096], cores: 40, tile_bytes: 65536}
  measured_us: {task_duration: 41.56}
- id: a2_empty_1c
  soc: Ascend910B4
  source: floor
  grade: B
  use: calibrate
  structure: empty
  params: {cores: 1}
  measured_us: {task_duration: 1.13}
- id: a2_empty_2c
  soc: Ascend910B4
  source: floor
  grade: B
  use: calibrate
  structure: empty
  params: {cores: 2}
  measured_us: {task_duration: 1.42}
- id: a2_empty_32c
  soc: Ascend910B4
  source: floor
  grade: B
  use: holdout
  structure: empty
  params: {cores: 32}
  measured_us: {task_duration: 2.46}
- id: a2_empty_40c
  soc: Ascend910B4
  source: floor
  grade: B
  use: calibrate
  structure: empty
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
