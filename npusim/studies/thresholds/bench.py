"""One operator on one chip: its calls as a rule sees them, and their times, each simulated once."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import product
from math import inf
from typing import Any, TypeAlias

from npusim.analysis.simulation import Simulation
from npusim.dtypes import parse_dtype
from npusim.errors import InputError, KernelError
from npusim.frontends.python.record import blaming_user_code
from npusim.launch.launch import Launch, prepare
from npusim.launch.operators import OperatorLike, load_operator
from npusim.launch.shapes import ShapeLike, format_shapes
from npusim.platforms import Hardware, Platform
from npusim.program.program import Program
from npusim.records.thresholds import Point, Sample
from npusim.studies.pool import map_in_processes
from npusim.studies.thresholds.sketch import MAX_ERROR, can_sketch, sketched
from npusim.studies.thresholds.statement import Vocabulary, competing, study_of
from npusim.timing.costs import PS_PER_US
from npusim.timing.engine import time_cold_and_warm, time_program

Change: TypeAlias = tuple[tuple[str, float], ...]
"""Other values for some platform keys."""
Times: TypeAlias = dict[tuple[object, ...], float]

_SHAPES_THE_PROGRAM = ("cores", "ub.")
_KEPT_PROGRAMS, _KEPT_PLATFORMS = 8, 32
_WORTH_PROCESSES = 8


def identity(point: Point) -> tuple[str, str, str]:
    return point.shape, point.dtype, repr(point.attrs)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A timing's objects all live until it ends, so looking for garbage before then wastes a fifth of it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _times_us(program: Program, hardware: Hardware, l2: str) -> list[float]:
    both = l2 == "warm" or not hardware.l2.bytes
    with _collector_paused():
        timings = time_cold_and_warm(program, hardware) if both else (time_program(program, hardware),)
    return [max(timing.duration_ps, 1) / PS_PER_US for timing in timings]


class Bench:
    """`attrs` fill in what a call leaves out. A bench pickles, with its times, if its `source` does."""

    def __init__(
        self,
        source: OperatorLike,
        platform: Platform,
        attrs: Mapping[str, object],
        vocabulary: Vocabulary,
    ) -> None:
        self.source, self.platform, self.attrs, self.vocabulary = source, platform, attrs, vocabulary
        self.operator = load_operator(source)
        self.study, self.kernels = study_of(self.operator), competing(self.operator)
        self.times: Times = {}
        self.jobs = 1
        self.picked: dict[str, set[str]] = {}  # by dtype, the kernels that the tiling was seen to pick
        self._attrs: dict[str, Mapping[str, Any]] = {}
        self._points: dict[str, Point | None] = {}
        self._launch = lru_cache(_KEPT_PROGRAMS)(self._prepare)
        self._changed = lru_cache(_KEPT_PLATFORMS)(lambda change: platform.override(dict(change)))

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            Bench,
            (self.source, self.platform, self.attrs, self.vocabulary),
            {"times": self.times, "picked": self.picked},
        )

    def vendor_step(self, dtype: str) -> int:
        """The threshold of the study; without one, 0."""
        if not self.study:
            return 0
        with blaming_user_code():
            step = int(self.study.threshold(parse_dtype(dtype)))
        if step < 1:
            raise InputError(
                f"the threshold of {self.operator.name} for {dtype} must be positive, not {step}"
            )
        return step

    def plan(self, dtype: object, shape: ShapeLike, attrs: Mapping[str, Any]) -> Launch:
        """The launch as the operator's own tiling has it."""
        return prepare(self.operator, self.platform, shape, dtype, attrs={**self.attrs, **attrs})

    def point(self, dtype: object, shape: ShapeLike, attrs: Mapping[str, Any]) -> Point:
        """Any call, or an error if the rule has no say in it."""
        launch = self.plan(dtype, shape, attrs)
        call, plan, clauses = launch.call, launch.plan, self.study.clauses if self.study else ()
        if not plan.cores:
            raise InputError("nothing is launched")
        if launch.selected not in self.kernels:
            raise InputError(f"the tiling picks {launch.selected}, which is outside the rule")
        with blaming_user_code():
            facts = self.vocabulary.values(self.operator, call, plan)
            failed = tuple(n for n, clause in enumerate(clauses) if not clause.holds(call, plan))
        return Point(
            self.platform.name,
            call.dtype.name,
            call.dtype.itemsize,
            format_shapes(call.shapes),
            call.attrs,
            facts["elements"],
            facts.get("step", 0),
            launch.tiling,
            launch.selected,
            self.vendor_step(call.dtype.name),
            failed,
            facts,
            next((clauses[index].otherwise for index in failed if clauses[index].correctness), None),
        )

    def accepted(self, dtype: str, shape: ShapeLike, attrs: Mapping[str, Any]) -> Point | None:
        """The call, or None in place of an error."""
        if (key := repr((dtype, shape, attrs))) not in self._points:
            try:
                self._points[key] = self.point(dtype, shape, attrs)
            except InputError:
                self._points[key] = None
        return self._points[key]

    def launch(self, point: Point, kernel: str, change: Change = ()) -> Launch:
        """The launch of a forced kernel. Its Program is shared by all changes that cannot alter it."""
        attrs = repr(point.attrs)
        self._attrs[attrs] = point.attrs
        own = tuple(
            each
            for each in change
            if each[0].startswith(_SHAPES_THE_PROGRAM) and not each[0].endswith("_cycles")
        )
        forced = "auto" if kernel == point.vendor_kernel and not own else kernel
        return self._launch(point.shape, point.dtype, attrs, forced, own)

    def _prepare(self, shape: str, dtype: str, attrs: str, kernel: str, change: Change) -> Launch:
        return prepare(self.operator, self.platform, shape, dtype, kernel, self._attrs[attrs], dict(change))

    def simulation(self, point: Point, kernel: str, l2: str = "cold") -> Simulation:
        launch = self.launch(point, kernel)
        return Simulation(launch, launch.sound_program(), l2 == "warm", False)

    def _program(self, point: Point, kernel: str, change: Change = ()) -> Program:
        launch = self.launch(point, kernel, change)
        if kernel == point.vendor_kernel:
            return launch.sound_program()
        with blaming_user_code():
            if launch.kernel.serves and not launch.kernel.serves(launch.call):
                raise InputError(f"{kernel} does not serve this call")
        if self.study or launch.kernel.candidate:
            return launch.sound_program()
        # Without a study, nobody has said that a kernel may be forced on a call that is not its own.
        if kernel not in self.picked.get(point.dtype, ()):
            raise InputError(f"the tiling never picks {kernel} for {point.dtype}")
        program = launch.sound_program()
        if program.warnings and not self._program(point, point.vendor_kernel).warnings:
            raise InputError(program.warnings[0])
        return program

    def refusal(self, point: Point, kernel: str) -> str | None:
        """Why a kernel cannot run a call, if it cannot."""
        try:
            self._program(point, kernel)
        except (InputError, KernelError) as error:
            return str(error)
        return None

    def time_us(self, point: Point, kernel: str, l2: str, change: Change = (), rough: bool = False) -> float:
        """What `simulate` gives for the forced kernel, or infinity if it cannot run the call.

        If `rough`, a sketch will do. A warm run yields the cold time too. A fault in the kernel that the
        tiling itself picks is raised.
        """
        key = (*identity(point), kernel, change, rough)
        if (*key, l2) not in self.times:
            try:
                times = self._simulate(point, kernel, l2, change, rough)
            except (InputError, KernelError) as error:
                if isinstance(error, KernelError) and kernel == point.vendor_kernel and not change:
                    raise
                times = [inf, inf]
            self.times |= {(*key, state): time for state, time in zip(("cold", "warm"), times, strict=False)}
        return self.times[*key, l2]

    def _simulate(self, point: Point, kernel: str, l2: str, change: Change, rough: bool) -> list[float]:
        program, hardware = self._program(point, kernel, change), self._changed(change).hardware
        if rough and can_sketch(program, hardware):
            with suppress(KernelError):  # a core waits for one that the sketch lacks
                return _times_us(*sketched(program, hardware), l2)
        return _times_us(program, hardware, l2)

    def sketches_well(self, points: Sequence[Point], kernels: Sequence[str], states: Sequence[str]) -> bool:
        """Whether some calls can be sketched, and come out near their true times."""
        return all(
            can_sketch(self.launch(point, kernel).program, self.platform.hardware)
            and abs(self.time_us(point, kernel, l2, rough=True) / self.time_us(point, kernel, l2) - 1)
            < MAX_ERROR
            for point, kernel, l2 in product(points, kernels, sorted(states, reverse=True))
        )

    def samples(
        self, points: Sequence[Point], states: Sequence[str], size: int = 0, rough: bool = False
    ) -> list[Sample]:
        """Every kernel on each call, in each L2 state. A call too long to simulate is left out."""
        states = sorted(states, reverse=True)  # warm first, which makes cold free
        new = [p for p in points if (*identity(p), p.vendor_kernel, (), rough, states[0]) not in self.times]
        if self.jobs > 1 and len(new) >= _WORTH_PROCESSES:
            new.sort(key=lambda point: -point.facts["bytes"])
            work = partial(self._times_of, new, states, rough)
            for times in map_in_processes(work, range(len(new)), self.jobs):
                self.times |= times
        found = []
        for point, l2 in product(points, states):
            ran = {k: time for k in self.kernels if (time := self.time_us(point, k, l2, (), rough)) < inf}
            found += [Sample(point, l2, ran, size, rough=rough)] if point.vendor_kernel in ran else []
        return found

    def _times_of(self, points: Sequence[Point], states: Sequence[str], rough: bool, index: int) -> Times:
        point = points[index]
        return {
            (*identity(point), kernel, (), rough, l2): self.time_us(point, kernel, l2, (), rough)
            for kernel in self.kernels
            for l2 in states
        }
