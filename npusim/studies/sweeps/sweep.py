"""Running a sweep, and loading one back."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from npusim.errors import InputError, unknown
from npusim.files.atomic import as_path
from npusim.formats.cases import CasesLike
from npusim.formats.sweep_table import Row, SweepTable, check_destination, read_table, write_table
from npusim.frontends.operator import Operator
from npusim.launch.operators import OperatorLike, load_operator
from npusim.progress import Progress
from npusim.studies.pool import Lost, check_jobs, run_in_processes
from npusim.studies.sweeps import journal
from npusim.studies.sweeps.cluster import require_dask, run_on_cluster
from npusim.studies.sweeps.evaluation import Evaluation
from npusim.studies.sweeps.grid import (
    Grid,
    Names,
    Platforms,
    Point,
    Shapes,
    State,
    build_grid,
    chip_states,
    several,
)
from npusim.studies.sweeps.identity import digest, identify

if TYPE_CHECKING:
    from pandas import DataFrame


def sweep(
    operator: OperatorLike,
    *,
    platform: Platforms,
    shape: Shapes | None = None,
    dtype: object = None,
    cases: CasesLike | None = None,
    kernel: str | Iterable[str] | None = None,
    l2: Names = None,
    overrides: Mapping[str, object] | None = None,
    exact: bool = False,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **attrs: object,
) -> "DataFrame":
    """Simulate every kernel of an `operator` at every point of a grid, and return a row for each.

    `platform`, `shape`, `dtype`, `kernel`, `l2` and `launch` take a value or a list, and an extent may be a
    `range`. So does each platform key in `overrides`, and each attribute among the other keywords, `attrs`.
    `cases` holds more points: a file, in `encoding` if that is unusual, or a list of dicts with a shape and
    perhaps a dtype and attributes. What was left out of them is in the table's `attrs["notes"]`.

    A point that fails has its cause in the column `error`. With `out`, finished points reach the disk as they
    come, and `resume` completes an interrupted sweep. `jobs` uses local processes, and `scheduler` a Dask
    cluster. `progress` is called with the points done and their total. `exact` is as in `simulate`.

    >>> table = sweep("add", platform="a2", shape=65536, dtype="fp16", tile=[1024, 4096], buffers=[1, 2])
    >>> table["attr_tile"].tolist()
    [1024, 1024, 4096, 4096]
    """
    found = load_operator(operator)
    states = chip_states(l2, _take(found, attrs, "launch", "launch_mode"))
    encoding = take_encoding(found, attrs)
    evaluation, grid = plan_sweep(
        operator, platform, shape, dtype, cases, kernel, states, attrs, overrides, exact, encoding
    )
    path = None if out is None else as_path(out)
    frame = run_sweep(evaluation, grid.points, path, resume, jobs, scheduler, progress).frame()
    if grid.notes:
        frame.attrs["notes"] = grid.notes
    return frame


def load_sweep(path: str | PathLike[str], encoding: str | None = None) -> "DataFrame":
    """The table that a sweep stored as CSV, JSON or Parquet, or the points so far in its `.partial` file.

    `path` names the file, and `encoding` that of a CSV which a spreadsheet saved as, say, cp1252.

    >>> load_sweep("sweep.csv").query("vendor_choice and not winner")  # doctest: +SKIP
    """
    file = as_path(path)
    return (
        SweepTable(journal.read_journal(file))
        if file.suffix == journal.SUFFIX
        else read_table(file, encoding)
    ).frame()


def plan_sweep(
    operator: OperatorLike,
    platform: Platforms,
    shape: Shapes | None,
    dtype: object,
    cases: CasesLike | None,
    kernel: str | Iterable[str] | None,
    states: Sequence[State],
    attrs: Mapping[str, object],
    overrides: Mapping[str, object] | None,
    exact: bool,
    encoding: str | None,
) -> tuple[Evaluation, Grid]:
    """Check every option. Nothing is simulated yet."""
    found = load_operator(operator)
    kernels = chosen_kernels(found, kernel)
    grid = build_grid(found, platform, shape, dtype, cases, attrs, overrides, states, encoding)
    return Evaluation(operator, grid.platforms, kernels, exact), grid


def run_sweep(
    evaluation: Evaluation,
    points: Sequence[Point],
    out: Path | None,
    resume: bool,
    jobs: int,
    scheduler: str | None,
    progress: Progress | None,
) -> SweepTable:
    _check_running(out, resume, jobs, scheduler)
    if progress and not callable(progress):
        raise InputError(f"progress is a function of the points done and their total, not {progress!r}")
    identity = identify(evaluation, points)
    stamp = digest(identity.items())
    stored: dict[int, list[Row]] = {}
    if resume and out and out.exists() and not journal.journal_path(out).exists():
        table = read_table(out)
        stored = _finished_points(table, stamp, out)
        if stored.keys() == set(range(len(points))):
            return table

    with ExitStack() as stack:
        file, done = None, dict[int, bytes]()
        if out:
            file, done = stack.enter_context(
                journal.open_journal(journal.journal_path(out), identity, resume)
            )

        def record(index: int, rows: list[Row], *, final: bool = True) -> None:
            done[index] = journal.encode(
                index, [row | {"point": index, "sweep_digest": stamp} for row in rows]
            )
            if file and final:
                file.write(done[index])
                file.flush()

        for index in stored.keys() & range(len(points)):
            record(index, stored[index])
        left = [index for index in range(len(points)) if index not in done]
        report = progress or (lambda *_: None)
        report(len(done), len(points))
        with closing(_run(evaluation, [points[index] for index in left], jobs, scheduler)) as finished:
            for position, value in finished:
                index = left[position]
                if isinstance(value, Lost):
                    record(index, evaluation.failure(points[index], value.message), final=False)
                else:
                    record(index, value)
                report(len(done), len(points))
        table = SweepTable(journal.decode(done))
        if out:
            write_table(table, out)
    return table


def _finished_points(table: SweepTable, stamp: str, out: Path) -> dict[int, list[Row]]:
    """The rows of each point of a stored sweep. One that lost its workers deserves another try."""
    points: dict[int, list[Row]] = {}
    for row in table:
        if row["sweep_digest"] != stamp:
            raise InputError(
                f"cannot resume: {out} holds a sweep of another platform, grid, operator or setting; "
                "write to another file, or leave out --resume to replace it"
            )
        if row["error"] != Lost.message:
            points.setdefault(row["point"], []).append(row)
    return points


def _run(
    evaluation: Evaluation, points: Sequence[Point], jobs: int, scheduler: str | None
) -> Generator[tuple[int, list[Row] | Lost], None, None]:
    if scheduler is None or not points:
        return run_in_processes(evaluation, points, jobs)
    files = evaluation.read_files()
    return run_on_cluster(
        replace(evaluation, source=files) if files.is_python else evaluation, points, scheduler
    )


def _check_running(out: Path | None, resume: bool, jobs: int, scheduler: str | None) -> None:
    check_jobs(jobs)
    if scheduler is not None:
        if not isinstance(scheduler, str) or not scheduler.strip():
            raise InputError(f"the scheduler is an address such as tcp://127.0.0.1:8786, not {scheduler!r}")
        if jobs > 1:
            raise InputError("jobs and scheduler exclude each other; a cluster uses all of its workers")
        require_dask()
    if out:
        check_destination(out)
    elif resume:
        raise InputError("resume needs out, the file of the sweep to complete")


def chosen_kernels(operator: Operator, wanted: str | Iterable[str] | None) -> list[str]:
    """The kernels that the user names, as the operator spells them."""
    names = {name.lower(): name for name in operator.kernels}
    chosen = [str(name).strip().lower() for name in several(wanted)]
    for name in chosen:
        if name not in names and name not in operator.kernels:
            raise unknown("kernel", name, operator.kernels)
    return list(dict.fromkeys(names.get(name, name) for name in chosen))


def take_encoding(operator: Operator, keywords: dict[str, Any]) -> str | None:
    return cast(str | None, _take(operator, keywords, "encoding", "file_encoding"))


def _take(operator: Operator, keywords: dict[str, Any], *spellings: str) -> Any:
    """Remove an option from keywords. A spelling that names an attribute stays that attribute."""
    names = [name for name in spellings if name not in operator.attributes]
    return next((keywords.pop(name) for name in names if name in keywords), None)
