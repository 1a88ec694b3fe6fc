# Ascend 950PR and 950DT. What is not stated here is not published for it, and is as on A2.
format_version: 1
borrows: a2
soc: Ascend950PR_9589
description: Ascend 950PR and 950DT
confidence: calibrated
sources:
  rate: "The .ini file's memory rate times the clock and the AI Cores (32 on full-size parts)"

arch: 3510
cores: 64
clock_mhz: 1650
features:
  bfloat16: true
  byte_copy: {value: true, basis: documented, source: "[devkit]"}
  vector_registers: {value: true, basis: documented, source: "[devkit]"}
  shared_line_writes: {value: false, source: "[ops-math] blames lost writes on it; not proven"}
ub:
  bytes: 253952
  hidden_bytes: {value: 8192, basis: documented, source: "[devkit]"}
  scratch_bytes: {value: 8192, basis: documented, source: "[devkit]"}
  bank_groups: {value: 0, source: "[devkit] gives no cost for a conflict; dense layouts differ by about 10%"}
  bank_span_bytes: {value: 65536, source: "unused without bank groups"}
  read_write_conflict_cycles: {value: 0, source: "unused without bank groups"}
  register_groups: {value: 8, basis: documented, source: "[devkit]"}
launch:
  start_ns: {value: 200, basis: documented, range: [150, 1200], source: "[samples]: scheduling and hardware start-up"}
  fetch_ns: {value: 550, range: [300, 1100], source: "as on A2"}
  cold_ns: {value: 1075, basis: fitted, range: [913.8, 1264], limits: [300, 1500], source: "[runs]"}
  first_ns: {value: 2037, basis: fitted, range: [1602, 2589], limits: [1000, 8000], source: "[runs]"}
  queues_ns: {value: 500, range: [200, 900], source: "as on A2"}
  per_core_ns: {value: 10, basis: measured, range: [5, 20], source: "[devkit] simd_simt_grid_dim_config sample"}
  finish_ns: {value: 500, basis: documented, range: [400, 1200], source: "[samples]"}
  tiling_ns: {value: 500, range: [100, 1000], source: "[samples]: about 1 us with its copy"}
scalar:
  dispatch_cycles: {value: 2.2, range: [1, 4], source: "as on A2"}
  queue_call_cycles: {value: 20, range: [4, 60], source: "as on A2"}
  count_cycles: {value: 18, range: [4, 44], source: "as on A2"}
  op_cycles: {value: 1, range: [0.5, 2], source: "[cfg] issues two a cycle"}
  multiply_cycles: {value: 2, range: [1, 4], source: "as on A2"}
  float_cycles: {value: 4, basis: measured, range: [1, 6], source: "[box]: a dependent add"}
  branch_cycles: {value: 4, basis: measured, range: [2, 12], source: "[box]: an empty loop's trip"}
  stack_cycles: {value: 4, basis: measured, range: [2, 8], source: "[box]: a DCache hit"}
  ub_load_cycles: {value: 3, range: [1, 11], source: "as on A2"}
  ub_load_wait_cycles: {value: 11.65, basis: fitted, range: [10.01, 13.56], limits: [5, 30], source: "[runs]"}
  in_place_cycles: {value: 8, range: [0, 12], source: "as on A2"}
  gm_access_cycles: {value: 3, basis: measured, range: [2, 8], source: "[probe]"}
sync:
  flag_cycles: {value: 2, range: [1, 20], source: "as on A2"}
  event_ids: {value: 8, basis: documented, source: "[devkit]"}
  mutex_ids: {value: 32, basis: documented, source: "[devkit]"}
