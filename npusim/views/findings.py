"""The text of a check.

    Check: 1 error, 0 warnings. The result matches the reference.

    error: pipe_race at add.py:41, cores 0-47, V and MTE3, UB z[0] bytes 0 to 8,192
      read after write: the copy at add.py:41 (MTE3) is not ordered after add at add.py:39 (V); ...
      fix: ...

The first line of a finding gives its place: the source line, every core on which it occurs, the pipes, and
the bytes of its first occurrence, counted from the start of the buffer.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from textwrap import fill

from npusim.hazards.report.findings import Finding
from npusim.launch.check import Checked

WIDTH = 110
MAX_SHOWN = 50
MAX_CORE_RUNS = 6
_HARMLESS = ("same_value_overlap", "reserved_ub", "block_overrun", "zero_length_copy")  # as warnings


def check_summary(report: Checked) -> str:
    within = (
        f"within rtol {report.rtol:g} and atol {report.atol:g}"
        if report.rtol or report.atol
        else "bit for bit"
    )
    outcome = {
        True: f"The result matches the reference {within}.",
        False: "The result does not match the reference.",
        None: f"Not compared with a reference: {report.not_compared}.",
    }[report.matches_reference]
    counts = f"{_counted(len(report.errors), 'error')}, {_counted(len(report.warnings), 'warning')}"
    harmless = [finding for finding in report.warnings if finding.kind in _HARMLESS]
    repeats = [finding for finding in report.warnings if finding.kind == "relies_on_auto_sync"][1:]
    others = [finding for finding in report.findings if finding not in harmless + repeats]
    parts = [f"Check: {counts}. {outcome}", *map(finding_text, others[:MAX_SHOWN])]
    if len(others) > MAX_SHOWN:
        parts.append(f"{len(others) - MAX_SHOWN} more are in the JSON output.")
    if repeats:
        events = (f"{'_'.join(pipe.name for pipe in each.pipes)} at {each.line}" for each in repeats)
        parts.append(fill(f"Also relies_on_auto_sync: {', '.join(dict.fromkeys(events))}.", WIDTH))
    if harmless:
        kinds = Counter(finding.kind for finding in harmless)
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        parts.append(f"No action needed: {listed}. --json has the details.")
    return "\n\n".join(parts)


def finding_text(finding: Finding) -> str:
    place = [f"{finding.kind} at {finding.line}" if finding.line else finding.kind]
    if finding.cores:
        place.append(_cores(finding.cores))
    if finding.pipes:
        place.append(" and ".join(pipe.name for pipe in finding.pipes))
    if finding.buffer:
        place.append(f"{finding.buffer.space} {finding.buffer} bytes {finding.start:,} to {finding.stop:,}")
    body = [finding.message, f"fix: {finding.fix}"] if finding.fix else [finding.message]
    lines = [
        fill(text, WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
        for text in body
    ]
    return "\n".join([f"{finding.severity}: {', '.join(place)}", *lines])


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _cores(cores: Sequence[int]) -> str:
    runs = [[core for _, core in run] for _, run in groupby(enumerate(cores), lambda item: item[1] - item[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MAX_CORE_RUNS]]
    more = f" and others ({len(cores)} in all)" if len(runs) > MAX_CORE_RUNS else ""
    return f"core{'s' * (len(cores) > 1)} {' '.join(shown)}{more}"
