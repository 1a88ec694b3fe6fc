"""Stepping through a core's instructions from any position, either way, without unrolling its loops."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from npusim.program.instructions import Instruction, accesses
from npusim.program.memory import Buffer
from npusim.program.program import Block, Loop, count_instructions, recorded


class Step(NamedTuple):
    position: int
    instruction: Instruction
    trips: tuple[int, ...]


class Cursor:
    def __init__(self, body: Block) -> None:
        self._body = body
        self._offsets: dict[int, list[int]] = {}
        self._touched: dict[int, set[tuple[Buffer, bool]]] = {}

    def at(self, position: int) -> Step:
        return next(self._block(self._body, (), 1, position - 1, 1, None))

    def beyond(self, position: int, direction: int, buffer: Buffer) -> Iterator[Step]:
        """The instructions after (1) or before (-1) a position.

        Loops are left out that do not touch `buffer`, or, going back, that do not write it.
        """
        return self._block(self._body, (), 1, position, direction, buffer)

    def _block(
        self,
        block: Block,
        trips: tuple[int, ...],
        first: int,
        origin: int,
        direction: int,
        buffer: Buffer | None,
    ) -> Iterator[Step]:
        offsets = self._starts(block, [(node,) for node in block] if id(block) not in self._offsets else ())
        for index in _from(bisect_right(offsets, origin - first) - 1, len(block), direction):
            node, start = block[index], first + offsets[index]
            if not isinstance(node, Loop):
                if (start - origin) * direction > 0:
                    yield Step(start, node, trips)
            elif buffer is None or self._matters(node, buffer, direction):
                starts, turns = self._starts(node, node.bodies), len(node.bodies)
                period, rest = divmod(origin - start, starts[-1])
                for turn in _from(
                    period * turns + bisect_right(starts, rest) - 1, len(node.trips), direction
                ):
                    at = start + turn // turns * starts[-1] + starts[turn % turns]
                    inner = (*trips, node.trips[turn])
                    yield from self._block(node.bodies[turn % turns], inner, at, origin, direction, buffer)

    def _starts(self, owner: object, parts: Sequence[Block]) -> list[int]:
        if id(owner) not in self._offsets:
            self._offsets[id(owner)] = list(accumulate(map(count_instructions, parts), initial=0))
        return self._offsets[id(owner)]

    def _matters(self, loop: Loop, buffer: Buffer, direction: int) -> bool:
        if id(loop) not in self._touched:
            found = (access for instruction, _ in recorded((loop,)) for access in accesses(instruction))
            self._touched[id(loop)] = {(region.buffer, write) for _, region, write in found}
        return any(
            other.space == buffer.space
            and other.address < buffer.address + buffer.bytes
            and buffer.address < other.address + other.bytes
            for other, write in self._touched[id(loop)]
            if write or direction > 0
        )


def _from(index: int, count: int, direction: int) -> range:
    return range(max(index, 0), count) if direction > 0 else range(min(index, count - 1), -1, -1)
