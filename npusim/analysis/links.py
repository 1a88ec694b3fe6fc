"""Which set released each wait of a trace."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from npusim.program.instructions import Lock, Unlock
from npusim.timing.core import Row
from npusim.timing.ops import ARRIVE, SET, WAIT, Meeting

_MUTEXES = (Lock, Unlock)


class Signals:
    """The sets and arrivals that no wait has taken yet. Rows must come in the engine's order."""

    def __init__(self) -> None:
        self._sent: defaultdict[object, deque[Row]] = defaultdict(deque)
        self._arrived: dict[Meeting, dict[int, deque[Row]]] = {}

    def send(self, row: Row) -> None:
        """Note a set or an arrival."""
        if row.kind == SET:
            self._sent[row.link].append(row)
            return
        meeting = row.link
        if meeting not in self._arrived:
            self._arrived[meeting] = {core: deque() for core in meeting.senders}
        arrived = self._arrived[meeting]
        arrived[row.core].append(row)
        if all(arrived.values()):
            last = max((rows.popleft() for rows in arrived.values()), key=lambda row: row.end_ps)
            for channel in meeting.channels.values():
                self._sent[channel].append(last)

    def take(self, wait: Row) -> Row:
        """The row that released a wait."""
        link = wait.link
        if type(link) is Meeting:
            return self._sent[link.channels[wait.core]].popleft()
        if type(wait.instruction) in _MUTEXES:  # each unlock has a channel of its own, which must not pile up
            return self._sent.pop(link)[0]
        return self._sent[link].popleft()


def match_waits(rows: Iterable[Row]) -> Iterator[tuple[Row, Row]]:
    """Each wait as (the row that released it, the wait). The signal leaves at the first row's `end_ps`.

    A flag, mutex or barrier is released by its set, and a cross-core wait by the last core to arrive.
    `rows` are all those of a trace, or all those of some cores that meet no others, in the trace's order.
    """
    signals = Signals()
    for row in rows:
        if row.kind in (SET, ARRIVE):
            signals.send(row)
        elif row.kind == WAIT:
            yield signals.take(row), row
