"""The shape of the table that describes the calls."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

A2, A950 = (2201,), (3510,)
BOTH = (*A2, *A950)
ARCH_NAMES = {2201: "A2/A3", 3510: "950"}

C_TYPES = {"half": "float16", "float": "float32", "bfloat": "bfloat16", "int": "int32"}

PATTERNS = {
    "U": "repeat, dst_block_stride, src_block_stride, dst_repeat_stride, src_repeat_stride",
    "B": "repeat, dst_block_stride, src0_block_stride, src1_block_stride, dst_repeat_stride, "
    "src0_repeat_stride, src1_repeat_stride",
    "R": "repeat, dst_repeat_stride, src_block_stride, src_repeat_stride",
}
"""Runs of parameters that a signature names by one letter."""


@dataclass(frozen=True)
class Row:
    """A call on some architectures. `issue` turns it into instructions, with their meaning and footprints.

    A parameter that ends in `=0` is optional. `cost` is a class of `cost_entry`, which is only
    an analogy on the architectures in `assumed`. A cast has no `meaning`: its name says it, and its types.
    """

    name: str
    signatures: Sequence[str]
    issue: Callable[[Any], Any]  # takes an Invocation
    meaning: str
    _: KW_ONLY
    archs: tuple[int, ...] = BOTH
    pipe: str = "V"
    dtypes: tuple[str, ...] = ()
    cost: str = ""
    assumed: tuple[int, ...] = ()
    sync: bool = False  # the first signature also exists under the name with `_sync`
    ours: bool = False  # the vendor's signature is not known to us
    in_function: bool = False  # only inside a vector function
    replacement: str = ""  # the call is deprecated
    invented: str = ""  # the vendor lacks this name or form, and has this instead
    invented_dtypes: Mapping[str, str] = field(default_factory=dict)  # the same for types
    when: Callable[[dict[str, Any]], bool] | None = None  # takes these arguments before rows of equal length
    advances: str = ""  # the pointer that C moves on, and that is returned here
    core: str = ""  # the kind that runs it; by default the vector core, or for scalar work and syncs either
    family: str = ""  # rows of one family share a line of the reference

    @property
    def only_core(self) -> str:
        on_vector_pipe = self.pipe in ("V", "MTE2", "MTE3", "V, MTE2, MTE3")
        return self.core or "vector" * (on_vector_pipe or bool(_VECTOR_SETTING.search(self.name)))


_VECTOR_SETTING = re.compile("_ndim_|_set_(?:vector_mask|mask_|va_reg|copy_pad|gm2ub)|_ub_dcci|_entire_ub")


class Section(NamedTuple):
    """`cost` is what the reference says of the rows that have no class of cost."""

    title: str
    introduction: str
    rows: Sequence[Row]
    cost: str = "assumed"
