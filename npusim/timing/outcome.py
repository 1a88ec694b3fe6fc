"""What simulating a launch gives."""

from dataclasses import dataclass
from functools import cached_property

from npusim.timing.costs import PS_PER_US
from npusim.timing.memory import Traffic
from npusim.timing.steady.skipper import Skip


@dataclass(frozen=True)
class CoreTiming:
    start_ps: int
    end_ps: int
    busy_ps: tuple[int, ...]  # by pipe
    marks: dict[str, int]
    traffic: Traffic
    skipped_ps: int = 0  # of its time

    @property
    def traced_end_ps(self) -> int:
        """Its end among the times of a trace."""
        return self.end_ps - self.skipped_ps


@dataclass(frozen=True)
class Timing:
    """If some cores stood in for all, the skips are theirs."""

    duration_ps: int
    cores: tuple[CoreTiming, ...]
    skips: tuple[Skip, ...] = ()
    skipped_instructions: int = 0
    stand_ins: int = 0

    @cached_property
    def traffic(self) -> Traffic:
        return Traffic.total(core.traffic for core in self.cores)

    @property
    def skipped_us(self) -> tuple[tuple[float, float], ...]:
        return tuple((skip.start_ps / PS_PER_US, skip.end_ps / PS_PER_US) for skip in self.skips)
