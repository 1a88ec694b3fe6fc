"""A launch's time by the line of the kernel that it goes to."""

import linecache
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from npusim.analysis.activity import Activity
from npusim.analysis.intervals import disjoint
from npusim.program.instructions import Line
from npusim.timing.costs import PS_PER_US

_MOST_LETTERS = 200


@dataclass(frozen=True)
class LineTime:
    """`path_us` is the line's part of the critical path, and `busy_us` its pipes' time on a mean core.

    Time that belongs to no line has None for `line`, and its name, such as `launch`, for `code`.
    """

    line: str | None
    code: str
    path_us: float
    busy_us: float


class Sources:
    """The text of the files that some lines are in, as it is now. A later edit does not change it."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._files = {}
        for file in {line.file for line in lines}:
            linecache.checkcache(file)
            self._files[PurePath(file).name] = linecache.getlines(file)

    def code(self, place: str) -> str:
        """The text at a place such as `add.py:71`, or nothing if the file could not be read."""
        name, _, number = place.rpartition(":")
        return "".join(self._files.get(name, [])[int(number) - 1 : int(number)]).strip()[:_MOST_LETTERS]


def time_by_line(activity: Activity, path_ps: Mapping[Line | str, int]) -> tuple[LineTime, ...]:
    """`path_ps` is the critical path by line, or by name where it has none. The longest part comes first."""
    by_operation = np.zeros(len(activity.operations))
    for lanes in activity.cores:
        for lane in lanes:
            start, end = disjoint(lane.start[lane.is_work], lane.end[lane.is_work])  # copies overlap
            np.add.at(by_operation, lane.operation[lane.is_work], end - start)
    busy_ps = defaultdict[Line | str, float](float)
    for (name, instruction, _), time_ps in zip(activity.operations, by_operation.tolist(), strict=True):
        if time_ps:
            busy_ps[instruction.line if instruction.line.number else name] += time_ps
    places = dict.fromkeys([*path_ps, *busy_ps])
    sources = Sources(place for place in places if isinstance(place, Line))
    times = (
        LineTime(
            None if isinstance(place, str) else str(place),
            place if isinstance(place, str) else sources.code(str(place)),
            path_ps.get(place, 0) / PS_PER_US,
            busy_ps[place] / len(activity.cores) / PS_PER_US,
        )
        for place in places
    )
    return tuple(sorted(times, key=lambda time: (-time.path_us, -time.busy_us)))
