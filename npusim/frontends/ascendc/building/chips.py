"""What the vendor's tools know about each architecture, beyond npusim's platforms."""

from typing import NamedTuple

from npusim.platforms import Hardware


class Chip(NamedTuple):
    socs: tuple[str, ...]  # as an operator's definition names them
    macros: tuple[str, ...]
    system_workspace_bytes: int = 2 << 20
    vector_cores_each: int = 1


_CHIPS = {
    2201: Chip(
        ("ascend910b", "ascend910_93"), ("__CCE_AICORE__=220", "__DAV_C220_VEC__", "__DAV_VEC__"), 16 << 20, 2
    ),
    3510: Chip(
        ("ascend950", "ascend910_95"), ("__CCE_AICORE__=310", "__DAV_C310__", "__DAV_VEC__"), 16 << 20, 2
    ),
    2002: Chip(("ascend310p",), ("__CCE_AICORE__=200", "__DAV_M200__")),
    3003: Chip(("kirinx90",), ()),
    3113: Chip(("kirin9030",), ()),
}


def chip_of(hardware: Hardware) -> Chip:
    return _CHIPS.get(hardware.arch, Chip((), ()))


def is_known(soc: str) -> bool:
    return any(soc in chip.socs for chip in _CHIPS.values())


def ai_cores(hardware: Hardware) -> int:
    return max(hardware.cores // chip_of(hardware).vector_cores_each, 1)


def macros(hardware: Hardware, *, with_cores: bool) -> list[str]:
    """A build that does not depend on the number of cores serves a sweep over them."""
    chip = chip_of(hardware)
    return [
        *chip.macros,
        f"__NPU_ARCH__={hardware.arch}",
        f"NPUSIM_UB_BYTES={hardware.ub.physical_bytes}",
        f"NPUSIM_SYSTEM_WORKSPACE_BYTES={chip.system_workspace_bytes}",
        f"NPUSIM_TILING_UB_BYTES={hardware.ub.bytes}",
        f"NPUSIM_L2_BYTES={hardware.l2.bytes if with_cores else 0}",
        f"NPUSIM_CORES={hardware.cores if with_cores else 1}",
        f"NPUSIM_AI_CORES={ai_cores(hardware) if with_cores else 1}",
    ]
