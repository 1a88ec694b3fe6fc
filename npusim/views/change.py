"""What `npusim diff` prints: for one launch its pipes and lines, and for many a line for each that moved."""

from math import inf, log
from statistics import geometric_mean

from npusim.records.change import Change, Changes, Pair
from npusim.views.notebook import section_html
from npusim.views.table import Table
from npusim.views.text import shorten

_MOST_ROWS, _MOST_LINES, _MOST_NAMES = 30, 10, 3


def changes_text(found: Changes) -> str:
    return "\n\n".join([_headline(found), *filter(None, (table.text() for table in _tables(found)))])


def changes_html(found: Changes) -> str:
    return section_html(_headline(found), "".join(table.html() for table in _tables(found)))


def _headline(found: Changes) -> str:
    if len(found.changes) == 1:
        [change] = found.changes
        times = f"{_time(change.before_us)} to {_time(change.after_us)} us simulated"
        return f"{change.name}: {times}, {_percent(change.ratio)}, {_verdict(change)}".replace(", -,", ",")
    moved = [change for change in found.changes if change.before_us != change.after_us]
    slower, sure = sum(change.is_slower_than(0) for change in moved), sum(c.exceeds_doubt for c in moved)
    ratios = [change.ratio for change in found.changes if change.ratio]
    mean = f"; geometric mean {_percent(geometric_mean(ratios))}" if ratios else ""
    counts = f"{slower:,} slower and {len(moved) - slower:,} faster, {sure:,} beyond the model's doubt"
    return f"{len(found.changes):,} simulated launches: {counts}{mean}"


def _tables(found: Changes) -> list[Table]:
    about = [
        ("Changed", f"{name}: {_value(old)} to {_value(new)}") for name, (old, new) in found.settings.items()
    ]
    details: list[Table] = []
    if len(found.changes) == 1:
        about += _about_one(found.changes[0])
        details = _pipes_and_lines(found.changes[0])
    elif moved := [change for change in found.changes if change.before_us != change.after_us]:
        details = [_launches_table(moved)]
    for label, names in (("Only before", found.only_before), ("Only after", found.only_after)):
        if names:
            more = f"; and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
            about.append((label, "; ".join(names[:_MOST_NAMES]) + more))
    if found.max_slowdown_percent is not None:
        outcome = "kept" if found.ok else f"exceeded by {len(found.over_limit):,} of {len(found.changes):,}"
        about.append(("Limit", f"{found.max_slowdown_percent:g}% slower: {outcome}"))
    return [Table(("", ""), about), *details]


def _about_one(change: Change) -> list[tuple[str, str]]:
    if change.error or not change.ratio_interval:
        return [("Error", change.error)] if change.error else []
    low, high = map(_percent, change.ratio_interval)
    rows = [
        ("Doubt", f"a measured change should lie between {low} and {high}, nine times in ten"),
        ("Bottleneck", " to ".join(map(str, dict.fromkeys(change.bottlenecks)))),
    ]
    return rows if change.lines else [*rows, ("Lines", "not stored; save both with `run --json --explain`")]


def _pipes_and_lines(change: Change) -> list[Table]:
    pipes = [(pipe, *_cells(pair)) for pipe, pair in change.pipes.items()]
    lines = [
        (
            each.after_line or (f"was {each.before_line}" if each.before_line else ""),
            *_cells(each.path),
            _cells(each.busy)[-1],
            shorten(each.code, 50),
        )
        for each in change.lines
        if any(abs(pair.after_us - pair.before_us) >= 0.005 for pair in (each.path, each.busy))
    ]
    tables = (
        Table(("Busy, us", "Before", "After", "Change"), pipes, "lrrr"),
        Table(
            ("Critical path, us", "Before", "After", "Change", "Busy", "Code"), lines[:_MOST_LINES], "lrrrr"
        ),
    )
    return [table for table in tables if table.rows]


def _launches_table(moved: list[Change]) -> Table:
    """The slower ones first, and within each kind the largest change."""
    moved = sorted(moved, key=lambda c: (not c.is_slower_than(0), -abs(log(c.ratio)) if c.ratio else -inf))
    rows = [
        (
            *(shorten(change.name, 70), _time(change.before_us), _time(change.after_us)),
            *(_percent(change.ratio), _verdict(change).replace("the model's ", "")),
            shorten(change.error, 60) if change.error else _moved_most(change),
        )
        for change in moved[:_MOST_ROWS]
    ]
    if len(moved) > _MOST_ROWS:
        rows.append((f"and {len(moved) - _MOST_ROWS:,} more", "", "", "", "", ""))
    return Table(
        ("Launch", "Before, us", "After, us", "Change", "Verdict", "Pipe that moved most"), rows, "lrrr"
    )


def _moved_most(change: Change) -> str:
    moves = {pipe: pair.after_us - pair.before_us for pipe, pair in change.pipes.items()}
    return next(
        (f"{pipe} {moves[pipe]:+,.2f} us" for pipe in sorted(moves, key=lambda p: -abs(moves[p]))), ""
    )


def _verdict(change: Change) -> str:
    if change.before_us == change.after_us:
        return "unchanged"
    if change.before_us is None or change.after_us is None:
        return "now runs" if change.before_us is None else "no longer runs"
    return f"{'beyond' if change.exceeds_doubt else 'within'} the model's doubt"


def _cells(pair: Pair) -> tuple[str, str, str]:
    return _time(pair.before_us), _time(pair.after_us), f"{pair.after_us - pair.before_us:+z,.2f}"


def _value(value: object) -> str:
    return "unset" if value is None else shorten(value, 60)


def _time(time_us: float | None) -> str:
    return "-" if time_us is None else f"{time_us:,.2f}"


def _percent(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio - 1:+z.1%}"
