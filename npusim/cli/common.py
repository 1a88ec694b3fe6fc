"""Options and output that the commands share."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import click
import msgspec

from npusim.errors import InputError
from npusim.progress import Progress

FAULT_FOUND = 1
FILE = click.Path(path_type=Path)

wrap_option = click.option("--wrap", is_flag=True, help="Short for --attr wrap=true.")
attr_option = click.option(
    "--attr", "attrs", multiple=True, metavar="KEY=VALUE", help="Set an operator attribute."
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a platform key, such as cores."
)
l2_option = click.option(
    "--l2", default="cold", metavar="cold|warm", show_default=True, help="How L2 starts."
)
state_option = click.option(
    "--l2", metavar="cold|warm", help="How L2 starts.  [default: cold, or warm for --launch repeated]"
)
launch_option = click.option(
    "--launch",
    "mode",
    metavar="repeated|profiled|first",
    help="How it is timed: as one of many launches, under msprof op, or as a process's first.  "
    "[default: profiled, or repeated for --l2 warm]",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The table's encoding, such as cp1252, if not UTF-8, UTF-16 or GBK."
)
exact_option = click.option("--exact", is_flag=True, help="Turn the engine's shortcuts off.")


def _divert_prints(context: click.Context, option: click.Parameter, as_json: bool) -> bool:
    """With --json, whatever a user's kernel prints goes to standard error."""
    if as_json:
        context.meta["json_stream"] = sys.stdout
        context.with_resource(redirect_stdout(sys.stderr))
    return as_json


json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_divert_prints, help="Print one JSON object."
)


def pairs(option: str, items: Sequence[str]) -> dict[str, object]:
    """Repeated KEY=VALUE options."""
    found: dict[str, object] = {}
    for item in items:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals):
            raise InputError(f"{option} takes KEY=VALUE, not {item!r}")
        if found.setdefault(key, value) != value:
            raise InputError(f"{option} gives {key} two values")
    return found


def attributes(items: Sequence[str], wrap: bool) -> dict[str, object]:
    """The attributes that --attr and --wrap give."""
    return pairs("--attr", [*items, "wrap=true"] if wrap else items)


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def require_picture(path: Path, *, html: bool = False) -> None:
    """Refuse a picture's path before the work, or a page's if `html` allows one. This imports matplotlib."""
    from npusim.views.explorer.page import is_page, require_page
    from npusim.views.style import require_picture_path

    (require_page if html and is_page(path) else require_picture_path)(path)


def print_json(document: object) -> None:
    """NaN and infinity become null, as JSON has neither."""
    encoded = msgspec.json.encode(document, enc_hook=lambda value: getattr(value, "tolist", value.__str__)())
    stream = click.get_current_context().meta.get("json_stream", sys.stdout)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8")  # whatever the locale
    click.echo(msgspec.json.format(encoded).decode(), stream)


@contextmanager
def progress_bar(description: str) -> Iterator[Progress | None]:
    """A bar on standard error if that is a terminal; in a pipe, nothing."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
