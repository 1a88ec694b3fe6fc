"""A launch as a table: a row for each stretch of work or stall."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from npusim.analysis.activity import Activity
from npusim.analysis.intervals import gaps
from npusim.analysis.stretching import repeats
from npusim.analysis.tiles import NO_TILE, follow_tiles, ub_buffer
from npusim.dtypes import Array
from npusim.timing.costs import PS_PER_US

_DISPATCH = -1
"""In place of an operation's number. The tables by operation have a last entry for it."""


def _stretches(activity: Activity) -> Iterator[Array]:
    """Rows of core, pipe, whether it is work, operation, start, end, tile and memory time."""
    for core, (lanes, timing) in enumerate(zip(activity.cores, activity.timing.cores, strict=True)):
        tiles, _ = follow_tiles(activity, core)
        start, end = gaps(lanes[0].start, lanes[0].end, timing.start_ps, timing.end_ps)
        parts = [np.broadcast_arrays(core, 0, True, _DISPATCH, start, end, NO_TILE, 0)]
        for pipe, lane in enumerate(lanes):
            start = np.where(lane.is_work, lane.start, lane.stall_start)
            columns = (lane.is_work, lane.operation, start, lane.end, tiles[pipe], lane.memory)
            parts.append(np.broadcast_arrays(core, pipe, *(column[lane.end > start] for column in columns)))
        table = np.concatenate([np.column_stack(part) for part in parts])
        yield table[np.argsort(table[:, 4], kind="stable")]


def timeline_frame(activity: Activity, window_ps: tuple[float, float] = (0, np.inf)) -> pd.DataFrame:
    """Times count from the launch. `kind` is `work` or `stall`, and a stall's `name` is its cause.

    If a row stands for skipped ones too, its times and bytes cover them all, as a column `repeats` says.
    """
    table = np.concatenate([np.empty((0, 8), np.int64), *_stretches(activity)])
    table = table[(table[:, 5] > window_ps[0]) & (table[:, 4] < window_ps[1])]
    core, pipe, is_work, number, start, end, tile, memory = table.T

    def texts(values: list[str | None], index: Array) -> Array:
        return np.array(values, dtype=object)[index]

    operations = activity.operations
    buffers = [ub_buffer(operation.instruction) for operation in operations]
    moved = np.array([*(-1 if operation.bytes is None else operation.bytes for operation in operations), -1])
    times = repeats(activity.timing, start)
    return pd.DataFrame(
        {
            "core": core.copy(),
            "pipe": texts([*activity.pipes], pipe),
            "kind": texts(["stall", "work"], is_work),
            "name": texts([*(operation.name for operation in operations), "dispatch"], number),
            "start_us": start / PS_PER_US,
            "end_us": end / PS_PER_US,
            "tile": pd.arrays.IntegerArray(tile.copy(), tile == NO_TILE),
            "buffer": texts(
                [*(str(buffer) if buffer else None for buffer in buffers), None],
                np.where(is_work, number, _DISPATCH),
            ),
            "bytes": pd.arrays.IntegerArray(
                np.rint(moved[number] * times).astype(np.int64), moved[number] < 0
            ),
            "line": texts([*(str(operation.instruction.line) for operation in operations), None], number),
            "memory_us": memory / PS_PER_US,
        }
        | ({"repeats": times} if (times > 1).any() else {}),
        copy=False,
    )
