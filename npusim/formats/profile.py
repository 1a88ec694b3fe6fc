"""Whole-model profiles: `op_summary_*.csv` from msprof and `kernel_details.csv` from torch_npu."""

import re
import sys
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import nan
from operator import itemgetter
from typing import cast

import numpy as np

from npusim.dtypes import Array
from npusim.formats.table import Table, fold, is_missing
from npusim.formats.tensors import MATMUL_KEYS, Inputs, Skip, launch_inputs, operator_key
from npusim.frontends.plan import Shape
from npusim.launch.shapes import MAX_EXTENTS

PIPE_COLUMNS = {
    "scalar": "aiv_scalar_time(us)",
    "vector": "aiv_vec_time(us)",
    "mte2": "aiv_mte2_time(us)",
    "mte3": "aiv_mte3_time(us)",
}
CORE_COLUMNS = {"core": "aiv_time(us)", **PIPE_COLUMNS}
CUBE_COLUMNS = {
    "core": ("aicore_time(us)", "aic_time(us)"),
    "scalar": ("aic_scalar_time(us)",),
    "mte2": ("aic_mte2_time(us)",),
    "mte3": ("aic_mte3_time(us)",),
    "mte1": ("aic_mte1_time(us)",),
    "mac": ("aic_mac_time(us)", "aic_cube_time(us)"),
    "fix": ("aic_fixpipe_time(us)",),
}
"""The last name is that of `msprof op`. In a mixed kernel, a figure that both kinds have is the vector's."""
CORE_FIGURES = tuple(CORE_COLUMNS | CUBE_COLUMNS)
FIGURES = ("duration", "blocks", "clock_mhz", *CORE_FIGURES)
OTHER_OPERATOR = "another operator"

_DURATION = ("Task Duration(us)", "Duration(us)")
_DESCRIBING = (("Task Type", "Accelerator Core"), ("Input Shapes",), ("Input Data Types",))
_BLOCKS = ("Block Dim", "Block Num")
_ON_VECTOR = (_BLOCKS, ("aiv_total_cycles",), *((name,) for name in CORE_COLUMNS.values()))
_ON_CUBE = (_BLOCKS, ("aic_total_cycles",), *(CUBE_COLUMNS.get(key, ()) for key in CORE_FIGURES))
_CUBE_TASKS = ("aicore", "mixaic", "aic")  # the 310P's vector work is an AI_CORE task too
_TASKS = ("aivectorcore", "mixaiv", "aiv", *_CUBE_TASKS)
_SHAPE = re.compile(r"(-?\d{1,19}(,-?\d{1,19})*)?")
_LEAST_CLOCK_SAMPLE_US = 10.0
_COUNTER_SLACK = 1.1


@dataclass(eq=False)
class Measured:
    """The rows of a profile that are one launch to npusim. `name` is the first row's.

    `values` has the `FIGURES` of each row in turn, with times in microseconds and NaN for what is missing.
    """

    operator: str
    inputs: Inputs
    name: str
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def __len__(self) -> int:
        return len(self.values) // len(FIGURES)

    def __getitem__(self, figure: str) -> Array:
        """One figure of every row, as a view."""
        return np.frombuffer(self.values)[FIGURES.index(figure) :: len(FIGURES)]


@dataclass
class Profile:
    """The rows that npusim has a launch for, and the others counted by reason. No row is an object."""

    launches: dict[tuple[str, Inputs], Measured] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    other_types: Counter[str] = field(default_factory=Counter)
    names: list[str] = field(default_factory=list)
    kinds: list[tuple[str, Measured]] = field(default_factory=list)  # each row's type and launch

    def rows(self) -> Iterator[tuple[str, str, Measured, float]]:
        """Each row's name, type, launch and duration, in the file's order."""
        durations = {launch: iter(launch["duration"].data) for launch in self.launches.values()}
        for name, (kind, launch) in zip(self.names, self.kinds, strict=True):
            yield name, kind, launch, next(durations[launch])


def is_profile(names: Collection[str]) -> bool:
    return any(fold(name) in names for name in _DURATION) and ("optype" in names or "type" in names)


def read_profile(tables: Iterable[Table], operators: Mapping[str, str]) -> Profile:
    """One profile from its slices. `operators` maps the `operator_key` of each wanted one to its name."""
    profile = Profile()
    if list(operators) == ["matmul"]:  # a model has many such shapes, and each takes seconds
        operators = dict.fromkeys(MATMUL_KEYS, operators["matmul"])
    for table in tables:
        _read_slice(table, operators, profile)
    for launch in profile.launches.values():
        _settle_counters(launch)
    return profile


