"""The summary that `npusim run` prints."""

import textwrap

from npusim.analysis.diagnosis import diagnose
from npusim.analysis.explanation import imbalance
from npusim.analysis.simulation import Simulation
from npusim.timing.start import usual_launch
from npusim.views.explanation import EMPTY, WIDTH, limits, sentence, skipped_text, tables
from npusim.views.table import Table
from npusim.views.text import size

_QUICK_INSTRUCTIONS = 2_000
"""A launch of up to this many instructions is simulated a second time, to explain it, without being asked."""

_STAND_INS = "{} stepped for all cores, as those hardly feel each other; --exact steps every core"
_CONFIDENCE = {
    "calibrated": "fitted to measured runs of this chip",
    "extrapolated": "no published run backs this chip",
    "uncalibrated": "no timing of this chip is public",
}


def run_title(result: Simulation) -> str:
    attrs = "".join(
        f", {name}={value}" for name, value in [*result.titled_attrs.items(), *result.overrides.items()]
    )
    chip = result.platform if result.platform == result.soc else f"{result.platform} ({result.soc})"
    unusual = "" if result.launch == usual_launch(result.timed.warm) else f", {result.launch} launch"
    return f"{result.operator} on {chip}: {result.dtype} {result.shape}{attrs}, {result.l2} L2{unusual}"


def summary_rows(result: Simulation) -> list[tuple[str, str]]:
    """Labels and values, or none for an empty tensor."""
    if not result.timed.timing.cores:
        return []
    forced = (
        ""
        if result.kernel == result.selected_kernel
        else f", forced; the tiling picks {result.selected_kernel}"
    )
    fields = ", ".join(f"{name} {value}" for name, value in result.tiling.items() if name != "key")
    traffic, hit_rate = result.traffic, result.l2_hit_rate
    found = diagnose(result.timed.program, result.timed.hardware, result.timed.timing, result.launch)
    why = _CONFIDENCE[result.confidence]
    if result.confidence == "extrapolated" and result.borrowed:
        why = f"leans on {', '.join(result.borrowed)}"
    return [
        ("Kernel", f"{result.kernel} (tiling key {result.tiling['key']}{forced})"),
        ("Tiling", fields),
        ("Duration", f"{result.duration_us:,.2f} us, simulated as a {result.launch} launch"),
        (
            "Interval",
            "{:,.2f} to {:,.2f} us, meant to hold a measurement nine times in ten".format(
                *result.interval_us
            ),
        ),
        (
            "Busy",
            ", ".join(f"{pipe} {busy:,.2f} us" for pipe, busy in result.pipes.items())
            + " (mean of the cores)",
        ),
        ("Copied", f"{size(traffic['copied_in_bytes'])} in, {size(traffic['copied_out_bytes'])} out"),
        ("Memory", f"{size(traffic['hbm_read_bytes'])} read, {size(traffic['hbm_written_bytes'])} written"),
        (
            "L2 hit rate",
            "no L2 traffic" if hit_rate is None else f"{hit_rate:.1%} of {traffic['l2_lines']:,} lines",
        ),
        *([("Skipped", skipped_text(result.skipped_us, result.duration_us))] if result.skipped_us else []),
        *([("Stand-ins", _STAND_INS.format(result.stand_ins))] if result.stand_ins else []),
        ("Bottleneck", result.bottleneck),
        ("Cause", f"{found.cause}: {found.reason}"),
        ("Try", found.advice),
        ("Confidence", f"{result.confidence}: {why}"),
        *(("Warning", warning) for warning in result.warnings),
    ]


def quick_sentence(result: Simulation, traced_instructions: int = _QUICK_INSTRUCTIONS) -> str:
    """The explanation's sentence, or for a longer launch as much of it as needs no second simulation."""
    if result.timed.program.instructions <= traced_instructions:
        return sentence(result.timed.causes)
    bound_by, bound_us = max(result.lower_bounds_us.items(), key=lambda bound: bound[1])
    return f"T{limits(result.duration_us, bound_us, bound_by, imbalance(result.timed.timing))[1:]}"


def run_summary(result: Simulation, *, explain: bool = False) -> str:
    """The figures and a sentence on why. `explain` adds the tables behind the sentence."""
    rows = summary_rows(result)
    if not rows:
        return f"{run_title(result)}\n{EMPTY}"
    why = sentence(result.timed.causes) if explain else quick_sentence(result)
    details = [each.text() for each in tables(result.timed.causes)] if explain else []
    hint = "" if explain else " Add --explain for the critical path and the stalls."
    return "\n\n".join(
        [
            run_title(result),
            Table(("", ""), rows).text(),
            textwrap.fill(why + hint, WIDTH, break_on_hyphens=False),
            *details,
        ]
    )
