"""The tables of docs/accuracy.md, and its plot. All but `spreads` need one pass over the bundled runs."""

from functools import cache
from math import exp
from pathlib import Path

import npusim
from npusim.platforms.left_out import read_left_out
from npusim.records.correlation import Accuracy
from npusim.views.correlation import intervals_sentence
from npusim.views.table import Table

_KINDS = {
    "launch": "starting and ending the cores",
    "streams": "L2 or HBM at full rate",
    "requests": "copies that leave them idle",
    "vector": "vector work",
    "scalar": "scalar work and API calls",
}


@cache
def correlation():
    found = npusim.correlate()
    found.plot(Path(__file__).parents[1] / "images" / "accuracy.png")
    return found


def headline() -> str:
    everything = correlation()
    groups = {
        {"all": "**All durations**", "pipes": "Pipes over a fifth of their run"}.get(
            name, f"Family `{name}`"
        ): e
        for name, e in everything.left_out.items()
    }
    for name, wanted in (("The everyday kernels", True), ("The samples and microbenchmarks", False)):
        runs = [run for run in everything.runs if run.structure.startswith("everyday.") is wanted]
        groups[name] = Accuracy(runs).left_out["all"]
    rows = [
        (n, e.count, f"{e.mean_error:.1%}", f"{e.worst_error:.0%}", f"`{e.worst}`") for n, e in groups.items()
    ]
    table = Table(("Absolute error, kernel left out", "Count", "Mean", "Worst", "Worst run"), rows, "lrrrl")
    return f"{table.markdown()}\n\n{intervals_sentence(everything.intervals)}"


def spreads() -> str:
    stored = read_left_out()
    named = {f"`{kind}`: {_KINDS[kind]}": spread for kind, spread in stored.spreads.items()}
    named["The ratio of two settings of one kernel"] = stored.same_kernel
    rows = [(name, f"{exp(-spread) - 1:+.0%} to {exp(spread) - 1:+.0%}") for name, spread in named.items()]
    return Table(("Kind of time", "Interval"), rows, "lr").markdown()


def runs() -> str:
    rows = [
        (
            *(f"`{run.id}`", run.family, run.launch, run.use, f"{run.measured_us:,.2f}"),
            *(f"{run.predicted_us:,.2f}", f"{run.error:+.1%}", f"{run.left_out_error:+.1%}"),
        )
        for run in correlation().runs
        if run.reason is None
    ]
    header = ("Run", "Family", "Launch", "Use", "Measured, µs", "Simulated, µs", "Error", "Left out")
    return Table(header, rows, "llllrrrr").markdown()


TABLES = {"headline": headline, "spreads": spreads, "runs": runs}
QUICK = ("spreads",)
