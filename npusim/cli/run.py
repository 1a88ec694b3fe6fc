"""`npusim run`."""

from pathlib import Path

import click

from npusim.cli import common
from npusim.files.atomic import require_writable
from npusim.launch.launch import is_warm, prepare
from npusim.launch.result import Result
from npusim.views.summary import run_summary


@click.command("run")
@click.argument("operator", metavar="OP")
@click.option("--platform", required=True, metavar="P", help="A platform, an SoC or a YAML file.")
@click.option("--shape", required=True, metavar="S", help="Such as 100000x100; join several inputs with ';'.")
@click.option("--dtype", required=True, metavar="D", help="Such as float32, fp16 or DT_BF16.")
@common.wrap_option
@click.option(
    "--kernel", default="auto", metavar="auto|NAME", help="Force a kernel, whatever the tiling picks."
)
@common.l2_option
@common.attr_option
@common.set_option
@common.exact_option
@click.option("--plot", type=common.FILE, metavar="FILE", help="Draw the timeline as PNG, SVG or PDF.")
@common.json_option
def command(
    operator: str,
    platform: str,
    shape: str,
    dtype: str,
    wrap: bool,
    kernel: str,
    l2: str,
    attrs: tuple[str, ...],
    overrides: tuple[str, ...],
    exact: bool,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Simulate one launch of OP: a bundled operator or your own .py file."""
    if plot:
        require_writable(plot)
    warm = is_warm(l2)
    launch = prepare(
        operator,
        platform,
        shape,
        dtype,
        kernel,
        common.attributes(attrs, wrap),
        common.pairs("--set", overrides),
    )
    result = Result(launch, launch.sound_program(), warm, exact)
    if plot:
        result.plot(plot)
    if as_json:
        common.print_json(result.to_dict())
    else:
        click.echo(run_summary(result))
