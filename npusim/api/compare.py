"""`compare` and what it returns."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npusim.launch.operators import OperatorLike
from npusim.launch.shapes import ShapeLike
from npusim.platforms import PlatformLike
from npusim.progress import Progress
from npusim.records.comparison import LAUNCH_FIELDS, Compared
from npusim.studies.profiles.compare import compare_profile

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMAT_VERSION = 1


_ROW_FIELDS = ("name", "type", "shape", "dtype", "measured_us", "predicted_us", "confidence", "launch")


class Comparison:
    """Predicted beside measured times. `assumptions` are what the profile does not record."""

    def __init__(self, record: Compared) -> None:
        self._record = record
        self.skipped: dict[str, int] = record.skipped
        self.assumptions: list[str] = record.assumptions
        self.warnings: list[str] = record.warnings

    @cached_property
    def rows(self) -> "DataFrame":
        """A row for each compared row of the profile, in its order. `launch` counts into `launches`."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=list(_ROW_FIELDS))

    @cached_property
    def launches(self) -> "DataFrame":
        """A row for each distinct launch, with the median of its measured times and the time of each pipe."""
        import pandas as pd

        frame = pd.DataFrame([group.figures for group in self._record.groups], columns=list(LAUNCH_FIELDS))
        return frame.astype({name: float for name in LAUNCH_FIELDS if name.endswith("_us")})

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw predicted against measured time, and save it if given a path."""
        from npusim.views.compare import draw_comparison

        return draw_comparison(self._record, path)

    def save_runs(self, path: str | PathLike[str]) -> None:
        """Write each distinct launch as a run for `calibrate` and `correlate`."""
        from npusim.studies.profiles.runs import write_runs

        write_runs(self._record.origin, self._record.groups, Path(path))

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim compare --json` prints."""
        chip = self._record.origin.chip
        return {
            "format_version": FORMAT_VERSION,
            "platform": chip.name,
            "soc": chip.soc,
            "l2": self._record.origin.l2,
            "assumptions": self.assumptions,
            "warnings": self.warnings,
            "skipped": self.skipped,
            "other_operators": self._record.other_types,
            "launches": [group.figures for group in self._record.groups],
            "rows": [dict(zip(_ROW_FIELDS, row, strict=True)) for row in self._rows()],
        }

    def _rows(self) -> Iterator[tuple[object, ...]]:
        numbers = {(group.operator, group.tasks[0].inputs): n for n, group in enumerate(self._record.groups)}
        for task in self._record.profile.tasks:
            if (number := numbers.get((task.operator, task.inputs))) is not None:
                launch = self._record.groups[number].figures
                described = task.name, task.type, launch["shape"], launch["dtype"]
                yield *described, task.duration_us, launch["predicted_us"], launch["confidence"], number

    def __repr__(self) -> str:
        from npusim.views.comparison_text import comparison_summary

        return comparison_summary(self._record)


def compare(
    profile: str | PathLike[str],
    *,
    platform: PlatformLike,
    operator: OperatorLike | None = None,
    shape: ShapeLike | None = None,
    dtype: object = None,
    kernel: str = "auto",
    l2: str = "cold",
    overrides: Mapping[str, object] | None = None,
    exact: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
    **attrs: object,
) -> Comparison:
    """Predict each launch of a profile that npusim has an operator for, and count the others by reason.

    `profile` is a file of msprof, torch_npu or `msprof op`, or their folder. `operator` keeps to the rows of
    one operator, which may be the user's own. A profile of `msprof op` also needs `shape` and `dtype`.
    Other keywords are attributes, for the operators that have them.
    """
    record = compare_profile(
        Path(profile), platform, operator, shape, dtype, kernel, l2, attrs, overrides, exact, jobs, progress
    )
    return Comparison(record)
