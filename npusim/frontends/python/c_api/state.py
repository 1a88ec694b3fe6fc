"""The control registers of one core, which decide what later calls do."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from msgspec.structs import replace

from npusim.dtypes import Array, parse_dtype
from npusim.frontends.python.c_api.rows import A950
from npusim.frontends.python.portable.copies import AtomicOp
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value, operand_of
from npusim.program.instructions import Copy, Line
from npusim.program.units import Pipe

NDIM_LEVELS = 5
FULL_MASK = (1 << 128) - 1

# Bits of the control register
HALF_IS_IEEE, INTEGERS_SATURATE, CASTS_WRAP, IGNORES_SAT = 1 << 48, 1 << 53, 1 << 59, 1 << 60


def ctrl_at_start(arch: int) -> int:
    return HALF_IS_IEEE | (IGNORES_SAT if arch in A950 else 0)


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
class Trip:
    """One trip of a loop in a vector function."""

    index: Any
    start: Any
    step: int
    iter_registers: list[Hashable] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)  # of its own steps

    def trip(self) -> Any:
        return (self.index - self.start) // self.step


@dataclass
class Scope:
    """The function that is being recorded. Its registers hold `token`."""

    token: object = field(default_factory=object)
    variables: list[Hashable] = field(default_factory=list)  # each register's declaration
    just_declared: list[Hashable] = field(default_factory=list)  # since the last step
    loops: list[Trip] = field(default_factory=list)
    branches: bool = False  # a loop with an iter_reg has trips that make different calls

    def follow(self, indices: Iterator[Any], start: Any, step: int) -> Iterator[Any]:
        """The indices of a loop, each noted in `loops` while its trip lasts."""
        before: Trip | None = None
        for index in indices:
            self.loops.append(trip := Trip(index, start, step))
            try:
                yield index
            finally:
                self.loops.pop()
            if before and (before.iter_registers or trip.iter_registers):
                self.branches |= before.lines != trip.lines
            before = trip


class Signal(NamedTuple):
    """Unit flags that an mmad has set or a fixpipe cleared, and that the other has not yet waited for."""

    src: Pipe
    dst: Pipe
    id: int
    units: int


@dataclass
class CubeState:
    settings: dict[str, Any] = field(default_factory=dict)  # by the name of the setter
    units_set: int = 0  # a bit for each unit flag
    units_spare: int = 0  # those of an mmad's padding, which a fixpipe may read or leave
    units_flagged: int = 0  # those whose last mmad had the unit flag on
    units_line: Line | None = None
    signals: list[Signal] = field(default_factory=list)


@dataclass
class State:
    mask: int | None = FULL_MASK  # None once a count form has overwritten it
    mask_counts: bool = False
    pad: Value | Array | None = None
    atomic: tuple[AtomicOp, str] | None = None
    ctrl: int = 0
    ffts_base: int = 0
    ndim_strides: tuple[tuple[int, int], ...] = ((0, 0),) * NDIM_LEVELS  # of dst and src, innermost first
    ndim_pad_counts: int = 0
    ndim_pad: Any = 0
    addresses: dict[int, tuple[Tensor, ...]] = field(default_factory=dict)
    whole_ub: Tensor | None = None
    cube: CubeState = field(default_factory=CubeState)
    function: Scope | None = None
    # The calls that last set each setting, and the bits that asc_set_ctrl has changed
    mask_line: Line | None = None
    mode_line: Line | None = None
    atomic_line: Line | None = None
    ctrl_line: Line | None = None
    ctrl_written: int = 0
    has_work: bool = False  # an `asc_*` call has issued a copy or a vector instruction

    def reset_mask(self, line: Line) -> None:
        self.mask, self.mask_counts, self.mask_line, self.mode_line = FULL_MASK, False, line, line

    def in_atomic_mode(self, copy: Copy) -> Copy:
        """The mode is a setting of the core, so it applies to every copy to GM."""
        if self.atomic is None or not copy.is_outbound or copy.atomic:
            return copy
        return replace(
            copy, atomic=(self.atomic[0], parse_dtype(self.atomic[1])), atomic_since=self.atomic_line
        )

    def snapshot(self) -> object:
        """Equal snapshots record equal instructions from equal calls."""
        addresses = {
            number: [tensor._region(0) for tensor in tensors] for number, tensors in self.addresses.items()
        }
        pad = None if self.pad is None else operand_of(self.pad)
        ndim = self.ndim_strides, self.ndim_pad_counts, operand_of(self.ndim_pad)
        lines = self.mask_line, self.mode_line, self.atomic_line
        units = self.cube.units_set, self.cube.units_spare, self.cube.units_flagged
        cube = dict(self.cube.settings), units, tuple(self.cube.signals)
        return (
            self.mask,
            self.mask_counts,
            pad,
            self.atomic,
            self.ctrl,
            self.ffts_base,
            addresses,
            ndim,
            lines,
            cube,
        )
