"""The bytes that many spans leave out, found without listing the rows that fit together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from npusim.dtypes import Array
from npusim.hazards.spans import CHUNK, extent
from npusim.program.memory import Span

_FAR = 2**62


def uncovered(starts: Array, stops: Array, low: int, high: int) -> tuple[Array, Array]:
    """The starts and stops of what some ranges leave out between two addresses."""
    order = np.argsort(starts)
    begins = np.maximum.accumulate(np.append(low, stops[order]))
    ends = np.minimum(np.append(starts[order], high), high)
    return begins[begins < ends], ends[begins < ends]


def gaps(spans: Iterable[tuple[Span, Array]], low: int, high: int) -> Iterator[tuple[Array, Array, int]]:
    """Each span comes with all its starts. Gives the gaps window by window, with the bursts listed."""
    alike: defaultdict[tuple[int, int], list[tuple[Array, Array]]] = defaultdict(list)
    for span, starts in spans:
        *outer, longest = sorted([(1, 0), *((count, abs(pitch)) for count, pitch in span.dims)])
        offsets = Span(span.buffer, extent(span)[0] - span.start, 0, tuple(outer)).burst_starts()
        firsts = (starts[:, None] + offsets).ravel()
        alike[longest].append((firsts, firsts + span.length))

    combs = []  # a start, a length, a count and a pitch
    for (count, pitch), ranges in alike.items():
        starts, stops = map(np.concatenate, zip(*ranges, strict=True))
        starts, stops = uncovered(*uncovered(starts, stops, -_FAR, _FAR), -_FAR, _FAR)  # their union
        lengths = stops - starts
        solid = (lengths >= pitch) | (count == 1)
        lengths += solid * (count - 1) * pitch
        combs.append(np.stack([starts, lengths, np.where(solid, 1, count), np.where(solid, lengths, pitch)]))
    return _windows(np.concatenate(combs, axis=1), low, high)


def _windows(combs: Array, low: int, high: int) -> Iterator[tuple[Array, Array, int]]:
    starts, lengths, counts, pitches = combs
    firsts = np.maximum((low - starts - lengths) // pitches + 1, 0)
    counts = np.minimum(-((starts - high) // pitches), counts) - firsts
    combs, firsts, counts = combs[:, counts > 0], firsts[counts > 0], counts[counts > 0]
    if (total := int(counts.sum())) > max(CHUNK, 2 * counts.size):
        yield from _windows(combs, low, (low + high) // 2)
        yield from _windows(combs, (low + high) // 2, high)
        return
    starts, lengths, _, pitches = combs.repeat(counts, axis=1)
    starts = starts + pitches * (np.arange(total) + (firsts + counts - np.cumsum(counts)).repeat(counts))
    yield (*uncovered(starts, starts + lengths, low, high), total - counts.size)