dcache:
  bytes: {value: 16384, basis: measured, range: [16384, 32768], source: "[probe]; [devkit] says 32 KB"}
  line_bytes: {value: 64, basis: documented, source: "[devkit]"}
  ways: {value: 4, basis: documented, source: "[cfg]"}
  miss_ns: {value: 88, basis: measured, range: [80, 95], source: "[probe]"}
  fills_in_flight: {value: 6, basis: measured, range: [5, 8], borrowed: true, source: "[box], for adjacent lines only: 274 ns over 46 ns a store; [cfg] has 8 entries"}
  loads_in_flight: {value: 2, basis: measured, range: [1.5, 4], source: "[box]: 128 to 180 ns for each of 2 to 8 loads"}
  clean_line_ns: {value: 101, basis: measured, range: [94, 109], source: "[probe]: single dirty lines, one after another"}
mte:
  align_bytes: {value: 128, basis: documented, source: "[devkit]"}
  misaligned_rate: {value: 0.85, range: [0.7, 1], source: "[devkit] gives 0.7 as the worst case of A2"}
  run_ahead_ns: {value: 1000, range: [500, 2000], source: "as on A2"}
  burst_cycles: {value: 2, range: [1, 8], source: "one 128 B request"}
  bursts_in_flight: {value: 96, range: [68, 256], source: "[devkit] data_copy sample: its reads past L2 need at least 68"}
  bytes_in_flight: {value: 65536, range: [41000, 262144], source: "[devkit] Add sample: one core's reads need at least 41,000"}
  set_hold_ns: {value: 0, basis: documented, source: "[devkit]: a set does not hold its pipe"}
mte2:
  queue_depth: {value: 16, basis: documented, source: "[devkit]"}
  latency_ns: {value: 131, basis: measured, range: [100, 170], source: "[mskpp]"}
  bytes_per_cycle: {value: 69.99, basis: fitted, range: [55.75, 87.87], limits: [40, 128], source: "[runs]"}
  issue_cycles: {value: 39.35, basis: fitted, range: [36.81, 42.06], limits: [8, 60], source: "[runs]"}
mte3:
  queue_depth: {value: 16, basis: documented, source: "[devkit]"}
  latency_ns: {value: 165, basis: measured, range: [120, 200], source: "[mskpp]"}
  bytes_per_cycle: {value: 64, range: [42, 128], source: "[mskpp] and [ini] give the ends"}
  issue_cycles: {value: 39, range: [8, 60], source: "as MTE2"}
vector:
  queue_depth: {value: 32, basis: documented, source: "[devkit]"}
  startup_cycles: {value: 23.9, basis: fitted, range: [14.86, 43.62], limits: [10, 60], source: "[runs]; not pinned down"}
  issue_width: {value: 2, basis: documented, source: "[devkit]"}
  ub_access_cycles: {value: 0.7219, basis: fitted, range: [0.6375, 0.8175], limits: [0.5, 1], source: "[runs]"}
  loop_cycles: {value: 28.37, basis: fitted, range: [8, 84.18], limits: [8, 120], source: "[runs]; not pinned down"}
  dependent_cycles: {value: 4.699, basis: fitted, range: [3.346, 6.599], limits: [2, 10], source: "[runs]"}
  window_ops: {value: 68.7, basis: fitted, range: [56.61, 83.37], limits: [24, 160], source: "[runs]"}
  repeat_cycles:
    simple: {value: 1, basis: documented, source: "[devkit]"}
    integer: {value: 2, basis: documented, source: "[devkit]"}
    integer_divide: {value: 51, basis: measured, range: [40, 52], source: "[devkit] floor_mod sample: a trip's time"}
    multiply_add: {value: 1, basis: documented, source: "[devkit]"}
    slow16: {value: 8, basis: documented, source: "[devkit]"}
    slow32: {value: 4, basis: documented, source: "[devkit]"}
    cast: {value: 1, basis: documented, range: [1, 2], source: "[devkit]; 2 to or from int32"}
    reduce: {value: 1, basis: documented, source: "[devkit]"}
    gather: {value: 2, basis: documented, source: "[devkit]"}
