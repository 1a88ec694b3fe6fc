"""`npusim validate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from npusim.api.validate import validate
from npusim.cli import common
from npusim.errors import InputError
from npusim.files.atomic import require_writable
from npusim.launch.operators import load_operator, resolve_attributes


@click.command("validate")
@click.argument("operator", metavar="OP")
@click.option(
    "--platform", metavar="P,P", help="Platforms, SoCs or YAML files. By default, all that OP names."
)
@click.option("--dtype", metavar="D,D", help="By default, one of each element width.")
@click.option("--elements", metavar="N", help="Hold the tensor's size fixed.")
@click.option(
    "--shape", "shapes", multiple=True, metavar="RANGES", help="The shapes to serve, such as 64:4096x16:8192."
)
@click.option("--l2", default="cold,warm", metavar="cold|warm", show_default=True, help="How L2 starts.")
@common.set_option
@click.option(
    "--threshold", "thresholds", multiple=True, metavar="[D=]STEP", help="Test a threshold of your own."
)
@click.option(
    "--cases", type=common.FILE, metavar="FILE", help="The calls to serve: a list of cases or a profile."
)
@common.encoding_option
@common.wrap_option
@common.attr_option
@click.option(
    "--max-regret", type=float, metavar="RATIO", help="Exit with status 1 if the worst regret is greater."
)
@click.option("--details", is_flag=True, help="Print all the findings, not only their summary.")
@click.option("--emit", type=common.FILE, metavar="FILE.h", help="Write the recommended rule as C++.")
@click.option("--report", type=common.FILE, metavar="FILE", help="Write a self-contained HTML page.")
@click.option(
    "--runs", type=common.FILE, metavar="FILE", help="Write the measurements to take, for calibrate."
)
@click.option("--jobs", type=int, default=1, metavar="N", show_default=True, help="Processes to use.")
@common.json_option
def command(
    operator: str,
    platform: str | None,
    dtype: str | None,
    elements: Any,
    shapes: tuple[str, ...],
    l2: str,
    overrides: tuple[str, ...],
    thresholds: tuple[str, ...],
    cases: Path | None,
    encoding: str | None,
    wrap: bool,
    attrs: tuple[str, ...],
    max_regret: float | None,
    details: bool,
    emit: Path | None,
    report: Path | None,
    runs: Path | None,
    jobs: int,
    as_json: bool,
) -> int:
    """Test OP's choice among its kernels, and recommend a rule that is safe to paste."""
    if max_regret is not None and not max_regret >= 1:
        raise InputError(f"--max-regret is a ratio of 1 or more, such as 1.25 for 25%, not {max_regret:g}")
    for path in filter(None, (emit, report, runs)):
        require_writable(path)
    given: dict[str, Any] = common.attributes(attrs, wrap)
    resolve_attributes(load_operator(operator), given)  # an unknown one must not pass for an option
    with common.progress_bar("Validating") as progress:
        validation = validate(
            operator,
            platform=platform,
            dtype=dtype,
            l2=l2,
            elements=elements,
            overrides=common.pairs("--set", overrides),
            rule=_rule(thresholds),
            shape=shapes or None,
            cases=cases,
            file_encoding=encoding,
            jobs=jobs,
            progress=progress,
            **given,
        )
    if runs:
        validation.save_runs(runs)
    with common.progress_bar("Searching for a rule"):
        if emit:
            validation.save_header(emit)
        if report:
            validation.save_report(report)
        text = validation.details() if details else str(validation)
    worst = validation.worst_regret
    passed = max_regret is None or worst <= max_regret
    if as_json:
        common.print_json(validation.to_dict() | {"max_regret": max_regret, "passed": passed})
    else:
        click.echo(f"{text}\n\n{_next_step(emit, report, details)}")
        if max_regret is not None:
            outcome = (
                "Passed: the worst regret, {}, is within"
                if passed
                else "FAILED: the worst regret, {}, is over"
            )
            click.echo(f"\n{outcome.format(f'{worst:.3f}')} the limit of {max_regret:g}.")
    return 0 if passed else common.FAULT_FOUND


def _next_step(emit: Path | None, report: Path | None, details: bool) -> str:
    steps = [f"The rule is in {emit}." if emit else "`--emit rule.h` writes the whole rule as C++."]
    steps += [] if details else ["`--details` prints the rest."]
    steps += [f"Open {report}" if report else "`--report study.html` shows why."]
    return " ".join(steps)


def _rule(options: Sequence[str]) -> Any:
    """One step for all dtypes, or a step for each of some."""
    items = [item for option in options for item in common.comma_list(option)]
    if not options:
        return None
    if len(items) == 1 and "=" not in items[0]:
        return items[0]
    if not items or not all("=" in item for item in items):
        raise InputError(
            "--threshold takes one step, such as 400, or one for each dtype, such as float32=400,int8=1500"
        )
    return common.pairs("--threshold", items)
