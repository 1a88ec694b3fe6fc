"""The outcome of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from npusim.files.atomic import write_text

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Fit:
    """One parameter. It is `pinned` if the runs at least halve its uncertainty."""

    key: str
    soc: str | None
    before: float
    value: float
    range: tuple[float, float]
    pinned: bool
    at_limit: bool


@dataclass(frozen=True)
class Calibration:
    """The outcome of a fit. Errors are the mean absolute errors of the fitted runs."""

    platform: str
    parameters: Sequence[Fit]
    untouched: Sequence[str]
    runs: Sequence[str]
    skipped: Mapping[str, str]
    notes: Sequence[str]  # those of the user's own runs
    error_before: float
    error_after: float
    _document: Mapping[str, Any] = field(repr=False)
    failed: bool = False  # then `save` writes the platform as it was
    missed: Mapping[str, float] = field(default_factory=dict)  # the runs out of reach, with their errors
    warnings: Sequence[str] = ()

    def save(self, path: str | PathLike[str]) -> None:
        """Write a platform file that holds the fitted numbers."""
        text = yaml.safe_dump(dict(self._document), sort_keys=False, default_flow_style=None, width=200)
        write_text(Path(path), f"# Written by npusim calibrate.\n{text}")

    def to_dict(self) -> dict[str, Any]:
        """The object that `npusim calibrate --json` prints."""
        fields = {name: value for name, value in asdict(self).items() if not name.startswith("_")}
        return {"format_version": FORMAT_VERSION, **fields}
