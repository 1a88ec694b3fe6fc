# The errors of the fit before this one on the everyday kernels, none of which it had seen.
spreads: {memory: 0.15, copy: 0.3, vector: 0.35, scalar: 0.45, launch: 0.45}
same_kernel: 0.05
shifts: {}
run_spreads: {}
