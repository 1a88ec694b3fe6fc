"""The study's quantities in words."""

from collections.abc import Iterable, Sequence

from npusim.frontends.operator import Operator
from npusim.records.thresholds import (
    Place,
    Regret,
    Threshold,
)


def listing(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def span(values: Iterable[float], form: str = "g") -> str:
    """The least and the greatest, or one figure if they read the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(value, form) for value in (ordered[0], ordered[-1])))


def microseconds(time_us: float) -> str:
    return f"{time_us:,.0f}" if time_us >= 100 else f"{time_us:.3g}"


def count(number: int) -> str:
    """A size, such as 62.5M."""
    scale, suffix = next(
        (pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if number >= pair[0]), (1, "")
    )
    return f"{number / scale:.3g}{suffix}"


def is_jagged(row: Threshold) -> bool:
    """Whether the winner changes anywhere but at the crossover."""
    return any(step != row.crossover_step for step in row.crossings)


def crossover(row: Threshold) -> str:
    return f"{row.crossover_step or f'none ({row.always})'}{'*' * is_jagged(row)}"


def band(row: Threshold) -> str:
    if row.low_step and row.high_step:
        return f"{row.low_step} to {row.high_step}"
    if row.low_step or row.high_step:
        return f"{row.low_step} or more" if row.low_step else f"up to {row.high_step}"
    return "whole axis" if row.crossover_step or row.verdict == "undecided" else "off the axis"


def which(some: Sequence[Threshold], rows: Sequence[Threshold]) -> str:
    """Some rows of a platform, as briefly as they can be named."""
    if len(some) == len(rows):
        return "in every row" if len(rows) > 1 else f"for {rows[0].dtype}"
    if some == [row for row in rows if row.l2 == some[0].l2]:
        return f"with a {some[0].l2} L2"
    states = {row.l2 for row in rows}
    whole = {row.dtype for row in some if {r.l2 for r in some if r.dtype == row.dtype} == states}
    names = (row.dtype if row.dtype in whole else f"{row.dtype} {row.l2}" for row in some)
    return f"for {listing(dict.fromkeys(names))}"


def mean_and_worst(regret: Regret | None) -> str:
    return f"{regret.mean:.2f} / {regret.worst:.2f}" if regret else ""


def call(place: Place, operator: Operator) -> str:
    """A shape, with those of its attributes that are not as on the study's axis."""
    usual = {**operator.attributes, **(operator.study.attrs if operator.study else {})}
    attrs = [
        f"{name}={str(value).lower()}"
        for name, value in place.attrs.items()
        if repr(value) != repr(usual[name])
    ]
    return " ".join([place.shape, *attrs])


def place(at: Place, operator: Operator) -> str:
    return f"{at.dtype} {call(at, operator)}, {at.l2}"
