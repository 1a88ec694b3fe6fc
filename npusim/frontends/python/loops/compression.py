"""Folding the instructions that trips really emitted. It never changes them, so it needs no proof.

Each trip is a piece: a shape, and the bases of its addresses. Three windows of pieces with equal shapes and
even steps between their bases become a loop, which later windows extend. That loop is a piece again, so a
pattern such as "every 37th trip also copies out" becomes a nest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from npusim.frontends.python.loops.addresses import map_addresses
from npusim.frontends.python.recording.recorder import Recorder
from npusim.program.instructions import Instruction
from npusim.program.program import Block, Loop, recorded

MAX_WINDOW = 48
_REWRITE_EVERY = 256  # instructions


@dataclass(slots=True)
class _Piece:
    """A trip's `nodes`, or `count` repeats of `window` whose bases move by `steps`."""

    shape: object
    bases: list[int]
    nodes: Block = ()
    window: Sequence["_Piece"] = ()
    steps: Sequence[int] = ()
    count: int = 1

    def is_like(self, other: "_Piece") -> bool:
        return self.count == other.count and (self.shape is other.shape or self.shape == other.shape)

    def block(self, depth: int) -> Block:
        if not self.window:
            return self.nodes
        steps = iter(self.steps)

        def widen(base: int, slopes: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
            return base, (*(slopes + (0,) * depth)[:depth], next(steps), *slopes[depth:])

        body = tuple(chain.from_iterable(piece.block(depth) for piece in self.window))
        return (Loop(range(self.count), (map_addresses(body, widen),)),)


class Compressor:
    """Rewrites the tail of a block from time to time. In between, the block is whole and valid."""

    def __init__(self, recorder: Recorder, block: list[Instruction | Loop], depth: int) -> None:
        self._recorder, self._depth, self.block = recorder, depth, block
        self._pieces: list[_Piece] = []
        self._begin = self._end = len(block)
        self._guards, self._unfolded = self._edges(), 0

    def is_current(self) -> bool:
        """Whether its part of the block is as it left it.

        Loops that are zipped together rewrite each other's.
        """
        return len(self.block) >= self._end and all(
            a is b for a, b in zip(self._guards, self._edges(), strict=True)
        )

    def take(self) -> None:
        """What the block has gained since the last call is a piece."""
        if not (nodes := tuple(self.block[self._end :])):
            return
        bases: list[int] = []

        def split(base: int, slopes: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
            bases.append(base)
            return 0, slopes

        shape = map_addresses(nodes, split)
        self._pieces.append(_Piece((hash(shape), shape), bases, nodes))
        while self._fold():
            pass
        self._end, self._unfolded = len(self.block), self._unfolded + len(nodes)
        if self._unfolded >= _REWRITE_EVERY:
            self.rewrite()
        self._guards = self._edges()

    def rewrite(self) -> None:
        """Put the folded form in the block. Pieces that no window can reach any more are final."""
        blocks = [piece.block(self._depth) for piece in self._pieces]
        old, new = tuple(self.block[self._begin : self._end]), tuple(chain.from_iterable(blocks))
        self._recorder.session.budget += sum(1 for _ in recorded(old)) - sum(1 for _ in recorded(new))
        self.block[self._begin : self._end] = new
        self._end, self._unfolded = self._begin + len(new), 0
        self._begin += sum(map(len, blocks[: -3 * MAX_WINDOW]))
        del self._pieces[: -3 * MAX_WINDOW]

    def _edges(self) -> list[object]:
        return [self.block[place - 1] if place else None for place in (self._begin, self._end)]

    def _fold(self) -> bool:
        pieces, last = self._pieces, self._pieces[-1]
        for width in range(1, min(MAX_WINDOW, len(pieces) - 1) + 1):
            before = pieces[-1 - width]
            if len(before.window) == width and _alike(before.window, pieces[-width:]):
                expected = [
                    base + before.count * step for base, step in zip(before.bases, before.steps, strict=True)
                ]
                if _bases(pieces[-width:]) == expected:
                    before.count += 1
                    del pieces[-width:]
                    return True
            if len(pieces) >= 3 * width and before.is_like(last) and self._start_loop(width):
                return True
        return False

    def _start_loop(self, width: int) -> bool:
        pieces = self._pieces
        windows = pieces[-3 * width : -2 * width], pieces[-2 * width : -width], pieces[-width:]
        if not (_alike(windows[0], windows[2]) and _alike(windows[1], windows[2])):
            return False
        first, second, third = map(_bases, windows)
        steps = [b - a for a, b in zip(first, second, strict=True)]
        if steps != [c - b for b, c in zip(second, third, strict=True)]:
            return False
        shape = steps, [(piece.count, piece.shape) for piece in windows[0]]
        pieces[-3 * width :] = [_Piece(shape, first, window=windows[0], steps=steps, count=3)]
        return True


def _alike(first: Sequence[_Piece], second: Sequence[_Piece]) -> bool:
    return all(map(_Piece.is_like, first, second))


def _bases(pieces: Sequence[_Piece]) -> list[int]:
    return [base for piece in pieces for base in piece.bases]
