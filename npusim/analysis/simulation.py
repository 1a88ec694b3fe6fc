"""The record of a simulated launch."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from npusim.analysis.timed import Timed, checked_window
from npusim.analysis.uncertainty import interval_us
from npusim.dtypes import dtype_name
from npusim.errors import unknown
from npusim.launch.launch import Launch
from npusim.launch.shapes import format_shapes
from npusim.platforms import Confidence
from npusim.program.program import Program
from npusim.timing.costs import PS_PER_US
from npusim.timing.outcome import Timing
from npusim.timing.parameters_used import assumed_costs, parameters_used
from npusim.timing.start import usual_launch

if TYPE_CHECKING:
    from pandas import DataFrame

_FEW_ATTRIBUTES = 12  # of more, a title leaves out those at their defaults


def mean_busy_ps(program: Program, timing: Timing) -> dict[str, float]:
    busy: dict[str, list[int]] = {row.label: [] for row in program.pipes.values()}
    for core, times in zip(program.cores, timing.cores, strict=False):  # a miniature has fewer
        for row in core.kind.pipes:
            busy[row.label].append(times.busy_ps[row.pipe])
    return {label: sum(times) / max(len(times), 1) for label, times in busy.items()}


class Simulation:
    """One simulated launch. Every figure is a prediction; `confidence` says how far to trust it.

    `timed` and `titled_attrs` are for the views and the studies, and are not part of the public interface.
    """

    def __init__(
        self, launch: Launch, program: Program, warm: bool, exact: bool, mode: str | None = None
    ) -> None:
        self.launch: str = mode or usual_launch(warm)
        self.timed = Timed(program, launch.platform, warm, exact, self.launch)
        self.operator: str = launch.operator.name
        self.platform: str = launch.platform.name
        self.soc: str = launch.platform.soc
        self.shape: str = format_shapes(launch.call.shapes)
        self.dtype: str = dtype_name(launch.call.dtype)
        self.attrs: dict[str, Any] = dict(launch.call.attrs)
        defaults = launch.operator.attributes if len(self.attrs) > _FEW_ATTRIBUTES else {}
        self.titled_attrs = {
            key: value for key, value in self.attrs.items() if (key, value) not in defaults.items()
        }
        self.overrides: dict[str, Any] = launch.platform.overrides
        self.l2: str = "warm" if warm else "cold"
        self.kernel: str = launch.kernel_name
        self.selected_kernel: str = launch.selected
        self.tiling: dict[str, Any] = launch.tiling
        self.warnings: list[str] = [*launch.plan.warnings, *program.warnings]
        self.duration_us: float = self.timed.duration_us

    @property
    def pipes(self) -> dict[str, float]:
        """The busy microseconds of each pipe, as a mean over the cores that have it."""
        busy = mean_busy_ps(self.timed.program, self.timed.timing)
        return {label: time_ps / PS_PER_US for label, time_ps in busy.items()}

    @property
    def traffic(self) -> dict[str, int]:
        """Bytes moved by all cores together, and L2 lines touched and missed."""
        traffic = self.timed.timing.traffic
        names = ("copied_in_bytes", "copied_out_bytes", "hbm_read_bytes", "hbm_written_bytes")
        return {name: round(getattr(traffic, name)) for name in (*names, "l2_lines", "l2_missed_lines")}

    @property
    def l2_hit_rate(self) -> float | None:
        """The share of lines, read or written, that L2 held. None without L2 or without traffic."""
        traffic = self.timed.timing.traffic
        if not (self.timed.hardware.l2.bytes and traffic.l2_lines):
            return None
        return max(1 - traffic.l2_missed_lines / traffic.l2_lines, 0.0)

    @property
    def bottleneck(self) -> str:
        """`launch`, `hbm`, `l2` or a pipe: what is busy for longest. `none` if nothing is launched."""
        return self.timed.bottleneck

    @cached_property
    def borrowed(self) -> list[str]:
        """What the time leans on that comes from another chip, another pattern or the user."""
        keys = [key for key, parameter in self.timed.platform.parameters.items() if parameter.borrowed]
        calls = [f"the cost of {name}" for name in assumed_costs(self.timed.program)]
        timed = self.timed
        return parameters_used(timed.program, timed.hardware, keys, timed.warm, timed.launch) + calls

    @cached_property
    def interval_us(self) -> tuple[float, float]:
        """A low and a high duration, meant to hold the measured one nine times in ten."""
        return interval_us(self.timed, self.borrowed)

    @property
    def confidence(self) -> Confidence:
        """`calibrated`, `extrapolated` or `uncalibrated`."""
        ceiling = self.timed.platform.confidence
        return "extrapolated" if ceiling == "calibrated" and self.borrowed else ceiling

    @property
    def lower_bounds_us(self) -> dict[str, float]:
        """The least duration that each resource allows, in closed form."""
        return self.timed.lower_bounds_us

    def between(self, first: str, last: str) -> float:
        """Microseconds between two of the kernel's marks, on the core that takes longest."""
        marked = [core.marks for core in self.timed.timing.cores]
        for label in (first, last):
            if not any(label in marks for marks in marked):
                raise unknown("mark", label, sorted({name for marks in marked for name in marks}))
        spans = [marks[last] - marks[first] for marks in marked if first in marks and last in marks]
        return max(spans, default=0) / PS_PER_US

    @cached_property
    def timeline(self) -> "DataFrame":
        """A row for each stretch of work or stall on each pipe of each core.

        Beyond a million skipped instructions, the rows before a skip stand for it, as their `repeats` say.
        """
        from npusim.analysis.timeline import timeline_frame

        return timeline_frame(self.timed.detailed())

    def timeline_between(self, start_us: float, end_us: float) -> "DataFrame":
        """The rows of `timeline` that overlap a window, with nothing in it skipped."""
        from npusim.analysis.timeline import timeline_frame

        window = checked_window((start_us, end_us), self.duration_us)
        return timeline_frame(self.timed.activity_in_full(window), window)

    @property
    def skipped_us(self) -> tuple[tuple[float, float], ...]:
        """The start and the end of each steady stretch that was not stepped."""
        return self.timed.timing.skipped_us

    @property
    def stand_ins(self) -> int:
        """How many cores were stepped for all that are like them, or 0 if each was stepped itself."""
        return self.timed.timing.stand_ins

    def __repr__(self) -> str:
        return (
            f"<{self.operator} {self.kernel} on {self.platform}, {self.dtype} {self.shape}: "
            f"{self.duration_us:.2f} us simulated, {self.confidence}>"
        )
