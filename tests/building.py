"""Running a bare kernel function, for tests of the kernel API and the engine."""

import itertools

import msgspec
import numpy as np

import npusim
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from npusim.launch.launch import prepare
from npusim.program.instructions import Store
from npusim.program.memory import MovingSpan, PhasedSpan, Span
from npusim.program.program import unroll
from npusim.program.scalars import Constant, Counted, Registers, Slot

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


def flat(core_program):
    """What a core does, with every loop unrolled and every address known.

    Slots are numbered by first write.
    """
    written, count = {}, itertools.count()

    def concrete(node, trips):
        if isinstance(node, Span | MovingSpan | PhasedSpan):
            span = node.at(trips)
            return (span.buffer, span.start, span.bytes, span.stop) if span.bytes else None
        if isinstance(node, Slot):
            return written[node]
        if isinstance(node, msgspec.Struct):
            if getattr(node, "result", None):
                reads = concrete(msgspec.structs.replace(node, result=None), trips)
                written[node.result] = next(count)
                return reads
            if isinstance(node, Counted):
                return Registers(trips, {}, {}).number(node)
            if (
                isinstance(node, Constant)
                and node.dtype.kind in "iu"
                and len(node.raw) == node.dtype.itemsize
            ):
                return int(np.frombuffer(node.raw, node.dtype)[0])
            if isinstance(node, Store):
                stored = (
                    node.value
                    if isinstance(node.value, Slot)
                    else Registers(trips, {}, {}).read(node.value, node.dtype).tobytes()
                )
                return node.line, node.cached, concrete((node.region, stored), trips)
            return type(node), concrete(msgspec.structs.astuple(node), trips)
        return [concrete(part, trips) for part in node] if isinstance(node, tuple) else node

    return [concrete(node, trips) for node, trips in unroll(core_program.body)]
