"""A launch as the engine timed it, before it has a name."""

from dataclasses import dataclass
from functools import cached_property, partial
from math import inf
from typing import TYPE_CHECKING, Any, TypeAlias

from npusim.analysis.diagnosis import bottleneck
from npusim.analysis.stretching import is_stretched
from npusim.errors import InputError
from npusim.platforms import Platform
from npusim.program.program import Program
from npusim.timing.bounds import lower_bounds_us
from npusim.timing.costs import PS_PER_US
from npusim.timing.engine import Trace, time_program
from npusim.timing.outcome import Timing
from npusim.timing.start import on_cores

if TYPE_CHECKING:
    from npusim.analysis.activity import Activity
    from npusim.analysis.explanation import Causes

Times: TypeAlias = tuple[float, float]
WHOLE = (0, inf)
_MOST_RECORDED, _AFFORDABLE = 20_000_000, 1_000_000  # instructions
_LEAST_WINDOW_US = 0.001


def checked_window(window_us: tuple[float, float], duration_us: float) -> Times:
    """A user's window, in picoseconds and ending no later than just after the launch."""
    try:
        start, end = map(float, () if isinstance(window_us, str) else window_us)
    except (TypeError, ValueError):
        raise InputError(f"a window is a start and an end in microseconds, not {window_us!r}") from None
    if start >= duration_us > 0:
        raise InputError(f"the window starts at {start:g} us, but the launch ends at {duration_us:.2f} us")
    if not (start >= 0 and end - start >= _LEAST_WINDOW_US):
        raise InputError(
            f"cannot show {start:g} to {end:g} us: a window starts at 0 or later, "
            f"and ends at least {_LEAST_WINDOW_US} us after that"
        )
    return start * PS_PER_US, min(end, 1.01 * duration_us or start + 1) * PS_PER_US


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

    def run(self, trace: Trace | None, in_full_ps: Times | None = None, every_core: bool = False) -> Timing:
        options: dict[str, Any] = {"warm": self.warm, "exact": self.exact, "launch": self.launch}
        options |= {"in_full_ps": in_full_ps, "every_core": every_core}
        return time_program(self.program, self.hardware, trace=trace, **options)

    @cached_property
    def _as_traced(self) -> Timing:
        """A trace has every core, and so other skips than stand-ins have."""
        return self.run(None, every_core=True) if self.timing.stand_ins else self.timing

    @cached_property
    def activity(self) -> "Activity":
        """The launch is simulated again to record it, so that a result costs nothing extra until asked."""
        return self.activity_in_full(None)

    def activity_in_full(self, window_ps: Times | None) -> "Activity":
        """With every operation in a window, whatever that costs."""
        from npusim.analysis.activity import record_activity

        if self.program.instructions > _MOST_RECORDED and (count := self.stepped(window_ps)) > _MOST_RECORDED:
            advice = "give a shorter window" if window_ps else "use larger tiles or a smaller tensor"
            raise InputError(
                f"that takes {count:,} instructions, and a timeline or an explanation holds at most "
                f"{_MOST_RECORDED:,}; {advice}"
            )
        duration_ps = self.timing.duration_ps if window_ps in (None, WHOLE) else None
        return record_activity(
            self.program, self.hardware, partial(self.run, in_full_ps=window_ps), duration_ps
        )

    def detailed(self, window_ps: Times = WHOLE) -> "Activity":
        """With every operation in a window, if that is affordable."""
        return self.activity_in_full(window_ps) if self.affordable(window_ps) else self.activity

    def affordable(self, window_ps: Times) -> Times | None:
        """The window, if stepping it in full would add detail and not take long."""
        more = self.stepped(window_ps) - self.stepped(None)
        return window_ps if is_stretched(self._as_traced, *window_ps) and more <= _AFFORDABLE else None

    def stepped(self, in_full_ps: Times | None) -> int:
        """About how many instructions a run would step."""
        (first, last), skips = in_full_ps or (0, 0), self._as_traced.skips
        skipped_ps = sum(skip.end_ps - skip.start_ps for skip in skips)
        wanted_ps = sum(max(min(skip.end_ps, last) - max(skip.start_ps, first), 0) for skip in skips)
        left_out = self._as_traced.skipped_instructions * (1 - wanted_ps / max(skipped_ps, 1))
        return self.program.instructions - int(left_out)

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
