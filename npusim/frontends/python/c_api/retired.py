"""Deprecated names, and the calls of the cube unit."""

import re
from functools import partial
from typing import NoReturn

from npusim.frontends.python.c_api.copies import set_pad_value
from npusim.frontends.python.c_api.rows import A950, Row, Section
from npusim.frontends.python.c_api.system import unmodelled
from npusim.frontends.python.recording.recorder import Recorder
from npusim.program.operations.table import UP_TO_32_BITS

_CUBE = re.compile(
    r"mmad|fixpipe|(_|2)l1|l0[abc]|l12l0|_l3d|_(fp8|hif8|hf32|fp32_mode)|^asc_sync_(block|intra)_(arrive|wait)$"
)
_WITH_SYNC = """
copy_gm2l1 copy_gm2l1_align copy_gm2l1_dn2nz copy_gm2l1_nd2nz copy_l0c2gm copy_l0c2l1 copy_l0c2ub
copy_l12bt copy_l12fb copy_l12l0a copy_l12l0a_mx copy_l12l0b copy_l12l0b_mx copy_l12l0b_trans copy_l12ub
copy_ub2l1 fill_l1 mmad
"""
_WITHOUT_SYNC = """
enable_fp8 enable_hf32 enable_hf32_trans enable_hif8 set_fp32_mode set_gm2l1_nz_para
set_l0c2gm_channel_para set_l0c2gm_lrelu_alpha set_l0c2gm_quant_post set_l0c2gm_relu_alpha
set_l12l0_padding_val set_l13d_fmatrix_b set_l13d_padding set_l3d_rpt_b set_mmad_direction_m
set_mmad_direction_n sync_block_arrive sync_block_wait sync_intra_arrive sync_intra_wait
"""
CUBE_CALLS = (
    *(f"asc_{name}{suffix}" for name in _WITH_SYNC.split() for suffix in ("", "_sync")),
    *(f"asc_{name}" for name in _WITHOUT_SYNC.split()),
)


def is_cube_call(name: str) -> bool:
    return _CUBE.search(name) is not None


def refuse_cube(recorder: Recorder, name: str) -> NoReturn:
    hint = "; between vector cores use asc_sync_inter_* or asc_sync_subblock_*" * name.startswith("asc_sync")
    raise recorder.error(
        f"{name} needs the cube unit, which is not modelled: npusim runs vector cores only{hint}"
    )


_row = partial(Row, pipe="S")

SECTION = Section(
    "Deprecated and cube calls",
    """
A name that CANN 9.1.0 deprecates still runs, with a warning that names its replacement. So do `asc_scatter`
with the register first, and `asc_exp_sub_v2` on float32.

The cube unit is not modelled, and its calls are errors that say so: `asc_mmad` and its settings, every copy
to or from L1 and L0, and `asc_sync_block_*` and `asc_sync_intra_*`, which meet a cube core.
""",
    [
        _row(
            "asc_set_gm2ub_pad",
            ("pad_value",),
            set_pad_value,
            "As its replacement.",
            dtypes=UP_TO_32_BITS,
            replacement="asc_set_copy_pad_val",
        ),
        _row(
            "asc_get_store_atomic_config",
            ("",),
            unmodelled,
            "Unknown.",
            archs=A950,
            ours=True,
            replacement="asc_atomic_add",
        ),
        _row(
            "asc_set_store_atomic_config_v2",
            ("type=0, op=0",),
            lambda call: call.scalar_ops(),
            "Has no effect in the model.",
            archs=A950,
            ours=True,
            replacement="asc_atomic_add",
        ),
    ],
)
