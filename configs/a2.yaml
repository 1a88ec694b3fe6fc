# Atlas A2. docs/platforms.md describes the format. A bare number is documented in [ini].
format_version: 1
soc: Ascend910B1
description: Atlas A2 (Ascend 910B)
confidence: calibrated
sources:
  ini: "CANN runtime, src/platform/platform_config: the SoC's .ini file"
  devkit: "github.com/cannmirror/asc-devkit 9.1.0: the programming guide, API reference and headers"
  runs: "npusim calibrate, on the bundled runs that are marked calibrate"
  matmul: "benchmarks/refit_cube.py, on the bundled matmul runs that are marked calibrate"
  probe: "github.com/hengliao1972/simpler at 0e946a1df, tests/atomic_probe/cache_preload_usage_guide.md"
  simpler: "github.com/hw-native-sys/simpler at 6ebaf7715, docs/investigations"
  mskpp: "github.com/Ascend/mskpp at 065b75cc9, csrc/prof_data/resource910b.cpp"
  samples: "github.com/hicann/cann-samples at a934ed961, Samples/0_Introduction/npu_execution"
  ops-math: "github.com/hicann/ops-math at c61ef1e67, conversion/fill_diagonal_v2"
  cfg: "github.com/hicann/pypto at 171330e9f, PvModelConfig.cpp: the vendor simulator's settings for the 950"
  box: "github.com/swordfate/triton-ascend at 65e46a3bc, costmodel/profiles/microbench: scalar_ldst_whitebox"
  atom: "github.com/hengliao1972/simpler at 2e0d5ec7d, tests/atomic_probe/atomic_contention_curve.md"
  opt: "github.com/Lulili520/ascendc-optim at ccbb4748d, docs/operator_optimization_summary.md and datasets"
  walk: "helloworld_mask_camodel_walkthrough.md of 2026-05-07, a simulator trace of a 910B1; repository unknown"
  press: "Huawei's product figures, as elektronikpraxis.de, techpowerup.com and besthub.dev report them"

arch: 2201
cores: 48
clock_mhz: 1850
features:
  bfloat16: true
  byte_copy: {value: true, basis: documented, source: "[devkit]"}
  vector_registers: {value: false, basis: documented, source: "[devkit]"}
  shared_line_writes: {value: true, basis: documented, source: "[devkit] calls L2 coherent"}
ub:
  bytes: {value: 196352, basis: documented, source: "[devkit] GetCoreMemSize"}
  hidden_bytes: 256
  scratch_bytes: {value: 8192, basis: documented, source: "[devkit]"}
  bank_groups: {value: 16, basis: documented, source: "[devkit]"}
  bank_span_bytes: {value: 65536, basis: documented, source: "[devkit]"}
  read_write_conflict_cycles: {value: 0.77, basis: measured, range: [0.5, 1], source: "[devkit] bank_conflict_ub sample"}
  register_groups: {value: 0, basis: documented, source: "[devkit]: there are no vector registers"}
launch:
  start_ns: {value: 64.37, basis: fitted, range: [50, 235.8], limits: [50, 4000], source: "[runs]; not pinned down"}
  per_core_ns: {value: 40.36, basis: fitted, range: [35.98, 45.29], limits: [10, 100], source: "[runs]"}
  finish_ns: {value: 500, basis: documented, range: [400, 950], source: "[samples]"}
  tiling_ns: {value: 279, basis: fitted, range: [151.8, 574.5], limits: [100, 1000], source: "[runs]; not pinned down"}
  fetch_ns: {value: 680.1, basis: fitted, range: [556.8, 830.8], limits: [300, 1100], source: "[runs]"}
  cold_ns: {value: 1029, basis: fitted, range: [915.4, 1156], limits: [400, 1500], source: "[runs]"}
  first_ns: {value: 7747, basis: fitted, range: [6740, 8905], limits: [5000, 20000], source: "[runs]"}
  queues_ns: {value: 436.5, basis: fitted, range: [349.7, 544.9], limits: [200, 900], source: "[runs]"}
  block_ns: {value: 500, basis: assumed, range: [100, 1500], borrowed: true, source: "not published; like a completion report"}