cube:
  l1_bytes: 524288
  l0_bytes: 65536
  l0c_bytes: 262144
  bias_bytes: {value: 4096, basis: documented, source: "[devkit]"}
  quant_bytes: {value: 4096, basis: documented, source: "[devkit]"}
  slope_bytes: {value: 2048, basis: documented, source: "[devkit]"}
  scale_bytes: {value: 4096, basis: documented, source: "[devkit]"}
  requests_in_flight: {value: 267, basis: fitted, range: [242.73, 293.7], limits: [96, 384], source: "[matmul]"}
  l2_read_ratio: {value: 1.1, basis: documented, range: [0.9, 1.3], source: "[devkit]: about 5 TB/s"}
  row_cycles: {value: 2.14, basis: fitted, range: [1.77, 2.35], limits: [1, 4], source: "[matmul]"}
  free_readers: {value: 16, basis: assumed, range: [8, 16], source: "chosen with the matmul runs in view: 16 readers cost nothing, and 24 or 32 much"}
  turn_ns: {value: 107, basis: fitted, range: [89.5, 117.7], limits: [40, 320], source: "[matmul]"}
  l1_write_conflict: {value: 0, basis: assumed, range: [0, 0.5], source: "the published runs leave no room for it"}
  l1_read_conflict: {value: 0.3, basis: measured, range: [0, 0.5], source: "[devkit] Matmul samples: MTE1's time over its ideal"}
  mte2:
    queue_depth: {value: 16, basis: documented, source: "[devkit]"}
    latency_ns: {value: 131, range: [84, 170], source: "as a vector core's MTE2; [mskpp] has at least 139 cycles"}
    bytes_per_cycle: {value: 121, basis: measured, range: [100, 128], source: "[mskpp]: the peak of GM to L1"}
    issue_cycles: {value: 139, basis: measured, range: [39, 160], source: "[mskpp]: the shortest copy to L1"}
  mte1:
    queue_depth: {value: 32, basis: documented, source: "[devkit]"}
    issue_cycles: {value: 0, basis: measured, range: [0, 4], source: "[mskpp]"}
    latency_cycles: {value: 27, basis: measured, range: [20, 60], source: "[devkit] Matmul sample: two loads on an idle pipe"}
    bytes_per_cycle:
      l0a: {value: 256, basis: documented, source: "[devkit]"}
      l0b: {value: 256, basis: documented, source: "[devkit]"}
      l0b_squares: {value: 128, basis: documented, source: "[devkit]"}
      side: {value: 32, basis: documented, source: "[devkit]"}
      ub: {value: 128, basis: documented, source: "[devkit]"}
  mac:
    queue_depth: {value: 16, basis: documented, source: "[devkit]"}
    issue_cycles: {value: 0.3, basis: measured, range: [0, 4], source: "[mskpp]"}
    latency_cycles: {value: 90, basis: measured, range: [60, 110], source: "[devkit] Matmul sample: an mmad on an idle pipe"}
    k_per_cycle:
      of_4: {value: 64, basis: documented, source: "[devkit]"}
      of_8: {value: 32, basis: documented, source: "[devkit]"}
      of_16: {value: 16, basis: documented, source: "[devkit]"}
      of_32: {value: 1, basis: documented, source: "[devkit]"}
      of_hf32: {value: 8, basis: documented, source: "[devkit]"}
  fix:
    queue_depth: {value: 32, basis: documented, source: "[devkit]"}
    latency_ns: {value: 165, range: [120, 200], source: "as a vector core's MTE3"}
    bytes_per_cycle: {value: 94, basis: measured, range: [64, 128], source: "[mskpp]"}
    issue_cycles: {value: 135, basis: measured, range: [80, 160], source: "[mskpp]"}
    local_bytes_per_cycle: {value: 128, basis: documented, source: "[devkit]"}
    elements_per_cycle: {value: 64, basis: documented, source: "[devkit]"}
