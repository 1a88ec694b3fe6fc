"""`npusim platforms`."""

import textwrap

import click
import msgspec

from npusim.cli import common
from npusim.platforms import Platform, family_names, load_platform, soc_names
from npusim.platforms.parameters import keys
from npusim.views.table import Table
from npusim.views.text import size

FORMAT_VERSION = 1


@click.command("platforms")
@click.argument("platform", required=False, metavar="[P]")
@common.set_option
@common.json_option
def command(platform: str | None, overrides: tuple[str, ...], as_json: bool) -> None:
    """List the platforms, or explain every number of one."""
    changes = common.pairs("--set", overrides)
    chips = [load_platform(name, changes) for name in (family_names() if platform is None else [platform])]
    if as_json:
        common.print_json({"format_version": FORMAT_VERSION, "platforms": [_as_dict(chip) for chip in chips]})
    else:
        click.echo(_listing(chips) if platform is None else _explanation(chips[0]))


def _as_dict(chip: Platform) -> dict[str, object]:
    return {
        **{
            name: getattr(chip, name)
            for name in ("name", "soc", "description", "confidence", "digest", "sources")
        },
        "socs": soc_names(chip.name) if chip.name in family_names() else [chip.soc],
        "parameters": {key: msgspec.structs.asdict(chip.parameters[key]) for key in keys()},
    }


def _listing(chips: list[Platform]) -> str:
    rows = []
    for chip in chips:
        hardware = chip.hardware
        sizes = (size(hardware.ub.bytes), size(hardware.l2.bytes) if hardware.l2.bytes else "none")
        speeds = (f"{hardware.clock_mhz:.0f}", *sizes, f"{hardware.hbm.bandwidth_gb_s:.0f}")
        rows.append((chip.name, chip.soc, hardware.cores, *speeds, chip.confidence, chip.description))
    header = ("Name", "SoC", "Cores", "MHz", "UB", "L2", "Memory GB/s", "Confidence", "")
    socs = [
        textwrap.fill(
            ", ".join(soc_names(chip.name)),
            110,
            initial_indent=f"  {chip.name:<11}",
            subsequent_indent=" " * 13,
        )
        for chip in chips
    ]
    return "\n".join(
        [
            Table(header, rows, "llrrrrr").text(),
            "",
            "Any SoC is a platform too:",
            *socs,
            "",
            "`npusim platforms NAME` explains each number.",
        ]
    )


def _number(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _explanation(chip: Platform) -> str:
    lines = [f"{chip.name}: {chip.description}, {chip.soc}; results are at best {chip.confidence}", ""]
    for key, about in keys().items():
        parameter = chip.parameters[key]
        span = f", range {' to '.join(map(_number, parameter.range))}" if parameter.range else ""
        basis = parameter.basis + (", borrowed" if parameter.borrowed else "")
        lines.append(f"{key} = {_number(parameter.value)}  ({basis}{span})")
        lines.append(f"    {about.description}. Source: {parameter.source}")
    cited = " ".join([*lines, *chip.sources.values()])
    return "\n".join(
        [*lines, "", *(f"[{name}] {text}" for name, text in chip.sources.items() if f"[{name}]" in cited)]
    )
