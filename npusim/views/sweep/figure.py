"""A sweep as a picture: lines or heat maps, with a panel for each platform, dtype and remaining setting."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from npusim.errors import InputError
from npusim.formats.sweep_table import setting_name
from npusim.views import style
from npusim.views.panels import Legend
from npusim.views.sweep.heat_map import draw_heat_map
from npusim.views.sweep.layout import lay_out
from npusim.views.sweep.lines import draw_lines

MOST_PANELS = 60
_LETTER_INCHES = 0.07
_NEEDED = ("operator", "platform", "dtype", "shape", "l2", "kernel", "duration_us", "vendor_choice", "winner")
_SELF_EVIDENT = ("platform", "dtype", "kernel")


def draw_sweep(table: pd.DataFrame, path: style.PathLikeOrNone, x: str | None, y: str | None) -> Figure:
    style.require_destination(path)
    for name in (*_NEEDED, "confidence"):
        if name not in getattr(table, "columns", ()):
            raise InputError(f"this is not the table of a sweep: it has no column {name}")
    if table["duration_us"].isna().all():
        raise InputError("the sweep has no simulated point to draw")
    table = _with_every_kernel(table)
    layout = lay_out(table, x, y)
    groups = table.groupby(layout.panels, sort=False, dropna=False)
    panels = [panel for _, panel in groups if panel["duration_us"].notna().any()]
    if len(panels) > MOST_PANELS:
        raise InputError(
            f"{len(panels)} combinations of {', '.join(map(setting_name, layout.panels))} are over the limit "
            f"of {MOST_PANELS} panels; load the table with npusim.load_sweep and draw some of its rows"
        )

    kernels = table["kernel"].nunique()
    shown = [name for name in layout.lines if name != "kernel" or kernels > 1] or layout.lines
    table["line"] = [_label(shown, values) for values in table[shown].to_numpy(dtype=object)]
    lines = list(table["line"][table["duration_us"].notna()].unique())
    dtypes = table["dtype"].nunique()
    columns = (
        dtypes if 1 < dtypes <= 4 else 2 if len(panels) == 4 else min(len(panels), 3 + (len(panels) > 9))
    )
    rows = -(-len(panels) // columns)
    figure = style.new_figure(max((5 if layout.y else 4.2) * columns, 7), 3 * rows + 1)
    legend: Legend = {}
    for place, panel in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_xlabel(style.literal(setting_name(layout.x), 60))
        axes.set_ylabel(style.literal(setting_name(layout.y), 60) if layout.y else "Simulated time (µs)")
        if layout.y:
            legend |= draw_heat_map(axes, panel, layout.x, layout.y)
        else:
            legend |= draw_lines(axes, table.loc[panel.index], layout.x, lines, rings=kernels > 1)
        levels = ", ".join(panel["confidence"].dropna().unique())
        title = f"{_label(layout.panels, panel[layout.panels].iloc[0])} ({levels})"
        axes.set_title(style.literal(title, 64), fontsize=9.5, loc="left", pad=15 if layout.y else 6)

    handles: list[Any] = list(legend.values())
    fitting = int(figure.get_figwidth() / (0.6 + _LETTER_INCHES * max(map(len, legend))))
    figure.legend(handles, list(legend), loc="outside lower center", ncols=fitting, frameon=False, fontsize=9)
    figure.suptitle(style.literal(_title(table)), fontsize=11, color=style.INK)
    return style.save(figure, path)


def _with_every_kernel(table: pd.DataFrame) -> pd.DataFrame:
    """A point that the operator refuses has one row without a kernel, and fails for all that ever ran."""
    refused, ran = table["kernel"].isna(), table["kernel"][table["duration_us"].notna()].unique()
    parts = [table[table["kernel"].isin(ran)], *(table[refused].assign(kernel=name) for name in ran)]
    return pd.concat([part for part in parts if not part.empty], ignore_index=True)


def _label(names: list[str], values: Any) -> str:
    return ", ".join(
        str(value) if name in _SELF_EVIDENT else f"{setting_name(name).partition(' in the ')[0]}={value}"
        for name, value in zip(names, values, strict=True)
    )


def _title(table: pd.DataFrame) -> str:
    shapes = table["shape"].dropna().unique()
    parts = [*table["operator"].unique(), *(shapes if len(shapes) == 1 else ())]
    parts.append(f"{' and '.join(table['l2'].unique())} L2")
    if "launch" in table and table["launch"].notna().any():
        parts.append(f"{' and '.join(table['launch'].dropna().unique())} launch")
    return ", ".join(parts)
