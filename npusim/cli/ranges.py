"""The options of `sweep` and `tune` that take several values."""

from collections.abc import Sequence

import click

from npusim.cli import common
from npusim.studies.sweeps.choices import Each

attr_option = click.option(
    "--attr",
    "attrs",
    multiple=True,
    metavar="KEY=VALUES",
    help="An attribute's value, list or range; repeat it for several texts.",
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUES", help="A platform key's value, list or range."
)


def choices(option: str, items: Sequence[str]) -> dict[str, object]:
    """Everything that repeated KEY=VALUES options give each key."""
    found: dict[str, list[object]] = {}
    for item in items:
        [(key, value)] = common.pairs(option, [item]).items()
        found.setdefault(key, []).append(value)
    return {key: Each(*values) for key, values in found.items()}


def attributes(items: Sequence[str], wrap: bool) -> dict[str, object]:
    """What --attr and --wrap give."""
    if wrap:  # refuses another value of it
        common.attributes([item for item in items if item.partition("=")[0].strip() == "wrap"], wrap)
    return choices("--attr", [*items, "wrap=true"] if wrap else items)
