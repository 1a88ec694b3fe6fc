"""A search from its request to its record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from npusim.errors import InputError
from npusim.formats.cases import CasesLike
from npusim.launch.check import Checked, check_launch
from npusim.launch.operators import OperatorLike, load_operator
from npusim.launch.shapes import format_shapes
from npusim.platforms import PlatformLike
from npusim.progress import Progress
from npusim.records.tuning import CaseFound, Tuned
from npusim.studies.pool import check_jobs
from npusim.studies.sweeps.evaluation import Evaluation
from npusim.studies.sweeps.grid import Names, Shapes, State, build_grid
from npusim.studies.sweeps.sweep import chosen_kernels
from npusim.studies.tuning.space import Space, build_space
from npusim.studies.tuning.tuner import Ranking, Tuner, check_budget
from npusim.timing.bounds import lower_bounds_us


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `npusim.tune`."""

    operator: OperatorLike
    platform: PlatformLike
    shape: Shapes | None
    dtype: object
    cases: CasesLike | None
    encoding: str | None
    kernel: Names
    state: State
    attrs: Mapping[str, object]
    overrides: Mapping[str, object] | None
    exact: bool
    budget: int | None
    check: bool
    jobs: int


def run_tuning(request: Request, progress: Progress | None) -> Tuned:
    evaluation, space, notes = _plan(request)
    if progress and not callable(progress):
        raise InputError(f"progress is a function of the steps done and their total, not {progress!r}")
    tuner = Tuner(evaluation, space, request.budget, request.jobs, progress)
    overall, each = tuner.run()
    reasons = tuner.reasons()
    if not any(ranking.trials for ranking in each):
        raise InputError(f"no setting can run; the commonest reason: {reasons.most_common(1)[0][0]}")
    cases = tuple(
        CaseFound(
            **_found(evaluation, ranking),
            shape=format_shapes(case.shapes),
            dtype=case.dtype,
            name=case.case,
            weight=case.weight,
        )
        for case, ranking in zip(space.cases, each, strict=True)
    )
    kernels = tuner.kernels()
    if not tuner.records:
        notes.append(
            "a space this large is searched without bounds, and may hold more points that cannot run"
        )
    return Tuned(
        **_found(evaluation, overall),
        operator=evaluation.operator.name,
        platform=evaluation.platforms[0].name,
        l2="warm" if request.state[0] else "cold",
        launch=request.state[1],
        space=space.searched(evaluation.operator.attributes)
        | ({"kernel": kernels} if len(kernels) > 1 else {}),
        cases=cases,
        points=sum(len(tuner.sketches(case)) for case in range(len(cases))),
        simulated=tuner.simulated,
        infeasible=reasons.total(),
        pruned=sum(tuner.pruned(n, case.best.duration_us) for n, case in enumerate(cases) if case.best),
        reasons=dict(reasons.most_common()),
        notes=tuple(notes),
        checks=_checks(evaluation, [overall, *each]) if request.check else {},
    )


def _plan(request: Request) -> tuple[Evaluation, Space, list[str]]:
    check_jobs(request.jobs)
    operator = load_operator(request.operator)
    kernels, state = chosen_kernels(operator, request.kernel), request.state
    grid = build_grid(
        operator,
        request.platform,
        request.shape,
        request.dtype,
        request.cases,
        {},
        None,
        [state],
        request.encoding,
    )
    if len(grid.platforms) > 1:
        raise InputError(f"tune takes one platform, not {len(grid.platforms)}; tune for each on its own")
    space = build_space(operator, grid.platforms[0], grid.points, state, request.attrs, request.overrides)
    check_budget(request.budget, len(space.cases))
    return Evaluation(request.operator, grid.platforms, kernels, request.exact), space, grid.notes


def _found(evaluation: Evaluation, ranking: Ranking) -> dict[str, Any]:
    """The fields of a `Found`."""
    fields = {"best": next(iter(ranking.trials), None), "default": ranking.default, "ties": ranking.ties}
    if not ranking.winners:
        return fields | {"bound_us": None, "bound_by": None}
    bounds = []
    for point, kernel in ranking.winners:
        launch = evaluation.prepare(point).with_kernel(kernel)
        by_resource = lower_bounds_us(launch.program, launch.platform.hardware, *point.setting.state)
        bounds.append(max(by_resource.items(), key=lambda bound: bound[1]))
    names, times = zip(*bounds, strict=True)
    weights = np.array([point.weight or 1 for point, _ in ranking.winners])
    return fields | {
        "bound_us": float(np.average(times, weights=weights)),
        "bound_by": names[int((weights * times).argmax())],
    }


def _checks(evaluation: Evaluation, rankings: list[Ranking]) -> dict[str, Checked]:
    """A report for each launch that wins, under a name that says which it is."""
    reports = {}
    for point, kernel in (winner for ranking in rankings for winner in ranking.winners):
        values = {**point.setting.attrs, **point.attrs, **point.setting.overrides}
        parts = [
            f"{point.dtype} {format_shapes(point.shapes)}",
            kernel,
            *map("{}={}".format, values, values.values()),
        ]
        if (name := ", ".join(parts)) not in reports:
            reports[name] = check_launch(evaluation.prepare(point).with_kernel(kernel))
    return reports
