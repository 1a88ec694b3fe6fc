"""An explanation in words: a sentence, the critical path, and each pipe's time by cause.

The critical path says what the end of the launch waited for, and the table of pipes what each was doing
meanwhile. docs/results.md has a sample of both.
"""

import textwrap
from collections.abc import Sequence

from npusim.analysis.explanation import IDLE, MEMORY, WORK, Causes, PathPart
from npusim.views.table import Table
from npusim.views.text import shorten

WIDTH = 100
EMPTY = "The tensor is empty, so nothing is launched."
_PATH_ROWS, _CODE_LETTERS = 8, 54

_RESOURCES = {"scalar": "the scalar unit", "vector": "the vector unit", "mac": "the cube unit"}
_PHRASES = {
    "launch": "the launch itself",
    "write_back": "write-backs to HBM after the last core ends",
    "set_up": "setting up the core",
    "signal": "signals between pipes or cores",
    "dispatch": "the scalar unit dispatching instructions",
    "fetch_tiling": "fetching the tiling",
    "copy_in": "copy-in",
    "copy_out": "copy-out",
    "get_value": "scalar loads",
    "set_value": "scalar stores",
    "arithmetic": "scalar arithmetic",
    "clean": "cleaning the DCache",
}
_WAITS = {
    "scalar": "scalar accesses waiting for memory",
    "mte2": "copy-in queueing for memory",
    "mte3": "copy-out queueing for memory",
    "fix": "the fixpipe queueing for memory",
}


def _phrase(part: PathPart) -> str:
    if part.name == MEMORY:
        return _WAITS.get(part.pipe or "", f"{part.pipe} queueing for memory")
    if part.pipe == "vector":
        return f"{part.name} on the vector unit"
    return _PHRASES.get(part.name, part.name)


def _time(time_us: float) -> str:
    return "<0.01" if time_us < 0.005 else f"{time_us:,.2f}"


def _share(time_us: float, whole_us: float) -> str:
    return "<1%" if time_us < whole_us / 100 else f"{time_us / whole_us:.0%}"


def limits(duration_us: float, bound_us: float, bound_by: str, imbalance: float) -> str:
    """The distance from the bound and the balance of the cores, as the end of a sentence."""
    resource = _RESOURCES.get(bound_by, bound_by.upper())
    return (
        f"the run takes {duration_us / bound_us:.2f} times the lower bound that {resource} sets "
        f"({bound_us:,.2f} us), and its slowest core {imbalance:.2f} times the mean."
    )


def skipped_text(spans_us: Sequence[tuple[float, float]], duration_us: float) -> str:
    share = _share(sum(end - start for start, end in spans_us), duration_us).replace("100%", ">99%")
    return f"{share} of the time is steady, and goes at the rate stepped before it; --exact steps it all"


def sentence(why: Causes) -> str:
    if why.bound_by is None:
        return EMPTY
    first, *others = why.critical_path[:3]
    leading = [first, *(part for part in others if part.time_us >= why.duration_us / 10)]
    *most, last = (f"{_phrase(part)} ({_share(part.time_us, why.duration_us)})" for part in leading)
    parts = f"{', '.join(most)} and {last}" if most else last
    return f"The time goes to {parts}; {limits(why.duration_us, why.bound_us, why.bound_by, why.imbalance)}"


def path_table(why: Causes) -> Table:
    parts = list(why.critical_path)
    if len(parts) > _PATH_ROWS:
        rest = parts[_PATH_ROWS - 1 :]
        other = PathPart(None, f"{len(rest)} smaller parts", sum(part.time_us for part in rest), None)
        parts[_PATH_ROWS - 1 :] = [other]
    rows: list[tuple[str, ...]] = [
        (
            part.name,
            part.pipe or "",
            _time(part.time_us),
            _share(part.time_us, why.duration_us),
            part.line or "",
        )
        for part in parts
    ]
    return Table(("Critical path", "Pipe", "us", "Share", "Line"), rows, "llrr")


def pipes_table(why: Causes) -> Table:
    columns = why.pipes.values()
    stalls = {cause for pipe in columns for cause in pipe} - {WORK, MEMORY, IDLE}
    ranked = sorted(stalls, key=lambda cause: (-sum(pipe.get(cause, 0) for pipe in columns), cause))
    rows: list[tuple[str, ...]] = [
        (cause, *(_time(pipe[cause]) if cause in pipe else "-" for pipe in columns))
        for cause in (WORK, MEMORY, *ranked, IDLE)
    ]
    return Table(("Mean of the cores, us", *why.pipes), rows, "l" + "r" * len(why.pipes))


def lines_table(why: Causes) -> Table:
    rows = [
        (
            each.line or "",
            _time(each.path_us),
            _share(each.path_us, why.duration_us),
            _time(each.busy_us) if each.busy_us else "-",
            shorten(each.code, _CODE_LETTERS),
        )
        for each in why.lines[:_PATH_ROWS]
    ]
    return Table(("Line", "On the path, us", "Share", "Busy, us", "Code"), rows, "lrrr")


def limits_table(why: Causes) -> Table:
    above = why.duration_us - why.bound_us
    rows: list[tuple[str, ...]] = [
        (
            "Lower bound",
            f"{why.bound_us:,.2f} us, set by {why.bound_by}; the run is {above:,.2f} us above it",
        ),
        ("Imbalance", f"{why.imbalance:.2f} (slowest core over the mean); core {why.last_core} ends last"),
    ]
    rows += [("Skipped", skipped_text(why.skipped_us, why.duration_us))] if why.skipped_us else []
    return Table(("", ""), rows, "")


def tables(why: Causes) -> list[Table]:
    return (
        [path_table(why), lines_table(why), pipes_table(why), limits_table(why)] if why.critical_path else []
    )


def explanation_text(why: Causes) -> str:
    return "\n\n".join([textwrap.fill(sentence(why), WIDTH), *(each.text() for each in tables(why))])
