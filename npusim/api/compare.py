"""`compare` and what it returns."""

from collections.abc import Mapping
from functools import cached_property
from operator import itemgetter
from os import PathLike
from typing import TYPE_CHECKING, Any

from npusim.files.atomic import as_path
from npusim.formats.sweep_table import INTERVAL
from npusim.launch.operators import OperatorLike, load_operator
from npusim.launch.shapes import ShapeLike
from npusim.launch.state import take_launch
from npusim.platforms import PlatformLike
from npusim.progress import Progress
from npusim.records.comparison import LAUNCH_FIELDS, ROW_FIELDS, Compared
from npusim.studies.profiles.compare import compare_profile
from npusim.studies.sweeps.sweep import take_encoding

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

        own = ["name", "type", "launch", "measured_us"]
        frame = pd.DataFrame(map(itemgetter(*own), self._record.rows()), columns=own).astype({"launch": int})
        columns = [*ROW_FIELDS[:-1], *INTERVAL]
        return frame.join(self.launches[[name for name in columns if name not in own]], on="launch")[columns]

    @cached_property
    def launches(self) -> "DataFrame":
        """A row for each distinct launch, with the median of its measured times and the time of each pipe."""
        import pandas as pd

        rows = [[*group.figures.values()] for group in self._record.groups]
        frame = pd.DataFrame([row[:-1] + row[-1] for row in rows], columns=[*LAUNCH_FIELDS[:-1], *INTERVAL])
        return frame.astype({name: float for name in frame.columns if name.endswith("_us")})

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw predicted against measured time, and save it if given a path."""
        from npusim.views.compare import draw_comparison

        return draw_comparison(self._record, path)

    def save_runs(self, path: str | PathLike[str]) -> None:
        """Write each distinct launch as a run for `calibrate` and `correlate`."""
        from npusim.studies.profiles.runs import write_runs

        write_runs(self._record.origin, self._record.groups, as_path(path))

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
    l2: str | None = None,
    overrides: Mapping[str, object] | None = None,
    exact: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
    **attrs: object,
) -> Comparison:
    r"""Predict each launch of a profile that npusim has an operator for, and count the others by reason.

    Args:
        profile: A file of msprof, torch_npu or `msprof op`, or their folder.
        platform: The chip that it comes from: a short name, an SoC name or a YAML file.
        operator: Keep to the rows of this operator, which may be your own `.py` file.
        shape, dtype: Those of the launch, for `msprof op`, which does not record them.
        kernel: A kernel to force, for the operators that have it.
        l2: "cold" or "warm". By default it is warm only for a repeated launch.
        overrides: Keys of the platform to change, such as `{"clock_mhz": 1650}`.
        exact: Turn the engine's shortcuts off.
        jobs: The number of processes that simulate.
        progress: Is called with the distinct launches done and their total.
        launch: How the launches were timed: "repeated" in a running model, "profiled" under `msprof op`,
            or the "first" of a process. By default it follows `l2`.
        encoding: Such as "cp1252" or "big5", for a file that is not UTF-8, UTF-16 or GBK.
        **attrs: Attributes, for the operators that have them. Where `operator` has one named `launch` or
            `encoding`, spell the option `launch_mode` or `file_encoding`.

    >>> import npusim, pathlib, tempfile
    >>> profile = pathlib.Path(tempfile.mkdtemp(), "kernel_details.csv")
    >>> header = "Name,Type,Duration(us),Input Shapes,Input Data Types"
    >>> _ = profile.write_text(f"{header}\na,Add,2.5,4096;4096,FLOAT;FLOAT\nb,Mul,3,8;8,FLOAT;FLOAT")
    >>> comparison = npusim.compare(profile, platform="a2")
    >>> comparison.rows["name"].tolist(), comparison.skipped
    (['a'], {'another operator': 1})
    """
    named = load_operator("add" if operator is None else operator)  # no bundled one claims an option's name
    mode, encoding = take_launch(named, attrs), take_encoding(named, attrs)
    record = compare_profile(
        as_path(profile),
        platform=platform,
        operator=operator,
        shape=shape,
        dtype=dtype,
        kernel=kernel,
        l2=l2,
        mode=mode,
        attrs=attrs,
        overrides=overrides,
        encoding=encoding,
        exact=exact,
        jobs=jobs,
        progress=progress,
    )
    return Comparison(record)
