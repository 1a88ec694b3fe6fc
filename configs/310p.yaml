# Ascend 310P. No timing is public, so what is not stated here is borrowed from A2.
format_version: 1
borrows: a2
soc: Ascend310P3
description: Atlas inference series (Ascend 310P)
confidence: uncalibrated

arch: 2002
cores: 8
clock_mhz: 1060
features:
  bfloat16: false
  byte_copy: {value: false, basis: documented, source: "[devkit]"}
  vector_registers: {value: false, basis: documented, source: "[devkit]"}
ub:
  bytes: 262144
  hidden_bytes: 0
  scratch_bytes: {value: 8192, basis: documented, source: "[devkit]"}
  bank_groups: 16
sync:
  event_ids: {value: 8, basis: documented, source: "[devkit]"}
  mutex_ids: {value: 0, basis: documented, source: "[devkit]"}
dcache:
  line_bytes: {value: 64, basis: documented, source: "[devkit]"}
mte2:
  bytes_per_cycle: {value: 114, range: [45, 128], borrowed: true, source: "[ini]'s L2 rate"}
mte3:
  bytes_per_cycle: {value: 114, range: [45, 128], borrowed: true, source: "[ini]'s L2 rate"}
l2:
  bytes: 16777216
  read_bandwidth_gb_s: {value: 967, range: [480, 1400], borrowed: true, source: "[ini]'s L2 rate times cores and clock"}
  write_bandwidth_gb_s: {value: 967, range: [480, 1400], borrowed: true, source: "[ini]'s L2 rate times cores and clock"}
hbm:
  bytes: 24000000000
  bandwidth_gb_s: {value: 185, range: [120, 204], borrowed: true, source: "[press] 204 GB/s of LPDDR4X, at A2's efficiency"}

variants:
  Ascend310P1: {cores: 10}
  Ascend310P5: {clock_mhz: 800}
  Ascend310P7: {clock_mhz: 550}
