"""The scalar operands of instructions, and the registers from which they are read."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array, DType
from npusim.program.memory import Address, evaluate


class Constant(Struct, frozen=True):
    """One or more numbers. A `weak` one is a Python number, which takes the other operand's type."""

    raw: bytes
    dtype: DType
    weak: bool = False


class Counted(Struct, frozen=True):
    """An integer that may follow the enclosing loops, modulo `modulus` unless that is 0."""

    value: Address
    modulus: int = 0


class Slot(Struct, frozen=True):
    """A value that only a run on data knows: the last that an instruction has left in this slot."""

    number: int


Scalar: TypeAlias = Constant | Counted | Slot


class Registers(NamedTuple):
    """What an instruction sees beside memory. A slot or a special register that is unknown is a KeyError."""

    trips: Sequence[int]
    slots: dict[int, Array]
    special: dict[str, Array]  # the compare register and the accumulator, which PIPE_V writes

    def number(self, scalar: Scalar) -> Any:
        """An array, or a Python number for an operand with no type of its own."""
        if isinstance(scalar, Constant):
            values = np.frombuffer(scalar.raw, scalar.dtype)
            return values.item() if scalar.weak else values
        if isinstance(scalar, Slot):
            return self.slots[scalar.number]
        value = evaluate(scalar.value, self.trips)
        return value % scalar.modulus if scalar.modulus else value

    def read(self, scalar: Scalar, dtype: DType) -> Array:
        return convert(self.number(scalar), dtype)


def convert(data: Any, dtype: DType) -> Array:
    """Numbers as a flat array of `dtype`, converted as C does."""
    with np.errstate(all="ignore"):
        return np.ravel(data).astype(dtype)


class Formula(Struct, frozen=True):
    """What a vector instruction computes. Its class is the opcode, and its fields are plain data."""

    def apply(self, registers: Registers, sources: Sequence[Array]) -> list[Array]:
        """From a flat array for each source, one for each result. Masked elements are not written.

        The plain Formula has no results: it stands for an instruction that only takes time.
        """
        return []
