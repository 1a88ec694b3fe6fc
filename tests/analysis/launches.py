"""Launches that between them use every kind of operation and stall."""

from functools import cache

from building import run
from timing.random_kernels import random_kernel

import npusim
from npusim.timing.engine import Trace

SHALLOW = {"mte2.queue_depth": 2, "mte3.queue_depth": 1, "vector.queue_depth": 3, "hbm.bandwidth_gb_s": 40}
FILL = {"dtype": "float32", "wrap": True}
BUNDLED = {
    "dense": ("fill_diagonal_v2", {"platform": "a2", "shape": (100_000, 100), **FILL}),
    "sparse": ("fill_diagonal_v2", {"platform": "a2", "shape": (100_000, 100), "kernel": "sparse", **FILL}),
    "warm": ("fill_diagonal_v2", {"platform": "310p", "shape": (50_000, 31), "l2": "warm", **FILL}),
    "uneven": ("fill_diagonal_v2", {"platform": "950", "shape": (40_000, 900), "dtype": "int8"}),
    "single": ("add", {"platform": "kirin", "shape": (100_000,), "dtype": "float16", "buffers": 1}),
    "double": ("add", {"platform": "a3", "shape": (300, 4000), "dtype": "bfloat16"}),
}
CASES = [*BUNDLED, *range(60)]


@cache
def launch(case):
    """A bundled operator by name, or a random kernel by its seed."""
    if case in BUNDLED:
        operator, options = BUNDLED[case]
        return npusim.simulate(operator, **options)
    platform = ("a2", "950", "kirin")[case % 3]
    overrides = {"cores": 4} | (SHALLOW if case % 2 else {}) | ({} if case % 5 else {"sync.flag_cycles": 0})
    return run(random_kernel(case, platform == "950"), platform, overrides, cores=1 + case % 4)


def traced_rows(result):
    trace = Trace()
    result.timed.run(trace)
    return trace.rows
