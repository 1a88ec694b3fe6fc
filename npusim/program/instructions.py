"""The instruction set. Each instruction remembers the kernel line that issued it."""

from collections.abc import Hashable
from pathlib import PurePath
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType
from npusim.program.memory import Region
from npusim.program.scalars import Counted, Formula, Registers, Scalar, Slot
from npusim.program.units import GM, Pipe


class Line(Struct, frozen=True, gc=False):
    """A place in a kernel's source."""

    file: str
    number: int

    def __str__(self) -> str:
        return f"{PurePath(self.file).name}:{self.number}"


class Instruction(Struct, frozen=True):
    line: Line


class Padding(Struct, frozen=True):
    """A destination burst is longer than its source: the data starts at `left_bytes`.

    The rest repeats an element of `width` bytes: the bits of `fill`, or else the burst's first.
    """

    left_bytes: int
    width: int
    fill: Scalar | None = None

    def pattern(self, registers: Registers) -> Array | None:
        if self.fill is None:
            return None
        return np.frombuffer(
            registers.number(self.fill).tobytes().ljust(self.width, b"\0"), np.uint8, self.width
        )


class Copy(Instruction, frozen=True):
    """A DMA transfer between two memories. Bytes keep their order."""

    pipe: Pipe
    dst: Region
    src: Region
    allocate: bool = True  # False bypasses L2
    padding: Padding | None = None
    atomic: tuple[Literal["add", "max", "min"], DType] | None = None
    expands: bool = False  # the N-dimensional copy, whose source may repeat
    atomic_since: Line | None = None  # the call that set the core's atomic mode

    @property
    def is_outbound(self) -> bool:
        return self.dst.buffer.space == GM

    @property
    def gm(self) -> Region | None:
        """The side in GM, unless the copy stays within its core."""
        return self.dst if self.is_outbound else self.src if self.src.buffer.space == GM else None


class Operand(Struct, frozen=True):
    """The elements that a vector instruction reads or writes. Strides, in blocks, decide bank conflicts."""

    region: Region
    dtype: DType
    block_stride: int = 1
    repeat_stride: int = 8


class Pass(Struct, frozen=True):
    """`count` equal trips of a loop in a vector function."""

    count: int
    work: tuple[str, ...]
    ub_accesses: int
    depth: int  # operations in the longest dependent chain
    carried: int = 0  # those of them that the next trip must wait for
    strides: tuple[tuple[int, bool], ...] = ()  # each access with a block stride, and whether it writes


class Vector(Instruction, frozen=True):
    """Work on local memory: one instruction, or one vector function.

    `work` names the `vector.repeat_cycles` entry of each operation in a repeat. A vector function's `passes`
    say more exactly what it does.
    """

    name: str
    work: tuple[str, ...]
    repeats: int
    dst: tuple[Operand, ...]
    src: tuple[Operand, ...]
    formula: Formula
    assumed: bool = False  # no cost is published, and `work` is an analogy
    ub_accesses: float | None = None  # operands loaded or stored in each repeat, if not all of them
    pipe: Pipe = Pipe.V
    counted: bool = False  # the scalar unit turns a run-time count into a mask for it
    passes: tuple[Pass, ...] = ()


class Cube(Instruction, frozen=True):
    """Work of the cube unit: a copy that may change the layout, or a product. Its operands are bytes.

    `work` names its path or its kind of product. `amount` is the bytes that a copy writes, or for a product
    the elements along K summed over the fractals of C.
    """

    name: str
    pipe: Pipe
    work: str
    dst: tuple[Operand, ...]
    src: tuple[Operand, ...]
    formula: Formula
    amount: int
    allocate: bool = True
    atomic: tuple[Literal["add", "max", "min"], DType] | None = None
    in_order: bool = False  # it needs no barrier after earlier work of its pipe
    owners: tuple[int, ...] = ()  # the core in whose memory each of `dst` lies, if that is another


class ScalarAccess(Instruction, frozen=True):
    """A scalar loop over every element of a region."""

    region: Region
    dtype: DType
    cached: bool = True  # False skips the DCache
    allocate: bool = True  # False bypasses L2


class Load(ScalarAccess, frozen=True):
    """Each waits for its value. `grouped` ones directly follow a load from that memory, and overlap it."""

    result: Slot | None = None
    grouped: bool = False


class Store(ScalarAccess, frozen=True):
    """Posted stores. Two stores with equal `origin`, unless it is None, store the same value."""

    value: Scalar = Counted(0)
    origin: Hashable = None


