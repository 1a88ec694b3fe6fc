"""Running a bare kernel function, for tests of the kernel API and the engine."""

import numpy as np

import npusim
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from npusim.launch.launch import prepare

BYTES = np.dtype("uint8")


def operator(function, cores=1, size=2**24, values=None, **options):
    """An operator that runs `function(core, x, y)` on a read-only x and an in-place y, both bytes."""
    tensors = {
        "x": GlobalTensor((size if values is None else len(values),), BYTES, values=values),
        "y": GlobalTensor((size,), BYTES, "inout"),
    }
    kernel = Kernel(lambda core, tiling, x, y: function(core, x, y), **options)
    return Operator("test", lambda call: Plan(cores, tensors), {"only": kernel})


def program(function, platform="a2", **options):
    return prepare(operator(function, **options), platform, (1,), BYTES).program


def run(function, platform="a2", overrides=None, l2="cold", exact=False, launch=None, **options):
    return npusim.simulate(
        operator(function, **options),
        platform=platform,
        shape=1,
        dtype=BYTES,
        overrides=overrides,
        l2=l2,
        exact=exact,
        launch=launch,
    )
