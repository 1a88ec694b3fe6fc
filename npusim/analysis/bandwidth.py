"""The rates of L2 and HBM over time."""

from typing import NamedTuple

import numpy as np

from npusim.analysis.activity import Activity
from npusim.analysis.intervals import accumulated
from npusim.analysis.stretching import repeats
from npusim.dtypes import Array
from npusim.program.instructions import ScalarAccess
from npusim.timing.costs import PS_PER_NS
from npusim.timing.lines import distinct_lines
from npusim.timing.scalar_path import MAX_PIECES, PIECE_LINES


class Rates(NamedTuple):
    read_gb_s: Array
    written_gb_s: Array
    busy_share: Array


def scalar_piece_ps(activity: Activity) -> float:
    """The longest piece of a scalar loop over GM. The engine books a piece's traffic all at its start."""
    pieces = np.full(len(activity.operations), np.inf)
    for number, (_, access, _) in enumerate(activity.operations):
        if isinstance(access, ScalarAccess) and not access.region.buffer.is_local:
            lines = distinct_lines(access.region.at(()), activity.hardware.dcache.line_bytes)
            if lines > 2:
                pieces[number] = min(max(lines // PIECE_LINES, 1), MAX_PIECES)
    scalars = (lanes[0] for lanes in activity.cores)
    spans = (
        (lane.end - lane.start) * lane.is_work / pieces[lane.operation] / repeats(activity.timing, lane.start)
        for lane in scalars
    )
    return float(max((span.max(initial=0) for span in spans), default=0))


def rates(activity: Activity, resource: str, edges: Array, spread_ps: float = 0) -> Rates:
    """The means between each two edges, with every request spread over the `spread_ps` that follow it."""
    start, end, read_bytes, written_bytes = activity.served[resource]
    shifts = spread_ps * np.linspace(-7 / 16, 7 / 16, 8)[:, None]  # evens out pieces of another length
    times = np.array([edges[:-1] - spread_ps + shifts, edges[1:] + shifts])

    def mean(amounts: Array) -> Array:
        before, after = accumulated(activity, start, end, amounts, times)
        return np.asarray((after - before).mean(axis=0) / (np.diff(edges) + spread_ps))

    return Rates(mean(read_bytes) * PS_PER_NS, mean(written_bytes) * PS_PER_NS, mean(end - start))
