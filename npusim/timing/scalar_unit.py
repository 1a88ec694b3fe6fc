"""The scalar unit's own work. It issues two instructions a cycle, and stalls where a loaded value is used.

A kernel states a scalar loop as one instruction for each of its statements, in any order. So the work between
two instructions for other pipes counts as one stretch, in which integer work hides behind loads and stores.
"""

from typing import NamedTuple


class Work(NamedTuple):
    """One instruction of a stretch."""

    fixed_ps: int
    loose_ps: int = 0  # integer work that may hide; below 0, the room that an access has for such work
    plain: int = 0  # operations of no stated class, which `loose_ps` counts as integer work
    loads: int = 0
    stores: int = 0
    buffer: int = -1  # the address of the UB buffer that it loads from or stores to
    shared_ps: float = 0  # the wait of each UB load, which `fixed_ps` lacks as earlier loads may cover it


class ScalarUnit:
    """The stretch that a core is in. All of its state is relative, and `end_stretch` clears it."""

    __slots__ = (
        "_excess_ps",
        "_feeding_ps",
        "_float_ps",
        "_group",
        "_in_place_ps",
        "_op_ps",
        "_read",
        "_trips",
        "_unused",
    )

    def __init__(self, op_ps: float, float_ps: float, in_place_ps: float) -> None:
        self._op_ps, self._float_ps, self._in_place_ps = op_ps, float_ps, in_place_ps
        self.end_stretch()

    def end_stretch(self) -> None:
        self._excess_ps = 0  # integer work, less the room for it
        self._unused = 0  # loaded values that nothing has worked on yet
        self._trips = self._feeding_ps = 0  # the longest load since the last store, and the time since
        self._group = 0  # the longest of the UB loads that directly follow each other
        self._read: tuple[int, ...] = ()  # the UB buffers loaded from since the last store

    def run(self, work: Work, waited_ps: int = 0) -> int:
        """The time that the work adds, of which `waited_ps` is for GM.

        Of the plain operations after a load, one for each value is taken to work on it, at a float's cost.
        In a loop that stores each element back to its buffer, a load waits for the store to its neighbour.
        """
        time_ps, loose_ps, plain, loads, stores, buffer, shared_ps = work
        if loads:
            if buffer >= 0:
                alone_ps = round(max(loads - self._group, 0) * shared_ps)
                time_ps, loose_ps = time_ps + alone_ps, loose_ps - alone_ps
                self._group = max(loads, self._group) if shared_ps else loads
                self._read += (buffer,) * (buffer not in self._read)
            self._unused += loads
            if loads > self._trips:
                self._trips = loads
        elif not plain:
            self._unused = 0
        elif self._unused:
            uses = plain if plain < self._unused else self._unused
            self._unused -= uses
            time_ps += round(uses * self._float_ps)
            loose_ps -= round(uses * self._op_ps)
        before = self._excess_ps
        self._excess_ps = after = before + loose_ps
        time_ps += waited_ps + (after if after > 0 else 0) - (before if before > 0 else 0)
        if stores:
            if stores == self._trips and buffer in self._read:
                time_ps += round(stores * self._in_place_ps)
            self._trips, self._feeding_ps, self._read = 0, 0, ()
        elif self._trips:
            self._feeding_ps += time_ps
        return time_ps

    @property
    def state(self) -> tuple[int, ...]:
        return self._excess_ps, self._unused, self._trips, self._feeding_ps

    @state.setter
    def state(self, state: tuple[int, ...]) -> None:
        self._excess_ps, self._unused, self._trips, self._feeding_ps = state

    def lead_ps(self, stores: int) -> int:
        """How long before now a loop of stores began, as its trips alternate with the loads that feed it."""
        return self._feeding_ps * min(self._trips, stores) // stores
