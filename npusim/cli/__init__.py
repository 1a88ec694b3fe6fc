"""The command line: a module for each command. Only this package prints or exits."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from typing import NoReturn

import click

from npusim.errors import NpusimError
from npusim.version import __version__

COMMANDS = ("run", "sweep", "tune", "diff", "validate", "correlate", "calibrate", "compare", "platforms")
BAD_INPUT = 2
INTERRUPTED = 130


class _Commands(click.Group):
    """Imports a command only when it is used, to keep start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.UsageError(f"unknown command {cmd_name!r}; choose from {', '.join(COMMANDS)}")
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="npusim")
def cli() -> None:
    """Predict how long a kernel takes on an Ascend NPU, and why.

    Exit status: 0 success, 1 a check found a fault or a slowdown, 2 bad input.
    """


def main(args: Sequence[str] | None = None) -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads take a third of a short run's CPU
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the console has no letters for
    try:
        # Redirecting undoes the diversion of --json if parsing fails after it.
        with redirect_stdout(sys.stdout), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: click.echo(
                f"npusim: warning: {message}", err=True
            )
            status = cli.main(args, prog_name="npusim", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        status = BAD_INPUT
    except (click.ClickException, NpusimError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"npusim: error: {' '.join(message.split())}", err=True)
        status = BAD_INPUT
    except click.Abort:
        click.echo("npusim: interrupted", err=True)
        status = INTERRUPTED
    except OSError as error:  # files have errors of their own, so this is nearly always standard output
        status = 0 if isinstance(error, BrokenPipeError) else BAD_INPUT
        if status:
            place = error.filename or "cannot write the output"
            click.echo(f"npusim: error: {place}: {error.strerror or error}", err=True)
        with suppress(OSError):  # or Python would try to flush it again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status or 0)
