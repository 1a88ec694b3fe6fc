"""The checks, the choice of tiles and the tensors of a matmul."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import gcd, lcm, prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from npusim.lang import Call, GlobalTensor, InputError, Plan

A2, ARCH_950 = 2201, 3510
SCALE_GROUP, SCALE_PAIR = 32, 64
_ELEMENTS = {
    "float16": ("float16", 16),
    "bfloat16": ("bfloat16", 16),
    "float32": ("float32", 32),
    "mxfp8": ("float8_e5m2", 8),
    "mxfp4": ("fp4x2_e2m1", 4),
}
QUANT_MODES = {"float32": "NoQuant", "float16": "F322F16", "bfloat16": "F322BF16"}
_MAX_BUFFERS, _LINE_BYTES, _MAX_BASE_K = 4, 128, 4095
_MAX_SEEDED_BYTES = 2**20
_STEPS = ("step_ka", "step_kb")

ATTRIBUTES = {
    **dict.fromkeys(("cores", "core_m", "core_n", "base_m", "base_n", "base_k", "step_ka", "step_kb"), 0),
    **{"block_order": "m", "tile_order": "m", "l2_split": 1, "l1_buffers": 2, "l0_buffers": 2},
    **{"unit_flag": False, "trans_b": False, "out_dtype": "", "scale_step": 1},
    **{"load_only": False, "k_slices": 1, "l2_bypass": False, "rotate": False},
}
RANGES = {
    "base_m": (32, 64, 128, 256),
    "base_n": (32, 64, 128, 256),
    "base_k": (32, 64, 128, 256),
    "step_ka": (1, 2, 4, 8),
    "step_kb": (1, 2, 4, 8),
    "unit_flag": (False, True),
}


@dataclass(frozen=True)
class Tiling:
    """The attributes with nothing left to choose, and the problem. Sizes are in elements."""

    m: int
    k: int
    n: int
    dtype: str
    bits: int
    is_950: bool
    cores: int
    core_m: int
    core_n: int
    base_m: int
    base_n: int
    base_k: int
    step_ka: int
    step_kb: int
    block_order: str
    tile_order: str
    l2_split: int
    l1_buffers: int
    l0_buffers: int
    unit_flag: bool
    trans_b: bool
    out_dtype: str
    scale_step: int
    load_only: bool
    k_slices: int
    l2_bypass: bool
    rotate: bool


def ceil_div(count: int, each: int) -> int:
    return -(-count // each)


def round_up(count: int, each: int) -> int:
    return ceil_div(count, each) * each


def l1_slot_bytes(rows: int, depth: int, bits: int, scale_step: int) -> tuple[int, int]:
    """A chunk of one operand, and the scales that go with it."""
    return rows * depth * bits // 8, rows * depth * scale_step // SCALE_GROUP * (bits < 16)


def _check_attributes(attrs: Mapping[str, Any], cube_cores: int, k_unit: int) -> None:
    for name, default in ATTRIBUTES.items():
        if type(default) is int and attrs[name] < min(default, 1):
            raise InputError(f"matmul's {name} must be at least {min(default, 1)}, not {attrs[name]}")
    for name, choices in (("block_order", "mn"), ("tile_order", "mn"), ("out_dtype", QUANT_MODES)):
        if attrs[name] not in list(choices):
            raise InputError(f"matmul's {name} is one of {', '.join(choices)}, not {attrs[name]!r}")
    for name, unit in (("base_m", 16), ("base_n", 16), ("base_k", k_unit)):
        if attrs[name] % unit:
            raise InputError(f"matmul's {name} must be a multiple of {unit}, not {attrs[name]}")
    limits = {"cores": cube_cores, "l1_buffers": _MAX_BUFFERS, "l0_buffers": _MAX_BUFFERS}
    for name, most in (limits | ({} if attrs["load_only"] else {"base_k": _MAX_BASE_K})).items():
        if attrs[name] > most:
            raise InputError(f"matmul's {name} is at most {most} on this chip, not {attrs[name]}")
    if attrs["k_slices"] > 1 and not attrs["load_only"]:
        raise InputError("matmul's k_slices needs load_only")


def _rows_of_whole_lines(chosen: Mapping[str, Any], m: int, n: int, arch: int) -> int:
    """The 950 may lose writes where cores share a line, as those that divide unaligned rows do.

    So they take whole rows, in multiples of this many, unless there are too few. 0 leaves them free.
    """
    row_bytes = n * np.dtype(chosen["out_dtype"]).itemsize
    rows = _LINE_BYTES // gcd(row_bytes, _LINE_BYTES)
    return max(rows, 32) if arch == ARCH_950 and rows > 1 and m >= n else 0


def _choose_tiles(chosen: dict[str, Any], m: int, k: int, n: int, bits: int, call: Call, k_unit: int) -> None:
    """The largest tile that L0C holds, halved while cores would idle, and then as much of K as L0 holds."""
    arch, cube = call.hardware.arch, call.hardware.cube
    n_unit = 16 if chosen["trans_b"] else max(16, 256 // bits)
    tile = {
        "base_m": min(256 if arch == ARCH_950 else 128, round_up(m, 16)),
        "base_n": min(256, round_up(n, n_unit)),
    }
    free = [name for name in tile if not chosen[name]]
    tile |= {name: chosen[name] for name in tile if chosen[name]}
    whole_rows = _rows_of_whole_lines(chosen, m, n, arch)
    least = {"base_m": whole_rows or 64, "base_n": 64}
    thinnest = {"base_k": chosen["base_k"] or k_unit, **{step: chosen[step] or 1 for step in _STEPS}}
    while True:
        fits = not _overflow(chosen | tile | thinnest, bits, call)
        tiles = ceil_div(m, tile["base_m"]) * (1 if whole_rows else ceil_div(n, tile["base_n"]))
        floor = least if fits else {"base_m": 16, "base_n": n_unit}
        halvable = [
            name
            for name in free
            if tile[name] > floor[name] and not (fits and whole_rows and name == "base_n")
        ]
        if not halvable or (fits and 2 * tiles > chosen["cores"]):
            break
        name = max(halvable, key=tile.__getitem__)
        tile[name] = round_up(tile[name] // 2, floor[name] if arch == ARCH_950 else 16)
    chosen |= tile
    deepest = 8 * cube.l0_bytes // (chosen["l0_buffers"] * max(tile.values()) * bits) // k_unit * k_unit
    deepest = min(deepest, _MAX_BASE_K // k_unit * k_unit, round_up(k, k_unit))
    while deepest > k_unit and _overflow(chosen | thinnest | {"base_k": deepest}, bits, call):
        deepest -= k_unit
    chosen["base_k"] = chosen["base_k"] or max(deepest, k_unit)


def _choose_blocks(chosen: dict[str, Any], m: int, n: int, arch: int) -> None:
    """The grid of cores whose busiest has the fewest tiles, and among those the squarest."""
    line = _LINE_BYTES // np.dtype(chosen["out_dtype"]).itemsize if arch == ARCH_950 else 1
    width = lcm(chosen["base_n"], line)
    rows, columns = ceil_div(ceil_div(m, chosen["l2_split"]), chosen["base_m"]), ceil_div(n, width)
    grids = [
        (ceil_div(rows, p), ceil_div(columns, chosen["cores"] // p)) for p in range(1, chosen["cores"] + 1)
    ]
    if _rows_of_whole_lines(chosen, m, n, arch):
        grids = [(ceil_div(rows, chosen["cores"]), columns)]
    down, across = min(grids, key=lambda grid: (grid[0] * grid[1], sum(grid)))
    chosen["core_m"] = chosen["core_m"] or down * chosen["base_m"]
    chosen["core_n"] = chosen["core_n"] or across * width


def _l1_bytes(chosen: Mapping[str, Any], bits: int, step_ka: int, step_kb: int) -> int:
    sides = ((chosen["base_m"], step_ka), (chosen["base_n"], step_kb))
    slots = [l1_slot_bytes(rows, step * chosen["base_k"], bits, chosen["scale_step"]) for rows, step in sides]
    return int(slots[0][0] if chosen["load_only"] else chosen["l1_buffers"] * sum(map(sum, slots)))


def _overflow(chosen: Mapping[str, Any], bits: int, call: Call) -> str:
    """What does not fit its memory, if anything."""
    cube = call.hardware.cube
    needs = {"L1": (_l1_bytes(chosen, bits, chosen["step_ka"], chosen["step_kb"]), cube.l1_bytes)}
    if not chosen["load_only"]:
        for memory, rows in (("L0A", chosen["base_m"]), ("L0B", chosen["base_n"])):
            needs[memory] = chosen["l0_buffers"] * rows * chosen["base_k"] * bits // 8, cube.l0_bytes
        needs["L0C"] = 4 * chosen["base_m"] * chosen["base_n"], cube.l0c_bytes
    for memory, (need, size) in needs.items():
        if need > size:
            return f"{need:,} B of {memory}, which has {size:,} B"
    return ""


def _seeded(shape: tuple[int, ...], low: int, stop: int, used: tuple[int, ...] = ()) -> GlobalTensor:
    """Bytes that are ordinary numbers, which random ones are not. Elements are 0 beyond those `used`."""
    rng, row = np.random.default_rng([*shape, low]), prod(shape[1:])
    is_large = prod(shape) > _MAX_SEEDED_BYTES  # then each row is the last, moved by one, and takes no memory
    drawn = (shape[0] + row - 1,) if is_large else shape
    values = rng.integers(low, stop, drawn, np.uint8) | rng.integers(0, 1 + bool(used), drawn, np.uint8) << 7
    if is_large:
        values = sliding_window_view(values, row).reshape(shape)
    if used and used != shape:
        values = values.copy()
        values[used[0] :], values[:, used[1] :] = 0, 0
    return GlobalTensor(shape, np.dtype(np.uint8), values=values)


def _tensors(call: Call, t: Tiling) -> dict[str, GlobalTensor]:
    shapes = {"a": (t.m, t.k), "b": (t.n, t.k) if t.trans_b else (t.k, t.n)}
    if t.bits >= 16:
        tensors = {
            name: GlobalTensor(
                shape, call.dtype, values=None if call.shapes[0][1] else np.zeros(shape, call.dtype)
            )
            for name, shape in shapes.items()
        }
    else:
        codes = (0x30, 0x44) if t.bits == 8 else (0, 0x80)
        used = {"a": call.shapes[0], "b": call.shapes[1][:: -1 if t.trans_b else 1]}
        tensors = {
            name: _seeded((rows, row * t.bits // 8), *codes, (used[name][0], used[name][1] * t.bits // 8))
            for name, (rows, row) in shapes.items()
        }
        tensors["a_scales"] = _seeded((t.m, t.k // SCALE_GROUP), 125, 129)
        tensors["b_scales"] = _seeded(
            (t.n, t.k // SCALE_GROUP) if t.trans_b else (t.k // SCALE_PAIR, t.n, 2), 124, 128
        )
    if t.load_only:
        return {"a": tensors["a"]}
    return {**tensors, "c": GlobalTensor((t.m, t.n), np.dtype(t.out_dtype), "output")}


def plan(call: Call) -> Plan:
    arch, name = call.hardware.arch, call.dtype.names[0] if call.dtype.names else call.dtype.name
    if arch not in (A2, ARCH_950):
        raise InputError("matmul needs the cube unit, which is modelled only on A2/A3 and the 950")
    dtypes = [each for each in _ELEMENTS if arch == ARCH_950 or not each.startswith("mx")]
    if name not in dtypes:
        raise InputError(f"matmul takes {', '.join(dtypes)} on this chip, not {name}")
    if [len(shape) for shape in call.shapes] != [2, 2] or call.shapes[0][1] != call.shapes[1][0]:
        raise InputError('matmul takes two matrices that share K, as in --shape "200x333;333x77"')
    ((m, k), (_, n)), (dtype, bits) = call.shapes, _ELEMENTS[name]

    chosen = dict(call.attrs)
    chosen["load_only"] = chosen["load_only"] or call.kernel == "load_only"
    chosen["out_dtype"] = chosen["out_dtype"] or (name if bits >= 16 else "bfloat16")
    if chosen["out_dtype"] == "bfloat16":
        import ml_dtypes  # noqa: F401  (gives NumPy the name)
    k_unit, n_unit = (SCALE_PAIR, 1 if chosen["trans_b"] else 256 // bits) if bits < 16 else (16, 1)
    warnings = []
    if not k:
        k = k_unit
        warnings.append(
            f"an mmad with a K of 0 writes nothing, so the tensors are padded with zeros to K {k}"
        )
    if bits < 16 and (k % k_unit or n % n_unit):
        k, n = round_up(k, k_unit), round_up(n, n_unit)
        warnings.append(
            f"{name} moves in whole groups, so the tensors are padded with zeros to K {k} and N {n}"
        )
    _check_attributes(chosen, call.hardware.cube_cores, k_unit)
    chosen["cores"] = chosen["cores"] or call.hardware.cube_cores
    _choose_tiles(chosen, max(m, 1), k, max(n, 1), bits, call, k_unit)
    _choose_blocks(chosen, max(m, 1), max(n, 1), arch)
    if chosen["base_n"] % n_unit or chosen["core_n"] % n_unit:
        raise InputError(f"without trans_b, {name} needs core_n and base_n to be multiples of {n_unit}")
    steps = min(ceil_div(k, chosen["base_k"]), 4) or 1
    while (
        steps > 1
        and _l1_bytes(chosen, bits, chosen["step_ka"] or steps, chosen["step_kb"] or steps)
        > call.hardware.cube.l1_bytes
    ):
        steps -= 1
    chosen |= {step: chosen[step] or steps for step in _STEPS}
    if overflow := _overflow(chosen, bits, call):
        raise InputError(f"matmul's tiles need {overflow}; use smaller bases or steps, or fewer buffers")
    if not call.attrs["cores"]:
        blocks = ceil_div(ceil_div(m, chosen["l2_split"]), chosen["core_m"]) * ceil_div(n, chosen["core_n"])
        chosen["cores"] = min(chosen["cores"], blocks)
    tiling = Tiling(m, k, n, dtype, bits, arch == ARCH_950, **chosen)
    kernel = "load_only" if tiling.load_only else "tiled"
    return Plan(tiling.cores, _tensors(call, tiling), tiling, kernel=kernel, warnings=warnings)
