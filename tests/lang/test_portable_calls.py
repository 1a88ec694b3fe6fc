"""The portable calls against NumPy, and against their `asc_*` twins."""

import numpy as np
import pytest
from api.harness import assert_same_bits, in_ub, instructions_of, numbers

import npusim
from npusim.lang import Core, Pipe
from npusim.program.instructions import Vector, WaitFlag
from npusim.program.operations.table import BINARY, OPERATIONS, SCALAR

ROWS = [(name, row) for name, row in OPERATIONS.items() if row.portable]
IN_NUMPY = {
    "abs": lambda a, b: abs(a),
    "max": np.maximum,
    "mins": lambda a, b: np.minimum(a, 3),
    "relu": lambda a, b: np.maximum(a, 0),
    "ln": lambda a, b: np.log(a),
    "reciprocal": lambda a, b: 1 / a,
    "bitwise_or": np.bitwise_or,
    "shift_right": lambda a, b: a >> 3,
}


@pytest.mark.parametrize(("name", "row"), ROWS, ids=[name for name, _ in ROWS])
def test_a_call_gives_what_its_twin_in_the_c_api_does(name, row):
    a, b, start = (numbers(row.dtypes[0], 160, seed) for seed in range(3))

    def body(core, a, b, ours, twin):
        operands = {BINARY: (a, b), SCALAR: (a, 3)}.get(row.operands, (a,))
        getattr(core, row.portable)(ours, *operands, 150)
        getattr(core, f"asc_{name}")(twin, *operands, 150)

    found = in_ub(body, a=a, b=b, ours=start, twin=start)
    assert_same_bits(found["ours"], found["twin"])
    assert row.meaning in getattr(Core, row.portable).__doc__
    if row.portable in IN_NUMPY:
        with np.errstate(all="ignore"):
            assert_same_bits(found["ours"], np.append(IN_NUMPY[row.portable](a, b)[:150], start[150:]))


@pytest.mark.parametrize("platform", ["a2", "950"])
def test_compare_and_select_with_a_number(platform):
    def body(core, x, bits):
        core.compare(bits, x, 7.5, "gt")
        core.select(x, bits, x, core.get_value(x[0]) * 2)

    x = numbers("float32", 128)
    assert_same_bits(
        in_ub(body, platform, x=x, bits=np.zeros(32, np.uint8))["x"], np.where(x > 7.5, x, x[0] * 2)
    )


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("none", [2, 4, -2, 0]),
        ("CAST_RINT", [2, 4, -2, 0]),
        ("round", [3, 4, -3, 0]),
        ("floor", [2, 3, -3, -1]),
        ("ceil", [3, 4, -2, 0]),
        ("trunc", [2, 3, -2, 0]),
    ],
)
def test_cast_rounds_as_asked(mode, expected):
    x = np.array([2.5, 3.5, -2.5, -0.25], np.float32)
    assert (
        in_ub(lambda core, x, y: core.cast(y, x, mode=mode), x=x, y=np.zeros(4, np.int32))["y"].tolist()
        == expected
    )


def test_gather_takes_byte_offsets_and_is_a_body_and_a_tail():
    x, order = numbers("float16", 300), np.random.default_rng(0).permutation(300)[:200]
    found = in_ub(
        lambda core, x, at, y: core.gather(y, x, at), x=x, at=(order * 2).astype(np.uint32), y=x[:200]
    )
    assert_same_bits(found["y"], x[order])
    issued = instructions_of(lambda core, gm, a, b, c: core.gather(a, b, c.view("uint32"), 100))
    assert [each.dst[0].region.length for each in issued] == [256, 144]


@pytest.mark.parametrize("count", [1, 64, 65, 128, 1000, 4096, 9001])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_reductions(dtype, count):
    def body(core, x, out, work):
        core.reduce_sum(out, x, work, count)
        core.reduce_max(out[16:], x, work, count, index=True)
        core.reduce_min(out[32:], x, work, count, index=True)

    x = np.round(numbers(dtype, count + 9, count) / 30)
    out = in_ub(body, x=x, out=np.zeros(48, dtype), work=np.zeros(320, dtype))["out"]
    indices, x = out.view(f"u{out.itemsize}"), x[:count]
    assert (out[0], out[16], out[32]) == (x.sum(dtype=float), x.max(), x.min())
    assert (indices[17], indices[33]) == (x.argmax(), x.argmin())


@pytest.mark.parametrize(
    ("call", "count", "waits", "vectors"),
    [
        ("reduce_sum", 1000, 1, 1),
        ("reduce_max", 64, 1, 1),
        ("reduce_max", 4032, 1, 4),
        ("reduce_min", 1000, 5, 4),
    ],
)
def test_the_scalar_unit_waits_as_often_as_in_the_library(call, count, waits, vectors):
    issued = instructions_of(lambda core, gm, a, b, c: getattr(core, call)(a, b, c, count))
    assert sum(isinstance(each, WaitFlag) and each.dst is Pipe.S for each in issued) == waits
    assert sum(isinstance(each, Vector) for each in issued) == vectors


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda core, gm, a, b, c: core.cast(a, b, mode="up"), "choose from none, rint"),
        (lambda core, gm, a, b, c: core.bitwise_and(a, b, c), "takes int16, uint16"),
        (lambda core, gm, a, b, c: core.reduce_max(a, b, c, 0), "at least one element"),
        (lambda core, gm, a, b, c: core.gather(a, b, c), "offsets takes uint32"),
        (lambda core, gm, a, b, c: core.compare(a.view("uint8"), b, "3", "lt"), "one number"),
    ],
)
def test_errors_name_the_cause(body, words):
    with pytest.raises(npusim.KernelError, match=words):
        instructions_of(body)
