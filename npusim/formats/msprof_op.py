"""The files of `msprof op`, which profiles one launch: OpBasicInfo.csv and PipeUtilization.csv."""

from collections.abc import Collection
from dataclasses import dataclass
from operator import itemgetter
from os import PathLike

from npusim.analysis.simulation import Simulation
from npusim.errors import InputError
from npusim.files.atomic import as_path, write_text
from npusim.formats.profile import CORE_COLUMNS, CUBE_COLUMNS
from npusim.formats.table import Table, fold
from npusim.timing.costs import PS_PER_US

BASIC_INFO, PIPE_UTILIZATION = "OpBasicInfo", "PipeUtilization"

_HEADER = (
    "block_id,sub_block_id,aic_time(us),aic_total_cycles,aic_cube_time(us),aic_cube_ratio,"
    "aic_scalar_time(us),aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,"
    "aic_mte3_time(us),aic_mte3_ratio,aic_mte3_active_bw(GB/s),aic_fixpipe_time(us),aic_fixpipe_ratio,"
    "aic_fixpipe_active_bw(GB/s),aic_icache_miss_rate,aiv_time(us),aiv_total_cycles,aiv_vec_time(us),"
    "aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),aiv_mte2_ratio,"
    "aiv_mte2_active_bw(GB/s),aiv_mte3_time(us),aiv_mte3_ratio,aiv_mte3_active_bw(GB/s),"
    "aiv_icache_miss_rate,aic_mte1_active_bw(GB/s),aic_mte2_active_bw(GB/s)"
)


@dataclass(frozen=True)
class BasicInfo:
    name: str
    duration_us: float
    blocks: int | None
    clock_mhz: float | None
    rated_mhz: float | None


def is_basic_info(names: Collection[str]) -> bool:
    """Its first columns are named as in `op_summary`, but it has no task type and no start time."""
    return {"opname", "taskdurationus"} <= set(names) and any(n in names for n in ("currentfreq", "pid"))


def is_pipe_utilization(names: Collection[str]) -> bool:
    return "blockid" in names and ("aivtimeus" in names or "aictimeus" in names)


def read_basic_info(table: Table) -> BasicInfo:
    name, duration = table.require("Op Name"), table.require("Task Duration(us)")
    columns = [
        duration,
        table.column("Block Dim", "Block Num"),
        *map(table.column, ("Current Freq", "Rated Freq")),
    ]
    table.learn_decimal_mark(columns)
    found = None
    for line, cells in table.rows():
        if found:
            raise table.error(line, "a second launch; keep the one row that the shape belongs to")
        measured, *others = (table.number(cells, column, line) for column in columns)
        if measured is None or measured <= 0:
            raise table.error(line, f"the launch has no measured time: {cells[duration].strip()[:40]!r}")
        blocks, *clocks = (value if value and value > 0 else None for value in others)
        found = BasicInfo(cells[name].strip(), measured, int(blocks) if blocks else None, *clocks)
    if found is None:
        raise InputError(f"{table.path} has no launch")
    return found


def read_pipe_utilization(table: Table) -> list[dict[str, float]]:
    """For each core, microseconds under the keys of `CORE_FIGURES`. A missing figure is left out."""
    block, sub = table.require("block_id"), table.column("sub_block_id")
    vector = {key: table.column(name) for key, name in CORE_COLUMNS.items()}
    cube = {key: table.column(*names) for key, names in CUBE_COLUMNS.items()}
    table.learn_decimal_mark([*vector.values(), *cube.values()])
    cores: dict[object, dict[str, float]] = {}
    cubes: dict[object, dict[str, float]] = {}
    for line, cells in table.rows():
        columns, found = (vector, cores) if table.number(cells, vector["core"], line) else (cube, cubes)
        figures = {key: table.number(cells, column, line) for key, column in columns.items()}
        if not figures["core"]:
            continue
        if any(value is not None and value < 0 for value in figures.values()):
            raise table.error(line, "a time is negative")
        core = (table.number(cells, block, line), "" if sub is None else fold(cells[sub]))
        if core in found:
            raise table.error(
                line, f"block {cells[block].strip()} appears twice; keep the rows of one launch"
            )
        found[core] = {key: value for key, value in figures.items() if value is not None}
    if not (cores or cubes):
        raise InputError(f"{table.path} has no core with an aiv_time(us) or an aic_time(us)")
    return _together(list(cores.values()), list(cubes.values()))


def _together(vectors: list[dict[str, float]], cubes: list[dict[str, float]]) -> list[dict[str, float]]:
    """In a mixed kernel, a figure that both kinds of core have is the vector cores'."""
    shared = CORE_COLUMNS if vectors else ()
    return vectors + [{key: time for key, time in core.items() if key not in shared} for core in cubes]


def _simulated(result: Simulation, kind: str) -> list[dict[str, float]]:
    return [
        {"core": (timing.end_ps - timing.start_ps) / PS_PER_US}
        | {row.label: timing.busy_ps[row.pipe] / PS_PER_US for row in core.kind.pipes}
        for core, timing in zip(result.timed.program.cores, result.timed.timing.cores, strict=True)
        if core.kind.name == kind
    ]


def simulated_cores(result: Simulation) -> list[dict[str, float]]:
    """The same figures for a simulated launch."""
    return _together(_simulated(result, "vector"), _simulated(result, "cube"))


def write_pipe_utilization(result: Simulation, path: str | PathLike[str]) -> None:
    """A row for each core, spelt as the profiler spells it: NA for what is not known, and a last comma."""
    names, lines = _HEADER.split(","), [f"{_HEADER},\n"]
    vectors, cubes = _simulated(result, "vector"), _simulated(result, "cube")
    each, on_cube = len(vectors) // len(cubes) if cubes else 1, {k: v[-1] for k, v in CUBE_COLUMNS.items()}
    rows = [(block, "cube0", "aic", on_cube, core) for block, core in enumerate(cubes)]
    rows += [(at // each, f"vector{at % each}", "aiv", CORE_COLUMNS, core) for at, core in enumerate(vectors)]
    for block, sub_block, prefix, columns, core in sorted(rows, key=itemgetter(0, 1)):
        cells = {"block_id": str(block), "sub_block_id": sub_block}
        cells[f"{prefix}_total_cycles"] = str(round(core["core"] * result.timed.hardware.clock_mhz))
        for key, time_us in core.items():
            cells[columns[key]] = f"{time_us:.6f}"
            cells[columns[key].replace("time(us)", "ratio")] = f"{time_us / (core['core'] or 1):.6f}"
        lines.append("".join(f"{cells.get(name, 'NA')}," for name in names) + "\n")
    write_text(as_path(path), "".join(lines))
