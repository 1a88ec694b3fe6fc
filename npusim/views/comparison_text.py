"""What `npusim compare` prints: a line for each distinct launch, then what was skipped and assumed."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from npusim.formats.profile import OTHER_OPERATOR
from npusim.records.comparison import Compared, shown_figures
from npusim.views.table import Table

MOST_LAUNCHES = 40
_MOST_REASONS = 12
_MOST_TYPES = 6
_BESIDE = ("Measured us", "Predicted us", "Error")


def comparison_summary(comparison: Compared) -> str:
    launches = [group.figures for group in comparison.groups]
    compared, origin = sum(launch["count"] for launch in launches), comparison.origin
    total = compared + sum(comparison.skipped.values())
    parts = [
        f"{origin.path.name or origin.path} on {origin.chip.name}: {compared:,} of {total:,} rows compared"
    ]
    if launches:
        parts.append(_launches(launches))
    if len(launches) == 1 and launches[0]["measured_core_us"] is not None:
        parts.append(_pipes(launches[0]))
    if comparison.skipped:
        parts.append(Table(("Skipped", "Reason"), _reasons(comparison), "r").text())
    remarks = [f"Assumed: {text}" for text in comparison.assumptions if launches]
    remarks += [f"Warning: {text}" for text in comparison.warnings]
    return "\n\n".join(filter(None, [*parts, "\n".join(remarks)]))


def _launches(launches: list[dict[str, Any]]) -> str:
    """Those that take the most time in all come first."""
    ordered = sorted(launches, key=lambda launch: -launch["count"] * launch["measured_us"])
    header = ("Operator", "Kernel", "Dtype", "Shape", "Rows", *_BESIDE, "90% interval us", "Confidence")
    rows = [
        (
            *(launch["operator"], launch["kernel"], launch["dtype"], launch["shape"], f"{launch['count']:,}"),
            *_beside(launch["measured_us"], launch["predicted_us"]),
            "{:,.2f} to {:,.2f}".format(*launch["interval_us"]),
            launch["confidence"],
        )
        for launch in ordered[:MOST_LAUNCHES]
    ]
    lines = [Table(header, rows, "llllrrrrr").text()]
    if len(ordered) > MOST_LAUNCHES:
        lines.append(f"... and {len(ordered) - MOST_LAUNCHES:,} shorter launches, which --json lists")
    if len(ordered) > 1:
        error = median(abs(launch["error"]) for launch in launches)
        inside = sum(
            each["interval_us"][0] <= each["measured_us"] <= each["interval_us"][1] for each in launches
        )
        lines.append(
            f"Median absolute error of the {len(ordered):,} distinct launches: {error:.1%}; "
            f"the interval holds the measured time of {inside:,}"
        )
    return "\n".join(lines)


def _pipes(launch: dict[str, Any]) -> str:
    rows = [
        (
            "whole core" if key == "core" else key,
            *_beside(launch[f"measured_{key}_us"], launch[f"predicted_{key}_us"]),
        )
        for key in shown_figures(launch)
    ]
    return Table(("Mean of the cores", *_BESIDE), rows, "lrrr").text()


def _beside(measured: float | None, predicted: float) -> tuple[str, str, str]:
    if measured is None:
        return "NA", f"{predicted:,.2f}", ""
    return (
        f"{measured:,.2f}",
        f"{predicted:,.2f}",
        f"{predicted / measured - 1:+.1%}" if measured >= 0.005 else "",
    )


def _reasons(comparison: Compared) -> Iterator[tuple[str, str]]:
    reasons, types = list(comparison.skipped.items()), list(comparison.other_types)
    for reason, count in reasons[:_MOST_REASONS]:
        names = ", ".join(repr(name[:40])[1:-1] for name in types[:_MOST_TYPES])
        more = f" and {len(types) - _MOST_TYPES:,} more" if len(types) > _MOST_TYPES else ""
        yield f"{count:,}", f"{reason}: {names}{more}" if reason == OTHER_OPERATOR else reason
    if rest := reasons[_MOST_REASONS:]:
        yield f"{sum(count for _, count in rest):,}", "other reasons, which --json lists"
