"""Whole-model profiles: `op_summary_*.csv` from msprof and `kernel_details.csv` from torch_npu."""

import re
import sys
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from npusim.formats.table import Table, fold, is_missing
from npusim.formats.tensors import Inputs, Skip, launch_inputs, operator_key
from npusim.frontends.plan import Shape
from npusim.launch.shapes import MAX_EXTENTS

PIPE_COLUMNS = {
    "scalar": "aiv_scalar_time(us)",
    "vector": "aiv_vec_time(us)",
    "mte2": "aiv_mte2_time(us)",
    "mte3": "aiv_mte3_time(us)",
}
OTHER_OPERATOR = "another operator"

_DURATION = ("Task Duration(us)", "Duration(us)")
_VECTOR_TASKS = ("aivectorcore", "aicore", "mixaiv", "aiv")  # the 310P's vector work is an AI_CORE task
_SHAPE = re.compile(r"(-?\d{1,19}(,-?\d{1,19})*)?")
_LEAST_CLOCK_SAMPLE_US = 10.0
_COUNTER_SLACK = 1.1


class Counters(Struct, gc=False):
    """A core's microseconds, in all and on each pipe that was counted."""

    core: float
    scalar: float | None
    vector: float | None
    mte2: float | None
    mte3: float | None


class Task(Struct, gc=False):
    """One row of a profile."""

    name: str
    type: str
    operator: str
    inputs: Inputs
    duration_us: float
    blocks: int | None = None
    counters: Counters | None = None
    clock_mhz: float | None = None


@dataclass
class Profile:
    """The rows that npusim has a launch for, and the others counted by reason."""

    tasks: list[Task] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    other_types: Counter[str] = field(default_factory=Counter)


def is_profile(names: Collection[str]) -> bool:
    return any(fold(name) in names for name in _DURATION) and ("optype" in names or "type" in names)


def read_profile(table: Table, operators: Mapping[str, str], into: Profile | None = None) -> Profile:
    """`operators` maps the `operator_key` of each wanted operator to its name."""
    profile = into or Profile()
    name, kind, duration = (
        table.column("Op Name", "Name"),
        table.require("OP Type", "Type"),
        table.require(*_DURATION),
    )
    described_by = [
        kind,
        table.column("Task Type", "Accelerator Core"),
        table.column("Input Shapes"),
        table.column("Input Data Types"),
    ]
    optional = _OptionalColumns(table)
    table.learn_decimal_mark([duration, *optional.columns])

    meanings: dict[tuple[str, ...], tuple[str, Inputs] | str] = {}
    for line, cells in table.rows():
        described = tuple(["" if column is None else cells[column] for column in described_by])
        meaning = meanings.get(described)
        if meaning is None:
            try:
                meaning = _meaning(operators, *(cell.strip() for cell in described))
            except Skip as skip:
                meaning = str(skip)
            except ValueError as error:
                raise table.error(line, str(error)) from None
            meanings[described] = meaning
        if isinstance(meaning, str):
            profile.skipped[meaning] += 1
            if meaning == OTHER_OPERATOR:
                profile.other_types[cells[kind].strip()] += 1
            continue
        measured = table.number(cells, duration, line)
        if measured is None or measured <= 0:
            profile.skipped["no measured time"] += 1
            continue
        task = Task(
            sys.intern(cells[kind if name is None else name].strip()),
            sys.intern(cells[kind].strip()),
            *meaning,
            measured,
        )
        optional.fill(task, cells, line)
        profile.tasks.append(task)
    return profile


def _meaning(
    operators: Mapping[str, str], kind: str, core: str, shapes: str, dtypes: str
) -> tuple[str, Inputs]:
    if is_missing(kind):
        raise Skip("no operator type; profile at level 1 or above")
    key = operator_key(kind)
    if key not in operators:
        raise Skip(OTHER_OPERATOR)
    if not is_missing(core) and fold(core) not in _VECTOR_TASKS:
        raise Skip("not run on the vector cores")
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


class _OptionalColumns:
    """Counters that cannot be true, which real profiles have, count as missing."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.columns = [
            table.column("Block Dim", "Block Num"),
            table.column("aiv_total_cycles"),
            table.column("aiv_time(us)"),
            *(table.column(name) for name in PIPE_COLUMNS.values()),
        ]

    def fill(self, task: Task, cells: list[str], line: int) -> None:
        number = self._table.number
        blocks, cycles, *times = [number(cells, column, line) for column in self.columns]
        task.blocks = int(blocks) if blocks and blocks > 0 else None
        most = task.duration_us * _COUNTER_SLACK
        if not times[0] or not 0 < times[0] <= most:
            return
        pipes = [time if time is not None and 0 <= time <= most else None for time in times[1:]]
        if pipes.count(None) < len(pipes):
            task.counters = Counters(times[0], *pipes)
        if cycles and task.blocks and times[0] >= _LEAST_CLOCK_SAMPLE_US:
            task.clock_mhz = cycles / times[0] / task.blocks
