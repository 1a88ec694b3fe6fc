"""The generated part of docs/c_api.md."""

import re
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
_MOST_SPELT_OUT = 5


def _factored(names: Sequence[tuple[str, ...]]) -> list[str]:
    """Patterns that spell exactly these runs of words, with `{a,b}` for a choice and `[a]` for an option."""
    tails: dict[str, list[tuple[str, ...]]] = {}
    for name in filter(None, names):
        tails.setdefault(name[0], []).append(name[1:])
    heads: dict[tuple[tuple[str, ...], ...], list[str]] = {}
    for head, rest in tails.items():
        heads.setdefault(tuple(rest), []).append(head)
    if not heads:
        return [""] * len(names)
    shared, words = max(heads.items(), key=lambda item: len(item[0]))
    others = [name for name in names if not name or name[0] not in words]
    choice = f"_{words[0]}" if len(words) == 1 else f"_{{{','.join(words)}}}"
    if set(shared) <= set(others):
        choice, others = f"[{choice}]", [name for name in others if name not in shared]
    return [choice + tail for tail in _factored(shared)] + _factored(others)


def _names(rows: Sequence[Row]) -> str:
    names = list(dict.fromkeys(row.name for row in rows))
    patterns = [pattern[1:] for pattern in _factored([tuple(name.split("_")) for name in names])]
    if len(names) > _MOST_SPELT_OUT or (len(patterns) == 1 and not patterns[0].startswith("asc_{")):
        names = patterns
    return ", ".join(f"`{name}`" for name in names)


def _short(dtypes: Iterable[str]) -> str:
    return " ".join(
        re.sub(r"^(u)int|^(i)nt(?=\d+$)|(f)loat(?=\d\d)|^(bf)loat", r"\1\2\3\4", x) for x in dtypes
    )


def _dtypes(rows: Sequence[Row]) -> str:
    common = rows[0].dtypes
    widths = [bits for bits, names in _WIDTHS.items() if set(names) <= set(common)]
    whole = [name for bits in widths for name in _WIDTHS[bits]]
    text = _short([*(f"b{bits}" for bits in widths), *(name for name in common if name not in whole)])
    for row in rows:
        if extra := [name for name in row.dtypes if name not in common]:
            text += f"; `{row.name}` also {_short(extra)}"
    return text


def _chips(archs: Sequence[int]) -> str:
    return "both" if len(archs) == len(ARCH_NAMES) else ", ".join(ARCH_NAMES[arch] for arch in archs)


def _cost(row: Row, section: Section) -> str:
    if not row.cost:
        return "assumed" if row.pipe == "S" else section.cost
    documented = [arch for arch in row.archs if arch not in row.assumed]
    if documented and row.assumed:
        return f"`{row.cost}`, documented on {_chips(documented)}, assumed on {_chips(row.assumed)}"
    basis = "fitted" if row.cost == "access" else "documented"
    return f"`{row.cost}`, {basis if documented else 'assumed'}"


def _signatures(rows: Sequence[Row]) -> str:
    """Two that differ in one place are joined."""
    forms = list(dict.fromkeys(signature for row in rows for signature in row.signatures))
    if len(forms) == 2:
        short, long = sorted((form.split(", ") for form in forms), key=len)
        start = next((n for n, name in enumerate(short) if name != long[n]), len(short))
        end = max(
            n for n in range(len(short) - start + 1) if short[len(short) - n :] == long[len(long) - n :]
        )
        first, second = (", ".join(form[start : len(form) - end]) for form in (short, long))
        if "," not in first:
            choice = f"{{{first} / {second}}}" if first else f"[{second}]"
            forms = [", ".join([*long[:start], choice, *long[len(long) - end :]])]
    return "<br>".join(f"`({form})`" for form in forms)


def _cells(rows: Sequence[Row], section: Section) -> dict[str, str]:
    row = rows[0]
    marks = [mark for mark, applies in (("+sync", row.sync), ("ours", row.ours)) if applies]
    return {
        "Parameters": " ".join([_signatures(rows), *marks]),
        "Chips": _chips(row.archs),
        "Pipe": row.pipe,
        "Types": _dtypes(rows) if row.meaning else "",
        "Cost": _cost(row, section),
    }


def _table(lines: Sequence[dict[str, str]]) -> str:
    """What holds for every line stands above them."""

    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"

    first, *others = lines[0]
    same = [name for name in others if all(cells[name] == lines[0][name] for cells in lines)]
    columns = [first, *(name for name in others if name not in same)]
    above = " ".join(f"**{name}:** {lines[0][name]}." for name in same if lines[0][name])
    if len(lines) == 1:
        return f"{above}\n\n{lines[0][first]}\n"
    body = "".join(line(cells[name] for name in columns) for cells in lines)
    return f"{above}\n\n" * bool(above) + line(columns) + "|" + "---|" * len(columns) + "\n" + body


def _section(section: Section) -> str:
    """Neighbours that differ only in their meaning share a line, and so do all such formulas and casts."""
    lines: list[tuple[dict[str, str], dict[str, list[Row]]]] = []
    near = lines[:]
    for _, family in groupby((row for row in section.rows if not row.invented), lambda r: r.family or id(r)):
        rows = list(family)
        cells, meaning = _cells(rows, section), rows[0].meaning
        candidates = lines if not meaning or meaning.startswith("`dst =") else near
        if not (near := [each for each in candidates if each[0] == cells][:1]):
            lines += (near := [(cells, {})])
        if rows[0].replacement:
            meaning = f"**Deprecated** for `{rows[0].replacement}`. {meaning}"
        near[0][1].setdefault(re.sub("^`dst = ", "`", meaning), []).extend(rows)
    table = [
        {
            "Calls": "<br>".join(
                f"{_names(rows)}: {text}".removesuffix(": ") for text, rows in calls.items()
            ),
            **cells,
        }
        for cells, calls in lines
    ]
    return f"\n## {section.title}\n{section.introduction}\n{_table(table)}"


def _invented() -> str:
    groups: dict[tuple[tuple[int, ...], str, str], list[Row]] = {}
    for row in (row for section in SECTIONS for row in section.rows):
        if row.invented:
            has_real_form = any(
                not form.row.invented and form.row.archs == row.archs for form in OVERLOADS[row.name]
            )
            real = "the same with `_rn`" if row.invented == f"{row.name}_rn" else row.invented
            groups.setdefault((row.archs, _signatures([row]) if has_real_form else "", real), []).append(row)
        for real in dict.fromkeys(row.invented_dtypes.values()):
            groups.setdefault((row.archs, f"on {_short(row.invented_dtypes)}", real), []).append(row)
    lines = [
        {"Calls": f"{_names(rows)} {form}".strip(), "Chips": _chips(archs), "Use": real}
        for (archs, form, real), rows in groups.items()
    ]
    return _INVENTED + _table(lines)


def reference_tables() -> str:
    patterns = "".join(
        f"- **{letter}** stands for `{parameters}`.\n" for letter, parameters in PATTERNS.items()
    )
    return (patterns + "".join(map(_section, SECTIONS)) + _invented()).rstrip()
