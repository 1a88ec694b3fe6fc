"""Fitting a platform to runs, and writing it as a file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError, NpusimError
from npusim.platforms import Platform, family_names, load_platform, soc_names
from npusim.platforms.catalog import load_variant, variant_keys
from npusim.platforms.file import FORMAT_VERSION as PLATFORM_FORMAT_VERSION
from npusim.platforms.parameters import SPLIT_FROM_START, Parameter, keys
from npusim.progress import Progress
from npusim.records.calibration import Calibration, Fit
from npusim.studies.calibration.fitting import PRIOR_SPREAD, Free, Problem, Target
from npusim.studies.calibration.replay import Replay, platform_for
from npusim.studies.calibration.runs import BUNDLED, Run, read_runs
from npusim.studies.calibration.surrogate import Surrogate

FAILED_ERROR = 0.4
"""A run that a fit leaves further off than this shows a wrong time or a missing mechanism, and is dropped."""
_EXACT_INSTRUCTIONS = 500_000  # a run of up to this many is simulated whole again, once the fit is near


def calibrate(
    runs: str | PathLike[str] | None = None,
    *,
    platform: str | PathLike[str],
    progress: Progress | None = None,
) -> Calibration:
    """Fit a `platform` to those `runs` of its family that are marked `use: calibrate`.

    The parameters marked as fitted are free. Runs that are not among the bundled ones free the borrowed
    parameters too, and the fit then stays near today's values where those runs say little. Runs that stay far
    off do not count, and if half of them do, nothing changes: see `warnings`. `progress(done, total)` is
    called as the fit goes.

    >>> calibrate("my_runs.yaml", platform="310p").save("my_310p.yaml")  # doctest: +SKIP
    """
    name = str(platform)
    base, source, listed = load_platform(name), Path(runs or BUNDLED).name, read_runs(runs)
    surrogates, skipped = surrogates_for([run for run in listed if run.use == "calibrate"], name, base)
    if not surrogates:
        cause = next(
            (f"{run}: {reason}" for run, reason in skipped.items()), "none is marked `use: calibrate`"
        )
        raise InputError(f"{source} has no run that can calibrate {base.name} ({cause})")
    published, used = {_fingerprint(run) for run in read_runs()}, [each.replay.run for each in surrogates]
    own_runs = [run for run in used if _fingerprint(run) not in published]
    problem = pose(surrogates, bool(own_runs), progress)
    if not any(target.columns for target in problem.targets):
        raise InputError(f"no fitted or borrowed parameter of {base.name} with a range affects these runs")

    error_before = float(abs(problem.run_errors).mean())
    kept, missed = _solve(problem)
    fits = fits_of(problem, problem.weights([True] * len(used) if kept is None else kept))
    if kept is None:
        fits = {each: replace(fit, pinned=False) for each, fit in fits.items()}
    fitted = {each: _fitted_parameter(each, fit, source) for each, fit in fits.items() if kept}
    backed = {each.replay.launch.platform.soc for each in compress(surrogates, kept or ())}
    warnings = [warning for run in listed for warning in run.warnings]
    if missed:
        names = ", ".join(f"{run} ({error:+.0%})" for run, error in missed.items())
        outcome = "They were left out" if kept else "The fit failed, so the platform is unchanged"
        warnings.append(
            f"within physical limits, no fit reaches these runs: {names}. {outcome}. "
            "Check that their times are microseconds, and their `soc`, `params` and `launch`"
        )
    return Calibration(
        base.name,
        sorted(fits.values(), key=lambda fit: list(keys()).index(fit.key)),
        sorted({each.key for each in problem.free if each not in fits and each.parameter.basis == "fitted"}),
        [str(run.id) for run in used],
        skipped,
        list(dict.fromkeys(str(run.notes) for run in own_runs if run.notes)),
        error_before,
        float(abs(problem.run_errors).mean()),
        _platform_document(name, base, fitted, backed),
        kept is None,
        missed,
        warnings,
    )


def pose(surrogates: Sequence[Surrogate], is_new: bool, progress: Progress | None = None) -> Problem:
    """The prior is at the present values for new runs, and otherwise in the middle of the limits."""
    free: dict[tuple[str, str | None], Free] = {}
    targets = []
    for surrogate in surrogates:
        chip, columns = surrogate.replay.launch.platform, {}
        own = variant_keys(chip.family, chip.soc)
        for key, parameter in chip.parameters.items():
            if _may_move(parameter, is_new):
                place = (key, chip.soc if key in own else None)
                free.setdefault(place, Free(*place, parameter))
                columns[key] = list(free).index(place)
        targets.append(Target(surrogate, columns))
    priors = np.array([each.position(each.parameter.value) if is_new else 0.5 for each in free.values()])
    return Problem(targets, list(free.values()), priors, progress)


def _solve(problem: Problem) -> tuple[list[bool] | None, dict[str, float]]:
    """Which runs count, or None if the fit fails, and the errors of those that it cannot reach."""
    kept = [True] * len(problem.targets)
    problem.solve(problem.weights(kept))
    for target in problem.targets:
        surrogate = target.surrogate
        if surrogate.model.share < 1 and surrogate.replay.program.instructions <= _EXACT_INSTRUCTIONS:
            surrogate.anchor(target.hardware(problem.values(problem.positions)))
    problem.move_to(problem.positions)
    missed: dict[str, float] = {}
    while True:
        for row, (target, error) in enumerate(zip(problem.targets, problem.run_errors.tolist(), strict=True)):
            if kept[row] and abs(error) > FAILED_ERROR:
                kept[row], missed[str(target.run.id)] = False, error
        if 2 * len(missed) >= len(kept):
            return None, missed
        problem.solve(problem.weights(kept))
        if (abs(problem.run_errors[kept]) <= FAILED_ERROR).all():
            return kept, missed


def fits_of(problem: Problem, weights: Array) -> dict[Free, Fit]:
    """Each parameter that the runs depend on."""
    found = zip(problem.free, problem.positions, problem.spreads(weights), problem.felt(weights), strict=True)
    return {each: _fit(each, position, spread) for each, position, spread, felt in found if felt}


def surrogates_for(runs: Sequence[Run], name: str, base: Platform) -> tuple[list[Surrogate], dict[str, str]]:
    """The runs of a platform's family, and why the rest are skipped."""
    surrogates, skipped, others = [], {}, []
    for run in runs:
        try:
            chip = platform_for(run, name)
            if chip.family == base.family:
                surrogates.append(Surrogate(Replay(run, chip)))
            else:
                others.append(run)
        except NpusimError as error:
            skipped[str(run.id)] = str(error)
    if others:
        skipped[f"{len(others)} runs on {', '.join(sorted({str(run.soc) for run in others}))}"] = (
            "another family"
        )
    return surrogates, skipped


