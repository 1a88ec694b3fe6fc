import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from api.harness import assert_same_bits, faults_of, in_ub, numbers, program_of

from npusim.dtypes import parse_dtype
from npusim.errors import KernelError
from npusim.frontends.python.c_api.casts import casts


def pick(value, below, above, below_is_even, mode):
    """Round an exact value to one of its two neighbours."""
    towards_zero, away = (below, above) if value > 0 else (above, below)
    if below == above:
        return below
    if mode in ("rn", "rna") and value - below != above - value:
        return below if value - below < above - value else above
    even, odd = (below, above) if below_is_even else (above, below)
    return {"rn": even, "rna": away, "rd": below, "ru": above, "rz": towards_zero, "ro": odd}[mode]


def exactly(x, dtype, mode, to_whole):
    if not math.isfinite(x):
        if dtype.kind not in "iu":
            return x
        return 0 if math.isnan(x) else np.iinfo(dtype).max if x > 0 else np.iinfo(dtype).min
    value, unit = Fraction(x), Fraction(1)
    if not to_whole:
        info = ml_dtypes.finfo(dtype)
        unit = Fraction(2) ** (info.minexp - info.nmant)
        while abs(value) >= unit * 2 ** (info.nmant + 1):
            unit *= 2
    steps = math.floor(value / unit)
    result = pick(value, steps * unit, math.ceil(value / unit) * unit, steps % 2 == 0, mode)
    if dtype.kind in "iu":
        return min(max(int(result), np.iinfo(dtype).min), np.iinfo(dtype).max)
    largest = float(ml_dtypes.finfo(dtype).max)
    if abs(result) > largest:
        return math.copysign(math.inf if mode in ("rn", "rna", "ru" if x > 0 else "rd") else largest, x)
    return math.copysign(float(result), x)


def samples(dtype):
    rng = np.random.default_rng(0)
    noise = np.frombuffer(rng.bytes(24 * dtype.itemsize), dtype)
    if dtype.kind in "iu":
        special = [0, 1, -1, 2049, -2051, 2**24 + 1, 2**60 + 2**36 + 1, -(2**60) - 2**36, 2**63 - 1, -(2**63)]
    else:
        special = [
            0.0,
            -0.0,
            0.5,
            -0.5,
            1.5,
            2.5,
            -2.5,
            2049,
            257,
            65519,
            65520,
            -1e6,
            3e-8,
            2.0**31,
            2.0**63,
        ]
        special += [np.inf, -np.inf, np.nan]
    with np.errstate(all="ignore"):
        return np.concatenate([np.array(special).astype(dtype), noise])


@pytest.mark.parametrize("family", sorted({cast.family for cast in casts()}))
def test_every_cast_against_exact_fractions(family):
    for cast in (cast for cast in casts() if cast.family == family):
        source, target = parse_dtype(cast.source), cast.conversion.dtype
        x = samples(source)
        found = in_ub(
            lambda core, y, x, name=cast.name: getattr(core, name)(y, x, x.size),
            y=np.zeros(x.size, target),
            x=x,
        )
        mode = cast.name.removeprefix(family).lstrip("_") or "rn"
        with np.errstate(all="ignore"):
            values = x.tolist() if source.kind in "iu" else x.astype(float).tolist()
        expected = [exactly(value, target, mode, target.kind in "iu" or source == target) for value in values]
        assert_same_bits(found["y"], np.array(expected, target))


def test_the_narrow_operand_of_a_strided_cast_has_four_blocks_a_repeat():
    x = numbers(np.float32, 128)
    found = in_ub(lambda core, y, x: core.asc_float2half_rn(y, x, 2, 2, 1, 8, 8), y=np.zeros(256, "f2"), x=x)
    assert_same_bits(found["y"].reshape(8, 2, 16)[:, 0].ravel(), x.astype(np.float16))


def test_narrowing_works_in_place_and_widening_does_not():
    assert faults_of(lambda core, gm, a, b, c: core.asc_float2half(a.view("half"), a, 640)) == []
    assert faults_of(lambda core, gm, a, b, c: core.asc_half2float(a, a.view("half"), 640)) == [
        "operand_overlap"
    ]


def test_a_cast_checks_both_types():
    with pytest.raises(KernelError, match="dst must be float16, not float32"):
        program_of(lambda core, gm, a, b, c: core.asc_float2half(a, b, 8))
    with pytest.raises(KernelError, match="takes float16, not float32"):
        program_of(lambda core, gm, a, b, c: core.asc_half2float(a, b, 8))
