"""Deprecated names."""

from functools import partial

from npusim.frontends.python.c_api.copies import set_pad_value
from npusim.frontends.python.c_api.rows import A950, Row, Section
from npusim.frontends.python.c_api.system import unmodelled
from npusim.program.operations.table import UP_TO_32_BITS

_row = partial(Row, pipe="S")

SECTION = Section(
    "Deprecated calls",
    """
A name that CANN 9.1.0 deprecates still runs, with a warning that names its replacement. So do `asc_scatter`
with the register first, and `asc_exp_sub_v2` on float32.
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
