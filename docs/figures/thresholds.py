"""The tables and pictures of thresholds.md. One study of FillDiagonalV2 serves all but the last table."""

from functools import cache
from pathlib import Path

import npusim
from npusim.views.study import phrases
from npusim.views.table import Table

IMAGES = Path(__file__).parents[1] / "images"


@cache
def study() -> npusim.Validation:
    return npusim.validate("fill_diagonal_v2", jobs=2)


def summary() -> str:
    return str(study()).partition("\n")[2].replace("\n## ", "\n### ")


def crossovers() -> str:
    """It draws the pictures beside the table too."""
    study().plot(IMAGES / "thresholds_bands.png")
    study().plot(IMAGES / "thresholds_curves.png", platform="a2")
    study().plot_map(IMAGES / "thresholds_map.png", platform="a2")
    lines: dict[str, dict[str, str]] = {"Vendor": {}}
    for row in study().thresholds:
        lines["Vendor"][row.dtype] = str(row.vendor_step)
        lines.setdefault(f"{row.platform}, {row.l2}", {})[row.dtype] = phrases.crossover_and_band(row)
    cells = [(name, *line.values()) for name, line in lines.items()]
    return Table(("Platform", *lines["Vendor"]), cells, "lrrrr").markdown()


def sizes() -> str:
    rows = [row for row in study().thresholds if row.dtype == "float32"]
    header = ("Platform", *(f"{4 * elements / 1e6:g} MB" for elements in rows[0].grid_elements))
    cells = [(f"{r.platform}, {r.l2}", *(step or "off the grid" for step in r.grid_crossovers)) for r in rows]
    return Table(header, cells, "lrrrr").markdown()


def drivers() -> str:
    cells = [
        (
            f"{row.platform}, {row.l2}",
            f"`{row.driver.key}`",
            f"{row.driver.value:g} ({phrases.span(row.driver.range)})",
            " and ".join(str(step or "off the axis") for step in row.driver.crossover_steps),
            f"{row.measurement.kernel}, {row.measurement.at.shape}",
        )
        for row in study().thresholds
        if row.dtype == "float32" and row.driver and row.measurement
    ]
    header = ("Platform", "Driver", "Value (range)", "Crossover at its ends", "Profile")
    return Table(header, cells, "llrrl").markdown()


def clauses() -> str:
    cells = [
        (each.clause, each.platform, each.finding, phrases.mean_and_worst(each.price))
        for each in sorted(study().clauses, key=lambda each: each.clause)
    ]
    return Table(("Clause", "Platform", "Finding", "Price, mean / worst"), cells, "lllr").markdown()


def candidates() -> str:
    lines: dict[str, dict[str, str]] = {}
    for each in study().candidates:
        speedups = [trial.speedup for trial in each.trials]
        lines.setdefault(each.kernel, {})[each.platform] = (
            phrases.span(speedups, ".2f") if speedups else "refused"
        )
    cells = [(f"`{kernel}`", *line.values()) for kernel, line in lines.items()]
    return Table(("Kernel", *next(iter(lines.values()))), cells, "lrrrrr").markdown()


def broadcast() -> str:
    cells = [
        (
            f"`{name}`",
            row.dtype,
            phrases.crossover_and_band(row),
            row.verdict,
            f"{row.mean_regret:.2f} / {row.worst_regret:.2f}",
        )
        for name in ("mul_no_nan", "fused_mul_add", "fused_mul_add_add")
        for row in npusim.validate(name, l2="cold").thresholds
    ]
    header = ("Operator", "dtype", "Crossover", "Verdict on 4096 B", "Regret, mean / worst")
    return Table(header, cells, "llllr").markdown()


TABLES = {
    make.__name__: make for make in (summary, crossovers, sizes, drivers, clauses, candidates, broadcast)
}
QUICK = ()
