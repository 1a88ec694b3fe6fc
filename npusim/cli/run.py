"""`npusim run`."""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from npusim.api.result import Result
from npusim.cli import common
from npusim.errors import InputError
from npusim.files.atomic import require_writable
from npusim.launch.launch import Launch, is_warm, prepare
from npusim.views.listing import program_listing
from npusim.views.summary import run_summary

_LONG_INSTRUCTIONS = 400_000


def _window(context: click.Context, option: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        start, end = text.split(":")
        return float(start or 0), float(end or math.inf)
    except ValueError:
        raise InputError(f"--window takes START:END in microseconds, like 2:10, not {text!r}") from None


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
@click.option("--explain", is_flag=True, help="Add the critical path and each pipe's stalls by cause.")
@click.option("--program", "listing", is_flag=True, help="Add a listing of each core's instructions.")
@click.option("--check", is_flag=True, help="Look for hazards, and compare a run on data with the reference.")
@click.option("--seed", default=0, show_default=True, help="The seed of the data for --check.")
@click.option("--plot", type=common.FILE, metavar="FILE", help="Draw the run as PNG, SVG or PDF.")
@click.option("--view", type=click.Choice(["timeline", "cores", "bandwidth"]), help="What to draw.")
@click.option("--core", type=int, help="The core to draw; by default the last to end.")
@click.option(
    "--window", "window_us", callback=_window, metavar="START:END", help="The microseconds to draw."
)
@click.option("--beside", multiple=True, metavar="KERNEL", help="Draw another kernel on the same time axis.")
@click.option(
    "--trace", type=common.FILE, metavar="FILE", help="Write a trace for Perfetto or MindStudio Insight."
)
@click.option(
    "--pipe-utilization", type=common.FILE, metavar="FILE", help="Write the profiler's per-core CSV."
)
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
    explain: bool,
    listing: bool,
    check: bool,
    seed: int,
    plot: Path | None,
    trace: Path | None,
    pipe_utilization: Path | None,
    as_json: bool,
    **picture: Any,
) -> int:
    """Simulate one launch of OP: a bundled operator or your own .py file."""
    picture = {name: value for name, value in picture.items() if value not in (None, ())}
    if plot:
        common.require_picture(plot)
    elif picture:
        raise InputError("--view, --core, --window and --beside shape a picture; add --plot FILE")
    for path in filter(None, (trace, pipe_utilization)):
        require_writable(path)
    warm, given = is_warm(l2), common.attributes(attrs, wrap)
    launch = prepare(operator, platform, shape, dtype, kernel, given, common.pairs("--set", overrides))
    report = None
    if check:
        from npusim.api.check import CheckReport
        from npusim.launch.check import check_launch

        with common.progress_bar("Checking"):
            report = CheckReport(**vars(check_launch(launch, seed=seed)))
    program = report.program if report else launch.sound_program()

    output: Any = _untimed(launch) if as_json else "The kernel cannot be timed until its errors are mended."
    if program is not None:
        is_long = program.instructions > _LONG_INSTRUCTIONS
        with common.progress_bar("Simulating") if is_long else nullcontext():
            result = Result(launch, program, warm, exact)
            if plot:
                result.plot(plot, **picture)
            if trace:
                _save_trace(result, trace)
            if pipe_utilization:
                result.save_pipe_utilization(pipe_utilization)
            output = result.to_dict(explain=explain) if as_json else run_summary(result, explain=explain)
    if listing:
        text = program_listing(program or launch.program)
        output = output | {"program": text} if as_json else f"{text}\n\n{output}"
    if as_json:
        common.print_json(output | (report.to_dict() if report else {}))
    else:
        click.echo(f"{output}\n\n{report}" if report else output)
    return common.FAULT_FOUND if report and not report.ok else 0


def _save_trace(result: Result, path: Path) -> None:
    written, cores = len(result.save_trace(path)), result.tiling["cores"]
    if written < cores:
        click.echo(
            f"npusim: the trace holds {written} of {cores} cores, as viewers cannot open more", err=True
        )


def _untimed(launch: Launch) -> dict[str, object]:
    """The JSON of a launch that a fault keeps from being timed."""
    about = {"operator": launch.operator.name, "platform": launch.platform.name, "kernel": launch.kernel_name}
    unknown = dict.fromkeys(("duration_us", "confidence", "bottleneck", "pipes"))
    return {**about, **unknown, "warnings": list(launch.plan.warnings), "tiling": launch.tiling}
