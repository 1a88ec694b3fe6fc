"""The header of the C API, made from the table of its calls."""

import re

from npusim.frontends.ascendc.building.cube import quant_modes
from npusim.frontends.ascendc.building.toolchain import CPP
from npusim.program.cube import MODE_NAMES

NAME = "c_api/asc_simd.h"
_VALUES = ("value", "pad_value")
_RETURNS = re.compile(r"asc_(?:get_(?!cmp_mask)|atomic_|\w+_nthbit|vf_call|create_|register|update_mask)")
_THEN = {
    f"asc_sync_{kind}_{side}": f"npusim_{call}({mode}, npusim::flag_id(arguments...))"
    for mode, kind in MODE_NAMES.items()
    for side, call in (("arrive", "arrive"), ("wait", "await"))
}


def c_header() -> str:
    """Each call passes its arguments on as they are, and the table judges them when the log is replayed."""
    from npusim.frontends.python.c_api.table import ENUMS, OVERLOADS

    # The compiler takes these lines for part of the stand-in, so that errors name the line that calls them.
    lines = ["#pragma once", f'#line 1 "{CPP}/kernel/calls/asc_simd.h"', '#include "calls/c_api.h"']
    lines.append(quant_modes())
    for name, enum in ENUMS.items():
        lines.append(f"enum class {name} {{ {', '.join(f'{each.name} = {each.value}' for each in enum)} }};")
    for name, overloads in OVERLOADS.items():
        forms = [each for each in overloads if not (each.row.in_function or each.row.invented)]
        if forms and not _RETURNS.match(name):
            places = {at for each in forms for at, word in enumerate(each.parameters) if word in _VALUES}
            then = _THEN.get(name, "0")
            lines.append(f"NPUSIM_C_CALL({name}, {sum(1 << place for place in places)}, {then})")
    return "\n".join(lines) + "\n"
