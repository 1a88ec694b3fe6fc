"""`npusim diff`."""

from pathlib import Path

import click

from npusim.api.diff import diff
from npusim.cli import common
from npusim.errors import InputError


@click.command("diff")
@click.argument("before", type=common.FILE)
@click.argument("after", type=common.FILE)
@click.option(
    "--max-slowdown",
    metavar="PERCENT",
    help="Exit with status 1 if a launch is slower by more, or no longer runs.",
)
@common.encoding_option
@common.json_option
def command(before: Path, after: Path, max_slowdown: str | None, encoding: str | None, as_json: bool) -> int:
    """Say what changed between two results or two sweeps, and whether the model is sure of it.

    A result is what `npusim run --json --explain` prints, and a sweep is what `npusim sweep --out` writes.
    """
    try:
        limit = None if max_slowdown is None else float(max_slowdown.strip().removesuffix("%"))
    except ValueError:
        raise InputError(f"--max-slowdown takes a percentage, such as 5%, not {max_slowdown!r}") from None
    difference = diff(before, after, max_slowdown_percent=limit, encoding=encoding)
    if as_json:
        common.print_json(difference.to_dict())
    else:
        click.echo(difference)
    return 0 if difference.ok else common.FAULT_FOUND