l2:
  bytes: 134217728
  line_bytes: {value: 128, basis: documented, source: "[devkit]: a sector"}
  fill_bytes: {value: 128, basis: documented, source: "[devkit]: a sector"}
  usable_fraction: {value: 0.8857, basis: fitted, range: [0.7944, 0.9876], limits: [0.7, 1], source: "[runs]; not pinned down"}
  read_bandwidth_gb_s: {value: 4573, basis: fitted, range: [4500, 5122], limits: [4500, 7000], source: "[runs]"}
  write_bandwidth_gb_s: {value: 4300, range: [2500, 5500], source: "[ini]: 42 bytes a cycle for each vector core"}
  write_queue_share: {value: 0.15, range: [0.02, 1], source: "as on A2"}
  turn_bytes: {value: 512, basis: documented, source: "[devkit]"}
  turn_ns: {value: 14.25, basis: fitted, range: [3.139, 60], limits: [3, 60], source: "[runs]; not pinned down"}
  atomic_turn_ns: {value: 175, basis: measured, range: [170, 235], source: "[atom]"}
hbm:
  bytes: 137438953472
  bandwidth_gb_s: {value: 1633, basis: fitted, range: [1584, 1684], limits: [1400, 1800], source: "[runs]"}
  latency_ns: {value: 217, basis: measured, range: [205, 230], source: "[probe]: a cold load less an L2 hit"}
  write_cost: {value: 1.209, basis: fitted, range: [1.088, 1.343], limits: [1, 2], source: "[runs]"}
  bank_cycle_ns: {value: 45, range: [20, 100], source: "a usual DRAM row cycle time"}
  split_burst_fills: {value: 0.4076, basis: fitted, range: [0.1, 1.569], limits: [0.1, 2], source: "[runs]; not pinned down"}

