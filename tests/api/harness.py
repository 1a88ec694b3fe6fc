"""Runs a few lines of a kernel, with or without data."""

import pickle
from contextlib import suppress

import numpy as np

from npusim.dtypes import parse_dtype
from npusim.errors import OpaqueValueError
from npusim.frontends.python.record import record
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from npusim.launch.on_data import execute, record_on_data
from npusim.platforms import load_platform
from npusim.program.instructions import Arithmetic
from npusim.program.program import unroll


def plan_for(arrays, cores=1):
    return Plan(cores, {name: GlobalTensor(x.shape, x.dtype, "inout") for name, x in arrays.items()})


def in_gm(body, platform="a2", cores=1, **arrays):
    """The arrays after `body(core, **views of GM)`, which must break no rule.

    Unless the kernel branches on data, its Program must give the same bytes as recording it on data does.
    """
    kernel = Kernel(lambda core, tiling, **tensors: body(core, **tensors))
    plan, hardware = plan_for(arrays, cores), load_platform(platform).hardware
    run = record_on_data(kernel, plan, hardware, arrays)
    assert not run.program.faults
    with suppress(OpaqueValueError):
        program = pickle.loads(pickle.dumps(record(kernel, plan, hardware)))
        assert np.array_equal(execute(program, plan, hardware, arrays).device.gm.bytes, run.device.gm.bytes)
    return {name: run[name] for name in arrays}


def staged(body):
    """A kernel body that gives `body` copies of its tensors in UB, and copies them back."""

    def run(core, **tensors):
        local = {name: core.local_tensor(x.dtype, x.size, name=name) for name, x in tensors.items()}
        for name, x in tensors.items():
            core.data_copy_pad(local[name], x)
        core.pipe_barrier()
        body(core, **local)
        core.pipe_barrier()
        for name, x in tensors.items():
            core.data_copy_pad(x, local[name])

    return run


def in_ub(body, platform="a2", **arrays):
    return in_gm(staged(body), platform, **arrays)


def operator_of(body, cores=1, **arrays):
    kernel = Kernel(lambda core, tiling, **tensors: body(core, **tensors))
    return Operator("test", lambda call: plan_for(arrays, cores), {"only": kernel})


def program_of(body, platform="a2", dtype="float32", cores=1):
    """The recording of `body(core, gm, a, b, c)`, where the last three are 16 KiB buffers of UB."""
    dtype = np.dtype(dtype)

    def kernel(core, tiling, gm):
        body(core, gm, *(core.local_tensor(dtype, 16384 // dtype.itemsize, name=name) for name in "abc"))

    plan = Plan(cores, {"gm": GlobalTensor((2**24,), dtype, "inout")})
    return record(Kernel(kernel, auto_sync=False), plan, load_platform(platform).hardware)


def instructions_of(body, platform="a2", dtype="float32"):
    """All but the scalar arithmetic."""
    program = program_of(body, platform, dtype)
    assert not program.faults
    return [node for node, _ in unroll(program.cores[0].body) if not isinstance(node, Arithmetic)]


def faults_of(body, platform="a2", dtype="float32"):
    return [fault.kind for fault in program_of(body, platform, dtype).faults]


def numbers(dtype, count, seed=0):
    return np.random.default_rng(seed).uniform(-90, 90, count).astype(dtype)


def assert_same_bits(found, expected):
    """Any NaN equals any NaN, and the sign of zero counts."""
    expected = np.asarray(expected)
    assert found.dtype == expected.dtype
    both_nan = np.isnan(found.astype(np.float64)) & np.isnan(expected.astype(np.float64))
    bits = f"u{found.itemsize}"
    np.testing.assert_array_equal(found.view(bits)[~both_nan], expected.view(bits)[~both_nan])


def in_function(function, ctrl=None, **arrays):
    """The arrays after the vector function `function(core, *views)` on the 950."""

    def body(core, **views):
        if ctrl is not None:
            core.asc_set_ctrl(ctrl)
        core.asc_vf_call(function, core, *views.values())

    return in_ub(body, "950", **arrays)


def launched(function):
    return lambda core, gm, a, b, c: core.asc_vf_call(function, core, a, b, c)


def loaded(core, view):
    register = core.asc_register(view.dtype)
    core.asc_loadalign(register, view)
    return register


def store_all(core, view, register):
    """All 256 B, whatever the types."""
    core.asc_storealign(view.view("uint8"), register.view("uint8"), core.asc_create_mask_b8("PAT_ALL"))


def lanes(dtype, *values):
    """A register's worth of elements: the values, then zeros."""
    result = np.zeros(256 // parse_dtype(dtype).itemsize, parse_dtype(dtype))
    result[: len(values)] = values
    return result


def on_registers(name, result, *sources, active=None, value=(), ctrl=None, before=()):
    """The register that a call leaves, with its first `active` source lanes active."""

    def function(core, y, *views):
        dst, bits = loaded(core, y), 8 * min(sources[0].itemsize, 4)
        mask = getattr(core, f"asc_update_mask_b{bits}")(256 if active is None else active)
        getattr(core, name)(dst, *(loaded(core, view) for view in views), *value, mask)
        store_all(core, y, dst)

    arrays = {f"x{number}": source for number, source in enumerate(sources)}
    return in_function(function, ctrl, y=lanes(result, *before), **arrays)["y"]
