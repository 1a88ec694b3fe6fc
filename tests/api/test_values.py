"""Arithmetic on loaded values follows C."""

import numpy as np
import pytest
from api.harness import in_gm, program_of

from npusim.errors import KernelError, OpaqueValueError


@pytest.mark.parametrize(
    ("dtype", "loaded", "expression", "expected"),
    [
        ("uint32", 37, lambda v: v & ~15, 32),
        ("uint64", 37, lambda v: v & ~15, 32),
        ("uint32", 1, lambda v: -v, 2**32 - 1),
        ("uint32", 1, lambda v: ~v, 2**32 - 2),
        ("int32", -1, lambda v: v & 0xFFFFFFFF, 2**32 - 1),
        ("int32", 3, lambda v: v + 2**40, 2**40 + 3),
        ("int32", 2**31 - 1, lambda v: v + 1, -(2**31)),
        ("int32", 5, lambda v: 1 << v, 32),
        ("int32", 2, lambda v: 64 >> v, 16),
        ("int8", 100, lambda v: v * 300, 30_000),
        ("uint8", 200, lambda v: v + v, 400),
        ("int16", 4, lambda v: (v > 1) + (v > 2), 2),
        ("float32", -2, abs, 2),
    ],
)
def test_conversions(dtype, loaded, expression, expected):
    def body(core, x, y):
        core.set_value(y[0], expression(core.get_value(x[0])), cached=False)

    assert in_gm(body, x=np.array([loaded], dtype), y=np.zeros(1, np.int64))["y"][0] == expected


@pytest.mark.parametrize(
    ("expression", "kind", "message"),
    [
        (bool, OpaqueValueError, "without data"),
        (lambda v: v + "x", KernelError, "unsupported operand"),
        (lambda v: v.astype("real"), KernelError, "unknown dtype"),
    ],
)
def test_mistakes_show_without_data(expression, kind, message):
    with pytest.raises(kind, match=rf"test_values.py:\d+: .*{message}"):
        program_of(lambda core, gm, a, b, c: expression(core.get_value(gm[0])))
