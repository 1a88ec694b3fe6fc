"""What a simulated launch tells its user."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from npusim.errors import unknown
from npusim.launch.launch import Launch, prepare
from npusim.launch.shapes import format_shapes
from npusim.platforms import Confidence
from npusim.program.instructions import PIPE_NAMES
from npusim.program.program import Program
from npusim.timing.bounds import lower_bounds_us
from npusim.timing.costs import PS_PER_US
from npusim.timing.engine import Trace, time_program
from npusim.timing.reliance import assumed_costs, parameters_used

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from npusim.analysis.activity import Activity
    from npusim.analysis.explanation import Explanation

FORMAT_VERSION = 1


class Result:
    """One simulated launch. Every figure is a prediction; `confidence` says how far to trust it."""

    def __init__(self, launch: Launch, program: Program, warm: bool, exact: bool) -> None:
        self._launch, self._program, self._warm, self._exact = launch, program, warm, exact
        self._hardware = launch.platform.hardware
        self._timing = time_program(program, self._hardware, warm=warm, exact=exact)
        self.operator: str = launch.operator.name
        self.platform: str = launch.platform.name
        self.soc: str = launch.platform.soc
        self.shape: str = format_shapes(launch.call.shapes)
        self.dtype: str = launch.call.dtype.name
        self.attrs: dict[str, Any] = dict(launch.call.attrs)
        self.overrides: dict[str, Any] = launch.platform.overrides
        self.l2: str = "warm" if warm else "cold"
        self.kernel: str = launch.kernel_name
        self.selected_kernel: str = launch.selected
        self.tiling: dict[str, Any] = launch.tiling
        self.warnings: list[str] = [*launch.plan.warnings, *program.warnings]
        self.duration_us: float = self._timing.duration_ps / PS_PER_US

    @property
    def pipes(self) -> dict[str, float]:
        """The busy microseconds of each pipe, as a mean over the cores."""
        cores = self._timing.cores
        return {
            name: sum(core.busy_ps[pipe] for core in cores) / max(len(cores), 1) / PS_PER_US
            for pipe, name in enumerate(PIPE_NAMES)
        }

    @property
    def traffic(self) -> dict[str, int]:
        """Bytes moved by all cores together, and L2 lines touched and missed."""
        traffic = self._timing.traffic
        names = ("copied_in_bytes", "copied_out_bytes", "hbm_read_bytes", "hbm_written_bytes")
        return {name: round(getattr(traffic, name)) for name in (*names, "l2_lines", "l2_missed_lines")}

    @property
    def l2_hit_rate(self) -> float | None:
        """The share of lines, read or written, that L2 held. None without L2 or without traffic."""
        traffic = self._timing.traffic
        if not (self._hardware.l2.bytes and traffic.l2_lines):
            return None
        return max(1 - traffic.l2_missed_lines / traffic.l2_lines, 0.0)

    @property
    def bottleneck(self) -> str:
        """`launch`, `hbm`, `l2` or a pipe: what is busy for longest. `none` if nothing is launched."""
        timing = self._timing
        if not timing.cores:
            return "none"
        last = max(timing.cores, key=lambda core: core.end_ps)
        busy = dict(zip(PIPE_NAMES, last.busy_ps, strict=True))
        busy["launch"] = timing.duration_ps - (last.end_ps - last.start_ps)
        shared = {"hbm": timing.traffic.hbm_busy_ps, "l2": timing.traffic.l2_busy_ps}
        own, memory = max(busy, key=busy.__getitem__), max(shared, key=shared.__getitem__)
        # A pipe that waits for saturated memory is busy too, and a little longer than that memory.
        return memory if shared[memory] >= 0.8 * busy[own] else own

    @cached_property
    def borrowed(self) -> list[str]:
        """What the time leans on that comes from another chip, another pattern or the user."""
        keys = [key for key, parameter in self._launch.platform.parameters.items() if parameter.borrowed]
        calls = [f"the cost of {name}" for name in assumed_costs(self._program)]
        return parameters_used(self._program, self._hardware, keys) + calls

    @property
    def confidence(self) -> Confidence:
        """`calibrated`, `extrapolated` or `uncalibrated`."""
        ceiling = self._launch.platform.confidence
        return "extrapolated" if ceiling == "calibrated" and self.borrowed else ceiling

    @cached_property
    def lower_bounds_us(self) -> dict[str, float]:
        """The least duration that each resource allows, in closed form."""
        return lower_bounds_us(self._program, self._hardware, self._warm)

    def between(self, first: str, last: str) -> float:
        """Microseconds between two of the kernel's marks, on the core that takes longest."""
        marked = [core.marks for core in self._timing.cores]
        for label in (first, last):
            if not any(label in marks for marks in marked):
                raise unknown("mark", label, sorted({name for marks in marked for name in marks}))
        spans = [marks[last] - marks[first] for marks in marked if first in marks and last in marks]
        return max(spans, default=0) / PS_PER_US

    @cached_property
    def _trace(self) -> Trace:
        """The launch is simulated again to record it, so that a result costs nothing extra until asked."""
        trace = Trace()
        time_program(self._program, self._hardware, warm=self._warm, exact=self._exact, trace=trace)
        return trace

    @cached_property
    def _activity(self) -> "Activity":
        """The trace in a small fraction of its memory, without the operations that took no time."""
        from npusim.analysis.activity import record_activity

        return record_activity(self._program, self._hardware, warm=self._warm, exact=self._exact)

    @cached_property
    def timeline(self) -> "DataFrame":
        """A row for each stretch of work or stall on each pipe of each core."""
        from npusim.analysis.timeline import timeline_frame

        return timeline_frame(self._activity)

    @cached_property
    def explanation(self) -> "Explanation":
        """The critical path, each pipe's time by cause, the lower bound and the balance of the cores."""
        from npusim.analysis.explanation import explain

        bounds_us = self.lower_bounds_us
        return explain(self._activity, bounds_us)

    def plot(
        self,
        path: str | PathLike[str] | None = None,
        *,
        view: str = "timeline",
        core: int | None = None,
        window_us: tuple[float, float] | None = None,
        beside: "str | Result | Iterable[str | Result]" = (),
    ) -> "Figure":
        """Draw the launch, and save it as PNG, SVG or PDF if given a path.

        `view` is `timeline` (one core, by default the last to end), `cores` or `bandwidth`. `window_us` zooms
        in on a start and an end. `beside` adds other results, or other kernels by name, on one time axis.
        """
        from npusim.views.timeline import plot_timelines

        others = beside if isinstance(beside, Iterable) and not isinstance(beside, str) else [beside]
        results = [self, *(self._with_kernel(other) if isinstance(other, str) else other for other in others)]
        return plot_timelines(results, path, view=view, core=core, window_us=window_us)

    def save_trace(self, path: str | PathLike[str], *, cores: Iterable[int] | None = None) -> list[int]:
        """Write a Chrome trace for Perfetto or MindStudio Insight, and return the cores in it.

        By default it holds as many as a viewer can open.
        """
        from npusim.formats.trace import write_trace

        return write_trace(self, path, cores=cores)

    def save_pipe_utilization(self, path: str | PathLike[str]) -> None:
        """Write each core's pipe times as the profiler's PipeUtilization.csv."""
        from npusim.formats.msprof_op import write_pipe_utilization

        write_pipe_utilization(self, path)

    def _with_kernel(self, kernel: str) -> "Result":
        operator, platform, call = self._launch.operator, self._launch.platform, self._launch.call
        launch = prepare(operator, platform, call.shapes, call.dtype.name, kernel, call.attrs)
        return Result(launch, launch.sound_program(), self._warm, self._exact)

    def to_dict(self, *, explain: bool = False) -> dict[str, Any]:
        """The object that `npusim run --json` prints. `explain` adds the explanation."""
        names = (
            *("operator", "platform", "soc", "shape", "dtype", "attrs", "overrides", "l2"),
            *("kernel", "selected_kernel"),
            *("duration_us", "confidence", "borrowed", "bottleneck", "warnings", "tiling"),
            *("pipes", "traffic", "l2_hit_rate"),
        )
        fields = {"format_version": FORMAT_VERSION} | {name: getattr(self, name) for name in names}
        return fields | ({"explanation": self.explanation.to_dict()} if explain else {})

    def _repr_html_(self) -> str:
        from npusim.views.notebook import result_html

        return result_html(self)

    def __repr__(self) -> str:
        return (
            f"<{self.operator} {self.kernel} on {self.platform}, {self.dtype} {self.shape}: "
            f"{self.duration_us:.2f} us simulated, {self.confidence}>"
        )
