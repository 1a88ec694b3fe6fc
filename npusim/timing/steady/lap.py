"""One lap of a lowered loop, with addresses that can be moved on by any number of laps."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from math import inf
from typing import Any

from npusim.program import instructions as isa
from npusim.program.memory import Span
from npusim.timing.ops import ARRIVE, COPY, EARLY_SET, GM, SET, WAIT, Meeting, Op
from npusim.timing.steady.choice import lap_rounds
from npusim.timing.streams import Stream, joined
from npusim.timing.trips import Repeated


class Track(Iterator[int]):
    """The addresses of one instruction: those of the first round, and the same again `slope` further on."""

    def __init__(self, op: Op, shape: Span, starts: list[int]) -> None:
        *self._first, again = starts
        self.per_round, self.slope = len(self._first), again - starts[0]
        self.taken = 0
        self.kind, self.shape, self.instruction = op[0], shape, op[5]
        if op[0] == COPY:
            self.write, self.allocate = op[3].write, op[3].allocate
        else:
            self.write = isinstance(op[5], isa.Store | isa.Atomic)
            self.allocate = getattr(op[5], "allocate", False)

    def __next__(self) -> int:
        rounds, place = divmod(self.taken, self.per_round)
        self.taken += 1
        return self._first[place] + rounds * self.slope

    def span(self, start: int) -> Span:
        return Span(self.shape.buffer, start, self.shape.length, self.shape.dims)

    def ahead(self, rounds: int) -> list[int]:
        """The addresses of the next rounds, from wherever the instruction has got to."""
        taken, starts = self.taken, list(islice(self, rounds * self.per_round))
        self.taken = taken
        return starts


class Lap:
    """A round takes each body of the loop once, and a lap is `rounds` of them.

    After a `cycle` of laps, each address has its old place within L2's and the DCache's lines.
    """

    def __init__(self, loop: Repeated, period_bytes: int, instructions: int) -> None:
        lowered = list(chain.from_iterable(loop.parts))
        counts = Counter(map(id, lowered))
        self.track_of: dict[int, Track] = {}  # by the id of an operation of the round
        tracked = {key: self._tracked(op, counts[key]) for key, op in {id(op): op for op in lowered}.items()}
        self.tracks = list(self.track_of.values())
        self.has_copies = any(track.kind == COPY for track in self.tracks)
        self.round = [tracked[id(op)] for op in lowered]
        self.rounds, self.cycle = lap_rounds(
            (track.slope for track in self.tracks), period_bytes, len(lowered)
        )
        self.size = self.rounds * len(lowered)  # in operations
        self.instructions = self.rounds * instructions / loop.times
        self.pipes = sorted({op[1] for op in tracked.values()} - {0})
        self.meetings: Counter[tuple[Meeting, int]] = Counter()  # the arrivals and the waits at each
        unmatched: Counter[Any] = Counter()
        for key, (kind, _, _, operand, link, _) in tracked.items():
            if kind == ARRIVE or (kind == WAIT and link):
                self.meetings[link or operand, kind] += counts[key] * self.rounds
            elif kind in (SET, EARLY_SET, WAIT):
                unmatched[operand] += -counts[key] if kind == WAIT else counts[key]
        self.is_balanced = not any(unmatched.values())

    def _tracked(self, op: Op, count: int) -> Op:
        kind, pipe, cost, operand, link, instruction = op
        if kind == COPY:
            link = track = Track(op, operand.span(0), list(islice(link, count + 1)))
        elif kind == GM and getattr(instruction, "region", None):
            spans = list(islice(operand, count + 1))
            track = Track(op, spans[0], [span.start for span in spans])
            operand = map(track.span, track)
        else:
            return op
        op = kind, pipe, cost, operand, link, instruction
        self.track_of[id(op)] = track
        return op

    def move_on(self, laps: int) -> None:
        for track in self.tracks:
            track.taken += laps * self.rounds * track.per_round

    def streams(self, unit_bytes: int, mask_of: Callable[[Span], int]) -> Iterator[tuple[Stream, bool]]:
        """What each of the coming cycles asks of L2, and whether it keeps that."""
        rounds = self.rounds * self.cycle
        for track in self.tracks:
            if isinstance(track.instruction, isa.Clean) or not track.shape.bytes:
                continue
            runs = [
                (start // unit_bytes, mask_of(track.span(start % unit_bytes)))
                for start in track.ahead(rounds)
            ]
            (whole,) = joined(runs, inf)
            yield Stream(runs, whole, track.slope * rounds // unit_bytes, track.write), track.allocate
