"""Accesses by the pipes of one core that nothing orders."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from npusim.hazards.data_flow.written_values import WrittenValues
from npusim.hazards.ordering.clocks import Clock
from npusim.hazards.report.findings import Findings, Severity, Site
from npusim.hazards.spans import extent, first_run, shared
from npusim.program.instructions import Line
from npusim.program.units import Pipe

MAX_REFILLS = 256
"""How many pairs of a core's accesses may prove harmless by their values. Any more count as races."""


def missing_sync(first: Pipe, second: Pipe) -> tuple[str, str]:
    """The name of what would order two pipes, and the calls that add it."""
    if first is second:
        return f"a barrier on PIPE_{first.name}", f"put pipe_barrier(Pipe.{first.name}) between the two"
    pipes = f"Pipe.{first.name}, Pipe.{second.name}"
    return (
        f"the event {first.name}_{second.name}",
        f"put set_flag({pipes}) and wait_flag({pipes}) between the two",
    )


def report_pipe_race(
    findings: Findings,
    first: tuple[Site, bool],
    second: tuple[Site, bool],
    addresses: tuple[int, int],
    severity: Severity = "error",
) -> None:
    """Each side is a site and whether it writes, in program order."""
    (earlier, wrote), (later, writes) = first, second
    missing, fix = missing_sync(earlier.pipe, later.pipe)
    assert later.span
    message = (
        f"{'write' if writes else 'read'} after {'write' if wrote else 'read'} of {later.span.buffer}: "
        f"{later} ({later.pipe.name}) does not wait for {earlier} ({earlier.pipe.name}); "
        f"{missing} is missing"
    )
    findings.add(severity, "pipe_race", message, fix, later, earlier, addresses)


@dataclass(slots=True)
class _Stream:
    """The reads, or the writes, of one pipe in one buffer: the last position of each, oldest first."""

    pipe: Pipe
    write: bool
    space: str
    low: int
    high: int
    top: int = 0  # the highest address of those that the pipe itself has not waited for
    last: int = 0
    accesses: dict[Site, list[int]] = field(default_factory=dict)
    lines: set[Line] = field(default_factory=set)


class LocalRaces:
    """Accesses must come in an order that respects happens-before, so only earlier ones need comparing.

    Without `values`, every overlap is a race.
    """

    def __init__(self, findings: Findings, vector_in_order: bool, values: WrittenValues | None) -> None:
        self._findings, self._values, self._refills = findings, values, 0
        self._in_order = (Pipe.S, Pipe.V) if vector_in_order else (Pipe.S,)
        self._streams: dict[Hashable, _Stream] = {}
        self._reported: set[Hashable] = set()

    def access(self, site: Site, write: bool, position: int, clock: Clock, in_order: bool = False) -> None:
        assert site.span
        pipe, space, (low, high) = site.pipe, site.span.buffer.space, extent(site.span)
        for stream in self._streams.values():
            if stream.low < high and low < stream.high and (write or stream.write) and stream.space == space:
                if stream.pipe is pipe and (in_order or pipe in self._in_order or low >= stream.top):
                    continue
                if self._reported and stream.last < position and self._has_reported(stream, site):
                    continue
                for other, (its_position,) in reversed(stream.accesses.items()):
                    if its_position <= clock[stream.pipe]:
                        break
                    if its_position != position:
                        self._compare((its_position, other, stream.write), (position, site, write))
        key = pipe, write, site.span.buffer
        own = self._streams.get(key) or self._streams.setdefault(key, _Stream(pipe, write, space, low, high))
        own.low, own.high = min(own.low, low), max(own.high, high)
        own.top = high if own.last <= clock[pipe] else max(own.top, high)
        own.last = position
        own.accesses.pop(site, None)
        own.accesses[site] = [position]
        own.lines.add(site.line)

    def _has_reported(self, earlier: _Stream, site: Site) -> bool:
        """Whether a site is known to race with every line of a stream. One that nothing waits for is long."""
        assert site.span
        later = site.line, site.pipe, site.span.buffer.name
        return all((line, earlier.pipe, *later) in self._reported for line in earlier.lines)

    def _compare(self, one: tuple[int, Site, bool], other: tuple[int, Site, bool]) -> None:
        (start, first, wrote), (end, second, writes) = (one, other) if one[0] < other[0] else (other, one)
        a, b = first.span, second.span
        assert a and b
        if not (a.dims or b.dims) and (a.start + a.length <= b.start or b.start + b.length <= a.start):
            return
        key = first.line, first.pipe, second.line, second.pipe, b.buffer.name
        if key in self._reported or not (addresses := shared(a, b)).size:
            return
        values = self._values if writes and self._refills < MAX_REFILLS else None
        if values and values.refills(end, start + wrote, b.buffer, addresses):
            self._refills += 1
            message = (
                f"same-value overlap in {b.buffer}: {second} ({second.pipe.name}) does not wait for {first} "
                f"({first.pipe.name}), but writes the values that are there already"
            )
            fix = (
                f"none is needed while the values stay equal; else {missing_sync(first.pipe, second.pipe)[1]}"
            )
            self._findings.add(
                "warning", "same_value_overlap", message, fix, second, first, first_run(addresses)
            )
        else:
            self._reported.add(key)
            # The scalar unit dispatches the later write itself, and waits for a load whose value it uses.
            severity: Severity = "warning" if first.pipe is Pipe.S and not wrote else "error"
            report_pipe_race(self._findings, (first, wrote), (second, writes), first_run(addresses), severity)

    def forget(self, clock: Clock) -> None:
        """Drop the accesses that the scalar unit, and so every later instruction, knows to be complete."""
        for stream in self._streams.values():
            stream.accesses = {site: at for site, at in stream.accesses.items() if at[0] > clock[stream.pipe]}

    def state(self) -> object:
        return [(stream.top, list(stream.accesses)) for stream in self._streams.values()]

    def positions(self) -> Iterator[list[int]]:
        for stream in self._streams.values():
            yield from stream.accesses.values()

    def shifted(self) -> None:
        """The positions have been changed in place."""
        for stream in self._streams.values():
            stream.last = max((at[0] for at in stream.accesses.values()), default=stream.last)
