"""`npusim sweep`."""

import logging
from itertools import compress
from pathlib import Path

import click

from npusim.api.sweep import plot_sweep
from npusim.cli import common, ranges
from npusim.errors import InputError
from npusim.formats.sweep_table import STATES
from npusim.studies.sweeps.grid import chip_states
from npusim.studies.sweeps.journal import journal_path
from npusim.studies.sweeps.sweep import plan_sweep, run_sweep
from npusim.views.sweep.winners import points, remarks, winners


@click.command("sweep")
@click.argument("operator", metavar="OP")
@click.option(
    "--platform", required=True, multiple=True, metavar="P,P", help="Platforms, SoCs or YAML files."
)
@click.option("--shape", multiple=True, metavar="S", help="Such as 100000x16:512:16; may be repeated.")
@click.option("--dtype", multiple=True, metavar="D,D", help="For each shape, and each case that has none.")
@click.option("--cases", type=common.FILE, metavar="FILE", help="A CSV or YAML list, ATK, TTK or a profile.")
@common.encoding_option
@common.wrap_option
@click.option("--kernel", multiple=True, metavar="K,K", help="Only these kernels, which may be candidates.")
@click.option("--l2", metavar="cold,warm", help="How L2 starts; by default as --launch implies.")
@click.option("--launch", multiple=True, metavar="L,L", help="How it is timed: repeated, profiled or first.")
@ranges.attr_option
@ranges.set_option
@common.exact_option
@click.option(
    "--out", required=True, type=common.FILE, metavar="FILE", help="A .csv, .json or .parquet file."
)
@click.option("--plot", type=common.FILE, metavar="FILE", help="Draw the times as PNG, SVG or PDF.")
@click.option("--jobs", default=1, metavar="N", show_default=True, help="Local processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--resume", is_flag=True, help="Complete the interrupted sweep that was writing --out.")
def command(
    operator: str,
    platform: tuple[str, ...],
    shape: tuple[str, ...],
    dtype: tuple[str, ...],
    cases: Path | None,
    encoding: str | None,
    wrap: bool,
    kernel: tuple[str, ...],
    l2: str | None,
    launch: tuple[str, ...],
    attrs: tuple[str, ...],
    overrides: tuple[str, ...],
    exact: bool,
    out: Path,
    plot: Path | None,
    jobs: int,
    scheduler: str | None,
    resume: bool,
) -> None:
    """Simulate every kernel of OP over a grid, and mark the vendor's choice and the winner.

    --attr and --set take lists and ranges, such as tile=1024,2048, tile=256:4096:256 or tile=256:4096:x2.
    A point that fails becomes a row with its error. The exit status is 2 only if every point fails.
    """
    if plot:
        common.require_picture(plot)
    if cases and out.exists() and cases.exists() and out.samefile(cases):
        raise InputError(f"--out would replace the cases in {cases}")
    states = chip_states(l2, ",".join(launch) or None)
    evaluation, grid = plan_sweep(
        *(operator, ",".join(platform), list(shape), ",".join(dtype), cases, ",".join(kernel)),
        *(states, ranges.attributes(attrs, wrap), ranges.choices("--set", overrides), exact, encoding),
    )
    logging.getLogger("distributed.client").disabled = True  # its tracebacks say what our one line does
    try:
        with common.progress_bar(f"Sweeping {points(len(grid.points))}") as progress:
            results = run_sweep(evaluation, grid.points, out, resume, jobs, scheduler, progress)
    except KeyboardInterrupt:
        if journal_path(out).exists():
            click.echo(f"The finished points are in {journal_path(out)}; add --resume to go on.", err=True)
        raise

    columns = results.columns
    if not any(columns["winner"]):
        raise InputError(f"every point failed, as {out} lists; the first: {columns['error'][0]}")
    erring = set(compress(columns["point"], columns["error"]))
    failed = erring - set(compress(columns["point"], columns["winner"]))
    caches, launches = (" or ".join(dict.fromkeys(columns[name])) for name in STATES)
    title = f"{evaluation.operator.name}: {points(len(grid.points))}, simulated with a {caches} L2"
    title += f", as a {launches} launch"
    click.echo(f"{title}\n\n{winners(results)}\n")
    for note in grid.notes:
        click.echo(f"Note: {note}")
    for warning in remarks(results, "warnings"):
        click.echo(f"Warning, {warning}")
    click.echo(
        f"Wrote {len(columns['point']):,} rows to {out}"
        + (f"; {points(len(failed))} failed" if failed else "")
        + (f"; at {points(len(erring - failed))} only some kernels ran" if erring - failed else "")
    )
    for error in remarks(results, "error"):
        click.echo(f"npusim: failed, {error}", err=True)
    if plot:
        plot_sweep(results.frame(), plot)
