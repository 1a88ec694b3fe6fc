"""`npusim calibrate`."""

from pathlib import Path

import click

from npusim.cli import common
from npusim.errors import InputError
from npusim.files.atomic import require_writable
from npusim.platforms import load_platform
from npusim.records.calibration import FORMAT_VERSION
from npusim.studies.calibration.calibration import calibrate
from npusim.studies.calibration.kit import write_kit
from npusim.views.correlation import calibration_text


@click.command("calibrate")
@click.argument("runs", type=common.FILE, required=False, metavar="[RUNS.yaml]")
@click.option("--platform", metavar="P", help="The platform to start from; for --suite, a2 by default.")
@click.option("--out", type=common.FILE, metavar="FILE", help="The platform YAML to write.")
@click.option(
    "--suite",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Fit nothing, but write microbenchmarks to profile on a device, with their run file.",
)
@common.json_option
def command(
    runs: Path | None, platform: str | None, out: Path | None, suite: Path | None, as_json: bool
) -> None:
    """Fit a platform to the runs that are marked `use: calibrate`; by default, the bundled ones."""
    if suite:
        if runs or out:
            raise InputError("--suite only writes a kit; fit its runs.yaml afterwards, with --out")
        _write_suite(suite, platform or "a2", as_json)
        return
    if not (platform and out):
        raise InputError(f"a fit needs {'--out FILE' if platform else '--platform P'}; or give --suite DIR")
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


def _write_suite(folder: Path, platform: str, as_json: bool) -> None:
    chip = load_platform(platform)
    files = write_kit(folder, chip)
    if as_json:
        common.print_json({"format_version": FORMAT_VERSION, "folder": str(folder), "files": files})
    else:
        click.echo(f"Wrote a kit for {chip.soc}; start with {folder / files[0]}. No device has run it yet.")
