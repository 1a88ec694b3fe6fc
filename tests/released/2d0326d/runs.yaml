# Written by npusim compare. Each time is the median of the launch's rows.
format_version: 1
runs:
- id: op_summary_1
  soc: Ascend910B1
  use: calibrate
  structure: add
  params: {shape: 16x32;16x32, dtype: float16, kernel: tiled, l2: cold, tile: 4096, buffers: 2}
  measured_us: {task_duration: 13.42, aiv_time: 11.25, vec: 0.5, scalar: 1.25, mte2: 2.5, mte3: 0.75}
  source: op_summary.csv, 2 of its rows
  notes: 'If this row is the vendor''s built-in Add, it is another kernel than the one simulated, and a fit takes up the difference. Set `use: sanity` to keep it out of a fit.'
- id: op_summary_2
  soc: Ascend910B1
  use: calibrate
  structure: add
  params: {shape: 256;, dtype: bfloat16, kernel: tiled, l2: cold, tile: 4096, buffers: 2}
  measured_us: {task_duration: 2.5, aiv_time: 1.8, vec: 0.1, scalar: 0.6, mte2: 0.5, mte3: 0.2}
  source: op_summary.csv, 1 of its rows
  notes: 'If this row is the vendor''s built-in Add, it is another kernel than the one simulated, and a fit takes up the difference. Set `use: sanity` to keep it out of a fit.'
- id: op_summary_3
  soc: Ascend910B1
  use: calibrate
  structure: fill_diagonal_v2
  params: {shape: 300x20, dtype: float32, kernel: sparse, l2: cold, wrap: false, value: 1.0}
  measured_us: {task_duration: 1234.567}
  source: op_summary.csv, 1 of its rows
