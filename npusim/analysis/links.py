"""Which set released each wait of a trace."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from npusim.timing.core import Row
from npusim.timing.ops import ARRIVE, SET, WAIT, Meeting


def match_waits(rows: Iterable[Row]) -> Iterator[tuple[Row, Row]]:
    """Each wait as (the row that released it, the wait). The signal leaves at the first row's `end_ps`.

    A flag, mutex or barrier is released by its set, and a cross-core wait by the last core to arrive.
    """
    sets: defaultdict[object, list[Row]] = defaultdict(list)
    arrivals: defaultdict[Meeting, defaultdict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    waits: defaultdict[tuple[object, int], list[Row]] = defaultdict(list)
    for row in rows:
        if row.kind == SET:
            sets[row.link].append(row)
        elif row.kind == ARRIVE:
            arrivals[row.link][row.core].append(row)
        elif row.kind == WAIT:
            waits[row.link, row.core].append(row)
    for meeting, cores in arrivals.items():
        rounds = zip(*cores.values(), strict=False)
        sets[meeting] = [max(arrived, key=lambda row: row.end_ps) for arrived in rounds]
    for (link, _), waiting in waits.items():
        yield from zip(sets[link], waiting, strict=False)
