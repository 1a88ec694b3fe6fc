"""A chip's verdicts, and how sure they are."""

from collections.abc import Iterator, Sequence

from npusim.records.thresholds import (
    MAX_TOGETHER,
    Driver,
    Threshold,
)
from npusim.records.validation import Verdicts
from npusim.views.study import phrases
from npusim.views.study.markup import Block, Bullets, Heading
from npusim.views.study.phrases import listing, mean_and_worst, microseconds, span
from npusim.views.table import Table

_REGRET = ("Regret mean / worst", "Worst shape")


def verdicts(found: Verdicts, platform: str) -> Iterator[Block]:
    if not (rows := found.rows(platform)):
        return
    named = len({(row.axis, row.below, row.above) for row in rows}) > 1
    yield Table(
        ("dtype", "L2", "Elements", "Vendor", "Crossover", "Band", "Verdict", *_REGRET),
        [
            (
                *(row.dtype, found.state(row).split()[0], phrases.count(row.elements)),
                phrases.threshold(row, named),
                *(phrases.crossover(row), phrases.band(row), row.verdict),
                f"{row.mean_regret:.2f} / {row.worst_regret:.2f}",
                row.worst_shape or "",
            )
            for row in rows
        ],
        "llrrrrlrl",
    )
    remarks = []
    if jagged := [
        f"{span(row.crossings)} for {row.dtype} {row.l2}" for row in rows if phrases.is_jagged(row)
    ]:
        remarks.append(f"(*) The curves are jagged: the winner changes at {listing(jagged)}.")
    if any(row.crossover_step is None for row in rows):
        remarks.append(
            "Where the kernels do not cross, the one in brackets is the one to use wherever it can run."
        )
    remarks += dict.fromkeys(
        f"In {row.dtype}, {row.below} cannot run from {row.axis} = {row.limit_step}."
        for row in rows
        if row.limit_step
    )
    for clause in dict.fromkeys(row.overruled_by for row in rows):
        remarks += [f'At this size the clause "{clause}" overrules the threshold.'] if clause else []
    if remarks:
        yield " ".join(remarks)
    if found.has_own_rule:
        yield from _own_rule(found, rows)


def _own_rule(found: Verdicts, rows: Sequence[Threshold]) -> Iterator[Block]:
    yield Heading(3, "Your rule")
    yield Table(
        ("dtype", "L2", "Threshold", "Verdict", *_REGRET),
        [
            (
                *(row.dtype, row.l2, "function" if row.rule.step is None else str(row.rule.step)),
                *(row.rule.verdict or "", mean_and_worst(row.rule.regret)),
                phrases.call(row.rule.regret.worst_at, found) if row.rule.regret.worst > 1 else "",
            )
            for row in rows
            if row.rule
        ],
        "llrlrl",
    )


def uncertainty(found: Verdicts, platform: str) -> Iterator[Block]:
    if not (rows := found.rows(platform)):
        return
    items = []
    for key, driver in {row.driver.key: row.driver for row in rows if row.driver}.items():
        driven = [row for row in rows if row.driver and row.driver.key == key]
        items.append(
            f"`{key}` drives the band {phrases.which(driven, rows)}. It is {driver.value:g} "
            f"({driver.basis}), with a range of {span(driver.range)}."
        )
    featured = found.featured(platform)
    if len(sizes := featured[0].grid_elements) > 1:
        series = [
            listing(str(step or "off the grid") for step in row.grid_crossovers)
            + f" {row.l2}" * (len(featured) > 1)
            for row in featured
        ]
        items.append(
            f"The verdicts are for one size. At {listing(map(phrases.count, sizes))} elements, the "
            f"{featured[0].dtype} crossover is about {'; and '.join(series)}."
        )
    for run in found.measurements(platform):
        how = "forced" if run.forced else "as the tiling picks"
        items.append(
            f"To settle `{run.parameter}`, profile {phrases.place(run.at, found)}, with "
            f"{run.kernel}, {how}. The model says {microseconds(run.predicted_us)} us, and "
            f"{microseconds(min(run.range_us))} to {microseconds(max(run.range_us))} us over the range. "
            "`--runs` writes the run file for `calibrate`."
        )
    if not any(row.driver for row in rows):
        items.append("No parameter with a range moves the crossover, so the band has no width.")
    yield Heading(3, "How sure this is")
    yield Bullets(items)
    conditions: dict[str, list[Threshold]] = {}
    for row in rows:
        if row.driver and row.verdict != "not applicable":
            conditions.setdefault(_condition(row.driver), []).append(row)
    if conditions:
        cells = [
            (phrases.which(some, rows).partition(" ")[2], condition) for condition, some in conditions.items()
        ]
        yield Table(("Rows", "The vendor's threshold is right if"), cells, "ll")


def _condition(driver: Driver) -> str:
    if driver.vendor_right:
        return f"`{driver.key}` is {span(driver.vendor_right)}"
    if driver.vendor_right_with:
        return listing(f"`{key}` is {value:g}" for key, value in sorted(driver.vendor_right_with.items()))
    return f"never, even with the {MAX_TOGETHER} strongest parameters at their most favourable"
