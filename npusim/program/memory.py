"""Buffers, and the bytes of them that an instruction touches."""

from collections.abc import Sequence
from operator import mul
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from npusim.dtypes import Array
from npusim.program.units import GM

BLOCK_BYTES = 32
REPEAT_BYTES = 256
TENSOR_ALIGN_BYTES = 512
TENSORS_START = 2**20
"""The GM address of the first tensor. The tiling data lies at address 0."""

Dims: TypeAlias = tuple[tuple[int, int], ...]


class Buffer(Struct, frozen=True, cache_hash=True):
    """A GM tensor or a local allocation. The buffers of one queue share a name and differ in `slot`."""

    space: str
    name: str
    address: int
    bytes: int
    slot: int | None = None

    @property
    def is_local(self) -> bool:
        return self.space != GM

    def __str__(self) -> str:
        return self.name if self.slot is None else f"{self.name}[{self.slot}]"


class Affine(Struct, frozen=True):
    """`base` plus a multiple of the trip number of each enclosing loop, outermost first."""

    base: int
    slopes: tuple[int, ...]


Address: TypeAlias = int | Affine


def evaluate(address: Address, trips: Sequence[int]) -> int:
    """The value of an address on the given trips of the loops around it."""
    if isinstance(address, int):
        return address
    moved: int = sum(map(mul, address.slopes, trips))
    return address.base + moved


class Span(Struct, frozen=True):
    """Bursts of `length` bytes from the absolute address `start`, repeated along `dims`.

    Each of `dims` is a count and a pitch in bytes, start to start, outermost first. A span may lie
    outside its buffer: finding that is the hazard checker's job.
    """

    buffer: Buffer
    start: int
    length: int
    dims: Dims = ()

    @property
    def bursts(self) -> int:
        bursts = 1
        for count, _ in self.dims:  # a hot path, on which prod() is slow
            bursts *= count
        return bursts

    @property
    def bytes(self) -> int:
        return self.length * self.bursts if self.dims else self.length

    @property
    def stop(self) -> int:
        """The address after the last byte."""
        stop = self.start + self.length
        for count, pitch in self.dims:
            if not (count and self.length):
                return self.start
            stop += (count - 1) * pitch
        return stop

    def burst_starts(self) -> Array:
        """The address of every burst, in order."""
        starts = np.array([self.start], dtype=np.int64)
        for count, pitch in self.dims:
            starts = (starts[:, None] + pitch * np.arange(count)).ravel()
        return starts

    def at(self, trips: Sequence[int]) -> "Span":
        return self


class MovingSpan(Struct, frozen=True):
    """A span whose start depends on the loops around it."""

    buffer: Buffer
    start: Affine
    length: int
    dims: Dims = ()

    def at(self, trips: Sequence[int]) -> Span:
        return Span(self.buffer, evaluate(self.start, trips), self.length, self.dims)


class PhasedSpan(Struct, frozen=True):
    """Every `pitch` bytes of a window, from `phase` modulo `pitch` on: a diagonal crossing a tile."""

    buffer: Buffer
    start: Address
    length: int
    window: int
    pitch: int
    phase: Address

    def at(self, trips: Sequence[int]) -> Span:
        first = evaluate(self.phase, trips) % self.pitch
        count = len(range(first, self.window, self.pitch))
        return Span(self.buffer, evaluate(self.start, trips) + first, self.length, ((count, self.pitch),))


Region: TypeAlias = Span | MovingSpan | PhasedSpan
"""What an instruction holds. `region.at(trips)` is the span that it touches on those trips."""