scalar:
  dispatch_cycles: {value: 2.2, basis: measured, range: [1, 4], source: "[devkit] Add sample: 26 cycles for 12 instructions"}
  queue_call_cycles: {value: 20.05, basis: fitted, range: [17.46, 23.03], limits: [4, 60], source: "[runs]"}
  count_cycles: {value: 25.3, basis: fitted, range: [22.55, 28.39], limits: [6, 44], source: "[runs]"}
  op_cycles: {value: 1, basis: assumed, range: [0.5, 2], source: "[cfg] issues two a cycle; [walk] retires one in 2"}
  multiply_cycles: {value: 2, basis: assumed, range: [1, 4], source: "[walk]: twice an add"}
  float_cycles: {value: 2.493, basis: fitted, range: [1.603, 3.875], limits: [1.5, 8], source: "[runs]"}
  branch_cycles: {value: 4, basis: assumed, range: [2, 12], borrowed: true, source: "[box]: an empty loop's trip on the 950"}
  stack_cycles: {value: 4, basis: assumed, range: [2, 8], borrowed: true, source: "[box] and [walk]: a DCache hit takes 4 and 6"}
  divide_cycles: {value: 16, basis: measured, range: [8, 20], source: "[opt]: at most 17 with its remainder"}
  # The limits are from loops of [opt] that are not among the runs: a further load adds 1 to 4 cycles.
  ub_load_cycles: {value: 1.803, basis: fitted, range: [1.03, 3.754], limits: [1, 4], source: "[runs]; not pinned down"}
  ub_load_wait_cycles: {value: 19.92, basis: fitted, range: [17.71, 22.4], limits: [5, 30], source: "[runs]"}
  ub_store_cycles: {value: 4.564, basis: fitted, range: [4.136, 5.037], limits: [2, 8], source: "[runs]"}
  # The limits are from [opt] too: a load, a multiply and a store in place take 12 cycles more than a plain move.
  in_place_cycles: {value: 10.53, basis: fitted, range: [8.115, 12], limits: [4, 12], source: "[runs]"}
  gm_access_cycles: {value: 7.073, basis: fitted, range: [6.07, 8], limits: [2, 8], source: "[runs]"}
sync:
  flag_cycles: {value: 2, basis: assumed, range: [1, 20], source: "not published; the one-core Add sample leaves no room for more"}
  cross_core_ns: {value: 500, basis: assumed, range: [100, 2000], borrowed: true, source: "not published; like a completion report"}
  event_ids: {value: 8, basis: documented, source: "[devkit]"}
  mutex_ids: {value: 0, basis: documented, source: "[devkit]"}
dcache:
  bytes: {value: 32768, basis: documented, range: [16384, 32768], source: "[devkit]; [probe] finds half of it on the 950"}
  line_bytes: {value: 64, basis: documented, source: "[devkit]"}
  ways: {value: 4, basis: assumed, source: "[cfg]: 4 ways, the set from unhashed address bits"}
  miss_ns: {value: 91.05, basis: fitted, range: [85.05, 97.47], limits: [60, 110], source: "[runs]"}
  fills_in_flight: {value: 6, basis: assumed, range: [3, 8], borrowed: true, source: "[box]: 274 ns over 46 ns a store on the 950; [cfg] has 8 entries"}
  loads_in_flight: {value: 3.4, basis: measured, range: [1.6, 4], source: "[opt]: 24 ns for each of 8 loads; 51 before a chain of compares"}
  preloads_in_flight: {value: 4, basis: assumed, range: [2, 8], borrowed: true, source: "[devkit] advises at most 4 preloads in a row"}
  clean_line_ns: {value: 100, basis: assumed, range: [50, 300], borrowed: true, source: "[probe], on the 950"}
  clean_all_ns: {value: 80, basis: assumed, range: [20, 350], source: "[simpler] gives the ends; [box] leaves little fixed cost"}
  clean_all_line_ns: {value: 100, basis: assumed, range: [25, 190], borrowed: true, source: "on the 950: [probe]'s single lines; [box] has 187 for four lines, [cfg] allows 25"}
mte:
  align_bytes: {value: 512, basis: documented, source: "[devkit]"}
  misaligned_rate: {value: 0.7, basis: documented, range: [0.7, 1], source: "[devkit] gives this worst case"}
  run_ahead_ns: {value: 1000, basis: assumed, range: [500, 2000], source: "one core's rate times its latency, drained at its share of memory"}
  burst_cycles: {value: 2, basis: assumed, range: [1, 8], source: "one 128 B request"}
  bursts_in_flight: {value: 34.96, basis: fitted, range: [32.27, 37.88], limits: [16, 96], source: "[runs]"}
  bytes_in_flight: {value: 27190, basis: fitted, range: [21630, 34190], limits: [12000, 40000], source: "[runs]"}
  set_hold_ns: {value: 101, basis: fitted, range: [85.56, 116.4], limits: [0, 200], source: "[runs]"}
  expand_cycles: {value: 1, basis: assumed, range: [0.25, 4], borrowed: true, source: "not published; one burst a cycle"}
