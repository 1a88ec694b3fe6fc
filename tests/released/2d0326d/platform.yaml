# Written by npusim calibrate.
format_version: 1
extends: Ascend910B1
description: Atlas A2 (Ascend 910B)
launch.start_ns:
  value: 4000.0
  basis: fitted
  source: npusim calibrate runs.yaml
  range: [3731.0, 4000.0]
  limits: [300.0, 4000.0]
launch.per_core_ns:
  value: 100.0
  basis: fitted
  source: npusim calibrate runs.yaml
  range: [86.53, 100.0]
  limits: [10.0, 100.0]
scalar.queue_call_cycles:
  value: 25.14
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [6.117, 60.0]
  limits: [4.0, 60.0]
dcache.miss_ns:
  value: 110.0
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [77.67, 110.0]
  limits: [60.0, 110.0]
mte2.latency_ns:
  value: 160.0
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [118.7, 160.0]
  limits: [80.0, 160.0]
mte2.bytes_per_cycle:
  value: 64.51
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [54.03, 79.52]
  limits: [40.0, 128.0]
mte3.latency_ns:
  value: 134.9
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [99.67, 135.4]
  limits: [60.0, 160.0]
mte3.bytes_per_cycle:
  value: 92.35
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [60.67, 128.0]
  limits: [50.0, 128.0]
vector.startup_cycles:
  value: 22.87
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [19.94, 26.13]
  limits: [10.0, 40.0]
hbm.latency_ns:
  value: 110.6
  basis: fitted
  source: npusim calibrate runs.yaml; not pinned down
  range: [80.0, 164.7]
  limits: [80.0, 180.0]
variants:
  Ascend910B3:
    launch.start_ns:
      value: 2653.0
      basis: fitted
      source: '[runs]'
      range: [2299.0, 3062.0]
      limits: [300.0, 4000.0]
  Ascend910B1: {confidence: calibrated}