def _fingerprint(run: Run) -> bytes:
    return msgspec.json.encode([run.soc, run.structure, run.params, run.measured_us], order="sorted")


def _may_move(parameter: Parameter, borrowed_too: bool) -> bool:
    limits = parameter.limits or parameter.range
    marked = parameter.basis == "fitted" or (borrowed_too and parameter.borrowed)
    return marked and isinstance(parameter.value, float) and limits is not None and limits[0] < limits[1]


def _fit(free: Free, position: float, spread: float) -> Fit:
    def rounded(at: float) -> float:
        return min(max(float(f"{free.value(at):.4g}"), free.limits[0]), free.limits[1])

    span = (rounded(position - 2 * spread), rounded(position + 2 * spread))
    pinned, at_limit = bool(spread < PRIOR_SPREAD / 2), not 0.005 < position < 0.995
    value, known = rounded(position), free.parameter.range
    if not pinned and known and known[0] <= value <= known[1]:
        span = (max(span[0], known[0]), min(span[1], known[1]))  # what earlier runs showed still holds
    return Fit(free.key, free.soc, free.parameter.value, value, span, pinned, at_limit)


def _fitted_parameter(free: Free, fit: Fit, source: str) -> Parameter:
    borrowed = free.parameter.borrowed and not fit.pinned
    note = f"npusim calibrate {source}" + ("" if fit.pinned else "; not pinned down")
    return Parameter(fit.value, "fitted", note, fit.range, borrowed, free.limits)


def _platform_document(
    name: str, base: Platform, fitted: Mapping[Free, Parameter], socs: set[str]
) -> dict[str, Any]:
    """A file on top of the bundled platform. What a user's own platform file changed is carried into it."""
    bundled = base.family in family_names()
    parent = load_variant(base.family, base.soc) if bundled else None
    shared = {
        key: value for key, value in base.parameters.items() if not parent or value != parent.parameters[key]
    }
    shared |= {free.key: parameter for free, parameter in fitted.items() if free.soc is None}
    if any(free.key == "launch.start_ns" for free in fitted) or "launch.start_ns" in shared:
        shared = {key: base.parameters[key] for key in SPLIT_FROM_START} | shared
    variants: dict[str, dict[str, Parameter]] = {}
    for soc in soc_names(base.family) if bundled else []:
        own = load_variant(name, soc).parameters
        variants[soc] = {key: own[key] for key in sorted(variant_keys(base.family, soc) & shared.keys())}
        variants[soc] |= {free.key: parameter for free, parameter in fitted.items() if free.soc == soc}
    entries = {soc: msgspec.to_builtins(values) for soc, values in variants.items() if values}
    for soc in sorted(socs):
        entries.setdefault(soc, {})["confidence"] = "calibrated"
    return {
        "format_version": PLATFORM_FORMAT_VERSION,
        **({"extends": parent.soc} if parent else {"soc": base.soc}),
        "description": base.description,
        **msgspec.to_builtins({key: shared[key] for key in keys() if key in shared}),
        "variants": entries,
    }
