# Atlas A3: one die of a 910C. Its cores are those of A2, whose numbers it takes.
format_version: 1
extends: a2
soc: Ascend910_9382
description: Atlas A3 (Ascend 910_93)
confidence: extrapolated

clock_mhz: 1800

variants:
  Ascend910_9362: {cores: 40, clock_mhz: 1500, l2.bytes: 176160768}
  Ascend910_9363: {cores: 40, clock_mhz: 1500, l2.bytes: 176160768, hbm.bytes: 34359738368}
  Ascend910_9372: {cores: 40}
  Ascend910_9381: {}
  Ascend910_9391: {clock_mhz: 1850}
  Ascend910_9392: {clock_mhz: 1850}
