"""The files of `msprof op`, which profiles one launch: OpBasicInfo.csv and PipeUtilization.csv."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from os import PathLike

from npusim.analysis.simulation import Simulation
from npusim.errors import InputError
from npusim.files.atomic import as_path, write_text
from npusim.formats.profile import CORE_COLUMNS, PIPE_COLUMNS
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
    return "blockid" in names and "aivtimeus" in names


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
    """For each vector core, microseconds under the keys of `CORE_COLUMNS`. A missing figure is left out."""
    block, sub = table.require("block_id"), table.column("sub_block_id")
    columns = {key: table.column(name) for key, name in CORE_COLUMNS.items()}
    table.learn_decimal_mark(columns.values())
    cores: dict[object, dict[str, float]] = {}
    for line, cells in table.rows():
        figures = {key: table.number(cells, column, line) for key, column in columns.items()}
        if not figures["core"]:  # a cube core
            continue
        if any(value is not None and value < 0 for value in figures.values()):
            raise table.error(line, "a time is negative")
        core = (table.number(cells, block, line), "" if sub is None else fold(cells[sub]))
        if core in cores:
            raise table.error(
                line, f"block {cells[block].strip()} appears twice; keep the rows of one launch"
            )
        cores[core] = {key: value for key, value in figures.items() if value is not None}
    if not cores:
        raise InputError(f"{table.path} has no vector core with an aiv_time(us)")
    return list(cores.values())


def simulated_cores(result: Simulation) -> Iterator[dict[str, float]]:
    """The same figures for a simulated launch."""
    for core in result.timed.timing.cores:
        times_ps = (core.end_ps - core.start_ps, *core.busy_ps)
        yield {key: time_ps / PS_PER_US for key, time_ps in zip(CORE_COLUMNS, times_ps, strict=True)}


def write_pipe_utilization(result: Simulation, path: str | PathLike[str]) -> None:
    """A row for each core, spelt as the profiler spells it: NA for what is not known, and a last comma."""
    names, lines = _HEADER.split(","), [f"{_HEADER},\n"]
    for block, core in enumerate(simulated_cores(result)):
        cells = {"block_id": str(block), "sub_block_id": "vector0"}
        cells["aiv_total_cycles"] = str(round(core["core"] * result.timed.hardware.clock_mhz))
        cells |= {name: f"{core[key]:.6f}" for key, name in CORE_COLUMNS.items()}
        for key, name in PIPE_COLUMNS.items():
            cells[name.replace("time(us)", "ratio")] = f"{core[key] / (core['core'] or 1):.6f}"
        lines.append("".join(f"{cells.get(name, 'NA')}," for name in names) + "\n")
    write_text(as_path(path), "".join(lines))
