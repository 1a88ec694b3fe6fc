"""The work on one point, the same wherever it runs."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from npusim.analysis.simulation import Simulation
from npusim.errors import InputError, NpusimError
from npusim.files.text import read_text
from npusim.formats.sweep_table import ATTRIBUTE, FORMAT_VERSION, OVERRIDE, TILING, Row, cell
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

    def __getstate__(self) -> dict[str, object]:
        """Another process loads the operator itself, as pickle cannot send the functions of a user's file."""
        return {name: value for name, value in vars(self).items() if name != "operator"}

    def __call__(self, point: Point) -> list[Row]:
        try:
            selected = self.prepare(point).selected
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

    def prepare(self, point: Point, kernel: str | None = None) -> Launch:
        """With the tiling rule's kernel, unless one is named."""
        attrs = {**point.setting.attrs, **point.attrs}
        return prepare(self.operator, self._chip(point), point.shapes, point.dtype, kernel or "auto", attrs)

    def simulate(self, point: Point, kernel: str) -> Simulation:
        launch = self.prepare(point, kernel)
        return Simulation(launch, launch.sound_program(), point.setting.l2 == "warm", self.exact)

    def _chip(self, point: Point) -> Platform:
        return self.platforms[point.platform].override(point.setting.overrides)

    def _common(self, point: Point) -> Row:
        chip, setting, digest = self.platforms[point.platform], point.setting, None
        with suppress(InputError):  # an override that the platform refuses
            digest = self._chip(point).digest
        attrs = {**self.operator.attributes, **setting.attrs, **point.attrs}
        return {
            "operator": cell(self.operator.name),
            "platform": cell(chip.name),
            "dtype": point.dtype,
            "shape": cell(format_shapes(point.shapes)),
            "l2": setting.l2,
            "case": cell(point.case),
            **{ATTRIBUTE + name: cell(value) for name, value in attrs.items()},
            **{OVERRIDE + key: cell(value) for key, value in setting.overrides.items()},
            "vendor_choice": False,
            "winner": False,
            "soc": chip.soc,
            "platform_digest": digest,
            "npusim_version": __version__,
            "format_version": FORMAT_VERSION,
        }

    def _outcome(self, point: Point, kernel: str) -> Row:
        try:
            result = self.simulate(point, kernel)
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
