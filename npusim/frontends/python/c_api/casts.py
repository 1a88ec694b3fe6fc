"""Casts on UB (A2/A3), and the pairs of types that have one."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.lanes import check_overlap, select_lanes
from npusim.frontends.python.c_api.rows import A2, C_TYPES, Row, Section
from npusim.program.operations.elementwise import Map
from npusim.program.operations.rounding import Conversion

_FIVE = ("rn", "rna", "rd", "ru", "rz")
_PAIRS: dict[str, dict[str, tuple[str, ...]]] = {
    "half": {"float": (), "int8": _FIVE, "uint8": _FIVE, "int16": _FIVE, "int32": _FIVE},
    "float": {
        **{"half": (*_FIVE, "ro"), "bfloat16": _FIVE, "float": _FIVE},
        **{"int16": _FIVE, "int32": _FIVE, "int64": _FIVE},
    },
    "bfloat16": {"float": (), "int32": _FIVE},
    "int8": {"half": ()},
    "uint8": {"half": ()},
    "int16": {"half": _FIVE, "float": ()},
    "int32": {"float": _FIVE, "int16": (), "int64": ()},
    "int64": {"float": _FIVE, "int32": ()},
}


class Cast(NamedTuple):
    name: str
    family: str
    source: str
    conversion: Conversion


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
                )


def _cast(call: Invocation, conversion: Conversion) -> None:
    dst, src = call.ub("dst"), call.ub("src")
    call.dtype(src)
    call.require("dst", dst, conversion.target)
    lanes, walks = select_lanes(call, {"dst": dst, "src": src})
    check_overlap(call, walks["dst"], walks["src"], "src")
    compute = Map(conversion, lanes, dst.dtype)
    call.vector(dst.dtype, lanes.repeats, [walks["dst"].operand], [walks["src"].operand], compute)


SECTION = Section(
    "Casts on UB",
    """
The suffix is the rounding mode: `rn` to nearest even, `rna` to nearest and away from zero, `rd` down, `ru`
up, `rz` towards zero and `ro` to odd. No suffix means `rn`. An integer result saturates, and NaN gives 0. A
floating-point result overflows as in IEEE 754. `asc_float2float` rounds to a whole number. A repeat is 256 B
of the wider type, so the narrower operand is dense at a repeat stride of 4. The list of pairs is ours.
""",
    [
        Row(
            cast.name,
            ("dst, src, count", "dst, src, U"),
            partial(_cast, conversion=cast.conversion),
            f"To {cast.conversion.target}.",
            archs=A2,
            dtypes=(cast.source,),
            cost="cast",
            sync=True,
            ours=True,
            family=cast.family,
        )
        for cast in casts()
    ],
)
