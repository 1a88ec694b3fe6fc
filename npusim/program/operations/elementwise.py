"""Formulas that work element by element."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType
from npusim.program.operations.lanes import Lanes, Path
from npusim.program.operations.table import COMPARISONS, Opcode, function_of
from npusim.program.scalars import Formula, Registers, Scalar

COMPARE_REGISTER_BYTES = 16


class Step(Struct, frozen=True):
    """An operation on scalars and on earlier values: the sources first, then each step's result."""

    op: Opcode
    args: tuple[int | Scalar, ...]
    dtype: DType


class Expression(Formula, frozen=True):
    """Steps over `count` dense elements. Each rounds to its type."""

    steps: tuple[Step, ...]
    count: int

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        values = list(sources)
        for step in self.steps:
            args = [
                values[arg] if isinstance(arg, int) else registers.read(arg, step.dtype) for arg in step.args
            ]
            values.append(function_of(step.op)(*args).astype(step.dtype))
        return [np.broadcast_to(values[-1], self.count)]


class Map(Formula, frozen=True):
    """An operation on the active lanes. `value` goes in after the first source.

    The op `select` takes the first source where the compare register's bit is set, else the second.
    """

    op: Opcode
    lanes: Lanes
    dtype: DType
    value: Scalar | None = None

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        args = [self.lanes.spread(source) for source in sources]
        if self.value is not None:
            args.insert(1, registers.read(self.value, self.dtype))
        if self.op == "select":
            result = np.where(_unpacked(registers.special["compare"], self.lanes.width), args[0], args[1])
        else:
            result = function_of(self.op)(*args).astype(self.dtype)
        return [self.lanes.collect(np.broadcast_to(result, (self.lanes.repeats, self.lanes.width)))]


class Chain(Formula, frozen=True):
    """A binary call whose repeats read from src1 what earlier ones wrote. `dst` is `shift` B later."""

    op: Opcode
    lanes: Lanes
    dst: Path
    src1: Path
    shift: int

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        src0, src1 = sources
        lanes, size = self.lanes, src1.itemsize
        writes = lanes.spread((self.dst.addresses(size) + self.shift) // size)
        reads = lanes.spread(self.src1.addresses(size) // size)
        first, second, active = lanes.spread(src0), lanes.spread(src1), lanes.active()
        written: dict[int, object] = {}
        for repeat, on in enumerate(active):
            second[repeat] = [written.get(*pair) for pair in zip(reads[repeat], second[repeat], strict=True)]
            first[repeat] = function_of(self.op)(first[repeat], second[repeat])
            written.update(zip(writes[repeat][on], first[repeat][on], strict=True))
        return [lanes.collect(first)]


class Compare(Formula, frozen=True):
    """One bit for each element, lowest first: against `value`, or else against the second source."""

    mode: str
    value: Scalar | None = None
    to_register: bool = False

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        other = sources[1] if self.value is None else registers.read(self.value, sources[0].dtype)
        bits = np.packbits(COMPARISONS[self.mode](sources[0], other), bitorder="little")
        if not self.to_register:
            return [bits]
        registers.special["compare"] = np.pad(bits, (0, COMPARE_REGISTER_BYTES - bits.size))
        return []


class Select(Formula, frozen=True):
    """The first source has the bits. Where one is set it picks the second, else `value` or the third.

    With `lanes`, each repeat takes a bit for every lane, active or not.
    """

    value: Scalar | None = None
    lanes: Lanes | None = None

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        bits, first = sources[:2]
        other = sources[2] if self.value is None else registers.read(self.value, first.dtype)
        if not (lanes := self.lanes):
            return [np.where(_unpacked(bits, first.size), first, other)]
        picks = np.resize(_unpacked(bits, lanes.count), (lanes.repeats, lanes.width))
        other = lanes.spread(other) if self.value is None else other
        return [lanes.collect(np.where(picks, lanes.spread(first), other))]


class MoveBits(Formula, frozen=True):
    """Loads the compare register from the source, or with none stores it."""

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        if not sources:
            return [registers.special["compare"]]
        registers.special["compare"] = sources[0].copy()
        return []


def _unpacked(bits: Array, count: int) -> Array:
    return np.unpackbits(bits, bitorder="little")[:count]
