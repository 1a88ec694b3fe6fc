"""Vector clocks: what is certain to be complete when something starts.

A position counts a core's instructions in program order, from 1. A clock is a list with a position for each
pipe of its own core, up to which that pipe's work is complete, and then the number of an entry of
`Meetings.knowledge`, which says the same of every other core.
"""

from collections import Counter
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np

from npusim.dtypes import Array
from npusim.program.instructions import CrossCore
from npusim.program.sync import members

Clock: TypeAlias = list[int]
PIPES, REMOTE = slice(None, -1), -1


class Meetings:
    """The cross-core flags of a launch, and what cores learn at them."""

    def __init__(self, cores: int, pipes: int) -> None:
        self.cores, self.pipes = cores, pipes
        self.signals: Counter[Hashable] = Counter()
        self.knowledge: list[Array] = [np.zeros((cores, pipes), np.int64)]
        self._joined: dict[tuple[int, int], int] = {}
        self._arrivals: dict[Hashable, Clock] = {}
        self._complete: dict[Hashable, int] = {}

    def merge(self, clock: Clock, other: Clock) -> None:
        """Add to `clock` what `other` knows."""
        for pipe in range(self.pipes):
            if other[pipe] > clock[pipe]:
                clock[pipe] = other[pipe]
        if other[REMOTE] and other[REMOTE] != clock[REMOTE]:
            clock[REMOTE] = self._join(clock[REMOTE], other[REMOTE])

    def arrive(self, flag: CrossCore, core: int, round_: int, clock: Clock) -> None:
        self._arrivals[flag.id, flag.group, core, round_] = clock

    def outcome(self, flag: CrossCore, core: int, round_: int) -> Clock:
        """What a waiting core learns once all have arrived."""
        cores = members(flag, core, self.cores)
        if (meeting := (flag.id, flag.group, cores, round_)) not in self._complete:
            present = {member: self._arrivals[flag.id, flag.group, member, round_] for member in cores}
            known = np.max([self.knowledge[entry] for entry in {c[REMOTE] for c in present.values()}], axis=0)
            for member, its_clock in present.items():
                known[member] = np.maximum(known[member], its_clock[PIPES])
            self._complete[meeting] = len(self.knowledge)
            self.knowledge.append(known)
        entry = self._complete[meeting]
        return [*self.knowledge[entry][core].tolist(), entry]

    def _join(self, first: int, second: int) -> int:
        if (first, second) not in self._joined:
            both = np.maximum(self.knowledge[first], self.knowledge[second])
            same = [entry for entry in (first, second) if np.array_equal(both, self.knowledge[entry])]
            self._joined[first, second] = same[0] if same else len(self.knowledge)
            self.knowledge += [] if same else [both]
        return self._joined[first, second]
