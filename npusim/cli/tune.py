"""`npusim tune`."""

from typing import Any

import click

from npusim.api.tune import Tuning
from npusim.cli import common, ranges
from npusim.launch.state import launch_state
from npusim.studies.tuning.tune import Request, run_tuning


@click.command("tune")
@click.argument("operator", metavar="OP")
@click.option("--platform", required=True, metavar="P", help="A platform, an SoC or a YAML file.")
@click.option(
    "--shape", multiple=True, metavar="S", help="Such as 4096x4096; may be repeated, or have a range."
)
@click.option("--dtype", multiple=True, metavar="D,D", help="For each shape, and each case that has none.")
@click.option(
    "--cases", type=common.FILE, metavar="FILE", help="A list as for sweep; it may give each a weight."
)
@common.encoding_option
@common.wrap_option
@click.option("--kernel", multiple=True, metavar="K,K", help="Only these kernels, which may be candidates.")
@common.state_option
@common.launch_option
@ranges.attr_option
@ranges.set_option
@common.exact_option
@click.option(
    "--budget", type=int, metavar="N", help="The most launches; by default a quarter of the points."
)
@click.option("--check", is_flag=True, help="Check each winner for hazards, and against the reference.")
@click.option("--jobs", default=1, metavar="N", show_default=True, help="Local processes.")
@common.json_option
def command(
    shape: tuple[str, ...],
    dtype: tuple[str, ...],
    wrap: bool,
    kernel: tuple[str, ...],
    l2: str | None,
    mode: str | None,
    attrs: tuple[str, ...],
    overrides: tuple[str, ...],
    as_json: bool,
    **others: Any,
) -> int:
    """Find the fastest attributes, kernel and core count of OP.

    It searches the lists and ranges that you give, such as --attr tile=256:16384:256 --set cores=8,24,48.
    Without any, it searches the ranges that the operator declares, and some core counts.
    """
    request = Request(
        shape=list(shape),
        dtype=",".join(dtype),
        kernel=",".join(kernel),
        state=launch_state(l2, mode),
        attrs=ranges.attributes(attrs, wrap),
        overrides=ranges.choices("--set", overrides),
        **others,
    )
    with common.progress_bar("Tuning") as progress:
        tuning = Tuning(**vars(run_tuning(request, progress)))
    if as_json:
        common.print_json(tuning.to_dict())
    else:
        click.echo(tuning)
    return 0 if tuning.ok else common.FAULT_FOUND