variants:
  Ascend950PR_950z:
    confidence: extrapolated
    cores: 8
    l2.bytes: 16777216
    hbm.bytes: 25769803776
    hbm.bandwidth_gb_s: {value: 26, range: [21, 208], borrowed: true, source: "[rate]"}
  Ascend950PR_9579: {confidence: extrapolated, cores: 56}
  Ascend950PR_957b:
    confidence: extrapolated
    cores: 56
    l2.bytes: 117440512
    hbm.bytes: 120259084288
    hbm.bandwidth_gb_s: {value: 1426, range: [1141, 1640], borrowed: true, source: "[rate]"}
  Ascend950PR_957bx:
    confidence: extrapolated
    cores: 56
    l2.bytes: 117440512
    hbm.bytes: 120259084288
    hbm.bandwidth_gb_s: {value: 1426, range: [1141, 1640], borrowed: true, source: "[rate]"}
  Ascend950PR_957c:
    confidence: extrapolated
    cores: 56
    l2.bytes: 117440512
    hbm.bytes: 90194313216
    hbm.bandwidth_gb_s: {value: 1426, range: [1141, 1640], borrowed: true, source: "[rate]"}
  Ascend950PR_957d:
    confidence: extrapolated
    cores: 56
    l2.bytes: 100663296
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 1214, range: [971, 1396], borrowed: true, source: "[rate]"}
  Ascend950PR_958b:
    confidence: extrapolated
    l2.bytes: 117440512
    hbm.bytes: 120259084288
    hbm.bandwidth_gb_s: {value: 1426, range: [1141, 1640], borrowed: true, source: "[rate]"}
  Ascend950PR_9599: {confidence: extrapolated, cores: 72, clock_mhz: 1800}
  Ascend950DT_950x:
    confidence: extrapolated
    cores: 16
    l2.bytes: 33554432
    hbm.bytes: 25769803776
    hbm.bandwidth_gb_s: {value: 251, range: [201, 2008], borrowed: true, source: "[rate]"}
  Ascend950DT_950y:
    confidence: extrapolated
    cores: 16
    l2.bytes: 33554432
    hbm.bytes: 17179869184
    hbm.bandwidth_gb_s: {value: 185, range: [148, 1480], borrowed: true, source: "[rate]"}
  Ascend950DT_9571:
    confidence: extrapolated
    cores: 56
    hbm.bytes: 154618822656
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9572:
    confidence: extrapolated
    cores: 56
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9573:
    confidence: extrapolated
    cores: 56
    l2.bytes: 117440512
    hbm.bytes: 135291569824
    hbm.bandwidth_gb_s: {value: 3696, range: [2957, 4250], borrowed: true, source: "[rate]"}
  Ascend950DT_9574:
    confidence: extrapolated
    cores: 56
    l2.bytes: 117440512
    hbm.bytes: 90194313216
    hbm.bandwidth_gb_s: {value: 3696, range: [2957, 4250], borrowed: true, source: "[rate]"}
  Ascend950DT_9575:
    confidence: extrapolated
    cores: 56
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 3221, range: [2577, 3704], borrowed: true, source: "[rate]"}
  Ascend950DT_9576:
    confidence: extrapolated
    cores: 56
    hbm.bytes: 68719476736
    hbm.bandwidth_gb_s: {value: 3221, range: [2577, 3704], borrowed: true, source: "[rate]"}
  Ascend950DT_9577:
    confidence: extrapolated
    cores: 56
    l2.bytes: 117440512
    hbm.bytes: 90194313216
    hbm.bandwidth_gb_s: {value: 2851, range: [2281, 3279], borrowed: true, source: "[rate]"}
  Ascend950DT_9578:
    confidence: extrapolated
    cores: 56
    l2.bytes: 117440512
    hbm.bytes: 60129542144
    hbm.bandwidth_gb_s: {value: 2851, range: [2281, 3279], borrowed: true, source: "[rate]"}
  Ascend950DT_9581:
    confidence: extrapolated
    hbm.bytes: 154618822656
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9581x:
    confidence: extrapolated
    hbm.bytes: 154618822656
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9582:
    confidence: extrapolated
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9582x:
    confidence: extrapolated
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9583:
    confidence: extrapolated
    l2.bytes: 117440512
    hbm.bytes: 135291469824
    hbm.bandwidth_gb_s: {value: 3696, range: [2957, 4250], borrowed: true, source: "[rate]"}
  Ascend950DT_9584:
    confidence: extrapolated
    l2.bytes: 117440512
    hbm.bytes: 90194313216
    hbm.bandwidth_gb_s: {value: 3696, range: [2957, 4250], borrowed: true, source: "[rate]"}
  Ascend950DT_9585:
    confidence: extrapolated
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 3221, range: [2577, 3704], borrowed: true, source: "[rate]"}
  Ascend950DT_9586:
    confidence: extrapolated
    hbm.bytes: 68719476736
    hbm.bandwidth_gb_s: {value: 3221, range: [2577, 3704], borrowed: true, source: "[rate]"}
  Ascend950DT_9587:
    confidence: extrapolated
    l2.bytes: 117440512
    hbm.bytes: 90194313216
    hbm.bandwidth_gb_s: {value: 2851, range: [2281, 3279], borrowed: true, source: "[rate]"}
  Ascend950DT_9588:
    confidence: extrapolated
    l2.bytes: 117440512
    hbm.bytes: 60129542144
    hbm.bandwidth_gb_s: {value: 2851, range: [2281, 3279], borrowed: true, source: "[rate]"}
  Ascend950DT_9591:
    confidence: extrapolated
    cores: 72
    clock_mhz: 1800
    hbm.bytes: 154618822656
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9592:
    confidence: extrapolated
    cores: 72
    clock_mhz: 1800
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_9595:
    confidence: extrapolated
    cores: 72
    clock_mhz: 1800
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 3221, range: [2577, 3704], borrowed: true, source: "[rate]"}
  Ascend950DT_9596:
    confidence: extrapolated
    cores: 72
    clock_mhz: 1800
    hbm.bytes: 68719476736
    hbm.bandwidth_gb_s: {value: 3221, range: [2577, 3704], borrowed: true, source: "[rate]"}
  Ascend950DT_95A1:
    confidence: extrapolated
    cores: 72
    clock_mhz: 1800
    hbm.bytes: 154618822656
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
  Ascend950DT_95A2:
    confidence: extrapolated
    cores: 72
    clock_mhz: 1800
    hbm.bytes: 103079215104
    hbm.bandwidth_gb_s: {value: 4224, range: [3379, 4858], borrowed: true, source: "[rate]"}
