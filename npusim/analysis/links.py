"""Which set released each wait of a trace."""

from collections import deque
from collections.abc import Iterable, Iterator

from npusim.timing.core import Row
from npusim.timing.ops import ARRIVE, SET, WAIT, Meeting


class Signals:
    """The sets and arrivals that no wait has taken yet. Rows must come in the engine's order."""

    def __init__(self) -> None:
        self._sent: dict[object, deque[Row]] = {}
        self._arrived: dict[Meeting, dict[int, deque[Row]]] = {}

    def send(self, row: Row) -> None:
        """Note a set or an arrival."""
        if row.kind == SET:
            self._sent.setdefault(row.link, deque()).append(row)
            return
        meeting = row.link
        if meeting not in self._arrived:
            self._arrived[meeting] = {core: deque() for core in meeting.channels}
        arrived = self._arrived[meeting]
        arrived[row.core].append(row)
        if all(arrived.values()):
            last = max((rows.popleft() for rows in arrived.values()), key=lambda row: row.end_ps)
            for channel in meeting.channels.values():
                self._sent.setdefault(channel, deque()).append(last)

    def take(self, wait: Row) -> Row:
        """The row that released a wait."""
        channel = wait.link.channels[wait.core] if type(wait.link) is Meeting else wait.link
        sent = self._sent[channel]
        if len(sent) == 1:  # every unlock of a mutex has a channel of its own, which must not pile up
            del self._sent[channel]
        return sent.popleft()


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
