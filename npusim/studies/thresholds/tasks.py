"""The pieces of a study that can run side by side. Each takes and returns plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from npusim.analysis.simulation import Simulation
from npusim.launch.operators import OperatorLike, load_operator
from npusim.platforms import Platform
from npusim.records.thresholds import (
    CandidateFinding,
    Sample,
    Threshold,
)
from npusim.studies.thresholds.axis import Axis
from npusim.studies.thresholds.band import Band
from npusim.studies.thresholds.bench import Bench, Times
from npusim.studies.thresholds.candidates import try_candidates
from npusim.studies.thresholds.clauses import ClauseTrial, try_clauses
from npusim.studies.thresholds.effects import Effect, screen
from npusim.studies.thresholds.regret import recommend
from npusim.studies.thresholds.rules import check_statement
from npusim.studies.thresholds.thresholds import confidence_of, judge


@dataclass(frozen=True)
class Subject:
    """One dtype on one platform."""

    operator: OperatorLike
    platform: Platform
    dtype: str
    elements: int | None
    attrs: Mapping[str, object]

    def axis(self, times: Times | None = None) -> Axis:
        return Axis(
            Bench(load_operator(self.operator), self.platform, self.attrs, times), self.dtype, self.elements
        )

    def runs_at_threshold(self, l2: str) -> list[Simulation]:
        axis = self.axis()
        launches = [axis.bench.launch(axis.at_threshold, kernel) for kernel in axis.bench.pair]
        return [Simulation(launch, launch.sound_program(), l2 == "warm", False) for launch in launches]


@dataclass(frozen=True)
class Evidence:
    """All that was simulated for a subject. `edges` lie on either side of a user's threshold."""

    rows: list[tuple[Threshold, Band]]
    grid: list[Sample]
    edges: list[Sample]
    held_out: list[Sample]
    recommended_step: int | None
    clauses: ClauseTrial
    candidates: list[CandidateFinding]


def screen_subject(subject: Subject, states: Sequence[str]) -> tuple[dict[str, list[Effect]], Times]:
    axis = subject.axis()
    effects = {l2: screen(axis, l2) for l2 in sorted(states, reverse=True)}
    return {l2: effects[l2] for l2 in states}, axis.bench.times


def study_subject(
    subject: Subject,
    effects: Mapping[str, Sequence[Effect]],
    times: Times,
    own_step: int | None,
    candidates: bool,
) -> Evidence:
    """`effects` has an entry for each L2 state."""
    axis = subject.axis(times)
    bench, states = axis.bench, list(effects)

    def on_grid(steps: Sequence[int]) -> list[Sample]:
        return [s for n in axis.sizes for s in bench.samples(bench.along(axis.dtype, steps, n), states, n)]

    grid = on_grid(axis.grid_steps)
    check_statement(bench.operator.name, bench.study, (sample.point for sample in grid))
    confidence = confidence_of(axis)
    rows = {l2: judge(axis, l2, effects[l2], grid, confidence) for l2 in sorted(states, reverse=True)}
    own = [] if own_step is None else [own_step - 1, own_step]
    edges = on_grid([step for step in own if axis.first <= step <= axis.last and step not in axis.grid_steps])
    step = recommend(bench.study, grid)
    held_out = bench.samples(axis.held_out({sample.point.shape for sample in grid}), states) if step else []
    return Evidence(
        [rows[l2] for l2 in states],
        grid,
        edges,
        held_out,
        step,
        try_clauses(axis, states),
        try_candidates(axis, states) if candidates else [],
    )
