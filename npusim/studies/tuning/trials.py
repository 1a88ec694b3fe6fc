"""The work on one point: a quick look at whether it can run, and its simulation."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple, get_args

import numpy as np
from msgspec import json, structs

from npusim.analysis.diagnosis import diagnose
from npusim.formats.sweep_table import cell
from npusim.launch.launch import Launch
from npusim.platforms import Confidence, Hardware
from npusim.program.program import Program
from npusim.records.tuning import RULE, Trial
from npusim.studies.sweeps.evaluation import Evaluation, describe
from npusim.studies.sweeps.grid import Point
from npusim.studies.tuning.space import CORES
from npusim.timing.bounds import lower_bounds_us


class Sketch(NamedTuple):
    """What is known of a launch without simulating it. Two with one `identity` are the same launch."""

    bound_us: float
    cores: int
    instructions: int
    identity: str
    changed: tuple[str, ...]  # the attributes that are not at their defaults, with their values


class Survey(NamedTuple):
    """A sketch for each kernel, or why it cannot run. A setting that the operator refuses has only None."""

    selected: str | None
    kernels: dict[str | None, Sketch | str]


def survey(evaluation: Evaluation, point: Point, *, record: bool) -> Survey:
    """Without `record`, only the tiling runs, so there is no bound, and a kernel's faults stay unseen."""
    try:
        launch = evaluation.prepare(point)
        names = evaluation.kernels_for(launch)
    except (Exception, SystemExit) as error:
        return Survey(None, {None: describe(error)})
    kernels: dict[str | None, Sketch | str] = {}
    for name in names:
        try:
            kernels[name] = _sketch(point, launch.with_kernel(name), record)
        except (Exception, SystemExit) as error:
            kernels[name] = describe(error)
    return Survey(launch.selected, kernels)


def _sketch(point: Point, launch: Launch, record: bool) -> Sketch:
    others = {key: value for key, value in point.setting.overrides.items() if key != CORES}
    hardware, pairs = launch.platform.hardware, launch.call.attrs.items()
    changed = tuple(
        repr(pair) for pair in pairs if repr(pair[1]) != repr(launch.operator.attributes[pair[0]])
    )
    if not record:
        identity = repr((launch.kernel_name, others, hardware.cores, changed))
        return Sketch(0.0, min(launch.plan.cores, hardware.cores), 0, identity, changed)
    program = launch.sound_program()
    running = min(len(program.cores), hardware.cores)
    facts = json.encode((launch.kernel_name, others, running, program), enc_hook=str)
    bound_us = _quick_bound_us(program, hardware, point)
    return Sketch(bound_us, running, program.instructions, hashlib.sha256(facts).hexdigest(), changed)


def _quick_bound_us(program: Program, hardware: Hardware, point: Point) -> float:
    """It counts only the pipes of the first and last cores. In full, a bound costs a simulation."""
    cores = list(program.cores)
    cores[1:-2] = [structs.replace(core, body=()) for core in cores[1:-2]]
    bounds = lower_bounds_us(structs.replace(program, cores=tuple(cores)), hardware, *point.setting.state)
    return max(bounds[row.label] for row in program.pipes.values())


def simulate(evaluation: Evaluation, task: tuple[Point, str]) -> Trial | str:
    """A point and a kernel's name as a trial, or why it cannot run."""
    point, kernel = task
    try:
        launch = evaluation.prepare(point).with_kernel(kernel)
        result = evaluation.simulate(point, launch)
        outputs = (each for each in launch.plan.tensors.values() if each.role == "output")
        size = sum(prod(each.shape) * each.dtype.itemsize for each in outputs)
        timed = result.timed
        return Trial(
            attrs=result.attrs,
            overrides=dict(point.setting.overrides),
            kernel=kernel,
            duration_us=result.duration_us,
            interval_us=result.interval_us,
            confidence=result.confidence,
            bottleneck=result.bottleneck,
            diagnosis=diagnose(timed.program, timed.hardware, timed.timing, timed.launch),
            tiling={name: cell(value) for name, value in result.tiling.items()},
            warnings=tuple(result.warnings),
            output_bytes=min(result.traffic["copied_out_bytes"], size),
        )
    except (Exception, SystemExit) as error:
        return describe(error)


def mean_trial(
    trials: Sequence[Trial],
    weights: Sequence[float],
) -> Trial:
    """One setting over several cases. It names what they share, and `RULE` if they ran several kernels."""
    times = [(trial.duration_us, *trial.interval_us) for trial in trials]
    duration_us, low, high = np.average(times, axis=0, weights=weights).tolist()
    heaviest = trials[
        int(np.argmax([trial.duration_us * w for trial, w in zip(trials, weights, strict=True)]))
    ]
    shared = heaviest.attrs.items()
    return replace(
        heaviest,
        attrs={
            name: value for name, value in shared if all(repr(t.attrs[name]) == repr(value) for t in trials)
        },
        kernel=heaviest.kernel if len({trial.kernel for trial in trials}) == 1 else RULE,
        duration_us=duration_us,
        interval_us=(low, high),
        confidence=max((trial.confidence for trial in trials), key=get_args(Confidence).index),
        warnings=tuple(dict.fromkeys(warning for trial in trials for warning in trial.warnings)),
        output_bytes=sum(trial.output_bytes for trial in trials),
    )
