"""The findings of a study as a document, with a section for each chip that stands on its own in a review."""

from collections.abc import Iterator

from npusim.records.thresholds import (
    DECISIVE_WIDTH,
    TIE,
    WIN,
)
from npusim.records.validation import StudyFindings
from npusim.version import __version__
from npusim.views.study import phrases
from npusim.views.study.advice import advice
from npusim.views.study.markup import Block, Bullets, Heading
from npusim.views.study.phrases import listing
from npusim.views.study.verdicts import headline, uncertainty, verdicts
from npusim.views.table import Table


def findings(validation: StudyFindings) -> Iterator[Block]:
    yield from opening(validation)
    for platform in validation.featured:
        yield title(validation, platform)
        yield from verdicts(validation, platform)
        yield from uncertainty(validation, platform)
        yield from advice(validation, platform)
    yield from method(validation)


def opening(validation: StudyFindings) -> Iterator[Block]:
    study = validation.study
    yield Heading(1, f"{validation.operator}: {study.below} or {study.above}?")
    clauses = f", provided that {listing(clause.text for clause in study.clauses)}" if study.clauses else ""
    changed = (
        listing(f"`{key}={value}`" for key, value in validation.overrides.items())
        if validation.overrides
        else ""
    )
    yield (
        f"The vendor's rule picks {study.below} where the {study.axis} is below a threshold{clauses}. "
        f"Every figure here is simulated by npusim {__version__}{changed and f' with {changed}'}; "
        "none is a measurement."
    )
    if len(validation.featured) > 1:
        yield Bullets([f"{platform}: {headline(validation, platform)}" for platform in validation.featured])
    yield from validation.notes


def title(validation: StudyFindings, platform: str) -> Heading:
    soc = validation.featured[platform].platform.soc
    levels = dict.fromkeys(row.confidence for row in validation.rows(platform))
    return Heading(2, f"{platform}{f' ({soc})' if soc != platform else ''}: {listing(levels)}")


def method(validation: StudyFindings) -> Iterator[Block]:
    study = validation.study
    yield Heading(2, "How to read this")
    items = [
        f"The crossover is the {study.axis}, in elements, from which {study.above} is the faster kernel. "
        "Its band adds the effects of all uncertain parameters, each at the ends of its range, as a root "
        "sum of squares.",
        f"A threshold is right where the kernels are within {TIE - 1:.0%} of each other. Otherwise, outside "
        "the band it is too low or too high. Inside the band it is consistent, or undecided if the band is "
        f"too wide to decide: over a factor of {DECISIVE_WIDTH}.",
        "Regret is the time of the chosen kernel over that of the better one, on the grid below. A kernel "
        "that is banned for correctness does not count as better.",
    ]
    if validation.candidates:
        items.append(f"A candidate wins if it beats that better kernel by {WIN - 1:.0%} in an L2 state.")
    yield Bullets(items)
    grids = dict.fromkeys(
        (row.dtype, ", ".join(map(str, row.grid_steps)), ", ".join(map(phrases.count, row.grid_elements)))
        for row in validation.thresholds
    )
    yield Table(("dtype", f"Grid: {study.axis}", "Grid: elements"), list(grids), "lll")
