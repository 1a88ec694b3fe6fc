"""The work on one point, the same wherever it runs."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from npusim.analysis.simulation import Simulation
from npusim.errors import NpusimError
from npusim.files.text import read_text
from npusim.formats.sweep_table import ATTRIBUTE, FORMAT_VERSION, TILING, Row, cell
from npusim.frontends.operator import Operator
from npusim.launch.launch import Launch, prepare
from npusim.launch.operators import MAX_SOURCE_BYTES, OperatorLike, load_operator
from npusim.launch.shapes import format_shapes
from npusim.platforms import Platform
from npusim.studies.sweeps.grid import Point
from npusim.version import __version__

_LOADING = threading.Lock()  # a file is in sys.modules while it loads, and a Dask worker has threads


@dataclass(frozen=True)
class OperatorFile:
    """A user's `.py` file, for a machine that does not have it."""

    name: str
    text: str

    def load(self) -> Operator:
        with _LOADING, TemporaryDirectory() as folder:
            (Path(folder) / self.name).write_text(self.text, encoding="utf-8")
            return load_operator(Path(folder) / self.name)


@dataclass(frozen=True)
class Evaluation:
    """What all points of a sweep share. Called with a point, it returns a row for each kernel."""

    source: OperatorLike | OperatorFile
    platforms: Sequence[Platform]
    kernels: Sequence[str]
    attrs: Mapping[str, object]
    warm: bool
    exact: bool

    @cached_property
    def operator(self) -> Operator:
        return self.source.load() if isinstance(self.source, OperatorFile) else load_operator(self.source)

    @cached_property
    def file(self) -> OperatorFile | None:
        """The user's file that defines the operator, if there is one."""
        if (
            isinstance(self.source, str | PathLike)
            and (path := Path(str(self.source).strip())).suffix.lower() == ".py"
        ):
            return OperatorFile(path.name, read_text(path, MAX_SOURCE_BYTES))
        return None

    @cached_property
    def _digests(self) -> list[str]:
        return [platform.digest for platform in self.platforms]

    def __getstate__(self) -> dict[str, object]:
        """Another process loads the operator itself, as pickle cannot send the functions of a user's file."""
        return {name: value for name, value in vars(self).items() if name != "operator"}

    def __call__(self, point: Point) -> list[Row]:
        try:
            selected = self._prepare(point, "auto").selected
        except (Exception, SystemExit) as error:
            return self.failure(point, describe(error))
        common = self._common(point)
        rows: list[Row] = [
            common | {"kernel": kernel, "vendor_choice": kernel == selected} | self._outcome(point, kernel)
            for kernel in self.kernels
        ]
        if timed := [row for row in rows if "error" not in row]:
            best = min(timed, key=lambda row: (row["duration_us"], not row["vendor_choice"]))
            best["winner"] = True
            for row in timed:
                row["regret"] = row["duration_us"] / best["duration_us"] if best["duration_us"] else 1.0
        return rows

    def failure(self, point: Point, message: str) -> list[Row]:
        return [self._common(point) | {"error": cell(message)}]

    def _prepare(self, point: Point, kernel: str) -> Launch:
        chip, attrs = self.platforms[point.platform], {**self.attrs, **point.attrs}
        return prepare(self.operator, chip, point.shapes, point.dtype, kernel, attrs)

    def _common(self, point: Point) -> Row:
        chip = self.platforms[point.platform]
        return {
            "operator": cell(self.operator.name),
            "platform": cell(chip.name),
            "dtype": point.dtype,
            "shape": cell(format_shapes(point.shapes)),
            "l2": "warm" if self.warm else "cold",
            "case": cell(point.case),
            **{ATTRIBUTE + name: cell(value) for name, value in {**self.attrs, **point.attrs}.items()},
            "vendor_choice": False,
            "winner": False,
            "soc": chip.soc,
            "platform_digest": self._digests[point.platform],
            "npusim_version": __version__,
            "format_version": FORMAT_VERSION,
        }

    def _outcome(self, point: Point, kernel: str) -> Row:
        try:
            launch = self._prepare(point, kernel)
            result = Simulation(launch, launch.sound_program(), self.warm, self.exact)
            return {
                "duration_us": result.duration_us,
                "bottleneck": result.bottleneck,
                "confidence": result.confidence,
                **{f"{pipe}_us": busy for pipe, busy in result.pipes.items()},
                "l2_hit_rate": cell(result.l2_hit_rate),
                **{f"{TILING}{name}": cell(value) for name, value in result.tiling.items()},
                "warnings": cell(" | ".join(result.warnings)),
            }
        except (Exception, SystemExit) as error:  # one point must not end a sweep of hours
            return {"error": cell(describe(error))}


def describe(error: BaseException) -> str:
    """An error as one line."""
    message = str(error) if isinstance(error, NpusimError) else f"{type(error).__name__}: {error}"
    return " ".join(message.split())
