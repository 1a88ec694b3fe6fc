# Written by benchmarks/refit_cube.py.
spreads: {long: 0.18, short: 0.47}
same_kernel: 0.0
shifts: {}
run_spreads: {}
