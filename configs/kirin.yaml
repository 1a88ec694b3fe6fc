# Kirin X90. No timing, clock or memory figure is public, so what is not stated here is borrowed from the 950,
# whose register model it shares.
format_version: 1
borrows: 950
soc: KirinX90
description: Kirin X90
confidence: uncalibrated

arch: 3003
cores: 1
clock_mhz: {value: 1200, range: [600, 1800], borrowed: true, source: "not published; between the 310P and the 950"}
features:
  bfloat16: false
  byte_copy: {value: true, basis: documented, source: "[devkit] headers"}
  vector_registers: {value: true, basis: documented, source: "[devkit] headers"}
  shared_line_writes: {value: true, source: "there is one core"}
ub:
  bytes: 131072
  hidden_bytes: 0
  scratch_bytes: {value: 10240, basis: documented, source: "[devkit]"}
sync:
  event_ids: {value: 4, basis: documented, source: "[devkit]"}
  mutex_ids: {value: 0, basis: documented, source: "[devkit]"}
dcache:
  line_bytes: {value: 64, basis: documented, source: "[devkit]"}
l2:
  bytes: 0
hbm:
  bytes: {value: 17179869184, source: "not published; a laptop's shared memory"}
  bandwidth_gb_s: {value: 50, range: [15, 120], borrowed: true, source: "not published; a share of a laptop's LPDDR5"}
