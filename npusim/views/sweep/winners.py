"""The table that `npusim sweep` prints: a line for each stretch of points with the same outcome.

    Platform  Dtype    Shapes                    Points  Vendor's choice  Winner  Worst regret
    a2        float32  100000x16 to 100000x96         6  dense            dense           1.00
    a2        float32  100000x112 to 100000x192       6  dense            sparse          1.61

Each setting that varies has a column. Regret is the time of the vendor's choice over that of the winner.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, get_args

from npusim.formats.sweep_table import INTERVAL, Row, SweepTable, setting_name
from npusim.platforms import Confidence
from npusim.views.table import Table

MOST_LINES = 40
_MOST_REMARKS = 5
_NOT_RUN: Row = {"kernel": "not run", "regret": None}


class _Outcome(NamedTuple):
    platform: str
    dtype: str
    settings: tuple[str, ...]
    choice: str
    winner: str
    confidence: str
    shape: str
    regret: float | None
    best_us: float
    interval_us: tuple[float, ...]


def winners(results: SweepTable) -> str:
    varying = results.varying()
    outcomes = list(_outcomes(results, varying))
    groups = [list(group) for _, group in groupby(outcomes, key=lambda outcome: outcome[:6])]
    one_input = bool(varying) and len({(each.platform, each.dtype, each.shape) for each in outcomes}) == 1
    adjacent = one_input or len(groups) <= MOST_LINES
    if one_input and len(groups) > MOST_LINES:
        groups.sort(key=lambda group: group[0].best_us)
    elif not adjacent:
        merged: dict[tuple[object, ...], list[_Outcome]] = {}
        for outcome in outcomes:
            merged.setdefault(outcome[:6], []).append(outcome)
        order = {name: place for place, name in enumerate(dict.fromkeys(results.columns["platform"]))}
        groups = sorted(merged.values(), key=lambda group: (order[group[0].platform], group[0].dtype))
    header = (
        *("Platform", "Dtype", *map(setting_name, varying)),
        *("Shapes" if adjacent else "Worst shape", "Points", "Vendor's choice", "Winner"),
        *("Winner's us", "Interval", "Worst regret", "Confidence"),
    )
    align = f"ll{'r' * len(varying)}lrllrrr"
    lines = [Table(header, (_line(group, adjacent) for group in groups[:MOST_LINES]), align).text()]
    if len(groups) > MOST_LINES:
        lines.append(f"... and {len(groups) - MOST_LINES:,} {'slower' if one_input else 'more'} lines")
    if one_input:
        best = min(outcomes, key=lambda outcome: outcome.best_us)
        values = ", ".join(map("{}={}".format, map(setting_name, varying), best.settings))
        lines.append(f"\nFastest: {values}, with {best.winner} at {best.best_us:,.2f} us")
    return "\n".join(lines)


def remarks(results: SweepTable, column: str) -> list[str]:
    """The commonest warnings or errors, with the number of points that have each."""
    pairs = dict.fromkeys(zip(results.columns["point"], results.columns[column], strict=True))
    counts = Counter(text for _, text in pairs if text)
    lines = [f"{points(count)}: {text}" for text, count in counts.most_common(_MOST_REMARKS)]
    rest = len(counts) - len(lines)
    return [*lines, f"{rest:,} more in the column {column}"] if rest else lines


def points(count: int) -> str:
    return f"{count:,} point{'' if count == 1 else 's'}"


def _outcomes(results: SweepTable, varying: list[str]) -> Iterator[_Outcome]:
    for _, group in groupby(results, key=itemgetter("point")):
        rows = list(group)
        best = next((row for row in rows if row["winner"]), None)
        choice = next((row for row in rows if row["vendor_choice"]), _NOT_RUN)
        if best:
            levels = [row["confidence"] for row in rows if row["confidence"]]
            yield _Outcome(
                best["platform"],
                best["dtype"],
                tuple(str(best[name]) for name in varying),
                choice["kernel"],
                best["kernel"],
                max(levels, key=get_args(Confidence).index),
                best["shape"] or "scalar",
                choice["regret"],
                best["duration_us"],
                tuple(best[name] for name in INTERVAL),
            )


def _line(group: list[_Outcome], adjacent: bool) -> tuple[object, ...]:
    first, worst = group[0], max(group, key=lambda outcome: outcome.regret or 0)
    shapes = " to ".join(dict.fromkeys([first.shape, group[-1].shape])) if adjacent else worst.shape
    times = [outcome.best_us for outcome in group]
    ends = [end for outcome in group for end in outcome.interval_us]
    span = " to ".join(dict.fromkeys(f"{time:,.1f}" for time in (min(times), max(times))))
    regret = "" if worst.regret is None else f"{worst.regret:.2f}"
    count = f"{len(group):,}"
    return (
        first.platform,
        first.dtype,
        *first.settings,
        shapes,
        count,
        first.choice,
        first.winner,
        span,
        f"{min(ends):,.1f} to {max(ends):,.1f}",
        regret,
        first.confidence,
    )
