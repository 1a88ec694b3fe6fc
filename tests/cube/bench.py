"""One cube core whose memories a test can fill and read."""

import numpy as np

import npusim
from npusim.execution.effects import Effects
from npusim.execution.memory import Memory
from npusim.frontends.python.record import record
from npusim.lang import GlobalTensor, Kernel, Operator, Plan
from npusim.platforms import load_platform
from npusim.program.memory import Buffer, Span
from npusim.program.program import unroll
from npusim.program.scalars import Registers

SIZE = 65536
OF_BITS = {4: "int4x2", 8: "int8", 16: "uint16", 32: "uint32"}
NOISE = np.frombuffer(np.random.default_rng(1).bytes(SIZE + 7), np.uint8)


def recording(body, platform="950", kind="cube"):
    """Of `body(core, views)`, with a view of 64 KiB in GM and in each memory."""

    def kernel(core, tiling, gm):
        memories = ("L1", "L0A", "L0B", "L0C")
        body(core, {"GM": gm} | {name: core.local_tensor("uint8", SIZE, memory=name) for name in memories})

    plan = Plan(1, {"gm": GlobalTensor((SIZE,), "uint8", "inout")})
    return record(Kernel(kernel, kind=kind), plan, load_platform(platform).hardware)


def run(body, platform="950", **contents):
    """The bytes of each memory before and after. They start as noise, but for `contents`."""
    program = recording(body, platform)
    assert not program.faults
    (core,), gm = program.cores, Memory(program.tensors[0].address, NOISE[7:].copy())
    effects = Effects(load_platform(platform).hardware, core.kind, gm, NOISE[::-1])
    spaces = ["GM", *(row.space for row in core.kind.memories)]
    after = {space: effects._memory(Span(Buffer(space, "", 0, 0), 0, 0)).bytes[:SIZE] for space in spaces}
    for number, space in enumerate(spaces):
        after[space][:] = np.roll(NOISE, 1001 * number)[: after[space].size]
        if space in contents:
            raw = np.ascontiguousarray(contents[space]).ravel().view(np.uint8)
            after[space][: raw.size] = raw
    before = {space: raw.copy() for space, raw in after.items()}
    for instruction, trips in unroll(core.body):
        effects.apply(instruction, Registers(trips, {}, {}))
    return before, after


def elements(raw, bits):
    return np.stack([raw % 16, raw // 16], axis=1).ravel() if bits == 4 else raw.view(f"u{bits // 8}").copy()


def assert_moves(body, platform, source, target, bits, pairs):
    """Each pair is an element's place in the target, and its place in the source or else (value,)."""
    before, after = run(body, platform)
    expected, read = elements(before[target], bits), elements(before[source], bits)
    for to, of in pairs:
        expected[to] = of[0] if isinstance(of, tuple) else read[of]
    np.testing.assert_array_equal(elements(after[target], bits), expected)


def nz(r, c, height, c0):
    return (c // c0 * height + r) * c0 + c % c0


def zz(r, c, columns, c0):
    return (r // 16 * -(-columns // c0) + c // c0) * 16 * c0 + r % 16 * c0 + c % c0


def n_z(r, c, columns, c0):
    """B in L0B."""
    return (r // c0 * -(-columns // 16) + c // 16) * 16 * c0 + c % 16 * c0 + r % c0


def findings(function, platform="950", kind="cube", blocks=1):
    """The kinds of error in `function(core, x, y)`, with an input and a workspace of float32."""
    tensors = {"x": GlobalTensor((16384,), "float32"), "y": GlobalTensor((16384,), "float32", "workspace")}
    kernel = Kernel(lambda core, tiling, x, y: function(core, x, y), kind=kind)
    operator = Operator("test", lambda call: Plan(blocks, tensors), {"only": kernel})
    return sorted(
        {each.kind for each in npusim.check(operator, platform=platform, shape="1", dtype="float32").errors}
    )
