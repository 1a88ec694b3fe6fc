"""What a core's DCache would hold after some laps. It is small, so a few of them decide that."""

from collections.abc import Iterator, Sequence
from math import ceil, isclose

from npusim.program import instructions as isa
from npusim.program.memory import Span
from npusim.timing.dcache import DataCache
from npusim.timing.ops import GM
from npusim.timing.steady.lap import Lap

_TOLERANCE = 0.01

_Step = tuple[Span | None, int, bool | None]
"""A span, how far it moves in a cycle, and whether it is written. None for that is a clean."""


def dcache_after(cache: DataCache, lap: Lap, laps: int, usual: Sequence[float]) -> DataCache | None:
    """None unless the first laps, which meet what it holds now, and the last have the `usual` counts."""
    if not any(track.slope for track in lap.tracks if track.kind == GM):
        return cache
    steps, ahead = list(_steps(lap, cache.line_bytes)), cache.copy()
    cycles, usual = laps // lap.cycle, [each * lap.cycle for each in usual]
    renewal = ceil(cache.capacity / (usual[0] or cache.capacity))
    first = range(min(renewal, cycles))
    for numbers in first, range(max(cycles - renewal, len(first)), cycles):
        if numbers.start > len(first):  # the cycle that follows the jump says nothing
            _replay(ahead, steps, numbers.start - 1)
        before = ahead.counts
        for number in numbers:
            _replay(ahead, steps, number)
        found = zip(before, ahead.counts, usual, strict=True)
        if not all(isclose(b - a, each * len(numbers), rel_tol=_TOLERANCE) for a, b, each in found):
            return None
    return ahead


def _steps(lap: Lap, line_bytes: int) -> Iterator[_Step]:
    """Those of the next cycle, but for an instruction that stays in the one line that it last touched."""
    rounds = lap.rounds * lap.cycle
    starts = {track: iter(track.ahead(rounds)) for track in lap.tracks if track.kind == GM}
    last: dict[object, int] = {}
    for op in [op for op in lap.round if op[0] == GM] * rounds:
        instruction, track = op[5], lap.track_of.get(id(op))
        span, step = (track.span(next(starts[track])), track.slope * rounds) if track else (None, 0)
        if isinstance(instruction, isa.Clean):
            last.clear()
            yield span, step, None
        elif span and span.bytes and not isinstance(instruction, isa.Atomic):
            line = span.start // line_bytes
            is_again = last.get(track) == line == (span.stop - 1) // line_bytes
            if not is_again and getattr(instruction, "cached", True):
                yield span, step, isinstance(instruction, isa.Store)
            last[track] = line


def _replay(cache: DataCache, steps: list[_Step], number: int) -> None:
    for span, step, write in steps:
        moved = span and Span(span.buffer, span.start + number * step, span.length, span.dims)
        if moved and write is not None:
            cache.access(moved, write)
        else:
            cache.clean(moved)
