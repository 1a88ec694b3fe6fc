"""What `compare` returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

from npusim.formats.msprof_op import CORE_COLUMNS
from npusim.formats.profile import Profile, Task
from npusim.launch.operators import OperatorLike
from npusim.launch.shapes import format_shapes
from npusim.platforms import Confidence, Platform, PlatformLike
from npusim.studies.profiles.prediction import Prediction

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT_VERSION = 1

_ROW_FIELDS = ("name", "type", "shape", "dtype", "measured_us", "predicted_us", "confidence", "launch")
_LAUNCH_FIELDS = (
    *("operator", "kernel", "shape", "dtype", "count", "measured_us", "measured_min_us", "measured_max_us"),
    *("predicted_us", "error", "confidence", "measured_blocks", "predicted_cores"),
    *(f"{side}_{key}_us" for key in CORE_COLUMNS for side in ("measured", "predicted")),
)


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
        return dict(zip(_LAUNCH_FIELDS, figures, strict=True))


class Comparison:
    """Predicted beside measured times. `assumptions` are what the profile does not record."""

    def __init__(
        self,
        origin: Origin,
        profile: Profile,
        groups: list[Group],
        assumptions: list[str],
        warnings: list[str],
    ) -> None:
        self._origin, self._tasks, self._groups = origin, profile.tasks, groups
        self._other_types = dict(profile.other_types.most_common())
        self.skipped: dict[str, int] = dict(profile.skipped.most_common())
        self.assumptions: list[str] = assumptions
        self.warnings: list[str] = warnings

    @cached_property
    def rows(self) -> "DataFrame":
        """A row for each compared row of the profile, in its order. `launch` counts into `launches`."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=list(_ROW_FIELDS))

    @cached_property
    def launches(self) -> "DataFrame":
        """A row for each distinct launch, with the median of its measured times and the time of each pipe."""
        import pandas as pd

        frame = pd.DataFrame([group.figures for group in self._groups], columns=list(_LAUNCH_FIELDS))
        return frame.astype({name: float for name in _LAUNCH_FIELDS if name.endswith("_us")})

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw predicted against measured time, and save it if given a path."""
        from npusim.views.compare import draw_comparison

        return draw_comparison(self, path)

    def save_runs(self, path: str | PathLike[str]) -> None:
        """Write each distinct launch as a run for `calibrate` and `correlate`."""
        from npusim.studies.profiles.runs import write_runs

        write_runs(self._origin, self._groups, Path(path))

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim compare --json` prints."""
        chip = self._origin.chip
        return {
            "format_version": FORMAT_VERSION,
            "platform": chip.name,
            "soc": chip.soc,
            "l2": self._origin.l2,
            "assumptions": self.assumptions,
            "warnings": self.warnings,
            "skipped": self.skipped,
            "other_operators": self._other_types,
            "launches": [group.figures for group in self._groups],
            "rows": [dict(zip(_ROW_FIELDS, row, strict=True)) for row in self._rows()],
        }

    def _rows(self) -> Iterator[tuple[object, ...]]:
        numbers = {(group.operator, group.tasks[0].inputs): n for n, group in enumerate(self._groups)}
        for task in self._tasks:
            if (number := numbers.get((task.operator, task.inputs))) is not None:
                launch = self._groups[number].figures
                described = task.name, task.type, launch["shape"], launch["dtype"]
                yield *described, task.duration_us, launch["predicted_us"], launch["confidence"], number

    def __repr__(self) -> str:
        from npusim.views.comparison_text import comparison_summary

        return comparison_summary(self)