def _read_slice(table: Table, operators: Mapping[str, str], profile: Profile) -> None:
    name, kind = table.column("Op Name", "Name"), table.require("OP Type", "Type")
    duration = table.require(*_DURATION)
    describing = [table.column(*names) for names in _DESCRIBING]
    describe = itemgetter(kind, *(-1 if column is None else column for column in describing))
    optional, on_cube = ([table.column(*names) for names in side] for side in (_ON_VECTOR, _ON_CUBE))
    table.learn_decimal_mark([duration, *optional, *on_cube])
    no_cube = [nan] * (len(on_cube) - len(optional))

    meanings: dict[tuple[str, ...], tuple[str, Measured | str]] = {}
    launches = dict(profile.launches)  # also those with no measured row yet
    for line, cells in table.rows():
        cells.append("")  # for the columns that the file lacks
        if (meaning := meanings.get(described := describe(cells))) is None:
            try:
                key = _meaning(operators, *(cell.strip() for cell in described))
                meaning = cells[kind].strip(), launches.setdefault(key, Measured(*key, ""))
            except Skip as skip:
                meaning = cells[kind].strip(), str(skip)
            except ValueError as error:
                raise table.error(line, str(error)) from None
            meanings[described] = meaning
        its_type, launch = meaning
        if isinstance(launch, str):
            profile.skipped[launch] += 1
            if launch == OTHER_OPERATOR:
                profile.other_types[its_type] += 1
        elif (measured := table.number(cells, duration, line) or 0) <= 0:
            profile.skipped["no measured time"] += 1
        else:
            profile.names.append(its_type if name is None else sys.intern(cells[name].strip()))
            profile.kinds.append(cast("tuple[str, Measured]", meaning))
            if not launch.values:
                launch.name, profile.launches[launch.operator, launch.inputs] = profile.names[-1], launch
            counters = table.numbers(cells, optional, line) + no_cube
            if fold(described[1]) in _CUBE_TASKS or (is_missing(described[1]) and not counters[2] > 0):
                counters = _with_cube(counters, table.numbers(cells, on_cube, line))
            launch.values.fromlist([measured, *counters])


def _with_cube(vector: list[float], cube: list[float]) -> list[float]:
    """Each has the blocks, the cycles and the `CORE_FIGURES`."""
    if not any(time > 0 for time in cube[3:]):
        return vector
    return vector[: len(_ON_VECTOR)] + cube[len(_ON_VECTOR) :] if vector[2] > 0 else cube


def _settle_counters(launch: Measured) -> None:
    """Turn the cycles that were read into a clock. Counters that cannot be true count as missing."""
    blocks, clock, core = launch["blocks"], launch["clock_mhz"], launch["core"]
    most = launch["duration"] * _COUNTER_SLACK
    blocks[blocks < 1] = np.nan
    core[(core <= 0) | (core > most)] = np.nan
    clock[(clock == 0) | (core < _LEAST_CLOCK_SAMPLE_US)] = np.nan
    clock /= core * blocks
    uncounted = np.ones(len(launch), bool)
    for key in CORE_FIGURES[1:]:
        times = launch[key]
        times[(times < 0) | (times > most) | np.isnan(core)] = np.nan
        uncounted &= np.isnan(times)
    core[uncounted] = np.nan


def _meaning(
    operators: Mapping[str, str], kind: str, core: str, shapes: str, dtypes: str
) -> tuple[str, Inputs]:
    if is_missing(kind):
        raise Skip("no operator type; profile at level 1 or above")
    key = operator_key(kind)
    if key not in operators:
        raise Skip(OTHER_OPERATOR)
    if not is_missing(core) and fold(core) not in _TASKS:
        raise Skip("not run on the vector cores or the cube cores")
    if is_missing(dtypes) or (is_missing(shapes) and (shapes or ";" in dtypes)):  # a lone scalar is empty
        raise Skip("no shapes or dtypes; profile at level 1 or above, with shapes recorded")
    tensors, types = shapes.strip('"').split(";"), dtypes.strip('"').split(";")
    if any(dtype.strip().isdigit() for dtype in types):
        raise Skip("corrupt input data types")
    if len(tensors) != len(types):
        raise ValueError(f"the row has {len(tensors)} input shapes, but {len(types)} input data types")
    present = [index for index, dtype in enumerate(types) if fold(dtype) not in ("dtundefined", "undefined")]
    inputs = launch_inputs(key, [_shape(tensors[i]) for i in present], [types[i] for i in present])
    return operators[key], inputs


def _shape(text: str) -> Shape:
    packed = re.sub(r"\s*,\s*", ",", text.strip())
    if not _SHAPE.fullmatch(packed) or packed.count(",") >= MAX_EXTENTS:
        raise ValueError(f"cannot read the input shape {text[:60]!r}; the profiler writes it like 512,4096")
    return tuple(map(int, packed.split(","))) if packed else ()
