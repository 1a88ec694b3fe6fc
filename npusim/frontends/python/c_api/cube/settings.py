"""The calls that set the cube's registers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from npusim.frontends.python.c_api.cube.operands import cube_row, raw_bits
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A2, A950, BOTH, Section
from npusim.frontends.python.recording.value import Value

HIFLOAT8, HF32, HF32_TOWARDS_ZERO, N_FIRST = 1 << 45, 1 << 46, 1 << 47, 1 << 51
_SLOPE = "asc_set_l0c2gm_lrelu_alpha"


def _set_bit(call: Invocation, bit: int, is_set: bool | None) -> None:
    is_set = bool(call.number("mode", 1)) if is_set is None else is_set
    call.state.ctrl = call.state.ctrl & ~bit | bit * is_set
    call.scalar_ops()


def _store(call: Invocation, read: Callable[[Invocation], Any]) -> None:
    key = _SLOPE if call.name == "asc_set_l0c2gm_relu_alpha" else call.name
    call.state.cube.settings[key] = read(call)
    call.scalar_ops()


def _config(call: Invocation) -> int:
    """C hands a uint64_t over as a signed number, and so does a sign-extended scale."""
    config = call.whole("config", call.args["config"])
    return config % 2**64 if -(2**63) <= config < 0 else call.field("config", 64)


def _numbers(call: Invocation) -> tuple[int, ...]:
    return tuple(call.field(name, 40) for name in call.args)


def _bits(call: Invocation) -> bytes:
    return raw_bits(call, "value")


def _b_padding(call: Invocation) -> bytes:
    if _config(call) >> 32 & 3:
        raise call.error("where padding for each channel comes from is not published; use a constant")
    return (_config(call) % 2**32).to_bytes(4, "little")


def _slope(call: Invocation) -> int:
    if not isinstance(value := call.args["value"], int | float | np.generic | Value):
        raise call.error(f"value must be a number, not {type(value).__name__}")
    return int(np.float32(float(value)).view(np.uint32))


def _addresses(call: Invocation) -> tuple[int, int]:
    if call.args["enable_unit_flag"]:
        call.state.cube.units_set = call.state.cube.units_flagged = 0
    return call.field("relu_pre", 8), call.field("quant_pre", 8)


_MATRICES = "nd_num, src_nd_stride, dst_nd_stride"
_IMAGE = "The height and width (16 bits each) and the left, right, top and bottom padding (8 each)."
_REPEAT = (
    "The 3-D load's repeats: 15:0 their stride, 23:16 their count, and 24 along K, not M. Each is assumed to "
    "land behind the last. On the 950, 47:32 is the pitch of the strips and 63:48 their start."
)
_LOOP = "That loop's strides, in bytes."

SECTION = Section(
    "The cube's settings",
    """
A setting lasts until it is changed, and a call takes it when it is issued. A `config` is an integer, whose
fields are named from the lowest bits. To use one that the launch has not set is a fault.
""",
    [
        *(
            cube_row(
                name,
                "mode" * (is_set is None),
                partial(_set_bit, bit=bit, is_set=is_set),
                meaning,
                "S",
                archs=archs,
            )
            for name, bit, is_set, archs, meaning in (
                ("asc_enable_hf32", HF32, True, BOTH, "float32 keeps 11 mantissa bits, or 10 on the 950."),
                ("asc_set_fp32_mode", HF32, False, BOTH, "It keeps all."),
                (
                    "asc_enable_hf32_trans",
                    HF32_TOWARDS_ZERO,
                    None,
                    BOTH,
                    "0 rounds to even; 1 is taken to truncate.",
                ),
                ("asc_enable_hif8", HIFLOAT8, True, A950, "8-bit float operands are hifloat8."),
                ("asc_enable_fp8", HIFLOAT8, False, A950, "They are what their type says."),
                (
                    "asc_set_mmad_direction_n",
                    N_FIRST,
                    True,
                    BOTH,
                    "Results appear N first. No value changes.",
                ),
                ("asc_set_mmad_direction_m", N_FIRST, False, BOTH, "They appear M first."),
            )
        ),
        *(
            cube_row(
                f"asc_set_{name}",
                signature,
                partial(_store, read=read),
                meaning,
                "S",
                archs=archs,
                family=meaning,
            )
            for name, signature, read, archs, meaning in (
                (
                    "gm2l1_nz_para",
                    "config",
                    _config,
                    A950,
                    "16 bits each: the matrices, and in blocks the n, c0 and matrix strides.",
                ),
                ("gm2l1_pad", "value", _bits, A950, "The fill of copies into L1."),
                (
                    "gm2l1_loop_size",
                    "loop1_size, loop2_size",
                    _numbers,
                    A950,
                    "Two loops around the `_align` copy.",
                ),
                ("gm2l1_loop1_stride", "src_stride, dst_stride", _numbers, A950, _LOOP),
                ("gm2l1_loop2_stride", "src_stride, dst_stride", _numbers, A950, _LOOP),
                ("l13d_fmatrix", "config", _config, BOTH, _IMAGE),
                ("l13d_fmatrix_b", "config", _config, BOTH, _IMAGE),
                ("l13d_padding", "value", _bits, BOTH, "The 3-D load's padding."),
                ("l12l0_padding_val", "config", _b_padding, A950, "The same for `f_matrix_ctrl`, in 31:0."),
                ("l13d_rpt", "config", _config, BOTH, _REPEAT),
                ("l3d_rpt_b", "config", _config, A950, "The same for `f_matrix_ctrl`."),
                (
                    "l0c_copy_params",
                    _MATRICES,
                    _numbers,
                    A2,
                    "For NZ2ND. The strides count 1024 B and elements.",
                ),
                ("l0c2gm_nz2nd", _MATRICES, _numbers, A950, "For NZ2ND and NZ2DN, in 64 B and elements."),
                ("l0c2gm_channel_para", "config", _config, A950, "63:48 is the source's row step in NZ2DN."),
                (
                    "l0c_copy_prequant",
                    "config",
                    _config,
                    BOTH,
                    "31:13 the scale, 45:37 the offset, 46 for int8.",
                ),
                (
                    *("l0c2gm_config", "relu_pre, quant_pre, enable_unit_flag", _addresses, BOTH),
                    "Where the slopes (in 64 B) and the parameters (in 128 B) lie. True clears every unit "
                    "flag.",
                ),
                ("l0c2gm_lrelu_alpha", "value", _slope, BOTH, "The leaky slope."),
                (
                    "l0c2gm_relu_alpha",
                    "config",
                    _config,
                    A950,
                    "The same slope in 31:13. The later call is taken to win.",
                ),
                ("l0c2gm_quant_post", "config", _config, A950, "For a reserved stage, so it has no effect."),
            )
        ),
    ],
)
