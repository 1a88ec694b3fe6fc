"""The generated part of docs/c_api.md."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from npusim.frontends.python.c_api.rows import ARCH_NAMES, PATTERNS, Row, Section
from npusim.frontends.python.c_api.table import OVERLOADS, SECTIONS
from npusim.program.operations.table import BITS_8, BITS_16, BITS_32, BITS_64

_INVENTED = """
## Names and types that the vendor lacks

These run, but would not compile. Each puts a line in `Result.warnings` that gives the real call. So do the
lock modes without `ASC_LOCK_`, and a 16-bit `dst` for a sum of 16-bit integers.

"""
_WIDTHS = {8: BITS_8, 16: BITS_16, 32: BITS_32, 64: BITS_64}


def _names(rows: Sequence[Row]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(row.name for row in rows))


def _dtypes(rows: Sequence[Row]) -> str:
    common = rows[0].dtypes
    widths = [bits for bits, names in _WIDTHS.items() if set(names) <= set(common)]
    whole = [name for bits in widths for name in _WIDTHS[bits]] if len(widths) > 1 else []
    parts = [", ".join(map(str, widths)) + " bits"] if whole else []
    text = ", ".join(parts + [name for name in common if name not in whole])
    for row in rows:
        if extra := [name for name in row.dtypes if name not in common]:
            text += f"; `{row.name}` also {', '.join(extra)}"
    return text


def _chips(archs: Iterable[int]) -> str:
    return ", ".join(ARCH_NAMES[arch] for arch in archs)


def _cost(row: Row, section: Section) -> str:
    if not row.cost:
        return "assumed" if row.pipe == "S" else section.cost
    documented = [arch for arch in row.archs if arch not in row.assumed]
    if documented and row.assumed:
        return f"`{row.cost}`, documented on {_chips(documented)}, **assumed** on {_chips(row.assumed)}"
    return f"`{row.cost}`, " + ("documented" if documented else "**assumed**")


def _signatures(rows: Sequence[Row]) -> str:
    return "<br>".join(dict.fromkeys(f"`({signature})`" for row in rows for signature in row.signatures))


def _cells(rows: Sequence[Row], section: Section) -> dict[str, str]:
    row = rows[0]
    marks = [mark for mark, applies in (("+sync", row.sync), ("ours", row.ours)) if applies]
    deprecated = f"**Deprecated** for `{row.replacement}`. " if row.replacement else ""
    return {
        "Call": _names(rows) + "".join(f" **{mark}**" for mark in marks),
        "Parameters": _signatures(rows),
        "Chips": _chips(row.archs),
        "Pipe": row.pipe,
        "Types": _dtypes(rows),
        "Cost": _cost(row, section),
        "Meaning": deprecated + row.meaning,
    }


def _table(lines: Sequence[dict[str, str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"

    columns = [name for name in lines[0] if any(cells[name] for cells in lines)]
    body = "".join(line(cells[name] for name in columns) for cells in lines)
    return line(columns) + "|" + "---|" * len(columns) + "\n" + body


def _section(section: Section) -> str:
    families = groupby((row for row in section.rows if not row.invented), lambda row: row.family or id(row))
    lines = [_cells(list(rows), section) for _, rows in families]
    return f"\n## {section.title}\n{section.introduction}\n{_table(lines)}"


def _invented() -> str:
    groups: dict[tuple[tuple[int, ...], str, str], list[Row]] = {}
    for row in (row for section in SECTIONS for row in section.rows):
        if row.invented:
            has_real_form = any(
                not form.row.invented and form.row.archs == row.archs for form in OVERLOADS[row.name]
            )
            real = "the same with _rn" if row.invented == f"{row.name}_rn" else row.invented
            groups.setdefault((row.archs, _signatures([row]) if has_real_form else "", real), []).append(row)
        for real in dict.fromkeys(row.invented_dtypes.values()):
            groups.setdefault((row.archs, "on " + ", ".join(row.invented_dtypes), real), []).append(row)
    lines = [
        {
            "Call": f"{_names(rows)} {form}".strip(),
            "Chips": _chips(archs),
            "Use": real.replace("_rn", "`_rn`"),
        }
        for (archs, form, real), rows in groups.items()
    ]
    return _INVENTED + _table(lines)


def reference_tables() -> str:
    patterns = "".join(
        f"- **{letter}** stands for `{parameters}`.\n" for letter, parameters in PATTERNS.items()
    )
    return (patterns + "".join(map(_section, SECTIONS)) + _invented()).rstrip()
