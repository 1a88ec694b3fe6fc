format_version: 1
cases:
  - {name: tall, shape: 3000x20, dtype: float32, wrap: true, value: 1.5}
  - name: 方阵
    shape: [64, 64]
    dtype: half
    attrs: {wrap: false, value: 1234.25}
  - {name: cube, shape: 8x8x8, dtype: int8, wrap: true, value: -3}