mte2:
  queue_depth: {value: 16, basis: documented, source: "[devkit]"}
  latency_ns: {value: 106.6, basis: fitted, range: [96.77, 117.5], limits: [80, 160], source: "[runs]"}
  bytes_per_cycle: {value: 126, basis: measured, range: [82, 128], source: "[mskpp]: the slope of GM to UB on a 910B3; 82 on a 910B1"}
  issue_cycles: {value: 21.04, basis: fitted, range: [19.66, 22.51], limits: [8, 60], source: "[runs]"}
mte3:
  queue_depth: {value: 16, basis: documented, source: "[devkit]"}
  latency_ns: {value: 117.9, basis: fitted, range: [108.9, 127.7], limits: [60, 160], source: "[runs]"}
  bytes_per_cycle: {value: 118.5, basis: fitted, range: [99.36, 128], limits: [50, 128], source: "[runs]"}
  issue_cycles: {value: 21, basis: assumed, range: [8, 60], source: "as MTE2"}
vector:
  queue_depth: {value: 64, basis: documented, source: "[devkit]"}
  startup_cycles: {value: 23.57, basis: fitted, range: [22.27, 24.94], limits: [10, 40], source: "[runs]"}
  issue_width: {value: 1, basis: documented, source: "[devkit]"}
  ub_access_cycles: {value: 0, basis: documented, source: "[devkit]: only bank conflicts limit UB"}
  loop_cycles: {value: 0, basis: documented, source: "[devkit]: there are no vector functions"}
  dependent_cycles: {value: 0, basis: documented, source: "[devkit]: there are no vector functions"}
  window_ops: {value: 1, basis: documented, source: "[devkit]: there are no vector functions"}
  repeat_cycles:
    simple: {value: 1, basis: documented, source: "[devkit]"}
    integer: {value: 1, basis: documented, source: "[devkit]"}
    integer_divide: {value: 51, basis: assumed, source: "unused: only the 950's registers divide integers"}
    multiply_add: {value: 2, basis: documented, source: "[devkit]"}
    slow16: {value: 4, basis: documented, source: "[devkit]"}
    slow32: {value: 2, basis: documented, range: [2, 4], source: "[devkit]; [mskpp] has 4 for divide"}
    cast: {value: 1, basis: documented, source: "[devkit]"}
    reduce: {value: 7, basis: documented, source: "[devkit]"}
    gather: {value: 12.8, basis: documented, source: "[devkit]: 5 elements a cycle"}
    sort: {value: 16, basis: documented, source: "[devkit]: 2 elements a cycle"}
cube:
  l1_bytes: 524288
  l0_bytes: 65536
  l0c_bytes: 131072
  bias_bytes: {value: 1024, basis: documented, source: "[devkit]"}
  quant_bytes: {value: 2048, basis: documented, source: "[devkit]"}
  slope_bytes: {value: 1024, basis: assumed, source: "half the parameters' buffer, as on the 950"}
  scale_bytes: {value: 0, basis: documented, source: "[devkit]: there are no MX types"}
  requests_in_flight: {value: 53.8, basis: fitted, range: [48.91, 59.18], limits: [32, 128], source: "[matmul]"}
  l2_read_ratio: {value: 1, basis: assumed, range: [0.7, 1.3], source: "as for the vector cores"}
  row_cycles: {value: 1, basis: assumed, range: [0.5, 2], source: "one request a cycle"}
  free_readers: {value: 16, basis: assumed, range: [8, 16], source: "chosen with the matmul runs in view: 16 readers cost nothing, and 24 or 32 much"}
  turn_ns: {value: 176, basis: fitted, range: [113, 193.6], limits: [40, 320], source: "[matmul]"}
  l1_write_conflict: {value: 0.894, basis: fitted, range: [0.81, 1.05], limits: [0.4, 2], source: "[matmul]"}
  l1_read_conflict: {value: 0.3, basis: measured, range: [0, 0.5], source: "[devkit] Matmul samples: MTE1's time over its ideal"}
  mte2:
    queue_depth: {value: 32, basis: documented, source: "[devkit]"}
    latency_ns: {value: 111, basis: measured, range: [80, 160], source: "[mskpp]: 206 cycles, the intercept of GM to L1"}
    bytes_per_cycle: {value: 174, basis: measured, range: [110, 256], source: "[mskpp]: the slope of GM to L1"}
    issue_cycles: {value: 21, basis: assumed, range: [8, 60], source: "as a vector core's MTE2"}
  mte1:
    queue_depth: {value: 32, basis: documented, source: "[devkit]"}
    issue_cycles: {value: 2, basis: measured, range: [0, 4], source: "[mskpp]"}
    latency_cycles: {value: 43, basis: measured, range: [20, 60], source: "[devkit] Matmul sample: two loads on an idle pipe add 47"}
    bytes_per_cycle:
      l0a: {value: 256, basis: documented, source: "[devkit]"}
      l0b: {value: 128, basis: documented, source: "[devkit]"}
      l0b_squares: {value: 128, basis: documented, source: "[devkit]"}
      side: {value: 32, basis: documented, source: "[devkit]"}
      ub: {value: 128, basis: assumed, source: "unused: only the 950 has this path"}
  mac:
    queue_depth: {value: 16, basis: documented, source: "[devkit]"}
    issue_cycles: {value: 2, basis: measured, range: [0, 23], source: "[mskpp]"}
    latency_cycles: {value: 60, basis: documented, range: [40, 110], source: "[devkit]: once for a chain of mmads"}
    k_per_cycle:
      of_4: {value: 64, basis: documented, source: "[devkit]"}
      of_8: {value: 32, basis: documented, source: "[devkit]"}
      of_16: {value: 16, basis: documented, source: "[devkit]"}
      of_32: {value: 4, basis: documented, source: "[devkit]"}
      of_hf32: {value: 8, basis: documented, source: "[devkit]"}
  fix:
    queue_depth: {value: 32, basis: documented, source: "[devkit]"}
    latency_ns: {value: 125, basis: assumed, range: [60, 160], source: "as a vector core's MTE3"}
    bytes_per_cycle: {value: 116, basis: measured, range: [64, 128], source: "[mskpp]"}
    issue_cycles: {value: 85, basis: measured, range: [40, 120], source: "[mskpp]"}
    local_bytes_per_cycle: {value: 128, basis: documented, source: "[devkit]"}
    elements_per_cycle: {value: 64, basis: documented, source: "[devkit]"}
