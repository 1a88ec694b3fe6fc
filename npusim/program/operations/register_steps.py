"""The steps of a vector function. A register is 256 B with no type, and a mask has a bit for each byte."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType
from npusim.program.instructions import Instruction
from npusim.program.memory import BLOCK_BYTES, REPEAT_BYTES, MovingSpan, Span
from npusim.program.operations.table import Opcode
from npusim.program.scalars import Scalar


class KnownMask(Struct, frozen=True):
    """A mask that needs no data. A lane is active if the bit of its first byte is set."""

    bits: int

    def lanes(self, lane_bytes: int) -> Array:
        return _lanes(self.bits)[::lane_bytes]

    def reach(self, lane_bytes: int) -> int:
        """The bytes of a register up to the end of its last active lane."""
        last = (self.bits & every(lane_bytes)).bit_length()
        return last and last - 1 + lane_bytes


def _lanes(bits: int) -> Array:
    raw = np.frombuffer(bits.to_bytes(REPEAT_BYTES // 8, "little"), np.uint8)
    return np.unpackbits(raw, bitorder="little").view(bool)


@cache
def every(step: int) -> int:
    """The bits of a mask whose number is a multiple of `step`."""
    return sum(1 << bit for bit in range(0, REPEAT_BYTES, step))


FULL = KnownMask(every(1))

Mask: TypeAlias = KnownMask | int
"""A known mask, or the number of a mask register."""


class Across(Struct, frozen=True):
    """An operation that is not lane by lane, with a number: a part, or the lanes in a reduction's group."""

    name: str
    number: int = 0
    saturates: bool = False


class Compute(Instruction, frozen=True):
    """Writes the result of `op` to a register, and zeros wherever there is none.

    The operands are read as `value_dtype`, and the mask at lanes of `lane_bytes`. Where the result has
    another width, `part` says which of each few lanes of the narrower side is used.
    """

    work: str
    assumed: bool
    op: Opcode | Across
    dst: int
    dtype: DType
    args: tuple[int | Scalar, ...]
    value_dtype: DType
    mask: Mask
    lane_bytes: int
    masks_sources: bool = True  # a source's inactive lanes do not matter
    part: int = 0


class Move(Instruction, frozen=True):
    """A load or a store of elements of `dtype`, whose layout is a key of `LAYOUTS` or one of these:

    `indexed` and `indexed_blocks` may touch all of `region`. A store with a `pending` register leaves its
    last part of a block there, until a `flush`.
    """

    writes: bool
    register: int
    region: Span | MovingSpan
    dtype: DType
    layout: str
    mask: Mask
    lane_bytes: int
    index: int | None = None
    second: int | None = None  # takes every other element
    pending: int | None = None
    of_mask: bool = False  # the register is a mask, and the layout counts bits
    known: KnownMask | None = None  # what such a store writes, if no register holds it
    assumed: bool = False

    @property
    def registers(self) -> tuple[int, ...]:
        return (self.register,) if self.second is None else (self.register, self.second)

    @property
    def block_stride(self) -> int:
        return self.region.dims[0][1] // BLOCK_BYTES if self.region.dims else 1

    @property
    def ub_accesses(self) -> int:
        return 2 if self.layout in ("downsample", "interleaved") and not self.of_mask else 1


class Fence(Instruction, frozen=True):
    """A barrier between the function's accesses to UB."""

    kind: str = "VV_ALL"


FENCES = {
    "VV_ALL": ((False, True), (False, True)),
    "VST_VLD": ((True,), (False,)),
    "VLD_VST": ((False,), (True,)),
    "VST_VST": ((True,), (True,)),
    **dict.fromkeys(("VS_ALL", "VST_LD", "VLD_ST", "VST_ST", "SV_ALL"), ((), ())),
    **dict.fromkeys(("ST_VLD", "LD_VST", "ST_VST", "SS_ALL"), ((), ())),
}
"""Whether the earlier and the later accesses that a kind orders are stores. Nine concern scalar accesses."""


class Layout(NamedTuple):
    """From the lanes' numbers and their count, `element` gives the element of memory of each, or -1."""

    element: Callable[[Array, int], Array]
    registers: int = 1


def _spaced(step: int) -> Layout:
    return Layout(lambda lane, _: np.where(lane % step, -1, lane // step))


LAYOUTS = {
    "dense": _spaced(1),
    "blocks": _spaced(1),  # of a region of eight bursts; a load takes a whole block if any lane is active
    "first": Layout(lambda lane, _: np.where(lane, -1, 0)),
    "broadcast": Layout(lambda lane, _: lane * 0),
    "broadcast_block": Layout(lambda lane, lanes: lane % (lanes * BLOCK_BYTES // REPEAT_BYTES)),
    "element_to_block": Layout(lambda lane, lanes: lane // (lanes * BLOCK_BYTES // REPEAT_BYTES)),
    "upsample": Layout(lambda lane, _: lane // 2),
    "downsample": Layout(lambda lane, _: lane * 2),
    "every_second": _spaced(2),
    "every_fourth": _spaced(4),
    "interleaved": Layout(lambda lane, lanes: lane % lanes * 2 + lane // lanes, 2),
}


@cache
def places(layout: str, element_bytes: int) -> Array:
    """For each byte of the registers, or each bit of a mask, its offset in the region, or -1."""
    element, registers = LAYOUTS[layout]
    lane, byte = np.divmod(np.arange(registers * REPEAT_BYTES), element_bytes)
    elements = element(lane, REPEAT_BYTES // element_bytes)
    return np.where(elements < 0, -1, elements * element_bytes + byte)


@cache
def extent(layout: str, element_bytes: int, reach: int = 2 * REPEAT_BYTES) -> int:
    """How much of the region the first `reach` bytes of the registers stand for."""
    return int(places(layout, element_bytes)[:reach].max(initial=-1)) + 1


def moved(layout: str, element_bytes: int, writes: bool, active: Array) -> tuple[Array, Array]:
    """The bytes of the registers that move when some lanes are active, and their offsets in the region."""
    offsets = places(layout, element_bytes)
    chosen = np.resize(active.repeat(REPEAT_BYTES // active.size), offsets.size)
    if layout == "blocks" and not writes:
        chosen = chosen.reshape(-1, BLOCK_BYTES).any(axis=1).repeat(BLOCK_BYTES)
    chosen = np.flatnonzero(chosen & (offsets >= 0))
    return chosen, offsets[chosen]
