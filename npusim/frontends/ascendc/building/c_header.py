"""The header of the C API, made from the table of its calls."""

import re

from npusim.frontends.ascendc.building.toolchain import CPP

NAME = "c_api/asc_simd.h"
_VALUES = ("value", "pad_value")
_RETURNS = re.compile(r"asc_(?:get_(?!cmp_mask)|atomic_|\w+_nthbit|vf_call|create_|register|update_mask)")


def c_header() -> str:
    """Each call passes its arguments on as they are, and the table judges them when the log is replayed."""
    from npusim.frontends.python.c_api.table import ENUMS, OVERLOADS

    # The compiler takes these lines for part of the stand-in, so that errors name the line that calls them.
    lines = ["#pragma once", f'#line 1 "{CPP}/kernel/calls/asc_simd.h"', '#include "calls/c_api.h"']
    for name, enum in ENUMS.items():
        lines.append(f"enum class {name} {{ {', '.join(f'{each.name} = {each.value}' for each in enum)} }};")
    for name, overloads in OVERLOADS.items():
        forms = [each for each in overloads if not (each.row.in_function or each.row.invented)]
        if forms and not _RETURNS.match(name):
            places = {at for each in forms for at, word in enumerate(each.parameters) if word in _VALUES}
            then = "npusim_let_others_run()" if re.fullmatch(r"asc_sync_\w+_wait", name) else "0"
            lines.append(f"NPUSIM_C_CALL({name}, {sum(1 << place for place in places)}, {then})")
    return "\n".join(lines) + "\n"
