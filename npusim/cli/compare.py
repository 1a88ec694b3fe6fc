"""`npusim compare`."""

from itertools import islice
from pathlib import Path
from typing import Any

import click
import msgspec

from npusim.api.compare import Comparison
from npusim.cli import common
from npusim.errors import InputError
from npusim.files.atomic import require_writable
from npusim.records.comparison import Compared
from npusim.studies.profiles.compare import compare_profile


@click.command("compare")
@click.argument("profile", type=common.FILE)
@click.option("--platform", required=True, metavar="P", help="The chip that the profile comes from.")
@click.option("--operator", metavar="OP", help="Compare only this operator, which may be your own .py file.")
@click.option("--shape", metavar="S", help="The shape, for a profile of msprof op.")
@click.option("--dtype", metavar="D", help="The dtype, for a profile of msprof op.")
@common.wrap_option
@click.option(
    "--kernel", default="auto", metavar="auto|NAME", help="Force a kernel where an operator has it."
)
@common.state_option
@common.launch_option
@common.attr_option
@common.set_option
@common.encoding_option
@common.exact_option
@click.option("--jobs", default=1, metavar="N", show_default=True, help="Local processes.")
@click.option("--plot", type=common.FILE, metavar="FILE", help="Draw the comparison as PNG, SVG or PDF.")
@click.option("--runs", type=common.FILE, metavar="FILE", help="Write the launches as runs for calibrate.")
@common.json_option
def command(
    profile: Path,
    wrap: bool,
    attrs: tuple[str, ...],
    overrides: tuple[str, ...],
    plot: Path | None,
    runs: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Put predicted beside measured time for each launch in PROFILE.

    PROFILE is op_summary_*.csv, kernel_details.csv, OpBasicInfo.csv, PipeUtilization.csv, or their folder.
    """
    if plot:
        common.require_picture(plot)
    if runs:
        if runs.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"{runs}: the name of a run file ends in .yaml")
        require_writable(runs)
    attributes, changes = common.attributes(attrs, wrap), common.pairs("--set", overrides)
    with common.progress_bar("Simulating the profile's launches") as progress:
        record = compare_profile(profile, attrs=attributes, overrides=changes, progress=progress, **options)
    comparison = Comparison(record)
    if runs:
        comparison.save_runs(runs)
    if plot:
        comparison.plot(plot)
    if as_json:
        _print_json(record)
    else:
        click.echo(comparison)


def _print_json(record: Compared) -> None:
    """The rows go out a batch at a time, since there may be millions. JSON is UTF-8 in any locale."""
    stream, rows = click.get_current_context().meta["json_stream"], record.rows()
    head = msgspec.json.format(msgspec.json.encode(record.summary())).removesuffix(b"\n}")
    click.echo(head + b',\n  "rows": [', stream, nl=False)
    separator = b"\n    "
    while batch := [*map(msgspec.json.encode, islice(rows, 10_000))]:
        click.echo(separator + b",\n    ".join(batch), stream, nl=False)
        separator = b",\n    "
    click.echo(b"\n  ]\n}", stream)
