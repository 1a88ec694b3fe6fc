"""The table of docs/cube.md, from one pass over the matmul runs."""

import npusim
from npusim.records.correlation import Accuracy
from npusim.views.correlation import intervals_sentence
from npusim.views.table import Table


def accuracy() -> str:
    everything = npusim.correlate(cube=True).runs
    fitted = [run for run in everything if run.use == "calibrate"]
    groups = {
        "**Grades A and B**": fitted,
        "Of 100 µs or more": [run for run in fitted if (run.measured_us or 0) >= 100],
        "Shorter": [run for run in fitted if (run.measured_us or 0) < 100],
        "`load_only`": [run for run in fitted if run.family == "copy"],
        "MX types": [run for run in fitted if "mxfp" in run.id],
    }
    rows = []
    for name, runs in groups.items():
        fit, unseen = Accuracy(runs).by_use["calibrate"], Accuracy(runs).left_out["all"]
        errors = (f"{fit.mean_error:.1%}", f"{unseen.mean_error:.1%}", f"{unseen.worst_error:.0%}")
        rows.append((name, fit.count, *errors, f"`{unseen.worst}`"))
    rough = Accuracy(everything).by_use["sanity"]
    errors = ("", f"{rough.mean_error:.1%}", f"{rough.worst_error:.0%}")
    rows.append(("Grade C, never fitted", rough.count, *errors, f"`{rough.worst}`"))
    header = ("Absolute error", "Count", "Mean, fitted", "Mean, left out", "Worst, left out", "Worst run")
    return f"{Table(header, rows, 'lrrrrl').markdown()}\n\n{intervals_sentence(Accuracy(fitted).intervals)}"


TABLES = {"accuracy": accuracy}
QUICK = ()
