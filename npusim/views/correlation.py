"""The tables that `npusim correlate` and `npusim calibrate` print."""

from npusim.records.calibration import Calibration
from npusim.records.correlation import Accuracy, Intervals
from npusim.views.table import Table


def correlation_text(correlation: Accuracy, all_pipes: bool = False) -> str:
    rows, left_out = [], correlation.left_out
    for run in correlation.runs:
        if run.reason is None:
            pipes = ", ".join(
                f"{name} {pipe.predicted_us:.4g}/{pipe.measured_us:.4g} ({pipe.error:+.0%})"
                for name, pipe in run.pipes.items()
                if pipe.major or all_pipes
            )
            rows.append(
                (
                    run.id,
                    run.use,
                    f"{run.measured_us:,.2f}",
                    f"{run.predicted_us:,.2f}",
                    "{:,.2f} to {:,.2f}".format(*run.interval_us or ()),
                    f"{run.error:+.1%}",
                    *(
                        ["" if (unseen := run.left_out_error) is None else f"{unseen:+.1%}"]
                        if left_out
                        else []
                    ),
                    pipes,
                )
            )
    header = (
        "Run",
        "Use",
        "Measured us",
        "Predicted us",
        "Interval",
        "Error",
        *["Left out"] * bool(left_out),
        "Pipes, predicted/measured us",
    )
    parts = [Table(header, rows, "llrrrr" + "r" * bool(left_out)).text()] if rows else []

    skipped: dict[str, list[str]] = {}
    for run in correlation.runs:
        if run.reason is not None:
            skipped.setdefault(run.reason, []).append(run.id)
    parts += [
        f"Not modelled: {reason}\n" + "\n".join(f"  {name}" for name in ids)
        for reason, ids in skipped.items()
    ]

    groups = {f"kernel left out: {name}": errors for name, errors in left_out.items()}
    groups |= {f"use: {name}": errors for name, errors in correlation.by_use.items()}
    groups |= {f"family: {name}": errors for name, errors in correlation.by_family.items() if not left_out}
    groups |= {f"platform: {name}": errors for name, errors in correlation.by_platform.items()}
    if pipe_errors := correlation.pipes:
        groups["pipes over 20% of a run"] = pipe_errors
    summary = [
        (name, e.count, f"{e.mean_error:.1%}", f"{e.worst_error:.1%}", e.worst) for name, e in groups.items()
    ]
    if summary:
        parts.append(Table(("Absolute error", "Count", "Mean", "Worst", ""), summary, "lrrr").text())
    if intervals := correlation.intervals:
        parts.append(intervals_sentence(intervals))
    return "\n\n".join([*parts, *(f"Warning: {warning}" for warning in correlation.warnings)])


def intervals_sentence(intervals: Intervals) -> str:
    cover = intervals.left_out_cover
    left_out = "" if cover is None else f" ({cover:.0%} with each kernel left out)"
    return (
        f"The intervals hold {intervals.cover:.0%} of the measured times{left_out}. "
        f"Their median high over low is {intervals.median_width:.2f}."
    )


def calibration_text(calibration: Calibration) -> str:
    rows = [
        (
            fit.key + (f" ({fit.soc})" if fit.soc else ""),
            f"{fit.before:.4g}",
            f"{fit.value:.4g}",
            "{:.4g} to {:.4g}".format(*fit.range),
            "; ".join(["not pinned down"] * (not fit.pinned) + ["at a physical limit"] * fit.at_limit),
        )
        for fit in calibration.parameters
    ]
    lines = [
        Table(
            ("Parameter", "Before", "Tried" if calibration.failed else "Fitted", "Range", ""), rows, "lrrr"
        ).text(),
        "",
        f"{len(rows)} free parameters, {len(calibration.runs)} runs. Their mean error went from "
        f"{calibration.error_before:.1%} to {calibration.error_after:.1%}.",
    ]
    if calibration.untouched:
        lines.append(f"Not pinned down, as no run depends on them: {', '.join(calibration.untouched)}.")
    lines += [f"Not used: {name}: {reason}" for name, reason in calibration.skipped.items()]
    lines += [f"Note on the runs: {note}" for note in calibration.notes]
    lines += [f"Warning: {warning}" for warning in calibration.warnings]
    return "\n".join(lines)
