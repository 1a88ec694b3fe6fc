"""The work on one point, the same wherever it runs."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os.path import relpath
from pathlib import Path
from tempfile import TemporaryDirectory

from npusim.analysis.diagnosis import diagnose
from npusim.analysis.simulation import Simulation
from npusim.errors import InputError, NpusimError
from npusim.formats.sweep_table import ATTRIBUTE, FORMAT_VERSION, INTERVAL, OVERRIDE, TILING, Row, cell
from npusim.frontends.operator import Operator
from npusim.launch.launch import Launch, prepare
from npusim.launch.operators import OperatorLike, load_operator, operator_files
from npusim.launch.shapes import format_shapes
from npusim.platforms import Platform
from npusim.studies.sweeps.grid import Point
from npusim.version import __version__

_LOADING = threading.Lock()  # a file is in sys.modules while it loads, and a Dask worker has threads


@dataclass(frozen=True)
class OperatorFiles:
    """The user's files, the operator's own first, by their paths from its folder."""

    contents: dict[str, bytes]

    @property
    def is_python(self) -> bool:
        return next(iter(self.contents), "").lower().endswith(".py")

    def load(self) -> Operator:
        with _LOADING, TemporaryDirectory() as folder:
            paths = [Path(folder) / name for name in self.contents]
            for path, data in zip(paths, self.contents.values(), strict=True):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
            return load_operator(paths[0])


@dataclass(frozen=True)
class Evaluation:
    """What all points of a sweep share. Called with a point, it returns a row for each kernel."""

    source: OperatorLike | OperatorFiles
    platforms: Sequence[Platform]
    kernels: Sequence[str]  # those that the user names, if any
    exact: bool

    @cached_property
    def operator(self) -> Operator:
        return self.source.load() if isinstance(self.source, OperatorFiles) else load_operator(self.source)

    @property
    def files(self) -> list[Path]:
        return [] if isinstance(self.source, OperatorFiles) else operator_files(self.source)

    def read_files(self) -> OperatorFiles:
        paths = self.files
        try:
            return OperatorFiles({relpath(path, paths[0].parent): path.read_bytes() for path in paths})
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None

    def __getstate__(self) -> dict[str, object]:
        """Another process loads the operator itself, as pickle cannot send the functions of a user's file."""
        return {name: value for name, value in vars(self).items() if name != "operator"}

    def __call__(self, point: Point) -> list[Row]:
        try:
            launch = self.prepare(point)
            kernels = self.kernels_for(launch)
        except (Exception, SystemExit) as error:
            return self.failure(point, describe(error))
        common = self._common(point)
        rows: list[Row] = [
            common
            | {"kernel": kernel, "vendor_choice": kernel == launch.selected}
            | self._outcome(point, launch, kernel)
            for kernel in kernels
        ]
        if timed := [row for row in rows if "error" not in row]:
            best = min(timed, key=lambda row: (row["duration_us"], not row["vendor_choice"]))
            best["winner"] = True
            for row in timed:
                row["regret"] = row["duration_us"] / best["duration_us"] if best["duration_us"] else 1.0
        return rows

    def failure(self, point: Point, message: str) -> list[Row]:
        return [self._common(point) | {"error": cell(message)}]

    def prepare(self, point: Point) -> Launch:
        attrs = {**point.setting.attrs, **point.attrs}
        return prepare(self.operator, self._chip(point), point.shapes, point.dtype, "auto", attrs)

    def kernels_for(self, launch: Launch) -> Sequence[str]:
        """Those that the user names, or else all that serve the call and are not candidates."""
        if self.kernels:
            return self.kernels
        kernels = self.operator.kernels
        serving = [name for name, each in kernels.items() if each.serves is None or each.serves(launch.call)]
        usual = [name for name in serving if not kernels[name].candidate] or serving
        return usual if launch.selected in serving else [launch.selected, *usual]

    def simulate(self, point: Point, launch: Launch) -> Simulation:
        warm, mode = point.setting.state
        return Simulation(launch, launch.sound_program(), warm, self.exact, mode)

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
            "l2": "warm" if setting.state[0] else "cold",
            "launch": setting.state[1],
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

    def _outcome(self, point: Point, launch: Launch, kernel: str) -> Row:
        try:
            result = self.simulate(point, launch.with_kernel(kernel))
            timed = result.timed
            return {
                "duration_us": result.duration_us,
                **dict(zip(INTERVAL, result.interval_us, strict=True)),
                "bottleneck": result.bottleneck,
                "cause": diagnose(timed.program, timed.hardware, timed.timing, timed.launch).cause,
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
