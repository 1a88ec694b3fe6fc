"""The study's quantities in words."""

from collections import Counter
from collections.abc import Iterable, Sequence

from npusim.records.rule import ChipRule
from npusim.records.thresholds import (
    TIE,
    Place,
    Regret,
    Threshold,
)
from npusim.records.validation import Verdicts

RULE_NAMES = {"vendor": "the vendor's rule", "recommended": "the recommended", "rule": "yours"}


def listing(items: Iterable[str], word: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last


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


def threshold(row: Threshold, named: bool) -> str:
    return f"{row.below} to {row.above} at {row.axis} " * named + str(row.vendor_step)


def crossover_and_band(row: Threshold) -> str:
    if row.crossover_step:
        has_width = not row.low_step == row.crossover_step == row.high_step
        return str(row.crossover_step) + f" ({band(row)})" * has_width
    if row.limit_step and row.always == row.below:
        return f"none; limit {row.limit_step}"
    return "none; they tie" if ties(row) else f"none; {row.always} wins" + " mostly" * bool(row.crossings)


def ties(row: Threshold) -> bool:
    """Whether the kernels tie along the whole axis."""
    return all(max(pair) <= TIE * min(pair) for pair in zip(*row.times_us.values(), strict=True))


def tally(rows: Iterable[Threshold]) -> str:
    counts = Counter(row.verdict for row in rows).most_common()
    return ", ".join(f"{number} " * (len(counts) > 1) + verdict for verdict, number in counts)


def states(names: Sequence[str]) -> str:
    return f"a {listing(names, 'or')} L2"


def share(chip: ChipRule) -> str:
    """How much of the gain a rule takes, as the end of a sentence."""
    if chip.share is None:
        return ""
    text = f", which is {chip.share:.0%} of the possible gain"
    is_held = chip.share_of_decided is not None and chip.share_of_decided > chip.share + 0.01
    return text + (f" ({chip.share_of_decided:.0%} where the bands decide)" if is_held else "")


def kept(chip: ChipRule) -> str:
    return f" It keeps the vendor's choice elsewhere, as {'; and '.join(chip.undecided)}." * bool(
        chip.undecided
    )


def outcome(chip: ChipRule) -> str:
    """What a rule does on one platform, in a sentence or two."""
    if chip.banned:
        return f"Keep the vendor's choice: correctness requires that {chip.banned}."
    if not chip.lines:
        harm = "no short rule gains on it without slowing some shape down"
        reason = "; ".join(chip.undecided) or ("there is nothing to gain" if chip.share is None else harm)
        return f"Keep the vendor's choice: {reason}."
    return (
        f"{chip.speedup:.2f} times as fast as the vendor's on average{share(chip)}, and at worst "
        f"{chip.worst - 1:.1%} slower on {chip.attacked} shapes.{kept(chip)}"
    )


def call(place: Place, found: Verdicts) -> str:
    """A shape, with those of its attributes that are not as on the study's axis."""
    attrs = [
        f"{name}={str(value).lower()}"
        for name, value in place.attrs.items()
        if repr(value) != repr(found.usual_attrs[name])
    ]
    return " ".join([place.shape, *attrs])


def place(at: Place, found: Verdicts) -> str:
    return f"{at.dtype} {call(at, found)}, {at.l2}"
