"""Simulating a run. Only its structure and params reach the model."""

from functools import cached_property
from typing import Any

from npusim.analysis.simulation import Simulation, mean_busy_ps
from npusim.errors import InputError
from npusim.kernels.microbenchmarks import STRUCTURES
from npusim.launch.launch import prepare
from npusim.launch.operators import load_operator
from npusim.launch.state import launch_state
from npusim.platforms import Hardware, Platform, load_platform
from npusim.platforms.catalog import load_variant
from npusim.program.cube import PIPE_LABELS
from npusim.program.program import Program
from npusim.studies.calibration.runs import HEADLINES, Run, operator_of
from npusim.timing.costs import PS_PER_US
from npusim.timing.engine import time_program
from npusim.timing.outcome import Timing
from npusim.timing.start import on_cores

PIPE_FIGURES = {"vec" if label == "vector" else label: label for label in PIPE_LABELS}
"""A run file's name for the busy time of each pipe, and ours."""

_TIMERS = {"timed_loop": "stop", "issue_plus_flush": "stop", "issue_phase": "issued"}
_USUAL_STATE = {"empty": ("cold", "repeated")}
"""L2 and the launch, for a structure whose published runs were timed after warm-ups under the profiler."""
_UNKNOWN_CODE = {
    "builtin": "the vendor's built-in kernel is closed, so its instructions are unknown",
    "copy_small": "the kernel's source is not public, so its instructions are unknown",
}


def platform_for(run: Run, platform: str | None) -> Platform:
    """The run's own SoC, with the changes of `platform` if that is of the same family."""
    own = load_platform(run.soc)
    if platform is None or load_platform(platform).family != own.family:
        return own
    return load_variant(platform, own.soc)


class Replay:
    """A run, recorded once and timed on any hardware.

    Unless `launch` or `params.l2` says otherwise, a run is under the profiler, which empties L2; but a run
    timed inside the kernel is one of many launches on the same buffers.
    """

    def __init__(self, run: Run, platform: Platform, exact: bool = False) -> None:
        if run.structure in _UNKNOWN_CODE:
            raise InputError(_UNKNOWN_CODE[run.structure])
        if run.headline is None:
            raise InputError(f"measured_us has no time yet for any of {', '.join(HEADLINES)}")
        params: dict[str, Any] = dict(run.params)
        is_structure = run.structure in STRUCTURES
        operator = operator_of(run.structure)
        if not is_structure and not {"shape", "dtype"} <= params.keys():
            raise InputError(f"the params of {run.structure} need a shape and a dtype")
        if misplaced := params.keys() & set(Run.__struct_fields__) - set(load_operator(operator).attributes):
            raise InputError(f"`{min(misplaced)}` belongs beside `params`, not in it")
        self.run, self.exact = run, exact
        l2, mode = _USUAL_STATE.get(run.structure, (None, None))
        if run.headline in _TIMERS and not run.launch:
            l2 = "warm"
        self.warm, self.mode = launch_state(params.pop("l2", l2), run.launch or mode)
        self.overrides = {"clock_mhz": run.clock_mhz} if run.clock_mhz else {}
        shape, dtype, kernel = (
            params.pop("shape", ()),
            params.pop("dtype", "float32"),
            params.pop("kernel", "auto"),
        )
        self.launch = prepare(operator, platform, shape, dtype, kernel, params, self.overrides)

    @cached_property
    def program(self) -> Program:
        return self.launch.sound_program()

    def result(self) -> Simulation:
        return Simulation(self.launch, self.program, self.warm, self.exact, self.mode)

    def timing(self, hardware: Hardware, program: Program | None = None) -> Timing:
        timed = program or self.program
        return time_program(timed, hardware, warm=self.warm, exact=self.exact, launch=self.mode)

    def time(self, hardware: Hardware, program: Program | None = None) -> dict[str, float]:
        return self.figures(self.timing(hardware, program))

    def figures(self, timing: Timing) -> dict[str, float]:
        """Simulated microseconds under the names of `measured_us`."""
        cores = timing.cores
        if not cores:
            raise InputError("the tensor is empty, so nothing is launched")
        figures = dict.fromkeys(("task_duration", "kernel_time"), float(timing.duration_ps))
        figures["aiv_time"] = sum(core.end_ps - core.start_ps for core in cores) / len(cores)
        figures["slowest_core"] = max(core.end_ps - core.start_ps for core in cores)
        busy = mean_busy_ps(on_cores(self.program, self.launch.platform.hardware), timing)
        figures |= {name: busy.get(label, 0) for name, label in PIPE_FIGURES.items()}
        for name, mark in _TIMERS.items():
            if all(mark in core.marks and "start" in core.marks for core in cores):
                figures[name] = max(core.marks[mark] - core.marks["start"] for core in cores)
        if self.run.headline not in figures:
            raise InputError(f"{self.run.headline} needs a kernel that marks `start` and `stop`")
        return {name: time_ps / PS_PER_US for name, time_ps in figures.items()}
