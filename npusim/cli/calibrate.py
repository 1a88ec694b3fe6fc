"""`npusim calibrate`."""

from pathlib import Path

import click

from npusim.cli import common
from npusim.errors import InputError
from npusim.files.atomic import require_writable
from npusim.studies.calibration.calibration import calibrate
from npusim.views.correlation import calibration_text


@click.command("calibrate")
@click.argument("runs", type=common.FILE, required=False, metavar="[RUNS.yaml]")
@click.option("--platform", required=True, metavar="P", help="The platform to start from.")
@click.option("--out", required=True, type=common.FILE, metavar="FILE", help="The platform YAML to write.")
@common.json_option
def command(runs: Path | None, platform: str, out: Path, as_json: bool) -> None:
    """Fit a platform to the runs that are marked `use: calibrate`; by default, the bundled ones."""
    require_writable(out)
    if runs and runs.resolve() == out.resolve():
        raise InputError(f"--out would overwrite the runs in {runs}; choose another file")
    with common.progress_bar("Fitting") as progress:
        calibration = calibrate(runs, platform=platform, progress=progress)
    calibration.save(out)
    if as_json:
        common.print_json(calibration.to_dict())
    else:
        click.echo(f"{calibration_text(calibration)}\nWrote {out}; use it as --platform {out}")
