"""Casts and the rarer arithmetic on registers."""

import math
import re

import numpy as np
import pytest
from api.harness import assert_same_bits, in_function, lanes, loaded, on_registers
from api.test_casts import exactly, pick, samples

from npusim.dtypes import parse_dtype
from npusim.errors import KernelError
from npusim.frontends.python.c_api.register_arithmetic import CASTS
from npusim.frontends.python.c_api.rows import C_TYPES

NAME = re.compile(r"asc_(half|float|bfloat16|u?int(?:8|16|32))2([a-z0-9]+)(?:_(r\w+?))?(_sat)?(?:_v(\d))?")
ACTIVE = 41


def whole(x, mode):
    return int(pick(x, math.floor(x), math.ceil(x), math.floor(x) % 2 == 0, mode))


def converted(x, target, mode, saturates):
    """One number, by the vendor's table of saturation."""
    if target == "e1m2x2":
        quarters = 7 if abs(x) > 2 else 0 if math.isnan(x) else min(abs(whole(4 * x, mode)), 7)
        return quarters + 8 * (math.copysign(1, x) < 0 and not math.isnan(x))
    if "int" not in target:
        dtype = parse_dtype(target)
        value, largest = (
            exactly(x, dtype, mode, False),
            {"float16": 65504, "bfloat16": 0xFF * 2.0**120}.get(target),
        )
        if not saturates or not largest:
            return value
        return 0 if math.isnan(value) else max(min(value, largest), -largest)
    low, high = (-8, 7) if target == "int4x2" else (np.iinfo(target).min, np.iinfo(target).max)
    if not math.isfinite(x):
        return 0 if math.isnan(x) else high if x > 0 else low
    return (
        max(min(whole(x, mode), high), low) if saturates else (whole(x, mode) - low) % (high - low + 1) + low
    )


@pytest.mark.parametrize("family", sorted({row.family for row in CASTS.rows} - {"asc_float2float"}))
def test_every_cast_lane_by_lane_when_its_name_decides_saturation(family):
    for row in (row for row in CASTS.rows if row.family == family):
        source, target, mode, sat, version = NAME.fullmatch(row.name).groups()
        source, target, part = C_TYPES.get(source, source), C_TYPES.get(target, target), int(version or 1) - 1
        x = samples(parse_dtype(source))
        x = np.resize(np.append(x[:1], x) if part % 2 else x, 256 // x.itemsize)
        with np.errstate(all="ignore"):
            results = [converted(value, target, mode or "rn", sat) for value in x[:44].astype(float).tolist()]
        expected = lanes("uint8" if target.endswith("x2") else target)
        ratio = expected.size / x.size
        for lane in range(ACTIVE):
            if target.endswith("x2"):
                if lane % 2 == 0:
                    expected[2 * lane + part] = results[lane] % 16 + results[lane + 1] % 16 * 16
            elif ratio >= 1:
                expected[int(ratio) * lane + part] = results[lane]
            elif lane % 2 == part:
                expected[lane // 2] = results[lane]
        before = [1] * expected.size
        assert_same_bits(
            on_registers(row.name, expected.dtype, x, active=ACTIVE, ctrl=0, before=before), expected
        )


@pytest.mark.parametrize(
    ("name", "ctrl", "source", "expected"),
    [
        ("asc_half2uint8_rn_sat_v2", None, lanes("half", 2.5, 300), [0, 2, 0, 255]),
        ("asc_half2int4x2_rn_v2", None, lanes("half", 1.5, -3, 9, 0), [0, 0xD2, 0, 0, 0, 0x07, 0, 0]),
        ("asc_half2int4x2_rn_v2", 2**48, lanes("half", 1.5, -3, 9, 0), [0, 0xD2, 0, 0, 0, 0x09, 0, 0]),
        ("asc_bfloat162e1m2x2_rn", None, lanes("bfloat16", 0.375, -5), [0xF2, 0, 0, 0]),
    ],
)
def test_worked_examples(name, ctrl, source, expected):
    assert on_registers(name, "uint8", source, ctrl=ctrl)[: len(expected)].tolist() == expected


def test_4_bit_results_are_stored_densely():
    def function(core, y, x):
        pairs, mask = core.asc_register("uint8"), core.asc_create_mask_b16("PAT_ALL")
        core.asc_half2int4x2_rz(pairs, loaded(core, x), mask)
        core.asc_storealign_pack_v2(y.view("uint32"), pairs.view("uint32"), mask)

    found = in_function(function, y=np.zeros(64, "u1"), x=np.arange(128, dtype="f2") % 8)
    assert found["y"].tolist() == [0x10, 0x32, 0x54, 0x76] * 16


def test_a_kernel_that_packs_bytes_without_a_view_keeps_its_result():
    def function(core, y, x):
        narrow, mask = core.asc_register("int8"), core.asc_update_mask_b16(100)
        core.asc_half2int8(narrow, loaded(core, x), mask)
        core.asc_storealign_pack(y, narrow, mask)

    assert in_function(function, y=np.zeros(100, "i1"), x=np.arange(100, dtype="f2"))["y"].tolist() == [
        *range(100)
    ]


@pytest.mark.parametrize("dtype", ["half", "bfloat16", "float32"])
@pytest.mark.parametrize(
    ("name", "expected"),
    [("rint", [2, -2]), ("round", [3, -2]), ("floor", [2, -2]), ("ceil", [3, -1]), ("trunc", [2, -1])],
)
def test_rounding_to_whole_numbers(name, expected, dtype):
    assert on_registers(f"asc_{name}", dtype, lanes(dtype, 2.5, -1.5))[:2].tolist() == expected


def test_shifts_take_a_register_of_counts_or_a_number():
    x, counts = lanes("int16", -64, 3), lanes("int16", 2, 1)
    assert on_registers("asc_shiftright", "int16", x, counts)[:2].tolist() == [-16, 1]
    assert on_registers("asc_shiftleft", "uint16", x.view("u2"), counts)[:2].tolist() == [65280, 6]
    assert on_registers("asc_shiftleft_scalar", "int16", x, value=[3])[:2].tolist() == [-512, 24]
    assert on_registers("asc_shiftleft_scalar", "int8", lanes("int8", 1), value=[256])[0] == 0
    with pytest.raises(KernelError, match="not be negative"):
        on_registers("asc_shiftleft_scalar", "int16", x, value=[-1])


def test_integers_divide_towards_zero():
    found = on_registers(
        "asc_div", "int32", lanes("int32", 7, -7, 2**31 - 1), lanes("int32", 2, 2, 1), active=3
    )
    assert found[:4].tolist() == [3, -3, 2**31 - 1, 0]


def test_the_real_names_of_log_and_multiply_add():
    assert on_registers("asc_ln", "float32", lanes("float32", 1), active=1)[0] == 0
    assert on_registers("asc_madd", "half", lanes("half", 2), lanes("half", 3), before=[5])[0] == 13
