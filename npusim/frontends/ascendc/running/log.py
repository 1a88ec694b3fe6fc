"""The folded logs of a launch as trees of calls and loops. cpp/runtime/log.h has the format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from npusim.dtypes import Array
from npusim.frontends.ascendc.building.instrument import CLASSES
from npusim.program.instructions import Line

FIRST_TENSOR, TAG_SHIFT = 0x4000, 48
_LOOP, _VARIES = 1, 0x7A5A5A5A5A5A5A5B


class Pointer(NamedTuple):
    """`offset` moves by one of `steps` with each trip of a loop around it, outermost first."""

    is_global: bool
    type_letter: str
    tag: int
    offset: int
    steps: tuple[int, ...]


class Datum(NamedTuple):
    """A number that decides only results. It has no `bits` if it differs from trip to trip."""

    type_letter: str
    bits: int | None


class Call(NamedTuple):
    """`work` is the scalar operations of each class that come before it, each time."""

    line: Line
    work: list[int]
    name: str
    arguments: list[Any]


class Repeat(NamedTuple):
    line: Line
    work: list[int]
    trips: int
    body: list["Node"]


Node: TypeAlias = Call | Repeat


class Group(NamedTuple):
    """Blocks that differ only in their addresses. The block is the outermost of each pointer's steps."""

    blocks: range
    body: list[Node]


class Reader:
    """`steps` has an iterator for each loop around the words, which gives a step for each address."""

    def __init__(self, words: Array, sites: Sequence[Line], texts: Mapping[int, str]) -> None:
        self._words, self._sites, self._texts = words.tolist(), sites, texts
        self._at = 0
        self.addresses: list[int] = []  # where the words are addresses

    def read(self, steps: Sequence[Iterator[int]] = ()) -> list[Node]:
        return self._block(len(self._words), steps, 1)[0]

    def _take(self, count: int) -> list[int]:
        self._at += count
        return self._words[self._at - count : self._at]  # type: ignore[no-any-return]

    def _block(self, width: int, steps: Sequence[Iterator[int]], runs: int) -> tuple[list[Node], list[int]]:
        """Scalar work comes as totals. What does not divide among the runs is left to go before them."""
        nodes: list[Node] = []
        left = [0] * len(CLASSES)
        while len(nodes) < width and self._at < len(self._words):
            node = self._loop(steps, runs) if self._words[self._at] == _LOOP else self._call(steps)
            for kind, total in enumerate(node.work):
                node.work[kind], rest = divmod(total, runs)
                left[kind] += rest
            nodes.append(node)
        return nodes, left

    def _loop(self, steps: Sequence[Iterator[int]], runs: int) -> Repeat:
        _, trips, width, count = self._take(4)
        body, left = self._block(width, [*steps, iter(self._take(count))], runs * trips)
        return Repeat(body[0].line, left, trips, body)

    def _call(self, steps: Sequence[Iterator[int]]) -> Call:
        _, site, name, signature, *work = self._take(4 + len(CLASSES))
        kinds = self._texts[signature]
        arguments: list[Any] = []
        for kind, letter in zip(kinds[::2], kinds[1::2], strict=True):
            if kind in "gu":
                tag, offset = self._take(2)
                self.addresses.append(self._at - 1)
                arguments.append(Pointer(kind == "g", letter, tag, offset, tuple(map(next, steps))))
            elif kind == "v":
                (bits,) = self._take(1)
                arguments.append(Datum(letter, None if bits == _VARIES else bits))
            else:
                (word,) = self._take(1)
                arguments.append(self._texts[word] if kind == "t" else word)
        return Call(self._sites[site], work, self._texts[name], arguments)


def group_blocks(logs: Sequence[Array], sites: Sequence[Line], texts: Mapping[int, str]) -> list[Group]:
    groups, first = [], 0
    while first < len(logs):
        words, stop = logs[first], first + 1
        reader = Reader(words, sites, texts)
        body = reader.read([iter(int, 1)])  # with steps of 0
        if stop < len(logs) and logs[stop].size == words.size:
            step = np.zeros_like(words)
            step[reader.addresses] = (logs[stop] - words)[reader.addresses]
            while stop < len(logs) and np.array_equal(logs[stop], words + (stop - first) * step):
                stop += 1
            if stop > first + 1:
                body = Reader(words, sites, texts).read([iter(step[reader.addresses].tolist())])
        groups.append(Group(range(first, stop), body))
        first = stop
    return groups
