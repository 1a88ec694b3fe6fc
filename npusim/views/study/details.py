"""All that the summary leaves out, with a section for each chip that stands on its own in a review."""

from collections.abc import Iterator

from npusim.analysis.uncertainty import COVER
from npusim.records.rule import MAX_SLOWDOWN, RecommendedRule
from npusim.records.thresholds import TIE, WIN
from npusim.records.validation import Advice, Verdicts
from npusim.views.study import phrases
from npusim.views.study.advice import advice
from npusim.views.study.markup import Block, Bullets, Heading
from npusim.views.study.phrases import listing
from npusim.views.study.verdicts import uncertainty, verdicts
from npusim.views.table import Table


def details(found: Verdicts, rule: RecommendedRule, more: Advice) -> Iterator[Block]:
    for chip in rule.chips:
        yield Heading(2, title(found, chip.platform))
        yield from verdicts(found, chip.platform)
        yield f"Recommended rule: {phrases.outcome(chip)}"
        yield from uncertainty(found, chip.platform)
        yield from advice(found, more, chip.platform)
    yield Heading(2, "How to read this")
    yield from method(found, more)


def title(found: Verdicts, platform: str) -> str:
    soc = found.platforms[platform].soc
    levels = dict.fromkeys(row.confidence for row in found.rows(platform))
    return platform + f" ({soc})" * (soc != platform) + (f": {listing(levels)}" if levels else "")


def method(found: Verdicts, more: Advice) -> Iterator[Block]:
    items = (
        [f"The vendor's threshold applies provided that {listing(found.clauses)}."] if found.clauses else []
    )
    items += [
        "A cold L2 cache is empty at the launch. A warm one is as the same launch left it. Tiling code "
        "cannot tell which it will meet.",
        "The crossover is the threshold, in elements, that loses least time. Some hardware numbers are known "
        f"only as ranges; with all of them moving together, the band holds {COVER:.0%} of the crossovers. It "
        "does not cover a mechanism that the model lacks.",
        f"A threshold is consistent if it loses at most {TIE - 1:.0%} between itself and the crossover. It "
        "is too low or too high if it loses more even at the near end of the band, and otherwise undecided.",
        "Regret, or loss, is the time of the chosen kernel over that of the best one. A kernel that is "
        "banned for correctness does not count as best.",
        "The recommended rule was tried on both sides of its boundaries, at each doubling of the size and on "
        f"aligned strides, and cut back until no shape took over {MAX_SLOWDOWN - 1:.0%} longer than under "
        "the vendor's. The possible gain is that of the best kernel for each shape, within that limit.",
    ]
    if more.candidates:
        items.append(f"A candidate wins if it beats the best kernel by {WIN - 1:.0%} in an L2 state.")
    yield Bullets([*items, *found.notes])
    grids = dict.fromkeys(
        (
            row.dtype,
            f"{row.axis} {', '.join(map(str, row.grid_steps))}",
            ", ".join(map(phrases.count, row.grid_elements)),
        )
        for row in found.thresholds
    )
    if grids:
        yield Table(("dtype", "Grid", "Grid: elements"), list(grids), "lll")
