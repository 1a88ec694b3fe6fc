"""A profile beside its predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, median
from typing import Any

from npusim.formats.msprof_op import CORE_COLUMNS
from npusim.formats.profile import Profile, Task
from npusim.launch.operators import OperatorLike
from npusim.launch.shapes import format_shapes
from npusim.platforms import Confidence, Platform, PlatformLike

LAUNCH_FIELDS = (
    *("operator", "kernel", "shape", "dtype", "count", "measured_us", "measured_min_us", "measured_max_us"),
    *("predicted_us", "error", "confidence", "measured_blocks", "predicted_cores"),
    *(f"{side}_{key}_us" for key in CORE_COLUMNS for side in ("measured", "predicted")),
)


@dataclass(frozen=True)
class Prediction:
    """`cores` has each core's microseconds in all and on each pipe. The tiling rule picks `selected`."""

    kernel: str
    selected: str
    attrs: dict[str, Any]
    duration_us: float
    confidence: Confidence
    cores: list[dict[str, float]]
    warnings: list[str]


@dataclass(frozen=True)
class Origin:
    """What was compared with what. `platform` and `sources` are as the user named them."""

    path: Path
    platform: PlatformLike
    chip: Platform
    clock_mhz: float | None  # if the user or the profile states it
    sources: Mapping[str, OperatorLike]
    l2: str


@dataclass(frozen=True)
class Group:
    """The rows of a profile that are one launch to npusim. Only `msprof op` measures `cores`."""

    tasks: Sequence[Task]
    prediction: Prediction
    cores: Sequence[Mapping[str, float]]
    has_duration: bool

    @property
    def operator(self) -> str:
        return self.tasks[0].operator

    @property
    def is_stand_in(self) -> bool:
        """Whether the row may be the vendor's built-in Add, whose kernel is not the one simulated."""
        return self.operator in ("add", "add_scalar")

    @property
    def is_forced(self) -> bool:
        """Whether the simulated kernel is another than the one that the tiling rule launches."""
        return self.prediction.kernel != self.prediction.selected

    @cached_property
    def other_blocks(self) -> int | None:
        """A measured number of blocks that is not the simulated one, which shows another tiling or chip."""
        simulated = len(self.prediction.cores)
        return next((task.blocks for task in self.tasks if task.blocks not in (None, simulated)), None)

    @property
    def confidence(self) -> Confidence:
        """A calibration vouches for the simulated kernel, and not for another that was measured."""
        differs = self.is_stand_in or self.is_forced or self.other_blocks is not None
        level = self.prediction.confidence
        return "extrapolated" if differs and level == "calibrated" else level

    @cached_property
    def figures(self) -> dict[str, Any]:
        """A measured figure is the median of the rows. A pipe's time is a mean over the cores."""
        first, prediction = self.tasks[0], self.prediction
        times = [task.duration_us for task in self.tasks]
        measured = median(times)
        predicted = prediction.duration_us if self.has_duration else max(c["core"] for c in prediction.cores)
        values = [self.operator, prediction.kernel, format_shapes(first.inputs.shapes), first.inputs.dtype]
        figures: list[Any] = [*values, len(times), measured, min(times), max(times), predicted]
        figures += [predicted / measured - 1, self.confidence, first.blocks, len(prediction.cores)]
        counted = [task.counters for task in self.tasks if task.counters]
        for key in CORE_COLUMNS:
            known = [time for counters in counted if (time := getattr(counters, key)) is not None]
            figures.append(median(known) if known else None)
            figures.append(fmean(core[key] for core in prediction.cores))
        return dict(zip(LAUNCH_FIELDS, figures, strict=True))


@dataclass(frozen=True)
class Compared:
    """`assumptions` are what the profile does not record."""

    origin: Origin
    profile: Profile
    groups: list[Group]
    assumptions: list[str]
    warnings: list[str]

    @property
    def skipped(self) -> dict[str, int]:
        return dict(self.profile.skipped.most_common())

    @property
    def other_types(self) -> dict[str, int]:
        return dict(self.profile.other_types.most_common())
