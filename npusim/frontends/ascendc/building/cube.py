"""Which cores a kernel's source asks for, and the macros and enums that go with the cube's calls."""

import re

from npusim.errors import InputError
from npusim.frontends.ascendc.building.source import without_comments
from npusim.program.cube import KernelKind

_CALL = re.compile(r"\b__(?:cube|mix)__|\basc_(?:mmad|fill_l1|copy_\w*(?:2l1|l12|l0c2))")
_MARK = re.compile(
    r"\b(?:__(cube|vector)__|__mix__\s*\(\s*(\d)\s*,\s*(\d)|KERNEL_TYPE_(?:(AI[CV])_ONLY|MIX_(AI[CV])_1_(\d)))"
)
_KINDS: dict[tuple[int, int], KernelKind] = {(1, 0): "cube", (1, 1): "mix_1_1", (1, 2): "mix_1_2"}
_CONSTEXPR_KIND = re.compile(r"(\bif\s+)constexpr\b(?=[^;{}]*\bnpusim_(?:is_cube|core_type)\b)")
_BY_BUILD = re.compile(r"\b__DAV_(?:C\d+_)?(?:CUBE|VEC)__\b")


def macros(text: str) -> list[str]:
    return (
        ["NPUSIM_CUBE", "__DAV_CUBE__", "__DAV_C220_CUBE__"] if _CALL.search(without_comments(text)) else []
    )


def kernel_kind(text: str, entry: str = "") -> KernelKind:
    """By the entry's marks, or the file's. Source with the cube's calls and no mark is mixed, one to two."""
    if not _CALL.search(text := without_comments(text)):
        return "vector"
    name = re.escape(entry.partition("<")[0].rpartition(":")[2].strip()) or r"\w+"
    heads = (each[0] for each in re.finditer(r"[^;{}]+\{[^{}]*", text) if "__global__" in each[0])
    own = next((head for head in heads if re.search(rf"\b{name}\s*\(", head.partition("{")[0])), None)
    if not (mark := _MARK.search(own or text)):
        kind: KernelKind = "mix_1_2"
    elif mark[1] == "vector" or mark[2] == "0" or "AIV" in (mark[4], mark[5]):
        kind = "vector"
    elif found := _KINDS.get((int(mark[2] or 1), int(mark[3] or mark[6] or 0))):
        kind = found
    else:
        raise InputError(f"{mark[0]}: a cube core has 0, 1 or 2 vector cores")
    if kind.startswith("mix") and (macro := _BY_BUILD.search(text)):
        raise InputError(
            f"a mixed kernel is built once for both kinds of core, so {macro[0]} cannot tell them apart; "
            "use `if ASC_IS_AIC` and `if ASC_IS_AIV`, or mark a kernel without vector cores __cube__"
        )
    return kind


def with_plain_branches(text: str) -> str:
    """Preprocessed text in which an `if constexpr` on the kind of core is decided when it runs."""
    return _CONSTEXPR_KIND.sub(r"\1", text)


def quant_modes() -> str:
    from npusim.frontends.python.c_api.cube.fixpipe import MODES

    return f"enum QuantMode_t {{ {', '.join(f'{name} = {mode.number}' for name, mode in MODES.items())} }};"
