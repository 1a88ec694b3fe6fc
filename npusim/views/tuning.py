"""What `npusim tune` prints: the best setting, its ties, and a tiling for each of several shapes."""

import re
from collections.abc import Iterator
from html import escape

from npusim.formats.sweep_table import OVERRIDE
from npusim.records.tuning import Found, Trial, Tuned
from npusim.views.findings import check_summary
from npusim.views.notebook import section_html
from npusim.views.table import Table
from npusim.views.text import shorten

_MOST_TIES, _MOST_VALUES, _MOST_REASONS = 8, 6, 4


def tuning_text(tuned: Tuned) -> str:
    parts = [_title(tuned), *(table.text() for table in _tables(tuned))]
    return "\n\n".join([*parts, *_checks(tuned)])


def tuning_html(tuned: Tuned) -> str:
    checks = "".join(f"<pre>{escape(text)}</pre>" for text in _checks(tuned))
    return section_html(_title(tuned), "".join(table.html() for table in _tables(tuned)) + checks)


def _title(tuned: Tuned) -> str:
    first = tuned.cases[0]
    inputs = f"{first.dtype} {first.shape}" if len(tuned.cases) == 1 else f"{len(tuned.cases):,} cases"
    return (
        f"{tuned.operator} on {tuned.platform}: {inputs}, {tuned.l2} L2, {tuned.launch} launch; all simulated"
    )


def _tables(tuned: Tuned) -> list[Table]:
    tables = [Table(("", ""), [*_best_rows(tuned), *_search_rows(tuned)])]
    if len(tuned.cases) > 1:
        tables.append(_cases_table(tuned))
    elif tuned.best and tuned.ties:
        tables.append(_ties_table(tuned, tuned.best))
    return tables


def _values(tuned: Tuned, trial: Trial | None) -> list[object]:
    """What a trial has for each thing that was searched. A key that it leaves alone is the chip's own."""
    if trial is None:
        return ["-"] * len(tuned.space)
    values = {"kernel": trial.kernel, **trial.overrides, **trial.attrs}
    values |= {OVERRIDE + key: value for key, value in trial.overrides.items()}
    return [shorten(values.get(name, "as given"), 40) for name in tuned.space]


def _setting(tuned: Tuned, trial: Trial) -> str:
    pairs = zip(tuned.space, _values(tuned, trial), strict=True)
    return ", ".join(f"{name}={value}" for name, value in pairs if value != "as given") or trial.kernel


def _best_rows(tuned: Tuned) -> list[tuple[str, str]]:
    best, default, several = tuned.best, tuned.default, len(tuned.cases) > 1
    if best is None:
        return [("Best", "no one setting can run every case")]
    low, high = best.interval_us
    time = f"{best.duration_us:,.2f} us ({low:,.2f} to {high:,.2f}), {best.confidence}"
    gain = "the default cannot run"
    if default:
        doubt = "within" if best.ties_with(default) else "beyond"
        gain = (
            f"{tuned.gain:.2f}x over the default's {default.duration_us:,.2f} us, {doubt} the model's doubt"
        )
    rows = [
        ("Best for all" if several else "Best", _setting(tuned, best)),
        ("Weighted mean" if several else "Duration", time),
        ("Gain", gain),
    ]
    if default:
        rows.append(("Default", _setting(tuned, default)))
    if not several:
        rows.append(
            ("Tiling", ", ".join(f"{name} {value}" for name, value in best.tiling.items() if name != "key"))
        )
        rows.append(("Limited by", f"{best.diagnosis.cause}: {best.diagnosis.reason}"))
    return [
        *rows,
        ("Lower bound", f"{tuned.bound_us:,.2f} us for this setting, set by {tuned.bound_by}"),
        ("Ties", f"{len(tuned.ties):,} of the simulated settings cannot be told from it"),
        *(("Warning", warning) for warning in _warnings(tuned)),
    ]


def _warnings(tuned: Tuned) -> Iterator[str]:
    founds: list[Found] = [tuned, *tuned.cases]
    yield from dict.fromkeys(warning for each in founds if each.best for warning in each.best.warnings)
    pairs = [(each.best, each.default) for each in founds if each.best and each.default and not tuned.checks]
    if any(best.kernel != default.kernel for best, default in pairs):
        yield "a kernel wins that the tiling does not pick, and may not be meant for the input; add --check"
    elif any(best.output_bytes < default.output_bytes for best, default in pairs):
        yield "the best copies out less of its output than the default, so it may skip work; add --check"


def _search_rows(tuned: Tuned) -> list[tuple[str, str]]:
    def listed(values: list[object]) -> str:
        if len(values) > _MOST_VALUES:
            return f"{values[0]} to {values[-1]} ({len(values):,} values)"
        return ",".join(map(str, values))

    space = "; ".join(f"{name} {listed(values)}" for name, values in tuned.space.items())
    counts = f"{tuned.simulated:,} launches for {tuned.points:,} points"
    return [
        ("Searched", space or "only one setting; give --attr KEY=VALUES, or declare the operator's ranges"),
        ("Simulated", f"{counts}; {tuned.pruned:,} were ruled out by their bounds"),
        *_infeasible_rows(tuned),
        *(("Note", note) for note in tuned.notes),
    ]


def _infeasible_rows(tuned: Tuned) -> list[tuple[str, str]]:
    """A row for each kind of reason, so that a kernel's bug does not hide among tiles that are too large."""
    kinds: dict[str, tuple[int, str]] = {}
    for reason, count in tuned.reasons.items():
        kind = re.sub(r"^\S+:\d+: |\d[\d,]*", "", reason).partition(":")[0]
        total, first = kinds.get(kind, (0, reason))
        kinds[kind] = total + count, first
    return [("Infeasible", f"{count:,}, such as {why}") for count, why in kinds.values()][:_MOST_REASONS]


def _ties_table(tuned: Tuned, best: Trial) -> Table:
    rows = [
        (
            *_values(tuned, tie),
            f"{tie.duration_us:,.2f}",
            f"{tie.duration_us / (best.duration_us or 1) - 1:+.1%}",
        )
        for tie in tuned.ties[:_MOST_TIES]
    ]
    return Table((*tuned.space, "us", "Nearest ties"), rows, "r" * (len(tuned.space) + 2))


def _cases_table(tuned: Tuned) -> Table:
    named = any(case.name for case in tuned.cases)
    rows = [
        (
            *[shorten(case.name, 30)] * named,
            *(case.shape, case.dtype, f"{case.weight:g}", *_values(tuned, case.best)),
            f"{case.best.duration_us:,.2f}" if case.best else "-",
            f"{case.gain:.2f}x" if case.gain else "-",
            len(case.ties),
            case.best.diagnosis.cause if case.best else "cannot run",
        )
        for case in tuned.cases
    ]
    header = (*["Case"] * named, "Shape", "Dtype", "Weight", *tuned.space, "us", "Gain", "Ties", "Limited by")
    return Table(header, rows, "l" * (2 + named) + "r" * (len(tuned.space) + 4))


def _checks(tuned: Tuned) -> list[str]:
    return [f"{name}\n{check_summary(report)}" for name, report in tuned.checks.items()]
