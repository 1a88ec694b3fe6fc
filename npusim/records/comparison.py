"""A profile beside its predictions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from npusim.dtypes import Array
from npusim.formats.profile import CORE_COLUMNS, CORE_FIGURES, Measured, Profile
from npusim.launch.operators import OperatorLike
from npusim.launch.shapes import format_shapes
from npusim.platforms import Confidence, Platform, PlatformLike

FORMAT_VERSION = 1

# Both end with the interval, which a table splits into two columns.
ROW_FIELDS = (
    "name",
    "type",
    "shape",
    "dtype",
    "measured_us",
    "predicted_us",
    "confidence",
    "launch",
    "interval_us",
)
LAUNCH_FIELDS = (
    *("operator", "kernel", "shape", "dtype", "count", "measured_us", "measured_min_us", "measured_max_us"),
    *("predicted_us", "error", "confidence", "measured_blocks", "predicted_cores"),
    *(f"{side}_{key}_us" for key in CORE_FIGURES for side in ("measured", "predicted")),
    "interval_us",
)


def known(values: Array) -> Array:
    return values[~np.isnan(values)]


def mean_of(cores: Sequence[Mapping[str, float]], key: str) -> float | None:
    """Over the kind of core that has the figure, unless one lacks it. Mixed, a cube core has no `core`."""
    alike = [core for core in cores if ("core" in core) == (key in CORE_COLUMNS)] or cores
    return fmean(core[key] for core in alike) if alike and all(key in core for core in alike) else None


def shown_figures(launch: Mapping[str, Any]) -> list[str]:
    """The `CORE_FIGURES` that a launch's kinds of core have."""
    return [key for key in CORE_FIGURES if launch[f"predicted_{key}_us"] is not None]


@dataclass(frozen=True)
class Prediction:
    """`cores` has each core's microseconds in all and on each pipe. The tiling rule picks `selected`."""

    kernel: str
    selected: str
    attrs: dict[str, Any]
    duration_us: float
    interval_us: tuple[float, float]
    confidence: Confidence
    cores: list[dict[str, float]]
    warnings: list[str]
    cube_cores: int = 0

    @property
    def blocks(self) -> int:
        """Those that run at once."""
        return self.cube_cores or len(self.cores)


@dataclass(frozen=True)
class Origin:
    """What was compared with what. `platform` and `sources` are as the user named them."""

    path: Path
    platform: PlatformLike
    chip: Platform
    clock_mhz: float | None  # if the user or the profile states it
    sources: Mapping[str, OperatorLike]
    l2: str
    launch: str


@dataclass(frozen=True)
class Group:
    """A launch's rows beside its prediction. Only `msprof op` measures `cores`."""

    measured: Measured
    prediction: Prediction
    cores: Sequence[Mapping[str, float]]
    has_duration: bool

    @property
    def operator(self) -> str:
        return self.measured.operator

    @property
    def is_stand_in(self) -> bool:
        """Whether the row may be the vendor's built-in operator, whose kernel is not the one simulated."""
        return self.operator in ("add", "add_scalar", "matmul")

    @property
    def is_forced(self) -> bool:
        """Whether the simulated kernel is another than the one that the tiling rule launches."""
        return self.prediction.kernel != self.prediction.selected

    @cached_property
    def other_blocks(self) -> int | None:
        """A measured number of blocks that is not the simulated one, which shows another tiling or chip."""
        blocks = known(self.measured["blocks"])
        return next(map(int, blocks[blocks != self.prediction.blocks]), None)

    @property
    def confidence(self) -> Confidence:
        """A calibration vouches for the simulated kernel, and not for another that was measured."""
        differs = self.is_stand_in or self.is_forced or self.other_blocks is not None
        level = self.prediction.confidence
        return "extrapolated" if differs and level == "calibrated" else level

    @cached_property
    def figures(self) -> dict[str, Any]:
        """A measured figure is the median of the rows. A pipe's time is a mean over the cores."""
        rows, prediction, times = self.measured, self.prediction, self.measured["duration"]
        measured, blocks = float(np.median(times)), next(map(int, known(rows["blocks"][:1])), None)
        predicted = (
            prediction.duration_us if self.has_duration else max(c.get("core", 0) for c in prediction.cores)
        )
        values = [self.operator, prediction.kernel, format_shapes(rows.inputs.shapes), rows.inputs.dtype]
        figures: list[Any] = [*values, len(rows), measured, float(times.min()), float(times.max()), predicted]
        figures += [predicted / measured - 1, self.confidence, blocks, prediction.blocks]
        for key in CORE_FIGURES:
            counted = known(rows[key])
            figures.append(float(np.median(counted)) if counted.size else None)
            figures.append(mean_of(prediction.cores, key))
        figures.append([end * (predicted / prediction.duration_us) for end in prediction.interval_us])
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

    def summary(self) -> dict[str, Any]:
        """All of the JSON but `rows`."""
        return {
            "format_version": FORMAT_VERSION,
            "platform": self.origin.chip.name,
            "soc": self.origin.chip.soc,
            "l2": self.origin.l2,
            "launch": self.origin.launch,
            "assumptions": self.assumptions,
            "warnings": self.warnings,
            "skipped": self.skipped,
            "other_operators": self.other_types,
            "launches": [group.figures for group in self.groups],
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """The `ROW_FIELDS` of each compared row, in the profile's order."""
        shared = {
            group.measured: {name: group.figures.get(name) for name in ROW_FIELDS} | {"launch": number}
            for number, group in enumerate(self.groups)
        }
        for name, kind, launch, duration in self.profile.rows():
            if launch in shared:
                yield {**shared[launch], "name": name, "type": kind, "measured_us": duration}


def stand_ins(groups: Sequence[Group]) -> list[tuple[str, str]]:
    """The vendor's name and npusim's, of each built-in operator among them."""
    return sorted(
        {("MatMul", "matmul") if g.operator == "matmul" else ("Add", "add") for g in groups if g.is_stand_in}
    )
