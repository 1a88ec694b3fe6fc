"""`compare` and what it returns."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npusim.launch.operators import OperatorLike
from npusim.launch.shapes import ShapeLike
from npusim.platforms import PlatformLike
from npusim.progress import Progress
from npusim.records.comparison import LAUNCH_FIELDS, ROW_FIELDS, Compared
from npusim.studies.profiles.compare import compare_profile

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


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

        return pd.DataFrame((tuple(row.values()) for row in self._record.rows()), columns=list(ROW_FIELDS))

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
        return self._record.summary() | {"rows": list(self._record.rows())}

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
    encoding: str | None = None,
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
        Path(profile),
        platform=platform,
        operator=operator,
        shape=shape,
        dtype=dtype,
        kernel=kernel,
        l2=l2,
        attrs=attrs,
        overrides=overrides,
        encoding=encoding,
        exact=exact,
        jobs=jobs,
        progress=progress,
    )
    return Comparison(record)
