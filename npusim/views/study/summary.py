"""The answer on one screen: the verdict, the table, the rule with its gain and worst case, and the doubt."""

import textwrap
from collections.abc import Iterator, Sequence

from npusim.analysis.uncertainty import COVER
from npusim.records.rule import ChipRule, RecommendedRule
from npusim.records.thresholds import TIE, Threshold, Workload
from npusim.records.validation import Verdicts
from npusim.views.study import phrases
from npusim.views.study.header import compared, merged, statements
from npusim.views.study.markup import Block, Code, Heading
from npusim.views.study.phrases import listing, microseconds, span
from npusim.views.table import Table

_MOST_ROWS, _MOST_NOTES, _CODE_WIDTH = 8, 2, 106
_WORKLOADS = {
    "study": "shapes that it was not fitted to",
    "shapes": "held-out shapes of your ranges",
    "cases": "cases of yours",
}


def summary(found: Verdicts, rule: RecommendedRule, workloads: Sequence[Workload]) -> Iterator[Block]:
    several = len(found.platforms) > 1
    yield Heading(1, f"{found.operator}: {listing(found.kernels, 'or')}?")
    yield f"{_verdict(found)} {_standing(found)}"
    if found.thresholds:
        yield _by_platform(found) if several else _by_dtype(found)
        yield _legend(found)
    yield Heading(2, "Recommended rule")
    if any(each.lines for each in rule.chips):
        yield Code("\n".join(_code(found, rule)))
    yield _gains(found, rule) if several else _gain(found, rule, rule.chips[0])
    if own := _yours(found, workloads):
        yield own
    if doubt := _doubt(found, rule):
        yield f"What would settle the doubt: {doubt}"
    if found.notes:
        more = len(found.notes) - _MOST_NOTES
        yield " ".join(
            f"{note.rstrip('.')}." for note in found.notes[:_MOST_NOTES]
        ) + f" The details have {more} more." * (more > 0)


def _verdict(found: Verdicts) -> str:
    groups: dict[str, list[str]] = {}
    for platform in found.platforms:
        groups.setdefault(_judgement(found.rows(platform)), []).append(platform)
    text = "; ".join(f"on {listing(names)}, {judgement}" for judgement, names in groups.items())
    return f"O{text[1:]}."


def _judgement(rows: Sequence[Threshold]) -> str:
    verdicts = {row.verdict for row in rows}
    if not rows:
        return "the tiling has no threshold to judge in these shapes"
    if verdicts == {"not applicable"}:
        return "a kernel is banned for correctness"
    one = len({(row.vendor_step, row.axis) for row in rows}) == 1
    subject = "the vendor's threshold is" if one else "the vendor's thresholds are"
    if wrong := sorted(verdicts & {"too low", "too high"}):
        count = sum(row.verdict in wrong for row in rows)
        return f"{subject} {' or '.join(wrong)}" + f" in {count} of {len(rows)} settings" * (
            count < len(rows)
        )
    return (
        f"{subject} about right"
        if "undecided" not in verdicts
        else f"the model cannot tell whether {subject} right"
    )


def _standing(found: Verdicts) -> str:
    changed = listing(f"`{key}={value}`" for key, value in found.overrides.items()) if found.overrides else ""
    levels = dict.fromkeys(row.confidence for row in found.thresholds)
    model = f" (the model is {listing(levels)} here)" if len(found.platforms) == 1 and levels else ""
    return f"All times are simulated{changed and f' with {changed}'}, not measured{model}."


def _by_dtype(found: Verdicts) -> Table:
    groups: dict[tuple[str, str, str, str], list[Threshold]] = {}
    for row in found.rows(found.platform(None)):
        groups.setdefault((row.dtype, row.axis, row.below, row.above), []).append(row)
    shown = list(groups.values())[:_MOST_ROWS]
    named = not _is_one_choice(found)
    cells = [
        [
            rows[0].dtype,
            phrases.threshold(rows[0], named),
            *(phrases.crossover_and_band(row) for row in rows),
            " / ".join(dict.fromkeys(row.verdict for row in rows)),
            f"{max(row.worst_regret for row in rows):.1f}x",
        ]
        for rows in shown
    ]
    states = [f"Crossover, {found.state(row)}" for row in shown[0]]
    header = ["dtype", "Vendor", *states, "Verdict", "Worst loss"]
    if len(groups) > len(shown):
        cells.append([f"{len(groups) - len(shown)} more", *[""] * (len(header) - 1)])
    return Table(header, cells, ("ll" if named else "lr") + "r" * len(states) + "lr")


def _by_platform(found: Verdicts) -> Table:
    cells = []
    for platform in found.platforms:
        rows = found.rows(platform)
        crossed = [row for row in rows if row.crossover_step]
        lows = [row.low_step / row.vendor_step if row.low_step else 0 for row in crossed]
        highs = [(row.high_step or row.steps[-1]) / row.vendor_step for row in crossed]
        is_open = any(not row.high_step for row in crossed)
        cells.append(
            [
                platform,
                listing(dict.fromkeys(row.confidence for row in rows)) if rows else "",
                span(((r.crossover_step or 0) / r.vendor_step for r in crossed), ".1f")
                if crossed
                else "none",
                span([min(lows), max(highs)], ".1f") + "+" * is_open if crossed else "",
                phrases.tally(rows),
                f"{max(row.worst_regret for row in rows):.1f}x" if rows else "",
            ]
        )
    return Table(("Chip", "Model", "Crossover / vendor's", "Band", "Verdicts", "Worst loss"), cells, "llrrlr")