l2:
  bytes: 201326592
  line_bytes: {value: 128, basis: documented, source: "[devkit]: the smallest request, and the unit of the hit counters"}
  fill_bytes: {value: 512, basis: documented, source: "[devkit]"}
  usable_fraction: {value: 0.85, basis: assumed, range: [0.7, 1], source: "a set-associative cache evicts before it is full"}
  read_bandwidth_gb_s: {value: 4601, basis: fitted, range: [4500, 5124], limits: [4500, 7000], source: "[runs]"}
  write_bandwidth_gb_s: {value: 3502, basis: fitted, range: [3283, 3737], limits: [2500, 5500], source: "[runs]"}
  write_queue_share: {value: 0.1249, basis: fitted, range: [0.07283, 0.2144], limits: [0.02, 1], source: "[runs]"}
  turn_bytes: {value: 512, basis: documented, source: "[devkit]"}
  turn_ns: {value: 36.32, basis: fitted, range: [33.84, 38.99], limits: [10, 80], source: "[runs]"}
  atomic_turn_ns: {value: 175, basis: assumed, range: [40, 350], borrowed: true, source: "[atom], on the 950"}
  partial_write_fills: {value: 1, basis: assumed, range: [0, 1], borrowed: true, source: "not published; as for a scalar store"}
hbm:
  bytes: 68719476736
  bandwidth_gb_s: {value: 1477, basis: fitted, range: [1428, 1528], limits: [1300, 1800], source: "[runs]"}
  latency_ns: {value: 124.4, basis: fitted, range: [112.4, 137.7], limits: [80, 180], source: "[runs]"}
  write_cost: {value: 1.435, basis: fitted, range: [1.184, 1.74], limits: [1, 2], source: "[runs]"}
  bank_cycle_ns: {value: 45, basis: assumed, range: [20, 100], source: "a usual DRAM row cycle time"}
  split_burst_fills: {value: 1.571, basis: fitted, range: [1.107, 2], limits: [0.1, 2], source: "[runs]"}

variants:
  Ascend910B2: {clock_mhz: 1800}
  Ascend910B2C:
    confidence: extrapolated
    clock_mhz: 1800
    hbm.bytes: {value: 68719476736, basis: assumed, source: "not in [ini]; as the 910B2"}
  Ascend910B3:
    cores: 40
    clock_mhz: 1800
  Ascend910B4: &b4
    cores: 40
    clock_mhz: 1500
    l2.bytes: 100663296
    hbm.bytes: 34359738368
    hbm.bandwidth_gb_s: {value: 750, basis: assumed, range: [650, 1500], borrowed: true, source: "half the memory; [devkit] gives 0.8 TB/s for an unnamed chip"}
  Ascend910B4-1: {<<: *b4, confidence: extrapolated, l2.bytes: 176160768}
