"""A launch as the engine timed it, before it has a name."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from npusim.analysis.diagnosis import bottleneck
from npusim.platforms import Platform
from npusim.program.program import Program
from npusim.timing.bounds import lower_bounds_us
from npusim.timing.costs import PS_PER_US
from npusim.timing.engine import Timing, Trace, time_program
from npusim.timing.start import on_cores

if TYPE_CHECKING:
    from npusim.analysis.activity import Activity
    from npusim.analysis.explanation import Causes


@dataclass
class Timed:
    """A Program as the engine ran it on a platform."""

    program: Program
    platform: Platform
    warm: bool
    exact: bool
    launch: str

    def __post_init__(self) -> None:
        self.hardware = self.platform.hardware
        self.program = on_cores(self.program, self.hardware)
        self.timing = self.run(None)
        self.duration_us = self.timing.duration_ps / PS_PER_US

    def run(self, trace: Trace | None) -> Timing:
        return time_program(
            self.program, self.hardware, warm=self.warm, exact=self.exact, launch=self.launch, trace=trace
        )

    @cached_property
    def activity(self) -> "Activity":
        """The launch is simulated again to record it, so that a result costs nothing extra until asked."""
        from npusim.analysis.activity import record_activity

        return record_activity(
            self.program, self.hardware, warm=self.warm, exact=self.exact, launch=self.launch
        )

    @cached_property
    def lower_bounds_us(self) -> dict[str, float]:
        return lower_bounds_us(self.program, self.hardware, self.warm, self.launch)

    @cached_property
    def causes(self) -> "Causes":
        from npusim.analysis.explanation import explain

        bounds_us = self.lower_bounds_us  # before the activity takes its memory
        return explain(self.activity, bounds_us)

    @property
    def bottleneck(self) -> str:
        return bottleneck(self.program, self.hardware, self.timing)