def _is_one_choice(found: Verdicts) -> bool:
    return len({(row.axis, row.below, row.above) for row in found.thresholds}) == 1


def _legend(found: Verdicts) -> str:
    row, one = found.thresholds[0], _is_one_choice(found)
    text = (
        f"The vendor picks {row.below} where `{row.axis}` is under its threshold. "
        f"At the crossover, {row.above} becomes faster."
        if one
        else "At the crossover, the next kernel becomes faster."
    )
    if any(row.limit_step and not row.crossover_step for row in found.thresholds):
        text += " From a limit on, the first cannot run."
    band = "A band" if len(found.platforms) > 1 else "A band, in brackets,"
    return (
        f"{text} {band} covers {COVER:.0%} of what the uncertain hardware numbers allow. "
        "Loss is the vendor's time over the best kernel's, at worst on a grid of shapes."
    )


def _code(found: Verdicts, rule: RecommendedRule) -> Iterator[str]:
    for group in merged(rule):
        if group[0].lines:
            lines = statements(rule, group[0])
            if len(found.platforms) > 1:
                yield f"// {listing(each.platform for each in group)}"
            yield from lines
    used = compared(rule)
    terms = [f"{fact.name} = {fact.formula}" for fact in rule.facts if fact.formula and fact.name in used]
    yield "return the vendor's choice;"
    note = f"{', '.join(terms)}. " * bool(terms) + f"Only for {_scope(rule)}."
    yield from textwrap.wrap(note, _CODE_WIDTH, initial_indent="// ", subsequent_indent="// ")


def _scope(rule: RecommendedRule) -> str:
    """The calls that were studied. The header tests for them, and code that is copied from here must too."""
    lows, highs = ({c.fact: c.value for c in rule.scope if c.op == op} for op in (">=", "<"))
    parts = [f"width {listing(map(str, rule.widths), 'or')}"]
    for each in rule.scope:
        if each.op == "%":
            parts.append(f"{each.fact} in multiples of {each.value}")
        elif each.fact not in lows.keys() & highs.keys():
            parts.append("!" * (each.op == "<") + each.fact)
        elif each.op == ">=":
            parts.append(f"{each.fact} {span((each.value, highs[each.fact] - 1), ',')}")
    return "; ".join(parts)


def _gain(found: Verdicts, rule: RecommendedRule, chip: ChipRule) -> str:
    if not chip.lines:
        return phrases.outcome(chip)
    return (
        f"On {chip.scored} {_WORKLOADS[rule.workload]}, with {phrases.states(rule.states)}, it is "
        f"{chip.speedup:.2f} times as fast as the vendor's rule on average{phrases.share(chip)}. "
        f"Worst case, of {chip.attacked} shapes tried: {_worst(found, chip)}.{phrases.kept(chip)}"
    )


def _worst(found: Verdicts, chip: ChipRule) -> str:
    if not chip.worst_at:
        return "never slower"
    return f"{chip.worst - 1:.1%} slower, on {phrases.place(chip.worst_at, found)}"


def _gains(found: Verdicts, rule: RecommendedRule) -> Table:
    cells = []
    for chip in rule.chips:
        kept = "banned" if chip.banned else "undecided" if chip.undecided else "" if chip.lines else "no gain"
        share = f"{chip.share:.0%}" if chip.share is not None else ""
        cells.append(
            [chip.platform, f"{chip.speedup:.2f}x", share, _worst(found, chip) if chip.lines else "", kept]
        )
    return Table(("Chip", "Speed-up", "Of possible", "Worst case", "Keeps vendor's"), cells, "lrrll")


def _yours(found: Verdicts, workloads: Sequence[Workload]) -> str:
    texts = []
    if own := [row.rule for row in found.thresholds if row.rule]:
        worst = max((each.regret for each in own), key=lambda regret: regret.worst)
        verdicts = dict.fromkeys(each.verdict for each in own if each.verdict)
        where = f", on {phrases.place(worst.worst_at, found)}" * (worst.worst > 1)
        judged = f"is {listing(verdicts, 'or')}, and " if verdicts else ""
        texts.append(
            f"Your rule {judged}takes at worst {worst.worst:.2f} times as long as the best kernel{where}."
        )
    if workloads:
        totals = [
            f"{span((each.scores[name].total for each in workloads), '.2f')} under {phrases.RULE_NAMES[name]}"
            for name in workloads[0].scores
        ]
        skipped = max(sum(each.skipped.values()) for each in workloads)
        texts.append(
            f"Your cases' total time over the least possible is {listing(totals)}."
            + f" {skipped} were skipped." * bool(skipped)
        )
    return " ".join(texts)


def _doubt(found: Verdicts, rule: RecommendedRule) -> str:
    """The launch whose time is least certain, on the first platform where that matters."""
    for chip in sorted(rule.chips, key=lambda chip: not (chip.lines or chip.undecided)):
        runs = [] if chip.banned else found.measurements(chip.platform)
        run = max(runs, key=lambda run: max(run.range_us) / min(run.range_us), default=None)
        if run and max(run.range_us) > TIE * min(run.range_us):
            return (
                f"profile {phrases.place(run.at, found)} L2, on {chip.platform}, where the tiling picks "
                f"{run.kernel}. The model says {microseconds(run.predicted_us)} us, but "
                f"{microseconds(min(run.range_us))} to {microseconds(max(run.range_us))} us over the range "
                f"of `{run.parameter}`. "
                "`--runs FILE` lists such runs for `npusim calibrate`."
            )
    return ""
