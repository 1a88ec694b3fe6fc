"""What a study says about a chip beyond its verdicts: clauses, thresholds, cases and candidates."""

from collections import Counter
from collections.abc import Iterator

from npusim.records.thresholds import (
    WIN,
    CandidateFinding,
    ClauseFinding,
)
from npusim.records.validation import Advice, Verdicts
from npusim.views.study import phrases
from npusim.views.study.markup import Block, Bullets, Heading
from npusim.views.study.phrases import listing, mean_and_worst, span
from npusim.views.table import Table

_CLAUSE_VERBS = {"correctness": "guards correctness", "harmless": "is harmless"}
_LISTED = 4


def advice(found: Verdicts, more: Advice, platform: str) -> Iterator[Block]:
    if clauses := [each for each in more.clauses if each.platform == platform]:
        yield Heading(3, "The other clauses")
        yield Bullets([_clause(found, each) for each in clauses])
    yield from _recommendations(more, platform)
    yield from _workload(found, more, platform)
    if candidates := [each for each in more.candidates if each.platform == platform]:
        yield Heading(3, "Candidate kernels")
        yield Bullets([_candidate(found, each) for each in candidates])


def _clause(found: Verdicts, finding: ClauseFinding) -> str:
    price = finding.price
    if price is None:
        text = f"decides none of {finding.shapes_tried} shapes, even with the rest of the rule changed."
    else:
        text = (
            f"{_CLAUSE_VERBS.get(finding.finding, finding.finding)}. Where it alone decides, at the "
            "vendor's threshold or else with the rest of the rule changed "
            f"({price.shapes} of the shapes tried), a launch takes {price.mean:.2f} times as long with it as "
            f"without on average, and {price.worst:.2f} times at worst "
            f"({phrases.place(price.worst_at, found)})."
        )
    return f'"{finding.clause}" {text} {finding.note}'


def _recommendations(more: Advice, platform: str) -> Iterator[Block]:
    recommended = [each for each in more.recommendations if each.platform == platform]
    if not recommended:
        return
    yield Heading(3, "If only the threshold can change")
    yield (
        "Beside the vendor's clauses, the threshold can move only as far as the recommended rule does at "
        "every size. Regret is mean / worst on "
        f"{span(each.vendor.shapes for each in recommended)} shapes for each dtype."
    )
    columns = {
        "dtype": [each.dtype for each in recommended],
        "Vendor": [str(each.vendor_step) for each in recommended],
        "Safe alone": [str(each.step) for each in recommended],
        "Vendor's regret": [mean_and_worst(each.vendor) for each in recommended],
        "Whole rule's": [mean_and_worst(each.recommended) for each in recommended],
        "Alone, without costly clauses": [mean_and_worst(each.relaxed) for each in recommended],
        "Yours": [mean_and_worst(each.rule) for each in recommended],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    yield Table(list(shown), list(zip(*shown.values(), strict=True)), "l".ljust(len(shown), "r"))


def _workload(found: Verdicts, more: Advice, platform: str) -> Iterator[Block]:
    workloads = [each for each in more.workloads if each.platform == platform]
    if not workloads:
        return
    cells = []
    for each in workloads:
        for name, score in each.scores.items():
            at = score.regret.worst_at
            worst = f"{at.dtype} {phrases.call(at, found)}" if score.regret.worst > 1 else ""
            cells.append(
                (each.l2, phrases.RULE_NAMES[name], f"{score.total:.2f}", mean_and_worst(score.regret), worst)
            )
    yield Heading(3, f"Your cases: {workloads[0].cases}")
    yield Table(("L2", "Rule", "Total over best", "Regret mean / worst", "Worst case"), cells, "llrrl")
    if skipped := Counter(workloads[0].skipped):
        shown = skipped.most_common(_LISTED)
        if rest := skipped.total() - sum(number for _, number in shown):
            shown.append(("other reasons", rest))
        yield Bullets([f"Skipped {number}: {reason}" for reason, number in shown])


def _candidate(found: Verdicts, finding: CandidateFinding) -> str:
    if not finding.trials:
        return f"`{finding.kernel}` is refused: {finding.refused}."
    ordered = sorted(finding.trials, key=lambda trial: -trial.speedup)
    gains: dict[str, float] = {}
    for trial in ordered:
        gains.setdefault(phrases.call(trial.at, found), trial.speedup)
    wins = [f"{gain:.2f} times on {shape}" for shape, gain in gains.items() if gain >= WIN]
    worst = ordered[-1]
    text = (
        f"`{finding.kernel}` ({finding.confidence}) wins on {len(wins) or 'none'} of {len(gains)} "
        f"{worst.at.dtype} shapes"
    )
    if wins:
        text += f", by up to {listing(wins[:_LISTED])}{', among others' * (len(wins) > _LISTED)}"
    loss = f"It never loses by {WIN - 1:.0%}"
    if worst.speedup <= 1 / WIN:
        shape = phrases.call(worst.at, found)
        loss = f"At worst it takes {1 / worst.speedup:.2f} times as long, on {shape}"
    return ". ".join([text, loss, *(f"Note that {warning}" for warning in finding.warnings)]) + "."
