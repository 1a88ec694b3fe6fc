"""`npusim correlate`."""

from pathlib import Path

import click

from npusim.api.correlate import correlate
from npusim.cli import common
from npusim.views.correlation import correlation_text


@click.command("correlate")
@click.argument("runs", type=common.FILE, required=False, metavar="[RUNS.yaml]")
@click.option(
    "--platform", metavar="P", help="Use this platform, such as a calibrated one, for its family's runs."
)
@click.option("--cube", is_flag=True, help="Use the bundled matmul runs, not those of the vector cores.")
@click.option("--all-pipes", is_flag=True, help="List every measured pipe, not only those over 20% of a run.")
@click.option("--plot", type=common.FILE, metavar="FILE", help="Draw predicted against measured.")
@common.exact_option
@common.json_option
def command(
    runs: Path | None,
    platform: str | None,
    cube: bool,
    all_pipes: bool,
    plot: Path | None,
    exact: bool,
    as_json: bool,
) -> None:
    """Set predictions beside times measured on real chips; by default, the bundled published runs."""
    if plot:
        common.require_picture(plot)
    with common.progress_bar("Simulating runs") as progress:
        correlation = correlate(runs, platform=platform, cube=cube, exact=exact, progress=progress)
    if plot:
        correlation.plot(plot)
    if as_json:
        common.print_json(correlation.to_dict())
    else:
        click.echo(correlation_text(correlation, all_pipes))
