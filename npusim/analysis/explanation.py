"""Why a launch takes as long as it does."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from npusim.analysis.activity import Activity, last_core
from npusim.analysis.critical_path import walk_back
from npusim.analysis.intervals import busy, covered
from npusim.analysis.source_lines import LineTime, time_by_line
from npusim.program.instructions import Line
from npusim.timing.costs import PS_PER_US
from npusim.timing.outcome import Timing

WORK, MEMORY, IDLE = "work", "wait for memory", "idle"
_Parts = dict[tuple[int | None, str], Counter[Line | None]]
"""The picoseconds of the critical path, by pipe and name, and then by line."""


@dataclass(frozen=True)
class PathPart:
    """All the time that the critical path spends on one thing. `line` is the line with most of it."""

    pipe: str | None
    name: str
    time_us: float
    line: str | None


@dataclass(frozen=True, repr=False)
class Causes:
    """`critical_path` adds up to the duration, longest part first.

    `pipes` divides each pipe's time, from its core's start to its end, by cause, as a mean over the cores.
    `imbalance` is the longest core's time over the mean. `lines` is the time by line of the kernel.
    In the spans of `skipped_us`, all is taken to go as in the laps before them.
    """

    duration_us: float
    critical_path: tuple[PathPart, ...]
    pipes: dict[str, dict[str, float]]
    bound_us: float
    bound_by: str | None
    imbalance: float
    last_core: int | None
    lines: tuple[LineTime, ...]
    skipped_us: tuple[tuple[float, float], ...] = ()


def explain(activity: Activity, bounds_us: Mapping[str, float]) -> Causes:
    timing = activity.timing
    bound_by = max(bounds_us, key=bounds_us.__getitem__)
    parts = _walk(activity)
    by_line = Counter[Line | str]()
    for (_, name), lines in parts.items():
        for line, time_ps in lines.items():
            by_line[line if line and line.number else name] += time_ps
    return Causes(
        duration_us=timing.duration_ps / PS_PER_US,
        critical_path=_path_parts(activity, parts),
        pipes={name: _mean_time_by_cause(activity, pipe) for pipe, name in enumerate(activity.pipes)},
        bound_us=bounds_us[bound_by],
        bound_by=bound_by if timing.cores else None,
        imbalance=imbalance(timing),
        last_core=last_core(timing) if timing.cores else None,
        lines=time_by_line(activity, by_line),
        skipped_us=timing.skipped_us,
    )


def imbalance(timing: Timing) -> float:
    spans = [core.end_ps - core.start_ps for core in timing.cores]
    return max(spans) * len(spans) / sum(spans) if spans else 1.0


def time_by_cause(activity: Activity, core: int, pipe: int) -> Counter[str]:
    """Picoseconds of one pipe, which add up to its core's time. It is busy for WORK and MEMORY."""
    lane, timing = activity.cores[core][pipe], activity.timing.cores[core]
    work, busy_ps = lane.is_work, covered(*busy(activity, core, pipe))
    start, end = lane.start[work], lane.end[work]
    # Copies overlap: the pipe waits for memory only while none of them would be running without queues.
    memory_ps = covered(start, end) - covered(start, end - lane.memory[work])
    causes = Counter({WORK: busy_ps - memory_ps, MEMORY: memory_ps})
    numbers, which = np.unique(lane.operation[~work], return_inverse=True)
    stalled = np.bincount(which, (lane.end - lane.stall_start)[~work])
    for number, time_ps in zip(numbers, stalled, strict=True):
        causes[activity.operations[number].name] += int(time_ps)
    causes[IDLE] = timing.end_ps - timing.start_ps - causes.total()
    return causes


def _mean_time_by_cause(activity: Activity, pipe: int) -> dict[str, float]:
    cores = activity.cores_with(pipe)
    total = sum((time_by_cause(activity, core, pipe) for core in cores), Counter[str]())
    return {cause: time_ps / len(cores) / PS_PER_US for cause, time_ps in total.items()}


def _walk(activity: Activity) -> _Parts:
    parts: _Parts = defaultdict(Counter)
    for _, pipe, name, start, end, memory, line in walk_back(activity):
        if memory:
            parts[pipe, MEMORY][line] += memory
        if end - start > memory:
            parts[None if name == "signal" else pipe, name][line] += end - start - memory
    return parts


def _path_parts(activity: Activity, parts: _Parts) -> tuple[PathPart, ...]:
    path = []
    for (pipe, name), lines in sorted(parts.items(), key=lambda part: -part[1].total()):
        [(line, _)] = lines.most_common(1)
        place = str(line) if line and line.number else None
        path.append(
            PathPart(None if pipe is None else activity.pipes[pipe], name, lines.total() / PS_PER_US, place)
        )
    return tuple(path)
