"""Casts on UB (A2/A3), and the pairs of types that have one."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from npusim.frontends.python.c_api.control import governed_cast
from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_overlap
from npusim.frontends.python.c_api.leaks import checked_lanes
from npusim.frontends.python.c_api.rows import A2, C_TYPES, Row, Section
from npusim.program.operations.elementwise import Map
from npusim.program.operations.rounding import Conversion

ROUNDINGS = ("rn", "rna", "rd", "ru", "rz")
_PAIRS: dict[str, dict[str, tuple[str, ...]]] = {
    "half": {"float": (), "int8": ROUNDINGS, "uint8": ROUNDINGS, "int16": ROUNDINGS, "int32": ROUNDINGS},
    "float": {
        **{"half": (*ROUNDINGS, "ro"), "bfloat16": ROUNDINGS, "float": ROUNDINGS},
        **{"int16": ROUNDINGS, "int32": ROUNDINGS, "int64": ROUNDINGS},
    },
    "bfloat16": {"float": (), "int32": ROUNDINGS},
    "int8": {"half": ()},
    "uint8": {"half": ()},
    "int16": {"half": ROUNDINGS, "float": ()},
    "int32": {"float": ROUNDINGS, "int16": (), "int64": ()},
    "int64": {"float": ROUNDINGS, "int32": ()},
}
_MAY_LACK_ROUNDING = (
    "asc_float2half",
    "asc_half2int8",
    "asc_half2uint8",
    "asc_int162half",
    "asc_int322float",
)


class Cast(NamedTuple):
    name: str
    family: str
    source: str
    conversion: Conversion
    lacks_rounding: bool  # the pair has roundings, but this name has none


def casts() -> Iterator[Cast]:
    for source, targets in _PAIRS.items():
        for target, modes in targets.items():
            family = f"asc_{source}2{target}"
            for suffix, mode in (("", "rn"), *((f"_{mode}", mode) for mode in modes)):
                yield Cast(
                    family + suffix,
                    family,
                    C_TYPES.get(source, source),
                    Conversion(C_TYPES.get(target, target), mode),
                    bool(modes) and not suffix,
                )


def _cast(call: Invocation, conversion: Conversion) -> None:
    dst, src = call.ub("dst"), call.ub("src")
    call.dtype(src)
    call.require("dst", dst, conversion.target)
    lanes, walks = checked_lanes(call, {"dst": dst, "src": src})
    check_overlap(call, walks["dst"], walks["src"], "src")
    compute = Map(governed_cast(call, conversion), lanes, dst.dtype)
    call.vector(dst.dtype, lanes.repeats, [walks["dst"].operand], [walks["src"].operand], compute)


SECTION = Section(
    "Casts on UB",
    """
The suffix is the rounding mode: `rn` to nearest even, `rna` to nearest and away from zero, `rd` down, `ru`
up, `rz` towards zero and `ro` to odd. No suffix means `rn`. An integer result saturates, and NaN gives 0. A
floating-point result overflows as the control register says. `asc_float2float_*` round to a whole number. A
repeat is 256 B of the wider type, so the narrower operand is dense at a repeat stride of 4. The list of pairs
is ours.
""",
    [
        Row(
            cast.name,
            ("dst, src, count", "dst, src, U"),
            partial(_cast, conversion=cast.conversion),
            "",
            archs=A2,
            dtypes=(cast.source,),
            cost="cast",
            sync=True,
            ours=True,
            invented=f"{cast.name}_rn" if cast.lacks_rounding and cast.name not in _MAY_LACK_ROUNDING else "",
            family=cast.family,
        )
        for cast in casts()
    ],
)
