"""TPipe's pools of event ids, one for each ordered pair of pipes. Queues draw on them too."""

from typing import TypeAlias

from npusim.frontends.python.recording.recorder import Recorder
from npusim.program.instructions import Line
from npusim.program.units import Pipe

Event: TypeAlias = tuple[Pipe, Pipe, int]


class EventIds:
    """An id is held by a queue or by an allocation. Setting its flag does not hold it."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._allocated = recorder, recorder.allocated_ids
        self._fetched: set[Event] = set()
        self._only_set: set[Event] = set()  # among the recorder's flags in use, but free in the pool
        recorder.stateful.append(lambda: (dict(self._allocated), set(self._fetched), set(self._only_set)))
        recorder.at_exit.append(self._close)

    def lowest_free(self, src: Pipe, dst: Pipe, take: bool) -> int:
        recorder = self._recorder
        pool = [(src, dst, number) for number in range(recorder.hardware.sync.event_ids)]
        free = [event for event in pool if event not in recorder.flags_in_use or event in self._only_set]
        if not free:
            recorder.fault("event_pool_empty", recorder.pool_is_empty(src, dst))
        event = (free or pool)[0]
        if take:
            self._allocated[event] = recorder.line()
            recorder.flags_in_use.add(event)
            self._only_set.discard(event)
        else:
            self._fetched.add(event)
        return event[2]

    def release(self, event: Event) -> None:
        if self._allocated.pop(event, None):
            self._recorder.flags_in_use.discard(event)
            return
        message = (
            f"{_name(event)} is released, but is not allocated, so a queue or another caller may lose it; "
            "release each id from alloc_event_id once, and none from fetch_event_id"
        )
        self._recorder.note("error", "event_id_misuse", message)

    def on_set(self, event: Event) -> None:
        """Queues and the compiler keep clear of an id that the kernel picks, but a queue may take a fetched
        one.
        """
        in_use = self._recorder.flags_in_use
        if event not in in_use and (event not in self._fetched or Pipe.S in event[:2]):
            in_use.add(event)
            self._only_set.add(event)

    def on_wait(self, event: Event) -> None:
        self._only_set.discard(event)
        if event not in self._allocated:
            self._recorder.flags_in_use.discard(event)

    def _close(self, _: Line) -> None:
        for event, line in self._allocated.items():
            message = (
                f"{_name(event)} is allocated here and never released; call release_event_id after its wait"
            )
            self._recorder.note("warning", "event_id_leak", message, line)


def _name(event: Event) -> str:
    return f"{event[0].name}_{event[1].name} id {event[2]}"
