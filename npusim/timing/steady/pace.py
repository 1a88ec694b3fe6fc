"""How many laps each core takes out of its loop when the launch skips some beats of time."""

from collections import defaultdict
from collections.abc import Sequence
from math import lcm
from typing import NamedTuple

from npusim.timing.ops import ARRIVE, WAIT
from npusim.timing.steady.rates import Rate
from npusim.timing.steady.watch import Watch

_IN_STEP = 0.004
"""How far the paces of cores that meet may differ. Beyond that, arrivals pile up or run out."""


class Pace(NamedTuple):
    """A core skips whole strides of laps. `behind_ps` is what the rounding of earlier skips has left."""

    stride: int
    stride_ps: float
    behind_ps: float

    def laps(self, beat_ps: float, beats: int) -> int:
        strides = round((beats * beat_ps + self.behind_ps) / self.stride_ps) if beats else 0
        return max(strides, 0) * self.stride

    def most_beats(self, laps: int, beat_ps: float) -> int:
        return int(((laps // self.stride + 0.49) * self.stride_ps - self.behind_ps) / beat_ps)


def paces_of(watches: Sequence[Watch], rates: Sequence[Rate], skipped_ps: int) -> list[Pace] | None:
    """Cores that meet in their loops must all skip the same arrivals and waits. None if they cannot."""
    parties = [{place} for place in range(len(watches))]
    visits, present = defaultdict(list), defaultdict(set)
    for place, watch in enumerate(watches):
        for (meeting, kind), count in watch.lap.meetings.items():
            visits[meeting].append((place, count))
            present[meeting, kind].add(watch.core.index)
    for meeting, counts in visits.items():
        if present[meeting, ARRIVE] != set(meeting.senders) or present[meeting, WAIT] != set(
            meeting.channels
        ):
            return None
        party = set.union(*(parties[place] for place, _ in counts))
        for place in party:
            parties[place] = party
    each = [watch.lap.meetings.total() or 1 for watch in watches]
    cycles = [lcm(*(watches[other].lap.cycle for other in party)) for party in parties]
    strides = [
        lcm(*(each[other] for other in party)) // own * cycle
        for party, own, cycle in zip(parties, each, cycles, strict=True)
    ]
    if any(len({count * strides[place] for place, count in counts}) > 1 for counts in visits.values()):
        return None
    times = [[strides[other] * rates[other].period_ps for other in sorted(party)] for party in parties]
    if any(max(own) > (1 + _IN_STEP) * min(own) for own in times):
        return None
    return [
        Pace(stride, sum(own) / len(own), skipped_ps - watches[min(party)].core.skipped_ps)
        for stride, own, party in zip(strides, times, parties, strict=True)
    ]
