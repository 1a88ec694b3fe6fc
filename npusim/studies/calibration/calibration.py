"""Fitting a platform to runs, and writing it as a file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from npusim.errors import InputError, NpusimError
from npusim.platforms import Platform, family_names, load_platform, soc_names
from npusim.platforms.catalog import load_variant, variant_keys
from npusim.platforms.file import FORMAT_VERSION as PLATFORM_FORMAT_VERSION
from npusim.platforms.parameters import Parameter, keys
from npusim.progress import Progress
from npusim.records.calibration import Calibration, Fit
from npusim.studies.calibration.fitting import PRIOR_SPREAD, Free, Problem, Target
from npusim.studies.calibration.replay import Replay, platform_for
from npusim.studies.calibration.runs import BUNDLED, Run, read_runs


def calibrate(
    runs: str | PathLike[str] | None = None,
    *,
    platform: str | PathLike[str],
    progress: Progress | None = None,
) -> Calibration:
    """Fit a platform to the runs of its family that are marked `use: calibrate`.

    The parameters marked as fitted are free. Runs that are not among the bundled ones free the borrowed
    parameters too, and the fit then stays near today's values where those runs say little.
    """
    name = str(platform)
    base, source = load_platform(name), Path(runs or BUNDLED).name
    replays, skipped = _replays(read_runs(runs), name, base)
    if not replays:
        cause = next(
            (f"{run}: {reason}" for run, reason in skipped.items()), "none is marked `use: calibrate`"
        )
        raise InputError(f"{source} has no run that can calibrate {base.name} ({cause})")
    published = {_fingerprint(run) for run in read_runs()}
    own_runs = [replay.run for replay in replays if _fingerprint(replay.run) not in published]
    is_new = bool(own_runs)

    free: dict[tuple[str, str | None], Free] = {}
    targets = []
    for replay in replays:
        chip, columns = replay.launch.platform, {}
        own = variant_keys(chip.family, chip.soc)
        for key, parameter in chip.parameters.items():
            if _may_move(parameter, is_new):
                place = (key, chip.soc if key in own else None)
                free.setdefault(place, Free(*place, parameter))
                columns[key] = list(free).index(place)
        targets.append(Target(replay, columns))
    movable = list(free.values())
    if not any(target.columns for target in targets):
        raise InputError(f"no fitted or borrowed parameter of {base.name} with a range affects these runs")

    start = np.array([each.position(each.parameter.value) for each in movable])
    problem = Problem(targets, movable, start if is_new else np.full_like(start, 0.5), progress)
    error_before, solution = problem.mean_error(start), problem.solve(start)
    fits = {
        each: _fit(each, position, spread)
        for each, position, spread, felt in zip(
            movable, solution.positions, solution.spreads, solution.felt, strict=True
        )
        if felt
    }
    final = np.array(
        [each.position(fits[each].value if each in fits else each.parameter.value) for each in movable]
    )
    fitted = {each: _fitted_parameter(each, fit, source) for each, fit in fits.items()}
    return Calibration(
        base.name,
        sorted(fits.values(), key=lambda fit: list(keys()).index(fit.key)),
        sorted({each.key for each in movable if each not in fits and each.parameter.basis == "fitted"}),
        [str(replay.run.id) for replay in replays],
        skipped,
        list(dict.fromkeys(str(run.notes) for run in own_runs if run.notes)),
        error_before,
        problem.mean_error(final),
        _platform_document(name, base, fitted, {replay.launch.platform.soc for replay in replays}),
    )


def _replays(runs: Sequence[Run], name: str, base: Platform) -> tuple[list[Replay], dict[str, str]]:
    replays, skipped, others = [], {}, []
    for run in runs:
        if run.use != "calibrate":
            continue
        try:
            chip = platform_for(run, name)
            if chip.family == base.family:
                replay = Replay(run, chip)
                replay.time(replay.launch.platform.hardware)
                replays.append(replay)
            else:
                others.append(run)
        except NpusimError as error:
            skipped[str(run.id)] = str(error)
    if others:
        skipped[f"{len(others)} runs on {', '.join(sorted({str(run.soc) for run in others}))}"] = (
            "another family"
        )
    return replays, skipped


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