class Atomic(ScalarAccess, frozen=True):
    """Read-modify-writes of GM that skip the DCache and return the old values."""

    op: str = "add"
    args: tuple[Scalar, ...] = ()
    result: Slot | None = None


class Preload(Instruction, frozen=True):
    """Starts to fill the DCache lines of a region."""

    region: Region
    allocate: bool = True


class Clean(Instruction, frozen=True):
    """Writes back and invalidates the DCache lines of a region one by one, or the whole cache at once."""

    region: Region | None
    discard: bool = False  # dirty data is lost


class DataBarrier(Instruction, frozen=True):
    """The scalar unit waits for its own memory accesses."""


class Arithmetic(Instruction, frozen=True):
    """`count` scalar operations. If their result needs data, it is that of `op` on `args`.

    Unless they divide, `kind` is one of `SCALAR_KINDS`, or `queue` for the bookkeeping of a queue call.
    """

    count: int
    divide: bool = False
    op: str = ""
    args: tuple[Scalar, ...] = ()
    result: Slot | None = None
    kind: str = "plain"


SCALAR_KINDS = ("plain", "integer", "multiply", "divide", "float", "branch", "stack")


class Prologue(Instruction, frozen=True):
    """What a core does before a block's first line. No kernel states it: the timing model adds it."""

    queues: bool  # it sets up a pipe object and its queues
    cold: bool = False  # the code has not run on this core before
    later: bool = False  # another block ran on this core first


class FetchTiling(Instruction, frozen=True):
    """Copies the tiling data in and unpacks it; all pipes drain."""

    bytes: int


class Mark(Instruction, frozen=True):
    """Reads the system counter, free of cost."""

    label: str


Issuer: TypeAlias = Literal["kernel", "queue", "library", "compiler", "unit"]


class Flag(Instruction, frozen=True):
    src: Pipe
    dst: Pipe
    id: int
    issuer: Issuer = "kernel"


class SetFlag(Flag, frozen=True):
    """Fires once all earlier work of `src` is complete, without holding up later work."""


class WaitFlag(Flag, frozen=True):
    """Holds `dst` until the flag is set, and clears it."""


class Barrier(Instruction, frozen=True):
    """Holds a pipe until its earlier work is complete. With no pipe, the scalar unit waits for all."""

    pipe: Pipe | None
    issuer: Issuer = "kernel"


class Mutex(Instruction, frozen=True):
    pipe: Pipe
    id: int
    blocking: bool = True


class Lock(Mutex, frozen=True):
    """If blocking, holds the pipe until every unlock of the id earlier in program order has run."""


class Unlock(Mutex, frozen=True):
    """Runs once the pipe's earlier work is complete, and the id's earlier unlocks have run."""


class CrossCore(Instruction, frozen=True):
    """`group` consecutive cores meet at a counter; 0 means all of the launch.

    With `peers`, a wait needs the arrivals of those cores instead, and `group` only names the counters.
    """

    pipe: Pipe
    id: int
    group: int = 0
    peers: range | None = None


class Arrive(CrossCore, frozen=True):
    """Arrives once the pipe's earlier work is complete."""


class Await(CrossCore, frozen=True):
    """Holds the pipe until every core of the group has arrived."""


def is_atomic(instruction: Instruction) -> bool:
    return isinstance(instruction, Atomic) or (
        isinstance(instruction, Copy | Cube) and bool(instruction.atomic)
    )


def gm_regions(instruction: Instruction) -> list[Region]:
    """All of GM that an instruction reads, writes, preloads or cleans."""
    if isinstance(instruction, Preload | Clean):
        return [instruction.region] if instruction.region else []
    return [region for _, region, _ in accesses(instruction) if not region.buffer.is_local]


def accesses(instruction: Instruction) -> list[tuple[Pipe, Region, bool]]:
    """The pipe, the region and whether it is written, for all that an instruction reads and then writes."""
    if isinstance(instruction, Copy):
        return [(instruction.pipe, instruction.src, False), (instruction.pipe, instruction.dst, True)]
    if isinstance(instruction, Vector | Cube):
        reads = [(instruction.pipe, operand.region, False) for operand in instruction.src]
        return reads + [(instruction.pipe, operand.region, True) for operand in instruction.dst]
    if isinstance(instruction, ScalarAccess):
        return [(Pipe.S, instruction.region, not isinstance(instruction, Load))]
    return []
