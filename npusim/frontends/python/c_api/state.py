"""The control registers of one core, which decide what later calls do."""

from dataclasses import dataclass, field
from enum import IntEnum

from msgspec.structs import replace

from npusim.dtypes import Array, parse_dtype
from npusim.frontends.python.portable.copies import AtomicOp
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value, operand_of
from npusim.program.instructions import Copy

FULL_MASK = (1 << 128) - 1


class LoadMode(IntEnum):
    """asc_load_l2_cache_mode"""

    NORMAL_FIRST_VICTIM = 0
    NORMAL_LAST_VICTIM = 1
    NORMAL_PERSISTENT = 2
    NOTALLOC_KEEP = 4
    NOTALLOC_CLEAN = 5
    NOTALLOC_DROP = 6


class StoreMode(IntEnum):
    """asc_store_l2_cache_mode"""

    NORMAL_FIRST_VICTIM = 0
    NORMAL_LAST_VICTIM = 1
    NORMAL_PERSISTENT = 2
    NOTALLOC_CLEAN = 4


def allocates(mode: LoadMode | StoreMode) -> bool:
    return mode.name.startswith("NORMAL")


@dataclass
class Scope:
    """The function that is being recorded."""

    registers: int = 0


@dataclass
class State:
    mask: int | None = FULL_MASK  # None once a count form has overwritten it
    mask_counts: bool = False
    pad: Value | Array | None = None
    atomic: tuple[AtomicOp, str] | None = None
    ctrl: int = 0
    ffts_base: int = 0
    addresses: dict[int, tuple[Tensor, ...]] = field(default_factory=dict)
    whole_ub: Tensor | None = None
    function: Scope | None = None
    has_work: bool = False  # an `asc_*` call has issued a copy or a vector instruction

    def in_atomic_mode(self, copy: Copy) -> Copy:
        """The mode is a setting of the core, so it applies to every copy to GM."""
        if self.atomic is None or not copy.is_outbound or copy.atomic:
            return copy
        return replace(copy, atomic=(self.atomic[0], parse_dtype(self.atomic[1])))

    def snapshot(self) -> object:
        """Equal snapshots record equal instructions from equal calls."""
        addresses = {
            number: [tensor._region(0) for tensor in tensors] for number, tensors in self.addresses.items()
        }
        pad = None if self.pad is None else operand_of(self.pad)
        return self.mask, self.mask_counts, pad, self.atomic, self.ctrl, self.ffts_base, addresses
