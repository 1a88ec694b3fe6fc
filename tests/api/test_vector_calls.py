"""The vector calls that every chip has."""

import numpy as np
import pytest
from api.harness import assert_same_bits, faults_of, in_ub, instructions_of, numbers, program_of

from npusim.errors import KernelError


def test_compare_and_select():
    a, b = numbers(np.float32, 301), numbers(np.float32, 301, 1)

    def body(core, y, a, b):
        bits = core.local_tensor("uint8", 64)
        core.compare(bits, a, b, "ge")
        core.select(y, bits, a, b)

    assert_same_bits(in_ub(body, y=a * 0, a=a, b=b)["y"], np.maximum(a, b))


def test_a_cast_to_an_integer_rounds_to_even_and_saturates():
    x = np.array([0.5, 1.5, -2.5, 1e9, -np.inf, np.nan], np.float32)
    found = in_ub(lambda core, y, x: core.cast(y, x), y=np.ones(6, np.int16), x=x)["y"]
    assert found.tolist() == [0, 2, -2, 32767, -32768, 0]


@pytest.mark.parametrize(
    ("shape", "source", "cost"),
    [
        ((4, 100), (4, 100), ("simple", 7)),
        ((4, 100), (1, 1), ("simple", 7)),
        ((4, 100), (1, 100), ("simple", 8)),
        ((4, 100), (4, 1), ("simple", 8)),
        ((10, 8, 5), (10, 1, 5), ("gather", 7)),
    ],
)
def test_broadcast(shape, source, cost):
    x = numbers(np.float32, int(np.prod(source)))
    found = in_ub(lambda core, y, x: core.broadcast(y, x, shape, source), "950", y=np.zeros(400, "f4"), x=x)[
        "y"
    ]
    assert_same_bits(found, np.broadcast_to(x.reshape(source), shape).ravel())
    (vector,) = instructions_of(lambda core, gm, a, b, c: core.broadcast(a, b, shape, source), "950")
    assert (*vector.work, vector.repeats, vector.assumed) == (*cost, True)


@pytest.mark.parametrize("platform", ["a2", "950", "310p"])
@pytest.mark.parametrize(
    ("body", "forbidden"),
    [
        (lambda core, a: core.add(a, a, a), False),
        (lambda core, a: core.adds(a, a[64:], 1, 256), False),
        (lambda core, a: core.adds(a[128:], a, 1, 128), False),
        (lambda core, a: core.cast(a.view("float16"), a, 256), False),
        (lambda core, a: core.adds(a[8:], a, 1, 64), True),
        (lambda core, a: core.add(a[64:], a[1024:], a, 128), True),
        (lambda core, a: core.cast(a, a.view("float16"), 256), True),
        (lambda core, a: core.select(a[8:], a[1024:].view("uint8"), a, a[8:], 64), True),
    ],
)
def test_the_overlap_rules_hold_outside_the_c_api(body, forbidden, platform):
    assert faults_of(lambda core, gm, a, b, c: body(core, a), platform) == ["operand_overlap"] * forbidden


def test_the_sign_of_a_zero_operand_survives():
    def body(core, y):
        for place, zero in enumerate((0.0, -0.0, 0)):
            core.duplicate(y[8 * place :], zero, 8)

    assert np.signbit(in_ub(body, y=np.ones(24, "f4"))["y"][::8]).tolist() == [False, True, False]


def test_registers_of_two_types_do_not_mix():
    with pytest.raises(KernelError, match="use astype"):
        program_of(
            lambda core, gm, a, b, c: core.vector_function(lambda x, y: x + y, a, b, c.view("float16")), "950"
        )


def test_a_fused_expression():
    x = numbers(np.float16, 200) / 64

    def body(core, y, x):
        core.vector_function(lambda r: (2 - r * r).astype("float32").exp(), y, x)

    assert_same_bits(in_ub(body, "950", y=np.zeros(200, "f4"), x=x)["y"], np.exp((2 - x * x).astype("f4")))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda core, a: core.muls(3, a, 2), "takes tensors, not int"),
        (lambda core, a: core.compare(a, a, a, "lt"), "uint8"),
        (lambda core, a: core.compare(a, a, a, "<"), "choose from lt"),
        (lambda core, a: core.broadcast(a, a, (4, 4), (2, 4)), "cannot expand"),
        (lambda core, a: core.add(a, a, a, -5), "negative count"),
        (lambda core, a: core.axpy(a, a.view("int32"), 2), "one dtype"),
        (lambda core, a: core.cast(a.view("float64"), a), "not float64"),
        (lambda core, a: core.compare(a.view("uint8"), *[a.view("int32")] * 2, "lt"), "not int32"),
        (lambda core, a: core.local_tensor("real", 8), "unknown dtype"),
    ],
)
def test_errors(body, message):
    with pytest.raises(KernelError, match=rf"test_vector_calls.py:\d+: .*{message}"):
        program_of(lambda core, gm, a, b, c: body(core, a))
