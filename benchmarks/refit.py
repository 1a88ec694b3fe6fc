"""Refit every bundled platform that has runs, in place, and store the errors on left-out kernels.

python benchmarks/refit.py [KERNEL]...     each KERNEL is also left out of a real refit, as a check
"""

import re
import sys
from pathlib import Path

import msgspec
import numpy as np
import yaml

from npusim import configs
from npusim.errors import unknown
from npusim.files.atomic import write_text
from npusim.platforms import family_names, load_platform
from npusim.platforms.left_out import FILE
from npusim.records.calibration import Fit
from npusim.studies.calibration.calibration import fits_of, pose, surrogates_for
from npusim.studies.calibration.fitting import Problem
from npusim.studies.calibration.left_out import Unseen, counted, leave_out, summarise
from npusim.studies.calibration.runs import read_runs


def with_fit(text: str, fit: Fit) -> str:
    """A platform file with one entry renewed, and its comments and layout kept."""
    section, _, leaf = fit.key.partition(".")
    entry = rf"(^{section}:\n(?:  .*\n)*? +{leaf.rpartition('.')[2]}: )\{{.*(limits: \[.*?\]).*\}}"
    note = "" if fit.pinned else "; not pinned down"
    head = f"value: {fit.value:g}, basis: fitted, range: [{fit.range[0]:g}, {fit.range[1]:g}]"
    renewed, count = re.subn(entry, rf'\1{{{head}, \2, source: "[runs]{note}"}}', text, count=1, flags=re.M)
    if not count or fit.soc:
        raise LookupError(f"{fit.key} needs an entry of its own with limits, outside the variants")
    return renewed


def check(problem: Problem, unseen: list[Unseen], kernel: str) -> None:
    positions = problem.positions
    problem.solve(problem.weights(counted(problem, kernel)))
    for each, real in zip(unseen, problem.run_errors, strict=True):
        if each.run.kernel == kernel:
            print(f"{each.run.id}: {np.expm1(each.error):+.1%} linearised, {real:+.1%} refitted", flush=True)
    problem.move_to(positions)


def main(checked: list[str]) -> None:
    runs = [run for run in read_runs() if run.use != "sanity"]
    if odd := sorted(set(checked) - (kernels := {run.kernel for run in runs})):
        raise unknown("kernel", odd[0], sorted(kernels))
    files, solved = {}, []
    for family in family_names():
        if not (surrogates := surrogates_for(runs, family, load_platform(family))[0]):
            continue
        problem = pose(surrogates, is_new=False)
        weights = problem.weights(counted(problem))
        problem.solve(weights)
        path = Path(configs.__file__).with_name(f"{family}.yaml")
        files[path], fits = path.read_text(), fits_of(problem, weights).values()
        for fit in fits:
            files[path] = with_fit(files[path], fit)
        solved.append((problem, leave_out(problem)))
        errors = abs(np.expm1([each.error for each in solved[-1][1]]))
        print(f"{family}: {len(fits)} parameters; left out, {errors.mean():.1%} mean error")
    stored = msgspec.to_builtins(summarise([each for _, unseen in solved for each in unseen]))
    files[FILE] = "# Written by benchmarks/refit.py.\n" + yaml.safe_dump(
        stored, sort_keys=False, default_flow_style=None
    )
    for path, text in files.items():
        write_text(path, text)
    for problem, unseen in solved:
        for kernel in sorted({each.run.kernel for each in unseen} & set(checked)):
            check(problem, unseen, kernel)


if __name__ == "__main__":
    main(sys.argv[1:])
