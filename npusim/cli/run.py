"""`npusim run`."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from npusim.api.result import Result
from npusim.cli import common
from npusim.cli.run_source import SourceOptions, source_options
from npusim.errors import InputError
from npusim.files.atomic import require_writable
from npusim.launch.launch import Launch, prepare
from npusim.launch.operators import OperatorLike, names_source
from npusim.launch.state import launch_state
from npusim.platforms import load_platform
from npusim.views.listing import program_listing
from npusim.views.summary import run_summary

if TYPE_CHECKING:
    from npusim.launch.own_main import MainLaunches

_LONG_INSTRUCTIONS = 400_000
_PICTURE = ("view", "core", "window_us", "beside")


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
@click.option("--shape", metavar="S", help="Such as 100000x100; join several inputs with ';'.")
@click.option("--dtype", metavar="D", help="Such as float32, fp16 or DT_BF16.")
@common.wrap_option
@click.option("--kernel", default="auto", metavar="auto|NAME", help="Force a kernel or a tiling key.")
@common.state_option
@common.launch_option
@common.attr_option
@common.set_option
@source_options
@click.option("--auto-sync/--no-auto-sync", default=None, help="Whether the compiler adds its syncs.")
@common.exact_option
@click.option("--explain", is_flag=True, help="Add the critical path and each pipe's stalls by cause.")
@click.option("--program", "listing", is_flag=True, help="Add a listing of each core's instructions.")
@click.option("--check", is_flag=True, help="Look for hazards, and compare a run on data with the reference.")
@click.option(
    "--save", type=common.FILE, metavar="DIR", help="Run on data, and write each output as NAME.npy."
)
@click.option("--seed", default=0, show_default=True, help="The seed of the data for --check and --save.")
@click.option("--rtol", type=float, help="The relative tolerance of --check for floats.")
@click.option("--atol", type=float, help="Its absolute tolerance.")
@click.option(
    "--plot",
    type=common.FILE,
    metavar="FILE",
    help="Draw the run as PNG, SVG or PDF, or as a zoomable .html page.",
)
@click.option("--view", type=click.Choice(["timeline", "cores", "bandwidth"]), help="What to draw.")
@click.option("--core", type=int, help="The core to draw; by default the last to end.")
@click.option(
    "--window", "window_us", callback=_window, metavar="START:END", help="The microseconds to draw or trace."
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
    shape: str | None,
    dtype: str | None,
    wrap: bool,
    kernel: str,
    l2: str | None,
    mode: str | None,
    attrs: tuple[str, ...],
    overrides: tuple[str, ...],
    auto_sync: bool | None,
    **options: Any,
) -> int:
    """Simulate one launch of OP: a bundled operator, your own .py file, or Ascend C source.

    Source is a kernel file with --blocks and --arg, a file with its own main, which gets the ARGUMENTS, or an
    operator folder with op_host and op_kernel.
    """
    source = SourceOptions(*(options.pop(field.name) for field in fields(SourceOptions)))
    picture = {name: value for name in _PICTURE if (value := options.pop(name)) not in (None, ())}
    wanted = _Report(*launch_state(l2, mode), picture, **options)
    chip, given = load_platform(platform, common.pairs("--set", overrides)), common.attributes(attrs, wrap)
    found: OperatorLike = operator
    if not names_source(operator.strip()):
        source.refuse(operator)
    elif source.runs_main(operator):
        if shape or dtype or given or wanted.save or kernel != "auto":
            raise InputError(
                "main sets up its own launches: leave out --shape, --dtype, --attr, --kernel and --save"
            )
        return _report_main(source.launches_of_main(operator, chip, auto_sync), wanted, Path(operator).name)
    else:
        shape, dtype = source.shape_and_dtype(operator, shape, dtype)
        found = source.operator(operator, auto_sync)
    if shape is None or dtype is None:
        raise click.UsageError(f"Missing option '{'--shape' if shape is None else '--dtype'}'.")
    launch = prepare(found, chip, shape, dtype, kernel, given)
    output, is_sound = wanted.of(launch.with_auto_sync(auto_sync))
    (common.print_json if wanted.as_json else click.echo)(output)
    return 0 if is_sound else common.FAULT_FOUND


@dataclass(frozen=True)
class _Report:
    """What to find out about a launch, and what to write."""

    warm: bool
    mode: str
    picture: dict[str, Any]
    exact: bool
    explain: bool
    listing: bool
    check: bool
    save: Path | None
    seed: int
    rtol: float | None
    atol: float | None
    plot: Path | None
    trace: Path | None
    pipe_utilization: Path | None
    as_json: bool

    def __post_init__(self) -> None:
        if self.plot:
            common.require_picture(self.plot, html=True)
        elif self.picture.keys() - ({"window_us"} if self.trace else set()):
            raise InputError("--view, --core, --window and --beside shape a picture; add --plot FILE")
        if not self.check and (self.rtol, self.atol) != (None, None):
            raise InputError("--rtol and --atol belong to a check; add --check")
        for path in filter(None, (self.trace, self.pipe_utilization)):
            require_writable(path)

    def of(self, launch: Launch) -> tuple[Any, bool]:
        """The text or the JSON object, and whether no check found an error."""
        report = None
        if self.check:
            from npusim.api.check import CheckReport
            from npusim.launch.check import check_launch

            with common.progress_bar("Checking"):
                report = CheckReport(
                    **vars(check_launch(launch, seed=self.seed, rtol=self.rtol, atol=self.atol))
                )
        program = report.program if report else launch.sound_program()

        output: Any = (
            _untimed(launch) if self.as_json else "The kernel cannot be timed until its errors are mended."
        )
        if program is not None:
            if self.save:
                from npusim.launch.outputs import save_outputs

                save_outputs(launch, self.save, self.seed)
            is_long = program.instructions > _LONG_INSTRUCTIONS
            with common.progress_bar("Simulating") if is_long else nullcontext():
                output = self._timed(Result(launch, program, self.warm, self.exact, self.mode))
        if self.listing:
            text = program_listing(program or launch.program)
            output = output | {"program": text} if self.as_json else f"{text}\n\n{output}"
        if report:
            output = output | report.to_dict() if self.as_json else f"{output}\n\n{report}"
        return output, not report or report.ok

    def _timed(self, result: Result) -> Any:
        if self.plot:
            result.plot(self.plot, **self.picture)
        if self.trace:
            _save_trace(result, self.trace, self.picture.get("window_us") if not self.plot else None)
        if self.pipe_utilization:
            result.save_pipe_utilization(self.pipe_utilization)
        return (
            result.to_dict(explain=self.explain)
            if self.as_json
            else run_summary(result, explain=self.explain)
        )


def _report_main(main: "MainLaunches", wanted: _Report, name: str) -> int:
    """Files, and the JSON's own fields, are those of the last launch. A main that fails is a fault."""
    click.echo(main.printed, nl=False)
    if not main.launches:
        raise InputError(f"the main of {name} launched no kernel, and ended with status {main.status}")
    unsaved = replace(wanted, plot=None, picture={}, trace=None, pipe_utilization=None)
    outputs, sound = zip(*map(unsaved.of, main.launches[:-1]), wanted.of(main.launches[-1]), strict=True)
    if wanted.as_json:
        common.print_json(outputs[-1] | {"launches": outputs, "main_status": main.status})
    else:
        for number, output in enumerate(outputs, 1):
            click.echo(f"\nLaunch {number} of {len(outputs)}\n{output}")
    if main.status:
        click.echo(f"npusim: the main of {name} ended with status {main.status}", err=True)
    return 0 if all(sound) and not main.status else common.FAULT_FOUND


def _save_trace(result: Result, path: Path, window_us: tuple[float, float] | None) -> None:
    written, cores = len(result.save_trace(path, window_us=window_us)), result.tiling["cores"]
    if written < cores:
        click.echo(
            f"npusim: the trace holds {written} of {cores} cores, as viewers cannot open more", err=True
        )


def _untimed(launch: Launch) -> dict[str, object]:
    """The JSON of a launch that a fault keeps from being timed."""
    about = {"operator": launch.operator.name, "platform": launch.platform.name, "kernel": launch.kernel_name}
    unknown = dict.fromkeys(("duration_us", "confidence", "bottleneck", "pipes", "diagnosis", "interval_us"))
    return {**about, **unknown, "warnings": list(launch.plan.warnings), "tiling": launch.tiling}
